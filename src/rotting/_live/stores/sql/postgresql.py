"""A connection to PostgreSQL."""

from collections.abc import Iterable, Sequence
from typing import Any

from rotting._live.stores.sql.connection import (
    EVENT_COLUMNS,
    PUT_PEOPLE,
    Connection,
    RowValues,
)

_SET_UP_LOCK = int.from_bytes(b"rotting")
_LOCK_NOT_AVAILABLE = "55P03"
_FEW_ROWS = 16
_EVENT_TYPES = "int4 int8 float8 int8 int4 float8 int8 int8 bytea text text".split()  # noqa: SIM905
_SESSION = (
    # A frozen process must not keep a bandit from the others.
    "SET idle_in_transaction_session_timeout = '120s'",
    "SET extra_float_digits = 3",
    # Every query has an index. A plan made while a table was small would outlive that.
    "SET enable_seqscan = off",
    "SET jit = off",
    "SELECT set_config('synchronous_commit', 'on', false)"
    " WHERE current_setting('synchronous_commit') = 'off'",
)


class PostgresqlConnection(Connection):
    placeholder, row_lock = "%s", "FOR UPDATE"

    def begin(self) -> None:
        """Takes no lock: each bandit's row is locked when it is read."""
        self.sql("BEGIN ISOLATION LEVEL READ COMMITTED")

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

    def look_up(self, columns: str, table: str, where: str, numbers: list[int]) -> Sequence[Any]:
        # OFFSET keeps the planner from making a join, which could read all of a bandit's rows.
        query = (
            "SELECT found.* FROM unnest(%s::int8[]) AS wanted, "
            f"LATERAL (SELECT {columns} FROM {table} WHERE {where} = wanted OFFSET 0) AS found"
        )
        return self.sql(query, (_array(map(str, numbers)),)).all()

    def _insert_events(self, columns: dict[str, list[Any]]) -> None:
        if len(columns["position"]) <= _FEW_ROWS:
            super()._insert_events(columns)
            return
        driver: Any = self.connected.connection.driver_connection
        statement = f"COPY rotting_events ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types([_EVENT_TYPES[EVENT_COLUMNS.index(name)] for name in columns])
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def _start(self) -> None:
        for statement in (f"SET lock_timeout = '{self.lock_timeout}s'", *_SESSION):
            self.sql(statement)
        self._set_up(self)

    def _is_locked_out(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE


def _array(items: Iterable[str]) -> str:
    """Of numbers or hexadecimal digits. The driver takes ten times as long over a list."""
    return f"{{{','.join(items)}}}"
