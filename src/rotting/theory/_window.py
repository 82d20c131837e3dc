"""Guarantees that need no model of the decay: the sliding-window average and its doubling form.

`max_mean` is the largest first mean. Where some means are negative, give that less the smallest
mean: regret is the same when all means move together.
"""

import math
from collections.abc import Iterable

from rotting._errors import check_number, check_whole
from rotting.theory._arguments import check_numbers

# With every argument below this, no product here overflows.
_LARGEST = 1e60


def hoeffding_tail(deviation: float, sigmas: Iterable[float]) -> float:
    """At most how likely a sum of independent noises is to reach `deviation`: (14).

    `sigmas` has the sub-Gaussian σ of each term.

    >>> import rotting
    >>> round(rotting.theory.hoeffding_tail(4, sigmas=[1, 1, 1, 1]), 3)
    0.135
    """
    deviation = check_number("deviation", deviation, at_least=0)
    spread = math.hypot(*check_numbers("sigmas", sigmas, at_least=0))
    if not spread:
        return 0.0 if deviation else 1.0
    return math.exp(-(deviation / spread) * (deviation / spread) / 2)


def _count(name: str, value: int) -> int:
    check_number(name, check_whole(name, value, at_least=1), at_most=_LARGEST)
    return int(value)


def _check_max_mean(max_mean: float) -> float:
    return check_number("max_mean", max_mean, at_least=0, at_most=_LARGEST)


def _check_alpha(alpha: float) -> float:
    return check_number("alpha", alpha, above=0, at_most=_LARGEST)


def _growth(arms: int, horizon: int, sigma: float) -> float:
    """σ^⅔ K^⅓ T^⅔ ln(√2·T)^⅓, of which the window, the radius and the bounds are multiples."""
    arms, horizon = _count("arms", arms), _count("horizon", horizon)
    sigma = check_number("sigma", sigma, at_least=0, at_most=_LARGEST)
    return math.cbrt(sigma * horizon) ** 2 * math.cbrt(arms * math.log(math.sqrt(2) * horizon))


def swa_window(arms: int, horizon: int, sigma: float, alpha: float) -> int:
    """How many of an arm's latest rewards `swa` averages: the paper's M, and at least 1.

    >>> import rotting
    >>> rotting.theory.swa_window(arms=10, horizon=30_000, sigma=0.45, alpha=0.2)
    136
    """
    window = _growth(arms, horizon, sigma) * math.cbrt(16) * _check_alpha(alpha) / arms
    return max(1, math.ceil(window))


def swa_radius(arms: int, horizon: int, sigma: float, alpha: float) -> float:
    """The paper's q (16): a window's average is off by this much with probability at most 1/T².

    >>> import rotting
    >>> round(rotting.theory.swa_radius(arms=10, horizon=30_000, sigma=0.45, alpha=0.2), 3)
    0.252
    """
    return _growth(arms, horizon, sigma) * math.cbrt(2) / math.sqrt(_check_alpha(alpha)) / horizon


def best_alpha(max_mean: float) -> float:
    """The `alpha` that makes `swa_bound` and `wswa_bound` least.

    >>> import rotting
    >>> round(rotting.theory.best_alpha(max_mean=1), 3)
    0.63
    """
    return math.cbrt(2 * check_number("max_mean", max_mean, above=0, at_most=_LARGEST)) ** -2


def greedy_bound(arms: int, max_mean: float) -> float:
    """The most regret of `greedy`, at any horizon, when rewards have no noise: (23).

    >>> import rotting
    >>> rotting.theory.greedy_bound(arms=10, max_mean=1)
    10.0
    """
    return _count("arms", arms) * _check_max_mean(max_mean)


def _leading(arms: int, horizon: int, sigma: float, alpha: float, max_mean: float) -> float:
    weight = _check_alpha(alpha) * _check_max_mean(max_mean) + 1 / math.sqrt(alpha)
    return weight * _growth(arms, horizon, sigma)


def swa_bound(arms: int, horizon: int, sigma: float, alpha: float, max_mean: float) -> float:
    """The most expected regret of `swa`: Theorem 3.1.

    >>> import rotting
    >>> round(rotting.theory.swa_bound(10, 30_000, sigma=0.45, alpha=0.2, max_mean=1))
    16530
    """
    leading = _leading(arms, horizon, sigma, alpha, max_mean)
    return math.cbrt(16) * leading + 3 * greedy_bound(arms, max_mean)


def wswa_phase_bounds(
    arms: int, horizon: int, sigma: float, alpha: float, max_mean: float
) -> list[float]:
    """The most expected regret of `wswa` in each of its phases of 1, 2, 4, … rounds: (24), (25).

    Whatever wear the earlier phases left, each is a problem with a known horizon. A last phase that
    is cut short counts whole. The sum is a tighter bound than `wswa_bound`.

    >>> from rotting import theory
    >>> size = {"arms": 10, "horizon": 30_000, "sigma": 0.45, "alpha": 0.2, "max_mean": 1}
    >>> phases = theory.wswa_phase_bounds(**size)
    >>> len(phases), round(sum(phases)), round(theory.wswa_bound(**size))
    (15, 28348, 52860)
    """
    phases = range(_count("horizon", horizon).bit_length())
    return [swa_bound(arms, 2**phase, sigma, alpha, max_mean) for phase in phases]


def wswa_bound(arms: int, horizon: int, sigma: float, alpha: float, max_mean: float) -> float:
    """The most expected regret of `wswa`, which does not know the horizon: Corollary 3.1.1.

    >>> import rotting
    >>> round(rotting.theory.wswa_bound(10, 30_000, sigma=0.45, alpha=0.2, max_mean=1))
    52860
    """
    leading = _leading(arms, horizon, sigma, alpha, max_mean)
    return 8 * leading + 3 * greedy_bound(arms, max_mean) * (math.log2(horizon) + 1)
