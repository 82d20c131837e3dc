"""A shop's feed, with simulated visitors: items come and go, and people have tastes and tire.

Usage: python examples/feed.py
"""

import random
from collections import Counter

import rotting

CATEGORIES = ["shoes", "hats", "bags", "coats", "shirts", "socks"]
DAYS, VISITS_A_DAY, PEOPLE, NEW_A_DAY, LIVE = 20, 300, 200, 40, 400

draws, now = random.Random(0), 1_767_225_600.0
favourite = [draws.choice(CATEGORIES) for _ in range(PEOPLE)]


def new_items(first, count):
    return {
        f"item {number}": {"category": draws.choice(CATEGORIES), "price": draws.uniform(10, 90)}
        for number in range(first, first + count)
    }


def clicks_on(page, person):
    """The simulation. A favourite category earns most, and each repeat on a page a third less."""
    above = Counter()
    for name in page:
        category = stock[name]["category"]
        chance = (0.3 if category == favourite[person] else 0.06) * (2 / 3) ** above[category]
        above[category] += 1
        yield draws.random() < chance


stock = new_items(0, LIVE)
feed = rotting.Bandit(stock, seed=0, clock=lambda: now)  # A real one has a store, and no clock.

for day in range(DAYS):
    sold_out, new = list(stock)[:NEW_A_DAY], new_items(LIVE + day * NEW_A_DAY, NEW_A_DAY)
    stock = {name: stock[name] for name in stock if name not in sold_out} | new
    feed.retire_arms(sold_out)
    feed.add_arms(new)
    ours = at_random = 0
    for _ in range(VISITS_A_DAY):
        now += 86_400 / VISITS_A_DAY
        person, found = draws.randrange(PEOPLE), draws.sample(list(stock), 50)
        slate = feed.choose_slate(4, person=person, eligible=found)
        for decision, click in zip(slate, clicks_on([d.arm for d in slate], person), strict=True):
            if click:
                feed.reward(decision.id, 1)
                ours += 1
        at_random += sum(clicks_on(found[:4], person))
    if day % 5 == 4:
        print(f"Day {day + 1}: {ours} simulated clicks, and {at_random} for random pages")

loss = feed.status().tire_of["category"].loss[3]
print(f"A category's fourth on a page loses {loss.low:.0%} to {loss.high:.0%}. Truly it is 70%.")
