"""How a showing, its reward and its cancellation change a person's record, and what that tells.

Taste is how much more a person has given than the policy expected of a usual person in their place.
A showing adds what was expected to the *exposure* of the arm and of each of its traits, and takes
it from their *surprise*. Its reward is then added to the surprise. Both are in *counts*, the unit
in which rewards are as noisy as clicks: a reward less its base, times a scale. The policy gave
those two when it chose, and a scale of 0 leaves the taste as it is.

All of it works from what the choice saw, so it holds even if the arm's features have changed since.
"""

from typing import Any

from numpy.typing import NDArray

from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.features import KEYS
from rotting._kernels.people.record import (
    ALL_EXPOSURE,
    ALL_SURPRISE,
    ENTRY,
    EXPOSURE,
    HEAD,
    KEY,
    REST,
    SURPRISE,
    WORN_EXPOSURE,
    WORN_SQUARES,
    WORN_SURPRISE,
    DoseRecord,
    add_reward,
    add_showing,
    age_of,
    find_entry,
    remove_showing,
    taste_left,
    used_length,
)
from rotting._kernels.people.visit import (
    SEEN,
    SEEN_BASE,
    SEEN_NET,
    SEEN_REST,
    SEEN_SCALE,
    SEEN_SIZE,
    SEEN_WEAR,
    TRAIT,
)

# One showing moves a sum by at most so many counts, since a reward or a forecast may be wild.
_LARGEST_COUNT = 10.0
# So many counts weigh as much as the prior: of a person's keenness, their taste for one thing, and
# their share of the usual wear.
_KEENNESS_PRIOR, _TASTE_PRIOR, _HARDINESS_PRIOR = 3.0, 4.0, 4.0


@large_kernel
def note_showing(record: DoseRecord, tag: int, time: float, seen: NDArray[Any]) -> None:
    add_showing(record, tag % KEYS, time)
    for first in range(SEEN, len(seen), TRAIT):
        if seen[first + KEY] < 0.0:
            add_showing(record, int(seen[first + KEY]), time)
    _add_counts(record, tag, time, seen, -seen[SEEN_NET], seen[SEEN_SIZE])


@large_kernel
def take_back_showing(record: DoseRecord, tag: int, time: float, seen: NDArray[Any]) -> None:
    remove_showing(record, tag % KEYS, time, seen[SEEN_REST])
    for first in range(SEEN, len(seen), TRAIT):
        if seen[first + KEY] < 0.0:
            remove_showing(record, int(seen[first + KEY]), time, seen[first + REST])
    _add_counts(record, tag, time, seen, seen[SEEN_NET], -seen[SEEN_SIZE])


@kernel
def note_reward(
    record: DoseRecord, tag: int, time: float, seen: NDArray[Any], reward: float
) -> None:
    """The only reward of the showing at that time."""
    add_reward(record, time, reward)
    note_amount(record, tag, time, seen, reward - seen[SEEN_BASE])


@kernel
def note_amount(
    record: DoseRecord, tag: int, time: float, seen: NDArray[Any], amount: float
) -> None:
    """What a reward adds to the base, or to the showing's earlier rewards."""
    if amount != 0.0:
        _add_counts(record, tag, time, seen, amount * seen[SEEN_SCALE], 0.0)


@large_kernel
def _add_counts(
    record: DoseRecord, tag: int, time: float, seen: NDArray[Any], surprise: float, exposure: float
) -> None:
    if seen[SEEN_SCALE] == 0.0:
        return
    age = age_of(record, time)
    left, wear = taste_left(age) if age else 1.0, seen[SEEN_WEAR]
    surprise = left * max(-_LARGEST_COUNT, min(_LARGEST_COUNT, surprise))
    exposure = left * max(-_LARGEST_COUNT, min(_LARGEST_COUNT, exposure))
    record[ALL_SURPRISE] += surprise
    record[ALL_EXPOSURE] += exposure
    record[WORN_SURPRISE] += surprise * wear
    record[WORN_EXPOSURE] += exposure * wear
    record[WORN_SQUARES] += exposure * wear * wear
    for first in range(SEEN - TRAIT, len(seen), TRAIT):
        key = tag % KEYS if first < SEEN else int(seen[first + KEY])
        entry = find_entry(record, key) if first < SEEN or key < 0 else -1
        if entry >= 0:
            record[entry + SURPRISE] += surprise
            record[entry + EXPOSURE] = max(0.0, record[entry + EXPOSURE] + exposure)


@kernel
def keenness_of(record: DoseRecord, traits: int) -> tuple[float, float]:
    """The share by which the person gives more than is usual: over arms, and over traits.

    A favourite is shown most, so it must not count for all its showings.
    """
    of_arms = of_traits = 0.0
    arms_weight, traits_weight = _KEENNESS_PRIOR, _KEENNESS_PRIOR * max(1, traits)
    for entry in range(HEAD, used_length(record), ENTRY):
        weight = _TASTE_PRIOR / (_TASTE_PRIOR + record[entry + EXPOSURE])
        if record[entry + KEY] < 0.0:
            of_traits += weight * record[entry + SURPRISE]
            traits_weight += weight * record[entry + EXPOSURE]
        else:
            of_arms += weight * record[entry + SURPRISE]
            arms_weight += weight * record[entry + EXPOSURE]
    return of_arms / arms_weight, of_traits / traits_weight


@kernel
def beside_keenness(surprise: float, exposure: float, keenness: float) -> tuple[float, float]:
    """The two sums, had the policy known how keen the person is."""
    return surprise - keenness * exposure, exposure * max(0.3, min(3.0, 1.0 + keenness))


@kernel
def hardiness_of(record: DoseRecord) -> float:
    """The share of the usual wear that the person seems to be spared: the slope of the surprise."""
    usual_wear = record[WORN_EXPOSURE] / (record[ALL_EXPOSURE] + _KEENNESS_PRIOR)
    spread = max(0.0, record[WORN_SQUARES] - usual_wear * record[WORN_EXPOSURE])
    slope: float = record[WORN_SURPRISE] - usual_wear * record[ALL_SURPRISE]
    return max(-2.0, min(2.0, slope / (spread + _HARDINESS_PRIOR)))
