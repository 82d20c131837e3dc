"""Reading one bandit's log: in order, or by the numbers of its decisions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, bindparam, or_, select

from rotting._live.errors import StoreError
from rotting._live.log.archive import Archive, Keyed, Past, skip_of
from rotting._live.log.blocks import LARGEST_BLOCK, Block, BlockName, BlockRows, Head
from rotting._live.log.events import (
    COLUMNS,
    KINDS,
    LASTING,
    OUTCOMES,
    BlockAdded,
    Decided,
    Event,
    Learned,
    SendBegun,
    Skipped,
    decode,
)
from rotting._live.log.outcomes import Period
from rotting._live.state.windows import Windows
from rotting._live.stores.sql.blocks import StoredBlocks, is_named
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.tables import BANDIT_OF_DECISION, bandits, blocks, learned, log

PAGE = 10_000
# A blank policy learns from so many of the latest parts of histories, of up to 10,000 rows each.
_RELEARNED_PARTS = 200
# A transaction keeps about so many of the decisions that it has read.
_MOST_KEPT = 30_000
# So many rows of a block are read one by one. More are read with all those between.
_FEW_ROWS = 10

Fetch = Callable[..., Sequence[Row[Any]]]

IS_LASTING = log.c.kind.in_([KINDS[kind] for kind in LASTING])
_EVENT = select(log.c.position, *(log.c[column] for column in COLUMNS))
_BETWEEN = (
    _EVENT.where(log.c.bandit == bindparam("id"))
    .where(log.c.position >= bindparam("first"), log.c.position < bindparam("end"))
    .order_by(log.c.position)
)
_OF_DECISIONS = _EVENT.where(BANDIT_OF_DECISION == bindparam("id")).where(  # noqa: SIM300
    log.c.decision >= bindparam("first"), log.c.decision < bindparam("end")
)
_OUTCOME_KINDS = [KINDS[kind] for kind in OUTCOMES]
_OUTCOMES_OF_DECISIONS = _OF_DECISIONS.where(log.c.kind.in_(_OUTCOME_KINDS))
_DECISION, _KIND = COLUMNS.index("decision"), COLUMNS.index("kind")


def pages_of(connection: Connection, bandit: int, first: int, end: int) -> Iterator[list[Event]]:
    """Every event between these positions."""
    for start in range(first, end, PAGE):
        stop = min(start + PAGE, end)
        page = connection.rows(_BETWEEN, {"id": bandit, "first": start, "end": stop})
        if len(page) != stop - start:
            raise LookupError("Events are missing from its log. Restore it from a back-up.")
        yield list(map(decode, page))


def decisions_between(connection: Connection, bandit: int, first: int, end: int) -> Iterator[Any]:
    """Their `Decided` events."""
    query = _OF_DECISIONS.where(log.c.kind == KINDS[Decided])
    for start in range(first, end, PAGE):
        stop = min(start + PAGE, end)
        page = connection.rows(query, {"id": bandit, "first": start, "end": stop})
        if len(page) != stop - start:
            raise LookupError("Decisions that wait for a reward are missing from its log.")
        yield from map(decode, page)


class StoredLog:
    """A `Log` of the events that the bandit had at `now`, when these were its windows."""

    def __init__(
        self,
        fetch: Fetch,
        read_block: Callable[[BlockName], Block | None],
        bandit: Row[Any],
        windows: Windows,
        now: float,
    ) -> None:
        self._read_block = read_block
        self._fetch, self._bandit, self._windows, self._now = fetch, bandit, windows, now
        self.pruned: int = bandit.pruned

    def pages(
        self, types: Iterable[type[Event]], period: Period
    ) -> Iterator[list[tuple[int, Event]]]:
        query = _BETWEEN.where(log.c.kind.in_([KINDS[each] for each in types]))
        if period[0] is not None:
            query = query.where(or_(log.c.time >= period[0], IS_LASTING))
        if period[1] is not None:
            query = query.where(or_(log.c.time < period[1], IS_LASTING))
        start = 0
        while start < self._bandit.logged:
            stop = min(max(start, self.pruned) + PAGE, self._bandit.logged)
            yield [(row[0], decode(row)) for row in self._rows(query, start, stop)]
            start = stop

    def block(self, event: BlockAdded) -> Block | None:
        return self._read_block(BlockName(event.send, event.part, event.turn))

    def outcomes(self, first: int, end: int) -> dict[int, list[Event]]:
        found = defaultdict(list)
        for row in sorted(self._rows(_OUTCOMES_OF_DECISIONS, first, end), key=lambda row: row[0]):
            if row[0] < self._bandit.logged:
                found[row.decision].append(decode(row))
        return found

    def is_open(self, event: Decided) -> bool:
        return bool(self._windows.open_for(event.decision, self._now - event.time))

    def _rows(self, query: Any, first: int, end: int) -> Sequence[Row[Any]]:
        rows = self._fetch(query, {"id": self._bandit.id, "first": first, "end": end})
        itself = self._fetch(select(bandits).where(bandits.c.id == self._bandit.id))
        if not itself or itself[0].token != self._bandit.token:
            raise StoreError("The bandit was deleted while its log was being read.")
        self.pruned = itself[0].pruned
        return rows


class StoredArchive(Archive):
    """What one transaction reads from the log, which it sees as far as the state has applied it."""

    has_log = True

    def __init__(self, connection: Connection, bandit: int, applied: int) -> None:
        super().__init__()
        self._connection, self._bandit = connection, bandit
        self.applied = applied  # The position up to which stored events count.
        self.unwritten: list[tuple[Any, ...]] = []  # The rows of those that follow.
        self._asked_keys: set[int | None] = {None}
        self._stored: dict[int, list[tuple[int, Event]]] = {}
        self._new: defaultdict[int, list[Event]] = defaultdict(list)
        self._indexed = 0
        self._stored_blocks = StoredBlocks(connection, bandit)
        self._heads: dict[BlockName, Head | None] = {}
        self._rows: dict[int, Past] = {}  # Blocks' decisions, without their outcomes.

    def load_keys(self, keys: Iterable[int | None]) -> None:
        if wanted := set(keys) - self._asked_keys:
            self._asked_keys |= wanted
            wanted -= self.keys.keys()  # A use in this transaction is the latest.
            columns, hashes = (
                f"bandit, position, {', '.join(COLUMNS)}",
                sorted(filter(None, wanted)),
            )
            found = self._connection.look_up(columns, log.name, "key", hashes)
            for row in sorted(found, key=lambda row: row[1]):  # The latest use counts.
                if row[0] == self._bandit:
                    self._note_key(decode(row))
        self._index_unwritten()

    def put_key(self, key: int, keyed: Keyed) -> None:
        """The decision's event stores it."""

    def load(self, decisions: Iterable[int]) -> None:
        wanted = sorted(set(decisions))
        if absent := [each for each in wanted if each not in self._stored]:
            columns = f"position, {', '.join(COLUMNS)}"
            where = f"bandit + 0 = {self._bandit} AND decision"
            self._keep(absent, self._connection.look_up(columns, log.name, where, absent))
        self._index_unwritten()
        if wanted := [
            each for each in wanted if each not in self._rows and not self._decided(each)
        ]:
            self._load_rows(wanted)

    def find(self, decision: int) -> Past | None:
        self._index_unwritten()
        if decision not in self._stored or not (decision in self._rows or self._decided(decision)):
            self.load([decision])
        events = self._events(decision)
        if past := self._rows.get(decision):
            return past._replace(outcomes=events)
        return Past(events[0], events[1:]) if events and isinstance(events[0], Decided) else None

    def between(self, first: int, end: int) -> list[Past]:
        if any(decision not in self._stored for decision in range(first, end)):
            given = {"id": self._bandit, "first": first, "end": end}
            self._keep(range(first, end), self._connection.rows(_OF_DECISIONS, given))
        self._index_unwritten()
        found = map(self._events, range(first, end))
        return [Past(each[0], each[1:]) for each in found if each and isinstance(each[0], Decided)]

    def outcomes_between(self, first: int, end: int) -> dict[int, list[Event]]:
        found, given = defaultdict(list), {"id": self._bandit, "first": first, "end": end}
        for row in sorted(
            self._connection.rows(_OUTCOMES_OF_DECISIONS, given), key=lambda row: row[0]
        ):
            if row[0] < self.applied:
                found[row[1 + _DECISION]].append(decode(row))
        self._index_unwritten()
        for decision in self._new.keys() & range(first, end) if self._new else ():
            found[decision] += [
                each for each in self._new[decision] if not isinstance(each, Decided)
            ]
        return found

    def decisions_of(self, persons: list[int]) -> list[Decided]:
        found = self._connection.look_up(
            f"bandit, {', '.join(COLUMNS)}", log.name, "person", persons
        )
        events = (decode(row) for row in found if row[0] == self._bandit)
        return [event for event in events if isinstance(event, Decided)]

    def send_of(self, key: int) -> SendBegun | None:
        found = self._connection.look_up(
            f"bandit, position, {', '.join(COLUMNS)}", log.name, "key", [key]
        )
        events = [
            decode(row) for row in sorted(found, key=lambda row: -row[1]) if row[0] == self._bandit
        ]
        return next((event for event in events if isinstance(event, SendBegun)), None)

    def put_send(self, begun: SendBegun, needed_after: float) -> None:
        """The event stores it."""

    def head_named(self, name: BlockName) -> Head | None:
        if name not in self._heads:
            self._heads[name] = next(iter(self._stored_blocks.heads(*is_named(name))), None)
        return self._heads[name]

    def heads_between(self, first: int, end: int) -> list[Head]:
        heads = self._stored_blocks.heads(blocks.c.first.between(first - LARGEST_BLOCK, end - 1))
        return [head for head in heads if head.end > max(first, head.first)]

    def heads_for(self, low: int, high: int) -> list[Head]:
        return self._stored_blocks.heads(blocks.c.low <= high, blocks.c.high >= low)

    def rows_of(self, head: Head, start: int, end: int) -> BlockRows:
        return self._stored_blocks.rows(head, start, end)

    def block(self, head: Head) -> Block:
        return self._stored_blocks.whole(head)

    def put_block(self, block: Block) -> None:
        self._rows.clear()
        self._stored_blocks.replace(block)

    def known_hashes(self, hashes: list[int]) -> set[int]:
        where = f"bandit = {self._bandit} AND showing"
        return {row[0] for row in self._connection.look_up("showing", learned.name, where, hashes)}

    def add_hashes(self, hashes: list[int]) -> None:
        self._connection.add_learned([(self._bandit, each) for each in sorted(hashes)])

    def histories(self, decision: int) -> Iterator[Learned]:
        given = {"id": self._bandit, "first": decision - 1, "end": decision}
        start = min((row[0] for row in self._connection.rows(_OF_DECISIONS, given)), default=0)
        query = select(log.c.position).where(
            log.c.bandit == self._bandit,
            log.c.position.between(start, self.applied - 1),
            log.c.kind == KINDS[Learned],
        )
        latest = self._connection.rows(
            query.order_by(log.c.position.desc()).limit(_RELEARNED_PARTS)
        )
        for (position,) in reversed(latest):
            for page in pages_of(self._connection, self._bandit, position, position + 1):
                yield from (event for event in page if isinstance(event, Learned))

    def _events(self, decision: int) -> list[Event]:
        stored = self._stored.get(decision, ())
        return [*(event for at, event in stored if at < self.applied), *self._new.get(decision, ())]

    def _decided(self, decision: int) -> Decided | None:
        events = self._events(decision)
        return events[0] if events and isinstance(events[0], Decided) else None

    def _load_rows(self, decisions: list[int]) -> None:
        """They are in order."""
        if len(self._rows) > _MOST_KEPT:
            self._rows.clear()
        for head in self.heads_between(decisions[0], decisions[-1] + 1):
            its = decisions[bisect_left(decisions, head.first) : bisect_left(decisions, head.end)]
            for run in [its] if len(its) > _FEW_ROWS else ([each] for each in its):
                rows = self.rows_of(head, run[0] - head.first, run[-1] + 1 - head.first)
                found = rows[np.array(run) - run[0]]
                for each, row in zip(run, found, strict=True):
                    self._rows[each] = Past(
                        head.decided(each - head.first, row), [], row["context"].tobytes()
                    )

    def _index_unwritten(self) -> None:
        for row in self.unwritten[self._indexed :]:
            if row[_KIND] == KINDS[Decided] or row[_KIND] in _OUTCOME_KINDS:
                self._new[row[_DECISION]].append(event := decode(row))
                self._note_key(event)
            elif row[_KIND] == KINDS[Skipped]:
                self._note_key(decode(row))
        self._indexed = len(self.unwritten)

    def _note_key(self, event: Event) -> None:
        if isinstance(event, Decided) and event.key and event.keyed:
            self.keys[event.key] = Keyed(event.decision, event.time, event.person, *event.keyed)
        elif isinstance(event, Skipped) and event.key:
            self.keys[event.key] = skip_of(event)

    def _keep(self, decisions: Sequence[int], rows: Sequence[Any]) -> None:
        if len(self._stored) > _MOST_KEPT:
            self._stored.clear()
        self._stored.update((decision, []) for decision in decisions)
        for row in sorted(rows, key=lambda row: row[0]):
            if row[1 + _KIND] == KINDS[Decided] or row[1 + _KIND] in _OUTCOME_KINDS:
                self._stored[row[1 + _DECISION]].append((row[0], decode(row)))
