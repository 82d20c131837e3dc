"""Experiments on the claims that need no model of the wear.

Each takes the policy and the bound on trial, so that a wrong one can be shown to fail.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from rotting import theory
from rotting._curves import Constant, Curve, Exponential, Floats, Ints, Step, Table
from rotting._noise import Gaussian
from rotting._simulation import Scenario
from rotting._simulation.batch import Player
from rotting._simulation.run import ScenarioRun
from rotting._studies.theorems.guarantees.bench import (
    Bench,
    Experiment,
    Growth,
    Observation,
    frequency,
)
from rotting.policies import Swa
from rotting.policies._catalogue import as_policy

SIGMA = 0.1
# The ends of wswa's phases, so that each horizon finds it at the same point of one.
WINDOW_HORIZONS = tuple(2**power - 1 for power in (11, 13, 15, 17))
_ROUNDING = 1e-9
# The window is a whole number and the phases are few, which bends a fitted line a little.
_EXPONENT_ALLOWANCE = 0.05


def _short_tables(generator: Generator) -> list[Curve]:
    # Tenths make ties.
    return [Table(np.sort(generator.integers(-5, 11, 6))[::-1] / 10) for _ in range(3)]


def optimal_policy(bench: Bench, policy: str = "oracle") -> Experiment:
    longest, shortfall = 12, 0.0
    scenario = Scenario(_short_tables, horizon=longest, noise=Gaussian(0))
    draws = [scenario.draw(seed=bench.seed, run=run) for run in range(bench.runs)]
    totals = np.cumsum([[[0, *arm.means(longest)] for arm in arms] for arms in draws], axis=2)
    runs, arms = np.arange(bench.runs)[:, None], np.arange(totals.shape[1])
    for horizon in range(1, longest + 1):
        counts = itertools.product(range(horizon + 1), repeat=len(arms))
        splits = np.array([split for split in counts if sum(split) == horizon])
        best = totals[:, arms, splits].sum(axis=2).max(axis=1)
        pulls = bench.play(scenario._with_horizon(horizon), policy).pulls[policy]
        shortfall = max(shortfall, (best - totals[runs, arms, pulls].sum(axis=1)).max())
    return Experiment(
        "Lemma 2.1",
        "Always pulling the arm with the best next mean is optimal at every horizon.",
        f"{policy} against every way to split 1 to {longest} pulls among 3 random arms.",
        [Observation("Largest shortfall", 0.0 if shortfall < _ROUNDING else float(shortfall), 0)],
    )


def _traps(generator: Generator) -> list[Curve]:
    """A steady arm, and four that start better and end worse: each costs greedy one pull."""
    drops = (
        Step(start=1, floor=generator.uniform(0, 0.5), pulls=int(generator.integers(1, 100)))
        for _ in range(3)
    )
    fading = Exponential(start=1, half_life=generator.uniform(0.1, 5))
    return [Constant(generator.uniform(0.5, 1)), *drops, fading]


def greedy_without_noise(
    bench: Bench, policy: str = "greedy", bound: Callable[..., float] = theory.greedy_bound
) -> Experiment:
    scenario = Scenario(_traps, horizon=2_000, noise=Gaussian(0))
    most = bound(len(scenario.arm_names), 1)
    return Experiment(
        "Step 3 of Theorem 3.1",
        "Without noise, greedy has regret at most K·μmax.",
        f"{policy} for {scenario.horizon:,} rounds on a steady arm and four that fall below it "
        "at random, with μmax = 1.",
        [Observation("Largest regret", float(bench.regret(scenario, policy).max()), most)],
    )


def _most_bad_pulls(means: Floats, pulls: Ints, radius: float) -> int:
    """The largest count of (17), from means[arm, n] and the pulls[t, arm] made by each round."""
    latest = means[np.arange(len(means)), np.maximum(pulls, 1) - 1]
    threshold = latest.max(axis=1) - 2 * radius
    good = np.column_stack([np.searchsorted(-row, -threshold, side="right") for row in means])
    return int((pulls - good).max())


def bad_pulls(
    bench: Bench, policy: str = "swa", window: Callable[..., int] = theory.swa_window
) -> Experiment:
    horizon = 3_000
    arms = [Constant(0.5), Step(start=1, floor=0.2, pulls=500), Exponential(start=1, half_life=60)]
    scenario = Scenario(arms, horizon=horizon, noise=Gaussian(SIGMA))
    size = len(arms), horizon, SIGMA, Swa.alpha
    most, radius = window(*size), theory.swa_radius(*size)
    means = np.array([arm.means(horizon) for arm in arms])
    player, rounds = Player(as_policy(policy)), np.arange(1, horizon + 1)
    counts = [
        _most_bad_pulls(
            means, player.play(ScenarioRun(scenario, bench.seed, run, rounds)).pulls, radius
        )
        for run in range(bench.runs)
    ]
    over = sum(count > most for count in counts)
    return Experiment(
        "Step 1 of Theorem 3.1",
        "At no round has swa made more than M bad pulls of an arm: pulls whose mean is over 2q "
        "below the best arm's latest. That holds while all window means are within q, which "
        "fails with probability at most K/T.",
        f"{policy} on a steady, a dropping and a fading arm, with σ = {SIGMA} and T = {horizon:,}, "
        f"counted at every round. M = {most} and q = {radius:.3g}.",
        [
            Observation("Most bad pulls, in the median run", float(np.median(counts)), most),
            frequency("Share of runs with more than M", over, bench.runs, len(arms) / horizon),
        ],
    )


def _exponent(horizons: Sequence[int], values: Sequence[float]) -> float:
    return float(np.polyfit(np.log(horizons), np.log(np.maximum(values, _ROUNDING)), 1)[0])


def _window_regret(
    bench: Bench, source: str, name: str, policy: str, bound: Callable[..., float]
) -> Experiment:
    def scenario(horizon: int) -> Scenario:
        arms = [Constant(0.9), Step(start=1, pulls=horizon // 10)]
        return Scenario(arms, horizon=horizon, noise=Gaussian(SIGMA))

    horizons = WINDOW_HORIZONS
    regret = [float(bench.regret(scenario(horizon), policy).mean()) for horizon in horizons]
    growth = Growth(horizons, regret, [bound(2, t, SIGMA, Swa.alpha, 1) for t in horizons])
    order = [math.cbrt(horizon**2 * math.log(math.sqrt(2) * horizon)) for horizon in horizons]
    exponent = Observation(
        "Fitted exponent of T",
        _exponent(horizons, regret),
        _exponent(horizons, order),
        allowance=_EXPONENT_ALLOWANCE,
    )
    return Experiment(
        source,
        f"The expected regret of {name} is under a bound that grows like T^⅔ ln^⅓ T.",
        f"{policy} on an arm that stays at 0.9 and one that drops from 1 to 0 after T/10 pulls, "
        f"with σ = {SIGMA}.",
        [*growth.observations(), exponent],
        growth,
    )


def swa_regret(
    bench: Bench, policy: str = "swa", bound: Callable[..., float] = theory.swa_bound
) -> Experiment:
    return _window_regret(bench, "Theorem 3.1", "swa", policy, bound)


def wswa_regret(
    bench: Bench, policy: str = "wswa", bound: Callable[..., float] = theory.wswa_bound
) -> Experiment:
    return _window_regret(bench, "Corollary 3.1.1", "wswa", policy, bound)
