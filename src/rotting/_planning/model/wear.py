"""Which arms wear, and how much.

An arm either does not wear or wears by a positive amount, and the account shows how common and
how large wear is. The filter needs a normal prior, so expectation propagation (Minka, 2001) finds
for each arm the normal factor that best stands in for this one.
"""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats

FILTER_SPREAD = 0.5  # Of the prior that the filter ran with, whose mean is 0.
SWEEPS = 20
START = 0.1
# The fall in log odds over a typical arm's impressions.
_SIZES = np.append(0, np.geomspace(0.03, 8, 70))


class Kinds(NamedTuple):
    """Kinds of account: each has a share of arms that wear, and a median and spread of sizes."""

    chances: Floats  # [kind, size]
    log_prior: Floats


def _kinds(*shares: float) -> Kinds:
    grid = np.meshgrid(shares, np.geomspace(0.2, 2.4, 7), [0.3, 0.7])
    share, median, spread = (each.reshape(-1, 1) for each in grid)
    positive = np.exp(-0.5 * (np.log(_SIZES[1:] / median) / spread) ** 2)
    chances = np.hstack([1 - share, share * positive / positive.sum(axis=1, keepdims=True)])
    return Kinds(chances, -0.5 * (np.log(median[:, 0] / 0.5) / 0.8) ** 2)


OPEN = _kinds(0.02, 0.25, 0.5, 0.75, 0.95)  # For forecasts.
DOUBTING = _kinds(0.02, 0.2, 0.45, 0.7)  # For calling an arm wearing.


class Evidence(NamedTuple):
    """Given shared coefficients β, an arm's wear is normal around mean + slope·β.

    β has the precision matrix `information` and the mean information⁻¹·score.
    """

    mean: Floats
    slope: Floats
    variance: Floats
    information: Floats
    score: Floats


class Wear(NamedTuple):
    precision: Floats  # Each arm's factor is exp(pull·w − precision·w²/2).
    pull: Floats
    shared: Floats  # The shared coefficients, given the factors.
    shared_covariance: Floats
    chance: Floats  # That the arm wears.
    lead: Floats  # What its own rows say, in standard errors above no wear.
    typical: float  # The wear expected of a new arm.


def weigh_wear(evidence: Evidence, kinds: Kinds) -> Wear:
    """Swap the filter's prior for the real one."""
    mean, slope, variance, information, score = evidence
    base = FILTER_SPREAD**-2
    # Starting from no wear, a fall that all arms share is put down to the market.
    precision, pull = np.full_like(mean, START**-2 - base), np.zeros_like(mean)
    for sweep in range(SWEEPS + 1):
        kept = 1 / (1 + precision * variance)
        covariance = np.linalg.inv(information + (slope.T * precision * kept) @ slope).astype(float)
        shared = covariance @ (score + slope.T @ (kept * (pull - precision * mean)))
        centre = kept * (mean + slope @ shared + variance * pull)
        spread = kept * variance + kept**2 * ((slope @ covariance) * slope).sum(axis=1)
        own_precision = np.maximum(1 / spread - precision - base, 1e-9)
        own_pull = centre / spread - pull

        posterior, prior = _over_sizes(own_precision, own_pull, kinds)
        if sweep == SWEEPS:
            break
        centre = posterior @ _SIZES
        spread = np.maximum(posterior @ _SIZES**2 - centre**2, 1e-6)
        wanted = np.clip(1 / spread - own_precision, 1.0, 0.02**-2)
        # Half steps, as all arms move at once.
        precision = (precision + wanted - base) / 2
        pull = (pull + centre * (wanted + own_precision) - own_pull) / 2
    lead = own_pull / np.sqrt(own_precision)
    return Wear(
        precision, pull, shared, covariance, 1 - posterior[:, 0], lead, float(prior @ _SIZES)
    )


def _over_sizes(precision: Floats, pull: Floats, kinds: Kinds) -> tuple[Floats, Floats]:
    """The chance of each size for each arm, and for a new arm, averaged over kinds of account."""
    log_likelihood = np.outer(pull, _SIZES) - np.outer(precision, _SIZES**2 / 2)
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    by_kind = likelihood @ kinds.chances.T
    log_weights = kinds.log_prior + np.log(by_kind).sum(axis=0)
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    return likelihood * ((weights / by_kind) @ kinds.chances), weights @ kinds.chances
