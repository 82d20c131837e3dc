"""One run: the same arms, people and luck, met by one policy after another."""

import copy
import math
import threading
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._kernels.draws import keys
from rotting._kernels.means import pack_means
from rotting._kernels.people.visit import new_visit
from rotting._kernels.ranking import new_ranking
from rotting._kernels.tally import Tally, new_tally
from rotting._simulation.custom import CustomPolicy, CustomState, CustomView, RunSetup, Visit
from rotting._simulation.delivery import NO_DELAY, Delivery, Lateness, new_delivery
from rotting._simulation.environment import Environment
from rotting._simulation.loop import World, in_stretches, play_out
from rotting._simulation.scenario import Scenario
from rotting._simulation.trace import Trace, new_trace
from rotting._simulation.views import EmptyView, View
from rotting._simulation.world import ScenarioWorld, earn_the_most, new_world
from rotting.policies._catalogue import supplied
from rotting.policies._learner import Learner
from rotting.policies._oracle import Oracle
from rotting.policies._policy import Policy

# Sums of the same means in another order differ by less than this share.
_SUMMING_ERROR = 1e-11


class Run(ABC):
    """Everything random here comes from the seed and the run's number, never from the policies.

    Policies are played here alone. A subclass gives the parts of the loop, and the yardsticks.
    """

    def __init__(
        self,
        environment: Environment,
        seed: int,
        number: int,
        rounds: Ints,
        stop: threading.Event | None = None,
    ) -> None:
        self.environment, self.rounds, self.stop = environment, rounds, stop
        self.curves = environment.draw(seed=seed, run=number)
        self.arms = len(self.curves)
        self.features: list[dict[str, Any]] = [{} for _ in self.curves]
        self.sigma = environment._sigma(self.curves)
        self.means = pack_means(self.curves, environment.horizon)
        streams = keys(seed, number, self.arms + 1)
        self.policy_key, self._arm_keys = int(streams[0]), streams[1:]

    def complete(self, policy: Policy) -> Policy:
        """With the parameters that it left to the environment."""
        horizon, curves = self.environment.horizon, self.environment.curves
        return supplied(policy, sigma=self.sigma, horizon=horizon, curves=curves)

    def train(self, learner: Learner, lateness: Lateness = NO_DELAY) -> Trace:
        """Play a built-in policy's learner, which the caller can then ask what it has learned."""
        delivery = self.new_delivery(lateness)
        view = self.new_view(delivery) if learner.policy._reads_visits else None
        return play_out(learner, self.new_world(), self.rounds, delivery, view, self.stop)

    def play_custom(self, policy: CustomPolicy, lateness: Lateness = NO_DELAY) -> Trace:
        rng = np.random.default_rng(self.policy_key % 2**64)
        setup = RunSetup(
            arms=self.arms,
            horizon=self.environment.horizon,
            sigma=self.sigma,
            rng=rng,
            features=copy.deepcopy(self.features),  # The policy may change them.
        )
        player = CustomState(policy, setup), new_tally(self.arms, key=0)
        delivery, view = self.new_delivery(lateness), CustomView(self.describe_visit)
        return play_out(player, self.new_world(), self.rounds, delivery, view, self.stop)

    @abstractmethod
    def new_world(self) -> World: ...

    @abstractmethod
    def new_delivery(self, lateness: Lateness) -> Delivery: ...

    @abstractmethod
    def new_view(self, delivery: Delivery) -> View:
        """For a built-in policy that reads visits."""

    @abstractmethod
    def describe_visit(self, tally: Tally, decision: int) -> Visit:
        """For a user's own policy."""

    @abstractmethod
    def play_oracle(self) -> Trace:
        """Take the best true mean in each round. It needs no rewards, so none are late to it."""

    def best(self) -> Trace:
        """What regret is measured against."""
        return self.play_oracle()

    def regret(self, trace: Trace, best: Trace) -> Floats:
        return best.earned - trace.earned

    def gain(self, best: Trace) -> float:
        """What `best` earns over an even split. NaN where results are not given as its share."""
        return math.nan


class ScenarioRun(Run):
    environment: Scenario

    def new_world(self) -> ScenarioWorld:
        scenario = self.environment
        return new_world(self.means, scenario.noise, self._arm_keys, scenario._changes)

    def new_delivery(self, lateness: Lateness) -> Delivery:
        return new_delivery(lateness, self.arms, int(self.rounds[-1]))

    def new_view(self, delivery: Delivery) -> View:
        return EmptyView(new_visit(self.arms))

    def describe_visit(self, tally: Tally, decision: int) -> Visit:
        return self._nobody

    @cached_property
    def _nobody(self) -> Visit:
        return Visit(person=None, context={}, day=0.0, place=0, eligible=tuple(range(self.arms)))

    def play_oracle(self) -> Trace:
        oracle = Oracle()._knowing(self.means, self.environment._changes)
        player = oracle, new_tally(self.arms, key=0)
        return play_out(player, self.new_world(), self.rounds, stop=self.stop)

    def best(self) -> Trace:
        if self.environment.changes:
            return self.play_oracle()
        world, trace = self.new_world(), new_trace(self.rounds, self.arms)
        ranking, pulls = new_ranking(self.arms), np.zeros(self.arms, np.int64)

        def advance(played: int, until: int) -> int:
            compiled(earn_the_most)(world, ranking, pulls, trace, played, until)
            return until

        in_stretches(advance, int(self.rounds[-1]), self.arms, self.stop)
        return trace

    def regret(self, trace: Trace, best: Trace) -> Floats:
        regret = super().regret(trace, best)
        regret[np.abs(regret) < _SUMMING_ERROR * np.abs(best.earned)] = 0.0
        if not self.environment.changes:  # Then none beats the oracle, and only the counts matter.
            regret[regret < 0] = 0.0
            if np.array_equal(trace.pulls[-1], best.pulls[-1]):
                regret[-1] = 0.0
        return regret
