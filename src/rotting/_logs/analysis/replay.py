"""What other rules would have earned from the same visits, were the fitted model true."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled, kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.record import TIMESCALES
from rotting._logs.analysis.regression import Fit, log_means
from rotting._logs.analysis.showings import Showings, dose_after
from rotting._logs.analysis.terms import AUDIENCE, MOST_ARMS, PLACE, SHARED_WEAR, Terms
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_STRENGTH,
    ARM_WEAR,
    SHAPES,
    ramp,
)
from rotting.policies._policy import Interval

CAP_DAYS = 7.0
CAPS = (1, 2, 3, 5, 10, 20)
_DRAWS = 100
_CAP, _ROTATION, _BEST = range(3)
_NOTHING = -1


class Gains(NamedTuple):
    """Each is the rule's reward over that of the log, less 1."""

    caps: dict[int, Interval]
    rotation: Interval
    best: Interval | None


class _Model(NamedTuple):
    """By the arms' columns."""

    shown: Floats  # [period, arm]
    level: Floats  # [period, arm]: the log mean for someone who has not seen the arm.
    fits: Floats  # [factor, value, arm]
    wear: Floats  # [arm, timescale, shape]


class _Person(NamedTuple):
    """Working space, by arm: the latest row, the doses that it met, and the showings in the cap."""

    latest: Ints
    doses: Floats
    recent: Ints


def estimate_gains(part: Showings, terms: Terms, fit: Fit) -> Gains:
    """Rules choose by the posterior's mode, and are scored on draws from it."""
    model, logged = _model(part, terms, fit), terms.column(part.arm)
    arm_of_column = np.argsort(terms.own, kind="stable")
    normal = np.random.default_rng(0).standard_normal((len(fit.mean), _DRAWS // 2))
    draws = fit.mean[:, None] + np.linalg.cholesky(fit.covariance) @ np.c_[normal, -normal]

    as_logged = part.by_person(np.exp(log_means(*part.regressors(terms), draws)))
    keenness = part.by_person(part.reward)[:, None] / as_logged

    def gain(rule: int, cap: int = 0) -> Interval:
        arms, chosen = terms.shown.shape[1], np.empty_like(logged)
        person = _Person(np.full(arms, -1), np.zeros((arms, TIMESCALES)), np.zeros(arms, np.int64))
        visits = (part.starts, part.day, part.period, part.factors, logged)
        compiled(_replay)(model, person, *visits, rule, cap, chosen)
        # A visit with nothing to show earns nothing, and its dose goes to a spare arm.
        with_spare = replace(terms, own=np.r_[terms.own, terms.own[0]])
        arm = np.where(chosen == logged, part.arm, arm_of_column[chosen])
        arm[chosen == _NOTHING] = len(terms.own)
        means = np.exp(log_means(*replace(part, arm=arm).regressors(with_spare), draws))
        total = (keenness * part.by_person(means * (chosen != _NOTHING)[:, None])).sum(axis=0)
        ratio = total / part.reward.sum() - 1
        return Interval._make(np.percentile(ratio, [50, 2.5, 97.5]).tolist())

    return Gains({cap: gain(_CAP, cap) for cap in CAPS}, gain(_ROTATION), gain(_BEST))


def _model(part: Showings, terms: Terms, fit: Fit) -> _Model:
    own, mean = np.unique(terms.own), fit.mean
    level = mean[own] + terms.pulls * (mean[AUDIENCE] + mean[own + ARM_AUDIENCE])
    fits = np.zeros((len(terms.cells), int(part.factors.max()) + 1, len(own)))
    for at, (first, by_arm) in enumerate(terms.cells):
        values = int(part.factors[:, at].max()) + 1 if by_arm else 0
        fits[at, :values] = mean[first : first + values * len(own)].reshape(values, len(own))
    wear = mean[:SHARED_WEAR] + np.outer(mean[own + ARM_STRENGTH], terms.shared_wear)
    wear = wear.reshape(len(own), TIMESCALES, SHAPES)
    wear[:, 1:, ARM_SHAPE] += mean[own[:, None] + ARM_WEAR + np.arange(TIMESCALES - 1)]
    # An arm is taken to be on offer in the periods in which anyone saw it.
    return _Model(np.where(np.arange(len(own)) < MOST_ARMS, terms.shown, 0.0), level, fits, wear)


def _replay(
    model: _Model,
    person: _Person,
    starts: Ints,
    day: Floats,
    period: NDArray[np.int16],
    factors: NDArray[np.int8],
    logged: Ints,
    rule: int,
    cap: int,
    chosen: Ints,
) -> None:
    for number in range(len(starts) - 1):
        oldest = starts[number]
        for arm in range(len(person.latest)):
            person.latest[arm], person.recent[arm] = -1, 0
        for row in range(starts[number], starts[number + 1]):
            while day[oldest] <= day[row] - CAP_DAYS:
                if chosen[oldest] != _NOTHING:
                    person.recent[chosen[oldest]] -= 1
                oldest += 1
            choice, highest = logged[row], -math.inf
            if choice < MOST_ARMS and (rule != _CAP or person.recent[choice] >= cap):
                choice = _NOTHING
                for arm in range(len(person.latest)):
                    last, shown = person.latest[arm], model.shown[period[row], arm]
                    is_in_slate = last >= 0 and day[last] == day[row] and factors[row, PLACE] > 0
                    if shown == 0 or is_in_slate or (rule == _CAP and person.recent[arm] >= cap):
                        continue
                    luck = uniform(random_bits(row, arm))
                    if rule == _CAP:  # Drawn as often as the log shows it.
                        index = math.log(luck) / shown
                    elif rule == _ROTATION:
                        index = luck - last
                    else:
                        index = model.level[period[row], arm] + _wear(model, person, day, row, arm)
                        for factor in range(factors.shape[1]):
                            index += model.fits[factor, factors[row, factor], arm]
                    if index > highest:
                        choice, highest = arm, index
            chosen[row] = choice
            if choice != _NOTHING:
                for timescale in range(TIMESCALES):
                    person.doses[choice, timescale] = _dose(person, day, row, choice, timescale)
                person.latest[choice] = row
                person.recent[choice] += 1


@kernel
def _dose(person: _Person, day: Floats, row: int, arm: int, timescale: int) -> float:
    last = person.latest[arm]
    return (
        0.0
        if last < 0
        else dose_after(person.doses[arm, timescale], day[row] - day[last], timescale)
    )


@kernel
def _wear(model: _Model, person: _Person, day: Floats, row: int, arm: int) -> float:
    total = 0.0
    for timescale in range(TIMESCALES):
        dose = _dose(person, day, row, arm, timescale)
        for shape in range(SHAPES):
            total += model.wear[arm, timescale, shape] * ramp(dose, shape)
    return total
