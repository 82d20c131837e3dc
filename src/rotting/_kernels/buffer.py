"""Late rewards, held until each arm's can reach the policy in the order of its pulls.

Clicks come at once and zeros only at a time-out, so the order of arrival would look like wear.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.steps import State, count_pull
from rotting._kernels.tally import DECIDED, Tally

NO_DECISION = -1

WAITING, SETTLED, WITHDRAWN = 0, 1, 2


class Buffer(NamedTuple):
    """A ring of the latest decisions by number, with a queue for each arm threaded through it.

    The ring's length is a power of two. Its owner sees to it that a decision has left its queue
    before the ring comes round.
    """

    arm: Ints
    status: NDArray[np.int8]
    reward: Floats
    following: Ints  # The same arm's next decision.
    oldest: Ints  # For each arm, the head of its queue.
    newest: Ints


def new_buffer(arms: int, decisions: int) -> Buffer:
    """A buffer that holds at least so many decisions."""
    length = 1 << (decisions - 1).bit_length()
    return Buffer(
        arm=np.zeros(length, np.int64),
        status=np.zeros(length, np.int8),
        reward=np.zeros(length),
        following=np.zeros(length, np.int64),
        oldest=np.full(arms, NO_DECISION, np.int64),
        newest=np.full(arms, NO_DECISION, np.int64),
    )


@kernel
def slot(buffer: Buffer, decision: int) -> int:
    return decision & (len(buffer.arm) - 1)


@kernel
def pull(state: State, tally: Tally, buffer: Buffer, arm: int) -> int:
    """Record a pull whose reward is yet to come, and return the decision's number."""
    decision: int = tally.totals[DECIDED]
    place = slot(buffer, decision)
    buffer.arm[place] = arm
    buffer.status[place] = WAITING
    buffer.following[place] = NO_DECISION
    if buffer.oldest[arm] == NO_DECISION:
        buffer.oldest[arm] = decision
    else:
        buffer.following[slot(buffer, buffer.newest[arm])] = decision
    buffer.newest[arm] = decision
    count_pull(tally, arm)
    state.refresh(tally, arm)
    return decision


@kernel
def settle(buffer: Buffer, decision: int, reward: float) -> None:
    """Give a waiting decision its reward. Then `take_ready` from its arm."""
    buffer.reward[slot(buffer, decision)] = reward
    buffer.status[slot(buffer, decision)] = SETTLED


@kernel
def cancel(state: State, tally: Tally, buffer: Buffer, decision: int) -> None:
    """Take back a waiting decision, which was never shown. Then `take_ready` from its arm."""
    arm = buffer.arm[slot(buffer, decision)]
    buffer.status[slot(buffer, decision)] = WITHDRAWN
    tally.pulls[arm] -= 1
    state.refresh(tally, arm)


@kernel
def take_ready(buffer: Buffer, arm: int) -> int:
    """Take the arm's oldest decision from its queue, or NO_DECISION if its reward is awaited."""
    while True:
        decision: int = buffer.oldest[arm]
        if decision == NO_DECISION or buffer.status[slot(buffer, decision)] == WAITING:
            return NO_DECISION
        buffer.oldest[arm] = buffer.following[slot(buffer, decision)]
        if buffer.status[slot(buffer, decision)] == SETTLED:
            return decision
