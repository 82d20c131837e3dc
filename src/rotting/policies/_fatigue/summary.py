"""What `fatigue` has learned of personal wear, in a user's terms."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.features import feature_key
from rotting._kernels.people.record import DOSES, HALF_LIVES, NEVER, REST, SURPRISE, quick_fading
from rotting._kernels.people.visit import SLATE_DOSE, SLATE_HALF_LIFE, TRAIT
from rotting.policies._fatigue.cells import NO_CELL, find_cell, mixed
from rotting.policies._fatigue.estimates import INTERVAL, belief_in, fresh_mean, has_costs
from rotting.policies._fatigue.model import DAYS, RETURNS, Model
from rotting.policies._fatigue.personal import (
    SLATE,
    SLOW,
    TASTE,
    TRAIT_TERMS,
    set_personal_regressors,
    set_trait_regressors,
    taste_variance,
    whose_cell,
)
from rotting.policies._fatigue.posterior import mean_of
from rotting.policies._fatigue.predictors import OWN_FIELD
from rotting.policies._fatigue.regressors import wear_regressors
from rotting.policies._fatigue.rewards import UNIT, share_positive
from rotting.policies._fatigue.terms import RAMPS, WEAR, WEAR_TERMS, place_term, term_of
from rotting.policies._policy import Interval, PersonalWear

SHOWINGS = (1, 3, 10)
_RECOVERY_FROM = 3
# Rewards from people who had seen the arm before, under which nothing is said.
_FEWEST_RETURNS = 20
# Ramps at four half-lives only come near the true curve, and the posterior does not know that. So
# the log of the wear is taken to be off by this share, and the days of recovery by this factor.
_WEAR_ERROR, _RECOVERY_ERROR = 0.15, 1.5
# The policy's own choices bias what it learns. It avoids the doses that it thinks worn, so too grim
# an estimate goes uncorrected: by up to this share. And it repeats what a person likes more than
# its estimate of their taste shows, which hides wear: up to this share of the tastes' variance.
_OVERSTATED, _HIDDEN_BY_TASTE = 0.15, 0.5
# Nine doses are tested for each arm, so a loss counts only at this many standard deviations.
_SURE = 3.0
_FEWEST_DAYS = 2.0
_RESTS_TESTED = (0.0, 2.0, 8.0)
_IN_A_ROW = (0.0, 1 / 1_440)
_RESTS = np.r_[0.0, np.geomspace(0.001, 0.04, 15), np.geomspace(0.05, 120.0, 60)]
_DRAWS = np.random.default_rng(0).standard_normal((400, len(WEAR_TERMS) + TASTE))


def after_rest(doses: Floats | float, days: Floats | float) -> Floats:
    return np.asarray(doses * 0.5 ** (np.asarray(days)[..., None] / HALF_LIVES))


def loss_interval(
    mean: Floats,
    covariance: Floats,
    row: Floats,
    deviations: float = INTERVAL,
    bias: tuple[float, float] = (0.0, 0.0),
) -> Interval:
    """The share of the mean reward that is lost where the regressors are `row`.

    `bias` is how far the log of the wear may be overstated, and how far understated.
    """
    variance = max(0.0, float(row @ covariance @ row)) + (_WEAR_ERROR * (row @ mean)) ** 2
    less, more = deviations * math.sqrt(variance) + np.array(bias)
    return Interval._make((-np.expm1(row @ mean + np.array([0.0, less, -more]))).tolist())


class _Curve(NamedTuple):
    """What a model believes of wear: in some terms, whose regressors go by showings and rest."""

    mean: Floats
    covariance: Floats
    regressors: Callable[[float, Floats | float], Floats]
    taste_variance: float


def _personal_regressors(
    key: int, showings: float, rest: Floats | float, gap: float = 0.0
) -> Floats:
    """Those of `personal.py`, along a last axis. The rest is at least the `gap`."""
    rows = np.zeros((np.size(rest), TRAIT_TERMS))
    for row, days in zip(rows, np.ravel(rest).tolist(), strict=True):
        entry = np.zeros(TRAIT)
        entry[REST], entry[DOSES:SURPRISE] = max(days, gap), after_rest(showings, days)
        entry[SLATE_DOSE] = showings * quick_fading(entry[REST], SLATE_HALF_LIFE)
        set_trait_regressors(row, entry)
        if key == OWN_FIELD:
            set_personal_regressors(row, entry[REST], entry[DOSES], 0.0, 0.0)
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

    "In a row" may be at once, or a minute apart. For look-alikes in slates it is the first.
    Otherwise it is taken in the sense that is best known, as many audiences have neither.
    """
    quick = _cells(model, key, range(SLATE, TASTE))
    mean, covariance = belief_in(model.posterior, [*terms, *quick.values()])
    weights = np.zeros(TRAIT_TERMS)
    for at, term in _cells(model, key, range(TASTE, SLOW)).items():
        weights[at] = mean_of(model.posterior, term)

    def with_gap(gap: float) -> _Curve:
        def regressors(showings: float, rest: Floats | float) -> Floats:
            more = _personal_regressors(key, showings, rest, gap)[..., list(quick)]
            return np.concatenate([slow(showings, rest), more], axis=-1)

        return _Curve(mean, covariance, regressors, taste_variance(weights))

    def variance(curve: _Curve) -> float:
        row = curve.regressors(1, 0.0)
        return float(row @ curve.covariance @ row)

    if key != OWN_FIELD and model.posterior.uses[place_term(1)] >= _FEWEST_RETURNS:
        return with_gap(0.0)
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
        return _personal_regressors(key, showings, rest)[..., list(cells)]

    return _curve(model, key, list(cells.values()), slow)


def _loss(
    gains: Model, costs: Model, base: float, arm: int, curve_of: Callable[[Model], _Curve]
) -> Callable[..., Interval]:
    """The share that is lost, by showings and days of rest. `strictly` is for a verdict.

    It is of the gains. Where they are counted from a base, it is of this arm's whole mean reward.
    """
    parts = [(gains, 1.0)]
    if base != 0.0:
        signs = [(gains, 1.0), (costs, -1.0)] if has_costs(costs) else parts
        parts = [(m, sign * m.sizes[UNIT] * fresh_mean(m, arm, 0)[0]) for m, sign in signs]
        whole = abs(base + sum(amount for _, amount in parts))
        parts = [(model, amount / whole) for model, amount in parts]
    curves = [(curve_of(model), share) for model, share in parts]

    def loss(showings: int, rest: float, *, strictly: bool = False) -> Interval:
        ends = []
        for (mean, covariance, regressors, tastes), share in curves:
            row = regressors(showings, rest)
            bias = (_OVERSTATED * abs(row @ mean), _HIDDEN_BY_TASTE * tastes)
            width = (_SURE, (0.0, 0.0)) if strictly else (INTERVAL, bias)
            ends.append(np.sort(share * np.array(loss_interval(mean, covariance, row, *width))))
        low, value, high = np.transpose(ends)
        total, below, above = value.sum(), math.hypot(*value - low), math.hypot(*high - value)
        return Interval(total, total - below, total + above)

    return loss


def _is_sure(loss: Callable[..., Interval]) -> bool:
    return any(
        loss(each, rest, strictly=True).low > 0 for each in SHOWINGS for rest in _RESTS_TESTED
    )


def people_tire(gains: Model, costs: Model, base: float, arm: int) -> bool:
    return _returns(gains, costs, base) >= _FEWEST_RETURNS and _is_sure(
        _loss(gains, costs, base, arm, partial(_arm_curve, arm=arm))
    )


def _returns(gains: Model, costs: Model, base: float) -> float:
    of_costs = costs.progress[RETURNS] if base != 0.0 and has_costs(costs) else 0.0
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
        mean, covariance, regressors, _ = curve_of(gains)
        recovery = _half_gone(_draws(mean, covariance) @ regressors(_RECOVERY_FROM, _RESTS).T)
        # Where the first loss is overstated, half of it seems to be gone too soon.
        recovery = recovery._replace(high=recovery.high * _RECOVERY_ERROR)
    return PersonalWear(
        loss={each: loss(each, 0.0) for each in SHOWINGS},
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
