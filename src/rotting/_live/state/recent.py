"""The decisions inside the wait, as rings of equal length that are indexed by number & mask."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.people.record import NEVER
from rotting._kernels.people.visit import SEEN, SEEN_PERSON, SEEN_REST

SHORTEST_RING = 64
NOT_COMPARED = -1
SEEN_BYTES, FIELD_BYTES = 4 * SEEN, 3 * 8

_ALWAYS = {
    "arm": np.int64,
    "status": np.int8,
    "reward": np.float64,
    "following": np.int64,
    "time": np.float64,
    "probability": np.float64,
}
# `row` and `weight` place a decision in the holdout's sums.
_WITH_PERSONS = {"person": np.int64, "row": np.int16, "weight": np.float32}
# These tell of a person, so they are in no snapshot, and come back from the log.
PRIVATE = ("person", "seen", "context")

_NOTHING_SEEN = bytes(SEEN_BYTES)


def without_person(seen: NDArray[np.float32]) -> NDArray[np.float32]:
    """What choices would have seen of nobody. Doses and rests would link a person's decisions."""
    seen = seen.copy()
    seen[..., SEEN_PERSON:SEEN_REST], seen[..., SEEN_REST] = 0.0, NEVER
    return seen


class Recent:
    """Its shape is fixed. Only a bandit that has had persons, or contexts, has rings for them."""

    def __init__(self, decisions: int, has_persons: bool, fields: int) -> None:
        length = 1 << (max(SHORTEST_RING, decisions) - 1).bit_length()
        self.mask, self.has_persons, self.fields = length - 1, has_persons, fields
        types = _ALWAYS | _WITH_PERSONS if has_persons else _ALWAYS
        self.rings: dict[str, NDArray[Any]] = {
            name: np.zeros(length, dtype) for name, dtype in types.items()
        }
        self.rings["seen"] = np.zeros((length, SEEN * has_persons), np.float32)
        self.rings["context"] = np.zeros((length, fields, 3))
        # Python reads a number from these in a third of the time that an array takes.
        views: dict[str, Any] = {name: ring.data for name, ring in self.rings.items()}
        self.arm, self.status, self.reward = views["arm"], views["status"], views["reward"]
        self.time, self.probability, self.seen = views["time"], views["probability"], views["seen"]
        if has_persons:
            self.person, self.row, self.weight = views["person"], views["row"], views["weight"]
            self._seen = views["seen"].cast("B")
        if fields:
            self._context = views["context"].cast("B")

    def note_person(
        self, slot: int, person: int | None, seen: bytes | None, context: bytes
    ) -> None:
        self.person[slot] = person or 0
        self._seen[slot * SEEN_BYTES : (slot + 1) * SEEN_BYTES] = seen or _NOTHING_SEEN
        if width := self.fields * FIELD_BYTES:
            self._context[slot * width : (slot + 1) * width] = context.ljust(width, b"\0")

    def reshaped(
        self, first: int, end: int, spare: int, has_persons: bool, fields: int
    ) -> "Recent":
        """Another, which holds these decisions and has room for `spare` more."""
        other = Recent(end - first + spare, has_persons, fields)
        if has_persons and not self.has_persons:
            other.rings["row"].fill(NOT_COMPARED)
        for name, ring in self.rings.items():
            before_turn, after = self._parts(ring, first, end)
            other.fill(name, first, before_turn)
            other.fill(name, first + len(before_turn), after)
        return other

    def held(self, name: str, first: int, end: int) -> NDArray[Any]:
        """A copy of the values of these decisions, in order."""
        return np.concatenate(self._parts(self.rings[name], first, end))

    def fill(self, name: str, first: int, values: NDArray[Any]) -> None:
        ring = self.rings[name][(slice(None), *map(slice, values.shape[1:]))]
        before_turn, after = self._parts(ring, first, first + len(values))
        before_turn[:], after[:] = values[: len(before_turn)], values[len(before_turn) :]

    def _parts(self, ring: NDArray[Any], first: int, end: int) -> list[NDArray[Any]]:
        before_turn = ring[first & self.mask :][: end - first]
        return [before_turn, ring[: end - first - len(before_turn)]]
