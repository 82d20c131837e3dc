"""`fatigue` as a bandit in memory: its time beside Vowpal Wabbit's, and the room for its people.

Usage: python -m benchmarks.live_people
"""

import random
import time
from collections import Counter

import psutil
import vowpalwabbit

import rotting
from tests.live.driving import DAY, Clock

REPEATS = 5
VISITS = 4000
PEOPLE = 1_000_000
SENDS = 3
BATCH = 10_000


def arms(count):
    return [f"arm{number}" for number in range(count)]


def visits(draws, numeric):
    """A person, two fields of context and a click. With `numeric`, no context comes twice."""
    for _ in range(VISITS):
        second = draws.random() if numeric else draws.choice("abcdefgh")
        context = {"device": draws.choice(["phone", "tablet", "desktop"]), "second": second}
        yield f"u{draws.randrange(500)}", context, int(draws.random() < 0.05)


def our_time(traffic, count):
    clock = Clock()
    bandit = rotting.Bandit(arms(count), policy="fatigue", seed=0, clock=clock)
    started = time.thread_time()
    for person, context, click in traffic:
        clock.now += 10
        bandit.reward(bandit.choose(person=person, context=context).id, click)
    return (time.thread_time() - started) / VISITS


def their_time(traffic, count):
    """Only `predict` and `learn` are timed, and not the keeping of each person's history."""
    learner = vowpalwabbit.Workspace("--cb_explore_adf --epsilon 0.1 --coin -q ca --quiet")
    draws, shown, last, spent = random.Random(0), Counter(), {}, 0.0
    for turn, (person, context, click) in enumerate(traffic):
        fields = (f"{f}{'=' if isinstance(v, str) else ':'}{v}" for f, v in context.items())
        lines = [f"shared |c {' '.join(fields)}"]
        for arm, name in enumerate(arms(count)):
            rest = (turn - last.get((person, arm), -(10**6))).bit_length()
            lines.append(f"|a {name} |h count={shown[person, arm].bit_length()} rest={rest}")
        started = time.thread_time()
        chances = learner.predict(lines)
        spent += time.thread_time() - started
        (arm,) = draws.choices(range(count), chances)
        shown[person, arm], last[person, arm] = shown[person, arm] + 1, turn
        lines[1 + arm] = f"0:{-click}:{chances[arm]} {lines[1 + arm]}"
        started = time.thread_time()
        learner.learn(lines)
        spent += time.thread_time() - started
    learner.finish()
    return spent / VISITS


def measure_speed():
    for numeric in (False, True):
        traffic = list(visits(random.Random(0), numeric))
        # In turns, so that all meet the same moods of the machine.
        times = [
            (our_time(traffic, 10), their_time(traffic, 10), our_time(traffic, 200))
            for _ in range(REPEATS)
        ]
        ours, theirs, large = map(min, zip(*times, strict=True))
        print(f"A choice and its reward, with a text and {'a number' if numeric else 'a text'}")
        print(f"  Ten arms: {ours * 1e6:.0f} µs, and Vowpal Wabbit {theirs * 1e6:.0f} µs")
        print(f"  Ours / theirs: {ours / theirs:.2f} (target: at most 0.33)")
        print(f"  200 arms / ten: {large / ours:.1f} (target: at most 20)")


def measure_memory():
    print(f"Resident memory with {PEOPLE:,} people and ten arms (target: at most 500 MB)")
    clock, process = Clock(), psutil.Process()
    bandit = rotting.Bandit(arms(10), policy="fatigue", seed=0, clock=clock)
    bandit.choose(person="the first, for whom the steps are loaded")
    empty = process.memory_info().rss
    for send in range(1, SENDS + 1):
        for first in range(0, PEOPLE, BATCH):
            clock.now += DAY * BATCH / PEOPLE
            bandit.choose_each({"person": f"u{n}"} for n in range(first, first + BATCH))
        size = process.memory_info().rss
        print(f"  Day {send}: {size / 1e6:.0f} MB, of which {(size - empty) / 1e6:.0f} are theirs")


if __name__ == "__main__":
    measure_memory()
    measure_speed()
