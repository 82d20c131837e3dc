"""How `fatigue` learns from one reward."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.record import DAY, TIMESCALES
from rotting._kernels.people.visit import (
    SEEN_DOSES,
    SEEN_OFFER,
    SEEN_PERSON,
    SEEN_PLACE,
    SEEN_PULLS,
    SEEN_REWARDS,
    SEEN_TIME,
    SEEN_TOTALS,
    Visit,
)
from rotting._kernels.tally import RECEIVED, Tally
from rotting.policies._fatigue.cells import (
    ALL_ARMS,
    MOST_FEATURES,
    NO_CELL,
    Cells,
    Features,
    claim_cell,
    new_cells,
    new_features,
    read_context,
    read_offer,
    set_usual_field_priors,
)
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.posterior import (
    Posterior,
    Row,
    add_variance,
    learn_count,
    mean_of,
    new_row,
    refit_priors,
    use,
)
from rotting.policies._fatigue.rewards import (
    Sizes,
    as_count,
    jump_variance,
    new_sizes,
    share_positive,
)
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    ARM_SHAPE,
    ARM_STRENGTH,
    ARM_TERMS,
    ARM_WEAR,
    AUDIENCE,
    FIRST_ARM,
    GROUPS,
    HAS_PERSON,
    LEVEL,
    MARKET,
    OWN_RECORD,
    PLACES,
    SHAPES,
    SHARED,
    TOTAL_DOSES,
    WEAR,
    audience_wear,
    first_posterior,
    ramp,
    set_usual_priors,
)

# Priors are refitted after so many rewards, and before that each time the rewards double.
REFIT_EVERY = 1024
_FIRST_REFIT = 64
# Uses halve over some 70,000 rewards, so that what is busy now holds the joint covariance.
_USES_KEPT = 0.99
# What is known of wear and context fades over about so many days.
_MEMORY_DAYS = 2_000.0
# A cell joins the joint covariance once it has had so many uses, and this share of its field's.
_USES_TO_JOIN = 4.0
_SHARE_TO_JOIN = 0.001
# A person's own record is weighed against so many rewards at the usual rate.
_USUAL_REWARDS = 3.0
# The market moves with the traffic too, in variance a count: the clock may stand still.
_MARKET_DRIFT_BY_COUNT = 2e-5
# The deviance at which a jump is believed. Markets jump often, and arms seldom.
_MARKET_JUMP, _ARM_JUMP = 6.0, 12.0
LATEST, _DAYS_SINCE_REFIT, RETURNS = range(3)


class Model(NamedTuple):
    constants: Constants
    posterior: Posterior
    cells: Cells
    sizes: Sizes
    market_watch: Floats
    arm_watch: Floats
    # The time of the latest showing learned from; and the counts from people who came back.
    progress: Floats
    row: Row
    features: Features


def new_model(constants: Constants, arms: int) -> Model:
    return Model(
        constants=constants,
        posterior=first_posterior(constants, arms),
        cells=new_cells(),
        sizes=new_sizes(arms),
        market_watch=np.zeros(2),
        arm_watch=np.zeros((arms, 2)),
        progress=np.zeros(3),
        row=new_row(SHARED + 2 + ARM_TERMS + 2 * MOST_FEATURES, GROUPS),
        features=new_features(),
    )


@large_kernel
def learn_reward(model: Model, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
    """A reward that comes after its showing was learned is a count with no exposure."""
    posterior, constants = model.posterior, model.constants
    seen, showings = visit.seen, visit.exposure[0]
    level, received = FIRST_ARM + arm * ARM_TERMS + LEVEL, tally.totals[RECEIVED]
    # A clock that was wrong must not stop the drift for good, so time may step back.
    days = (seen[SEEN_TIME] - model.progress[LATEST]) / DAY
    if days > 0.0 or days < -30.0:
        model.progress[LATEST] = seen[SEEN_TIME]
    if days > 0.0 and received > 1:
        add_variance(posterior, MARKET, constants.market_drift**2 * min(days, 10.0))
        model.progress[_DAYS_SINCE_REFIT] += min(days, 30.0)
    worn = audience_wear(tally.received[arm]) - audience_wear(tally.received[arm] - 1)
    add_variance(posterior, level, constants.drift_by_pulls**2 * worn * showings)

    length = _fill_row(model, arm, seen, visit.context)
    count, exposure = as_count(model.sizes, arm, reward, showings)
    expected = learn_count(posterior, model.row, length, count, exposure)
    if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0:
        model.progress[RETURNS] += count

    jump = jump_variance(model.market_watch, count, expected, _MARKET_JUMP)
    add_variance(posterior, MARKET, jump + _MARKET_DRIFT_BY_COUNT * count)
    add_variance(posterior, level, jump_variance(model.arm_watch[arm], count, expected, _ARM_JUMP))
    has_doubled = received >= _FIRST_REFIT and received & (received - 1) == 0
    if showings and (has_doubled or received % REFIT_EVERY == 0):
        _refit(model, len(tally.pulls))


@kernel
def _own_record(model: Model, seen: Floats) -> float:
    """The log of the person's rewards over what as many showings bring from anyone."""
    usual = share_positive(model.sizes) * seen[SEEN_TOTALS + TIMESCALES - 1]
    return math.log((_USUAL_REWARDS + seen[SEEN_REWARDS]) / (_USUAL_REWARDS + usual))


@kernel
def person_effect(model: Model, seen: Floats) -> float:
    """What the person adds to the log of every arm's mean."""
    total: float = seen[SEEN_PERSON] * mean_of(model.posterior, HAS_PERSON)
    total += _own_record(model, seen) * mean_of(model.posterior, OWN_RECORD)
    for timescale in range(TIMESCALES):
        coming = math.log1p(seen[SEEN_TOTALS + timescale])
        total += coming * mean_of(model.posterior, TOTAL_DOSES + timescale)
    return total


@kernel
def _fill_row(model: Model, arm: int, seen: Floats, context: Floats) -> int:
    """Write the regressors, count a use of each term that is not shared, and return how many."""
    posterior, terms, values = model.posterior, model.row.terms, model.row.values
    worn = audience_wear(seen[SEEN_PULLS])
    values[MARKET], values[AUDIENCE] = 1.0, worn
    values[HAS_PERSON], values[OWN_RECORD] = seen[SEEN_PERSON], _own_record(model, seen)
    values[SHARED + LEVEL], values[SHARED + ARM_AUDIENCE] = 1.0, worn
    values[SHARED + ARM_STRENGTH] = 0.0
    for timescale in range(TIMESCALES):
        # Keen people come often and so have high doses. Without these terms they hide the wear.
        values[TOTAL_DOSES + timescale] = math.log1p(seen[SEEN_TOTALS + timescale])
        for shape in range(SHAPES):
            term = WEAR + timescale * SHAPES + shape
            values[term] = ramp(seen[SEEN_DOSES + timescale], shape)
            # The strength multiplies the shared wear, which is taken as known for this step.
            values[SHARED + ARM_STRENGTH] += values[term] * posterior.joint_mean[term]
        if timescale > 0:
            values[SHARED + ARM_WEAR + timescale - 1] = values[
                WEAR + timescale * SHAPES + ARM_SHAPE
            ]
    length = SHARED + (ARM_TERMS if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0 else ARM_WEAR)
    for at in range(length):
        terms[at] = at if at < SHARED else FIRST_ARM + arm * ARM_TERMS + at - SHARED
    if seen[SEEN_PLACE] >= 1.0:
        terms[length], values[length] = SHARED + int(min(seen[SEEN_PLACE], PLACES)) - 1, 1.0
        length += 1
    for at in range(SHARED, length):
        use(posterior, terms[at], 1.0)
    if seen[SEEN_OFFER] != 0.0:
        # An arm that is open only to keen people must not get the credit for their keenness.
        read_offer(model.cells, model.features, int(seen[SEEN_OFFER]))
        length = _add_cell(model, length, 0, ALL_ARMS)
    for feature in range(read_context(model.cells, model.features, context, True)):
        for whose in (ALL_ARMS, arm):
            length = _add_cell(model, length, feature, whose)
    return length


@large_kernel
def _add_cell(model: Model, length: int, feature: int, arm: int) -> int:
    features, usual = model.features, model.constants.context_spread**2
    term = claim_cell(model.cells, model.posterior, features, feature, arm, usual)
    if term == NO_CELL:
        return length
    often = _SHARE_TO_JOIN * model.cells.field_uses[features.field[feature]]
    use(model.posterior, term, _USES_TO_JOIN + often * (10.0 if arm == ALL_ARMS else 1.0))
    model.row.terms[length], model.row.values[length] = term, features.value[feature]
    return length + 1


@large_kernel
def _refit(model: Model, arms: int) -> None:
    posterior, constants, days = model.posterior, model.constants, model.progress[_DAYS_SINCE_REFIT]
    model.progress[_DAYS_SINCE_REFIT] = 0.0
    set_usual_priors(constants, model.row.usual)
    set_usual_field_priors(posterior, model.row.usual, constants.context_spread**2)
    refit_priors(posterior, model.row, _USES_KEPT, min(1.0, days / _MEMORY_DAYS))
    for field in range(len(model.cells.field_uses)):
        model.cells.field_uses[field] *= _USES_KEPT
    for arm in range(arms):
        level = FIRST_ARM + arm * ARM_TERMS + LEVEL
        add_variance(posterior, level, constants.drift_by_day**2 * days)
