"""A store's connections, and whose turn it is to use one."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rotting._live.stores.sql.address import target_of
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.migration import set_up
from rotting._live.stores.sql.postgresql import PostgresqlConnection
from rotting._live.stores.sql.sqlite import SqliteConnection
from rotting._live.stores.store import Address

MOST_CONNECTIONS = 10


class Pool:
    """One thread at a time is in a lane. SQLite has one lane, and PostgreSQL one a bandit."""

    def __init__(self, address: Address) -> None:
        self._target = target_of(address)
        self.address = self._target.shown
        self.stopping = threading.Event()
        self._turns = threading.Condition()
        self._busy: dict[int, set[str]] = {}  # The lanes of each thread that has a connection.
        self._idle: list[Connection] = []
        self._pausing = False

    def lane(self, name: str) -> str:
        return "" if self._target.file else name

    @contextmanager
    def connection(self, names: Iterable[str] = ()) -> Iterator[Connection]:
        lanes = {""} if self._target.file else set(names)
        thread, connection = threading.get_ident(), None
        try:
            with self._turns:
                self._busy.pop(thread, None)  # Left by an interrupt at just the wrong moment.
                while (
                    self._pausing
                    or len(self._busy) == MOST_CONNECTIONS
                    or any(map(lanes.intersection, self._busy.values()))
                ):
                    self._turns.wait()
                self._busy[thread] = lanes
                connection = self._idle.pop() if self._idle else None
            kind = SqliteConnection if self._target.file else PostgresqlConnection
            connection = connection or kind(self._target, set_up, self.stopping)
            yield connection
        finally:
            with self._turns:
                self._idle += [connection] if connection else []
                self._busy.pop(thread, None)
                self._turns.notify_all()

    def pause(self) -> None:
        """Wait until no connection is in use, close them all, and give out none until `resume`."""
        self._turns.acquire()
        self._pausing = True
        try:
            self._turns.wait_for(lambda: not self._busy.keys() - {threading.get_ident()})
            for connection in self._idle:
                connection.close()
        except BaseException:
            self.resume()
            raise

    def resume(self) -> None:
        self._pausing = False
        self._turns.notify_all()
        self._turns.release()
