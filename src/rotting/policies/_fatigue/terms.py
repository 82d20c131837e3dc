"""The regression's terms: where each is kept, its prior, and the regressors of wear."""

import math

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import TIMESCALES
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.posterior import FIXED_GROUP, Posterior, new_posterior

# Wear is a sum of ramps in the dose, which level off at these knots. So it can rise and then fall,
# stop after one showing, or go on falling for dozens.
KNOTS = (1.0, 3.0, 9.0, 30.0)
SHAPES = len(KNOTS)
# An arm has its own multiple of the shared wear, its *strength*. It departs from that in one ramp,
# at all half-lives but the shortest.
ARM_SHAPE = 1
# Audience wear is slow to start, and goes with the log of the pulls after about so many.
_PULLS_TO_WEAR = 2_000.0

# Shared by all arms, and always in the joint covariance.
MARKET, AUDIENCE, HAS_PERSON, OWN_RECORD, TOTAL_DOSES = range(5)
WEAR = TOTAL_DOSES + TIMESCALES  # [timescale, shape]
SHARED = WEAR + TIMESCALES * SHAPES
# Then the places of a slate after the first. Places past these count as the last.
PLACES = 20
# Then the cells: one for each value of a context field, and one for each such value and arm.
FIRST_CELL = SHARED + PLACES
CELLS = 1 << 14
# Then each arm's own, last so that arms can be added.
FIRST_ARM = FIRST_CELL + CELLS
LEVEL, ARM_AUDIENCE, ARM_WEAR = range(3)
ARM_STRENGTH = ARM_WEAR + TIMESCALES - 1
ARM_TERMS = ARM_STRENGTH + 1

# Groups of terms that share a prior variance, which is learned.
AUDIENCE_GROUP = FIXED_GROUP + 1
WEAR_GROUPS = AUDIENCE_GROUP + 1  # By timescale.
ARM_WEAR_GROUP = WEAR_GROUPS + TIMESCALES
STRENGTH_GROUP = ARM_WEAR_GROUP + 1
FIELD_GROUPS = STRENGTH_GROUP + 1  # Two for each field: its values, and those by arm.
FIELDS = 256
GROUPS = FIELD_GROUPS + 2 * FIELDS

# Wide priors, for terms that the data soon settle.
_FIRST_RATE = 0.05
_MARKET_SPREAD = 1.5
_PERSON_SPREAD = 0.5
_TOTAL_DOSE_SPREAD = 0.2
_PLACE_SPREAD = 0.7


@kernel
def ramp(dose: float, shape: int) -> float:
    return min(1.0, dose / KNOTS[shape])


@kernel
def audience_wear(pulls: float) -> float:
    return math.log1p(pulls / _PULLS_TO_WEAR)


@kernel
def set_usual_priors(constants: Constants, usual: Floats) -> None:
    """Of the groups that are not a field's."""
    usual[FIXED_GROUP] = 1.0
    usual[AUDIENCE_GROUP] = constants.arm_audience_spread**2
    for timescale in range(TIMESCALES):
        usual[WEAR_GROUPS + timescale] = constants.wear_spread**2
    usual[ARM_WEAR_GROUP] = constants.arm_wear_spread**2
    usual[STRENGTH_GROUP] = constants.strength_spread**2


def first_posterior(constants: Constants, arms: int) -> Posterior:
    prior = np.ones(GROUPS)
    set_usual_priors(constants, prior)
    group = np.full(FIRST_ARM + arms * ARM_TERMS, FIXED_GROUP)
    group[WEAR:SHARED] = np.repeat(WEAR_GROUPS + np.arange(TIMESCALES), SHAPES)
    by_arm = group[FIRST_ARM:].reshape(arms, ARM_TERMS)
    by_arm[:, ARM_AUDIENCE], by_arm[:, ARM_WEAR:ARM_STRENGTH] = AUDIENCE_GROUP, ARM_WEAR_GROUP
    by_arm[:, ARM_STRENGTH] = STRENGTH_GROUP
    variance = prior[group]
    variance[MARKET] = _MARKET_SPREAD**2
    variance[AUDIENCE] = constants.audience_spread**2
    variance[[HAS_PERSON, OWN_RECORD]] = _PERSON_SPREAD**2
    variance[TOTAL_DOSES:WEAR] = _TOTAL_DOSE_SPREAD**2
    variance[SHARED:FIRST_CELL] = _PLACE_SPREAD**2
    variance[FIRST_ARM + LEVEL :: ARM_TERMS] = constants.arm_spread**2
    posterior = new_posterior(variance, group, SHARED, prior)
    posterior.joint_mean[MARKET] = math.log(_FIRST_RATE)
    posterior.joint_mean[WEAR:SHARED] = -constants.usual_wear / (SHARED - WEAR)
    return posterior
