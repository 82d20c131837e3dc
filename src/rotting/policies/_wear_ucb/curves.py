"""An arm's mean if it has kept to one smooth curve: start − amplitude·shape(pulls).

The posterior over a grid of shapes and amplitudes is a closed form in three running sums for each
shape. The prior over that grid, and on the start, is learned from the other arms.
"""

import math

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.records import Struct, Structs

LIFETIMES, AMPLITUDES = 9, 6
SHAPES = 2 * LIFETIMES  # The exponentials, then the power laws.
# An arm's memberships are its posterior chances of each shape, each amplitude and no wear.
NO_WEAR = SHAPES + AMPLITUDES
CLASSES = NO_WEAR + 1

# The grid spans lifetimes from 14 pulls to a million, and amplitudes from 0.1 u to 28 u. Wear that
# is faster or steeper is a drop.
SHORTEST_LIFETIME = 14.0
LIFETIME_RATIO = 4.0
SMALLEST_AMPLITUDE = 0.115
AMPLITUDE_RATIO = 3.0
AMPLITUDE_SHARPNESS = 4.0  # (mean / deviation)² of each amplitude's prior, so that they overlap.
NOTABLE_LOSS = 0.02  # In u: less is not reported as wear.

_NEGLIGIBLE = -25.0  # A log weight that is not worth its exponential.


@large_kernel
def fit_block(fits: Structs, own: Struct, count: float, weight: float, mean: float) -> None:
    """Add the arm's next `count` rewards, which have this mean and are worth `weight` rewards."""
    before = own["total_weight"]
    own["middle"] = own["age"] + (count - 1.0) / 2.0
    own["age"] += count
    own["total_weight"] += weight
    share = weight / own["total_weight"]
    surprise = mean - own["mean"]
    own["mean"] += share * surprise
    rate = 0.0
    for shape, fit in enumerate(fits):
        rate = rate / LIFETIME_RATIO if shape % LIFETIMES else 1.0 / SHORTEST_LIFETIME
        latest, coming = own["middle"] * rate, own["age"] * rate
        if shape < LIFETIMES:
            fit["latest"] = 1.0 - math.exp(-latest)
            fit["next"] = 1.0 - math.exp(-coming)
        else:
            fit["latest"] = 1.0 - 1.0 / math.sqrt(math.sqrt(1.0 + 4.0 * latest))
            fit["next"] = 1.0 - 1.0 / math.sqrt(math.sqrt(1.0 + 4.0 * coming))
        step = fit["latest"] - fit["mean"]
        fit["mean"] += share * step
        fit["squares"] += before * share * step * step
        fit["products"] += before * share * step * surprise


@kernel
def _amplitude(score: float, information: float, inverse: float) -> tuple[float, float, float]:
    """The posterior mean and variance of an amplitude a, and the exponent of its Bayes factor.

    Its prior mean is 1 / inverse, and its log likelihood is score·a − information·a²/2.
    """
    total = score + AMPLITUDE_SHARPNESS * inverse
    variance = 1.0 / (information + AMPLITUDE_SHARPNESS * inverse * inverse)
    return total * variance, variance, (total * total * variance - AMPLITUDE_SHARPNESS) / 2.0


@large_kernel
def weigh_curves(
    fits: Structs,
    own: Struct,
    pool: Struct,
    constants: Struct,
    variance: float,
    classes: tuple[Floats, Floats],
    smooth: Struct,
) -> None:
    """Write the posterior's moments to the component `smooth`.

    `classes` holds the arm's memberships, and their sums over all arms. Both are renewed.
    """
    memberships, others = classes
    unit, mean_variance = pool["unit"], variance / own["total_weight"]
    gap = pool["start"] - own["mean"]
    gap_precision = 1.0 / (mean_variance + pool["start_variance"]) * (pool["start_variance"] > 0.0)
    shrinkage = mean_variance * gap_precision

    for place in range(len(memberships)):
        others[place] = max(0.0, others[place] - memberships[place])
        memberships[place] = 0.0
    best, wearing = 0.0, constants["wearing_arms"]
    for shape, fit in enumerate(fits):
        wearing += others[shape]
        fit["score"] = unit * (fit["mean"] * gap * gap_precision - fit["products"] / variance)
        fit["information"] = (
            unit * unit * (fit["mean"] * fit["mean"] * gap_precision + fit["squares"] / variance)
        )
        inverse = 1.0 / SMALLEST_AMPLITUDE
        for _ in range(SHAPES, len(memberships) - 1):
            best = max(best, _amplitude(fit["score"], fit["information"], inverse)[2])
            inverse *= 1.0 / AMPLITUDE_RATIO

    total = memberships[NO_WEAR] = (constants["steady_arms"] + others[NO_WEAR]) * math.exp(-best)
    level = slope = start = level2 = both = slope2 = start2 = worn = 0.0
    for shape, fit in enumerate(fits):
        shape_prior = (constants["wearing_arms"] / SHAPES + others[shape]) / wearing
        inverse = 1.0 / SMALLEST_AMPLITUDE
        weights = first = second = 0.0
        for size in range(SHAPES, len(memberships) - 1):
            amplitude, spread, exponent = _amplitude(fit["score"], fit["information"], inverse)
            if exponent - best > _NEGLIGIBLE:
                weight = (
                    shape_prior
                    * (constants["wearing_arms"] / AMPLITUDES + others[size])
                    * math.exp(exponent - best)
                )
                weight *= inverse * math.sqrt(AMPLITUDE_SHARPNESS * spread)
                memberships[size] += weight
                weights += weight
                first += weight * amplitude
                second += weight * (amplitude * amplitude + spread)
                worn += weight * (amplitude * (fit["next"] - fit["mean"]) > NOTABLE_LOSS)
            inverse *= 1.0 / AMPLITUDE_RATIO
        memberships[shape] = weights
        total += weights
        # How far each unit of amplitude moves the start, the next mean and the slope.
        to_start = unit * (1.0 - shrinkage) * fit["mean"]
        to_level = to_start - unit * fit["next"]
        to_slope = unit * (fit["latest"] - fit["next"]) / (own["age"] - own["middle"])
        start += first * to_start
        level += first * to_level
        slope += first * to_slope
        start2 += second * to_start * to_start
        level2 += second * to_level * to_level
        both += second * to_level * to_slope
        slope2 += second * to_slope * to_slope

    for place in range(len(memberships)):
        memberships[place] /= total
        others[place] += memberships[place]
    start, level, slope = start / total, level / total, slope / total
    flat, flat_variance = own["mean"] + shrinkage * gap, (1.0 - shrinkage) * mean_variance
    smooth["level"], smooth["slope"] = flat + level, slope
    smooth["level_variance"] = flat_variance + max(0.0, level2 / total - level * level)
    smooth["slope_variance"] = max(0.0, slope2 / total - slope * slope)
    # Where the noise is next to nothing, rounding could make the correlation far more than 1.
    most = math.sqrt(smooth["level_variance"]) * math.sqrt(smooth["slope_variance"])
    smooth["covariance"] = min(most, max(-most, both / total - level * slope))
    own["start"] = flat + start
    own["start_variance"] = flat_variance + max(0.0, start2 / total - start * start)
    own["worn"] = worn / total


@large_kernel
def learn_start(arms: Structs, pool: Struct, constants: Struct) -> None:
    """The prior on an arm's start, from the starts of all that have been weighed."""
    count = mean = squares = 0.0
    for own in arms:
        if own["variance"] > 0.0:
            count += 1.0
            step = own["start"] - mean
            mean += step / count
            squares += step * (own["start"] - mean) + own["start_variance"]
    if count >= 2.0:
        pool["start"] = mean
        floor = constants["start_floor"] * pool["unit"] * pool["unit"]
        # Less than count − 1, as a few starts say little of how far they spread.
        pool["start_variance"] = (squares + floor) / (count - 1.5)
