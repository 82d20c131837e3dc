"""The compiled steps that take outcomes, and hand them to the policy.

Each arm's decisions are learned in order: one as soon as it and all before it have their final
reward, or else when it is due. An outcome that comes after that is *late*, and is made good.
"""

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import NO_DECISION, SETTLED, WAITING, WITHDRAWN, slot, take_ready
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.visit import SEEN_PULLS, SEEN_TIME, restore
from rotting._kernels.steps import count_pull
from rotting._kernels.tally import DECIDED, RECEIVED
from rotting._live.state.counts import (
    ACCEPTED,
    CANCELLED,
    TIMED_OUT,
    count_learned,
    count_outcome,
)
from rotting._live.state.delays import REWARD_RATE, note_cancellation, note_reward
from rotting._live.state.holdout import REWARD
from rotting._live.state.operands import At
from rotting._live.state.recent import NOT_COMPARED, REWARDED

# What `learn` does with each decision:
FINAL_REWARD = 0
ADDED_REWARD = 1  # One of several that add up.
CANCELLATION = 2
DUE = 3  # Learn it now, with the default reward if it has none.
PAST_PULL = 4  # Count a pull and learn it. It is in no queue: a history's row, say.
NOTHING = 5  # Only go on with its arm's queue.

_NO_SLOT = -1
# Late rewards are handed on at this share of the usual rate of rewards. All at once, they would
# look like a jump in the arm or the market.
_PACE_OF_LATE_REWARDS = 0.4


def learn(
    at: At,
    task: int,
    first: int,
    end: int,
    decision: int,
    value: float,
    default: float,
    now: float,
) -> int:
    """Do the task for the slots from `first`, which holds this decision, and before `end`.

    Returns the slot at which it stopped because the state needs room, or `end`. That slot's task
    is done, and its arm's queue may have more. The policy is called from one place, since each
    place would compile it again.
    """
    state, tally, visit, columns = at[0].state, at[0].tally, at[0].visit, at[0].columns
    for own in range(first, end):
        arm = columns.arm[own]
        source, reward = _do(at, task, own, decision + own - first, value, default, now)
        while True:
            if source == _NO_SLOT and task != PAST_PULL:
                source, reward = _next_in_queue(at, arm)
            if source != _NO_SLOT:
                if at[0].reads_visits:
                    restore(visit, columns.seen[source], columns.context[source])
                    visit.seen[SEEN_TIME] = columns.time[source]
                    if visit.seen[SEEN_PULLS] == 0.0:  # As for a choice of another policy.
                        visit.seen[SEEN_PULLS] = tally.received[arm]
                tally.totals[RECEIVED] += 1
                tally.received[arm] += 1
                state.update(tally, arm, reward, visit)
            state.refresh(tally, arm)
            if state.needs_room(tally, arm):
                return own
            if source == _NO_SLOT or task == PAST_PULL:
                break
            source = _NO_SLOT
    return end


@kernel
def _do(
    at: At, task: int, own: int, decision: int, value: float, default: float, now: float
) -> tuple[int, float]:
    """Returns what the policy is to learn at once, if anything: a slot and a reward."""
    tally, columns, queues, counts = at[0].tally, at[0].columns, at[0].queues, at[0].counts
    arm = columns.arm[own]
    is_learned, is_rewarded = decision < queues.learned_before[arm], columns.answers[own] & REWARDED
    so_far = columns.reward[own] if is_rewarded else default
    if task in (FINAL_REWARD, ADDED_REWARD):
        columns.reward[own] += value
        columns.answers[own] |= REWARDED
        counts.reward_sum[arm] += value
        if task == FINAL_REWARD:
            columns.status[own] = SETTLED
            count_outcome(counts, decision, arm, ACCEPTED, tally.totals[DECIDED])
        amount = columns.reward[own] - so_far
        note_reward(
            at[0].delays, counts.by_arm, tally.totals[DECIDED], arm, columns.time[own], now, amount
        )
        if is_learned and amount != 0.0 and decision >= queues.taught_from[0]:
            queues.late_sum[arm] += amount
            queues.late_rewards[arm] += 1
    elif task == CANCELLATION:
        columns.status[own] = WITHDRAWN
        count_outcome(counts, decision, arm, CANCELLED, tally.totals[DECIDED])
        note_cancellation(at[0].delays, now - columns.time[own])
        if is_learned:
            queues.late_cancellations[arm] += decision >= queues.taught_from[0]
        else:
            tally.pulls[arm] -= 1
    elif task == DUE:
        queues.unlearned[0] = max(queues.unlearned[0], decision + 1)
        if queues.oldest[arm] == decision:
            queues.oldest[arm] = columns.following[own]
        if not is_learned and columns.status[own] != WITHDRAWN:
            queues.learned_before[arm] = decision + 1
            # A later decision with no reward stands in for one whose outcome came late.
            if not is_rewarded and queues.late_cancellations[arm]:
                queues.late_cancellations[arm] -= 1
                tally.pulls[arm] -= 1
                return _NO_SLOT, 0.0
            pace = _PACE_OF_LATE_REWARDS * at[0].delays.figures[REWARD_RATE]
            is_turn = uniform(random_bits(0, decision)) < pace
            if not is_rewarded and queues.late_rewards[arm] and is_turn:
                paid = queues.late_sum[arm] / queues.late_rewards[arm]
                queues.late_sum[arm] -= paid
                queues.late_rewards[arm] -= 1
                so_far += paid
            count_learned(counts, arm, so_far)
            return own, so_far
    elif task == PAST_PULL and columns.status[own] != WITHDRAWN:
        count_pull(tally, arm)
        tally.totals[DECIDED] -= 1
        return own, so_far
    return _NO_SLOT, 0.0


@kernel
def _next_in_queue(at: At, arm: int) -> tuple[int, float]:
    buffer, queues = at[0].buffer, at[0].queues
    if queues.unlearned[0] < queues.stored_before[arm]:
        return _NO_SLOT, 0.0
    ready = take_ready(buffer, arm)
    if ready == NO_DECISION:
        _skip_learned(at)
        return _NO_SLOT, 0.0
    queues.learned_before[arm] = ready + 1
    own = slot(buffer, ready)
    count_learned(at[0].counts, arm, buffer.reward[own])
    return own, buffer.reward[own]


@kernel
def _skip_learned(at: At) -> None:
    buffer, queues = at[0].buffer, at[0].queues
    while queues.evicted[0] <= queues.unlearned[0] < at[0].tally.totals[DECIDED]:
        arm = buffer.arm[slot(buffer, queues.unlearned[0])]
        if NO_DECISION != queues.oldest[arm] <= queues.unlearned[0]:
            break
        queues.unlearned[0] += 1


def count_unanswered(
    at: At, first: int, end: int, default: float, sign: int, outcomes: Ints, sums: Floats
) -> None:
    """Add to these counts what the end of their window makes of the decisions in these slots."""
    columns = at[0].columns
    for own in range(first, end):
        if columns.status[own] == WAITING:
            is_rewarded = columns.answers[own] & REWARDED
            outcomes[ACCEPTED if is_rewarded else TIMED_OUT, columns.arm[own]] += sign
            if len(sums) and not is_rewarded and columns.group[own] != NOT_COMPARED:
                sums[columns.group[own], REWARD] += sign * default * columns.weight[own]
