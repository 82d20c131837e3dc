"""A `BlockWriter` for a bandit in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress, count

from rotting._curves import Ints
from rotting._live.locked import LockedBandit
from rotting._live.log.blocks import Block, BlockName
from rotting._live.log.events import BlockAdded
from rotting._live.persons.columns import PersonColumns
from rotting._live.persons.spans import Flags
from rotting._live.sends.writer import Changes, Found
from rotting._live.stores.store import Store


@dataclass(frozen=True)
class MemoryWriter:
    store: Store
    name: str

    def blocks(self, send: int, part: int) -> list[Block]:
        def read(bandit: LockedBandit) -> list[Block]:
            archive = bandit.state.ledger.archive
            heads = (archive.head_named(BlockName(send, part, turn)) for turn in count())
            return [archive.block(head) for head in iter(heads.__next__, None)]

        return self.store.call(self.name, read)

    def people(self, persons: Ints) -> Found:
        return self.store.call(self.name, lambda bandit: Found.of(_rows(bandit, persons)))

    def commit(
        self,
        changes: Changes,
        hashes: tuple[int, int],
        block_of: Callable[[Flags], Block],
        patience: int,
    ) -> Block | None:
        def write(bandit: LockedBandit) -> Block | None:
            ledger = bandit.state.ledger
            kept = Found.of(_rows(bandit, changes.persons)).versions == changes.versions
            block = block_of(kept)
            if ledger.archive.head_named(block.head.name):
                return None
            head = block.head._replace(first=ledger.arrays.decided)
            ledger.archive.put_block(block._replace(head=head))
            bandit.record(BlockAdded(head.time, head.end - 1, float(head.decisions), *head.name))
            if changes.rows:
                for person, row in compress(
                    zip(changes.persons.tolist(), changes.rows.as_list(), strict=True), kept
                ):
                    bandit.people.put_row(person, row)
            return block

        return self.store.call(self.name, write)

    def opt_outs(self) -> Callable[[Ints], Flags]:
        return lambda persons: PersonColumns.of(self.people(persons).rows, 0.0).opted_out

    def close(self) -> None:
        pass


def _rows(bandit: LockedBandit, persons: Ints) -> list[bytes]:
    return [row or b"" for row in map(bandit.people.row, persons.tolist())]
