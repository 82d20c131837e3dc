"""What `fatigue` has learned of an arm's mean reward, and of its audience wear."""

import math
from collections.abc import Iterable

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.visit import SEEN, SEEN_PERSON
from rotting.policies._fatigue.model import Model
from rotting.policies._fatigue.posterior import ALONE, Posterior
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
)
from rotting.policies._fatigue.rewards import POSITIVES, UNIT, trusted_unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    AUDIENCE,
    HAS_PERSON,
    LEVEL,
    ROW,
    term_of,
)
from rotting.policies._policy import ArmEstimate
from rotting.policies._wear_ucb.records import Struct

INTERVAL = 1.96
# Audience wear of less than this for each e-fold of the pulls is not worth the name.
_LEAST_SLOPE = 0.03
_LEAST_FALL = 0.1  # Nor is a sudden fall of less than this in the log of the mean.


def _belief(posterior: Posterior, arm: int, places: Iterable[int]) -> tuple[Floats, Floats]:
    """The mean and covariance of the terms at these places of the arm's row."""
    return belief_in(posterior, [term_of(arm, at) for at in places])


def belief_in(posterior: Posterior, terms: list[int]) -> tuple[Floats, Floats]:
    slots = posterior.slot[terms]
    joint = slots != ALONE
    covariance = np.diag(posterior.variance[terms])
    covariance[np.ix_(joint, joint)] = posterior.covariance[np.ix_(slots[joint], slots[joint])]
    return np.where(joint, posterior.joint_mean[slots], posterior.mean[terms]), covariance


def has_costs(costs: Model) -> bool:
    return bool(len(costs.sizes) and costs.sizes[POSITIVES])


def fresh_mean(model: Model, arm: int, pulls: int) -> Floats:
    """In the model's unit, with the ends of its interval: for a new person with no context."""
    mean, covariance = _belief(model.posterior, arm, range(ROW))
    row, seen = np.zeros(ROW), np.zeros(SEEN)
    seen[SEEN_PERSON] = mean[HAS_PERSON] != 0.0  # It stays 0 until a person has been named.
    set_visit_regressors(row, seen, 0.0)
    set_arm_regressors(row, audience_wear(pulls))
    level, margin = row @ mean, INTERVAL * math.sqrt(row @ covariance @ row)
    return np.exp([level, level - margin, level + margin])


def arm_estimate(
    gains: Model, costs: Model, base: float, change: Struct, arm: int, pulls: int
) -> ArmEstimate:
    """The mean for a new person with no context, as the market stands, and its audience wear."""
    ends = fresh_mean(gains, arm, pulls)
    if has_costs(costs):
        ends *= trusted_unit(gains.sizes, costs.sizes)
        ends -= trusted_unit(costs.sizes, gains.sizes) * fresh_mean(costs, arm, pulls)[[0, 2, 1]]
    else:
        ends *= gains.sizes[UNIT]
    return ArmEstimate._make([*(base + ends).tolist(), _chance_of_wear(gains, change, arm)])


def _chance_of_wear(model: Model, change: Struct, arm: int) -> float:
    """That the arm's gains fall with its pulls, or are still down after a sudden fall."""
    slopes, doubt = _belief(model.posterior, arm, (AUDIENCE, ARM_AUDIENCE))
    score = -(slopes.sum() + _LEAST_SLOPE) / math.sqrt(doubt.sum())
    if change["is_down"]:
        level, doubt = _belief(model.posterior, arm, [LEVEL])
        score = max(score, (change["log_level"] - level[0] - _LEAST_FALL) / math.sqrt(doubt.sum()))
    return 0.5 * math.erfc(-score / math.sqrt(2.0))
