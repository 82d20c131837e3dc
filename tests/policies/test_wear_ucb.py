"""wear-ucb as its users meet it: in the simulator and through `Bandit`."""

import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting._kernels.people.visit import new_visit
from rotting._simulation.built_in import SUITE
from rotting._simulation.delivery import AT_ONCE
from rotting._simulation.loop import CompiledWorld, play, play_out
from rotting._simulation.trace import new_trace
from rotting._simulation.views import EmptyView
from rotting._simulation.world import new_world
from rotting.policies import WearUcb
from rotting.policies._learner import Learner
from tests.policies.tapes import choices_on_tape, click_tape, pack_tape, random_tape


def regrets(scenario, *policies, **options):
    result = rotting.simulate(scenario, ["wear-ucb", *policies], workers=1, **options)
    return [regret.mean() for regret in result.regret.values()]


def world_of(tape):
    return new_world(pack_tape(tape), rotting.Gaussian(0), np.zeros(len(tape), np.int64))


def estimate_after(rewards):
    learner = Learner(WearUcb(), 1, key=0)
    play_out(learner, world_of([rewards]), np.array([len(rewards)]))
    return learner.policy._estimate(learner.state, learner.tally, 0)


def drive(bandit, rounds, reward_of):
    """The arms chosen, where `reward_of(arm, round)` comes at once."""
    chosen = []
    for now in range(rounds):
        decision = bandit.choose()
        bandit.reward(decision.id, float(reward_of(decision.arm, now)))
        chosen.append(decision.arm)
    return chosen


def test_has_far_less_regret_on_the_suite_than_raw_ucb_which_is_told_sigma():
    ratios = [np.divide(*regrets(scenario, "raw-ucb", runs=12)) for scenario in SUITE]
    assert math.exp(np.log(ratios).mean()) < 0.65


def test_late_rewards_cost_little():
    (at_once,) = regrets("ads", runs=12)
    late, *rivals = regrets("ads", "thompson", "raw-ucb", runs=12, delay=1000)
    assert late < min(1.5 * at_once, *rivals)


def test_zeros_that_come_only_at_a_time_out_do_not_mislead_it():
    ours, *rivals = regrets("ads", "thompson", "raw-ucb", runs=12, zero_delay=10_000)
    assert ours < min(rivals)


def test_learns_click_rates_of_a_tenth_of_a_percent():
    arms = [
        rotting.Exponential(start=0.002, floor=0.0002, half_life=50_000),
        rotting.Constant(0.001),
        rotting.Constant(0.0004),
    ]
    scenario = rotting.Scenario(arms, horizon=500_000, noise=rotting.Bernoulli())
    ours, even = regrets(scenario, "round-robin", runs=6)
    assert ours < 0.3 * even


@pytest.mark.parametrize("sigma", [0, 1e-12, 1e-3])
def test_without_noise_it_loses_only_a_few_pulls(sigma):
    arms = [
        rotting.Step(start=1, floor=0, pulls=300),
        rotting.Constant(0.4),
        rotting.Exponential(start=0.9, floor=0.1, half_life=500),
    ]
    scenario = rotting.Scenario(arms, horizon=10_000, noise=rotting.Gaussian(sigma))
    assert regrets(scenario, runs=5)[0] < 2


@pytest.mark.parametrize("make_tape", [random_tape, click_tape])
def test_compiled_and_plain_python_choose_alike(make_tape):
    tape, rounds = make_tape(1, 3, 400), np.arange(1, 401)
    plain, trace = Learner(WearUcb(), 3, key=0), new_trace(rounds, 3)
    world, view = CompiledWorld(world_of(tape)), EmptyView(new_visit(3))
    play(plain.state, plain.tally, world, view, AT_ONCE, trace, 400)
    compiled = play_out(Learner(WearUcb(), 3, key=0), world_of(tape), rounds)
    assert np.array_equal(trace.pulls, compiled.pulls)


@pytest.mark.parametrize("delay", [0, 30])
@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e7, 0), (1, -1000), (0.037, 5)])
def test_scaling_and_shifting_real_rewards_changes_no_choice(scale, shift, delay):
    for seed in range(5):
        tape = random_tape(seed, 5, 3000)
        moved = choices_on_tape("wear-ucb", scale * tape + shift, 3000, delay=delay)
        assert moved == choices_on_tape("wear-ucb", tape, 3000, delay=delay)


def test_its_memory_does_not_grow():
    learner = Learner(WearUcb(), 2, key=0)
    fresh = [array.nbytes for array in learner.memory().values()]
    play_out(learner, world_of(random_tape(0, 2, 100_000)), np.array([100_000]))
    assert [array.nbytes for array in learner.memory().values()] == fresh


@pytest.mark.parametrize("clicks", [False, True])
def test_intervals_cover_the_next_mean_and_are_narrow(clicks):
    generator, covered, widths = np.random.default_rng(0), [], []
    for _ in range(200):
        age = np.arange(3001) / generator.uniform(500, 5000)
        worn = generator.choice([0 * age, 1 - np.exp(-age), age > 1, np.minimum(1, age / 2)])
        means = 0.6 - generator.uniform(0.1, 0.4) * worn
        rewards = generator.binomial(1, means) if clicks else generator.normal(means, 0.5)
        estimate = estimate_after(rewards[:-1])
        covered.append(estimate.low <= means[-1] <= estimate.high)
        widths.append(estimate.high - estimate.low)
    assert np.mean(covered) > 0.9
    assert np.median(widths) < 0.12


def test_tells_a_wearing_click_rate_from_a_steady_one():
    generator = np.random.default_rng(0)
    steady, halving = np.full(30_000, 0.03), np.linspace(0.04, 0.02, 30_000)
    steady_chances, halving_chances = (
        [estimate_after(generator.binomial(1, means)).chance_of_wear for _ in range(40)]
        for means in (steady, halving)
    )
    assert np.median(steady_chances) < 0.1
    assert np.mean(np.array(steady_chances) > 0.95) <= 0.05
    assert np.mean(np.array(halving_chances) > 0.95) > 0.85


def test_the_interval_of_a_click_rate_stays_above_zero():
    estimate = estimate_after([0, 1] * 6 + [0] * 2000)
    assert 0 == estimate.low <= estimate.mean < estimate.high < 0.05


def test_rewards_without_noise_are_their_own_estimate():
    assert estimate_after([2.5] * 10) is None
    assert estimate_after([2.5] * 40) == (2.5, 2.5, 2.5, 0)
    assert estimate_after([2.5] * 30 + [1.5] * 10) == (1.5, 1.5, 1.5, 1)


def test_no_arm_wins_every_tie_before_rewards_come():
    chosen = Counter(decision.arm for decision in rotting.Bandit(["a", "b", "c"]).choose_many(300))
    assert chosen == {"a": 100, "b": 100, "c": 100}


def test_arms_are_shared_evenly_until_a_click_comes():
    chosen = Counter(drive(rotting.Bandit(["a", "b", "c"]), 900, lambda arm, now: 0))
    assert chosen == {"a": 300, "b": 300, "c": 300}


@pytest.mark.parametrize("sigma", [0, 0.02, 0.3, None])
def test_returns_to_an_arm_that_has_improved(sigma):
    generator = np.random.default_rng(0)

    def reward_of(arm, now):
        mean = 0.5 if arm == "steady" else 0.2 if now < 2000 else 0.8
        return generator.random() < mean if sigma is None else generator.normal(mean, sigma)

    bandit = rotting.Bandit(["steady", "improving"])
    chosen = drive(bandit, 30_000, reward_of)
    assert chosen[1000:2000].count("improving") < 100
    assert chosen[-3000:].count("improving") > 2900
    if sigma != 0:
        assert bandit.estimate("improving").mean == pytest.approx(0.8, abs=0.05)
        assert bandit.estimate("improving").chance_of_wear < 0.5


def test_rare_and_skewed_revenue_finds_the_best_arm():
    generator, rates = np.random.default_rng(0), {"a": 0.02, "b": 0.06, "c": 0.03}

    def revenue(arm, now):
        return generator.lognormal(3, 1) if generator.random() < rates[arm] else 0

    assert drive(rotting.Bandit(rates), 30_000, revenue)[15_000:].count("b") > 12_000


@given(st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0, 1, 1e-70]), min_size=30, max_size=200))
def test_any_allowed_rewards_leave_the_state_finite(rewards):
    learner = Learner(WearUcb(), 3, key=0)
    tape = [np.roll(rewards * 3, turn) for turn in (0, 7, 19)]
    play_out(learner, world_of(tape), np.array([3 * len(rewards)]))
    assert np.isfinite(learner.state.ranking.indices).all()
    for array in learner.memory().values():
        assert np.isfinite(array.view(np.float64) if array.dtype.names else array).all()
