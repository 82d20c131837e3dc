"""Showings as a policy is taught them, and teaching it again from the bandit's own log."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.buffer import NO_DECISION
from rotting._kernels.tally import RECEIVED
from rotting._live.limits import LARGEST_BATCH
from rotting._live.log.events import Decided, Learned, showing_type
from rotting._live.log.outcomes import Log, with_outcomes
from rotting._live.persons.contexts import context_rows
from rotting._live.state.counts import CANCELLED
from rotting._live.state.recent import FIELD_BYTES, SEEN_BYTES
from rotting._live.state.state import BanditState


class Taught(NamedTuple):
    arm: int
    reward: float
    time: float
    seen: bytes | None
    context: bytes


def as_array(rows: Sequence[Taught], personal: bool) -> NDArray[np.void]:
    fields = max(len(row.context) for row in rows) // FIELD_BYTES if personal else 0
    array = np.zeros(len(rows), showing_type(fields))
    array["arm"], array["reward"], array["time"], seen, contexts = zip(*rows, strict=True)
    if personal:
        joined = b"".join([each or bytes(SEEN_BYTES) for each in seen])
        array["seen"] = np.frombuffer(joined, np.float32).reshape(array["seen"].shape)
        joined = b"".join([context.ljust(fields * FIELD_BYTES, b"\0") for context in contexts])
        array["context"] = np.frombuffer(joined).reshape(array["context"].shape)
    return array


def relearn(state: BanditState, log: Log) -> None:
    """Teach a blank policy the end of the log, with every decision inside the state's wait."""
    arrays, rows = state.arrays, list[Taught]()
    oldest = arrays.queues[0].tolist()

    def teach() -> None:
        if rows:
            arrays.teach(as_array(rows, state.is_personal))
            rows.clear()

    # What choices saw holds the arms' pulls, so for a policy that reads it they must go on.
    tally = arrays.learner.tally
    kept: list[Any] = [tally.pulls.copy(), tally.received.copy()]
    tally.pulls[:] = tally.received[:] = tally.totals[RECEIVED] = 0
    for _, event, fate, reward in with_outcomes(log, [Learned]):
        if isinstance(event, Learned):
            teach()
            arrays.teach(np.frombuffer(event.showings, showing_type(event.fields)))
        elif isinstance(event, Decided) and fate != "cancelled":
            queued = NO_DECISION != oldest[event.arm] <= event.decision
            known = math.nan if queued or reward is None else reward
            rows.append(
                Taught(event.arm, known, event.time, event.seen, context_rows(event.context))
            )
            if len(rows) == LARGEST_BATCH:
                teach()
    teach()
    if state.is_personal:
        tally.pulls[:], tally.received[:] = kept
        tally.totals[RECEIVED] = tally.received.sum()
    cancelled = arrays.counts.by_arm[CANCELLED].sum()
    arrays.taught = int(tally.pulls.sum() + cancelled) - arrays.decided
