"""One bandit's persons in a database."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import bindparam

from rotting._live.limits import LARGEST_BATCH
from rotting._live.log.events import (
    COLUMNS,
    Decided,
    Event,
    OptedIn,
    OptedOut,
    Skipped,
    decode,
    encode,
)
from rotting._live.persons.people import People, Person, kept_until
from rotting._live.state.recent import without_person
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.tables import log, people


class StoredPeople(People):
    """Those that one transaction has asked for, and its changes to them."""

    def __init__(self, connection: Connection, bandit: int) -> None:
        self._connection, self._bandit = connection, bandit
        self._found: dict[int | None, bytes | None] = {None: None}
        self._changed: dict[int, bytes] = {}

    def load(self, persons: Iterable[int | None]) -> None:
        wanted = sorted(filter(None, set(persons) - self._found.keys()))
        self._found.update(dict.fromkeys(wanted))
        for first in range(0, len(wanted), LARGEST_BATCH):
            where, some = f"bandit = {self._bandit} AND person", wanted[first:][:LARGEST_BATCH]
            self._found.update(self._connection.look_up("person, data", people.name, where, some))

    def put(self, hashed: int, person: Person, recovered_by: float) -> None:
        if person.until > recovered_by or person.opted_out or self._found.get(hashed):
            self._found[hashed] = self._changed[hashed] = person.as_row()

    def forget(self, person: int) -> list[int]:
        connection, bandit, decisions = self._connection, self._bandit, []
        connection.run(people.delete().where(people.c.bandit == bandit, people.c.person == person))
        self._found[person] = None
        found = connection.look_up(
            f"bandit, position, {', '.join(COLUMNS)}", log.name, "person", [person]
        )
        unlinked = []
        for row in found:
            if row[0] == bandit:
                if isinstance(event := decode(row), Decided):
                    decisions.append(event.decision)
                columns = zip(COLUMNS, encode(_anonymous(event)), strict=True)
                unlinked.append({"at": row[1], **dict(columns)})
        if unlinked:
            its_row = (log.c.bandit == bandit, log.c.position == bindparam("at"))
            connection.run(log.update().where(*its_row), unlinked)
        return decisions

    def write(self) -> None:
        if self._changed:
            rows = sorted(self._changed.items())
            self._connection.put_people([(self._bandit, p, kept_until(r), r) for p, r in rows])

    def row(self, person: int) -> bytes | None:
        if person not in self._found:
            self.load([person])
        return self._found[person]


def _anonymous(event: Event) -> Event:
    match event:
        case Decided():
            seen = event.seen and without_person(np.frombuffer(event.seen, "<f4")).tobytes()
            event = event._replace(person=None, key=None, keyed=None, context=None)
            return event._replace(seen=seen, bucket=None, newcomer=False)
        case Skipped():
            return Skipped(event.time, None, None, event.next_decision, event.pace)
        case OptedOut() | OptedIn():
            return type(event)(event.time, None)
    return event
