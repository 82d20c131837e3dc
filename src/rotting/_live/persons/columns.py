"""Many persons' rows as columns. `people.py` has the layout of a row."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._kernels.people.record import (
    ENTRIES,
    ENTRY,
    HEAD,
    MOST_REMEMBERED,
    DoseRecord,
    new_records,
)
from rotting._live.persons.people import (
    COMPARED,
    FORMAT_3,
    OPTED_OUT,
    PACED,
    Person,
    damaged_record,
)
from rotting._live.persons.spans import Flags, RowSpans, starts_of
from rotting.policies._pacing.history import HISTORY

Bytes = NDArray[np.uint8]

_HEAD = np.dtype([("until", "<f8"), ("length", "<u4"), ("flags", "u1")])
_PACING = np.dtype([("history", "<f8", (HISTORY,)), ("last_decision", "<i8")])
SHOWING = np.dtype([("time", "<f8"), ("arm", "<u4")])


def _copy_spans(source: Bytes, starts: Ints, target: Bytes, places: Ints, lengths: Ints) -> None:
    for span, length in enumerate(lengths):
        for at in range(length):
            target[np.uint64(places[span] + at)] = source[np.uint64(starts[span] + at)]


def _bytes_of(array: NDArray[Any]) -> Bytes:
    return array.reshape(-1).view(np.uint8)


def _places(array: NDArray[Any]) -> Ints:
    """Where each of its rows begins."""
    return np.arange(len(array)) * array.strides[0]


@dataclass
class PersonColumns:
    """As `Person`. Each record has room for one more showing."""

    until: Floats
    compared: Flags
    opted_out: Flags
    records: DoseRecord
    is_paced: Flags
    pacing: NDArray[np.void]
    showings: NDArray[np.void]  # Of all of them,
    owners: Ints  # with the person of each.

    @classmethod
    def of(cls, rows: RowSpans, recovered_by: float, traits: int = 0) -> Self:
        copy, data = compiled(_copy_spans), np.frombuffer(rows.data, np.uint8).copy()
        at, lengths, heads = rows.starts.copy(), rows.lengths, np.zeros(len(rows.lengths), _HEAD)
        copy(data, at, _bytes_of(heads), _places(heads), np.minimum(lengths, _HEAD.itemsize))
        is_known = (heads["until"] > recovered_by) & (lengths > 0)
        if (is_known & (heads["flags"] & FORMAT_3 == 0)).any():
            anew = [row and Person.of(row, recovered_by).as_row() for row in rows.as_list()]
            return cls.of(RowSpans.of(anew), recovered_by, traits)
        is_paced = is_known & (heads["flags"] & PACED > 0)
        record_bytes, pacing_bytes = (
            is_known * heads["length"].astype(np.int64),
            np.where(is_paced, _PACING.itemsize, 0),
        )
        showing_bytes = is_known * (lengths - _HEAD.itemsize - record_bytes - pacing_bytes)
        entries = 1 + traits + max(0, record_bytes.max(initial=0) // 4 - HEAD) // ENTRY
        records = new_records(len(heads), entries, max(0, entries - MOST_REMEMBERED))
        # Compiled code checks no bounds.
        if (
            (showing_bytes < 0).any()
            or (showing_bytes % SHOWING.itemsize).any()
            or (record_bytes > records.strides[0]).any()
        ):
            raise damaged_record()
        pacing, showings = (
            np.zeros(len(heads), _PACING),
            np.zeros(showing_bytes.sum() // SHOWING.itemsize, SHOWING),
        )
        at += _HEAD.itemsize
        for target, places, length in (
            (records, _places(records), record_bytes),
            (pacing, _places(pacing), pacing_bytes),
            (showings, starts_of(showing_bytes), showing_bytes),
        ):
            copy(data, at, _bytes_of(target), places, length.astype(np.int64))
            at += length
        if ((record_bytes > 0) & (record_bytes != 4 * (HEAD + ENTRY * records[:, ENTRIES]))).any():
            raise damaged_record()
        pacing["last_decision"][~is_paced] = -1
        return cls(
            until=np.where(is_known, heads["until"], recovered_by),
            compared=is_known & (heads["flags"] & COMPARED > 0),
            opted_out=heads["flags"] & OPTED_OUT > 0,
            records=records,
            is_paced=is_paced,
            pacing=pacing,
            showings=showings,
            owners=np.repeat(np.arange(len(heads)), showing_bytes // SHOWING.itemsize),
        )

    def only(self, chosen: Flags) -> Self:
        is_theirs = chosen[self.owners]
        by_person = [getattr(self, each.name)[chosen] for each in fields(self)[:-2]]
        owners = (np.cumsum(chosen) - 1)[self.owners[is_theirs]]
        return type(self)(*by_person, self.showings[is_theirs], owners)  # type: ignore[call-arg]

    def as_rows(self) -> RowSpans:
        copy, entries = compiled(_copy_spans), self.records[:, ENTRIES].astype(np.int64)
        heads = np.zeros(len(entries), _HEAD)
        heads["until"], heads["length"] = self.until, (entries > 0) * 4 * (HEAD + ENTRY * entries)
        heads["flags"] = (
            FORMAT_3 + self.compared * COMPARED + self.opted_out * OPTED_OUT + self.is_paced * PACED
        )
        showings = self.showings[np.argsort(self.owners, kind="stable")]
        showing_bytes = np.bincount(self.owners, minlength=len(heads)) * SHOWING.itemsize
        parts = (
            (heads, _places(heads), np.full(len(heads), _HEAD.itemsize)),
            (self.records, _places(self.records), heads["length"].astype(np.int64)),
            (self.pacing, _places(self.pacing), self.is_paced * _PACING.itemsize),
            (showings, starts_of(showing_bytes), showing_bytes),
        )
        lengths = np.sum([length for _, _, length in parts], axis=0)
        data, at = np.zeros(lengths.sum(), np.uint8), starts_of(lengths)
        for source, starts, length in parts:
            copy(_bytes_of(source), starts, data, at, length)
            at += length
        return RowSpans(data.tobytes(), at - lengths, lengths)
