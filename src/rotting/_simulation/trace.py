"""The record that a run leaves."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.tally import DECIDED, Tally


class Trace(NamedTuple):
    """How a run stood at a few rounds."""

    rounds: Ints
    written: Ints
    earned: Floats
    pulls: Ints  # [point, arm]


def new_trace(rounds: Ints, arms: int) -> Trace:
    points = len(rounds)
    return Trace(
        rounds, np.zeros(1, np.int64), np.zeros(points), np.zeros((points, arms), np.int64)
    )


@kernel
def keep_trace(trace: Trace, tally: Tally, earned: Floats) -> None:
    point = trace.written[0]
    if tally.totals[DECIDED] == trace.rounds[point]:
        write_point(trace.earned, trace.pulls, point, earned, tally.pulls)
        trace.written[0] += 1


@large_kernel
def write_point(totals: Floats, history: Ints, point: int, earned: Floats, pulls: Ints) -> None:
    for arm in range(len(pulls)):
        totals[point] += earned[arm]
        history[point, arm] = pulls[arm]
