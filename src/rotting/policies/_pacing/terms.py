"""The terms that both of pacing's regressions have, their priors and their regressors."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.record import HALF_LIVES, TIMESCALES
from rotting._kernels.people.visit import SEEN_DAYS_KNOWN, SEEN_EXPECTED, SEEN_TOTALS, SEEN_WON
from rotting._kernels.steps import workspace
from rotting.policies._fatigue.cells import Cells
from rotting.policies._fatigue.predictors import MOST_PREDICTORS, Predictors, read_rows

# A person's history is weighed against each of these counts of usual rewards. The mix is learned.
_USUAL_REWARDS = (1.0, 6.0)
# People who have just joined behave otherwise, for days or for months.
_DAYS_OF_NOVELTY = (5.0, 40.0)

ONE = 0
DOSES = 1  # The log of 1 + the person's dose of all arms, for each half-life.
KEENNESS = DOSES + TIMESCALES
NOVELTY = KEENNESS + len(_USUAL_REWARDS)
CONTEXT = NOVELTY + len(_DAYS_OF_NOVELTY)  # The rest, into which a context's values are hashed.
TERMS = 96

# Before any data, the middle half-lives are expected to carry most of the effect of a dose.
_DOSE_SHARES = np.array([0.1, 0.5, 0.35, 0.05])
_DOSE_SPREADS = np.array([1.0, 1.0, 1.0, 0.4])
_SPREAD = 0.3

# The steady paces that are compared, as days between messages: from about 20 minutes to 3 months.
GAP_RATIO = 2.0**0.25
GAPS = GAP_RATIO ** np.arange(-24, 27)
_LEFT = 0.5 ** (GAPS[:, None] / np.array(HALF_LIVES))
# [gap, timescale]: the regressors just before a message, and their slopes on the log of the gap.
STEADY_DOSES = -np.log1p(-_LEFT)
STEADY_SLOPES = np.log(_LEFT) * _LEFT / (1.0 - _LEFT)


@workspace
class Row(NamedTuple):
    """Working space: one occasion's terms and their values. Those before CONTEXT are in place."""

    term: Ints
    value: Floats
    length: Ints  # One number.
    found: Predictors


def prior(dose_slope: float, dose_spread: float, keenness: float) -> tuple[Floats, Floats]:
    """Each term's mean and deviation."""
    mean, spread = np.zeros(TERMS), np.full(TERMS, _SPREAD)
    mean[DOSES:KEENNESS], spread[DOSES:KEENNESS] = (
        dose_slope * _DOSE_SHARES,
        dose_spread * _DOSE_SPREADS,
    )
    mean[KEENNESS:NOVELTY] = keenness / len(_USUAL_REWARDS)
    return mean, spread


def new_row(found: Predictors) -> Row:
    width = CONTEXT + MOST_PREDICTORS
    return Row(np.arange(width), np.ones(width), np.zeros(1, np.int64), found)


@large_kernel
def fill_row(row: Row, cells: Cells, seen: Floats, context: Floats, learning: bool) -> None:
    for timescale in range(TIMESCALES):
        row.value[DOSES + timescale] = math.log1p(seen[SEEN_TOTALS + timescale])
    for at, usual in enumerate(_USUAL_REWARDS):
        row.value[KEENNESS + at] = math.log(
            (usual + seen[SEEN_WON]) / (usual + seen[SEEN_EXPECTED])
        )
    for at, days in enumerate(_DAYS_OF_NOVELTY):
        row.value[NOVELTY + at] = math.exp(-seen[SEEN_DAYS_KNOWN] / days)
    count = read_rows(cells, row.found, context, 1.0 * learning)
    for at in range(count):
        row.term[CONTEXT + at] = CONTEXT + row.found.key[at] % (TERMS - CONTEXT)
        row.value[CONTEXT + at] = row.found.value[at]
    row.length[0] = CONTEXT + count


@kernel
def weighed(row: Row, weights: Floats, first: int, end: int) -> float:
    """What these places of the row add to the log of a rate."""
    total = 0.0
    for at in range(first, end):
        total += weights[row.term[at]] * row.value[at]
    return total
