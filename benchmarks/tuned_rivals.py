"""The rivals of wear-ucb at their defaults and tuned, on each suite.

Usage: python benchmarks/tuned_rivals.py [RUNS]

One setting has to serve a whole suite. It is picked on a quarter as many other runs.
"""

import sys

import numpy as np

import rotting
from rotting._simulation.built_in import SUITE
from rotting._simulation.restless import SECOND_SUITE

ALPHAS = [0.06, 0.25, 1]
GRIDS = {
    "raw-ucb": {"alpha": [0.35, 0.5, 0.7, 1, 1.4]},
    "raw-ucb-plus": {"alpha": [0.5, 1, 1.4, 2]},
    "wswa": {"alpha": [0.02, 0.06, 0.2], "keep_history": [True]},
    "sw-ucb": {"alpha": ALPHAS, "window": [250, 1000, 4000, 16000]},
    "ducb": {"alpha": ALPHAS, "gamma": [0.99, 0.999, 0.9999]},
    "discounted-thompson": {"gamma": [0.99, 0.999, 0.9999]},
    "glr-klucb": {"explore": [0.02, 0.2, 1]},
    "exp3-s": {"explore": [1, 3, 10]},
}


def compare(suite, runs):
    def regret(policy):
        played = [rotting.simulate(each, policy, runs=runs, seed=1, workers=1) for each in suite]
        return np.exp(np.log([result.regret[policy].mean() for result in played]).mean())

    reference = regret("raw-ucb")
    print("| Policy | At its defaults | Tuned | With |\n|---|--:|--:|---|")
    print(f"| `wear-ucb` | {regret('wear-ucb') / reference:.2f} | | |")
    for policy, grid in GRIDS.items():
        best = rotting.tune(suite, policy, grid, runs=max(1, runs // 4), seed=2, workers=1).best
        ratios = " | ".join(f"{regret(each) / reference:.2f}" for each in (policy, best))
        print(f"| `{policy}` | {ratios} | `{best.partition(':')[2]}` |", flush=True)


if __name__ == "__main__":
    for suite in (SUITE, SECOND_SUITE):
        compare(suite, int(sys.argv[1]) if sys.argv[1:] else 12)
