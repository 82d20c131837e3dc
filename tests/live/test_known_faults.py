"""Faults that users of other bandit libraries have reported."""

import math
import random
import tracemalloc
from collections import Counter
from statistics import fmean

import pytest

import rotting
from rotting._live import limits
from tests.live.driving import arms_of, by_arm, shares


def teach(bandit, means, rounds, *, seed=0):
    draws, made = random.Random(seed), []
    for _ in range(rounds):
        made.append(decision := bandit.choose())
        bandit.reward(decision.id, draws.gauss(means[decision.arm], 0.3))
    return made


MEANS = {"a": 0.2, "b": 0.5, "c": 0.8}


@pytest.mark.parametrize("reward", [math.nan, math.inf, -math.inf, 1e10, 10**400, "1", None, 1j])
def test_a_wild_reward_does_not_poison_the_state(open_bandit, reward):
    bandit, twin = (open_bandit(policy=None, seed=0) for _ in range(2))
    decision, _ = bandit.choose(), twin.choose()
    with pytest.raises(rotting.InputError, match="A reward must be a finite number"):
        bandit.reward(decision.id, reward)
    assert bandit.status() == twin.status()
    assert bandit.reward(decision.id, 1) == "accepted"


def test_the_largest_reward_leaves_every_estimate_finite(open_bandit):
    bandit = open_bandit(policy=None, seed=0)
    teach(bandit, MEANS, 200)
    for reward in (1e9, -1e9, 5e-324):
        bandit.reward(bandit.choose().id, reward)
    teach(bandit, MEANS, 200)
    for estimate in by_arm(bandit, "estimate").values():
        assert -math.inf < estimate.low <= estimate.mean <= estimate.high < math.inf


@pytest.mark.parametrize("stray", [1e9, -1e9])
@pytest.mark.parametrize("clicks", [True, False], ids=["clicks", "real-valued"])
def test_the_best_arm_outlives_a_stray_reward(open_bandit, stray, clicks):
    bandit, draws, made = open_bandit(policy=None), random.Random(0), []
    for round in range(12_000):
        made.append(decision := bandit.choose())
        mean = MEANS[decision.arm]
        reward = draws.random() < mean / 4 if clicks else draws.gauss(mean, 0.3)
        bandit.reward(decision.id, stray if round == 1000 else reward)
    assert shares(made[-2000:])["c"] > 0.95


def test_a_reward_in_the_wrong_unit_can_be_refused(open_bandit):
    bandit = open_bandit(max_reward=1)
    with pytest.raises(rotting.InputError, match="at most 1, not 100"):
        bandit.reward(bandit.choose().id, 100)


def test_a_retired_arm_still_gets_its_reward(open_bandit):
    bandit = open_bandit()
    decision = bandit.choose()
    bandit.retire_arm(decision.arm)
    assert bandit.reward(decision.id, 1) == "accepted"
    assert by_arm(bandit, "reward_sum") == {"a": 1, "b": 0, "c": 0}


def test_retiring_or_adding_an_arm_leaves_the_others_as_they_were(open_bandit):
    bandit = open_bandit(policy=None, seed=0)
    teach(bandit, MEANS, 300)
    before = bandit.status().arms[1:]
    bandit.retire_arm("a")
    bandit.add_arm("d")
    assert bandit.status().arms[1:3] == before
    assert before[1].estimate.mean == pytest.approx(0.8, abs=0.15)


def test_the_first_arm_does_not_win_every_tie(open_bandit):
    bandit = open_bandit(list("abcde"), policy=None)
    assert Counter(bandit.choose().arm for _ in range(1000)) == dict.fromkeys("abcde", 200)


def test_minimum_shares_of_many_arms_add_up_to_one(open_bandit):
    arms = [str(arm) for arm in range(50)]
    bandit = open_bandit(arms, policy=None, seed=0, min_share=0.1)
    decisions = teach(bandit, {arm: int(arm) / 10 for arm in arms}, 10_000)
    assert {decision.probability for decision in decisions} == {1 / 50}
    assert shares(decisions) == pytest.approx(dict.fromkeys(arms, 1 / 50), abs=0.007)
    few = bandit.choose_many(200, eligible=["0", "1", "49"])
    assert {round(decision.probability, 9) for decision in few} == {0.1, 0.8}


@pytest.mark.parametrize("policy", ["wear-ucb", "thompson", "round-robin"])
def test_probabilities_agree_with_the_choices(open_bandit, policy):
    """If they do, weighting each arm's decisions by 1/probability gives all the decisions."""
    bandit = open_bandit(policy=policy, seed=0, min_share=0.1)
    decisions = teach(bandit, {"a": 0.2, "b": 0.5, "c": 0.5}, 10_000)
    for arm in "abc":
        assert shares(decisions)[arm] > 0.09
        weighted = fmean((decision.arm == arm) / decision.probability for decision in decisions)
        assert weighted == pytest.approx(1, abs=0.12)


def test_thompsons_probability_is_how_often_it_takes_the_arm(open_bandit):
    bandit, decisions = open_bandit(["a", "b"], policy="thompson", seed=0), []
    for arm, reward in [("a", 1), ("b", 0)]:
        bandit.reward(bandit.choose(eligible=[arm]).id, reward)
    for _ in range(2000):
        decisions.append(bandit.choose())
        bandit.cancel(decisions[-1].id)
    # A draw from Beta(2, 1) beats one from Beta(1, 2) five times in six.
    for arm, chance in {"a": 5 / 6, "b": 1 / 6}.items():
        assert shares(decisions)[arm] == pytest.approx(chance, abs=0.035)
        reported = fmean(decision.probability for decision in decisions if decision.arm == arm)
        assert reported == pytest.approx(chance, abs=0.01)


def test_learning_goes_on_after_a_reload(open_bandit, tmp_path):
    options = {"policy": None, "seed": 0, "store": tmp_path / "bandits.db"}
    with open_bandit(**options) as bandit:
        assert shares(teach(bandit, MEANS, 150)[-50:])["c"] > 0.6
        pending = bandit.choose()
    bandit = open_bandit(**options)
    assert bandit.reward(pending.id, 0) == "accepted"
    assert shares(teach(bandit, MEANS | {"c": -1}, 150)[-50:]).get("c", 0) < 0.2


@pytest.mark.parametrize("seconds", [0, 60], ids=["inside one wait", "over many waits"])
def test_memory_is_bounded_when_rewards_never_come(open_bandit, clock, monkeypatch, seconds):
    monkeypatch.setattr(limits, "MOST_HELD", 2000)
    bandit, sizes = open_bandit(policy=None), []
    tracemalloc.start()
    try:
        for turn in range(200):
            bandit.choose_many(100, key=str(turn))
            clock.now += seconds
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    # Less than a byte for each decision.
    assert max(sizes[100:]) - max(sizes[:100]) < 10_000
    assert bandit.status().timed_out >= 20_000 - 2048


def test_click_rates_of_a_tenth_of_a_percent_are_learned(open_bandit, clock):
    rates, draws = {"a": 0.0005, "b": 0.002, "c": 0.0005}, random.Random(0)
    bandit, chosen = open_bandit(policy=None, seed=0, wait=2), []
    for _ in range(200):
        decisions = bandit.choose_many(1000)
        bandit.reward_many([(d.id, 1) for d in decisions if draws.random() < rates[d.arm]])
        chosen += arms_of(decisions)
        clock.now += 1
    assert chosen[100_000:].count("b") > 60_000
    assert bandit.estimate("b").mean == pytest.approx(0.002, rel=0.4)


def test_an_arm_that_wears_is_named_and_a_steady_one_is_not(open_bandit):
    bandit, draws, pulls = open_bandit(["worn", "steady"], policy=None), random.Random(0), Counter()
    assert bandit.estimate("worn") is None
    for _ in range(4000):
        pulls[(decision := bandit.choose()).arm] += 1
        mean = 0.4 if decision.arm == "steady" else math.exp(-pulls["worn"] / 500)
        bandit.reward(decision.id, draws.gauss(mean, 0.2))
    assert [bandit.estimate(arm).wearing for arm in ("worn", "steady")] == [True, False]
    assert bandit.estimate("worn").mean == pytest.approx(math.exp(-pulls["worn"] / 500), abs=0.1)
