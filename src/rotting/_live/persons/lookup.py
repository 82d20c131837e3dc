"""What is found by a keyed hash, and is no part of a bandit's state: persons, and used keys."""

import struct
from collections.abc import Callable, Iterable
from typing import NamedTuple

from rotting._kernels.people.record import DAY
from rotting._live.persons.caps import CappedShowing
from rotting._live.persons.packing import PackedRows

_HEAD = struct.Struct("<dI?")
_SHOWING = struct.Struct("<dH")
_FEWEST_TO_SWEEP = 16


def packed(until: float, record: bytes, showings: list[CappedShowing], compared: bool) -> bytes:
    """A person's row, which is part of the stored format.

    Args:
        until: From then on the person has wholly recovered, and counts as new.
        record: Their doses, for the policy's kernels.
        showings: Those that a cap still counts.
        compared: The lift has counted them.
    """
    row = _HEAD.pack(until, len(record), compared) + record
    return row + b"".join([_SHOWING.pack(*each) for each in showings]) if showings else row


def unpacked(row: bytes | None, now: float) -> tuple[float, bytes, list[CappedShowing], bool]:
    """A row past its time reads as no row, so that it does not matter when it is swept away."""
    if row is not None:
        until, length, compared = _HEAD.unpack_from(row)
        if until > now:
            end = _HEAD.size + length
            showings = list(_SHOWING.iter_unpack(row[end:])) if end < len(row) else []
            return until, row[_HEAD.size : end], showings, compared
    return now, b"", [], False


def kept_until(row: bytes) -> float:
    until: float = _HEAD.unpack_from(row)[0]
    return until


class Keyed(NamedTuple):
    """What a request with a key got."""

    first: int
    checksum: int  # Of the request.
    decisions: int


class Lookup:
    """All of it in memory. A database keeps here only what a transaction has asked for."""

    def __init__(self) -> None:
        self._rows = PackedRows()
        self.person: Callable[[int], bytes | None] = self._rows.get
        self.keys: dict[int, Keyed] = {}
        self._most_people = self._most_keys = _FEWEST_TO_SWEEP
        self._swept_at = 0.0

    def load(self, persons: Iterable[int | None]) -> None:
        """Due before `person` is asked for these."""

    def load_keys(self, keys: Iterable[int | None]) -> None:
        """Due before `keys` is read for these."""

    def put_person(self, person: int, row: bytes, now: float) -> None:
        self._rows.put(person, row)
        if self._rows.count > self._most_people or now - self._swept_at > DAY:
            self.sweep(now)

    def put_key(self, key: int, keyed: Keyed, first_in_wait: int) -> None:
        self.keys[key] = keyed
        if len(self.keys) > self._most_keys:
            self.keys = {k: each for k, each in self.keys.items() if each.first >= first_in_wait}
            self._most_keys = max(_FEWEST_TO_SWEEP, 2 * len(self.keys))

    def sweep(self, now: float) -> None:
        """Drop the persons who have wholly recovered."""
        self._rows.keep_only(lambda row: kept_until(row) > now)
        self._most_people, self._swept_at = max(_FEWEST_TO_SWEEP, 2 * self._rows.count), now

    def drop_keys(self, decisions: range | set[int]) -> None:
        if decisions:
            self.keys = {k: each for k, each in self.keys.items() if each.first not in decisions}

    def forget(self, person: int, decisions: list[int]) -> None:
        """Remove all trace of a person, who has these decisions inside the wait."""
        self._rows.put(person, None)
        self.drop_keys(set(decisions))
