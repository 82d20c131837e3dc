"""Attribution windows. A decision keeps the terms that it was made under.

Decisions that have left the ring for the store are not read again to close their windows. They are
counted in blocks, and a block closes with its last decision.
"""

import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rotting._curves import Floats, Ints

_MOST_BLOCKS = 32


class Terms(NamedTuple):
    wait: float
    key_life: float  # Seconds for which an idempotency key is remembered.
    default_reward: float
    holdout: float
    is_early: bool = False  # Made under a policy that learns before the window closes.


class Block(NamedTuple):
    end: int
    time: float  # Of its last decision.
    # What its closing adds to the counts by arm, and to the holdout's sums.
    outcomes: Ints
    sums: Floats


@dataclass
class Window:
    """The decisions from `start` to the next window's start."""

    start: int
    terms: Terms
    open_from: int
    blocks: list[Block] = field(default_factory=list)

    def add_block(self, block: Block) -> None:
        blocks = self.blocks
        blocks.append(block)
        if len(blocks) > _MOST_BLOCKS:
            # Merge where that holds the earlier block open for the least time.
            times = [blocks[0].time, *(each.time for each in blocks)]
            at = min(range(_MOST_BLOCKS), key=lambda at: abs(times[at + 2] - times[at]))
            one, other = blocks[at : at + 2]
            merged = Block(*other[:2], one.outcomes + other.outcomes, one.sums + other.sums)
            blocks[at : at + 2] = [merged]

    def block_of(self, decision: int) -> Block:
        return next(block for block in self.blocks if decision < block.end)


class Windows(list[Window]):
    """In order. The last is for new decisions, and the first also answers for all before it."""

    def of(self, decision: int) -> Window:
        return self[max(0, bisect.bisect(self, decision, key=lambda each: each.start) - 1)]

    def split(self, first: int, end: int) -> Iterator[tuple[Window, int, int]]:
        """Each window that has some of these decisions, with the first and the end of those."""
        last = len(self) - 1
        for at, window in enumerate(self):
            stop = end if at == last else min(end, self[at + 1].start)
            if first < stop:
                yield window, first, stop
                first = stop

    def open_for(self, decision: int, age: float) -> Window | None:
        """The decision's window, if it still takes a reward at this age."""
        if decision < (window := self[-1]).start:
            window = self.of(decision)
        return window if decision >= window.open_from and age < window.terms.wait else None

    @property
    def first_open(self) -> int:
        for at in range(len(self) - 1):
            if self[at].open_from < self[at + 1].start:
                return self[at].open_from
        return self[-1].open_from

    def begin(self, start: int, terms: Terms) -> None:
        if self and self[-1].start == start:
            self.pop()
        if not self or self[-1].terms != terms:
            self.append(Window(start, terms, start))

    def drop_before(self, decision: int) -> None:
        while len(self) > 1 and self[1].start <= decision:
            del self[0]

    def stored(self) -> tuple[list[Any], dict[str, Any]]:
        """What a snapshot keeps as JSON, and as arrays."""
        facts, arrays = [], dict[str, Any]()
        for window in self:
            blocks = [block[:2] for block in window.blocks]
            facts.append([window.start, window.terms, window.open_from, blocks])
            for block in window.blocks:
                arrays |= {f"outcomes.{block.end}": block.outcomes, f"sums.{block.end}": block.sums}
        return facts, arrays

    @staticmethod
    def restored(facts: list[Any], arrays: dict[str, Any]) -> "Windows":
        def block(end: int, time: float) -> Block:
            return Block(end, time, arrays[f"outcomes.{end}"], arrays[f"sums.{end}"])

        return Windows(
            Window(start, Terms(*terms), open_from, [block(*each) for each in blocks])
            for start, terms, open_from, blocks in facts
        )
