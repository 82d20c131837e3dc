"""Reading the blocks of a bandit's sends."""

from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, LargeBinary, func, select

from rotting._live.log.blocks import Block, BlockName, BlockRows, Head, row_type
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.tables import blocks

_NAME = (blocks.c.send, blocks.c.part, blocks.c.turn)
_HEAD = select(
    *_NAME, blocks.c.first, blocks.c.decisions, blocks.c.time, blocks.c.fields, blocks.c.seen_length
)


def is_named(name: BlockName) -> list[ColumnElement[bool]]:
    return [column == value for column, value in zip(_NAME, name, strict=True)]


class StoredBlocks:
    """One bandit's."""

    def __init__(self, connection: Connection, bandit: int) -> None:
        self._connection, self._its = connection, blocks.c.bandit == bandit

    def heads(self, *conditions: Any) -> list[Head]:
        query = _HEAD.where(self._its, *conditions).order_by(blocks.c.position)
        return [Head(BlockName(*row[:3]), *row[3:]) for row in self._connection.rows(query)]

    def rows(self, head: Head, start: int, end: int) -> BlockRows:
        """Those from this index, and before that one."""
        kind = row_type(head.fields, head.seen_length)
        span = func.substr(
            blocks.c.rows,
            1 + start * kind.itemsize,
            (end - start) * kind.itemsize,
            type_=LargeBinary,
        )
        data = self._read(head, span) if start < end else b""
        if len(data) != (end - start) * kind.itemsize:
            raise LookupError(f"The block of decision {head.first} is missing from its log.")
        return np.frombuffer(data, kind)

    def whole(self, head: Head) -> Block:
        return Block.of(head, self.rows(head, 0, head.decisions), self._read(head, blocks.c.rest))

    def replace(self, block: Block) -> None:
        changed = blocks.update().where(self._its, *is_named(block.head.name))
        self._connection.run(changed, {"rows": block.rows.tobytes(), "rest": block.rest()})

    def _read(self, head: Head, column: Any) -> bytes:
        return self._connection.bytes_of(select(column).where(self._its, *is_named(head.name)))
