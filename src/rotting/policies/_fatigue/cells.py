"""Context as terms of the regression, in tables of a fixed size.

Text gives a term for its value. A number gives a slope, and a term for the band that it falls in.
Each comes once for all arms, and once for the arm. When the table is full, the least used go.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import random_bits
from rotting._kernels.people.context import FIELD, MOST_FIELDS, NUMBER, VALUE
from rotting._kernels.steps import workspace
from rotting.policies._fatigue.posterior import ALONE, FIXED_GROUP, Posterior
from rotting.policies._fatigue.terms import CELLS, FIELD_GROUPS, FIELDS, FIRST_CELL

ALL_ARMS = NO_CELL = -1
MOST_FEATURES = 2 * MOST_FIELDS
_OFFER_FIELD = 1

_WAYS = 4  # The places in which one key may be kept.
# A field with more values than this is expected to matter less for each: it may be an id.
_FEW_VALUES = 10.0
# A number is read once so many have shown its scale, and cut at so many deviations.
_NUMBERS_FOR_A_SCALE = 10
_FURTHEST = 3.0
_COUNT, _MEAN, _VARIANCE = range(3)


class Cells(NamedTuple):
    key: Ints  # Of each cell; 0 if it is free.
    field_key: Ints  # Of each field, likewise,
    field_uses: NDArray[np.float32]
    scale: Floats  # and the count, mean and variance of its numbers.


@workspace
class Features(NamedTuple):
    """Working space: one context, as keys and values."""

    key: Ints
    value: Floats
    field: Ints


def new_cells() -> Cells:
    keys, field_keys = np.zeros(CELLS, np.int64), np.zeros(FIELDS, np.int64)
    return Cells(keys, field_keys, np.zeros(FIELDS, np.float32), np.zeros((FIELDS, 3)))


def new_features() -> Features:
    keys, fields = np.zeros((2, MOST_FEATURES), np.int64)
    return Features(keys, np.zeros(MOST_FEATURES), fields)


@kernel
def _mixed(key: int, other: int) -> int:
    """A key above 0."""
    return int(np.int64(random_bits(key, other + 1) >> np.uint64(1))) | 1


@kernel
def _first_way(key: int, places: int) -> int:
    return ((key >> 8) * _WAYS) & (places - 1)


@kernel
def _find(keys: Ints, key: int) -> int:
    first = _first_way(key, len(keys))
    for place in range(first, first + _WAYS):
        if keys[place] == key:
            return place
    return NO_CELL


@large_kernel
def read_context(cells: Cells, features: Features, context: Floats, learning: bool) -> int:
    """Fill `features`, and return their count. Only `learning` takes on a field that is new."""
    count = 0
    for at in range(min(len(context), MOST_FIELDS)):
        if context[at, FIELD] == 0.0:
            break
        name, text = int(context[at, FIELD]), int(context[at, VALUE])
        # Text, slope and band are three fields, as each matters to its own degree.
        for part in range(1) if text else range(1, 3):
            field_key = _mixed(name, part)
            field = _find(cells.field_key, field_key)
            if learning:
                field = _use_field(cells, field, field_key)
            if field == NO_CELL:
                continue
            key, value = text, 1.0
            if not text:
                scale, number = cells.scale[field], context[at, NUMBER]
                score = _standard_score(scale, number)
                if learning:
                    _learn_scale(scale, number)
                if math.isnan(score):
                    continue
                key = field_key if part == 1 else _mixed(field_key, math.floor(score + _FURTHEST))
                value = score if part == 1 else 1.0
            features.key[count], features.value[count], features.field[count] = key, value, field
            count += 1
    return count


@kernel
def read_offer(cells: Cells, features: Features, offer: int) -> None:
    """Make the set of eligible arms the first feature."""
    field = _use_field(cells, _find(cells.field_key, _OFFER_FIELD), _OFFER_FIELD)
    features.key[0], features.value[0], features.field[0] = offer, 1.0, field


@kernel
def _use_field(cells: Cells, field: int, key: int) -> int:
    if field == NO_CELL:
        field = first = _first_way(key, FIELDS)
        for other in range(first, first + _WAYS):
            if cells.field_uses[other] < cells.field_uses[field]:
                field = other
        cells.field_key[field], cells.field_uses[field] = key, 0.0
        cells.scale[field, _COUNT] = 0.0
    cells.field_uses[field] += 1.0
    return field


@kernel
def _standard_score(scale: Floats, number: float) -> float:
    """NaN while the scale is unknown."""
    if scale[_COUNT] < _NUMBERS_FOR_A_SCALE or scale[_VARIANCE] == 0.0:
        return math.nan
    score: float = (number - scale[_MEAN]) / math.sqrt(scale[_VARIANCE])
    return max(-_FURTHEST, min(_FURTHEST, score))


@kernel
def _learn_scale(scale: Floats, number: float) -> None:
    distance = number - scale[_MEAN]
    if not math.isnan(_standard_score(scale, number)):  # A wild number must not flatten the rest.
        reach = 2.0 * _FURTHEST * math.sqrt(scale[_VARIANCE])
        distance = max(-reach, min(reach, distance))
    scale[_COUNT] += 1.0
    weight = fading_weight(scale[_COUNT])
    scale[_MEAN] += weight * distance
    scale[_VARIANCE] = (1.0 - weight) * (scale[_VARIANCE] + weight * distance * distance)


@kernel
def fading_weight(count: float) -> float:
    """The weight of the latest of so many values in a mean that soon forgets a wild start."""
    return 4.0 / (count + 3.0)


@kernel
def group_of(features: Features, feature: int, arm: int) -> int:
    group: int = FIELD_GROUPS + 2 * features.field[feature] + (arm != ALL_ARMS)
    return group


@kernel
def find_cell(cells: Cells, features: Features, feature: int, arm: int) -> int:
    """The term, or NO_CELL."""
    cell = _find(cells.key, _mixed(features.key[feature], arm))
    return NO_CELL if cell == NO_CELL else FIRST_CELL + cell


@large_kernel
def claim_cell(
    cells: Cells, posterior: Posterior, features: Features, feature: int, arm: int, usual: float
) -> int:
    """The term, made if need be. NO_CELL if all its places hold terms of the joint covariance."""
    term = find_cell(cells, features, feature, arm)
    if term != NO_CELL:
        return term
    key, least = _mixed(features.key[feature], arm), math.inf
    first = FIRST_CELL + _first_way(key, CELLS)
    for other in range(first, first + _WAYS):
        if posterior.slot[other] == ALONE and posterior.uses[other] < least:
            term, least = other, posterior.uses[other]
    if term != NO_CELL:
        group = group_of(features, feature, arm)
        if cells.field_uses[features.field[feature]] == 1.0:
            posterior.prior[group] = usual
        cells.key[term - FIRST_CELL] = key
        posterior.mean[term], posterior.variance[term] = 0.0, posterior.prior[group]
        posterior.uses[term], posterior.group[term] = 0.0, group
    return term


@kernel
def set_usual_field_priors(posterior: Posterior, usual: Floats, with_few_values: float) -> None:
    for group in range(FIELD_GROUPS, len(usual)):
        usual[group] = 0.0
    for term in range(FIRST_CELL, FIRST_CELL + CELLS):
        if posterior.group[term] != FIXED_GROUP:
            usual[posterior.group[term]] += 1.0
    for group in range(FIELD_GROUPS, len(usual), 2):
        usual[group] = usual[group + 1] = with_few_values / (1.0 + usual[group] / _FEW_VALUES)
