"""How one of `fatigue`'s two regressions learns from a gain, or from a cost."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.record import DAY, TIMESCALES
from rotting._kernels.people.visit import (
    SEEN_DOSES,
    SEEN_OFFER,
    SEEN_PLACE,
    SEEN_PULLS,
    SEEN_TIME,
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
from rotting.policies._fatigue.jumps import jump_variance
from rotting.policies._fatigue.posterior import (
    Posterior,
    Row,
    add_variance,
    forget_covariances,
    learn_count,
    mean_of,
    new_row,
    refit_priors,
    regain_variance,
    use,
)
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
    set_wear_regressors,
)
from rotting.policies._fatigue.rewards import (
    POSITIVES,
    UNIT,
    are_outdated,
    as_count,
    forget_sizes,
    new_sizes,
    share_positive,
)
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    AUDIENCE,
    GROUPS,
    LEVEL,
    MARKET,
    ROW,
    SHARED,
    TERMS,
    WEAR,
    Source,
    first_posterior,
    place_term,
    term_of,
    usual_variances,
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
# The variance that each count adds to the market, so that it can move while the clock stands still.
_MARKET_DRIFT_BY_COUNT = 2e-5
# After the base has moved to the median, a third or so of the rewards lie on each side of it.
_USUAL_MARKET, _MARKET_VARIANCE_AFTER_MOVE = -1.0, 2.0
# The deviance at which a jump is believed. Markets jump often, and arms seldom.
_MARKET_JUMP, _ARM_JUMP = 6.0, 12.0
# Places in `Model.progress`: the time of the latest showing learned from, the days since the last
# refit, the sum of the counts from people who had seen the arm before, and the days of traffic.
LATEST, _DAYS_SINCE_REFIT, RETURNS, DAYS = range(4)
# The terms that do not differ by visit. `_fill_row` lists them at these same places.
_IMPERSONAL = (MARKET, AUDIENCE, LEVEL, ARM_AUDIENCE)
# An arm's usual visit is the mean of about so many. Another counts as at most e^this times worse.
_USUAL_VISITS, _LARGEST_EFFECT = 100, 3.0
_IS_WEAR = np.array([term.source is Source.DOSES for term in TERMS])


class Model(NamedTuple):
    constants: Constants
    usual_variances: Floats
    posterior: Posterior
    cells: Cells
    sizes: Floats
    market_watch: Floats
    arm_watch: Floats
    usual_visit: Floats  # By arm: what its latest visits added to the log of its mean.
    progress: Floats
    row: Row
    features: Features


def new_model(constants: Constants, arms: int) -> Model:
    return Model(
        constants=constants,
        usual_variances=usual_variances(constants),
        posterior=first_posterior(constants, arms),
        cells=new_cells(),
        sizes=new_sizes(),
        market_watch=np.zeros(2),
        arm_watch=np.zeros((arms, 2)),
        usual_visit=np.zeros(arms),
        progress=np.zeros(4),
        row=new_row(ROW + 2 + 2 * MOST_FEATURES, GROUPS),
        features=new_features(),
    )


@large_kernel
def learn_amount(
    model: Model, tally: Tally, arm: int, amount: float, visit: Visit, has_moved: bool
) -> tuple[float, float]:
    """Learn the amount's part above 0.

    Returns what was forecast for that, and how much of it was owed to an unusual visit.
    """
    if has_moved or are_outdated(model.sizes):
        _doubt_all(model, len(tally.pulls))
    posterior, constants = model.posterior, model.constants
    seen = visit.seen
    level, received = term_of(arm, LEVEL), tally.totals[RECEIVED]
    # A clock that was wrong must not stop the drift for good, so time may step back.
    days = (seen[SEEN_TIME] - model.progress[LATEST]) / DAY
    if days > 0.0 or days < -30.0:
        model.progress[LATEST] = seen[SEEN_TIME]
    if days > 0.0 and received > 1:
        add_variance(posterior, MARKET, constants.market_drift**2 * min(days, 10.0))
        model.progress[_DAYS_SINCE_REFIT] += min(days, 30.0)
        model.progress[DAYS] += min(days, 30.0)
    worn = audience_wear(tally.received[arm]) - audience_wear(tally.received[arm] - 1)
    add_variance(posterior, level, constants.drift_by_pulls**2 * worn)

    length = _fill_row(model, arm, seen, visit.context)
    unit = model.sizes[UNIT] if model.sizes[POSITIVES] > 0.0 else 0.0
    count, exposure = as_count(model.sizes, amount)
    impersonal = 0.0
    for at in _IMPERSONAL:
        impersonal += model.row.values[at] * mean_of(posterior, model.row.terms[at])
    expected = learn_count(posterior, model.row, length, count, exposure)
    if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0:
        model.progress[RETURNS] += count

    jump = jump_variance(model.market_watch, count, expected, _MARKET_JUMP)
    add_variance(posterior, MARKET, jump + _MARKET_DRIFT_BY_COUNT * count)
    add_variance(posterior, level, jump_variance(model.arm_watch[arm], count, expected, _ARM_JUMP))
    has_doubled = received >= _FIRST_REFIT and received & (received - 1) == 0
    if has_doubled or received % REFIT_EVERY == 0:
        _refit(model, len(tally.pulls))
    rate = max(expected / exposure, 1e-300)
    unusual = math.log(rate) - impersonal - model.usual_visit[arm]
    model.usual_visit[arm] += unusual / min(tally.received[arm], _USUAL_VISITS)
    return unit * rate, -unit * rate * math.expm1(min(-unusual, _LARGEST_EFFECT))


@large_kernel
def _doubt_all(model: Model, arms: int) -> None:
    """After the base or the scale has moved, what was learned is only a guess."""
    forget_sizes(model.sizes)
    forget_covariances(model.posterior)
    model.posterior.joint_mean[MARKET] = _USUAL_MARKET
    add_variance(model.posterior, MARKET, _MARKET_VARIANCE_AFTER_MOVE)
    for arm in range(arms):
        level = term_of(arm, LEVEL)
        doubt = model.constants.arm_spread**2 + min(1.0, mean_of(model.posterior, level) ** 2)
        add_variance(model.posterior, level, doubt)
    for term in range(len(model.posterior.mean)):
        regain_variance(model.posterior, term, 1.0)


@kernel
def _fill_row(model: Model, arm: int, seen: Floats, context: Floats) -> int:
    """List the showing's terms and regressors, and return how many. Counts a use of each."""
    posterior, terms, values = model.posterior, model.row.terms, model.row.values
    set_visit_regressors(values, seen, share_positive(model.sizes))
    set_arm_regressors(values, audience_wear(seen[SEEN_PULLS]))
    set_wear_regressors(values, seen[SEEN_DOSES:], posterior.joint_mean[WEAR:])
    for at in range(SHARED):
        terms[at] = at
    length = SHARED
    for at in range(SHARED, ROW):
        if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0 or not _IS_WEAR[at]:
            terms[length], values[length] = term_of(arm, at), values[at]
            length += 1
    if seen[SEEN_PLACE] >= 1.0:
        terms[length], values[length] = place_term(seen[SEEN_PLACE]), 1.0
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
    for group, variance in enumerate(model.usual_variances):
        model.row.usual[group] = variance
    set_usual_field_priors(posterior, model.row.usual, constants.context_spread**2)
    refit_priors(posterior, model.row, _USES_KEPT, min(1.0, days / _MEMORY_DAYS))
    for field in range(len(model.cells.field_uses)):
        model.cells.field_uses[field] *= _USES_KEPT
    for arm in range(arms):
        add_variance(posterior, term_of(arm, LEVEL), constants.drift_by_day**2 * days)
