"""The search for parameters in "Rotting Bandits" (Levine, Crammer and Mannor, NeurIPS 2017)."""

from concurrent.futures import Executor
from typing import NamedTuple

from rotting._simulation.spread import Progress, part_of
from rotting._simulation.tuning import TuningResult, tune
from rotting._studies.papers.levine2017 import PAPER_RUNS, PUBLISHED
from rotting.policies._catalogue import as_policy

GRIDS: dict[str, tuple[str, tuple[float, ...]]] = {
    "ducb": ("gamma", (0.9, 0.99, 0.999, 0.9999, 0.99999, 0.999999)),
    "sw-ucb": ("window", tuple(range(1_000, 20_001, 1_000))),
    "wswa": ("alpha", (0.2, 0.4, 0.6, 0.8, 1.0)),
}


class Search(NamedTuple):
    parameter: str
    published: str  # The paper's pick, which plays the fresh runs beside ours.
    tuning: TuningResult


def run_grid_search(
    *,
    runs: int = PAPER_RUNS,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Search]:
    picks = [
        (scenario, row.policy, *GRIDS[name])
        for scenario, rows in PUBLISHED.items()
        for row in rows
        if (name := as_policy(row.policy).name) in GRIDS
    ]
    searches = []
    for position, (scenario, published, parameter, values) in enumerate(picks):
        tuning = tune(
            scenario,
            published,
            {parameter: values},
            runs=runs,
            seed=seed,
            workers=workers,
            executor=executor,
            progress=part_of(progress, position, len(picks)),
        )
        searches.append(Search(parameter, published, tuning))
    return searches
