"""A stored bandit over a long life: its growth, its opening after an upgrade, and many people.

Usage: python -m benchmarks.live_stores [growth] [opening] [people] [window]
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import psutil

import rotting
from tests.live.driving import DAY, Clock, count, sql
from tests.postgres import Postgres

ARMS = [f"arm {number}" for number in range(10)]
BATCH = 10_000
TURNS, CALLS = 15, 100

_OPEN = """
import sys, time, rotting
rotting.Bandit(["a"], store=sys.argv[1], name="loads the steps").choose()
started = time.thread_time()
rotting.Bandit([], store=sys.argv[1])
print(time.thread_time() - started)
"""


def stores():
    with tempfile.TemporaryDirectory() as folder:
        yield "SQLite", str(Path(folder, "bandits.db"))
    with Postgres() as server:
        yield "PostgreSQL", server.emptied()


def size_of(store):
    if "://" not in store:
        return Path(store).stat().st_size
    sql(store, "VACUUM")  # Its own vacuum runs by the real clock, which the days here outrun.
    return sql(store, "SELECT pg_database_size(current_database())")[0][0]


def growth():
    print("500 decisions a day, half of them for people who never return, with keep_days=7")
    for kind, store in stores():
        clock, sizes = Clock(), []
        with rotting.Bandit(
            ARMS, policy="fatigue", store=store, keep_days=7, clock=clock
        ) as bandit:
            for day in range(1, 401):
                people = [*range(250), *(f"{day} {n}" for n in range(250))]
                made = bandit.choose_each({"person": p, "key": f"{day}/{p}"} for p in people)
                bandit.reward_many((decision.id, 1) for decision in made[::20])
                clock.now += DAY
                if day % 10 == 0:
                    sizes.append(size_of(store))
        every = ", ".join(f"{size / 1e6:.1f}" for size in sizes[9::10])
        print(f"  {kind}, every 100 days: {every} MB, and {count(store, 'people'):,} people")
        print(f"  Day 400 / day 300: {sizes[-1] / sizes[29]:.2f} (target: 1)")


def opening():
    print("The first opening of a bandit of a million decisions, on SQLite")
    with tempfile.TemporaryDirectory() as folder:
        store, copy = Path(folder, "bandits.db"), Path(folder, "rotting")
        with rotting.Bandit(ARMS, store=store, wait=1e-3) as bandit:
            for _ in range(1000):
                bandit.choose_many(1000)
        shutil.copytree(Path(rotting.__file__).parent, copy)
        for module in copy.rglob("*.py"):
            module.write_text(module.read_text("utf-8") + "# An edit.\n", "utf-8")

        def first_opening(source):
            command = [sys.executable, "-c", _OPEN, store]
            environment = os.environ | {"PYTHONPATH": str(source.parent)}
            return float(subprocess.check_output(command, env=environment))

        usual, edited = first_opening(Path(rotting.__file__).parent), first_opening(copy)
    print(f"  {usual * 1e3:.0f} ms, and {edited * 1e3:.0f} ms after an edit to every module")
    print(f"  After / usual: {edited / usual:.2f} (target: at most 2)")


def people():
    print("Single decisions, and resident memory, as people come")
    for kind, store in stores():
        clock, sizes = Clock(), {}
        with rotting.Bandit(ARMS, policy="fatigue", store=store, clock=clock) as bandit:
            for end in range(BATCH, 1_000_001, BATCH):
                bandit.choose_each({"person": person} for person in range(end - BATCH, end))
                clock.now += 600
                sizes[end] = psutil.Process().memory_info().rss / 1e6
            turns = [(_rate(bandit, None), _rate(bandit, end)) for _ in range(TURNS)]
        without, with_one = map(statistics.median, zip(*turns, strict=True))
        ratio = statistics.median(ours / plain for plain, ours in turns)
        print(f"  {kind}: {with_one:,.0f} a second with a person, {without:,.0f} without")
        print(f"  With / without: {ratio:.2f} (target: at least 0.5)")
        print(f"  {sizes[100_000]:.0f} MB at 100,000 people, {sizes[end]:.0f} MB at a million")


def window():
    print("Resident memory while all decisions wait, and 1% are rewarded an hour later")
    with tempfile.TemporaryDirectory() as folder:
        clock, sizes, unrewarded = Clock(), {}, deque()
        with rotting.Bandit(ARMS, store=Path(folder, "bandits.db"), clock=clock) as bandit:
            for end in range(BATCH, 20_000_001, BATCH):
                unrewarded.append([(each.id, 1) for each in bandit.choose_many(BATCH)[::100]])
                clock.now += 120
                if len(unrewarded) > 30:
                    bandit.reward_many(unrewarded.popleft())
                sizes[end] = psutil.Process().memory_info().rss / 1e6
            assert bandit.status().timed_out == 0
    print(f"  {sizes[2_000_000]:.0f} MB at two million, {sizes[end]:.0f} MB at twenty million")
    print(f"  Last / first: {sizes[end] / sizes[2_000_000]:.2f} (target: 1)")


def _rate(bandit, people):
    started = time.perf_counter()
    for _ in range(CALLS):
        bandit.choose(person=people and random.randrange(people))
    return CALLS / (time.perf_counter() - started)


if __name__ == "__main__":
    for measure in (growth, opening, people, window):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()
