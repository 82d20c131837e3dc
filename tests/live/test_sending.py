"""Caps, batches of persons, slates and rewards that add up, in memory and on both databases."""

import itertools
import logging
import random
from collections import Counter
from contextlib import closing
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting import Cap, CappedError, ConflictError, InputError, NotFoundError
from rotting._live import LockedBandit, limits, open_store
from rotting._live.calls import choosing
from rotting._live.calls.requests import Request
from rotting._live.stores.sql import writing
from tests.live.driving import DAY, NOON, Clock, arms_of, by_arm, in_processes, killed_at, sql

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore:.*does not learn from person"),
]

CAPS = [Cap(2, days=7), Cap(5, days=7, per="person")]


def test_caps_hold_for_each_arm_and_for_all_over_a_sliding_window(open_bandit, store, clock):
    bandit = open_bandit(store=store, caps=CAPS)
    for _ in range(2):
        bandit.choose(person="ada", eligible=["a"])
        clock.now += DAY
    with pytest.raises(CappedError, match="no arm for this person"):
        bandit.choose(person="ada", eligible=["a"])
    with pytest.raises(CappedError, match="too few"):
        bandit.choose_many(4, person="ada")
    unseen, *_ = made = bandit.choose_many(3, person="ada")
    assert arms_of(made) == ["b", "c", "b"]
    assert [d is None for d in bandit.choose_each([{"person": "ada"}, {"person": "bo"}, {}])] == [
        *(True, False, False)
    ]
    bandit.cancel(unseen.id)
    bandit.reset_arm("a")
    assert bandit.choose(person="ada", eligible=["a", "b"]).arm == "b"
    clock.now += 5 * DAY - 1
    assert bandit.choose_each([{"person": "ada"}]) == [None]
    clock.now += 1
    assert bandit.choose(person="ada", eligible=["a"]).arm == "a"


@given(
    st.lists(
        st.builds(
            Cap, st.integers(1, 4), days=st.integers(1, 3), per=st.sampled_from(["arm", "person"])
        ),
        min_size=1,
        max_size=3,
    ),
    st.lists(st.tuples(st.integers(0, 20), st.integers(1, 3), st.booleans()), min_size=10),
)
def test_caps_allow_just_what_a_plain_list_allows(caps, calls):
    clock, shown = Clock(), []
    bandit = rotting.Bandit(list("abc"), policy="rotation", seed=0, caps=caps, clock=clock)

    def is_allowed(arm):
        return all(
            sum(
                clock.now - at < cap.days * DAY and (cap.per == "person" or a == arm)
                for at, a in shown
            )
            < cap.count
            for cap in caps
        )

    for hours, size, is_slate in calls:
        clock.now += hours * 3600
        if is_slate and any(map(is_allowed, "abc")):
            made = bandit.choose_slate(size, person="ada")
        else:
            made, is_slate = (
                list(filter(None, bandit.choose_each([{"person": "ada"}] * size))),
                False,
            )
        for decision in made:
            assert is_allowed(decision.arm)
            shown.append((clock.now, decision.arm))
        left = set("abc") - set(arms_of(made) if is_slate else ())
        assert len(made) == size or not any(map(is_allowed, left))


def test_caps_are_never_passed_by_four_processes_or_after_a_kill(open_bandit, database):
    bandit = open_bandit(policy="rotation", store=database, caps=CAPS)
    items = [{"person": person} for person in range(20)]
    bandit.choose_each(items)
    for statement in itertools.count():
        if not killed_at(statement, lambda: bandit.choose_each(items)):
            break
    assert statement > 4
    in_processes(4, lambda: [bandit.choose_each(items[n % 3 :: 3]) for n in range(12)])
    shown = Counter(sql(database, "SELECT person, arm FROM rotting_events WHERE kind = 'decide'"))
    assert (shown.total(), max(shown.values())) == (20 * 5, 2)
    assert set(Counter(person for person, _ in shown.elements()).values()) == {5}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Cap(0, days=1), "count must be"),
        (lambda: Cap(1, days=0), "days must be"),
        (lambda: Cap(1, days=0.5, calendar="UTC"), "whole days"),
        (lambda: Cap(1, days=1, calendar="Berlin"), "Did you mean 'Europe/Berlin'"),
        (lambda: Cap(1, days=1, calendar="../x"), "no time zone"),
        (lambda: Cap(1, days=1, per="persons"), "Did you mean 'person'"),
        (lambda: rotting.Bandit(["a"], caps=Cap(1, days=1)), "must be a list"),
        (lambda: rotting.Bandit(["a"], caps=[(3, 7)]), "is not a cap"),
        (lambda: rotting.Bandit(["a"], holdout=5), "holdout must be"),
        (lambda: rotting.Bandit(["a"], sum_rewards="yes"), "True or False"),
        (lambda: rotting.Bandit(["a"], keep_days=-1), "keep_days must be"),
    ],
)
def test_a_setting_that_is_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_each_item_is_what_a_call_of_its_own_would_give(open_bandit, store):
    items = [
        {"person": n % 4, "context": {"n": n % 2}, "eligible": None if n % 3 else ["a", "c"]}
        for n in range(12)
    ]
    together = open_bandit(policy="rotation", store=store).choose_each(items)
    twin = open_bandit(policy="rotation")
    for item, decision in zip(items, together, strict=True):
        alone = twin.choose(**item)
        assert (alone.arm, alone.probability) == (decision.arm, decision.probability)


def test_a_send_that_is_repeated_makes_no_new_decision(open_bandit, store, clock):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=1, per="person")])
    items = [{"person": n, "key": f"monday {n}", "context": {"a": 1, "b": "x"}} for n in range(40)]
    half = bandit.choose_each(items[:20] + items[:1])
    assert half[0] == half[20] == bandit.choose(**items[0] | {"context": {"b": "x", "a": 1.0}})
    bandit.close()
    assert bandit.choose_each(items)[:20] == half[:20]
    assert bandit.status().decisions == 40
    for clash in ([items[0] | {"person": 1}], [{"key": "k"}, {"key": "k", "person": 1}]):
        with pytest.raises(ConflictError, match="different request"):
            bandit.choose_each([{"person": "new"}, *clash])
    with pytest.raises(InputError, match=r"Item 1.*Did you mean 'person'"):
        bandit.choose_each([{"persn": 1}])
    assert (bandit.status().decisions, bandit.choose_each([])) == (40, [])
    clock.now += 2 * DAY
    again = bandit.choose(**items[0])
    assert bandit.choose(**items[0]) == again != half[0]


def test_a_longer_cap_goes_on_counting_what_the_old_one_counted(store, clock):
    with closing(open_store(store, clock=clock)) as bandits:
        bandits.open("mail", ["a"], policy="round-robin", caps=[Cap(1, days=1)])
        bandits.run("mail", choosing.choose, Request(person="ada"))
        bandits.open("mail", [], caps=[Cap(1, days=7)])
        for day in range(1, 8):
            clock.now += DAY
            bandits.prune("mail", 0)
            answer = bandits.run("mail", choosing.choose_each, [Request(person="ada")])
            assert (answer == [None]) == (day < 7)


def test_one_item_does_not_fail_a_send(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store)
    (first,) = bandit.choose_each([{"person": "ada", "key": "k", "context": {"streak": 1}}])
    bandit.pause_arm("b")
    changed = {"person": "ada", "key": "k", "context": {"streak": 2}, "eligible": ["c"]}
    paused, none = {"person": "bo", "eligible": ["b"], "key": "j"}, {"eligible": []}
    assert bandit.choose_each([changed, paused, none]) == [first, None, None]
    bandit.resume_arm("b")
    assert bandit.choose_each([paused])[0].arm == "b"


@pytest.mark.parametrize("zone", ["Europe/Berlin", "america/new york", ZoneInfo("Asia/Kolkata")])
def test_a_daily_job_that_starts_a_little_late_loses_no_send(open_bandit, store, clock, zone):
    cap = Cap(1, days=1, per="person", calendar=zone)
    bandit, draws = open_bandit(policy="rotation", store=store, caps=[cap]), random.Random(0)
    for day in range(35):  # The clocks go forward on one of these.
        clock.now = NOON + day * DAY + draws.uniform(0, 60)
        assert [bool(d) for d in bandit.choose_each([{"person": "ada"}] * 2)] == [True, False]
    bandit.close()
    assert bandit.status().caps == (cap,)


def test_a_calendar_cap_counts_from_midnight_to_midnight_even_on_a_long_day(open_bandit, clock):
    def is_sent(day, hour, minute):
        clock.now = datetime(2026, 10, day, hour, minute, tzinfo=berlin).timestamp()
        return bandit.choose_each([{"person": "ada"}]) != [None]

    berlin = ZoneInfo("Europe/Berlin")
    bandit = open_bandit(policy="rotation", caps=[Cap(1, days=2, per="person", calendar=berlin)])
    times = [(24, 0, 0), (25, 23, 59), (26, 0, 0), (27, 23, 59), (28, 23, 59), (30, 0, 0)]
    assert [is_sent(*time) for time in times] == [True, False, True, False, True, True]


def test_a_key_is_kept_for_the_whole_wait_however_many_follow(open_bandit):
    bandit = open_bandit()
    first = bandit.choose(key="first")
    for batch in range(11):
        bandit.choose_each([{"key": f"{batch} {n}"} for n in range(10_000)])
    assert bandit.choose(key="first") == first


def test_waits_that_end_early_are_counted_and_logged(open_bandit, monkeypatch, caplog):
    monkeypatch.setattr(limits, "MOST_HELD", 128)
    bandit = open_bandit()
    bandit.choose_many(128)
    assert bandit.status().ended_early == 0
    with caplog.at_level(logging.WARNING):
        bandit.choose_many(50)
        bandit.choose_many(50)
    assert (bandit.status().ended_early, bandit.status().pending) == (102, 126)
    assert ["Give it a store" in message for message in caplog.messages] == [True]


def test_a_batch_is_cancelled_whole_or_not_at_all(open_bandit, store):
    bandit = open_bandit(store=store)
    first, second, shown = (decision.id for decision in bandit.choose_many(3))
    bandit.reward(shown, 1)
    with pytest.raises(ConflictError, match="Item 2 of the batch"):
        bandit.cancel_many([first, shown])
    assert bandit.cancel_many([first, second, first]) == ["accepted", "accepted", "duplicate"]
    assert bandit._store.call("default", LockedBandit.history).decisions == {
        "a": [0, 0, 0],
        "b": [0, 0, 0],
        "c": [0, 0, 1],
    }


def test_the_latest_decisions_are_counted_apart(open_bandit):
    bandit = open_bandit()
    old, recent = bandit.choose_many(600, eligible=["a"]), bandit.choose_many(500, eligible=["b"])
    bandit.cancel_many([old[0].id, old[-1].id, recent[-1].id])
    assert bandit._store.call("default", LockedBandit.history).latest == {
        "a": 600 - 512 - 1,
        "b": 499,
        "c": 0,
    }


def test_good_rewards_are_applied_and_bad_ones_named(open_bandit, store):
    bandit = open_bandit(store=store)
    a, b = (decision.id for decision in bandit.choose_many(2))
    answers = bandit.reward_each([(a, 1), ("x", 1), (a, 2), (b, "1"), b, (a, 1), (b, 3)])
    assert [answer if isinstance(answer, str) else type(answer) for answer in answers] == [
        *("accepted", NotFoundError, ConflictError, InputError, InputError, "duplicate", "accepted")
    ]
    assert by_arm(bandit, "reward_sum") == {"a": 1, "b": 3, "c": 0}


@pytest.mark.parametrize("policy", ["rotation", "thompson"])
def test_a_slate_has_different_arms_and_an_id_for_each_place(open_bandit, store, policy):
    bandit = open_bandit(list("abcd"), policy=policy, store=store, min_share=0.25)
    slate = bandit.choose_slate(3, person="ada", key="page 1")
    assert len(set(arms_of(slate))) == len({decision.id for decision in slate}) == 3
    assert policy != "rotation" or [d.probability for d in slate] == pytest.approx(
        [1 / 4, 1 / 3, 1 / 2]
    )
    assert bandit.choose_slate(3, person="ada", key="page 1") == slate
    with pytest.raises(ConflictError, match="different request"):
        bandit.choose_many(3, person="ada", key="page 1")
    assert len(bandit.choose_slate(3, eligible=["a", "b"])) == 2
    assert sorted(arms_of(bandit.choose_slate(4))) == list("abcd")


def test_rewards_add_up_and_each_is_safe_to_send_again(open_bandit, store, clock, monkeypatch):
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 5)
    bandit = open_bandit(
        ["a"], store=store, sum_rewards=True, default_reward=-1, max_reward=50, wait=600
    )
    bought, _, clicked = (decision.id for decision in bandit.choose_many(3))
    assert bandit.reward(bought, 1, key="click") == bandit.reward(clicked, 1) == "accepted"
    bandit.close()
    again = [(bought, 1, "click"), (bought, 30, "order"), (bought, 30, "order"), (clicked, 1)]
    assert bandit.reward_many(again) == ["duplicate", "accepted", "duplicate", "duplicate"]
    with pytest.raises(ConflictError, match="its own key"):
        bandit.reward(bought, 31, key="order")
    with pytest.raises(InputError, match=r"Item 2.*add up to more than 50"):
        bandit.reward_many([(bought, 10, "x"), (bought, 10, "y")])
    with pytest.raises(ConflictError, match="was shown"):
        bandit.cancel(bought)
    assert by_arm(bandit, "reward_sum") == {"a": 32}
    clock.now += 600
    assert bandit.reward(bought, 5, key="late") == "expired"
    assert [
        stretch.mean for stretch in bandit._store.call("default", LockedBandit.history).rewards["a"]
    ] == [31, -1, 1]
    status = bandit.status()
    assert (status.arms[0].reward_sum, status.pending, status.timed_out) == (32, 0, 1)


def test_a_reward_takes_no_key_unless_rewards_add_up(open_bandit):
    bandit = open_bandit()
    with pytest.raises(InputError, match="sum_rewards=True"):
        bandit.reward(bandit.choose().id, 1, key="click")
