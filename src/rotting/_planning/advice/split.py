"""The full split: each slice of delivery goes where it adds most, so that marginal returns level.

With returns that only fall, this is the optimal rule of Levine, Crammer and Mannor (2017).
"""

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.proposal import Proposal
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import Flags, divide

LEAST_MULTIPLE = 0.1  # An ad that is not paused keeps enough to show if it recovers.


def split(proposal: Proposal, paused: Flags, price: Floats, total: float) -> Floats:
    """Each ad's impressions, costing `total` at `price` for each.

    Each group keeps its part of the total, and so does each ad that is too young to judge or whose
    results are not counted, unless paused. None goes against the move of its budget.
    """
    situation = proposal.situation
    findings, table = situation.outlook.findings, situation.returns.table
    pace = findings.pace * situation.running
    cost, multiple = pace * price, 1.0 * ~paused
    low, high = np.full(len(cost), LEAST_MULTIPLE), np.full(len(cost), MULTIPLES[-1])
    for move in proposal.moves:
        if situation.ads.holders.names[move.holder]:
            bound = low if move.share > 0 else high
            bound[situation.ads.holders.of == move.holder] = max(1 + move.share, LEAST_MULTIPLE)
    for group in situation.groups:
        at = group.arms & situation.running & ((findings.judged & ~situation.untracked) | paused)
        if total and (kept := np.flatnonzero(at & ~paused)).size:
            share = cost[at].sum() / cost.sum()
            level = _level(table[:, kept], cost[kept], share * total, low[kept], high[kept])
            multiple[kept] = level * cost.sum() / total
    return np.asarray(multiple * pace * divide(total, multiple @ cost))


def _level(table: Floats, cost: Floats, total: float, low: Floats, high: Floats) -> Floats:
    """Multiples of each ad's pace, from `low` to `high`. Past those, all ads are scaled alike."""
    least = int(np.searchsorted(MULTIPLES, LEAST_MULTIPLE))
    marginal = np.minimum.accumulate(np.diff(table[least:], axis=0), axis=0) / cost
    order = np.argsort(-marginal, axis=None, kind="stable")
    slices = (np.diff(np.clip(MULTIPLES[least:, None], low, high), axis=0) * cost).ravel()[order]
    left = total - low @ cost - (np.cumsum(slices) - slices)
    multiple = low + np.bincount(order % len(cost), np.clip(left, 0, slices)) / cost
    return np.asarray(multiple * total / (multiple @ cost))


def whole_numbers(amounts: Floats) -> list[int]:
    """Rounded so that the sum is kept."""
    return [int(each) for each in np.diff(np.rint(np.cumsum(amounts)), prepend=0)]
