"""Back-ups, in the library and by the command."""

import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rotting
from tests.live.driving import sql


@pytest.fixture
def other_database(postgres):
    sql(postgres.url, "DROP DATABASE IF EXISTS restored WITH (FORCE)")
    sql(postgres.url, "CREATE DATABASE restored")
    return postgres.url.removesuffix("postgres") + "restored"


def test_a_back_up_is_the_whole_store_and_can_be_restored(
    open_bandit, database, other_database, tmp_path, command
):
    cap = rotting.Cap(1, days=1, per="person")
    bandit = open_bandit(store=database, policy="rotation", caps=[cap])
    open_bandit(["z"], store=database, name="other")
    bandit.choose_many(2500)  # A snapshot is due.
    latest = bandit.choose(person="u81", key="k")
    bandit.backup(file := tmp_path / "copy.db")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert [each.name for each in tmp_path.glob("copy*")] == ["copy.db"]
    assert command("backup", other_database, "--store", file).code == 0
    for copy in (file, other_database):
        restored = open_bandit([], store=copy, policy=None)
        assert restored.status() == bandit.status()
        assert restored.choose(person="u81", key="k") == latest
        assert restored.choose_each([{"person": "u81"}]) == [None]
        assert open_bandit([], store=copy, name="other").choose().arm == "z"
        assert open_bandit(store=copy, name="new").choose().arm == "a"
    assert "holds bandits" in command("backup", other_database, "--store", file).refusal


def test_a_back_up_under_load_is_of_one_moment(open_bandit, database, tmp_path):
    bandit, done, made = open_bandit(store=database), threading.Event(), []

    def decide():
        while not done.is_set():
            made.append(bandit.choose())

    with ThreadPoolExecutor(1) as thread:
        deciding = thread.submit(decide)
        try:
            for number in range(4):
                acknowledged = len(made)
                bandit.backup(copy := str(tmp_path / f"{number}.db"))
                events = sql(copy, "SELECT count(*) FROM rotting_events")
                assert events == sql(copy, "SELECT logged FROM rotting_bandits")
                assert open_bandit(store=copy).status().decisions >= acknowledged
        finally:
            done.set()
    deciding.result()


def test_the_command_leaves_an_old_format_as_it_is(open_bandit, tmp_path, command):
    open_bandit(store=(path := str(tmp_path / "bandits.db"))).close()
    sql(path, "UPDATE rotting_format SET version = 2")
    copy = str(tmp_path / "copy.db")
    assert command("backup", copy, "--store", path).code == 0
    for each in (path, copy):
        assert sql(each, "SELECT version FROM rotting_format") == [(2,)]


@pytest.mark.parametrize(
    ("store", "to", "message"),
    [
        ("bandits.db", "bandits.db", "replaces nothing"),
        ("bandits.db", "ads.csv", "replaces nothing"),
        ("bandits.db", ".", "replaces nothing"),
        ("bandits.db", "gone.db", "gone.db-wal exists"),
        ("bandits.db", "no folder/copy.db", "No such file or directory"),
        ("absent.db", "copy.db", "There is no store"),
        ("ads.csv", "copy.db", "not a database"),
    ],
)
def test_a_refused_back_up_changes_nothing(
    open_bandit, tmp_path, monkeypatch, command, store, to, message
):
    monkeypatch.chdir(tmp_path)
    open_bandit(store="bandits.db").close()
    for name in ("ads.csv", "gone.db-wal"):
        (tmp_path / name).write_text("day,ad,impressions\n" * 20)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert message in command("backup", to, "--store", store).refusal
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_bandit_in_memory_has_nothing_to_copy(open_bandit, tmp_path):
    with pytest.raises(rotting.InputError, match="has no store"):
        open_bandit().backup(tmp_path / "copy.db")
