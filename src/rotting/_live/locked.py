"""A bandit while one caller holds its lock."""

import copy
from collections.abc import Callable
from typing import Any

from rotting._errors import InputError, unknown
from rotting._kernels.buffer import WAITING
from rotting._live import limits
from rotting._live.errors import NotFoundError
from rotting._live.log.events import Cancelled, Event, Timed, encode
from rotting._live.log.ids import KeyedHash
from rotting._live.persons.people import People
from rotting._live.persons.rows import redate, take_back
from rotting._live.results import Estimate, History, Lift, Status
from rotting._live.state import status
from rotting._live.state.state import BanditState

Clock = Callable[[], float]


class LockedBandit:
    """Its state, its clock and its persons. Not thread-safe: a `Store` lends it to one caller.

    `choosing`, `rewarding`, `managing` and `history` check a request, and then `record` its events.
    """

    def __init__(self, name: str, state: BanditState, clock: Clock, notices: set[str]) -> None:
        self.name, self.state, self.clock, self.people = name, state, clock, People()
        self.notices = notices  # Those that this process has given.
        # The rows of events that the store has yet to write. None where nothing is stored.
        self.unwritten: list[tuple[Any, ...]] | None = None
        self.needs_snapshot = False  # A replay of the latest events would be slow, or differ.
        self.behind_by = 0.0  # How far the caller's clock is behind the time that `now` gave.
        self.capped = 0  # Requests that the caps left no arm.
        # While choosing, the first decision that the caller has not been given.
        self.unanswered: int | None = None
        secret, lowers = state.origin.secret, state.origin.lowers_addresses
        self.person_hash = KeyedHash(secret, "person", lowers)
        self.key_hash = KeyedHash(secret, "key")
        # From the seed, which so fixes a person's draws, such as who is held out, like all others.
        self.holdout_hash = KeyedHash(str(state.origin.seed), "holdout", lowers)

    def record(self, event: Event) -> None:
        self.state.apply(event)
        if self.unwritten is not None:
            self.unwritten.append(encode(event))

    def now(self, *, promptly: bool = False) -> float:
        """The time, after closing the windows that are over. Each change begins with it."""
        now, state = self.clock(), self.state
        if state.applying or self.unanswered is not None:
            self._recover(now)
        if promptly or not state.schedule.quiet_from < now < state.schedule.quiet_until:
            return self._catch_up(now, promptly)
        return now

    def as_of_now(self) -> BanditState:
        """The state for a read. What time has brought is applied to a copy, and is not stored."""
        now, state = self.clock(), self.state
        if state.applying or self.unanswered is not None:
            self._recover(now)
        schedule, ledger, now = (
            copy.copy(state.schedule),
            state.ledger,
            max(now, state.timeline.latest),
        )
        if (expiries := schedule.expiries(ledger, now, promptly=True)) or schedule.due(ledger, now):
            state = state.copy()
            for event in expiries:
                state.apply(event)
            if due := state.schedule.due(state.ledger, now):
                state.apply(due)
        return state

    def cancel(self, decision: int, now: float) -> None:
        """Take back a decision that is waiting, and its dose."""
        self.record(Cancelled(now, decision))
        take_back(self.state, self.people, decision)

    def number_of(self, arm: str, error: type[InputError] = NotFoundError) -> int:
        numbers = self.state.catalogue.numbers
        if isinstance(arm, str) and arm in numbers:
            return numbers[arm]
        raise error(str(unknown("arm", limits.check_name("An arm's name", arm), numbers)))

    def is_first_notice(self, topic: str) -> bool:
        notice = f"{topic} {self.name}"
        is_first = notice not in self.notices
        self.notices.add(notice)
        return is_first

    def status(self) -> Status:
        return status.status(self.name, self.as_of_now())

    def estimate(self, arm: str) -> Estimate | None:
        return status.estimate(self.as_of_now(), self.number_of(arm))

    def history(self) -> History:
        return status.history(self.as_of_now())

    def lift(self) -> Lift | None:
        """None if the bandit has never had a holdout."""
        return status.lift(self.as_of_now())

    def totals(self) -> dict[str, int]:
        return status.totals(self.state) | {"capped": self.capped}

    def _catch_up(self, reading: float, promptly: bool) -> float:
        state, decided = self.state, self.state.ledger.arrays.decided
        timeline, misdated = state.timeline.after(reading, decided)
        now = timeline.latest if timeline.behind else reading
        self.behind_by, has_changed = now - reading, timeline != state.timeline
        if has_changed:
            redate(state, self.people, misdated, now)
            self.record(Timed(now, float(bool(timeline.behind)), *map(list, timeline)))
        # A closed window refuses rewards, so after a jump it stays open if the policy can wait.
        is_held = timeline.believed < timeline.latest and state.origin.policy._learns_early
        schedule, (since, until) = state.schedule, timeline.unchanged
        if promptly or not is_held:
            expiries = schedule.expiries(state.ledger, now, promptly=promptly)
            since, until = max(since, schedule.quiet_from), min(until, schedule.quiet_until)
        else:
            expiries = (
                schedule.expiries(state.ledger, timeline.believed, promptly=True)
                if has_changed
                else []
            )
        for event in expiries:
            self.record(event._replace(time=now))
        schedule.quiet_from, schedule.quiet_until = since, until
        return now

    def _recover(self, now: float) -> None:
        """After an interrupt, in memory. A database drops the whole bandit instead."""
        self.state.catalogue.mend(now)
        self.state.rebuild()
        if self.unanswered is not None:
            # No one has these decisions, so no one has shown them.
            ledger, first = self.state.ledger, self.unanswered
            ledger.archive.drop_keys(lambda keyed: keyed.first >= first)
            for decision in reversed(range(first, ledger.arrays.decided)):
                recent = ledger.arrays.recent
                if recent.status[decision & recent.mask] == WAITING:
                    self.cancel(decision, now)
            self.unanswered = None
