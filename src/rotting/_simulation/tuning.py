"""A search over a grid of parameters, whose winner is then measured on fresh runs."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rotting._errors import InputError, quoted
from rotting._simulation.custom import CustomPolicy, RiverLike
from rotting._simulation.result import SimulationResult
from rotting._simulation.simulator import PolicyLike, ScenarioLike, as_scenario, simulate
from rotting._simulation.spread import part_of
from rotting.policies._catalogue import as_policy, make_policy
from rotting.policies._policy import Policy

MOST_SETTINGS = 1_000
MOST_SCENARIOS = 1_000

PolicyMaker = Callable[..., Policy | CustomPolicy | RiverLike]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TuningResult:
    """`best` is the winner's key in `settings` and in each simulation.

    For a policy given as a string, it is a string that `simulate` and `Bandit` accept.

    >>> import rotting
    >>> tuned = rotting.tune("paper-np", "ucb1", {"alpha": [1, 64]}, runs=3, horizon=2000)
    >>> tuned.best, tuned.parameters
    ('ucb1:alpha=1', {'alpha': 1.0})
    """

    best: str
    settings: dict[str, dict[str, Any]]  # The values from the grid, for each candidate.
    searches: list[SimulationResult]  # For each scenario. The winner was picked on these.
    fresh_runs: list[SimulationResult]  # The winner on other runs, beside the policy as given.

    @property
    def search(self) -> SimulationResult:
        """The search on the first scenario. It flatters the winner."""
        return self.searches[0]

    @property
    def fresh(self) -> SimulationResult:
        """The fresh runs of the first scenario."""
        return self.fresh_runs[0]

    @property
    def parameters(self) -> dict[str, Any]:
        """The winner's values from the grid."""
        return self.settings[self.best]

    def _repr_html_(self) -> str:
        from rotting._reports.simulation.tuning import notebook_tables

        return notebook_tables(self)

    def __repr__(self) -> str:
        means = ", ".join(f"{each.regret[self.best].mean():.4g}" for each in self.fresh_runs)
        return (
            f"<TuningResult {self.best!r}, best of {len(self.settings)}, "
            f"mean regret on fresh runs: {means}>"
        )


def overall_scores(results: Sequence[SimulationResult]) -> dict[str, float]:
    """The policies, best first, with the geometric mean of their mean regrets.

    Where a mean regret is not positive there is no such mean, and the mean rank takes its place.
    """
    labels = list(results[0].regret)
    means = np.array([[result.regret[label].mean() for label in labels] for result in results])
    if (means > 0).all():
        scores = np.exp(np.log(means).mean(axis=0))
    else:
        scores = 1 + (means[:, None, :] < means[:, :, None]).sum(axis=2).mean(axis=0)
    return dict(sorted(zip(labels, scores.tolist(), strict=True), key=lambda pair: pair[1]))


class _Candidate(NamedTuple):
    label: str
    values: dict[str, Any]
    policy: PolicyLike


def tune(
    scenario: ScenarioLike | Sequence[ScenarioLike],
    policy: str | Policy | PolicyMaker,
    grid: Mapping[str, Iterable[Any]],
    *,
    runs: int = 100,
    horizon: int | None = None,
    seed: int = 0,
    delay: int = 0,
    zero_delay: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> TuningResult:
    """Try every combination of the values in `grid`, such as `{"alpha": [0.1, 0.2]}`.

    All meet the same `runs` runs. The one with the least mean regret then plays as many again,
    with `seed + 1`. `policy` is a built-in one, or a class or function that makes your own from
    keyword arguments. The options are those of `simulate`. With a list of scenarios, the winner has
    the least geometric mean of its mean regrets.

    >>> import rotting
    >>> rotting.tune(["paper-np", "steady"], "ucb1", {"alpha": [1, 64]}, runs=3, horizon=2000).best
    'ucb1:alpha=1'
    """
    combinations = _combinations(grid)
    if isinstance(policy, str | Policy):
        untuned = as_policy(policy)
        candidates = [_varied(untuned, values) for values in combinations]
    elif callable(policy):
        untuned = None
        candidates = [_made(policy, values) for values in combinations]
    else:
        raise InputError(f"Cannot vary {quoted(policy)}. Give its class, or a policy's name.")
    policies = {candidate.label: candidate.policy for candidate in candidates}
    settings = {candidate.label: candidate.values for candidate in candidates}
    listed: Any = scenario if isinstance(scenario, list | tuple) else [scenario]
    if not 1 <= len(listed) <= MOST_SCENARIOS:
        raise InputError(f"Give 1 to {MOST_SCENARIOS:,} scenarios, not {len(listed):,}.")
    problems = [as_scenario(each)._with_horizon(horizon) for each in listed]
    play = partial(
        simulate,
        runs=runs,
        delay=delay,
        zero_delay=zero_delay,
        workers=workers,
        executor=executor,
    )
    size = len(policies)
    parts = (size + 2) * len(problems)
    searches = [
        play(problem, policies, seed=seed, progress=part_of(progress, size * place, parts, size))
        for place, problem in enumerate(problems)
    ]
    best = next(iter(overall_scores(searches)))
    finalists = {best: policies[best]}
    if untuned is not None and untuned != policies[best]:
        finalists[str(policy)] = untuned
    searched, seed = size * len(problems), searches[0].seed + 1
    fresh_runs = [
        play(problem, finalists, seed=seed, progress=part_of(progress, searched + 2 * at, parts, 2))
        for at, problem in enumerate(problems)
    ]
    return TuningResult(best=best, settings=settings, searches=searches, fresh_runs=fresh_runs)


def _combinations(grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(grid, Mapping) or not grid:
        raise InputError(
            f"grid must be a dict such as {{'alpha': [0.1, 0.2]}}, not {quoted(grid)}."
        )
    columns = [_values(key, values) for key, values in grid.items()]
    if math.prod(map(len, columns)) > MOST_SETTINGS:
        raise InputError(
            f"The grid has over {MOST_SETTINGS:,} combinations. "
            "Search a coarse one, then a finer one around its winner."
        )
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*columns)]


def _values(key: str, values: Iterable[Any]) -> list[Any]:
    is_list = isinstance(values, Iterable) and not isinstance(values, str)
    listed = list(itertools.islice(values, MOST_SETTINGS + 1)) if is_list else []
    if not listed:
        raise InputError(
            f"The grid needs a list of values for {quoted(key)}, not {quoted(values)}."
        )
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _varied(policy: Policy, values: dict[str, Any]) -> _Candidate:
    given = {
        parameter.name: value
        for parameter in fields(policy)
        if (value := getattr(policy, parameter.name)) != parameter.default
    }
    varied = make_policy(policy.name, given | values)
    # Unlike str(varied), the label spells out a value that happens to be the default.
    shown = {key: getattr(varied, key) for key in given | values}
    if "curves" not in values:
        shown.pop("curves", None)
    return _Candidate(_label(policy.name, shown), {key: shown[key] for key in values}, varied)


def _made(maker: PolicyMaker, values: dict[str, Any]) -> _Candidate:
    name = getattr(maker, "name", None)
    name = name if isinstance(name, str) else getattr(maker, "__name__", "custom")
    try:
        return _Candidate(_label(name, values), values, maker(**values))
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot make {name}: {error}. Check the grid's keys.") from error


def _label(name: str, values: dict[str, Any]) -> str:
    return f"{name}:" + ",".join(f"{key}={value_text(value)}" for key, value in values.items())


def value_text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
