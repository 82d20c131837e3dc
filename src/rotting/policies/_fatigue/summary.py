"""What `fatigue` has learned of personal wear, in a user's terms."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.features import feature_key
from rotting._kernels.people.record import DOSES, ENTRY, HALF_LIVES, NEVER, REST, SURPRISE
from rotting._kernels.people.visit import SEEN, SEEN_PERSON
from rotting.policies._fatigue.cells import NO_CELL, find_cell, mixed
from rotting.policies._fatigue.model import DAYS, RETURNS, Model
from rotting.policies._fatigue.personal import (
    QUICK,
    SLOW,
    TASTE,
    TRAIT_TERMS,
    set_trait_regressors,
    whose_cell,
)
from rotting.policies._fatigue.posterior import ALONE, Posterior
from rotting.policies._fatigue.predictors import OWN_FIELD
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
    wear_regressors,
)
from rotting.policies._fatigue.rewards import POSITIVES, UNIT, share_positive, trusted_unit
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    AUDIENCE,
    HAS_PERSON,
    LEVEL,
    RAMPS,
    ROW,
    WEAR,
    WEAR_TERMS,
    term_of,
)
from rotting.policies._policy import ArmEstimate, Interval, PersonalWear
from rotting.policies._wear_ucb.records import Struct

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
_LEAST_FALL = 0.1  # Nor is a sudden fall of less than this in the log of the mean.
_FEWEST_DAYS = 2.0
_RESTS_TESTED = (0.0, 2.0, 8.0)
_IN_A_ROW = (0.0, 1 / 1_440)
_RESTS = np.r_[0.0, np.geomspace(0.001, 0.04, 15), np.geomspace(0.05, 120.0, 60)]
_DRAWS = np.random.default_rng(0).standard_normal((400, len(WEAR_TERMS) + TASTE))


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
    return _belief_in(posterior, [term_of(arm, at) for at in places])


def _belief_in(posterior: Posterior, terms: list[int]) -> tuple[Floats, Floats]:
    slots = posterior.slot[terms]
    joint = slots != ALONE
    covariance = np.diag(posterior.variance[terms])
    covariance[np.ix_(joint, joint)] = posterior.covariance[np.ix_(slots[joint], slots[joint])]
    return np.where(joint, posterior.joint_mean[slots], posterior.mean[terms]), covariance


def _has_costs(costs: Model) -> bool:
    return bool(len(costs.sizes) and costs.sizes[POSITIVES])


def _fresh_mean(model: Model, arm: int, pulls: int) -> Floats:
    """In the model's unit, with the ends of its interval: for a new person with no context."""
    mean, covariance = _belief(model.posterior, arm, range(ROW))
    row, seen = np.zeros(ROW), np.zeros(SEEN)
    seen[SEEN_PERSON] = mean[HAS_PERSON] != 0.0  # It stays 0 until a person has been named.
    set_visit_regressors(row, seen, 0.0)
    set_arm_regressors(row, audience_wear(pulls))
    level, margin = row @ mean, _INTERVAL * math.sqrt(row @ covariance @ row)
    return np.exp([level, level - margin, level + margin])


def arm_estimate(
    gains: Model, costs: Model, base: float, change: Struct, arm: int, pulls: int
) -> ArmEstimate:
    """The mean for a new person with no context, as the market stands, and its audience wear."""
    ends = _fresh_mean(gains, arm, pulls)
    if _has_costs(costs):
        ends *= trusted_unit(gains.sizes, costs.sizes)
        ends -= trusted_unit(costs.sizes, gains.sizes) * _fresh_mean(costs, arm, pulls)[[0, 2, 1]]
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


class _Curve(NamedTuple):
    """What a model believes of wear: in some terms, whose regressors go by showings and rest."""

    mean: Floats
    covariance: Floats
    regressors: Callable[[float, Floats | float], Floats]


def _personal_regressors(showings: float, rest: Floats | float, gap: float = 0.0) -> Floats:
    """Those of `personal.py`, along a last axis. The rest is at least the `gap`."""
    rows = np.zeros((np.size(rest), TRAIT_TERMS))
    for row, days in zip(rows, np.ravel(rest).tolist(), strict=True):
        entry = np.zeros(ENTRY)
        entry[REST], entry[DOSES:SURPRISE] = max(days, gap), after_rest(showings, days)
        set_trait_regressors(row, entry)
    return rows.reshape(*np.shape(rest), -1)


def _cells(model: Model, key: int, places: Iterable[int]) -> dict[int, int]:
    """The terms that there are for these places of `personal.py`."""
    with np.errstate(over="ignore"):  # The hash wraps around.
        terms = {at: find_cell(model.cells, key + at, whose_cell(at)) for at in places}
    return {at: term for at, term in terms.items() if term != NO_CELL}


def _curve(
    model: Model, key: int, terms: list[int], slow: Callable[[float, Floats | float], Floats]
) -> _Curve:
    """Of these slow terms, and of the field's quick ones where the data can tell.

    "In a row" may be within a slate, or a minute apart. Few audiences have both, and many have
    neither, so it is taken in the sense that is best known.
    """
    quick = _cells(model, key, range(QUICK, TASTE))
    mean, covariance = _belief_in(model.posterior, [*terms, *quick.values()])

    def with_gap(gap: float) -> _Curve:
        def regressors(showings: float, rest: Floats | float) -> Floats:
            more = _personal_regressors(showings, rest, gap)[..., list(quick)]
            return np.concatenate([slow(showings, rest), more], axis=-1)

        return _Curve(mean, covariance, regressors)

    def variance(curve: _Curve) -> float:
        row = curve.regressors(1, 0.0)
        return float(row @ curve.covariance @ row)

    whole, slow_only = min(map(with_gap, _IN_A_ROW), key=variance), with_gap(NEVER)
    quick_part = whole.regressors(1, 0.0) - slow_only.regressors(1, 0.0)
    has_shown = (quick_part @ mean) ** 2 > quick_part @ covariance @ quick_part
    return whole if has_shown or variance(whole) < variance(slow_only) else slow_only


def _arm_curve(model: Model, arm: int) -> _Curve:
    def slow(showings: float, rest: Floats | float) -> Floats:
        return wear_regressors(after_rest(showings, rest), model.posterior.joint_mean[WEAR:])

    return _curve(model, OWN_FIELD, [term_of(arm, at) for at in WEAR_TERMS], slow)


def _trait_curve(model: Model, key: int) -> _Curve:
    cells = _cells(model, key, range(SLOW, TRAIT_TERMS))

    def slow(showings: float, rest: Floats | float) -> Floats:
        return _personal_regressors(showings, rest)[..., list(cells)]

    return _curve(model, key, list(cells.values()), slow)


def _loss(
    gains: Model, costs: Model, base: float, arm: int, curve_of: Callable[[Model], _Curve]
) -> Callable[..., Interval]:
    """The share that is lost, by showings, days of rest and deviations.

    It is of the gains. Where they are counted from a base, it is of this arm's whole mean reward.
    """
    parts = [(gains, 1.0)]
    if base != 0.0:
        signs = [(gains, 1.0), (costs, -1.0)] if _has_costs(costs) else parts
        parts = [(m, sign * m.sizes[UNIT] * _fresh_mean(m, arm, 0)[0]) for m, sign in signs]
        whole = abs(base + sum(amount for _, amount in parts))
        parts = [(model, amount / whole) for model, amount in parts]
    curves = [(curve_of(model), share) for model, share in parts]

    def loss(showings: int, rest: float, deviations: float) -> Interval:
        ends = []
        for (mean, covariance, regressors), share in curves:
            interval = loss_interval(mean, covariance, regressors(showings, rest), deviations)
            ends.append(np.sort(share * np.array(interval)))
        low, value, high = np.transpose(ends)
        total, below, above = value.sum(), math.hypot(*value - low), math.hypot(*high - value)
        return Interval(total, total - below, total + above)

    return loss


def _is_sure(loss: Callable[..., Interval]) -> bool:
    return any(loss(each, rest, _SURE).low > 0 for each in SHOWINGS for rest in _RESTS_TESTED)


def people_tire(gains: Model, costs: Model, base: float, arm: int) -> bool:
    return _returns(gains, costs, base) >= _FEWEST_RETURNS and _is_sure(
        _loss(gains, costs, base, arm, partial(_arm_curve, arm=arm))
    )


def _returns(gains: Model, costs: Model, base: float) -> float:
    of_costs = costs.progress[RETURNS] if base != 0.0 and _has_costs(costs) else 0.0
    return float(gains.progress[RETURNS] + of_costs)


def personal_wear(gains: Model, costs: Model, base: float, arm: int) -> PersonalWear | None:
    if _returns(gains, costs, base) < _FEWEST_RETURNS:
        return None
    return _wear(gains, costs, base, arm, partial(_arm_curve, arm=arm))


def feature_wear(gains: Model, costs: Model, base: float, feature: str) -> PersonalWear | None:
    with np.errstate(over="ignore"):
        key = mixed(feature_key(feature), 0)
    uses = gains.posterior.uses[list(_cells(gains, key, [TRAIT_TERMS - 1]).values())].sum()
    if uses * share_positive(gains.sizes) < _FEWEST_RETURNS:
        return None
    return _wear(gains, costs, base, 0, partial(_trait_curve, key=key))


def _wear(
    gains: Model, costs: Model, base: float, arm: int, curve_of: Callable[[Model], _Curve]
) -> PersonalWear:
    loss, recovery = _loss(gains, costs, base, arm, curve_of), None
    tiring = _is_sure(loss)
    # Until people have had the time to recover, the prior alone would say how long it takes.
    may_tell = gains.progress[DAYS] >= _FEWEST_DAYS and tiring
    if may_tell and (base == 0.0 or _is_sure(_loss(gains, costs, 0.0, arm, curve_of))):
        mean, covariance, regressors = curve_of(gains)
        recovery = _half_gone(_draws(mean, covariance) @ regressors(_RECOVERY_FROM, _RESTS).T)
    return PersonalWear(
        loss={each: loss(each, 0.0, _INTERVAL) for each in SHOWINGS},
        recovery_days=recovery,
        tiring=tiring,
    )


def _draws(mean: Floats, covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return np.asarray(mean + (_DRAWS[:, : len(mean)] * np.sqrt(values.clip(0.0))) @ vectors.T)


def recovery_days(draws: Floats, doses: Floats | float) -> Interval:
    """The days until half of the loss from these doses is gone.

    Each draw has the `WEAR_TERMS`, or only the shared ramps, which come first among them.
    """
    rows = wear_regressors(after_rest(doses, _RESTS), draws[:, :RAMPS].mean(axis=0))
    return _half_gone(draws @ rows[:, : draws.shape[1]].T)


def _half_gone(wear: Floats) -> Interval:
    """From what it adds to the log of the mean, by draw and by each of the `_RESTS`."""
    loss = -np.expm1(wear)
    # The last rest at which over half of the deepest loss is left: a fitted curve may wobble.
    worn = loss > 0.5 * loss.max(axis=1, keepdims=True)
    days = np.where(worn, _RESTS, 0.0).max(axis=1)
    middle, low, high = np.percentile(days, [50.0, 2.5, 97.5]).tolist()
    return Interval(middle, low / _RECOVERY_ERROR, high * _RECOVERY_ERROR)
