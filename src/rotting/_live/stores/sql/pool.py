"""A process's connections to a database, and whose turn it is to use one."""

import os
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from weakref import WeakSet, WeakValueDictionary

from rotting._live.stores.sql.address import Target, target_of
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.migration import set_up
from rotting._live.stores.sql.postgresql import PostgresqlConnection
from rotting._live.stores.sql.sqlite import SqliteConnection
from rotting._live.stores.store import Address

MOST_CONNECTIONS = 10


class _Shared:
    """What all the pools of one database have in common."""

    def __init__(self) -> None:
        self.turns = threading.Condition()
        self.busy: dict[int, set[str]] = {}  # The lanes of each thread that has a connection.
        self.waiting: dict[int, set[str]] = {}  # And of those that want one, in order of arrival.
        self.idle: list[Connection] = []
        self.users: WeakSet[Pool] = WeakSet()  # Those that have not closed since their last call.
        self.pausing = False

    def next_thread(self) -> int | None:
        """First come, first served: a thread that calls in a loop would win every race."""
        if self.pausing or len(self.busy) == MOST_CONNECTIONS:
            return None
        taken = set[str]().union(*self.busy.values())
        return next((thread for thread, lanes in self.waiting.items() if not lanes & taken), None)


_databases: WeakValueDictionary[Hashable, _Shared] = WeakValueDictionary()


def _identity(target: Target) -> Hashable:
    if target.file:
        return os.path.realpath(target.file)
    # libpq takes what the address leaves out from these variables.
    variables = {name: value for name, value in os.environ.items() if name.startswith("PG")}
    return target.url.render_as_string(False), frozenset((target.options | variables).items())


class Pool:
    """One store's use of the connections, which it shares with the others of the same address.

    One thread at a time is in a lane. SQLite has one lane, and PostgreSQL one a bandit.
    """

    def __init__(self, address: Address) -> None:
        self.target = target_of(address)
        self.address = self.target.shown
        self.stopping = threading.Event()
        self._shared = _databases.setdefault(_identity(self.target), _Shared())

    def lane(self, name: str) -> str:
        return "" if self.target.file else name

    @contextmanager
    def connection(self, names: Iterable[str] = ()) -> Iterator[Connection]:
        lanes = {""} if self.target.file else set(names)
        shared, thread, connection = self._shared, threading.get_ident(), None
        try:
            with shared.turns:
                shared.busy.pop(thread, None)  # Left by an interrupt at just the wrong moment.
                shared.waiting[thread] = lanes
                while shared.next_thread() != thread:
                    shared.turns.wait()
                    shared.waiting[thread] = lanes  # A fork empties the line.
                shared.busy[thread] = shared.waiting.pop(thread)
                if shared.next_thread() is not None:
                    shared.turns.notify_all()
                shared.users.add(self)
                connection = shared.idle.pop() if shared.idle else None
            kind = SqliteConnection if self.target.file else PostgresqlConnection
            connection = connection or kind(self.target, set_up)
            connection.stopping = self.stopping
            yield connection
        finally:
            with shared.turns:
                shared.idle += [connection] if connection else []
                shared.busy.pop(thread, None)
                shared.waiting.pop(thread, None)
                shared.turns.notify_all()

    def close(self, then: Callable[[], None] = lambda: None) -> None:
        """The last user closes the connections. No fork comes before `then` has returned."""
        with self._shared.turns:
            self._shared.users.discard(self)
            if not self._shared.users:
                self.pause()
                self.resume()
            then()

    def pause(self) -> None:
        """Wait until no connection is in use, close them all, and give out none until `resume`."""
        shared = self._shared
        shared.turns.acquire()
        shared.pausing = True
        try:
            shared.turns.wait_for(lambda: not shared.busy.keys() - {threading.get_ident()})
            for connection in shared.idle:
                connection.close()
        except BaseException:
            self.resume()
            raise

    def resume(self) -> None:
        self._shared.pausing = False
        self._shared.waiting.clear()  # After a fork, the child has none of these threads.
        self._shared.turns.notify_all()
        self._shared.turns.release()
