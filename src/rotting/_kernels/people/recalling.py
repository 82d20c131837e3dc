"""From a person's record to the visit, and from the visit to what a choice saw."""

import math
from typing import Any

from numpy.typing import NDArray

from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.features import KEYS, NUMBERS
from rotting._kernels.people.record import (
    AGE,
    DOSES,
    ENTRY,
    EXPOSURE,
    HEAD,
    KEY,
    MOST_REMEMBERED,
    NEVER,
    REST,
    REWARDS,
    SURPRISE,
    TIMESCALES,
    TOTALS,
    DoseRecord,
    days_since,
    fading,
    quick_fading,
    taste_left,
    used_length,
)
from rotting._kernels.people.taste import beside_keenness, hardiness_of, keenness_of
from rotting._kernels.people.visit import (
    FORECASTS,
    GIVEN,
    RECALLED,
    SEEN,
    SEEN_BASE,
    SEEN_DOSES,
    SEEN_EXPOSURE,
    SEEN_HARDINESS,
    SEEN_NET,
    SEEN_NEWNESS,
    SEEN_OFFER,
    SEEN_PERSON,
    SEEN_PLACE,
    SEEN_PULLS,
    SEEN_REST,
    SEEN_REWARDS,
    SEEN_SCALE,
    SEEN_SIZE,
    SEEN_SURPRISE,
    SEEN_TIME,
    SEEN_TOTALS,
    SEEN_WEAR,
    SLATE_DOSE,
    SLATE_HALF_LIFE,
    TRAIT,
    TRAIT_FEATURE,
    TRAIT_PLACES,
    UNWANTED,
    USUAL_COST,
    USUAL_GAIN,
    WANTED,
    WEAR,
    Visit,
    offer_key,
)
from rotting._kernels.tally import Tally


@large_kernel
def recall(visit: Visit, record: DoseRecord, time: float, place: int, has_person: bool) -> None:
    """Start a visit. Without a person, the record is not read."""
    _clear(visit)
    seen = visit.seen
    seen[SEEN_TIME], seen[SEEN_PLACE] = time, place
    visit.marks[FORECASTS] = WANTED if has_person else UNWANTED
    seen[SEEN_PERSON] = seen[SEEN_NEWNESS] = has_person
    if not has_person or used_length(record) == HEAD:
        return
    days = max(0.0, days_since(record, time))
    left = fading(days, 0), fading(days, 1), fading(days, 2), fading(days, 3)
    for timescale in range(TIMESCALES):
        seen[SEEN_TOTALS + timescale] = record[TOTALS + timescale] * left[timescale]
    seen[SEEN_REWARDS] = record[REWARDS] * left[TIMESCALES - 1]
    seen[SEEN_NEWNESS], seen[SEEN_HARDINESS] = 1 / (1 + record[AGE] + days), hardiness_of(record)
    width, kept, traits = visit.arms.traits.shape[1], taste_left(days), 0
    for_arms, for_traits = keenness_of(record, width)
    for entry in range(HEAD, used_length(record), ENTRY):
        # A stored record is not trusted: compiled code checks no bounds.
        key = int(record[entry + KEY])
        arm, rest = key % NUMBERS, min(NEVER, record[entry + REST] + days)
        surprise, exposure = beside_keenness(
            kept * record[entry + SURPRISE],
            kept * record[entry + EXPOSURE],
            for_arms if key >= 0 else for_traits,
        )
        if key < 0 and width > 0 and traits < MOST_REMEMBERED:
            trait, traits = visit.traits[trait_place(visit, key)], traits + 1
            trait[KEY], trait[REST], trait[SURPRISE], trait[EXPOSURE] = (
                key,
                rest,
                surprise,
                exposure,
            )
            trait[SLATE_DOSE] = 0.0
            for timescale in range(TIMESCALES):
                trait[DOSES + timescale] = record[entry + DOSES + timescale] * left[timescale]
        elif (
            arm < len(visit.rest)
            and visit.arms.tags[arm] % KEYS == key
            and visit.marks[RECALLED] < MOST_REMEMBERED
        ):
            visit.recalled[visit.marks[RECALLED]] = arm
            visit.marks[RECALLED] += 1
            visit.rest[arm], visit.tastes[arm, 0], visit.tastes[arm, 1] = rest, surprise, exposure
            for timescale in range(TIMESCALES):
                visit.doses[arm, timescale] = record[entry + DOSES + timescale] * left[timescale]
    if traits:
        _add_slate_doses(visit)


@kernel
def _add_slate_doses(visit: Visit) -> None:
    """A record does not hold them. An arm comes once in a slate, so its last showing will do."""
    for arm in visit.recalled[: visit.marks[RECALLED]]:
        dose = quick_fading(visit.rest[arm], SLATE_HALF_LIFE)
        for number in range(visit.arms.traits.shape[1] if dose else 0):
            visit.traits[trait_place(visit, visit.arms.traits[arm, number, 0]), SLATE_DOSE] += dose


@kernel
def _clear(visit: Visit) -> None:
    for at in range(len(visit.seen)):
        visit.seen[at] = 0.0
    for arm in visit.recalled[: visit.marks[RECALLED]]:
        visit.rest[arm], visit.tastes[arm, 0], visit.tastes[arm, 1] = NEVER, 0.0, 0.0
        for timescale in range(TIMESCALES):
            visit.doses[arm, timescale] = 0.0
    visit.marks[RECALLED] = 0
    for place in range(TRAIT_PLACES if visit.arms.traits.shape[1] else 0):
        visit.traits[place, KEY] = 0.0


@kernel
def trait_place(visit: Visit, key: int) -> int:
    """The row of `visit.traits` with this trait. Its KEY is 0 if the person has not met it."""
    place = key & (TRAIT_PLACES - 1)
    while visit.traits[place, KEY] != key and visit.traits[place, KEY] != 0.0:
        place = (place + 1) & (TRAIT_PLACES - 1)
    return place


@large_kernel
def note_seen(visit: Visit, tally: Tally, arm: int, seen: NDArray[Any]) -> None:
    """Write what the choice of this arm saw. Call it before the pull is counted."""
    for at in range(SEEN_DOSES):
        seen[at] = visit.seen[at]
    for timescale in range(TIMESCALES):
        seen[SEEN_DOSES + timescale] = visit.doses[arm, timescale]
    seen[SEEN_REST], seen[SEEN_PULLS] = visit.rest[arm], tally.pulls[arm]
    seen[SEEN_OFFER] = offer_key(tally)
    seen[SEEN_NEWNESS], seen[SEEN_HARDINESS] = visit.seen[SEEN_NEWNESS], visit.seen[SEEN_HARDINESS]
    seen[SEEN_SURPRISE], seen[SEEN_EXPOSURE] = visit.tastes[arm, 0], visit.tastes[arm, 1]
    for at in range(SEEN_BASE, len(seen)):
        seen[at] = 0.0
    if visit.seen[SEEN_PERSON] == 0.0:
        return
    if visit.marks[FORECASTS] == GIVEN:
        forecast, scale = visit.forecasts[arm], visit.seen[SEEN_SCALE]
        gain, cost = scale * math.exp(forecast[USUAL_GAIN]), scale * math.exp(forecast[USUAL_COST])
        seen[SEEN_BASE], seen[SEEN_SCALE] = visit.seen[SEEN_BASE], scale
        seen[SEEN_NET], seen[SEEN_SIZE], seen[SEEN_WEAR] = gain - cost, gain + cost, forecast[WEAR]
    for number in range(visit.arms.traits.shape[1]):
        key, first = visit.arms.traits[arm, number, 0], SEEN + number * TRAIT
        if key != 0:
            entry = visit.traits[trait_place(visit, key)]
            for at in range(TRAIT_FEATURE if entry[KEY] else 0):
                seen[first + at] = entry[at]
            seen[first + KEY], seen[first + REST] = key, entry[REST] if entry[KEY] else NEVER
            seen[first + TRAIT_FEATURE] = visit.arms.traits[arm, number, 1]
