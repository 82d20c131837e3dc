"""A live bandit with the default policy: its cost beside river's UCB, and its memory.

Usage: python benchmarks/live.py
"""

import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from river import bandit as river

import rotting

REPEATS = 7
ROUNDS = 30_000
DECISIONS = 10_000_000
ARMS = [f"arm {number}" for number in range(10)]
DRAWS = np.random.default_rng(0)
REWARDS = {
    "real rewards": DRAWS.normal(0.5, 0.45, ROUNDS).tolist(),
    "clicks": (DRAWS.random(ROUNDS) < 0.03).astype(int).tolist(),
}


def river_round(rewards):
    policy, started = river.UCB(delta=1, seed=0), time.thread_time()
    for reward in rewards:
        policy.update(policy.pull(ARMS), reward)
    return (time.thread_time() - started) / len(rewards)


def our_round(rewards):
    bandit, started = rotting.Bandit(ARMS, seed=0), time.thread_time()
    for reward in rewards:
        bandit.reward(bandit.choose().id, reward)
    return (time.thread_time() - started) / len(rewards)


def measure_speed():
    print(f"A choice and its reward, in memory, {len(ARMS)} arms")
    for label, rewards in REWARDS.items():
        # Taken in turns, so that both meet the same moods of the machine.
        pairs = [(river_round(rewards), our_round(rewards)) for _ in range(REPEATS)]
        theirs, ours = np.min(pairs, axis=0)
        print(
            f"  {label}: {ours * 1e6:.1f} µs, river's UCB {theirs * 1e6:.1f} µs. "
            f"Ours / river's: {ours / theirs:.2f} (target: at most 1)"
        )


def measure_memory():
    """The worst case: few rewards come, and a million decisions are always inside the wait."""
    print("Resident memory, without a store, with a reward for 3% of the decisions")
    now, sizes = 0.0, []
    bandit = rotting.Bandit(ARMS, seed=0, wait=1000, clock=lambda: now)
    clicks = itertools.cycle(REWARDS["clicks"])
    for fifth in range(1, 6):
        for _ in range(DECISIONS // 5):
            now += 0.001
            decision = bandit.choose()
            if next(clicks):
                bandit.reward(decision.id, 1)
        sizes.append(psutil.Process().memory_info().rss / 1e6)
        print(f"  {fifth * DECISIONS // 5:>10,} decisions: {sizes[-1]:.0f} MB")
    print(f"  Last / first: {sizes[-1] / sizes[0]:.2f} (target: flat, so 1)")


def measure_reopening():
    print("Opening a bandit on SQLite")
    with tempfile.TemporaryDirectory() as folder:
        store, seconds = Path(folder, "bandits.db"), []
        for batches in (10, 990):
            with rotting.Bandit(ARMS, store=store, wait=1e-3) as bandit:
                for _ in range(batches):
                    bandit.choose_many(1000)
                decisions = bandit.status().decisions
            started = time.thread_time()
            rotting.Bandit(ARMS, store=store).close()
            seconds.append(time.thread_time() - started)
            print(f"  {decisions:>10,} decisions: {seconds[-1] * 1e3:.0f} ms")
        print(f"  The file holds {store.stat().st_size / decisions:.0f} bytes for each decision")


if __name__ == "__main__":
    measure_speed()
    measure_memory()
    measure_reopening()
