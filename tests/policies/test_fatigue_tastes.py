"""What `fatigue` makes of features, tastes and the clock. The people are simulated."""

import random
from collections import Counter

import pytest

import rotting
from benchmarks import look_alikes
from tests.live.driving import DAY, Clock


class Feed:
    def __init__(self, arms):
        self.clock, self.draws = Clock(), random.Random(3)
        self.bandit = rotting.Bandit(arms, policy="fatigue", seed=1, clock=self.clock)

    def share_right(self, visits, visit_of, is_right, *, low=0.1, high=0.3, seconds=60):
        """Over the last quarter."""
        right = []
        for _ in range(visits):
            self.clock.now += seconds
            decision = self.bandit.choose(**(visit := visit_of(self.draws)))
            right.append(is_right(decision.arm, visit))
            self.bandit.reward(decision.id, self.draws.random() < (high if right[-1] else low))
        return sum(right[-visits // 4 :]) / (visits / 4)


def test_whole_numbers_that_are_ids_do_as_well_as_text():
    cities = dict(zip(random.Random(0).sample(range(10**5), 12), "abc" * 4, strict=True))
    share = Feed([*"abc"]).share_right(
        10_000,
        lambda draws: {"context": {"city": draws.choice(list(cities))}},
        lambda arm, visit: cities[visit["context"]["city"]] == arm,
    )
    assert share > 0.95


def test_a_list_in_the_context_suits_a_tag_of_arms_that_are_all_new():
    numbers = iter(range(10**6))

    def visit(draws):
        eligible = {f"{tag}{next(numbers)}": {"tags": [tag, "any"]} for tag in "xyz"}
        return {"context": {"follows": ["news", draws.choice("xyz")]}, "eligible": eligible}

    share = Feed({"first": {"tags": ["x"]}}).share_right(
        4000, visit, lambda arm, visit: arm[0] in visit["context"]["follows"]
    )
    assert share > 0.9


@pytest.mark.parametrize("name", ["category", "kind", "theme"])
def test_many_other_fields_do_not_hide_the_one_that_matters(name):
    draws = random.Random(1)
    arms = {
        f"{value}{copy}": {name: value} | {f"f{n}": draws.choice("uv") for n in range(10)}
        for value in "xy"
        for copy in range(20)
    }

    def visit(draws):
        others = {f"c{n}": draws.randrange(3) for n in range(8)}
        return {
            "context": others | {"likes": draws.choice("xy")},
            "eligible": draws.sample(list(arms), 10),
        }

    share = Feed(arms).share_right(
        3000, visit, lambda arm, visit: arm[0] == visit["context"]["likes"], high=0.6
    )
    assert share > 0.8


def test_a_new_arm_among_few_starts_from_those_like_it():
    feed = Feed({f"{kind}{n}": {"kind": kind} for kind in "xy" for n in range(5)})
    feed.share_right(3000, lambda _: {}, lambda arm, _: arm[0] == "x", low=0.03)
    feed.bandit.add_arm("y new", features={"kind": "y"})
    assert feed.share_right(100, lambda _: {}, lambda arm, _: arm[0] == "x", low=0.03) > 0.9
    assert feed.bandit.status().arms[-1].pulls < 3


def test_people_get_their_own_favourite():
    share = Feed([*"abc"]).share_right(
        12_000,
        lambda draws: {"person": draws.randrange(60)},
        lambda arm, visit: "abc"[visit["person"] % 3] == arm,
        seconds=300,
    )
    assert share > 0.85


@pytest.mark.parametrize("period", [DAY / 2, DAY], ids=["hour", "weekday"])
def test_the_clock_tells_which_arm_suits(period):
    feed = Feed(["a", "b"])
    share = feed.share_right(
        12_000,
        lambda draws: {"person": draws.randrange(10**6)},
        lambda arm, _: arm == "ab"[int(feed.clock.now // period % (7 if period == DAY else 2) % 2)],
        seconds=400,
    )
    assert share > 0.85


@pytest.mark.parametrize("repeat", [1, 0.3])
def test_a_slate_is_varied_only_where_that_pays(repeat):
    rates = {"shoes": 0.3, "hats": 0.2, "bags": 0.2}
    feed = Feed({f"{kind} {n}": {"category": kind} for kind in rates for n in range(20)})
    kinds = []
    for _ in range(2500):
        feed.clock.now += 600
        seen = Counter()
        for decision in feed.bandit.choose_slate(3, person=feed.draws.randrange(2000)):
            kind = decision.arm.split()[0]
            chance = rates[kind] * repeat ** seen[kind]
            feed.bandit.reward(decision.id, feed.draws.random() < chance)
            seen[kind] += 1
        kinds.append(len(seen))
    variety = sum(kinds[-500:]) / 500
    assert variety > 2.8 if repeat < 1 else variety < 1.4
    # It soon stops showing repeats that do not pay, so it may never be sure of them.
    wear = feed.bandit.status().tire_of["category"]
    assert wear.loss[1].low < 1 - repeat < wear.loss[1].high
    assert wear.loss[1].value > 0.3 if repeat < 1 else not wear.tiring


@pytest.mark.parametrize("tastes", ["log-normal", "one favourite"])
def test_tastes_and_low_places_do_not_hide_what_look_alikes_lose(tastes):
    found, truth = look_alikes.play(0, "each alike", tastes)
    for count in (1, 3):
        assert found.loss[count].low < truth[count] < found.loss[count].high
    assert found.loss[3].value == pytest.approx(truth[3], abs=0.25)
