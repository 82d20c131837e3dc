"""A log by person, with the dose that each showing met and the terms that explain its reward."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled, kernel
from rotting._kernels.people.record import DAY, SPEEDS, fading
from rotting._logs.contexts import Field
from rotting._logs.log import NOBODY, Log
from rotting.policies._fatigue.summary import WEAR_TERMS, wear_regressors
from rotting.policies._fatigue.terms import (
    ARM_TERMS,
    PLACES,
    SHAPES,
    audience_wear,
)

# The arms shown most have terms of their own. The others share one set, but not their doses.
MOST_ARMS = 100
_MOST_PERIODS = 120
_MOST_VALUES, _MOST_CELLS, _MOST_FIELDS = 30, 120, 6
# A reward counts for at most so many times the mean of those above 0.
_LARGEST_MULTIPLE = 20.0
# Spreads on the log of the mean. The market's is for a day's step, beside the days of the week.
_MARKET_STEP, _CALENDAR_SPREAD, _WIDE = 0.06, 0.3, 1.0
# Wider than the policy's, which it goes on to learn.
_WEAR_SPREAD, _ARM_WEAR_SPREAD, _STRENGTH_SPREAD, _AUDIENCE_SPREAD = 0.25, 0.06, 0.5, 0.15

# Terms: shared personal wear, shared audience wear, each arm's own, the periods, and the factors.
SHARED_WEAR = SPEEDS * SHAPES
AUDIENCE = SHARED_WEAR
FIRST_ARM = AUDIENCE + 1


@dataclass(frozen=True)
class Terms:
    """Where each term is, and what is assumed of them all before the log is read."""

    own: Ints  # By arm: its first term.
    pulls: Floats  # [period, arm]: `audience_wear` of the pulls so far. Rare arms share a column.
    first_period: int
    cells: list[tuple[int, bool]]  # By factor: its first term, and whether it has one by arm.
    precision: Floats
    shared_wear: Floats  # What an arm's strength multiplies. The fit sets it.

    def column(self, arm: Ints) -> Ints:
        return (self.own[arm] - FIRST_ARM) // ARM_TERMS


@dataclass(frozen=True)
class Showings:
    """By row. A person's rows are together, in the order of time."""

    starts: Ints  # Each person's first row, and then the count of rows.
    day: Floats
    arm: Ints
    reward: Floats
    period: NDArray[np.int16]
    factors: NDArray[np.int8]  # [row, factor]: the day of the week, the hour, the place, context.

    def people(self, first: int, end: int) -> Self:
        starts = self.starts[first : end + 1]
        rows = slice(starts[0], starts[-1])
        return type(self)(starts - starts[0], *(values[rows] for values in self._columns()))

    def only(self, people: NDArray[np.bool_]) -> Self:
        lengths = np.diff(self.starts)
        rows, starts = np.repeat(people, lengths), np.r_[0, lengths[people].cumsum()]
        return type(self)(starts, *(values[rows] for values in self._columns()))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        starts = np.r_[0, np.concatenate([np.diff(part.starts) for part in parts]).cumsum()]
        return cls(starts, *map(np.concatenate, zip(*map(cls._columns, parts), strict=True)))

    def _columns(self) -> list[Any]:
        return [self.day, self.arm, self.reward, self.period, self.factors]

    def parts(self, rows: int) -> list[Self]:
        """Whole people, about so many rows at a time."""
        cuts = np.unique(
            np.searchsorted(self.starts, np.r_[0 : len(self.day) : rows, len(self.day)])
        )
        return list(map(self.people, cuts[:-1], cuts[1:]))

    def by_person(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts[:-1])

    def by_row(self, values: Floats) -> Floats:
        return np.repeat(values, np.diff(self.starts))

    def doses(self) -> tuple[Floats, Ints]:
        """The doses that each showing met, and the person's earlier showings of its arm."""
        doses, earlier = np.zeros((len(self.day), SPEEDS)), np.zeros(len(self.day), np.int64)
        latest = np.full(self.arm.max() + 1, -1)
        compiled(_fill_doses)(self.starts, self.day, self.arm, latest, doses, earlier)
        return doses, earlier

    def regressors(self, terms: Terms) -> tuple[Floats, sparse.csr_array]:
        """The shared terms' columns, and a matrix of all the other terms."""
        wear, column = wear_regressors(self.doses()[0], terms.shared_wear), terms.column(self.arm)
        worn, ones = terms.pulls[self.period, column], np.ones(len(self.day))
        places = [terms.own[self.arm] + at for at in range(ARM_TERMS)]
        places.append(terms.first_period + self.period.astype(np.int64))
        for (first, by_arm), value in zip(
            terms.cells, self.factors.T.astype(np.int64), strict=True
        ):
            places.append(first + (value * terms.pulls.shape[1] + column if by_arm else value))
        values = [ones, worn, *wear[:, SHARED_WEAR:WEAR_TERMS].T]
        values += [ones] * (len(places) - ARM_TERMS)
        others = sparse.csr_array(
            (
                np.column_stack(values).ravel(),
                np.column_stack(places).ravel() - FIRST_ARM,
                len(places) * np.arange(len(ones) + 1),
            ),
            shape=(len(ones), len(terms.precision) - FIRST_ARM),
        )
        return np.column_stack([wear[:, :SHARED_WEAR], worn]), others


@kernel
def dose_after(dose: float, days: float, speed: int) -> float:
    """What is left, so many days on, of a showing that met this dose."""
    return (1.0 + dose) * fading(days, speed)


def _fill_doses(
    starts: Ints, day: Floats, arm: Ints, latest: Ints, doses: Floats, earlier: Ints
) -> None:
    for person in range(len(starts) - 1):
        for row in range(starts[person], starts[person + 1]):
            last, latest[arm[row]] = latest[arm[row]], row
            if last >= starts[person]:
                earlier[row] = earlier[last] + 1
                for speed in range(SPEEDS):
                    doses[row, speed] = dose_after(doses[last, speed], day[row] - day[last], speed)


def arrange(log: Log) -> tuple[Showings, Terms, Ints]:
    """The showings that name a person, their terms, and all showings by [period, arm's column]."""
    day = log.time / DAY
    first, span = np.floor(day[0]), max(day[-1] - np.floor(day[0]), 1 / 24)
    step = np.ceil(span / _MOST_PERIODS) if span > _MOST_PERIODS / 24 else 1 / 24
    period = ((day - first) / step).astype(np.int16)
    rank = np.argsort(np.argsort(-np.bincount(log.arm), kind="stable"))
    column, columns = np.minimum(rank, MOST_ARMS), min(len(rank), MOST_ARMS + 1)
    cell = period.astype(np.int64) * columns + column[log.arm]
    shown = np.bincount(cell, minlength=(period[-1] + 1) * columns).reshape(-1, columns)

    calendar = [np.floor(day) % 7, day % 1 * 24, np.minimum(log.place, PLACES)]
    factors = [values.astype(np.int8) for values in calendar]
    factors += [values for values in map(_levels, log.fields) if values.any()][:_MOST_FIELDS]
    first_period = FIRST_ARM + ARM_TERMS * columns
    precision, cells = _precision(columns, len(shown), step, factors)
    pulls = np.vectorize(audience_wear)(shown.cumsum(axis=0) - shown / 2)
    own = FIRST_ARM + ARM_TERMS * column
    terms = Terms(own, pulls, first_period, cells, precision, np.zeros(SHARED_WEAR))

    order = np.argsort(log.person, kind="stable")[np.count_nonzero(log.person == NOBODY) :]
    starts = np.r_[0, np.bincount(log.person[order]).cumsum()]
    reward = np.maximum(log.reward[order], 0.0)
    # Twice, since a wild reward also lifts the mean that it is held to.
    for _ in range(2 if reward.any() else 0):
        reward = np.minimum(reward, _LARGEST_MULTIPLE * reward[reward > 0].mean())
    by_row = np.column_stack(factors)[order]
    return Showings(starts, day[order], log.arm[order], reward, period[order], by_row), terms, shown


def _levels(field: Field) -> NDArray[np.int8]:
    """A text's commonest values, or a number's quarter. The rest are 0."""
    if field.text.null_count() < field.number.null_count():
        counts = field.text.drop_nulls().alias("value").value_counts()
        common = counts.sort("count", "value", descending=True)["value"]
        common = common.head(_MOST_VALUES if len(common) <= 10 * _MOST_VALUES else 0)
        levels = field.text.replace_strict(common, range(1, len(common) + 1), default=0)
    else:
        edges = pl.Series(np.quantile(field.number.drop_nulls(), [0, 0.25, 0.5, 0.75]))
        levels = edges.search_sorted(field.number, "right").set(field.number.is_null(), 0)
    return levels.cast(pl.Int8).to_numpy()


def _precision(
    arms: int, periods: int, step: float, factors: list[NDArray[np.int8]]
) -> tuple[Floats, list[tuple[int, bool]]]:
    """Every term is expected to be 0, and the market is a random walk."""
    own = [_WIDE / 2, _AUDIENCE_SPREAD, *[_ARM_WEAR_SPREAD] * (SPEEDS - 1), _STRENGTH_SPREAD]
    spreads = [_WEAR_SPREAD] * SHARED_WEAR + [_AUDIENCE_SPREAD] + own * arms
    market = slice(len(spreads), len(spreads) + periods)
    spreads += [10 * _WIDE] * periods
    cells = []
    for at, values in enumerate(factors):
        count = int(values.max()) + 1
        by_arm = at > 2 and count * arms <= _MOST_CELLS
        cells.append((len(spreads), by_arm))
        spreads += [_CALENDAR_SPREAD if at < 2 else _WIDE] * count * (arms if by_arm else 1)
    precision, steps = np.diag(np.power(spreads, -2.0)), np.diff(np.eye(periods), axis=0)
    precision[market, market] += steps.T @ steps / (_MARKET_STEP**2 * step)
    return precision, cells
