"""Three causes of a fall: tiring of one arm, tiring of all messages, and drifting away.

With terms at all four half-lives most are noise, which hides wear and looks like slow recovery. So
this averages over smaller models, by their evidence. Where a log cannot tell two causes apart, each
then has a wide interval, and their sum may still have a narrow one.
"""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

from rotting._curves import Floats
from rotting._kernels.people.record import TIMESCALES
from rotting._logs.analysis.model import Model
from rotting._logs.analysis.regression import Evidence
from rotting._logs.analysis.terms import (
    ALL_DOSES,
    FIRST_ARM,
    FIRST_RECORD,
    OWN_TERMS,
    SHARE,
    TENURES,
    tenure_walk,
)
from rotting.policies._fatigue.terms import KNOTS, RAMPS, SHAPES, WEAR_TERMS

_DRAWS = 4000
# Prior deviations. Wear goes roughly with log(1 + dose), and each ramp may depart from that.
_WEAR_SPREAD, _RAMP_SPREAD, _SHARE_SPREAD = 0.3, 0.25, 0.6
_LIKE_A_LOG = np.linalg.solve(np.minimum(1, np.divide.outer(KNOTS, KNOTS)), np.log1p(KNOTS))
# The model's own errors: in any repeat, and for each unit of log(1 + dose) of one arm and of all.
_SELECTION_ERROR, _SLOW_ARM_ERROR, _SLOW_ALL_ERRORS = 0.03, 0.04, (0.01, 0.06)
# The last grows with the share of showings to people who are there for under half of the log:
# their pace, and so their keenness, is less well known.
_PASSING = (0.03, 0.15)
# Multiples of the spread of the tenures' line.
_DRIFTS = (0.1, 0.35, 1.0)
# However small that is, the line may bend smoothly over so many days, as slow wear would.
_BENDS = 0.4 * -np.expm1(-np.divide.outer(TENURES, [2.0, 6.0, 20.0, 60.0]))
_ALL_DOSES = slice(RAMPS, RAMPS + TIMESCALES)
_TENURES = slice(_ALL_DOSES.stop, _ALL_DOSES.stop + len(TENURES))
_PARTS = (slice(RAMPS), _ALL_DOSES, _TENURES, slice(-1, None))


class Draws(NamedTuple):
    """[draw, term], from the posterior."""

    ramps: Floats
    all_doses: Floats
    tenures: Floats
    slow_drift: Floats  # Of the doses of all arms again, where a log cannot tell them from a drift.
    share: Floats


def draw_causes(model: Model) -> Draws:
    # Where rewards pick the showings, the answer rests on what they are taken to say of a person.
    # So half of the draws take people not to change.
    ways = [True, False][: 1 + model.assumed.sender.follows_rewards]
    draws = np.vstack([_draw(model, _evidence(model, each), _DRAWS // len(ways)) for each in ways])
    drift = draws[:, _ALL_DOSES] * _are_drift(model)
    found = Draws(
        draws[:, :RAMPS], draws[:, _ALL_DOSES] - drift, draws[:, _TENURES], drift, draws[:, -1:]
    )
    _add_errors(found, model)
    return found


def _add_errors(draws: Draws, model: Model) -> None:
    """The slowest doses mostly tell people apart, so what the model gets wrong about people ends
    up there. In a long log that outweighs chance."""
    errors = np.random.default_rng(1).standard_normal((3, len(draws.ramps)))
    sender, part = model.assumed.sender, model.halves[0]
    spans = part.day[part.starts[1:] - 1] - part.day[part.starts[:-1]]
    passing = np.average(spans < 0.5 * np.ptp(part.day), weights=part.lengths)
    errors[0] *= np.interp(passing, _PASSING, _SLOW_ALL_ERRORS)
    draws.all_doses[:, -1] += errors[0]
    draws.slow_drift[:, -1] -= errors[0]
    if sender.personalises:
        draws.ramps[:, -SHAPES] += _SELECTION_ERROR * errors[1]
    if sender.follows_rewards or sender.rotates:
        draws.ramps[:, -SHAPES:] += _SLOW_ARM_ERROR * np.outer(errors[2], _LIKE_A_LOG)


def _are_drift(model: Model) -> NDArray[np.bool_]:
    """By half-life. Where rewards set the pace, the slowest dose of all arms tells of keenness."""
    return np.array([False] * (TIMESCALES - 1) + [model.assumed.sender.paces_by_rewards])


def _draw(model: Model, evidence: Evidence, count: int) -> Floats:
    score, information = evidence
    # Doses of all arms grow with the tenure, and any drift may have that shape. So the tenures'
    # prior is put on the sum of both, and only people of one tenure tell of those doses.
    line = information[_TENURES, _TENURES] + np.eye(len(TENURES))
    offset = np.eye(len(score))
    offset[_TENURES, _ALL_DOSES] = -linalg.solve(line, information[_TENURES, _ALL_DOSES])
    models, weights = [], []
    for roots in _priors(model):
        root = np.hstack([offset[:, at] @ each for at, each in zip(_PARTS, roots, strict=True)])
        factor = np.linalg.cholesky(np.eye(root.shape[1]) + root.T @ information @ root)
        centre = linalg.solve_triangular(factor, root.T @ score, lower=True)
        # A sender that knows more than the log would favour what people like, not the reverse.
        is_positive = model.assumed.sender.follows_rewards and roots[-1].size > 0
        models.append((root, factor, centre, is_positive))
        weights.append(0.5 * centre @ centre - np.log(factor.diagonal()).sum())
        if is_positive:
            weights[-1] += np.log(2) + special.log_ndtr(centre[-1])
    generator, drawn = np.random.default_rng(0), []
    counts = generator.multinomial(count, special.softmax(weights))
    for (root, factor, centre, is_positive), some in zip(models, counts, strict=True):
        if some:
            noise = centre + generator.standard_normal((some, len(centre)))
            if is_positive:
                above = generator.random(some) * special.ndtr(centre[-1])
                noise[:, -1] = centre[-1] - special.ndtri(above)
            drawn.append(root @ linalg.solve_triangular(factor.T, noise.T))
    return np.hstack(drawn).T


def _evidence(model: Model, with_records: bool) -> Evidence:
    """Of the terms in `Draws`, if all arms wear alike. The rest is integrated out."""
    terms, (score, information) = model.terms, Evidence.joined(model.evidence)
    kept = np.r_[terms.ramps, ALL_DOSES : ALL_DOSES + TIMESCALES, terms.tenures, SHARE]
    by_arm = terms.place[:, np.intersect1d(OWN_TERMS, WEAR_TERMS)]
    records = np.arange(FIRST_ARM if with_records else FIRST_RECORD, FIRST_ARM)
    rest = np.setdiff1d(np.arange(len(score)), np.r_[kept, by_arm.ravel(), records])
    across = information[np.ix_(rest, kept)]
    taken = linalg.solve((information + terms.precision)[np.ix_(rest, rest)], across).T
    return Evidence(
        score[kept] - taken @ score[rest], information[np.ix_(kept, kept)] - taken @ across
    )


def _priors(model: Model) -> list[tuple[Floats, ...]]:
    """Each model's prior, as roots of the covariances of the parts of `Draws`."""
    half_lives, sender = np.eye(TIMESCALES), model.assumed.sender
    shapes = np.c_[_WEAR_SPREAD * _LIKE_A_LOG, _RAMP_SPREAD * np.eye(SHAPES)]
    one_arm = [np.zeros((RAMPS, 0))]
    for first, end in itertools.combinations(range(TIMESCALES + 1), 2):
        if end - first <= 2:  # The true half-life is near one of them, or between two.
            some = half_lives[:, first:end] / (end - first)
            common = np.kron(some.sum(axis=1, keepdims=True), shapes)
            one_arm.append(np.c_[common, np.kron(some, _RAMP_SPREAD * np.eye(SHAPES)) / 2])
    drift = _WEAR_SPREAD * half_lives[:, _are_drift(model)]
    all_arms = [drift] * 2 + [
        np.c_[drift, _WEAR_SPREAD * at] for at in half_lives[~_are_drift(model)]
    ]
    shares = [np.full((1, 1), _SHARE_SPREAD)] + [np.zeros((1, 0))] * sender.follows_rewards
    drifts = [np.c_[scale * tenure_walk(), _BENDS] for scale in _DRIFTS]
    # No model has no wear at all: it would make an interval of nothing.
    every = itertools.product(one_arm, all_arms, drifts, shares)
    return [roots for roots in every if roots[0].size or roots[1] is not drift]
