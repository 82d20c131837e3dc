"""Theorems 4.1 and 4.2: the guarantees of `cto` and `d-cto`, which know the family of curves."""

import math
from collections.abc import Sequence
from decimal import Decimal

from rotting._curves import Curve, CurveLike, as_curves
from rotting._errors import InputError, check_number, check_whole, quoted
from rotting.theory._arguments import check_count, check_numbers, check_sigma
from rotting.theory._assumptions import Verdict, check_differences, check_sums, check_vanishing
from rotting.theory._balance import pulls_to_balance, pulls_to_match
from rotting.theory._detection import pulls_to_detect
from rotting.theory._family import Family, as_family, curve_text
from rotting.theory._numbers import (
    EXACT_DIGITS,
    INFINITY,
    ONE,
    ZERO,
    UndecidedError,
    exact,
    floor,
    precisely,
    rounded_up,
    to_count,
)
from rotting.theory._shapes import Shape, shape_of

# Under Assumption 4.2 the pulls needed grow like a power of ln T. A horizon whose logarithm is
# this large is past every change of regime, so if they fit there, they fit from there on.
_LOG_OF_FAR_HORIZON = Decimal(10) ** 15


def _hold(*verdicts: Verdict) -> bool:
    if any(verdict.status == "fails" for verdict in verdicts):
        return False
    for verdict in verdicts:
        if verdict.status == "undecided":
            raise UndecidedError(f"{verdict.reason} Give built-in curves that differ more.")
    return True


def _members(arms: Sequence[CurveLike], family: Family) -> Family:
    if not isinstance(arms, Sequence) or isinstance(arms, str) or not arms:
        raise InputError(f"arms must be a list of each arm's curve, not {quoted(arms)}.")
    members = as_curves(arms)
    for curve in members:
        if curve not in family:
            raise InputError(f"An arm's curve, {curve_text(curve)}, is not among curves. Add it.")
    return members


def _saturation(family: Family, sigma: Decimal, arms: Decimal, log_horizon: Decimal) -> Decimal:
    return pulls_to_detect(family, sigma, -arms.ln() - 2 * log_horizon)


@precisely()
def saturation_pulls(
    curves: Sequence[CurveLike], sigma: float, arms: int, horizon: int
) -> int | float:
    """The paper's W(T): from how many pulls on an arm is misdetected with probability ≤ 1/(KT²).

    It is `det_star` at 1 / (16 ln(√(2K)·T)). The appendix prints T under the root, but its own
    (29) puts it outside.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.saturation_pulls(curves, sigma=0.5, arms=2, horizon=10_000)
    882
    """
    counts = check_count("arms", arms), check_count("horizon", horizon).ln()
    return to_count(_saturation(as_family(curves), check_sigma(sigma), *counts))


def _zero_regret_horizon(family: Family, sigma: Decimal, arms: Decimal | Family) -> Decimal:
    if not _hold(check_vanishing(family), check_sums(family, bool(sigma))):
        return INFINITY

    def needed(log_horizon: Decimal) -> Decimal:
        if isinstance(arms, Decimal):
            pulls = _saturation(family, sigma, arms, log_horizon)
            return rounded_up(arms * pulls_to_balance(family, pulls))
        pulls = _saturation(family, sigma, Decimal(len(arms)), log_horizon)
        matched = pulls_to_match(arms, family, pulls)
        return rounded_up(sum((max(pulls, first - 1) for first in matched), ZERO))

    horizon = needed(_LOG_OF_FAR_HORIZON)
    if horizon.ln() > _LOG_OF_FAR_HORIZON / 1000:
        raise UndecidedError(
            "The horizon that cto needs is beyond 10^(10^11), where the search starts. "
            "Use curves that differ more."
        )
    # The need never falls as the horizon grows, so every horizon from needed(T − 1) to T − 1 has
    # enough. Coming down in such steps ends at the last crossing; going up would end at the first.
    while horizon > 1 and (earlier := needed((horizon - 1).ln())) < horizon:
        horizon = earlier
    return horizon


@precisely()
def cto_horizon(
    curves: Sequence[CurveLike], sigma: float, arms: int | Sequence[CurveLike]
) -> int | float:
    """A bound on T*, from which on `cto` has no regret with probability ≥ 1 − 1/T: Theorem 4.1.

    With `arms` a number K, it is the least T from which on K·bal(W(T)) ≤ T: (36), (41). With a list
    of each arm's true curve, it is the smaller bound (34), with W(T) for m*.
    It is `math.inf` if Assumption 4.1 or 4.2 fails.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> f"{rotting.theory.cto_horizon(curves, sigma=0.5, arms=2):.1e}"
    '5.4e+06'
    """
    family = as_family(curves)
    known = _members(arms, family) if isinstance(arms, Sequence) else check_count("arms", arms)
    return to_count(_zero_regret_horizon(family, check_sigma(sigma), known))


def cto_bound(
    curves: Sequence[CurveLike], sigma: float, arms: int | Sequence[CurveLike], horizon: int
) -> float:
    """The most expected regret of `cto`: the largest first mean, or `math.inf` before T*.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> rotting.theory.cto_bound(curves, sigma=0.5, arms=2, horizon=1000)
    inf
    """
    if check_whole("horizon", horizon, at_least=1) < cto_horizon(curves, sigma, arms):
        return math.inf
    return max(curve.mean(1) for curve in as_curves(arms if isinstance(arms, Sequence) else curves))


@precisely()
def cto_vanishing_bound(
    curves: Sequence[CurveLike], sigma: float, arms: int | Sequence[CurveLike], horizon: int
) -> float:
    """The bound on the expected regret of `cto` that tends to 0: (37) to (39).

    After T rounds every arm has come to a pull n with K·bal(n) ≥ T, and the bound is the largest
    mean of that pull. `arms` is K, or a list of each arm's true curve. It is `math.inf` before T*.

    >>> from rotting import PowerLaw, theory
    >>> curves = [PowerLaw(0.2), PowerLaw(0.4)]
    >>> round(theory.cto_vanishing_bound(curves, sigma=0.1, arms=2, horizon=20_000), 3)
    0.398
    """
    if math.isinf(cto_bound(curves, sigma, arms, horizon)):
        return math.inf
    family = as_family(curves)
    members = _members(arms, family) if isinstance(arms, Sequence) else family
    share = exact(horizon) / exact(len(arms) if isinstance(arms, Sequence) else arms)
    low, high = ZERO, floor(share) + 1  # bal(low) is under the share, and bal(high) is not.
    while high - low > max(ONE, high.scaleb(-EXACT_DIGITS)):
        middle = _between(low, high)
        low, high = (middle, high) if pulls_to_balance(family, middle) < share else (low, middle)
    return max(float(_shape(curve).excess(low + 1)) for curve in members)


def _between(low: Decimal, high: Decimal) -> Decimal:
    """The middle of a search over counts, by their digits while those differ."""
    return floor(((low + 1) * high).sqrt() if high > 4 * low else (low + high) / 2)


@precisely()
def d_cto_bound(
    curves: Sequence[CurveLike],
    sigma: float,
    arms: Sequence[CurveLike],
    constants: Sequence[float],
    horizon: int,
    *,
    delta: float = 0.05,
) -> int | float:
    """The most expected regret of `d-cto` if detection is right: Theorem 4.2, at the best εᵢ.

    Detection is right with probability ≥ 1 − `delta`. Arm i's mean is constants[i] plus the curve
    arms[i]. The proof takes the constants to be positive, so negative ones are first all raised
    together, which leaves regret as it is.

    It is `math.inf` if Assumption 4.1 or 4.3 fails, or if two arms share the largest constant.
    A bound too large for a float comes as an int.

    >>> import rotting
    >>> curves = [rotting.PowerLaw(0.2), rotting.PowerLaw(0.4)]
    >>> bound = rotting.theory.d_cto_bound(curves, 0.01, curves, [0.1, 0.5], horizon=10**6)
    >>> f"{bound:.1e}"
    '4.0e+02'
    """
    family, noise = as_family(curves), check_sigma(sigma)
    members = _members(arms, family)
    levels = list(map(exact, check_numbers("constants", constants)))
    if len(levels) != len(members):
        raise InputError(f"Give one constant for each of the {len(members):,} arms.")
    error = exact(check_number("delta", delta, above=0, below=1)) / len(members)
    spread = 32 * noise**2 * check_count("horizon", horizon).ln()
    if not _hold(check_vanishing(family), check_differences(family, bool(noise))):
        return math.inf
    explored = pulls_to_detect(family, noise, error.ln(), differences=True)

    shift = min(ZERO, *levels)
    ranked = sorted(zip(levels, members, strict=True), key=lambda arm: arm[0])
    top, best = ranked.pop()
    bound = ZERO
    for level, curve in ranked:
        gap, shape = top - level, _shape(curve)
        if not gap:
            return math.inf
        worth_pulling = shape.reaches(gap.ln())
        pulls = max(explored, _pulls_to_rule_out(shape, gap, spread)) + exact(math.pi) ** 2 / 3 + 1
        bound += (level - shift) * worth_pulling + shape.total(worth_pulling)
        bound += pulls * (gap + _shape(best).excess(ONE))
    return float(bound) if math.isfinite(float(bound)) else to_count(bound)


def _shape(curve: Curve) -> Shape:
    shape = shape_of(curve)
    assert shape is not None, "Assumption 4.1 holds only for a curve with a closed form"
    return shape


def _pulls_to_rule_out(shape: Shape, gap: Decimal, spread: Decimal) -> Decimal:
    """The least of max{μ⋆(ε), spread / (Δ − ε)²} over ε in (0, Δ).

    Only the means themselves need trying as ε: μ⋆ is then the pull, and the other term falls.
    """

    def other_term(pull: Decimal) -> Decimal:
        room = gap - shape.excess(pull)
        return spread / room**2 if room > 0 else INFINITY

    low = ZERO
    high = max(shape.reaches((gap / 2).ln()), floor(4 * spread / gap**2) + 1)
    while high - low > max(ONE, high.scaleb(-EXACT_DIGITS)):
        middle = _between(low, high)
        low, high = (low, middle) if other_term(middle) <= middle else (middle, high)
    return min(high, other_term(low)) if low else high
