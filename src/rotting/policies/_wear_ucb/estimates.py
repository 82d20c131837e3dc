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
# The prior odds that a fall is the market's, once one has been seen. It then takes 2.8 standard
# errors of a slight fall beside the other arms to call it wear. Their log falls by the weight
# times the square of the least fall in the log of the mean.
MARKET_ODDS, DEPTH_WEIGHT = 3.0, 4.0
# Until one has been seen, their log is this constant plus the weighted signs of a swing. The
# weights were fitted to simulated falls and swings.
UNSEEN_MARKET = 1.5
SWING_WEIGHTS = {"lasted": -5, "sudden": -4.5, "others fell": 1.5, "came back": 1.5, "rises": 1}
DEEPEST_SWING = 0.25  # No unseen market is taken to bring a mean under this share of its start.
_STRONGEST_SIGN = 4.0  # Other arms may wear or recover by themselves.


@kernel
def keep_history(history: Floats, pool: Struct, arm: int, now: float, reward: float) -> None:
    """Add the reward to the arm's count and sum in one of a few equal bins of time."""
    while now > BINS * pool["bin_width"]:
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
    history: Floats,
    arms: Structs,
    pool: Struct,
    evidence: Floats,
    mixture: Structs,
    received: Ints,
    arm: int,
) -> float:
    """That a fall is the arm's own: whether it has fallen beside the others at the same times.

    This is a regression on the arm's age, with a level for each arm and for each bin of time. Where
    no reward is negative, the market is taken to scale the means, and otherwise to shift them.
    """
    busiest = np.argsort(-received, kind="stable")[: MOST_CONTROLS + 1]
    rows = [arm, *(other for other in busiest if other != arm and arms[other]["variance"] > 0)]
    start, level = pool["origin"] + arms[arm]["start"], pool["origin"] + arms[arm]["level"]
    unseen, scaling = pool["market_decay"] == 0.0, pool["origin"] + pool["lowest"] >= 0
    highest = level + 2 * math.sqrt(arms[arm]["level_variance"])
    if len(rows) == 1 or (unseen and start > 0 and highest < DEEPEST_SWING * start):
        return 1.0
    counts, sums = history[rows, :, COUNT], history[rows, :, SUM]
    if unseen:
        signs = _signs_of_a_swing(counts, sums, arms[arm], pool, received.sum())
        signs |= {"sudden": 1 - mixture[SMOOTH]["weight"], "rises": max(0.0, evidence.max())}
        log_odds = UNSEEN_MARKET + sum(SWING_WEIGHTS[name] * signs[name] for name in signs)
    else:
        mean = pool["origin"] + arms[arm]["mean"]
        depth = (
            math.log(mean / max(highest, DEEPEST_SWING * mean)) if mean > max(0, highest) else 0.0
        )
        log_odds = math.log(MARKET_ODDS) - DEPTH_WEIGHT * depth * depth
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
    return 1 / (1 + math.exp(log_odds - fall * fall / 2))


def _signs_of_a_swing(
    counts: Floats, sums: Floats, own: Struct, pool: Struct, now: float
) -> dict[str, float]:
    """A swing does not last. It takes the other arms down too, and then they come back.

    The arm's own bins are the first row. The policy soon leaves an arm that falls, so that the
    regression alone has too few of its later rewards to go by.
    """
    start, level = pool["origin"] + own["start"], pool["origin"] + own["level"]
    halfway = (own["start"] + own["level"]) / 2
    fell_at = int((sums[0] - halfway * counts[0]).cumsum().argmax()) + 1
    lasted = max(0.0, 1 - fell_at * pool["bin_width"] / now)

    weights, rises = _changes_at_each_bin(counts[1:], sums[1:])
    # Its start and its level overstate the change between the means of the two stretches.
    expected = np.full(len(weights), 0.7 * max(0.0, start - level))
    if start > 0:
        expected *= (pool["origin"] + sums[1:].sum(1) / counts[1:].sum(1)).clip(0) / start
    fit = weights[:, fell_at - 1] * expected @ (-rises[:, fell_at - 1] - expected / 2)
    weights, rises = _changes_at_each_bin(counts[:, fell_at:], sums[:, fell_at:])
    scores = (weights * rises).sum(0) / np.sqrt(pool["variance"] * weights.sum(0).clip(1e-9))
    came_back = max(0.0, scores.max(initial=0.0) - 1) ** 2
    return {
        "lasted": lasted**2,
        "others fell": min(_STRONGEST_SIGN, fit / pool["variance"]),
        "came back": min(_STRONGEST_SIGN, came_back),
    }


def _changes_at_each_bin(counts: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """By arm and bin: how much higher the mean is after it, and the rewards that this is worth."""
    before, earned = counts.cumsum(axis=1), sums.cumsum(axis=1)
    after, later = before[:, -1:] - before, earned[:, -1:] - earned
    weights = before * after / (before + after).clip(1)
    return weights, later / after.clip(1) - earned / before.clip(1)
