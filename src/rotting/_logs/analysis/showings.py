"""A log by person, with the dose that each showing met and the terms that explain its reward."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled, kernel
from rotting._kernels.people.record import DAY, TIMESCALES, fading
from rotting._logs.analysis.terms import FIRST_ARM, OWN_TERMS, SHARED_TERMS, Terms, lay_out
from rotting._logs.log import NOBODY, Log
from rotting.policies._fatigue.regressors import set_arm_regressors, set_wear_regressors
from rotting.policies._fatigue.terms import ROW

# A reward counts for at most so many times the mean of those above 0.
_LARGEST_MULTIPLE = 20.0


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
        doses, earlier = np.zeros((len(self.day), TIMESCALES)), np.zeros(len(self.day), np.int64)
        latest = np.full(self.arm.max() + 1, -1)
        compiled(_fill_doses)(self.starts, self.day, self.arm, latest, doses, earlier)
        return doses, earlier

    def regressors(self, terms: Terms) -> tuple[Floats, sparse.csr_array]:
        """The shared terms' columns, and a matrix of all the other terms."""
        column, ones = terms.column[self.arm], np.ones(len(self.day))
        rows = np.zeros((ROW, len(ones)))
        set_arm_regressors(rows, terms.pulls[self.period, column])
        set_wear_regressors(rows, self.doses()[0].T, terms.ramp_weights)
        places = [terms.place[column, at] for at in OWN_TERMS]
        places.append(terms.first_period + self.period.astype(np.int64))
        for (first, by_arm), value in zip(
            terms.cells, self.factors.T.astype(np.int64), strict=True
        ):
            places.append(first + (value * terms.pulls.shape[1] + column if by_arm else value))
        values = [*rows[OWN_TERMS], *[ones] * (len(places) - len(OWN_TERMS))]
        others = sparse.csr_array(
            (
                np.column_stack(values).ravel(),
                np.column_stack(places).ravel() - FIRST_ARM,
                len(places) * np.arange(len(ones) + 1),
            ),
            shape=(len(ones), len(terms.precision) - FIRST_ARM),
        )
        return np.ascontiguousarray(rows[SHARED_TERMS].T), others


@kernel
def dose_after(dose: float, days: float, timescale: int) -> float:
    """What is left, so many days on, of a showing that met this dose."""
    return (1.0 + dose) * fading(days, timescale)


def _fill_doses(
    starts: Ints, day: Floats, arm: Ints, latest: Ints, doses: Floats, earlier: Ints
) -> None:
    for person in range(len(starts) - 1):
        for row in range(starts[person], starts[person + 1]):
            last, latest[arm[row]] = latest[arm[row]], row
            if last >= starts[person]:
                earlier[row] = earlier[last] + 1
                for timescale in range(TIMESCALES):
                    doses[row, timescale] = dose_after(
                        doses[last, timescale], day[row] - day[last], timescale
                    )


def arrange(log: Log) -> tuple[Showings, Terms]:
    """The showings that name a person, and their terms."""
    day = log.time / DAY
    terms, period, factors = lay_out(log)
    order = np.argsort(log.person, kind="stable")[np.count_nonzero(log.person == NOBODY) :]
    starts = np.r_[0, np.bincount(log.person[order]).cumsum()]
    reward = np.maximum(log.reward[order], 0.0)
    # Twice, since a wild reward also lifts the mean that it is held to.
    for _ in range(2 if reward.any() else 0):
        reward = np.minimum(reward, _LARGEST_MULTIPLE * reward[reward > 0].mean())
    return Showings(
        starts, day[order], log.arm[order], reward, period[order], factors[order]
    ), terms
