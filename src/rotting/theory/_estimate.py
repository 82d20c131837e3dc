"""A Monte Carlo estimate of the pulls that detection really needs, to set beside their bound."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, pairwise

import numpy as np

from rotting._curves import CurveLike, Floats
from rotting._errors import check_number, check_whole
from rotting.theory._arguments import check_differences_flag, check_sigma
from rotting.theory._detection import gap_between, pulls_to_detect
from rotting.theory._family import Family, as_family, running_gaps
from rotting.theory._numbers import ZERO, UndecidedError, exact, floor, precisely, to_count

MOST_RUNS = 10**8
_EVERY_PULL = 2**15
_LATER_POINTS = 600
_NORMAL_95 = 1.959964


@dataclass(frozen=True)
class DetectionEstimate:
    """The estimated `pulls`, a 95% interval from `low` to `high`, and the proved `bound`.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> estimate = rotting.theory.estimate_detection_pulls(curves, 0.5, 0.05, runs=2000)
    >>> estimate.low <= estimate.pulls <= estimate.high < estimate.bound
    True
    """

    pulls: int | float
    low: int | float
    high: int | float
    bound: int | float


@precisely()
def estimate_detection_pulls(
    curves: Sequence[CurveLike],
    sigma: float,
    error: float,
    differences: bool = False,
    *,
    runs: int = 200_000,
    seed: int = 0,
) -> DetectionEstimate:
    """m*, or m*diff, under Gaussian noise: from how many pulls on detection errs at most `error`.

    Each run draws the noise of the sum, or of the difference, whole. It errs if that noise puts
    another curve at least as near as the true one, and the hardest true curve counts. Every pull up
    to 32,768 is tried, and from there 600 evenly spaced on a log scale, up to `detection_pulls`,
    past which the error is proved to be small enough. The interval covers that spacing too.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.estimate_detection_pulls(curves, 0.5, 0.05, runs=2000).bound
    130
    """
    family, noise = as_family(curves), check_sigma(sigma)
    differences = check_differences_flag(differences)
    error = check_number("error", error, above=0, below=0.5)
    runs = check_whole("runs", runs, at_least=1, at_most=MOST_RUNS)
    generator = np.random.default_rng(check_whole("seed", seed))
    bound = pulls_to_detect(family, noise, exact(error).ln(), differences)
    if bound.is_infinite():
        gaps = filter(None, (gap_between(*pair, differences) for pair in combinations(family, 2)))
        if noise and min((gap.pace() for gap in gaps), default=ZERO):
            raise UndecidedError(
                "Two curves part exactly as fast as the noise grows, so no bound says how far to "
                "sample. Give a larger error."
            )
    if bound.is_infinite() or not noise or len(family) == 1:
        return DetectionEstimate(*[to_count(bound)] * 4)

    pulls, spacings = _spacings(family, noise, bound, differences)
    draws = np.sort(generator.standard_normal(runs))
    # A true curve is lost when the noise carries its statistic half way to a neighbour's.
    upwards = runs - np.searchsorted(draws, spacings / 2)
    downwards = np.searchsorted(draws, -spacings / 2, side="right")
    errors = np.pad(upwards, ((0, 1), (0, 0))) + np.pad(downwards, ((1, 0), (0, 0)))
    rates = np.where((spacings == 0).any(axis=0), 1.0, errors.max(axis=0) / runs)

    def last_above(rate: float) -> int:
        return int(np.flatnonzero(rates[:-1] > rate).max(initial=-1))

    # The rates that a score test at 5% cannot tell from `error`.
    doubt = _NORMAL_95 * math.sqrt(error * (1 - error) / runs)
    surely_above = last_above(error + doubt)
    low = pulls[surely_above] + 1 + differences if surely_above >= 0 else pulls[0]
    estimate, high = pulls[last_above(error) + 1], pulls[last_above(error - doubt) + 1]
    return DetectionEstimate(*map(to_count, (estimate, min(low, estimate), high, bound)))


def _spacings(
    family: Family, sigma: Decimal, bound: Decimal, differences: bool
) -> tuple[list[Decimal], Floats]:
    """The pulls to try, and at each the steps between the sorted curves, in the noise's units."""
    stride = 2 if differences else 1
    count = int(min(bound, Decimal(_EVERY_PULL)))
    means = [curve.means(count) for curve in family]
    places = np.sort([running_gaps(one, means[0], differences) for one in means], axis=0)
    early = np.diff(places, axis=0) / (float(sigma) * np.sqrt(np.arange(1, count + 1)))
    pulls = [Decimal(pull) for pull in range(stride, count + 1, stride)]
    columns = [early[:, stride - 1 :: stride]]

    gaps = list(filter(None, (gap_between(curve, family[0], differences) for curve in family)))
    growth = (bound / count).ln() / _LATER_POINTS
    for point in range(1, _LATER_POINTS + 1) if growth else ():
        pull = stride * floor(count * (growth * point).exp() / stride)
        pulls.append(bound if point == _LATER_POINTS else pull)
        steps = pairwise(sorted(gap.at(pulls[-1]) for gap in gaps))
        columns.append(np.array([[float((b - a) / sigma / pulls[-1].sqrt())] for a, b in steps]))
    return pulls, np.hstack(columns)
