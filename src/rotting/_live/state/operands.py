"""All that the compiled steps of a live bandit work on. Each step takes its address, as `at`."""

from typing import Any, NamedTuple

from rotting._curves import Floats, Ints
from rotting._kernels.buffer import Buffer
from rotting._kernels.people.record import DoseRecord
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import Tally
from rotting._live.state.counts import Counts
from rotting._live.state.delays import Delays
from rotting._live.state.recent import Columns


class Queues(NamedTuple):
    """Each arm's decisions are learned in order. All but the first three are by arm."""

    unlearned: Ints  # One number: the first decision that has yet to be learned.
    evicted: Ints  # One number: the decisions before this one are only in the store.
    taught_from: Ints  # One number: the first decision that the present policy has learned.
    oldest: Ints  # The ends of the queue in the ring.
    newest: Ints
    learned_before: Ints
    stored_before: Ints  # Queued decisions before this one have left the ring for the store.
    # What came after its decision was learned, and is yet to be made good:
    late_sum: Floats
    late_rewards: Ints
    late_cancellations: Ints


class Operands(NamedTuple):
    state: Any  # The policy's.
    tally: Tally
    visit: Visit
    reads_visits: int  # 1 or 0: numba cannot pin a boolean.
    trials: int  # See `trials_for`.
    buffer: Buffer
    columns: Columns
    queues: Queues
    counts: Counts
    delays: Delays
    record: DoseRecord  # Of the person who is looking.


At = list[Operands]
