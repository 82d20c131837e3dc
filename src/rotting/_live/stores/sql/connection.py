"""One connection to a database. Its two kinds hold all that differs between the databases."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TypeVar

import sqlalchemy
from sqlalchemy import CursorResult, Executable, NullPool, Select, create_engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from rotting._curves import Ints
from rotting._live.errors import StoreError
from rotting._live.log.events import COLUMNS
from rotting._live.persons.spans import Flags
from rotting._live.sends.writer import Changes, Found
from rotting._live.stores.sql.address import Target
from rotting._live.stores.sql.tables import bandits

LOCK_SECONDS = 30
# A lock is waited for in attempts of this length, so that Ctrl-C and SIGTERM are heard.
ATTEMPT_SECONDS = 2
_ROWS_IN_A_STATEMENT = 100

_BANDIT = ", ".join(bandits.c.keys())
EVENT_COLUMNS = ("bandit", "position", *COLUMNS)
PUT_PEOPLE = (
    "INSERT INTO rotting_people (bandit, person, until, data) {} ON CONFLICT (bandit, person) "
    "DO UPDATE SET until = excluded.until, data = excluded.data"
)

Result = TypeVar("Result")
RowValues = Sequence[tuple[Any, ...]]


def engine_for(target: Target) -> sqlalchemy.Engine:
    return create_engine(
        target.url,
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",  # Transactions are begun and ended in SQL.
        connect_args=target.options,
    )


def reason_of(error: BaseException) -> str:
    cause = error.orig if isinstance(error, DBAPIError) else getattr(error, "strerror", error)
    return str(cause).strip().partition("\n")[0].rstrip(".")


class Connection(ABC):
    """Connects on first use, and again after `close`. One thread uses it at a time."""

    placeholder: str
    row_lock = ""
    incarnation: str  # SQL whose value changes if the database may have gone back in time.
    _connection: sqlalchemy.Connection | None = None

    def __init__(self, target: Target, set_up: Callable[["Connection"], None]) -> None:
        self.address, self._set_up = target.shown, set_up
        self.stopping = threading.Event()  # Its borrower's.
        self.lock_timeout = ATTEMPT_SECONDS
        self._engine = engine_for(target)
        self._errors = (SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error)

    @property
    def connected(self) -> sqlalchemy.Connection:
        if self._connection is None:
            self._connection = self._engine.connect()
            try:
                self._start()
            except BaseException:
                self.close()
                raise
        return self._connection

    def open_anew(self) -> None:
        """Meet the database as a new connection would: its tables may have been dropped."""
        if self._connection is None:
            _ = self.connected
        else:
            self._set_up(self)

    def run(self, statement: Executable, parameters: Any = None) -> CursorResult[Any]:
        return self.connected.execute(statement, parameters)

    def rows(self, query: Executable, parameters: Any = None) -> Sequence[Any]:
        return self.run(query, parameters).all()

    def sql(self, statement: str, parameters: Any = None) -> CursorResult[Any]:
        return self.connected.exec_driver_sql(statement, parameters)

    def commit(self) -> None:
        self.sql("COMMIT")

    def retry_while_locked(self, action: Callable[[], Result]) -> Result:
        """Repeat an action that begins a transaction, while another holds a lock that it needs."""
        give_up = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return action()
            except DBAPIError as error:
                over = self.stopping.is_set() or time.monotonic() > give_up
                if over or not self._is_locked_out(error.orig):
                    raise
                self._roll_back()
                time.sleep(0.01)

    @contextmanager
    def guarded(self, remedy: str = "Nothing was changed.") -> Iterator[None]:
        """On any failure, roll back. The database's own errors come out as `StoreError`."""
        try:
            yield
        except BaseException as error:
            self._roll_back()
            if not isinstance(error, self._errors):
                raise
            cause = error.orig if isinstance(error, DBAPIError) else error
            if self._is_read_only(cause):
                self.close()
            raise StoreError(
                f"Cannot use the store {self.address}: {reason_of(error)}. {remedy} "
                f"{self._advice(cause)}"
            ) from error

    def was_lost(self, error: BaseException | None) -> bool:
        """Whether a new connection may succeed where this one failed."""
        return isinstance(error, DBAPIError) and (
            error.connection_invalidated or self._is_read_only(error.orig)
        )

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection is not None:
            with suppress(SQLAlchemyError):
                connection.close()

    __del__ = close

    # Each call runs the next few, so they are SQL text: an expression takes twice as long.
    def locked_bandits(self, names: list[str]) -> Sequence[Any]:
        """In one order for all, so that two transactions never wait for each other."""
        marks = ", ".join([self.placeholder] * len(names)) or "NULL"
        columns = f"{_BANDIT}, {self.incarnation} AS incarnation"
        query = f"SELECT {columns} FROM rotting_bandits WHERE name IN ({marks}) ORDER BY name"
        return self.sql(f"{query} {self.row_lock}", tuple(names)).all()

    def advance(self, counts_and_ids: list[tuple[int, int, int]]) -> None:
        statement = "UPDATE rotting_bandits SET logged = ?, decided = ? WHERE id = ?"
        self.sql(statement.replace("?", self.placeholder), counts_and_ids)

    def append_events(self, bandits: list[int], positions: list[int], rows: RowValues) -> None:
        """Each row as `encode` gives it, with its bandit and its position."""
        columns = [list(map(itemgetter(at), rows)) for at in range(len(COLUMNS))]
        named = dict(zip(EVENT_COLUMNS, [bandits, positions, *columns], strict=True))
        # Binding None is slow, so the columns that no row uses are left out.
        self._insert_events({n: each for n, each in named.items() if each.count(None) < len(rows)})

    def put_people(self, rows: RowValues) -> None:
        self._with_values(PUT_PEOPLE, rows, len(rows[0]))

    def add_learned(self, rows: RowValues) -> None:
        self._with_values("INSERT INTO rotting_learned (bandit, showing) {}", rows, 2)

    def insert(self, table: sqlalchemy.Table, rows: RowValues) -> None:
        statement = f"INSERT INTO {table.name} ({', '.join(table.c.keys())}) {{}}"
        self._with_values(statement, rows, len(table.c))

    def bytes_of(self, query: Select[Any]) -> bytes:
        """Its one value, which may be long. Empty if there is no such row."""
        return bytes(self.run(query).scalar() or b"")

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """The rest of a transaction. It is rolled back if it meets a lock, or does not commit."""
        try:
            yield
        except self._errors as error:
            if not self._is_locked_out(getattr(error, "orig", error)):
                raise
        self._roll_back()

    @abstractmethod
    def insert_new(self, table: sqlalchemy.Table) -> Any:
        """An insert that leaves out a row whose key is taken."""

    @abstractmethod
    def versioned_people(self, bandit: int, persons: Ints) -> Found: ...

    @abstractmethod
    def swap_people(self, bandit: int, changes: Changes) -> Flags:
        """Write the rows whose stored versions are still those given, and tell which."""

    @abstractmethod
    def begin(self) -> None: ...

    @abstractmethod
    def begin_alone(self) -> None:
        """Begin a transaction that no other of this kind runs beside."""

    @abstractmethod
    def look_up(self, columns: str, table: str, where: str, numbers: list[int]) -> Sequence[Any]:
        """The rows that an index gives for `where`, which ends with a column, at these numbers."""

    def flush(self) -> None:  # noqa: B027
        """Leave no copy of the rows just deleted in the files, as far as the database lets us."""

    def scrub(self) -> None:  # noqa: B027
        """The same for all rows ever deleted, which may take long."""

    def make_private(self) -> None:  # noqa: B027
        """Keep the machine's other users from reading the database, where that is up to us."""

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _is_locked_out(self, error: BaseException | None) -> bool: ...

    def _is_read_only(self, error: BaseException | None) -> bool:
        """Whether the server has become a standby."""
        return False

    def _advice(self, error: BaseException | None) -> str:
        if self._is_locked_out(error):
            return "Another process holds it: try again."
        return "Check its address, that it can be reached and written, and that its disk has room."

    def _insert_events(self, columns: dict[str, list[Any]]) -> None:
        statement = f"INSERT INTO rotting_events ({', '.join(columns)}) {{}}"
        self._with_values(statement, zip(*columns.values(), strict=True), len(columns))

    def _with_values(self, statement: str, rows: Iterable[tuple[Any, ...]], width: int) -> None:
        """Binding rows by name would take longer than storing them.

        So would a statement for each: beside a busy thread, each waits 5 ms for the GIL.
        """
        marks, values = f"({', '.join([self.placeholder] * width)})", chain.from_iterable(rows)
        while some := tuple(islice(values, width * _ROWS_IN_A_STATEMENT)):
            self.sql(statement.format(f"VALUES {', '.join([marks] * (len(some) // width))}"), some)

    def _roll_back(self) -> None:
        # Closing would do, but on a full disk SQLite could not be opened again even to read.
        with suppress(SQLAlchemyError):
            if self._connection is not None and not self._connection.invalidated:
                self._connection.rollback()
                return
        self.close()
