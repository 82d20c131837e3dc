"""Many persons' rows in one run of bytes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Ints

Flags = NDArray[np.bool_]


def starts_of(lengths: Ints) -> Ints:
    return np.cumsum(lengths) - lengths


class RowSpans(NamedTuple):
    data: bytes
    starts: Ints
    lengths: Ints  # 0 for a person who has no row.

    @classmethod
    def of(cls, rows: Sequence[bytes]) -> "RowSpans":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls(b"".join(rows), starts_of(lengths), lengths)

    def as_list(self) -> list[bytes]:
        spans = map(slice, self.starts.tolist(), (self.starts + self.lengths).tolist())
        return list(map(self.data.__getitem__, spans))
