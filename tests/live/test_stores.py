"""What a database adds: a bandit that outlives its process, and is shared with others."""

import os
from contextlib import closing
from pathlib import Path

import pytest

import rotting
from rotting._live import open_store
from rotting._live.calls import choosing
from rotting._live.calls.requests import Request
from rotting._live.stores.sql import cache
from rotting._live.stores.sql.connection import Connection
from tests.live.driving import Clock, arms_of, by_arm, connect, in_processes, sql, untidy_traffic

# Servers such as gunicorn fork their workers, threads or no threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def test_processes_share_a_bandit_as_if_they_took_turns(open_bandit, database):
    def taught(store):
        bandit = open_bandit(policy="thompson", seed=7, store=store)
        bandit.reward_many([(decision.id, 1) for decision in bandit.choose_many(3)])
        return bandit

    shared, alone = taught(database), taught(None)
    made = in_processes(3, lambda: [shared.choose() for _ in range(40)])
    made = sorted((d for some in made for d in some), key=lambda d: int(d.id.split("-")[1]))
    for decision, twin in zip(made, alone.choose_many(120), strict=True):
        assert (decision.arm, decision.probability) == (twin.arm, twin.probability)

    answers = in_processes(3, lambda: [shared.reward(decision.id, 1) for decision in made])
    for each in zip(*answers, strict=True):
        assert sorted(each) == ["accepted", "duplicate", "duplicate"]
    assert by_arm(shared, "reward_sum") == by_arm(shared, "pulls") == by_arm(alone, "pulls")


def test_processes_may_race_to_make_the_store_and_the_bandit(open_bandit, database):
    open_bandit()  # Compiled once, and not in each fork.
    made = in_processes(4, lambda: open_bandit([str(os.getpid())], store=database).choose())
    bandit = open_bandit([], store=database)
    assert bandit.reward_many([(decision.id, 1) for decision in made]) == ["accepted"] * 4
    assert len(bandit.status().arms) == 4


def test_two_holders_taking_turns_act_as_one(open_bandit, database):
    def play(store, holders):
        clock = Clock()
        bandits = [
            open_bandit(policy=None, seed=2, wait=20, store=store, clock=clock)
            for _ in range(holders)
        ]
        steps = enumerate(untidy_traffic(clock, seed=5, turns=60))
        return [step(bandits[turn % holders]) for turn, step in steps], bandits[0].status()

    assert play(database, 2) == play(None, 1)


@pytest.mark.parametrize(
    ("change", "events"),
    [
        ("bandit = bandit", 5),
        ("snapshot = substr(snapshot, 9)", 3005),
    ],
    ids=["sound", "damaged"],
)
def test_history_is_replayed_only_without_a_snapshot(
    open_bandit, database, replayed, change, events
):
    bandit = open_bandit(store=database)
    keyed = bandit.choose_many(3000, key="k")
    bandit.choose_many(5)
    before = bandit.status()
    sql(database, f"UPDATE rotting_states SET {change}")
    for expected in (events, 5 if events == 5 else 0):
        replayed.clear()
        reopened = open_bandit(store=database)
        assert (len(replayed), reopened.status()) == (expected, before)
        assert reopened.choose_many(3000, key="k") == keyed


def test_after_a_restore_a_lost_decisions_reward_goes_to_no_other(open_bandit, clock, database):
    lost = open_bandit(store=database).choose()
    sql(database, "DELETE FROM rotting_events WHERE position > 0")
    sql(database, "UPDATE rotting_bandits SET logged = 1")
    clock.now += 1
    restored = open_bandit(store=database)
    made = restored.choose()
    with pytest.raises(rotting.NotFoundError):
        restored.reward(lost.id, 1)
    assert restored.reward(made.id, 1) == "accepted"


def test_a_rebuild_applies_the_recorded_choices(open_bandit, database):
    open_bandit(store=database).choose_many(6)
    sql(database, "UPDATE rotting_events SET arm = 2 WHERE kind = 'decide'")
    assert by_arm(open_bandit(store=database), "pulls") == {"a": 0, "b": 0, "c": 6}


@pytest.mark.parametrize("bound", ["number", "bytes"])
def test_few_bandits_stay_in_memory_and_none_forgets(database, monkeypatch, bound):
    if bound == "bytes":
        monkeypatch.setattr(cache, "CACHE_BYTES", 10_000)
    with closing(open_store(database, cached=2 if bound == "number" else 100)) as store:
        for arm in "abca":
            for name in "vwxyz":
                store.open(name, ["a", "b", "c"], policy="round-robin")
                with store.transaction([name]) as locked:
                    assert choosing.choose(locked[name], Request())[0].arm == arm
                assert store.loaded <= 2


def test_an_interrupted_call_leaves_no_trace(open_bandit, database, monkeypatch):
    bandit = open_bandit(store=database)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Connection, "commit", interrupt)
        bandit.choose_many(2)
    assert arms_of(bandit.choose_many(2)) == ["a", "b"]
    assert open_bandit(store=database).status().decisions == 2


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE rotting_events SET kind = 'unheard of' WHERE position = 2",
        "DELETE FROM rotting_events WHERE position = 2",
        "UPDATE rotting_events SET arm = 99 WHERE position = 2",
        "UPDATE rotting_events SET kind = 'reward', decision = 99 WHERE position = 2",
        "UPDATE rotting_events SET detail = '{' WHERE bandit = 1",
        "UPDATE rotting_events SET detail = replace(detail, 'robin', 'new') WHERE bandit = 1",
    ],
)
def test_a_log_that_cannot_be_read_stops_only_its_own_bandit(open_bandit, tmp_path, damage):
    path = str(tmp_path / "bandits.db")
    open_bandit(store=path, name="damaged").choose_many(3)
    open_bandit(store=path, name="sound")
    sql(path, damage)
    with closing(open_store(path)) as store, store.transaction(["damaged", "sound"]) as locked:
        assert choosing.choose(locked["sound"], Request())[0].arm == "a"
        with pytest.raises(rotting.StoreError, match="damaged or from a newer release"):
            locked["damaged"]


def test_a_full_disk_refuses_the_call_and_the_bandit_recovers(open_bandit, tmp_path):
    bandit = open_bandit(store=tmp_path / "bandits.db")
    first = bandit.choose()
    pragma = bandit._store._pool._shared.idle[0].sql
    assert pragma("PRAGMA synchronous").scalar() == 2  # FULL
    pragma("PRAGMA max_page_count = 1").close()
    with pytest.raises(rotting.StoreError, match="disk is full"):
        bandit.choose_many(1000)
    assert bandit.status().decisions == 1
    pragma("PRAGMA max_page_count = 1000").close()
    assert bandit.reward(first.id, 1) == "accepted"
    assert bandit.choose_many(1000)[0].arm == "b"


def test_a_write_that_postgresql_refuses_is_undone(open_bandit, postgres):
    bandit = open_bandit(store=(address := postgres.emptied()))
    sql(address, "ALTER TABLE rotting_bandits ADD CONSTRAINT room CHECK (logged < 3)")
    with pytest.raises(rotting.StoreError, match="Cannot use the store"):
        bandit.choose_many(2)
    assert bandit.choose().arm == "a"
    assert sql(address, "SELECT count(*) FROM rotting_events") == [(2,)]


def test_a_database_made_without_a_locale_takes_any_name(open_bandit, postgres):
    sql(postgres.emptied(), "CREATE DATABASE plain ENCODING SQL_ASCII TEMPLATE template0")
    address = postgres.emptied().removesuffix("postgres") + "plain"
    decision = open_bandit(["é"], store=address, name="😀").choose()
    assert open_bandit([], store=address, name="😀").reward(decision.id, 1) == "accepted"


def test_a_lock_is_not_waited_for_without_end(open_bandit, database, monkeypatch):
    monkeypatch.setattr("rotting._live.stores.sql.connection.LOCK_SECONDS", 0.3)
    monkeypatch.setattr("rotting._live.stores.sql.connection.ATTEMPT_SECONDS", 0.05)
    bandit = open_bandit(store=database)
    with closing(connect(database)) as frozen_process:
        frozen_process.execute("BEGIN")
        frozen_process.execute("UPDATE rotting_bandits SET logged = logged")
        with pytest.raises(rotting.StoreError, match=r"lock.*Nothing was changed"):
            bandit.choose()
        frozen_process.execute("ROLLBACK")
    assert bandit.choose().arm == "a"


def test_a_bandit_outlasts_a_restart_of_postgresql(open_bandit, postgres):
    address = postgres.emptied().replace("rotting@", "rotting:secret@")
    bandit = open_bandit(store=address)
    first = bandit.choose()
    postgres.restart()
    assert bandit.choose().arm == "b"
    postgres.stop()
    try:
        with pytest.raises(rotting.StoreError, match="Nothing was changed") as error:
            bandit.reward(first.id, 1)
    finally:
        postgres.start()
    assert "secret" not in f"{error.value} {bandit}"
    assert bandit.reward(first.id, 1) == "accepted"


@pytest.mark.parametrize("path", ["no folder/bandits.db", ".", "ads.csv"])
def test_a_path_that_is_no_store_is_refused_and_left_alone(open_bandit, tmp_path, path):
    Path(tmp_path, "ads.csv").write_text(content := "day,ad,impressions\n" * 20)
    with pytest.raises(rotting.StoreError, match="Cannot use the store"):
        open_bandit(store=tmp_path / path)
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]
