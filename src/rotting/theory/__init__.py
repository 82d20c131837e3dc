"""The guarantees of "Rotting Bandits" (Levine, Crammer and Mannor, 2017), as calculators.

Numbers in brackets are the equations of the paper's appendix. A count of pulls is an `int`, or
`math.inf` when no number will do. It is exact up to 30 digits and rounded up beyond. Where an
answer is out of reach, `UndecidedError` says how far the search went.

>>> import rotting
>>> rotting.theory.swa_window(arms=10, horizon=30_000, sigma=0.45, alpha=0.2)
136
"""

from rotting.theory._assumptions import Verdict, check_assumptions
from rotting.theory._balance import balance, mean_star
from rotting.theory._detection import det, det_star, detection_pulls, misdetection_bound
from rotting.theory._estimate import DetectionEstimate, estimate_detection_pulls
from rotting.theory._known_curves import (
    cto_bound,
    cto_horizon,
    cto_vanishing_bound,
    d_cto_bound,
    saturation_pulls,
)
from rotting.theory._numbers import UndecidedError
from rotting.theory._power_laws import PowerLawExponents, power_law_exponents
from rotting.theory._window import (
    best_alpha,
    greedy_bound,
    hoeffding_tail,
    swa_bound,
    swa_radius,
    swa_window,
    wswa_bound,
    wswa_phase_bounds,
)

__all__ = [
    "DetectionEstimate",
    "PowerLawExponents",
    "UndecidedError",
    "Verdict",
    "balance",
    "best_alpha",
    "check_assumptions",
    "cto_bound",
    "cto_horizon",
    "cto_vanishing_bound",
    "d_cto_bound",
    "det",
    "det_star",
    "detection_pulls",
    "estimate_detection_pulls",
    "greedy_bound",
    "hoeffding_tail",
    "mean_star",
    "misdetection_bound",
    "power_law_exponents",
    "saturation_pulls",
    "swa_bound",
    "swa_radius",
    "swa_window",
    "wswa_bound",
    "wswa_phase_bounds",
]
