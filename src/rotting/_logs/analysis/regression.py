"""A Poisson regression with the random effects of `people.py`, fitted by Newton's method."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._logs.analysis.design import Design
from rotting._logs.analysis.people import Spreads
from rotting._logs.analysis.terms import FIRST_ARM

_MOST_STEPS = 20
_LONGEST_STEP = 1.0


class Fit(NamedTuple):
    mean: Floats
    covariance: Floats


class Evidence(NamedTuple):
    """The log-likelihood near its peak, as `score`·x − x·`information`·x / 2."""

    score: Floats
    information: Floats

    @classmethod
    def joined(cls, each: Sequence[Self]) -> Self:
        return cls(*(np.sum(arrays, axis=0) for arrays in zip(*each, strict=True)))

    def posterior(self, precision: Floats) -> Fit:
        factor = linalg.cho_factor(self.information + precision)
        covariance = linalg.cho_solve(factor, np.eye(len(precision)))
        return Fit(covariance @ self.score, covariance)


def fit(
    groups: Callable[[], Iterable[Iterable[Design]]],
    precision: Floats,
    spreads: Spreads,
    mean: Floats,
    close_enough: float,
) -> tuple[Floats, list[Evidence]]:
    """The posterior's mode, and each group's evidence.

    It ends on a step that adds less than `close_enough` to the log of the posterior.
    """
    for _ in range(_MOST_STEPS):
        each = [weigh(designs, spreads, mean) for designs in groups()]
        score, information = Evidence.joined(each)
        step = linalg.solve(information + precision, score, assume_a="pos") - mean
        longest = np.abs(step).max()
        mean = mean + step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
        if 0.5 * step @ (information + precision) @ step < close_enough and longest < _LONGEST_STEP:
            break
    return mean, each


def weigh(designs: Iterable[Design], spreads: Spreads, mean: Floats) -> Evidence:
    slope, information = np.zeros(len(mean)), np.zeros((len(mean), len(mean)))
    for made in designs:
        part, pair, owner = made.part, made.history.pair, made.owner
        expected = np.exp(made.log_means(mean))
        expected *= made.effects(expected, spreads).of_pair[pair]
        slope += made.weighted_sum(part.reward - expected)
        # What tastes take up, and then what keenness does, is taken from the information.
        of_pair = np.bincount(pair, expected)
        of_taste = np.maximum(spreads.taste_shape + np.bincount(pair, part.reward), of_pair)
        left = 1 - of_pair / of_taste
        of_keenness = np.bincount(owner, of_pair * left) + spreads.keenness**-2
        rows, dense = np.arange(len(part) + 1), np.ascontiguousarray(made.dense)
        by_pair = np.argsort(pair, kind="stable"), np.r_[0, np.bincount(pair).cumsum()]
        for (order, starts), weight, sign in [
            ((rows, rows), np.sqrt(expected), 1.0),
            (by_pair, expected / np.sqrt(of_taste)[pair], -1.0),
            ((rows, part.starts), expected * left[pair] / part.by_row(np.sqrt(of_keenness)), -1.0),
        ]:
            information += sign * _squares(made._replace(dense=dense), order, starts, weight)
    return Evidence(slope + information @ mean, information)


def _squares(made: Design, order: Ints, starts: Ints, weight: Floats) -> Floats:
    """Over groups of rows, the sum of the outer squares of their weighted sums."""
    width, rows = made.others.shape[1], len(made.part)
    sums, across = np.zeros((len(starts) - 1, FIRST_ARM)), np.zeros((width, FIRST_ARM))
    square = np.zeros((width, width))
    places, values = made.others.indices.reshape(rows, -1), made.others.data.reshape(rows, -1)
    room = np.full(width, -1), np.zeros(width, np.int64), np.zeros(width)
    compiled(_add_squares)(
        made.dense, places, values, order, starts, weight, *room, sums, across, square
    )
    square += square.T - np.diag(square.diagonal())
    return np.block([[sums.T @ sums, across.T], [across, square]])


def _add_squares(
    dense: Floats,
    places: NDArray[np.int32],
    values: Floats,
    order: Ints,
    starts: Ints,
    weight: Floats,
    slot_of: Ints,
    used: Ints,
    totals: Floats,
    sums: Floats,
    across: Floats,
    square: Floats,
) -> None:
    """Each product of two sparse terms goes to one side of the diagonal only."""
    for group in range(len(starts) - 1):
        count, own = 0, sums[group]
        for row in order[starts[group] : starts[group + 1]]:
            scale, line = weight[row], dense[row]
            for term in range(len(own)):
                own[term] += scale * line[term]
            for entry in range(places.shape[1]):
                place = places[row, entry]
                if slot_of[place] < 0:
                    slot_of[place], used[count], totals[count] = count, place, 0.0
                    count += 1
                totals[slot_of[place]] += scale * values[row, entry]
        for slot in range(count):
            total, with_dense, with_sparse = totals[slot], across[used[slot]], square[used[slot]]
            slot_of[used[slot]] = -1
            for term in range(len(own)):
                with_dense[term] += total * own[term]
            for other in range(slot + 1):
                with_sparse[used[other]] += total * totals[other]
