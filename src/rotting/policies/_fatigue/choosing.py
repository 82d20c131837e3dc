"""How `fatigue` turns its posterior into each arm's chance for one visit."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.record import HALF_LIVES, TIMESCALES
from rotting._kernels.people.visit import Visit, normalise
from rotting._kernels.steps import workspace
from rotting._kernels.tally import NO_ARM, Tally, is_eligible
from rotting.policies._fatigue.cells import (
    ALL_ARMS,
    MOST_FEATURES,
    NO_CELL,
    find_cell,
    group_of,
    read_context,
)
from rotting.policies._fatigue.learning import Model, person_effect
from rotting.policies._fatigue.posterior import ALONE, Posterior, mean_of
from rotting.policies._fatigue.rewards import negative_mean, negative_variance, unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_STRENGTH,
    ARM_TERMS,
    ARM_WEAR,
    AUDIENCE,
    FIRST_ARM,
    LEVEL,
    MARKET,
    SHAPES,
    WEAR,
    audience_wear,
    ramp,
)

# This share of the choices is spread evenly, so that an arm that was broken is seen to be mended.
EVEN_SHARE = 0.005
# A value that is in fewer visits than this share is explored less, as little rides on it.
_COMMON_VALUE = 0.05
# A showing is never charged more than this share of its worth.
_MOST_CHARGED = 0.8


@workspace
class Scores(NamedTuple):
    """Working space: each arm's score, and what makes it uncertain."""

    score: Floats  # The log of the mean reward, less what all arms share, and less the charge.
    own_variance: Floats  # From terms outside the joint covariance.
    length: Ints  # The terms inside it: their count,
    slots: Ints  # [arm, term]
    values: Floats
    importance: Floats  # By feature of the context.


def new_scores(arms: int) -> Scores:
    shape = (arms, 1 + ARM_TERMS + MOST_FEATURES)
    return Scores(
        score=np.zeros(arms),
        own_variance=np.zeros(arms),
        length=np.zeros(arms, np.int64),
        slots=np.zeros(shape, np.int64),
        values=np.zeros(shape),
        importance=np.zeros(MOST_FEATURES),
    )


@large_kernel
def weigh_arms(model: Model, scores: Scores, tally: Tally, visit: Visit) -> None:
    """An arm's odds against the leader are the posterior odds that it is the better of the two.

    For two arms that is Thompson sampling, with its chances in closed form.
    """
    posterior, features = model.posterior, model.features
    count = read_context(model.cells, features, visit.context, False)
    for feature in range(count):
        term = find_cell(model.cells, features, feature, ALL_ARMS)
        uses = 0.0 if term == NO_CELL else posterior.uses[term]
        common = _COMMON_VALUE * model.cells.field_uses[features.field[feature]]
        scores.importance[feature] = min(1.0, uses / common)
    eligible = 0
    for arm in range(len(visit.chances)):
        eligible += is_eligible(tally, arm)
    # Rewards below 0 are kept apart, as a mean for each arm.
    noise, shared = negative_variance(model.sizes), 0.0
    if noise > 0.0:
        shared = unit(model.sizes) * math.exp(
            mean_of(posterior, MARKET) + person_effect(model, visit.seen)
        )
    leader = NO_ARM
    for arm in range(len(visit.chances)):
        if is_eligible(tally, arm):
            score = _log_mean(model, scores, tally, visit, arm, count)
            score += math.log(1.0 - _charge(model, visit, arm))
            if noise > 0.0:
                score = shared * math.exp(score)
                score += negative_mean(model.sizes, arm, tally.received[arm])
            scores.score[arm] = score
            if leader == NO_ARM or score > scores.score[leader]:
                leader = arm
    leaders = scores.own_variance[leader] + _covariance(posterior, scores, leader, leader)
    for arm in range(len(visit.chances)):
        visit.chances[arm] = arm == leader
        if arm != leader and is_eligible(tally, arm):
            variance = leaders + scores.own_variance[arm] + _covariance(posterior, scores, arm, arm)
            variance -= 2.0 * _covariance(posterior, scores, arm, leader)
            if noise > 0.0:
                worth = shared * math.exp(_log_mean(model, scores, tally, visit, arm, count))
                variance = variance * worth * worth + noise * (
                    1.0 / (1.0 + tally.received[arm]) + 1.0 / (1.0 + tally.received[leader])
                )
            width = model.constants.exploration * math.sqrt(2.0 * max(variance, 1e-300))
            better = 0.5 * math.erfc((scores.score[leader] - scores.score[arm]) / width)
            visit.chances[arm] = better / (1.0 - better)
    normalise(visit.chances)
    for arm in range(len(visit.chances)):
        if is_eligible(tally, arm):
            visit.chances[arm] += EVEN_SHARE * (1.0 / eligible - visit.chances[arm])


@kernel
def _log_mean(
    model: Model, scores: Scores, tally: Tally, visit: Visit, arm: int, features: int
) -> float:
    """Of the arm's reward, less what all arms share. Lists the terms that are in doubt."""
    posterior, own = model.posterior, FIRST_ARM + arm * ARM_TERMS
    scores.length[arm], scores.own_variance[arm] = 0, 0.0
    worn = audience_wear(tally.pulls[arm])
    total = _add_term(posterior, scores, arm, AUDIENCE, worn, 1.0)
    total += _add_term(posterior, scores, arm, own + LEVEL, 1.0, 1.0)
    total += _add_term(posterior, scores, arm, own + ARM_AUDIENCE, worn, 1.0)
    if visit.doses[arm, TIMESCALES - 1] > 0.0:
        wear = 0.0
        for timescale in range(TIMESCALES):
            for shape in range(SHAPES):
                # People's doses vary enough to settle the shared wear without exploring for it.
                value = ramp(visit.doses[arm, timescale], shape)
                wear += value * posterior.joint_mean[WEAR + timescale * SHAPES + shape]
        total += wear + _add_term(posterior, scores, arm, own + ARM_STRENGTH, wear, 1.0)
        for timescale in range(1, TIMESCALES):
            value = ramp(visit.doses[arm, timescale], ARM_SHAPE)
            total += _add_term(posterior, scores, arm, own + ARM_WEAR + timescale - 1, value, 1.0)
    for feature in range(features):
        value, importance = model.features.value[feature], scores.importance[feature]
        term = find_cell(model.cells, model.features, feature, arm)
        if term != NO_CELL:
            total += _add_term(posterior, scores, arm, term, value, importance)
        else:
            prior = posterior.prior[group_of(model.features, feature, arm)]
            scores.own_variance[arm] += importance * value * value * prior
    return total


@kernel
def _add_term(
    posterior: Posterior, scores: Scores, arm: int, term: int, value: float, importance: float
) -> float:
    slot = posterior.slot[term]
    if slot == ALONE:
        scores.own_variance[arm] += importance * value * value * posterior.variance[term]
    else:
        scores.slots[arm, scores.length[arm]], scores.values[arm, scores.length[arm]] = slot, value
        scores.length[arm] += 1
    return value * mean_of(posterior, term)


@kernel
def _covariance(posterior: Posterior, scores: Scores, arm: int, other: int) -> float:
    total = 0.0
    for at in range(scores.length[arm]):
        line, part = posterior.covariance[np.uint64(scores.slots[arm, at])], 0.0
        for to in range(scores.length[other]):
            part += scores.values[other, to] * line[np.uint64(scores.slots[other, to])]
        total += scores.values[arm, at] * part
    return total


@kernel
def _charge(model: Model, visit: Visit, arm: int) -> float:
    """The share of a showing's worth that it takes from the person's later showings of the arm.

    For a steady visitor, the showings to come, faded by their distance, add up to the dose of
    those past. Each loses the slope of the wear at that dose.
    """
    if visit.doses[arm, TIMESCALES - 1] == 0.0:
        return 0.0
    posterior, constants, charge = model.posterior, model.constants, 0.0
    own = FIRST_ARM + arm * ARM_TERMS
    strength = 1.0 + mean_of(posterior, own + ARM_STRENGTH)
    for timescale in range(TIMESCALES):
        to_come, slope = visit.doses[arm, timescale], 0.0
        for shape in range(SHAPES):
            weight = strength * posterior.joint_mean[WEAR + timescale * SHAPES + shape]
            if timescale > 0 and shape == ARM_SHAPE:
                weight += mean_of(posterior, own + ARM_WEAR + timescale - 1)
            slope += weight * (ramp(to_come + 1.0, shape) - ramp(to_come, shape))
        charge -= slope * to_come / (1.0 + HALF_LIVES[timescale] / constants.foresight)
    return max(-_MOST_CHARGED, min(_MOST_CHARGED, constants.charge * charge))
