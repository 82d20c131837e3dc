"""The experiments of "Rotting bandits are no harder than stochastic ones" (AISTATS 2019).

By Seznec, Locatelli, Carpentier, Lazaric and Valko.
"""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass

from rotting._simulation import SimulationResult
from rotting._simulation.built_in import drop
from rotting._simulation.spread import Progress
from rotting._studies.series import Trial, simulate_each

# The 2017 paper's wswa starts afresh when its horizon doubles, and the poster's does not.
POSTER_WSWA = "wswa:alpha=0.02,keep_history=true"
PAPER_POLICIES = ("fewa", "eff-fewa", POSTER_WSWA)
# From the next year's paper, for comparison.
LATER_POLICY = "raw-ucb"
POLICIES = (*PAPER_POLICIES, LATER_POLICY)

DROP_SIZES = tuple(0.02 * 1.25**step for step in range(30))
# Mean final regret of `PAPER_POLICIES`, read off the authors' poster.
_PUBLISHED_ON_DROPS = {DROP_SIZES[11]: (109, 150, 183), DROP_SIZES[24]: (16, 24, 58)}
_PUBLISHED_ON_TEN_DROPS = (324, 448, 492)


@dataclass(frozen=True)
class Experiment:
    result: SimulationResult
    published: Mapping[str, float]  # By policy. Empty for most sizes of drop.


@dataclass(frozen=True)
class Experiments:
    drops: Mapping[float, Experiment]  # By the size of the drop, the paper's L.
    ten_drops: Experiment


def run_seznec2019(
    *,
    runs: int = 100,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Experiments:
    trials = [Trial(drop(size, f"L = {size:.3g}"), POLICIES, runs) for size in DROP_SIZES]
    trials.append(Trial("ten-drops", POLICIES, runs))
    *drops, ten_drops = simulate_each(
        trials, seed=seed, workers=workers, executor=executor, progress=progress
    )
    return Experiments(
        drops={
            size: _beside(result, _PUBLISHED_ON_DROPS.get(size, ()))
            for size, result in zip(DROP_SIZES, drops, strict=True)
        },
        ten_drops=_beside(ten_drops, _PUBLISHED_ON_TEN_DROPS),
    )


def _beside(result: SimulationResult, published: tuple[float, ...]) -> Experiment:
    return Experiment(result, dict(zip(PAPER_POLICIES, published, strict=False)))
