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
from rotting.policies._fatigue.rewards import share_positive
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
# `wear-ucb` takes its own second looks. This much still gives every arm a chance above 0.
_LEAST_EVEN_SHARE = 0.001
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
    worth: Floats  # By arm, where there are costs: the score as an amount.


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
        worth=np.zeros(arms),
    )


@large_kernel
def score_arms(
    model: Model, scores: Scores, tally: Tally, visit: Visit, unit: float, handicap: float
) -> None:
    """Score the eligible arms' gains, or their costs. Given a `unit`, as amounts too.

    `handicap` is the weight of the visit's handicaps, which only gains bear.
    """
    posterior, features, shared = model.posterior, model.features, 0.0
    count = read_context(model.cells, features, visit.context, False)
    for feature in range(count):
        term = find_cell(model.cells, features, feature, ALL_ARMS)
        uses = 0.0 if term == NO_CELL else posterior.uses[term]
        common = _COMMON_VALUE * model.cells.field_uses[features.field[feature]]
        scores.importance[feature] = min(1.0, uses / common)
        if term != NO_CELL:
            shared += features.value[feature] * mean_of(posterior, term)
    if unit > 0.0:
        set_visit_regressors(scores.row, visit.seen, share_positive(model.sizes))
        for at in _VISIT_TERMS:
            shared += scores.row[at] * mean_of(posterior, at)
    for arm in range(len(visit.chances)):
        if is_eligible(tally, arm):
            score = _log_mean(model, scores, tally, visit, arm, count)
            score += math.log(1.0 - _charge(model, visit, arm))
            scores.score[arm] = score = score - handicap * visit.handicaps[arm]
            scores.worth[arm] = unit * math.exp(min(shared + score, 50.0)) if unit > 0.0 else 0.0


@large_kernel
def weigh_arms(
    gains: Posterior,
    scores: Scores,
    costs: Posterior,
    cost_scores: Scores,
    has_costs: bool,
    exploration: float,
    tally: Tally,
    chances: Floats,
) -> None:
    """An arm's odds against the leader are the posterior odds that it is the better of the two.

    For two arms that is Thompson sampling, with its chances in closed form.
    """
    leader, best = NO_ARM, 0.0
    for arm in range(len(chances)):
        if is_eligible(tally, arm):
            net = scores.worth[arm] - cost_scores.worth[arm] if has_costs else scores.score[arm]
            if leader == NO_ARM or net > best:
                leader, best = arm, net
    leaders = _variance(gains, scores, leader)
    leaders_cost = _variance(costs, cost_scores, leader) if has_costs else 0.0
    for arm in range(len(chances)):
        chances[arm] = arm == leader
        if arm != leader and is_eligible(tally, arm):
            gap = best - scores.score[arm]
            variance = leaders + _variance_beside(gains, scores, arm, leader)
            if has_costs:
                gap = best - scores.worth[arm] + cost_scores.worth[arm]
                of_costs = leaders_cost + _variance_beside(costs, cost_scores, arm, leader)
                variance *= _amount_per_score(scores, arm, leader) ** 2
                variance += of_costs * _amount_per_score(cost_scores, arm, leader) ** 2
            better = 0.5 * math.erfc(gap / (exploration * math.sqrt(2.0 * max(variance, 1e-300))))
            chances[arm] = better / (1.0 - better)
    normalise(chances)


@kernel
def share_with(pick: int, kept: float, tally: Tally, chances: Floats) -> None:
    """Keep this share of the chances and give the rest to one arm, but for the even share."""
    eligible, even = 0, _LEAST_EVEN_SHARE + kept * (EVEN_SHARE - _LEAST_EVEN_SHARE)
    for arm in range(len(chances)):
        eligible += is_eligible(tally, arm)
    for arm in range(len(chances)):
        chance = kept * chances[arm] + (1.0 - kept) * (arm == pick)
        chances[arm] = chance + even * (is_eligible(tally, arm) / eligible - chance)


@kernel
def _variance(posterior: Posterior, scores: Scores, arm: int) -> float:
    variance: float = scores.own_variance[arm] + _covariance(posterior, scores, arm, arm)
    return variance


@kernel
def _variance_beside(posterior: Posterior, scores: Scores, arm: int, leader: int) -> float:
    """With the leader's own, this is the variance of the gap between the two scores."""
    return _variance(posterior, scores, arm) - 2.0 * _covariance(posterior, scores, arm, leader)


@kernel
def _amount_per_score(scores: Scores, arm: int, leader: int) -> float:
    """The gap between two arms' amounts, over that between their logs."""
    gap, worth = scores.score[leader] - scores.score[arm], scores.worth[leader]
    rate: float = (worth - scores.worth[arm]) / gap if abs(gap) > 1e-6 else worth
    return rate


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
