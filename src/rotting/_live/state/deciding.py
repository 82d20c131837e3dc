"""The compiled steps that make decisions."""

import zlib
from typing import Any

import numpy as np

from rotting._kernels.buffer import pull, slot
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.taste import note_showing
from rotting._kernels.people.visit import (
    FORECASTS,
    SEEN_TIME,
    WANTED,
    Visit,
    candidates,
    draw_arm,
    set_context,
    weigh_by_rest,
)
from rotting._kernels.steps import choose, refresh_all
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible
from rotting._live.state.counts import count_decision
from rotting._live.state.operands import At
from rotting.policies._learner import Learner

_ONES = 0xFFFFFFFF
_CRC_TABLE = np.array([zlib.crc32(bytes([byte]), _ONES) ^ _ONES for byte in range(256)])


def refresh(at: At) -> bool:
    """Due whenever the state is new, has grown or was restored. True if it needs room."""
    state, tally = at[0].state, at[0].tally
    full = False
    for arm in range(len(tally.pulls)):
        full |= state.needs_room(tally, arm)
    if not full:
        refresh_all(state, tally)
    return full


def decide(
    at: At,
    end: int,
    time: float,
    min_share: float,
    taught: int,
    place: int,
    has_doses: bool,
    held_out: bool,
    only_looks: bool,
) -> bool:
    """Choose and record the decisions before `end`, whose slots have their contexts already.

    True if it stopped because the state needs room. If it `only_looks`, the visit has its context,
    and is left with the policy's forecasts.
    """
    tally, visit, columns = at[0].tally, at[0].visit, at[0].columns
    has_visit = at[0].reads_visits > 0 or has_doses
    while tally.totals[DECIDED] < end:
        own = slot(at[0].buffer, tally.totals[DECIDED])
        if has_visit:
            recall(visit, at[0].record, time, place, has_doses)
            if only_looks:
                visit.marks[FORECASTS] = WANTED
            else:
                set_context(visit, columns.context[own])
        arm, chance = choose_arm(at, min_share, taught, held_out)
        if only_looks:
            break
        if has_visit:
            note_seen(visit, tally, arm, columns.seen[own])
            columns.seen[own, SEEN_TIME] = 0.0  # Single precision is too coarse for it.
        if has_doses:
            note_showing(at[0].record, visit.arms.tags[arm], time, columns.seen[own])
        if record(at, arm, chance, time):
            return True
    return False


def trials_for(learner: Learner) -> int:
    """The draws that estimate a random choice's chance, where the policy does not give it."""
    is_estimated = learner.policy._randomised and not learner.policy._reads_visits
    return min(256, max(16, 25_600 // learner.arms)) if is_estimated else 1


@kernel
def choose_arm(at: Any, min_share: float, taught: int, held_out: bool) -> tuple[int, float]:
    """An arm and its chance."""
    tally, visit, reads_visits = at[0].tally, at[0].visit, at[0].reads_visits > 0
    if held_out:
        weigh_by_rest(tally, visit)
        arm = draw_arm(visit, tally)
        return arm, visit.chances[arm]
    key, agreed = tally.totals[KEY], 0.0
    draws = random_bits(~key, tally.totals[DECIDED])
    arm, share, left = _draw_for_min_share(tally, visit, min_share, draws)
    # Index policies tell from this count whether any pull is pending.
    offset = 0 if reads_visits else taught
    tally.totals[DECIDED] += offset
    for trial in range(at[0].trials):
        choice = choose(at[0].state, tally, visit, reads_visits)
        if arm == NO_ARM:
            arm = choice
        agreed += visit.chances[arm] if reads_visits else 1.0 * (choice == arm)
        tally.totals[KEY] = np.int64(random_bits(draws, 2 + trial) >> np.uint64(1))
    tally.totals[KEY] = key
    tally.totals[DECIDED] -= offset
    return arm, min(1.0, share + left * agreed / at[0].trials)


@kernel
def _draw_for_min_share(
    tally: Tally, visit: Visit, min_share: float, draws: np.uint64
) -> tuple[int, float, float]:
    """The arm that the minimum share takes, if any; that share; and what the policy has left."""
    arm, share, left = NO_ARM, 0.0, 1.0
    if min_share > 0.0:
        eligible = 0
        for each in candidates(visit):
            eligible += is_eligible(tally, each)
        share = min(min_share, 1.0 / eligible)
        left = max(0.0, 1.0 - min_share * eligible)
        if uniform(random_bits(draws, 0)) > left:
            skipped = int(uniform(random_bits(draws, 1)) * eligible)
            for each in candidates(visit):
                if skipped >= 0 and is_eligible(tally, each):
                    arm, skipped = each, skipped - 1
    return arm, share, left


def record_until(at: At, end: int, time: float) -> bool:
    """Record the decisions whose slots have their arms and chances. True if it stopped for room."""
    columns = at[0].columns
    while at[0].tally.totals[DECIDED] < end:
        own = slot(at[0].buffer, at[0].tally.totals[DECIDED])
        if record(at, columns.arm[own], columns.probability[own], time):
            return True
    return False


@kernel
def record(at: At, arm: int, chance: float, time: float) -> bool:
    """Make the next decision a pull of this arm. True if the state needs room."""
    state, tally, columns = at[0].state, at[0].tally, at[0].columns
    decision = pull(state, tally, at[0].buffer, arm)
    count_decision(at[0].counts, decision, arm, time)
    own = slot(at[0].buffer, decision)
    columns.time[own], columns.probability[own] = time, chance
    columns.reward[own], columns.answers[own] = 0.0, 0
    columns.checksum[own] = _id_checksum(arm, time)
    full: bool = state.needs_room(tally, arm)
    return full


@kernel
def _id_checksum(arm: int, time: float) -> int:
    """`ids.id_checksum`, compiled."""
    crc = _ONES
    for word in (np.int64(arm), np.float64(time).view(np.int64)):
        for shift in range(0, 64, 8):
            crc = _CRC_TABLE[(crc ^ (word >> shift)) & 0xFF] ^ (crc >> 8)
    return crc ^ _ONES
