"""From clicks to results, and from results to revenue.

An ad's weekly results are negative binomial around its clicks, times the account's level, times
its own factor, which is gamma and is learned with old weeks fading. The settings are averaged by
how well each would have foretold every week from those before it. One of them is how far an ad's
factor follows the other ads of its creative.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, softmax

from rotting._curves import Floats, Ints
from rotting._planning.model.panel import divide
from rotting._planning.model.regressors import QUIET

WEEKS = 16
LEVEL_DRIFT = 0.08  # Weekly, of the log of the account's results for a click. Jumps happen too.
LARGEST_JUMP = 2.0
UNSEEN_DRIFT = 0.08  # How far an ad's own factor may have moved unseen.
MOST_ARMS, MOST_SETTINGS = 100, 30  # That choose the settings, and that are then averaged.
VALUE_SPREAD, ORDER_SPREAD = 0.25, 0.8  # The usual ones: of ads' mean values, and of single orders.


class Settings(NamedTuple):
    """Each has the shape [setting, 1]."""

    shape: Floats  # Large where ads are alike.
    kept: Floats  # The weight that a week keeps from one week to the next.
    noise: Floats  # The relative variance of one week's results, beyond chance.
    # At 1, a cheap click is worth as much less as it costs less: between ads, and between weeks.
    between: Floats
    within: Floats
    saturation: Floats  # How fast results for a click fall with the log of the week's cost.
    alike: Floats  # The most results that the other ads of a creative can count for.


_CHOICES = (
    (1.2, 4, 14, 50), (0.5, 0.8, 0.97), (0.01, 0.06, 0.25), (0, 0.5, 1), (0, 0.5, 1), (0, 0.25),
)  # fmt: skip
_ALIKE = (0, 8, 50)
_GRID = np.array(list(product(*_CHOICES, _ALIKE[:1])))
_ALL = Settings(*_GRID.T[:, :, None])
# With little to go by, ads are much alike, and results follow clicks.
_LOG_PRIOR = -(
    np.log(_ALL.shape / 8) ** 2 / 2 + 4 * _ALL.noise + _ALL.within + 2 * _ALL.saturation
)[:, 0]


class Conversion(NamedTuple):
    per_click: Floats  # Next week.
    variance: Floats  # Of its log.
    noise: float  # What one week adds to that variance.
    follows_clicks: float  # The part of a change in clicks for the money that results share.
    saturation: float


def conversion(
    results: Floats,
    clicks: Floats,
    cost: Floats,
    reported: Floats,
    *,
    next_click_cost: Floats,
    creative: Ints,
) -> Conversion:
    """The first four are [week, arm], the oldest week first."""
    usual = cost.sum() / clicks.sum()
    own = (cost.sum(axis=0) + usual) / (clicks.sum(axis=0) + 1)
    weekly = np.log(np.vstack([(cost + own) / (clicks + 1), next_click_cost]) / own)
    volume = np.log(
        np.vstack([cost, np.maximum(cost[-1], large_week(cost))]) / large_week(cost) + QUIET
    )
    data = (results, clicks * reported, np.log(own / usual), weekly, volume)

    largest = np.argsort(-cost.sum(axis=0), kind="stable")[:MOST_ARMS]
    *_, evidence = _filter(_ALL, *(each[..., largest] for each in data), creative=creative[largest])
    best = np.argsort(-(evidence + _LOG_PRIOR), kind="stable")[:MOST_SETTINGS]
    is_pooled = len(set(creative)) < len(creative)
    alike = _ALIKE if is_pooled else _ALIKE[:1]
    grid = np.array([(*_GRID[at, :-1], each) for at in best for each in alike])
    settings = Settings(*grid.T[:, :, None])
    means, sizes, of_all = _filter(settings, *data, creative=creative)
    chances = softmax(
        np.repeat(_LOG_PRIOR[best], len(alike)) + (of_all if is_pooled else evidence[best])
    )
    mean = chances @ means
    spread = chances @ ((means / mean) ** 2 * (1 + 1 / sizes))
    return Conversion(
        mean,
        np.log(spread) + UNSEEN_DRIFT**2,
        float(chances @ settings.noise[:, 0]) + 2 * LEVEL_DRIFT**2,
        1 - float(chances @ settings.within[:, 0]),
        float(chances @ settings.saturation[:, 0]),
    )


def large_week(cost: Floats) -> Floats:
    """The size of the week in which a typical unit of each ad's money was spent."""
    return divide((cost**2).sum(axis=0), cost.sum(axis=0), 1.0)


def _filter(
    settings: Settings,
    results: Floats,
    clicks: Floats,
    own: Floats,
    weekly: Floats,
    volume: Floats,
    *,
    creative: Ints,
) -> tuple[Floats, Floats, Floats]:
    """[setting, arm]: results for a click next week and their gamma shape. Then the evidence."""
    shape, kept, noise, between, within, saturation, alike = settings
    worth = np.exp(
        between * own + within * weekly[:, None] - saturation * volume[:, None]
    )  # [week, setting, arm]
    level = _first_level(shape, results.sum(axis=0), (worth[:-1] * clicks[:, None]).sum(axis=0))
    seen, due, squares = np.zeros((3, len(shape), len(own)))
    evidence = np.zeros(len(shape))
    members = csr_array((np.ones(len(own)), (np.arange(len(own)), creative)))

    def own_factor() -> tuple[Floats, Floats]:
        # Weeks count by their size, but noise keeps one large week from settling the matter.
        weight = 1 / (1 + noise * divide(squares, due))
        above, below = weight * seen, weight * due
        if alike.any():
            others, others_due = ((each @ members)[:, creative] - each for each in (above, below))
            say = divide(alike, alike + others_due)
            above, below = above + say * others, below + say * others_due
        return (shape + above) / (shape + below), shape + above

    for week, got in enumerate(results):
        exposure, (factor, size) = clicks[week] * worth[week], own_factor()
        expected, size = level * factor * exposure + 1e-9, 1 / (1 / size + noise)
        at = clicks[week] > 0
        evidence += _log_chance(got[at], expected[:, at], size[:, at]).sum(axis=1)

        level = level * _shared_change(got[at], expected[:, at], size[:, at])
        seen, due = kept * (seen + got), kept * (due + level * exposure)
        squares = kept**2 * squares + kept * (level * exposure) ** 2 * factor
    factor, size = own_factor()
    return level * worth[-1] * factor, size, evidence


def _shared_change(got: Floats, expected: Floats, size: Floats) -> Floats:
    """The likeliest factor on all ads, under a Student prior: changed tracking is a jump."""
    change = np.log((got.sum() + 1) / (expected.sum(axis=1, keepdims=True) + 1))
    for _ in range(4):
        mean = expected * np.exp(change)
        weights = size / (size + mean)
        pull = 3 / (2 * LEVEL_DRIFT**2 + change**2)
        slope = (weights * (got - mean)).sum(axis=1, keepdims=True) - pull * change
        curvature = (weights * (got + mean) / 2).sum(axis=1, keepdims=True) + pull
        change = change + slope / curvature
    return np.asarray(np.exp(np.clip(change, -LARGEST_JUMP, LARGEST_JUMP)))


def _first_level(shape: Floats, results: Floats, exposure: Floats) -> Floats:
    """The ads' mean, in which a large ad counts little more than once."""
    level = (results.sum() + 0.5) / exposure.sum(axis=1, keepdims=True)
    for _ in range(5):
        weights = 1 / (shape + level * exposure)
        above = weights @ results + 0.1 * weights.min(axis=1)
        level = (above / (weights * exposure).sum(axis=1))[:, None]
    return np.asarray(level)


def _log_chance(count: Floats, mean: Floats, size: Floats) -> Floats:
    """Negative binomial, without the term that no setting changes."""
    odds = mean / size
    return np.asarray(
        gammaln(size + count)
        - gammaln(size)
        + count * np.log(odds)
        - (size + count) * np.log1p(odds)
    )


def order_value(
    arm: Ints, results: Floats, revenue: Floats, weights: Floats, arms: int
) -> tuple[Floats, Floats]:
    """Each ad's revenue for a result, and the variance of its log. The arguments are rows.

    A few large orders carry much of the revenue, so an ad's own mean counts only as far as its
    number of orders, and the differences between the account's ads, bear it out.
    """
    count, total = (np.bincount(arm, each * weights, arms) for each in (results, revenue))
    usual = total.sum() / count.sum()
    own = divide(total, count, usual) / usual
    sold = results > 0
    squares = (weights * results * (divide(revenue, results) / usual - own[arm]) ** 2)[sold]
    freedom = max(weights[sold].sum() - np.count_nonzero(count), 0)
    within = (squares.sum() + 10 * ORDER_SPREAD**2) / (freedom + 10)
    say = count / (count + within / VALUE_SPREAD**2)
    excess = say**2 @ ((own - 1) ** 2 - divide(within, count))
    between = max((excess + 2 * VALUE_SPREAD**2) / (say @ say + 2), 0.05**2)
    say = count / (count + within / between)
    return usual * (1 + say * (own - 1)), np.log1p(between * (1 - say))
