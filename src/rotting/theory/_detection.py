"""How many pulls it takes to tell which of a known family of curves an arm follows."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import numpy as np

from rotting._curves import Curve, CurveLike
from rotting._errors import check_number, check_whole
from rotting.theory._arguments import check_differences_flag, check_sigma
from rotting.theory._crossing import last_close_pull
from rotting.theory._family import (
    CHECKED_PULLS,
    Family,
    as_family,
    checked_means,
    closest_pairs,
    constant_between,
    running_gaps,
)
from rotting.theory._gap import Gap
from rotting.theory._numbers import (
    INFINITY,
    ZERO,
    UndecidedError,
    ceiling,
    count_text,
    exact,
    precisely,
    rounded_up,
    to_count,
)
from rotting.theory._shapes import shape_of


def gap_between(first: Curve, second: Curve, differences: bool) -> Gap | None:
    one, other = shape_of(first), shape_of(second)
    return None if one is None or other is None else Gap(one, other, differences)


def never_differ(first: Curve, second: Curve, differences: bool) -> bool:
    """Whether the two curves' sums, or differences, are equal however many pulls are made."""
    constant = constant_between(first, second)
    return constant is not None and (differences or not constant)


@lru_cache(maxsize=256)
def pulls_to_clear(family: Family, margin: Decimal, differences: bool) -> Decimal:
    """The least N such that every pair has |G(n)| ≥ margin·√n, and G(n) ≠ 0, for every n ≥ N."""
    pairs = closest_pairs(family, differences)
    if any(never_differ(*pair, differences) for pair in pairs):
        return INFINITY
    gaps = {pair: gap_between(*pair, differences) for pair in pairs}
    last = ZERO
    # With the closest pair first, the others need only be proved no worse.
    far = Decimal(2**30)
    for gap in sorted(filter(None, gaps.values()), key=lambda gap: abs(gap.at(far))):
        last = last_close_pull(gap, margin, last)
        if last.is_infinite():
            return INFINITY
    if unknown := [pair for pair, gap in gaps.items() if gap is None]:
        seen = max(_last_close_seen(*pair, float(margin), differences) for pair in unknown)
        found = (
            "two of them are still too close to tell apart"
            if seen > CHECKED_PULLS - 2
            else f"they can be told apart from pull {count_text(max(last, Decimal(seen)) + 1)} on"
        )
        raise UndecidedError(
            f"Curves given as functions were checked up to pull {CHECKED_PULLS:,}, where {found}; "
            "later pulls are undecided. Give built-in curves, or a rotting.Table, instead."
        )
    return rounded_up(last + 1)


def _last_close_seen(first: Curve, second: Curve, margin: float, differences: bool) -> int:
    sizes = np.abs(running_gaps(checked_means(first), checked_means(second), differences))
    pulls = np.arange(1, sizes.size + 1)
    return int(pulls[(sizes == 0) | (sizes < margin * np.sqrt(pulls))].max(initial=0))


def pulls_to_detect(
    family: Family, sigma: Decimal, log_error: Decimal, differences: bool = False
) -> Decimal:
    margin = sigma * (8 * (Decimal(2).ln() - log_error)).sqrt()
    pulls = pulls_to_clear(family, margin, differences)
    return 2 * ceiling(pulls / 2) if differences else pulls


@precisely()
def det(curves: Sequence[CurveLike], sigma: float, pulls: int, differences: bool = False) -> float:
    """The paper's det after that many pulls, or with `differences` its Ddet, for the worst pair.

    It is small when the curves are easy to tell apart, and infinite when their sums are equal.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> round(rotting.theory.det(curves, sigma=0.5, pulls=100), 3)
    0.044
    """
    family, noise = as_family(curves), check_sigma(sigma)
    pulls, differences = (
        check_whole("pulls", pulls, at_least=1),
        check_differences_flag(differences),
    )
    sizes = (_gap_size(*pair, pulls, differences) for pair in closest_pairs(family, differences))
    least = min(sizes, default=INFINITY)
    return float(exact(pulls) * (noise / least) ** 2) if least else math.inf


def _gap_size(first: Curve, second: Curve, pulls: int, differences: bool) -> Decimal:
    if never_differ(first, second, differences and pulls % 2 == 0):
        return ZERO
    if gap := gap_between(first, second, differences):
        return abs(gap.at(exact(pulls)))
    if pulls > CHECKED_PULLS:
        raise UndecidedError(
            f"Curves given as functions are added up only as far as pull {CHECKED_PULLS:,}. "
            "Give built-in curves, or fewer pulls."
        )
    gaps = running_gaps(first.means(pulls), second.means(pulls), differences)
    return Decimal(abs(float(gaps[-1])))


@precisely()
def det_star(
    curves: Sequence[CurveLike], sigma: float, level: float, differences: bool = False
) -> int | float:
    """The least N such that `det` is at most `level` at every pull from N on, or `math.inf`.

    det can fall below the level and rise above it again: this is the last crossing.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.det_star(curves, sigma=0.5, level=0.05)
    88
    """
    margin = check_sigma(sigma) / exact(check_number("level", level, above=0)).sqrt()
    return to_count(pulls_to_clear(as_family(curves), margin, check_differences_flag(differences)))


def misdetection_bound(
    curves: Sequence[CurveLike], sigma: float, pulls: int, differences: bool = False
) -> float:
    """At most how likely the wrong curve is to fit best after that many pulls: (28), or (45).

    A bound of 1 or more says nothing. Detection by differences uses an even number of rewards,
    so an odd last pull does not count.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> round(rotting.theory.misdetection_bound(curves, sigma=0.5, pulls=130), 3)
    0.05
    """
    pulls = check_whole("pulls", pulls, at_least=2 if check_differences_flag(differences) else 1)
    worst = det(curves, sigma, pulls - pulls % 2 if differences else pulls, differences)
    return 2 * math.exp(-1 / (8 * worst)) if worst else 0.0


@precisely()
def detection_pulls(
    curves: Sequence[CurveLike], sigma: float, error: float, differences: bool = False
) -> int | float:
    """From how many pulls on an arm's curve is misdetected with probability at most `error`.

    This is the paper's bound on m*, for detection by sums. With `differences` it is the bound on
    m*diff, an even number: detection then works whatever constant is added to the curve.
    It is `math.inf` if the noise outgrows the gap between some two curves.

    Raises `UndecidedError` for a curve given as a function, whose later pulls cannot be known.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.detection_pulls(curves, sigma=0.5, error=0.05)
    130
    """
    log_error = exact(check_number("error", error, above=0, at_most=1)).ln()
    family, differences = as_family(curves), check_differences_flag(differences)
    return to_count(pulls_to_detect(family, check_sigma(sigma), log_error, differences))
