"""Pruning, resetting and deleting, and how a pruned bandit outlives a change of its policy."""

from datetime import UTC, datetime

import polars as pl
import pytest

import rotting
from rotting._live import LockedBandit
from rotting._live.state import teaching
from rotting._live.stores.sql import reading, retention, writing
from rotting.policies._catalogue import catalogue
from tests.live.driving import (
    DAY,
    NOON,
    Clock,
    by_arm,
    count,
    killed_at,
    sql,
    traffic_of_people,
    untidy_traffic,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def day(number):
    return datetime.fromtimestamp(NOON + number * DAY, UTC)


def play_days(bandit, clock, days):
    for _ in range(days):
        items = [{"person": f"{clock.now} {n}", "eligible": ["a", "b"]} for n in range(4)]
        bandit.reward(bandit.choose_each(items)[0].id, 1)
        clock.now += DAY


def exported(bandit, folder):
    bandit.export(folder / "log.parquet")
    return pl.read_parquet(folder / "log.parquet")


def test_pruning_shortens_the_log_and_nothing_else(
    open_bandit, database, clock, tmp_path, monkeypatch
):
    monkeypatch.setattr(retention, "STEP", 7)
    bandit = open_bandit(policy="rotation", store=database, wait=2.5 * DAY)
    bandit.pause_arm("b")
    play_days(bandit, clock, 10)
    whole, status = exported(bandit, tmp_path), bandit.status()
    assert [bandit.prune(before=day(4)) for _ in range(2)] == [16, 0]
    assert exported(bandit, tmp_path).equals(whole[16:])
    assert bandit.prune(before=day(99)) == 16  # The last two days are inside the wait.
    bandit.close()
    assert exported(bandit, tmp_path).equals(whole[32:])
    assert bandit.status() == status
    assert bandit.reward(whole["id"][-1], 1) == "accepted"
    assert bandit.reward(whole["id"][0], 1) == "expired"


def test_a_store_that_is_pruned_by_age_stops_growing(open_bandit, database, clock, tmp_path):
    bandit, sizes = open_bandit(policy="rotation", store=database, keep_days=3.5, wait=600), []
    for _ in range(3):
        play_days(bandit, clock, 8)
        sizes.append(count(database, "events"))
    assert len(set(sizes)) == 1
    # A log is kept 26 hours longer, in case the latest clock was ahead.
    assert exported(bandit, tmp_path)["timestamp"].min() == day(19)
    open_bandit([], policy=None, store=database, keep_days=0)
    play_days(bandit, clock, 8)
    assert exported(bandit, tmp_path)["timestamp"].min() == day(19)


def test_a_clock_that_was_wrong_does_not_stop_pruning(open_bandit, database, clock):
    bandit = open_bandit(policy="rotation", store=database, wait=600)
    clock.now = NOON + 3650 * DAY
    bandit.choose()
    clock.now = NOON
    play_days(bandit, clock, 3)
    assert bandit.prune(before=day(2)) == 1 + 8


def test_pruning_that_is_killed_loses_nothing(open_bandit, database, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "STEP", 12)
    bandit = open_bandit(policy="rotation", store=database, wait=1.5 * DAY)
    play_days(bandit, clock, 8)
    whole, status, kills = exported(bandit, tmp_path), bandit.status(), 0
    while killed_at(12 + 2 * kills, lambda: bandit.prune(before=day(6))):
        bandit.close()
        left = exported(bandit, tmp_path)
        assert left.equals(whole.tail(len(left)))
        assert bandit.status() == status
        kills += 1
    assert kills > 5
    assert exported(bandit, tmp_path).equals(whole[24:])


def test_an_export_that_pruning_overtakes_has_no_wrong_row(
    open_bandit, database, clock, tmp_path, monkeypatch
):
    bandit = open_bandit(policy="rotation", store=database, wait=600)
    play_days(bandit, clock, 10)
    whole, decode = exported(bandit, tmp_path), reading.decode

    def prune_midway(row):
        if row[0] == 12:
            monkeypatch.setattr(reading, "decode", decode)
            bandit.prune(before=day(7))
        return decode(row)

    monkeypatch.setattr(reading, "PAGE", 5)
    monkeypatch.setattr(reading, "decode", prune_midway)
    rows = exported(bandit, tmp_path).rows()
    assert set(whole[28:].rows()) <= set(rows) < set(whole.rows())


def test_a_pruned_bandit_without_its_snapshot_is_refused(open_bandit, database, clock):
    bandit = open_bandit(policy="rotation", store=database, wait=600)
    play_days(bandit, clock, 2)
    bandit.prune(before=day(1))
    sql(database, "DELETE FROM rotting_states")
    with pytest.raises(rotting.StoreError, match="Restore it from a back-up"):
        open_bandit(policy="rotation", store=database)


def raise_version(monkeypatch, policy):
    kind = catalogue()[policy]
    monkeypatch.setattr(kind, "_memory_version", kind._memory_version + 1)


def test_a_policy_whose_memory_has_changed_learns_again_from_the_log(
    open_bandit, database, monkeypatch
):
    """The order of different arms' rewards is lost, which Thompson sampling does not need."""

    def play(store):
        clock, choices = Clock(), []
        bandit = open_bandit(policy="thompson", store=store, wait=20, clock=clock)
        for turn, step in enumerate(untidy_traffic(clock, seed=1, turns=60)):
            if store and turn == 45:
                bandit._store.call("default", LockedBandit.now)
                with bandit._store._locked(["default"]) as (connection, (loaded,), _):
                    writing.save(connection, loaded)
                raise_version(monkeypatch, "thompson")
                bandit.close()
            choices += step(bandit)
        return choices, bandit.status()

    assert play(database) == play(None)


@pytest.mark.parametrize("policy", ["wear-ucb", "fatigue"])
@pytest.mark.filterwarnings("ignore:.*does not learn from person")
def test_a_pruned_bandit_goes_on_when_its_policys_memory_changes(
    open_bandit, tmp_path, clock, monkeypatch, policy
):
    options = {"policy": policy, "store": tmp_path / "bandits.db", "wait": DAY, "holdout": 0.2}
    bandit = open_bandit(**options)
    for step in traffic_of_people(clock, seed=0, turns=20):
        step(bandit)
    for _ in range(10):
        decisions = [d for arm in "abc" for d in bandit.choose_many(100, eligible=[arm])]
        rewarded = [d for n, d in enumerate(decisions) if n % (2 if d.arm == "c" else 10) == 0]
        bandit.reward_many([(decision.id, 1) for decision in rewarded])
        clock.now += DAY
    waiting = bandit.choose(person="ada", key="k")
    assert bandit.prune(before=datetime.fromtimestamp(clock.now - 5 * DAY, UTC)) > 1500
    counted = [by_arm(bandit, figure) for figure in ("pulls", "pending", "reward_sum")]
    lift = bandit.lift()

    raise_version(monkeypatch, policy)
    bandit = open_bandit(**options)
    assert [by_arm(bandit, figure) for figure in ("pulls", "pending", "reward_sum")] == counted
    assert str(bandit.lift()) == str(lift)
    assert bandit.choose(person="ada", key="k") == waiting
    assert bandit.reward(waiting.id, 1) == "accepted"
    assert [d.arm for d in bandit.choose_many(50, eligible=["a", "b", "c"])].count("c") > 45


def test_learning_again_reads_the_end_of_the_log_and_all_that_waits(
    open_bandit, database, clock, monkeypatch
):
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 1)
    monkeypatch.setattr(writing, "_SNAPSHOT_BYTES_AN_EVENT", 10**9)
    monkeypatch.setattr(teaching, "RELEARNED_DECISIONS", 10)
    bandit = open_bandit(policy="thompson", store=database)
    bandit.choose_many(200, eligible=["a"])
    clock.now += DAY
    waiting = bandit.choose_many(30, eligible=["b"])
    raise_version(monkeypatch, "thompson")
    bandit.close()
    assert bandit.reward_many((decision.id, 1) for decision in waiting) == ["accepted"] * 30
    tally = bandit._store.call("default", lambda locked: locked.state.ledger.arrays.learner.tally)
    assert tally.pulls.tolist() == tally.received.tolist() == [0, 30, 0]
    assert by_arm(bandit, "pulls") == {"a": 200, "b": 30, "c": 0}


def test_a_reset_arm_starts_anew_and_its_decisions_still_take_rewards(open_bandit, store):
    bandit = open_bandit(policy="thompson", store=store)
    for arm, reward in [("a", 0), ("b", 1), ("c", 0)]:
        bandit.reward_many([(d.id, reward) for d in bandit.choose_many(50, eligible=[arm])])
    waiting = bandit.choose(eligible=["a"], key="k")
    bandit.pause_arm("a")
    bandit.reset_arm("a")
    assert [(arm.name, arm.state, arm.pulls) for arm in bandit.status().arms] == [
        ("a", "paused", 0),
        ("b", "active", 50),
        ("c", "active", 50),
    ]
    bandit.resume_arm("a")
    assert bandit.choose(eligible=["a"], key="k") == waiting
    assert bandit.reward(waiting.id, 1) == "accepted"
    assert by_arm(bandit, "reward_sum") == {"a": 0, "b": 50, "c": 0}
    assert bandit.choose().arm == "a"
    bandit.retire_arm("c")
    with pytest.raises(rotting.ConflictError, match="is retired"):
        bandit.reset_arm("c")


def test_a_deleted_bandit_is_gone(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store)
    bandit.choose(person="ada")
    bandit.delete()
    for call in (bandit.choose, bandit.status, bandit.delete, lambda: bandit.prune(before=day(0))):
        with pytest.raises(rotting.NotFoundError, match="no bandit"):
            call()
    for table in ("bandits", "events", "people", "learned", "states") if store else ():
        assert count(store, table) == 0


def test_a_bandit_made_in_a_deleted_ones_place_is_not_taken_for_it(open_bandit, database):
    holder = open_bandit(store=database)
    old = holder.choose()
    open_bandit(store=database).delete()
    open_bandit(["x"], store=database).choose_many(5)
    assert holder.choose().arm == "x"
    with pytest.raises(rotting.NotFoundError):
        holder.reward(old.id, 1)
