"""Whether `tire_of` tells what look-alikes lose in a slate, on random simulated feeds.

Usage: python -m benchmarks.look_alikes [FEEDS]

Low places lose too, and people have tastes, so both can be taken for wear or hide it.
"""

import random
import sys
from collections import Counter

import numpy as np

import rotting
from tests.live.driving import DAY, Clock

PEOPLE, ITEMS, CANDIDATES, DAYS, VISITS_A_DAY = 200, 400, 50, 20, 300
FIRST_SEED = 500
# The share that is left after so many look-alikes, if the first leaves `kept`.
WEAR = {
    "none": lambda kept, count: 1.0,
    "each alike": lambda kept, count: kept**count,
    "levelling": lambda kept, count: 1 / (1 + count * (1 / kept - 1)),
    "first only": lambda kept, count: kept if count else 1.0,
}
TASTES = ("none", "log-normal", "one favourite")


def rates_of(draws, tastes, categories):
    """One person's chance of a click, by category."""
    if tastes == "one favourite":
        return draws.sample([0.28] + [0.07] * (categories - 1), categories)
    spread = 0.7 if tastes == "log-normal" else 0.0
    return [min(0.9, 0.1 * draws.lognormvariate(0, spread)) for _ in range(categories)]


def play(seed, wear, tastes):
    """What the bandit finds, and the true loss by the count of look-alikes."""
    draws, clock = random.Random(seed), Clock()
    places, categories = draws.randint(4, 6), draws.randint(4, 10)
    kept, by_place = draws.uniform(0.5, 0.8), draws.uniform(0.75, 1)
    rates = [rates_of(draws, tastes, categories) for _ in range(PEOPLE)]
    category = {f"item {number}": draws.randrange(categories) for number in range(ITEMS)}
    arms = {name: {"category": f"c{its}"} for name, its in category.items()}
    bandit, names = rotting.Bandit(arms, seed=seed, clock=clock), list(arms)
    for _ in range(DAYS * VISITS_A_DAY):
        clock.now += DAY / VISITS_A_DAY
        person, above = draws.randrange(PEOPLE), Counter()
        slate = bandit.choose_slate(places, person=person, eligible=draws.sample(names, CANDIDATES))
        for place, decision in enumerate(slate):
            its = category[decision.arm]
            chance = rates[person][its] * by_place**place * WEAR[wear](kept, above[its])
            above[its] += 1
            if draws.random() < chance:
                bandit.reward(decision.id, 1)
    found = bandit.status().tire_of["category"]
    return found, {count: 1 - WEAR[wear](kept, count) for count in found.loss}


def main(feeds):
    for tastes in TASTES:
        shapes = [list(WEAR)[number % len(WEAR)] for number in range(feeds)]
        runs = [play(seed, wear, tastes) for seed, wear in enumerate(shapes, FIRST_SEED)]
        alarms = [found.tiring for found, truth in runs if not truth[1]]
        print(f"Tastes: {tastes}. False alarms: {sum(alarms)} of {len(alarms)}")
        for count in (1, 3, 10):
            pairs = [(found.loss[count], truth[count]) for found, truth in runs]
            errors = [loss.value - truth for loss, truth in pairs]
            covered = sum(loss.low <= truth <= loss.high for loss, truth in pairs)
            print(
                f"  After {count}: covered in {covered} of {feeds}. Median error "
                f"{np.median(errors):+.2f}, worst {max(errors, key=abs):+.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 16)
