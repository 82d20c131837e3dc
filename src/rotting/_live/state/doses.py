"""Working on one person's record at a time, with the kernels that the simulator uses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.record import (
    ENTRIES,
    ENTRY,
    HEAD,
    DoseRecord,
    add_reward,
    recovered_at,
    used_length,
)
from rotting._kernels.people.taste import note_amount, note_showing, take_back_showing
from rotting._kernels.people.visit import (
    SEEN_BASE,
    SEEN_NET,
    SEEN_SCALE,
    SEEN_SIZE,
    SEEN_TIME,
    Visit,
)
from rotting._kernels.tally import Tally
from rotting._live.persons.people import damaged_record
from rotting._live.state.pinned import Pinned

_NEW_PERSON = bytes(4 * HEAD)


class Usual(NamedTuple):
    """What a past showing is taken to have been expected to earn. `taste.py` has the terms."""

    base: float = 0.0
    scale: float = 0.0
    net: float = 0.0
    size: float = 0.0


class _Operands(NamedTuple):
    visit: Visit
    tally: Tally
    record: DoseRecord
    seen: NDArray[np.float32]
    ring: NDArray[np.float32]  # What the recent decisions saw, by slot.


_At = list[_Operands]


def _show(
    at: _At, arm: int, time: float, place: int, reward: float, has_person: bool, usual: Usual
) -> None:
    visit, tally, record, seen, _ = at[0]
    recall(visit, record, time, place, has_person)
    note_seen(visit, tally, arm, seen)
    seen[SEEN_TIME] = 0.0
    if has_person:
        seen[SEEN_BASE], seen[SEEN_SCALE], seen[SEEN_NET], seen[SEEN_SIZE] = usual
        note_showing(record, visit.arms.tags[arm], time, seen)
        add_reward(record, time, reward)
        note_amount(record, visit.arms.tags[arm], time, seen, reward - usual.base)


def _take_back(at: _At, slot: int, arm: int, time: float) -> None:
    take_back_showing(at[0].record, at[0].visit.arms.tags[arm], time, at[0].ring[slot])


def _reward(at: _At, slot: int, arm: int, time: float, counted: float, amount: float) -> None:
    """`counted` goes to the person's count of rewards, and `amount` to their taste."""
    add_reward(at[0].record, time, counted)
    note_amount(at[0].record, at[0].visit.arms.tags[arm], time, at[0].ring[slot], amount)


def _extent(at: _At) -> tuple[int, float]:
    return used_length(at[0].record), recovered_at(at[0].record)


class Doses:
    """`load` a record, change it, and `dump` it. A decision for the person changes it too."""

    def __init__(
        self, visit: Visit, tally: Tally, record: DoseRecord, ring: NDArray[np.float32]
    ) -> None:
        self.record = record
        self._seen, self._bytes = np.zeros(len(visit.seen), np.float32), self.record.data.cast("B")
        self._numbers = self.record.data
        self._pinned = pinned = Pinned(_Operands(visit, tally, self.record, self._seen, ring))
        self._show = pinned.bind(_show, 0, 0.0, 0, 0.0, False, Usual())
        self._extent = pinned.bind(_extent)
        self.take_back = pinned.bind(_take_back, 0, 0, 0.0)
        self.reward = pinned.bind(_reward, 0, 0, 0.0, 0.0, 0.0)

    def load(self, record: bytes) -> None:
        record = record or _NEW_PERSON
        fits = len(record) <= len(self._bytes)
        if fits:
            self._bytes[: len(record)] = record
        # Compiled code checks no bounds.
        if not fits or len(record) != 4 * (HEAD + ENTRY * self._numbers[ENTRIES]):
            raise damaged_record()

    def dump(self) -> tuple[bytes, float]:
        """The record, and the time from which it can go."""
        length, until = self._extent()
        return self._bytes[: 4 * length].tobytes(), float(until)

    def show(
        self, arm: int, time: float, place: int, reward: float, has_person: bool, usual: Usual
    ) -> bytes:
        """Add a showing of the past, and return what a choice would have seen before it."""
        self._show(arm, time, place, reward, has_person, usual)
        return self._seen.tobytes()
