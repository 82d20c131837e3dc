"""Terms that are made as they are met, in tables of a fixed size. When full, the least used go.

A *cell* is one such term. The cells of a *field*, such as the devices, share two learned priors:
one for those of all arms, and one for those of a single arm.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import random_bits
from rotting.policies._fatigue.posterior import ALONE, FIXED_GROUP, Posterior
from rotting.policies._fatigue.terms import (
    CELLS,
    FIELD_GROUPS,
    FIELDS,
    FIRST_CELL,
    MAIN_FIELDS,
    PAIR_FIELDS,
)

ALL_ARMS = NO_CELL = NO_FIELD = -1
COUNT, MEAN, VARIANCE = range(3)

# The places in which one key may be kept. Fields are all in use at once, so they need more.
_WAYS, _FIELD_WAYS = 4, 32
# A field with more values than this is expected to matter less for each: it may be an id.
_FEW_VALUES = 10.0


class Cells(NamedTuple):
    key: Ints  # Of each cell; 0 if it is free.
    field_key: Ints  # Of each field, likewise,
    field_uses: NDArray[np.float32]
    breadth: NDArray[np.float32]  # its usual variance over a context's, below 0 until it has cells,
    scale: Floats  # and the count, mean and variance of its numbers.


def new_cells() -> Cells:
    keys, field_keys = np.zeros(CELLS, np.int64), np.zeros(FIELDS, np.int64)
    uses, breadth = np.zeros(FIELDS, np.float32), np.ones(FIELDS, np.float32)
    return Cells(keys, field_keys, uses, breadth, np.zeros((FIELDS, 3)))


@kernel
def mixed(key: int, other: int) -> int:
    """A key above 0."""
    return int(np.int64(random_bits(key, other + 1) >> np.uint64(1))) | 1


@kernel
def _first_way(key: int, places: int) -> int:
    return ((key >> 8) * _WAYS) & (places - 1)


@kernel
def _find(keys: Ints, key: int) -> int:
    first = _first_way(key, len(keys))
    for place in range(first, first + _WAYS):
        if keys[np.uint64(place)] == key:
            return place
    return NO_CELL


@kernel
def pair_key(key: int, other: int) -> int:
    """Of the field for the pairs of two fields. It is below 0."""
    return -mixed(key, other)


@kernel
def _field_place(key: int, way: int) -> int:
    if key < 0:
        return MAIN_FIELDS + ((_first_way(key, PAIR_FIELDS) + way) & (PAIR_FIELDS - 1))
    return (_first_way(key, MAIN_FIELDS) + way) & (MAIN_FIELDS - 1)


@kernel
def find_field(cells: Cells, key: int) -> int:
    for way in range(_FIELD_WAYS):
        place = _field_place(key, way)
        if cells.field_key[place] == key:
            return place
        if cells.field_key[place] == 0:  # Places fill in order, and are never emptied.
            break
    return NO_FIELD


@large_kernel
def use_field(cells: Cells, key: int, breadth: float) -> int:
    """Count a use of the field, which is made if need be."""
    field = find_field(cells, key)
    if field == NO_FIELD:
        field = _field_place(key, 0)
        for way in range(_FIELD_WAYS):
            if cells.field_uses[_field_place(key, way)] < cells.field_uses[field]:
                field = _field_place(key, way)
        cells.field_key[field], cells.field_uses[field] = key, 0.0
        cells.breadth[field], cells.scale[field, COUNT] = -breadth, 0.0
    cells.field_uses[field] += 1.0
    return field


@kernel
def group_of(field: int, whose: int) -> int:
    return FIELD_GROUPS + 2 * field + (whose != ALL_ARMS)


@kernel
def find_cell(cells: Cells, key: int, whose: int) -> int:
    """The term, or NO_CELL. `whose` is an arm's tag, or ALL_ARMS."""
    cell = _find(cells.key, mixed(key, whose))
    return NO_CELL if cell == NO_CELL else FIRST_CELL + cell


@kernel
def start_field(cells: Cells, posterior: Posterior, field: int, usual: float) -> None:
    """Give a field that is new its priors."""
    if cells.breadth[field] < 0.0:
        cells.breadth[field] = -cells.breadth[field]
        for whose in (ALL_ARMS, 0):
            posterior.prior[group_of(field, whose)] = usual * cells.breadth[field]


@large_kernel
def new_cell(
    cells: Cells, posterior: Posterior, key: int, field: int, whose: int, usual: float
) -> int:
    """NO_CELL if all its places hold terms of the joint covariance."""
    key, least, term = mixed(key, whose), math.inf, NO_CELL
    first = FIRST_CELL + _first_way(key, CELLS)
    for other in range(first, first + _WAYS):
        if posterior.slot[other] == ALONE and posterior.uses[other] < least:
            term, least = other, posterior.uses[other]
    if term != NO_CELL:
        start_field(cells, posterior, field, usual)
        group = group_of(field, whose)
        cells.key[term - FIRST_CELL] = key
        posterior.mean[term], posterior.variance[term] = 0.0, posterior.prior[group]
        posterior.uses[term], posterior.group[term] = 0.0, group
    return term


@kernel
def set_usual_field_priors(
    cells: Cells, posterior: Posterior, usual: Floats, with_few_values: float
) -> None:
    for group in range(FIELD_GROUPS, len(usual)):
        usual[group] = 0.0
    for term in range(FIRST_CELL, FIRST_CELL + CELLS):
        if posterior.group[term] != FIXED_GROUP:
            usual[posterior.group[term]] += 1.0
    for field in range(FIELDS):
        group, variance = group_of(field, ALL_ARMS), with_few_values * abs(cells.breadth[field])
        usual[group] = usual[group + 1] = variance / (1.0 + usual[group] / _FEW_VALUES)
