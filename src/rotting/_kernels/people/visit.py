"""The protocol of a policy that knows who is looking, and the steps that drive one.

A decision is `recall`, the state's `weigh`, `draw_arm`, `note_seen`, and then the pull and
`add_showing`. Its reward is `learn_seen`, which needs only what was noted and the context.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, kernel_method, large_kernel
from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.record import (
    ARM,
    DOSES,
    ENTRY,
    HEAD,
    NEVER,
    REST,
    REWARDS,
    SPEEDS,
    TOTALS,
    Record,
    days_since,
    fading,
    used_length,
)
from rotting._kernels.steps import Kind, State, workspace
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, RECEIVED, Tally, is_eligible

# What a choice saw, whatever the policy. The layout is part of the store's format.
SEEN_TIME = 0  # In Unix seconds.
SEEN_PLACE = 1  # In a slate, from 0.
SEEN_PERSON = 2  # 1 if the call named a person.
SEEN_REWARDS = 3  # The person's rewards above 0, fading.
SEEN_TOTALS = 4  # Their doses of all arms,
SEEN_DOSES = SEEN_TOTALS + SPEEDS  # and of the arm chosen.
SEEN_REST = SEEN_DOSES + SPEEDS  # Days since they saw that arm, or NEVER.
SEEN_OFFER = SEEN_REST + 1  # See `offer_key`.
SEEN_PULLS = SEEN_OFFER + 1  # The arm's earlier pulls, by anyone.
SEEN = SEEN_PULLS + 1


class Visit(NamedTuple):
    """Working space for one decision. It is never stored."""

    seen: Floats  # Up to SEEN_DOSES: the part that holds for every arm.
    doses: Floats  # [arm, speed]
    rest: Floats
    chances: Floats


def new_visit(arms: int) -> Visit:
    """A visit by nobody, at time 0."""
    return Visit(np.zeros(SEEN), np.zeros((arms, SPEEDS)), np.full(arms, NEVER), np.zeros(arms))


class PersonalState(State, Protocol):
    """A state that is shown the visit. A context is rows as `encode_context` gives them.

    It is a `State` too, for problems without people: see `personal_state`.
    """

    def weigh(self, tally: Tally, visit: Visit, context: Floats) -> None:
        """Fill `visit.chances`: they add up to 1, and are 0 where an arm is not eligible.
        Changes nothing that bears on a later choice."""
        ...

    def observe(self, tally: Tally, arm: int, reward: float, seen: Floats, context: Floats) -> None:
        """Learn a reward, from what its choice saw. It never needs room."""
        ...


for _method in (PersonalState.weigh, PersonalState.observe):
    kernel_method(_method)


@large_kernel
def recall(visit: Visit, record: Record, time: float, place: int, has_person: bool) -> None:
    """Start a visit. Without a person, the record is not read."""
    for at in range(SEEN):
        visit.seen[at] = 0.0
    visit.seen[SEEN_TIME], visit.seen[SEEN_PLACE] = time, place
    for arm in range(len(visit.rest)):
        visit.rest[arm] = NEVER
        for speed in range(SPEEDS):
            visit.doses[arm, speed] = 0.0
    if not has_person:
        return
    visit.seen[SEEN_PERSON] = 1.0
    days, end = max(0.0, days_since(record, time)), used_length(record)
    for speed in range(SPEEDS if end > HEAD else 0):
        left = fading(days, speed)
        visit.seen[SEEN_TOTALS + speed] = record[TOTALS + speed] * left
        visit.seen[SEEN_REWARDS] = record[REWARDS] * left  # The slowest comes last.
        for entry in range(HEAD, end, ENTRY):
            # A stored record is not trusted: compiled code checks no bounds.
            arm = int(record[entry + ARM])
            if 0 <= arm < len(visit.rest):
                visit.doses[arm, speed] = record[entry + DOSES + speed] * left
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
def note_seen(visit: Visit, tally: Tally, arm: int, seen: Floats) -> None:
    """Write what the choice of this arm saw. Call it before the pull is counted."""
    for at in range(SEEN_DOSES):
        seen[at] = visit.seen[at]
    for speed in range(SPEEDS):
        seen[SEEN_DOSES + speed] = visit.doses[arm, speed]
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
def learn_seen(
    state: PersonalState, tally: Tally, arm: int, reward: float, seen: Floats, context: Floats
) -> None:
    tally.totals[RECEIVED] += 1
    tally.received[arm] += 1
    state.observe(tally, arm, reward, seen, context)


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
        rested = (visit.rest[arm], -visit.doses[arm, SPEEDS - 1])
        if is_eligible(tally, arm) and rested > longest:
            longest = rested
    for arm in range(len(visit.rest)):
        rested = (visit.rest[arm], -visit.doses[arm, SPEEDS - 1])
        visit.chances[arm] = rested == longest and is_eligible(tally, arm)
    normalise(visit.chances)


@workspace
class Anonymous(NamedTuple):
    """What a personal state keeps, as `anonymous`, for problems without people."""

    visit: Visit
    seen: Floats
    no_context: Floats


def new_anonymous(arms: int) -> Anonymous:
    return Anonymous(new_visit(arms), np.zeros(SEEN), np.zeros((0, 3)))


def personal_state(kind: Kind) -> Kind:
    """Give a class that has `weigh`, `observe` and `anonymous` the methods of a `State`."""

    def select(self: Any, tally: Tally) -> int:
        self.weigh(tally, self.anonymous.visit, self.anonymous.no_context)
        return draw_arm(self.anonymous.visit, tally)

    def update(self: Any, tally: Tally, arm: int, reward: float) -> None:
        visit, seen, no_context = self.anonymous
        note_seen(visit, tally, arm, seen)
        seen[SEEN_PULLS] = tally.received[arm] - 1
        self.observe(tally, arm, reward, seen, no_context)

    def refresh(self: Any, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self: Any, tally: Tally, arm: int) -> bool:
        return False

    for method in (select, update, refresh, needs_room):
        setattr(kind, method.__name__, method)
    return kind
