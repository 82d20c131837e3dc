"""What a bandit finds outside its state: used keys, old decisions, and its histories' rows."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rotting._live.log.blocks import Block, BlockName, BlockRows, Head, hash_range
from rotting._live.log.events import Decided, Event, Learned, SendBegun, Skipped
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
    context: bytes | None = None  # A block's decision has it as rows, and none in its event.


class Archive:
    """That of a bandit in memory, which has keys and no log. Its ring holds all that is needed."""

    has_log = False

    def __init__(self) -> None:
        self.keys: OrderedDict[int, Keyed] = OrderedDict()  # The oldest first.
        self._hashes = PackedRows()
        self._sends: dict[int, SendBegun] = {}  # By number.
        self._blocks: dict[BlockName, Block] = {}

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
        """Those of these decisions that have not been pruned and are in no block, in order."""
        return []

    def outcomes_between(self, first: int, end: int) -> dict[int, list[Event]]:
        """Of those of these decisions that have any."""
        return {}

    def decisions_of(self, persons: list[int]) -> list[Decided]:
        """Those in the log that are in no block."""
        return []

    def send_of(self, key: int) -> SendBegun | None:
        return next((each for each in reversed(self._sends.values()) if each.key == key), None)

    def put_send(self, begun: SendBegun, needed_after: float) -> None:
        """It drops the sends whose last block is older than that."""
        needed = {
            name.send for name, block in self._blocks.items() if block.head.time > needed_after
        }
        needed |= {number for number, each in self._sends.items() if each.time > needed_after}
        self._sends = {n: each for n, each in self._sends.items() if n in needed} | {
            begun.send: begun
        }
        self._blocks = {name: each for name, each in self._blocks.items() if name.send in needed}

    def head_named(self, name: BlockName) -> Head | None:
        return self._blocks[name].head if name in self._blocks else None

    def heads_between(self, first: int, end: int) -> list[Head]:
        """Of the blocks with any of these decisions, where the ring may lack them."""
        return []

    def heads_for(self, low: int, high: int) -> list[Head]:
        """Of the blocks that may have a person with a hash in this range, in order."""

        def overlaps(name: BlockName) -> bool:
            least, greatest = hash_range(name.part, self._sends[name.send].parts)
            return least <= high and low <= greatest

        return [block.head for name, block in self._blocks.items() if overlaps(name)]

    def rows_of(self, head: Head, start: int, end: int) -> BlockRows:
        return self._blocks[head.name].rows[start:end]

    def block(self, head: Head) -> Block:
        return self._blocks[head.name]

    def put_block(self, block: Block) -> None:
        """In a store, only in the place of one of the same name."""
        self._blocks[block.head.name] = block

    def known_hashes(self, hashes: list[int]) -> set[int]:
        """Those that were added: of a history's rows, and of the names of arms that were freed."""
        return {each for each in hashes if self._hashes.get(each) is not None}

    def add_hashes(self, hashes: list[int]) -> None:
        for each in hashes:
            self._hashes.put(each, b"")

    def histories(self, decision: int) -> Iterator[Learned]:
        """The latest histories that were learned since the decision before this one."""
        return iter(())
