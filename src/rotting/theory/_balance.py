"""When a curve falls to a given level: the paper's μ⋆ and bal."""

import bisect
from collections.abc import Sequence
from decimal import Decimal

from rotting._curves import LATEST_PULL, ROUNDING, Curve, CurveLike, as_curve
from rotting._errors import check_number
from rotting.theory._arguments import check_count
from rotting.theory._family import Family, as_family
from rotting.theory._numbers import (
    INFINITY,
    UndecidedError,
    exact,
    precisely,
    rounded_up,
    to_count,
)
from rotting.theory._shapes import shape_of


def pulls_to_fall(curve: Curve, base: Decimal, log_above: Decimal = -INFINITY) -> Decimal:
    """The first pull whose mean is at most base + exp(log_above).

    The level comes in two parts because the second may be far too small to add to the first.
    """
    shape = shape_of(curve)
    if shape is None:
        return _search(curve, float(base + log_above.exp()))
    if base == shape.limit:
        return rounded_up(shape.reaches(log_above))
    level = base - shape.limit + log_above.exp()
    if abs(level) <= exact(ROUNDING) * abs(base - shape.limit):
        return shape.reaches(-INFINITY)
    return rounded_up(shape.reaches(level.ln())) if level > 0 else INFINITY


def _search(curve: Curve, level: float) -> Decimal:
    def is_down(pull: int) -> bool:
        return curve.mean(pull) <= level + ROUNDING * abs(level)

    end = 1
    while not is_down(end):
        if end >= LATEST_PULL:
            raise UndecidedError(
                f"A curve given as a function is still above {level:.6g} at pull {end:,}, so when "
                "it falls that far is undecided. Give a built-in curve instead."
            )
        end = min(2 * end, LATEST_PULL)
    return Decimal(bisect.bisect(range(1, end), False, key=is_down) + 1)


def pulls_to_match(curves: Family, family: Family, pulls: Decimal) -> list[Decimal]:
    """For each curve, the first pull at which it is as low as any of the family is at `pulls`."""
    # Of the curves that share a limit, only the lowest matters.
    levels = dict(sorted((_level(curve, pulls) for curve in family), reverse=True))
    return [max(pulls_to_fall(curve, *level) for level in levels.items()) for curve in curves]


def _level(curve: Curve, pulls: Decimal) -> tuple[Decimal, Decimal]:
    if shape := shape_of(curve):
        return shape.limit, shape.log_excess(pulls)
    if pulls > LATEST_PULL:
        raise UndecidedError(
            f"Curves given as functions are evaluated only as far as pull {LATEST_PULL:,}. "
            "Give built-in curves, or fewer pulls."
        )
    return exact(curve.mean(int(pulls))), -INFINITY


def pulls_to_balance(family: Family, pulls: Decimal) -> Decimal:
    return max(pulls_to_match(family, family, pulls))


@precisely()
def mean_star(curve: CurveLike, level: float) -> int | float:
    """The paper's μ⋆: the first pull whose mean is at most `level`, or `math.inf`.

    >>> import rotting
    >>> rotting.theory.mean_star(rotting.PowerLaw(0.5), level=0.1)
    100
    """
    return to_count(pulls_to_fall(as_curve(curve), exact(check_number("level", level))))


@precisely()
def balance(curves: Sequence[CurveLike], pulls: int) -> int | float:
    """The paper's bal: the first pull at which every curve is as low as the lowest is at `pulls`.

    It is `math.inf` if some curve never falls that far. Equality within rounding counts.

    For power laws it is pulls^(θmax / θmin). The appendix gives the exponent as 4.9 for θ from 0.01
    to 0.49, which is right only for θ from 0.1.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.balance(curves, pulls=30)
    900
    """
    return to_count(pulls_to_balance(as_family(curves), check_count("pulls", pulls)))
