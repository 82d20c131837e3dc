"""What one of `fatigue`'s two regressions keeps."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.features import MOST_TRAITS
from rotting._kernels.people.visit import Visit, has_features
from rotting._kernels.steps import workspace
from rotting._kernels.tally import Tally
from rotting.policies._fatigue.cells import Cells, new_cells
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.personal import TRAIT_TERMS
from rotting.policies._fatigue.posterior import Posterior, Row, new_row
from rotting.policies._fatigue.predictors import MOST_PREDICTORS, Predictors, new_predictors
from rotting.policies._fatigue.rewards import new_sizes
from rotting.policies._fatigue.terms import GROUPS, RAMPS, ROW, first_posterior, usual_variances

# Places in `Model.progress`: the time of the latest showing learned from, the days since the last
# refit, the sum of the counts from people who had seen the arm before, the days of traffic, the
# showings with a context or features, and whether the arms were a catalogue at the latest.
LATEST, DAYS_SINCE_REFIT, RETURNS, DAYS, CONTEXTS, IN_CATALOGUE = range(6)
# Then the latest set of eligible arms, and a fading count of its changes.
_OFFER, _OFFER_CHANGES, PROGRESS = 6, 7, 8
_OFFERS_KEPT, _MANY_OFFERS = 0.9995, 5.0
# Of the pairs of a predictor of the arm and one of the visit, the first so many have terms.
MOST_PAIRS = 400
# More arms than this are a catalogue, in which an arm has terms for contexts only after so many
# rewards. Most never get that far, and would crowd out those that do.
FEW_ARMS, _REWARDS_TO_ESTABLISH = 32, 200


@workspace
class Regressors(NamedTuple):
    """Working space."""

    visit: Predictors
    arm: Predictors
    personal: Floats


class Model(NamedTuple):
    constants: Constants
    usual_variances: Floats
    posterior: Posterior
    cells: Cells
    sizes: Floats
    market_watch: Floats
    arm_watch: Floats
    usual_visit: Floats  # By arm: what its latest visits added to the log of its mean.
    usual_ramps: Floats  # The sums of the shared wear's regressors over the counts of RETURNS.
    progress: Floats
    row: Row
    found: Regressors


def new_model(constants: Constants, arms: int) -> Model:
    longest_row = ROW + 8 + 3 * MOST_PREDICTORS + MOST_PAIRS + (1 + MOST_TRAITS) * TRAIT_TERMS
    return Model(
        constants=constants,
        usual_variances=usual_variances(constants),
        posterior=first_posterior(constants, arms),
        cells=new_cells(),
        sizes=new_sizes(),
        market_watch=np.zeros(2),
        arm_watch=np.zeros((arms, 2)),
        usual_visit=np.zeros(arms),
        usual_ramps=np.zeros(RAMPS),
        progress=np.zeros(PROGRESS),
        row=new_row(longest_row, GROUPS),
        found=Regressors(new_predictors(), new_predictors(), np.zeros(TRAIT_TERMS)),
    )


@kernel
def note_offer(model: Model, offer: float) -> None:
    changes = _OFFERS_KEPT * model.progress[_OFFER_CHANGES] + (offer != model.progress[_OFFER])
    model.progress[_OFFER], model.progress[_OFFER_CHANGES] = offer, changes


@kernel
def offers_vary(model: Model) -> bool:
    """The eligible arms then tell of who is looking, as a context does."""
    vary: bool = model.progress[_OFFER_CHANGES] > _MANY_OFFERS
    return vary


@kernel
def is_catalogue(visit: Visit) -> bool:
    return len(visit.chances) > FEW_ARMS and has_features(visit)


@kernel
def is_established(tally: Tally, visit: Visit, arm: int) -> bool:
    established: bool = not is_catalogue(visit) or tally.received[arm] >= _REWARDS_TO_ESTABLISH
    return established
