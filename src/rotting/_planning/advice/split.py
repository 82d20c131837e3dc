"""The full split: each slice of delivery goes where it adds most, so that marginal returns level.

With returns that only fall, this is the optimal rule of Levine, Crammer and Mannor (2017).
"""

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.brief import Situation
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import Flags, divide

LEAST_MULTIPLE = 0.1  # An ad that is not paused keeps enough to show if it recovers.


def split(situation: Situation, paused: Flags, price: Floats, total: float) -> Floats:
    """Each ad's impressions, costing `total` at `price` for each.

    Each group keeps its part of the total, and so does each ad too young to judge, unless paused.
    """
    findings, table = situation.outlook.findings, situation.returns.table
    pace = findings.pace * situation.running
    cost, multiple = pace * price, 1.0 * ~paused
    for group in situation.groups:
        at = group.arms & situation.running & (findings.judged | paused)
        if total and (kept := np.flatnonzero(at & ~paused)).size:
            share = cost[at].sum() / cost.sum()
            multiple[kept] = _level(table[:, kept], cost[kept], share * total) * cost.sum() / total
    return np.asarray(multiple * pace * divide(total, multiple @ cost))


def _level(table: Floats, cost: Floats, total: float) -> Floats:
    """Multiples of each ad's pace. Past their limits, all ads are scaled alike."""
    least = int(np.searchsorted(MULTIPLES, LEAST_MULTIPLE))
    marginal = np.minimum.accumulate(np.diff(table[least:], axis=0), axis=0) / cost
    arm = np.argsort(-marginal, axis=None, kind="stable") % len(cost)
    slices = MULTIPLES[1] * cost[arm]
    left = total - MULTIPLES[least] * cost.sum() - (np.cumsum(slices) - slices)
    multiple = MULTIPLES[least] + np.bincount(arm, np.clip(left, 0, slices)) / cost
    return np.asarray(multiple * total / (multiple @ cost))


def whole_numbers(amounts: Floats) -> list[int]:
    """Rounded so that the sum is kept."""
    return [int(each) for each in np.diff(np.rint(np.cumsum(amounts)), prepend=0)]
