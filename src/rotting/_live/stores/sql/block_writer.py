"""How a worker of a send writes a block.

A worker decides with no lock at all. It then writes each person's row only if nobody has changed it
meanwhile, and takes the bandit's lock last, to number the decisions. A live call holds that lock
first, and may then wait for one of the worker's rows. So the worker gives way, and decides again.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import select

from rotting._curves import Ints
from rotting._live.errors import StoreError
from rotting._live.log.blocks import Block
from rotting._live.log.events import BlockAdded, encode
from rotting._live.persons.people import FOR_GOOD
from rotting._live.persons.spans import Flags
from rotting._live.sends.writer import Changes, Found
from rotting._live.stores.sql.blocks import StoredBlocks, is_named
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.pool import Pool
from rotting._live.stores.sql.tables import bandits, blocks, people
from rotting._live.stores.store import Address

# After so many failed attempts, a worker takes the bandit's lock first.
_ATTEMPTS_WITHOUT_THE_LOCK = 3


@dataclass(frozen=True)
class DatabaseWriter:
    """A `BlockWriter` that can be sent to another process."""

    address: Address
    name: str
    bandit: int
    token: str

    @cached_property
    def _pool(self) -> Pool:
        return Pool(self.address)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_pool"}

    def blocks(self, send: int, part: int) -> list[Block]:
        with self._connected() as connection:
            stored = StoredBlocks(connection, self.bandit)
            return list(
                map(stored.whole, stored.heads(blocks.c.send == send, blocks.c.part == part))
            )

    def people(self, persons: Ints) -> Found:
        with self._connected() as connection:
            return connection.versioned_people(self.bandit, persons)

    def commit(
        self,
        changes: Changes,
        hashes: tuple[int, int],
        block_of: Callable[[Flags], Block],
        patience: int,
    ) -> Block | None:
        with self._connected() as connection:

            def begin() -> None:
                connection.begin()
                if patience >= _ATTEMPTS_WITHOUT_THE_LOCK:
                    connection.locked_bandits([self.name])

            connection.retry_while_locked(begin)
            with connection.giving_way():
                block = block_of(connection.swap_people(self.bandit, changes))
                if self._add(connection, block, hashes):
                    connection.commit()
                    return block
            return None

    def opt_outs(self) -> Callable[[Ints], Flags]:
        query = select(people.c.person).where(
            people.c.bandit == self.bandit, people.c.until >= FOR_GOOD
        )
        with self._connected() as connection:
            gone = np.fromiter(connection.run(query).scalars(), np.int64)
        return lambda persons: np.isin(persons, gone)

    def close(self) -> None:
        self._pool.close()

    def _add(self, connection: Connection, block: Block, hashes: tuple[int, int]) -> bool:
        """False if another run of the send has added one of this name."""
        head = block.head
        row = head.name._asdict() | {"bandit": self.bandit, "low": hashes[0], "high": hashes[1]}
        row |= {"decisions": head.decisions, "time": head.time, "fields": head.fields}
        row |= {"seen_length": head.seen_length, "rows": block.rows.tobytes(), "rest": block.rest()}
        if not connection.rows(connection.insert_new(blocks).returning(blocks.c.turn), row):
            return False
        # From here on, the bandit is locked.
        ours = bandits.update().where(bandits.c.id == self.bandit, bandits.c.token == self.token)
        grown = ours.values(logged=bandits.c.logged + 1, decided=bandits.c.decided + head.decisions)
        for logged, decided in connection.rows(
            grown.returning(bandits.c.logged, bandits.c.decided)
        ):
            event = BlockAdded(head.time, decided - 1, float(head.decisions), *head.name)
            connection.append_events([self.bandit], [logged - 1], [encode(event)])
            numbered = blocks.update().where(blocks.c.bandit == self.bandit, *is_named(head.name))
            connection.run(numbered, {"position": logged - 1, "first": decided - head.decisions})
            return True
        raise StoreError(
            f"A worker finds no bandit {self.name!r} in {connection.address}. It was deleted, or "
            "the worker reaches another store by this address. Several machines need PostgreSQL."
        )

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        remedy = "Run the send again with the same key, and it goes on where it stopped."
        with self._pool.connection() as connection, connection.guarded(remedy):
            yield connection
