import io
import json
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

from rotting import Bandit, InputError
from rotting._kernels.people.context import encode_context
from rotting._logs import read_log

CLEAN = """time,person,arm,reward,device,streak
2026-03-30 09:00,u2,sale,0,phone,1.5
2026-03-31 14:05,u1,gifts,12.5,,3
2026-03-30 08:00,,sale,,tablet,
"""
CONTEXTS = [{"device": "tablet"}, {"device": "phone", "streak": 1.5}, {"streak": 3}]


def read(text, **options):
    return read_log(io.BytesIO(text.encode()), **options)


def contexts_of(log):
    return [rows[rows[:, 0] > 0].tolist() for rows in log.contexts(0, len(log))]


def encoded(contexts):
    return [encode_context(context).tolist() for context in contexts]


def assert_is_the_clean_log(log):
    times = [datetime(2026, 3, *rest, tzinfo=UTC) for rest in [(30, 8), (30, 9), (31, 14, 5)]]
    assert log.time.tolist() == [time.timestamp() for time in times]
    assert (log.persons, log.person.tolist()) == (["u1", "u2"], [-1, 1, 0])
    assert (log.arms, log.arm.tolist()) == (["gifts", "sale"], [1, 1, 0])
    assert log.reward.tolist() == [0, 0, 12.5]
    assert contexts_of(log) == encoded(CONTEXTS)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "Showings, March\n\n" + CLEAN.replace("\n", "\r\n\r\n") + "Total,,,12.5,,\n",
        CLEAN.replace("time,person,arm,reward", "Sent At,User ID,Template,Revenue"),
        CLEAN.replace("2026-03-30", "30/03/2026").replace("2026-03-31 14:05", "31/03/2026 2:05 PM"),
        CLEAN.replace("2026-03-31 14:05", "2026-03-31T16:05:00+02:00"),
        CLEAN.replace("08:00,,", "08:00,NULL,"),
        CLEAN + CLEAN.splitlines()[0],
        CLEAN.replace("device,streak", "context.device,context.streak"),
    ],
)
def test_a_log_is_read_however_it_was_saved(text):
    assert_is_the_clean_log(read(text))


def test_frames_and_parquet_may_hold_the_context_as_dicts(tmp_path):
    frame = pl.read_csv(io.StringIO(CLEAN), try_parse_dates=True)
    nested = frame.select("time", "person", "arm", "reward", context=pl.struct("device", "streak"))
    nested.write_parquet(tmp_path / "log.parquet")
    as_json = nested.with_columns(pl.col("context").struct.json_encode())
    dicts = pd.DataFrame(nested.to_dicts())
    for source in (frame, frame.to_pandas(), nested, tmp_path / "log.parquet", as_json, dicts):
        assert_is_the_clean_log(read_log(source))
    assert_is_the_clean_log(read(dicts.to_csv()))


def test_a_files_context_gets_the_types_that_a_live_call_would_give():
    log = read("time,user,ad,clicked,new,zip,answer\n2026-03-30,u,a,TRUE,TRUE,01234,yes\n")
    assert log.reward.tolist() == [1]
    assert contexts_of(log) == encoded([{"new": True, "zip": "01234", "answer": "yes"}])


@pytest.mark.parametrize("cell", ["-1.5", "(1.5)", "1.5-", "−1.5"])
def test_a_number_under_0_is_read_however_it_is_written(cell):
    log = read(f"time,user,ad,reward,balance\n2026-03-30,u,a,{cell},{cell}\n")
    assert (log.reward.tolist(), contexts_of(log)) == ([-1.5], encoded([{"balance": -1.5}]))


def test_columns_that_cannot_be_context_are_left_out_unless_named():
    number = np.arange(400)
    clicked = number % 7 == 0
    frame = pl.DataFrame(
        {
            "time": 1.7e9 + number,
            "person": number % 11,
            "arm": number % 3,
            "reward": clicked,
            "dwell": clicked * 30.0,
            "request": [f"r{each}" for each in number],
            "headline": [f"headline {each % 3}" for each in number],
            "tags": [[each % 5] for each in number],
            "device": [f"d{each % 2}" for each in number],
        }
    )
    log = read_log(frame)
    assert [field.name for field in log.fields] == ["device"]
    assert "'dwell' (it gives the reward away)" in log.notes[0].text
    assert [field.name for field in read_log(frame, context="Headline").fields] == ["headline"]
    assert read_log(frame, context=[]).contexts(0, 5).shape == (5, 0, 3)


def test_a_showing_in_two_files_counts_once_with_its_late_reward():
    header = "time,person,arm,reward\n"
    first = header + "2026-03-30,u,a,0\n2026-03-31,u,a,0\n2026-03-31,u,a,0\n"
    second = header + "2026-03-31,u,a,1\n2026-03-31,u,a,0\n2026-04-01,u,a,0\n"
    assert read_log([io.StringIO(first), io.StringIO(second)]).reward.tolist() == [0, 1, 0, 0]
    regions = [io.StringIO(header + "2026-03-30,,a,0\n") for _ in range(2)]
    assert len(read_log(regions)) == 2


@pytest.mark.parametrize("first", [0, 1])
def test_places_count_from_the_first(first):
    rows = "".join(f"2026-03-30,u,{arm},0,{first + at}\n" for at, arm in [(1, "a"), (0, "b")])
    log = read("time,person,arm,reward,position\n" + rows)
    assert (log.arm.tolist(), log.place.tolist()) == ([1, 0], [0, 1])


def test_a_second_column_of_rewards_is_pointed_out():
    text = "time,person,arm,revenue,clicked\n2026-03-30,u,a,9,1\n"
    assert "not 'revenue'" in read(text).notes[0].text
    assert read(text, reward="revenue").reward.tolist() == [9]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("time,arm,reward\n2026-03-30,a,1\n", {}, "no column holds who saw it.*--person-column"),
        (CLEAN, {"arm": "amr"}, "no column 'amr'. Did you mean 'arm'"),
        (CLEAN, {"context": ["devise"]}, "Did you mean 'device'"),
        (CLEAN, {"arm": 2}, "named by its header"),
        (CLEAN.replace("2026-03-30 09:00", "soon"), {}, "line 2: 'soon' under 'time' is not a"),
        (CLEAN.replace("gifts", ""), {}, "line 3.*names no arm"),
        (CLEAN.replace("12.5", "many"), {}, "line 3: 'many' under 'reward' is not a number"),
        (CLEAN.replace("u2", "1.23457E+15"), {}, "a spreadsheet has rounded"),
        (CLEAN.replace("device", "Reward"), {}, "two columns named 'reward'"),
        (CLEAN.replace("device", "context"), {}, "line 2.*Give a JSON object"),
        (CLEAN.replace("device", "context").replace("phone", '{"a": {"b": 1}}'), {}, "nested data"),
        (CLEAN.splitlines()[0], {}, "has no rows"),
        ("time,person,arm,reward\n01/02/2026,u,a,0\n", {}, "--date-order"),
    ],
)
def test_a_refusal_names_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_a_bandits_export_is_read_up_to_its_first_pending_decision(tmp_path, name):
    now = [1.7e9]
    with Bandit(
        ["a"], policy="rotation", store=tmp_path / "b.db", wait=100, clock=lambda: now[0]
    ) as bandit:
        for step, is_rewarded in [(0, False), (1, True), (500, False), (1, True), (1, False)]:
            now[0] += step
            decision = bandit.choose(person="u1")
            if is_rewarded:
                bandit.reward(decision.id, 1)
        bandit.export(tmp_path / name)
        bandit.export(tmp_path / "late.csv", since=datetime.fromtimestamp(1.7e9 + 9, UTC))
    log = read_log(tmp_path / name)
    assert log.reward.tolist() == [0, 1]
    assert "last 3 decisions" in log.notes[0].text
    assert log.has_hashed_persons
    assert not read(CLEAN).has_hashed_persons
    with pytest.raises(InputError, match="are pending"):
        read_log(tmp_path / "late.csv")


def test_a_list_in_a_context_is_read_as_a_live_call_gives_it():
    contexts = [{"tags": ["b", "a"], "tags 2": 1.5}, {"tags": ["c"]}]
    rows = {"time": ["2026-03-01", "2026-03-02"], "person": "u", "arm": "a", "reward": [1, 0]}
    log = read_log(pl.DataFrame(rows | {"context": list(map(json.dumps, contexts))}))
    for read, context in zip(log.contexts(0, 2), contexts, strict=True):
        assert read[read[:, 0] != 0].tolist() == encode_context(context).tolist()
    assert log.field_names == ["tags", "tags 2"]
