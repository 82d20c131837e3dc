"""Bandits kept as logs in a database, with the latest used held in memory.

A transaction locks its bandits, applies what other processes have logged since it last looked,
and appends its own events. If that fails, what is in memory is dropped: the database is the truth.
"""

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Row, bindparam, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

from rotting._errors import quoted
from rotting._kernels.people.record import DAY
from rotting._live.agent import Agent, Clock
from rotting._live.errors import StoreError
from rotting._live.limits import check_name, is_name
from rotting._live.log.events import Created, Forgotten, Learned, encode
from rotting._live.log.outcomes import Log
from rotting._live.persons.lookup import Lookup
from rotting._live.state.state import BanditState
from rotting._live.state.teaching import relearn
from rotting._live.stores.forking import pause_at_fork
from rotting._live.stores.sql import retention
from rotting._live.stores.sql.cache import Cache, Loaded
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.pool import Pool
from rotting._live.stores.sql.reading import (
    StoredLog,
    StoredLookup,
    every_event,
    latest_decisions,
    position_of,
)
from rotting._live.stores.sql.snapshots import pack, unpack
from rotting._live.stores.sql.tables import bandits, log, people, states
from rotting._live.stores.store import Address, Agents, Store, no_such_bandit

# A snapshot is due after this many events, or more if it would add over so many bytes to each.
SNAPSHOT_EVENTS = 2000
_SNAPSHOT_BYTES_AN_EVENT = 200
# A policy whose memory has changed learns again from so many, so that an upgrade's time is bounded.
RELEARNED_EVENTS = 1_000_000
# Retention runs with so many events, or at the first call after so many seconds.
_TIDY_EVENTS = 2000
_TIDY_SECONDS = 3600

_NAMED = select(bandits).where(bandits.c.name.in_(bindparam("names", expanding=True)))
_UPDATE = bandits.update().where(bandits.c.id == bindparam("at"))
_UNSURE = "The call may not have been stored: it is safe to repeat a reward or a keyed choice."

Result = TypeVar("Result")
_log = logging.getLogger("rotting")


@contextmanager
def _without_collection() -> Iterator[None]:
    """A batch makes many tuples and no cycles. Searching them would take a third of its time."""
    was_on = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_on:
            gc.enable()


class DatabaseStore(Store):
    """`cached` is how many bandits stay in memory."""

    def __init__(self, address: Address, clock: Clock, cached: int) -> None:
        super().__init__(clock)
        self._pool = Pool(address)
        self.address, self._cache = self._pool.address, Cache(cached)
        pause_at_fork(self)
        self._has("")  # A store that cannot be used is refused now.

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
        with self.transaction([name]) as agents:
            agents[name].now()
        for row in self._read(_NAMED, {"names": [name]}):
            return StoredLog(self._read, row, 0, row.logged)
        raise no_such_bandit(name)

    def prune(self, name: str, before: float) -> int:
        with self.transaction([name]) as agents:
            now = agents[name].now()
        removed, done, person = 0, False, None
        while not done:
            with self._locked([name]) as (connection, held, agents):
                if not held:
                    raise no_such_bandit(name)
                decisions, done = self._prune_step(connection, held[0], before)
                removed += decisions
        while True:
            with self._locked([name]) as (connection, held, agents):
                for loaded in held:
                    step = retention.STEP
                    person = retention.sweep_people(connection, loaded.row.id, person, step, now)
            if person is None or not held:
                return removed

    def forget(self, name: str, person: str | int) -> None:
        super().forget(name, person)
        with self._pool.connection() as connection:
            connection.flush()

    def delete(self, name: str) -> None:
        """The bandit is not loaded, so a damaged one can be deleted."""
        if not is_name(name):
            raise no_such_bandit(name)
        with self._pool.connection([name]) as connection:
            rows = self._attempt(connection, partial(self._begin, connection, [name]))
            with connection.guarded(_UNSURE):
                for row in rows:
                    for table in (log, people, states):
                        connection.run(table.delete().where(table.c.bandit == row.id))
                    connection.run(bandits.delete().where(bandits.c.id == row.id))
                connection.commit()
            connection.flush()
            self._cache.take(name)
        if not rows:
            raise no_such_bandit(name)

    def stop_waiting(self) -> None:
        self._pool.stopping.set()

    def close(self) -> None:
        self._pool.pause()
        try:
            self._cache.clear()
        finally:
            self._pool.resume()

    def pause(self) -> None:
        self._pool.pause()
        super().pause()

    def resume(self) -> None:
        super().resume()
        self._pool.resume()

    def _has(self, name: str) -> bool:
        return bool(self._read(_NAMED, {"names": [name]}))

    def _add(self, name: str, state: BanditState) -> bool:
        origin, settings = state.origin, state.settings
        created = Created(self._clock(), origin.to_record(), state.names, settings.to_record())
        with self._pool.connection([name]) as connection:
            with connection.guarded("Open the bandit again."):
                dialect = sqlite if connection.connected.dialect.name == "sqlite" else postgresql
                claim = dialect.insert(bandits).on_conflict_do_nothing().returning(bandits)
                connection.patiently(connection.begin)
                rows = connection.rows(claim, {"name": name, "logged": 1, "token": origin.token})
                for row in rows:
                    connection.append_events([(row.id, 0, *encode(created))])
                connection.commit()
            self._cache.keep([Loaded(self._agent(name, state), row, 1) for row in rows])
        return bool(rows)

    @contextmanager
    def _hold(self, names: list[str]) -> Iterator[Agents]:
        with self._locked(names) as (connection, held, agents), _without_collection():
            lookups = [StoredLookup(connection, loaded.row.id) for loaded in held]
            for loaded, lookup in zip(held, lookups, strict=True):
                loaded.agent.lookup = lookup
            yield agents
            for loaded, lookup in zip(held, lookups, strict=True):
                lookup.write()
                loaded.unsaved |= lookup.latest_altered >= loaded.row.saved_first
                loaded.agent.lookup = Lookup()
            self._write(connection, held)

    @contextmanager
    def _locked(self, names: list[str]) -> Iterator[tuple[Connection, list[Loaded], Agents]]:
        # Bandits leave the cache here, and come back only once their events are committed.
        with self._pool.connection(names) as connection:
            held, agents = self._attempt(connection, partial(self._lock, connection, names))
            try:
                with connection.guarded(_UNSURE):
                    yield connection, held, agents
                    connection.commit()
            except StoreError as error:
                if error.__cause__:
                    self._cache.clear()
                raise
            self._cache.keep(held)

    def _attempt(self, connection: Connection, action: Callable[[], Result]) -> Result:
        """For what has written nothing, so that a connection lost while idle does no harm."""
        try:
            with connection.guarded():
                return action()
        except StoreError as error:
            cause = error.__cause__
            lost = isinstance(cause, DBAPIError) and cause.connection_invalidated
            if lost or isinstance(cause, FileNotFoundError):
                self._cache.clear()  # The database may come back from a back-up.
            if not lost:
                raise
        with connection.guarded():
            return action()

    def _read(self, query: Any, parameters: Any = None) -> Sequence[Row[Any]]:
        with self._pool.connection() as connection:
            return self._attempt(connection, partial(connection.rows, query, parameters))

    def _begin(self, connection: Connection, names: list[str]) -> Sequence[Row[Any]]:
        def begin() -> Sequence[Row[Any]]:
            connection.begin()
            return connection.locked_bandits(names)

        return connection.patiently(begin)

    def _lock(self, connection: Connection, names: list[str]) -> tuple[list[Loaded], Agents]:
        found = {name: self._cache.take(name) for name in names}
        agents = Agents()

        def up_to_date(rows: Sequence[Row[Any]]) -> Iterator[Loaded]:
            for row in rows:
                try:
                    loaded = self._caught_up(connection, found.pop(row.name, None), row)
                except (LookupError, TypeError, ValueError) as error:
                    agents.unreadable[row.name] = StoreError(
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
            agents.unreadable.clear()
        held = list(up_to_date(self._begin(connection, names)))
        agents.update((loaded.agent.name, loaded.agent) for loaded in held)
        return held, agents

    def _caught_up(self, connection: Connection, loaded: Loaded | None, row: Row[Any]) -> Loaded:
        fresh = (
            loaded is None
            or (loaded.row.id, loaded.row.token) != (row.id, row.token)
            or not row.pruned <= loaded.applied <= row.logged
        )
        if loaded is None or fresh:
            loaded = self._load(connection, row)
        for event in every_event(connection, row.id, loaded.applied, row.logged):
            if isinstance(event, Forgotten) and row.saved > loaded.applied and not fresh:
                # The snapshot has learned from what is no longer in the log.
                return self._caught_up(connection, None, row)
            loaded.agent.state.replay(event)
        loaded.row, loaded.applied = row, max(loaded.applied, row.logged)
        return loaded

    def _load(self, connection: Connection, row: Row[Any]) -> Loaded:
        query = select(bandits.c.saved, states.c.snapshot)
        query = query.where(bandits.c.id == row.id, states.c.bandit == bandits.c.id)
        for position, snapshot in connection.rows(query):
            if parts := unpack(snapshot):
                state, whole = BanditState.from_snapshot(*parts)
                state.restore_persons(
                    latest_decisions(connection, row.id, state.arrays.first, position)
                )
                if not whole:
                    _log.warning(
                        "This release has changed what %s keeps, so %r learns again from its log.",
                        *(state.origin.policy.name, row.name),
                    )
                    waiting = position_of(connection, row.id, state.arrays.first) or 0
                    start = max(0, min(position - RELEARNED_EVENTS, waiting))
                    relearn(state, StoredLog(connection.rows, row, start, position))
                return Loaded(self._agent(row.name, state), row, position, unsaved=not whole)
        if row.pruned:
            raise LookupError("Its log is pruned and its snapshot lost. Restore it from a back-up.")
        (created,) = every_event(connection, row.id, 0, 1)
        return Loaded(self._agent(row.name, BanditState.of(created)), row, 1, bool(row.saved))

    def _agent(self, name: str, state: BanditState) -> Agent:
        return Agent(name, state, self._clock, Lookup(), self._notices, logged=True)

    def _write(self, connection: Connection, held: list[Loaded]) -> None:
        rows, advances, untidy = [], [], []
        for loaded in held:
            id, unwritten = loaded.row.id, loaded.agent.unwritten
            # A person of a history may have recovered by now, and yet have more rows to come.
            if unwritten and isinstance(unwritten[-1], Learned):
                loaded.unsaved = True
            else:
                untidy.append(loaded)
            if unwritten:
                rows += [(id, at, *encode(e)) for at, e in enumerate(unwritten, loaded.applied)]
                loaded.applied += len(unwritten)
                advances.append((loaded.applied, id))
                unwritten.clear()
        if rows:
            connection.append_events(rows)
            connection.advance(advances)
        for loaded in held:
            due = max(SNAPSHOT_EVENTS, loaded.agent.state.arrays.size // _SNAPSHOT_BYTES_AN_EVENT)
            if loaded.unsaved or loaded.applied - loaded.row.saved >= due:
                self._save(connection, loaded)
        for loaded in untidy:
            self._tidy(connection, loaded)

    def _save(self, connection: Connection, loaded: Loaded) -> None:
        id, snapshot = loaded.row.id, pack(*loaded.agent.state.snapshot())
        connection.run(states.delete().where(states.c.bandit == id))
        connection.run(states.insert(), {"bandit": id, "snapshot": snapshot})
        first = loaded.agent.state.arrays.first
        connection.run(_UPDATE, {"at": id, "saved": loaded.applied, "saved_first": first})
        loaded.unsaved = False

    def _tidy(self, connection: Connection, loaded: Loaded) -> None:
        """One step of retention, if it is due."""
        state, row = loaded.agent.state, loaded.row
        had_people = state.arrays.recent.has_persons or state.learned_spans
        if not (state.settings.keep_days or state.keeps_people or had_people):
            return
        now, done = self._clock(), True
        busy = loaded.applied // _TIDY_EVENTS > row.logged // _TIDY_EVENTS
        if busy or abs(now - row.retention_at) >= _TIDY_SECONDS:
            if state.settings.keep_days:
                # A busy bandit soon has a new snapshot anyway, and a large one takes long.
                before = now - state.settings.keep_days * DAY
                _, done = self._prune_step(connection, loaded, before, may_save=not busy)
            # Twice as many as can have come, so that the sweep goes round.
            count = 2 * max(_TIDY_EVENTS, loaded.applied - row.logged) if busy else retention.STEP
            swept = retention.sweep_people(connection, row.id, row.sweep_from, count, now)
            connection.run(
                _UPDATE, {"at": row.id, "sweep_from": swept, "retention_at": now if done else 0}
            )

    def _prune_step(
        self, connection: Connection, loaded: Loaded, before: float, *, may_save: bool = True
    ) -> tuple[int, bool]:
        """The decisions that it removed, and whether it was the last step.

        The cut never passes the stored snapshot, or a decision inside that snapshot's wait.
        """
        (row,) = connection.rows(_NAMED, {"names": [loaded.agent.name]})
        # A time far in the future, from a clock that was wrong, must not hold up the rest.
        period = before, max(before, self._clock() + DAY)
        next_cut = partial(retention.next_cut, connection, row.id, row.pruned, period)
        cut, done = next_cut(row.saved, row.saved_first)
        if done and may_save:
            furthest = next_cut(loaded.applied, loaded.agent.state.arrays.first)
            if furthest[0] > cut:
                self._save(connection, loaded)
                cut, done = furthest
        if cut <= row.pruned:
            return 0, True
        connection.run(_UPDATE, {"at": row.id, "pruned": cut})
        return retention.delete_events(connection, row.id, row.pruned, cut), done
