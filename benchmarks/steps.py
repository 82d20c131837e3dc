"""The cost of a whole simulated step, beside river's UCB in the same run.

Usage: python benchmarks/steps.py [POLICY...]
"""

import math
import sys
import time
import warnings

import numba
import numpy as np
from river import bandit

import rotting
from rotting._kernels.draws import normal, random_bits
from rotting.policies._catalogue import catalogue

REPEATS = 5
# How many times faster than river a step has to be.
TARGETS = {
    **dict.fromkeys(["swa", "wswa", "cto", "ucb1"], 150),
    **dict.fromkeys(["raw-ucb", "eff-raw-ucb", "eff-fewa", "raw-ucb-plus"], 35),
    "wear-ucb": 8,
    "fewa": 1,
    "fatigue": 3,
    "recency": 8,
}
USUAL_TARGET = 60
THOMPSON_ON_CLICKS_TARGET = 15


def seconds(work):
    started = time.thread_time()
    work()
    return time.thread_time() - started


def river_step():
    """Seconds for `pull` and `update` on ten arms. The rewards are drawn beforehand."""
    policy, arms = bandit.UCB(delta=1, seed=0), list(range(10))
    rewards = np.random.default_rng(0).normal(0.5, math.sqrt(0.2), 30_000).tolist()

    def play():
        for reward in rewards:
            policy.update(policy.pull(arms), reward)

    return seconds(play) / len(rewards)


def our_step(scenario, policy, steps, horizon):
    """Seconds for a step of `simulate` on one thread, with all its set-up shared out."""
    runs = max(1, steps // horizon)

    def play():
        rotting.simulate(scenario, policy, runs=runs, horizon=horizon, workers=1)

    return seconds(play) / (runs * horizon)


@numba.njit
def _sum_of_normals(count):
    total = 0.0
    for position in range(count):
        total += normal(random_bits(1, position))
    return total


def normal_draw():
    return min(seconds(lambda: _sum_of_normals(10**7)) for _ in range(REPEATS)) / 10**7


def report(label, scenario, policy, horizon, target):
    steps = 4_000_000 if target > 8 else 600_000
    # Taken in turns, so that both meet the same moods of the machine.
    pairs = [(river_step(), our_step(scenario, policy, steps, horizon)) for _ in range(REPEATS)]
    theirs, ours = np.min(pairs, axis=0)
    verdict = "" if theirs / ours >= target else "  MISSED"
    figures = f"{ours * 1e9:9.1f}{theirs * 1e9:10.0f}{theirs / ours:9.1f}"
    print(f"{label:18}{figures}{target:8}{verdict}", flush=True)


def main(policies):
    warnings.filterwarnings("ignore", "d-cto would explore")
    print(f"{'policy':18}{'ns':>9}{'river ns':>10}{'ratio':>9}{'target':>8}")
    for policy in policies:
        report(policy, "paper-av", policy, 30_000, TARGETS.get(policy, USUAL_TARGET))
    if "thompson" in policies:
        report("thompson on 0/1", "ads", "thompson", 200_000, THOMPSON_ON_CLICKS_TARGET)
    print(f"The floor, one normal draw: {normal_draw() * 1e9:.1f} ns")


if __name__ == "__main__":
    main(sys.argv[1:] or list(catalogue()))
