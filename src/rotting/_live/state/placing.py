"""Putting a block's decisions into the ring, a column at a time."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rotting._live.log.blocks import HOLDOUT, SKIPPED, Block, BlockRows
from rotting._live.log.packing import Named
from rotting._live.state import holdout
from rotting._live.state.recent import FIELD_BYTES, NOT_COMPARED, Recent
from rotting.policies._pacing.model import PACES, note_skips

if TYPE_CHECKING:
    from rotting._live.state.state import BanditState


def columns_of(rows: BlockRows, share: float, recent: Recent) -> Named:
    """As this ring has them. `share` is the holdout's."""
    columns = {name: rows[name].copy() for name in ("arm", "probability", "group", "person")}
    for name in ("seen", "context"):
        ring = getattr(recent.columns, name)
        columns[name] = np.zeros((len(rows), *ring.shape[1:]), ring.dtype)
        columns[name][:, : rows[name].shape[1]] = rows[name]
    return columns | {"weight": _weights(rows, share)}


def put(recent: Recent, slot: int, columns: Named, first: int, count: int) -> None:
    """So many of their rows, into adjacent slots."""
    for name, values in columns.items():
        recent.named[name][slot : slot + count] = values[first : first + count]


def check_arms(rows: BlockRows, arms: int) -> None:
    """Compiled steps check no bounds."""
    if len(rows) and not 0 <= rows["arm"].min() <= rows["arm"].max() < arms:
        raise ValueError("A block has an arm that the bandit lacks.")


def add_block(state: "BanditState", block: Block) -> None:
    """What `Decided` and `Skipped` would do for each of its people."""
    ledger, arrays, (head, rows, passed_over, *_) = state.ledger, state.ledger.arrays, block
    check_arms(rows, arrays.learner.arms)
    ledger.admit(bytes(head.fields * FIELD_BYTES))
    share, skips = ledger.windows[-1].terms.holdout, passed_over[passed_over["reason"] == SKIPPED]
    if arrays.pacer:
        arrays.pacer.refit_if_due(head.time)
        for pace, count in enumerate(np.bincount(skips["pace"], minlength=len(PACES))):
            note_skips(arrays.pacer.pacing, pace, count)
    columns = columns_of(rows, share, arrays.recent)
    while (decision := arrays.decided) < head.end:
        if decision >= ledger.room_until:
            ledger.turn_over(head.end - decision, head.time)
        slot = decision & arrays.recent.mask
        stop = min(head.end, ledger.room_until, decision + arrays.recent.length - slot)
        put(arrays.recent, slot, columns, decision - head.first, stop - decision)
        while arrays.record(stop, head.time):
            arrays.make_room()
        if arrays.pacer:
            arrays.pacer.count_messages(slot, slot + stop - decision, 1.0, False)
    state.skipped += len(skips)
    state.held_out += int(np.count_nonzero(rows["reason"] == HOLDOUT))
    for table, is_decided in ((rows, 1), (passed_over, 0)):
        if len(table := table[["group", "newcomer"]][table["group"] != NOT_COMPARED]):
            if not len(ledger.compared):
                ledger.compared = holdout.new_sums()
            weights = _weights(table, share)
            for column, amounts in (
                (holdout.DECISIONS, is_decided * weights),
                (holdout.UNWEIGHTED, np.full(len(table), is_decided)),
                (holdout.PERSONS, table["newcomer"] * weights),
            ):
                ledger.compared[:, column] += np.bincount(
                    table["group"], amounts, len(ledger.compared)
                )


def _weights(rows: BlockRows, share: float) -> NDArray[np.float32]:
    of_groups = np.array([holdout.weight(share, False), holdout.weight(share, True)], np.float32)
    weights: NDArray[np.float32] = of_groups[rows["group"] & 1]
    return weights
