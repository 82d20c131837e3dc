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
from rotting._logs.analysis.terms import MOST_ARMS, OWN_TERMS, PLACE, SHARED_TERMS, Terms
from rotting.policies._fatigue.regressors import set_arm_regressors, set_wear_regressors
from rotting.policies._fatigue.terms import ROW, WEAR_TERMS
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
    weights: Floats  # [arm, place in a row]
    ramp_weights: Floats


class _Person(NamedTuple):
    """Working space for the person whose visits are being replayed."""

    latest: Ints  # By arm: the row of its latest showing.
    doses: Floats  # [arm, timescale]: the doses that this showing met.
    recent: Ints  # By arm: the showings that count towards the cap.
    doses_now: Floats  # Of the arm in hand.
    regressors: Floats


def estimate_gains(part: Showings, terms: Terms, fit: Fit) -> Gains:
    """Rules choose by the posterior's mode, and are scored on draws from it."""
    model, logged = _model(part, terms, fit), terms.column[part.arm]
    arm_of_column = np.argsort(terms.column, kind="stable")
    normal = np.random.default_rng(0).standard_normal((len(fit.mean), _DRAWS // 2))
    draws = fit.mean[:, None] + np.linalg.cholesky(fit.covariance) @ np.c_[normal, -normal]

    as_logged = part.by_person(np.exp(log_means(*part.regressors(terms), draws)))
    keenness = part.by_person(part.reward)[:, None] / as_logged

    def gain(rule: int, cap: int = 0) -> Interval:
        arms, chosen = terms.shown.shape[1], np.empty_like(logged)
        person = _Person(
            latest=np.full(arms, -1),
            doses=np.zeros((arms, TIMESCALES)),
            recent=np.zeros(arms, np.int64),
            doses_now=np.zeros(TIMESCALES),
            regressors=np.zeros(ROW),
        )
        visits = (part.starts, part.day, part.period, part.factors, logged)
        compiled(_replay)(model, person, *visits, rule, cap, chosen)
        # A visit with nothing to show earns nothing, and its dose goes to a spare arm.
        with_spare = replace(terms, column=np.r_[terms.column, terms.column[0]])
        arm = np.where(chosen == logged, part.arm, arm_of_column[chosen])
        arm[chosen == _NOTHING] = len(terms.column)
        means = np.exp(log_means(*replace(part, arm=arm).regressors(with_spare), draws))
        total = (keenness * part.by_person(means * (chosen != _NOTHING)[:, None])).sum(axis=0)
        ratio = total / part.reward.sum() - 1
        return Interval._make(np.percentile(ratio, [50, 2.5, 97.5]).tolist())

    return Gains({cap: gain(_CAP, cap) for cap in CAPS}, gain(_ROTATION), gain(_BEST))


def _model(part: Showings, terms: Terms, fit: Fit) -> _Model:
    arms, mean, fitted = len(terms.place), fit.mean, SHARED_TERMS + OWN_TERMS
    weights, rows = np.zeros((arms, ROW)), np.zeros((ROW, *terms.pulls.shape))
    weights[:, fitted] = mean[terms.place[:, fitted]]
    set_arm_regressors(rows, terms.pulls)
    level = np.ascontiguousarray(np.einsum("tpa,at->pa", rows, weights))
    fits = np.zeros((len(terms.cells), int(part.factors.max()) + 1, arms))
    for at, (first, by_arm) in enumerate(terms.cells):
        values = int(part.factors[:, at].max()) + 1 if by_arm else 0
        fits[at, :values] = mean[first : first + values * arms].reshape(values, arms)
    # An arm is taken to be on offer in the periods in which anyone saw it.
    shown = np.where(np.arange(arms) < MOST_ARMS, terms.shown, 0.0)
    return _Model(shown, level, fits, weights, terms.ramp_weights)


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
    for timescale in range(TIMESCALES):
        person.doses_now[timescale] = _dose(person, day, row, arm, timescale)
    set_wear_regressors(person.regressors, person.doses_now, model.ramp_weights)
    total = 0.0
    for at in WEAR_TERMS:
        total += model.weights[arm, at] * person.regressors[at]
    return total
