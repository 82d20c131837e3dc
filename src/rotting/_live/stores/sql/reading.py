"""Reading one bandit's rows: its log, its persons and its keys."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, bindparam, or_, select

from rotting._live.errors import StoreError
from rotting._live.log.events import COLUMNS, KINDS, LASTING, Decided, Event, decode, encode
from rotting._live.log.outcomes import Period
from rotting._live.persons.lookup import Keyed, Lookup, kept_until
from rotting._live.state.recent import without_person
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.tables import bandits, log, people

PAGE = 10_000

Fetch = Callable[..., Sequence[Row[Any]]]

IS_LASTING = log.c.kind.in_([KINDS[kind] for kind in LASTING])
_EVENT = [log.c[column] for column in COLUMNS]
_BETWEEN = (
    select(log.c.position, *_EVENT)
    .where(log.c.bandit == bindparam("id"))
    .where(log.c.position >= bindparam("first"), log.c.position < bindparam("end"))
    .order_by(log.c.position)
)


def every_event(connection: Connection, bandit: int, first: int, end: int) -> Iterator[Event]:
    for start in range(first, end, PAGE):
        stop = min(start + PAGE, end)
        page = connection.rows(_BETWEEN, {"id": bandit, "first": start, "end": stop})
        if len(page) != stop - start:
            raise LookupError("Events are missing from its log. Restore it from a back-up.")
        yield from map(decode, page)


def latest_decisions(connection: Connection, bandit: int, first: int, end: int) -> Iterator[Event]:
    """From the last before position `end`, back to decision `first`."""
    query = _BETWEEN.where(log.c.kind == KINDS[Decided])
    for stop in range(end, 0, -PAGE):
        page = connection.rows(query, {"id": bandit, "first": stop - PAGE, "end": stop})
        for event in map(decode, reversed(page)):
            yield event
            if event[1] == first:
                return
    raise LookupError("Decisions inside the wait are missing from its log.")


def position_of(connection: Connection, bandit: int, decision: int) -> int | None:
    """Searched from the end of the log, so it is quick for a decision inside the wait."""
    its = log.c.bandit == bandit, log.c.kind == KINDS[Decided], log.c.decision <= decision
    query = select(log.c.position).where(*its).order_by(log.c.position.desc()).limit(1)
    return connection.run(query).scalar()


class StoredLog:
    """A `Log` of the events from position `start`, and before `end`."""

    def __init__(self, fetch: Fetch, bandit: Row[Any], start: int, end: int) -> None:
        self._fetch, self._bandit, self._start, self._end = fetch, bandit, start, end
        self.pruned: int = bandit.pruned

    def read(self, types: Iterable[type[Event]], period: Period) -> Iterator[tuple[int, Event]]:
        query = _BETWEEN.where(log.c.kind.in_([KINDS[each] for each in types]))
        if period[0] is not None:
            query = query.where(or_(log.c.time >= period[0], IS_LASTING))
        if period[1] is not None:
            query = query.where(log.c.time < period[1])
        itself = select(bandits).where(bandits.c.id == self._bandit.id)
        start = self._start
        while start < self._end:
            stop = min(max(start, self.pruned) + PAGE, self._end)
            page = self._fetch(query, {"id": self._bandit.id, "first": start, "end": stop})
            if not (now := self._fetch(itself)) or now[0].token != self._bandit.token:
                raise StoreError("The bandit was deleted while its log was being read.")
            self.pruned, start = now[0].pruned, stop
            for row in page:
                yield row[0], decode(row)


class StoredLookup(Lookup):
    """The persons and keys that one transaction has asked for, and its changes to them."""

    def __init__(self, connection: Connection, bandit: int) -> None:
        super().__init__()
        self._connection, self._bandit = connection, bandit
        self._people: dict[int, bytes] = {}
        self.person = self._people.get
        self._asked: set[int | None] = {None}
        self._changed: set[int] = set()
        self.latest_altered = -1  # The last decision that would no longer replay as it was made.

    def load(self, persons: Iterable[int | None]) -> None:
        if wanted := self._not_yet_asked(persons):
            where = f"bandit = {self._bandit} AND person"
            self._people.update(
                self._connection.look_up("person, data", people.name, where, wanted)
            )

    def load_keys(self, keys: Iterable[int | None]) -> None:
        if wanted := self._not_yet_asked(keys):
            found = self._connection.look_up(
                f"bandit, {', '.join(COLUMNS)}", log.name, "key", wanted
            )
            ours: list[Any] = [decode(row) for row in found if row[0] == self._bandit]
            for event in sorted(ours, key=lambda event: event.decision):  # The latest use counts.
                if event.key is not None and event.keyed:
                    self.keys[event.key] = Keyed(event.decision, *event.keyed)

    def put_person(self, person: int, row: bytes, now: float) -> None:
        self._people[person] = row
        self._changed.add(person)

    def put_key(self, key: int, keyed: Keyed, first_in_wait: int) -> None:
        self.keys[key] = keyed  # The decision's event stores it.

    def forget(self, person: int, decisions: list[int]) -> None:
        connection, bandit = self._connection, self._bandit
        connection.run(people.delete().where(people.c.bandit == bandit, people.c.person == person))
        found = connection.look_up(
            f"bandit, position, {', '.join(COLUMNS)}", log.name, "person", [person]
        )
        unlinked = []
        for row in found:
            if row[0] == bandit and isinstance(event := decode(row), Decided):
                if event.seen or event.bucket is not None:
                    self.latest_altered = max(self.latest_altered, event.decision)
                seen = event.seen and without_person(np.frombuffer(event.seen, "<f4")).tobytes()
                event = event._replace(person=None, key=None, keyed=None, context=None)
                event = event._replace(seen=seen, bucket=None, newcomer=False)
                unlinked.append({"at": row[1], **dict(zip(COLUMNS, encode(event), strict=True))})
        if unlinked:
            its_row = (log.c.bandit == bandit, log.c.position == bindparam("at"))
            connection.run(log.update().where(*its_row), unlinked)

    def write(self) -> None:
        if self._changed:
            rows = ((person, self._people[person]) for person in sorted(self._changed))
            self._connection.put_people([(self._bandit, p, kept_until(r), r) for p, r in rows])

    def _not_yet_asked(self, hashes: Iterable[int | None]) -> list[int]:
        wanted: Any = set(hashes) - self._asked
        self._asked |= wanted
        return sorted(wanted)
