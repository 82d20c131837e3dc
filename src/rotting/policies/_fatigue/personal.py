"""The regressors of what one person has had of an arm or of a trait: wear, and taste.

The arms share one set of these terms, and the traits of each feature share another. So what is
learned is how much a feature carries: whether people tire of a category, or have tastes in brands.
"""

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import DOSES, EXPOSURE, REST, SURPRISE, TIMESCALES, quick_fading
from rotting._kernels.people.visit import SLATE_DOSE, SLATE_HALF_LIFE
from rotting.policies._fatigue.cells import ALL_ARMS

# Wear that heals within a slate, in minutes, and within a sitting. The half-lives are in days.
_QUICK_HALF_LIVES = (SLATE_HALF_LIFE, 6 / 1_440, 45 / 1_440)
_QUICK_KNOT = 2.0
# Of look-alikes in a slate, the first may take all that is lost, or each its own share.
_SLATE_KNOTS = (0.3, 12.0)
# A person's sums are weighed against each of these counts. The mix is learned, and so is whether
# people have tastes at all.
_USUAL_COUNTS = (2.0, 12.0)
# A trait's wear levels off at about these doses.
_KNOTS = (1.5, 8.0)

SLATE, QUICK = 0, 1  # A trait's terms for slates take the place of the quickest too.
SLATE_TERMS = len(_SLATE_KNOTS)
TASTE = QUICK + len(_QUICK_HALF_LIVES)
# An arm's slow wear is in `terms.py`. It has the share of that which the person is spared instead.
SLOW = HARDINESS = TASTE + len(_USUAL_COUNTS)
OWN_TERMS, TRAIT_TERMS = HARDINESS + 1, SLOW + TIMESCALES * len(_KNOTS)


@kernel
def whose_cell(at: int) -> int:
    """Taste has the field's second prior, as it and wear each matter to their own degree."""
    return 0 if TASTE <= at < SLOW else ALL_ARMS


@kernel
def set_personal_regressors(
    values: Floats, rest: float, dose: float, surprise: float, exposure: float
) -> None:
    """`dose` is that of the shortest half-life."""
    values[SLATE] = 0.0
    for at, half_life in enumerate(_QUICK_HALF_LIVES):
        values[QUICK + at] = quick_fading(rest, half_life) * dose / (dose + _QUICK_KNOT)
    for at, usual in enumerate(_USUAL_COUNTS):
        # Close to the log of the posterior mean of a Gamma factor.
        bounded = max(surprise, -usual - exposure)
        values[TASTE + at] = bounded / (usual + exposure + 0.5 * bounded)


@kernel
def set_trait_regressors(values: Floats, entry: Floats) -> None:
    set_personal_regressors(values, entry[REST], entry[DOSES], entry[SURPRISE], entry[EXPOSURE])
    # The slower doses hold earlier visits too. By them, a repeat cannot be told from a low place.
    dose = entry[SLATE_DOSE]
    for shape, knot in enumerate(_SLATE_KNOTS):
        values[SLATE + shape] = (1.0 + knot) * dose / (dose + knot)
    for timescale in range(TIMESCALES):
        dose = entry[DOSES + timescale]
        for shape, knot in enumerate(_KNOTS):
            values[SLOW + timescale * len(_KNOTS) + shape] = dose / (dose + knot)


@kernel
def trait_slope(weights: Floats, timescale: int, dose: float) -> float:
    """What one more showing of a trait adds to the log of the mean, through this one dose."""
    slope = 0.0
    for shape, knot in enumerate(_KNOTS):
        step = knot / ((dose + knot) * (dose + 1.0 + knot))
        slope += weights[SLOW + timescale * len(_KNOTS) + shape] * step
    return slope


@kernel
def taste_variance(weights: Floats) -> float:
    """Of the log of people's tastes: what a first count moves the estimate by."""
    variance = 0.0
    for at, usual in enumerate(_USUAL_COUNTS):
        variance += weights[TASTE + at] / usual
    return max(0.0, variance)
