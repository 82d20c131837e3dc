"""What a transaction writes: its events, and a snapshot when one is due."""

from rotting._live.log.packing import pack
from rotting._live.stores.sql.cache import Loaded
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.tables import bandits, states

# A snapshot is due after this many events, or more if it would add over so many bytes to each.
SNAPSHOT_EVENTS = 2000
_SNAPSHOT_BYTES_AN_EVENT = 200


def write(connection: Connection, held: list[Loaded]) -> None:
    ids, positions, rows, advances = [], list[int](), [], []
    for loaded in held:
        if unwritten := loaded.bandit.unwritten:
            ids += [id := loaded.row.id] * len(unwritten)
            positions += range(loaded.applied, loaded.applied + len(unwritten))
            rows += unwritten
            loaded.applied += len(unwritten)
            advances.append((loaded.applied, loaded.bandit.state.ledger.arrays.decided, id))
    if rows:
        connection.append_events(ids, positions, rows)
        connection.advance(advances)
    for loaded in held:
        bandit = loaded.bandit
        due = max(SNAPSHOT_EVENTS, bandit.state.ledger.arrays.size // _SNAPSHOT_BYTES_AN_EVENT)
        if bandit.needs_snapshot or loaded.applied - loaded.row.saved >= due:
            save(connection, loaded)


def save(connection: Connection, loaded: Loaded) -> None:
    id, state = loaded.row.id, loaded.bandit.state
    connection.run(states.delete().where(states.c.bandit == id))
    connection.run(states.insert(), {"bandit": id, "snapshot": pack(*state.snapshot())})
    saved = {"saved": loaded.applied, "needed_from": state.ledger.needed_from}
    connection.run(bandits.update().where(bandits.c.id == id), saved)
    loaded.bandit.needs_snapshot = False
