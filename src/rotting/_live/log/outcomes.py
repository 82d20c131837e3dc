"""Reading a stored log for its decisions and what became of them."""

from collections.abc import Iterable, Iterator
from typing import Literal, Protocol

from rotting._kernels.people.record import DAY
from rotting._live.log.events import Cancelled, Decided, Event, Expired, Rewarded

Fate = Literal["rewarded", "timed_out", "pending", "cancelled"]
Period = tuple[float | None, float | None]  # From the first time, and before the second.


class Log(Protocol):
    """A bandit's events up to some moment. It may be pruned while it is read."""

    pruned: int  # At the latest reading, only lasting events were left before this position.

    def read(self, types: Iterable[type[Event]], period: Period) -> Iterator[tuple[int, Event]]:
        """The positions and events of these types. Lasting ones come whatever the period."""


def with_outcomes(
    log: Log, others: Iterable[type[Event]], period: Period = (None, None)
) -> Iterator[tuple[int, Event, Fate | None, float | None]]:
    """The period's decisions, each with its position, fate and reward, and other events between.

    A second reader runs one wait ahead, so only the rewards of one wait are ever held.
    """
    since = None if period[0] is None else period[0] - DAY  # Processes' clocks may differ.
    ahead = log.read([Rewarded, Cancelled, Expired], (since, None))
    rewards: dict[int, float | None] = {}
    expiry = Expired(0.0, 0, 0.0)
    for position, event in log.read([Decided, *others], period):
        if not isinstance(event, Decided):
            yield position, event, None, None
            continue
        number = event.decision
        while expiry.decision <= number and (later := next(ahead, None)):
            match later[1]:
                case Expired() as expiry:
                    pass
                case Rewarded(decision=decision, reward=reward) if decision >= number:
                    rewards[decision] = (rewards.get(decision) or 0.0) + reward
                case Cancelled(decision=decision) if decision >= number:
                    rewards[decision] = None
        if position < log.pruned:  # Just now, and perhaps its reward with it.
            continue
        if number in rewards:
            total = rewards.pop(number)
            yield position, event, "cancelled" if total is None else "rewarded", total
        elif number < expiry.decision:
            yield position, event, "timed_out", expiry.reward
        else:
            yield position, event, "pending", None
