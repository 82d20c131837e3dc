"""A keyed send to many people on PostgreSQL, beside plain batches of `choose_many`.

Usage: python -m benchmarks.live_send [PEOPLE] [SEND]...

Time is CPU time, of this process and of its connection's server process together. The server is
the tests' own, which does not wait for the disk. The first release's plain batches took about
four times as long as today's, and the target for a send was a third of their rate.
"""

import resource
import sys
import time

import psutil

import rotting
from tests.live.driving import sql
from tests.postgres import Postgres

ARMS = [f"arm {number}" for number in range(10)]
BATCH = 10_000
SENDS = {
    "keyed": {"policy": "fatigue"},
    "capped": {
        "policy": "fatigue",
        "holdout": 0.05,
        "caps": [rotting.Cap(3, days=7), rotting.Cap(10, days=7, per="person")],
    },
}


def seconds(address, work, *arguments):
    others = "backend_type = 'client backend' AND pid != pg_backend_pid()"
    servers = sql(address, f"SELECT pid FROM pg_stat_activity WHERE {others}")

    def used():
        return time.process_time() + sum(map(_seconds_of, servers))

    started = used()
    work(*arguments)
    return used() - started


def _seconds_of(row):
    try:
        return sum(psutil.Process(*row).cpu_times()[:2])
    except psutil.NoSuchProcess:  # That of an earlier query, on its way out.
        return 0.0


def batches(people):
    for first in range(0, people, BATCH):
        yield [{"person": f"u{n}", "key": f"monday u{n}"} for n in range(first, first + BATCH)]


def measure(address, people, name):
    bandit = rotting.Bandit(ARMS, store=address, name=name, wait=86_400, **SENDS[name])
    bandit.choose(person="the first, for whom the steps are loaded")
    ours, theirs = [], []
    for number, items in enumerate(batches(people)):
        ours.append(seconds(address, bandit.choose_each, items))
        if number % 4 == 0:  # In turns, so that both meet the same moods of the machine.
            with rotting.Bandit(ARMS, store=address, name=f"plain {number}") as plain:
                theirs.append(seconds(address, plain.choose_many, BATCH))
    each, plain_each = sum(ours) / people, sum(theirs) / len(theirs) / BATCH
    tenth = len(ours) // 10 or 1
    print(f"A {name} send to {people:,} people")
    print(f"  {1 / each:,.0f} a second, and plain batches {1 / plain_each:,.0f}")
    print(f"  Ours / plain: {plain_each / each:.2f}")
    growth = each * tenth * BATCH / sum(ours[:tenth])
    print(f"  Time for each person, all / the first tenth: {growth:.2f} (target: near 1)")
    made = bandit.status().decisions
    again = sum(seconds(address, bandit.choose_each, items) for items in batches(people))
    new = bandit.status().decisions - made
    print(f"  Sent again: {people / again:,.0f} a second, and {new} new decisions")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"  Peak memory: {peak:.0f} MB (target: under 1,000)")
    bandit.close()


if __name__ == "__main__":
    with Postgres() as server:
        for name in sys.argv[2:] or SENDS:
            measure(server.emptied(), int(sys.argv[1]) if sys.argv[1:] else 2_000_000, name)
