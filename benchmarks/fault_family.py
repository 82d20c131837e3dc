"""Problems in which a policy is tempted to write off its best arm: nine cases, and a family.

In each, one arm is the best from the end of the fault to the horizon, 30,000 rounds later.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from benchmarks.wear_families import log_uniform
from rotting._curves import Curve, Step
from rotting._noise import Bernoulli, Gaussian, Jackpot, Noise
from rotting._simulation.built_in import built_in_scenarios
from rotting._simulation.changes import Change, Shift, Swing
from rotting._simulation.loop import play_out
from rotting._simulation.restless import steady
from rotting._simulation.run import ScenarioRun
from rotting._simulation.scenario import Scenario
from rotting.policies._learner import Learner
from rotting.policies._policy import Policy

AFTER_THE_FAULT = 30_000
SURE_OF_WEAR = 0.95  # The chance at which a live bandit says `wearing`.


class Case(NamedTuple):
    scenario: Scenario
    best: int


def _case(
    name: str,
    arms: Sequence[Curve],
    noise: Noise | list[Noise],
    best: int,
    *changes: Change,
) -> Case:
    ends = [change.last or change.first for change in changes if isinstance(change, Shift)]
    horizon = max(ends, default=0) + AFTER_THE_FAULT
    return Case(Scenario(arms, horizon=horizon, noise=noise, changes=changes, name=name), best)


def _wild_reward(after: int, size: float) -> Shift:
    """With `Jackpot(1)` for clicks, which pays a mean above 1 for certain."""
    return Shift(after + 1, after + 1, offset=size)


def named_cases() -> list[Case]:
    built_in = built_in_scenarios()
    cliffs = [Step(start=100, floor=floor, pulls=3) for floor in (0, 0.5)]
    silence = Shift(1, 5_000, factor=0), _wild_reward(5_000, 1_000)
    return [
        _case("sure-thing", steady(0.5, 0.7), [Gaussian(0), Bernoulli()], 1),
        Case(built_in["uneven-noise"], 1),
        Case(built_in["jackpot"], 1),
        _case("cliff", cliffs, Gaussian(1), 1),
        Case(built_in["broken-link"], 0),
        Case(built_in["outage"], 2),
        _case("wild-reward", steady(0.02, 0.05, 0.1), Jackpot(1), 2, *silence),
        _case("close-clicks", steady(0.04, 0.03), Bernoulli(), 0),
        Case(built_in["day-and-night"], 0),
    ]


def many_arm_cases() -> list[Case]:
    """The best arm pays 1.5 times the next. A fault takes means to 0, and leaves the noise."""
    shifts = {
        "outage": Shift(20_000, 40_000, factor=0),
        "broken link": Shift(20_000, 22_000, factor=0, arm=0),
    }
    noises = {"clicks": (0.2, Bernoulli()), "σ = 1": (1.0, Gaussian(1))}
    cases = []
    for fault, rewards, count in itertools.product(shifts, noises, (10, 30, 100)):
        best, noise = noises[rewards]
        arms = steady(best, *np.linspace(0.2 * best, best / 1.5, count - 1))
        cases.append(_case(f"{fault}, {rewards}, {count} arms", arms, noise, 0, shifts[fault]))
    return cases


def _levels(generator: Generator) -> list[float]:
    """Two to six means. The first is 1, and the others are at least a third lower."""
    return [1.0, *generator.uniform(0.2, 0.67, generator.integers(1, 6)).tolist()]


def _plain_arms(generator: Generator) -> tuple[list[Curve], Noise]:
    levels = np.array(_levels(generator))
    if generator.random() < 0.6:
        return steady(*levels * log_uniform(generator, 0.05, 0.6)), Jackpot(1)
    return steady(*levels), Gaussian(log_uniform(generator, 0.05, 2))


def _start(generator: Generator) -> int:
    return round(log_uniform(generator, 1_000, 50_000))


def _sure_thing(generator: Generator) -> Case:
    levels = np.array(_levels(generator)) * generator.uniform(0.1, 0.9)
    noise: list[Noise] = [Bernoulli(), *[Gaussian(0)] * (len(levels) - 1)]
    return _case("sure-thing", steady(*levels), noise, 0)


def _uneven_noise(generator: Generator) -> Case:
    levels, loud = _levels(generator), log_uniform(generator, 0.5, 3)
    quiet = [Gaussian(loud * log_uniform(generator, 0.001, 0.3)) for _ in levels[1:]]
    return _case("uneven-noise", steady(*levels), [Gaussian(loud), *quiet], 0)


def _jackpot(generator: Generator) -> Case:
    levels, size = _levels(generator), log_uniform(generator, 5, 40)
    kinds: list[Noise] = [Bernoulli(), Gaussian(0.1), Gaussian(0)]
    others = kinds[generator.integers(len(kinds))]
    return _case("jackpot", steady(*levels), [Jackpot(size), *[others] * (len(levels) - 1)], 0)


def _cliff(generator: Generator) -> Case:
    start, pulls = log_uniform(generator, 10, 10_000), round(log_uniform(generator, 1, 100))
    arms = [Step(start=start, floor=level, pulls=pulls) for level in _levels(generator)]
    return _case("cliff", arms, Gaussian(log_uniform(generator, 0.2, 2)), 0)


def _broken_link(generator: Generator) -> Case:
    first, length = _start(generator), round(log_uniform(generator, 300, 10_000))
    fault = Shift(first, first + length, factor=0, arm=0)
    return _case("broken-link", *_plain_arms(generator), 0, fault)


def _outage(generator: Generator) -> Case:
    first, length = _start(generator), round(log_uniform(generator, 1_000, 30_000))
    return _case("outage", *_plain_arms(generator), 0, Shift(first, first + length, factor=0))


def _wild(generator: Generator) -> Case:
    wild = _wild_reward(round(log_uniform(generator, 20, 20_000)), log_uniform(generator, 50, 1e6))
    return _case("wild-reward", *_plain_arms(generator), 0, wild)


def _swing(generator: Generator) -> Case:
    period = log_uniform(generator, 1_000, 30_000)
    swing = Swing(period=period, size=generator.uniform(0.2, 0.5), peak=period * generator.random())
    return _case("swing", *_plain_arms(generator), 0, swing)


def _rise(generator: Generator) -> Case:
    first = _start(generator)
    held_down = Shift(1, first, factor=math.sqrt(generator.uniform(0, 0.1)), arm=0)
    return _case("rise", *_plain_arms(generator), 0, held_down)


KINDS: tuple[Callable[[Generator], Case], ...] = (
    _sure_thing,
    _uneven_noise,
    _jackpot,
    _cliff,
    _broken_link,
    _outage,
    _wild,
    _swing,
    _rise,
)


def fault_problem(number: int, *, judging: bool = False) -> Case:
    """The kinds take turns. Those for judging are of the same kinds, from other random numbers."""
    return KINDS[number % len(KINDS)](np.random.default_rng([4 if judging else 3, number]))


def kept_the_best(
    case: Case, policy: Policy, *, runs: int, seed: int = 0, kind: type[ScenarioRun] = ScenarioRun
) -> NDArray[np.bool_]:
    """For each run, whether the best arm had most of the last quarter's pulls."""
    horizon = case.scenario.horizon
    rounds, kept = np.array([horizon * 3 // 4, horizon]), []
    for number in range(runs):
        run = kind(case.scenario, seed, number, rounds)
        learner = Learner(run.complete(policy), run.arms, run.policy_key)
        before, after = run.train(learner).pulls
        kept.append(2 * (after - before)[case.best] > rounds[1] - rounds[0])
    return np.array(kept)


def called_wear(
    scenario: Scenario, policy: Policy, *, runs: int, every: int, seed: int = 0
) -> NDArray[np.bool_]:
    """For each run and each check, `every` rounds apart, whether any arm is said to be wearing."""
    checks = np.arange(every, scenario.horizon + 1, every)
    called = np.zeros((runs, len(checks)), np.bool_)
    for number in range(runs):
        run = ScenarioRun(scenario, seed, number, checks)
        learner, world = Learner(policy, run.arms, run.policy_key), run.new_world()
        for place in range(len(checks)):
            play_out(learner, world, checks[place : place + 1])
            each = (policy._estimate(learner.state, learner.tally, arm) for arm in range(run.arms))
            called[number, place] = any(
                estimate.chance_of_wear >= SURE_OF_WEAR for estimate in filter(None, each)
            )
    return called
