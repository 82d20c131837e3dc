"""The baselines for means that change with time, and the poster's wswa, against naive twins."""

import math

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr

import rotting
from rotting._kernels.steps import count_pull, learn
from rotting._kernels.tally import KEY
from rotting.policies._catalogue import as_policy
from rotting.policies._glr_klucb import CLICKS, has_changed, upper_bound
from rotting.policies._learner import Learner
from tests.policies.tapes import choices_on_tape, histories, random_tape


def taught(policy, arms, history):
    learner = Learner(as_policy(policy), arms, key=0, room=1024)
    for arm, reward in history:
        count_pull(learner.tally, arm)
        learn(learner.state, learner.tally, arm, reward, learner.visit)
    return learner


def shares(learner, draws=2000):
    chosen = []
    with np.errstate(over="ignore"):  # The random bits wrap round on purpose.
        for learner.tally.totals[KEY] in range(draws):
            chosen.append(learner.state.select(learner.tally, learner.visit))
    return np.bincount(chosen, minlength=learner.arms) / draws


def random_history(seed, clicks):
    generator = np.random.default_rng(seed)
    arms = generator.integers(3, size=200)
    rewards = generator.random(200) * (0.9 + 0.1 * arms) / 1.1
    return list(zip(arms.tolist(), (rewards.round() if clicks else rewards).tolist(), strict=True))


def kl(mean, other):
    return rel_entr(mean, other) + rel_entr(1 - mean, 1 - other)


def test_wswa_that_keeps_its_history_averages_the_last_window_of_all_rewards():
    tape = random_tape(0, 3, 600)
    choices = choices_on_tape("wswa:keep_history=true", tape, 600, sigma=0.5)
    for arm, history in histories(choices, tape):
        horizon = 2 ** ((len(history) + 1).bit_length() - 1)
        window = rotting.theory.swa_window(3, horizon, 0.5, 0.2)
        own = [[reward for each, reward in history if each == other] for other in range(3)]
        counts = list(map(len, own))
        exploring = min(counts) < window
        assert arm == np.argmax([-len(r) if exploring else np.mean(r[-window:]) for r in own])


@pytest.mark.parametrize("clicks", [True, False])
def test_discounted_thompson_draws_from_the_discounted_posterior(clicks):
    history, generator = random_history(1, clicks), np.random.default_rng(0)
    arms, rewards = np.array(history).T
    weights = 0.98 ** np.arange(200)[::-1] * (arms == np.arange(3)[:, None])
    counts, sums, size = weights.sum(axis=1), weights @ rewards, (20_000, 3)
    if clicks:
        draws = generator.beta(1 + sums, 1 + counts - sums, size)
    else:
        draws = generator.normal(sums / counts, 0.4 / counts**0.5, size)
    ours = shares(taught("discounted-thompson:gamma=0.98,sigma=0.4", 3, history))
    assert ours == pytest.approx(np.bincount(draws.argmax(axis=1)) / 20_000, abs=0.035)


def test_exp3_s_draws_by_the_papers_weights():
    history, weights = random_history(2, clicks=False), np.ones(3)
    gamma = math.sqrt(3 * math.log(3 * 200) / 200)
    for arm, reward in history:
        chances = (1 - gamma) * weights / weights.sum() + gamma / 3
        estimates = np.eye(3)[arm] * reward / chances
        weights = weights * np.exp(gamma * estimates / 3) + math.e / 200 / 3 * weights.sum()
    learner = taught("exp3-s:horizon=200", 3, history)
    assert learner.state.weight / 3 == pytest.approx(weights / weights.sum())
    chances = (1 - gamma) * weights / weights.sum() + gamma / 3
    assert shares(learner) == pytest.approx(chances, abs=0.035)


@pytest.mark.parametrize("mean", [0, 0.001, 0.3, 0.97])
@pytest.mark.parametrize("level", [1e-5, 0.02, 0.2])
def test_the_kl_bound_is_the_root(mean, level):
    root = brentq(lambda other: kl(mean, other) - level, mean + 1e-13, 1 - 1e-13)
    assert upper_bound(mean, level, CLICKS) == pytest.approx(root, rel=1e-4)


def test_the_thinned_test_alarms_only_when_the_full_one_does_and_seldom_later():
    generator, outcomes = np.random.default_rng(0), []
    for after in generator.integers(0, 150, 100):
        rewards = generator.random(300) < np.repeat([0.5, 0.1], [300 - after, after])
        sums, splits = np.r_[0.0, rewards.cumsum()], np.arange(1, 300)
        early, late = sums[splits] / splits, (sums[-1] - sums[splits]) / (300 - splits)
        ratios = splits * kl(early, rewards.mean()) + (300 - splits) * kl(late, rewards.mean())
        full = ratios.max() > math.log(3 * 300**1.5 / 0.01)
        outcomes.append((full, has_changed(sums, 300, CLICKS, 0.01)))
    full, thinned = np.transpose(outcomes)
    assert not (thinned & ~full).any()
    assert thinned.sum() >= 0.85 * full.sum() > 20


def test_glr_klucb_finds_an_arm_that_has_improved():
    result = rotting.simulate("late-bloomer", ["glr-klucb", "thompson"], runs=4, workers=1)
    assert result.pulls["glr-klucb"][:, 4].min() > 15_000  # Most of the 30,000 that it is best.
    assert result.wins("glr-klucb", "thompson") == 4
