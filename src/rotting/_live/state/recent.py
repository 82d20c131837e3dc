"""The latest decisions, as columns in which decision n has the slot n & mask.

After this ring come a few spare slots, where older decisions are put while they are worked on.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import NEVER
from rotting._kernels.people.visit import SEEN_PERSON, SEEN_REST, SEEN_WON

SHORTEST_RING = SPARE_SLOTS = 64
NOT_COMPARED = -1
FIELD_BYTES = 3 * 8
# Flags of `Columns.answers`.
REWARDED, TOO_LATE = 1, 2

# These tell of a person, so they are in no snapshot, and come back from the log.
PRIVATE = ("person", "seen", "context")


class Columns(NamedTuple):
    # The first four are the `Buffer`'s. A decision whose rewards add up stays WAITING.
    arm: Ints
    status: NDArray[np.int8]
    reward: Floats
    following: Ints
    time: Floats
    probability: Floats
    checksum: NDArray[np.uint32]  # Of its id.
    answers: NDArray[np.int8]
    # The rest are empty until there are visits.
    person: Ints
    group: NDArray[np.int16]  # The decision's row in the holdout's sums,
    weight: NDArray[np.float32]  # and its weight there.
    seen: NDArray[np.float32]
    context: Floats


def without_person(seen: NDArray[np.float32]) -> NDArray[np.float32]:
    """What choices would have seen of nobody. Doses and rests would link a person's decisions."""
    seen = seen.copy()
    seen[..., SEEN_PERSON:SEEN_REST], seen[..., SEEN_REST] = 0.0, NEVER
    seen[..., SEEN_WON:] = 0.0
    return seen


class Recent:
    """Holds the decisions from `first` on. Its shape is fixed."""

    def __init__(
        self, first: int, decisions: int, has_visits: bool, fields: int, seen_length: int
    ) -> None:
        self.length = 1 << (max(SHORTEST_RING, decisions) - 1).bit_length()
        self.first, self.mask, self.has_visits = first, self.length - 1, has_visits
        self.fields, self.seen_length, slots = fields, seen_length, self.length + SPARE_SLOTS
        self.columns = columns = Columns(
            arm=np.zeros(slots, np.int64),
            status=np.zeros(slots, np.int8),
            reward=np.zeros(slots),
            following=np.zeros(slots, np.int64),
            time=np.zeros(slots),
            probability=np.zeros(slots),
            checksum=np.zeros(slots, np.uint32),
            answers=np.zeros(slots, np.int8),
            person=np.zeros(slots * has_visits, np.int64),
            group=np.full(slots * has_visits, NOT_COMPARED, np.int16),
            weight=np.zeros(slots * has_visits, np.float32),
            seen=np.zeros((slots * has_visits, seen_length), np.float32),
            context=np.zeros((slots * has_visits, fields, 3)),
        )
        self.named = {name: column for name, column in columns._asdict().items() if len(column)}
        # Views give Python's own numbers, where arrays would give NumPy's.
        views: Any = Columns._make(column.data for column in columns)
        self.arm, self.status, self.reward = views.arm, views.status, views.reward
        self.time, self.probability, self.answers = views.time, views.probability, views.answers
        self.person, self.group, self.weight = views.person, views.group, views.weight
        self.checksum, self.seen = views.checksum, views.seen
        self._seen = views.seen.cast("B") if has_visits else bytearray()
        self._context = views.context.cast("B") if fields else bytearray()

    def put_visit(self, slot: int, person: int | None, seen: bytes | None, context: bytes) -> None:
        self.person[slot] = person or 0
        width = 4 * self.seen_length
        self._seen[slot * width : (slot + 1) * width] = (seen or b"").ljust(width, b"\0")
        if width := self.fields * FIELD_BYTES:
            self._context[slot * width : (slot + 1) * width] = context.ljust(width, b"\0")

    def seen_at(self, slot: int) -> bytes:
        width = 4 * self.seen_length
        return bytes(self._seen[slot * width : (slot + 1) * width])

    def put_spare(self, name: str, values: NDArray[Any]) -> None:
        """Into the first spare slots. A narrower context is filled up with empty fields."""
        spare = self.named[name][self.length :]
        spare[:] = 0
        spare[tuple(map(slice, values.shape))] = values

    def reshaped(
        self, end: int, decisions: int, has_visits: bool, fields: int, seen_length: int
    ) -> "Recent":
        """Another, for so many decisions, which holds the same ones up to `end`."""
        other = Recent(self.first, decisions, has_visits, fields, seen_length)
        for name, column in self.named.items():
            before_turn, after = self._parts(column, self.first, end)
            other.fill(name, self.first, before_turn)
            other.fill(name, self.first + len(before_turn), after)
        return other

    def held(self, name: str, first: int, end: int) -> NDArray[Any]:
        """A copy of the values of these decisions, in order."""
        return np.concatenate(self._parts(self.named[name], first, end))

    def fill(self, name: str, first: int, values: NDArray[Any]) -> None:
        column = self.named[name][(slice(None), *map(slice, values.shape[1:]))]
        before_turn, after = self._parts(column, first, first + len(values))
        before_turn[:], after[:] = values[: len(before_turn)], values[len(before_turn) :]

    def _parts(self, column: NDArray[Any], first: int, end: int) -> list[NDArray[Any]]:
        before_turn = column[first & self.mask : self.length][: end - first]
        return [before_turn, column[: end - first - len(before_turn)]]
