"""What other rules would have earned. No rule is scored on the people that it was fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.tally import NO_ARM
from rotting._logs.analysis.causes import Draws
from rotting._logs.analysis.design import RECORDS, Design, arms_design, design
from rotting._logs.analysis.model import Model
from rotting._logs.analysis.regression import Fit
from rotting._logs.analysis.replay import BEST, ROTATION, chooser, replay
from rotting._logs.analysis.sender import log_share, shares
from rotting._logs.analysis.terms import ARM_NEXT, SHARE, Terms
from rotting.policies._policy import Interval

CAPS = (1, 2, 3, 5, 10, 20)
_ROWS_REPLAYED = 25_000  # Of each half.
# A sample may miss the few people who are shown most. This margin is for them.
_HEAVY_USERS = 0.02
_LEAST_SPREAD = 0.02
# The model only comes near the truth. What it puts down to tastes is taken to be off by this share,
# and what it puts down to the rest by this one.
_TASTE_ERROR, _ERROR = 0.25, 0.1
# A sender may know more than the log shows. So much is allowed at each visit that is changed: for
# one that treats everyone alike, and for one whose shares have a variance of 1/2 or more.
_UNSEEN = (0.02, 0.08)


class Gains(NamedTuple):
    """Each is the rule's reward over that of the log, less 1."""

    caps: dict[int, Interval]
    rotation: Interval
    best: Interval | None


def estimate_gains(model: Model, draws: Draws) -> Gains:
    found = rule_gains(model, draws, [BEST, ROTATION, *CAPS])
    return Gains({cap: found[cap] for cap in CAPS}, found[ROTATION], found[BEST])


def rule_gains(model: Model, draws: Draws, rules: Sequence[int]) -> dict[int, Interval]:
    """Each half of the people is replayed by the other half's fit.

    That fit also scores the rules that it has no say in. Where it picks the arms it would reward
    its own errors, so there the half's own rewards do the scoring.
    """
    terms, ramp_weights = model.terms, model.assumed.earlier_fit[model.terms.ramps]
    fits = [each.posterior(_precision(terms, draws)) for each in model.evidence]
    scores: dict[int, list[tuple[float, float, float]]] = {rule: [] for rule in rules}
    for half, own, other in zip(model.halves, fits, reversed(fits), strict=True):
        made = design(half.sample(_ROWS_REPLAYED), terms, model.assumed)
        known = chooser(made.part, terms, other.mean, ramp_weights)
        by_own, by_other = _Scorer(made, model, own), _Scorer(made, model, other)
        for rule in rules:
            chosen = replay(made.part, terms, known, rule)
            scores[rule].append((by_own if rule == BEST else by_other).score(chosen))
    gains, is_sampled = {}, len(model.halves[0]) > _ROWS_REPLAYED
    for rule, each in scores.items():
        value, by_chance, by_model = np.mean(each, axis=0)
        # The halves' luck is independent, unless each half picked the arms for the other.
        margin = 1.96 * np.sqrt(by_chance / (1 if rule == BEST else len(each)) + by_model)
        margin = np.hypot(margin, _HEAVY_USERS if is_sampled else 0.0)
        gains[rule] = Interval._make(np.expm1(value + margin * np.array([0, -1, 1])).tolist())
    return gains


def _precision(terms: Terms, draws: Draws) -> Floats:
    """The prior, narrowed to the kinds of wear that the log leaves open. Its mean stays 0."""
    at, drawn = np.r_[terms.ramps, SHARE], np.c_[draws.ramps, draws.share]
    precision = terms.precision.copy()
    spread = 2 * drawn.T @ drawn / len(drawn) + _LEAST_SPREAD**2 * np.eye(len(at))
    precision[np.ix_(at, at)] = np.linalg.inv(spread)
    return precision


class _Scorer:
    """Values other showings to these people, by one fit and what their rewards say of tastes."""

    def __init__(self, made: Design, model: Model, fit: Fit) -> None:
        self._made, self._model, self._fit = made, model, fit
        part, terms, sender = made.part, model.terms, model.assumed.sender
        self._logged, self._person = terms.column[part.arm], part.person
        self._shares = log_share(shares(part, terms).in_all, sender)
        made.dense[:, RECORDS] = made.dense[:, ARM_NEXT] = 0.0
        made.dense[:, SHARE] = self._shares[self._person, self._logged]
        means = np.exp(made.log_means(fit.mean))
        keenness, of_pair = made.effects(means, model.assumed.spreads)
        self._own_effect = of_pair[made.history.pair]
        self._effects = np.repeat(keenness[:, None], len(terms.place), axis=1)
        self._effects[self._person, self._logged] = self._own_effect
        self._earned = means * self._own_effect
        self._slope = made.weighted_sum(self._earned) / self._earned.sum()

    def score(self, chosen: Ints) -> tuple[float, float, float]:
        """The log of their reward over the log's, and its variances by chance and by the model."""
        made, terms, (mean, covariance) = self._made, self._model.terms, self._fit
        if (is_same := chosen == self._logged).all():
            return 0.0, 0.0, 0.0
        # A visit with nothing to show earns nothing, and its dose goes to a spare arm.
        arm = np.where(is_same, made.part.arm, np.argsort(terms.column, kind="stable")[chosen])
        arm[chosen == NO_ARM] = len(terms.column)
        with_spare = replace(terms, column=np.r_[terms.column, terms.column[0]])
        dense = made.dense.copy(order="F")
        dense[:, SHARE] = self._shares[self._person, chosen]
        other = arms_design(replace(made.part, arm=arm), with_spare, self._model.assumed, dense)
        effect = np.where(is_same, self._own_effect, self._effects[self._person, chosen])
        earned = np.exp(other.log_means(mean)) * effect * (chosen != NO_ARM)
        ratio, slope = earned.sum() / self._earned.sum(), other.weighted_sum(earned) / earned.sum()
        by_taste = effect / self._own_effect
        by_taste *= np.exp(mean[SHARE] * (dense[:, SHARE] - made.dense[:, SHARE]))
        of_tastes = np.log(earned.sum() / (earned / by_taste).sum())
        by_person: Floats = made.part.by_person(earned - ratio * self._earned) / earned.sum()
        slope -= self._slope
        unseen = np.interp(self._model.assumed.sender.share_variance, (0, 0.5), _UNSEEN)
        by_model = (_TASTE_ERROR * of_tastes) ** 2 + (_ERROR * (np.log(ratio) - of_tastes)) ** 2
        by_model += unseen**2 * np.mean(~is_same)
        by_chance = slope @ covariance @ slope + by_person @ by_person
        return float(np.log(ratio)), float(by_chance), float(by_model)
