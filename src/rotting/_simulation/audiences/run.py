"""One run of an audience: the same people and luck, met by one policy after another."""

import math
import threading
from functools import partial
from typing import Any

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import new_buffer
from rotting._kernels.compiling import compiled
from rotting._kernels.people.record import new_records
from rotting._kernels.people.visit import SEEN, new_visit
from rotting._kernels.tally import DECIDED, Tally, new_tally
from rotting._simulation.audiences import loop
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.loop import Impersonal, Personal, Yardstick
from rotting._simulation.audiences.world import World, draw_arms, draw_visits, new_world, value_name
from rotting._simulation.custom import CustomPolicy, CustomState, Visit
from rotting._simulation.loop import Trace, new_trace
from rotting._simulation.run import AT_ONCE, Lateness, Run, in_stretches
from rotting.policies._learner import Learner
from rotting.policies._oracle import Oracle
from rotting.policies._policy import Policy
from rotting.policies._rotation import Rotation


class AudienceRun(Run):
    def __init__(
        self,
        audience: Audience,
        seed: int,
        number: int,
        rounds: Ints,
        stop: threading.Event | None = None,
    ) -> None:
        super().__init__(audience, seed, number, rounds, stop)
        arms, visits = np.random.default_rng(
            np.random.SeedSequence(seed, spawn_key=(number, 2))
        ).spawn(2)
        self.audience = audience
        self.true_arms = draw_arms(audience, self.means, arms)
        self.visits = draw_visits(audience, visits)
        self.sigma *= float(self.true_arms.sale.max()) * math.exp(audience.sale_spread**2 / 2)

    def best(self) -> Trace:
        """The trace of the best true mean in each round. A policy that looks ahead can beat it."""
        return self._yardstick(knows=True)

    def gain(self, best: Trace) -> float:
        return float(best.earned[-1] - self._yardstick(knows=False).earned[-1])

    def regret(self, trace: Trace, best: Trace) -> Floats:
        return best.earned - trace.earned

    def play(self, policy: Policy | CustomPolicy, lateness: Lateness = AT_ONCE) -> Trace:
        if isinstance(policy, Oracle):
            return self.best()
        if isinstance(policy, Policy):
            return self.train(Learner(self.complete(policy), self.arms, self.policy_key), lateness)
        state, tally = CustomState(policy, self.setup()), new_tally(self.arms, key=0)
        world, trace, late = (
            self._new_world(),
            new_trace(self.rounds, self.arms),
            self._late(lateness),
        )
        chooser: Any = _ForCustom(self)
        shown: Any = _CompiledWorld(world)

        def advance(played: int, until: int) -> int:
            loop.play(chooser, state, tally, shown, trace, until, *late)
            return until

        in_stretches(advance, int(self.rounds[-1]), 100 * self.arms, self.stop)
        return trace

    def train(self, learner: Learner, lateness: Lateness = AT_ONCE) -> Trace:
        """Play a learner, which the caller can then ask what it has learned."""
        late = self._late(lateness)
        if not learner.policy._reads_visits:
            return self._play(Impersonal(learner.visit), learner, late)
        records = new_records(self.audience.people, self.arms)
        seen = np.zeros((len(late[0].arm), SEEN))
        return self._play(Personal(records, new_visit(self.arms), seen), learner, late)

    def visit(self, decision: int, eligible: tuple[int, ...]) -> Visit:
        at, place = divmod(decision, len(self.audience.places))
        visits, first = self.visits, 0
        context: dict[str, str | float] = {}
        for position, (name, field) in enumerate(self.audience.context.items()):
            text = value_name(int(visits.value[at, position]) - first)
            context[name] = text if field["values"] else float(visits.weight[at, position])
            first += max(1, field["values"])
        person, day = int(visits.person[at]), float(visits.day[at])
        return Visit(person=person, context=context, day=day, place=place, eligible=eligible)

    def _new_world(self) -> World:
        return new_world(self.audience, self.visits, self.true_arms, int(self._arm_keys[0]))

    def _late(self, lateness: Lateness) -> tuple[Any, int, int]:
        """No reward comes before its slate is whole."""
        least, horizon = len(self.audience.places) - 1, int(self.rounds[-1])
        delay, zero_delay = (max(least, min(each, horizon)) for each in vars(lateness).values())
        return new_buffer(self.arms, zero_delay + 2), delay, zero_delay

    def _yardstick(self, *, knows: bool) -> Trace:
        learns_nothing = Learner(Rotation(), self.arms, ~self.policy_key)
        return self._play(Yardstick(knows), learns_nothing, self._late(AT_ONCE))

    def _play(self, chooser: Any, learner: Learner, late: tuple[Any, int, int]) -> Trace:
        world, trace = self._new_world(), new_trace(self.rounds, self.arms)
        play = compiled(loop.play, type(learner.state))

        def advance(played: int, until: int) -> int:
            if not play(chooser, learner.state, learner.tally, world, trace, until, *late):
                learner.make_room()
            return int(learner.tally.totals[DECIDED])

        in_stretches(advance, int(self.rounds[-1]), self.arms, self.stop)
        return trace


class _CompiledWorld:
    """A world for Python code, which draws the very rewards that the compiled loop draws."""

    def __init__(self, world: World) -> None:
        self.earned = world.earned
        self.arrive = partial(compiled(loop.arrive), world)
        self.show = partial(compiled(loop.show), world)


class _ForCustom:
    """Shows a user's policy each visit, and shows it again with the reward."""

    def __init__(self, run: AudienceRun) -> None:
        self.run = run
        self.waiting: dict[int, Visit] = {}

    def pick(self, state: CustomState, tally: Tally, world: World) -> int:
        decision = int(tally.totals[DECIDED])
        eligible = tuple(np.flatnonzero(tally.eligible).tolist())
        self.waiting[decision] = self.run.visit(decision, eligible)
        return state.ask(self.waiting[decision], decision)

    def hear(self, world: World, decision: int, reward: float) -> None:
        pass

    def teach(
        self, state: CustomState, tally: Tally, world: World, decision: int, arm: int, reward: float
    ) -> None:
        state.tell(self.waiting.pop(decision), arm, reward)
