"""What a policy is shown of who is looking. A call that names nobody is an empty visit.

A driver fills the visit with `recall` before a choice, and keeps what `note_seen` gives. With
`restore` it shows the policy the same again, beside the reward.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.context import FIELD, MOST_FIELDS
from rotting._kernels.people.record import (
    ARM,
    DOSES,
    ENTRY,
    HEAD,
    NEVER,
    REST,
    REWARDS,
    TIMESCALES,
    TOTALS,
    DoseRecord,
    days_since,
    fading,
    used_length,
)
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible

# What a choice saw, whatever the policy. The layout is part of the store's format.
SEEN_TIME = 0  # In Unix seconds.
SEEN_PLACE = 1  # In a slate, from 0.
SEEN_PERSON = 2  # 1 if the call named a person.
SEEN_REWARDS = 3  # The person's rewards above 0, fading.
SEEN_TOTALS = 4  # Their doses of all arms,
SEEN_DOSES = SEEN_TOTALS + TIMESCALES  # and of the arm chosen.
SEEN_REST = SEEN_DOSES + TIMESCALES  # Days since they saw that arm, or NEVER.
SEEN_OFFER = SEEN_REST + 1  # See `offer_key`.
SEEN_PULLS = SEEN_OFFER + 1  # The arm's earlier pulls, by anyone.
# The person's history as pacing keeps it, or 0. Store format 2 ended before these.
SEEN_WON, SEEN_EXPECTED, SEEN_DAYS_KNOWN = range(SEEN_PULLS + 1, SEEN_PULLS + 4)
SEEN = SEEN_DAYS_KNOWN + 1


class Visit(NamedTuple):
    """Working space for one choice or one reward. It is never stored."""

    seen: Floats  # For a choice, the part before SEEN_DOSES. For a reward, all of it.
    context: Floats  # Rows as `encode_context` gives them.
    # For a choice:
    doses: Floats  # [arm, timescale]
    rest: Floats
    handicaps: Floats  # What an arm's opt-outs take from the log of its worth.
    chances: Floats  # A policy that reads visits leaves here the chance that each arm had.


def new_visit(arms: int) -> Visit:
    """A visit by nobody, at time 0."""
    return Visit(
        seen=np.zeros(SEEN),
        context=np.zeros((MOST_FIELDS, 3)),
        doses=np.zeros((arms, TIMESCALES)),
        rest=np.full(arms, NEVER),
        handicaps=np.zeros(arms),
        chances=np.zeros(arms),
    )


@kernel
def set_context(visit: Visit, context: Floats) -> None:
    for row in range(len(context)):
        for column in range(3):
            visit.context[row, column] = context[row, column]
    if len(context) < MOST_FIELDS:
        visit.context[len(context), FIELD] = 0.0


@kernel
def restore(visit: Visit, seen: NDArray[Any], context: Floats) -> None:
    """Show what a choice saw, for learning its reward."""
    for at in range(SEEN):
        visit.seen[at] = seen[at]
    set_context(visit, context)


@large_kernel
def recall(visit: Visit, record: DoseRecord, time: float, place: int, has_person: bool) -> None:
    """Start a visit. Without a person, the record is not read."""
    for at in range(SEEN):
        visit.seen[at] = 0.0
    visit.seen[SEEN_TIME], visit.seen[SEEN_PLACE] = time, place
    for arm in range(len(visit.rest)):
        visit.rest[arm] = NEVER
        for timescale in range(TIMESCALES):
            visit.doses[arm, timescale] = 0.0
    if not has_person:
        return
    visit.seen[SEEN_PERSON] = 1.0
    days, end = max(0.0, days_since(record, time)), used_length(record)
    for timescale in range(TIMESCALES if end > HEAD else 0):
        left = fading(days, timescale)
        visit.seen[SEEN_TOTALS + timescale] = record[TOTALS + timescale] * left
        visit.seen[SEEN_REWARDS] = record[REWARDS] * left  # The slowest comes last.
        for entry in range(HEAD, end, ENTRY):
            # A stored record is not trusted: compiled code checks no bounds.
            arm = int(record[entry + ARM])
            if 0 <= arm < len(visit.rest):
                visit.doses[arm, timescale] = record[entry + DOSES + timescale] * left
                visit.rest[arm] = min(NEVER, record[entry + REST] + days)


@kernel
def draw_arm(visit: Visit, tally: Tally) -> int:
    """An arm, by `visit.chances`. The draw depends on the key and the decision's number alone."""
    left = uniform(random_bits(tally.totals[KEY], tally.totals[DECIDED]))
    drawn = NO_ARM
    for arm in range(len(visit.chances)):
        if visit.chances[arm] > 0.0 and left > 0.0:
            drawn = arm
            left -= visit.chances[arm]
    return drawn


@kernel
def note_seen(visit: Visit, tally: Tally, arm: int, seen: NDArray[Any]) -> None:
    """Write what the choice of this arm saw. Call it before the pull is counted."""
    for at in range(SEEN_DOSES):
        seen[at] = visit.seen[at]
    for timescale in range(TIMESCALES):
        seen[SEEN_DOSES + timescale] = visit.doses[arm, timescale]
    seen[SEEN_REST], seen[SEEN_PULLS] = visit.rest[arm], tally.pulls[arm]
    seen[SEEN_OFFER] = offer_key(tally)


@kernel
def offer_key(tally: Tally) -> int:
    """A key of the set of eligible arms, or 0 if all are."""
    key = np.uint64(0)
    for arm in range(len(tally.pulls)):
        if not is_eligible(tally, arm):
            key ^= random_bits(0, arm)
    return int(np.int64(key >> np.uint64(40)))  # Single precision holds 24 bits.


@kernel
def normalise(chances: Floats) -> None:
    total = 0.0
    for weight in chances:
        total += weight
    for arm in range(len(chances)):
        chances[arm] /= total


@large_kernel
def weigh_by_rest(tally: Tally, visit: Visit) -> None:
    """Rotation: the arm that the person has not seen for longest. Arms that tie share the chance.

    Showings at one instant have the same rest, so the lesser dose goes first among those.
    """
    longest = (-1.0, 0.0)
    for arm in range(len(visit.rest)):
        rested = (visit.rest[arm], -visit.doses[arm, TIMESCALES - 1])
        if is_eligible(tally, arm) and rested > longest:
            longest = rested
    for arm in range(len(visit.rest)):
        rested = (visit.rest[arm], -visit.doses[arm, TIMESCALES - 1])
        visit.chances[arm] = rested == longest and is_eligible(tally, arm)
    normalise(visit.chances)
