"""The compiled loop that chooses for a block of people, with the kernels of a single call."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import key_for, random_bits, uniform
from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.record import DoseRecord, recovered_at
from rotting._kernels.people.taste import note_showing
from rotting._kernels.people.visit import (
    COST,
    DISCOUNT,
    FORECASTS,
    GAIN,
    GIVEN,
    SEEN_BASE,
    SEEN_PULLS,
    SEEN_TIME,
    Visit,
    set_context,
)
from rotting._kernels.steps import count_pull, refresh_all
from rotting._kernels.tally import DECIDED, KEY, Tally
from rotting._live.log.blocks import HOLDOUT, OVER_MOST, SKIPPED
from rotting._live.state.deciding import choose_arm
from rotting.policies._pacing.advice import advise
from rotting.policies._pacing.history import EXPECTED, show_history
from rotting.policies._pacing.model import Pacing, pace_of, usual_rewards


class Chooser(NamedTuple):
    """The first five are as in a live bandit's `Operands`."""

    state: Any
    tally: Tally
    visit: Visit
    reads_visits: int
    trials: int
    taught: int
    pacing: Pacing
    is_paced: bool
    may_skip: bool
    cost: float
    min_share: float
    active: NDArray[np.int8]
    time: float
    key: int  # The bandit's,
    send_key: int  # and the send's.
    only_weighs: bool  # Whether it only finds what each message would be worth.


class Batch(NamedTuple):
    """By person. The loop changes the records and histories, and fills in from `reason` on."""

    luck: Ints
    context: Floats
    is_allowed: NDArray[np.bool_]  # By `most`.
    spent_ends: Ints  # Where each person's part of the next ends.
    spent: Ints  # The arms that the caps rule out.
    records: DoseRecord
    histories: Floats
    reason: NDArray[np.int8]  # POLICY or HOLDOUT at first.
    arm: Ints
    probability: Floats
    seen: NDArray[np.float32]
    pace: Ints
    recovered_at: Floats
    worth: Floats


def choose_for(at: tuple[Chooser], batch: Batch, first: int) -> int:
    """From this person on. Returns the next one, once the state needs room or all are done."""
    own = at[0]
    state, tally, visit = own.state, own.tally, own.visit
    refresh_all(state, tally)
    for person in range(first, len(batch.luck)):
        for arm in range(len(tally.eligible)):
            tally.eligible[arm] = own.active[arm]
        for place in range(batch.spent_ends[person - 1] if person else 0, batch.spent_ends[person]):
            tally.eligible[batch.spent[place]] = 0
        record, history, luck = batch.records[person], batch.histories[person], batch.luck[person]
        held_out, gain = batch.reason[person] == HOLDOUT, math.inf
        has_doses = own.reads_visits > 0 or own.is_paced or held_out
        recall(visit, record, own.time, 0, has_doses)
        set_context(visit, batch.context[person])
        may_skip = own.may_skip and not held_out
        if own.is_paced:
            tally.totals[KEY] = own.key
            gain = advise(own.pacing, tally, visit, history, luck, own.send_key, own.cost, may_skip)
            batch.pace[person] = pace_of(visit.seen)
        is_skipped = may_skip and gain <= 0.0
        if is_skipped or not batch.is_allowed[person]:
            batch.reason[person] = SKIPPED if is_skipped else OVER_MOST
            continue
        draws = random_bits(own.send_key, luck)
        tally.totals[KEY] = key_for(draws, tally.totals[DECIDED])
        arm, batch.probability[person] = choose_arm(at, own.min_share, own.taught, held_out)
        if own.only_weighs:
            worth = gain if gain < math.inf else _worth(visit, arm)
            # The draw breaks ties, and is all that there is for the holdout.
            draw = uniform(random_bits(draws, 0))
            is_known = not (held_out or math.isnan(worth))
            batch.worth[person] = worth + 1e-6 * (abs(worth) + 1e-30) * draw if is_known else draw
            continue
        batch.arm[person], seen = arm, batch.seen[person]
        if has_doses:
            note_seen(visit, tally, arm, seen)
            # Pulls are counted as they are learned, since the model's count stands still.
            seen[SEEN_TIME] = seen[SEEN_PULLS] = 0.0
            note_showing(record, visit.arms.tags[arm], own.time, seen)
            batch.recovered_at[person] = recovered_at(record)
        if own.is_paced:
            show_history(history, seen)
            history[EXPECTED] += usual_rewards(own.pacing)
        count_pull(tally, arm)
        state.refresh(tally, arm)
        if state.needs_room(tally, arm):
            return person + 1
    return len(batch.luck)


@kernel
def _worth(visit: Visit, arm: int) -> float:
    """The reward to expect, less its charge for later showings. NaN if the policy does not say."""
    if visit.marks[FORECASTS] != GIVEN:
        return math.nan
    forecast = visit.forecasts[arm]
    net = math.exp(forecast[GAIN] + forecast[DISCOUNT]) - math.exp(forecast[COST])
    worth: float = visit.seen[SEEN_BASE] + net
    return worth
