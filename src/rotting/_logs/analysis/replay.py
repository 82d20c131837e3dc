"""What other rules would have shown at the same visits. People are kept as a bandit keeps them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled, kernel
from rotting._kernels.people.recalling import recall
from rotting._kernels.people.record import DAY, DoseRecord, add_showing, new_records
from rotting._kernels.people.visit import (
    Visit,
    draw_arm,
    new_visit,
    normalise,
    weigh_by_rest,
)
from rotting._kernels.tally import DECIDED, NO_ARM, Tally, is_eligible, new_tally
from rotting._logs.analysis.showings import Showings
from rotting._logs.analysis.terms import MOST_ARMS, OWN_TERMS, PLACE, SHARED_TERMS, Terms
from rotting.policies._fatigue.regressors import set_arm_regressors, set_wear_regressors
from rotting.policies._fatigue.terms import ROW, WEAR_TERMS

CAP_DAYS = 7.0
# A rule is one of these, or else a cap's count.
BEST, ROTATION = -1, 0
_SAME_MOMENT = 1e-5


class Chooser(NamedTuple):
    """What a fit says of the arms, by their columns."""

    shown: Floats  # [period, arm]
    level: Floats  # [period, arm]: the log mean for someone who has not seen the arm.
    fits: Floats  # [factor, value, arm]
    weights: Floats  # [arm, place in a row]
    ramp_weights: Floats


class _Room(NamedTuple):
    """Working space for the person whose visits are being replayed."""

    record: DoseRecord
    visit: Visit
    tally: Tally
    recent: Ints  # By arm: the showings that count towards the cap.
    regressors: Floats


def chooser(part: Showings, terms: Terms, mean: Floats, ramp_weights: Floats) -> Chooser:
    arms, fitted = len(terms.place), SHARED_TERMS + OWN_TERMS
    weights, rows = np.zeros((arms, ROW)), np.zeros((ROW, *terms.pulls.shape))
    weights[:, fitted] = mean[terms.place[:, fitted]]
    set_arm_regressors(rows, terms.pulls)
    level = np.ascontiguousarray(np.einsum("tpa,at->pa", rows, weights))
    fits = np.zeros((len(terms.cells), int(part.factors.max()) + 1, arms))
    for at, (first, by_arm) in enumerate(terms.cells):
        values = int(part.factors[:, at].max()) + 1 if by_arm else 0
        fits[at, :values] = mean[first : first + values * arms].reshape(values, arms)
    # An arm is taken to be on offer in the periods in which anyone saw it.
    shown = np.where(np.arange(arms) < MOST_ARMS, terms.shown, 0.0)
    return Chooser(shown, level, fits, weights, ramp_weights)


def replay(part: Showings, terms: Terms, known: Chooser, rule: int) -> Ints:
    """By row, the column of the arm that the rule shows, or `NO_ARM`. Rare arms stay as logged."""
    arms, chosen = len(terms.place), terms.column[part.arm]
    room = _Room(
        new_records(1, arms)[0],
        new_visit(arms),
        new_tally(arms, 0),
        np.zeros(arms, np.int64),
        np.zeros(ROW),
    )
    compiled(_replay)(known, room, part.starts, part.day, part.period, part.factors, rule, chosen)
    return chosen


def _replay(
    known: Chooser,
    room: _Room,
    starts: Ints,
    day: Floats,
    period: NDArray[np.int16],
    factors: NDArray[np.int8],
    rule: int,
    chosen: Ints,
) -> None:
    record, visit, tally, recent, _ = room
    for person in range(len(starts) - 1):
        oldest = starts[person]
        for at in range(len(record)):
            record[at] = 0.0
        for arm in range(len(recent)):
            recent[arm] = 0
        for row in range(starts[person], starts[person + 1]):
            while day[oldest] <= day[row] - CAP_DAYS:
                if chosen[oldest] != NO_ARM:
                    recent[chosen[oldest]] -= 1
                oldest += 1
            if chosen[row] < MOST_ARMS and recent[chosen[row]] >= rule:
                recall(visit, record, day[row] * DAY, factors[row, PLACE], True)
                tally.totals[DECIDED] = row
                chosen[row] = _choose(known, room, period[row], factors[row], rule)
            if chosen[row] != NO_ARM:
                add_showing(record, chosen[row], day[row] * DAY)
                recent[chosen[row]] += 1


@kernel
def _choose(known: Chooser, room: _Room, period: int, factors: NDArray[np.int8], rule: int) -> int:
    _, visit, tally, recent, regressors = room
    open_arms = 0
    for arm in range(len(recent)):
        is_in_slate = factors[PLACE] > 0 and visit.rest[arm] < _SAME_MOMENT
        is_capped = 0 < rule <= recent[arm]
        tally.eligible[arm] = known.shown[period, arm] > 0 and not is_in_slate and not is_capped
        # Another arm takes a capped one's place as often as the log shows it.
        visit.chances[arm] = known.shown[period, arm] * tally.eligible[arm]
        open_arms += tally.eligible[arm]
    if open_arms == 0:
        return NO_ARM
    if rule != BEST:
        if rule == ROTATION:
            weigh_by_rest(tally, visit)
        normalise(visit)
        return draw_arm(visit, tally)
    leader, highest = NO_ARM, -math.inf
    for arm in range(len(recent)):
        if is_eligible(tally, arm):
            set_wear_regressors(regressors, visit.doses[arm], known.ramp_weights)
            index = known.level[period, arm]
            for at in WEAR_TERMS:
                index += known.weights[arm, at] * regressors[at]
            for factor in range(len(factors)):
                index += known.fits[factor, factors[factor], arm]
            if index > highest:
                leader, highest = arm, index
    return leader
