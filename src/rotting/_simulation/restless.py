"""The second suite: uneven noise, rare large rewards, and means that change with time."""

import numpy as np

from rotting._curves import Constant, Curve
from rotting._noise import Bernoulli, Gaussian, Jackpot
from rotting._simulation.changes import Drift, Shift, Swing
from rotting._simulation.scenario import DrawArms, Scenario

SECOND_SUITE = (
    "uneven-noise",
    "jackpot",
    "broken-link",
    "outage",
    "late-bloomer",
    "switching",
    "waves",
    "ageing",
    "day-and-night",
    "ads-market",
)


def steady(*levels: float) -> list[Curve]:
    return [Constant(level) for level in levels]


def restless_scenarios(ads: DrawArms) -> list[Scenario]:
    market = np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.04, 41)))
    return [
        Scenario(
            steady(0.5, 1),
            horizon=30_000,
            noise=[Gaussian(0.01), Gaussian(1)],
            name="uneven-noise",
            description="The better arm has 100 times the noise of the other",
        ),
        Scenario(
            steady(0.5, 1),
            horizon=30_000,
            noise=[Bernoulli(), Jackpot(20)],
            name="jackpot",
            description="1 half the time, against 20 one time in twenty",
        ),
        Scenario(
            steady(0.05, 0.03, 0.02),
            horizon=52_000,
            noise=Bernoulli(),
            changes=[Shift(20_001, 22_000, factor=0, arm=0)],
            name="broken-link",
            description="The best arm earns nothing for 2,000 rounds",
        ),
        Scenario(
            steady(0.02, 0.05, 0.1),
            horizon=70_000,
            noise=Bernoulli(),
            changes=[Shift(20_001, 40_000, factor=0)],
            name="outage",
            description="All rewards are lost for 20,000 rounds",
        ),
        Scenario(
            steady(0.6, 0.5, 0.4, 0.3, 0.2),
            horizon=40_000,
            noise=Gaussian(0.5),
            changes=[Shift(10_001, offset=0.6, arm=4)],
            name="late-bloomer",
            description="The worst arm becomes the best while it rests",
        ),
        Scenario(
            steady(0.5, 0.3, 0.4),
            horizon=10_000,
            noise=Bernoulli(),
            changes=[Shift(3_000, 4_999, offset=0.5, arm=2)],
            name="switching",
            description="One arm leaps past the best for 2,000 rounds",
        ),
        Scenario(
            steady(0.5, 0.5, 0.5),
            horizon=30_000,
            noise=Bernoulli(),
            changes=[Swing(period=15_000, size=0.6, peak=5_000 * arm, arm=arm) for arm in range(3)],
            name="waves",
            description="Each arm rises and falls in a wave of its own",
        ),
        Scenario(
            steady(1, 0.9, 0.8, 0.7, 0.6),
            horizon=30_000,
            noise=Gaussian(0.5),
            changes=[Drift([1, 0.2 * arm], every=30_000, arm=arm) for arm in range(5)],
            name="ageing",
            description="Arms fade with time, not with pulls, and the best the fastest",
        ),
        Scenario(
            steady(0.05, 0.04, 0.035, 0.03, 0.02),
            horizon=96_000,
            noise=Bernoulli(),
            changes=[Swing(period=24_000, size=0.35)],
            name="day-and-night",
            description="Nothing wears, and all arms swing by 35% each day",
        ),
        Scenario(
            ads,
            horizon=200_000,
            noise=Bernoulli(),
            changes=[Swing(period=6_000, size=0.35), Drift(market.tolist(), every=5_000)],
            name="ads-market",
            description="The wear of ads, under a daily swing and a drifting market",
        ),
    ]
