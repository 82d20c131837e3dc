"""Where bandits are kept: in memory, or as logs in SQLite or PostgreSQL."""

import time

from rotting._live.locked import Clock
from rotting._live.stores.memory import MemoryStore
from rotting._live.stores.store import Address, Store


def open_store(
    address: Address | None = None, *, clock: Clock = time.time, cached: int = 1000
) -> Store:
    """`cached` is how many of a database's bandits stay in memory."""
    if address is None or address == ":memory:":
        return MemoryStore(clock)
    # Imported here to spare a bandit in memory the time that SQLAlchemy takes to load.
    from rotting._live.stores.sql.database import DatabaseStore

    return DatabaseStore(address, clock, cached)
