"""What every store does for its named bandits."""

import os
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from rotting._errors import InputError, check_whole, quoted
from rotting._live.calls import history, managing
from rotting._live.calls.history import Showing
from rotting._live.calls.policy import change_policy, warn_if_features_are_not_learned
from rotting._live.errors import NotFoundError, StoreError
from rotting._live.limits import LARGEST_BATCH, ArmsGiven, check_arms, check_name, is_name
from rotting._live.locked import Clock, LockedBandit
from rotting._live.log.outcomes import Log
from rotting._live.results import RowsLearned
from rotting._live.settings import Origin, Settings
from rotting._live.state.arrays import NotCompiledError, compile_steps
from rotting._live.state.catalogue import Catalogue
from rotting._live.state.state import BanditState
from rotting.policies._catalogue import DEFAULT_FOR_VISITS, as_policy, supplied
from rotting.policies._policy import Policy

if TYPE_CHECKING:
    from rotting._live.sends.writer import BlockWriter

Address = str | os.PathLike[str]
Given = TypeVar("Given")
Result = TypeVar("Result")
# So many bandits are counted each by its name, and the rest together.
MOST_COUNTED, UNNAMED = 1000, ""


def no_such_bandit(name: str) -> NotFoundError:
    return NotFoundError(f"There is no bandit {quoted(name)}. Create it first.")


class LockedBandits(dict[str, LockedBandit]):
    """The bandits of one transaction. One that cannot be had fails only when it is asked for."""

    def __init__(self) -> None:
        self.unreadable: dict[str, StoreError] = {}

    def __missing__(self, name: str) -> NoReturn:
        raise self.unreadable.get(name) or no_such_bandit(name)


class Store(ABC):
    """Safe to use from threads."""

    address: str  # Safe to print.

    def __init__(self, clock: Clock) -> None:
        if not callable(clock) or not isinstance(clock(), int | float):
            raise InputError(f"clock must be a function such as time.time, not {quoted(clock)}.")
        # What this process did to each bandit, as in `LockedBandit.totals`.
        self.committed = {UNNAMED: Counter[str]()}
        self._clock = clock
        self._counting = threading.Lock()
        self._notices: set[str] = set()

    def open(
        self,
        name: str,
        arms: ArmsGiven,
        *,
        policy: str | Policy | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> None:
        """Make the bandit, or bring it up to date. None keeps what is stored."""
        name, listed = check_name("A bandit's name", name), check_arms(arms)
        chosen = None if policy is None else supplied(as_policy(policy))
        seed = None if seed is None else check_whole("seed", seed, at_most=2**128)
        changes = {key: value for key, value in settings.items() if value is not None}
        if not self._has(name):
            if not listed:
                raise InputError(f"The bandit {quoted(name)} is new. Give it at least one arm.")
            first = Settings(**changes)
            changes = {key: getattr(first, key) for key in changes}  # `caps` may be an iterator.
            features = list(listed.values()) if any(listed.values()) else []
            origin = Origin.new(
                chosen or (as_policy(DEFAULT_FOR_VISITS) if features else None), seed
            )
            compile_steps(origin.policy, paced=first.may_skip)
            if self._add(
                name, BanditState(origin, first, Catalogue(list(listed), features), self._clock())
            ):
                if features:
                    self.call(name, warn_if_features_are_not_learned)
                return
        self.run(name, partial(managing.reopen, policy=chosen, changes=changes), listed)

    def run(self, name: str, work: Callable[[LockedBandit, Given], Result], given: Given) -> Result:
        """`work(bandit, given)` in a transaction of its own."""
        while True:
            try:
                with self.transaction([name]) as locked:
                    return work(locked[name], given)
            except NotCompiledError as needed:
                needed.compile()

    def call(self, name: str, work: Callable[[LockedBandit], Result]) -> Result:
        """As `run`, for work that is given nothing."""
        return self.run(name, lambda bandit, _: work(bandit), None)

    def change_policy(self, name: str, policy: str | Policy) -> None:
        compile_steps(chosen := supplied(as_policy(policy)))
        self.run(name, change_policy, chosen)

    @contextmanager
    def transaction(self, names: Iterable[str]) -> Iterator[LockedBandits]:
        """The bandits, up to date and locked. What was done to them is durable after the block.

        A bandit refuses a request before it changes anything, so an `InputError` that leaves the
        block does not undo the rest.
        """
        refusal, done = None, []
        with self._hold(sorted(set(filter(is_name, names)))) as locked:
            before = [bandit.totals() for bandit in locked.values()]
            try:
                yield locked
            except (InputError, NotCompiledError) as error:
                refusal = error
            for bandit, earlier in zip(locked.values(), before, strict=True):
                more = {what: total - earlier[what] for what, total in bandit.totals().items()}
                done.append((bandit.name, more))
        with self._counting:
            for name, more in done:
                has_room = name in self.committed or len(self.committed) <= MOST_COUNTED
                self.committed.setdefault(name if has_room else UNNAMED, Counter()).update(more)
        if refusal:
            raise refusal

    def forget(self, name: str, person: str | int) -> None:
        """In a transaction of its own, so that it meets no decision that is yet to be written."""
        self.run(name, managing.forget, person)

    def learn(
        self,
        name: str,
        rows: Iterable[Showing],
        key: str | None = None,
        span_key: str | None = None,
        opted_out: Sequence[str] = (),
    ) -> tuple[RowsLearned, list[str]]:
        """Learn a history, whose rows are in order of time and can be gone through twice.

        All are checked first. They are then learned a part at a time, while other calls go on.
        `span_key` is the key under which a store of format 2 would have covered their time.
        `opted_out` are further persons who did so, after no row.
        Returns what became of them, and warnings.
        """
        key = None if key is None else check_name("A key", key)
        with self.transaction([name]) as locked:
            bandit, state = locked[name], locked[name].state
            source = bandit.key_hash.of(named) if (named := key or span_key) else 0
            spans = [span[1:] for span in state.learned_spans if span[0] == source]
            arms, now = set(state.catalogue.numbers), max(bandit.clock(), state.timeline.latest)
        outline = history.check(rows, arms, state.settings.max_reward, now)
        spans = [
            each for each in spans if each[0] <= outline.span[1] and each[1] >= outline.span[0]
        ]
        opt_outs = [*outline.opt_outs, *((person, 0.0) for person in opted_out)]
        for first in range(0, len(opt_outs), LARGEST_BATCH):
            self.run(name, history.opt_out, opt_outs[first : first + LARGEST_BATCH])
        fresh = history.identified((row for row in rows if row.arm in arms), key, spans)
        learned, covered = 0, outline.known
        while part := list(islice(fresh, LARGEST_BATCH)):
            learned, covered = learned + self.run(name, history.learn, part), covered - len(part)
        doubts = history.doubts(outline, 0 if outline.span in spans else covered)
        return RowsLearned(learned, outline.known - learned, outline.strangers.total()), doubts

    def lane(self, name: str) -> str:
        """Bandits of one lane take turns, so they may as well share a transaction."""
        return ""

    def catch_up(self, name: str) -> None:  # noqa: B027
        """Apply what other processes have logged, without the lock. The next call is then short."""

    def back_up(self, address: Address) -> None:
        raise InputError("A bandit in memory has no store. Make it with store='bandits.db'.")

    def stop_waiting(self) -> None:  # noqa: B027
        """From now on, a call that waits for another process's lock soon fails."""

    def close(self) -> None:  # noqa: B027
        """Let go of the database. A later call connects again."""

    def pause(self) -> None:
        self._counting.acquire()

    def resume(self) -> None:
        self._counting.release()

    @property
    @abstractmethod
    def loaded(self) -> int:
        """How many bandits are in memory."""

    @abstractmethod
    def names(self, after: str = "", limit: int = 100) -> list[str]: ...

    @abstractmethod
    def count(self) -> int: ...

    @abstractmethod
    def log(self, name: str) -> Log:
        """The bandit's events up to now, read a page at a time while other calls go on."""

    @abstractmethod
    def block_writer(self, name: str, *, is_remote: bool) -> "BlockWriter": ...

    @abstractmethod
    def prune(self, name: str, before: float) -> int:
        """Drop old events and recovered persons, and return how many decisions went."""

    @abstractmethod
    def delete(self, name: str) -> None: ...

    def _new_bandit(self, name: str, state: BanditState) -> LockedBandit:
        return LockedBandit(name, state, self._clock, self._notices)

    @abstractmethod
    def _has(self, name: str) -> bool: ...

    @abstractmethod
    def _add(self, name: str, state: BanditState) -> bool:
        """False if another caller has just taken the name."""

    @abstractmethod
    def _hold(self, names: list[str]) -> AbstractContextManager[LockedBandits]: ...
