"""An arm's open block of rewards, and the CUSUM alarm that closes it early."""

from rotting._kernels.compiling import kernel
from rotting.policies._wear_ucb.market import credit_reward
from rotting.policies._wear_ucb.noise import count_difference
from rotting.policies._wear_ucb.records import Struct


@kernel
def take_reward(own: Struct, pool: Struct, constants: Struct, now: float, reward: float) -> bool:
    """Add a reward to the arm's open block, and say whether that should close."""
    noisier = False
    if own["seen"] == 0.0:
        pool["arms"] += 1.0
        own["seen"], own["first"] = 1.0, reward
    else:
        noisier = count_difference(own, reward - own["last"])
    own["last"] = reward

    error = reward - own["level"] - own["slope"] * own["count"]
    weight, error = credit_reward(own, pool, now, error)
    own["count"] += 1.0
    own["weight"] += weight
    own["errors"] += error
    own["low_count"] += 1.0
    own["low_weight"] += weight
    own["low_errors"] += error
    if own["low_errors"] + constants["slack"] * pool["unit"] * own["low_weight"] >= 0.0:
        own["low_count"] = own["low_weight"] = own["low_errors"] = 0.0
    full = own["count"] >= min(constants["block"] * own["age"], own["reach"])
    closing: bool = noisier or full or _is_alarmed(own, constants)
    return closing


@kernel
def _is_alarmed(own: Struct, constants: Struct) -> bool:
    limit = constants["alarm"] * own["variance"] * own["low_weight"]
    alarmed: bool = own["low_errors"] * own["low_errors"] > limit > 0.0
    return alarmed


@kernel
def take_block(own: Struct, constants: Struct) -> tuple[float, float, float]:
    """Remove the open block, and give its count, weight and mean. An alarm splits it in two."""
    count, weight, errors = own["count"], own["weight"], own["errors"]
    if _is_alarmed(own, constants) and own["low_count"] < count:
        count -= own["low_count"]
        weight -= own["low_weight"]
        errors -= own["low_errors"]
    mean = own["level"] + own["slope"] * (count - 1.0) / 2.0 + errors / weight
    own["level"] += own["slope"] * count
    own["count"] -= count
    own["weight"] -= weight
    own["errors"] -= errors
    own["low_count"] = own["low_weight"] = own["low_errors"] = 0.0
    return count, weight, mean
