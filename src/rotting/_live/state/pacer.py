"""The compiled steps of pacing, for a live bandit that may skip or has had an opt-out."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.recalling import recall
from rotting._kernels.people.record import DoseRecord
from rotting._kernels.people.visit import (
    SEEN_NEWNESS,
    SEEN_PERSON,
    SEEN_TIME,
    SEEN_WON,
    Visit,
    restore,
)
from rotting._kernels.tally import Tally
from rotting._live.persons.contexts import put_context
from rotting._live.persons.people import damaged_record
from rotting._live.state.pinned import Pinned, is_compiled
from rotting._live.state.recent import Columns
from rotting.policies._pacing import model
from rotting.policies._pacing.advice import advise
from rotting.policies._pacing.history import EXPECTED, HISTORY, WON, show_history
from rotting.policies._pacing.model import (
    Pacing,
    note_message,
    note_opt_out,
    note_reward,
    pace_of,
    size_of,
    usual_rewards,
)


class PacerOperands(NamedTuple):
    pacing: Pacing
    visit: Visit
    tally: Tally
    columns: Columns
    record: DoseRecord  # Of the person who is looking,
    history: Floats  # as this is.


_At = list[PacerOperands]


def _advise(at: _At, person: int, time: float, cost: float, may_skip: bool) -> float:
    pacing, visit, tally, _, record, history = at[0]
    recall(visit, record, time, 0, True)
    moment = int(np.float64(time).view(np.int64))
    return advise(pacing, tally, visit, history, person, moment, cost, may_skip)


def _usual_rewards(at: _At) -> float:
    return usual_rewards(at[0].pacing)


@kernel
def _show(at: _At, slot: int) -> bool:
    """Make the visit that of the decision in this slot. False if it had no person."""
    visit, columns = at[0].visit, at[0].columns
    restore(visit, columns.seen[slot], columns.context[slot])
    visit.seen[SEEN_TIME] = columns.time[slot]
    has_person: bool = visit.seen[SEEN_PERSON] > 0.0
    return has_person


def _count_messages(at: _At, first: int, end: int, count: float, is_new: bool) -> None:
    """With `is_new`, the one message was just decided for the person whose history is loaded."""
    pacing, visit, _, columns, _, history = at[0]
    for slot in range(first, end):
        if is_new:
            show_history(history, columns.seen[slot])
        if _show(at, slot):
            expected = note_message(pacing, visit.seen, visit.context, columns.arm[slot], count)
            history[EXPECTED] += is_new * expected


def _count_reward(at: _At, slot: int, reward: float, now: float) -> None:
    if _show(at, slot):
        note_reward(
            at[0].pacing,
            at[0].visit.seen,
            at[0].visit.context,
            at[0].columns.arm[slot],
            reward,
            now,
        )


def _count_opt_out(at: _At, slot: int) -> None:
    if _show(at, slot):
        note_opt_out(at[0].pacing, at[0].visit.seen, at[0].visit.context, at[0].columns.arm[slot])


def is_pacer_compiled(operands: PacerOperands) -> bool:
    return is_compiled(_count_opt_out, operands)


class Pacer:
    """`load` a person's history, decide for them, and `dump` it."""

    def __init__(self, operands: PacerOperands) -> None:
        self.pacing, self.history, self._visit = operands.pacing, operands.history, operands.visit
        self._pinned = pinned = Pinned(operands)
        self._advise = pinned.bind(_advise, 0, 0.0, 0.0, False)
        self._usual_rewards = pinned.bind(_usual_rewards)
        self.count_messages = pinned.bind(_count_messages, 0, 0, 0.0, False)
        self.count_reward = pinned.bind(_count_reward, 0, 0.0, 0.0)
        self.count_opt_out = pinned.bind(_count_opt_out, 0)

    def load(self, history: bytes) -> None:
        if len(history) not in (0, 8 * HISTORY):
            raise damaged_record()
        self.history[:] = np.frombuffer(history) if history else 0.0

    def dump(self) -> bytes:
        return self.history.tobytes()

    def refit_if_due(self, time: float) -> None:
        model.refit_if_due(self.pacing, time)

    def advise(
        self, person: int, time: float, context: bytes, cost: float, may_skip: bool
    ) -> float:
        """The gain from sending now. The arms are handicapped until `clear_handicaps`.

        The person's doses have been loaded.
        """
        put_context(self._visit, context)
        gain: float = self._advise(person, time, cost, may_skip)
        return gain

    @property
    def pace(self) -> int:
        """Of the person who was last advised on."""
        return pace_of(self._visit.seen)

    def add_past(self, time: float, context: bytes, reward: float, usual: float) -> bytes:
        """Add a history's row to the person's, and return pacing's part of what it saw of them.

        `usual` is the share of rows with a reward, which serves until the first fit.
        """
        self.advise(0, time, context, 0.0, False)
        self.clear_handicaps()
        self.history[EXPECTED] += self._usual_rewards() or usual
        self.add_won(reward)
        return self._visit.seen[SEEN_WON:SEEN_NEWNESS].astype(np.float32).tobytes()

    def clear_handicaps(self) -> None:
        self._visit.handicaps.fill(0.0)

    def add_won(self, reward: float) -> None:
        self.history[WON] += size_of(self.pacing, reward)
