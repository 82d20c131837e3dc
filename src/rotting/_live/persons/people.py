"""Persons' rows, which are found by a keyed hash and are no part of a bandit's state."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

from rotting._kernels.people.record import DAY
from rotting._live.persons.caps import CappedShowing
from rotting._live.persons.packing import PackedRows

_HEAD = struct.Struct("<dI?")
_SHOWING = struct.Struct("<dH")
_FEWEST_TO_SWEEP = 16


@dataclass(slots=True)
class Person:
    """Its row is part of the stored format."""

    until: float  # From then on the person has wholly recovered, and counts as new.
    record: bytes  # Their doses, for the policy's kernels.
    showings: list[CappedShowing]  # Those that a cap still counts.
    compared: bool  # The lift has counted them.

    def as_row(self) -> bytes:
        row = _HEAD.pack(self.until, len(self.record), self.compared) + self.record
        for showing in self.showings:
            row += _SHOWING.pack(*showing)
        return row


def kept_until(row: bytes) -> float:
    until: float = _HEAD.unpack_from(row)[0]
    return until


class People:
    """All of them in memory. A database keeps here only those that a transaction has asked for."""

    def __init__(self) -> None:
        self._rows = PackedRows()
        self._most, self._swept_at = _FEWEST_TO_SWEEP, 0.0

    def load(self, persons: Iterable[int | None]) -> None:
        """Read these in one query, where each `get` would make its own."""

    def get(self, person: int, recovered_by: float) -> Person:
        """A row past its time reads as no row, so that it does not matter when it is swept away."""
        if (row := self._row(person)) is not None:
            until, length, compared = _HEAD.unpack_from(row)
            if until > recovered_by:
                end = _HEAD.size + length
                showings = list(_SHOWING.iter_unpack(row[end:])) if end < len(row) else []
                return Person(until, row[_HEAD.size : end], showings, compared)
        return Person(recovered_by, b"", [], False)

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

    def _row(self, person: int) -> bytes | None:
        return self._rows.get(person)
