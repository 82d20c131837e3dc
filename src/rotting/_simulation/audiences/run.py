"""One run of an audience: its people and arms, and the two ends of the gain."""

import math
import threading

import numpy as np

from rotting._curves import Ints
from rotting._kernels.people.record import new_records
from rotting._kernels.people.visit import SEEN, new_visit
from rotting._kernels.tally import Tally, new_tally
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.world import (
    AudienceWorld,
    draw_arms,
    draw_visits,
    new_world,
    value_name,
)
from rotting._simulation.audiences.yardstick import Yardstick
from rotting._simulation.custom import Visit
from rotting._simulation.delivery import Delayed, Delivery, Lateness, delayed
from rotting._simulation.loop import play_out
from rotting._simulation.run import Run
from rotting._simulation.trace import Trace
from rotting._simulation.views import PersonalView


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

    def new_world(self) -> AudienceWorld:
        return new_world(self.audience, self.visits, self.true_arms, int(self._arm_keys[0]))

    def new_delivery(self, lateness: Lateness) -> Delayed:
        """No reward comes before its slate is whole."""
        rest_of_slate = len(self.audience.places) - 1
        return delayed(lateness, self.arms, int(self.rounds[-1]), at_least=rest_of_slate)

    def new_view(self, delivery: Delivery) -> PersonalView:
        return PersonalView(
            visit=new_visit(self.arms),
            visits=self.visits,
            places=len(self.audience.places),
            records=new_records(self.audience.people, self.arms),
            seen=np.zeros((delivery.zero_delay + 2, SEEN)),
        )

    def describe_visit(self, tally: Tally, decision: int) -> Visit:
        return self.visit(decision, tuple(np.flatnonzero(tally.eligible).tolist()))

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

    def play_oracle(self) -> Trace:
        """A policy that spares people for their later visits can beat it."""
        return self._play_yardstick(knows_means=True)

    def gain(self, best: Trace) -> float:
        return float(best.earned[-1] - self._play_yardstick(knows_means=False).earned[-1])

    def _play_yardstick(self, *, knows_means: bool) -> Trace:
        world = self.new_world()
        player = Yardstick(world, knows_means), new_tally(self.arms, ~self.policy_key)
        return play_out(player, world, self.rounds, stop=self.stop)
