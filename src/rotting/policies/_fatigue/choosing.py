"""How `fatigue` turns the candidates' scores into each one's chance."""

import math

import numpy as np

from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.visit import Visit, candidates, normalise
from rotting._kernels.tally import NO_ARM, Tally, is_eligible
from rotting.policies._fatigue.posterior import Posterior
from rotting.policies._fatigue.scoring import Scores

# This share of the choices is spread evenly, so that an arm that was broken is seen to be mended.
EVEN_SHARE = 0.005
# `wear-ucb` takes its own second looks. This much still gives every arm a chance above 0.
_LEAST_EVEN_SHARE = 0.001


@large_kernel
def weigh_arms(
    gains: Posterior,
    scores: Scores,
    costs: Posterior,
    cost_scores: Scores,
    has_costs: bool,
    exploration: float,
    tally: Tally,
    visit: Visit,
) -> None:
    """An arm's odds against the leader are the posterior odds that it is the better of the two.

    For two arms that is Thompson sampling, with its chances in closed form.
    """
    leader, best = NO_ARM, 0.0
    for at, arm in enumerate(candidates(visit)):
        if is_eligible(tally, arm):
            net = scores.score[at]
            if has_costs:
                scores.worth[at] = math.exp(min(scores.worth[at], 100.0))
                cost_scores.worth[at] = math.exp(min(cost_scores.worth[at], 100.0))
                net = scores.worth[at] - cost_scores.worth[at]
            if leader == NO_ARM or net > best:
                leader, best = at, net
    leaders = _variance(gains, scores, leader)
    leaders_cost = _variance(costs, cost_scores, leader) if has_costs else 0.0
    for at, arm in enumerate(candidates(visit)):
        visit.chances[arm] = at == leader
        if at != leader and is_eligible(tally, arm):
            gap = best - scores.score[at]
            variance = leaders + _variance_beside(gains, scores, at, leader)
            if has_costs:
                gap = best - scores.worth[at] + cost_scores.worth[at]
                of_costs = leaders_cost + _variance_beside(costs, cost_scores, at, leader)
                variance *= _amount_per_score(scores, at, leader) ** 2
                variance += of_costs * _amount_per_score(cost_scores, at, leader) ** 2
            better = 0.5 * math.erfc(gap / (exploration * math.sqrt(2.0 * max(variance, 1e-300))))
            visit.chances[arm] = better / (1.0 - better)
    normalise(visit)


@kernel
def share_with(pick: int, kept: float, tally: Tally, visit: Visit) -> None:
    """Keep this share of the chances and give the rest to one arm, but for the even share."""
    eligible, even = 0, _LEAST_EVEN_SHARE + kept * (EVEN_SHARE - _LEAST_EVEN_SHARE)
    for arm in candidates(visit):
        eligible += is_eligible(tally, arm)
    for arm in candidates(visit):
        chance = kept * visit.chances[arm] + (1.0 - kept) * (arm == pick)
        visit.chances[arm] = chance + even * (is_eligible(tally, arm) / eligible - chance)


@kernel
def _variance(posterior: Posterior, scores: Scores, at: int) -> float:
    if math.isnan(scores.variance[at]):
        scores.variance[at] = scores.own_variance[at] + _covariance(posterior, scores, at, at)
    variance: float = scores.variance[at]
    return variance


@kernel
def _variance_beside(posterior: Posterior, scores: Scores, at: int, leader: int) -> float:
    """With the leader's own, this is the variance of the gap between the two scores."""
    return _variance(posterior, scores, at) - 2.0 * _covariance(posterior, scores, at, leader)


@kernel
def _amount_per_score(scores: Scores, at: int, leader: int) -> float:
    """The gap between two arms' amounts, over that between their logs."""
    gap, worth = scores.score[leader] - scores.score[at], scores.worth[leader]
    rate: float = (worth - scores.worth[at]) / gap if abs(gap) > 1e-6 else worth
    return rate


@kernel
def _covariance(posterior: Posterior, scores: Scores, one: int, other: int) -> float:
    total = 0.0
    for at in range(scores.length[one]):
        line, part = posterior.covariance[np.uint64(scores.slots[one, at])], 0.0
        for to in range(scores.length[other]):
            part += scores.values[other, to] * line[np.uint64(scores.slots[other, to])]
        total += scores.values[one, at] * part
    return total
