"""Whether the regression or `wear-ucb` makes the choice.

`wear-ucb` knows nothing of the visit, and follows an arm's falls and returns far more closely. So
the regression chooses only while the visit helps to forecast rewards, and while its own forecasts
are not much the worse. Both are log likelihood ratios, bounded so that they can turn in time.
In a catalogue it always chooses, since `wear-ucb` would try every arm in turn.
"""

import math

from rotting._kernels.compiling import kernel
from rotting._kernels.people.context import FIELD
from rotting._kernels.people.record import TIMESCALES
from rotting._kernels.people.visit import SEEN_TOTALS, Visit, candidates, has_features
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.model import is_catalogue
from rotting.policies._wear_ucb.records import Struct, Structs, struct_type

CONTEST = struct_type(
    "lead",  # Of the regression's forecasts over those of `wear-ucb`.
    "help",  # Of those of `wear-ucb` with the visit's effect over those without.
    "is_unhelpful",  # The visit has lost the benefit of the doubt, and not won it back.
    "is_swamped",  # Wild rewards have left `wear-ucb` with far too large a noise.
)
# One reward moves a ratio by at most this, as it may be wild.
_LARGEST_STEP = 5.0
_SWAMPED = 1_000.0  # The noise's variance, over the square of a usual gain or cost.
_BATCH = 16  # Pulls of one arm that await their rewards.


@kernel
def _log_ratio(error: float, plain_error: float, variance: float) -> float:
    ratio = (plain_error - error) * (plain_error + error) / (2.0 * variance)
    return max(-_LARGEST_STEP, min(_LARGEST_STEP, ratio))


@kernel
def score_forecasts(
    contest: Struct,
    constants: Constants,
    error: float,
    effect: float,
    plain_error: float,
    variance: float,
) -> None:
    """`error` is the regression's, and `effect` what it says that the visit adds to a usual one."""
    lead = contest["lead"] + _log_ratio(error, plain_error, variance)
    contest["lead"] = max(2.0 * constants.least_lead, min(constants.most_lead, lead))
    helped = contest["help"] + _log_ratio(plain_error - effect, plain_error, variance)
    contest["help"] = max(constants.least_help, min(constants.most_lead, helped))
    if not constants.least_help < helped < constants.clear_help:
        contest["is_unhelpful"] = helped <= constants.least_help


@kernel
def check_noise(contest: Struct, variance: float, usual_square: float) -> None:
    contest["is_swamped"] = variance > _SWAMPED * usual_square > 0.0


@kernel
def start_afresh(contest: Struct) -> None:
    contest["lead"] = contest["help"] = contest["is_unhelpful"] = 0.0


@kernel
def regression_leads(contest: Struct, constants: Constants, is_told: bool) -> bool:
    """`is_told` says that the visit has context, features, its own arms or a returning person."""
    helps = contest["is_unhelpful"] == 0.0 and (is_told or contest["help"] > constants.clear_help)
    leads: bool = helps and contest["lead"] > constants.least_lead
    return leads or contest["is_swamped"] > 0.0


@kernel
def regression_share(
    contest: Struct, constants: Constants, visit: Visit, now: int, waiting: int, offers_vary: bool
) -> float:
    """Its share of the chances for this visit. `waiting` is the pending pulls of the pick."""
    is_told = visit.context[0, FIELD] != 0.0 or visit.seen[SEEN_TOTALS + TIMESCALES - 1] > 0.0
    is_told |= offers_vary or has_features(visit)
    if regression_leads(contest, constants, is_told) or is_catalogue(visit):
        return 1.0
    # An arm that is poor on average may suit some people, and only the regression would try it.
    # And a batch is to be spread by chances that a log can be weighed by.
    share = constants.trial_share / math.sqrt(1.0 + now / constants.trial_choices)
    return share if is_told or waiting >= _BATCH else 0.0


@kernel
def limit_trials(arms: Structs, constants: Constants, pick: int, visit: Visit) -> None:
    """Move to the pick of `wear-ucb` the chances of arms that are too far behind to suit anyone.

    If an arm suited many people much better, its rewards would vary by that much.
    """
    chances = visit.chances
    for arm in candidates(visit):
        behind, variance = arms[pick]["level"] - arms[arm]["level"], arms[arm]["variance"]
        if behind > 0.0 and variance > 0.0:
            kept = chances[arm] * variance / (variance + constants.trial_caution * behind * behind)
            chances[pick] += chances[arm] - kept
            chances[arm] = kept
