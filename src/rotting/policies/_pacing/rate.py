"""A Poisson regression of events on messages, whose weights are fitted again about once a day.

A message and its events are added apart and in any order, so late events need no queue. As in Cox's
regression, messages are compared only within a period. A change of the market is therefore never
taken for the effect of a dose.
"""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting.policies._pacing.terms import (
    DOSES,
    KEENNESS,
    ONE,
    STEADY_DOSES,
    STEADY_SLOPES,
    TERMS,
    Row,
    weighed,
)

# The level is the ratio of two fading sums. Exposure joins its sum as its events become due.
LEVEL, EVENTS, EXPOSURE, WAITING = range(4)
PERIODS = 40  # So many are remembered, in a ring. They cover the longest attribution window.

# Columns of `Rate.arms`: the arm's factor; the fading count of its events, and that to be expected
# of a usual arm; and the risk of its messages whose events are not yet due, without the factor.
FACTOR, _OWN_EVENTS, _USUAL_EVENTS, _RISK = range(4)

_KEPT_OF_AN_ARM = 0.99
_EVENTS_IN_THE_LEVEL = 300.0
_LEAST_KEPT_OF_THE_LEVEL = 0.7
_LARGEST_WEIGHT = 3.0


class Rate(NamedTuple):
    weights: Floats
    figures: Floats
    arms: Floats
    # What earlier periods have told of the weights, as a normal distribution's natural parameters.
    precision: Floats
    shift: Floats
    # Since the last fit: the sums of risk × row × row over messages, and of the row over events.
    exposure: Floats
    events: Floats
    events_by_period: Floats  # The period is their message's.
    # Each period's mean row and weights, and the covariance of the rows within recent ones.
    usual_rows: Floats
    past_weights: Floats
    covariance: Floats
    # For each steady gap: the factor of its doses, and that factor's slope on the log of the gap.
    steady: Floats
    steady_slope: Floats
    prior_mean: Floats
    prior_precision: Floats
    usual_events: float  # An arm's own rate is weighed against so many at the usual rate.


def new_arms(count: int) -> Floats:
    arms = np.zeros((count, 4))
    arms[:, FACTOR] = 1.0
    return arms


def new_rate(arms: int, usual_events: float, mean: Floats, spread: Floats) -> Rate:
    precision = spread**-2.0
    mean.flags.writeable = precision.flags.writeable = False
    return Rate(
        weights=mean.copy(),
        figures=np.zeros(4),
        arms=new_arms(arms),
        precision=np.zeros((TERMS, TERMS)),
        shift=np.zeros(TERMS),
        exposure=np.zeros((TERMS, TERMS)),
        events=np.zeros(TERMS),
        events_by_period=np.zeros(PERIODS),
        usual_rows=np.zeros((PERIODS, TERMS)),
        past_weights=np.zeros((PERIODS, TERMS)),
        covariance=np.zeros((TERMS, TERMS)),
        steady=np.ones(len(STEADY_DOSES)),
        steady_slope=np.zeros(len(STEADY_DOSES)),
        prior_mean=mean,
        prior_precision=precision,
        usual_events=usual_events,
    )


@kernel
def risk_of(rate: Rate, row: Row) -> float:
    """The row's rate, as a multiple of the level."""
    return math.exp(weighed(row, rate.weights, DOSES, row.length[0]))


@kernel
def add_exposure(rate: Rate, row: Row, arm: int, count: float) -> None:
    risk = count * risk_of(rate, row)
    rate.arms[arm, _RISK] += risk
    risk *= rate.arms[arm, FACTOR]
    for at in range(row.length[0]):
        line, part = rate.exposure[np.uint64(row.term[at])], risk * row.value[at]
        for to in range(row.length[0]):
            line[np.uint64(row.term[to])] += part * row.value[to]


@kernel
def add_event(rate: Rate, row: Row, arm: int, period: int, size: float) -> None:
    rate.arms[arm, _OWN_EVENTS] += size
    rate.events_by_period[period] += size
    for at in range(row.length[0]):
        rate.events[row.term[at]] += size * row.value[at]


def refit(rate: Rate, period: int, ripe: float, kept: float, dispersion: float) -> None:
    """End a period with one Newton step.

    `ripe` is the share of the waiting messages whose events have come by now. `kept` is the share
    of the earlier evidence that still counts.
    """
    total, events, figures = rate.exposure[ONE, ONE], rate.events[ONE], rate.figures
    usual = rate.exposure[ONE] / total
    rate.usual_rows[period], rate.past_weights[period] = usual, rate.weights
    figures[WAITING] += total
    # Cancellations are taken out at the weights of their own day, and so may leave less than 0.
    values, vectors = np.linalg.eigh(rate.exposure / total - np.outer(usual, usual))
    latest = (vectors * values.clip(0.0)) @ vectors.T
    rate.covariance[:] += total / figures[WAITING] * (latest - rate.covariance)
    score = rate.events - rate.events_by_period @ rate.usual_rows
    score += rate.covariance @ (rate.events_by_period @ rate.past_weights)
    rate.precision[:] = kept * rate.precision + events * rate.covariance / dispersion
    rate.shift[:] = kept * rate.shift + score / dispersion
    weights = np.linalg.solve(
        rate.precision + np.diag(rate.prior_precision),
        rate.shift + rate.prior_precision * rate.prior_mean,
    ).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
    weights[ONE] = 0.0
    step = weights - rate.weights
    growth = np.exp(np.clip(usual @ step + step @ rate.covariance @ step / 2, -20.0, 20.0))
    level_kept = max(_LEAST_KEPT_OF_THE_LEVEL, _EVENTS_IN_THE_LEVEL / (1.0 + figures[EVENTS]))
    figures[EVENTS:WAITING] *= min(kept, level_kept)
    figures[EVENTS:] += events, ripe * figures[WAITING], -ripe * figures[WAITING]
    figures[EXPOSURE:] *= growth
    figures[LEVEL] = figures[EVENTS] / figures[EXPOSURE]
    rate.weights[:] = weights
    rate.exposure[:] = rate.events[:] = rate.events_by_period[:] = 0.0
    rate.steady[:] = np.exp(STEADY_DOSES @ weights[DOSES:KEENNESS])
    rate.steady_slope[:] = rate.steady * (STEADY_SLOPES @ weights[DOSES:KEENNESS])
    _refit_arms(rate, ripe, growth, dispersion)


def _refit_arms(rate: Rate, ripe: float, growth: float, dispersion: float) -> None:
    arms, figures, prior = rate.arms, rate.figures, rate.usual_events * dispersion

    def factors() -> Floats:
        return (prior + arms[:, _OWN_EVENTS]) / (prior + arms[:, _USUAL_EVENTS])

    risks = arms[:, _RISK].clip(0.0) * growth
    arms[:, _USUAL_EVENTS] += ripe * risks * figures[LEVEL]
    if risks.any():
        # The level is that of the arms that are being sent, so a new arm starts like them.
        usual = risks @ factors() / risks.sum()
        arms[:, _USUAL_EVENTS] *= usual
        figures[EXPOSURE:] /= usual
        figures[LEVEL] *= usual
    arms[:, FACTOR], arms[:, _RISK] = factors(), (1.0 - ripe) * risks
    arms[:, _OWN_EVENTS:_RISK] *= _KEPT_OF_AN_ARM
