"""Whether a family of curves meets Assumptions 4.1 to 4.3."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations
from typing import Literal

import numpy as np

from rotting._curves import ROUNDING, Curve, CurveLike
from rotting._errors import InputError
from rotting.theory._arguments import check_sigma
from rotting.theory._balance import pulls_to_balance
from rotting.theory._detection import gap_between, never_differ, pulls_to_clear
from rotting.theory._family import (
    CHECKED_PULLS,
    Family,
    as_family,
    checked_means,
    constant_between,
    curve_text,
    running_gaps,
)
from rotting.theory._numbers import ZERO, UndecidedError, precisely
from rotting.theory._shapes import Ending, Fading, shape_of


@dataclass(frozen=True)
class Verdict:
    """Whether an assumption holds, and why.

    >>> import rotting
    >>> rotting.theory.check_assumptions([rotting.Constant(1)], sigma=0.5)["4.1"].status
    'fails'
    """

    status: Literal["holds", "fails", "undecided"]
    reason: str
    # The positions in the family, from 0, of the curve or the pair that fails it.
    curves: tuple[int, ...] = ()
    # The last pull looked at, where a curve given as a function leaves it undecided.
    checked: int | None = None


@precisely()
def check_assumptions(curves: Sequence[CurveLike], sigma: float) -> dict[str, Verdict]:
    """The verdict on each of the paper's assumptions, under the keys "4.1", "4.2" and "4.3".

    4.1: each curve is positive, does not rise and tends to 0.
    4.2: the pulls needed to tell the curves apart by sums, and then to level the arms, grow more
    slowly than the horizon. With 4.1, this is what `cto` needs.
    4.3: enough pulls tell any two curves apart by differences. With 4.1, `d-cto` needs this.

    Of `sigma` it matters only whether it is 0.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.check_assumptions(curves, sigma=0.5)["4.1"].status
    'holds'
    """
    family, noisy = as_family(curves), bool(check_sigma(sigma))
    return {
        "4.1": check_vanishing(family),
        "4.2": check_sums(family, noisy),
        "4.3": check_differences(family, noisy),
    }


def _undecided(what: str) -> Verdict:
    reason = f"A curve is a function, so {what} cannot be known from its first {CHECKED_PULLS:,}"
    return Verdict("undecided", f"{reason} pulls.", checked=CHECKED_PULLS)


def _fails(family: Family, positions: tuple[int, ...], reason: str) -> Verdict:
    names = " and ".join(curve_text(family[position]) for position in positions)
    return Verdict("fails", f"{names} {reason}.", positions)


def check_vanishing(family: Family) -> Verdict:
    for position, curve in enumerate(family):
        if fault := _vanishing_fault(curve):
            return _fails(family, (position,), fault)
    if not all(map(shape_of, family)):
        return _undecided("whether it stays positive and tends to 0")
    return Verdict("holds", "Each curve is positive, does not rise and tends to 0.")


def _vanishing_fault(curve: Curve) -> str | None:
    if shape := shape_of(curve):
        if shape.limit:
            return f"tends to {float(shape.limit):g}, not to 0"
        ends = isinstance(shape, Ending)
        return f"is 0, not positive, from pull {shape.reaches(ZERO.ln()):,f} on" if ends else None
    try:
        means = checked_means(curve)
    except InputError as error:
        return f"is no wear curve. {str(error).rstrip('.')}"
    # A mean that underflows to 0 may well be positive.
    for pull in np.flatnonzero(means <= 0)[:1]:
        if means[-1] < 0 or pull == 0 or means[pull - 1] > sys.float_info.min:
            return f"is not positive at pull {pull + 1:,}"
    return None


def _separation(family: Family, noisy: bool, differences: bool) -> Verdict | None:
    """The verdict against the first pair that cannot be told apart to every level of confidence."""
    undecided = None
    for positions in combinations(range(len(family)), 2):
        first, second = (family[position] for position in positions)
        if never_differ(first, second, differences):
            if constant := constant_between(first, second):
                reason = (
                    f"differ by the constant {abs(float(constant)):g}, which differences cancel"
                )
            else:
                reason = "are the same curve, so no rewards can tell them apart"
            return _fails(family, positions, f"{reason}. Leave one out")
        gap = gap_between(first, second, differences)
        if gap is None:
            undecided = undecided or _seen_so_far(first, second, differences)
            continue
        by = "differences" if differences else "sums"
        if noisy and gap.pace().is_finite():
            reason = f"come together too fast: the gap between their {by} does not outgrow"
            return _fails(family, positions, f"{reason} the noise, which grows like √n")
        try:
            if not noisy and pulls_to_clear((first, second), ZERO, differences).is_infinite():
                return _fails(family, positions, f"end up with equal {by}")
        except UndecidedError as error:
            undecided = Verdict("undecided", str(error), positions)
    return undecided


def _seen_so_far(first: Curve, second: Curve, differences: bool) -> Verdict:
    verdict = _undecided("whether it can be told from the others")
    try:
        one, other = checked_means(first), checked_means(second)
    except InputError as error:
        return Verdict("undecided", str(error))
    if np.ptp(one - other) <= ROUNDING * max(np.abs(one).max(), np.abs(other).max()):
        constant = abs(one[0] - other[0])
        seen = f"differ by the constant {constant:g}" if constant else "are the same"
    else:
        sizes = np.abs(running_gaps(one, other, differences))
        # √n doubles from a quarter of the way to the end.
        outgrows = sizes[-1] > 2 * sizes[CHECKED_PULLS // 4 - 1]
        seen = f"part {'faster' if outgrows else 'more slowly'} than the noise grows"
    return replace(verdict, reason=f"{verdict.reason} So far two of them {seen}.")


def check_differences(family: Family, noisy: bool) -> Verdict:
    return _separation(family, noisy, differences=True) or Verdict(
        "holds", "Enough pulls tell any two curves apart by differences, whatever their constants."
    )


def check_sums(family: Family, noisy: bool) -> Verdict:
    verdict = _separation(family, noisy, differences=False)
    if verdict and verdict.status == "fails":
        return verdict
    # Without noise the pulls needed to detect stay the same at every horizon.
    detected = None if noisy or verdict else pulls_to_clear(family, ZERO, False)
    for one, other in combinations(range(len(family)), 2) if noisy or detected else ():
        if fault := _levelling_fault(family[one], family[other], detected):
            return _fails(family, (one, other), fault)
    return verdict or Verdict(
        "holds", "Telling the curves apart and levelling the arms takes a power of ln T pulls."
    )


def _levelling_fault(first: Curve, second: Curve, detected: Decimal | None) -> str | None:
    never = "cannot be levelled: one never falls as low as the other"
    if detected is not None:
        return never if pulls_to_balance((first, second), detected).is_infinite() else None
    one, other = shape_of(first), shape_of(second)
    if one is None or other is None:
        return None
    if one.limit != other.limit or isinstance(one, Ending) or isinstance(other, Ending):
        return never
    if not (isinstance(one, Fading) and isinstance(other, Fading)):
        return "take more pulls to level than any horizon has: one falls exponentially"
    return None
