"""The arms' curves, packed so that compiled code can read any pull's mean."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rotting._curves import (
    Constant,
    Curve,
    Exponential,
    Floats,
    Linear,
    PowerLaw,
    Step,
    Table,
    exponential_mean,
    linear_mean,
    power_law_mean,
)
from rotting._kernels.compiling import kernel, large_kernel

for _formula in (exponential_mean, linear_mean, power_law_mean):
    kernel(_formula)

FOREVER = 2**62
_STEP, _LINEAR, _EXPONENTIAL, _POWER_LAW, _TABLE = range(5)
SHIFT, SWING, DRIFT = range(3)
ALL_ARMS = -1


class Changes(NamedTuple):
    """What time does to the means."""

    rows: Floats  # For each change: its kind, its arm, and four parameters.
    factors: Floats  # Those of all the drifts, end to end.
    limits: Floats  # For each arm, the lowest and highest mean that its noise allows.


NO_CHANGES = Changes(np.empty((0, 6)), np.empty(0), np.empty((0, 2)))


class Means(NamedTuple):
    shapes: Floats  # A row for each arm: the kind of curve, and four parameters.
    listed: Floats  # All the tables, end to end.


def pack_means(curves: Sequence[Curve], horizon: int) -> Means:
    shapes: list[tuple[float, ...]] = []
    tables = [np.empty(0)]
    listed = 0
    for curve in curves:
        match curve:
            case Constant():
                shapes.append((_STEP, curve.level, curve.level, 0, 0))
            case Step():
                shapes.append((_STEP, curve.start, curve.floor, curve.pulls, 0))
            case Linear():
                shapes.append((_LINEAR, curve.start, curve.floor, curve.pulls, 0))
            case Exponential():
                shapes.append((_EXPONENTIAL, curve.start, curve.floor, curve.half_life, 0))
            case PowerLaw(plateau=plateau):
                shapes.append((_POWER_LAW, curve.theta, curve.scale, curve.offset, plateau or 0))
            case _:
                tables.append(
                    curve.values[:horizon] if isinstance(curve, Table) else curve.means(horizon)
                )
                shapes.append((_TABLE, listed, len(tables[-1]), 0, 0))
                listed += len(tables[-1])
    return Means(np.array(shapes, np.float64), np.concatenate(tables))


@large_kernel
def mean_at(shapes: Floats, listed: Floats, arm: int, pull: int) -> tuple[float, int]:
    """The mean of that pull, and the last pull that is known to have the same."""
    kind, first, second, third = shapes[arm, 0], shapes[arm, 1], shapes[arm, 2], shapes[arm, 3]
    if kind == _TABLE:
        if pull >= second:
            return listed[int(first + second) - 1], FOREVER
        return listed[int(first) + pull - 1], pull
    if kind == _STEP:
        return (first, int(third)) if pull <= third else (second, FOREVER)
    if kind == _LINEAR:
        return linear_mean(float(pull), first, second, third), pull
    if kind == _EXPONENTIAL:
        return exponential_mean(float(pull), first, second, third), pull
    plateau = int(shapes[arm, 4])
    last = (pull // plateau + 1) * plateau - 1 if plateau else pull
    return power_law_mean(float(pull), first, second, third, float(plateau)), last


@large_kernel
def mean_in_round(changes: Changes, arm: int, worn: float, now: int) -> float:
    """The mean in round `now` of an arm whose curve is at `worn`."""
    rows, offset = changes.rows, 0.0
    for row in range(len(rows)):
        if rows[row, 1] != arm and rows[row, 1] != ALL_ARMS:
            continue
        kind, first, second, third = rows[row, 0], rows[row, 2], rows[row, 3], rows[row, 4]
        if kind == SWING:
            worn *= 1.0 + second * math.cos(2.0 * math.pi * (now - third) / first)
        elif kind == DRIFT:
            place = second + min((now - 1) / first, third - 1.0)
            before, after = changes.factors[int(place)], changes.factors[math.ceil(place)]
            worn *= before + (after - before) * (place - int(place))
        elif first <= now <= second:
            worn *= third
            offset += rows[row, 5]
    mean: float = min(max(worn + offset, changes.limits[arm, 0]), changes.limits[arm, 1])
    return mean
