"""How often an arm that has lost half its rate is called worn, and how often a steady one is.

Usage: python -m benchmarks.worn_arms [POLICY] [RUNS]

The weights in `_wear_ucb/estimates.py` were fitted on other problems of these kinds.
"""

import sys

import numpy as np

import rotting
from benchmarks import fault_family as faults
from benchmarks.wear_families import log_uniform
from rotting.policies._catalogue import catalogue

KINDS = (
    "a sudden fall",
    "a recent fall",
    "a slow fall",
    "steady arms",
    "steady arms under a swing",
)
FROM_67_TO_27 = rotting.Scenario(
    [rotting.Step(start=0.67, floor=0.27, pulls=1000), *faults.steady(0.5, 0.4)],
    horizon=5000,
    noise=rotting.Bernoulli(),
)


def problem(kind: str, number: int) -> rotting.Scenario:
    """Two to six arms, with clicks or Gaussian noise. Only the first may fall, by half or more."""
    generator = np.random.default_rng([10, number])
    others, clicks = generator.integers(1, 6), generator.random() < 0.6
    top = log_uniform(generator, 0.05, 0.7) if clicks else 1.0
    noise = rotting.Bernoulli() if clicks else rotting.Gaussian(log_uniform(generator, 0.2, 1.5))
    life = round(log_uniform(generator, 100, 1500) * (1 / top if clicks else 3))
    horizon, changes = 3 * life + 5000, []
    first, highest = rotting.Constant(top), 0.95
    if kind == "a recent fall":
        life, horizon = 3 * life, round(4.2 * life) + 1000
    if kind in ("a sudden fall", "a recent fall"):
        floor = top * generator.uniform(0.4, 0.5)
        first, highest = rotting.Step(start=top, floor=floor, pulls=life), 0.8
    elif kind == "a slow fall":
        first, highest = rotting.Exponential(start=top, floor=0.3 * top, half_life=life / 2), 0.5
    elif kind == "steady arms under a swing":
        period, size = horizon * log_uniform(generator, 0.1, 1), generator.uniform(0.2, 0.4)
        changes = [rotting.Swing(period=period, size=size, peak=period * generator.random())]
    arms = [first, *faults.steady(*top * generator.uniform(0.3, highest, others))]
    return rotting.Scenario(arms, horizon=horizon, noise=noise, changes=changes)


def main(name: str = "wear-ucb", runs: int = 300) -> None:
    policy, runs = catalogue()[name](), int(runs)
    called = faults.called_wear(FROM_67_TO_27, policy, runs=runs, every=5000, seed=1)
    print(f"Clicks fall from 67% to 27%: called worn in {called.mean():.1%} of {runs} runs")
    for kind in KINDS:
        checks, called = 1 if "fall" in kind else 8, []
        for number in range(runs):
            scenario = problem(kind, number)
            every = scenario.horizon // checks
            called.append(faults.called_wear(scenario, policy, runs=1, every=every, seed=number))
        print(f"{kind}: {np.mean(called):.1%} of {np.size(called):,} checks", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
