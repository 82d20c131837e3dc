"""The bounds by phase, the vanishing bound, and the rates of Example 4.1."""

import math
from itertools import count

import numpy as np
import pytest

import rotting
from rotting import PowerLaw, theory

CURVES = [PowerLaw(0.2), PowerLaw(0.4)]


@pytest.mark.parametrize("horizon", [1, 7, 8, 30_000, 10**12])
def test_the_phases_cover_the_horizon_and_sum_to_less_than_the_corollary(horizon):
    phases = theory.wswa_phase_bounds(10, horizon, 0.45, 0.2, 1)
    assert 2 ** (len(phases) - 1) <= horizon < 2 ** len(phases)
    assert sum(phases) <= theory.wswa_bound(10, horizon, 0.45, 0.2, 1)


@pytest.mark.parametrize("horizon", [1_458, 20_000, 20_001])
def test_the_vanishing_bound_is_the_largest_mean_of_the_pull_that_all_reach(horizon):
    pull = next(n for n in count(1) if 2 * theory.balance(CURVES, n) >= horizon)
    assert theory.cto_vanishing_bound(CURVES, 0.1, 2, horizon) == pytest.approx(pull**-0.2)
    assert theory.cto_vanishing_bound(CURVES, 0.1, CURVES[1:] * 2, horizon) <= pull**-0.4 + 1e-12
    scenario = rotting.Scenario(CURVES, horizon=horizon, noise=rotting.Gaussian(5), curves=CURVES)
    assert rotting.simulate(scenario, "cto", runs=20, workers=1).pulls["cto"].min() + 1 >= pull


def test_the_vanishing_bound_starts_at_the_horizon_of_the_theorem_and_tends_to_nothing():
    assert theory.cto_vanishing_bound(CURVES, 0.1, 2, 1_000) == math.inf
    assert theory.cto_vanishing_bound(CURVES, 0.1, 2, 2 * 10**100) == pytest.approx(1e-10)


def test_the_exponents_are_the_slopes_of_the_exact_figures():
    thetas = [0.1, 0.2, 0.4]
    curves, rates = [*map(PowerLaw, thetas)], theory.power_law_exponents(thetas)

    def slope(figure, low, high):
        return np.log(float(figure(high) / figure(low))) / math.log(high / low)

    for differences in (False, True):
        found = slope(lambda n, by=differences: theory.det(curves, 1, n, by), 10**14, 10**15)
        assert found == pytest.approx(rates.det, abs=0.01)
    assert slope(lambda n: theory.balance(curves, n), 100, 1000) == pytest.approx(rates.balance)
    found = slope(lambda digits: theory.saturation_pulls(curves, 1e4, 1, 10**digits), 100, 1000)
    assert found == pytest.approx(rates.detection, abs=0.02)


def test_the_papers_exponents_are_those_of_its_worst_family():
    assert theory.power_law_exponents([0.1, 0.49, 0.49 + 1e-12]).horizon == pytest.approx(245)
    assert theory.power_law_exponents([0.5, 2]).detection == math.inf
    with pytest.raises(rotting.InputError, match="two different"):
        theory.power_law_exponents([0.3, 0.3])
