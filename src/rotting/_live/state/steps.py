"""The compiled steps of a live bandit's policy. Each takes the address of its `Operands`.

Those that end in `_seen` are for a policy that knows who is looking. Steps call the policy
directly where they can, because each layer of calls would compile it once more.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import (
    NO_DECISION,
    WAITING,
    Buffer,
    cancel,
    pull,
    settle,
    slot,
    take_ready,
)
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.visit import SEEN, SEEN_TIME, Visit, restore, set_context
from rotting._kernels.steps import choose, count_pull, learn, refresh_all
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible
from rotting._live.state.counts import (
    ACCEPTED,
    CANCELLED,
    Counts,
    count_decision,
    count_outcome,
    count_release,
)

# One more outcome: rewards that were counted as they came, and now settle as their sum.
SUMMED = -1

Singles = NDArray[np.float32]


class Operands(NamedTuple):
    state: Any  # The policy's.
    tally: Tally
    buffer: Buffer
    counts: Counts
    # Rings like the buffer's.
    times: Floats
    chances: Floats
    seen: Singles
    contexts: Floats
    # Working space.
    visit: Visit
    context: Floats
    widened: Floats


At = list[Operands]


def refresh(at: At) -> bool:
    """Due whenever the state is new, has grown or was restored. True if it needs room."""
    state, tally = at[0].state, at[0].tally
    refresh_all(state, tally)
    full = False
    for arm in range(len(tally.pulls)):
        full |= state.needs_room(tally, arm)
    return full


def decide(
    at: At, count: int, time: float, min_share: float, trials: int, taught: int
) -> tuple[int, float, int, bool]:
    """Choose and record up to `count` decisions. A count of 0 only chooses.

    The policy chooses `trials` times with other draws, to show how likely it was to take the arm.
    Returns the last arm and its chance, how many were recorded, and whether the state needs room.
    """
    state, tally = at[0].state, at[0].tally
    key, made, is_full = tally.totals[KEY], 0, False
    while True:
        draws = random_bits(~key, tally.totals[DECIDED])
        arm, share, left = _draw_for_min_share(tally, min_share, draws)
        tally.totals[DECIDED] += taught  # Policies tell from this whether any pull is pending.
        agreed = 0
        for trial in range(trials):
            choice = choose(state, tally, at[0].visit, False)
            if arm == NO_ARM:
                arm = choice
            agreed += choice == arm
            tally.totals[KEY] = np.int64(random_bits(draws, 2 + trial) >> np.uint64(1))
        tally.totals[KEY] = key
        tally.totals[DECIDED] -= taught
        chance = min(1.0, share + left * agreed / trials)
        if count:
            made, is_full = made + 1, record(at, arm, chance, time)
        if is_full or made == count:
            return int(arm), float(chance), made, is_full  # Not NumPy's, if interpreted.


def select_seen(at: At, min_share: float, fields: int) -> tuple[int, float]:
    """For the visit that has been recalled, and so many rows of the context."""
    tally, visit = at[0].tally, at[0].visit
    draws = random_bits(~tally.totals[KEY], tally.totals[DECIDED])
    arm, share, left = _draw_for_min_share(tally, min_share, draws)
    set_context(visit, at[0].context[:fields])
    choice = choose(at[0].state, tally, visit, True)
    if arm == NO_ARM:
        arm = choice
    return int(arm), float(min(1.0, share + left * visit.chances[arm]))


@kernel
def _draw_for_min_share(
    tally: Tally, min_share: float, draws: np.uint64
) -> tuple[int, float, float]:
    """The arm that the minimum share takes, if any; that share; and what the policy has left."""
    arm, share, left = NO_ARM, 0.0, 1.0
    if min_share > 0.0:
        eligible = 0
        for each in range(len(tally.pulls)):
            eligible += is_eligible(tally, each)
        share = min(min_share, 1.0 / eligible)
        left = max(0.0, 1.0 - min_share * eligible)
        if uniform(random_bits(draws, 0)) > left:
            arm, skipped = 0, int(uniform(random_bits(draws, 1)) * eligible)
            while skipped > 0 or not is_eligible(tally, arm):
                skipped -= is_eligible(tally, arm)
                arm += 1
    return arm, share, left


@kernel
def record(at: At, arm: int, chance: float, time: float) -> bool:
    """Make the next decision a pull of this arm. True if the state needs room."""
    state, tally, buffer, counts = at[0][:4]
    decision = pull(state, tally, buffer, arm)
    count_decision(counts, decision, arm, time)
    at[0].times[slot(buffer, decision)], at[0].chances[slot(buffer, decision)] = time, chance
    full: bool = state.needs_room(tally, arm)
    return full


def resolve(at: At, first: int, end: int, outcome: int, reward: float) -> int:
    """Give the outcome to those of these decisions that are waiting.

    Returns `end`, or the decision to go on from once the state has been given room.
    """
    state, tally, buffer, counts = at[0][:4]
    for decision in range(first, end):
        arm = buffer.arm[slot(buffer, decision)]
        if _is_cancelled_by(buffer, counts, decision, outcome, reward):
            cancel(state, tally, buffer, decision)
        while True:
            ready = _release(buffer, counts, arm)
            if ready == NO_DECISION:
                break
            learn(state, tally, arm, buffer.reward[ready], at[0].visit)
            if state.needs_room(tally, arm):
                return decision
    return end


def resolve_seen(at: At, first: int, end: int, outcome: int, reward: float) -> int:
    state, tally, buffer, counts = at[0][:4]
    for decision in range(first, end):
        arm = buffer.arm[slot(buffer, decision)]
        if _is_cancelled_by(buffer, counts, decision, outcome, reward):
            cancel(state, tally, buffer, decision)
        while True:
            ready = _release(buffer, counts, arm)
            if ready == NO_DECISION:
                break
            seen = _widen(at[0].seen[ready], at[0].times[ready], at[0].widened)
            restore(at[0].visit, seen, at[0].contexts[ready])
            learn(state, tally, arm, buffer.reward[ready], at[0].visit)
    return end


@kernel
def _is_cancelled_by(
    buffer: Buffer, counts: Counts, decision: int, outcome: int, reward: float
) -> bool:
    """Count the outcome of a decision that is waiting, and settle it unless it is cancelled."""
    if buffer.status[slot(buffer, decision)] != WAITING:
        return False
    arm = buffer.arm[slot(buffer, decision)]
    count_outcome(counts, decision, arm, ACCEPTED if outcome == SUMMED else outcome)
    if outcome == ACCEPTED:
        counts.reward_sum[arm] += reward
    if outcome != CANCELLED:
        settle(buffer, decision, reward)
    return outcome == CANCELLED


@kernel
def _release(buffer: Buffer, counts: Counts, arm: int) -> int:
    """The slot of the arm's next reward for the policy, or NO_DECISION while it is awaited."""
    ready = take_ready(buffer, arm)
    if ready == NO_DECISION:
        return NO_DECISION
    count_release(counts, arm, buffer.reward[slot(buffer, ready)])
    return slot(buffer, ready)


@kernel
def _widen(kept: Singles, time: float, seen: Floats) -> Floats:
    """What a choice saw is kept in single precision, which is too coarse for its time."""
    for place in range(SEEN):
        seen[place] = kept[place]
    seen[SEEN_TIME] = time
    return seen


def teach(at: At, first: int, arms: Ints, rewards: Floats) -> int:
    """Pulls that are no new decisions, with NaN for a reward to come. Returns how far it got."""
    state, tally = at[0].state, at[0].tally
    for row in range(first, len(arms)):
        count_pull(tally, arms[row])
        tally.totals[DECIDED] -= 1
        if not math.isnan(rewards[row]):
            learn(state, tally, arms[row], rewards[row], at[0].visit)
        if state.needs_room(tally, arms[row]):
            return row + 1
    return len(arms)


def teach_seen(
    at: At, arms: Ints, rewards: Floats, times: Floats, seen: Singles, contexts: Floats
) -> None:
    state, tally = at[0].state, at[0].tally
    for row in range(len(arms)):
        count_pull(tally, arms[row])
        tally.totals[DECIDED] -= 1
        if not math.isnan(rewards[row]):
            widened = _widen(seen[row], times[row], at[0].widened)
            restore(at[0].visit, widened, contexts[row])
            learn(state, tally, arms[row], rewards[row], at[0].visit)
