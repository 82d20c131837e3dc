"""All that follows from a bandit's events, and the one place where each is applied."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Protocol, Self

import numpy as np

from rotting._kernels.draws import keys
from rotting._kernels.people.visit import END_OF_LISTED, FIRST_LISTED
from rotting._kernels.tally import DECIDED
from rotting._live.limits import KEY_LIFE
from rotting._live.log.blocks import BlockName, Head
from rotting._live.log.events import (
    ArmReset,
    ArmsAdded,
    ArmsDescribed,
    ArmSet,
    ArmsFreed,
    BlockAdded,
    Cancelled,
    Configured,
    Created,
    Decided,
    Due,
    Event,
    Expired,
    Forgotten,
    Learned,
    OptedIn,
    OptedOut,
    PolicyChanged,
    Requested,
    Rewarded,
    SendBegun,
    Skipped,
    Timed,
    TooLate,
)
from rotting._live.log.ids import decision_id
from rotting._live.log.packing import Named
from rotting._live.persons.contexts import Context, context_rows, put_context
from rotting._live.results import Decision
from rotting._live.settings import Origin, Settings
from rotting._live.state import holdout, placing, teaching
from rotting._live.state.arrays import Arrays
from rotting._live.state.catalogue import SMALL_CATALOGUE, Catalogue
from rotting._live.state.delays import FIRST_ARM
from rotting._live.state.ledger import Ledger, has_visit
from rotting._live.state.recent import FIELD_BYTES, PRIVATE, TOO_LATE, without_person
from rotting._live.state.schedule import Schedule
from rotting._live.state.timeline import Mark, Timeline
from rotting._live.state.windows import Windows
from rotting.policies._catalogue import policy_from_record
from rotting.policies._fatigue.forgetting import forget_numbers
from rotting.policies._pacing.model import Pacing, note_skips
from rotting.policies._policy import Policy

_NO_PLACE = -1
_PART = np.dtype([("decision", "<i8"), ("part", "<i8"), ("reward", "<f8")])


class Visitor(Protocol):
    """Who a decision is for."""

    @property
    def person(self) -> int | None: ...
    @property
    def context(self) -> dict[str, Any] | None: ...
    @property
    def bucket(self) -> int | None: ...
    @property
    def holdout(self) -> bool: ...


class BanditState:
    def __init__(
        self, origin: Origin, settings: Settings, catalogue: Catalogue, time: float
    ) -> None:
        self.origin, self.settings, self.catalogue = origin, settings, catalogue
        arrays = Arrays(origin.policy, catalogue.encoded, int(keys(origin.seed, 0, 1)[0]))
        self.ledger = Ledger(arrays, Windows())
        self.ledger.windows.begin(0, settings.terms(origin.policy))
        self.schedule = Schedule()
        # After a cap has grown: the time by which rows were dropped then, and until when it stays.
        self.rows_held = (0.0, 0.0)
        self._set_timeline(Timeline((Mark(time, 0),)))
        self.learned_spans: list[list[Any]] = []  # Of the histories from before format 3.
        self.held_out = self.too_late = self.skipped = self.opted_out = 0
        self.rebuilt_doses: dict[int, bytes] = {}  # By the latest change of policy.
        self.applying = False  # Still true after an interrupt, until `rebuild`.
        self._start_pacing(self._new_pacing(settings, origin.policy, 0))
        self.offer()

    @classmethod
    def of(cls, created: Event) -> Self:
        if not isinstance(created, Created):
            raise ValueError("Its log does not begin with its creation.")
        origin = Origin.from_record(created.origin)
        catalogue = Catalogue(created.arms, created.features)
        return cls(origin, Settings.from_record(created.settings), catalogue, created.time)

    @property
    def reads_visits(self) -> bool:
        return self.origin.policy._reads_visits

    @property
    def keeps_doses(self) -> bool:
        return self.origin.policy._reads_visits or self.ledger.arrays.pacer is not None

    @property
    def keeps_people(self) -> bool:
        settings = self.settings
        return bool(self.keeps_doses or settings.caps or settings.holdout or self.opted_out)

    def apply(self, event: Event) -> None:
        self.applying = True
        _APPLY[type(event)](self, event)
        self.applying = False

    def decide(
        self, count: int, now: float, visitor: Visitor, place: int, has_doses: bool, is_new: bool
    ) -> None:
        """Choose so many times, and apply each `Decided` in the same compiled loop.

        With `has_doses`, the person's record has been loaded. `is_new` is a decision's `newcomer`.
        """
        self.applying, ledger = True, self.ledger
        arrays, min_share = ledger.arrays, self.settings.min_share
        decision = arrays.totals[DECIDED]
        end, is_visit = decision + count, visitor.person or visitor.context
        while decision < end:
            if decision >= ledger.room_until:
                ledger.turn_over(end - decision, now)
            stop = end if end < ledger.room_until else ledger.room_until
            if is_visit or arrays.recent.has_visits:
                self._put_visit(decision, visitor, None, is_new)
                stop, is_new = decision + 1, False
            if arrays.decide(
                stop, now, min_share, arrays.taught, place, has_doses, visitor.holdout, False
            ):
                arrays.make_room()
                stop = arrays.decided
            if has_doses and arrays.pacer:
                slot = decision & arrays.recent.mask
                arrays.pacer.count_messages(slot, slot + 1, 1.0, True)
            decision = stop
        self.applying = False

    def forecast(self, now: float, context: Context | None, has_doses: bool) -> None:
        """Leave in the visit what the policy expects of the arms on offer. It decides nothing."""
        arrays = self.ledger.arrays
        put_context(arrays.learner.visit, context_rows(context))
        arrays.decide(
            arrays.decided + 1, now, 0.0, arrays.taught, _NO_PLACE, has_doses, False, True
        )

    def answers(self, first: int, count: int) -> list[Decision]:
        """These decisions, as callers are given them."""
        decisions, end, arrays = [], first + count, self.ledger.arrays
        names = self.catalogue.names
        while first < end:
            recent = arrays.recent
            slot = first & recent.mask
            if first < recent.first:
                slot, recent = self._slot_of(first), arrays.recent
            id = decision_id(self.origin.token, first, recent.checksum[slot])
            decisions.append(Decision(id, names[recent.arm[slot]], recent.probability[slot]))
            first += 1
        return decisions

    def choices(self, count: int, has_doses: bool) -> Iterator[tuple[int, float, bytes | None]]:
        """The arm, the chance and what was seen, of so many of the latest decisions."""
        arrays, has_seen = self.ledger.arrays, has_doses or self.reads_visits
        recent = arrays.recent
        for decision in range(arrays.decided - count, arrays.decided):
            slot = decision & recent.mask
            seen = recent.seen_at(slot) if has_seen else None
            yield recent.arm[slot], recent.probability[slot], seen

    def replay(self, event: Event) -> None:
        """Apply a stored event, which may be damaged. Compiled steps check no bounds."""
        decided = self.ledger.arrays.decided
        if isinstance(event, Decided):
            fits = event.decision == decided and 0 <= event.arm < len(self.catalogue.names)
        elif isinstance(event, BlockAdded):
            fits = event.decision + 1 - event.size == decided
        elif isinstance(event, Rewarded | Cancelled):
            fits = self.ledger.windows.of(event.decision).open_from <= event.decision < decided
        else:
            fits = not isinstance(event, Expired | Due | TooLate) or 0 <= event.decision <= decided
        if not fits:
            raise ValueError(f"An event of decision {event[1]!r} is out of place.")
        self.apply(event)
        self.rebuilt_doses = {}  # The process that made the change has stored them.

    def copy(self) -> Self:
        """One that may be given the events that time brings, and read."""
        other = copy.copy(self)
        other.ledger, other.schedule = self.ledger.copy(), copy.copy(self.schedule)
        return other

    def rebuild(self) -> None:
        """Work out again all that is derived, which an interrupt may have left behind."""
        self.ledger.arrays.encoded = self.catalogue.encoded
        self.ledger.arrays.lay_out()
        self.ledger.grow_blocks(self.ledger.arrays.learner.arms)
        self.ledger.room_until = 0
        self.offer()
        self.applying = False

    def offer(self, eligible: list[int] | None = None, without: Iterable[int] = ()) -> None:
        """Limit the next choices to these of the active arms."""
        arrays, active = self.ledger.arrays, self.catalogue.active
        mask, marks, arms = arrays.learner.tally.eligible, arrays.marks, len(active)
        if eligible is None:
            mask[:] = active
            marks[FIRST_LISTED], marks[END_OF_LISTED] = 0, arms
        else:
            marks[FIRST_LISTED], marks[END_OF_LISTED] = arms, arms + len(eligible)
            listed = arrays.learner.visit.listed[arms : arms + len(eligible)]
            listed[:] = eligible
            mask.fill(0)
            mask[listed] = active[listed]
        self.rule_out(without)

    def rule_out(self, arms: Iterable[int]) -> None:
        mask = self.ledger.arrays.learner.tally.eligible
        for arm in arms:
            mask[arm] = 0

    def snapshot(self) -> tuple[dict[str, Any], Named]:
        ledger, arrays = self.ledger, self.ledger.arrays
        first = max(ledger.needed_from, arrays.recent.first)
        windows, named = ledger.windows.stored()
        parts = [(at, *part) for at, its in ledger.parts.items() for part in its.items()]
        named |= {"parts": np.array(parts, _PART), "compared": ledger.compared}
        facts = {
            "origin": self.origin.to_record(),
            "settings": self.settings.to_record(),
            **self.catalogue.to_record(),
            "memory_version": self.origin.policy._memory_version,
            "room": arrays.learner.room,
            "taught": arrays.taught,
            "windows": windows,
            "timeline": self.timeline,
            "rows_held": self.rows_held,
            "learned_at": self.schedule.learned_at,
            "learned_spans": self.learned_spans,
            "held_out": self.held_out,
            "too_late": self.too_late,
            "sends": ledger.sends,
            "skipped": self.skipped,
            "opted_out": self.opted_out,
            "paced_from": ledger.paced_from if arrays.pacer else None,
            "ended_early": ledger.ended_early,
        }
        return facts, named | arrays.stored(first)

    @classmethod
    def from_snapshot(cls, facts: dict[str, Any], named: Named) -> tuple[Self, bool]:
        """The state, which `restore_visits` completes, and whether its policy has its memory."""
        origin = Origin.from_record(facts["origin"])
        state = cls(
            origin, Settings.from_record(facts["settings"]), Catalogue.from_record(facts), 0.0
        )
        ledger, same_version = (
            state.ledger,
            facts["memory_version"] == origin.policy._memory_version,
        )
        whole = ledger.arrays.restore(named, facts["room"], same_version)
        state.learned_spans = facts["learned_spans"]
        state.held_out, state.too_late = facts["held_out"], facts["too_late"]
        ledger.arrays.taught, ledger.ended_early = facts["taught"], facts["ended_early"]
        state.rows_held = tuple(facts["rows_held"])
        state._set_timeline(Timeline.from_record(*facts["timeline"]))
        ledger.windows = Windows.restored(facts["windows"], named)
        ledger.compared = holdout.with_all_columns(named["compared"])
        state.schedule.learned_at = facts["learned_at"]
        state.skipped, state.opted_out = facts.get("skipped", 0), facts.get("opted_out", 0)
        ledger.sends = facts.get("sends", 0)
        if ledger.arrays.pacer:
            ledger.paced_from = facts["paced_from"]
        for decision, part, reward in named["parts"].tolist():
            ledger.parts.setdefault(decision, {})[part] = reward
        state.offer()
        return state, whole

    def restore_visits(self, events: Iterable[Decided]) -> None:
        """Take from the events of the decisions in the ring what no snapshot holds."""
        for event in events:
            self.ledger.admit(context := context_rows(event.context))
            recent = self.ledger.arrays.recent
            recent.put_visit(event.decision & recent.mask, event.person, event.seen, context)

    def restore_block_visits(self, head: Head, first: int, end: int) -> None:
        """The same, for these decisions of a block."""
        self.ledger.admit(bytes(head.fields * FIELD_BYTES))
        recent, rows = (
            self.ledger.arrays.recent,
            self.ledger.archive.rows_of(head, first - head.first, end - head.first),
        )
        columns = placing.columns_of(rows, 0.0, recent)
        for name in PRIVATE:
            recent.fill(name, first, columns[name])

    def prepare_for_opt_outs(self) -> None:
        """Due before a batch that has other changes first, as an opt-out may need compiling."""
        self._new_pacing(self.settings, self.origin.policy, 1)

    def relearn(self, origin: Origin) -> None:
        """Go on with a blank policy of this origin, once it has learned the latest decisions."""
        ledger, self.rebuilt_doses = teaching.relearned(
            self.ledger, origin.policy, self.catalogue.freed_at
        )
        ledger.windows.begin(ledger.arrays.decided, self.settings.terms(origin.policy))
        self.ledger, self.origin = ledger, origin
        self.offer()

    def _new_pacing(self, settings: Settings, policy: Policy, opted_out: int) -> Pacing | None:
        """If these call for one. It may refuse, so it precedes any change."""
        is_due = settings.may_skip or (opted_out and policy._reads_visits)
        return (
            self.ledger.arrays.ready_pacing() if is_due and not self.ledger.arrays.pacer else None
        )

    def _start_pacing(self, pacing: Pacing | None) -> None:
        if pacing:
            arrays = self.ledger.arrays
            arrays.pacing, self.ledger.paced_from = pacing, arrays.decided
            arrays.lay_out(refresh=False)

    def _set_timeline(self, timeline: Timeline) -> None:
        self.timeline, self.ledger.passed = timeline, timeline.passed
        held_at, held_until = self.rows_held
        # A person whose row is kept until no later than this is new.
        self.recovered_by = held_at if held_at <= timeline.passed < held_until else timeline.passed
        self.schedule.look_again()

    def _put_visit(self, decision: int, visitor: Visitor, seen: bytes | None, is_new: bool) -> None:
        ledger, context = self.ledger, context_rows(visitor.context)
        ledger.admit(context)
        slot = decision & ledger.arrays.recent.mask
        ledger.arrays.recent.put_visit(slot, visitor.person, seen, context)
        ledger.put_group(slot, decision, visitor.bucket, visitor.holdout)
        self.held_out += visitor.holdout
        if visitor.bucket is not None:
            ledger.compare(slot, holdout.DECISIONS, 1)
            if is_new:
                ledger.compare(slot, holdout.PERSONS, 1)

    def _decided(self, event: Decided) -> None:
        ledger, arrays = self.ledger, self.ledger.arrays
        if event.decision >= ledger.room_until:
            ledger.turn_over(1, event.time)
        if arrays.recent.has_visits or has_visit(event):
            self._put_visit(event.decision, event, event.seen, event.newcomer)
        recent = arrays.recent
        slot = event.decision & recent.mask
        recent.arm[slot], recent.probability[slot] = event.arm, event.probability
        if arrays.record(event.decision + 1, event.time):
            arrays.make_room()
        if arrays.pacer and event.person:
            arrays.pacer.refit_if_due(event.time)
            arrays.pacer.count_messages(slot, slot + 1, 1.0, False)

    def _send_begun(self, event: SendBegun) -> None:
        ledger = self.ledger
        longest = max(KEY_LIFE, *(window.terms.wait for window in ledger.windows))
        ledger.archive.put_send(event, ledger.passed - longest)
        ledger.sends = event.send + 1

    def _block_added(self, event: BlockAdded) -> None:
        archive = self.ledger.archive
        head = archive.head_named(BlockName(event.send, event.part, event.turn))
        if head is None or head.first != self.ledger.arrays.decided:
            raise LookupError(f"The block of decision {event.decision} is missing from its log.")
        placing.add_block(self, archive.block(head))
        self.schedule.sent_at = event.time

    def _skipped(self, event: Skipped) -> None:
        if pacer := self.ledger.arrays.pacer:
            pacer.refit_if_due(event.time)
            note_skips(pacer.pacing, event.pace)
        self.skipped += 1
        if event.bucket is not None:
            self.ledger.compare_person(event.bucket, False, holdout.PERSONS)

    def _opted_out(self, event: OptedOut) -> None:
        self._start_pacing(self._new_pacing(self.settings, self.origin.policy, 1))
        self.opted_out += 1
        if event.showings and self.ledger.arrays.pacer:
            teaching.pace_opt_out(self.ledger, event.showings, event.fields)
        if event.bucket is not None:
            self.ledger.compare_person(event.bucket, event.holdout, holdout.OPT_OUTS)

    def _opted_in(self, event: OptedIn) -> None:
        self.opted_out -= 1

    def _rewarded(self, event: Rewarded) -> None:
        time, decision, reward, part, _ = event
        window = self.ledger.windows.of(decision)
        self.ledger.take_outcome(decision, self._slot_of(decision), window, reward, part, time)

    def _cancelled(self, event: Cancelled) -> None:
        time, decision = event
        slot, window = self._slot_of(decision), self.ledger.windows.of(decision)
        self.ledger.take_outcome(decision, slot, window, None, None, time)

    def _slot_of(self, decision: int) -> int:
        if (slot := self.ledger.slot_of(decision)) is None:
            raise LookupError(f"Decision {decision} is missing from its log.")
        return slot

    def _came_too_late(self, event: TooLate) -> None:
        recent = self.ledger.arrays.recent
        self.too_late += 1
        if event.decision >= recent.first:
            recent.answers[event.decision & recent.mask] |= TOO_LATE

    def _expired(self, event: Expired) -> None:
        ledger = self.ledger
        first = ledger.windows.first_open if event.first is None else event.first
        for window, _, end in ledger.windows.split(first, event.decision):
            ledger.close(window, end)
        ledger.ended_early += event.early * (event.decision - first)
        if ledger.unlearned >= ledger.evicted:  # Else they are read a few at a time, when `Due`.
            ledger.learn_before(ledger.windows.first_open, event.time)

    def _timed(self, event: Timed) -> None:
        self._set_timeline(Timeline.from_record(event.marks, event.behind))

    def _due(self, event: Due) -> None:
        self.ledger.learn_before(event.decision, event.time)
        self.schedule.learned_at = event.time

    def _forgotten(self, event: Forgotten) -> None:
        recent, learner = self.ledger.arrays.recent, self.ledger.arrays.learner
        learner.policy._forget(learner.state)
        if pacing := self.ledger.arrays.pacing:
            forget_numbers(pacing.cells.scale)
        if recent.has_visits:
            slots = [each & recent.mask for each in event.decisions if each >= recent.first]
            recent.columns.person[slots] = recent.columns.context[slots] = 0
            recent.columns.seen[slots] = without_person(recent.columns.seen[slots])

    def _learned(self, event: Learned) -> None:
        if event.source is not None:
            others = [
                each for each in self.learned_spans if each[:2] != [event.source, event.start]
            ]
            self.learned_spans = [*others, [event.source, event.start, event.end, event.at_end]]
        teaching.teach_history(self.ledger, event)
        if self.ledger.arrays.pacer:
            teaching.pace_history(self.ledger, event)

    def _arms_changed(self, event: ArmsAdded | ArmSet | ArmReset) -> None:
        catalogue, arrays = self.catalogue, self.ledger.arrays
        if not isinstance(event, ArmSet):
            new = len(event.names) if isinstance(event, ArmsAdded) else 1
            needed = len(catalogue.names) + new - len(event.reused)
            if needed > len(catalogue.active):
                # With room to spare, so that adding one arm seldom copies all.
                is_large = needed > SMALL_CATALOGUE and self.origin.policy._frees_arms
                catalogue.make_room(needed + is_large * (needed // 16))
        for arm in catalogue.change(event):
            if arm in catalogue.retired_at:
                arrays.delays.weight[FIRST_ARM + arm] = 0.0
        self._follow_catalogue()

    def _arms_described(self, event: ArmsDescribed) -> None:
        self.catalogue.describe(event)
        self._follow_catalogue()

    def _arms_freed(self, event: ArmsFreed) -> None:
        self.ledger.arrays.clear_arms(event.arms)
        self.catalogue.set_free(event, self.ledger.arrays.decided)
        self.offer()

    def _follow_catalogue(self) -> None:
        if self.catalogue.encoded is not self.ledger.arrays.encoded:
            self.rebuild()
        else:
            self.offer()

    def _configured(self, event: Configured) -> None:
        reach, windows = self.settings.cap_reach, self.ledger.windows
        settings = Settings.from_record(event.settings)
        self._start_pacing(self._new_pacing(settings, self.origin.policy, self.opted_out))
        self.settings = settings
        if 0 < reach < self.settings.cap_reach:  # Rows were stored to last for the shorter cap.
            self.rows_held = self.recovered_by, event.time + self.settings.cap_reach
        terms = self.settings.terms(self.origin.policy)
        for window in windows if event.first is None else ():
            window.terms = terms._replace(holdout=window.terms.holdout)
        windows.begin(self.ledger.arrays.decided, terms)
        self.schedule.look_again()

    def _policy_changed(self, event: PolicyChanged) -> None:
        policy = policy_from_record(event.policy)
        origin = replace(self.origin, policy=policy, written=event.written, is_default=False)
        pacing = self._new_pacing(self.settings, policy, self.opted_out)
        if policy == self.origin.policy:
            self.origin = origin
        else:
            self.relearn(origin)
        self._start_pacing(pacing)
        self.schedule.look_again()


_APPLY: dict[type, Callable[[BanditState, Any], None]] = {
    Decided: BanditState._decided,
    SendBegun: BanditState._send_begun,
    BlockAdded: BanditState._block_added,
    Skipped: BanditState._skipped,
    OptedOut: BanditState._opted_out,
    OptedIn: BanditState._opted_in,
    Rewarded: BanditState._rewarded,
    Cancelled: BanditState._cancelled,
    TooLate: BanditState._came_too_late,
    Expired: BanditState._expired,
    Timed: BanditState._timed,
    Due: BanditState._due,
    Forgotten: BanditState._forgotten,
    Learned: BanditState._learned,
    ArmsAdded: BanditState._arms_changed,
    ArmSet: BanditState._arms_changed,
    ArmsDescribed: BanditState._arms_described,
    ArmsFreed: BanditState._arms_freed,
    ArmReset: BanditState._arms_changed,
    Configured: BanditState._configured,
    PolicyChanged: BanditState._policy_changed,
    Requested: lambda state, event: None,  # Only an export reads it.
}
