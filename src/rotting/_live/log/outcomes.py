"""Reading a stored log for its decisions and what became of them."""

from collections.abc import Iterable, Iterator
from typing import Protocol

from rotting._live.log.events import Decided, Event

Period = tuple[float | None, float | None]  # From the first time, and before the second.


class Log(Protocol):
    """A bandit's events up to some moment. It may be pruned while it is read."""

    pruned: int  # At the latest reading, only lasting events were left before this position.

    def pages(
        self, types: Iterable[type[Event]], period: Period
    ) -> Iterator[list[tuple[int, Event]]]:
        """The positions and events of these types. Lasting ones come whatever the period."""

    def outcomes(self, first: int, end: int) -> dict[int, list[Event]]:
        """The rewards and cancellations of these decisions."""

    def is_open(self, event: Decided) -> bool:
        """Whether the decision could still take a reward at that moment."""


def with_outcomes(
    log: Log, others: Iterable[type[Event]], period: Period
) -> Iterator[tuple[int, Event, list[Event]]]:
    """The period's decisions, each with its position and outcomes, and other events between."""
    for page in log.pages([Decided, *others], period):
        numbers = [event.decision for _, event in page if isinstance(event, Decided)]
        outcomes = log.outcomes(numbers[0], numbers[-1] + 1) if numbers else {}
        for position, event in page:
            if not isinstance(event, Decided):
                yield position, event, []
            elif position >= log.pruned:  # Else it has just gone, and perhaps its reward with it.
                yield position, event, outcomes.get(event.decision, [])
