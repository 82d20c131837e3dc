"""Learning from showings that were not the bandit's own decisions."""

import pytest

import rotting
from rotting import Cap
from rotting._live.calls import history
from rotting._live.calls.history import Showing
from rotting._live.results import RowsLearned
from tests.live.driving import DAY, NOON, arms_of, shares


def learn(bandit, rows, key=None):
    return bandit._store.learn("default", rows, key)


def rotated(days):
    """Ten people, all shown one arm at one time each day. Only "b" is clicked."""
    return [
        Showing(NOON + day * DAY, str(person), "abc"[day % 3], float(day % 3 == 1))
        for day in days
        for person in range(10)
    ]


@pytest.mark.parametrize("policy", ["thompson", "fatigue", "raw-ucb:sigma=0.1"])
def test_a_history_teaches_the_policy_and_is_no_decision(open_bandit, store, policy):
    bandit = open_bandit(policy=policy, store=store)
    waiting = bandit.choose()
    assert learn(bandit, rotated(range(-30, 0))) == RowsLearned(300, 0, 0)
    bandit.close()
    assert (bandit.status().decisions, bandit.reward(waiting.id, 0)) == (1, "accepted")
    assert shares(bandit.choose_many(20))["b"] > 0.8


def test_a_history_sets_doses_and_caps(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=1.5)])
    learn(bandit, rotated(range(-3, 0)))
    assert arms_of(bandit.choose_slate(3, person=4)) == ["a", "b"]


def test_rows_that_come_again_are_skipped(open_bandit, store, monkeypatch):
    monkeypatch.setattr(history, "LARGEST_BATCH", 7)  # Parts end among rows of one time.
    bandit, twin = open_bandit(policy="thompson", store=store), open_bandit(policy="thompson")
    assert learn(bandit, rotated(range(-9, -4))[:-3]) == RowsLearned(47, 0, 0)
    bandit.close()
    assert learn(bandit, rotated(range(-9, 0))) == RowsLearned(43, 47, 0)
    assert learn(bandit, rotated(range(-6, 0))) == RowsLearned(0, 60, 0)
    learn(twin, rotated(range(-9, 0)))
    assert [(d.arm, d.probability) for d in bandit.choose_many(50, eligible=["a", "c"])] == [
        (d.arm, d.probability) for d in twin.choose_many(50, eligible=["a", "c"])
    ]
    assert learn(bandit, rotated(range(-6, 0)), "another region") == RowsLearned(60, 0, 0)


def test_a_bad_history_teaches_nothing(open_bandit, monkeypatch):
    monkeypatch.setattr(history, "LARGEST_BATCH", 7)
    bandit, good = open_bandit(policy="thompson", max_reward=10), rotated([-1])
    for rows, message in [
        ([*good, Showing(NOON, None, "a", 11.0)], "max_reward"),
        ([*good, Showing(NOON + 2 * DAY, None, "a", 1.0)], "in the future"),
        ([Showing(NOON, None, "A", 1.0)], "Did you mean 'a'"),
    ]:
        with pytest.raises(rotting.InputError, match=message):
            learn(bandit, rows)
    assert learn(bandit, [*good, Showing(NOON, None, "old", 1.0)]) == RowsLearned(10, 0, 1)
