"""The compiled loop that plays an audience, and the kinds of chooser that it drives."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from rotting._curves import Floats
from rotting._kernels.buffer import NO_DECISION, WAITING, Buffer, pull, settle, slot, take_ready
from rotting._kernels.compiling import kernel_method
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.record import DAY, DoseRecord, add_reward, add_showing
from rotting._kernels.people.visit import (
    Visit,
    note_seen,
    recall,
    restore,
    set_context,
)
from rotting._kernels.steps import State, choose, learn, refresh_all
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible
from rotting._simulation.audiences.world import World, true_chance
from rotting._simulation.loop import Trace, keep_trace


class Chooser(Protocol):
    """What stands between the loop and a state: it shows a policy as much as it may know."""

    def pick(self, state: Any, tally: Tally, world: World) -> int: ...

    def hear(self, world: World, decision: int, reward: float) -> None:
        """A reward has come, though the policy may have to wait for earlier ones."""

    def teach(
        self, state: Any, tally: Tally, world: World, decision: int, arm: int, reward: float
    ) -> None: ...


for _method in (Chooser.pick, Chooser.hear, Chooser.teach):
    kernel_method(_method)


class Impersonal(NamedTuple):
    """For a policy that knows only pulls and rewards."""

    visit: Visit

    def pick(self, state: State, tally: Tally, world: World) -> int:
        return choose(state, tally, self.visit, False)

    def hear(self, world: World, decision: int, reward: float) -> None:
        pass

    def teach(
        self, state: State, tally: Tally, world: World, decision: int, arm: int, reward: float
    ) -> None:
        learn(state, tally, arm, reward, self.visit)


class Personal(NamedTuple):
    """For a policy that knows who is looking. It keeps what a live bandit keeps."""

    records: DoseRecord
    visit: Visit
    seen: Floats  # A ring like the buffer's.

    def pick(self, state: State, tally: Tally, world: World) -> int:
        decision = tally.totals[DECIDED]
        at, place = divmod(decision, len(world.places))
        record, time = self.records[world.visits.person[at]], world.visits.day[at] * DAY
        recall(self.visit, record, time, place, True)
        set_context(self.visit, world.visits.context[at])
        arm = choose(state, tally, self.visit, True)
        note_seen(self.visit, tally, arm, self.seen[decision % len(self.seen)])
        add_showing(record, arm, time)
        return arm

    def hear(self, world: World, decision: int, reward: float) -> None:
        at = decision // len(world.places)
        add_reward(self.records[world.visits.person[at]], world.visits.day[at] * DAY, reward)

    def teach(
        self,
        state: State,
        tally: Tally,
        world: World,
        decision: int,
        arm: int,
        reward: float,
    ) -> None:
        context = world.visits.context[decision // len(world.places)]
        restore(self.visit, self.seen[decision % len(self.seen)], context)
        learn(state, tally, arm, reward, self.visit)


class Yardstick(NamedTuple):
    """The two ends of the gain: the best true mean in each round, or an even random split."""

    knows: bool

    def pick(self, state: State, tally: Tally, world: World) -> int:
        leader, highest = NO_ARM, -np.inf
        key = random_bits(tally.totals[KEY], tally.totals[DECIDED])
        for arm in range(len(tally.pulls)):
            if is_eligible(tally, arm):
                index = uniform(random_bits(key, arm))
                if self.knows:
                    index = true_chance(world, tally, arm) * world.arms.sale[arm]
                if index > highest:
                    leader, highest = arm, index
        return leader

    def hear(self, world: World, decision: int, reward: float) -> None:
        pass

    def teach(
        self, state: State, tally: Tally, world: World, decision: int, arm: int, reward: float
    ) -> None:
        pass


def play(
    chooser: Chooser,
    state: State,
    tally: Tally,
    world: World,
    trace: Trace,
    until: int,
    buffer: Buffer,
    delay: int,
    zero_delay: int,
) -> bool:
    """Play on to round `until`. False: the state needs room, and the call can then be repeated."""
    refresh_all(state, tally)
    while tally.totals[DECIDED] < until:
        for lateness in (delay, zero_delay):
            due = tally.totals[DECIDED] - 1 - lateness
            if due < 0:
                continue
            place = slot(buffer, due)
            arm, reward = buffer.arm[place], buffer.reward[place]
            if buffer.status[place] == WAITING and (lateness == zero_delay or reward != 0.0):
                settle(buffer, due, reward)
                chooser.hear(world, due, reward)
            while True:
                ready = take_ready(buffer, arm)
                if ready == NO_DECISION:
                    break
                chooser.teach(state, tally, world, ready, arm, buffer.reward[slot(buffer, ready)])
                if state.needs_room(tally, arm):
                    return False
        world.arrive(tally)
        arm = chooser.pick(state, tally, world)
        reward = world.show(tally, arm)
        buffer.reward[slot(buffer, pull(state, tally, buffer, arm))] = reward
        keep_trace(trace, tally, world.earned)
        if state.needs_room(tally, arm):
            return False
    return True


def arrive(world: World, tally: Tally) -> None:
    world.arrive(tally)


def show(world: World, tally: Tally, arm: int) -> float:
    return world.show(tally, arm)
