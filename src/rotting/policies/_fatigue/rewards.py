"""Rewards of any size and sign as counts.

A reward is a *base*, plus a gain or less a cost. The base is 0 unless all rewards lie far from it.
Gains and costs each have a regression, and figures of their own sizes.
"""

import math

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._fatigue.predictors import fading_weight

# An amount counts for at most so many times the usual one.
_LARGEST_MULTIPLE = 10.0
_NEGLIGIBLE = 1e-30  # As a unit, less would overflow the squares of usual amounts.
# Amounts that hardly vary are still taken to be this noisy, since the model is not exact.
_LEAST_DISPERSION = 0.02
# The mean is taken over about so many amounts above 0.
_AMOUNTS_IN_THE_MEAN = 200.0
# Among the first so many, the unit gives way to a majority that is off by this factor.
_AMOUNTS_TO_SETTLE, _OTHER_SCALE = 16.0, 8.0
# The sizes are dropped after so many amounts in a row that the usual one dwarfs by this factor.
_AMOUNTS_TO_DROP, _DWARFING = 200.0, 1e4
# Places in the sizes. `_VOTES` is the lead of the amounts that are near the unit, and `_DWARFED`
# the length of such a row.
UNIT, POSITIVES, _SIZE, _SQUARE, _SHARE, ALL, _VOTES, _DWARFED = range(8)

# The base is checked after so many rewards, and then after twice as many each time, up to a limit.
_FIRST_CHECK, _LONGEST_CHECK = 32.0, 8192.0
# It moves if the median of so many rewards is so many of their mean deviations from it.
# A later move costs what has been learned, so it must be plainly due.
_KEPT, _FAR_AT_FIRST, _FAR = 31, 1.0, 4.0
# Places in the origin. The second lowest and highest bound the rewards, so one may be wild.
BASE, HAS_COSTS, _SEEN, _CHECKED, _LOWEST, _LOW, _HIGH, _HIGHEST, _LATEST = range(9)


def new_sizes() -> Floats:
    """Running figures of the gains or of the costs, as multiples of a unit."""
    sizes = np.zeros(8)
    sizes[[UNIT, _SIZE, _SQUARE]] = 1.0
    return sizes


def new_origin() -> Floats:
    """The base, whether any reward was below it, their range since its check, and the latest."""
    return np.zeros(_LATEST + _KEPT)


@kernel
def share_positive(sizes: Floats) -> float:
    """The share of recent amounts that were above 0."""
    share: float = sizes[_SHARE]
    return share


@kernel
def usual_square(sizes: Floats) -> float:
    """The mean square of the recent amounts above 0, or 0 before any has come."""
    square: float = sizes[UNIT] ** 2 * sizes[_SQUARE] if sizes[POSITIVES] else 0.0
    return square


@kernel
def trusted_unit(sizes: Floats, others: Floats) -> float:
    """The unit of the gains beside the costs, or the reverse. 0 before any has come.

    A few amounts may be wild, so each bears out only one factor of ten over the other kind.
    """
    unit: float = sizes[UNIT] if sizes[POSITIVES] else 0.0
    if sizes[POSITIVES] < min(others[POSITIVES], _AMOUNTS_TO_SETTLE):
        usual = others[UNIT] * others[_SQUARE] / others[_SIZE]
        unit = min(unit, usual * _LARGEST_MULTIPLE ** sizes[POSITIVES])
    return unit


@kernel
def moments(sizes: Floats, unit: float) -> tuple[float, float]:
    """The mean and the mean square of the recent amounts, of which those under 0 count as 0."""
    return sizes[_SHARE] * sizes[_SIZE] * unit, sizes[_SHARE] * sizes[_SQUARE] * unit * unit


@kernel
def count_scale(gain: tuple[float, float], cost: tuple[float, float]) -> float:
    """What makes counts of rewards with these moments. 0 if there have been none."""
    square = gain[1] + cost[1]
    variance = max(square - (gain[0] - cost[0]) ** 2, 0.1 * square)
    return (gain[0] + cost[0]) / variance if variance > 0.0 else 0.0


@kernel
def as_count(sizes: Floats, amount: float) -> tuple[float, float]:
    """Note a gain or a cost, and give it as a count and that count's exposure.

    Dividing by the dispersion, the amounts' variance over their mean, gives a Poisson's noise.
    """
    size = 0.0
    sizes[ALL] += 1.0
    if amount > _NEGLIGIBLE:
        if sizes[POSITIVES] < _AMOUNTS_TO_SETTLE:
            _vote_on_unit(sizes, amount)
        sizes[POSITIVES] += 1.0
        size = min(amount / sizes[UNIT], _LARGEST_MULTIPLE * sizes[_SQUARE] / sizes[_SIZE])
        is_dwarfed = _DWARFING * size < sizes[_SQUARE] / sizes[_SIZE]
        sizes[_DWARFED] = sizes[_DWARFED] + 1.0 if is_dwarfed else 0.0
        weight = max(fading_weight(sizes[POSITIVES]), 0.1 / _AMOUNTS_IN_THE_MEAN)
        sizes[_SIZE] += weight * (size - sizes[_SIZE])
        sizes[_SQUARE] += weight * (size * size - sizes[_SQUARE])
    weight = max(1.0 / sizes[ALL], max(sizes[_SHARE], 1e-3) / _AMOUNTS_IN_THE_MEAN)
    sizes[_SHARE] += weight * ((amount > 0.0) - sizes[_SHARE])
    if_rare = sizes[_SQUARE] / sizes[_SIZE]
    # The first few amounts may agree by chance.
    least = max(_LEAST_DISPERSION, 5.0 / (5.0 + sizes[ALL]))
    dispersion = max(least * if_rare, if_rare - sizes[_SHARE] * sizes[_SIZE])
    return size / dispersion, 1.0 / dispersion


@kernel
def _vote_on_unit(sizes: Floats, amount: float) -> None:
    """Boyer and Moore's majority vote. What was learned in the old unit counts in the new."""
    is_near = 1.0 / _OTHER_SCALE < amount / sizes[UNIT] < _OTHER_SCALE
    sizes[_VOTES] += 1.0 if is_near else -1.0
    if sizes[_VOTES] < 0.0 or sizes[POSITIVES] == 0.0:
        sizes[UNIT] = amount
        sizes[_SIZE] = sizes[_SQUARE] = sizes[_VOTES] = 1.0


@kernel
def are_outdated(sizes: Floats) -> bool:
    """Whether a burst of wild amounts is over. It would take very long to fade."""
    outdated: bool = sizes[_DWARFED] >= _AMOUNTS_TO_DROP
    return outdated


@kernel
def forget_sizes(sizes: Floats) -> None:
    sizes[POSITIVES] = sizes[ALL] = sizes[_DWARFED] = 0.0
    sizes[_SIZE] = sizes[_SQUARE] = 1.0


@large_kernel
def move_base(origin: Floats, reward: float) -> bool:
    """Note a reward. True if the base has now moved, to the median of the latest rewards."""
    if origin[_SEEN] == 0.0:
        origin[_LOWEST] = origin[_LOW] = math.inf
        origin[_HIGHEST] = origin[_HIGH] = -math.inf
    origin[_LATEST + int(origin[_SEEN]) % _KEPT] = reward
    origin[_SEEN] += 1.0
    origin[_LOW] = min(origin[_LOW], max(origin[_LOWEST], reward))
    origin[_HIGH] = max(origin[_HIGH], min(origin[_HIGHEST], reward))
    origin[_LOWEST], origin[_HIGHEST] = min(origin[_LOWEST], reward), max(origin[_HIGHEST], reward)
    if origin[_SEEN] < max(_FIRST_CHECK, min(origin[_CHECKED], _LONGEST_CHECK)):
        return False
    low, high, is_first = origin[_LOW], origin[_HIGH], origin[_CHECKED] == 0.0
    origin[_CHECKED] += origin[_SEEN]
    origin[_SEEN] = 0.0
    # Rewards that are all alike may be a run of clicks or, later, an outage.
    if low == high and (low == 1.0 or not is_first):
        return False
    if low <= origin[BASE] <= high and not is_first:
        return False
    middle, least = low, math.inf
    for candidate in origin[_LATEST:]:  # The median is the nearest to all the others.
        if candidate == origin[BASE]:  # As where a miss earns 0.
            return False
        distance = 0.0
        for other in origin[_LATEST:]:
            distance += abs(max(low, min(high, other)) - candidate) / _KEPT
        if distance < least:
            middle, least = candidate, distance
    if abs(middle - origin[BASE]) <= (_FAR_AT_FIRST if is_first else _FAR) * least:
        return False
    origin[BASE] = middle
    return True
