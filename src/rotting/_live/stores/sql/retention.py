"""Removing old events and recovered persons, in steps that keep each transaction short."""

from sqlalchemy import and_, func, or_, select

from rotting._live.log.events import COLUMNS, KINDS, Decided, Requested, decode
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.reading import IS_LASTING
from rotting._live.stores.sql.tables import log, people

# More than the events of the largest batch, so that a step keeps up and can always end between two.
STEP = 50_000

_IS_DECISION = log.c.kind == KINDS[Decided]


def next_cut(
    connection: Connection,
    bandit: int,
    start: int,
    kept: tuple[float, float],
    end: int,
    first_in_wait: int,
) -> tuple[int, bool]:
    """How far the next step may prune the log from `start`, and whether that is all.

    It stops at an event whose time is within `kept`.
    """
    stop = min(end, start + STEP)
    its = (log.c.bandit == bandit, log.c.position >= start)
    needed = or_(
        and_(log.c.time.between(*kept), ~IS_LASTING),
        and_(_IS_DECISION, log.c.decision >= first_in_wait),
    )
    first_needed = select(log.c.position).where(*its, log.c.position < stop, needed)
    found = connection.run(first_needed.order_by(log.c.position).limit(1)).scalar()
    cut = stop if found is None else found
    # A request stays with its decisions.
    requests = select(log.c.position, *(log.c[column] for column in COLUMNS))
    requests = requests.where(*its, log.c.position < cut, log.c.kind == KINDS[Requested])
    for row in connection.rows(requests.order_by(log.c.position.desc()).limit(1)):
        if isinstance(request := decode(row), Requested) and row[0] + request.count >= cut:
            cut = row[0]
    return cut, found is not None or stop == end


def delete_events(connection: Connection, bandit: int, start: int, cut: int) -> int:
    """Returns how many were decisions."""
    its = (log.c.bandit == bandit, log.c.position >= start, log.c.position < cut)
    decisions: int = connection.run(select(func.count()).where(*its, _IS_DECISION)).scalar_one()
    connection.run(log.delete().where(*its, ~IS_LASTING))
    return decisions


def sweep_people(
    connection: Connection, bandit: int, start: int | None, count: int, now: float
) -> int | None:
    """Drop the recovered among so many persons. Returns the next person, or None at the end."""
    within = [people.c.bandit == bandit, *([] if start is None else [people.c.person >= start])]
    beyond = select(people.c.person).where(*within).order_by(people.c.person).offset(count)
    if (stop := connection.run(beyond.limit(1)).scalar()) is not None:
        within.append(people.c.person < stop)
    connection.run(people.delete().where(*within, people.c.until <= now))
    return stop
