"""A context, the clock or an arm's features as *predictors*: each a cell's key and a value.

Text gives a predictor for its value. A number gives a slope, and one for the band that it falls
in. A whole number may be an id, so it gives one for its value too. The priors, which are learned
for each of these apart, then tell which reading is right.
"""

import math
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.context import FIELD, MOST_FIELDS, NUMBER, VALUE
from rotting._kernels.people.record import DAY
from rotting._kernels.people.visit import SEEN_NEWNESS, SEEN_TIME
from rotting._kernels.steps import workspace
from rotting.policies._fatigue.cells import (
    COUNT,
    MEAN,
    NO_FIELD,
    VARIANCE,
    Cells,
    find_field,
    mixed,
    use_field,
)

MOST_PREDICTORS = 3 * MOST_FIELDS + 6

# Keys of the fields that no user names. They are spread over the table like any others.
OFFER_FIELD = 1
HOUR, PART_OF_DAY, WEEKDAY, NEWNESS, OWN_FIELD, ITEM_FIELD, NOVELTY = (
    number * 2_311 << 8 for number in range(1, 8)
)
_PARTS_OF_A_DAY = 8
_DAYS_OF_NOVELTY = (1.5, 4.0, 16.0)

_TEXT, _SLOPE, _BAND, _WHOLE = range(4)
# A number is read once so many have shown its scale, and cut at so many deviations.
_NUMBERS_FOR_A_SCALE = 10
_FURTHEST = 3.0


@workspace
class Predictors(NamedTuple):
    """Working space."""

    key: Ints
    value: Floats
    field: Ints


def new_predictors() -> Predictors:
    keys, fields = np.zeros((2, MOST_PREDICTORS), np.int64)
    return Predictors(keys, np.zeros(MOST_PREDICTORS), fields)


@large_kernel
def read_rows(cells: Cells, found: Predictors, rows: Floats, breadth: float) -> int:
    """Fill `found` from a context or an arm's features, and return its length.

    A `breadth` above 0 is for learning, which takes on a field that is new and notes its numbers.
    """
    count = 0
    for at in range(min(len(rows), MOST_FIELDS)):
        if rows[at, FIELD] == 0.0:
            break
        name, text, number = int(rows[at, FIELD]), int(rows[at, VALUE]), rows[at, NUMBER]
        last = _TEXT if text else _WHOLE if number == math.floor(number) else _BAND
        for part in range(_TEXT if text else _SLOPE, last + 1):
            key, value = mixed(name, part), 1.0
            field = use_field(cells, key, breadth) if breadth else find_field(cells, key)
            if field == NO_FIELD:
                continue
            if part == _TEXT:
                key = text
            elif part == _WHOLE:
                key = mixed(key, int(number))
            else:
                score = _standard_score(cells.scale[field], number)
                if breadth:
                    _learn_scale(cells.scale[field], number)
                if math.isnan(score):
                    continue
                key = key if part == _SLOPE else mixed(key, math.floor(score + _FURTHEST))
                value = score if part == _SLOPE else 1.0
            found.key[count], found.value[count], found.field[count] = key, value, field
            count += 1
    return count


@large_kernel
def read_moment(cells: Cells, found: Predictors, count: int, seen: Floats, breadth: float) -> int:
    """Add the hour, the weekday and how new the person is, and return the new length."""
    days, newness = seen[SEEN_TIME] / DAY, seen[SEEN_NEWNESS]
    hour = days - math.floor(days)
    for field_key, part, value in (
        (HOUR, 0, math.sin(2.0 * math.pi * hour)),
        (HOUR, 1, math.cos(2.0 * math.pi * hour)),
        (PART_OF_DAY, int(hour * _PARTS_OF_A_DAY), 1.0),
        (WEEKDAY, math.floor(days) % 7, 1.0),
        (NEWNESS, 0, novelty(newness, 1)),
    ):
        if value != 0.0 and days != 0.0:  # A scenario has no clock.
            field = (
                use_field(cells, field_key, breadth) if breadth else find_field(cells, field_key)
            )
            found.key[count], found.value[count] = field_key + part, value
            found.field[count] = field
            count += field != NO_FIELD
    return count


@kernel
def novelty(newness: float, shape: int) -> float:
    """It falls from 1 over the days after a person's first showing."""
    if newness == 0.0:
        return 0.0
    left = max(0.0, 1.0 - (1.0 / newness - 1.0) / (3.0 * _DAYS_OF_NOVELTY[shape]))
    return left * left * left


@kernel
def _standard_score(scale: Floats, number: float) -> float:
    """NaN while the scale is unknown."""
    if scale[COUNT] < _NUMBERS_FOR_A_SCALE or scale[VARIANCE] == 0.0:
        return math.nan
    score: float = (number - scale[MEAN]) / math.sqrt(scale[VARIANCE])
    return max(-_FURTHEST, min(_FURTHEST, score))


@kernel
def _learn_scale(scale: Floats, number: float) -> None:
    distance = number - scale[MEAN]
    if not math.isnan(_standard_score(scale, number)):  # A wild number must not flatten the rest.
        reach = 2.0 * _FURTHEST * math.sqrt(scale[VARIANCE])
        distance = max(-reach, min(reach, distance))
    scale[COUNT] += 1.0
    weight = fading_weight(scale[COUNT])
    scale[MEAN] += weight * distance
    scale[VARIANCE] = (1.0 - weight) * (scale[VARIANCE] + weight * distance * distance)


@kernel
def fading_weight(count: float) -> float:
    """The weight of the latest of so many values in a mean that soon forgets a wild start."""
    return 4.0 / (count + 3.0)
