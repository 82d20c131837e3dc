"""An arm's first reward cannot be clipped, as nothing is known to judge it by.

It is judged later instead, and if it was wild, the arm starts afresh.
"""

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.records import ARM, FIT, POOL, SUMS, Struct, Structs

# A first reward is wild if it lies so many times the later rewards' range beyond it,
WILD = 10.0
FEWEST_LATER = 30.0  # once that range is of so many.
_NEW_ARM, _NEW_FIT, _NEW_POOL, _NO_SUMS = (np.zeros(1, kind) for kind in (ARM, FIT, POOL, SUMS))


@kernel
def note_later_reward(pool: Struct, reward: float) -> None:
    is_first = pool["later"] == 0.0
    pool["later"] += 1.0
    pool["later_lowest"] = reward if is_first else min(pool["later_lowest"], reward)
    pool["later_highest"] = reward if is_first else max(pool["later_highest"], reward)


@kernel
def began_wildly(own: Struct, pool: Struct) -> bool:
    first, low, high = pool["origin"] + own["first"], pool["later_lowest"], pool["later_highest"]
    is_known = own["seen"] > 0.0 and pool["later"] >= FEWEST_LATER
    wild: bool = is_known and max(low - first, first - high) > WILD * (high - low) > 0.0
    return wild


@large_kernel
def forget_wild_starts(
    pools: Structs, arms: Structs, fits: Structs, periods: Structs, history: Floats
) -> None:
    """Clear each arm whose later rewards do not bear out its first."""
    pool, is_origin_wild = pools[0], False
    for own in arms:
        is_origin_wild |= own["first"] == 0.0 and own["pairs"] > 0.0 and began_wildly(own, pool)
    for arm in range(len(arms)):
        # All that the others have learned is counted from the origin, so it goes too.
        if is_origin_wild or (arms[arm]["pairs"] > 0.0 and began_wildly(arms[arm], pool)):
            arms[arm] = _NEW_ARM[0]
            for shape in range(fits.shape[1]):
                fits[arm, shape] = _NEW_FIT[0]
            for scale in range(periods.shape[1]):
                periods[arm, scale, 0] = periods[arm, scale, 1] = _NO_SUMS[0]
            for place in range(history.shape[1]):
                history[arm, place, 0] = history[arm, place, 1] = 0.0
            pool["arms"] -= 1.0
            pool["lowest"] = pool["later_lowest"] - pool["origin"]
            pool["highest"] = pool["later_highest"] - pool["origin"]
    if is_origin_wild:
        bin_width = pool["bin_width"]
        pools[0] = _NEW_POOL[0]
        pools[0]["bin_width"] = bin_width
