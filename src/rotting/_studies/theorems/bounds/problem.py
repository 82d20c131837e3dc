"""A scenario in the terms of the theorems, whose bounds hold for each draw of the arms."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rotting._curves import Curve
from rotting._errors import InputError, quoted
from rotting._noise import Bernoulli, Gaussian
from rotting._simulation import Scenario
from rotting._simulation.run import ScenarioRun
from rotting.theory._family import Family, constant_between
from rotting.theory._numbers import precisely
from rotting.theory._shapes import shape_of

MOST_HORIZONS = 5
_HORIZON_RATIO = 3
# Hoeffding's lemma: a reward of 0 or 1 is ½-sub-Gaussian. Its standard deviation would not do.
_BERNOULLI_SIGMA = 0.5


class Match(NamedTuple):
    """Each arm as a curve of the family plus a constant."""

    curves: Family
    constants: tuple[float, ...]


@dataclass(frozen=True)
class Draw:
    """The arms of one or more runs. The lists have a figure for each horizon."""

    runs: int
    max_mean: list[float]
    worst_regret: list[float]
    match: Match | None


@dataclass(frozen=True)
class Problem:
    scenario: Scenario
    sigma: float
    horizons: list[int]
    draws: list[Draw]

    @property
    def arms(self) -> int:
        return len(self.scenario.arm_names)

    @property
    def max_mean(self) -> list[float]:
        return self._average([draw.max_mean for draw in self.draws])

    @property
    def worst_regret(self) -> list[float]:
        """The most that any policy can lose. A bound of this size or more is vacuous."""
        return self._average([draw.worst_regret for draw in self.draws])

    def _average(self, figures: list[list[float]]) -> list[float]:
        return list(
            np.average(figures, axis=0, weights=[draw.runs for draw in self.draws]).tolist()
        )


def pose(scenario: Scenario, runs: int, seed: int) -> Problem:
    if scenario.changes or not isinstance(scenario.noise, Gaussian | Bernoulli):
        raise InputError(
            "The theorems need means that change only with pulls, and one Gaussian or 0/1 noise "
            f"for all arms. {quoted(scenario.name)} has not: use rotting compare on it."
        )
    shorter = (scenario.horizon // _HORIZON_RATIO**step for step in range(MOST_HORIZONS))
    horizons = sorted({max(1, horizon) for horizon in shorter})
    sigma = scenario.noise.sigma if isinstance(scenario.noise, Gaussian) else _BERNOULLI_SIGMA
    numbers = range(runs if scenario._runs_draw_arms else 1)
    rounds = np.array(horizons, np.int64)
    draws = [
        _draw(ScenarioRun(scenario, seed, number, rounds), runs // len(numbers))
        for number in numbers
    ]
    return Problem(scenario, sigma, horizons, draws)


def _draw(run: ScenarioRun, runs: int) -> Draw:
    horizons = run.rounds.tolist()
    highest = max(curve.mean(1) for curve in run.curves)
    lowest = np.min([curve._at(run.rounds.astype(np.float64)) for curve in run.curves], axis=0)
    # Each arm's total is concave in its pulls, so the worst play is to stay on one arm.
    least = np.min([_totals(curve, horizons) for curve in run.curves], axis=0)
    return Draw(
        runs=runs,
        max_mean=(highest - np.minimum(0, lowest)).tolist(),
        worst_regret=np.maximum(0, run.best().earned - least).round(9).tolist(),
        match=_match(run.curves, run.environment.curves or ()),
    )


@precisely()
def _totals(curve: Curve, horizons: list[int]) -> list[float]:
    shape = shape_of(curve)
    assert shape is not None, "A scenario turns an arm's function into a table"
    return [float(shape.limit * pulls + shape.total(pulls)) for pulls in map(Decimal, horizons)]


@precisely()
def _match(arms: Family, family: Family) -> Match | None:
    curves, constants = [], []
    for arm in arms:
        fits = {curve: constant_between(arm, curve) for curve in family}
        found = [
            (curve, float(constant)) for curve, constant in fits.items() if constant is not None
        ]
        if not found:
            return None
        curve, constant = min(found, key=lambda fit: abs(fit[1]))
        curves.append(curve)
        constants.append(constant)
    return Match(tuple(curves), tuple(constants))
