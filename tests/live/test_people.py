"""Persons and contexts, the same in memory, on SQLite and on PostgreSQL."""

import math
import tracemalloc
import warnings
from collections import Counter

import numpy as np
import polars as pl
import pytest

import rotting
from rotting import Cap
from rotting._kernels.people.context import check_context, encode_context
from rotting._kernels.people.visit import SEEN_PULLS
from rotting._live.persons.contexts import checked_context
from rotting._live.state import ledger
from rotting._live.stores.sql import writing
from tests.live.driving import DAY, Clock, arms_of, count, sql, traffic_of_people

pytestmark = pytest.mark.filterwarnings("ignore:.*does not learn from person")


def test_rotation_knows_what_each_person_saw(open_bandit, store, clock):
    bandit, seen = open_bandit(policy="rotation", store=store), {"ada": [], 7: []}
    for _ in range(6):
        for person, decisions in seen.items():
            decisions.append(bandit.choose(person=person))
            clock.now += 60
    for decisions in seen.values():
        assert arms_of(decisions[:3]) == arms_of(decisions[3:])
        assert [decision.probability for decision in decisions] == [1 / 3, 1 / 2, 1, 1, 1, 1]
    assert bandit.choose(person="7").arm == seen[7][0].arm
    assert bandit.choose(person=np.int64(7)).arm == seen[7][1].arm


def test_cancelling_takes_the_dose_back(open_bandit, store, clock):
    bandit = open_bandit(policy="rotation", store=store)
    for arm in "abc":
        bandit.choose(person="ada", eligible=[arm])
        clock.now += 60
    unseen = bandit.choose(person="ada")
    assert unseen.arm == "a"
    clock.now += 60
    bandit.cancel(unseen.id)
    assert arms_of(bandit.choose_many(2, person="ada")) == ["a", "b"]


@pytest.mark.parametrize("policy", ["fatigue", "thompson"])
def test_stores_reopening_and_pruning_change_no_choice(open_bandit, database, monkeypatch, policy):
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 150)

    def play(store, holders):
        clock, choices = Clock(), []
        options = {"holdout": 0.3, "caps": [Cap(3, days=2), Cap(6, days=2, per="person")]}
        options |= {"policy": policy, "wait": DAY, "min_share": 0.02, "default_reward": 0.01}
        bandits = [open_bandit(store=store, clock=clock, **options) for _ in range(holders)]
        for turn, step in enumerate(traffic_of_people(clock, seed=2, turns=40)):
            bandit = bandits[turn // 3 % holders]
            if store and turn % 9 == 8:
                bandit.prune(before="2100-01-01")
            if store and turn % 5 == 4:
                bandit.close()
            choices += step(bandit)
        return choices, bandits[0].status(), str(bandits[0].lift())

    stored = play(database, 2)
    assert stored == play(None, 1)
    assert None in stored[0]
    assert 0 < stored[1].held_out < stored[1].decisions


def test_fatigue_learns_who_tires_and_what_suits_whom(open_bandit, clock):
    bandit, draws, doses = open_bandit(policy="fatigue"), np.random.default_rng(0), Counter()
    assert bandit.status().arms[0].fatigue is None
    suited = []
    for _ in range(300):
        people = draws.integers(3000, size=100).tolist()
        items = [{"person": p, "context": {"likes": "abc"[p % 3]}} for p in people]
        for person, decision in zip(people, bandit.choose_each(items), strict=True):
            suited.append(decision.arm == "abc"[person % 3])
            chance = 0.3 * (2 if suited[-1] else 1) / (1 + 0.3 * doses[person, decision.arm])
            doses[person, decision.arm] += 1
            if draws.random() < chance:
                bandit.reward(decision.id, 1)
        clock.now += 600
    assert np.mean(suited[2000:6000]) > 0.6
    for arm in bandit.status().arms:
        assert arm.fatigue.tiring
        assert arm.fatigue.loss[3].value == pytest.approx(1 - 1 / 1.9, abs=0.15)


def test_no_person_or_key_is_stored_as_text(open_bandit, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 1)
    bandit = open_bandit(policy="rotation", store=tmp_path / "bandits.db", sum_rewards=True)
    decision = bandit.choose(person="ada@example.com", key="to ada@example.com")
    bandit.reward(decision.id, 1, key="order of ada@example.com")
    assert not any(b"example" in file.read_bytes() for file in tmp_path.iterdir())
    open_bandit(policy="rotation", store=tmp_path / "bandits.db", name="other").choose(
        person="ada@example.com"
    )
    assert len(set(sql(str(tmp_path / "bandits.db"), "SELECT person FROM rotting_people"))) == 2


def test_a_person_who_is_forgotten_is_new(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(2, days=1, per="person")])
    rewarded, cancelled = bandit.choose_many(2, person="ada", key="k")
    bandit.choose_many(2, person="bo")
    bandit.forget("ada")
    bandit.forget("never seen")
    assert bandit.choose_many(2, person="ada", key="k")[0].probability == 1 / 3
    assert (bandit.reward(rewarded.id, 1), bandit.cancel(cancelled.id)) == ("accepted", "accepted")
    assert bandit.choose_each([{"person": "ada"}, {"person": "bo"}]) == [None, None]


def test_forgetting_leaves_nothing_of_the_person(open_bandit, database, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 1)
    bandit = open_bandit(policy="rotation", store=database)
    ada = bandit.choose(person="ada", context={"street": "Elm Row"}, key="k")
    ((hashed,),) = sql(database, "SELECT person FROM rotting_people")
    bandit.choose(person="bo", context={"street": "Oak Row"})
    bandit.forget("ada")
    assert not any(b"Elm Row" in file.read_bytes() for file in tmp_path.glob("bandits.db*"))
    bandit.close()
    assert bandit.reward(ada.id, 1) == "accepted"
    bandit.export(tmp_path / "log.csv")
    log = pl.read_csv(tmp_path / "log.csv")
    assert log["person"].is_null().to_list() == log["context"].is_null().to_list() == [True, False]
    assert count(database, "people") == 1
    bandit.close()
    tables = (sql(database, f"SELECT * FROM rotting_{table}") for table in ("events", "states"))
    for value in (value for rows in tables for row in rows for value in row):
        assert value != hashed
        assert "Elm" not in str(value)
        assert (
            not isinstance(value, bytes) or hashed.to_bytes(8, "little", signed=True) not in value
        )


@pytest.mark.parametrize("times", [1, 150])
def test_forgetting_leaves_no_number_that_only_that_person_sent(open_bandit, database, times):
    bandit = open_bandit(policy="fatigue", store=database)
    made = bandit.choose_many(times, person="ada", context={"salary": 81_234.5})
    bandit.reward_many((decision.id, 1) for decision in made)
    bandit.forget("ada")
    ((snapshot,),) = sql(database, "SELECT snapshot FROM rotting_states")
    assert np.float64(81_234.5).tobytes() not in snapshot


def test_a_forgotten_persons_decisions_cannot_be_linked(open_bandit, tmp_path, clock):
    bandit = open_bandit(["a"], policy="rotation", store=(path := tmp_path / "b.db"), holdout=0.5)
    for person in ("ada", "ada", "ada", None):
        bandit.choose(person=person)
        clock.now += 60
    bandit.forget("ada")
    rows = sql(str(path), "SELECT data, detail FROM rotting_events WHERE kind = 'decide'")
    assert len({seen[: 4 * SEEN_PULLS] for seen, _ in rows}) == 1
    assert "bucket" not in str([detail for _, detail in rows])


def test_people_who_have_recovered_take_no_room(open_bandit, database, clock):
    bandit = open_bandit(policy="rotation", store=database)
    bandit.choose_each([{"person": person} for person in range(30)])
    clock.now += 100 * DAY
    bandit.choose(person=0)
    assert count(database, "people") == 30
    for _ in range(100):
        clock.now += DAY
        bandit.choose(person="new")
    assert count(database, "people") == 2


@pytest.mark.parametrize("policy", ["rotation", "fatigue"])
def test_memory_is_bounded_while_people_and_values_come_and_go(
    open_bandit, clock, monkeypatch, policy
):
    monkeypatch.setattr(ledger, "RETAINED_DECISIONS", 500)
    bandit, sizes = open_bandit(policy=policy), []
    tracemalloc.start()
    try:
        for turn in range(40):
            ids = [f"{turn} {item}" for item in range(250)]
            bandit.choose_each([{"person": id, "key": id, "context": {"id": id}} for id in ids])
            for _ in range(60):
                clock.now += DAY
                bandit.forget("nobody")
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(sizes[30:]) - max(sizes[:30]) < 25_000  # 10 bytes for each person.


def test_a_policy_that_does_not_learn_from_persons_says_so_once(open_bandit, store):
    bandit = open_bandit(store=store)
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        open_bandit(policy="rotation").choose(person="ada")
        bandit.choose(context={})
        assert not said
        for _ in range(2):
            bandit.choose(person="ada")
            bandit.close()
    (notice,) = said
    assert "change_policy('fatigue')" in str(notice.message)
    assert notice.filename == __file__


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"person": ""}, "person's id"),
        ({"person": 1.5}, "person's id"),
        ({"person": math.nan}, "person's id"),
        ({"person": True}, "person's id"),
        ({"person": "x" * 201}, "200 characters"),
        ({"context": "phone"}, "must be a dict"),
        ({"context": {"tags": {"a": 1}}}, "nested"),
        ({"context": {"age": math.inf}}, "'age'"),
        ({"context": dict.fromkeys(map(str, range(33)), 1)}, "limit is 32"),
    ],
)
def test_a_visitor_that_is_refused_changes_nothing(open_bandit, arguments, message):
    bandit = open_bandit(policy="rotation")
    with pytest.raises(rotting.InputError, match=message):
        bandit.choose(**arguments)
    with pytest.raises(rotting.InputError, match=f"Item 2 of the batch: .*{message}"):
        bandit.choose_each([{}, arguments])
    assert bandit.status().decisions == 0


def test_a_damaged_record_is_refused_until_the_person_is_forgotten(open_bandit, tmp_path):
    bandit = open_bandit(policy="rotation", store=(path := str(tmp_path / "bandits.db")))
    bandit.choose(person="ada")
    sql(path, "UPDATE rotting_people SET data = substr(data, 1, 50)")
    with pytest.raises(rotting.StoreError, match="Forget the person"):
        bandit.choose(person="ada")
    bandit.forget("ada")
    assert bandit.choose(person="ada").probability == 1 / 3


@pytest.mark.parametrize(
    "context",
    [
        {"b": "x", "a": 0.25, "c": 3, "d": True},
        {"a": 1, "b": None, "c": math.nan, "d": np.float32(2), "e": np.str_("x")},
    ],
)
def test_a_context_is_encoded_as_the_simulator_encodes_it(context):
    ours, plain = checked_context(context), check_context(context)
    assert (ours, ours.rows) == (plain, encode_context(plain).tobytes())
