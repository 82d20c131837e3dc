"""Arms with features, and a catalogue that turns over."""

import json
import random

import numpy as np
import polars as pl
import pytest

import rotting
from rotting import ConflictError, InputError, NotFoundError
from rotting._live.calls import arms as arm_calls
from rotting._live.log.packing import pack
from rotting._live.state import ledger
from rotting._live.state.catalogue import SMALL_CATALOGUE
from tests.live.driving import DAY, NOON, Clock, arms_of, by_arm, sql

SHOES, HATS = {"category": "shoes", "price": 59.5}, {"category": "hats", "tags": ["wool", "new"]}


def items(first, end):
    return {f"i{number}": {"category": f"c{number % 4}"} for number in range(first, end)}


def snapshot_of(bandit):
    return bandit._store.call("default", lambda its: pack(*its.state.snapshot()))


def test_features_are_kept_changed_and_make_fatigue_the_default(open_bandit, store):
    bandit = open_bandit({"a": SHOES, "b": None}, policy=None, store=store)
    assert bandit.add_arms({"b": HATS, "c": {}, "a": None}) == 1
    bandit.add_arm("d", features=SHOES)
    bandit.choose(eligible={"d": SHOES | {"price": 40}, "e": HATS})
    again = open_bandit([], policy=None, store=store) if store else bandit
    expected = {"a": SHOES, "b": HATS, "c": None, "d": SHOES | {"price": 40}, "e": HATS}
    assert (by_arm(again, "features"), again.status().policy) == (expected, "fatigue")
    late = open_bandit(["a"], policy=None, name="late")
    late.add_arm("a", features=SHOES)
    assert late.status().policy == "fatigue"


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (0.3, "must be a dict"),
        ({"size": {"eu": 40}}, "nested data"),
        ({"t": [*"ab" * 20, *range(40)]}, "limit is 32"),
    ],
)
def test_wrong_features_are_refused_and_nothing_is_added(open_bandit, features, message):
    bandit, arms = open_bandit(["a"]), {"good": SHOES, "bad": features}
    each = [{"eligible": {"good": SHOES}}, {"eligible": arms}]
    for call in (bandit.add_arms, open_bandit, lambda arms: bandit.choose(eligible=arms)):
        with pytest.raises(InputError, match=f"'bad'.*{message}"):
            call(arms)
    with pytest.raises(InputError, match="Item 2"):
        bandit.choose_each(each)
    assert list(by_arm(bandit, "state")) == ["a"]


def test_a_batch_of_arms_is_changed_whole_or_not_at_all(open_bandit, monkeypatch):
    bandit = open_bandit([*"abcd"])
    assert (bandit.pause_arms("ab"[at] for at in (0, 1, 1)), bandit.retire_arms(["b", "c"])) == (
        2,
        2,
    )
    with pytest.raises(NotFoundError):
        bandit.pause_arms(["d", "e"])
    with pytest.raises(ConflictError, match="Add it"):
        bandit.resume_arms(["a", "b"])
    monkeypatch.setattr(arm_calls, "MOST_ARMS", 3)
    with pytest.raises(InputError, match="Retire some"):
        bandit.add_arms(["b", "e"])
    assert [*by_arm(bandit, "state").values()] == ["paused", "retired", "retired", "active"]


def test_a_slate_with_too_few_arms_is_shorter(open_bandit):
    bandit = open_bandit(policy="rotation")
    bandit.pause_arm("a")
    assert sorted(arms_of(bandit.choose_slate(5, key="k"))) == ["b", "c"]
    assert arms_of(bandit.choose_slate(2, eligible=["a", "b"])) == ["b"]
    assert len(bandit.choose_slate(5, key="k")) == 2
    bandit.choose_slate(1)
    assert bandit.choose().probability == 0.5


def turn_over(bandits, clock, days, *, first_day=0):
    """300 live items, of which 30 are replaced each day. The bandits take turns."""
    made = []
    for day in range(first_day, first_day + days):
        draws, bandit = random.Random(day), bandits[day % len(bandits)]
        bandit.retire_arms(items(30 * day, 30 * day + 30))
        live = items(30 * day + 30, 30 * day + 330)
        bandit.add_arms(live)
        for _ in range(4):
            clock.now += DAY / 4
            eligible = draws.sample(list(live), 20)
            slate = bandit.choose_slate(3, person=draws.randrange(5), eligible=eligible)
            assert set(arms_of(slate)) <= set(eligible)
            bandit.reward(slate[draws.randrange(3)].id, 1)
            made += [(each.arm, each.probability) for each in slate]
    return made


@pytest.mark.parametrize("policy", ["fatigue", "wear-ucb"])
@pytest.mark.filterwarnings("ignore:.*does not learn")
def test_turnover_leaves_the_state_its_size_and_the_counts_whole(open_bandit, clock, policy):
    bandit = open_bandit(items(0, 300), policy=policy, wait=DAY)
    turn_over([bandit], clock, 20)
    size = len(snapshot_of(bandit))
    turn_over([bandit], clock, 80, first_day=20)
    clock.now += 2 * DAY
    status = bandit.status()
    assert len(snapshot_of(bandit)) < 1.1 * size
    assert len(status.arms) < 500
    assert (status.decisions, status.timed_out, status.pending) == (1200, 800, 0)
    assert {arm.pulls for arm in status.arms if int(arm.name[1:]) >= 3270} <= {0, 1, 2, 3, 4}


def test_processes_agree_on_a_catalogue_and_its_export_has_the_right_names(
    open_bandit, clock, store, tmp_path, monkeypatch
):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 64)
    options = {"policy": "fatigue", "wait": DAY, "caps": [rotting.Cap(1, days=2)]}
    own_clock = Clock()
    alone = open_bandit(
        items(0, 300), store=store and tmp_path / "1.db", clock=own_clock, **options
    )
    expected = turn_over([alone], own_clock, 14)
    shared = [open_bandit(items(0, 300), store=store, **options) for _ in range(2 if store else 1)]
    made = turn_over(shared, clock, 10)
    if store:
        shared[0].forget("nobody")  # It writes a snapshot.
        shared = [open_bandit([], store=store, **options)]
    assert made + turn_over(shared, clock, 4, first_day=10) == expected
    assert "i0" not in by_arm(shared[0], "state")
    if store:
        shared[0].export(tmp_path / "log.csv")
        assert pl.read_csv(tmp_path / "log.csv")["arm"].to_list() == [arm for arm, _ in expected]
    pulls = by_arm(shared[0], "pulls")
    shared[0].change_policy("rotation")
    tally = shared[0]._store.call("default", lambda its: its.state.ledger.arrays.learner.tally)
    assert tally.pulls.sum() == sum(pulls.values())


@pytest.mark.parametrize("days", [1, 12])
def test_only_adding_brings_a_retired_name_back(open_bandit, clock, store, days):
    options = {"policy": "fatigue", "wait": DAY, "store": store}
    bandit = open_bandit(items(0, 300), **options)
    turn_over([bandit], clock, days)
    assert ("i0" in by_arm(bandit, "state")) == (days == 1)
    if store:
        open_bandit(items(0, 1), **options)
    live = f"i{30 * days + 100}"
    for eligible in (["i0", live], items(0, 1) | {live: None}):
        assert arms_of(bandit.choose_slate(2, eligible=eligible)) == [live]
        assert list(bandit.scores(eligible=eligible)) == [live]
    assert bandit.retire_arms(["i0"]) == 0
    with pytest.raises(ConflictError):
        bandit.resume_arm("i0")
    assert bandit.add_arms(["i0"]) == 1
    assert bandit.choose(eligible=["i0"]).arm == "i0"


def test_an_arm_keeps_its_number_while_a_reward_or_a_cap_may_ask_for_it(open_bandit, clock):
    caps = [rotting.Cap(1, days=20)]
    bandit = open_bandit(items(0, SMALL_CATALOGUE + 44), policy="fatigue", wait=10 * DAY, caps=caps)
    decision = bandit.choose(person="ada", eligible=["i0"])
    turn_over([bandit], clock, 9)
    assert bandit.reward(decision.id, 1) == "accepted"
    turn_over([bandit], clock, 9, first_day=9)
    bandit.add_arm("i0")
    assert bandit.choose_each([{"person": "ada", "eligible": ["i0"]}]) == [None]


def test_a_slates_log_goes_with_its_candidates(open_bandit, tmp_path):
    store = str(tmp_path / "b.db")
    bandit = open_bandit(list(items(0, 2000)), policy="rotation", store=store)
    slate = arms_of(bandit.choose_slate(100))
    few = arms_of(bandit.choose_slate(2, eligible=["i1", "i2", "i3"]))
    assert sql(store, "SELECT max(length(detail)) FROM rotting_events WHERE kind = 'decide'") < [
        (20,)
    ]
    bandit.export(tmp_path / "log.csv")
    available = pl.read_csv(tmp_path / "log.csv")["available"]
    assert (len(json.loads(available[0])), available.null_count()) == (2000, len(slate) - 1)
    assert (
        {*json.loads(available[-1]), few[0]} == {"i1", "i2", "i3"} != {*json.loads(available[-1])}
    )


def history(rows=6000):
    """People like one category each, and every repeat of a category in a day earns half."""
    draws, shown = random.Random(0), []
    for row in range(rows):
        person, item = row // 4 % 30, draws.randrange(40)
        repeats = sum(int(arm[1:]) % 4 == item % 4 for *_, arm, _, _ in shown[row - row % 4 :])
        chance = (0.6 if item % 4 == person % 4 else 0.15) * 0.5**repeats
        time = NOON - 60 * DAY + row // 4 * DAY / 30 + row % 4
        shown.append((time, f"p{person}", f"i{item}", int(draws.random() < chance), f"c{item % 4}"))
    return pl.DataFrame(shown, ["time", "person", "arm", "reward", "Category"], orient="row")


def test_a_history_teaches_tastes_and_wear_for_items_that_it_never_showed(open_bandit, store):
    bandit = open_bandit(items(0, 40), policy=None, store=store)
    bandit.learn_from(history())
    new, wear = items(100, 104), bandit.status().tire_of["category"]
    assert wear.tiring
    assert wear.loss[1].value == pytest.approx(0.5, abs=0.2)
    before = bandit.status()
    for person in range(4):
        best, second, *_ = bandit.scores(person=f"p{person}", eligible=new).items()
        assert (best[0], best[1] > 2 * second[1]) == (f"i10{person}", True)
    assert bandit.status().decisions == before.decisions == 0

    fresh = bandit.scores(person="p1", eligible=new)
    shown = bandit.choose(person="p1", eligible=["i5"])
    assert bandit.scores(person="p1", eligible=new)["i101"] < 0.7 * fresh["i101"]
    bandit.cancel(shown.id)
    assert bandit.scores(person="p1", eligible=new) == pytest.approx(fresh, rel=0.01)
    bandit.forget("p1")
    assert bandit.scores(person="p1", eligible=new) == bandit.scores(person="new", eligible=new)


def test_a_tables_send_uses_features_and_tastes_as_single_calls_do(open_bandit, clock, store):
    bandit = open_bandit(items(0, 40), policy=None, store=store)
    bandit.learn_from(history())
    sends = bandit.choose_table(
        pl.DataFrame({"person": [f"p{n}" for n in range(30)]}), key="k", workers=1
    )
    liked = [int(arm[1:]) % 4 == person % 4 for person, arm in enumerate(sends["arm"])]
    assert sum(liked) >= 27
    assert bandit.reward(sends["id"][0], 1) == "accepted"
    single = open_bandit(items(0, 40), policy=None, name="single")
    single.learn_from(history())
    single.reward(single.choose(person="p0", eligible=[sends["arm"][0]]).id, 1)
    assert bandit.scores(person="p0") == pytest.approx(single.scores(person="p0"), rel=0.02)


def test_calls_that_name_the_same_arms_in_other_forms_agree(open_bandit):
    bandit = open_bandit(policy=None)
    bandit.choose_each([{"eligible": {"n": HATS}}, {"eligible": {"n": None}}])
    bandit.add_arm("n", features=HATS | {"tags": HATS["tags"][::-1]})
    assert by_arm(bandit, "features")["n"] == HATS
    first = bandit.choose(eligible=np.array(["a", "b"]), key="k")
    assert bandit.choose(eligible=["b", "a"], key="k") == first
    with pytest.warns(UserWarning, match="features"):
        open_bandit({"a": HATS}, name="named")


def test_scores_need_a_policy_that_keeps_estimates(open_bandit):
    with pytest.raises(InputError, match="Use fatigue or wear-ucb"):
        open_bandit().scores()
    bandit = open_bandit(policy=None)
    for turn in range(300):
        decision = bandit.choose(eligible=["a", "b"])
        bandit.reward(decision.id, turn % 2 + (decision.arm == "b"))
    scores = bandit.scores(person="ada")
    assert (list(scores), bandit.status().policy) == (["b", "c", "a"], "wear-ucb")
    assert bandit.scores(eligible=["c"])["c"] == scores["c"]
    assert scores["b"] == pytest.approx(1.5, abs=0.2)
