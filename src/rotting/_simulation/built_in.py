"""The built-in scenarios: those of the papers, three more of wear, and the second suite."""

import math
from functools import cache, partial

import numpy as np
from numpy.random import Generator

from rotting._curves import Constant, Curve, Exponential, Linear, PowerLaw, Step
from rotting._noise import Bernoulli, Gaussian
from rotting._simulation.audiences.audience import ad_wear
from rotting._simulation.audiences.built_in import built_in_audiences
from rotting._simulation.environment import Environment
from rotting._simulation.restless import restless_scenarios
from rotting._simulation.scenario import Scenario

SUITE = (
    "paper-np",
    "paper-av",
    "paper-anv",
    "drop-small",
    "drop-medium",
    "drop-large",
    "ten-drops",
    "steady",
    "linear",
    "ads",
)

_PAPER_THETAS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
_PAPER_NOISE = Gaussian(math.sqrt(0.2))
_PAPER_HORIZON = 30_000


def _vanishing(family: list[PowerLaw], generator: Generator) -> list[Curve]:
    return [family[choice] for choice in generator.integers(len(family), size=10).tolist()]


def _non_vanishing(family: list[PowerLaw], generator: Generator) -> list[Curve]:
    thetas = generator.choice([curve.theta for curve in family], 10).tolist()
    offsets = generator.uniform(0, 0.5, 10).tolist()
    return [
        PowerLaw(theta, offset=offset, plateau=family[0].plateau)
        for theta, offset in zip(thetas, offsets, strict=True)
    ]


def _power_laws(name: str, description: str, *, plateau: int | None, vanishing: bool) -> Scenario:
    family = [PowerLaw(theta, plateau=plateau) for theta in _PAPER_THETAS]
    return Scenario(
        partial(_vanishing if vanishing else _non_vanishing, family),
        horizon=_PAPER_HORIZON,
        noise=_PAPER_NOISE,
        curves=family,
        name=name,
        description=description,
    )


def drop(size: float, name: str) -> Scenario:
    """The two-arm problem of Seznec and others (2019)."""
    return Scenario(
        [Constant(0), Step(start=size / 2, floor=-size / 2, pulls=2_500)],
        horizon=10_000,
        noise=Gaussian(1),
        name=name,
        description=f"One arm stays at 0; the other drops past it by {size:.3g}",
    )


def _steady(generator: Generator) -> list[Curve]:
    return [Constant(level) for level in generator.uniform(0, 1, 10).tolist()]


def _linear(generator: Generator) -> list[Curve]:
    return [
        Linear(start=generator.uniform(0.5, 1), pulls=generator.uniform(2_000, 20_000))
        for _ in range(10)
    ]


def _ad(generator: Generator) -> Curve:
    rate = generator.uniform(0.02, 0.08)
    kept, half_life = ad_wear(generator)
    return Exponential(start=rate, floor=rate * kept, half_life=half_life)


def _ads(generator: Generator) -> list[Curve]:
    return [_ad(generator) for _ in range(8)]


@cache
def built_in_scenarios() -> dict[str, Environment]:
    gaps = (0.001 * 10 ** (np.arange(9) / 2)).tolist()
    scenarios = [
        Scenario(
            [Constant(0.5), Step(start=1, floor=0.4, pulls=7_500)],
            horizon=_PAPER_HORIZON,
            noise=_PAPER_NOISE,
            name="paper-np",
            description="One arm stays at 0.5; the other drops from 1 to 0.4",
        ),
        _power_laws(
            "paper-av", "Power laws with plateaus, fading to 0", plateau=100, vanishing=True
        ),
        _power_laws(
            "paper-anv", "Power laws with plateaus, plus constants", plateau=100, vanishing=False
        ),
        drop(0.2, "drop-small"),
        drop(1, "drop-medium"),
        drop(4, "drop-large"),
        Scenario(
            [Constant(0), *(Step(start=gap, floor=-gap, pulls=1_000) for gap in gaps)],
            horizon=25_000,
            noise=Gaussian(1),
            name="ten-drops",
            description="Nine drops from tiny to huge, and an arm that stays at 0",
        ),
        Scenario(
            _steady, horizon=20_000, noise=Gaussian(1), name="steady", description="No wear at all"
        ),
        Scenario(
            _linear,
            horizon=20_000,
            noise=Gaussian(0.5),
            name="linear",
            description="Straight lines down to 0",
        ),
        Scenario(
            _ads,
            horizon=200_000,
            noise=Bernoulli(),
            name="ads",
            description="Click rates of 2 to 8% that fade to a floor",
        ),
        _power_laws("power-law", "Smooth power laws plus constants", plateau=None, vanishing=False),
        *restless_scenarios(_ads),
    ]
    return {scenario.name: scenario for scenario in [*scenarios, *built_in_audiences()]}
