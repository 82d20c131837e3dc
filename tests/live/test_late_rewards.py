"""Rewards that take hours: each decision's window, learning before it ends, and eviction."""

import gc
import heapq
import random
import tracemalloc
from dataclasses import replace

import polars as pl
import pytest

import rotting
from rotting._live.state import ledger
from rotting._live.stores.sql import writing
from tests.live.driving import DAY, Clock, by_arm, count, shares, sql, traffic_of_people

HOUR = 3600

pytestmark = pytest.mark.filterwarnings("ignore:.*does not learn from person")


def play(bandit, clock, arms, *, decisions, gap, has_people=False):
    """`arms` gives each one's chance of a click, and its median delay. No zero is reported."""
    draws, coming, made, start = random.Random(0), [], [], clock.now
    for number in range(decisions):
        while coming and coming[0][0] <= start + number * gap:
            clock.now, id = heapq.heappop(coming)
            bandit.reward(id, 1)
        clock.now = start + number * gap
        made.append(decision := bandit.choose(person=number if has_people else None))
        chance, median = arms[decision.arm]
        if draws.random() < chance:
            heapq.heappush(coming, (clock.now + median * draws.lognormvariate(0, 0.7), decision.id))
    return made


@pytest.mark.parametrize("has_people", [False, True])
def test_an_arm_that_is_slow_to_be_rewarded_is_not_taken_for_a_poor_one(
    open_bandit, clock, has_people
):
    arms = {"quick": (0.1, 30), "also quick": (0.1, 60), "slow": (0.2, 8 * HOUR)}
    bandit = open_bandit(arms, policy=None)
    made = play(bandit, clock, arms, decisions=12_000, gap=60, has_people=has_people)
    assert shares(made[6000:])["slow"] > 0.8
    assert bandit.estimate("slow").mean == pytest.approx(0.2, abs=0.05)
    assert bandit.status().too_late == 0


def test_clicks_that_come_in_seconds_teach_within_minutes(open_bandit, clock):
    arms = {"poor": (0.05, 3), "good": (0.2, 3)}
    made = play(open_bandit(arms, policy=None), clock, arms, decisions=3000, gap=0.1)
    assert shares(made[2000:])["good"] > 0.8


def test_rewards_that_always_come_are_waited_for(open_bandit, clock):
    bandit = open_bandit(["a"], policy=None)
    for seconds in [1] * 10 + [300]:
        made = bandit.choose_many(50)
        clock.now += seconds
        made.append(bandit.choose())
        bandit.reward_many((decision.id, 100 + n % 3) for n, decision in enumerate(made))
    assert bandit.estimate("a").low > 100.5


@pytest.mark.parametrize("policy", ["wear-ucb", "fatigue"])
@pytest.mark.parametrize("outcome", ["reward", "cancel"])
def test_an_outcome_after_its_decision_was_learned_is_made_good(
    open_bandit, clock, policy, outcome
):
    bandit = open_bandit(["a"], policy=policy)

    def unanswered(turns):
        made = []
        for _ in range(turns):
            first, *others = bandit.choose_many(5)
            bandit.reward(first.id, 1)
            made, clock.now = made + others, clock.now + 60
        return made

    late = unanswered(60)[:20]
    assert {
        bandit.reward(d.id, 1) if outcome == "reward" else bandit.cancel(d.id) for d in late
    } == {"accepted"}
    unanswered(200)
    clock.now += 7 * DAY
    stretches = bandit._store.call("default", lambda locked: locked.history()).rewards["a"]
    taught = sum(each.mean * (each.last_pull - each.first_pull + 1) for each in stretches)
    expected = (1300, 280) if outcome == "reward" else (1280, 260)
    assert (stretches[-1].last_pull, taught) == pytest.approx(expected)


def test_a_decision_keeps_its_own_window(open_bandit, database, clock):
    bandit = open_bandit(store=database, wait=20 * HOUR)
    rewarded, unrewarded = bandit.choose_many(2)
    clock.now += HOUR
    short = open_bandit(store=database, wait=600).choose()
    clock.now += HOUR
    assert bandit.reward_many([(rewarded.id, 1), (short.id, 1)]) == ["accepted", "expired"]
    open_bandit(store=database, wait=30 * DAY)
    assert (bandit.status().pending, bandit.status().timed_out) == (1, 1)
    clock.now += 18 * HOUR
    assert bandit.reward(unrewarded.id, 1) == "expired"


def test_a_key_lasts_for_a_longer_wait_and_outlasts_pruning(open_bandit, store, clock):
    long, short = (open_bandit(store=store, name=str(wait), wait=wait) for wait in (5 * DAY, 60))
    made = [bandit.choose_many(2, key="k") for bandit in (long, short)]
    for days, expected in [(1.9, [True, True]), (3, [True, False]), (0.2, [False, False])]:
        clock.now += days * DAY
        for bandit in (long, short):
            bandit.prune(before="2100-01-01")
        again = [bandit.choose_many(2, key="k") for bandit in (long, short)]
        assert [ours == first for ours, first in zip(again, made, strict=True)] == expected


def test_rewards_that_come_too_late_are_counted_once(open_bandit, store, clock):
    bandit = open_bandit(store=store, wait=60)
    late, on_time, zero, cancelled = (decision.id for decision in bandit.choose_many(4))
    bandit.reward(on_time, 1)
    bandit.cancel(cancelled)
    clock.now += 60
    for _ in range(2):
        rewards = [(late, 1), (late, 1), (on_time, 1), (zero, 0), (cancelled, 1)]
        assert set(bandit.reward_many(rewards)) == {"expired"}
        bandit.close()
    assert bandit.status().too_late == 1


def test_a_read_changes_nothing(open_bandit, database, clock, tmp_path):
    bandit = open_bandit(store=database, keep_days=1, holdout=0.1)
    waiting = bandit.choose(person="ada")
    tables = [f"SELECT * FROM rotting_{table}" for table in ("bandits", "events", "people")]
    before = [sql(database, query) for query in tables]
    clock.now += 365 * DAY
    assert (bandit.status().timed_out, bandit.lift().decisions) == (1, 1)
    bandit.export(tmp_path / "log.csv")
    assert pl.read_csv(tmp_path / "log.csv")["status"].to_list() == ["timed_out"]
    assert [sql(database, query) for query in tables] == before
    clock.now -= 365 * DAY
    assert bandit.reward(waiting.id, 1) == "accepted"


@pytest.mark.parametrize("policy", ["fatigue", "wear-ucb", "thompson"])
def test_processes_agree_on_decisions_that_have_left_their_memory(
    open_bandit, database, monkeypatch, policy
):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 32)
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 150)
    monkeypatch.setattr(writing, "_SNAPSHOT_BYTES_AN_EVENT", 10**9)

    def played(name, holders):
        clock, choices = Clock(), []
        options = {"policy": policy, "wait": 4 * DAY, "holdout": 0.3, "default_reward": 0.01}
        options |= {"store": database, "name": name, "clock": clock}
        bandits = [open_bandit(**options) for _ in range(holders)]
        for turn, step in enumerate(traffic_of_people(clock, seed=2, turns=45)):
            bandit = bandits[turn // 3 % holders]
            if holders > 1 and turn % 9 == 8:
                bandit.prune(before="2100-01-01")
            if holders > 1 and turn % 5 == 4:
                bandit.close()
            choices += step(bandit)
        return choices, replace(bandits[0].status(), name=""), str(bandits[0].lift())

    assert played("shared", 3) == played("alone", 1)


@pytest.mark.parametrize("sum_rewards", [False, True])
def test_a_decision_that_has_left_memory_is_answered_and_counted_as_any_other(
    open_bandit, database, monkeypatch, sum_rewards
):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 32)

    def played(store):
        clock, draws, made, answers = Clock(), random.Random(1), [], []
        options = {"wait": 2 * DAY, "holdout": 0.5, "default_reward": -1, "clock": clock}
        bandit = open_bandit(policy="rotation", store=store, sum_rewards=sum_rewards, **options)
        for turn in range(100):
            clock.now += HOUR
            made += bandit.choose_each({"person": draws.randrange(400)} for _ in range(10))
            rewards = [(d.id, draws.choice([1, 1, 1, 2])) for d in draws.sample(made, 6)]
            keyed = [(*each, draws.choice("xy")) for each in rewards] if sum_rewards else rewards
            answers += bandit.reward_each(keyed + keyed[:1])
            try:
                answers.append(bandit.cancel(draws.choice(made).id))
            except rotting.ConflictError as error:
                answers.append(error)
            if turn == 50:
                bandit.add_arm("d")
        clock.now += 2 * DAY
        answers = [each if isinstance(each, str) else type(each) for each in answers]
        return answers, bandit.status(), str(bandit.lift())

    answers, status, lift = played(database)
    assert (answers, status, lift) == played(None)
    assert set(answers) == {"accepted", "duplicate", "expired", rotting.ConflictError}
    assert (status.pending, "too early" in lift) == (0, False)


def test_a_large_send_is_learned_from_the_store_in_memory_that_does_not_grow(
    open_bandit, tmp_path, clock, monkeypatch
):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 1024)
    bandit, sizes = open_bandit(policy=None, store=(path := str(tmp_path / "b.db"))), []
    clicked, draws = [], random.Random(0)
    tracemalloc.start()
    try:
        for _ in range(60):
            made = bandit.choose_many(500)
            clicked += [d.id for d in made if draws.random() < (0.02 if d.arm == "c" else 0.005)]
            clock.now += 1
            gc.collect(0)
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert max(sizes[45:]) - max(sizes[15:30]) < 10 * 15_000  # The ring takes 42 for each.
    clock.now += 5 * HOUR
    assert set(bandit.reward_many((id, 1) for id in clicked)) == {"accepted"}
    assert sum(by_arm(bandit, "reward_sum").values()) == len(clicked)
    clock.now += 19 * HOUR
    assert shares([d for _ in range(3) for d in bandit.choose_many(100)][100:])["c"] > 0.8
    assert count(path, "events") < 30_300 + len(clicked) + 10


@pytest.mark.parametrize("policy", ["wear-ucb", "fatigue"])
def test_a_flood_of_late_rewards_is_not_taken_for_a_jump(open_bandit, clock, policy):
    bandit, made = open_bandit(["a"], policy=policy), []
    for _ in range(50):
        made += (batch := bandit.choose_many(100))
        bandit.reward_many((decision.id, 1) for decision in batch[::10])
        clock.now += 60
    bandit.reward_many((decision.id, 1) for decision in made[1:1500:10])
    bandit.choose()
    assert bandit.estimate("a").mean == pytest.approx(0.12, abs=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_a_daily_send_with_other_calls_between_finds_the_best_arm(open_bandit, clock, seed):
    bandit, draws, coming = open_bandit(policy=None, seed=seed), random.Random(seed), []
    for _ in range(4):
        sent, start = bandit.choose_each({"person": n} for n in range(3000)), clock.now
        opened = [d for d in sent if draws.random() < {"a": 0.05, "b": 0.12, "c": 0.07}[d.arm]]
        coming += [(start + HOUR * draws.lognormvariate(0, 1.5), d.id) for d in opened]
        coming = sorted(coming + [(start + HOUR * hour, "") for hour in range(1, 24)])
        while coming and coming[0][0] < start + DAY:
            clock.now, id = coming.pop(0)
            bandit.reward(id, 1) if id else bandit.choose(person=f"new at {clock.now}")
        clock.now = start + DAY
    assert shares(sent)["b"] > 0.7


def learned(bandit):
    tally = bandit._store.call("default", lambda locked: locked.state.ledger.arrays.learner.tally)
    return tally.received.sum()


@pytest.mark.parametrize("policy", ["thompson", "round-robin"])
def test_what_is_final_is_learned_from_the_store_at_once(
    open_bandit, database, clock, monkeypatch, policy
):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 32)
    bandit = open_bandit(policy=policy, store=database, wait=DAY)
    made = [decision for _ in range(10) for decision in bandit.choose_many(10)]
    bandit.reward_many((decision.id, 0) for decision in made)
    for _ in range(10):
        bandit.choose_many(10)
    assert learned(bandit) == 100
    clock.now += DAY + HOUR  # After over 26 hours, the clock would be doubted.
    bandit.choose()
    assert learned(bandit) == 200


def test_a_published_policy_waits_for_each_decisions_own_window(open_bandit, database, clock):
    bandit = open_bandit(policy="thompson", store=database, wait=20 * HOUR)
    bandit.reward(bandit.choose_many(10)[-1].id, 1)
    open_bandit(policy="thompson", store=database, wait=600)
    clock.now += HOUR
    bandit.choose()
    assert learned(bandit) == 0
