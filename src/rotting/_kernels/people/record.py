"""What is kept of one person, whatever the policy. The layout is part of the store's format.

A *dose* is a sum of showings, each fading with a half-life. Nobody knows the true half-life in
advance, so every dose is kept at four. All figures stand as of the record's own time, its latest
showing. A record of zeros is a person who has seen nothing. Times are in Unix seconds.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.compiling import kernel, large_kernel

DoseRecord = NDArray[np.float32]

DAY = 86_400.0
HALF_LIVES = (0.5, 2.0, 8.0, 32.0)  # In days.
TIMESCALES = len(HALF_LIVES)
NEVER = 1e6  # The days of rest from an arm that the person has not seen.
# Past this many arms, the one with the least dose is forgotten.
MOST_REMEMBERED = 64

# The head: the count of entries; the time, in two parts to keep its precision; the rewards above
# 0, counted and fading like the slowest dose; and the doses of all arms together.
ENTRIES, _WHOLE_DAYS, _PART_DAY, REWARDS, TOTALS = range(5)
HEAD = TOTALS + TIMESCALES
# An entry for each arm seen: the arm, the days since its last showing, and its doses.
ARM, REST, DOSES = range(3)
ENTRY = DOSES + TIMESCALES

# A dose under this changes no choice.
_NEGLIGIBLE_DOSE = 0.02
# What single precision may leave of a dose that was taken back, or of a time, in days.
_ROUNDING = 1e-5


def new_records(people: int, arms: int = MOST_REMEMBERED) -> DoseRecord:
    """A row for each person, with room for all that they may come to see."""
    return np.zeros((people, HEAD + ENTRY * min(arms, MOST_REMEMBERED)), np.float32)


@kernel
def used_length(record: DoseRecord) -> int:
    """Only so much of a record need be stored. The rest is never read."""
    return HEAD + ENTRY * int(record[ENTRIES])


@kernel
def days_since(record: DoseRecord, time: float) -> float:
    """From the record's time to this one, which may be earlier."""
    return time / DAY - np.float64(record[_WHOLE_DAYS]) - np.float64(record[_PART_DAY])


@kernel
def fading(days: float, timescale: int) -> float:
    """The share of a dose that is left after so many days."""
    return math.exp(-days * (math.log(2.0) / HALF_LIVES[timescale]))


@large_kernel
def add_showing(record: DoseRecord, arm: int, time: float) -> None:
    """Showings may be added in any order of time."""
    elapsed = days_since(record, time)
    if elapsed > 0.0 or record[ENTRIES] == 0:
        _advance(record, time, max(0.0, elapsed))
    age, entry = max(0.0, -days_since(record, time)), _find(record, arm)
    if entry < 0:
        entry = _new_entry(record, arm)
    age = 0.0 if age < _ROUNDING else age
    record[entry + REST] = min(record[entry + REST], age)
    for timescale in range(TIMESCALES):
        dose = fading(age, timescale) if age else 1.0
        record[entry + DOSES + timescale] += dose
        record[TOTALS + timescale] += dose


@large_kernel
def remove_showing(record: DoseRecord, arm: int, time: float, rest_before: float) -> None:
    """Take back a showing, before which the person had had so many days of rest from the arm."""
    age, entry = max(0.0, -days_since(record, time)), _find(record, arm)
    for timescale in range(TIMESCALES):
        _reduce(record, TOTALS + timescale, fading(age, timescale))
        if entry >= 0:
            _reduce(record, entry + DOSES + timescale, fading(age, timescale))
    if entry >= 0 and record[entry + DOSES + TIMESCALES - 1] == 0.0:
        record[entry + REST] = NEVER
    elif entry >= 0 and record[entry + REST] > age - _ROUNDING:  # No later showing stands.
        record[entry + REST] = min(NEVER, age + rest_before)


@kernel
def add_reward(record: DoseRecord, time: float, reward: float) -> None:
    """Note the reward of the showing at that time. Call it once for a showing."""
    if reward > 0.0:
        record[REWARDS] += fading(max(0.0, -days_since(record, time)), TIMESCALES - 1)


@kernel
def recovered_at(record: DoseRecord) -> float:
    """The time from which the person is as good as new, so that the record can go."""
    slowest = max(_NEGLIGIBLE_DOSE, np.float64(record[TOTALS + TIMESCALES - 1]))
    days = HALF_LIVES[TIMESCALES - 1] * math.log2(slowest / _NEGLIGIBLE_DOSE)
    return (days - days_since(record, 0.0)) * DAY


@kernel
def _advance(record: DoseRecord, time: float, days: float) -> None:
    end = used_length(record)
    for timescale in range(TIMESCALES):
        left = fading(days, timescale)
        record[TOTALS + timescale] *= left
        for entry in range(HEAD, end, ENTRY):
            dose = record[entry + DOSES + timescale] * left
            # Subnormal numbers are slow.
            record[entry + DOSES + timescale] = dose if dose > 1e-20 else 0.0
    record[REWARDS] *= left
    for entry in range(HEAD, end, ENTRY):
        record[entry + REST] = min(NEVER, record[entry + REST] + days)
    record[_WHOLE_DAYS] = math.floor(time / DAY)
    record[_PART_DAY] = time / DAY - math.floor(time / DAY)


@kernel
def _find(record: DoseRecord, arm: int) -> int:
    for entry in range(HEAD, used_length(record), ENTRY):
        if record[entry + ARM] == arm:
            return entry
    return -1


@kernel
def _new_entry(record: DoseRecord, arm: int) -> int:
    entry = used_length(record)
    if entry < len(record):
        record[ENTRIES] += 1
    else:
        entry, slowest = HEAD, DOSES + TIMESCALES - 1
        for other in range(HEAD, len(record), ENTRY):
            if record[other + slowest] < record[entry + slowest]:
                entry = other
    record[entry + ARM], record[entry + REST] = arm, NEVER
    for timescale in range(TIMESCALES):
        record[entry + DOSES + timescale] = 0.0
    return entry


@kernel
def _reduce(record: DoseRecord, place: int, dose: float) -> None:
    left = record[place] - dose
    record[place] = left if left > _ROUNDING else 0.0
