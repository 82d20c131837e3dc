"""Each candidate's expected gain or cost for one visit, and what makes it uncertain."""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.features import MOST_TRAITS
from rotting._kernels.people.recalling import trait_place
from rotting._kernels.people.record import DOSES, EXPOSURE, HALF_LIVES, KEY, TIMESCALES
from rotting._kernels.people.visit import (
    DISCOUNT,
    END_OF_LISTED,
    GAIN,
    SEEN_HARDINESS,
    SEEN_NEWNESS,
    SEEN_PLACE,
    TRAIT_PLACES,
    USUAL_GAIN,
    Visit,
    candidates,
    has_features,
)
from rotting._kernels.people.visit import WEAR as WORN
from rotting._kernels.steps import workspace
from rotting._kernels.tally import DECIDED, RECEIVED, Tally, is_eligible
from rotting.policies._fatigue.cells import (
    ALL_ARMS,
    NO_CELL,
    NO_FIELD,
    find_cell,
    find_field,
    group_of,
    mixed,
    pair_key,
)
from rotting.policies._fatigue.model import MOST_PAIRS, Model, is_established
from rotting.policies._fatigue.personal import (
    HARDINESS,
    OWN_TERMS,
    SLOW,
    TASTE,
    TRAIT_TERMS,
    set_personal_regressors,
    set_trait_regressors,
    taste_variance,
    trait_slope,
    whose_cell,
)
from rotting.policies._fatigue.posterior import ALONE, Posterior, mean_of, variance_of
from rotting.policies._fatigue.predictors import (
    MOST_PREDICTORS,
    NOVELTY,
    OWN_FIELD,
    novelty,
    read_moment,
    read_rows,
)
from rotting.policies._fatigue.regressors import (
    audience_wear,
    set_arm_regressors,
    set_visit_regressors,
    set_wear_regressors,
    wear_slope,
)
from rotting.policies._fatigue.rewards import share_positive
from rotting.policies._fatigue.terms import (
    ARM_STRENGTH,
    FIELDS,
    MAIN_FIELDS,
    OWN_RECORD,
    ROW,
    SHARED,
    WEAR,
    Source,
    place_term,
    term_of,
    terms_from,
)

# A value that is in fewer visits than this share is explored less, as little rides on it.
_COMMON_VALUE = 0.05
# A showing is never charged more than this share of its worth.
_MOST_CHARGED = 0.8
_MOST_JOINT = 48  # Of one arm's terms. The rest are taken to be independent.
# A field of the moment bears on choices once its learned prior is so many times its first.
_SHOWN_TO_MATTER = 1.2
# What a person's past with an arm or a trait adds to the log of the mean, or to the choice.
_WEAR, _TASTE, _CHARGE, _BONUS = range(4)
_USUAL, _LENGTH, _VARIANCE = range(3)

_VISIT_TERMS, _ARM_TERMS = terms_from(Source.VISIT), terms_from(Source.ARM)
_OWN_WEAR_TERMS = terms_from(Source.DOSES, range(SHARED, ROW))


@workspace
class Scores(NamedTuple):
    """Working space. The first eight are by the candidate's position."""

    score: Floats  # The log of the mean reward, less what all arms share, and with the discount.
    worth: Floats  # Where there are costs: the score as an amount.
    own_variance: Floats  # From terms outside the joint covariance.
    variance: Floats  # In all. NaN until it is asked for.
    length: Ints  # The count of the arm's terms inside it.
    slots: Ints  # [position, term]: where those terms are in it.
    values: Floats  # [position, term]: their regressors.
    fixed: Floats  # What the person's past leaves alone, and so holds for a whole slate.
    last_call: Ints
    row: Floats  # The declared regressors of the arm in hand.
    importance: Floats  # By predictor of the visit: 0 where it does not bear on an arm's own terms.
    weights: Floats  # Of the personal terms: those of arms, and then for each of an arm's traits,
    features: Ints  # with the feature that they were looked up for.
    effects: Floats  # By row of the visit's traits: NaN until it is met.
    pairs: Ints  # [field of the arms]: the count of the visit's predictors for it, and then those.


def new_scores(arms: int) -> Scores:
    score, worth, own_variance = np.zeros((3, arms))
    return Scores(
        score=score,
        worth=worth,
        own_variance=own_variance,
        variance=np.zeros(arms),
        length=np.zeros(arms, np.int64),
        slots=np.zeros((arms, _MOST_JOINT), np.int64),
        values=np.zeros((arms, _MOST_JOINT)),
        fixed=np.zeros((arms, 3)),
        last_call=np.zeros(4, np.int64),
        row=np.zeros(ROW),
        importance=np.zeros(MOST_PREDICTORS),
        weights=np.zeros((1 + MOST_TRAITS, TRAIT_TERMS)),
        features=np.zeros(MOST_TRAITS, np.int64),
        effects=np.zeros((TRAIT_PLACES, 4)),
        pairs=np.zeros((MAIN_FIELDS, 1 + MOST_PREDICTORS), np.int64),
    )


@large_kernel
def score_arms(
    model: Model, scores: Scores, tally: Tally, visit: Visit, unit: float, part: int
) -> None:
    """Score the eligible arms, and write their forecasts. `part` is GAIN or COST."""
    cells, found, constants = model.cells, model.found.visit, model.constants
    given = read_rows(cells, found, visit.context, 0.0)
    count = read_moment(cells, found, given, visit.seen, 0.0)
    shared = math.log(max(unit, 1e-300)) + _shared_part(model, scores, visit, given, count)
    keenness = scores.row[OWN_RECORD] * model.posterior.joint_mean[OWN_RECORD]
    if has_features(visit):
        for place in range(TRAIT_PLACES):
            scores.effects[place, _WEAR] = math.nan
        for number in range(MOST_TRAITS):
            scores.features[number] = 0
        for field in range(MAIN_FIELDS):
            scores.pairs[field, 0] = -1
    _look_up_weights(model, OWN_FIELD, scores.weights[0, :OWN_TERMS])
    is_same_slate = _goes_on_with_slate(scores, tally, visit)
    for at, arm in enumerate(candidates(visit)):
        if not is_eligible(tally, arm):
            continue
        fixed = scores.fixed[at]
        if not is_same_slate:
            fixed[_USUAL] = _own_part(model, scores, tally, visit, at, arm, count)
            if has_features(visit):
                fixed[_USUAL] += _features_part(
                    model, scores, visit.arms.features[arm], at, given, count
                )
            fixed[_LENGTH], fixed[_VARIANCE] = scores.length[at], scores.own_variance[at]
        usual, scores.length[at], scores.own_variance[at] = (
            fixed[_USUAL],
            fixed[_LENGTH],
            fixed[_VARIANCE],
        )
        wear = taste = charge = bonus = 0.0
        if not is_same_slate or visit.doses[arm, TIMESCALES - 1] > 0.0:
            scores.variance[at] = math.nan
        if visit.doses[arm, TIMESCALES - 1] > 0.0:
            wear, taste, charge, bonus = _with_arm(model, scores, visit, at, arm)
        visit.forecasts[arm, WORN] = scores.row[ARM_STRENGTH] if wear else 0.0
        if has_features(visit):
            for number, trait in enumerate(visit.arms.traits[arm]):
                place = trait_place(visit, trait[0])
                if visit.traits[place, KEY] != 0.0:
                    effect = scores.effects[place]
                    if math.isnan(effect[_WEAR]):
                        _with_trait(model, scores, number, visit.traits[place], trait[1], effect)
                    wear, taste = wear + effect[_WEAR], taste + effect[_TASTE]
                    charge, bonus = charge + effect[_CHARGE], bonus + effect[_BONUS]
        charge = max(-_MOST_CHARGED, min(_MOST_CHARGED, constants.charge * charge))
        discount = math.log(1.0 - charge) if charge else 0.0
        if part == GAIN:
            discount += constants.taste_bonus * bonus - visit.handicaps[arm]
            visit.forecasts[arm, DISCOUNT] = discount
        scores.score[at] = usual + wear + taste + discount
        visit.forecasts[arm, part] = min(shared + usual + wear + taste, 100.0)
        visit.forecasts[arm, USUAL_GAIN + part] = min(shared + usual + wear - keenness, 100.0)
        scores.worth[at] = shared + scores.score[at]


@kernel
def _goes_on_with_slate(scores: Scores, tally: Tally, visit: Visit) -> bool:
    """Whether the last call was for the place above, with nothing learned or listed anew since."""
    last, listed = scores.last_call, visit.marks[END_OF_LISTED]
    decided, received = tally.totals[DECIDED], tally.totals[RECEIVED]
    place = int(visit.seen[SEEN_PLACE])
    is_next = (last[0], last[1], last[2], last[3]) == (decided - 1, place - 1, received, listed)
    last[0], last[1], last[2], last[3] = decided, place, received, listed
    goes_on: bool = is_next and place >= 1
    return goes_on


@kernel
def _shared_part(model: Model, scores: Scores, visit: Visit, given: int, count: int) -> float:
    """What the visit adds for every arm. It also finds how much each predictor matters."""
    posterior, cells, found, seen = model.posterior, model.cells, model.found.visit, visit.seen
    set_visit_regressors(scores.row, seen, share_positive(model.sizes))
    total = mean_of(posterior, place_term(seen[SEEN_PLACE])) if seen[SEEN_PLACE] >= 1.0 else 0.0
    for at in _VISIT_TERMS:
        total += scores.row[at] * posterior.joint_mean[at]
    for shape in range(3 if seen[SEEN_NEWNESS] else 0):
        total += novelty(seen[SEEN_NEWNESS], shape) * _weight(model, NOVELTY + shape, ALL_ARMS)
    for at in range(count):
        term, field = find_cell(cells, found.key[at], ALL_ARMS), found.field[at]
        uses = 0.0 if term == NO_CELL else posterior.uses[term]
        scores.importance[at] = min(1.0, uses / (_COMMON_VALUE * cells.field_uses[field]))
        if at >= given and not _is_shown_to_matter(model, field):
            scores.importance[at] = 0.0
        if term != NO_CELL:
            total += found.value[at] * mean_of(posterior, term)
    return total


@kernel
def _is_shown_to_matter(model: Model, field: int) -> bool:
    first = model.constants.moment_breadth * model.constants.context_spread**2
    matters: bool = model.posterior.prior[group_of(field, 0)] > _SHOWN_TO_MATTER * first
    return matters


@kernel
def _own_part(
    model: Model, scores: Scores, tally: Tally, visit: Visit, at: int, arm: int, count: int
) -> float:
    posterior, found, total = model.posterior, model.found.visit, 0.0
    scores.length[at], scores.own_variance[at] = 0, 0.0
    set_arm_regressors(scores.row, audience_wear(tally.pulls[arm]))
    for place in _ARM_TERMS:
        total += _add_term(posterior, scores, at, term_of(arm, place), scores.row[place], 1.0)
    for other in range(count if is_established(tally, visit, arm) else 0):
        importance = scores.importance[other]
        if importance > 0.0:
            key, field, value = found.key[other], found.field[other], found.value[other]
            total += _add_cell(
                model, scores, at, key, field, visit.arms.tags[arm], value, importance
            )
    return total


@kernel
def _features_part(
    model: Model, scores: Scores, features: Floats, at: int, given: int, count: int
) -> float:
    cells, own, found, total = model.cells, model.found.arm, model.found.visit, 0.0
    for number in range(read_rows(cells, own, features, 0.0)):
        key, field, value = own.key[number], own.field[number], own.value[number]
        total += _add_cell(model, scores, at, key, field, ALL_ARMS, value, 1.0)
        pairs = scores.pairs[field]
        if pairs[0] < 0:
            pairs[0] = 0
            for other in range(count):
                pair = find_field(
                    cells, pair_key(cells.field_key[field], cells.field_key[found.field[other]])
                )
                if pair != NO_FIELD and (other < given or _is_shown_to_matter(model, pair)):
                    pairs[0] += 1
                    pairs[pairs[0]] = other * FIELDS + pair
        for listed in range(pairs[0] if (number + 1) * count <= MOST_PAIRS else 0):
            other, pair = divmod(pairs[1 + listed], FIELDS)
            both, importance = mixed(key, found.key[other]), scores.importance[other]
            total += _add_cell(
                model, scores, at, both, pair, 0, value * found.value[other], importance
            )
    return total


@kernel
def _with_arm(
    model: Model, scores: Scores, visit: Visit, at: int, arm: int
) -> tuple[float, float, float, float]:
    """The wear, taste, charge and bonus from the person's showings of the arm."""
    posterior, row, values = model.posterior, scores.row, model.found.personal
    doses, weights, wear, charge = visit.doses[arm], scores.weights[0], 0.0, 0.0
    set_wear_regressors(row, doses, posterior.joint_mean[WEAR:])
    # The shared wear is not explored for, as people's doses vary enough to settle it.
    wear += row[ARM_STRENGTH]
    for place in _OWN_WEAR_TERMS:
        wear += _add_term(posterior, scores, at, term_of(arm, place), row[place], 1.0)
    surprise, exposure = visit.tastes[arm, 0], visit.tastes[arm, 1]
    set_personal_regressors(values, visit.rest[arm], doses[0], surprise, exposure)
    spared = weights[HARDINESS] * visit.seen[SEEN_HARDINESS]
    for timescale in range(TIMESCALES):
        slope = wear_slope(posterior, arm, timescale, doses[timescale])
        charge += (1.0 + spared) * _charge(model, slope, timescale, doses[timescale])
    taste = _weighed(weights, values, TASTE, SLOW) + spared * row[ARM_STRENGTH]
    return wear + _weighed(weights, values, 0, TASTE), taste, charge, _bonus(weights, exposure)


@kernel
def _with_trait(
    model: Model, scores: Scores, number: int, entry: Floats, feature: int, effect: Floats
) -> None:
    """The same, from their showings of all the arms that have a trait."""
    values, weights = model.found.personal, scores.weights[1 + number]
    if scores.features[number] != feature:  # Most arms have their features in the same order.
        scores.features[number] = feature
        _look_up_weights(model, mixed(feature, 0), weights)
    set_trait_regressors(values, entry)
    effect[_WEAR] = _weighed(weights, values, 0, TASTE) + _weighed(
        weights, values, SLOW, TRAIT_TERMS
    )
    effect[_TASTE], effect[_CHARGE] = _weighed(weights, values, TASTE, SLOW), 0.0
    effect[_BONUS] = _bonus(weights, entry[EXPOSURE])
    for timescale in range(TIMESCALES):
        dose = entry[DOSES + timescale]
        effect[_CHARGE] += _charge(model, trait_slope(weights, timescale, dose), timescale, dose)


@kernel
def _charge(model: Model, slope: float, timescale: int, dose: float) -> float:
    """The share of a showing's worth that it takes from the person's later ones.

    For a steady visitor, the showings to come, faded by their distance, add up to the dose of
    those past. Each loses the slope of the wear at that dose.
    """
    return -slope * dose / (1.0 + HALF_LIVES[timescale] / model.constants.foresight)


@kernel
def _bonus(weights: Floats, exposure: float) -> float:
    """The deviation of the person's taste for this, less that for what they have not seen."""
    variance = taste_variance(weights)
    return math.sqrt(variance / (1.0 + variance * exposure)) - math.sqrt(variance)


@kernel
def _weighed(weights: Floats, values: Floats, first: int, end: int) -> float:
    total = 0.0
    for at in range(first, end):
        total += weights[at] * values[at]
    return total


@kernel
def _look_up_weights(model: Model, key: int, weights: Floats) -> None:
    for at in range(len(weights)):
        weights[at] = _weight(model, key + at, whose_cell(at))


@kernel
def _weight(model: Model, key: int, whose: int) -> float:
    term = find_cell(model.cells, key, whose)
    return 0.0 if term == NO_CELL else mean_of(model.posterior, term)


@kernel
def _add_cell(
    model: Model,
    scores: Scores,
    at: int,
    key: int,
    field: int,
    whose: int,
    value: float,
    importance: float,
) -> float:
    term = find_cell(model.cells, key, whose)
    if term != NO_CELL:
        return _add_term(model.posterior, scores, at, term, value, importance)
    prior = model.posterior.prior[group_of(field, whose)]
    scores.own_variance[at] += importance * value * value * prior
    return 0.0


@kernel
def _add_term(
    posterior: Posterior, scores: Scores, at: int, term: int, value: float, importance: float
) -> float:
    """What it adds to the log of the mean. Notes how uncertain that is."""
    slot, length = posterior.slot[term], scores.length[at]
    if slot == ALONE or length == _MOST_JOINT:
        scores.own_variance[at] += importance * value * value * variance_of(posterior, term)
    elif value != 0.0:
        scores.slots[at, length], scores.values[at, length] = slot, value
        scores.length[at] += 1
    return value * mean_of(posterior, term)
