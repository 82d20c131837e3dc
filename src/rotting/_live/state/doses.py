"""Working on one person's record at a time, with the kernels that the simulator uses."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.record import (
    ENTRIES,
    ENTRY,
    HEAD,
    DoseRecord,
    add_reward,
    add_showing,
    new_records,
    recovered_at,
    remove_showing,
    used_length,
)
from rotting._kernels.people.visit import (
    SEEN,
    SEEN_TIME,
    Visit,
    draw_arm,
    note_seen,
    recall,
    weigh_by_rest,
)
from rotting._kernels.tally import Tally
from rotting._live.errors import StoreError
from rotting._live.state.pinned import Pinned
from rotting._live.state.steps import Singles

_NEW_PERSON = bytes(4 * HEAD)


class _Operands(NamedTuple):
    visit: Visit
    tally: Tally
    record: DoseRecord
    seen: Floats
    kept: Singles  # `seen`, as it is stored.


_At = list[_Operands]


def _recall(at: _At, time: float, place: int, has_person: bool) -> None:
    recall(at[0].visit, at[0].record, time, place, has_person)


def _rotate(at: _At) -> tuple[int, float]:
    visit, tally = at[0].visit, at[0].tally
    weigh_by_rest(tally, visit)
    arm = draw_arm(visit, tally)
    return arm, visit.chances[arm]


def _show(at: _At, arm: int, time: float, has_person: bool) -> None:
    visit, tally, record, seen, kept = at[0]
    note_seen(visit, tally, arm, seen)
    seen[SEEN_TIME] = 0.0
    for place in range(SEEN):
        kept[place] = seen[place]
    if has_person:
        add_showing(record, arm, time)


def _take_back(at: _At, arm: int, time: float, rest_before: float) -> None:
    remove_showing(at[0].record, arm, time, rest_before)


def _reward(at: _At, time: float, reward: float) -> None:
    add_reward(at[0].record, time, reward)


def _extent(at: _At) -> tuple[int, float]:
    return used_length(at[0].record), recovered_at(at[0].record)


class Doses:
    """`load` a record, change it, and `dump` it."""

    def __init__(self, visit: Visit, tally: Tally) -> None:
        record, self._kept = new_records(1)[0], np.zeros(SEEN, np.float32)
        self._pinned = pinned = Pinned(_Operands(visit, tally, record, np.zeros(SEEN), self._kept))
        self._at, self._record, self._bytes = pinned.at, record.data, record.data.cast("B")
        self._recall = pinned.entry(_recall, 0.0, 0, False)
        self._rotate = pinned.entry(_rotate)
        self._show = pinned.entry(_show, 0, 0.0, False)
        self._take_back = pinned.entry(_take_back, 0, 0.0, 0.0)
        self._reward = pinned.entry(_reward, 0.0, 0.0)
        self._extent = pinned.entry(_extent)

    def load(self, record: bytes) -> None:
        record = record or _NEW_PERSON
        if len(record) <= len(self._bytes):
            self._bytes[: len(record)] = record
        # Compiled code checks no bounds.
        if len(record) > len(self._bytes) or len(record) != 4 * (
            HEAD + ENTRY * self._record[ENTRIES]
        ):
            raise StoreError("A person's record is damaged. Forget the person, to start them anew.")

    def dump(self) -> tuple[bytes, float]:
        """The record, and the time from which it can go."""
        length, until = self._extent(self._at)
        return self._bytes[: 4 * length].tobytes(), float(until)

    def recall(self, time: float, place: int, has_person: bool) -> None:
        """Start a visit, which is due before a choice or `show`."""
        self._recall(self._at, time, place, has_person)

    def rotate(self) -> tuple[int, float]:
        """The eligible arm that the person has not seen for longest, and its chance."""
        arm, probability = self._rotate(self._at)
        return int(arm), float(probability)

    def show(self, arm: int, time: float, has_person: bool) -> bytes:
        """Add the dose, and return what the choice saw."""
        self._show(self._at, arm, time, has_person)
        return self._kept.tobytes()

    def take_back(self, arm: int, time: float, rest_before: float) -> None:
        self._take_back(self._at, arm, time, rest_before)

    def reward(self, time: float, reward: float) -> None:
        self._reward(self._at, time, reward)
