"""A log by person, with what had gone before each showing."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._kernels.people.record import DAY, TIMESCALES, fading
from rotting._logs.analysis.rewards import as_counts
from rotting._logs.analysis.terms import Terms, lay_out
from rotting._logs.log import NOBODY, Log

ROWS_AT_ONCE = 50_000


class History(NamedTuple):
    """By row. A *pair* is a person and an arm that they saw. A person's pairs are together."""

    doses: NDArray[np.float32]  # [row, timescale]: of the arm shown,
    all_doses: NDArray[np.float32]  # and of all arms.
    earlier: Ints  # The person's earlier showings of the arm.
    pair: Ints


@dataclass(frozen=True)
class Showings:
    """By row. A person's rows are together, in the order of time."""

    starts: Ints  # Each person's first row, and then the count of rows.
    day: Floats
    arm: Ints
    reward: Floats  # See `as_counts`.
    period: NDArray[np.int16]
    factors: NDArray[np.int8]  # [row, factor]: the day of the week, the hour, the place, context.

    def __len__(self) -> int:
        return len(self.day)

    def people(self, first: int, end: int) -> Self:
        starts = self.starts[first : end + 1]
        rows = slice(starts[0], starts[-1])
        return type(self)(starts - starts[0], *(values[rows] for values in self._columns()))

    def only(self, people: NDArray[np.bool_]) -> Self:
        rows, starts = np.repeat(people, self.lengths), np.r_[0, self.lengths[people].cumsum()]
        return type(self)(starts, *(values[rows] for values in self._columns()))

    def rows(self, kept: NDArray[np.bool_]) -> Self:
        """Each person must keep a row."""
        starts = np.r_[0, kept.cumsum()][self.starts]
        return type(self)(starts, *(values[kept] for values in self._columns()))

    def _columns(self) -> list[Any]:
        return [self.day, self.arm, self.reward, self.period, self.factors]

    def parts(self, rows: int) -> list[Self]:
        """Whole people, about so many rows at a time."""
        cuts = np.unique(np.searchsorted(self.starts, np.r_[0 : len(self) : rows, len(self)]))
        return list(map(self.people, cuts[:-1], cuts[1:]))

    def sample(self, rows: int) -> Self:
        """People at random, with about so many rows. Names may follow the order of joining."""
        if rows >= len(self):
            return self
        draws = np.random.default_rng(0).random(len(self.lengths))
        return self.only(draws <= max(rows / len(self), draws.min()))

    def halves(self) -> list[Self]:
        """The people in two groups at random. One person makes only one."""
        side = np.random.default_rng(1).permutation(len(self.lengths)) % 2
        return [self.only(side == each) for each in np.unique(side)]

    def by_person(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.starts[:-1])

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(values, self.lengths)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def person(self) -> Ints:
        return self.by_row(np.arange(len(self.lengths)))

    @property
    def tenure(self) -> Floats:
        """The days since the person was first seen."""
        return np.asarray(self.day - self.by_row(self.day[self.starts[:-1]]))

    def history(self) -> History:
        doses = np.zeros((2, len(self), TIMESCALES), np.float32)
        history = History(doses[0], doses[1], *np.zeros((2, len(self)), np.int64))
        latest = np.full(self.arm.max() + 1, -1)
        compiled(_fill_history)(self.starts, self.day, self.arm, latest, history)
        return history


def _fill_history(starts: Ints, day: Floats, arm: Ints, latest: Ints, history: History) -> None:
    doses, all_doses, earlier, pair = history
    pairs = 0
    for person in range(len(starts) - 1):
        for row in range(starts[person], starts[person + 1]):
            last, latest[arm[row]] = latest[arm[row]], row
            if last >= starts[person]:
                earlier[row], pair[row] = earlier[last] + 1, pair[last]
            else:
                pair[row], pairs = pairs, pairs + 1
            for at in range(TIMESCALES if row > starts[person] else 0):
                left = fading(day[row] - day[row - 1], at)
                all_doses[row, at] = (1.0 + all_doses[row - 1, at]) * left
                if last >= starts[person]:
                    doses[row, at] = (1.0 + doses[last, at]) * fading(day[row] - day[last], at)


def by_person(log: Log) -> Ints:
    """The rows that name a person, in the order of `Showings`."""
    return np.argsort(log.person, kind="stable")[np.count_nonzero(log.person == NOBODY) :]


def arrange(log: Log) -> tuple[Showings, Terms]:
    """The showings that name a person, and their terms."""
    terms, period, factors = lay_out(log)
    order = by_person(log)
    starts = np.r_[0, np.bincount(log.person[order]).cumsum()]
    day, arm, reward = log.time[order] / DAY, log.arm[order], log.reward[order]
    showings = Showings(starts, day, arm, reward, period[order], factors[order])
    earlier = np.concatenate([part.history().earlier for part in showings.parts(ROWS_AT_ONCE)])
    return replace(showings, reward=as_counts(reward, starts, arm, earlier)), terms
