"""The stored format. The samples are never edited: a new format gets new ones beside them."""

import gzip
from contextlib import closing
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from sqlalchemy import NullPool, create_engine, inspect

import rotting
from rotting._live import open_store
from rotting._live.state import ledger
from rotting._live.stores.sql.address import target_of
from rotting._live.stores.sql.tables import FORMAT
from tests.live.driving import DAY, NOON, by_arm, connect, in_processes, killed_at, sql

CTO = rotting.policies.Cto(
    curves=[
        rotting.Constant(0.5),
        rotting.Step(start=1, pulls=10),
        rotting.Linear(start=1, pulls=10),
        rotting.Exponential(start=1, half_life=10),
        rotting.PowerLaw(0.5),
        rotting.Table([1, 0.5]),
    ]
)


PAGE_1 = {
    "person": "ada",
    "context": {"device": "p", "streak": 3},
    "eligible": ["a", "b"],
    "key": "page 1",
}
SAMPLES = Path(__file__).with_name("samples")

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def load_sample(address, rows="rows", format=1):
    kind = "postgresql" if "://" in address else "sqlite"
    script = ""
    for part in (kind, rows):
        (file,) = SAMPLES.glob(f"format-{format}-{part}.sql*")
        with (gzip.open if file.suffix == ".gz" else open)(file, "rt", encoding="utf-8") as text:
            script += text.read()
    with closing(connect(address)) as connection:
        if kind == "sqlite":
            connection.executescript(script)
        else:
            connection.execute(script.replace("X'", "'\\x"))


def schema(address):
    tables = inspect(create_engine(target_of(address).url, poolclass=NullPool))
    indexes = (
        "SELECT indexdef FROM pg_indexes WHERE tablename = '{}'"
        if "://" in address
        else "SELECT sql FROM sqlite_master WHERE type = 'index' AND tbl_name = '{}' AND sql != ''"
    )
    options = "SELECT reloptions FROM pg_class WHERE relname = '{}'"
    return {
        table: (
            [(c["name"], str(c["type"]), c["nullable"]) for c in tables.get_columns(table)],
            sorted(sql(address, indexes.format(table))),
            "://" in address and sql(address, options.format(table)),
        )
        for table in tables.get_table_names()
    }


def test_a_store_of_format_1_goes_on(open_bandit, clock, database, interpreted):
    load_sample(database)
    clock.now = NOON + 630
    bandit = open_bandit([], name="home", store=database)
    status = bandit.status()
    assert (status.wait, status.min_share) == (60, 0.05)
    assert (status.decisions, status.pending, status.timed_out, status.cancelled) == (4, 1, 1, 1)
    assert [(arm.name, arm.state, arm.pulls, arm.reward_sum) for arm in status.arms] == [
        ("a", "paused", 2, 0.5),
        ("é", "retired", 0, 0),
        ("c", "active", 1, 0),
    ]
    pending = rotting.Decision("0123456789ab-3-3482427311", "c", 1)
    assert bandit.choose(eligible=["c"], key="visit 7") == pending
    assert bandit.reward(pending.id, 1) == "accepted"
    assert bandit.choose() == rotting.Decision("0123456789ab-4-2800859750", "c", 1)
    for name, policy in [("raw", "raw-ucb:sigma=0.5"), ("cto", CTO), ("default", "wear-ucb")]:
        bandit = open_bandit([], name=name, policy=policy, store=database)
        assert by_arm(bandit, "reward_sum") == {"a": 1}
    assert open_bandit(store=database, name="new").choose().arm == "a"


@pytest.mark.parametrize("name", ["thompson", "wear-ucb"])
def test_a_snapshot_of_format_1_spares_the_replay(open_bandit, clock, database, replayed, name):
    load_sample(database, "rows-with-snapshots")
    clock.now = NOON + 125
    bandit = open_bandit([], name=name, policy=name, store=database)
    assert len(replayed) == 31 - 22
    status = bandit.status()
    assert (status.decisions, status.pending, status.timed_out, status.cancelled) == (15, 3, 5, 2)
    assert sum(by_arm(bandit, "reward_sum").values()) == 5
    # The first request is in the snapshot, and the second only in the log.
    for turn in (3, 4):
        rewarded, _, waiting = bandit.choose_many(3, key=f"ada{turn}@example.com")
        assert bandit.reward_many([(rewarded.id, 1), (waiting.id, 0)]) == ["duplicate", "accepted"]
    assert bandit.status().decisions == 15


def test_a_migrated_bandit_chooses_as_the_release_that_stored_it(open_bandit, clock, database):
    load_sample(database, "rows-with-snapshots")
    clock.now = NOON + 125
    bandit = open_bandit([], name="thompson", policy="thompson", store=database)
    assert [(d.arm, d.probability) for d in bandit.choose_many(4)] == [
        ("a", 0.8515625),
        ("a", 0.875),
        ("a", 0.8515625),
        ("a", 0.828125),
    ]


def test_a_migrated_log_keeps_its_eligible_arms(open_bandit, clock, database, tmp_path):
    load_sample(database)
    # On a real clock, that release gave a request a later time than its decisions.
    sql(database, "UPDATE rotting_events SET time = time + 0.001 WHERE kind = 'request'")
    open_bandit([], name="home", store=database).export(tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv")["eligible"][-1] == '["c"]'


def test_a_migration_leaves_no_key_in_the_files(open_bandit, tmp_path):
    load_sample(path := str(tmp_path / "bandits.db"), "rows-with-snapshots")
    sql(path, "PRAGMA journal_mode = WAL")
    with closing(connect(path)) as earlier:  # What is deleted stays, in some builds of SQLite.
        earlier.execute("PRAGMA secure_delete = OFF")
        earlier.execute("DELETE FROM rotting_snapshots WHERE bandit = 2")
    assert b"@example.com" in Path(path).read_bytes()
    open_bandit(store=path)
    assert not any(b"@example.com" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize("format", range(1, FORMAT))
def test_a_migration_gives_the_tables_of_a_new_store(open_bandit, database, format):
    load_sample(database, format=format)
    open_store(database).close()
    migrated = schema(database)
    for table in migrated:
        sql(database, f"DROP TABLE {table}")
    open_bandit(store=database)
    assert schema(database) == migrated


@pytest.mark.parametrize(
    ("format", "rows", "name", "step"),
    [(1, "rows-with-snapshots", "thompson", 7), (2, "rows", "whole", 1)],
)
def test_a_migration_that_is_killed_changes_nothing(
    open_bandit, database, format, rows, name, step
):
    def stored():
        tables = ["events", "snapshots" if format == 1 else "states"]
        return schema(database), [sql(database, f"SELECT * FROM rotting_{each}") for each in tables]

    load_sample(database, rows, format)
    before, kills = stored(), 0
    while killed_at(step * kills, lambda: open_store(database)):
        if sql(database, "SELECT * FROM rotting_format") == [(FORMAT,)]:
            break
        assert stored() == before
        kills += 1
    assert kills > 5
    assert open_bandit([], name=name, policy=None, store=database).status().decisions == 15


def test_processes_may_race_to_migrate(open_bandit, clock, database):
    load_sample(database)
    open_bandit()  # Compiled once, and not in each fork.
    clock.now = NOON + 630
    ids = in_processes(3, lambda: open_bandit([], name="home", store=database).choose().id)
    assert sorted(id.split("-")[1] for id in ids) == ["4", "5", "6"]


@pytest.mark.parametrize(("format", "column"), [(1, "events"), (2, "saved_first")])
def test_an_earlier_release_cannot_write_after_the_migration(database, format, column):
    load_sample(database, format=format)
    with closing(connect(database)) as still_running:
        lock = f"SELECT id, name, {column} FROM rotting_bandits"  # How each of its calls begins.
        still_running.execute(lock).fetchall()
        open_store(database).close()
        with pytest.raises(Exception, match=column):
            still_running.execute(lock)


def test_a_damaged_bandit_does_not_stop_the_migration(open_bandit, database):
    load_sample(database)
    sql(database, "UPDATE rotting_events SET detail = '{' WHERE bandit = 2 AND kind = 'create'")
    assert open_bandit([], name="home", store=database).status().decisions == 4
    with pytest.raises(rotting.StoreError, match="damaged"):
        open_bandit([], name="raw", policy=None, store=database)


@pytest.mark.parametrize(
    ("name", "ids", "counts", "arms", "compared"),
    [
        (
            "pruned",  # It runs fatigue, and has little but its snapshot and its persons.
            ["aaa23bdff383-270-2329290010", "aaa23bdff383-271-4035966988"],
            (273, 3, 113, 3),
            {"a": (1, 2.5), "b": (162, 202), "é": (53, 26), "late": (0, 0)},
            (270, 116),
        ),
        (
            "whole",  # It runs rotation, and its log has every kind of event.
            ["b62b1ef2623c-12-2329290010", "b62b1ef2623c-13-4035966988"],
            (15, 3, 3, 3),
            {"a": (1, 2.5), "b": (5, 6), "é": (3, 1), "late": (0, 0)},
            (12, 5),
        ),
    ],
    ids=["pruned", "whole"],
)
def test_a_store_of_format_2_goes_on(
    open_bandit, clock, database, tmp_path, name, ids, counts, arms, compared
):
    load_sample(database, format=2)
    clock.now = NOON + 3.5 * DAY
    bandit = open_bandit([], name=name, policy=None, store=database)
    status, lift = bandit.status(), bandit.lift()
    assert (status.decisions, status.pending, status.timed_out, status.cancelled) == counts
    assert {arm.name: (arm.pulls, arm.reward_sum) for arm in status.arms} == arms
    assert (status.min_share, status.arms[-1].state) == (0.01, "paused")
    assert (lift.decisions, lift.held_out) == compared
    if name == "pruned":
        assert (lift.value, lift.per_person.value) == pytest.approx((0.413916, 0.381259), 1e-5)
        assert bandit.estimate("b").mean > bandit.estimate("é").mean

    assert [decision.id for decision in bandit.choose_slate(2, **PAGE_1)] == ids
    rewards = [(ids[0], 0.5, "click"), (ids[0], 2, "order"), (ids[1], 1)]
    assert bandit.reward_many(rewards) == ["duplicate", "duplicate", "accepted"]
    # She is held out, has yet to see one arm, and has had three of her six.
    unseen, *_, capped = bandit.choose_each([{"person": "ada"}] * 4)
    assert (unseen.arm, unseen.probability, capped) == ("é", 1, None)
    assert bandit.lift().held_out == compared[1] + 3

    row = {"time": [NOON - DAY], "person": ["old"], "arm": ["a"], "reward": [1]}
    with pytest.warns(UserWarning, match="an earlier history"):
        assert bandit.learn_from(pl.DataFrame(row)).repeated == 1
    bandit.export(tmp_path / "log.csv", since="2026-03-04")
    first = pl.read_csv(tmp_path / "log.csv").row(0, named=True)
    assert (first["id"], first["reward"], first["place"]) == (ids[0], 2.5, 1)
    assert first["context"] == '{"device": "p", "streak": 3}'


@pytest.mark.parametrize(
    ("format", "name", "request_", "made_at"),
    [
        (1, "home", {"eligible": ["c"], "key": "visit 7"}, NOON + 600),
        (2, "whole", PAGE_1, NOON + 3 * DAY),
    ],
)
def test_a_migrated_bandit_keeps_its_policy_and_wait_and_its_keys_last_two_days(
    open_bandit, clock, database, format, name, request_, made_at
):
    load_sample(database, format=format)
    clock.now = made_at + 1.9 * DAY
    bandit = open_bandit([], name=name, policy=None, store=database)
    before = bandit.status()
    assert (before.wait, before.pending) == ({1: 60, 2: DAY}[format], 0)
    (bandit.choose if format == 1 else partial(bandit.choose_slate, 2))(**request_)
    assert bandit.status() == before


def test_a_migrated_default_policy_stays(open_bandit, database):
    load_sample(database)
    bandit = open_bandit([], name="default", policy=None, store=database)
    with pytest.warns(UserWarning, match="change_policy"):
        bandit.choose(person="ada")
    assert bandit.status().policy == "wear-ucb"


def test_a_store_of_format_3_goes_on(open_bandit, clock, database, monkeypatch):
    """Its snapshot has two windows and evicted decisions, and its log every new kind of event."""
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 64)
    load_sample(database, format=3)
    clock.now = NOON + 3 * DAY
    bandit = open_bandit([], name="mail", policy=None, store=database)
    status = bandit.status()
    assert (status.policy, status.wait, status.caps[0].calendar) == ("fatigue", 60, "Europe/Berlin")
    assert (status.decisions, status.pending, status.timed_out, status.too_late) == (114, 81, 13, 1)
    first, second = bandit.choose_each({"person": n, "key": f"2 {n}"} for n in range(2))
    assert (status.opted_out, bandit.choose_each([{"person": 49}])) == (1, [None])
    assert bandit.reward_many([(first.id, 1), (second.id, 1)]) == ["duplicate", "accepted"]
    again = bandit.choose_table(pl.DataFrame({"person": ["t1"]}), key="table")
    assert bandit.reward(again["id"].item(), 1) == "expired"
    clock.now += 7 * DAY
    assert (bandit.status().decisions, bandit.status().timed_out) == (114, 93)


def test_a_feed_of_format_3_goes_on(open_bandit, clock, database):
    """Its snapshot has features, tastes, and numbers that were freed and used again."""
    load_sample(database, format=3)
    clock.now = NOON + 5 * DAY + 1500
    bandit = open_bandit([], name="feed", policy=None, store=database)
    status = bandit.status()
    assert (len(status.arms), status.decisions, status.pending) == (150, 379, 4)
    assert by_arm(bandit, "features")["i251"] == {"category": "y"}
    assert list(status.tire_of) == ["category", "tags"]
    scores = bandit.scores(person="u1", eligible=["i300", "i301", "i302"])
    assert scores["i301"] > 3 * max(scores["i300"], scores["i302"])
    slate = bandit.choose_slate(3, person="u1", key="last", eligible=["i251", "i261", "i262", "i0"])
    assert [each.arm for each in slate] == ["i262", "i251", "i261"]
    assert bandit.reward(slate[0].id, 1) == "accepted"


def test_skips_of_format_3_are_remembered(open_bandit, clock, database):
    load_sample(database, format=3)
    clock.now = NOON + 8 * DAY
    bandit = open_bandit([], name="paced", policy=None, store=database)
    again = bandit.choose_each({"person": n, "key": f"7 {n}"} for n in range(12))
    assert [n for n, decision in enumerate(again) if decision] == [0, 9, 10, 11]
    assert (bandit.status().decisions, bandit.status().skipped) == (339, 141)


def test_a_new_store_has_the_tables_of_the_latest_sample(database):
    load_sample(database, format=FORMAT)
    frozen = schema(database)
    for table in frozen:
        sql(database, f"DROP TABLE {table}")
    open_store(database).close()
    assert schema(database) == frozen


def test_a_newer_format_is_refused_and_left_alone(open_bandit, database):
    load_sample(database)
    sql(database, "UPDATE rotting_format SET version = 99")
    with pytest.raises(rotting.StoreError, match=r"format 99, from a newer release.*Upgrade"):
        open_bandit(store=database)
    assert sql(database, "SELECT count(*) FROM rotting_bandits") == [(4,)]


def test_the_words_that_made_a_bandit_open_it_after_a_default_has_changed(
    open_bandit, tmp_path, interpreted
):
    load_sample(path := str(tmp_path / "bandits.db"))
    sql(path, """UPDATE rotting_events SET detail = replace(detail, '"alpha":1.4', '"alpha":3')""")
    bandit = open_bandit([], name="raw", policy="raw-ucb:sigma=0.5", store=path)
    assert "alpha=3" in bandit.status().policy
