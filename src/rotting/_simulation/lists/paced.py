"""A policy and pacing as the sender of a mailing list, with the kernels of a live bandit."""

from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._kernels.people.context import NUMBER, encode_context
from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.record import DAY, DoseRecord, new_records
from rotting._kernels.people.taste import note_reward as note_response
from rotting._kernels.people.taste import note_showing
from rotting._kernels.people.visit import SEEN, Visit, restore, set_context
from rotting._kernels.steps import State, count_pull, learn
from rotting._kernels.tally import NO_ARM, Tally
from rotting._simulation.lists.run import ListRun, Occasions
from rotting.policies._learner import Learner
from rotting.policies._pacing import model
from rotting.policies._pacing.advice import advise
from rotting.policies._pacing.constants import Constants
from rotting.policies._pacing.history import EXPECTED, HISTORY, WON, show_history
from rotting.policies._pacing.model import Pacing, note_message, note_opt_out, note_reward, size_of
from rotting.policies._policy import Policy

_HOURS_TO_RESPOND = 3


class _Day(NamedTuple):
    """By occasion."""

    time: float
    person: Ints
    context: Floats
    arm: Ints
    seen: Floats
    reward: Floats


class _People(NamedTuple):
    records: DoseRecord
    histories: Floats


def _send(
    state: State,
    tally: Tally,
    visit: Visit,
    pacing: Pacing,
    people: _People,
    day: _Day,
    cost: float,
    may_skip: bool,
) -> None:
    for at, person in enumerate(day.person):
        record, history, seen = people.records[person], people.histories[person], day.seen[at]
        recall(visit, record, day.time, 0, True)
        set_context(visit, day.context[at])
        if (
            advise(pacing, tally, visit, history, person, int(day.time), cost, may_skip) > 0.0
            or not may_skip
        ):
            day.arm[at] = arm = state.select(tally, visit)
            note_seen(visit, tally, arm, seen)
            show_history(history, seen)
            count_pull(tally, arm)
            note_showing(record, arm, day.time, seen)
            history[EXPECTED] += note_message(pacing, seen, day.context[at], arm, 1.0)


def _respond(pacing: Pacing, people: _People, day: _Day, occasions: Ints, now: float) -> None:
    for at in occasions:
        day.reward[at] = 1.0
        note_response(people.records[day.person[at]], day.arm[at], day.time, day.seen[at], 1.0)
        people.histories[day.person[at], WON] += size_of(pacing, 1.0)
        note_reward(pacing, day.seen[at], day.context[at], day.arm[at], 1.0, now)


def _opt_out(pacing: Pacing, day: _Day, occasions: Ints) -> None:
    for at in occasions:
        note_opt_out(pacing, day.seen[at], day.context[at], day.arm[at])


def _teach(state: State, tally: Tally, visit: Visit, day: _Day) -> None:
    for at, arm in enumerate(day.arm):
        if arm != NO_ARM:
            restore(visit, day.seen[at], day.context[at])
            learn(state, tally, arm, day.reward[at], visit)


class PacedSender:
    """The policy must read visits. It learns a day's messages once all their responses are in."""

    def __init__(
        self,
        policy: Policy,
        run: ListRun,
        key: int,
        *,
        may_skip: bool,
        constants: Constants = Constants(),  # noqa: B008
    ) -> None:
        self._list, self._may_skip = run.mailing_list, may_skip
        self._learner = Learner(policy, self._list.arms, key)
        self._pacing = model.new_pacing(self._list.arms, constants)
        records = new_records(run.people, self._list.arms)
        self._people = _People(records, np.zeros((run.people, HISTORY)))
        self._days: dict[int, _Day] = {}

    def choose(self, occasions: Occasions) -> Ints:
        learner, count, time = self._learner, len(occasions.person), (1 + occasions.day) * DAY
        player, kind = (learner.state, learner.tally, learner.visit), type(learner.state)
        if ripe := self._days.pop(occasions.day - 1 - self._list.delay, None):
            compiled(_teach, kind)(*player, ripe)
        model.refit_if_due(self._pacing, time)
        fields = encode_context({"quality": 0.0} if self._list.occasion_spread else {})
        context = np.tile(fields, (count, 1, 1))
        context[:, :, NUMBER] = occasions.quality[:, None]
        arms, seen, rewards = np.full(count, NO_ARM), np.zeros((count, SEEN)), np.zeros(count)
        self._days[occasions.day] = day = _Day(time, occasions.person, context, arms, seen, rewards)
        cost = self._list.send_cost
        compiled(_send, kind)(*player, self._pacing, self._people, day, cost, self._may_skip)
        return arms

    def respond(self, day: int, sent_on: int, persons: Ints) -> None:
        sent, now = self._days[sent_on], (1 + day) * DAY + _HOURS_TO_RESPOND * 3600.0
        compiled(_respond)(self._pacing, self._people, sent, sent.person.searchsorted(persons), now)

    def opt_out(self, day: int, persons: Ints) -> None:
        sent = self._days[day]
        compiled(_opt_out)(self._pacing, sent, sent.person.searchsorted(persons))
