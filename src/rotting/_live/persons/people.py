"""Persons' rows, which are found by a keyed hash and are no part of a bandit's state."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from rotting._kernels.people.record import AGE, DAY, ENTRY, HEAD, NEVER
from rotting._live.errors import StoreError
from rotting._live.persons.caps import CappedShowing
from rotting._live.persons.packing import PackedRows
from rotting.policies._pacing.history import HISTORY

# A row is its head, the dose record, pacing's part if a flag says so, and the showings.
_HEAD = struct.Struct("<dIB")  # `until`, the record's length, and the flags.
COMPARED, OPTED_OUT, PACED, FORMAT_3 = 1, 2, 4, 8
_PACING = struct.Struct(f"<{8 * HISTORY}sq")  # The history, and the last decision or −1.
IN_A_BLOCK = -2  # A last decision whose number was not yet known when the row was written.
_SHOWING = struct.Struct("<dI")
# A row of store format 2 stays as it is until the person next comes.
_OLD_SHOWING, _OLD_HEAD, _OLD_ENTRY = struct.Struct("<dH"), 8, 6
FOR_GOOD = 1e18  # Until then, the row of a person who has opted out is kept.
_FEWEST_TO_SWEEP = 16


@dataclass(slots=True)
class Person:
    """Its row is part of the stored format."""

    until: float  # From then on the person has wholly recovered, and counts as new.
    record: bytes  # Their doses, for the policy's kernels.
    showings: list[CappedShowing]  # Those that a cap still counts.
    compared: bool  # The lift has counted them.
    opted_out: bool = False  # It outlasts all the rest.
    history: bytes = b""  # For pacing,
    last_decision: int | None = None  # which puts an opt-out down to this one.

    @classmethod
    def of(cls, row: bytes | None, recovered_by: float) -> Self:
        """A row past its time reads as no row, so that it does not matter when it is swept away."""
        if row is None:
            return cls(recovered_by, b"", [], False)
        until, length, flags = _HEAD.unpack_from(row)
        if until <= recovered_by:
            return cls(recovered_by, b"", [], False, bool(flags & OPTED_OUT))
        end = _HEAD.size + length
        person = cls(
            until, row[_HEAD.size : end], [], bool(flags & COMPARED), bool(flags & OPTED_OUT)
        )
        if flags & PACED:
            person.history, last = _PACING.unpack_from(row, end)
            person.last_decision, end = None if last == -1 else last, end + _PACING.size
        if end < len(row):
            person.showings += (_SHOWING if flags & FORMAT_3 else _OLD_SHOWING).iter_unpack(
                row[end:]
            )
        if length and not flags & FORMAT_3:
            person.record = _widened(person.record)
        return person

    def as_row(self) -> bytes:
        flags = FORMAT_3 + self.compared * COMPARED + self.opted_out * OPTED_OUT
        if self.history:
            last = -1 if self.last_decision is None else self.last_decision
            row = _HEAD.pack(self.until, len(self.record), flags + PACED) + self.record
            row += _PACING.pack(self.history, last)
        else:
            row = _HEAD.pack(self.until, len(self.record), flags) + self.record
        for showing in self.showings:
            row += _SHOWING.pack(*showing)
        return row


def _widened(record: bytes) -> bytes:
    """A dose record of format 2, for a person who is not new and has shown no taste."""
    if len(record) % (4 * _OLD_ENTRY) != 4 * _OLD_HEAD % (4 * _OLD_ENTRY):
        return record  # It is damaged, which whoever loads it will say.
    old = np.frombuffer(record, "<f4")
    head = np.pad(old[:_OLD_HEAD], (0, HEAD - _OLD_HEAD))
    head[AGE] = NEVER
    entries = np.pad(old[_OLD_HEAD:].reshape(-1, _OLD_ENTRY), ((0, 0), (0, ENTRY - _OLD_ENTRY)))
    return head.tobytes() + entries.tobytes()


def damaged_record() -> StoreError:
    return StoreError("A person's record is damaged. Forget the person, to start them anew.")


def kept_until(row: bytes) -> float:
    until, _, flags = _HEAD.unpack_from(row)
    return FOR_GOOD if flags & OPTED_OUT else float(until)


class People:
    """All of them in memory. A database keeps here only those that a transaction has asked for."""

    def __init__(self) -> None:
        self._rows = PackedRows()
        self._most, self._swept_at = _FEWEST_TO_SWEEP, 0.0

    def load(self, persons: Iterable[int | None]) -> None:
        """Read these in one query, where each `get` would make its own."""

    def get(self, person: int, recovered_by: float) -> Person:
        return Person.of(self.row(person), recovered_by)

    def put(self, hashed: int, person: Person, recovered_by: float) -> None:
        self._rows.put(hashed, person.as_row())
        if self._rows.count > self._most or recovered_by - self._swept_at > DAY:
            self.sweep(recovered_by)

    def sweep(self, recovered_by: float) -> None:
        """Drop the persons who have wholly recovered."""
        self._rows.keep_only(lambda row: kept_until(row) > recovered_by)
        self._most, self._swept_at = max(_FEWEST_TO_SWEEP, 2 * self._rows.count), recovered_by

    def forget(self, person: int) -> list[int]:
        """Remove all trace of a person. Returns their decisions in the log."""
        self._rows.put(person, None)
        return []

    def put_row(self, person: int, row: bytes) -> None:
        self._rows.put(person, row)

    def row(self, person: int) -> bytes | None:
        return self._rows.get(person)
