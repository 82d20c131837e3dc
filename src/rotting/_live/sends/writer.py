"""What a worker needs of a store."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._live.log.blocks import Block
from rotting._live.persons.spans import Flags, RowSpans


class Found(NamedTuple):
    rows: RowSpans
    versions: NDArray[Any]  # By which the store knows that a row has not changed since.

    @classmethod
    def of(cls, rows: list[bytes]) -> "Found":
        """Each row as its own version."""
        return cls(RowSpans.of(rows), np.fromiter(rows, object, len(rows)))


class Changes(NamedTuple):
    persons: Ints
    versions: NDArray[Any]
    until: Floats
    rows: RowSpans | None  # None where the bandit keeps no people.


class BlockWriter(Protocol):
    """Its methods may be called from threads, and hold the bandit's lock only briefly."""

    def blocks(self, send: int, part: int) -> list[Block]: ...

    def people(self, persons: Ints) -> Found: ...

    def commit(
        self,
        changes: Changes,
        hashes: tuple[int, int],
        block_of: Callable[[Flags], Block],
        patience: int,
    ) -> Block | None:
        """Write the rows that nobody else has changed, with the block of just those people.

        `hashes` is the range of the part's. `patience` counts the attempts that have failed. None
        means that nothing was written, because another call was in the way.
        """

    def opt_outs(self) -> Callable[[Ints], Flags]:
        """Tells who of some persons has opted out by now."""

    def close(self) -> None:
        """After a task. A later call connects again."""
