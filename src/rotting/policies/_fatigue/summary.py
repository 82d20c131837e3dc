"""What `fatigue` has learned of personal wear, in a user's terms."""

import math
from collections.abc import Iterable

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.record import HALF_LIVES
from rotting._kernels.people.visit import SEEN, SEEN_PERSON
from rotting.policies._fatigue.learning import RETURNS, Model
from rotting.policies._fatigue.posterior import ALONE, Posterior
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
    wear_regressors,
)
from rotting.policies._fatigue.rewards import negative_mean, unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    AUDIENCE,
    HAS_PERSON,
    RAMPS,
    ROW,
    WEAR,
    WEAR_TERMS,
    term_of,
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
# Nine doses are tested for each arm, so a loss counts only at this many standard deviations.
_SURE = 3.0
# Audience wear of less than this for each e-fold of the pulls is not worth the name.
_LEAST_SLOPE = 0.03
_RESTS_TESTED = (0.0, 2.0, 8.0)
_RESTS = np.r_[0.0, np.geomspace(0.05, 120.0, 60)]
_DRAWS = np.random.default_rng(0).standard_normal((400, len(WEAR_TERMS)))


def after_rest(doses: Floats | float, days: Floats | float) -> Floats:
    return np.asarray(doses * 0.5 ** (np.asarray(days)[..., None] / HALF_LIVES))


def loss_interval(
    mean: Floats, covariance: Floats, row: Floats, deviations: float = _INTERVAL
) -> Interval:
    """The share of the mean reward that is lost where the regressors are `row`."""
    variance = max(0.0, float(row @ covariance @ row)) + (_WEAR_ERROR * (row @ mean)) ** 2
    margin = deviations * math.sqrt(variance)
    return Interval._make((-np.expm1(row @ mean + np.array([0.0, margin, -margin]))).tolist())


def _belief(posterior: Posterior, arm: int, places: Iterable[int]) -> tuple[Floats, Floats]:
    """The mean and covariance of the terms at these places of the arm's row."""
    terms = [term_of(arm, at) for at in places]
    slots = posterior.slot[terms]
    joint = slots != ALONE
    covariance = np.diag(posterior.variance[terms])
    covariance[np.ix_(joint, joint)] = posterior.covariance[np.ix_(slots[joint], slots[joint])]
    return np.where(joint, posterior.joint_mean[slots], posterior.mean[terms]), covariance


def arm_estimate(model: Model, arm: int, pulls: int, received: int) -> ArmEstimate:
    """The mean for a new person with no context, as the market stands, and its audience wear."""
    mean, covariance = _belief(model.posterior, arm, range(ROW))
    row, seen = np.zeros(ROW), np.zeros(SEEN)
    seen[SEEN_PERSON] = mean[HAS_PERSON] != 0.0  # It stays 0 until a person has been named.
    set_visit_regressors(row, seen, 0.0)
    set_arm_regressors(row, audience_wear(pulls))
    level, margin = row @ mean, _INTERVAL * math.sqrt(row @ covariance @ row)
    lost = negative_mean(model.sizes, arm, received)
    ends = unit(model.sizes) * np.exp([level, level - margin, level + margin]) + lost
    slopes, doubt = _belief(model.posterior, arm, (AUDIENCE, ARM_AUDIENCE))
    slope = (slopes.sum() + _LEAST_SLOPE) / math.sqrt(2.0 * doubt.sum())
    return ArmEstimate._make([*ends.tolist(), 0.5 * math.erfc(slope)])


def personal_wear(model: Model, arm: int) -> PersonalWear | None:
    if model.progress[RETURNS] < _FEWEST_RETURNS:
        return None
    mean, covariance = _belief(model.posterior, arm, WEAR_TERMS)
    ramp_weights = model.posterior.joint_mean[WEAR:]

    def loss(showings: int, rest: float, deviations: float) -> Interval:
        row = wear_regressors(after_rest(showings, rest), ramp_weights)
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
    """The days until half of the loss from these doses is gone.

    Each draw has the `WEAR_TERMS`, or only the shared ramps, which come first among them.
    """
    rows = wear_regressors(after_rest(doses, _RESTS), draws[:, :RAMPS].mean(axis=0))
    loss = -np.expm1(draws @ rows[:, : draws.shape[1]].T)
    # The last rest at which over half of the deepest loss is left: a fitted curve may wobble.
    worn = loss > 0.5 * loss.max(axis=1, keepdims=True)
    days = np.where(worn, _RESTS, 0.0).max(axis=1)
    middle, low, high = np.percentile(days, [50.0, 2.5, 97.5]).tolist()
    return Interval(middle, low / _RECOVERY_ERROR, high * _RECOVERY_ERROR)
