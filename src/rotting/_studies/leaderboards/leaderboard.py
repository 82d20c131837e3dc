"""Every general policy, at its defaults, on the suite."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._errors import MissingExtraError, check_whole, import_extra
from rotting._noise import Bernoulli
from rotting._simulation import SimulationResult
from rotting._simulation.built_in import SUITE
from rotting._simulation.environment import Environment
from rotting._simulation.result import _margin
from rotting._simulation.simulator import PolicyLike, ScenarioLike, as_scenario
from rotting._simulation.spread import Progress
from rotting._studies.series import Trial, simulate_each
from rotting.policies import Fatigue
from rotting.policies._catalogue import catalogue, is_general

# The best published policy that has a guarantee.
REFERENCE = "raw-ucb"
# river's policies run in plain Python, so they play one run in this many.
RIVER_THINNING = 10
RIVER_BURN_IN = 10


class Standing(NamedTuple):
    """A policy's regret over the reference's, on the runs that both played."""

    policy: str
    results: list[SimulationResult]  # Where it played, for each scenario.
    ratios: Floats  # For each scenario.
    ratio: float  # Their geometric mean,
    interval: tuple[float, float]  # with 95% confidence.


@dataclass(frozen=True)
class Leaderboard:
    standings: list[Standing]  # The best first.
    reference: list[SimulationResult]
    left_out: str | None  # What to install for river's policies.


def run_leaderboard(
    *,
    runs: int = 100,
    seed: int = 0,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    scenarios: Sequence[ScenarioLike] = SUITE,
) -> Leaderboard:
    runs = check_whole("runs", runs, at_least=1)
    suite = [as_scenario(scenario) for scenario in scenarios]
    # Of the policies for people, only the default is ranked: it must do well where none tire.
    general = [
        name
        for name, kind in catalogue().items()
        if is_general(kind) and (kind is Fatigue or not kind._reads_visits)
    ]
    trials = [Trial(scenario, general, runs) for scenario in suite]
    left_out = None
    try:
        fewer = min(runs, max(2, runs // RIVER_THINNING))
        trials += [Trial(scenario, _river_policies(scenario), fewer) for scenario in suite]
    except MissingExtraError as error:
        left_out = str(error)
    results = list(
        simulate_each(trials, seed=seed, workers=workers, executor=executor, progress=progress)
    )
    ours, rivers = results[: len(suite)], results[len(suite) :]
    standings = [
        standing(policy, played, ours)
        for played in filter(None, (ours, rivers))
        for policy in played[0].regret
    ]
    return Leaderboard(sorted(standings, key=lambda entry: entry.ratio), ours, left_out)


def _river_policies(scenario: Environment) -> dict[str, PolicyLike]:
    feature = "Ranking river's UCB and Thompson sampling too"
    bandit = import_extra("river.bandit", extra="river", feature=feature)
    proba = import_extra("river.proba", extra="river", feature=feature)
    if isinstance(scenario.noise, Bernoulli):
        thompson = bandit.ThompsonSampling(proba.Beta())
    else:  # Its Gaussian has no spread until it has seen some rewards.
        thompson = bandit.ThompsonSampling(proba.Gaussian(), burn_in=RIVER_BURN_IN)
    return {"river UCB": bandit.UCB(delta=1), "river Thompson": thompson}


def standing(
    policy: str, results: list[SimulationResult], reference: list[SimulationResult]
) -> Standing:
    runs = results[0].runs
    own = np.array([result.regret[policy] for result in results])
    base = np.array([result.regret[REFERENCE][:runs] for result in reference])
    with np.errstate(divide="ignore", invalid="ignore"):  # A few lucky runs can lose nothing.
        ratios = own.mean(axis=1) / base.mean(axis=1)
        ratio = float(np.exp(np.log(ratios).mean()))
        # The delta method: each run's pull on the log of the ratio. A run's number is the unit,
        # since it draws the same noise in every scenario.
        influence = (own.T / own.mean(axis=1) - base.T / base.mean(axis=1)).mean(axis=1)
        deviation = np.sqrt((influence**2).sum() / (runs - 1))
        factor = float(np.exp(_margin(deviation, runs, 0.95)))
    return Standing(policy, results, ratios, ratio, (ratio / factor, ratio * factor))
