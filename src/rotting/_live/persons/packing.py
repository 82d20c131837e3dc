"""Persons' rows in memory, with little room beside the rows themselves.

As objects of their own, a million rows that grow would take three times as much: Python cannot use
the room of one size for another. So each bucket of persons is one run of bytes.
"""

import struct
from collections.abc import Callable

_BUCKETS = 1 << 16
_HEAD = struct.Struct("<qI")  # The person's hash, and the length of their row.
_as_bytes = struct.Struct("<q").pack


class PackedRows:
    """Rows by the persons' hashes, which are too random to be found in a row by chance."""

    def __init__(self) -> None:
        self._buckets: dict[int, bytes] = {}
        self.count = 0

    def get(self, person: int) -> bytes | None:
        bucket = self._buckets.get(person % _BUCKETS, b"")
        if (at := bucket.find(_as_bytes(person))) < 0:
            return None
        return bucket[at + _HEAD.size : at + _HEAD.size + _HEAD.unpack_from(bucket, at)[1]]

    def put(self, person: int, row: bytes | None) -> None:
        """None removes the person."""
        bucket = self._buckets.get(person % _BUCKETS, b"")
        if (at := bucket.find(_as_bytes(person))) < 0:
            at = end = 0
        else:
            end = at + _HEAD.size + _HEAD.unpack_from(bucket, at)[1]
        entry = b"" if row is None else _HEAD.pack(person, len(row)) + row
        self._buckets[person % _BUCKETS] = b"".join((bucket[:at], entry, bucket[end:]))
        self.count += (row is not None) - (end > 0)

    def keep_only(self, is_kept: Callable[[bytes], bool]) -> None:
        count = 0
        for number in list(self._buckets):
            bucket, at, kept = self._buckets[number], 0, []
            while at < len(bucket):
                end = at + _HEAD.size + _HEAD.unpack_from(bucket, at)[1]
                if is_kept(bucket[at + _HEAD.size : end]):
                    kept.append(bucket[at:end])
                at = end
            count += len(kept)
            if kept:
                self._buckets[number] = b"".join(kept)
            else:
                del self._buckets[number]
        self.count = count
