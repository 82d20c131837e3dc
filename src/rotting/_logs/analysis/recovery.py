"""How fast people recover, by averaging over models that each have few half-lives.

With terms at all four, the slow ones are mostly noise, which looks like slow recovery.
"""

import numpy as np
from scipy.special import softmax

from rotting._curves import Floats
from rotting._kernels.people.record import TIMESCALES
from rotting._logs.analysis.regression import Fit
from rotting._logs.analysis.terms import Terms
from rotting.policies._fatigue.terms import RAMPS, SHAPES

_DRAWS = 1000
# The prior deviation of each ramp, in a model where one half-life has all the wear.
_SPREAD = 0.6


def draw_shared_wear(fit: Fit, terms: Terms) -> Floats:
    """[draw, term]. Each run of neighbouring half-lives is a model, drawn by its evidence."""
    shared = np.ix_(terms.ramps, terms.ramps)
    precision = np.linalg.inv(fit.covariance[shared])
    score, information = precision @ fit.mean[terms.ramps], precision - terms.precision[shared]
    models, evidence = [], []
    for first in range(TIMESCALES):
        for end in range(first + 1, TIMESCALES + 1):
            kept, variance = slice(first * SHAPES, end * SHAPES), _SPREAD**2 / (end - first)
            unit = np.eye((end - first) * SHAPES)
            covariance = np.linalg.inv(information[kept, kept] + unit / variance)
            mean = covariance @ score[kept]
            models.append((kept, mean, np.linalg.cholesky(covariance)))
            evidence.append(
                0.5 * (mean @ score[kept] + np.linalg.slogdet(covariance / variance)[1])
            )
    generator, draws = np.random.default_rng(0), np.zeros((_DRAWS, RAMPS))
    for row, model in zip(
        draws, generator.choice(len(models), _DRAWS, p=softmax(evidence)), strict=True
    ):
        kept, mean, root = models[model]
        row[kept] = mean + root @ generator.standard_normal(len(mean))
    return draws
