"""A connection to PostgreSQL.

Nothing outlasts a transaction, since a pooler may then hand the session to another application.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import CursorResult, Executable, Select, Table
from sqlalchemy.dialects import postgresql

from rotting._curves import Ints
from rotting._live.persons.spans import Flags
from rotting._live.sends.writer import Changes, Found
from rotting._live.stores.sql import bulk
from rotting._live.stores.sql.connection import (
    EVENT_COLUMNS,
    PUT_PEOPLE,
    Connection,
    RowValues,
)

_SET_UP_LOCK = int.from_bytes(b"rotting")
_LOCK_NOT_AVAILABLE, _READ_ONLY = "55P03", "25006"
_FEW_ROWS = 16
_EVENT_TYPES = "int4 int8 float8 int8 int4 float8 int8 int8 bytea text text".split()  # noqa: SIM905
_SETTINGS = (
    # A frozen process must not keep a bandit from the others.
    "SET LOCAL idle_in_transaction_session_timeout = '120s'",
    "SET LOCAL extra_float_digits = 3",
    # Every query has an index, which a planner without statistics may pass over.
    "SET LOCAL enable_seqscan = off",
    "SET LOCAL jit = off",
    "SELECT set_config('synchronous_commit', 'on', true)"
    " WHERE current_setting('synchronous_commit') = 'off'",
)
# A refusal to connect comes without a SQLSTATE.
_NONE_TO_SPARE = re.compile("too many c|connection slots|no more connections")


class PostgresqlConnection(Connection):
    placeholder, row_lock = "%s", "FOR UPDATE"
    # Another server, or restored tables. Behind a pooler, neither ends our connection.
    incarnation = "concat(extract(epoch FROM pg_postmaster_start_time()), ' ', tableoid)"

    def begin(self) -> None:
        """Takes no lock: each bandit's row is locked when it is read."""
        timeout = f"SET LOCAL lock_timeout = '{self.lock_timeout}s'"
        self.sql("; ".join(["BEGIN ISOLATION LEVEL READ COMMITTED", timeout, *_SETTINGS]))

    def run(self, statement: Executable, parameters: Any = None) -> CursorResult[Any]:
        with self._in_a_transaction():
            return super().run(statement, parameters)

    def begin_alone(self) -> None:
        self.begin()
        self.sql(f"SELECT pg_advisory_xact_lock({_SET_UP_LOCK})")

    def put_people(self, rows: RowValues) -> None:
        if len(rows) <= _FEW_ROWS:
            super().put_people(rows)
            return
        *numbers, data = zip(*rows, strict=True)
        select = (
            "SELECT bandit, person, until, decode(data, 'hex') FROM unnest(%s::int4[], %s::int8[], "
            "%s::float8[], %s::text[]) AS given (bandit, person, until, data)"
        )
        arrays = [_array(map(str, each)) for each in numbers] + [_array(map(bytes.hex, data))]
        self.sql(PUT_PEOPLE.format(select), tuple(arrays))

    def bytes_of(self, query: Select[Any]) -> bytes:
        text = str(query.compile(self.connected, compile_kwargs={"literal_binds": True}))
        return bytes((self._in_binary(text, None) or [b""])[0])

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        # Well before the server would look for a deadlock, and end the other's transaction.
        self.sql("SET LOCAL lock_timeout = '50ms'")
        with super().giving_way():
            yield

    def insert_new(self, table: Table) -> Any:
        return postgresql.insert(table).on_conflict_do_nothing()

    def versioned_people(self, bandit: int, persons: Ints) -> Found:
        return bulk.versioned_people(self._in_binary, bandit, persons)

    def swap_people(self, bandit: int, changes: Changes) -> Flags:
        return bulk.swap_people(self._in_binary, bandit, changes)

    def look_up(self, columns: str, table: str, where: str, numbers: list[int]) -> Sequence[Any]:
        # OFFSET keeps the planner from making a join, which could read all of a bandit's rows.
        query = (
            "SELECT found.* FROM unnest(%s::int8[]) AS wanted, "
            f"LATERAL (SELECT {columns} FROM {table} WHERE {where} = wanted OFFSET 0) AS found"
        )
        with self._in_a_transaction():
            return self.sql(query, (_array(map(str, numbers)),)).all()

    @property
    def _driver(self) -> Any:
        return self.connected.connection.driver_connection

    @contextmanager
    def _in_a_transaction(self) -> Iterator[None]:
        """A query outside a transaction needs the settings too. `guarded` ends one that fails."""
        if is_alone := self._driver.info.transaction_status.name == "IDLE":
            self.begin()
        yield
        if is_alone:
            self.sql("COMMIT")

    def _in_binary(self, statement: str, parameters: Any) -> Any:
        """Its one row. As text, long values would take several times as long."""
        with self._in_a_transaction(), self._driver.cursor(binary=True) as cursor:
            bulk.take_arrays(cursor)
            return cursor.execute(statement, parameters).fetchone()

    def _insert_events(self, columns: dict[str, list[Any]]) -> None:
        if len(columns["position"]) <= _FEW_ROWS:
            super()._insert_events(columns)
            return
        statement = f"COPY rotting_events ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)"
        with self._driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types([_EVENT_TYPES[EVENT_COLUMNS.index(name)] for name in columns])
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def _start(self) -> None:
        self._set_up(self)

    def _is_locked_out(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE

    def _is_read_only(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == _READ_ONLY

    def _advice(self, error: BaseException | None) -> str:
        if _NONE_TO_SPARE.search(str(error)):
            return "It has no connection to spare. Raise its limit, or put a pooler before it."
        if self._is_read_only(error) or "session is read-only" in str(error):
            return "None of its hosts takes writes now. Try again, or name the primary."
        return super()._advice(error)


def _array(items: Iterable[str]) -> str:
    """Of numbers or hexadecimal digits. The driver takes ten times as long over a list."""
    return f"{{{','.join(items)}}}"
