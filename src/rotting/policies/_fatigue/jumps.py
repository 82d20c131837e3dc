"""Watches for what the regression's slow drift would miss: a moderate jump, and a sudden change.

Sudden changes are found by `wear-ucb`, which learns from every reward too.
"""

import math

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.posterior import ALONE, Posterior, add_variance, mean_of
from rotting.policies._fatigue.terms import LEVEL, MARKET, term_of
from rotting.policies._wear_ucb.records import Struct, Structs, struct_type

# A watch looks back over about so many counts.
_WATCHED_COUNTS = 40.0
# A belief whose variance has grown by less than this factor has moved only gradually.
_SETTLED = 1.5

_CHANGE = struct_type(
    "level",  # The last settled belief of `wear-ucb` about the arm.
    "variance",
    "is_down",  # Whether its last sudden change was a fall,
    "log_level",  # and the regression's level before it.
)


def new_changes(arms: int) -> Structs:
    return np.zeros(arms, _CHANGE)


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


@kernel
def sudden_change(change: Struct, own: Struct, constants: Constants, zero: float) -> float:
    """The step that `wear-ucb` has just become sure of in its arm, `own`. Mostly 0.

    It is given as a share of the larger level, counted from `zero`.
    """
    level, variance = own["level"], own["level_variance"]
    step: float = level - change["level"]
    if variance > _SETTLED * change["variance"] > 0.0:
        if step * step < constants.alarm**2 * (variance + change["variance"]):
            return 0.0
        step /= max(abs(level - zero), abs(change["level"] - zero))
    else:
        step = 0.0
    change["level"], change["variance"] = level, variance
    return step if abs(step) > constants.least_change else 0.0


@kernel
def note_change(change: Struct, posterior: Posterior, arm: int, step: float) -> None:
    if change["is_down"] == 0.0:
        change["log_level"] = mean_of(posterior, term_of(arm, LEVEL))
    change["is_down"] = step < 0.0


@large_kernel
def doubt_level(posterior: Posterior, arm: int, variance: float) -> None:
    """The market follows an arm that has most of the traffic, so the change may be in either.

    Their sum is known better than each, and the other arms' next rewards tell which it was.
    """
    level = term_of(arm, LEVEL)
    slot = posterior.slot[level]
    add_variance(posterior, level, 2.0 * variance)
    if slot != ALONE:
        posterior.covariance[MARKET, MARKET] += variance
        posterior.covariance[MARKET, slot] -= variance
        posterior.covariance[slot, MARKET] -= variance
