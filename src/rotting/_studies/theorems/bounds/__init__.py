"""The paper's bounds on one scenario, each beside the regret that its policy really has."""

import math
import warnings
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal

from rotting import theory
from rotting._errors import InputError, check_whole, quoted
from rotting._simulation import Scenario, SimulationResult
from rotting._simulation.environment import Environment
from rotting._simulation.spread import Progress
from rotting._studies.series import Trial, simulate_each
from rotting._studies.theorems.bounds.family import FamilyFacts, examine_family
from rotting._studies.theorems.bounds.problem import Problem, pose
from rotting._studies.theorems.bounds.theorems import (
    Theorem,
    cto_theorem,
    d_cto_theorem,
    greedy_theorem,
    window_theorems,
)
from rotting.policies import DCto, RoundRobin, Swa

# Each run's arms have their own bounds, which take far longer to work out than to simulate.
MOST_RUNS = 100_000

Status = Literal[
    "informative", "weak", "vacuous", "horizon_too_short", "does_not_apply", "undecided"
]


@dataclass(frozen=True)
class Window:
    """The parameters of `swa` at the scenario's horizon."""

    alpha: float
    window: int
    radius: float
    bound: float


@dataclass(frozen=True)
class Bounds:
    problem: Problem
    theorems: list[Theorem]
    results: list[SimulationResult]  # One for each horizon.
    family: FamilyFacts | None
    default_window: Window
    best_window: Window | None  # None where all means are 0, so that no α is best.

    @property
    def round_robin_regret(self) -> float:
        """What learning nothing costs: a bound above this is weak."""
        return float(self.results[-1].regret[RoundRobin.name].mean())

    def status(self, theorem: Theorem) -> Status:
        """What the theorem is worth at the scenario's own horizon."""
        if not theorem.bounds:
            fails = any(verdict.status == "fails" for verdict in theorem.assumptions.values())
            return "does_not_apply" if fails else "undecided"
        if theorem.bounds[-1] == math.inf:
            return "horizon_too_short"
        if theorem.bounds[-1] >= self.problem.worst_regret[-1]:
            return "vacuous"
        return "weak" if theorem.bounds[-1] > self.round_robin_regret else "informative"


def find_bounds(
    scenario: Environment,
    *,
    runs: int,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Bounds:
    if not isinstance(scenario, Scenario):
        raise InputError(
            f"{quoted(scenario.name)} is an audience, where no bound is proved: the theorems have "
            "no people and no recovery. Use `rotting compare` to measure policies there."
        )
    runs, seed = check_whole("runs", runs, at_least=1, at_most=MOST_RUNS), check_whole("seed", seed)
    problem, family = pose(scenario, runs, seed), None
    if scenario.curves:
        family = examine_family(
            scenario.curves,
            sigma=problem.sigma,
            arms=problem.arms,
            horizon=scenario.horizon,
            delta=DCto.delta,
            seed=seed,
        )
    theorems = [
        greedy_theorem(problem),
        *window_theorems(problem),
        cto_theorem(problem, family),
        d_cto_theorem(problem, family),
    ]
    # `swa` sets its window by the horizon, so each horizon needs runs of its own.
    policies = {theorem.name: theorem.policy for theorem in theorems if theorem.policy}
    policies[RoundRobin.name] = RoundRobin()
    trials = [Trial(scenario._with_horizon(t), policies, runs) for t in problem.horizons]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "d-cto would explore")  # The report says so, once.
        results = list(
            simulate_each(trials, seed=seed, workers=workers, executor=executor, progress=progress)
        )
    max_mean = problem.max_mean[-1]
    best = _window(problem, min(theory.best_alpha(max_mean), 1e12)) if max_mean else None
    return Bounds(problem, theorems, results, family, _window(problem, Swa.alpha), best)


def _window(problem: Problem, alpha: float) -> Window:
    size = problem.arms, problem.scenario.horizon, problem.sigma, alpha
    bound = theory.swa_bound(*size, problem.max_mean[-1])
    return Window(alpha, theory.swa_window(*size), theory.swa_radius(*size), bound)
