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
# Past this many arms, the one with the least dose is forgotten. So it is with traits.
MOST_REMEMBERED = 64
TASTE_HALF_LIFE = 90.0

# The head: the count of entries; the time, in two parts to keep its precision; the rewards above
# 0, counted and fading like the slowest dose; and the doses of all arms together.
ENTRIES, _WHOLE_DAYS, _PART_DAY, REWARDS, TOTALS = range(5)
AGE = TOTALS + TIMESCALES  # Days since the first showing.
# The sums of `taste.py` over all showings: plain, and weighted by the wear and by its square.
ALL_SURPRISE, ALL_EXPOSURE, WORN_SURPRISE, WORN_EXPOSURE, WORN_SQUARES = range(AGE + 1, AGE + 6)
HEAD = WORN_SQUARES + 1
# An entry for each arm seen, and for each of their traits: its key, which for a trait is below 0;
# the days since its last showing; its doses; and its sums of `taste.py`.
KEY, REST, DOSES = range(3)
SURPRISE, EXPOSURE, ENTRY = range(DOSES + TIMESCALES, DOSES + TIMESCALES + 3)

# A dose under this changes no choice.
_NEGLIGIBLE_DOSE = 0.02
_HEALED = 0.25  # Days.
# What single precision may leave of a dose that was taken back, or of a time, in days.
_ROUNDING, _SAME_TIME = 1e-5, 1e-7


def new_records(people: int, arms: int, traits: int = 0) -> DoseRecord:
    """A row for each person, with room for all that they may come to see."""
    entries = min(arms, MOST_REMEMBERED) + min(traits, MOST_REMEMBERED)
    return np.zeros((people, HEAD + ENTRY * entries), np.float32)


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


@kernel
def quick_fading(days: float, half_life: float) -> float:
    """The same for a half-life of minutes, of which nothing is left after a few hours."""
    if days > min(_HEALED, 12.0 * half_life):
        return 0.0
    return math.exp(-days * (math.log(2.0) / half_life))


@kernel
def taste_left(days: float) -> float:
    return math.exp(-days * (math.log(2.0) / TASTE_HALF_LIFE))


@kernel
def age_of(record: DoseRecord, time: float) -> float:
    """The days from a showing at this time to the record's own."""
    return max(0.0, -days_since(record, time))


@large_kernel
def add_showing(record: DoseRecord, key: int, time: float) -> int:
    """Of an arm or of a trait, in any order of time. Returns its entry."""
    elapsed = days_since(record, time)
    if elapsed > _SAME_TIME or record[ENTRIES] == 0:
        _advance(record, time, elapsed if record[ENTRIES] else 0.0)
    age, entry = age_of(record, time), find_entry(record, key)
    if entry < 0:
        entry = _new_entry(record, key)
    age = 0.0 if age < _ROUNDING else age
    record[entry + REST], record[AGE] = min(record[entry + REST], age), max(record[AGE], age)
    for timescale in range(TIMESCALES):
        dose = fading(age, timescale) if age else 1.0
        record[entry + DOSES + timescale] += dose
        record[TOTALS + timescale] += dose * (key >= 0)
    return entry


@large_kernel
def remove_showing(record: DoseRecord, key: int, time: float, rest_before: float) -> None:
    """Take back a showing, before which the person had had so many days of rest from it."""
    age, entry = age_of(record, time), find_entry(record, key)
    for timescale in range(TIMESCALES):
        _reduce(record, TOTALS + timescale, fading(age, timescale) * (key >= 0))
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
        record[REWARDS] += fading(age_of(record, time), TIMESCALES - 1)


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
    record[AGE], left = min(NEVER, record[AGE] + days), taste_left(days)
    for at in range(ALL_SURPRISE, HEAD):
        record[at] *= left
    for entry in range(HEAD, end, ENTRY):
        record[entry + REST] = min(NEVER, record[entry + REST] + days)
        record[entry + SURPRISE] *= left
        record[entry + EXPOSURE] *= left
    record[_WHOLE_DAYS] = math.floor(time / DAY)
    record[_PART_DAY] = time / DAY - math.floor(time / DAY)


@kernel
def find_entry(record: DoseRecord, key: int) -> int:
    """Its place, or -1."""
    for entry in range(HEAD, used_length(record), ENTRY):
        if record[entry + KEY] == key:
            return entry
    return -1


@kernel
def _new_entry(record: DoseRecord, key: int) -> int:
    entry, slowest, alike, least = used_length(record), DOSES + TIMESCALES - 1, 0, HEAD
    for other in range(HEAD, entry, ENTRY):
        if (record[other + KEY] < 0.0) == (key < 0):
            if alike == 0 or record[other + slowest] < record[least + slowest]:
                least = other
            alike += 1
    if alike < MOST_REMEMBERED and entry < len(record):
        record[ENTRIES] += 1
    else:
        entry = least
    for at in range(DOSES, ENTRY):
        record[entry + at] = 0.0
    record[entry + KEY], record[entry + REST] = key, NEVER
    return entry


@kernel
def _reduce(record: DoseRecord, place: int, dose: float) -> None:
    left = record[place] - dose
    record[place] = left if left > _ROUNDING else 0.0
