"""What a bandit finds outside its state: used keys, old decisions, and its histories' rows."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rotting._live.log.events import Decided, Event, Learned, Skipped
from rotting._live.persons.packing import PackedRows


class Keyed(NamedTuple):
    """What a request with a key got."""

    first: int
    time: float
    person: int | None
    checksum: int  # Of the request.
    decisions: int  # 0 for a skip.


def skip_of(event: Skipped) -> Keyed:
    return Keyed(event.next_decision, event.time, event.person, event.checksum, 0)


class Past(NamedTuple):
    """A decision as the log has it."""

    decided: Decided
    outcomes: list[Event]


class Archive:
    """That of a bandit in memory, which has keys and no log. Its ring holds all that is needed."""

    has_log = False

    def __init__(self) -> None:
        self.keys: OrderedDict[int, Keyed] = OrderedDict()  # The oldest first.
        self._showings = PackedRows()

    def load_keys(self, keys: Iterable[int | None]) -> None:
        """Due before `keys` is read for these."""

    def put_key(self, key: int, keyed: Keyed) -> None:
        self.keys.pop(key, None)
        self.keys[key] = keyed

    def drop_keys(self, is_dropped: Callable[[Keyed], bool]) -> None:
        self.keys = OrderedDict(each for each in self.keys.items() if not is_dropped(each[1]))

    def oldest_key(self, is_remembered: Callable[[Keyed], bool]) -> Keyed | None:
        """After dropping those before it."""
        while self.keys:
            if is_remembered(oldest := next(iter(self.keys.values()))):
                return oldest
            self.keys.popitem(last=False)
        return None

    def load(self, decisions: Iterable[int]) -> None:
        """Read these in one query, where each `find` would make its own."""

    def find(self, decision: int) -> Past | None:
        return None

    def between(self, first: int, end: int) -> list[Past]:
        """Those of these decisions that have not been pruned, in order."""
        return []

    def known_showings(self, hashes: list[int]) -> set[int]:
        """Those of these rows of a history that have been learned."""
        return {each for each in hashes if self._showings.get(each) is not None}

    def add_showings(self, hashes: list[int]) -> None:
        for each in hashes:
            self._showings.put(each, b"")

    def histories(self, decision: int) -> Iterator[Learned]:
        """The latest histories that were learned since the decision before this one."""
        return iter(())
