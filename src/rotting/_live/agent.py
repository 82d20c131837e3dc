"""One bandit as a transaction sees it."""

import logging
from collections.abc import Callable

from rotting._errors import InputError, unknown
from rotting._kernels.buffer import WAITING
from rotting._kernels.tally import DECIDED
from rotting._live.errors import NotFoundError
from rotting._live.limits import MOST_HELD, check_name
from rotting._live.log.events import Cancelled, Event, Expired
from rotting._live.log.ids import KeyedHash
from rotting._live.persons.lookup import Lookup
from rotting._live.persons.rows import take_back
from rotting._live.results import Estimate, History, Lift, Status
from rotting._live.state import status
from rotting._live.state.state import BanditState

Clock = Callable[[], float]

_LONGEST_RING = 1 << MOST_HELD.bit_length()
_log = logging.getLogger("rotting")


class Agent:
    """Its state, its clock and its persons. Not thread-safe: a `Store` lends it to one caller.

    `choosing`, `rewarding`, `managing` and `history` check a request, and then `record` its events.
    """

    def __init__(
        self,
        name: str,
        state: BanditState,
        clock: Clock,
        lookup: Lookup,
        notices: set[str],
        *,
        logged: bool = False,
    ) -> None:
        self.name, self.state, self.clock, self.lookup = name, state, clock, lookup
        self.notices = notices  # Those that this process has given.
        # Events that the store has yet to write. None where nothing is stored.
        self.unwritten: list[Event] | None = [] if logged else None
        self.capped = 0  # Requests that the caps left no arm.
        # While choosing, the first decision that the caller has not been given.
        self.unanswered: int | None = None
        secret = state.origin.secret
        self.person_hash, self.key_hash = KeyedHash(secret, "person"), KeyedHash(secret, "key")
        # From the seed, so that it fixes who is held out as it fixes every other draw.
        self.holdout_hash = KeyedHash(str(state.origin.seed), "holdout")

    def record(self, event: Event) -> None:
        self.state.apply(event)
        if self.unwritten is not None:
            self.unwritten.append(event)

    def now(self) -> float:
        """The time, after ending every wait that is over by then. Each request begins with it."""
        now, state = self.clock(), self.state
        if state.applying or self.unanswered is not None:
            self._recover(now)
        wait = state.settings.wait
        # A time far in the future, from a clock that was wrong, must not hold up the rest.
        if not -wait < now - state.oldest_at < wait:
            arrays = state.arrays
            times, mask = arrays.recent.time, arrays.recent.mask
            end, decided = arrays.first, arrays.totals[DECIDED]
            while end < decided and abs(now - times[end & mask]) >= wait:
                end += 1
            oldest_at = times[end & mask] if end < decided else now
            if end > arrays.first:
                self.record(Expired(now, end, state.settings.default_reward))
            state.oldest_at = oldest_at
        return now

    def make_way(self, count: int, now: float) -> int:
        """The next decision's number. If so many more would be too many, the oldest end early."""
        state = self.state
        number: int = state.arrays.totals[DECIDED]
        if (end := number + count) - state.arrays.first > _LONGEST_RING:
            self.record(Expired(now, end - MOST_HELD, state.settings.default_reward, early=True))
            if f"early {self.name}" not in self.notices:
                self.notices.add(f"early {self.name}")
                _log.warning(
                    "The bandit %r has over %s decisions inside its wait. The oldest now time out "
                    "early and their keys are forgotten, as `ended_early` in its status counts. "
                    "Shorten the wait.",
                    *(self.name, f"{MOST_HELD:,}"),
                )
        return number

    def cancel(self, decision: int, now: float) -> None:
        """Take back a decision that is waiting, and its dose."""
        self.record(Cancelled(now, decision))
        take_back(self.state, self.lookup, decision, now)

    def number_of(self, arm: str, error: type[InputError] = NotFoundError) -> int:
        numbers = self.state.numbers
        if isinstance(arm, str) and arm in numbers:
            return numbers[arm]
        raise error(str(unknown("arm", check_name("An arm's name", arm), numbers)))

    def status(self) -> Status:
        self.now()
        return status.status(self.name, self.state)

    def estimate(self, arm: str) -> Estimate | None:
        self.now()
        return status.estimate(self.state, self.number_of(arm))

    def history(self) -> History:
        self.now()
        return status.history(self.state)

    def lift(self) -> Lift | None:
        """None if the bandit has never had a holdout."""
        self.now()
        return status.lift(self.state)

    def totals(self) -> dict[str, int]:
        return status.totals(self.state) | {"capped": self.capped}

    def _recover(self, now: float) -> None:
        """After an interrupt, in memory. A database drops the whole agent instead."""
        self.state.settle_down()
        if self.unanswered is not None:
            # No one has these decisions, so no one has shown them.
            unanswered = range(self.unanswered, self.state.arrays.decided)
            self.lookup.drop_keys(unanswered)
            for decision in reversed(unanswered):
                recent = self.state.arrays.recent
                if recent.status[decision & recent.mask] == WAITING:
                    self.cancel(decision, now)
            self.unanswered = None
