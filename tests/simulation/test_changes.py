"""Noise for each arm, rare large rewards, and means that change with time."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest

import rotting
from rotting import Bernoulli, Constant, Drift, Gaussian, Jackpot, Scenario, Shift, Swing
from rotting._simulation.simulator import as_scenario

SAMPLE = Path(__file__).with_name("samples") / "scenario-v2.toml"
CHANGES = (
    Shift(100, 199, factor=0.5, offset=0.1, arm="sale 1"),
    Swing(period=50, size=0.3, peak=10),
    Drift([1, 0.8, 1.1], every=200, arm=0),
)


class Scripted:
    """Pulls these arms in turn, and notes what they pay."""

    def __init__(self, arms):
        self.arms, self.rewards = itertools.cycle(arms), []

    def __deepcopy__(self, memo):
        return self

    def start(self, setup):
        self.sigma = setup.sigma

    def select(self):
        return next(self.arms)

    def update(self, arm, reward):
        self.rewards.append(reward)


def played(scenario, arms):
    policy = Scripted(arms)
    result = rotting.simulate(scenario, {"scripted": policy}, runs=1, workers=1)
    return policy, result.regret["scripted"][0]


def naive_mean(arm, worn, now):
    mean = worn * (1 + 0.3 * math.cos(2 * math.pi * (now - 10) / 50))
    if arm == 0:
        mean *= np.interp(now, [1, 201, 401], [1, 0.8, 1.1])
    return 0.5 * mean + 0.1 if arm == 2 and 100 <= now <= 199 else mean


def test_changes_act_on_the_worn_mean_by_the_round():
    fading = rotting.Exponential(start=0.9, half_life=60)
    arms = {"a": fading, "b": Constant(0.4), "sale 1": fading}
    policy, _ = played(Scenario(arms, horizon=501, noise=Gaussian(0), changes=CHANGES), [0, 1, 2])
    expected = [
        naive_mean(now % 3, [*arms.values()][now % 3].mean(now // 3 + 1), now + 1)
        for now in range(501)
    ]
    assert policy.rewards == pytest.approx(expected)


def test_without_wear_regret_is_against_the_best_mean_of_each_round():
    levels = (0.45, 0.4, 0.5)
    arms = dict(zip(["a", "b", "sale 1"], map(Constant, levels), strict=True))
    scenario = Scenario(arms, horizon=500, noise=Gaussian(1), changes=CHANGES)
    means = np.array(
        [[naive_mean(*arm, now) for arm in enumerate(levels)] for now in range(1, 501)]
    )
    assert played(scenario, [1])[1] == pytest.approx((means.max(axis=1) - means[:, 1]).sum())
    assert not rotting.simulate(scenario, "oracle", runs=2).regret["oracle"].any()


def test_the_same_pulls_at_the_wrong_times_have_regret():
    scenario = Scenario(
        [Constant(1), Constant(0)],
        horizon=2,
        noise=Gaussian(0),
        changes=[Shift(2, offset=2, arm=1)],
    )
    assert played(scenario, [1, 0])[1] == 2


def test_saving_an_arm_for_a_better_time_beats_the_oracle():
    arms = [rotting.Step(start=1, pulls=1), Constant(0)]
    scenario = Scenario(arms, horizon=2, noise=Gaussian(0), changes=[Shift(2, factor=3)])
    assert played(scenario, [1, 0])[1] == -2


def test_each_arm_has_its_own_noise_and_policies_are_told_the_largest():
    noise = [Gaussian(0.1), Bernoulli(), Jackpot(20)]
    policy, _ = played(Scenario([Constant(0.5)] * 3, horizon=30_000, noise=noise), [0, 1, 2])
    quiet, clicks, sales = np.reshape(policy.rewards, (-1, 3)).T
    assert (set(clicks), set(sales)) == ({0, 1}, {0, 20})
    assert [quiet.mean(), clicks.mean(), sales.mean()] == pytest.approx([0.5] * 3, abs=0.1)
    assert quiet.std() == pytest.approx(0.1, rel=0.05)
    assert policy.sigma == pytest.approx(math.sqrt(0.5 * 19.5))


def test_a_chance_is_held_within_0_and_1_and_sigma_follows_the_changes():
    changes = [Shift(11, 20, offset=5), Shift(21, 21, offset=0.4), Shift(22, offset=-5)]
    scenario = Scenario([Constant(0.1)], horizon=30, noise=Bernoulli(), changes=changes)
    policy, _ = played(scenario, [0])
    assert (set(policy.rewards[10:20]), set(policy.rewards[21:])) == ({1}, {0})
    assert policy.sigma == pytest.approx(0.5)


def test_a_file_of_format_2_opens():
    scenario = as_scenario(SAMPLE)
    assert scenario.noise == (Bernoulli(), Gaussian(2), Jackpot(20))
    assert scenario.changes == CHANGES


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('kind = "swing"', 'kind = "swng"', "Change 2: Unknown kind 'swng'. Did you mean 'swing'"),
        ('kind = "swing"', "", "Change 2: It has no kind"),
        ("period = 50", "", "A swing needs period"),
        ("period = 50", "perod = 50", "Did you mean 'period'"),
        ("size = 0.3", "size = 30", "at most 1"),
        ("last = 199", "last = 99", "last must be a whole number, from 100"),
        ('arm = "sale 1"', 'arm = "sale"', "Did you mean 'sale 1'"),
        ("arm = 0", "arm = 3", "from 0 to 2"),
        ("[1, 0.8, 1.1]", "[]", "one or more numbers"),
        ("size = 20", "", "Arm 'sale 1': Jackpot noise needs the size"),
        ("size = 20", "size = 20\nsigma = 1", "Jackpot noise has no sigma"),
        ("level = 0.5", "level = -1", "means of 0 or more"),
    ],
)
def test_a_wrong_file_gets_cause_and_remedy(tmp_path, old, new, message):
    (path := tmp_path / "s.toml").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(rotting.InputError, match=message):
        as_scenario(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": [Bernoulli()] * 3}, "lists 3 for 2 arms"),
        ({"noise": [Bernoulli(), 0.5]}, "noise must be"),
        ({"changes": Shift(1)}, "must be a list"),
        ({"changes": [Shift(1)] * 10_001}, "over 10,000"),
    ],
)
def test_wrong_arguments_are_refused(options, message):
    with pytest.raises(rotting.InputError, match=message):
        Scenario([Constant(0.5)] * 2, horizon=9, **{"noise": Bernoulli()} | options)


@pytest.mark.parametrize("scenario", ["outage", "jackpot"])
def test_the_theorems_are_not_offered_where_they_say_nothing(command, scenario):
    assert "The theorems need" in command("bounds", scenario).refusal
