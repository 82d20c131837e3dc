"""All that follows from a bandit's events, and the one place where each is applied."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from rotting._curves import Floats
from rotting._kernels.buffer import WAITING
from rotting._live.log.arms import changed_arms
from rotting._live.log.events import (
    ArmReset,
    ArmsAdded,
    ArmSet,
    Cancelled,
    Configured,
    Created,
    Decided,
    Event,
    Expired,
    Forgotten,
    Learned,
    Requested,
    Rewarded,
    showing_type,
)
from rotting._live.persons.contexts import context_rows
from rotting._live.results import ArmState
from rotting._live.settings import Origin, Settings
from rotting._live.state import holdout
from rotting._live.state.arrays import Arrays, Named
from rotting._live.state.counts import ACCEPTED, CANCELLED, TIMED_OUT
from rotting._live.state.recent import NOT_COMPARED, without_person
from rotting._live.state.steps import SUMMED

_PART = np.dtype([("decision", "<i8"), ("part", "<i8"), ("reward", "<f8")])


class BanditState:
    """Lists by arm are by its number. An arm that was reset has several, and the last counts."""

    def __init__(self, origin: Origin, settings: Settings, names: list[str]) -> None:
        self.origin, self.settings, self.names = origin, settings, list(names)
        self.is_personal = origin.policy._reads_visits
        self.states: list[ArmState] = ["active"] * len(names)
        self.arrays = Arrays(origin.policy, len(names), origin.seed)
        self.parts: dict[int, dict[int, float]] = {}  # The rewards that add up, by decision.
        self.compared: Floats | None = None  # The holdout's sums, once there are any.
        self.learned_spans: list[list[Any]] = []  # The source, start, end and at_end of each.
        self.held_out = self.ended_early = 0
        self.oldest_at = -math.inf  # No decision inside the wait was made before this.
        self.applying = False  # Still true after an interrupt, until `settle_down`.
        self._index_arms()

    @classmethod
    def of(cls, created: Event) -> Self:
        if not isinstance(created, Created):
            raise ValueError("Its log does not begin with its creation.")
        origin, settings = (
            Origin.from_record(created.origin),
            Settings.from_record(created.settings),
        )
        return cls(origin, settings, created.arms)

    @property
    def keeps_people(self) -> bool:
        return bool(self.is_personal or self.settings.caps or self.settings.holdout)

    def apply(self, event: Event) -> None:
        self.applying = True
        _APPLY[type(event)](self, event)
        self.applying = False

    def decide(self, count: int, now: float) -> tuple[int, float]:
        """Choose so many times, and apply each `Decided` in the same compiled loop.

        Only for a bandit that has had no person. Returns the last arm and its chance.
        """
        self.applying = True
        if now < self.oldest_at:
            self.oldest_at = now
        last = self.arrays.decide(count, now, self.settings.min_share)
        self.applying = False
        return last

    def replay(self, event: Event) -> None:
        """Apply a stored event, which may be damaged. Compiled steps check no bounds."""
        first, decided = self.arrays.first, self.arrays.decided
        if isinstance(event, Decided):
            fits = event.decision == decided and 0 <= event.arm < len(self.names)
        elif isinstance(event, Rewarded | Cancelled):
            fits = first <= event.decision < decided
        else:
            fits = not isinstance(event, Expired) or first <= event.decision <= decided
        if not fits:
            raise ValueError(f"An event of decision {event[1]!r} is out of place.")
        self.apply(event)

    def settle_down(self) -> None:
        """Work out again all that is derived, which an interrupt may have left behind."""
        self.arrays.lay_out(len(self.names))
        self._index_arms()
        self.applying = False

    def offer(self, eligible: list[int] | None = None, without: Iterable[int] = ()) -> None:
        """Limit the next choices to these of the active arms."""
        mask = self.arrays.learner.tally.eligible
        if eligible is None:
            mask[:] = self.active
        else:
            mask.fill(0)
            mask[eligible] = self.active[eligible]
        for arm in without:
            mask[arm] = 0

    def snapshot(self) -> tuple[dict[str, Any], Named]:
        arrays, named = self.arrays, self.arrays.stored()
        if self.parts:
            parts = [(at, *part) for at, its in self.parts.items() for part in its.items()]
            named["parts"] = np.array(parts, _PART)
        if self.compared is not None:
            named["compared"] = self.compared
        facts = {
            "origin": self.origin.to_record(),
            "settings": self.settings.to_record(),
            "arms": self.names,
            "states": self.states,
            "memory_version": self.origin.policy._memory_version,
            "room": arrays.learner.room,
            "first": arrays.first,
            "taught": arrays.taught,
            "learned_spans": self.learned_spans,
            "held_out": self.held_out,
            "ended_early": self.ended_early,
        }
        return facts, named

    @classmethod
    def from_snapshot(cls, facts: dict[str, Any], named: Named) -> tuple[Self, bool]:
        """The state, which `restore_persons` completes, and whether its policy has its memory."""
        origin = Origin.from_record(facts["origin"])
        state = cls(origin, Settings.from_record(facts["settings"]), facts["arms"])
        same_version = facts["memory_version"] == origin.policy._memory_version
        whole = state.arrays.restore(named, facts["first"], facts["room"], same_version)
        state.states, state.learned_spans = facts["states"], facts["learned_spans"]
        state.held_out, state.ended_early = facts["held_out"], facts["ended_early"]
        state.arrays.taught, state.compared = facts["taught"], named.get("compared")
        for decision, part, reward in named.get("parts", np.zeros(0, _PART)).tolist():
            state.parts.setdefault(decision, {})[part] = reward
        state._index_arms()
        return state, whole

    def restore_persons(self, inside_the_wait: Iterable[Any]) -> None:
        """Take from their `Decided` events what no snapshot holds."""
        if self.arrays.recent.has_persons and self.arrays.first < self.arrays.decided:
            for event in inside_the_wait:
                self._note_person(event)

    def _index_arms(self) -> None:
        self.numbers = {name: arm for arm, name in enumerate(self.names)}
        firsts = {name: arm for arm, name in reversed(list(enumerate(self.names)))}
        self.first_numbers = [firsts[name] for name in self.names]
        self.active = np.array([state == "active" for state in self.states], np.int8)
        self.active_arms: list[int] = np.flatnonzero(self.active).tolist()
        self.offer()

    def _note_person(self, event: Decided) -> None:
        arrays, context = self.arrays, event.context if self.is_personal else None
        fields = len(context) if context else 0
        if fields > arrays.recent.fields or not arrays.recent.has_persons:
            arrays.reshape(1, has_persons=True, fields=fields)
        slot = event.decision & arrays.recent.mask
        arrays.recent.note_person(slot, event.person, event.seen, context_rows(context))

    def _note_group(self, event: Decided) -> None:
        recent, share = self.arrays.recent, self.settings.holdout
        slot, bucket, held_out = event.decision & recent.mask, event.bucket, event.holdout
        self.held_out += held_out
        if bucket is None:
            recent.row[slot] = NOT_COMPARED
            return
        recent.row[slot] = holdout.row_of(bucket, held_out)
        recent.weight[slot] = 1 / (share if held_out else 1 - share)
        if self.compared is None:
            self.compared = holdout.new_sums()
        self._compare(slot, holdout.DECISIONS, 1)
        if event.newcomer:
            self._compare(slot, holdout.PERSONS, 1)

    def _compare(self, slot: int, column: int, amount: float) -> None:
        recent = self.arrays.recent
        if self.compared is not None and (row := recent.row[slot]) != NOT_COMPARED:
            sums: Any = self.compared.data
            sums[row, column] += amount * recent.weight[slot]
            if column == holdout.DECISIONS:
                sums[row, holdout.UNWEIGHTED] += amount

    def _decided(self, event: Decided) -> None:
        arrays, time, decision = self.arrays, event.time, event.decision
        if decision - arrays.first > arrays.recent.mask:
            arrays.reshape(1)
        if arrays.recent.has_persons or event.person or event.seen or event.bucket is not None:
            self._note_person(event)
            self._note_group(event)
        if time < self.oldest_at:
            self.oldest_at = time
        arrays.record(event.arm, event.probability, time)

    def _rewarded(self, event: Rewarded) -> None:
        arrays, (_, decision, reward, part) = self.arrays, event
        if part is None:
            arrays.resolve(decision, decision + 1, ACCEPTED, reward)
        else:
            self.parts.setdefault(decision, {})[part] = reward
            arrays.counts.reward_sum[arrays.recent.arm[decision & arrays.recent.mask]] += reward
        if self.compared is not None:
            self._compare(decision & arrays.recent.mask, holdout.REWARD, reward)

    def _cancelled(self, event: Cancelled) -> None:
        self.arrays.resolve(event.decision, event.decision + 1, CANCELLED, 0.0)
        self._compare(event.decision & self.arrays.recent.mask, holdout.DECISIONS, -1)

    def _expired(self, event: Expired) -> None:
        arrays, end = self.arrays, event.decision
        first = unresolved = arrays.first
        compares = event.reward and self.compared is not None
        for decision in range(first, end) if self.parts or compares else ():
            if decision in self.parts:
                # In the order of the decisions, as if each had timed out with its sum.
                arrays.resolve(unresolved, decision, TIMED_OUT, event.reward)
                arrays.resolve(decision, decision + 1, SUMMED, sum(self.parts[decision].values()))
                unresolved = decision + 1
                del self.parts[decision]
            elif arrays.recent.status[slot := decision & arrays.recent.mask] == WAITING:
                self._compare(slot, holdout.REWARD, event.reward)
        if end - unresolved > 1 or arrays.recent.status[unresolved & arrays.recent.mask] == WAITING:
            arrays.resolve(unresolved, end, TIMED_OUT, event.reward)
        self.ended_early += event.early * (end - first)
        arrays.drop_before(end)

    def _forgotten(self, event: Forgotten) -> None:
        recent = self.arrays.recent
        if recent.has_persons:
            slots = [decision & recent.mask for decision in event.decisions]
            recent.rings["person"][slots] = recent.rings["context"][slots] = 0
            recent.rings["seen"][slots] = without_person(recent.rings["seen"][slots])

    def _learned(self, event: Learned) -> None:
        showings = np.frombuffer(event.showings, showing_type(event.fields))
        others = [span for span in self.learned_spans if span[:2] != [event.source, event.start]]
        self.learned_spans = [*others, [event.source, event.start, event.end, event.at_end]]
        self.arrays.taught += len(showings)
        self.arrays.teach(showings)

    def _arms_changed(self, event: ArmsAdded | ArmSet | ArmReset) -> None:
        self.names, self.states = changed_arms(self.names, self.states, event)
        if isinstance(event, ArmSet):
            self._index_arms()
        else:
            self.settle_down()

    def _configured(self, event: Configured) -> None:
        self.settings = Settings.from_record(event.settings)


_APPLY: dict[type, Callable[[BanditState, Any], None]] = {
    Decided: BanditState._decided,
    Rewarded: BanditState._rewarded,
    Cancelled: BanditState._cancelled,
    Expired: BanditState._expired,
    Forgotten: BanditState._forgotten,
    Learned: BanditState._learned,
    ArmsAdded: BanditState._arms_changed,
    ArmSet: BanditState._arms_changed,
    ArmReset: BanditState._arms_changed,
    Configured: BanditState._configured,
    Requested: lambda state, event: None,  # Only an export reads it.
}
