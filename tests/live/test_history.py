"""Learning from showings that were not the bandit's own decisions."""

import numpy as np
import polars as pl
import pytest

import rotting
from rotting import Cap
from rotting._live.calls.history import Showing
from rotting._live.results import RowsLearned
from rotting._live.stores import store as stores
from tests.live.driving import DAY, NOON, Clock, arms_of, shares


def learn(bandit, rows, key=None):
    return bandit._store.learn("default", rows, key)[0]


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


@pytest.mark.parametrize("policy", ["wear-ucb", "fatigue"])
def test_a_long_history_is_no_rest_that_every_arm_is_owed_a_pull_for(open_bandit, policy):
    bandit = open_bandit(policy=policy)
    learn(bandit, rotated(range(-900, 0)))
    assert shares(bandit.choose_many(100))["b"] > 0.9


def test_a_history_sets_doses_and_caps(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=1.5)])
    learn(bandit, rotated(range(-3, 0)))
    assert arms_of(bandit.choose_slate(3, person=4)) == ["a", "b"]


def test_rows_that_come_again_are_skipped(open_bandit, store, monkeypatch):
    monkeypatch.setattr(stores, "LARGEST_BATCH", 7)  # Parts end among rows of one time.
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
    monkeypatch.setattr(stores, "LARGEST_BATCH", 7)
    bandit, good = open_bandit(policy="thompson", max_reward=10), rotated([-1])
    for rows, message in [
        ([*good, Showing(NOON, None, "a", 11.0)], "max_reward"),
        ([*good, Showing(NOON + 2 * DAY, None, "a", 1.0)], "in the future"),
        ([Showing(NOON, None, "A", 1.0)], "Did you mean 'a'"),
    ]:
        with pytest.raises(rotting.InputError, match=message):
            learn(bandit, rows)
    assert learn(bandit, [*good, Showing(NOON, None, "old", 1.0)]) == RowsLearned(10, 0, 1)


def test_a_file_teaches_what_the_same_showings_teach_live(open_bandit, store, tmp_path):
    draws, clock, rows = np.random.default_rng(0), Clock(NOON - DAY), []
    lived = open_bandit(["a"], policy="fatigue", clock=clock)
    for _ in range(400):
        clock.now += 60
        person, context = int(draws.integers(40)), {"device": str(draws.choice(["p", "q"]))}
        reward = int(draws.random() < 0.3)
        lived.reward(lived.choose(person=person, context=context).id, reward)
        rows.append({"When": int(clock.now), "User ID": person, "Message": "a", "Clicked": reward})
        rows[-1] |= context
    pl.DataFrame(rows[::-1]).write_csv(path := tmp_path / "log.csv", separator=";")
    bandit = open_bandit(["a"], policy="fatigue", store=store, clock=clock)
    assert bandit.learn_from(path, time_column="When") == RowsLearned(400, 0, 0)
    assert bandit.learn_from(pl.DataFrame(rows), time_column="When") == RowsLearned(0, 400, 0)
    ours, theirs = (each.status().arms[0].fatigue.loss[3] for each in (bandit, lived))
    # Not exactly: a history's tastes are measured against the arms' means, not against forecasts.
    assert vars(ours) == pytest.approx(vars(theirs), abs=0.01)
    assert bandit.status().decisions == 0


def test_rows_that_are_skipped_are_warned_of(open_bandit):
    def frame(rows):
        return pl.DataFrame([row[:4] for row in rows], Showing._fields[:4], orient="row")

    with pytest.warns(UserWarning, match="10 rows of arms that the bandit lacks, such as 'c'"):
        open_bandit(["a", "b"]).learn_from(frame(rotated(range(-3, 0))))


def test_parts_of_one_send_all_count_and_an_overlap_counts_once(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=7, per="person")])
    rows = [Showing(NOON - DAY, str(person), "a", 0.0) for person in range(30)]
    assert [learn(bandit, rows[first : first + 10]).learned for first in (20, 0, 10)] == [10] * 3
    assert set(bandit.choose_each({"person": person} for person in range(30))) == {None}
    opened_since = [row._replace(reward=1.0) for row in rows[25:]]
    assert learn(bandit, [*opened_since, rows[0]._replace(person="new")]) == RowsLearned(1, 5, 0)


def test_rows_that_are_alike_within_one_history_all_count(open_bandit, store):
    bandit, row = open_bandit(policy="rotation", store=store), Showing(NOON, "ada", "a", 0.0)
    assert [learn(bandit, [row] * times).learned for times in (3, 3, 4)] == [3, 0, 1]


def test_rows_of_an_arm_that_was_missing_are_learned_once_it_is_added(open_bandit, store):
    bandit = open_bandit(["a", "b"], store=store)
    assert learn(bandit, rotated(range(-3, 0))) == RowsLearned(20, 0, 10)
    bandit.add_arm("c")
    assert learn(bandit, rotated(range(-3, 0))) == RowsLearned(10, 20, 0)


def test_a_history_after_a_long_pause_revives_nobody(open_bandit, database):
    """A row past its time was swept from one store and not the other, and old rows revived it."""

    def play(store):
        clock = Clock()
        bandit = open_bandit(policy="rotation", store=store, clock=clock)
        bandit.choose_each({"person": person} for person in range(10))
        clock.now += 300 * DAY
        for _ in range(15):
            clock.now += 3600
            bandit.choose()
        learn(bandit, rotated([100]))
        return [
            (d.arm, d.probability) for d in bandit.choose_each({"person": n} for n in range(10))
        ]

    assert play(database) == play(None)


def test_an_export_is_learned_only_with_real_ids_and_closed_windows(open_bandit, clock, tmp_path):
    old = open_bandit(policy="rotation", store=tmp_path / "old.db", wait=DAY)
    made = old.choose_each({"person": n} for n in range(4))
    clock.now += 2 * DAY
    made += old.choose_each({"person": n} for n in range(4, 6))
    old.export(path := tmp_path / "log.csv")
    new = open_bandit(policy="rotation", caps=[Cap(1, days=7, per="person")])
    with pytest.raises(rotting.InputError, match="hashes, which match nobody"):
        new.learn_from(path)
    ids = {decision.id: str(person) for person, decision in enumerate(made)}
    with pytest.warns(UserWarning, match="pending"):
        learned = new.learn_from(pl.read_csv(path).with_columns(person=pl.col("id").replace(ids)))
    assert learned == RowsLearned(4, 0, 0)
    assert new.choose_each({"person": n} for n in range(4)) == [None] * 4
