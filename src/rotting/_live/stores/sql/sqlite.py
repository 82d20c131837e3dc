"""A connection to a SQLite file."""

import logging
import os
import secrets
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import compress, repeat
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from rotting._curves import Ints
from rotting._live.errors import StoreError
from rotting._live.persons.spans import Flags
from rotting._live.sends.writer import Changes, Found
from rotting._live.stores.sql.address import Target
from rotting._live.stores.sql.connection import Connection

OLDEST = (3, 35)
WAL_BYTES = 4 * 2**20
_DURABLE = ("synchronous = FULL", "fullfsync = ON")
_SESSION = (
    *_DURABLE,
    "secure_delete = ON",
    "wal_autocheckpoint = 0",  # See `_checkpoint`.
)
_log = logging.getLogger("rotting")


class SqliteConnection(Connection):
    placeholder = "?"

    def __init__(self, target: Target, set_up: Callable[[Connection], None]) -> None:
        if sqlite3.sqlite_version_info < OLDEST:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and a store needs "
                f"{'.'.join(map(str, OLDEST))} or later. Use a newer Python, or PostgreSQL."
            )
        super().__init__(target, set_up)
        self._file = self._wal = str(target.file)
        self._inodes: tuple[int, int] | None = None  # Of both, as they were at connecting.
        self.incarnation = "'0'"

    @property
    def connected(self) -> sqlalchemy.Connection:
        if self._connection is None:
            with suppress(OSError):  # It exists, or SQLite will say what is wrong.
                create_private(Path(os.path.realpath(self._file)))
        return super().connected

    def open_anew(self) -> None:
        try:
            self._check_files()
        except StoreError:
            self._inodes = None
        super().open_anew()

    def make_private(self) -> None:
        """For a file that was there before. A group or all users that may write it keep it."""
        file = Path(os.path.realpath(self._file))
        for each in (file, Path(f"{file}-wal"), Path(f"{file}-shm"), Path(f"{file}-journal")):
            with suppress(OSError):  # It is absent, or another user's.
                mode = each.stat().st_mode
                each.chmod(mode & (0o777 if mode & 0o002 else 0o770 if mode & 0o020 else 0o700))

    def begin(self) -> None:
        """Takes the write lock, which is one for the whole file."""
        if self._connection is not None:
            self._check_files()
        self.sql("BEGIN IMMEDIATE")

    begin_alone = begin

    def commit(self) -> None:
        super().commit()
        if self._inodes and self._check_files() > WAL_BYTES:
            self._checkpoint()

    def look_up(self, columns: str, table: str, where: str, numbers: list[int]) -> Sequence[Any]:
        marks = ", ".join("?" * len(numbers))
        query = f"SELECT {columns} FROM {table} WHERE {where} IN ({marks})"
        return self.sql(query, tuple(numbers)).all()

    def insert_new(self, table: sqlalchemy.Table) -> Any:
        return sqlite.insert(table).on_conflict_do_nothing()

    def versioned_people(self, bandit: int, persons: Ints) -> Found:
        its = f"bandit = {bandit} AND person IN ({', '.join('?' * len(persons))})"
        query = f"SELECT person, data FROM rotting_people WHERE {its}"
        driver: Any = self.connected.connection.driver_connection
        found = dict(driver.execute(query, wanted := persons.tolist()))
        return Found.of(list(map(found.get, wanted, repeat(b""))))

    def swap_people(self, bandit: int, changes: Changes) -> Flags:
        if changes.rows is None:
            return np.ones(len(changes.persons), bool)
        kept: Flags = self.versioned_people(bandit, changes.persons).versions == changes.versions
        rows = zip(
            repeat(bandit), changes.persons.tolist(), changes.until.tolist(), changes.rows.as_list()
        )
        if unchanged := sorted(compress(rows, kept)):
            self.put_people(unchanged)
        return kept

    def scrub(self) -> None:
        try:
            self.sql("VACUUM")
        except DBAPIError as error:  # It needs a quiet moment, and room for a copy.
            _log.warning("Old keys stay in %s until you run VACUUM: %s", self.address, error.orig)
        self.flush()

    def flush(self) -> None:
        """The first write after a checkpoint starts the -wal file anew, cut to its limit."""
        self._checkpoint()
        with suppress(StoreError), self.guarded():
            self.sql("PRAGMA journal_size_limit = 0").close()
            self.sql("BEGIN IMMEDIATE")
            self.sql(f"PRAGMA user_version = {self.sql('PRAGMA user_version').scalar()}")
            self.sql("COMMIT")
        with suppress(DBAPIError):
            self.sql(f"PRAGMA journal_size_limit = {WAL_BYTES}").close()

    def _start(self) -> None:
        was_open, self._inodes = self._inodes, None
        if was_open and not _inode_and_size(self._file)[1]:
            self._inodes = was_open
            raise self._lost()
        limits = (
            f"busy_timeout = {1000 * self.lock_timeout:.0f}",
            f"journal_size_limit = {WAL_BYTES}",
        )
        for pragma in (*limits, *_SESSION):
            self.retry_while_locked(partial(self.sql, f"PRAGMA {pragma}")).close()
        self._set_up(self)
        self.retry_while_locked(lambda: self.sql("PRAGMA journal_mode = WAL").close())
        self.sql("SELECT * FROM rotting_format").close()  # Opens the -wal file.
        self._wal = f"{os.path.realpath(self._file)}-wal"
        self._inodes = _inode_and_size(self._file)[0], _inode_and_size(self._wal)[0]

    def _check_files(self) -> int:
        """SQLite would go on writing to a file that has no name. Returns the -wal file's size."""
        (file, size), (wal, wal_size) = _inode_and_size(self._file), _inode_and_size(self._wal)
        if self._inodes and ((file, wal) != self._inodes or not size):
            self.close()
            raise self._lost() from FileNotFoundError(self._file)
        return wal_size

    def _lost(self) -> StoreError:
        self.incarnation = f"'{secrets.token_hex(8)}'"
        return StoreError(
            f"The store {self.address} was deleted, emptied or replaced while in use, and the call "
            "was not stored. Put a back-up in its place, or open the bandit anew."
        )

    def _checkpoint(self) -> None:
        """Move the -wal file's pages into the database, while no one can write.

        Up to 3.51.2, a checkpoint that meets another process's commit can lose that commit
        (sqlite.org/wal.html#walresetbug). So one connection holds the lock while another works.
        """
        with suppress(DBAPIError, sqlite3.Error):  # The next commit tries again.
            self.sql("BEGIN IMMEDIATE")
            try:
                with closing(sqlite3.connect(self._file, timeout=self.lock_timeout)) as other:
                    for pragma in (*_DURABLE, "wal_checkpoint(PASSIVE)"):
                        other.execute(f"PRAGMA {pragma}").close()
            finally:
                self.sql("ROLLBACK")

    def _is_locked_out(self, error: BaseException | None) -> bool:
        return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def create_private(file: Path) -> None:
    """A store holds contexts and the hashes' secret. SQLite gives its -wal file the same mode."""
    file.touch(0o600, exist_ok=False)


def _inode_and_size(path: str) -> tuple[int, int]:
    try:
        found = os.stat(path)  # noqa: PTH116
    except OSError:
        return 0, 0
    return found.st_ino, found.st_size
