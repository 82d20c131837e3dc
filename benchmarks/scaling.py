"""How the simulator's cost grows with threads, horizon, arms and runs.

Usage: python benchmarks/scaling.py
"""

import time
import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from steps import our_step

import rotting
from rotting.policies._catalogue import catalogue

REPEATS = 15


@numba.njit(nogil=True)
def _plain_loop(count):
    total = 0.0
    for number in range(1, count):
        total += np.log(number)
    return total


def plain_loops(workers):
    with ThreadPoolExecutor(workers) as threads:
        list(threads.map(_plain_loop, [20_000_000] * 8))


def study(workers):
    rotting.simulate("paper-av", ["wswa", "cto", "ucb1"], runs=400, workers=workers)


def wall_seconds(work, workers):
    started = time.perf_counter()
    work(workers)
    return time.perf_counter() - started


def threads():
    cases = [(work, workers) for work in (plain_loops, study) for workers in (1, 2)]
    seconds = np.array([[wall_seconds(*case) for case in cases] for _ in range(REPEATS)])
    # A shared machine's speed drifts, so each gain is between timings taken side by side.
    gains = seconds[:, ::2] / seconds[:, 1::2]
    plain, ours = np.median(gains, axis=0)
    print(
        f"Two threads speed a plain loop up {plain:.2f} times, and the simulator {ours:.2f} times: "
        f"{ours / plain:.0%} of that (target 85%)"
    )
    for name, each in zip(("plain loop", "simulator"), gains.T, strict=True):
        print(f"  The {name}'s {REPEATS} gains range from {each.min():.2f} to {each.max():.2f}")


def step_ratio(policy, small, large, steps):
    """A step's cost on the large (scenario, horizon) over that on the small one."""
    times = [
        [our_step(scenario, policy, steps, horizon) for scenario, horizon in (small, large)]
        for _ in range(3)
    ]
    on_small, on_large = np.min(times, axis=0)
    return on_large / on_small


def horizons():
    print("Time for 300,000 rounds of paper-av over that for 30,000 (target 13, but for fewa):")
    for policy in catalogue():
        ratio = step_ratio(policy, ("paper-av", 30_000), ("paper-av", 300_000), 1_200_000)
        print(f"  {policy:14}{10 * ratio:6.1f}", flush=True)


def many_arms(count):
    thetas = np.random.default_rng(0).uniform(0.1, 0.4, count)
    arms = [rotting.PowerLaw(theta, plateau=100) for theta in thetas]
    return rotting.Scenario(arms, horizon=300_000, noise=rotting.Gaussian(0.2**0.5)), 300_000


def arms():
    print("A step at 1,000 arms over a step at 10 (target 20):")
    for policy in ("wswa", "raw-ucb", "wear-ucb"):
        print(f"  {policy:14}{step_ratio(policy, many_arms(10), many_arms(1000), 600_000):6.1f}")


def peak_bytes(runs, horizon):
    tracemalloc.start()
    rotting.simulate("paper-av", "ucb1", runs=runs, horizon=horizon, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def memory():
    ratio = peak_bytes(160, 300_000) / peak_bytes(16, 30_000)
    print(f"Peak memory with 10 times the runs and 10 times the horizon: {ratio:.1f} times")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "d-cto would explore")
    threads()
    horizons()
    arms()
    memory()
