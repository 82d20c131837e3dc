"""The compiled filter and the smoother, against dense Gaussian algebra."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from rotting._planning.model.kalman import SWING_KEPT, Observations, run_filter, smooth


def test_the_filter_conditions_as_a_dense_gaussian_does():
    random = np.random.default_rng(0)
    day = np.array([0, 1, 2, 5, 6, 16, 17, 18.0])
    size = len(day)
    loading = np.column_stack([np.ones((size, 2)), random.normal(size=(size, 2))])
    binomial, values = random.uniform(0.01, 0.1, size), random.normal(size=(size, 2))
    drift, swing, noise = variances = (0.01, 0.04, 0.02)
    prior = np.array([0.5, 0, 0.3, 0.2])
    # The first arm has no rows, and the third repeats the second.
    gap = np.diff(day, prepend=0)
    rows = Observations(np.array([0, 0, size, 2 * size]), *map(twice, (gap, binomial, loading)))
    filtered = run_filter(rows, twice(values), np.tile(variances, (3, 1)), prior)

    level = prior[0] + drift * np.minimum.outer(day, day)
    swings = swing * SWING_KEPT ** np.abs(day[:, None] - day)
    own = loading[:, 2:] * prior[2:]
    joint = level + swings + own @ loading[:, 2:].T + np.diag(binomial + noise)
    link = np.vstack([level[-1], swings[-1], own.T])
    left = np.diag([level[-1, -1], swing, *prior[2:]]) - link @ np.linalg.solve(joint, link.T)
    for arm in (1, 2):
        assert filtered.state[arm] == pytest.approx(link @ np.linalg.solve(joint, values))
        assert filtered.covariance[arm] == pytest.approx(left)
    misfit = (filtered.surprise[:size, 0] ** 2).sum() + size * np.log(2 * np.pi)
    expected = multivariate_normal(cov=joint).logpdf(values[:, 0])
    assert -misfit / 2 - filtered.log_scale[1] == pytest.approx(expected)
    assert not filtered.state[0].any()


def twice(rows):
    return np.concatenate([rows, rows])


def test_the_smoother_matches_a_dense_solve_and_keeps_walks_apart():
    random = np.random.default_rng(1)
    values, noise, step = random.normal(size=6), *random.uniform(0.1, 1, (2, 6))
    step[[0, 4]] = 0
    differences = np.diff(np.eye(6), axis=0)[[0, 1, 2, 4]]
    precision = np.diag(1 / noise) + differences.T / step[step > 0] @ differences
    mean, variance = smooth(values, noise, step)
    assert mean == pytest.approx(np.linalg.solve(precision, values / noise))
    assert variance == pytest.approx(np.diag(np.linalg.inv(precision)))
