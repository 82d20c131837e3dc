"""What pacing has learned: how response and opt-outs go with the dose, person, context and arm."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.record import DAY, HALF_LIVES
from rotting._kernels.people.visit import SEEN_TIME, SEEN_TOTALS
from rotting.policies._fatigue.cells import Cells, new_cells
from rotting.policies._fatigue.predictors import fading_weight, new_predictors
from rotting.policies._pacing import rate
from rotting.policies._pacing.constants import Constants
from rotting.policies._pacing.rate import (
    LEVEL,
    PERIODS,
    Rate,
    add_event,
    add_exposure,
    new_rate,
    risk_of,
)
from rotting.policies._pacing.terms import KEENNESS, NOVELTY, Row, fill_row, new_row, prior, weighed

# Under a day, so that a daily job begins with a new fit.
PERIOD = 20 * 3600.0

# Places in `Pacing.figures`: the latest fit's time and number, and the seconds that the fits cover;
# the count of rewards above 0, their mean, the mean square of each over that mean, and their mean
# delay in seconds; and the fading sums of the rewards below 0 and of the messages.
FITTED_AT, FITS, AGE, REWARDS, UNIT, DISPERSION, DELAY, LOSSES, MESSAGES = range(9)
# Rows of `Pacing.paces` begin at so many messages a week. Its columns are fading sums.
PACES = np.array([0.0, 1.0, 2.0, 4.0, 8.0, 16.0])
SKIPS_AT, MESSAGES_AT, REWARD_AT, OPT_OUTS_AT = range(4)

_LARGEST_SIZE = 10.0  # A reward counts as at most so many usual ones.
_MOST_KEPT = 0.99  # Of the evidence, at each fit.
_KEPT_OF_PACES = 0.97
_WEEKLY_TIMESCALE = 2


class Pacing(NamedTuple):
    constants: Constants
    response: Rate
    leaving: Rate
    figures: Floats
    starts: Floats  # The time at which each period began, in a ring.
    paces: Floats
    cells: Cells  # Only for the scales of a context's numbers.
    row: Row


def new_pacing(arms: int, constants: Constants = Constants()) -> Pacing:  # noqa: B008
    return Pacing(
        constants=constants,
        response=new_rate(
            arms,
            constants.usual_responses,
            *prior(constants.usual_tiring, constants.dose_spread, keenness=1.0),
        ),
        leaving=new_rate(
            arms,
            constants.usual_opt_outs,
            *prior(constants.usual_annoyance, 2 * constants.dose_spread, keenness=0.0),
        ),
        figures=np.zeros(9),
        starts=np.zeros(PERIODS),
        paces=np.zeros((len(PACES), 4)),
        cells=new_cells()._replace(key=np.zeros(0, np.int64)),
        row=new_row(new_predictors()),
    )


@kernel
def pace_of(seen: Floats) -> int:
    """The row of `Pacing.paces` for the person's messages a week, of late."""
    dose = seen[SEEN_TOTALS + _WEEKLY_TIMESCALE] + 0.5
    a_week, pace = dose * 7.0 * math.log(2.0) / HALF_LIVES[_WEEKLY_TIMESCALE], 0
    while pace + 1 < len(PACES) and a_week >= PACES[pace + 1]:
        pace += 1
    return pace


@large_kernel
def note_message(pacing: Pacing, seen: Floats, context: Floats, arm: int, count: float) -> float:
    """A `count` of −1 takes one back. Returns the rewards that a usual person would bring."""
    row, response, leaving = pacing.row, pacing.response, pacing.leaving
    fill_row(row, pacing.cells, seen, context, count > 0.0)
    add_exposure(leaving, row, arm, count)
    add_exposure(response, row, arm, count)
    pacing.figures[MESSAGES] += count
    pacing.paces[pace_of(seen), MESSAGES_AT] += count
    return usual_rewards(pacing)


@kernel
def usual_rewards(pacing: Pacing) -> float:
    """What a person of usual keenness would bring for the row in hand, in usual rewards."""
    row, response = pacing.row, pacing.response
    keenness = math.exp(weighed(row, response.weights, KEENNESS, NOVELTY))
    expected: float = response.figures[LEVEL] * risk_of(response, row) / keenness
    return expected


@large_kernel
def note_reward(
    pacing: Pacing, seen: Floats, context: Floats, arm: int, reward: float, now: float
) -> None:
    figures = pacing.figures
    pacing.paces[pace_of(seen), REWARD_AT] += reward
    if reward < 0.0:
        figures[LOSSES] -= reward
    elif reward > 0.0:
        figures[REWARDS] += 1.0
        weight = fading_weight(figures[REWARDS])
        is_first = figures[UNIT] == 0.0
        capped = reward if is_first else min(reward, _LARGEST_SIZE**2 * figures[UNIT])
        figures[UNIT] += weight * (capped - figures[UNIT])
        size = size_of(pacing, reward)
        figures[DISPERSION] += weight * (size * size - figures[DISPERSION])
        figures[DELAY] += weight * (max(0.0, now - seen[SEEN_TIME]) - figures[DELAY])
        fill_row(pacing.row, pacing.cells, seen, context, False)
        add_event(pacing.response, pacing.row, arm, _period_of(pacing, seen[SEEN_TIME]), size)


@kernel
def size_of(pacing: Pacing, reward: float) -> float:
    """As a count of usual rewards."""
    unit = pacing.figures[UNIT]
    return min(_LARGEST_SIZE, reward / unit if unit > 0.0 else 1.0) if reward > 0.0 else 0.0


@large_kernel
def note_opt_out(pacing: Pacing, seen: Floats, context: Floats, arm: int) -> None:
    """With what the person's last message saw."""
    fill_row(pacing.row, pacing.cells, seen, context, False)
    add_event(pacing.leaving, pacing.row, arm, _period_of(pacing, seen[SEEN_TIME]), 1.0)
    pacing.paces[pace_of(seen), OPT_OUTS_AT] += 1.0


@kernel
def _period_of(pacing: Pacing, time: float) -> int:
    """Its place in the ring. An older one counts as the oldest there."""
    period = latest = int(pacing.figures[FITS])
    while period > max(0, latest - PERIODS + 2) and time < pacing.starts[period % PERIODS]:
        period -= 1
    return period % PERIODS


def note_skips(pacing: Pacing, pace: int, count: int = 1) -> None:
    pacing.paces[pace, SKIPS_AT] += count


def with_arms(pacing: Pacing, arms: int) -> Pacing:
    """The same, with room for more arms."""

    def grown(old: Rate) -> Rate:
        return old._replace(arms=np.vstack([old.arms, rate.new_arms(arms - len(old.arms))]))

    return pacing._replace(response=grown(pacing.response), leaving=grown(pacing.leaving))


def refit_if_due(pacing: Pacing, time: float) -> None:
    if abs(time - pacing.figures[FITTED_AT]) >= PERIOD:
        _refit(pacing, time)


def _refit(pacing: Pacing, time: float) -> None:
    figures, leaving = pacing.figures, pacing.leaving
    elapsed, figures[FITTED_AT] = min(abs(time - figures[FITTED_AT]), 30 * DAY), time
    if not min(leaving.exposure[0, 0], pacing.response.exposure[0, 0]) > 0.0:
        return
    period = int(figures[FITS]) % PERIODS
    pacing.starts[(period + 1) % PERIODS] = time
    figures[FITS] += 1.0
    figures[AGE] += elapsed
    # The first periods were judged by weights far from the truth, and so fade soonest.
    kept = min(_MOST_KEPT, 1.0 - 1.0 / (figures[FITS] + 3.0))
    ripe = -math.expm1(-elapsed / max(1.0, figures[DELAY]))
    rate.refit(pacing.response, period, ripe, kept, max(1.0, figures[DISPERSION]))
    rate.refit(leaving, period, 1.0, kept, 1.0)
    figures[LOSSES:] *= kept
    pacing.paces[:] *= _KEPT_OF_PACES
