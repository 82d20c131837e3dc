"""How the paper's quantities grow for its Example 4.1, the power laws n^−θ."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from rotting._errors import InputError
from rotting.theory._arguments import check_numbers


class PowerLawExponents(NamedTuple):
    """Each quantity grows like this power of what is named. See `power_law_exponents`.

    >>> import rotting
    >>> round(rotting.theory.power_law_exponents([0.2, 0.4]).balance, 2)
    2.0
    """

    det: float  # det(n) and Ddet(n), of n: (56), (63).
    detection: float  # W(T), of ln T: (57), (58).
    balance: float  # bal(n), of n: (59).
    horizon: float  # bal(W(T)), of ln T: (60).


def power_law_exponents(thetas: Iterable[float]) -> PowerLawExponents:
    """The rates of growth for the family of curves n^−θ, with θ in `thetas`: (56) to (60), (63).

    The hardest pair is the two largest θ. If both are ½ or more, the noise outgrows the gap between
    them, and `detection` and `horizon` are `math.inf`.

    >>> from rotting import theory
    >>> theory.power_law_exponents([0.125, 0.25, 0.375])
    PowerLawExponents(det=-0.5, detection=2.0, balance=3.0, horizon=6.0)
    """
    ranked = sorted(set(check_numbers("thetas", thetas, above=0)))
    if len(ranked) < 2:
        raise InputError("thetas needs two different values, or there is nothing to tell apart.")
    # From θ = 1 on the sums converge, and det(n) grows like n.
    det = 2 * min(ranked[-2], 1.0) - 1
    detection = -1 / det if det < 0 else math.inf
    balance = ranked[-1] / ranked[0]
    return PowerLawExponents(det, detection, balance, detection * balance)
