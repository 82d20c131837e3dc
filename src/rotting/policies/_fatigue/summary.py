"""What `fatigue` has learned of personal wear, in a user's terms."""

import math

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import HALF_LIVES, SPEEDS
from rotting.policies._fatigue.learning import RETURNS, Model
from rotting.policies._fatigue.posterior import ALONE, Posterior
from rotting.policies._fatigue.rewards import unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_TERMS,
    ARM_WEAR,
    AUDIENCE,
    FIRST_ARM,
    HALF_WAY,
    HAS_PERSON,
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
# Nine doses are looked at for each arm, so each must be this many deviations below no wear.
_SURE = 3.0
# Audience wear of less than this for each e-fold of the pulls is not worth the name.
_LEAST_SLOPE = 0.03
_RESTS_TESTED = (0.0, 2.0, 8.0)
_RESTS = np.r_[0.0, np.geomspace(0.05, 120.0, 60)]
_DRAWS = np.random.default_rng(0).standard_normal((400, SHARED - WEAR + SPEEDS - 1))


def regressors(showings: Floats, rest: Floats) -> Floats:
    """The regressors of wear after so many showings in a row, and then so many days of rest."""
    doses = np.asarray(showings)[..., None] * 0.5 ** (np.asarray(rest)[..., None] / HALF_LIVES)
    shapes = doses[..., None] / (doses[..., None] + HALF_WAY)
    shared = shapes.reshape(*doses.shape[:-1], -1)
    return np.concatenate([shared, shapes[..., 1:, ARM_SHAPE]], axis=-1)


def _belief(posterior: Posterior, terms: Ints) -> tuple[Floats, Floats]:
    slots = posterior.slot[terms]
    joint = slots != ALONE
    covariance = np.diag(posterior.variance[terms])
    covariance[np.ix_(joint, joint)] = posterior.covariance[np.ix_(slots[joint], slots[joint])]
    return np.where(joint, posterior.joint_mean[slots], posterior.mean[terms]), covariance


def arm_estimate(model: Model, arm: int, pulls: int) -> ArmEstimate:
    """The mean for a new person with no context, as the market stands, and its audience wear."""
    own, worn = FIRST_ARM + arm * ARM_TERMS, audience_wear(pulls)
    terms = np.array([MARKET, HAS_PERSON, own + LEVEL, AUDIENCE, own + ARM_AUDIENCE])
    mean, covariance = _belief(model.posterior, terms)
    row = np.array([1.0, model.posterior.joint_mean[HAS_PERSON] != 0.0, 1.0, worn, worn])
    level, margin = row @ mean, _INTERVAL * math.sqrt(row @ covariance @ row)
    lost = model.sizes.negative_sum[arm] / (1.0 + pulls)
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
    rows = regressors(np.array(SHOWINGS), np.array(_RESTS_TESTED)[:, None])
    wear, deviation = rows @ mean, np.sqrt(((rows @ covariance) * rows).sum(axis=-1))
    ends = -np.expm1(wear[0] + np.outer([0.0, _INTERVAL, -_INTERVAL], deviation[0]))
    tiring = bool((wear < -_SURE * deviation).any())
    return PersonalWear(
        loss=dict(zip(SHOWINGS, map(Interval._make, ends.T.tolist()), strict=True)),
        recovery_days=_recovery_days(mean, covariance) if tiring else None,
        tiring=tiring,
    )


def _recovery_days(mean: Floats, covariance: Floats) -> Interval:
    values, vectors = np.linalg.eigh(covariance)
    draws = mean + (_DRAWS * np.sqrt(values.clip(0.0))) @ vectors.T
    loss = -np.expm1(draws @ regressors(np.array(_RECOVERY_FROM), _RESTS).T)
    # The last rest at which over half of the deepest loss is left: a fitted curve may wobble.
    worn = loss > 0.5 * loss.max(axis=1, keepdims=True)
    days = np.where(worn, _RESTS, 0.0).max(axis=1)
    return Interval._make(np.percentile(days, [50.0, 2.5, 97.5]).tolist())
