"""Reading a stored log for its decisions and what became of them."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from rotting._live.log.blocks import Block
from rotting._live.log.events import BlockAdded, Decided, Event

Period = tuple[float | None, float | None]  # From the first time, and before the second.


class Log(Protocol):
    """A bandit's events up to some moment. It may be pruned while it is read."""

    pruned: int  # At the latest reading, only lasting events were left before this position.

    def pages(
        self, types: Iterable[type[Event]], period: Period
    ) -> Iterator[list[tuple[int, Event]]]:
        """The positions and events of these types. Lasting ones come whatever the period."""

    def block(self, event: BlockAdded) -> Block | None:
        """None if it has just been pruned."""

    def outcomes(self, first: int, end: int) -> dict[int, list[Event]]:
        """The rewards and cancellations of these decisions."""

    def is_open(self, event: Decided) -> bool:
        """Whether the decision could still take a reward at that moment."""


def with_outcomes(
    log: Log, others: Iterable[type[Event]], period: Period
) -> Iterator[tuple[int, Event, list[Event]]]:
    """The period's decisions, each with its position and outcomes, and other events between."""
    for page in _with_blocks(log, [Decided, *others], period):
        numbers = [event.decision for _, event in page if isinstance(event, Decided)]
        outcomes = log.outcomes(numbers[0], numbers[-1] + 1) if numbers else {}
        for position, event in page:
            if not isinstance(event, Decided):
                yield position, event, []
            elif position >= log.pruned:  # Else it has just gone, and perhaps its reward with it.
                yield position, event, outcomes.get(event.decision, [])


def _with_blocks(
    log: Log, types: list[type[Event]], period: Period
) -> Iterator[list[tuple[int, Event]]]:
    """Pages, of which each block is one, with an event for each of its people."""
    for page in log.pages([BlockAdded, *types], period):
        start = 0
        for at, (position, event) in enumerate(page):
            if isinstance(event, BlockAdded):
                yield page[start:at]
                events, start = block.events() if (block := log.block(event)) else (), at + 1
                yield [(position, each) for each in events if type(each) in types]
        yield page[start:]
