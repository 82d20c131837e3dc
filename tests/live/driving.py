"""A clock to set, traffic to play, and a way into a store's tables."""

import itertools
import multiprocessing
import os
import random
import signal
import sqlite3
from collections import Counter
from contextlib import closing, suppress

import psycopg
from sqlalchemy import Engine, event

from rotting import CappedError

NOON = 1_772_366_400.0  # 2026-03-01 12:00 UTC
DAY = 86_400


class Clock:
    def __init__(self, now=NOON):
        self.now = now

    def __call__(self):
        return self.now


def by_arm(bandit, figure):
    return {arm.name: getattr(arm, figure) for arm in bandit.status().arms}


def arms_of(decisions):
    return [decision.arm for decision in decisions]


def shares(decisions):
    return {arm: count / len(decisions) for arm, count in Counter(arms_of(decisions)).items()}


def untidy_traffic(clock, *, seed, turns):
    """Steps that each take a bandit, with a wait of 20 s, and return the choices it made.

    Rewards come late, out of order, twice or never, and arms come and go.
    """
    draws, waiting = random.Random(seed), []
    for turn in range(turns):

        def step(bandit, turn=turn):
            clock.now += 1
            if turn == turns // 3:
                bandit.add_arm("late")
            if turn % 40 in (20, 30):
                (bandit.pause_arm if turn % 40 == 20 else bandit.resume_arm)("b")
            eligible = draws.sample(["a", "b", "c"], 2) if draws.random() < 0.2 else None
            count = 70 if turn == turns // 2 else draws.randint(1, 3)
            made = bandit.choose_many(count, eligible=eligible)
            waiting.extend(made)
            draws.shuffle(waiting)
            for decision in [waiting.pop() for _ in range(2 * len(waiting) // 3)]:
                if (fate := draws.random()) < 0.05:
                    bandit.cancel(decision.id)
                elif fate < 0.9:
                    reward = draws.gauss(1 if decision.arm == "a" and turn < 40 else 0.5, 0.3)
                    bandit.reward_many([(decision.id, reward)] * draws.randint(1, 2))
            return [(decision.arm, decision.probability) for decision in made]

        yield step


def sql(address, statement):
    """Run one statement on a store, and return its rows."""
    with closing(connect(address)) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def connect(address):
    if "://" in address:
        return psycopg.connect(address, autocommit=True)
    return sqlite3.connect(address, isolation_level=None)


def traffic_of_people(clock, *, seed, turns, hours=5):
    """Steps as in `untidy_traffic`, for a wait of a day: persons, contexts, keys and slates."""
    draws, waiting = random.Random(seed), []

    def visitor():
        contexts = [None, {"device": draws.choice("pq")}, {"device": "p", "streak": draws.random()}]
        return {"person": draws.choice([None, *range(12)]), "context": draws.choice(contexts)}

    for turn in range(turns):

        def step(bandit, turn=turn):
            clock.now += hours * 3600
            if turn == turns // 3:
                bandit.add_arm("late")
            if turn == turns // 2:
                bandit.reset_arm("a")
            if turn % 7 == 6:
                bandit.forget(draws.randrange(12))
            items = [visitor() | {"key": f"{turn} {item}"} for item in range(draws.randint(1, 20))]
            items[0]["eligible"] = ["a", "c"]
            made = bandit.choose_each(items)
            assert bandit.choose_each(items) == made
            with suppress(CappedError):
                made += bandit.choose_slate(2, **visitor())
            waiting.extend(filter(None, made))
            draws.shuffle(waiting)
            for decision in [waiting.pop() for _ in range(len(waiting) // 2)]:
                if (fate := draws.random()) < 0.1:
                    bandit.cancel(decision.id)
                elif fate < (0.7 if decision.arm == "b" else 0.4):
                    bandit.reward(decision.id, 1)
            return [decision and (decision.arm, decision.probability) for decision in made]

        yield step


def count(address, table):
    return sql(address, f"SELECT count(*) FROM rotting_{table}")[0][0]


def in_processes(count, work):
    """Run `work` in so many forks at once, and return what each yields before it is killed."""
    context = multiprocessing.get_context("fork")
    barrier = context.Barrier(count)

    def run(pipe):
        barrier.wait()
        pipe.send(work())
        os.kill(os.getpid(), signal.SIGKILL)

    started = []
    for _ in range(count):
        ours, theirs = context.Pipe()
        started.append((process := context.Process(target=run, args=[theirs], daemon=True), ours))
        process.start()
        theirs.close()
    results = [pipe.recv() for _, pipe in started]
    for process, _ in started:
        process.join()
    return results


def killed_at(statement, work):
    """Run `work` in a fork that is killed before that SQL statement. False if it ended first."""

    def run():
        left = itertools.count(statement, -1)

        @event.listens_for(Engine, "before_cursor_execute")
        def die(*_):
            if not next(left):
                os.kill(os.getpid(), signal.SIGKILL)

        work()

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0
