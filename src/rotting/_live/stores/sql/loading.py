"""From a bandit's rows to its state: the snapshot, and the events since."""

import logging
from collections.abc import Callable
from typing import Any

from sqlalchemy import Row, select

from rotting._live.locked import LockedBandit
from rotting._live.log.events import OUTCOMES, BlockAdded, Forgotten, PolicyChanged
from rotting._live.log.packing import unpack
from rotting._live.state.state import BanditState
from rotting._live.stores.sql.cache import Loaded
from rotting._live.stores.sql.connection import Connection
from rotting._live.stores.sql.reading import StoredArchive, decisions_between, pages_of
from rotting._live.stores.sql.tables import bandits, states

NewBandit = Callable[[str, BanditState], LockedBandit]

_BLOCKS_WORTH_A_LOAD = 20  # So many take longer to apply than a newer snapshot takes to load.

_log = logging.getLogger("rotting")


def caught_up(
    connection: Connection, loaded: Loaded | None, row: Row[Any], new_bandit: NewBandit
) -> Loaded:
    """The bandit as of this row. What the process holds of it is used where it can be."""
    is_stale = (
        loaded is None
        or (loaded.row.id, loaded.row.token) != (row.id, row.token)
        or not row.pruned <= loaded.applied <= row.logged
        # Its events may need decisions that have been pruned since.
        or (loaded.applied < row.saved and loaded.row.pruned < row.pruned)
    )
    if loaded is None or is_stale:
        loaded = _load(connection, row, new_bandit)
    state, may_skip = loaded.bandit.state, not is_stale and row.saved > loaded.applied
    for page in pages_of(connection, row.id, loaded.applied, row.logged):
        if may_skip and sum(isinstance(event, BlockAdded) for event in page) > _BLOCKS_WORTH_A_LOAD:
            return caught_up(connection, None, row, new_bandit)
        state.ledger.archive = archive = StoredArchive(connection, row.id, loaded.applied)
        state.ledger.load(event.decision for event in page if isinstance(event, OUTCOMES))
        for event in page:
            if may_skip and isinstance(event, Forgotten | PolicyChanged):
                # The snapshot has learned from what may no longer be in the log.
                return caught_up(connection, None, row, new_bandit)
            state.replay(event)
            archive.applied += 1
        loaded.applied = archive.applied
    loaded.row = row
    return loaded


def _load(connection: Connection, row: Row[Any], new_bandit: NewBandit) -> Loaded:
    query = select(bandits.c.saved, states.c.snapshot)
    query = query.where(bandits.c.id == row.id, states.c.bandit == bandits.c.id)
    for position, snapshot in connection.rows(query):
        if parts := unpack(snapshot):
            state, whole = BanditState.from_snapshot(*parts)
            arrays = state.ledger.arrays
            state.ledger.archive = StoredArchive(connection, row.id, position)
            held = (arrays.recent.first, arrays.decided) if arrays.recent.has_visits else (0, 0)
            for head, first, end in state.ledger.stretches(*held):
                if head:
                    state.restore_block_visits(head, first, end)
                else:
                    state.restore_visits(decisions_between(connection, row.id, first, end))
            if not whole:
                _log.warning(
                    "This release has changed what %s keeps, so %r learns again from its log.",
                    *(state.origin.policy.name, row.name),
                )
                state.relearn(state.origin)
                state.rebuilt_doses = {}
            return _loaded(new_bandit(row.name, state), row, position, is_saved=whole)
    if row.pruned:
        raise LookupError("Its log is pruned and its snapshot lost. Restore it from a back-up.")
    ((created,),) = pages_of(connection, row.id, 0, 1)
    return _loaded(new_bandit(row.name, BanditState.of(created)), row, 1, is_saved=not row.saved)


def _loaded(bandit: LockedBandit, row: Row[Any], applied: int, *, is_saved: bool) -> Loaded:
    bandit.needs_snapshot = not is_saved
    return Loaded(bandit, row, applied)
