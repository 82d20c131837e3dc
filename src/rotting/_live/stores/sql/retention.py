"""Removing old events and recovered persons, in steps that keep each transaction short."""

from functools import partial

from sqlalchemy import and_, func, or_, select

from rotting._kernels.people.record import DAY
from rotting._live.limits import KEY_LIFE
from rotting._live.locked import Clock
from rotting._live.log.events import COLUMNS, KINDS, BlockAdded, Decided, Requested, Timed, decode
from rotting._live.stores.sql.cache import Loaded
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.reading import IS_LASTING
from rotting._live.stores.sql.tables import bandits, blocks, log, people
from rotting._live.stores.sql.writing import save

# More than the events of the largest batch, so that a step keeps up and can always end between two.
STEP = 50_000
# Retention runs with so many events, or at the first change after so many seconds.
_TIDY_EVENTS = 2000
_TIDY_SECONDS = 3600

_IS_DECISION = log.c.kind == KINDS[Decided]
_HAS_DECISIONS = log.c.kind.in_([KINDS[Decided], KINDS[BlockAdded]])


def tidy(connection: Connection, loaded: Loaded, clock: Clock) -> None:
    """One step of retention, if the transaction has written something and one is due."""
    state, row, written = loaded.bandit.state, loaded.row, loaded.bandit.unwritten
    if not written:
        return
    had_people = state.ledger.arrays.recent.has_visits or state.ledger.arrays.taught
    if not (state.settings.keep_days or state.keeps_people or had_people):
        return
    now, done = clock(), True
    busy = loaded.applied // _TIDY_EVENTS > row.logged // _TIDY_EVENTS
    if busy or abs(now - row.retention_at) >= _TIDY_SECONDS:
        if state.settings.keep_days:
            # A busy bandit soon has a new snapshot anyway, and a large one takes long.
            before = state.timeline.passed - state.settings.keep_days * DAY
            _, done = prune_step(connection, loaded, before, now, may_save=not busy)
        # Twice as many as can have come, so that the sweep goes round.
        count = 2 * max(_TIDY_EVENTS, len(written)) if busy else STEP
        swept = sweep_people(connection, row.id, row.sweep_from, count, state.recovered_by)
        progress = {"sweep_from": swept, "retention_at": now if done else 0}
        connection.run(bandits.update().where(bandits.c.id == row.id), progress)


def prune_step(
    connection: Connection, loaded: Loaded, before: float, now: float, *, may_save: bool = True
) -> tuple[int, bool]:
    """The decisions that it removed, and whether it was the last step.

    The cut never passes the stored snapshot, or a decision that this snapshot needs.
    """
    its_row = bandits.c.id == loaded.row.id
    (row,) = connection.rows(select(bandits).where(its_row))
    timeline = loaded.bandit.state.timeline
    # A time far in the future, from a clock that was wrong, must not hold up the rest.
    latest = max(before, max(now, timeline.latest) + DAY)
    next_cut = partial(_next_cut, connection, row.id, row.pruned, before, timeline.passed, latest)
    cut, done = next_cut(row.saved, row.needed_from)
    if done and may_save:
        furthest = next_cut(loaded.applied, loaded.bandit.state.ledger.needed_from)
        if furthest[0] > cut:
            save(connection, loaded)
            cut, done = furthest
    if cut <= row.pruned:
        return 0, True
    connection.run(bandits.update().where(its_row), {"pruned": cut})
    return _delete_events(connection, row.id, row.pruned, cut), done


def _next_cut(
    connection: Connection,
    bandit: int,
    start: int,
    before: float,
    passed: float,
    latest: float,
    end: int,
    needed_from: int,
) -> tuple[int, bool]:
    """How far the next step may prune the log from `start`, and whether that is all."""
    stop = min(end, start + STEP)
    its = (log.c.bandit == bandit, log.c.position >= start)
    needed = or_(
        and_(log.c.time.between(before, latest), ~IS_LASTING),
        and_(log.c.time.between(passed - KEY_LIFE, latest), log.c.key.is_not(None)),
        and_(_HAS_DECISIONS, log.c.decision >= needed_from),
    )
    first_needed = select(log.c.position).where(*its, log.c.position < stop, needed)
    found = connection.run(first_needed.order_by(log.c.position).limit(1)).scalar()
    cut = stop if found is None else found
    # An event with a wrong time is only known to be old once a later one with a right time is.
    backwards = select(log.c.position, log.c.value).order_by(log.c.position.desc()).limit(1)
    is_old = and_(log.c.time < before, ~IS_LASTING)
    beyond = select(log.c.position).where(*its, log.c.position >= cut, is_old).limit(1)
    if found is not None or not connection.rows(beyond):
        last_old = connection.rows(backwards.where(*its, log.c.position < cut, is_old))
        cut = last_old[0].position + 1 if last_old else start
    clocks = backwards.where(*its, log.c.position < cut, log.c.kind == KINDS[Timed])
    if any(is_behind for _, is_behind in connection.rows(clocks)):
        cut = next((row.position for row in connection.rows(clocks.where(log.c.value == 0))), start)
    # A request stays with its decisions.
    requests = select(log.c.position, *(log.c[column] for column in COLUMNS))
    requests = requests.where(*its, log.c.position < cut, log.c.kind == KINDS[Requested])
    for row in connection.rows(requests.order_by(log.c.position.desc()).limit(1)):
        if isinstance(request := decode(row), Requested) and row[0] + request.count >= cut:
            cut = row[0]
    return cut, found is not None or stop == end


def _delete_events(connection: Connection, bandit: int, start: int, cut: int) -> int:
    """Returns how many were decisions."""
    its = (log.c.bandit == bandit, log.c.position >= start, log.c.position < cut)
    decisions: int = connection.run(select(func.count()).where(*its, _IS_DECISION)).scalar_one()
    connection.run(log.delete().where(*its, ~IS_LASTING))
    old = blocks.delete().where(blocks.c.bandit == bandit, blocks.c.position < cut)
    return decisions + sum(connection.run(old.returning(blocks.c.decisions)).scalars())


def sweep_people(
    connection: Connection, bandit: int, start: int | None, count: int, recovered_by: float
) -> int | None:
    """Drop the recovered among so many persons. Returns the next person, or None at the end."""
    within = [people.c.bandit == bandit, *([] if start is None else [people.c.person >= start])]
    beyond = select(people.c.person).where(*within).order_by(people.c.person).offset(count)
    if (stop := connection.run(beyond.limit(1)).scalar()) is not None:
        within.append(people.c.person < stop)
    connection.run(people.delete().where(*within, people.c.until <= recovered_by))
    return stop
