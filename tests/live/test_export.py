import json
import random
from datetime import UTC, date, datetime

import polars as pl
import pytest

import rotting
from rotting._live.log import export
from rotting._live.stores.sql import reading
from tests.live.driving import DAY


@pytest.fixture
def bandit(open_bandit, tmp_path):
    return open_bandit(["a", "=b"], store=tmp_path / "bandits.db", wait=600)


def test_each_decision_that_was_shown_is_a_row(open_bandit, database, clock, tmp_path):
    bandit = open_bandit(["a", "=b"], store=database, default_reward=-1, wait=600)
    rewarded, timed_out, cancelled = bandit.choose_many(3)
    clock.now += 60
    bandit.reward(rewarded.id, 0.5)
    bandit.cancel(cancelled.id)
    clock.now += 540.25
    limited, pending = bandit.choose(eligible=["a"]), bandit.choose()
    assert bandit.export(tmp_path / "log.csv") == bandit.export(tmp_path / "log.parquet") == 4
    both = '"[""a"", ""=b""]",0.0,,false,'
    assert (tmp_path / "log.csv").read_text().splitlines() == [
        "id,timestamp,arm,probability,eligible,reward,status,"
        "person,context,available,min_share,place,holdout,reward_time",
        f"{rewarded.id},2026-03-01T12:00:00.000000Z,a,1.0,,0.5,rewarded,,,{both}"
        "2026-03-01T12:01:00.000000Z",
        f"{timed_out.id},2026-03-01T12:00:00.000000Z,'=b,1.0,,-1.0,timed_out,,,{both}",
        f'{limited.id},2026-03-01T12:10:00.250000Z,a,1.0,"[""a""]",,pending,,,'
        '"[""a""]",0.0,,false,',
        f"{pending.id},2026-03-01T12:10:00.250000Z,'=b,1.0,,,pending,,,{both}",
    ]
    noon = datetime(2026, 3, 1, 12, tzinfo=UTC)
    row = pl.read_parquet(tmp_path / "log.parquet").row(1)
    assert row[:7] == (timed_out.id, noon, "=b", 1, None, -1, "timed_out")


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_plan_reads_the_log(bandit, clock, tmp_path, command, monkeypatch, name):
    monkeypatch.setattr(export, "_ROWS_AT_ONCE", 3000)
    draws = random.Random(0)
    for _ in range(10):
        bandit.reward_many([(d.id, 1) for d in bandit.choose_many(800) if draws.random() < 0.1])
        clock.now += 86_400
    bandit.choose_many(10)
    bandit.export(tmp_path / name)
    with pytest.warns(UserWarning, match="10 rows"):  # The pending ones.
        assert rotting.read_export(tmp_path / name)["day"].min() == date(2026, 3, 1)
    planned = command("plan", tmp_path / name, "--json").json["arms"]
    assert {ad["name"]: (ad["impressions"], ad["successes"]) for ad in planned} == {
        arm.name: (arm.pulls, arm.reward_sum) for arm in bandit.status().arms
    }


def test_a_bandit_without_decisions_gives_the_header(bandit, tmp_path):
    assert bandit.export(tmp_path / "log.CSV") == 0
    assert (tmp_path / "log.CSV").read_text().startswith("id,timestamp,")


@pytest.mark.parametrize(
    ("name", "message"), [("log.xlsx", "Use .csv or .parquet"), ("no/log.csv", "Cannot write")]
)
def test_a_file_that_cannot_be_written(bandit, tmp_path, name, message):
    with pytest.raises(rotting.InputError, match=message):
        bandit.export(tmp_path / name)


def exported(bandit, folder, **period):
    bandit.export(folder / "log.parquet", **period)
    return pl.read_parquet(folder / "log.parquet")


def test_the_log_has_the_arms_that_were_really_available(open_bandit, database, clock, tmp_path):
    caps = [rotting.Cap(1, days=1)]
    bandit = open_bandit(policy="rotation", store=database, caps=caps, min_share=0.4)
    bandit.choose()
    bandit.pause_arm("b")
    bandit.choose(eligible=["a", "b"], person="ada", context={"é": 1, "gone": None})
    bandit.choose(person="ada")
    bandit.add_arm("d")
    bandit.reset_arm("a")
    best, _ = bandit.choose_slate(2, person="bo")
    log = exported(bandit, tmp_path)
    rest = sorted({"a", "c", "d"} - {best.arm})
    available = [sorted(json.loads(arms)) for arms in log["available"]]
    assert available == [["a", "b", "c"], ["a"], ["c"], ["a", "c", "d"], rest]
    assert log["eligible"].to_list() == [None, '["a"]', None, None, None]
    assert log["min_share"].to_list() == [1 / 3, 0.4, 0.4, 1 / 3, 0.4]
    assert log["place"].to_list() == [None, None, None, 1, 2]
    assert log["context"].to_list() == [None, '{"é": 1}', None, None, None]
    assert log["person"].rle_id().to_list() == [0, 1, 1, 2, 2]


def test_a_range_of_dates_has_its_decisions_and_their_later_rewards(
    open_bandit, database, clock, tmp_path, monkeypatch
):
    monkeypatch.setattr(reading, "PAGE", 3)
    bandit, made = open_bandit(store=database, wait=2 * DAY), []
    for day in range(6):
        made.append(bandit.choose(eligible=["a", "b"] if day % 2 else None))
        bandit.reward_many([(earlier.id, day) for earlier in made[-2:-1]])
        bandit.pause_arm("c")
        clock.now += DAY
    whole = exported(bandit, tmp_path)
    assert whole["reward"].to_list() == [1, 2, 3, 4, 5, None]
    assert exported(bandit, tmp_path, since="2026-03-03", until=date(2026, 3, 5)).equals(whole[2:4])
    assert exported(bandit, tmp_path, since=datetime(2026, 3, 5, 12)).equals(whole[4:])
    assert exported(bandit, tmp_path, until="2026-03-02T13:00+01:00").equals(whole[:1])
    for period in (
        {"since": "March"},
        {"until": 5},
        {"since": "2026-03-02", "until": "2026-03-02"},
    ):
        with pytest.raises(rotting.InputError, match="must be"):
            exported(bandit, tmp_path, **period)
