"""All the terms of one showing and their regressors, for learning. Cells are made as needed."""

import math

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import KEY, TIMESCALES
from rotting._kernels.people.visit import (
    SEEN,
    SEEN_DOSES,
    SEEN_EXPOSURE,
    SEEN_HARDINESS,
    SEEN_NEWNESS,
    SEEN_OFFER,
    SEEN_PLACE,
    SEEN_PULLS,
    SEEN_REST,
    SEEN_SURPRISE,
    TRAIT,
    TRAIT_FEATURE,
    Visit,
    has_features,
)
from rotting._kernels.tally import Tally
from rotting.policies._fatigue.cells import (
    ALL_ARMS,
    NO_CELL,
    find_cell,
    group_of,
    mixed,
    new_cell,
    pair_key,
    start_field,
    use_field,
)
from rotting.policies._fatigue.model import MOST_PAIRS, Model, is_catalogue, is_established
from rotting.policies._fatigue.personal import (
    HARDINESS,
    OWN_TERMS,
    SLATE_TERMS,
    TRAIT_TERMS,
    set_personal_regressors,
    set_trait_regressors,
    whose_cell,
)
from rotting.policies._fatigue.posterior import FIXED_GROUP, use
from rotting.policies._fatigue.predictors import (
    HOUR,
    ITEM_FIELD,
    NOVELTY,
    OFFER_FIELD,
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
)
from rotting.policies._fatigue.rewards import share_positive
from rotting.policies._fatigue.terms import (
    ARM_STRENGTH,
    IS_WEAR,
    LEVEL,
    ROW,
    SHARED,
    WEAR,
    place_term,
    term_of,
)

# A cell joins the joint covariance once it has had so many uses, and this share of its field's.
_USES_TO_JOIN = 4.0
_SHARE_TO_JOIN, _SHARE_FOR_ALL_ARMS, _NEVER = 0.001, 0.01, math.inf


@kernel
def fill_row(model: Model, tally: Tally, arm: int, visit: Visit) -> int:
    """List them in `model.row`, and return how many. Counts a use of each."""
    cells, constants, found, seen = model.cells, model.constants, model.found.visit, visit.seen
    has_own, tag = is_established(tally, visit, arm), visit.arms.tags[arm]
    length = _add_declared(model, arm, seen, has_own)
    if seen[SEEN_OFFER] != 0.0:
        # An arm that is open only to keen people must not get the credit for their keenness.
        key, field = int(seen[SEEN_OFFER]), use_field(cells, OFFER_FIELD, 1.0)
        length = _add_cell(model, length, key, field, ALL_ARMS, 1.0, _SHARE_FOR_ALL_ARMS)
    given = read_rows(cells, found, visit.context, 1.0)
    count = read_moment(cells, found, given, seen, constants.moment_breadth)
    for at in range(count):
        key, field, value = found.key[at], found.field[at], found.value[at]
        # Most terms of the moment come to nothing, and the covariance would make them dear.
        is_main = at < given or cells.field_key[field] == HOUR
        share = _SHARE_FOR_ALL_ARMS if is_main else _NEVER
        length = _add_cell(model, length, key, field, ALL_ARMS, value, share)
        if has_own:
            share = _SHARE_TO_JOIN if at < given else _NEVER
            length = _add_cell(model, length, key, field, tag, value, share)
    if has_features(visit):
        length = _add_features(model, length, visit.arms.features[arm], given, count)
        if is_catalogue(visit):
            _pool_level(model, arm)
    return _add_personal(model, length, seen)


@kernel
def _add_declared(model: Model, arm: int, seen: Floats, is_established: bool) -> int:
    posterior, terms, values = model.posterior, model.row.terms, model.row.values
    set_visit_regressors(values, seen, share_positive(model.sizes))
    set_arm_regressors(values, audience_wear(seen[SEEN_PULLS]))
    set_wear_regressors(values, seen[SEEN_DOSES:], posterior.joint_mean[WEAR:])
    model.found.personal[HARDINESS] = values[ARM_STRENGTH] * seen[SEEN_HARDINESS]
    for at in range(SHARED):
        terms[at] = at
    length = SHARED
    for at in range(SHARED, ROW):
        if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0 or not IS_WEAR[at]:
            terms[length], values[length] = term_of(arm, at), values[at]
            use(posterior, terms[length], 1.0 if is_established else _NEVER)
            length += 1
    if seen[SEEN_PLACE] >= 1.0:
        terms[length], values[length] = place_term(seen[SEEN_PLACE]), 1.0
        use(posterior, terms[length], 1.0)
        length += 1
    return length


@kernel
def _add_features(model: Model, length: int, features: Floats, given: int, count: int) -> int:
    """Each of the arm's predictors, alone and with each of the visit's."""
    cells, constants, own, found = model.cells, model.constants, model.found.arm, model.found.visit
    for at in range(read_rows(cells, own, features, constants.feature_breadth)):
        key, field, value = own.key[at], own.field[at], own.value[at]
        length = _add_cell(model, length, key, field, ALL_ARMS, value, _SHARE_FOR_ALL_ARMS)
        field_key = cells.field_key[field]
        for other in range(count if (at + 1) * count <= MOST_PAIRS else 0):
            breadth = constants.pair_breadth if other < given else constants.moment_breadth
            pair = use_field(
                cells, pair_key(field_key, cells.field_key[found.field[other]]), breadth
            )
            share = _SHARE_FOR_ALL_ARMS if other < given else _NEVER
            both = mixed(key, found.key[other])
            length = _add_cell(model, length, both, pair, 0, value * found.value[other], share)
    return length


@kernel
def _pool_level(model: Model, arm: int) -> None:
    """How far a catalogue's arms differ from those like them is learned."""
    posterior, level = model.posterior, term_of(arm, LEVEL)
    field = use_field(model.cells, ITEM_FIELD, model.constants.item_breadth)
    start_field(model.cells, posterior, field, model.constants.context_spread**2)
    if posterior.uses[level] == 1.0 and posterior.group[level] == FIXED_GROUP:
        posterior.group[level] = group = group_of(field, ALL_ARMS)
        posterior.variance[level] = posterior.prior[group]


@kernel
def _add_personal(model: Model, length: int, seen: Floats) -> int:
    cells, values, breadth = model.cells, model.found.personal, model.constants.personal_breadth
    for first in range(SEEN - TRAIT, len(seen), TRAIT):
        if first < SEEN:
            key, terms = OWN_FIELD, OWN_TERMS if seen[SEEN_DOSES + TIMESCALES - 1] > 0.0 else 0
            set_personal_regressors(
                values, seen[SEEN_REST], seen[SEEN_DOSES], seen[SEEN_SURPRISE], seen[SEEN_EXPOSURE]
            )
        else:
            key = mixed(int(seen[first + TRAIT_FEATURE]), 0)
            terms = TRAIT_TERMS if seen[first + KEY] < 0.0 else 0
            set_trait_regressors(values, seen[first:])
        field = use_field(cells, key, breadth) if terms else 0
        for at in range(terms):
            if values[at] != 0.0:
                length = _add_cell(model, length, key + at, field, whose_cell(at), values[at], 0.0)
                if first >= SEEN and at < SLATE_TERMS:
                    _fix_prior(model, find_cell(cells, key + at, whose_cell(at)))
    if seen[SEEN_NEWNESS] > 0.0:
        # A first week's interest fades with the days, not with the doses, and is not wear.
        field = use_field(cells, NOVELTY, 1.0)
        for shape in range(3):
            value = novelty(seen[SEEN_NEWNESS], shape)
            if value != 0.0:
                length = _add_cell(model, length, NOVELTY + shape, field, ALL_ARMS, value, 0.0)
    return length


@kernel
def _fix_prior(model: Model, term: int) -> None:
    """A learned one could run away: repeats that begin badly are avoided, and never set right."""
    if term != NO_CELL and model.posterior.group[term] != FIXED_GROUP:
        model.posterior.group[term] = FIXED_GROUP
        model.posterior.variance[term] = model.constants.slate_spread**2


@kernel
def _add_cell(
    model: Model, length: int, key: int, field: int, whose: int, value: float, share: float
) -> int:
    """`share` is that of its field's uses which it needs to join the covariance."""
    term = find_cell(model.cells, key, whose)
    if term == NO_CELL:
        usual = model.constants.context_spread**2
        term = new_cell(model.cells, model.posterior, key, field, whose, usual)
    if term == NO_CELL:
        return length
    use(model.posterior, term, _USES_TO_JOIN + share * model.cells.field_uses[field])
    model.row.terms[length], model.row.values[length] = term, value
    return length + 1
