"""Sending to a table of people, and taking a table of outcomes back."""

import itertools
import os
import random
import signal
import struct
import threading
from concurrent.futures import Executor, Future

import numpy as np
import polars as pl
import pytest
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting import Cap
from rotting._kernels.people.record import ENTRY, HEAD
from rotting._live.log.ids import KeyedHash
from rotting._live.persons.columns import PersonColumns
from rotting._live.persons.people import Person
from rotting._live.persons.spans import RowSpans
from rotting._live.sends import driver, worker
from rotting._live.sends.hashing import hash_column
from rotting._live.state import ledger
from rotting._tables import pieces
from tests.live.driving import DAY, NOON, by_arm, count, killed_at, sql

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

CAPS = [Cap(1, days=2.5), Cap(3, days=4.5, per="person")]


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(driver, "_SMALLEST_PART", 40)
    monkeypatch.setattr(pieces, "ROWS_IN_A_PIECE", 130)
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 128)


@pytest.fixture
def rotating(open_bandit):
    return lambda **options: open_bandit(**{"policy": "rotation"} | options)


def people(count=300):
    return pl.DataFrame({"person": range(count)}).with_columns(
        plan=pl.when(pl.col("person") % 3 == 0).then(pl.lit("paid")).otherwise(pl.lit("free")),
        streak=pl.col("person") % 7,
    )


def sent(answers):
    return answers.drop_nulls("arm")


@given(
    st.lists(st.text(st.characters(codec="utf-8"), min_size=1, max_size=200)),
    st.text("0123456789abcdef", min_size=1, max_size=39),
)
def test_a_column_is_hashed_as_each_text_is(texts, secret):
    texts += ["x" * 128, "x" * 129]
    keyed = KeyedHash(secret, "person")
    assert hash_column(keyed, pl.Series(texts)).tolist() == list(map(keyed.of, texts))


def test_columns_hold_what_rows_do():
    draws, persons = random.Random(0), []
    for _ in range(200):
        entries = draws.randrange(4)
        record = (
            np.r_[entries, np.arange(HEAD - 1 + ENTRY * entries)].astype(np.float32).tobytes()
            if entries
            else b""
        )
        showings = [(draws.random(), draws.randrange(9)) for _ in range(draws.randrange(3))]
        paced = (draws.randbytes(7) + b"\0") * 8, draws.choice([None, 5])
        flags = draws.random() < 0.5, draws.random() < 0.5
        persons.append(
            Person(draws.uniform(1, 9), record, showings, *flags, *paced[: draws.choice([0, 2])])
        )
    rows = [person.as_row() for person in persons]
    old_record = np.r_[1, np.ones(13)].astype("<f4").tobytes()  # As format 2 had it.
    rows.append(struct.pack("<dIB", 9, len(old_record), 0) + old_record + struct.pack("<dH", 2, 7))
    assert Person.of(rows[-1], 3.0).showings == [(2, 7)]
    expected = [Person.of(row, 3.0).as_row() for row in [*rows, None]]
    assert PersonColumns.of(RowSpans.of([*rows, b""]), 3.0).as_rows().as_list() == expected


def test_a_table_is_treated_as_single_calls_are(rotating, store, clock, tmp_path):
    """One active arm at a time, so that both make the very same choices."""
    options = {"caps": CAPS, "holdout": 0.3, "may_skip": True, "sum_rewards": True}
    ours, theirs = rotating(store=store, **options), rotating(**options)
    reasons = set()
    for day in range(7):
        clock.now, table = NOON + day * DAY, people()[day * 10 :]
        for bandit in (ours, theirs):
            for arm in "abc":
                (bandit.resume_arm if arm == "abacbcc"[day] else bandit.pause_arm)(arm)
            bandit.opt_out(100 + day)
        answers = ours.choose_table(table, key=str(day))
        made = theirs.choose_each(
            {"person": row.pop("person"), "context": row} for row in table.to_dicts()
        )
        assert answers["person"].equals(table["person"])
        assert answers["arm"].to_list() == [each and each.arm for each in made]
        ours.reward_table(sent(answers)[::40].select("id", reward=1))
        theirs.reward_many((each.id, 1) for each in [each for each in made if each][::40])
        ours.close()
        reasons |= set(answers["reason"])
    assert reasons == {"policy", "holdout", "capped", "opted_out"}
    figures = [
        (s.decisions, s.pending, s.held_out, s.arms, s.paces)
        for s in (ours.status(), theirs.status())
    ]
    assert figures[0][:4] == figures[1][:4]
    assert (ours.lift().decisions, ours.lift().held_out) == (
        theirs.lift().decisions,
        theirs.lift().held_out,
    )

    def row(bandit, person):
        found = bandit._store.call("default", lambda b: b.people.get(b.person_hash.of(person), 0))
        return found.until, found.record, found.showings, found.compared, found.opted_out

    assert [row(ours, str(n)) for n in range(300)] == [row(theirs, str(n)) for n in range(300)]
    if store:
        ours.export(tmp_path / "log.parquet", since="2026-03-07")
        log = pl.read_parquet(tmp_path / "log.parquet").join(answers.join(table, "person"), "id")
        assert log.height == sent(answers).height > 0
        assert (log["context"].str.json_path_match("$.plan") == log["plan"]).all()
        assert (log["holdout"] == (log["reason"] == "holdout")).all()


def test_caps_rule_out_arms_as_they_do_for_single_calls(rotating, store, clock):
    bandit, seen = rotating(store=store, caps=[Cap(1, days=9)]), []
    seen.append([each.arm for each in bandit.choose_each({"person": n} for n in range(300))])
    bandit.reset_arm("a")
    seen += [bandit.choose_table(people(), key=key)["arm"] for key in "xy"]
    assert {tuple(sorted(arms)) for arms in zip(*seen, strict=True)} == {("a", "b", "c")}
    assert set(bandit.choose_table(people(), key="z")["reason"]) == {"capped"}
    assert bandit.choose_each([{"person": 5}]) == [None]


def test_the_same_key_gives_the_same_rows_but_for_opt_outs(rotating, store, clock):
    bandit = rotating(store=store, caps=[Cap(1, days=1, per="person")])
    first = bandit.choose_table(people(100), key="monday")
    clock.now += 1.5 * DAY
    bandit.opt_out(7)
    with pytest.warns(UserWarning, match="300 rows of repeated people"):
        again = bandit.choose_table(pl.concat([people(), people()]), key="monday")
    assert again[:100].filter(pl.col("person") != 7).equals(first.filter(pl.col("person") != 7))
    assert again.row(7) == (7, None, None, None, "opted_out")
    assert (again.height, bandit.status().decisions) == (300, 300)
    clock.now += DAY
    assert set(bandit.choose_table(people(100), key="monday")["id"]).isdisjoint(first["id"])


def test_workers_and_kills_change_nothing(rotating, database, tmp_path):
    bandit = rotating(store=database, caps=CAPS, holdout=0.2)
    bandit.choose_table(people(), key="sunday", most=100)
    bandit.backup(tmp_path / "copy.db")
    expected = rotating(store=tmp_path / "copy.db").choose_table(
        people(), key="k", most=200, workers=1
    )
    # A worker is killed before each of its statements in turn, and the send is run again.
    with Killing() as executor:
        assert bandit.choose_table(people(), key="k", most=200, executor=executor).equals(expected)
    assert executor.kills > 20
    assert bandit.choose_table(people(), key="k", most=200, workers=2).equals(expected)
    assert bandit.status().decisions == 300


class Killing(Executor):
    """Like a cluster, it runs a task again when its worker has died."""

    kills = 0

    def submit(self, work, task):
        for statement in itertools.count(3, 2) if work is worker.decide else ():
            if not killed_at(statement, lambda: work(task)):
                break
            self.kills += 1
        (future := Future()).set_result(work(task))
        return future


def test_a_cluster_that_loses_a_worker_gives_the_same_table(rotating, postgres, tmp_path):
    bandit = rotating(store=postgres.emptied(), caps=CAPS, holdout=0.2)
    bandit.backup(tmp_path / "copy.db")
    expected = rotating(store=tmp_path / "copy.db").choose_table(people(3000), key="k", workers=1)
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster, set_as_default=False) as client:

        def kill_one(done, total):
            if done == total // 3:
                os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)

        options = {"executor": client.get_executor(), "workers": 2, "progress": kill_one}
        assert bandit.choose_table(people(3000), key="k", **options).equals(expected)
    assert bandit.status().decisions == 3000


def test_the_commands_send_and_reward(command, tmp_path):
    store, out = ("--store", tmp_path / "bandits.db"), tmp_path / "sends.csv"
    (audience := tmp_path / "people.csv").write_text("person\n+49 170\n=cmd()\n007\n")
    choose = ("choose", audience, *store, "--key", "k", "--out", out)
    assert "There is no store" in command(*choose).refusal
    rotting.Bandit(["a"], policy="rotation", store=store[1], name="mail").close()
    assert "'mail'" in command(*choose, "--name", "mial").refusal
    assert "3 policy" in command(*choose, "--name", "mail").err
    sends = pl.read_csv(out, infer_schema=False)
    assert sends["person"].to_list() == ["+49 170", "'=cmd()", "007"]
    pl.DataFrame({"id": [*sends["id"], "none"], "reward": 1}).write_csv(tmp_path / "opens.csv")
    done = command("reward", tmp_path / "opens.csv", *store, "--name", "mail")
    assert (done.code, done.out.splitlines()[0]) == (1, "3 accepted, 1 refused.")
    assert "line 5" in done.out


def test_a_send_whose_driver_dies_is_finished_by_its_key(rotating, database, clock, tmp_path):
    bandit = rotating(store=database, caps=CAPS, holdout=0.2)
    bandit.backup(tmp_path / "copy.db")
    expected = rotating(store=tmp_path / "copy.db").choose_table(people(), key="k", most=200)

    def die_half_way(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bandit.choose_table(people(), key="k", most=200, workers=1, progress=die_half_way)
    assert 0 < bandit.status().decisions < 200
    assert rotating(store=database).choose_table(people(), key="k", most=200).equals(expected)


def test_live_calls_and_other_sends_meanwhile_pass_no_cap(rotating, database):
    live, *senders = (
        rotating(store=database, caps=[Cap(1, days=1, per="person")]) for _ in range(3)
    )
    live.choose_table(people(1), key="so that all is compiled")
    made, threads = [], []
    for key, sender in zip("xy", senders, strict=True):
        threads.append(
            threading.Thread(
                target=lambda s=sender, k=key: made.extend(
                    sent(s.choose_table(people(1500), key=k))["person"]
                )
            )
        )
        threads[-1].start()
    for person in random.Random(0).sample(range(1500), 150):
        made += [person] * (live.choose_each([{"person": person}]) != [None])
    for thread in threads:
        thread.join()
    assert sorted(made) == list(range(1, 1500))
    assert live.status().decisions == 1500


def test_a_limited_send_goes_to_those_who_respond(open_bandit, store, clock):
    bandit, table, draws = (
        open_bandit(policy=None, store=store, holdout=0.1),
        people(1500),
        np.random.default_rng(0),
    )
    for day in range(3):
        answers = bandit.choose_table(table, key=str(day))
        chances = np.where(table["plan"] == "paid", 0.4, 0.05) * np.where(
            answers["arm"] == "b", 2, 1
        )
        bandit.reward_table(answers.select("id", reward=draws.random(1500) < chances))
        clock.now += DAY
    answers = bandit.choose_table(table, key="few", most=300).join(table, "person")
    policy, holdout = (answers.filter(reason=reason) for reason in ("policy", "holdout"))
    assert (policy.height, holdout.height, set(answers["reason"])) == (
        270,
        30,
        {"policy", "holdout", "over_most"},
    )
    assert (policy["plan"] == "paid").mean() > 0.95 > 0.6 > (holdout["plan"] == "paid").mean()
    assert (policy["arm"] == "b").mean() > 0.6
    assert sent(bandit.choose_table(people(2000), key="few", most=300)).height == 300


def test_a_table_skips_and_learns_from_opt_outs(rotating, store, clock, tmp_path):
    bandit = rotating(store=store, may_skip=True, send_cost=0.25)
    for day in range(6):
        answers = bandit.choose_table(people(), key=str(day))
        bandit.reward_table(sent(answers).filter(pl.col("person") % 3 == 0).select("id", reward=1))
        bandit.opt_out(1)
        clock.now += DAY
    skipped = answers.filter(reason="skipped")
    assert (skipped["person"] % 3 > 0).sum() > 180  # Of the 200 who never respond,
    assert (skipped["person"] % 3 == 0).sum() < 50  # and of the 100 who always do.
    assert bandit.status().skipped >= skipped.height
    assert any(pace.opt_outs for pace in bandit.status().paces)
    assert (
        bandit.choose_table(people(), key="5").filter(reason="skipped").height >= skipped.height - 1
    )


def test_what_identifies_people_never_reaches_the_store(rotating, tmp_path):
    number = pl.col("person").cast(pl.String)
    table = people().with_columns(
        first_name=pl.lit("Adalind"),
        contact="ada" + number + "@example.com",
        mobile_no="+49 170 55500" + number,
        crm=pl.col("person") + 7_654_000,
        joined=pl.date(2020, 2, 2),
        score=pl.col("person") / 7,
    )
    with pytest.warns(UserWarning, match="'first_name'.*'contact'.*'mobile_no'.*'crm'.*'joined'"):
        (bandit := rotating(store=tmp_path / "bandits.db")).choose_table(table, key="k")
    bandit.export(tmp_path / "log.csv")
    assert set(
        pl.read_csv(tmp_path / "log.csv")["context"].str.extract_all(r'"\w+":').explode()
    ) == {'"plan":', '"streak":', '"score":'}


def test_forget_and_pruning_reach_blocks(rotating, database, clock, tmp_path):
    bandit = rotating(store=database, wait=600)
    table = people().with_columns(town=pl.when(pl.col("person") == 7).then(pl.lit("Ulm")))
    answers = bandit.choose_table(table, key="k")
    bandit.forget(7)
    assert not any(
        b"Ulm" in bytes(rest) for (rest,) in sql(database, "SELECT rest FROM rotting_blocks")
    )
    bandit.close()
    bandit.export(tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv").filter(pl.col("person").is_null())["id"].to_list() == [
        answers["id"][7]
    ]
    assert bandit.cancel(answers["id"][8]) == "accepted"
    bandit.change_policy("round-robin")
    for _ in range(5):
        clock.now += DAY
        bandit.choose()
    assert (bandit.prune(before="2026-03-02"), count(database, "blocks")) == (300, 0)
    assert bandit.reward(answers["id"][9], 1) == "expired"
    assert bandit.status().timed_out == 299 + 4


@pytest.mark.parametrize("form", ["csv", "semicolons", "parquet", "folder", "jsonl"])
def test_files_give_what_the_frame_does(rotating, tmp_path, monkeypatch, form):
    monkeypatch.setattr(pieces, "BYTES_IN_A_PIECE", 1000)
    table, path = (
        people().with_columns(person=pl.format("0{}", "person")),
        tmp_path / f"audience.{form}",
    )
    if form == "folder":
        table.write_parquet(path, partition_by="plan")
    elif form == "semicolons":
        path.write_text(
            "Monday's list\n\n"
            + table.rename({"person": "User ID"}).write_csv(separator=";")
            + ";;\n"
        )
    else:
        {"csv": table.write_csv, "parquet": table.write_parquet, "jsonl": table.write_ndjson}[form](
            path
        )
    logs = []
    for source in (table, path):
        bandit = rotating(store=tmp_path / f"{len(logs)}.db")
        assert bandit.choose_table(source, key="k", out=tmp_path / "out.parquet") is None
        bandit.export(tmp_path / "log.parquet")
        log = pl.read_parquet(tmp_path / "out.parquet").join(
            pl.read_parquet(tmp_path / "log.parquet"), "id"
        )
        logs.append(log.select("person", "arm", "context").sort("person"))
    assert logs[0].height == 300
    assert logs[1].equals(logs[0])


def test_a_bad_table_decides_nothing(rotating, tmp_path):
    bandit = rotating()
    (tmp_path / "a.csv").write_text("person\n" + "u\n" * 200 + "1.23457E+11\n")
    for source, options, cause in [
        (tmp_path / "a.csv", {}, "line 202.*rounded"),
        (people().drop("person"), {}, "no column holds each person's id"),
        (people(), {"out": tmp_path / "no" / "out.csv"}, "folder"),
        (tmp_path / "a.csv", {"out": tmp_path / "a.csv"}, "is the audience"),
        (people(), {"most": -1}, "most"),
        (people(), {"context_columns": ["plna"]}, "Did you mean 'plan'"),
    ]:
        with pytest.raises(rotting.InputError, match=cause):
            bandit.choose_table(source, key="k", **options)
    assert bandit.choose_table(people(0), key="k").height == bandit.status().decisions == 0


def test_a_table_of_rewards_names_the_rows_that_it_refuses(rotating, store, tmp_path):
    bandit = rotating(store=store)
    ids = bandit.choose_table(people(), key="k")["id"]
    (path := tmp_path / "r.csv").write_text(
        f"ID;Reward\n{ids[0]};1,5\nnone;1\n;\n{ids[1]};\n{ids[3]};lots\n{ids[2]};0\n{ids[0]};2\n"
    )
    for answer in ("accepted", "duplicate"):
        with pytest.warns(UserWarning, match="Refused 3 rows, first line 3"):
            result = bandit.reward_table(path)
        assert (getattr(result, answer), [each.row for each in result.refused]) == (
            2,
            ["line 3", "line 6", "line 8"],
        )
    assert (sum(by_arm(bandit, "reward_sum").values()), bandit.status().pending) == (1.5, 298)


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_senders_events_reward_cancel_and_opt_out(rotating, store, clock, has_ids):
    bandit = rotating(store=store)
    ids = [bandit.choose_table(people(), key="monday")["id"]]
    clock.now += DAY
    ids.append([each.id for each in bandit.choose_each({"person": n} for n in range(300))])
    clock.now += DAY
    rows = [
        (0, 1, "Clicked Email"),
        (0, 1, "Clicked Email"),
        (1, 2, "Clicked Email"),
        (0, 3, "Bounced"),
    ]
    rows += [(0, 1, "Bounced"), (1, 4, "Unsubscribed"), (1, 5, "Received Email")]
    events = pl.DataFrame(
        {"id": f"e{at}", "user_id": person, "event": event, "timestamp": NOON + day * DAY + 60 * at}
        | ({"custom": ids[day][person]} if has_ids else {})
        for at, (day, person, event) in enumerate(rows)
    )
    result = bandit.reward_table(events)
    assert (result.accepted, result.cancelled, result.opted_out, result.refused) == (2, 1, 1, ())
    assert bandit.reward_many([(ids[0][1], 1), (ids[1][2], 1), (ids[0][3], 1)]) == [
        "duplicate",
        "duplicate",
        "expired",
    ]
    assert bandit.choose_each([{"person": 4}]) == [None]
    bandit.opt_in(4)
    assert str(bandit.reward_table(events)) == "5 duplicate"
    assert bandit.status().opted_out == 0


def csv(tmp_path, text, name="table.csv"):
    (path := tmp_path / name).write_text(text)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("wide.csv", "id,clicked,bounced,unsubscribed\n{0},1,0,0\n{1},0,0,true"),
        ("both.csv", "id,event,reward\n{0},click,1\n{1},unsubscribe,"),
        ("foreign.csv", "id,user_id,event\n{0},0,click\nwelcome-7,1,unsubscribe"),
        ("two ids.csv", "email,id,event,time\none@example.com,1,unsubscribe,2026-03-01 13:00"),
        ("unsubscribes.csv", "person\n1"),
    ],
)
def test_no_form_of_unsubscribe_is_lost(rotating, tmp_path, name, text):
    ids = (bandit := rotating()).choose_table(people(3), key="k")["id"]
    assert bandit.reward_table(csv(tmp_path, text.format(*ids), name)).opted_out == 1
    assert bandit.choose_table(people(3), key="next")["arm"].is_null().to_list() == [
        False,
        True,
        False,
    ]


def test_a_person_is_the_same_however_a_table_spells_them(rotating, tmp_path):
    (bandit := rotating()).opt_out_many([81, "u1 "])
    text = "email,subscriber,unsubscribed\none@example.com,yes,2026-01-05\n"
    for table in (
        csv(tmp_path, "person\n81.0\n", "a.csv"),
        pl.DataFrame({"person": ["u1 "]}),
        csv(tmp_path, text),
    ):
        assert bandit.choose_table(table, key="k")["reason"].to_list() == ["opted_out"]
    with pytest.raises(rotting.InputError, match="grouped"):
        bandit.choose_table(csv(tmp_path, "person\n7\n10 001\n"), key="k")


def test_one_who_opts_out_during_a_send_is_not_in_its_answers(open_bandit, store):
    bandit = open_bandit(store=store, policy="rotation")
    answers = bandit.choose_table(
        people(), key="k", progress=lambda done, total: done == total and bandit.opt_out(7)
    )
    assert answers.filter(pl.col("arm").is_null()).rows() == [(7, None, None, None, "opted_out")]


def test_names_are_found_in_any_header_part_or_json(rotating, tmp_path):
    number, folder = pl.col("person").cast(pl.String), tmp_path / "parts"
    table = people(200).with_columns(
        pl.lit("Ada").alias(name)
        for name in ("Billing Last Name", "properties.firstName", "forename")
    )
    table = table.with_columns(
        home_lat=pl.col("person") / 3,
        note="Zelda " + number,
        context=pl.lit('{"mail": "a@example.com", "tier": "gold"}'),
        plan_name="plan",
        spend_cents=pl.col("person") * 401,
    )
    folder.mkdir()
    table[:1].write_csv(folder / "1.csv")
    table[1:].write_csv(folder / "2.csv")
    with pytest.warns(UserWarning, match="Not taken as context"):
        (bandit := rotating(store=tmp_path / "bandits.db")).choose_table(folder, key="k")
    bandit.export(tmp_path / "log.csv")
    fields = pl.read_csv(tmp_path / "log.csv")["context"].str.extract_all(r'"[^"]+":').list.join("")
    assert set(fields) == {'"plan":"plan_name":"spend_cents":"streak":"tier":'}


def test_events_mean_the_same_in_every_file_and_count_once(rotating, clock, tmp_path):
    (bandit := rotating()).choose_table(people(3), key="morning")

    def given(*rows):
        lines = "".join(f"{person},2026-03-01,{event}\n" for person, event in rows)
        return str(bandit.reward_table(csv(tmp_path, f"person,date,event\n{lines}")))

    assert given((0, "Clicked"), (1, "Payment Failed")) == "1 accepted"
    assert given((1, "Opened")) == given((1, "Delivered")) == "No outcomes"
    clock.now += 3600
    bandit.choose_table(people(3), key="afternoon")
    assert given((0, "Clicked")) == "1 duplicate"


def test_a_send_that_is_run_again_keeps_its_most_and_has_the_present_arms(rotating):
    bandit = rotating(holdout=0.1)
    assert sent(bandit.choose_table(people(100), key="all", most=100)).height == 100
    with pytest.raises(rotting.ConflictError, match="most=100"):
        bandit.choose_table(people(), key="all", most=200)
    bandit.choose_table(people(10), key="k")
    bandit.reset_arm("a")
    assert set(bandit.choose_table(people(), key="k")[10:]["arm"]) == {"a", "b", "c"}
