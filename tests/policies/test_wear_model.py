"""The parts of wear-ucb's model, against their naive twins."""

import numpy as np
import pytest
from scipy.stats import betabinom

from rotting.policies._wear_ucb import changes, market
from rotting.policies._wear_ucb.bonus import set_bonus
from rotting.policies._wear_ucb.changes import COMPONENTS, JUMP, KEPT, RECOVERY
from rotting.policies._wear_ucb.curves import CLASSES, SHAPES, fit_block, weigh_curves
from rotting.policies._wear_ucb.noise import count_difference, lifelong_variance, pool_noise
from rotting.policies._wear_ucb.records import ARM, COMPONENT, FIT, POOL, SUMS
from tests.policies import naive_wear

CONSTANTS = naive_wear.CONSTANTS.packed()[0]


def record(kind, **fields):
    row = np.zeros(1, kind)[0]
    for name, value in fields.items():
        row[name] = value
    return row


def close(expected):
    return pytest.approx(np.array(expected), rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_running_sums_give_the_exact_posterior_over_curves(seed):
    generator = np.random.default_rng(seed)
    counts = generator.integers(1, 10 ** (seed + 1), 12).astype(float)
    means = np.linspace(1, generator.uniform(-1, 1), 12) + generator.normal(0, 0.7 / counts**0.5)
    blocks = list(zip(counts, means, strict=True))
    others, stale = 3 * generator.random(CLASSES), generator.random(CLASSES)
    others[SHAPES:-1] *= others[:SHAPES].sum() / others[SHAPES:-1].sum()

    fits, own, smooth = np.zeros(SHAPES, FIT), record(ARM), record(COMPONENT)
    for count, mean in blocks:
        fit_block(fits, own, count, count, mean)
    pool = record(POOL, unit=0.6, start=0.8, start_variance=0.3)
    mine, everyone = stale.copy(), others + stale
    weigh_curves(fits, own, pool, CONSTANTS, 0.49, (mine, everyone), smooth)

    expected, centre, spread = naive_wear.curve_posterior(blocks, 0.49, 0.6, 0.8, 0.3, others)
    assert mine == close(expected)
    assert everyone == close(others + expected)
    assert [own["start"], smooth["level"], smooth["slope"]] == close(centre)
    assert own["start_variance"] == close(spread[0, 0])
    assert naive_wear.as_gaussians([smooth])[2][0] == close(spread[1:, 1:])


def random_mixture(generator):
    mixture = np.zeros(COMPONENTS, COMPONENT)
    mixture["weight"][:KEPT] = generator.dirichlet(np.ones(KEPT))
    mixture["level"], mixture["slope"] = generator.normal(0, [[0.3], [0.003]], (2, COMPONENTS))
    mixture["level_variance"] = generator.uniform(0.01, 0.1, COMPONENTS)
    mixture["slope_variance"], mixture["covariance"] = 1e-5, generator.uniform(0, 3e-4, COMPONENTS)
    mixture["dropped"] = generator.random(COMPONENTS)
    return mixture


@pytest.mark.parametrize(("count", "mean"), [(1, 0.2), (7, -4.5), (60, -0.2), (3, 2.0)])
def test_a_block_is_a_kalman_step_on_every_component(count, mean):
    mixture = random_mixture(np.random.default_rng(count))
    own = record(ARM, last=1, age=400, variance=0.8, closed_at=700, start=1.5, start_variance=0.1)
    pool = record(POOL, unit=0.7, arms=3, best=0.6, start_variance=0.2, real_valued=1, kurtosis=1)
    expected = naive_wear.mixture_after(mixture[:KEPT].copy(), own, pool, 900, count, mean)
    changes.blend(mixture)
    changes.branch(mixture, own, pool, CONSTANTS, 900, count, mean)
    changes.filter_block(mixture, own, pool, CONSTANTS, count, count, mean)
    for ours, theirs in zip(naive_wear.as_gaussians(mixture), expected, strict=True):
        assert np.array(ours) == close(theirs)


@pytest.mark.parametrize(("clicks", "count"), [(0, 200), (1, 5), (1, 40), (12, 200)])
def test_clicks_weigh_two_rates_roughly_as_the_exact_law_does(clicks, count):
    ours, exact = [], []
    for rate, worth in [(0.01, 1000), (0.05, 100)]:
        variance = rate * (1 - rate) / (worth + 1)
        ours.append(-changes._click_misfit(clicks / count, count, rate, variance))
        exact.append(betabinom.logpmf(clicks, count, rate * worth, (1 - rate) * worth))
    assert np.diff(ours) == pytest.approx(np.diff(exact), rel=0.45, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_merging_keeps_the_moments_and_the_smooth_component(seed):
    generator = np.random.default_rng(seed)
    mixture = random_mixture(generator)
    mixture["weight"] = generator.dirichlet(np.full(COMPONENTS, 0.5))
    before = mixture.copy()
    changes.reduce_mixture(mixture)
    assert mixture[0] == before[0]
    assert mixture["weight"][:KEPT].sum() == pytest.approx(1)
    ours, theirs = (
        naive_wear.moments(*naive_wear.as_gaussians(each)) for each in (mixture[:KEPT], before)
    )
    assert ours[0] == close(theirs[0])
    assert ours[1] == close(theirs[1])


def test_the_bonus_is_the_highest_of_its_bounds():
    generator, kinds = np.random.default_rng(0), set()
    for _ in range(100):
        mixture = random_mixture(generator)
        mixture["weight"][KEPT:] = 10 ** generator.uniform(-3, 0.5, COMPONENTS - KEPT)
        age, now = (10 ** generator.uniform([0, 2], [3, 6])).round()
        own = record(ARM, level=0.2, level_variance=0.05, variance=0.8, age=age, squares=age)
        own["mean"], own["worn"], most = 0.3, generator.random(), now * generator.uniform(0.25, 1)
        set_bonus(mixture, own, record(POOL, arms=4, most_rewards=most), CONSTANTS, now)
        expected = naive_wear.bonuses(mixture[:KEPT], mixture[[JUMP, RECOVERY]], own, now, 4, most)
        assert [own["plain_bonus"], own["bonus"]] == close(expected)
        kinds.add(own["bonus"] > own["plain_bonus"])
    assert kinds == {False, True}


def test_an_arm_is_credited_for_its_rests_as_if_a_reward_at_a_time():
    generator = np.random.default_rng(0)
    chosen = np.repeat(np.arange(300) % 3, generator.integers(1, 20, 300))
    rewards = np.array([0.5, 0, -0.5])[chosen] + 3 * np.sin(np.arange(len(chosen)) / 300)
    pool, arms = record(POOL, market_gain=0.002, market_decay=0.003), np.zeros(3, ARM)
    arms["variance"] = 1
    for now, (arm, reward) in enumerate(zip(chosen, rewards, strict=True), 1):
        weight, error = market.credit_reward(arms[arm], pool, now, reward)
        arms[arm]["weight"] += weight
        arms[arm]["errors"] += error
    for own in arms:
        market.credit_rest(own, pool, len(chosen))
    weights, errors = naive_wear.shares_after(chosen, rewards, 0.002, 0.003)
    assert arms["weight"] == pytest.approx(weights, rel=0.01)
    assert arms["errors"] / weights == pytest.approx(errors / weights, abs=0.01)


def sees_a_market(means):
    rewards = np.random.default_rng(0).normal(means, 1).reshape(-1, market.SHORTEST_PERIOD)
    periods, evidence = np.zeros((1, market.SCALES, 2), SUMS), np.zeros(market.SCALES)
    pool = record(POOL)
    for number, row in enumerate(rewards, 1):
        periods[0, 0, market.OPEN] = len(row), row.sum(), row @ row
        market.close_periods(periods, evidence, pool, CONSTANTS, number * len(row))
    return pool["market_decay"] > 0


def test_a_swing_is_taken_for_a_market_and_wear_is_not():
    rounds = np.arange(2**15)
    assert sees_a_market(0.15 * np.sin(rounds / 1000))
    assert not sees_a_market(0 * rounds)
    assert not sees_a_market(5 - rounds // 3000)


def noise_of(*rewards):
    pool, arms = record(POOL), np.zeros(len(rewards), ARM)
    for own, row in zip(arms, rewards, strict=True):
        for difference in np.diff(row):
            count_difference(own, difference)
    pool_noise(arms, pool, CONSTANTS)
    return pool, [lifelong_variance(own, pool, CONSTANTS) ** 0.5 for own in arms]


def test_a_fall_is_not_taken_for_noise():
    rewards = np.random.default_rng(0).normal(np.repeat([900, 500, 0], 3000), 2)
    assert noise_of(rewards)[0]["unit"] == pytest.approx(2, rel=0.05)


def test_a_quiet_arm_does_not_hide_a_loud_one():
    generator = np.random.default_rng(0)
    _, (quiet, loud) = noise_of(generator.normal(0, 0.01, 5000), generator.normal(0, 1, 30))
    assert quiet < 0.1
    assert 0.6 < loud < 1.4


def test_the_unit_of_rare_clicks_follows_their_rate():
    pool, _ = noise_of((np.random.default_rng(0).random(30_000) < 0.01).astype(float))
    assert pool["variance"] == pytest.approx(0.01, rel=0.15)
    assert pool["unit"] == pytest.approx(0.024, rel=0.15)
