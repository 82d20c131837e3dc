"""A feed as a bandit in memory: a slate's time beside Vowpal Wabbit's, and a year of turnover.

Usage: python -m benchmarks.feed [speed | turnover]
"""

import gc
import random
import sys
import time
from collections import deque

import psutil
import vowpalwabbit

import rotting
from rotting._live.log.packing import pack
from tests.live.driving import DAY, Clock

PLACES, CANDIDATES, PEOPLE = 5, 100, 300
SLATES, REPEATS = 600, 5
LIVE, NEW_A_DAY, SLATES_A_DAY = 2_000, 125, 200


def features_of(number):
    draws = random.Random(number)
    return {
        "category": f"c{draws.randrange(10)}",
        "brand": f"b{draws.randrange(50)}",
        "price": round(draws.lognormvariate(3, 0.5), 2),
    }


def visit(draws, names):
    context = {"device": draws.choice(["phone", "tablet", "desktop"])}
    return f"u{draws.randrange(PEOPLE)}", context, draws.sample(names, CANDIDATES)


class Ours:
    def __init__(self, catalogue):
        self.clock = Clock()
        self.bandit = rotting.Bandit(catalogue, seed=0, clock=self.clock)

    def play(self, person, context, eligible, clicks):
        self.clock.now += 30
        started = time.perf_counter()
        slate = self.bandit.choose_slate(PLACES, person=person, context=context, eligible=eligible)
        for decision, click in zip(slate, clicks, strict=True):
            self.bandit.reward(decision.id, click)
        return time.perf_counter() - started


class VowpalWabbit:
    """One `predict` for the slate and one `learn`, from its first place alone.

    It is told nothing of the person's past, and the making of its lines is not timed.
    """

    def __init__(self, catalogue):
        self.catalogue = catalogue
        self.model = vowpalwabbit.Workspace("--cb_explore_adf --epsilon 0.1 --coin -q ca --quiet")

    def play(self, person, context, eligible, clicks):
        lines = [f"shared |c device={context['device']} {person}"]
        for name in eligible:
            category, brand, price = self.catalogue[name].values()
            lines.append(f"|a {name} {category} {brand} price:{price}")
        started = time.perf_counter()
        chances = self.model.predict(lines)
        best = chances.index(max(chances))
        lines[1 + best] = f"0:{-clicks[0]}:{chances[best]} {lines[1 + best]}"
        self.model.learn(lines)
        return time.perf_counter() - started


def measure_speed():
    catalogues = {n: {f"i{i}": features_of(i) for i in range(n)} for n in (1_000, 100_000)}
    players = {
        "1,000 arms": (Ours(catalogues[1_000]), list(catalogues[1_000])),
        "100,000 arms": (Ours(catalogues[100_000]), list(catalogues[100_000])),
        "Vowpal Wabbit": (VowpalWabbit(catalogues[1_000]), list(catalogues[1_000])),
    }
    draws, times = random.Random(0), {name: [] for name in players}
    for _ in range(1 + REPEATS):  # In turns. The first only gives people a past.
        for name, (player, names) in players.items():
            traffic = [visit(draws, names) for _ in range(SLATES)]
            spent = sum(
                player.play(*each, [int(draws.random() < 0.08) for _ in range(PLACES)])
                for each in traffic
            )
            times[name].append(spent / SLATES)
    small, large, theirs = (min(each[1:]) for each in times.values())
    print(f"A slate of {PLACES} from {CANDIDATES} candidates with three features, and its rewards")
    print(f"  1,000 arms: {small * 1e6:.0f} µs, and Vowpal Wabbit {theirs * 1e6:.0f} µs")
    print(f"  Ours / theirs: {small / theirs:.2f} (target: at most 0.33)")
    print(f"  100,000 arms / 1,000: {large / small:.2f} (target: the same)")


def measure_turnover():
    clock, draws, sizes = Clock(), random.Random(0), {}
    bandit = rotting.Bandit({f"i{i}": features_of(i) for i in range(LIVE)}, seed=0, clock=clock)
    live = deque(f"i{i}" for i in range(LIVE))
    for day in range(1, 366):
        first = LIVE + (day - 1) * NEW_A_DAY
        bandit.retire_arms([live.popleft() for _ in range(NEW_A_DAY)])
        bandit.add_arms(new := {f"i{i}": features_of(i) for i in range(first, first + NEW_A_DAY)})
        live.extend(new)
        names = list(live)
        for _ in range(SLATES_A_DAY):
            clock.now += DAY / SLATES_A_DAY
            person, context, eligible = visit(draws, names)
            for each in bandit.choose_slate(
                PLACES, person=person, context=context, eligible=eligible
            ):
                if draws.random() < 0.08:
                    bandit.reward(each.id, 1)
        if day in (30, 365):
            snapshot = len(bandit._store.call("default", lambda its: pack(*its.state.snapshot())))
            gc.collect()
            sizes[day] = psutil.Process().memory_info().rss, snapshot
    print(f"{LIVE:,} live arms, of which {NEW_A_DAY} are replaced each day")
    for at, what in enumerate(["Resident memory", "A snapshot"]):
        month, year = sizes[30][at], sizes[365][at]
        print(
            f"  {what}: {month / 1e6:.1f} MB after a month, {year / month:.2f} of it after a year"
        )


if __name__ == "__main__":
    for name in sys.argv[1:] or ["turnover", "speed"]:
        {"speed": measure_speed, "turnover": measure_turnover}[name]()
