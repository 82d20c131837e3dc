"""Each guarantee of "Rotting Bandits" (Levine, Crammer and Mannor 2017), tried by experiment."""

import warnings
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass

from rotting._errors import check_whole
from rotting._simulation.spread import Progress
from rotting._studies.theorems.guarantees import any_wear, known_curves
from rotting._studies.theorems.guarantees.bench import Bench, Experiment

# With fewer, luck would fail true claims about growth.
FEWEST_RUNS = 20
MOST_RUNS = 100_000

EXPERIMENTS: dict[str, Callable[[Bench], Experiment]] = {
    "optimal-policy": any_wear.optimal_policy,
    "greedy": any_wear.greedy_without_noise,
    "bad-pulls": any_wear.bad_pulls,
    "swa": any_wear.swa_regret,
    "wswa": any_wear.wswa_regret,
    "detection-by-sums": known_curves.detection_by_sums,
    "detection-by-differences": known_curves.detection_by_differences,
    "cto": known_curves.cto_regret,
    "d-cto": known_curves.d_cto_regret,
    "example": known_curves.example,
}


@dataclass(frozen=True)
class Guarantees:
    runs: int
    seed: int
    experiments: dict[str, Experiment]

    @property
    def passed(self) -> bool:
        return all(experiment.passed for experiment in self.experiments.values())


def run_guarantees(
    *,
    runs: int = 100,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Guarantees:
    seed = check_whole("seed", seed)
    if check_whole("runs", runs, at_least=1, at_most=MOST_RUNS) < FEWEST_RUNS:
        warnings.warn(f"Playing {FEWEST_RUNS} runs: with fewer, luck would decide.", stacklevel=2)
    bench, experiments = Bench(max(runs, FEWEST_RUNS), seed, workers, executor), {}
    for name, experiment in EXPERIMENTS.items():
        experiments[name] = experiment(bench)
        if progress is not None:
            progress(len(experiments), len(EXPERIMENTS))
    return Guarantees(bench.runs, seed, experiments)
