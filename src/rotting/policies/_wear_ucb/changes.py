"""An arm's mean if it has left its curve: a Gaussian-sum filter.

Each component is a Kalman filter's belief about the next mean (the level) and its change with each
pull (the slope). Before each block of rewards, one new component for each kind of change branches
off the blend of all. After it, the closest are merged, so that their number stays fixed.
"""

import math

from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.divergence import bernoulli_divergence
from rotting.policies._wear_ucb.noise import paid_nothing
from rotting.policies._wear_ucb.records import Struct, Structs

SMOOTH = 0  # The component of no change, which the curves supply.
KEPT = 5
DROP, JUMP, RECOVERY, SPEEDING, STOPPING, COMPONENTS = range(KEPT, KEPT + 6)
BLEND = KEPT  # Between blocks, the first spare place holds the moments of the whole mixture.

# Changes come at a rate for each e-fold of an arm's age, which counts from here.
YOUTH = 100.0
USUAL_KURTOSIS = 1.5  # Gaussian noise can show this much by chance.
SURE = 0.9
FEW_ARMS = 4.0
LIGHTEST = 1e-30  # No weight is 0, so that each has a logarithm.


@large_kernel
def _merge(into: Struct, other: Struct) -> None:
    """Give `into` the weight and the moments of both."""
    weight = into["weight"] + other["weight"]
    share, rest = other["weight"] / weight, into["weight"] / weight
    level, slope = other["level"] - into["level"], other["slope"] - into["slope"]
    into["weight"] = weight
    into["level"] += share * level
    into["slope"] += share * slope
    into["dropped"] += share * (other["dropped"] - into["dropped"])
    into["risen"] += share * (other["risen"] - into["risen"])
    into["level_variance"] = rest * into["level_variance"] + share * (
        other["level_variance"] + rest * level * level
    )
    into["covariance"] = rest * into["covariance"] + share * (
        other["covariance"] + rest * level * slope
    )
    into["slope_variance"] = rest * into["slope_variance"] + share * (
        other["slope_variance"] + rest * slope * slope
    )


@kernel
def start_mixture(mixture: Structs, constants: Struct, last: float, variance: float) -> None:
    """Start from the curves, or from the last reward if they cannot explain it."""
    for place in range(SMOOTH + 1, KEPT):
        mixture[place] = mixture[SMOOTH]
        mixture[place]["weight"] = LIGHTEST
    smooth, other = mixture[SMOOTH], mixture[SMOOTH + 1]
    error = last - smooth["level"]
    fit = LIGHTEST + math.exp(-error * error / (smooth["level_variance"] + variance) / 2.0)
    smooth["weight"] = fit / (fit + constants["drop_rate"])
    _set_level(other, 1.0 - smooth["weight"], last, variance)


@large_kernel
def blend(mixture: Structs) -> None:
    mixture[BLEND] = mixture[SMOOTH]
    for component in mixture[SMOOTH + 1 : KEPT]:
        _merge(mixture[BLEND], component)


@kernel
def _scale_slope(component: Struct, factor: float) -> None:
    component["slope"] *= factor
    component["covariance"] *= factor
    component["slope_variance"] *= factor * factor


@kernel
def _advance(component: Struct, pulls: float) -> None:
    component["level"] += pulls * component["slope"]
    component["level_variance"] += pulls * (
        2.0 * component["covariance"] + pulls * component["slope_variance"]
    )
    component["covariance"] += pulls * component["slope_variance"]


@kernel
def _set_level(component: Struct, weight: float, level: float, variance: float) -> None:
    component["weight"], component["dropped"] = max(LIGHTEST, weight), 0.0
    component["level"], component["level_variance"] = level, variance
    _scale_slope(component, 0.0)


@large_kernel
def branch_rises(
    mixture: Structs, own: Struct, pool: Struct, constants: Struct, now: float
) -> None:
    """Start the components of a rise since the arm's last block, which time alone can bring."""
    whole, unit, rest = mixture[BLEND], pool["unit"], now - own["closed_at"]
    elapsed = rest / math.sqrt(now * pool["arms"])
    variance = pool["start_variance"] / 2.0 + constants["jump_floor"] * unit * unit
    # Among few arms a look is cheap. Among many, their false alarms would set off one another.
    few = FEW_ARMS / pool["arms"]
    odds = constants["jump_rate"] * elapsed * (1.0 + few)
    odds += constants["shared_rise"] * own["missed_rise"] * few / 2.0
    _set_level(mixture[JUMP], odds, max(pool["best"], whole["level"]), variance)

    # Time runs faster for an arm that used to lead: as if all arms had had its share of the pulls.
    elapsed = max(elapsed, rest * math.sqrt(own["age"]) / now)
    rate = constants["recovery_rate"] * (constants["fault"] if paid_nothing(own, pool) else 1.0)
    odds = rate * elapsed * whole["dropped"] * (own["start"] > pool["best"])
    # After an outage, even a fall that looked like wear may be over.
    has_fallen = own["start"] - whole["level"] > 2.0 * math.sqrt(whole["level_variance"])
    odds += constants["shared_rise"] * own["missed_rise"] * max(whole["dropped"], 1.0 * has_fallen)
    # The outage has also dragged down the start of an arm that had few pulls before it.
    doubt = own["missed_rise"] * max(0.0, pool["best"] - own["start"]) / 2.0
    variance = own["start_variance"] + variance / 2.0 + doubt * doubt
    _set_level(mixture[RECOVERY], odds, own["start"] + doubt, variance)


@large_kernel
def branch(
    mixture: Structs,
    own: Struct,
    pool: Struct,
    constants: Struct,
    now: float,
    count: float,
    mean: float,
) -> None:
    """Start the components of a change just before a block of `count` rewards, from the blend."""
    unit, age, level = pool["unit"], own["age"] + YOUTH, mixture[BLEND]["level"]
    for place in range(BLEND + 1, len(mixture)):
        mixture[place] = mixture[BLEND]
    branch_rises(mixture, own, pool, constants, now)
    if mean > level:
        mixture[JUMP]["risen"] = mixture[RECOVERY]["risen"] = 1.0

    speeding, stopping, step = mixture[SPEEDING], mixture[STOPPING], unit / age
    speeding["weight"] = stopping["weight"] = constants["bend_rate"] * count / age
    speeding["slope"] -= step
    speeding["slope_variance"] += step * step
    _scale_slope(stopping, 0.0)

    # Last, as it takes the blend's place. As large as the block shows, for a prior on all sizes.
    drop, size = mixture[DROP], max(constants["drop"] * unit, level - mean)
    drop["weight"], drop["dropped"] = constants["drop_rate"] * count / age, 1.0
    drop["level"] -= size
    drop["level_variance"] += size * size
    _scale_slope(drop, 0.5)


@kernel
def _click_misfit(seen: float, count: float, rate: float, variance: float) -> float:
    """Less the log likelihood of the click rate `seen`, under a belief in `rate`.

    A Gaussian would make too little of a run of zeros, and too much of a single click.
    """
    edge = min(0.5, math.sqrt(variance) / 2.0)
    rate = min(max(rate, edge), 1.0 - edge)
    dispersion = 1.0 + count * variance / (rate * (1.0 - rate))
    return count * bernoulli_divergence(seen, rate) / dispersion + math.log(dispersion) / 2.0


@large_kernel
def filter_block(
    mixture: Structs,
    own: Struct,
    pool: Struct,
    constants: Struct,
    count: float,
    weight: float,
    mean: float,
) -> None:
    """Learn from the next `count` rewards, which have this mean and are worth `weight` rewards."""
    noise, exposure = own["variance"] / weight, count / (own["age"] + YOUTH)
    # A block too short for its mean to be Gaussian must not pass an outlier off as a change.
    surprise = mean - mixture[STOPPING]["level"]
    excess = max(0.0, pool["kurtosis"] - USUAL_KURTOSIS)
    tolerance = excess / (excess + constants["tails"] * count)
    tolerant = noise + tolerance * max(0.0, surprise * surprise - noise)
    base, least = pool["origin"] + pool["market"], math.inf
    if pool["real_valued"] == 0.0:  # A rate that has risen is noisier than was forecast.
        noise = max(noise, (base + mean) * (1.0 - base - mean) / weight)
    for each in mixture:
        _advance(each, (count - 1.0) / 2.0)
        error, variance = mean - each["level"], each["level_variance"]
        if pool["real_valued"] > 0.0:
            spread = variance + tolerant
            each["misfit"] = (error * error / spread + math.log(spread)) / 2.0
        else:
            each["misfit"] = _click_misfit(base + mean, weight, base + each["level"], variance)
        least = min(least, each["misfit"])

        precision = 1.0 / (variance + noise)
        slope_gain = each["covariance"] * precision
        each["level"] += variance * precision * error
        each["slope"] += slope_gain * error
        each["slope_variance"] = max(0.0, each["slope_variance"] - slope_gain * each["covariance"])
        each["covariance"] *= noise * precision
        each["level_variance"] *= noise * precision

        _advance(each, (count + 1.0) / 2.0)
        _scale_slope(each, 1.0 / (1.0 + constants["easing"] * exposure))
    total = 0.0
    for each in mixture:
        each["weight"] *= math.exp(least - each["misfit"])
        total += each["weight"]
    for each in mixture:
        each["weight"] = max(LIGHTEST, each["weight"] / total)


@large_kernel
def reduce_mixture(mixture: Structs) -> None:
    """Merge the pair that loses least by it, until only the kept places are in use.

    The loss is the lesser weight times the symmetric Kullback-Leibler divergence of the levels.
    """
    for last in range(len(mixture) - 1, KEPT - 1, -1):
        kept, merged, least = last - 1, last, math.inf
        for second in range(SMOOTH + 2, last + 1):
            for first in range(SMOOTH + 1, second):
                gap = mixture[first]["level"] - mixture[second]["level"]
                one, two = mixture[first]["level_variance"], mixture[second]["level_variance"]
                loss = gap * gap * (one + two) + (one - two) * (one - two)
                loss *= min(mixture[first]["weight"], mixture[second]["weight"])
                if loss < least * one * two:
                    kept, merged, least = first, second, loss / (one * two)
        _merge(mixture[kept], mixture[merged])
        mixture[merged] = mixture[last]


@kernel
def take_rise(mixture: Structs) -> bool:
    """Whether the blend is newly all but sure that the arm has risen."""
    if mixture[BLEND]["risen"] < SURE:
        return False
    for each in mixture:
        each["risen"] = 0.0
    return True


@large_kernel
def temper(mixture: Structs, own: Struct, variance: float) -> None:
    """If the noise has turned out much larger, take back the confidence that the smaller gave."""
    growth = variance / own["variance"]
    if growth < 1.5:
        return
    own["variance"] = variance
    total = 0.0
    for each in mixture[:KEPT]:
        each["weight"] **= 1.0 / growth
        total += each["weight"]
        each["level_variance"] *= growth
        each["covariance"] *= growth
        each["slope_variance"] *= growth
    for each in mixture[:KEPT]:
        each["weight"] /= total
