"""A person's record against sums over the list of their showings."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rotting import InputError
from rotting._kernels.compiling import compiled
from rotting._kernels.people import record as records
from rotting._kernels.people.context import check_context, encode_context
from rotting._kernels.people.recalling import recall
from rotting._kernels.people.record import DAY, HALF_LIVES, MOST_REMEMBERED, NEVER, new_records
from rotting._kernels.people.visit import SEEN_DOSES, SEEN_REWARDS, SEEN_TOTALS, new_visit

ARMS, START = 4, 1.8e9
SHOWINGS = st.lists(st.tuples(st.integers(0, ARMS - 1), st.floats(0, 60), st.booleans()))


def visit_after(showings, day, *, taken_back=(), arms=ARMS):
    record, visit = new_records(1, arms)[0], new_visit(arms)
    for arm, shown, clicked in [*showings, *taken_back]:
        compiled(records.add_showing)(record, arm, START + shown * DAY)
        compiled(records.add_reward)(record, START + shown * DAY, float(clicked))
    for arm, shown, _ in taken_back:
        rest = min((shown - each for other, each, _ in showings if other == arm), default=NEVER)
        compiled(records.remove_showing)(record, arm, START + shown * DAY, rest)
    compiled(recall)(visit, record, START + day * DAY, 0, True)
    return visit, record


def assert_recalls(visit, showings, day):
    doses, rest, rewards = np.zeros((ARMS, len(HALF_LIVES))), np.full(ARMS, NEVER), 0.0
    for arm, shown, clicked in showings:
        doses[arm] += [0.5 ** ((day - shown) / half_life) for half_life in HALF_LIVES]
        rest[arm] = min(rest[arm], day - shown)
        rewards += clicked * 0.5 ** ((day - shown) / HALF_LIVES[-1])
    assert visit.doses == pytest.approx(doses, rel=1e-3, abs=1e-4)
    assert visit.rest == pytest.approx(rest, abs=1e-3)
    assert visit.seen[SEEN_TOTALS:SEEN_DOSES] == pytest.approx(doses.sum(0), rel=1e-3, abs=1e-4)
    assert visit.seen[SEEN_REWARDS] == pytest.approx(rewards, rel=1e-3, abs=1e-4)


@given(SHOWINGS, st.floats(60, 90))
def test_doses_are_sums_of_fading_showings_in_any_order(showings, day):
    assert_recalls(visit_after(showings, day)[0], showings, day)


@given(SHOWINGS, st.integers(0, ARMS - 1))
def test_a_showing_that_is_taken_back_leaves_nothing(showings, arm):
    assert_recalls(visit_after(showings, 62, taken_back=[(arm, 61, False)])[0], showings, 62)


def test_past_the_limit_the_arm_with_the_least_dose_is_forgotten():
    showings = [(arm, arm / 10, False) for arm in range(MOST_REMEMBERED + 1)]
    visit, _ = visit_after(showings, 10, arms=MOST_REMEMBERED + 1)
    assert np.flatnonzero(visit.rest == NEVER).tolist() == [0]


def test_a_person_has_recovered_once_no_dose_could_change_a_choice():
    showings = [(0, day, False) for day in range(20)]
    day = (records.recovered_at(visit_after(showings, 20)[1]) - START) / DAY
    assert visit_after(showings, day)[0].doses.max() == pytest.approx(0.02, rel=0.01)


def test_a_context_is_the_same_in_any_order_and_without_its_missing_values():
    given = {"b": np.float32(1.5), "gone": math.nan, "a": np.True_, "none": None}
    assert (encode_context(check_context(given)) == encode_context({"a": "true", "b": 1.5})).all()


@pytest.mark.parametrize(
    "tags", [["b", "7"], ("7", "b", "b", None), {7.0, "b"}, np.array(["7", "b"])]
)
def test_a_list_is_a_set_of_tags(tags):
    rows = encode_context(check_context({"tags": tags, "empty": []}))
    assert rows.tolist() == [encode_context({"tags": tag})[0].tolist() for tag in "7b"]


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ([("a", 1)], "must be a dict"),
        ({"a": {"b": 1}}, "nested data"),
        ({"a": math.inf}, "within"),
        ({"a": "x" * 201}, "at most 200"),
        ({1: 1}, "name must be text"),
        (dict.fromkeys(map(str, range(33)), 1), "limit is 32"),
        ({"a": 1, "tags": list(range(32))}, "each item of a list"),
        ({"a": [["b"]]}, "nested data"),
    ],
)
def test_a_wrong_context_is_refused_with_the_remedy(context, message):
    with pytest.raises(InputError, match=message):
        check_context(context)
