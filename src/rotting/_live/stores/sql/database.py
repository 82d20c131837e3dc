"""Bandits kept as logs in a database, with the latest used held in memory.

A transaction locks its bandits, applies what other processes have logged since it last looked,
and appends its own events. If that fails, what is in memory is dropped: the database is the truth.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Row, bindparam, func, select

from rotting._errors import quoted
from rotting._live.errors import StoreError
from rotting._live.limits import check_name, is_name
from rotting._live.locked import Clock
from rotting._live.log.archive import Archive
from rotting._live.log.blocks import Block, BlockName
from rotting._live.log.events import Created, encode
from rotting._live.log.outcomes import Log
from rotting._live.persons.people import People
from rotting._live.state.arrays import NotCompiledError
from rotting._live.state.state import BanditState
from rotting._live.stores.forking import pause_at_fork
from rotting._live.stores.sql import backup, retention, writing
from rotting._live.stores.sql.blocks import StoredBlocks, is_named
from rotting._live.stores.sql.cache import Cache, Loaded
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.loading import caught_up
from rotting._live.stores.sql.people import StoredPeople
from rotting._live.stores.sql.pool import Pool
from rotting._live.stores.sql.reading import StoredArchive, StoredLog
from rotting._live.stores.sql.tables import bandits, blocks, learned, log, people, states
from rotting._live.stores.store import Address, LockedBandits, Result, Store, no_such_bandit

if TYPE_CHECKING:
    from rotting._live.sends.writer import BlockWriter

_NAMED = select(bandits).where(bandits.c.name.in_(bindparam("names", expanding=True)))
_UNSURE = "The call may not have been stored: it is safe to repeat a reward or a keyed choice."


class DatabaseStore(Store):
    """`cached` is how many bandits stay in memory."""

    def __init__(self, address: Address, clock: Clock, cached: int) -> None:
        super().__init__(clock)
        self._pool, self._given_address = Pool(address), address
        self.address, self._cache = self._pool.address, Cache(cached)
        pause_at_fork(self)
        with self._pool.connection() as connection:  # One that cannot be used is refused now.
            self._attempt(connection, connection.open_anew)

    @property
    def loaded(self) -> int:
        return len(self._cache)

    def lane(self, name: str) -> str:
        return self._pool.lane(name)

    def names(self, after: str = "", limit: int = 100) -> list[str]:
        after = after and check_name("A bandit's name", after)
        query = select(bandits.c.name).where(bandits.c.name > after).order_by(bandits.c.name)
        return [name for (name,) in self._read(query.limit(limit))]

    def count(self) -> int:
        return int(self._read(select(func.count()).select_from(bandits))[0][0])

    def log(self, name: str) -> Log:
        with self._locked([name]) as (_, held, locked):
            windows = copy.deepcopy(locked[name].state.ledger.windows) if locked else None
        if windows is None:
            raise locked.unreadable.get(name) or no_such_bandit(name)
        read_block = partial(self._read_block, held[0].row.id)
        return StoredLog(self._read, read_block, held[0].row, windows, self._clock())

    def block_writer(self, name: str, *, is_remote: bool) -> "BlockWriter":
        from rotting._live.stores.sql.block_writer import DatabaseWriter

        token = self.call(name, lambda bandit: bandit.state.origin.token)
        (row,) = self._read(_NAMED, {"names": [name]})
        return DatabaseWriter(self._pool.target.file or self._given_address, name, row.id, token)

    def catch_up(self, name: str) -> None:
        left_for_the_lock = suppress(LookupError, TypeError, ValueError, NotCompiledError)
        with self._pool.connection([name]) as connection, connection.guarded(), left_for_the_lock:
            for row in connection.rows(_NAMED, {"names": [name]}):
                if loaded := self._cache.take(name):
                    incarnation = loaded.incarnation
                    loaded = caught_up(connection, loaded, row, self._new_bandit)
                    loaded.bandit.state.ledger.archive, loaded.incarnation = Archive(), incarnation
                    self._cache.keep([loaded])

    def prune(self, name: str, before: float) -> int:
        now = self.call(name, lambda bandit: bandit.now(promptly=True))
        removed, done, person = 0, False, None
        while not done:
            with self._locked([name]) as (connection, held, _):
                if not held:
                    raise no_such_bandit(name)
                decisions, done = retention.prune_step(connection, held[0], before, now)
                removed += decisions
        while True:
            with self._locked([name]) as (connection, held, _):
                for loaded in held:
                    step = retention.STEP
                    person = retention.sweep_people(
                        connection, loaded.row.id, person, step, loaded.bandit.state.recovered_by
                    )
            if person is None or not held:
                return removed

    def forget(self, name: str, person: str | int) -> None:
        super().forget(name, person)
        with self._pool.connection() as connection:
            connection.flush()

    def delete(self, name: str) -> None:
        if not is_name(name):
            raise no_such_bandit(name)
        for row in self._read(_NAMED, {"names": [name]}):
            if self._pool.target.file and row.logged - row.pruned > 2 * retention.STEP:
                # In steps, since all of SQLite's bandits wait for one. A damaged one goes whole.
                with suppress(StoreError):
                    self.prune(name, self._clock())
        with self._pool.connection([name]) as connection:
            rows = self._attempt(connection, partial(self._begin, connection, [name]))
            with connection.guarded(_UNSURE):
                for row in rows:
                    for table in (log, blocks, people, learned, states):
                        connection.run(table.delete().where(table.c.bandit == row.id))
                    connection.run(bandits.delete().where(bandits.c.id == row.id))
                connection.commit()
            connection.flush()
            self._cache.take(name)
        if not rows:
            raise no_such_bandit(name)

    def back_up(self, address: Address) -> None:
        backup.back_up(self._pool.target, address)

    def stop_waiting(self) -> None:
        self._pool.stopping.set()

    def close(self) -> None:
        self._pool.close(then=self._cache.clear)

    def pause(self) -> None:
        self._pool.pause()
        super().pause()

    def resume(self) -> None:
        super().resume()
        self._pool.resume()

    def _has(self, name: str) -> bool:
        return bool(self._read(_NAMED, {"names": [name]}))

    def _add(self, name: str, state: BanditState) -> bool:
        origin, settings, arms = state.origin, state.settings, state.catalogue
        created = Created(
            state.timeline.latest,
            origin.to_record(),
            arms.names,
            settings.to_record(),
            arms.features if any(arms.features) else (),
        )
        with self._pool.connection([name]) as connection:
            self._attempt(connection, partial(self._begin, connection, []))
            with connection.guarded("Open the bandit again."):
                claim = connection.insert_new(bandits).returning(bandits)
                rows = connection.rows(claim, {"name": name, "logged": 1, "token": origin.token})
                for row in rows:
                    connection.append_events([row.id], [0], [encode(created)])
                connection.commit()
            self._cache.keep([Loaded(self._new_bandit(name, state), row, 1) for row in rows])
        return bool(rows)

    @contextmanager
    def _hold(self, names: list[str]) -> Iterator[LockedBandits]:
        with self._locked(names) as (connection, held, locked):
            persons = [StoredPeople(connection, loaded.row.id) for loaded in held]
            for loaded, its_people in zip(held, persons, strict=True):
                archive = StoredArchive(connection, loaded.row.id, loaded.applied)
                bandit = loaded.bandit
                bandit.people, bandit.unwritten = its_people, archive.unwritten
                bandit.state.ledger.archive = archive
            yield locked
            for its_people in persons:
                its_people.write()
            writing.write(connection, held)
            for loaded in held:
                retention.tidy(connection, loaded, self._clock)

    @contextmanager
    def _locked(self, names: list[str]) -> Iterator[tuple[Connection, list[Loaded], LockedBandits]]:
        # Bandits leave the cache here, and come back only once their events are committed.
        while True:
            with self._pool.connection(names) as connection:
                try:
                    held, locked = self._attempt(connection, partial(self._lock, connection, names))
                except NotCompiledError as error:
                    needed = error
                else:
                    with self._committed(connection, held):
                        yield connection, held, locked
                    return
            needed.compile()

    @contextmanager
    def _committed(self, connection: Connection, held: list[Loaded]) -> Iterator[None]:
        try:
            with connection.guarded(_UNSURE):
                yield
                connection.commit()
        except StoreError as error:
            if error.__cause__:
                self._cache.clear()
            raise
        for loaded in held:  # What the transaction has read goes with it.
            bandit = loaded.bandit
            bandit.people, bandit.unwritten, bandit.state.ledger.archive = People(), None, Archive()
        self._cache.keep(held)

    def _attempt(self, connection: Connection, action: Callable[[], Result]) -> Result:
        """For what has written nothing, so that a connection lost while idle does no harm."""
        try:
            with connection.guarded():
                return action()
        except StoreError as error:
            if not connection.was_lost(error.__cause__):
                raise
        with connection.guarded():
            return action()

    def _read(self, query: Any, parameters: Any = None) -> Sequence[Row[Any]]:
        with self._pool.connection() as connection:
            return self._attempt(connection, partial(connection.rows, query, parameters))

    def _read_block(self, bandit: int, name: BlockName) -> Block | None:
        with self._pool.connection() as connection, connection.guarded(), suppress(LookupError):
            stored = StoredBlocks(connection, bandit)
            return next(map(stored.whole, stored.heads(*is_named(name))), None)
        return None

    def _begin(self, connection: Connection, names: list[str]) -> Sequence[Row[Any]]:
        def begin() -> Sequence[Row[Any]]:
            connection.begin()
            return connection.locked_bandits(names)

        return connection.retry_while_locked(begin)

    def _lock(self, connection: Connection, names: list[str]) -> tuple[list[Loaded], LockedBandits]:
        found = {name: self._cache.take(name) for name in names}
        locked = LockedBandits()

        def up_to_date(rows: Sequence[Row[Any]]) -> Iterator[Loaded]:
            for row in rows:
                try:
                    loaded = caught_up(connection, found.pop(row.name, None), row, self._new_bandit)
                except (LookupError, TypeError, ValueError) as error:
                    locked.unreadable[row.name] = StoreError(
                        f"Cannot load the bandit {quoted(row.name)}, which is damaged or from a "
                        f"newer release of rotting: {error}"
                    )
                else:
                    found[row.name] = loaded
                    yield loaded

        # Loading can take long, so it is done before others are made to wait. If they prune
        # meanwhile it may fail, and is then done again under the lock.
        if absent := [name for name in names if not found[name]]:
            list(up_to_date(connection.rows(_NAMED, {"names": absent})))
            locked.unreadable.clear()
        rows = self._begin(connection, names)
        for row in rows:  # A failover or a restore may have undone what this process holds.
            if (kept := found.get(row.name)) and kept.incarnation not in (None, row.incarnation):
                found[row.name] = None
        held = list(up_to_date(rows))
        for loaded in held:
            loaded.incarnation = loaded.row.incarnation
        locked.update((loaded.bandit.name, loaded.bandit) for loaded in held)
        return held, locked
