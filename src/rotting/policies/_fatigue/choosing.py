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
from rotting.policies._fatigue.learning import Model
from rotting.policies._fatigue.posterior import ALONE, Posterior, mean_of
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
    set_wear_regressors,
    wear_slope,
)
from rotting.policies._fatigue.rewards import negative_mean, negative_variance, share_positive, unit
from rotting.policies._fatigue.terms import (
    ROW,
    SHARED,
    WEAR,
    Source,
    term_of,
    terms_from,
)

# This share of the choices is spread evenly, so that an arm that was broken is seen to be mended.
EVEN_SHARE = 0.005
# A value that is in fewer visits than this share is explored less, as little rides on it.
_COMMON_VALUE = 0.05
# A showing is never charged more than this share of its worth.
_MOST_CHARGED = 0.8

_VISIT_TERMS, _ARM_TERMS = terms_from(Source.VISIT), terms_from(Source.ARM)
_SHARED_WEAR_TERMS = terms_from(Source.DOSES, range(SHARED))
_OWN_WEAR_TERMS = terms_from(Source.DOSES, range(SHARED, ROW))


@workspace
class Scores(NamedTuple):
    """Working space: each arm's score, and what makes it uncertain."""

    score: Floats  # The log of the mean reward, less what all arms share, and less the charge.
    own_variance: Floats  # From terms outside the joint covariance.
    length: Ints  # The count of the arm's terms inside it.
    slots: Ints  # [arm, term]: where those terms are in it.
    values: Floats  # [arm, term]: their regressors.
    row: Floats  # The regressors of the arm in hand.
    importance: Floats  # By feature of the context.


def new_scores(arms: int) -> Scores:
    shape = (arms, len(_ARM_TERMS) + len(_OWN_WEAR_TERMS) + MOST_FEATURES)
    return Scores(
        score=np.zeros(arms),
        own_variance=np.zeros(arms),
        length=np.zeros(arms, np.int64),
        slots=np.zeros(shape, np.int64),
        values=np.zeros(shape),
        row=np.zeros(ROW),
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
        shared = unit(model.sizes) * math.exp(_shared_log_mean(model, scores, visit))
    leader = NO_ARM
    for arm in range(len(visit.chances)):
        if is_eligible(tally, arm):
            score = _log_mean(model, scores, tally, visit, arm, count)
            score += math.log(1.0 - _charge(model, visit, arm)) - visit.handicaps[arm]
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
def _shared_log_mean(model: Model, scores: Scores, visit: Visit) -> float:
    """What the market and the person add to the log of every arm's mean."""
    set_visit_regressors(scores.row, visit.seen, share_positive(model.sizes))
    total = 0.0
    for at in _VISIT_TERMS:
        total += scores.row[at] * mean_of(model.posterior, at)
    return total


@kernel
def _log_mean(
    model: Model, scores: Scores, tally: Tally, visit: Visit, arm: int, features: int
) -> float:
    """The log of the arm's mean, less what all arms share. Notes its uncertain terms."""
    posterior, row, total = model.posterior, scores.row, 0.0
    scores.length[arm], scores.own_variance[arm] = 0, 0.0
    set_arm_regressors(row, audience_wear(tally.pulls[arm]))
    for at in _ARM_TERMS:
        total += _add_term(posterior, scores, arm, term_of(arm, at), row[at], 1.0)
    if visit.doses[arm, TIMESCALES - 1] > 0.0:
        set_wear_regressors(row, visit.doses[arm], posterior.joint_mean[WEAR:])
        # The shared wear is not explored for, as people's doses vary enough to settle it.
        for at in _SHARED_WEAR_TERMS:
            total += row[at] * posterior.joint_mean[at]
        for at in _OWN_WEAR_TERMS:
            total += _add_term(posterior, scores, arm, term_of(arm, at), row[at], 1.0)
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
    constants, charge = model.constants, 0.0
    for timescale in range(TIMESCALES):
        to_come = visit.doses[arm, timescale]
        slope = wear_slope(model.posterior, arm, timescale, to_come)
        charge -= slope * to_come / (1.0 + HALF_LIVES[timescale] / constants.foresight)
    return max(-_MOST_CHARGED, min(_MOST_CHARGED, constants.charge * charge))
