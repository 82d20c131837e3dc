"""`choose_table` on simulated people, with ten arms, caps, a holdout and two fields of context.

Usage: python -m benchmarks.table_send [speed | growth | beside | workers] [PEOPLE]

Each timed send is a second day's: the people have rows, and the first day's decisions are learned
in it. PostgreSQL is the tests' own server, which does not wait for the disk.
"""

import itertools
import multiprocessing
import random
import resource
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
from sqlalchemy import Engine, event

import rotting
from benchmarks.live_people import arms, their_time, visits
from benchmarks.live_send import SENDS, seconds
from tests.live.driving import DAY, Clock
from tests.postgres import Postgres

SPAWN = multiprocessing.get_context("spawn")
DEVICES = ["phone", "tablet", "desktop"]


def audience(folder, people):
    if not (path := Path(folder, f"{people}.parquet")).exists():
        number = pl.int_range(people)
        pl.LazyFrame().select(
            person=pl.format("u{}", number),
            device=(number % 3).replace_strict(range(3), DEVICES),
            second=(number % 8).replace_strict(range(8), list("abcdefgh")),
        ).sink_parquet(path)
    return path


def opened(store, name, day):
    clock = Clock()
    clock.now += day * DAY
    return rotting.Bandit(arms(10), store=store, name=name, seed=0, clock=clock, **SENDS["capped"])


def first_day(store, name, folder, people):
    """One in twenty clicks. Returns the seconds that each click took to report."""
    bandit, out = opened(store, name, 0), Path(folder, "first.parquet")
    bandit.choose_table(audience(folder, people), key="0", out=out)
    clicks = pl.scan_parquet(out).select("id", reward=1).gather_every(20).collect()
    started = time.perf_counter()
    opened(store, name, 0.1).reward_table(clicks)
    return (time.perf_counter() - started) / clicks.height


def send(bandit, folder, people, **options):
    out = Path(folder, "answers.parquet")
    bandit.choose_table(audience(folder, people), key="1", out=out, **options)


def cpu_seconds(store, work):
    """This process's, that of the child which reads the file, and the database's."""

    def of_children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, started = of_children(), time.process_time()
    own = seconds(store, work) if "://" in store else (work(), time.process_time() - started)[1]
    return own + of_children() - before


def speed(postgres, folder, people):
    traffic = list(visits(random.Random(0), numeric=False))
    for kind, store in {"SQLite": f"{folder}/speed.db", "PostgreSQL": postgres}.items():
        click = first_day(store, "speed", folder, people)
        bandit, theirs = opened(store, "speed", 1), their_time(traffic, 10)
        ours = cpu_seconds(store, lambda b=bandit: send(b, folder, people, workers=1)) / people
        theirs = min(theirs, their_time(traffic, 10))
        print(f"{kind}: {ours * 1e6:.1f} µs of CPU a person, and {click * 1e6:.0f} µs a click")
        print(f"  Over Vowpal Wabbit's {theirs * 1e6:.0f} µs: {ours / theirs:.2f} (target: 0.25)")
    items = [
        {"person": row.pop("person"), "key": str(number), "context": row}
        for number, row in enumerate(
            pl.read_parquet(audience(folder, people), n_rows=30_000).to_dicts()
        )
    ]
    batches = [items[first : first + 10_000] for first in range(0, len(items), 10_000)]
    each = opened(postgres, "each", 0)
    theirs = seconds(postgres, lambda: list(map(each.choose_each, batches))) / len(items)
    print(f"  {theirs / ours:.1f} times the rate of choose_each, at {theirs * 1e6:.0f} µs")


def _time_and_memory(store, folder, people):
    bandit = opened(store, str(people), 1)
    bandit.choose_table(pl.DataFrame({"person": ["the first"]}), key="to load the steps")
    spent = cpu_seconds(store, lambda: send(bandit, folder, people, workers=1))
    peak = next(
        line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line
    )
    return spent, int(peak.split()[1]) / 1000


def growth(postgres, folder, people):
    """These are first days, each in a process of its own."""
    found = []
    for size in (people, 10 * people):
        audience(folder, size)
        with ProcessPoolExecutor(1, SPAWN) as process:
            found.append(process.submit(_time_and_memory, postgres, folder, size).result())
        print(f"{size:,} people: {found[-1][0]:.1f} s of CPU, in {found[-1][1]:.0f} MB", flush=True)
    print(
        "  Ten times the people: {:.1f} times the time, {:.2f} times the memory".format(
            *np.divide(*found[::-1])
        )
    )


@contextmanager
def lock_times():
    """Yields a list of the seconds for which this process holds a bandit's row, each time."""
    held, since = [], {}

    def note(connection, cursor, statement, *_):
        if statement.startswith("UPDATE rotting_bandits") or statement.endswith("FOR UPDATE"):
            since.setdefault(threading.get_ident(), time.perf_counter())
        elif statement == "COMMIT" and threading.get_ident() in since:
            held.append(time.perf_counter() - since.pop(threading.get_ident()))

    event.listen(Engine, "after_cursor_execute", note)
    yield held
    event.remove(Engine, "after_cursor_execute", note)


def _live_calls(store, people, phase, results):
    """Twenty a second, for people of the table."""
    bandit, times = opened(store, "beside", 1), [[], [], []]
    for number in itertools.count():
        if (now := phase.value) == len(times):
            break
        started = time.perf_counter()
        bandit.choose_each([{"person": f"u{number * 7919 % people}"}])
        times[now].append(time.perf_counter() - started)
        if len(times[0]) == 20:
            results.put("ready")
            times[0].clear()
        time.sleep(0.05 if now == 2 else 0.01)
    results.put(times[1:])


def beside(postgres, folder, people):
    first_day(postgres, "beside", folder, people)
    bandit, phase, results = opened(postgres, "beside", 1), SPAWN.Value("i", 0), SPAWN.Queue()
    bandit.choose_table(pl.DataFrame({"person": ["the first"]}), key="to learn the first day")
    SPAWN.Process(target=_live_calls, args=[postgres, people, phase, results]).start()
    results.get()
    phase.value = 1
    time.sleep(10)
    phase.value, started = 2, time.perf_counter()
    with lock_times() as held:
        send(bandit, folder, people, workers=1)
    phase.value, spent = 3, time.perf_counter() - started
    while (found := results.get()) == "ready":
        pass
    usual, during = (1000 * np.quantile(each, 0.99) for each in found)
    print(f"The bandit's lock: {sum(held) / spent:.1%} of the worker's time (target: under 2%)")
    print(
        f"A live choice's 99th percentile: {during:.1f} ms during the send, and {usual:.1f} before"
    )
    print(f"  {during / usual:.1f} times (target: under 10), of {len(found[1])} calls")


def workers(postgres, folder, people):
    from distributed import Client, LocalCluster

    spent = []
    for count in (1, 2):
        first_day(postgres, name := f"{count} workers", folder, people)
        bandit = opened(postgres, name, 1)
        cluster = LocalCluster(n_workers=count, threads_per_worker=1, dashboard_address=None)
        with cluster, Client(cluster) as client:
            options = {"executor": client.get_executor(pure=False), "workers": count}
            few = pl.DataFrame({"person": range(20_000)})
            bandit.choose_table(few, key="to load the steps, and learn the first day", **options)
            started = time.perf_counter()
            send(bandit, folder, people, **options)
            spent.append(time.perf_counter() - started)
    print("One Dask worker takes {:.1f} s, and two {:.1f} s".format(*spent))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (speed, growth, beside, workers)}
    people = int(sys.argv[2]) if sys.argv[2:] else 1_000_000
    with Postgres() as server, tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:2] or tasks:
            tasks[name](server.url, folder, people)
