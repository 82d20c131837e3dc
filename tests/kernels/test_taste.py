"""A person's traits and tastes against sums over the list of their showings."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotting._kernels.people import record as records
from rotting._kernels.people import taste, visit
from rotting._kernels.people.features import NUMBERS, new_arms
from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.record import DAY, HALF_LIVES, MOST_REMEMBERED, NEVER, new_records
from rotting._kernels.tally import new_tally

FEATURES = [
    {"category": "shoes", "price": 1.5},
    {"category": "shoes", "tags": ["wool"]},
    {"category": "hats", "tags": ["wool"]},
]
START, SCALE = 1.8e9, 2.0
# The arm, the day, what was expected, and the reward.
SHOWING = st.tuples(st.integers(0, 2), st.floats(0, 60), st.floats(0.01, 1), st.floats(-2, 2))

pytestmark = pytest.mark.filterwarnings("ignore:overflow")  # Of the hash, run as plain Python.


class Person:
    def __init__(self, features=FEATURES):
        self.arms = new_arms(len(features), features)
        self.visit = visit.new_visit(len(features), self.arms)
        self.record = new_records(1, MOST_REMEMBERED, MOST_REMEMBERED)[0]

    def seen(self, arm, day, expected=1.0):
        recall(self.visit, self.record, START + day * DAY, 0, True)
        self.visit.marks[visit.FORECASTS], self.visit.seen[visit.SEEN_SCALE] = visit.GIVEN, SCALE
        self.visit.forecasts[arm, visit.USUAL_GAIN] = math.log(expected)
        self.visit.forecasts[arm, visit.USUAL_COST] = -math.inf
        seen = np.zeros(len(self.visit.seen), np.float32)
        note_seen(self.visit, new_tally(len(self.arms.tags), 0), arm, seen)
        return seen

    def show(self, arm, day, expected=1.0, reward=0.0):
        seen, tag = self.seen(arm, day, expected), self.arms.tags[arm]
        taste.note_showing(self.record, tag, START + day * DAY, seen)
        taste.note_reward(self.record, tag, START + day * DAY, seen, reward)
        return seen


def naive_sums(showings, groups, prior):
    """For each group of arms: its doses, surprise and exposure on day 60, beside the keenness."""

    def total(arms, half_life, value):
        return sum(
            value(e, r) * 0.5 ** ((60 - d) / half_life) for a, d, e, r in showings if a in arms
        )

    surprise = np.array([total(arms, 90, lambda e, r: SCALE * (r - e)) for arms in groups])
    exposure = np.array([total(arms, 90, lambda e, r: SCALE * e) for arms in groups])
    weight = 4 / (4 + exposure)
    keenness = weight @ surprise / (weight @ exposure + prior)
    doses = [[total(arms, each, lambda e, r: 1) for each in HALF_LIVES] for arms in groups]
    return np.c_[doses, surprise - keenness * exposure, exposure * np.clip(1 + keenness, 0.3, 3)]


def sums_seen(seen):
    """Of the arm, and then of each of its traits."""
    own = [
        *seen[visit.SEEN_DOSES : visit.SEEN_REST],
        *seen[[visit.SEEN_SURPRISE, visit.SEEN_EXPOSURE]],
    ]
    return np.vstack(
        [own, seen[visit.SEEN :].reshape(-1, visit.TRAIT)[:, records.DOSES : records.ENTRY]]
    )


@given(st.lists(SHOWING, max_size=12), st.integers(0, 2))
def test_traits_sum_over_their_arms_and_a_cancelled_showing_leaves_nothing(showings, cancelled):
    person = Person()
    for showing in showings:
        person.show(*showing)
    time = START + 60 * DAY
    taste.take_back_showing(person.record, cancelled, time, person.show(cancelled, 60, 0.5))
    arms = naive_sums(showings, [{0}, {1}, {2}], 3)
    shoes, wool, _ = naive_sums(showings, [{0, 1}, {1, 2}, {2}], 6)
    assert sums_seen(person.seen(1, 60)) == pytest.approx(
        np.array([arms[1], shoes, wool]), abs=2e-3
    )


def test_a_slate_dose_counts_the_look_alikes_of_the_last_moments_alone():
    person = Person([*FEATURES, {"category": "shoes", "tags": ["wool"]}])
    for arm, seconds_ago in [(0, 3600), (2, 3600), (2, 20), (0, 0), (1, 0)]:
        person.show(arm, 1 - seconds_ago / DAY)
    shoes, wool = person.seen(3, 1)[visit.SEEN :].reshape(-1, visit.TRAIT)[:, visit.SLATE_DOSE]
    assert (shoes, wool) == pytest.approx((2, 1.5), abs=0.01)


def test_a_record_is_bounded_and_a_common_trait_outlasts_its_arms():
    person = Person([{"category": "shoes", "brand": f"b{arm}"} for arm in range(200)])
    for arm in range(200):
        person.show(arm, arm / 100)
    assert person.record[records.ENTRIES] == 2 * MOST_REMEMBERED
    arm, brand, category = sums_seen(person.seen(0, 2))[:, len(HALF_LIVES) - 1]
    assert (arm, brand, category) == (0, 0, pytest.approx(196, abs=1))


def test_an_arm_that_takes_over_a_number_has_not_been_seen():
    person = Person()
    person.show(0, 0)
    assert person.seen(0, 1)[visit.SEEN_REST] == pytest.approx(1)
    person.arms.tags[0] += NUMBERS
    assert person.seen(0, 1)[visit.SEEN_REST] == NEVER
