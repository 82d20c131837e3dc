"""Copying a store, as it was at one moment, while it is in use.

The store is only read. It is not migrated, so that a back-up can come before an upgrade.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy
from sqlalchemy import inspect, select
from sqlalchemy.exc import DBAPIError

from rotting._errors import InputError
from rotting._live.errors import StoreError
from rotting._live.stores.sql.address import Target, target_of
from rotting._live.stores.sql.connection import engine_for, reason_of
from rotting._live.stores.sql.pool import Pool
from rotting._live.stores.sql.sqlite import create_private
from rotting._live.stores.sql.tables import FORMAT, bandits, formats, metadata
from rotting._live.stores.store import Address

_ROWS_AT_ONCE = 500


def back_up(source: Target, address: Address) -> str:
    """Copy to a new SQLite file, or an empty PostgreSQL database. Returns its name, to print."""
    copy = target_of(address)
    if source.file and not os.path.isfile(source.file):  # noqa: PTH113, as in `target_of`.
        raise InputError(f"There is no store {source.shown}. Check the path.")
    try:
        with engine_for(source).connect() as reader:
            if not inspect(reader).has_table(formats.name):
                raise InputError(f"{source.shown} is no store of bandits. Check the address.")
            if not copy.file:
                _copy_rows(reader, source, address)
            else:
                with _new_file(copy.file) as file:
                    if source.file:
                        reader.exec_driver_sql("VACUUM INTO ?", (str(file),))
                    else:
                        _copy_rows(reader, source, file)
    except (DBAPIError, OSError) as error:
        raise StoreError(
            f"Cannot back up {source.shown} to {copy.shown}: {reason_of(error)}. Nothing was "
            "written. Check both addresses, and that the disk has room."
        ) from error
    return copy.shown


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    """Written beside the path and then moved, so that a failure leaves no part of a back-up."""
    # SQLite would apply a -wal file that another database had left under this name.
    for taken in (path, Path(f"{path}-wal")):
        if taken.exists() and (taken.stat().st_size or not taken.is_file()):
            raise InputError(f"{taken} exists, and a back-up replaces nothing. Give a new name.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        create_private(file := Path(folder, "back-up"))
        yield file
        with file.open("r+b") as written:
            os.fsync(written.fileno())
        file.replace(path)


def _copy_rows(reader: sqlalchemy.Connection, source: Target, address: Address) -> None:
    if source.file:
        reader.exec_driver_sql("BEGIN")
    else:
        reader.rollback()
        reader.execution_options(isolation_level="REPEATABLE READ")
        reader.exec_driver_sql("SET LOCAL extra_float_digits = 3")
    if (version := reader.execute(select(formats)).scalar()) != FORMAT:
        raise InputError(
            f"{source.shown} has format {version}, and this release takes only format {FORMAT} "
            "from one database to another. Back a file up to a file, and PostgreSQL with pg_dump."
        )
    pool = Pool(address)
    try:
        with pool.connection() as writer, writer.guarded():
            writer.open_anew()
            writer.retry_while_locked(writer.begin_alone)
            if writer.rows(select(bandits.c.id).limit(1)):
                raise InputError(
                    f"{pool.address} holds bandits, and a back-up replaces nothing. "
                    "Give an empty database."
                )
            for table in (each for each in metadata.sorted_tables if each is not formats):
                query = select(table).execution_options(yield_per=_ROWS_AT_ONCE)
                for rows in reader.execute(query).partitions():
                    writer.insert(table, list(map(tuple, rows)))
            if not pool.target.file:
                writer.sql(
                    "SELECT setval(pg_get_serial_sequence('rotting_bandits', 'id'), max(id)) "
                    "FROM rotting_bandits"
                )
            writer.commit()
            if pool.target.file:  # Unlike closing, this fails if the -wal file cannot be moved in.
                writer.sql("PRAGMA journal_mode = DELETE").close()
    finally:
        pool.close()
