"""What pacing keeps of one person. The layout is part of the store's format.

A history of zeros is a person who is new.
"""

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.record import DAY
from rotting._kernels.people.visit import SEEN_DAYS_KNOWN, SEEN_EXPECTED, SEEN_WON

OCCASIONS, FIRST_DAY, LAST_DAY = range(3)  # Days count from 1970.
GAP = 3  # The mean days between occasions.
# The mean and variance of what their occasions' contexts add to the log of the response.
QUALITY, QUALITY_VARIANCE = 4, 5
WON, EXPECTED = 6, 7  # The rewards that they brought, and that a usual person would have.
HISTORY = 8

_FIRST_GAP = 1.0
_WEIGHT_OF_A_GAP = 0.2
_LEAST_WEIGHT_OF_A_QUALITY = 0.05
# People change, and nobody is written off for good.
_HALF_LIFE = 180.0


@kernel
def note_occasion(history: Floats, time: float) -> None:
    day = time / DAY
    history[OCCASIONS] += 1.0
    if history[OCCASIONS] == 1.0:
        history[FIRST_DAY], history[LAST_DAY], history[GAP] = day, day, _FIRST_GAP
    elif day > history[LAST_DAY]:
        days = day - history[LAST_DAY]
        history[GAP] += _WEIGHT_OF_A_GAP * (days - history[GAP])
        left = 0.5 ** (days / _HALF_LIFE)
        history[WON] *= left
        history[EXPECTED] *= left
    history[FIRST_DAY], history[LAST_DAY] = min(history[FIRST_DAY], day), day


@kernel
def note_quality(history: Floats, quality: float) -> None:
    weight, distance = (
        max(_LEAST_WEIGHT_OF_A_QUALITY, 1.0 / history[OCCASIONS]),
        quality - history[QUALITY],
    )
    history[QUALITY] += weight * distance
    history[QUALITY_VARIANCE] = (1.0 - weight) * (history[QUALITY_VARIANCE] + weight * distance**2)


@kernel
def show_history(history: Floats, seen: Floats) -> None:
    seen[SEEN_WON], seen[SEEN_EXPECTED] = history[WON], history[EXPECTED]
    seen[SEEN_DAYS_KNOWN] = history[LAST_DAY] - history[FIRST_DAY]
