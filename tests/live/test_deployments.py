"""Standbys, poolers, many bandits in one process, and other users of the machine."""

import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

import rotting
from rotting._live.log.events import Decided
from rotting._live.stores.sql import retention
from tests.live.driving import Clock, connect, sql, traffic_of_people
from tests.postgres import PGBOUNCER, Postgres

SETTINGS = "SELECT name, setting FROM pg_settings WHERE source = 'session'"


def wait_until(address, query):
    deadline = time.monotonic() + 30
    while not sql(address, query)[0][0]:
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def pgbouncer(postgres, missing_program):
    if PGBOUNCER is None:
        missing_program("PgBouncer")
    postgres.emptied()
    return postgres.pooled


@pytest.mark.usefixtures("postgres")
def test_of_several_hosts_the_one_that_takes_writes_is_used(open_bandit):
    with Postgres() as primary, Postgres(primary) as standby:
        hosts = f"127.0.0.1:{primary.port},127.0.0.1:{standby.port}"
        bandit = open_bandit(store=f"postgresql://rotting@{hosts}/postgres")
        first = bandit.choose()
        primary.stop()
        with pytest.raises(rotting.StoreError, match="Nothing was changed"):
            bandit.choose()
        primary.start()
        assert bandit.choose().arm == "b"

        # A switchover, in which the old primary keeps its connections.
        ((written,),) = sql(primary.url, "SELECT pg_current_wal_lsn()::text")
        standby.restart()  # Or it would look for the primary again only after five seconds.
        wait_until(standby.url, f"SELECT pg_last_wal_replay_lsn() >= '{written}'")
        sql(primary.url, "ALTER SYSTEM SET default_transaction_read_only = on")
        sql(primary.url, "SELECT pg_reload_conf()")
        wait_until(primary.url, "SELECT current_setting('transaction_read_only') = 'on'")
        standby.promote()
        assert (bandit.choose().arm, bandit.reward(first.id, 1)) == ("c", "accepted")


@pytest.mark.filterwarnings("ignore:The bandit")
def test_a_bandit_behind_pgbouncer_acts_as_one_in_memory(open_bandit, pgbouncer, tmp_path):
    def play(store):
        bandit = open_bandit(store=store, clock=(clock := Clock()), wait=86_400)
        return bandit, [step(bandit) for step in traffic_of_people(clock, seed=1, turns=20)]

    with pgbouncer(sessions=2) as address:
        with closing(connect(address)) as one, closing(connect(address)) as other:
            one.execute("BEGIN")  # Both sessions are opened, and take turns from then on.
            other.execute("SELECT 1")
            one.execute("COMMIT")
        (pooled, answers), (alone, expected) = play(address), play(None)
        assert (answers, pooled.status()) == (expected, alone.status())
        assert pooled.export(tmp_path / "log.csv") > 100
        pooled.backup(tmp_path / "copy.db")


def test_the_next_client_of_pgbouncer_inherits_nothing(open_bandit, pgbouncer):
    with pgbouncer(sessions=1) as address:
        before = sql(address, SETTINGS)
        bandit = open_bandit(store=address)
        for _ in range(8):
            bandit.reward(bandit.choose().id, 1)
        assert sql(address, SETTINGS) == before
        assert sql(address, "SELECT name FROM pg_prepared_statements") == []


def test_times_keep_their_digits_where_the_server_would_round_them(open_bandit, postgres, clock):
    clock.now += 0.123456
    bandit = open_bandit(store=f"{postgres.emptied()}?options=-cextra_float_digits%3D-3")
    bandit.choose()
    events = bandit._store.log("default").pages([Decided], (None, None))
    assert [event.time for page in events for _, event in page] == [clock.now]


def test_the_bandits_of_a_process_share_their_connections(open_bandit, database):
    before = psutil.Process().num_fds()
    bandits = [open_bandit(store=database, name=str(number)) for number in range(110)]
    with ThreadPoolExecutor(16) as threads:
        assert {each.arm for each in threads.map(rotting.Bandit.choose, bandits)} == {"a"}
    assert psutil.Process().num_fds() <= before + 10
    connections = bandits[0]._store._pool._shared.idle
    for bandit in bandits:
        assert any(each._connection for each in connections)
        bandit.close()
    assert not any(each._connection for each in connections)
    assert bandits[0].choose().arm == "b"


def test_a_store_that_was_removed_is_made_anew_beside_an_open_bandit(
    open_bandit, database, request
):
    old = open_bandit(store=database)
    old.choose()
    if "://" in database:
        request.getfixturevalue("postgres").emptied()
    else:
        for file in Path(database).parent.iterdir():
            file.unlink()
    assert open_bandit(store=database).choose().arm == "a"


def test_a_failover_that_another_bandit_met_first_is_noticed(open_bandit, postgres):
    address = postgres.emptied()
    bandit, other = open_bandit(store=address), open_bandit(store=address)
    ((logged,),) = sql(address, "SELECT logged FROM rotting_bandits")
    bandit.choose(eligible=["a"])
    sql(address, f"DELETE FROM rotting_events WHERE position >= {logged}")
    sql(address, f"UPDATE rotting_bandits SET logged = {logged}")
    postgres.restart()
    other.choose(eligible=["b"])
    assert [arm.pulls for arm in bandit.status().arms] == [0, 1, 0]


def test_a_server_without_a_connection_to_spare_says_so(open_bandit, postgres):
    with ExitStack() as stack:
        sql(postgres.emptied(), "CREATE ROLE limited LOGIN CONNECTION LIMIT 0")
        stack.callback(sql, postgres.url, "DROP ROLE limited")
        with pytest.raises(rotting.StoreError, match="no connection to spare"):
            open_bandit(store=postgres.url.replace("rotting@", "limited@"))


def modes_in(folder):
    return {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.parametrize(("before", "after"), [(None, 0o600), (0o644, 0o600), (0o664, 0o660)])
def test_only_those_who_may_write_the_file_can_read_it(open_bandit, tmp_path, before, after):
    path = tmp_path / "bandits.db"
    if before:
        sql(str(path), "PRAGMA journal_mode = WAL")
        path.chmod(before)
    with open_bandit(store=path) as bandit:
        bandit.choose()
        assert (len(list(tmp_path.iterdir())), modes_in(tmp_path)) == (3, {after})
    path.chmod(0o640)
    open_bandit(store=path).choose()
    assert modes_in(tmp_path) == {0o640}


def test_other_bandits_go_on_while_a_long_log_is_deleted(open_bandit, clock, tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "STEP", 100)
    long, other = (open_bandit(store=tmp_path / "bandits.db", name=name, wait=1) for name in "xy")
    for _ in range(30):
        long.choose_many(50)
        clock.now += 20 * 3600
    step, line, served = retention.prune_step, long._store._pool._shared.waiting, []

    def step_with_a_call_waiting(*arguments):
        assert all(each.result(10) for each in served)  # The call went before this step.
        served.append(thread.submit(other.choose))
        while not line:
            time.sleep(0.001)
        return step(*arguments)

    monkeypatch.setattr(retention, "prune_step", step_with_a_call_waiting)
    with ThreadPoolExecutor(1) as thread:
        long.delete()
    assert other.status().decisions == len(served) > 5
    assert sql(str(tmp_path / "bandits.db"), "SELECT name FROM rotting_bandits") == [("y",)]
