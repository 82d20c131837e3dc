"""How rewards reach the policy: at once, or some decisions later."""

from dataclasses import dataclass
from typing import NamedTuple

from rotting._kernels.buffer import (
    NO_DECISION,
    WAITING,
    Buffer,
    new_buffer,
    pull,
    settle,
    slot,
    take_ready,
)
from rotting._kernels.compiling import kernel_method
from rotting._kernels.people.visit import Visit
from rotting._kernels.steps import State, choose, count_pull, learn
from rotting._kernels.tally import DECIDED, Tally
from rotting._simulation.views import View


@dataclass(frozen=True)
class Lateness:
    """How many decisions pass before a reward comes, and before a reward of 0 does."""

    delay: int = 0
    zero_delay: int = 0


NO_DELAY = Lateness()


class AtOnce(NamedTuple):
    """Each reward is learned before the next choice."""

    zero_delay: int = 0

    def choose_arm(self, state: State, tally: Tally, view: View, visit: Visit) -> int:
        return state.select(tally, visit)

    def record_pull(self, state: State, tally: Tally, view: View, arm: int, reward: float) -> None:
        decision = tally.totals[DECIDED]
        count_pull(tally, arm)
        view.note_reward(decision, arm, reward)
        learn(state, tally, arm, reward, view.visit_to_learn(tally, decision, arm))

    def deliver_due(self, state: State, tally: Tally, view: View) -> bool:
        return True


class Delayed(NamedTuple):
    """A reward comes `delay` decisions late, and a reward of 0 `zero_delay` late."""

    buffer: Buffer
    delay: int
    zero_delay: int

    def choose_arm(self, state: State, tally: Tally, view: View, visit: Visit) -> int:
        return choose(state, tally, visit, view.shows_people())

    def record_pull(self, state: State, tally: Tally, view: View, arm: int, reward: float) -> None:
        self.buffer.reward[slot(self.buffer, pull(state, tally, self.buffer, arm))] = reward

    def deliver_due(self, state: State, tally: Tally, view: View) -> bool:
        """False means that the state needs room. A second call goes on where the first stopped."""
        buffer = self.buffer
        for lateness in (self.delay, self.zero_delay):
            due = tally.totals[DECIDED] - 1 - lateness
            if due < 0:
                continue
            place = slot(buffer, due)
            arm, reward = buffer.arm[place], buffer.reward[place]
            if buffer.status[place] == WAITING and (lateness == self.zero_delay or reward != 0.0):
                settle(buffer, due, reward)
                view.note_reward(due, arm, reward)
            while True:
                ready = take_ready(buffer, arm)
                if ready == NO_DECISION:
                    break
                visit = view.visit_to_learn(tally, ready, arm)
                learn(state, tally, arm, buffer.reward[slot(buffer, ready)], visit)
                if state.needs_room(tally, arm):
                    return False
        return True


Delivery = AtOnce | Delayed
AT_ONCE = AtOnce()

for _method in (AtOnce.choose_arm, AtOnce.record_pull, AtOnce.deliver_due):
    kernel_method(_method)


def new_delivery(lateness: Lateness, arms: int, horizon: int) -> Delivery:
    return delayed(lateness, arms, horizon) if lateness.zero_delay else AT_ONCE


def delayed(lateness: Lateness, arms: int, horizon: int, *, at_least: int = 0) -> Delayed:
    delay = max(at_least, min(lateness.delay, horizon))
    zero_delay = max(at_least, min(lateness.zero_delay, horizon))
    return Delayed(new_buffer(arms, zero_delay + 2), delay, zero_delay)
