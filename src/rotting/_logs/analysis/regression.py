"""A Poisson regression with a fixed effect for each person (Hausman, Hall and Griliches 1984).

It is conditional on each person's total reward, so it asks only which of a person's showings
earned that reward. Keen people, who see more and click more, then cannot hide wear.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from rotting._curves import Floats
from rotting._logs.analysis.showings import Showings
from rotting._logs.analysis.terms import FIRST_ARM, Terms

USUAL_STEPS, _MOST_STEPS = 5, 20
# The fit ends once a step is expected to add less than this to the log of the posterior.
_CLOSE_ENOUGH = 0.5
_LONGEST_STEP = 1.0
# Rewards that hardly vary are still taken to have this share of their squares as noise.
_LEAST_NOISE = 0.02
# An arm's strength multiplies the shared wear as these first steps leave it.
_STEPS_WITHOUT_STRENGTHS = 2


class Fit(NamedTuple):
    mean: Floats
    covariance: Floats


def log_means(shared: Floats, others: sparse.csr_array, values: Floats) -> Floats:
    """By row, less the person's own effect. `values` may have a column for each of many draws."""
    return np.asarray(shared @ values[:FIRST_ARM] + others @ values[FIRST_ARM:])


def expected_rewards(part: Showings, relative: Floats) -> Floats:
    """Each person's total reward, spread over their showings in these proportions."""
    return relative * part.by_row(part.by_person(part.reward) / part.by_person(relative))


def fit(parts: Sequence[Showings], terms: Terms, advance: Callable[[], None]) -> tuple[Fit, Terms]:
    """The posterior's mode and curvature, by Newton's method, and the terms that they go with."""
    mean = np.zeros(len(terms.precision))
    for number in range(_MOST_STEPS):
        if number == _STEPS_WITHOUT_STRENGTHS:
            terms = replace(terms, ramp_weights=mean[terms.ramps])
        score, information, noise = np.zeros_like(mean), np.zeros_like(terms.precision), np.zeros(3)
        for part in parts:
            _add_part(part, terms, mean, score, information, noise)
            advance()
        # Rewards of any size are counts once divided by their variance over their mean.
        dispersion = max(noise[0], _LEAST_NOISE * noise[2]) / noise[1]
        slope = score / dispersion - terms.precision @ mean
        factor = linalg.cho_factor(information / dispersion + terms.precision)
        step = linalg.cho_solve(factor, slope)
        mean += step * min(1.0, _LONGEST_STEP / (np.abs(step).max() or 1.0))
        if number >= _STEPS_WITHOUT_STRENGTHS and 0.5 * step @ slope < _CLOSE_ENOUGH:
            break
    return Fit(mean, linalg.cho_solve(factor, np.eye(len(mean)))), terms


def _add_part(
    part: Showings, terms: Terms, mean: Floats, score: Floats, information: Floats, noise: Floats
) -> None:
    shared, others = part.regressors(terms)
    expected = expected_rewards(part, np.exp(log_means(shared, others, mean)))
    surprise, totals = part.reward - expected, part.by_person(part.reward)
    score += np.r_[surprise @ shared, others.T @ surprise]
    variance = expected @ (1.0 - expected / part.by_row(totals))
    noise += surprise @ surprise, variance, part.reward @ part.reward

    rows = np.arange(len(expected))
    people = sparse.csr_array((expected / part.by_row(np.sqrt(totals)), rows, part.starts))
    # What the people's own effects take up is taken from the information.
    for dense, thin, weight in [
        (shared, others, expected),
        (people @ shared, people @ others, -np.ones(len(totals))),
    ]:
        weighted = dense * weight[:, None]
        across = thin.T @ weighted
        information[:FIRST_ARM, :FIRST_ARM] += dense.T @ weighted
        information[FIRST_ARM:, :FIRST_ARM] += across
        information[:FIRST_ARM, FIRST_ARM:] += across.T
        information[FIRST_ARM:, FIRST_ARM:] += (
            thin.T @ (sparse.diags_array(weight) @ thin)
        ).toarray()
