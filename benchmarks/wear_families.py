"""Two families of problems of wear: one to tune policies on, and one to judge them by.

They share no wearing shape, and draw their levels, lifetimes and noise differently. Tuning on the
judging family would leave nothing to judge by.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from rotting._curves import Floats, Table
from rotting._noise import Bernoulli, Gaussian, Noise
from rotting._simulation.scenario import Scenario

# The share of its loss that an arm has suffered at each age, which is pulls over lifetime.
Shape = Callable[[Floats, Generator], Floats]


def log_uniform(generator: Generator, low: float, high: float) -> float:
    return math.exp(generator.uniform(math.log(low), math.log(high)))


def _logistic(age: Floats, generator: Generator) -> Floats:
    return np.asarray((1 + np.tanh(generator.uniform(1.5, 8) * (age - 1))) / 2)


def _bell(age: Floats, generator: Generator) -> Floats:
    return 1 - np.exp(-(age**2))


def _logarithm(age: Floats, generator: Generator) -> Floats:
    return np.minimum(1, np.log1p(20 * age) / math.log(200))


def _stairs(age: Floats, generator: Generator) -> Floats:
    steps = int(generator.integers(3, 9))
    return np.minimum(1, np.floor(age * steps / 2) / steps)


def _many_falls(age: Floats, generator: Generator) -> Floats:
    falls = int(generator.integers(10, 60))
    losses = np.cumsum([0, *generator.dirichlet([1] * falls)])
    return np.asarray(losses[np.searchsorted(np.sort(generator.uniform(0, 3, falls)), age)])


def _hold_then_fade(age: Floats, generator: Generator) -> Floats:
    return 1 - np.exp(-generator.uniform(1, 5) * np.maximum(0, age - 0.6))


def _arch(age: Floats, generator: Generator) -> Floats:
    return np.minimum(1, (age / 1.5) ** generator.uniform(2, 4))


def _root(age: Floats, generator: Generator) -> Floats:
    return np.minimum(1, np.sqrt(age / 3))


def _exponential(age: Floats, generator: Generator) -> Floats:
    return 1 - np.exp(-age)


def _power_law(age: Floats, generator: Generator) -> Floats:
    return 1 - (1 + log_uniform(generator, 3, 100) * age) ** -generator.uniform(0.1, 1)


def _line(age: Floats, generator: Generator) -> Floats:
    return np.minimum(1, age / 2)


def _step(age: Floats, generator: Generator) -> Floats:
    return (age > 1).astype(np.float64)


def _broken_line(age: Floats, generator: Generator) -> Floats:
    knots = np.cumsum([0, *generator.exponential(0.6, 4)])
    return np.asarray(np.interp(age, knots, np.cumsum([0, *generator.dirichlet([0.4] * 4)])))


def _shocks(age: Floats, generator: Generator) -> Floats:
    losses = np.cumsum([0, *generator.dirichlet([1] * 3)])
    return np.asarray(losses[np.searchsorted(np.sort(generator.uniform(0, 3, 3)), age)])


def _meander(age: Floats, generator: Generator) -> Floats:
    """The speed of wear drifts at random, and dies away in the end."""
    ages = np.linspace(0, 8, 400)
    log_speed = np.interp(ages, np.linspace(0, 8, 13), generator.normal(0, 1.5, 13)) - ages
    losses = np.cumsum([0, *np.exp(log_speed[1:])])
    return np.asarray(np.interp(age, ages, losses / losses[-1]))


_JUDGING: tuple[Shape, ...] = (
    _logistic,
    _bell,
    _logarithm,
    _stairs,
    _many_falls,
    _hold_then_fade,
    _arch,
    _root,
)
_TUNING: tuple[Shape, ...] = (
    _exponential,
    _power_law,
    _line,
    _step,
    _broken_line,
    _shocks,
    _meander,
)


def judging_problem(number: int) -> Scenario:
    generator = np.random.default_rng([5, number])
    few = generator.random() < 0.5
    arms = int(generator.integers(2, 8)) if few else round(log_uniform(generator, 8, 100))
    horizon = _horizon(generator, arms)
    starts = generator.beta(3, 2, arms)
    losses = starts * generator.uniform(0.2, 1, arms) * (generator.random(arms) > 0.2)
    lifetimes = log_uniform(generator, 0.2, 2) * generator.lognormal(0, 0.6, arms)
    means = _means(generator, _JUDGING, horizon, starts, losses, lifetimes)
    if generator.random() < 0.3:
        rate = log_uniform(generator, 0.03, 1)
        return _problem(f"judging-{number}", [rate * row for row in means], horizon, Bernoulli())
    scale, offset = log_uniform(generator, 0.01, 100), generator.normal(0, 10)
    noise = Gaussian(scale * log_uniform(generator, 0.05, 2))
    return _problem(f"judging-{number}", [offset + scale * row for row in means], horizon, noise)


def tuning_problem(number: int) -> Scenario:
    generator = np.random.default_rng([2, number])
    arms = round(log_uniform(generator, 2, 100))
    horizon = _horizon(generator, arms)
    starts = 1 - generator.choice([0.1, 0.5, 0.9]) * generator.random(arms) ** generator.choice(
        [0.3, 1, 1]
    )
    wearing = generator.random(arms) < generator.choice([0, 0.5, 0.8, 1], p=[0.1, 0.2, 0.3, 0.4])
    losses = starts * generator.uniform(generator.uniform(0, 0.8), 1, arms) * wearing
    spread = generator.uniform(0.2, 1.5)
    lifetimes = log_uniform(generator, 0.1, 3) * np.exp(generator.uniform(-spread, spread, arms))
    means = _means(generator, _TUNING, horizon, starts, losses, lifetimes)
    if generator.random() < 0.3:
        rate = log_uniform(generator, 0.01, 1)
        return _problem(f"tuning-{number}", [rate * row for row in means], horizon, Bernoulli())
    return _problem(f"tuning-{number}", means, horizon, Gaussian(log_uniform(generator, 0.03, 3)))


def _horizon(generator: Generator, arms: int) -> int:
    return round(log_uniform(generator, max(500, 20 * arms), 200_000))


def _means(
    generator: Generator,
    shapes: tuple[Shape, ...],
    horizon: int,
    starts: Floats,
    losses: Floats,
    lifetimes: Floats,
) -> list[Floats]:
    """Lifetimes are in even shares of the horizon. Two problems in three have a single shape."""
    arms = len(starts)
    kinds = generator.integers(len(shapes), size=arms)
    if generator.random() < 2 / 3:
        kinds[:] = kinds[0]
    share = horizon / arms
    # An arm stays level after 20 shares, which keeps the tables of many arms small.
    pulls = np.arange(min(horizon, round(20 * share)), dtype=np.float64)
    return [
        np.maximum(0, start - loss * shapes[kind](pulls / (lifetime * share), generator))
        for start, loss, lifetime, kind in zip(starts, losses, lifetimes, kinds, strict=True)
    ]


def _problem(name: str, means: list[Floats], horizon: int, noise: Noise) -> Scenario:
    arms = [Table(np.minimum.accumulate(row)) for row in means]
    return Scenario(arms, horizon=horizon, noise=noise, name=name)
