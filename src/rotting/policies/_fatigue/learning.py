"""How one of `fatigue`'s two regressions learns from a gain, or from a cost."""

import math

import numpy as np

from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.context import FIELD
from rotting._kernels.people.record import DAY, TIMESCALES
from rotting._kernels.people.visit import (
    SEEN_DOSES,
    SEEN_OFFER,
    SEEN_TIME,
    Visit,
    has_features,
)
from rotting._kernels.tally import RECEIVED, Tally
from rotting.policies._fatigue.cells import set_usual_field_priors
from rotting.policies._fatigue.jumps import jump_variance
from rotting.policies._fatigue.model import (
    CONTEXTS,
    DAYS,
    DAYS_SINCE_REFIT,
    IN_CATALOGUE,
    LATEST,
    RETURNS,
    Model,
    is_catalogue,
    note_offer,
)
from rotting.policies._fatigue.posterior import (
    add_variance,
    forget_covariances,
    learn_count,
    mean_of,
    refit_priors,
    regain_variance,
)
from rotting.policies._fatigue.regressors import (
    audience_wear,
)
from rotting.policies._fatigue.rewards import (
    POSITIVES,
    UNIT,
    are_outdated,
    as_count,
    forget_sizes,
)
from rotting.policies._fatigue.rows import fill_row
from rotting.policies._fatigue.terms import (
    ARM_AUDIENCE,
    AUDIENCE,
    FIELD_GROUPS,
    LEVEL,
    MARKET,
    RAMPS,
    SHARED,
    TERMS,
    WEAR,
    term_of,
)

# Priors are refitted after so many rewards, and before that each time the rewards double.
REFIT_EVERY = 1024
_FIRST_REFIT = 64
_MANY_ARMS = 16_384  # A refit reads every arm's terms, so with more they are further apart.
# Uses halve over some 70,000 rewards, so that what is busy now holds the joint covariance.
_USES_KEPT = 0.99
# What is known of wear and context fades over about so many days.
_MEMORY_DAYS = 2_000.0
# The variance that each count adds to the market, so that it can move while the clock stands still.
_MARKET_DRIFT_BY_COUNT = 2e-5
# After the base has moved to the median, a third or so of the rewards lie on each side of it.
_USUAL_MARKET, _MARKET_VARIANCE_AFTER_MOVE = -1.0, 2.0
_WILDEST_LEVEL = 25.0  # The variance of a level that was learned from a burst of wild amounts.
# The deviance at which a jump is believed. Markets jump often, and arms seldom.
_MARKET_JUMP, _ARM_JUMP = 6.0, 12.0
# The terms that do not differ by visit. `fill_row` lists them at these same places.
_IMPERSONAL = (MARKET, AUDIENCE, LEVEL, ARM_AUDIENCE)
# An arm's usual visit is the mean of about so many. Another counts as at most e^this times worse.
_USUAL_VISITS, _LARGEST_EFFECT = 100, 3.0


_IS_SHARED_WEAR = np.isin(np.arange(FIELD_GROUPS), [term.group for term in TERMS[WEAR:SHARED]])


@large_kernel
def learn_amount(
    model: Model, tally: Tally, arm: int, amount: float, visit: Visit, has_moved: bool
) -> tuple[float, float]:
    """Learn the amount's part above 0.

    Returns what was forecast for that, and how much of it was owed to an unusual visit.
    """
    if has_moved or are_outdated(model.sizes):
        _doubt_all(model, len(tally.pulls), 1.0 if has_moved else _WILDEST_LEVEL)
    posterior, constants = model.posterior, model.constants
    seen = visit.seen
    level, received = term_of(arm, LEVEL), tally.totals[RECEIVED]
    # A clock that was wrong must not stop the drift for good, so time may step back.
    days = (seen[SEEN_TIME] - model.progress[LATEST]) / DAY
    if days > 0.0 or days < -30.0:
        model.progress[LATEST] = seen[SEEN_TIME]
    if days > 0.0 and received > 1:
        add_variance(posterior, MARKET, constants.market_drift**2 * min(days, 10.0))
        model.progress[DAYS_SINCE_REFIT] += min(days, 30.0)
        model.progress[DAYS] += min(days, 30.0)
    worn = audience_wear(tally.received[arm]) - audience_wear(tally.received[arm] - 1)
    add_variance(posterior, level, constants.drift_by_pulls**2 * worn)

    length = fill_row(model, tally, arm, visit)
    model.progress[CONTEXTS] += visit.context[0, FIELD] != 0.0 or has_features(visit)
    note_offer(model, seen[SEEN_OFFER])
    model.progress[IN_CATALOGUE] = is_catalogue(visit)
    unit = model.sizes[UNIT] if model.sizes[POSITIVES] > 0.0 else 0.0
    count, exposure = as_count(model.sizes, amount)
    impersonal = 0.0
    for at in _IMPERSONAL:
        impersonal += model.row.values[at] * mean_of(posterior, model.row.terms[at])
    expected = learn_count(posterior, model.row, length, count, exposure)
    if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0:
        model.progress[RETURNS] += count
        for ramp in range(RAMPS if count else 0):
            model.usual_ramps[ramp] += count * model.row.values[WEAR + ramp]

    jump = jump_variance(model.market_watch, count, expected, _MARKET_JUMP)
    add_variance(posterior, MARKET, jump + _MARKET_DRIFT_BY_COUNT * count)
    add_variance(posterior, level, jump_variance(model.arm_watch[arm], count, expected, _ARM_JUMP))
    has_doubled = received >= _FIRST_REFIT and received & (received - 1) == 0
    if has_doubled or received % (REFIT_EVERY * (1 + len(tally.pulls) // _MANY_ARMS)) == 0:
        _refit(model, len(tally.pulls))
    rate = max(expected / exposure, 1e-300)
    unusual = math.log(rate) - impersonal - model.usual_visit[arm]
    model.usual_visit[arm] += unusual / min(tally.received[arm], _USUAL_VISITS)
    return unit * rate, -unit * rate * math.expm1(min(-unusual, _LARGEST_EFFECT))


@large_kernel
def _doubt_all(model: Model, arms: int, most_doubt: float) -> None:
    """After the base or the scale has moved, what was learned is only a guess."""
    forget_sizes(model.sizes)
    forget_covariances(model.posterior)
    model.posterior.joint_mean[MARKET] = _USUAL_MARKET
    add_variance(model.posterior, MARKET, _MARKET_VARIANCE_AFTER_MOVE)
    for arm in range(arms):
        level = term_of(arm, LEVEL)
        doubt = model.constants.arm_spread**2 + min(
            most_doubt, mean_of(model.posterior, level) ** 2
        )
        add_variance(model.posterior, level, doubt)
    for term in range(len(model.posterior.mean)):
        regain_variance(model.posterior, term, 1.0)


@large_kernel
def _refit(model: Model, arms: int) -> None:
    posterior, constants, days = model.posterior, model.constants, model.progress[DAYS_SINCE_REFIT]
    model.progress[DAYS_SINCE_REFIT] = 0.0
    # What has not shown itself after many rewards is likely not there, so its prior may shrink.
    plausible = min(1.0, _plausible_wear(model) / constants.notable_wear)
    doubt = max(constants.least_doubt, plausible * plausible)
    for group, variance in enumerate(model.usual_variances):
        model.row.usual[group] = variance * (doubt if _IS_SHARED_WEAR[group] else 1.0)
    doubt = 1.0 / (1.0 + model.sizes[POSITIVES] / constants.field_patience)
    usual = max(constants.least_doubt, doubt) * constants.context_spread**2
    set_usual_field_priors(model.cells, posterior, model.row.usual, usual)
    refit_priors(posterior, model.row, _USES_KEPT, min(1.0, days / _MEMORY_DAYS))
    for field in range(len(model.cells.field_uses)):
        model.cells.field_uses[field] *= _USES_KEPT
    for arm in range(arms):
        add_variance(posterior, term_of(arm, LEVEL), constants.drift_by_day**2 * days)


@kernel
def _plausible_wear(model: Model) -> float:
    """How large the shared wear may yet be, at the doses that people have had."""
    if model.progress[RETURNS] == 0.0:
        return math.inf
    usual, posterior, mean, variance = model.usual_ramps, model.posterior, 0.0, 0.0
    for ramp in range(RAMPS):
        mean += usual[ramp] * posterior.joint_mean[WEAR + ramp]
        for other in range(RAMPS):
            variance += usual[ramp] * usual[other] * posterior.covariance[WEAR + ramp, WEAR + other]
    size: float = (abs(mean) + math.sqrt(max(0.0, variance))) / model.progress[RETURNS]
    return size
