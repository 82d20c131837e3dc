"""A bandit's decisions, from when they are made until their windows close and they are learned.

The latest are in the ring. A stored bandit's older ones are *evicted*, and are read from its log
when they are needed. What is evicted depends on the count of decisions alone, so that every
process holds the same.
"""

import copy
import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from rotting._kernels.buffer import NO_DECISION, SETTLED, WAITING, WITHDRAWN
from rotting._live import limits
from rotting._live.log.archive import Archive, Keyed, Past
from rotting._live.log.blocks import BlockName, Head
from rotting._live.log.events import Cancelled, Decided, Event, Rewarded, TooLate
from rotting._live.log.ids import id_checksum
from rotting._live.persons.contexts import context_rows
from rotting._live.state import holdout, learning, placing
from rotting._live.state.arrays import Arrays
from rotting._live.state.counts import TIMED_OUT
from rotting._live.state.recent import (
    FIELD_BYTES,
    NOT_COMPARED,
    REWARDED,
    SHORTEST_RING,
    SPARE_SLOTS,
    TOO_LATE,
)
from rotting._live.state.windows import Block, Window, Windows

# A stored bandit's ring holds at most so many, and gives up a quarter at a time. The rest is more
# than the largest batch.
CACHED_DECISIONS = 1 << 15
# A bandit in memory has no log, so it keeps at least so many for a new policy to learn from.
RETAINED_DECISIONS = 1 << 15
PAGE = 2048

_OUTCOMES = 3  # The first rows of the counts by arm.

_log = logging.getLogger("rotting")


class Ledger:
    def __init__(self, arrays: Arrays, windows: Windows) -> None:
        self.arrays, self.windows, self.archive = arrays, windows, Archive()
        self.parts: dict[int, dict[int, float]] = {}  # The rewards that add up, by decision.
        self.compared = np.zeros((0, 0))  # The holdout's sums, once there are any.
        self.room_until = 0  # The decision before which `turn_over` is due.
        self.paced_from = math.inf  # The first decision that pacing knows of.
        self.sends = 0  # Of tables. Until there is one, no decision is in a block.
        self.passed = 0.0  # A time that has surely passed.
        self.has_stored_news = True  # `final_before` may have moved.
        self.ended_early = self._most_parts = 0

    @property
    def unlearned(self) -> int:
        return self.arrays.queues.unlearned.item()

    @property
    def evicted(self) -> int:
        return self.arrays.queues.evicted.item()

    @property
    def needed_from(self) -> int:
        """The first decision that is open, or has yet to be learned."""
        return min(self.windows.first_open, self.unlearned)

    def copy(self) -> Self:
        """For closing windows and learning, which change no decision."""
        other = copy.copy(self)
        other.arrays, other.compared = self.arrays.copy(), self.compared.copy()
        other.windows = copy.deepcopy(self.windows)
        return other

    def remembers(self, keyed: Keyed, now: float) -> bool:
        age, window = now - keyed.time, self.windows.of(keyed.first)
        is_held = self.archive.has_log or keyed.first >= self.arrays.recent.first
        is_open = keyed.first >= window.open_from
        if is_open:
            return is_held and age < window.terms.key_life
        return is_held and -limits.KEY_LIFE < age < limits.KEY_LIFE

    def slot_of(self, decision: int) -> int | None:
        """None if it is no longer kept. A slot outside the ring holds only until the next call."""
        recent = self.arrays.recent
        if decision >= recent.first:
            return decision & recent.mask
        past = self.archive.find(decision)
        return None if past is None else self._fetch([past])

    def parts_of(self, decision: int) -> dict[int, float]:
        if decision >= self.arrays.recent.first:
            return self.parts.get(decision) or {}
        past = self.archive.find(decision)
        rewards = [each for each in (past.outcomes if past else ()) if isinstance(each, Rewarded)]
        return {each.part: each.reward for each in rewards if each.part is not None}

    def person_of(self, decision: int) -> int | None:
        recent = self.arrays.recent
        if decision >= recent.first:
            return recent.person[decision & recent.mask] or None if recent.has_visits else None
        past = self.archive.find(decision)
        return past.decided.person if past else None

    def load(self, decisions: Iterable[int]) -> None:
        """Worth calling before `slot_of` is asked for many."""
        first = self.arrays.recent.first
        self.archive.load(decision for decision in decisions if decision < first)

    def runs(self, first: int, end: int) -> Iterator[tuple[int, int, int]]:
        """These decisions in adjacent slots: each run's first decision, first slot and length."""
        held = self.arrays.recent.first
        for head, start, stop in self.stretches(first, min(end, held)):
            yield from (
                self._block_runs(head, start, stop) if head else self._event_runs(start, stop)
            )
        first = max(first, held)
        while first < end:
            recent = self.arrays.recent
            count = min(end - first, recent.length - (slot := first & recent.mask))
            yield first, slot, count
            first += count

    def stretches(self, first: int, end: int) -> Iterator[tuple[Head | None, int, int]]:
        """These decisions of the log, split where a block begins or ends."""
        if not self.archive.has_log or first >= end:
            return
        for head in self.archive.heads_between(first, end) if self.sends else ():
            if first < head.first:
                yield None, first, head.first
            yield head, max(first, head.first), (first := min(end, head.end))
        if first < end:
            yield None, first, end

    def number_of(self, label: list[int]) -> int | None:
        """Of a block's decision. None if it is no longer kept, or never was."""
        head = self.archive.head_named(BlockName(*label[:3]))
        return head.first + label[3] if head and label[3] < head.decisions else None

    def time_of(self, decision: int) -> float:
        recent = self.arrays.recent
        if decision >= recent.first:
            time: float = recent.time[decision & recent.mask]
            return time
        if (past := self.archive.find(decision)) is None:
            raise LookupError(f"Decision {decision} is missing from its log.")
        return past.decided.time

    def older_than(self, age: float, first: int, end: int, now: float) -> tuple[int, float]:
        """The end of the decisions from `first` that have this age, and the next one's time or NaN.

        A time far in the future is from a clock that was wrong, and goes with the next one.
        """
        stop = first
        for after, time in self._times(first, end):
            if now - time >= age:
                stop = after
            elif now - time > -age:
                return stop, time
        return stop, math.nan

    def final_before(self, end: int) -> int:
        """The end of the evicted decisions, next to be learned, whose outcomes are final."""
        stop, end = max(self.unlearned, min(end, self.windows.first_open)), min(end, self.evicted)
        page = 1
        while stop < end:
            outcomes = self.archive.outcomes_between(stop, min(stop + page, end))
            for decision in range(stop, stop := min(stop + page, end)):
                if _summed_up(outcomes.get(decision, []))[0] == WAITING:
                    return decision
            page = PAGE
        return stop

    def admit(self, context: bytes) -> None:
        """Give the ring columns for visits, and for so many fields."""
        recent, fields = self.arrays.recent, len(context) // FIELD_BYTES
        if fields > recent.fields or not recent.has_visits:
            self.arrays.reshape(has_visits=True, fields=fields)

    def put_group(self, slot: int, decision: int, bucket: int | None, held_out: bool) -> None:
        recent = self.arrays.recent
        recent.group[slot] = NOT_COMPARED if bucket is None else holdout.row_of(bucket, held_out)
        if bucket is not None:
            recent.weight[slot] = holdout.weight(self.windows.of(decision).terms.holdout, held_out)

    def compare(self, slot: int, column: int, amount: float) -> None:
        """Add to the holdout's sums, if the decision is compared."""
        recent = self.arrays.recent
        if recent.has_visits and (group := recent.group[slot]) != NOT_COMPARED:
            if not len(self.compared):
                self.compared = holdout.new_sums()
            sums: Any = self.compared.data
            sums[group, column] += amount * recent.weight[slot]
            if column == holdout.DECISIONS:
                sums[group, holdout.UNWEIGHTED] += amount

    def compare_person(self, bucket: int, held_out: bool, column: int) -> None:
        """Count what happens to a person now, apart from any decision."""
        if not len(self.compared):
            self.compared = holdout.new_sums()
        weight = holdout.weight(self.windows[-1].terms.holdout, held_out)
        self.compared[holdout.row_of(bucket, held_out), column] += weight

    def take_outcome(
        self,
        decision: int,
        slot: int,
        window: Window,
        reward: float | None,
        part: int | None,
        now: float,
    ) -> None:
        """A reward, which with a `part` adds up, or None for a cancellation."""
        arrays, default = self.arrays, window.terms.default_reward
        task, value = learning.FINAL_REWARD, reward or 0.0
        if reward is None:
            task = learning.CANCELLATION
        elif part is not None:
            task = learning.ADDED_REWARD
            if slot < arrays.recent.length:
                self.parts.setdefault(decision, {})[part] = reward
        if arrays.pacer and decision >= self.paced_from and arrays.recent.has_visits:
            if reward is None:
                arrays.pacer.count_messages(slot, slot + 1, -1.0, False)
            else:
                is_first = not arrays.recent.answers[slot] & REWARDED
                arrays.pacer.count_reward(slot, reward - is_first * default, now)
        if is_evicted := slot >= arrays.recent.length:
            self._count_unanswered(window, slot, 1, -1, window.block_of(decision))
        if arrays.learn_until_full(task, slot, slot + 1, decision, value, default, now) == slot:
            arrays.go_on(slot, now)
        if is_evicted:
            self.has_stored_news |= decision == self.unlearned
            self._count_unanswered(window, slot, 1, 1, window.block_of(decision))
        if arrays.recent.has_visits:
            if reward is None:
                self.compare(slot, holdout.DECISIONS, -1)
            else:
                self.compare(slot, holdout.REWARD, reward)

    def close(self, window: Window, end: int) -> None:
        """End the window of its decisions before this one."""
        counts, first = self.arrays.counts.by_arm, max(window.open_from, self.evicted)
        timed_out = counts[TIMED_OUT].sum()
        while window.blocks and window.blocks[0].end <= end:
            block = window.blocks.pop(0)
            counts[:_OUTCOMES] += block.outcomes
            if len(block.sums) and len(self.compared):
                self.compared[:, holdout.REWARD] += block.sums[:, holdout.REWARD]
        default, step = window.terms.default_reward, self.arrays.count_unanswered
        for decision, slot, count in self.runs(first, end):
            window.open_from = decision + count  # No call comes between, and so no interrupt.
            step(slot, slot + count, default, 1, counts, self.compared)
        self.arrays.counts.in_all[TIMED_OUT] += counts[TIMED_OUT].sum() - timed_out
        window.open_from = max(window.open_from, end)
        self.has_stored_news = self.unlearned < self.evicted

    def learn_before(self, end: int, now: float) -> None:
        """Hand the policy these decisions, with the default reward where they have none."""
        for window, first, stop in self.windows.split(self.unlearned, end):
            for decision, slot, count in self.runs(first, stop):
                if decision > self.unlearned:
                    break
                default = window.terms.default_reward
                self.arrays.learn(learning.DUE, slot, count, decision, 0.0, default, now)
            if self.unlearned < stop:
                raise LookupError("Decisions that wait to be learned are missing from its log.")
        self.has_stored_news = self.unlearned < self.evicted
        self.windows.drop_before(self.needed_from)

    def turn_over(self, count: int, now: float) -> None:
        """Make room for the next decision, and for all of `count` if the ring may hold them."""
        arrays, decided = self.arrays, self.arrays.decided
        if self.archive.has_log:
            step = CACHED_DECISIONS // 4
            limit = (decided // step + 1) * step
            self._evict(limit - CACHED_DECISIONS, step)
            first = max(self.needed_from, self.evicted)
        else:
            first = self._first_kept(count, now)
            limit = first + limits.MOST_HELD
        recent = arrays.recent
        recent.first = first = max(first, recent.first)
        wanted = min(decided + count, limit) - first
        if wanted > recent.length or recent.length >= 16 * max(SHORTEST_RING, wanted):
            arrays.reshape(wanted)
        if len(self.parts) > self._most_parts:
            self.parts = {each: its for each, its in self.parts.items() if each >= first}
            self._most_parts = 2 * len(self.parts)
        self.room_until = min(limit, first + arrays.recent.length)

    def grow_blocks(self, arms: int) -> None:
        for window in self.windows:
            for at, block in enumerate(window.blocks):
                more = (0, 0), (0, arms - block.outcomes.shape[1])
                window.blocks[at] = block._replace(outcomes=np.pad(block.outcomes, more))

    def _times(self, first: int, end: int) -> Iterator[tuple[int, float]]:
        """The end of each run of these decisions that is known to share a time, and that time."""
        held = self.arrays.recent.first if self.archive.has_log else first
        for head, start, stop in self.stretches(first, min(end, held)):
            if head:
                yield stop, head.time
                continue
            for decision in range(start, stop):
                if (decision - start) % PAGE == 0:
                    self.archive.between(decision, min(decision + PAGE, stop))
                yield decision + 1, self.time_of(decision)
        for decision in range(max(first, held), end):
            yield decision + 1, self.time_of(decision)

    def _event_runs(self, first: int, end: int) -> Iterator[tuple[int, int, int]]:
        for start in range(first, end, PAGE):
            page = self.archive.between(start, min(start + PAGE, end))
            for at in range(0, len(page), SPARE_SLOTS):
                some = page[at : at + SPARE_SLOTS]
                yield some[0].decided.decision, self._fetch(some), len(some)

    def _block_runs(self, head: Head, first: int, end: int) -> Iterator[tuple[int, int, int]]:
        rows = self.archive.rows_of(head, first - head.first, end - head.first)
        placing.check_arms(rows, self.arrays.learner.arms)
        self.admit(bytes(head.fields * FIELD_BYTES))
        columns = placing.columns_of(rows, self.windows.of(first).terms.holdout, self.arrays.recent)
        status, reward, answers = (
            np.full(len(rows), WAITING),
            np.zeros(len(rows)),
            np.zeros(len(rows), np.int8),
        )
        for decision, outcomes in self.archive.outcomes_between(first, end).items():
            at = decision - first
            status[at], reward[at], answers[at] = _summed_up(outcomes)
        columns |= {
            "status": status,
            "reward": reward,
            "answers": answers,
            "time": np.full(len(rows), head.time),
        }
        for at in range(0, len(rows), SPARE_SLOTS):
            recent, count = self.arrays.recent, min(SPARE_SLOTS, len(rows) - at)
            placing.put(recent, recent.length, columns, at, count)
            yield first + at, recent.length, count

    def _first_kept(self, count: int, now: float) -> int:
        """Without a log. If too many would be open, the oldest close early."""
        decided = self.arrays.decided
        if (least := decided + count - limits.MOST_HELD) > self.arrays.recent.first:
            if not self.ended_early and self.windows.first_open < least:
                _log.warning(
                    "A bandit in memory holds at most %s decisions. The oldest now time out early, "
                    "as `ended_early` in its status counts. Give it a store, or a shorter wait.",
                    f"{limits.MOST_HELD:,}",
                )
            least += limits.MOST_HELD // 64  # So that this is not due again at once.
            for window, _, end in self.windows.split(self.windows.first_open, least):
                self.ended_early += max(0, end - window.open_from)
                self.close(window, end)
            self.learn_before(least, now)
        keyed = self.archive.oldest_key(
            lambda each: self.remembers(each, min(now, max(each.time, self.passed)))
        )
        first = min(
            self.needed_from, decided - RETAINED_DECISIONS, keyed.first if keyed else decided
        )
        return max(first, least)

    def _evict(self, end: int, step: int) -> None:
        recent, queues = self.arrays.recent, self.arrays.queues
        if end <= self.evicted:
            return
        for window, first, stop in self.windows.split(max(self.evicted, recent.first), end):
            for start in range(max(first, window.open_from), stop, step):
                last = min(start + step, stop) - 1
                groups = 2 * holdout.BUCKETS if window.terms.default_reward else 0
                block = Block(
                    end=last + 1,
                    time=recent.time[last & recent.mask],
                    outcomes=np.zeros((_OUTCOMES, len(queues.oldest)), np.int64),
                    sums=np.zeros((groups, 1)),
                )
                for _, slot, count in self.runs(start, last + 1):
                    self._count_unanswered(window, slot, count, 1, block)
                window.add_block(block)
        if (first := max(self.evicted, self.unlearned)) < end:
            numbers, arms = np.arange(first, end), recent.held("arm", first, end)
            is_queued = (queues.oldest[arms] != NO_DECISION) & (numbers >= queues.oldest[arms])
            np.maximum.at(queues.stored_before, arms[is_queued], numbers[is_queued] + 1)
            arms = np.unique(arms[is_queued])
            last_slots = (queues.stored_before[arms] - 1) & recent.mask
            queues.oldest[arms] = recent.columns.following[last_slots]
        queues.evicted[0] = end

    def _count_unanswered(
        self, window: Window, slot: int, count: int, sign: int, block: Block
    ) -> None:
        sums = block.sums if self.arrays.recent.has_visits else block.sums[:0]
        default = window.terms.default_reward
        self.arrays.count_unanswered(slot, slot + count, default, sign, block.outcomes, sums)

    def _fetch(self, some: list[Past]) -> int:
        """Put these in the spare slots, and return the first of those."""
        contexts = [past.context or context_rows(past.decided.context) for past in some]
        if any(contexts) or any(has_visit(past.decided) for past in some):
            self.admit(max(contexts, key=len))
        recent = self.arrays.recent
        for slot, ((event, outcomes, _), context) in enumerate(
            zip(some, contexts, strict=True), recent.length
        ):
            if not 0 <= event.arm < self.arrays.learner.arms:  # Compiled steps check no bounds.
                raise ValueError(f"Decision {event.decision} has an arm that the bandit lacks.")
            status, reward, answers = _summed_up(outcomes)
            recent.arm[slot], recent.time[slot] = event.arm, event.time
            recent.probability[slot], recent.status[slot] = event.probability, status
            recent.reward[slot], recent.answers[slot] = reward, answers
            recent.checksum[slot] = id_checksum(event.arm, event.time)
            if recent.has_visits:
                recent.put_visit(slot, event.person, event.seen, context)
                self.put_group(slot, event.decision, event.bucket, event.holdout)
        return recent.length


def _summed_up(outcomes: list[Event]) -> tuple[int, float, int]:
    """A decision's status, reward and answers, as the ring would hold them."""
    status, reward, answers = WAITING, 0.0, 0
    for outcome in outcomes:
        match outcome:
            case Rewarded():
                reward, answers = reward + outcome.reward, answers | REWARDED
                status = SETTLED if outcome.part is None else WAITING
            case Cancelled():
                status = WITHDRAWN
            case TooLate():
                answers |= TOO_LATE
    return status, reward, answers


def has_visit(event: Decided) -> bool:
    return bool(event.person or event.seen or event.context or event.bucket is not None)
