"""Each arm's noise, learned from the rises between its successive rewards.

The difference of two rewards with one mean is symmetric, whatever the noise, so its rises hold half
of its variance: E[rise²] = σ². Wear only adds falls, and so is never taken for noise.
"""

import math

from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.records import Struct, Structs

GAUSSIAN_KURTOSIS = 6.0  # E[rise⁴] / E[rise²]²


@kernel
def clip_outlier(own: Struct, pool: Struct, now: float, reward: float) -> float:
    """The reward from the origin, drawn in if it lies far beyond all before: sums never forget.

    The limit widens as √t, like that of a truncated mean, and with each reward that it draws in.
    """
    if pool["arms"] == 0.0:
        pool["origin"] = reward
    kept: float = reward - pool["origin"]
    lowest, highest = pool["lowest"], pool["highest"]
    click = reward == 1.0 or (reward == 0.0 and pool["real_valued"] == 0.0)
    if not lowest <= kept <= highest:
        pool["lowest"], pool["highest"] = min(lowest, kept), max(highest, kept)
        margin = max(2.0, math.sqrt(now) / 4.0) * (highest - lowest)
        if own["seen"] > 0.0 and not click and not lowest - margin <= kept <= highest + margin:
            # Even a clipped fall would write the arm off. If it is real, the next one counts.
            if kept < lowest or margin == 0.0:
                last: float = own["last"]
                return last
            kept = pool["highest"] = highest + margin
            own["rises"] -= 1.0  # It does not count until another bears it out.
    if reward != 0.0 and reward != 1.0:
        pool["real_valued"] = 1.0
    return kept


@kernel
def paid_nothing(own: Struct, pool: Struct) -> bool:
    """Whether the arm's last reward was exactly 0."""
    nothing: bool = own["last"] == -pool["origin"]
    return nothing


@kernel
def count_difference(own: Struct, difference: float) -> bool:
    """True if it more than doubles the arm's noise."""
    rise, fall = max(0.0, difference), min(0.0, difference)
    square = rise * rise
    own["pairs"] += 1.0
    own["rises"] += square * square > 0.0
    own["squares"] += square
    own["fourths"] += square * square
    own["falls"] += fall * fall
    doubled: bool = 2.0 * square > own["squares"] and square * square > 0.0
    return doubled


@large_kernel
def pool_noise(arms: Structs, pool: Struct, constants: Struct) -> None:
    """The noise of a typical arm. One that is pulled much counts no more than the others."""
    pairs = rises = squares = fourths = 0.0
    for own in arms:
        weight = 1.0 / (own["pairs"] + constants["pooled_pairs"])
        pairs += weight * own["pairs"]
        squares += weight * own["squares"]
        fourths += weight * own["fourths"]
        rises += own["rises"]
    if rises > 0.0:
        pool["variance"] = squares / pairs * (1.0 + constants["noise_caution"] / rises)
        pool["kurtosis"] = max(1.0, pairs * (fourths / squares) / squares / GAUSSIAN_KURTOSIS)
        # σ for Gaussian noise, and about 2.4p for clicks at a small rate p.
        pool["unit"] = math.sqrt(pool["variance"] / pool["kurtosis"])


@kernel
def lifelong_variance(own: Struct, pool: Struct, constants: Struct) -> float:
    """The variance of all the arm's rewards so far.

    It is drawn towards the pool's, but never far below the arm's own: too little writes arms off.
    """
    borrowed = constants["pooled_pairs"] * pool["kurtosis"]
    variance: float = (own["squares"] + borrowed * pool["variance"]) / (own["pairs"] + borrowed)
    if own["rises"] > 0.0:
        relative_error = math.sqrt(own["fourths"]) / own["squares"]
        variance = max(variance, own["squares"] / own["pairs"] / (1.0 + relative_error))
    return variance


@kernel
def next_variance(own: Struct, pool: Struct, constants: Struct, lifelong: float) -> float:
    """The variance of the arm's next reward, if its mean is one deviation above the estimate.

    Where rewards are rare, an unlucky arm seems both poor and quiet.
    """
    deviation, variance = math.sqrt(own["level_variance"]), lifelong
    if pool["real_valued"] == 0.0:
        rate = min(1.0, max(0.0, pool["origin"] + own["level"] + max(0.0, pool["market"])))
        variance = min(0.25, rate * (1.0 - rate) + deviation)
    elif own["rises"] > 0.0:
        # The size of a rare reward, and 0 for Gaussian noise.
        size = math.sqrt(max(0.0, own["fourths"] / own["squares"] - GAUSSIAN_KURTOSIS * lifelong))
        variance += constants["skew"] * size * deviation
    return variance
