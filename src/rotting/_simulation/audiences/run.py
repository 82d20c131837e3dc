"""One run of an audience: its people and arms, and the two ends of the gain."""

import math
import threading

import numpy as np

from rotting._curves import Ints
from rotting._kernels.people.features import new_arms
from rotting._kernels.people.record import new_records
from rotting._kernels.people.visit import new_visit, seen_length
from rotting._kernels.tally import Tally, new_tally
from rotting._simulation.audiences.arms import draw_arms, draw_tiring
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.features import draw_features
from rotting._simulation.audiences.fields import value_name
from rotting._simulation.audiences.visits import draw_visits
from rotting._simulation.audiences.world import AudienceWorld, Offer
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
        arms, visits, features, people, offers = np.random.default_rng(
            np.random.SeedSequence(seed, spawn_key=(number, 2))
        ).spawn(5)
        self.audience = audience
        self.true_arms = draw_arms(audience, self.means, arms)
        self.visits = draw_visits(audience, visits)
        self.features, self.true_features, fit = draw_features(audience, features)
        self.true_arms.fit[:] += fit
        self.tires = draw_tiring(audience.people, audience.tireless_people, people)
        self.offer = Offer(
            oldest=self.true_arms.last_day.searchsorted(self.visits.day, side="right"),
            arms=audience._arms_at_a_time(),
            keen_arms=audience.keen_arms,
            candidates=audience.candidates or 0,
            key=int(offers.integers(2**63)),
        )
        self.sigma *= float(self.true_arms.sale.max()) * math.exp(audience.sale_spread**2 / 2)

    def new_world(self) -> AudienceWorld:
        audience, dose = self.audience, 1 + len(self.true_arms.parts)
        return AudienceWorld(
            visits=self.visits,
            arms=self.true_arms,
            features=self.true_features,
            offer=self.offer,
            tires=self.tires,
            places=np.array(audience.places),
            hour_swing=audience.hour_swing,
            sale_spread=audience.sale_spread,
            key=int(self._arm_keys[0]),
            doses=np.zeros((audience.people, self.arms, dose)),
            feature_doses=np.zeros((audience.people, len(self.true_features.wear), dose)),
            slate=np.zeros(len(audience.places), np.int64),
            earned=np.zeros(self.arms),
        )

    def new_delivery(self, lateness: Lateness) -> Delayed:
        """No reward comes before its slate is whole."""
        rest_of_slate = len(self.audience.places) - 1
        return delayed(lateness, self.arms, int(self.rounds[-1]), at_least=rest_of_slate)

    def new_view(self, delivery: Delivery) -> PersonalView:
        arms = new_arms(self.arms, self.features)
        traits = len(np.unique(arms.traits[..., 0]))
        return PersonalView(
            visit=new_visit(self.arms, arms),
            visits=self.visits,
            places=len(self.audience.places),
            records=new_records(self.audience.people, self.arms, traits),
            seen=np.zeros((delivery.zero_delay + 2, seen_length(arms))),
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
