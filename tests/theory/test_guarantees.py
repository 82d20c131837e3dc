"""Each experiment passes as it is, and fails on a broken policy and on a broken bound."""

import math
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotting import Gaussian, PowerLaw, Scenario, simulate, theory
from rotting._studies.theorems import guarantees
from rotting._studies.theorems.guarantees import any_wear
from rotting._studies.theorems.guarantees import known_curves as known
from rotting._studies.theorems.guarantees.bench import Bench, frequency
from rotting.policies import Cto, DCtoSim
from tests.theory import naive

BENCH = Bench(runs=20, workers=1)
WRONG_CURVES = [PowerLaw(0.4), PowerLaw(0.9)]
short_d_cto = partial(known.d_cto_regret, horizons=(1_000, 10_000, 100_000))


def scaled(bound, by):
    return lambda *arguments: by * bound(*arguments)


def without_the_8(*arguments):
    return 2 * (theory.misdetection_bound(*arguments) / 2) ** 8


@pytest.fixture(autouse=True)
def _short_horizons(monkeypatch):
    monkeypatch.setattr(any_wear, "WINDOW_HORIZONS", (511, 2_047, 8_191))
    monkeypatch.setitem(guarantees.EXPERIMENTS, "d-cto", short_d_cto)


BROKEN = [
    ("optimal-policy", {"policy": "greedy"}, "shortfall"),
    ("greedy", {"policy": "round-robin"}, "regret"),
    ("greedy", {"bound": lambda arms, max_mean: max_mean}, "regret"),
    ("bad-pulls", {"policy": "swa:alpha=0.3"}, "more than M"),
    ("bad-pulls", {"policy": "round-robin"}, "more than M"),
    ("bad-pulls", {"window": lambda *size: theory.swa_window(*size) - 1}, "more than M"),
    ("swa", {"policy": "round-robin"}, "Mean regret"),
    ("swa", {"policy": "round-robin"}, "exponent"),
    ("swa", {"bound": lambda arms, horizon, *_: math.log(horizon) / 2}, "Mean regret"),
    ("wswa", {"policy": "round-robin"}, "exponent"),
    ("wswa", {"bound": lambda arms, horizon, *_: math.sqrt(horizon) / 2}, "Mean regret"),
    ("detection-by-sums", {"policy": Cto(curves=WRONG_CURVES)}, "misdetected"),
    ("detection-by-sums", {"bound": without_the_8}, "misdetected"),
    ("detection-by-differences", {"policy": Cto()}, "misdetected"),
    ("detection-by-differences", {"policy": DCtoSim(curves=WRONG_CURVES)}, "misdetected"),
    ("detection-by-differences", {"bound": without_the_8}, "misdetected"),
    ("cto", {"policy": Cto(curves=WRONG_CURVES)}, "with regret"),
    ("cto", {"policy": "swa"}, "with regret"),
    ("cto", {"start": lambda *_: 2 * len(known.EASY)}, "with regret"),
    ("d-cto", {"policy": "round-robin"}, "gain"),
    ("d-cto", {"bound": scaled(theory.d_cto_bound, 0.001)}, "Mean regret"),
    ("example", {"thetas": (0.3, 0.6, 0.7)}, "Assumptions"),
    ("example", {"balance": lambda curves, pulls: pulls**4.9}, "bal(n)"),
]


@pytest.mark.parametrize(("name", "broken", "quantity"), BROKEN, ids=[row[0] for row in BROKEN])
def test_a_broken_policy_or_bound_fails(name, broken, quantity):
    experiment = guarantees.EXPERIMENTS[name](BENCH, **broken)
    assert not experiment.passed
    assert any(quantity in row.quantity for row in experiment.observations if not row.passed)


def test_every_experiment_is_shown_to_fail():
    assert {name for name, *_ in BROKEN} == set(guarantees.EXPERIMENTS)


def test_every_claim_passes(command, tmp_path):
    page = tmp_path / "report.html"
    options = "--runs", 3, "--workers", 1, "--json", "--report", page
    outcome = command("reproduce", "guarantees", *options)
    assert "Playing 20 runs" in outcome.err
    assert (outcome.json["runs"], outcome.json["passed"]) == (20, True)
    assert [row["name"] for row in outcome.json["experiments"]] == list(guarantees.EXPERIMENTS)
    assert "All 10 claims pass" in page.read_text()
    assert page.read_text().count("<figure") == 3


def test_a_failed_claim_is_named_and_fails_the_command(command, monkeypatch):
    broken = partial(any_wear.greedy_without_noise, policy="round-robin")
    monkeypatch.setattr(guarantees, "EXPERIMENTS", {"greedy": broken})
    outcome = command("reproduce", "guarantees", "--runs", 20, "--workers", 1)
    assert outcome.code == 1
    assert "Failed: Step 3 of Theorem 3.1" in outcome.out


def test_a_frequency_fails_only_when_luck_cannot_explain_it():
    # Of 100 trials at 1%, 6 or more come with probability 5e-4, and 7 or more with 7e-5.
    assert frequency("", 6, 100, 0.01).passed
    assert not frequency("", 7, 100, 0.01).passed
    assert frequency("", 100, 100, 2.0).passed


def test_bad_pulls_are_judged_by_the_threshold_of_each_round():
    means = np.array([[1.0, 1.0, 0.1, 0.1], [0.5, 0.5, 0.5, 0.5]])
    pulls = np.array([[1, 0], [1, 1], [1, 2], [2, 2], [3, 2], [3, 3], [3, 4]])
    # The second arm's pulls stop being bad once the first has dropped.
    assert any_wear._most_bad_pulls(means, pulls, radius=0.1) == 2


problems = st.lists(st.one_of(*naive.SHAPES.values()), min_size=1, max_size=4)


def max_mean(arms, horizon):
    return max(arm.mean(1) for arm in arms) - min(0, *(arm.mean(horizon) for arm in arms))


@given(problems, st.integers(1, 500))
def test_greedy_keeps_its_bound_on_any_arms(arms, horizon):
    scenario = Scenario(arms, horizon=horizon, noise=Gaussian(0))
    (regret,) = simulate(scenario, "greedy", runs=1, workers=1).regret["greedy"]
    assert regret <= theory.greedy_bound(len(arms), max_mean(arms, horizon))


@settings(max_examples=20)
@given(problems, st.integers(1, 5_000), st.sampled_from([0, 0.001, 0.1]), st.floats(0.05, 2))
def test_the_windows_keep_their_bounds_on_any_arms(arms, horizon, sigma, alpha):
    scenario = Scenario(arms, horizon=horizon, noise=Gaussian(sigma))
    for name, bound in (("swa", theory.swa_bound), ("wswa", theory.wswa_bound)):
        (regret,) = simulate(scenario, f"{name}:alpha={alpha}", runs=3, workers=1).regret.values()
        assert regret.mean() <= bound(len(arms), horizon, sigma, alpha, max_mean(arms, horizon))
