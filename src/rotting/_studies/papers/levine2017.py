"""The experiments of "Rotting Bandits" (Levine, Crammer and Mannor, NeurIPS 2017)."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

from rotting._simulation import SimulationResult
from rotting._simulation.spread import Progress
from rotting._studies.series import Trial, simulate_each

PAPER_RUNS = 100


class Published(NamedTuple):
    policy: str  # With the parameters that the paper's grid search picked.
    regret: float  # Read off its Figure 1.
    # From its Table 1, against each policy listed before this one:
    wins: tuple[int, ...] = ()  # the runs with less regret,
    p_values: tuple[float, ...] = ()  # and the paired t-tests, unless all are below 10⁻⁵.


PUBLISHED = {
    "paper-np": (
        Published("ucb1", 2042),
        Published("ducb:gamma=0.999", 608, (100,)),
        Published("sw-ucb:window=4000", 459, (100, 100)),
        Published("wswa:alpha=0.2", 66, (100, 100, 100)),
    ),
    "paper-av": (
        Published("ucb1", 452),
        Published("ducb:gamma=0.999999", 451, (55,), (0.81,)),
        Published("sw-ucb:window=8000", 507, (15, 22)),
        Published("wswa:alpha=0.2", 191, (98, 99, 100)),
        Published("cto", 18, (100, 100, 100, 100)),
    ),
    "paper-anv": (
        Published("ucb1", 435),
        Published("ducb:gamma=0.999999", 437, (40,), (0.54,)),
        Published("sw-ucb:window=16000", 437, (50, 50), (0.83, 0.91)),
        Published("wswa:alpha=0.2", 223, (97, 98, 97)),
        Published("d-cto-sim", 187, (100, 100, 100, 66)),
    ),
}


class Pair(NamedTuple):
    policy: str
    other: str
    published_wins: int
    published_p_value: float | None  # None: below 10⁻⁵.


@dataclass(frozen=True)
class Experiment:
    result: SimulationResult
    published: tuple[Published, ...]

    @property
    def pairs(self) -> list[Pair]:
        return [
            Pair(row.policy, other.policy, wins, row.p_values[place] if row.p_values else None)
            for row in self.published
            for place, (other, wins) in enumerate(zip(self.published, row.wins, strict=False))
        ]


def run_levine2017(
    *,
    runs: int = PAPER_RUNS,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Experiment]:
    trials = [Trial(name, [row.policy for row in rows], runs) for name, rows in PUBLISHED.items()]
    results = simulate_each(
        trials, seed=seed, workers=workers, executor=executor, progress=progress
    )
    return [Experiment(result, PUBLISHED[result.scenario.name]) for result in results]
