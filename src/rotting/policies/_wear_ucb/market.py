"""The market: a level that all arms share and that moves with time, as by day and night.

Wear never raises a mean, so a market shows itself when the same arms pay more in one period than
in the one before. Once it has, a filter follows it, and an arm is credited only with what it pays
beside the others at the same time.
"""

import math

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.records import Struct, Structs

# Periods of 128 rewards, 256, and so on to a quarter of a million.
SHORTEST_PERIOD = 128
SCALES = 12
OPEN, PREVIOUS = 0, 1
# A market is tested as this much variance between periods, over that of the noise.
MARKET_VARIANCE = 4.0
# The market's level leaks back to 0, so that a third of a lasting fall is put down to the arm.
LEAK = 0.5


@kernel
def add_reward(sums: Struct, reward: float) -> None:
    sums["count"] += 1.0
    sums["sum"] += reward
    sums["squares"] += reward * reward


@kernel
def _add_sums(sums: Struct, other: Struct) -> None:
    sums["count"] += other["count"]
    sums["sum"] += other["sum"]
    sums["squares"] += other["squares"]


@kernel
def _clear(sums: Struct) -> None:
    sums["count"] = sums["sum"] = sums["squares"] = 0.0


@kernel
def _squares_around(sums: Struct, mean: float) -> float:
    squares: float = sums["squares"] - mean * (2.0 * sums["sum"] - sums["count"] * mean)
    return max(0.0, squares)


@large_kernel
def close_periods(
    periods: Structs, evidence: Floats, pool: Struct, constants: Struct, now: int
) -> None:
    """Test each period that ends now for a rise, and set the filter by the shortest that has them.

    `evidence` is the log odds of a market at each scale.
    """
    for scale in range(SCALES):
        length = SHORTEST_PERIOD << scale
        if now & (length - 1):
            break
        rise = variance = 0.0
        for arm in range(len(periods)):
            new, old = periods[arm, scale, OPEN], periods[arm, scale, PREVIOUS]
            if new["count"] > 0.0 and old["count"] > 0.0:
                share = new["count"] / (new["count"] + old["count"])
                mean = (new["sum"] + old["sum"]) / (new["count"] + old["count"])
                rise += (1.0 - share) * new["sum"] - share * old["sum"]
                variance += (1.0 - share) * (1.0 - share) * _squares_around(new, mean)
                variance += share * share * _squares_around(old, mean)
            if scale + 1 < SCALES:
                _add_sums(periods[arm, scale + 1, OPEN], new)
            periods[arm, scale, PREVIOUS] = new
            _clear(new)
        if rise > 0.0 and variance > 0.0:
            fit = rise * rise / variance * MARKET_VARIANCE / (1.0 + MARKET_VARIANCE)
            odds = evidence[scale] + (fit - math.log(1.0 + MARKET_VARIANCE)) / 2.0
            # The floor lets a market begin in any period, and the ceiling lets it end.
            floor, ceiling = -math.log(now / length), 2.0 * constants["market_evidence"]
            evidence[scale] = min(max(odds, floor), ceiling)
    pool["market_gain"] = 0.0
    for scale in range(SCALES):
        if evidence[scale] > constants["market_evidence"]:
            if pool["market_decay"] == 0.0:  # All that was learned until now was blind to it.
                pool["new_rise"] = 1.0
            pool["market_gain"] = constants["market_gain"] / (SHORTEST_PERIOD << scale)
            pool["market_decay"] = pool["market_gain"] * (1.0 + LEAK)
            break


@large_kernel
def credit_rest(own: Struct, pool: Struct, now: float) -> None:
    """Add to the arm's open block what the others' rewards up to `now` say about it.

    The market's level holds a share of the arm's own error. So if the others then pay more than
    was forecast, the arm is worse than was thought.
    """
    if own["share"] > 0.0:
        rest = now - own["share_at"]
        faded = pool["market_decay"] * rest
        # Close to the mean of a share that decays exponentially over the rest.
        mean_share = own["share"] / (1.0 + faded / 2.0 + faded * faded / 6.0)
        own["weight"] += mean_share * mean_share * rest
        own["errors"] -= mean_share * (pool["innovations"] - own["innovations_at"])
        own["share"] *= math.exp(-faded)
        own["share_at"], own["innovations_at"] = now, pool["innovations"]


@kernel
def credit_reward(own: Struct, pool: Struct, now: float, error: float) -> tuple[float, float]:
    """Follow the market by a reward with this error. Gives the weight and error left to the arm."""
    if pool["market_decay"] == 0.0 or own["variance"] == 0.0:
        return 1.0, error
    if own["share_at"] < now - 1.0:
        credit_rest(own, pool, now - 1.0)
    innovation, unshared = error - pool["market"], 1.0 - own["share"]
    pool["market"] += pool["market_gain"] * error - pool["market_decay"] * pool["market"]
    pool["innovations"] += innovation
    own["share"] += pool["market_gain"] - pool["market_decay"] * own["share"]
    own["share_at"], own["innovations_at"] = now, pool["innovations"]
    return unshared * unshared, unshared * innovation
