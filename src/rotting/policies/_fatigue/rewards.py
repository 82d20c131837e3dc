"""Rewards of any size as counts, and a watch for rewards that stop fitting the model."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._fatigue.cells import fading_weight

# A reward counts for at most so many times the size of the usual one.
_LARGEST_MULTIPLE = 10.0
_NEGLIGIBLE = 1e-30  # As a unit, less would overflow the squares of usual rewards.
# Rewards that hardly vary are still taken to be this noisy, since the model is not exact.
_LEAST_DISPERSION = 0.05
# The mean reward is taken over about so many rewards above 0.
_REWARDS_IN_THE_MEAN = 200.0
_UNIT, _POSITIVES, _SIZE, _SQUARE, _SHARE, _ALL, _NEGATIVE_SQUARES = range(7)

# A watch looks back over about so many counts.
_WATCHED_COUNTS = 40.0


class Sizes(NamedTuple):
    """Running figures of the rewards, in units of the first one above 0."""

    figures: Floats
    negative_sum: Floats  # By arm, in the rewards' own units.


def new_sizes(arms: int) -> Sizes:
    figures = np.zeros(7)
    figures[[_UNIT, _SIZE, _SQUARE]] = 1.0
    return Sizes(figures, np.zeros(arms))


@kernel
def unit(sizes: Sizes) -> float:
    first: float = sizes.figures[_UNIT]
    return first


@kernel
def share_positive(sizes: Sizes) -> float:
    """The share of recent rewards that were above 0."""
    share: float = sizes.figures[_SHARE]
    return share


@kernel
def negative_variance(sizes: Sizes) -> float:
    """The mean square of the rewards' parts below 0."""
    variance: float = sizes.figures[_NEGATIVE_SQUARES] / max(1.0, sizes.figures[_ALL])
    return variance


@kernel
def negative_mean(sizes: Sizes, arm: int, received: int) -> float:
    """The mean of the arm's rewards' parts below 0."""
    mean: float = sizes.negative_sum[arm] / (1.0 + received)
    return mean


@large_kernel
def _usual_size(sizes: Sizes) -> float:
    """Of the rewards above 0 or of those below, whichever are larger. 0 before either has come."""
    figures, lost = sizes.figures, 0.0
    for each in sizes.negative_sum:
        lost -= each
    above = figures[_UNIT] * figures[_SQUARE] / figures[_SIZE] if figures[_POSITIVES] else 0.0
    usual: float = max(above, figures[_NEGATIVE_SQUARES] / lost if lost else 0.0)
    return usual


@kernel
def as_count(sizes: Sizes, arm: int, reward: float) -> tuple[float, float]:
    """Note a reward, and give its part above 0 as a count and that count's exposure.

    Dividing by the dispersion, the rewards' variance over their mean, gives a Poisson's noise.
    """
    figures, size = sizes.figures, 0.0
    figures[_ALL] += 1.0
    if reward < 0.0:
        reward = max(reward, -_LARGEST_MULTIPLE * (_usual_size(sizes) or math.inf))
        sizes.negative_sum[arm] += reward
        figures[_NEGATIVE_SQUARES] += reward * reward
    elif reward > _NEGLIGIBLE:
        figures[_POSITIVES] += 1.0
        if figures[_POSITIVES] == 1.0:
            figures[_UNIT] = reward
        size = min(reward / figures[_UNIT], _LARGEST_MULTIPLE * figures[_SQUARE] / figures[_SIZE])
        weight = max(fading_weight(figures[_POSITIVES]), 0.1 / _REWARDS_IN_THE_MEAN)
        figures[_SIZE] += weight * (size - figures[_SIZE])
        figures[_SQUARE] += weight * (size * size - figures[_SQUARE])
    weight = max(1.0 / figures[_ALL], max(figures[_SHARE], 1e-3) / _REWARDS_IN_THE_MEAN)
    figures[_SHARE] += weight * ((reward > 0.0) - figures[_SHARE])
    if_rare = figures[_SQUARE] / figures[_SIZE]
    # The first few rewards may agree by chance.
    least = max(_LEAST_DISPERSION, 5.0 / (5.0 + figures[_ALL]))
    dispersion = max(least * if_rare, if_rare - figures[_SHARE] * figures[_SIZE])
    return size / dispersion, 1.0 / dispersion


@kernel
def jump_variance(watch: Floats, count: float, expected: float, threshold: float) -> float:
    """Add a count to a watch's two sums. If they are too far apart, as a Poisson deviance, the
    watch starts again and the variance of a jump that would explain it is returned. Else 0."""
    kept = 1.0 / (1.0 + 0.5 * (count + expected) / _WATCHED_COUNTS)
    watch[0], watch[1] = kept * watch[0] + count, kept * watch[1] + expected
    if (watch[0] - watch[1]) ** 2 <= threshold * min(watch[0], watch[1]):  # Spares the logs.
        return 0.0
    ratio = (watch[0] + 1e-9) / (watch[1] + 1e-9)
    if 2.0 * (watch[0] * math.log(ratio) - watch[0] + watch[1]) < threshold:
        return 0.0
    watch[0] = watch[1] = 0.0
    return min(1.0, math.log(ratio) ** 2)
