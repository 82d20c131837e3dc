"""What the experiments on the guarantees are made of."""

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from scipy.stats import binom

from rotting._curves import Floats
from rotting._simulation import Scenario, SimulationResult, simulate
from rotting.policies._policy import Policy

# At most how likely luck alone is to fail a true claim about a probability.
FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Observation:
    """A figure, and the range in which the claim puts it."""

    quantity: str
    observed: float
    at_most: float
    at_least: float = -math.inf
    allowance: float = 0.0  # How far outside the range a true claim may leave it.

    @property
    def passed(self) -> bool:
        return self.at_least - self.allowance <= self.observed <= self.at_most + self.allowance


def frequency(quantity: str, events: int, trials: int, chance: float) -> Observation:
    """The claim that something happens with probability at most `chance`, by a binomial test."""
    most = float(binom.isf(FALSE_ALARM, trials, min(1.0, chance))) + 0.5
    return Observation(quantity, events / trials, chance, allowance=max(0, most / trials - chance))


@dataclass(frozen=True)
class Growth:
    """A policy's mean regret and its bound, at several horizons."""

    horizons: Sequence[int]
    regret: Sequence[float]
    bounds: Sequence[float]

    def observations(self) -> list[Observation]:
        return [
            Observation(f"Mean regret, T = {horizon:,}", regret, bound)
            for horizon, regret, bound in zip(self.horizons, self.regret, self.bounds, strict=True)
        ]


@dataclass(frozen=True)
class Experiment:
    source: str
    claim: str
    method: str
    observations: list[Observation]
    growth: Growth | None = None

    @property
    def passed(self) -> bool:
        return all(observation.passed for observation in self.observations)


@dataclass(frozen=True)
class Bench:
    """How many runs an experiment gets, and where they are played."""

    runs: int
    seed: int = 0
    workers: int | None = None
    executor: Executor | None = None

    def play(self, scenario: Scenario, policy: str | Policy) -> SimulationResult:
        return simulate(
            scenario,
            policy,
            runs=self.runs,
            seed=self.seed,
            workers=self.workers,
            executor=self.executor,
        )

    def regret(self, scenario: Scenario, policy: str | Policy) -> Floats:
        return self.play(scenario, policy).regret[str(policy)]
