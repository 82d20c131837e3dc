"""What `fatigue` has learned of personal wear, in a user's terms."""

import math

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import HALF_LIVES
from rotting.policies._fatigue.learning import RETURNS, Model
from rotting.policies._fatigue.posterior import ALONE, Posterior
from rotting.policies._fatigue.rewards import negative_mean, unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_TERMS,
    ARM_WEAR,
    AUDIENCE,
    FIRST_ARM,
    HAS_PERSON,
    KNOTS,
    LEVEL,
    MARKET,
    SHARED,
    WEAR,
    audience_wear,
)
from rotting.policies._policy import ArmEstimate, Interval, PersonalWear

SHOWINGS = (1, 3, 10)
_RECOVERY_FROM = 3
# Rewards from people who had seen the arm before, under which nothing is said.
_FEWEST_RETURNS = 20
_INTERVAL = 1.96
# Ramps at four half-lives only come near the true curve, and the posterior does not know that. So
# the log of the wear is taken to be off by this share, and the days of recovery by this factor.
_WEAR_ERROR, _RECOVERY_ERROR = 0.15, 1.5
# Nine doses are looked at for each arm, so each must be this many deviations below no wear.
_SURE = 3.0
# Audience wear of less than this for each e-fold of the pulls is not worth the name.
_LEAST_SLOPE = 0.03
_RESTS_TESTED = (0.0, 2.0, 8.0)
_RESTS = np.r_[0.0, np.geomspace(0.05, 120.0, 60)]
# The shared terms of personal wear, and then an arm's own.
WEAR_TERMS = SHARED - WEAR + ARM_TERMS - ARM_WEAR
_DRAWS = np.random.default_rng(0).standard_normal((400, WEAR_TERMS))


def wear_regressors(doses: Floats, shared_wear: Floats) -> Floats:
    """The last axis goes from timescales to the `WEAR_TERMS`. Strength multiplies `shared_wear`."""
    shapes = np.minimum(1.0, doses[..., None] / KNOTS)
    shared = shapes.reshape(*doses.shape[:-1], SHARED - WEAR)
    return np.concatenate(
        [shared, shapes[..., 1:, ARM_SHAPE], shared @ shared_wear[:, None]], axis=-1
    )


def after_rest(doses: Floats | float, days: Floats | float) -> Floats:
    return np.asarray(doses * 0.5 ** (np.asarray(days)[..., None] / HALF_LIVES))


def loss_interval(
    mean: Floats, covariance: Floats, row: Floats, deviations: float = _INTERVAL
) -> Interval:
    """The share of the mean reward that is lost where the regressors are `row`."""
    variance = max(0.0, float(row @ covariance @ row)) + (_WEAR_ERROR * (row @ mean)) ** 2
    margin = deviations * math.sqrt(variance)
    return Interval._make((-np.expm1(row @ mean + np.array([0.0, margin, -margin]))).tolist())


def _belief(posterior: Posterior, terms: Ints) -> tuple[Floats, Floats]:
    slots = posterior.slot[terms]
    joint = slots != ALONE
    covariance = np.diag(posterior.variance[terms])
    covariance[np.ix_(joint, joint)] = posterior.covariance[np.ix_(slots[joint], slots[joint])]
    return np.where(joint, posterior.joint_mean[slots], posterior.mean[terms]), covariance


def arm_estimate(model: Model, arm: int, pulls: int, received: int) -> ArmEstimate:
    """The mean for a new person with no context, as the market stands, and its audience wear."""
    own, worn = FIRST_ARM + arm * ARM_TERMS, audience_wear(pulls)
    terms = np.array([MARKET, HAS_PERSON, own + LEVEL, AUDIENCE, own + ARM_AUDIENCE])
    mean, covariance = _belief(model.posterior, terms)
    row = np.array([1.0, model.posterior.joint_mean[HAS_PERSON] != 0.0, 1.0, worn, worn])
    level, margin = row @ mean, _INTERVAL * math.sqrt(row @ covariance @ row)
    lost = negative_mean(model.sizes, arm, received)
    ends = unit(model.sizes) * np.exp([level, level - margin, level + margin]) + lost
    slope = (mean[-2:].sum() + _LEAST_SLOPE) / math.sqrt(2.0 * covariance[-2:, -2:].sum())
    return ArmEstimate._make([*ends.tolist(), 0.5 * math.erfc(slope)])


def personal_wear(model: Model, arm: int) -> PersonalWear | None:
    if model.progress[RETURNS] < _FEWEST_RETURNS:
        return None
    own = FIRST_ARM + arm * ARM_TERMS
    mean, covariance = _belief(
        model.posterior, np.r_[WEAR:SHARED, own + ARM_WEAR : own + ARM_TERMS]
    )

    def loss(showings: int, rest: float, deviations: float) -> Interval:
        row = wear_regressors(after_rest(showings, rest), mean[: SHARED - WEAR])
        return loss_interval(mean, covariance, row, deviations)

    tiring = any(loss(each, rest, _SURE).low > 0 for each in SHOWINGS for rest in _RESTS_TESTED)
    return PersonalWear(
        loss={each: loss(each, 0.0, _INTERVAL) for each in SHOWINGS},
        recovery_days=recovery_days(_draws(mean, covariance), _RECOVERY_FROM) if tiring else None,
        tiring=tiring,
    )


def _draws(mean: Floats, covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(mean + (_DRAWS * np.sqrt(values.clip(0.0))) @ vectors.T)


def recovery_days(draws: Floats, doses: Floats | float) -> Interval:
    """Until half of the loss from these doses is gone. The terms may be the shared ones alone."""
    rows = wear_regressors(after_rest(doses, _RESTS), draws[:, : SHARED - WEAR].mean(axis=0))
    loss = -np.expm1(draws @ rows[:, : draws.shape[1]].T)
    # The last rest at which over half of the deepest loss is left: a fitted curve may wobble.
    worn = loss > 0.5 * loss.max(axis=1, keepdims=True)
    days = np.where(worn, _RESTS, 0.0).max(axis=1)
    middle, low, high = np.percentile(days, [50.0, 2.5, 97.5]).tolist()
    return Interval(middle, low / _RECOVERY_ERROR, high * _RECOVERY_ERROR)
