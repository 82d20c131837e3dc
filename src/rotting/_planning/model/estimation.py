"""Fit the model. docs/planning-model.md states it.

The filter removes each arm's own state. What is left is a small regression on what all arms share.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from rotting._curves import Floats
from rotting._planning.model.kalman import (
    CROWDING,
    LEVEL,
    WEAR,
    Filtered,
    Observations,
    run_filter,
    smooth,
)
from rotting._planning.model.market import MID_WEEK, Market, Prior
from rotting._planning.model.panel import Panel, divide
from rotting._planning.model.posterior import TREND, Posterior
from rotting._planning.model.regressors import (
    Crowding,
    WearShape,
    log_odds,
    typical_impressions,
)
from rotting._planning.model.wear import FILTER_SPREAD, OPEN, Evidence, weigh_wear

# Standard deviations of an arm's daily drift, its swings and its daily noise.
DRIFTS = (0.008, 0.018, 0.035, 0.07, 0.16)
SWINGS = (0.02, 0.08, 0.18, 0.4)
NOISES = (0.04, 0.1, 0.25)
USUAL = (0.035, 0.08, 0.1)
KNEES = (0.02, 0.2, 2.0, 20.0)  # As shares of a typical arm's impressions.
USUAL_CROWDING, CROWDING_SPREAD, OWN_CROWDING = 0.1, 0.2, 0.1
WEAR_SPREADS, SPREAD_ODDS = (0.05, 0.2, FILTER_SPREAD), (1, 1, 6)
LIKENESS = (0.35, 0.7, 1.2)

_SETTINGS = np.array(list(product(DRIFTS, SWINGS, NOISES)))
# The shared coefficients: the means of three parts of the state, then the market's heights.
_POOLED = [LEVEL, WEAR, CROWDING]
_MEAN_WEAR, _MEAN_CROWDING, _HEIGHTS = 1, 2, 3


class _Regression(NamedTuple):
    shape: WearShape
    rows: Observations
    regressors: Floats
    filtered: Filtered
    information: Floats
    score: Floats
    market: Prior
    log_evidence: float

    @property
    def shared(self) -> Floats:
        return np.linalg.solve(self.information, self.score).astype(float)


def estimate(panel: Panel) -> Posterior:
    values, variance, spread = log_odds(panel)
    crowding, typical = Crowding.of(panel), typical_impressions(panel)
    market = Market.of(panel)
    prior = np.array([spread, 0, FILTER_SPREAD**2, OWN_CROWDING**2])

    def regress(knee: float, values: Floats, variances: Floats) -> _Regression:
        shape = WearShape(typical, knee * typical)
        ones = np.ones_like(values)
        loading = np.column_stack([ones, ones, -shape(panel.age), -crowding.rows])
        rows = Observations(panel.starts, panel.gap, variance, loading)
        regressors = np.column_stack([loading[:, _POOLED], market.basis[panel.day]])
        filtered = run_filter(rows, np.column_stack([values, regressors]), variances, prior)
        return _Regression(shape, rows, regressors, filtered, *_solve(filtered, market))

    pilot = regress(KNEES[1], values, np.tile(np.square(USUAL), (panel.arms, 1)))
    left = values - pilot.regressors @ pilot.shared
    day_effect, day_variance = _day_effect(panel, left, variance)
    values = values - day_effect
    variances = _variances(pilot.rows, left - day_effect, prior)
    best = max(
        (regress(knee, values, variances) for knee in KNEES), key=lambda fit: fit.log_evidence
    )

    # Each arm's state is `own` + `slope`·shared. Wear's mean is left to `weigh_wear`.
    free = np.arange(len(best.score)) != _MEAN_WEAR
    own = np.pad(best.filtered.state[:, :, 0], ((0, 0), (0, 1)))
    slope = np.pad(-best.filtered.state[:, :, 1:], ((0, 0), (0, 1), (0, 0)))
    slope[:, _POOLED, range(_HEIGHTS)] += 1
    slope[:, TREND, _HEIGHTS:] = best.market.outlook
    slope = slope[:, :, free]
    covariance = np.pad(best.filtered.covariance, ((0, 0), (0, 1), (0, 1)))
    link, wear_variance = covariance[:, :, WEAR], covariance[:, WEAR, WEAR]
    information = best.information[np.ix_(free, free)]
    evidence = Evidence(own[:, WEAR], slope[:, WEAR], wear_variance, information, best.score[free])
    wear = weigh_wear(evidence, OPEN)
    # To call an arm wearing, any steady fall of the market must be ruled out first.
    doubting = information.copy()
    heights = slice(-len(market.knots), None)
    doubting[heights, heights] += market.with_any_trend(best.market)

    gain = link / (1 + wear.precision * wear_variance)[:, None]
    own = own + gain * (wear.pull - wear.precision * own[:, WEAR])[:, None]
    gain = (gain * wear.precision[:, None])[:, :, None]
    slope = slope - gain * slope[:, None, WEAR]
    covariance = covariance - gain * link[:, None, :]
    return Posterior(
        panel=panel,
        shape=best.shape,
        crowding=crowding,
        wear=wear,
        evidence=evidence._replace(information=doubting),
        state=own + slope @ wear.shared,
        covariance=covariance + slope @ wear.shared_covariance @ slope.transpose(0, 2, 1),
        variances=variances,
        market=market.basis @ wear.shared[-market.basis.shape[1] :],
        market_variance=best.market.doubt / MID_WEEK,
        day_variance=day_variance,
        values=values,
        value_variance=variance,
    )


def _solve(filtered: Filtered, market: Market) -> tuple[Floats, Floats, Prior, float]:
    """The shared coefficients' information and score, and the kind of market that fits."""
    products = filtered.surprise.T @ filtered.surprise
    score = products[0, 1:].copy()
    score[_MEAN_CROWDING] += USUAL_CROWDING / CROWDING_SPREAD**2

    def weigh(kind: Prior) -> tuple[Floats, float]:
        prior = np.zeros((len(score), len(score)))
        prior[range(_HEIGHTS), range(_HEIGHTS)] = 5.0**2, 0.5**2, CROWDING_SPREAD**2
        prior[_HEIGHTS:, _HEIGHTS:] = kind.covariance
        information = products[1:, 1:] + np.linalg.inv(prior)
        misfit = products[0, 0] - score @ np.linalg.solve(information, score)
        return information, -(misfit + np.linalg.slogdet(information @ prior)[1]) / 2

    evidence = np.array([weigh(kind)[1] for kind in market.priors])
    kind = market.blend(softmax(evidence))
    return weigh(kind)[0], score, kind, float(logsumexp(evidence) - filtered.log_scale.sum())


def _day_effect(panel: Panel, values: Floats, variance: Floats) -> tuple[Floats, float]:
    """What the other arms say about each row's day, and the variance of such effects."""
    noise = variance + USUAL[1] ** 2 + USUAL[2] ** 2
    errors = values - smooth(values, noise, USUAL[0] ** 2 * panel.gap)[0]
    weights = 1 / noise
    weighted = weights * np.clip(errors, -3 * np.sqrt(noise), 3 * np.sqrt(noise))
    others = np.bincount(panel.day, weighted)[panel.day] - weighted
    others_weight = np.bincount(panel.day, weights)[panel.day] - weights
    # Products of two arms' errors hold only what the two share.
    shared = max(0.0, float(divide(weighted @ others, weights @ others_weight)))
    return shared * others / (1 + shared * others_weight), shared


def _variances(rows: Observations, values: Floats, prior: Floats) -> Floats:
    """Each arm's variances of drift, swing and noise: the account's, unless it shows its own."""
    arms = len(rows.starts) - 1
    arm = np.repeat(np.arange(arms), np.diff(rows.starts))
    log_likelihood = np.empty((arms, len(WEAR_SPREADS), len(_SETTINGS)))
    narrower = 1 / np.square(WEAR_SPREADS) - 1 / prior[WEAR]
    for at, setting in enumerate(_SETTINGS):
        filtered = run_filter(rows, values[:, None], np.tile(setting**2, (arms, 1)), prior)
        misfit = np.bincount(arm, filtered.surprise[:, 0] ** 2, arms) + 2 * filtered.log_scale
        # Where arms wear alike, their differences are drift, and must not be taken for wear.
        shrink = 1 + np.outer(filtered.covariance[:, WEAR, WEAR], narrower)
        penalty = narrower * filtered.state[:, WEAR] ** 2 / shrink
        penalty += np.log(shrink * np.square(WEAR_SPREADS))
        log_likelihood[:, :, at] = -(misfit[:, None] + penalty) / 2
    likelihood = softmax(log_likelihood, axis=(1, 2))

    # A kind of account is a setting at its centre, and how closely its arms keep to it.
    logs = np.log(_SETTINGS)
    distance = ((logs[:, None] - logs) ** 2).sum(axis=2)
    chances = np.vstack([softmax(-distance / (2 * each**2), axis=1) for each in LIKENESS])
    log_prior = np.tile(-((logs - np.log(USUAL)) ** 2).sum(axis=1) / (2 * 0.8**2), len(LIKENESS))
    by_kind = likelihood @ chances.T + 1e-300
    weights = softmax(log_prior + np.log(SPREAD_ODDS)[:, None] + np.log(by_kind).sum(axis=0))
    posterior = (likelihood * ((weights / by_kind) @ chances)).sum(axis=1)
    return np.asarray((posterior @ _SETTINGS) ** 2)
