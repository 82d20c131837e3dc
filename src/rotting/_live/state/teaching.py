"""Teaching a policy pulls of the past: a history's, or the bandit's own for a new policy."""

import copy
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Ints
from rotting._kernels.buffer import SETTLED, WITHDRAWN
from rotting._kernels.people.visit import SEEN_PERSON, SEEN_PULLS
from rotting._kernels.tally import DECIDED, KEY, RECEIVED
from rotting._live.log.events import Learned, showing_type
from rotting._live.state.arrays import Arrays
from rotting._live.state.counts import CANCELLED
from rotting._live.state.doses import Usual
from rotting._live.state.learning import PAST_PULL
from rotting._live.state.ledger import Ledger
from rotting._live.state.recent import FIELD_BYTES, REWARDED, SPARE_SLOTS
from rotting.policies._pacing.model import DELAY
from rotting.policies._policy import Policy

# A blank policy learns from so many of the latest decisions, so that its time is bounded.
RELEARNED_DECISIONS = 250_000


def teach_history(ledger: Ledger, event: Learned, without: Sequence[int] = ()) -> None:
    arrays, showings = ledger.arrays, _showings(event)
    showings = showings[~np.isin(showings["arm"], without)] if without else showings
    for some in _staged(ledger, showings, arrays.learner.policy._reads_visits):
        arrays.taught += len(some)
        arrays.learn(PAST_PULL, arrays.recent.length, len(some), 0, 0.0, 0.0, 0.0)


def pace_history(ledger: Ledger, event: Learned) -> None:
    opted_out, row = set(event.opted_out), 0
    for some in _staged(ledger, _showings(event), True):
        pacer, spare = ledger.arrays.pacer, ledger.arrays.recent.length
        assert pacer
        for slot, (time, reward) in enumerate(some[["time", "reward"]].tolist(), spare):
            pacer.refit_if_due(time)
            pacer.count_messages(slot, slot + 1, 1.0, False)
            # A history does not tell how late its rewards were.
            pacer.count_reward(slot, reward, time + pacer.pacing.figures[DELAY])
            if row in opted_out:
                pacer.count_opt_out(slot)
            row += 1


def pace_opt_out(ledger: Ledger, showing: bytes, fields: int) -> None:
    for _ in _staged(ledger, np.frombuffer(showing, showing_type(fields)), True):
        assert ledger.arrays.pacer
        ledger.arrays.pacer.count_opt_out(ledger.arrays.recent.length)


def _showings(event: Learned) -> NDArray[np.void]:
    return np.frombuffer(event.showings, showing_type(event.fields, event.seen_length))


def _staged(
    ledger: Ledger, showings: NDArray[np.void], with_visits: bool
) -> Iterator[NDArray[np.void]]:
    """A few at a time, each lot in the ring's spare slots."""
    if not ((showings["arm"] >= 0) & (showings["arm"] < ledger.arrays.learner.arms)).all():
        raise ValueError("A history has an arm that the bandit lacks.")
    names = ["arm", "reward", "time"]
    if with_visits:
        ledger.admit(bytes(showings["context"].shape[1] * FIELD_BYTES))
        names += ["seen", "context"]
    recent = ledger.arrays.recent
    recent.columns.status[recent.length :] = SETTLED
    recent.columns.answers[recent.length :] = REWARDED
    for first in range(0, len(showings), SPARE_SLOTS):
        some = showings[first : first + SPARE_SLOTS]
        for name in names:
            recent.put_spare(name, some[name])
        yield some


def relearned(
    old: Ledger, policy: Policy, freed_at: dict[int, tuple[int, float]]
) -> tuple[Ledger, dict[int, bytes]]:
    """The same decisions, with a blank policy that has learned the latest of them.

    Also returns the dose records of the persons for whom the old policy kept none. What came
    before an arm's number was freed is another arm's, and is left out.
    """
    before, ledger = old.arrays.learner.tally, copy.copy(old)
    blank = Arrays(policy, old.arrays.encoded, int(before.totals[KEY])).learner
    blank.tally.totals[DECIDED] = decided = before.totals[DECIDED].item()
    ledger.arrays = arrays = old.arrays.copy(blank)
    if policy._reads_visits:
        ledger.admit(b"")
    first, records = max(0, decided - RELEARNED_DECISIONS), dict[int, bytes]()
    for history in ledger.archive.histories(first):
        gone = [arm for arm, (_, time) in freed_at.items() if time > history.time]
        teach_history(ledger, history, gone)
    owned_from = np.zeros(blank.arms, np.int64)
    owned_from[list(freed_at)] = [decision for decision, _ in freed_at.values()]
    for window, start, end in ledger.windows.split(first, decided):
        for decision, slot, count in ledger.runs(start, end):
            for at in range(0, count, SPARE_SLOTS):
                some = min(SPARE_SLOTS, count - at)
                _stage(arrays, decision + at, slot + at, some, owned_from, records)
                spare, default = arrays.recent.length, window.terms.default_reward
                arrays.learn(PAST_PULL, spare, some, 0, 0.0, default, 0.0)

    tally, queues = arrays.learner.tally, arrays.queues
    if policy._reads_visits:  # What choices saw holds the arms' pulls, so these must go on.
        tally.received[:] = np.maximum(tally.received, before.received)
        tally.totals[RECEIVED] = tally.received.sum()
    tally.pulls[:] = tally.received + before.pulls - before.received
    tally.latest[:] = before.latest
    queues.taught_from[0] = first
    queues.late_sum[:] = queues.late_rewards[:] = queues.late_cancellations[:] = 0
    arrays.taught = int(tally.pulls.sum() + arrays.counts.in_all[CANCELLED]) - decided
    arrays.lay_out()
    return ledger, records


def _stage(
    arrays: Arrays,
    decision: int,
    slot: int,
    count: int,
    owned_from: Ints,
    records: dict[int, bytes],
) -> None:
    """Copy decisions to the spare slots, and leave out those that are still in their queues."""
    recent = arrays.recent
    for name, column in recent.named.items():
        recent.put_spare(name, column[slot : slot + count].copy())
    spare, columns = slice(recent.length, recent.length + count), recent.columns
    decisions = decision + np.arange(count)
    columns.status[spare][decisions < owned_from[columns.arm[spare]]] = WITHDRAWN
    if arrays.learner.policy._reads_visits:
        is_unseen = (columns.person[spare] != 0) & (columns.seen[spare, SEEN_PERSON] == 0)
        is_unseen &= columns.status[spare] != WITHDRAWN
        for own in (recent.length + np.flatnonzero(is_unseen)).tolist():
            arrays.doses.load(records.get(person := recent.person[own], b""))
            showing = recent.arm[own], recent.time[own], 0, recent.reward[own]
            columns.seen[own] = np.frombuffer(
                arrays.doses.show(*showing, True, Usual()), np.float32
            )
            columns.seen[own, SEEN_PULLS] = 0.0
            records[person] = arrays.doses.dump()[0]
    is_queued = decisions >= arrays.queues.learned_before[columns.arm[spare]]
    columns.status[spare][is_queued] = WITHDRAWN
