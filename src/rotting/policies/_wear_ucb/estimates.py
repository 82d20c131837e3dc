"""What `wear-ucb` reports of an arm, and the history kept for that. No choice depends on them."""

import math

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.changes import KEPT, SMOOTH
from rotting.policies._wear_ucb.curves import NOTABLE_LOSS
from rotting.policies._wear_ucb.records import Struct, Structs

BINS = 32
COUNT, SUM = 0, 1
MOST_CONTROLS = 8  # The most pulled of the other arms hold nearly all that is known of the market.
# The prior odds that a fall is the market's, once one has been seen and before. It then takes 2.8
# standard errors of a fall beside the other arms to call it wear, or 1.9.
MARKET_ODDS, UNSEEN_MARKET_ODDS = 3.0, 0.3
DEEPEST_SWING = 0.25  # No unseen market is taken to bring a mean under this share of its start.


@kernel
def keep_history(history: Floats, pool: Struct, arm: int, now: float, reward: float) -> None:
    """Add the reward to the arm's count and sum in one of a few equal bins of time."""
    if now > BINS * pool["bin_width"]:
        _merge_bins(history)
        pool["bin_width"] = max(1.0, 2.0 * pool["bin_width"])
    place = int((now - 1.0) / pool["bin_width"])
    history[arm, place, COUNT] += 1.0
    history[arm, place, SUM] += reward


@large_kernel
def _merge_bins(history: Floats) -> None:
    for arm in range(len(history)):
        for place in range(BINS):
            for part in range(2):
                history[arm, place, part] = (
                    history[arm, 2 * place, part] + history[arm, 2 * place + 1, part]
                    if place < BINS // 2
                    else 0.0
                )


def chance_of_a_fall(own: Struct, mixture: Structs, unit: float) -> float:
    """That the arm's mean is now notably below its average over all its pulls."""
    chance = mixture[SMOOTH]["weight"] * own["worn"]
    for each in mixture[SMOOTH + 1 : KEPT]:
        loss = own["mean"] - each["level"] - NOTABLE_LOSS * unit
        chance += each["weight"] * math.erfc(-loss / math.sqrt(2 * each["level_variance"])) / 2
    return min(1.0, float(chance))


def chance_not_the_market(
    history: Floats, arms: Structs, pool: Struct, received: Ints, arm: int
) -> float:
    """That a fall is the arm's own: whether it has fallen beside the others at the same times.

    This is a regression on the arm's age, with a level for each arm and for each bin of time. Where
    no reward is negative, the market is taken to scale the means, and otherwise to shift them.
    """
    busiest = np.argsort(-received, kind="stable")[: MOST_CONTROLS + 1]
    rows = [arm, *(other for other in busiest if other != arm and arms[other]["variance"] > 0)]
    start, level = pool["origin"] + arms[arm]["start"], pool["origin"] + arms[arm]["level"]
    unseen, scaling = pool["market_decay"] == 0.0, pool["origin"] + pool["lowest"] >= 0
    if len(rows) == 1 or (unseen and start > 0 and level < DEEPEST_SWING * start):
        return 1.0
    counts, sums = history[rows, :, COUNT], history[rows, :, SUM]
    scales = np.ones(len(rows))
    if scaling:
        sums = sums + pool["origin"] * counts
        scales = sums.sum(axis=1) / counts.sum(axis=1)
    scales = scales[:, None]
    own = arms[rows]
    variances = np.where(own["rises"] > 0, own["squares"] / own["pairs"].clip(1), pool["variance"])
    weights, totals = counts * scales**2 / variances[:, None], sums * scales / variances[:, None]

    ages = np.zeros_like(counts)
    ages[0] = (counts[0].cumsum() - counts[0] / 2) / counts[0].sum()
    # Take out each bin's level, and then each arm's.
    shares = weights / weights.sum(axis=0).clip(1e-300)
    ages -= (shares * ages).sum(axis=0)
    normal = np.diag(weights.sum(axis=1)) - weights @ shares.T
    levels = np.linalg.lstsq(normal, (weights * ages).sum(axis=1), rcond=1e-12)[0][:, None]
    ages -= levels - (shares * levels).sum(axis=0)
    information = (weights * ages**2).sum()
    shared = information > 1e-9 * weights[0].sum()
    fall = max(0.0, -(totals * ages).sum() / math.sqrt(information)) if shared else 0.0
    return 1 / (1 + (UNSEEN_MARKET_ODDS if unseen else MARKET_ODDS) * math.exp(-fall * fall / 2))
