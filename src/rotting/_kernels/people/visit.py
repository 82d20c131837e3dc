"""What a policy is shown of who is looking. A call that names nobody is an empty visit.

A driver fills the visit with `recall` before a choice, and keeps what `note_seen` gives. With
`restore` it shows the policy the same again, beside the reward.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel, slicing_kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.context import FIELD, MOST_FIELDS
from rotting._kernels.people.features import Arms, new_arms
from rotting._kernels.people.record import DAY, ENTRY, MOST_REMEMBERED, NEVER, TIMESCALES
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
SEEN_NEWNESS = SEEN_DAYS_KNOWN + 1  # 1 / (1 + the days since their first showing).
# The rest are as `taste.py` has them. First the person's, with their sums for the arm chosen;
SEEN_HARDINESS, SEEN_SURPRISE, SEEN_EXPOSURE = range(SEEN_NEWNESS + 1, SEEN_NEWNESS + 4)
# then what the policy expected of this showing.
SEEN_BASE, SEEN_SCALE, SEEN_NET, SEEN_SIZE, SEEN_WEAR, SEEN = range(
    SEEN_EXPOSURE + 1, SEEN_EXPOSURE + 7
)
# After these, each trait of the arm chosen has the person's entry for it, their dose of it that
# fades with SLATE_HALF_LIFE, and its feature's key.
SLATE_DOSE, TRAIT_FEATURE, TRAIT = range(ENTRY, ENTRY + 3)
SLATE_HALF_LIFE = 20 / DAY

# Columns of `Visit.forecasts`. The first four are the logs of amounts: the gain and the cost to
# expect, and the same for a usual person with this one's doses.
GAIN, COST, USUAL_GAIN, USUAL_COST = range(4)
WEAR, DISCOUNT = 4, 5  # What the doses take from the log of the gain, and what the choice does.
# Places in `Visit.marks`: the part of `listed` that has the candidates; the count of `recalled`
# arms; and whether forecasts are UNWANTED, WANTED or GIVEN.
FIRST_LISTED, END_OF_LISTED, RECALLED, FORECASTS = range(4)
UNWANTED, WANTED, GIVEN = range(3)
TRAIT_PLACES = 4 * MOST_REMEMBERED
# Among more arms than this, a set of eligible ones seldom comes twice.
_MOST_FOR_OFFERS = 256


class Visit(NamedTuple):
    """Working space for one choice or one reward. It is never stored."""

    seen: Floats  # For a choice, what does not depend on the arm. For a reward, all of it.
    context: Floats  # Rows as `encode_context` gives them.
    arms: Arms
    # For a choice:
    marks: Ints
    listed: Ints  # All arms in order, and then room for a shorter list.
    recalled: Ints  # The arms that the person has seen.
    doses: Floats  # [arm, timescale]
    rest: Floats
    tastes: Floats  # [arm]: the person's surprise and exposure.
    traits: Floats  # The person's entries for traits and their slate doses, as a hash table.
    handicaps: Floats  # What an arm's opt-outs take from the log of its worth.
    # A policy that reads visits leaves here the chance that each candidate had,
    chances: Floats
    forecasts: Floats  # and may leave these.


def seen_length(arms: Arms) -> int:
    length: int = SEEN + TRAIT * arms.traits.shape[1]
    return length


def new_visit(count: int, arms: Arms | None = None) -> Visit:
    """A visit by nobody, at time 0."""
    arms = arms or new_arms(count)
    return Visit(
        seen=np.zeros(seen_length(arms)),
        context=np.zeros((MOST_FIELDS, 3)),
        arms=arms,
        marks=np.array([0, count, 0, UNWANTED]),
        listed=np.tile(np.arange(count), 2),
        recalled=np.zeros(MOST_REMEMBERED, np.int64),
        doses=np.zeros((count, TIMESCALES)),
        rest=np.full(count, NEVER),
        tastes=np.zeros((count, 2)),
        traits=np.zeros((TRAIT_PLACES, TRAIT_FEATURE)),
        handicaps=np.zeros(count),
        chances=np.zeros(count),
        forecasts=np.zeros((count, DISCOUNT + 1)),
    )


@kernel
def has_features(visit: Visit) -> bool:
    width: int = visit.arms.features.shape[1]
    return width > 0


@slicing_kernel
def candidates(visit: Visit) -> Ints:
    """In order. Every eligible arm is among them, so that a choice need look at no other."""
    return visit.listed[visit.marks[FIRST_LISTED] : visit.marks[END_OF_LISTED]]


@kernel
def list_eligible(visit: Visit, tally: Tally) -> None:
    """Make the eligible arms the only candidates."""
    end = visit.marks[FIRST_LISTED] = len(tally.eligible)
    for arm in range(len(tally.eligible)):
        if is_eligible(tally, arm):
            visit.listed[end] = arm
            end += 1
    visit.marks[END_OF_LISTED] = end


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
    for at in range(len(visit.seen)):
        visit.seen[at] = seen[at] if at < len(seen) else 0.0
    set_context(visit, context)


@kernel
def draw_arm(visit: Visit, tally: Tally) -> int:
    """An arm, by `visit.chances`. The draw depends on the key and the decision's number alone."""
    left = uniform(random_bits(tally.totals[KEY], tally.totals[DECIDED]))
    drawn = NO_ARM
    for arm in candidates(visit):
        if visit.chances[arm] > 0.0 and left > 0.0:
            drawn = arm
            left -= visit.chances[arm]
    return drawn


@kernel
def offer_key(tally: Tally) -> int:
    """A key of the set of eligible arms, or 0 if all are."""
    key = np.uint64(0)
    for arm in range(len(tally.pulls) if len(tally.pulls) <= _MOST_FOR_OFFERS else 0):
        if not is_eligible(tally, arm):
            key ^= random_bits(0, arm)
    return int(np.int64(key >> np.uint64(40)))  # Single precision holds 24 bits.


@kernel
def normalise(visit: Visit) -> None:
    total = 0.0
    for arm in candidates(visit):
        total += visit.chances[arm]
    for arm in candidates(visit):
        visit.chances[arm] /= total


@large_kernel
def weigh_by_rest(tally: Tally, visit: Visit) -> None:
    """Rotation: the arm that the person has not seen for longest. Arms that tie share the chance.

    Showings at one instant have the same rest, so the lesser dose goes first among those.
    """
    longest = (-1.0, 0.0)
    for arm in candidates(visit):
        rested = (visit.rest[arm], -visit.doses[arm, TIMESCALES - 1])
        if is_eligible(tally, arm) and rested > longest:
            longest = rested
    for arm in candidates(visit):
        rested = (visit.rest[arm], -visit.doses[arm, TIMESCALES - 1])
        visit.chances[arm] = rested == longest and is_eligible(tally, arm)
    normalise(visit)
