"""Comparing policies on common random numbers."""

import copy
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._noise import Bernoulli
from rotting._simulation.batch import Batch, Job, Player
from rotting._simulation.built_in import built_in_scenarios
from rotting._simulation.custom import CustomPolicy, RiverLike, as_custom, custom_label
from rotting._simulation.delivery import Lateness
from rotting._simulation.environment import Environment
from rotting._simulation.result import SimulationResult
from rotting._simulation.spread import batches
from rotting._spreading import usable_cores
from rotting.policies._catalogue import DEFAULT_POLICY, as_policy
from rotting.policies._policy import Policy

MOST_RUNS = 10_000_000
MOST_WORKERS = 1024
LONGEST_DELAY = 10_000_000
# The result keeps a count of pulls for each policy, run and arm: 2 GB at this size.
MOST_COUNTS = 250_000_000

ScenarioLike = Environment | str | os.PathLike[str]
PolicyLike = str | Policy | CustomPolicy | RiverLike
Policies = PolicyLike | Sequence[PolicyLike] | Mapping[str, PolicyLike]


def as_scenario(scenario: ScenarioLike) -> Environment:
    """A scenario or an audience, the name of a built-in one, or the path of a TOML file."""
    if isinstance(scenario, Environment):
        return scenario
    if not isinstance(scenario, str | os.PathLike):
        raise InputError(
            f"{quoted(scenario)} is not a scenario. Give a name, a path or a Scenario."
        )
    if Path(scenario).suffix.lower() == ".toml":
        from rotting._simulation.scenario_file import read_scenario

        return read_scenario(Path(scenario))
    name = str(scenario).strip().lower().replace("_", "-")
    if name not in built_in_scenarios():
        raise unknown("scenario", str(scenario), built_in_scenarios())
    return copy.copy(built_in_scenarios()[name])  # The caller may change it.


def simulate(
    scenario: ScenarioLike,
    policies: Policies = DEFAULT_POLICY,
    *,
    runs: int = 100,
    horizon: int | None = None,
    seed: int = 0,
    delay: int = 0,
    zero_delay: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> SimulationResult:
    """Run each policy on the same arms and rewards, `runs` times.

    A policy is a string, an object of `rotting.policies`, a `CustomPolicy` or one of river's.
    Give a dict to choose their names in the result.

    A reward reaches the policy `delay` decisions late. With `zero_delay`, a reward of 0 comes only
    after that many decisions, as when no click is known by a time-out.

    The runs are spread over `workers` threads, by default one for each core, or over `executor`.
    Neither changes the result. `progress` is called with the runs done and the runs in all.

    >>> import rotting
    >>> result = rotting.simulate("paper-np", ["oracle", "round-robin"], runs=2)
    >>> result.regret["oracle"].tolist()
    [0.0, 0.0]
    """
    problem = as_scenario(scenario)._with_horizon(horizon)
    labelled = _labelled(policies)
    runs = check_whole("runs", runs, at_least=1, at_most=MOST_RUNS)
    if len(labelled) * runs * len(problem.arm_names) > MOST_COUNTS:
        raise InputError(f"Policies × runs × arms is over {MOST_COUNTS:,}. Ask for fewer runs.")
    workers = usable_cores() if workers is None else workers
    workers = check_whole("workers", workers, at_least=1, at_most=MOST_WORKERS)
    delay = check_whole("delay", delay, at_most=LONGEST_DELAY)
    zero_delay = (
        delay
        if zero_delay is None
        else check_whole("zero_delay", zero_delay, at_least=delay, at_most=LONGEST_DELAY)
    )
    if zero_delay > delay and not isinstance(problem.noise, Bernoulli):
        raise InputError("A delay for zeros needs rewards of 0 or 1. Delay all rewards instead.")
    seed, lateness = check_whole("seed", seed), Lateness(delay, zero_delay)
    job = Job(problem._portable(), tuple(labelled.values()), seed, lateness)
    _rehearse(job, compile_here=executor is None)
    with closing(batches(job, runs, workers, executor)) as played:
        return _merge(problem, job, list(labelled), runs, played, progress)


def _labelled(policies: Policies) -> dict[str, Policy | CustomPolicy]:
    if isinstance(policies, Mapping):
        pairs = [(str(label), given) for label, given in policies.items()]
    else:
        several = isinstance(policies, Iterable) and not isinstance(policies, str)
        listed: Any = policies if several else [policies]
        pairs = [
            (str(given) if isinstance(given, str | Policy) else custom_label(given), given)
            for given in listed
        ]
    labelled: dict[str, Policy | CustomPolicy] = {}
    for label, given in pairs:
        policy = as_policy(given) if isinstance(given, str | Policy) else as_custom(given)
        if labelled.setdefault(label, policy) != policy:
            raise InputError(
                f"Two policies are both called {quoted(label)}. Give a dict of them by name."
            )
    if not labelled:
        raise InputError(f"There is no policy to run. Give one, such as '{DEFAULT_POLICY}'.")
    return labelled


def _rehearse(job: Job, *, compile_here: bool) -> None:
    """Refuse, warn and compile in the calling thread, where Ctrl-C is heard."""
    run = job.run(0, np.ones(1, np.int64))
    built_in = [run.complete(policy) for policy in job.policies if isinstance(policy, Policy)]
    for policy in built_in:
        if warning := policy._warning(run.arms, job.scenario.horizon):
            warnings.warn(warning, stacklevel=3)
    if compile_here:
        run.best()
        for policy in built_in:
            Player(policy, job.lateness).play(run)


def _merge(
    scenario: Environment,
    job: Job,
    labels: list[str],
    runs: int,
    played: Iterable[Batch],
    progress: Callable[[int, int], object] | None,
) -> SimulationResult:
    regret = np.zeros((len(labels), runs))
    pulls = np.zeros((len(labels), runs, len(scenario.arm_names)), np.int64)
    mean, squares = np.zeros((2, len(labels), len(job.rounds)))
    gain, done = np.zeros(runs), 0
    for batch in played:
        size = batch.regret.shape[1]
        regret[:, done : done + size], pulls[:, done : done + size] = batch.regret, batch.pulls
        gain[done : done + size] = batch.gain
        if batch.first_pulls is not None:
            first_pulls = batch.first_pulls
        # Chan's rule for joining two samples' means and squares.
        shift = batch.mean - mean
        squares += batch.squares + shift**2 * (done * size / (done + size))
        done += size
        mean += shift * (size / done)
        if progress is not None:
            progress(done, runs)
    return SimulationResult(
        scenario=scenario,
        runs=runs,
        seed=job.seed,
        delay=job.lateness.delay,
        zero_delay=job.lateness.zero_delay,
        regret=dict(zip(labels, regret, strict=True)),
        pulls=dict(zip(labels, pulls, strict=True)),
        rounds=job.rounds,
        regret_over_time=dict(zip(labels, mean, strict=True)),
        _deviation_over_time=dict(zip(labels, np.sqrt(squares / max(1, runs - 1)), strict=True)),
        _gain=gain,
        _first_pulls=dict(zip(labels, first_pulls, strict=True)),
    )
