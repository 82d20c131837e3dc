"""How far some ads lead the other ads of their ad sets, in what they bring for the money.

A creative that runs in a warm audience is not better for that, so each of its ads is held against
its own ad set, in the same weeks. The counts of all its ads are then added up.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, polygamma

from rotting._curves import Floats, Ints
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, divide

WINDOW = 4 * WEEK
STEADIED_BY = 2  # Results, at no lead.
AD_SET_SAY = 10  # The results that an ad set's other ads need, to count as much as the account's.
NOISE = 0.08  # Of the log of a lead, beyond chance: ads drift.


class Leads(NamedTuple):
    """For each set of ads."""

    seen: Floats
    expected: Floats  # If they did as the others of their ad sets. 0 if there are no others.
    log_lead: Floats
    own_variance: Floats  # What more spend would shrink,
    other_variance: Floats  # and the rest.


def leads(
    outlook: Outlook, arms: Flags, counts: Floats, reported: Floats, members: list[Ints]
) -> Leads:
    """`members` are among `arms`. `counts` and `reported` are of the history's rows."""
    ads = outlook.ads
    week = (outlook.panel.days - 1 - ads.day) // WEEK
    rows = arms[ads.arm] & (week < WINDOW // WEEK)
    counts, cost = counts * rows, outlook.cost * reported * rows
    # A good week for all ads is no merit of one that began in it.
    usual = divide(counts.sum(), cost.sum())
    level = divide(
        np.bincount(week, counts) + AD_SET_SAY, np.bincount(week, cost) * usual + AD_SET_SAY
    )
    seen, due = outlook.by_arm(counts), outlook.by_arm(cost * usual * level[week])

    subject = np.repeat(np.arange(len(members)), [len(each) for each in members])
    arm, shape = np.concatenate(members), (len(members), len(ads.sets.names))
    # A cell is one subject's ads in one ad set.
    cells, cell = np.unique(
        np.ravel_multi_index((subject, ads.sets.of[arm]), shape), return_inverse=True
    )
    of, ad_set = np.unravel_index(cells, shape)
    cell_seen, cell_due = (np.bincount(cell, each[arm]) for each in (seen, due))
    own, own_due = (np.bincount(of, each).astype(float) for each in (cell_seen, cell_due))
    rest, rest_due = seen.sum() - own, np.maximum(due.sum() - own_due, 0)
    of_rest = divide(rest + 0.5, rest_due + 0.5) * (rest_due > 1e-6)
    beside, beside_due = (
        ads.sets.total(seen)[ad_set] - cell_seen,
        ads.sets.total(due)[ad_set] - cell_due,
    )
    in_cell = (
        cell_due * divide(beside + AD_SET_SAY, beside_due * of_rest[of] + AD_SET_SAY) * of_rest[of]
    )
    expected = np.bincount(of, in_cell).astype(float)
    of_ad_sets = divide(
        np.bincount(of, beside * (in_cell / (beside + AD_SET_SAY)) ** 2), expected**2
    )
    return Leads(
        own,
        expected,
        digamma(own + STEADIED_BY) - digamma(expected + STEADIED_BY),
        polygamma(1, np.sqrt((own + STEADIED_BY) * (expected + STEADIED_BY)) + 0.5),
        np.maximum(of_ad_sets, 1 / (rest + 1)) + NOISE**2,
    )
