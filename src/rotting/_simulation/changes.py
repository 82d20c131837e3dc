"""How means change with time, whether or not their arms are pulled. Rounds count from 1.

An arm's mean is its curve's, times every factor that holds for it in that round, plus every offset.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from rotting._curves import LARGEST_MEAN, LATEST_PULL
from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._kernels.means import ALL_ARMS, DRIFT, FOREVER, SHIFT, SWING, Changes

# Every pull goes through all the changes.
MOST_CHANGES = 10_000
LARGEST_FACTOR = 1e6


def _checked_factor(name: str, factor: object) -> float:
    return check_number(name, factor, at_least=0, at_most=LARGEST_FACTOR)


def _checked_rounds(name: str, rounds: object, at_least: int = 1) -> int:
    return check_whole(name, rounds, at_least=at_least, at_most=LATEST_PULL)


@dataclass(frozen=True)
class Shift:
    """From round `first` to round `last`, means are multiplied by `factor` and raised by `offset`.

    Without `last` it is for good. `arm` is a name or a number, and without it all arms shift.

    >>> import rotting
    >>> broken_link = rotting.Shift(20_001, 22_000, factor=0, arm=0)
    >>> broken_link.last - broken_link.first + 1
    2000
    """

    first: int
    last: int | None = None
    _: KW_ONLY
    factor: float = 1.0
    offset: float = 0.0
    arm: int | str | None = None

    def __post_init__(self) -> None:
        first = _checked_rounds("first", self.first)
        vars(self).update(
            first=first,
            last=None if self.last is None else _checked_rounds("last", self.last, first),
            factor=_checked_factor("factor", self.factor),
            offset=check_number(
                "offset", self.offset, at_least=-LARGEST_MEAN, at_most=LARGEST_MEAN
            ),
        )


@dataclass(frozen=True, kw_only=True)
class Swing:
    """Means rise and fall by the share `size` in a wave of `period` rounds, as by day and night.

    They are highest in round `peak`. `arm` is a name or a number, and without it all arms swing.

    >>> import rotting
    >>> rotting.Swing(period=6_000, size=0.35)
    Swing(period=6000.0, size=0.35, peak=0.0, arm=None)
    """

    period: float
    size: float
    peak: float = 0.0
    arm: int | str | None = None

    def __post_init__(self) -> None:
        vars(self).update(
            period=check_number("period", self.period, at_least=1, at_most=LATEST_PULL),
            size=check_number("size", self.size, at_least=0, at_most=1),
            peak=check_number("peak", self.peak, at_least=-LATEST_PULL, at_most=LATEST_PULL),
        )


@dataclass(frozen=True)
class Drift:
    """Means are multiplied by `factors[0]` in round 1, and by the next one `every` rounds later.

    Between those rounds the factor moves in a straight line, and after the last it stays. `arm` is
    a name or a number, and without it all arms drift.

    >>> import rotting
    >>> rotting.Drift([1, 1.2, 0.7], every=5_000).factors
    (1.0, 1.2, 0.7)
    """

    factors: Sequence[float]
    _: KW_ONLY
    every: int
    arm: int | str | None = None

    def __post_init__(self) -> None:
        factors = self.factors.tolist() if isinstance(self.factors, np.ndarray) else self.factors
        if not isinstance(factors, list | tuple) or not factors:
            raise InputError(f"factors must list one or more numbers, not {quoted(self.factors)}.")
        vars(self).update(
            factors=tuple(_checked_factor("Each factor", factor) for factor in factors),
            every=_checked_rounds("every", self.every),
        )


Change = Shift | Swing | Drift
KINDS: dict[str, type[Change]] = {"shift": Shift, "swing": Swing, "drift": Drift}


def as_changes(changes: Sequence[Change]) -> tuple[Change, ...]:
    if not isinstance(changes, Sequence) or not all(isinstance(each, Change) for each in changes):
        raise InputError(
            f"changes must be a list of rotting.Shift, Swing or Drift, not {quoted(changes)}."
        )
    if len(changes) > MOST_CHANGES:
        raise InputError(f"There are over {MOST_CHANGES:,} changes. Give many as one Drift.")
    return tuple(changes)


def pack_changes(changes: Sequence[Change], names: Sequence[str], limits: np.ndarray) -> Changes:
    """`limits` has each arm's lowest and highest possible mean."""
    places = {name: place for place, name in enumerate(names)}
    rows: list[tuple[float, ...]] = []
    factors: list[float] = []
    for change in changes:
        if change.arm is None:
            arm = ALL_ARMS
        elif not isinstance(change.arm, str):
            arm = check_whole("A change's arm", change.arm, at_most=len(names) - 1)
        elif change.arm in places:
            arm = places[change.arm]
        else:
            raise unknown("arm", change.arm, names)
        match change:
            case Shift():
                last = change.last or FOREVER
                rows.append((SHIFT, arm, change.first, last, change.factor, change.offset))
            case Swing():
                rows.append((SWING, arm, change.period, change.size, change.peak, 0))
            case Drift():
                rows.append((DRIFT, arm, change.every, len(factors), len(change.factors), 0))
                factors += change.factors
    return Changes(np.array(rows, np.float64).reshape(-1, 6), np.array(factors), limits)
