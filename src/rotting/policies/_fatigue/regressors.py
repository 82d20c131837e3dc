"""The value of each declared term for one showing, written into a row. See `terms.py`.

There is a function for each `Source`. Those of the arm and the doses also run as plain NumPy on
many showings at once: each number is then an array, along a last axis.
"""

import math
from typing import Any

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import TIMESCALES
from rotting._kernels.people.visit import SEEN_PERSON, SEEN_REWARDS, SEEN_TOTALS
from rotting.policies._fatigue.posterior import Posterior, mean_of
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_STRENGTH,
    ARM_WEAR,
    AUDIENCE,
    HAS_PERSON,
    KNOTS,
    LEVEL,
    MARKET,
    OWN_RECORD,
    ROW,
    SHAPES,
    TOTAL_DOSES,
    WEAR,
    WEAR_TERMS,
    term_of,
)

# Audience wear is slow to start, and goes with the log of the pulls after about so many.
_PULLS_TO_WEAR = 2_000.0
# A person's own record is weighed against so many rewards at the usual rate.
_USUAL_REWARDS = 3.0


@kernel
def audience_wear(pulls: float) -> float:
    return math.log1p(pulls / _PULLS_TO_WEAR)


@kernel
def _ramp(dose: Any, shape: int) -> Any:
    return np.minimum(1.0, dose / KNOTS[shape])


@kernel
def set_visit_regressors(row: Floats, seen: Floats, share_rewarded: float) -> None:
    """`share_rewarded` is the share of everyone's showings that earn a reward."""
    row[MARKET] = 1.0
    row[HAS_PERSON] = seen[SEEN_PERSON]
    usual = share_rewarded * seen[SEEN_TOTALS + TIMESCALES - 1]
    row[OWN_RECORD] = math.log((_USUAL_REWARDS + seen[SEEN_REWARDS]) / (_USUAL_REWARDS + usual))
    for timescale in range(TIMESCALES):
        row[TOTAL_DOSES + timescale] = math.log1p(seen[SEEN_TOTALS + timescale])


@kernel
def set_arm_regressors(row: Floats, worn: float | Floats) -> None:
    """`worn` is the `audience_wear` of the arm's pulls."""
    row[LEVEL] = 1.0
    row[AUDIENCE] = row[ARM_AUDIENCE] = worn


@kernel
def set_wear_regressors(row: Floats, doses: Floats, ramp_weights: Floats) -> None:
    """An arm's strength multiplies the shared wear, whose `ramp_weights` are taken as known."""
    shared_wear = 0.0
    for timescale in range(TIMESCALES):
        dose = doses[timescale]
        for shape in range(SHAPES):
            value = _ramp(dose, shape)
            row[WEAR + timescale * SHAPES + shape] = value
            shared_wear += value * ramp_weights[timescale * SHAPES + shape]
            if timescale > 0 and shape == ARM_SHAPE:
                row[ARM_WEAR + timescale - 1] = value
    row[ARM_STRENGTH] = shared_wear


def wear_regressors(doses: Floats, ramp_weights: Floats) -> Floats:
    """The last axis goes from timescales to the `WEAR_TERMS`."""
    rows = np.zeros((ROW, *doses.shape[:-1]))
    set_wear_regressors(rows, np.moveaxis(doses, -1, 0), ramp_weights)
    return np.moveaxis(rows[WEAR_TERMS], 0, -1)


@kernel
def wear_slope(posterior: Posterior, arm: int, timescale: int, dose: float) -> float:
    """What one more showing of the arm adds to the log of its mean, through this one dose."""
    strength, slope = 1.0 + mean_of(posterior, term_of(arm, ARM_STRENGTH)), 0.0
    for shape in range(SHAPES):
        weight = strength * posterior.joint_mean[WEAR + timescale * SHAPES + shape]
        if timescale > 0 and shape == ARM_SHAPE:
            weight += mean_of(posterior, term_of(arm, ARM_WEAR + timescale - 1))
        slope += weight * (_ramp(dose + 1.0, shape) - _ramp(dose, shape))
    return slope
