import numpy as np
import pytest

import rotting
from benchmarks import wear_families as families

FAMILIES = [families.tuning_problem, families.judging_problem]


def means_of(problem):
    return [curve.values for curve in problem.draw(seed=0, run=0)]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_number_names_one_problem(family):
    first, again, other = (np.concatenate(means_of(family(number))) for number in (3, 3, 4))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("family", FAMILIES)
def test_problems_span_sizes_noises_and_wear(family):
    arms, horizons, clicks, steady = [], [], [], []
    for problem in map(family, range(60)):
        rows = means_of(problem)
        arms.append(len(rows))
        horizons.append(problem.horizon)
        clicks.append(isinstance(problem.noise, rotting.Bernoulli))
        steady += [row[0] == row[-1] for row in rows]
        assert all((np.diff(row) <= 0).all() for row in rows)
    assert 2 <= min(arms) <= 3
    assert 70 < max(arms) <= 100
    assert 500 <= min(horizons) < 1_000
    assert 130_000 < max(horizons) <= 200_000
    assert 0.15 < np.mean(clicks) < 0.45
    assert 0.1 < np.mean(steady) < 0.5


def test_the_families_share_no_shape():
    assert not set(families._TUNING) & set(families._JUDGING)


@pytest.mark.parametrize("shape", families._TUNING + families._JUDGING)
def test_a_shape_rises_from_nothing_to_at_most_the_whole_loss(shape):
    lost = shape(np.linspace(0, 30, 3000), np.random.default_rng(0))
    assert 0 <= lost[0] < 0.05
    assert 0.3 < lost[-1] <= 1 + 1e-12
    assert (np.diff(lost) >= -1e-12).all()
