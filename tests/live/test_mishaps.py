"""Interrupts, forks, files that vanish, locks that are held, and addresses as users write them."""

import itertools
import multiprocessing
import pickle
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

import rotting
from rotting._live import open_store
from rotting._live.calls import choosing
from rotting._live.calls.requests import Request
from rotting._live.stores.sql import connection, sqlite
from tests.live.driving import by_arm, connect, sql

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@contextmanager
def interrupted_at(call):
    """Raise KeyboardInterrupt as that call or return in the package is reached, as signals do."""
    left = itertools.count(call, -1)

    def profile(frame, event, _):
        if event != "c_call" and "rotting" in frame.f_globals["__name__"] and not next(left):
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("policy", ["rotation", "raw-ucb:sigma=1"])
def test_an_interrupt_at_any_moment_leaves_a_bandit_in_memory_sound(open_bandit, clock, policy):
    def work(bandit):
        # These pass 64, where the rings and the policy's memory grow.
        made = bandit.choose_many(4, eligible=["a"], key="k")
        bandit.reward_many([(decision.id, 1) for decision in made])
        bandit.add_arm("d")
        return made

    for call in itertools.count(0, 3):
        bandit, finished = open_bandit(policy=policy), False
        bandit.reward_many([(d.id, 1) for d in bandit.choose_many(62, eligible=["a"])])
        with interrupted_at(call):
            finished = work(bandit)
        assert len(work(bandit)) == 4
        assert bandit.reward(bandit.choose(eligible=["d"]).id, 1) == "accepted"
        expected = {"a": 66, "b": 0, "c": 0, "d": 1}
        assert by_arm(bandit, "pulls") == by_arm(bandit, "reward_sum") == expected
        assert {decision.arm for decision in bandit.choose_many(40)} >= {"b", "c"}
        if finished:
            break
    assert call > 300


def test_a_fork_waits_for_a_call_in_another_thread(open_bandit, store):
    inside, slow = threading.Event(), []

    def clock():
        if slow and slow.pop():
            inside.set()
            threading.Event().wait(0.2)
        return 0.0

    bandit = open_bandit(store=store, clock=clock)
    slow.append(True)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(bandit.choose)
        inside.wait()
        fork = multiprocessing.get_context("fork")
        child = fork.Process(target=lambda: sys.exit(bandit.choose().arm != "b"), daemon=True)
        child.start()
    child.join(30)
    assert child.exitcode == 0


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: [file.unlink() for file in path.parent.iterdir()],
        lambda path: path.rename(path.with_name("moved.db")),
    ],
    ids=["deleted", "emptied", "folder cleared", "moved"],
)
def test_a_file_that_is_lost_acknowledges_nothing(open_bandit, tmp_path, harm):
    (tmp_path / "store").mkdir()
    bandit = open_bandit(store=(path := tmp_path / "store" / "bandits.db"))
    decision = bandit.choose()
    sql(str(path), f"VACUUM INTO '{tmp_path / 'back-up.db'}'")
    harm(path)
    with pytest.raises(rotting.StoreError, match="deleted, emptied or replaced"):
        bandit.reward(decision.id, 1)
    with pytest.raises(rotting.StoreError):
        bandit.reward(decision.id, 1)
    for file in path.parent.iterdir():
        file.unlink()
    (tmp_path / "back-up.db").rename(path)
    assert bandit.reward(decision.id, 1) == "accepted"


def test_a_wal_file_that_is_deleted_acknowledges_nothing(open_bandit, tmp_path):
    bandit = open_bandit(store=tmp_path / "bandits.db")
    (tmp_path / "bandits.db-wal").unlink()
    with pytest.raises(rotting.StoreError, match="deleted, emptied or replaced"):
        bandit.choose()


def test_checkpoints_are_made_while_no_one_can_write(open_bandit, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "WAL_BYTES", 100_000)
    bandit, real, checks = open_bandit(store=tmp_path / "bandits.db"), sqlite3.connect, []

    def connect_for_a_checkpoint(path, **options):
        with closing(real(path, timeout=0)) as writer, pytest.raises(Exception, match="locked"):
            writer.execute("BEGIN IMMEDIATE")
        checks.append(path)
        return real(path, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_for_a_checkpoint)
    for _ in range(200):
        bandit.choose()
    assert 5 < len(checks) < 50
    assert (tmp_path / "bandits.db-wal").stat().st_size < 150_000
    assert bandit._store._pool._shared.idle[0].sql("PRAGMA wal_autocheckpoint").scalar() == 0


def test_an_old_sqlite_is_named(open_bandit, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(rotting.StoreError, match=r"needs 3\.35 or later"):
        open_bandit(store=tmp_path / "bandits.db")
    assert not list(tmp_path.iterdir())


def test_a_locked_bandit_holds_up_no_other_and_its_wait_can_be_stopped(postgres, monkeypatch):
    monkeypatch.setattr(connection, "ATTEMPT_SECONDS", 0.05)

    def choose(name):
        with store.transaction([name]) as locked:
            return choosing.choose(locked[name], Request())[0].arm

    with closing(open_store(address := postgres.emptied())) as store:
        for name in ("locked", "free"):
            store.open(name, ["a"], policy="round-robin")
        with closing(connect(address)) as other, ThreadPoolExecutor(1) as pool:
            other.execute("BEGIN")
            other.execute("SELECT * FROM rotting_bandits WHERE name = 'locked' FOR UPDATE")
            waiting = pool.submit(choose, "locked")
            while not sql(address, "SELECT * FROM pg_locks WHERE NOT granted"):
                pass
            assert (choose("free"), store.count(), waiting.done()) == ("a", 2, False)
            store.stop_waiting()
            assert "Another process holds it" in str(waiting.exception(10))


@pytest.mark.parametrize(
    "form",
    [
        "host=127.0.0.1 port={port} user=rotting dbname=postgres password='se cret'",
        " dbname = postgres user=rotting host=127.0.0.1 port={port}",
        "postgresql://rotting:secret@127.0.0.1:{port},127.0.0.1:{port}/postgres",
        "postgres://127.0.0.1,127.0.0.1/postgres?port={port}&user=rotting&password=secret",
        "postgresql+psycopg://rotting:sec,ret@127.0.0.1:{port}/postgres",
    ],
)
def test_postgresql_is_reached_as_libpq_would(open_bandit, postgres, tmp_path, monkeypatch, form):
    monkeypatch.chdir(tmp_path)
    address = postgres.emptied()
    bandit = open_bandit(store=form.format(port=postgres.port))
    assert open_bandit(store=address).reward(bandit.choose().id, 1) == "accepted"
    assert "ret" not in repr(bandit)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "address",
    [
        "Host=127.0.0.1;Password=secret",
        "host=127.0.0.1;password=secret",
        "Data Source=127.0.0.1;Pwd=secret",
        "postgresql:/me:secret@127.0.0.1/db",
    ],
)
def test_an_address_that_is_misspelt_makes_no_file(open_bandit, tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(rotting.InputError, match="Cannot read the store's") as error:
        open_bandit(store=address)
    assert "secret" not in str(error.value)
    assert not list(tmp_path.iterdir())


def test_a_file_that_has_such_a_name_already_still_opens(open_bandit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open_bandit(store="bandits.db") as bandit:
        bandit.choose()
    Path("bandits.db").rename("dbname=old")
    assert open_bandit(store="dbname=old").status().decisions == 1


def test_pickling_says_what_to_do_instead(open_bandit):
    with pytest.raises(rotting.InputError, match="give it a store"):
        pickle.dumps(open_bandit())
