"""The regression's terms, each declared once with its prior. `regressors.py` gives their values.

The log of a showing's mean reward is a sum of terms, each a weight times a regressor. A *row* has
a place for every term declared here: first those that all arms share, then one arm's own. The
policy and the analysis of logs both work from this list. The policy also has terms that are made as
they are met, for contexts, features and tastes: see `cells.py`.

To add a term, declare it here and set its regressor. That changes the stored arrays, so raise the
policy's `_memory_version` too.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import TIMESCALES
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.posterior import FIXED_GROUP, Posterior, new_posterior

Setting = float | Callable[[Constants], float]


class Source(Enum):
    """What a term's regressor is worked out from."""

    VISIT = auto()  # It is the same for every arm, and so does not bear on the choice.
    ARM = auto()
    DOSES = auto()  # Personal wear. It is 0 for an arm that the person has not seen.


class Term(NamedTuple):
    name: str
    source: Source
    spread: Setting  # The prior's standard deviation, on the log of the mean reward.
    mean: Setting = 0.0
    group: int = FIXED_GROUP  # The terms of any other group share a variance, which is learned.
    # The analysis of a log does not learn its priors, so they are wider. None leaves the term out.
    spread_in_logs: float | None = None


TERMS: list[Term] = []


def _declare(*terms: Term) -> int:
    """The place in a row of the first of these."""
    TERMS.extend(terms)
    return len(TERMS) - len(terms)


# Wear is a sum of ramps in the dose, which level off at these knots. So it can rise and then fall,
# stop after one showing, or go on falling for dozens. Each half-life has a ramp of each shape.
KNOTS = (1.0, 3.0, 9.0, 30.0)
SHAPES = len(KNOTS)
RAMPS = TIMESCALES * SHAPES
# An arm may depart from the shared wear in this one shape, at all half-lives but the shortest.
ARM_SHAPE = 1

# Shared by all arms, and always in the joint covariance.
MARKET = _declare(Term("market", Source.VISIT, spread=1.5, mean=math.log(0.05)))
AUDIENCE = _declare(
    Term("audience wear", Source.ARM, lambda given: given.audience_spread, spread_in_logs=0.15)
)
HAS_PERSON = _declare(Term("a person is named", Source.VISIT, spread=0.5))
OWN_RECORD = _declare(Term("the person's past rewards", Source.VISIT, spread=0.5))
# Keen people come often and so have high doses. Without these terms they would hide the wear.
TOTAL_DOSES = _declare(*[Term("the person's dose of all arms", Source.VISIT, 0.2)] * TIMESCALES)
WEAR = _declare(
    *(
        Term(
            "personal wear",
            Source.DOSES,
            spread=lambda given: given.wear_spread,
            mean=lambda given: -given.usual_wear / RAMPS,
            group=2 + timescale,
            spread_in_logs=0.25,
        )
        for timescale in range(TIMESCALES)
        for _ in range(SHAPES)
    )
)
SHARED = len(TERMS)

# Each arm has its own of these.
LEVEL = _declare(Term("level", Source.ARM, lambda given: given.arm_spread, spread_in_logs=0.5))
ARM_AUDIENCE = _declare(
    Term(
        "the arm's own audience wear",
        Source.ARM,
        spread=lambda given: given.arm_audience_spread,
        group=1,
        spread_in_logs=0.15,
    )
)
ARM_WEAR = _declare(
    *(
        Term(
            "the arm's departure from the shared personal wear",
            Source.DOSES,
            spread=lambda given: given.arm_wear_spread,
            group=6,
            spread_in_logs=0.06,
        )
        for _ in range(1, TIMESCALES)
    )
)
ARM_STRENGTH = _declare(
    Term(
        "strength: the arm's multiple of the shared personal wear, less 1",
        Source.DOSES,
        spread=lambda given: given.strength_spread,
        group=7,
        spread_in_logs=0.5,
    )
)
ROW = len(TERMS)
ARM_TERMS = ROW - SHARED

# The posterior holds the shared terms, then two tables, and last each arm's own terms, so that arms
# can be added. One table has the places of a slate after the first; later ones count as the last.
PLACES, _PLACE_SPREAD = 20, 0.7
# The other has the cells.
FIRST_CELL, CELLS = SHARED + PLACES, 1 << 14
FIRST_ARM = FIRST_CELL + CELLS
# Each field of cells has two groups.
# Those of pairs have a table of their own after the others', which they would crowd out.
FIELD_GROUPS, MAIN_FIELDS, PAIR_FIELDS = 1 + max(term.group for term in TERMS), 256, 512
FIELDS = MAIN_FIELDS + PAIR_FIELDS
GROUPS = FIELD_GROUPS + 2 * FIELDS


def terms_from(source: Source, among: Sequence[int] = range(ROW)) -> Ints:
    """Places in a row."""
    return np.array([at for at in among if TERMS[at].source is source], np.int64)


WEAR_TERMS = terms_from(Source.DOSES)
IS_WEAR = np.array([term.source is Source.DOSES for term in TERMS])


@kernel
def term_of(arm: int, at: int) -> int:
    """Where the posterior keeps the term at this place of the arm's row."""
    return at if at < SHARED else FIRST_ARM + arm * ARM_TERMS + at - SHARED


@kernel
def place_term(place: float) -> int:
    """Where it keeps the term for a place in a slate, from 1."""
    return SHARED + int(min(place, PLACES)) - 1


def _value(setting: Setting, constants: Constants) -> float:
    return setting(constants) if callable(setting) else setting


def usual_variances(constants: Constants) -> Floats:
    """By group, up to the fields' groups: the variance to expect before any data."""
    usual = np.ones(FIELD_GROUPS)
    for term in TERMS:
        if term.group != FIXED_GROUP:
            usual[term.group] = _value(term.spread, constants) ** 2
    usual.flags.writeable = False
    return usual


def first_posterior(constants: Constants, arms: int) -> Posterior:
    def laid_out(row: Sequence[float], place: float, cell: float) -> Floats:
        tables = np.repeat([place, cell], [PLACES, CELLS])
        return np.concatenate([row[:SHARED], tables, np.tile(row[SHARED:], arms)])

    variances = [_value(term.spread, constants) ** 2 for term in TERMS]
    groups = laid_out([term.group for term in TERMS], FIXED_GROUP, FIXED_GROUP).astype(np.int64)
    prior = np.r_[usual_variances(constants), np.ones(GROUPS - FIELD_GROUPS)]
    posterior = new_posterior(laid_out(variances, _PLACE_SPREAD**2, 1.0), groups, SHARED, prior)
    means = [_value(term.mean, constants) for term in TERMS]
    posterior.joint_mean[:SHARED] = means[:SHARED]
    posterior.mean[FIRST_ARM:] = np.tile(means[SHARED:], arms)
    return posterior
