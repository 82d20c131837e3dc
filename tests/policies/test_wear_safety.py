"""wear-ucb does not write off a good arm, and does not call a market wear."""

from collections import Counter

import numpy as np
import pytest

import rotting
from benchmarks import fault_family as faults
from benchmarks.worn_arms import FROM_67_TO_27
from rotting._simulation.loop import play_out
from rotting.policies import WearUcb
from rotting.policies._learner import Learner
from tests.policies.test_wear_ucb import drive, regrets, world_of

CASES = faults.named_cases()


def name_of(case):
    return case.scenario.name


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_the_best_arm_has_most_of_the_last_quarter(case):
    assert faults.kept_the_best(case, WearUcb(), runs=40).mean() >= 0.95


def test_the_same_holds_on_random_faults():
    kept = [faults.kept_the_best(faults.fault_problem(n), WearUcb(), runs=1) for n in range(90)]
    assert np.mean(kept) >= 0.95


def test_these_faults_do_catch_a_policy_that_never_looks_back():
    assert faults.kept_the_best(CASES[2], rotting.policies.Thompson(), runs=10).mean() < 0.8


@pytest.mark.parametrize("case", CASES[:4], ids=name_of)
def test_uneven_noise_costs_at_most_three_times_what_it_costs_raw_ucb(case):
    ours, raw = regrets(case.scenario, "raw-ucb", runs=40)
    assert ours < 3 * raw


def test_rare_large_losses_are_not_taken_for_drops():
    for seed in range(10):
        generator = np.random.default_rng(seed)
        tape = [1.5 - 25 * (generator.random(20_000) < 0.02), generator.normal(0.6, 0.1, 20_000)]
        trace = play_out(Learner(WearUcb(), 2, key=0), world_of(tape), np.array([20_000]))
        assert trace.pulls[0, 0] > 10_000


def test_a_daily_swing_is_seldom_called_wear():
    assert faults.called_wear(CASES[-1].scenario, WearUcb(), runs=10, every=1000).mean() <= 0.05


def test_wear_under_a_swing_is_still_called_wear():
    arms = [rotting.Linear(start=0.2, floor=0.03, pulls=30_000), rotting.Constant(0.06)]
    swing = rotting.Swing(period=6_000, size=0.35)
    scenario = rotting.Scenario(arms, horizon=48_000, noise=rotting.Bernoulli(), changes=[swing])
    assert faults.called_wear(scenario, WearUcb(), runs=10, every=48_000).mean() >= 0.8


def test_a_burst_reaches_every_arm_and_most_of_it_the_best():
    generator, rates = np.random.default_rng(0), {"a": 0.1, "b": 0.05, "c": 0.02}
    bandit = rotting.Bandit(rates)
    drive(bandit, 10_000, lambda arm, now: generator.random() < rates[arm])
    chosen = Counter(decision.arm for decision in bandit.choose_many(10_000))
    assert chosen["a"] > 5_000
    assert min(chosen["b"], chosen["c"]) > 20


@pytest.mark.parametrize("strays", [{100: 1e6, 250: 1e6}, {250: 0}, {250: -1e6}])
def test_stray_rewards_do_not_move_the_best_arm(strays):
    tape = np.random.default_rng(0).normal([[101], [100.5], [100]], 1, (3, 20_000))
    tape[0, list(strays)] = list(strays.values())
    trace = play_out(Learner(WearUcb(), 3, key=0), world_of(tape), np.array([20_000]))
    assert trace.pulls[0, 0] > 14_000


def test_a_retired_winner_does_not_stop_a_broken_arm_from_coming_back():
    generator, rates = np.random.default_rng(0), {"old": 0.5, "a": 0.1, "b": 0.05}
    bandit = rotting.Bandit(rates)
    drive(bandit, 2_000, lambda arm, now: generator.random() < rates[arm])
    bandit.retire_arm("old")

    def click(arm, now):
        return generator.random() < rates[arm] and not (arm == "a" and 5_000 < now < 6_000)

    assert drive(bandit, 20_000, click)[-3_000:].count("a") > 1_500


def test_arms_that_all_wear_far_and_alike_are_called_worn():
    arms = [rotting.Exponential(start=5, half_life=200)] * 2
    scenario = rotting.Scenario(arms, horizon=1400, noise=rotting.Gaussian(0.3))
    assert faults.called_wear(scenario, WearUcb(), runs=5, every=1400).all()


def test_among_many_arms_false_alarms_do_not_set_off_one_another():
    thetas = np.random.default_rng(0).uniform(0.1, 0.4, 1000)
    arms = [rotting.PowerLaw(theta, plateau=100) for theta in thetas]
    scenario = rotting.Scenario(arms, horizon=300_000, noise=rotting.Gaussian(0.2**0.5))
    regret = rotting.simulate(scenario, "wear-ucb", runs=12).regret["wear-ucb"]
    assert regret.max() < 2 * np.median(regret)


@pytest.mark.parametrize("case", faults.many_arm_cases(), ids=name_of)
def test_the_best_of_many_arms_comes_back(case):
    assert faults.kept_the_best(case, WearUcb(), runs=20).mean() >= 0.85


@pytest.mark.parametrize(("arm", "first"), [(0, -1000), (0, 1e20), (2, -1000), (1, 1e9)])
def test_a_wild_first_reward_is_forgotten(arm, first):
    tape = (np.random.default_rng(0).random((3, 10_000)) < [[0.05], [0.1], [0.2]]).astype(float)
    tape[arm, 0] = first
    learner = Learner(WearUcb(), 3, key=0)
    assert play_out(learner, world_of(tape), np.array([10_000])).pulls[0, 2] > 9_000
    estimate = WearUcb()._estimate(learner.state, learner.tally, 2)
    assert estimate.mean == pytest.approx(0.2, abs=0.02)


def test_an_arm_that_fell_and_was_left_is_called_worn():
    assert faults.called_wear(FROM_67_TO_27, WearUcb(), runs=50, every=5000).mean() >= 0.9
