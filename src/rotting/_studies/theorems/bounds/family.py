"""What the theory says of a scenario's family of curves, whichever of them the arms follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from rotting import theory
from rotting.theory import DetectionEstimate, UndecidedError, Verdict
from rotting.theory._family import Family

_Answer = TypeVar("_Answer")


@dataclass(frozen=True)
class Detection:
    """The pulls of one arm after which its curve is known, but for a small chance."""

    bound: int | float | None
    estimate: DetectionEstimate | None


@dataclass(frozen=True)
class FamilyFacts:
    """A figure is None where it is out of reach, and `undecided` then says why."""

    curves: Family
    assumptions: dict[str, Verdict]
    error: float
    by_sums: Detection
    by_differences: Detection
    saturation_pulls: int | float | None
    balance: int | float | None
    cto_horizon: int | float | None
    undecided: tuple[str, ...]


def examine_family(
    curves: Family, *, sigma: float, arms: int, horizon: int, delta: float, seed: int
) -> FamilyFacts:
    error, undecided = delta / arms, []

    def attempt(calculate: Callable[[], _Answer]) -> _Answer | None:
        try:
            return calculate()
        except UndecidedError as reason:
            undecided.append(str(reason))
            return None

    def detection(differences: bool) -> Detection:
        question = curves, sigma, error, differences
        return Detection(
            attempt(lambda: theory.detection_pulls(*question)),
            attempt(lambda: theory.estimate_detection_pulls(*question, seed=seed)),
        )

    saturation = attempt(lambda: theory.saturation_pulls(curves, sigma, arms, horizon))
    balance = saturation
    if saturation is not None and saturation < math.inf:
        balance = attempt(lambda: theory.balance(curves, int(saturation)))
    return FamilyFacts(
        curves=curves,
        assumptions=theory.check_assumptions(curves, sigma),
        error=error,
        by_sums=detection(differences=False),
        by_differences=detection(differences=True),
        saturation_pulls=saturation,
        balance=balance,
        cto_horizon=attempt(lambda: theory.cto_horizon(curves, sigma, arms)),
        undecided=tuple(dict.fromkeys(undecided)),
    )
