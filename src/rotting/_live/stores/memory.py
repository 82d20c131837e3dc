"""Bandits that last as long as the process. They keep no log, so that memory stays flat."""

import heapq
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rotting._errors import InputError
from rotting._live.locked import Clock, LockedBandit
from rotting._live.log.outcomes import Log
from rotting._live.state.arrays import NotCompiledError
from rotting._live.state.state import BanditState
from rotting._live.stores.forking import pause_at_fork
from rotting._live.stores.store import Given, LockedBandits, Result, Store, no_such_bandit

if TYPE_CHECKING:
    from rotting._live.sends.writer import BlockWriter


class MemoryStore(Store):
    address = "memory"

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        self._lock = threading.RLock()
        self._bandits = LockedBandits()
        pause_at_fork(self)

    @property
    def loaded(self) -> int:
        return len(self._bandits)

    def run(self, name: str, work: Callable[[LockedBandit, Given], Result], given: Given) -> Result:
        """With nothing to write, the lock is all that a call needs of a transaction."""
        try:
            with self._lock:
                return work(self._bandits[name], given)
        except NotCompiledError as needed:
            needed.compile()
        return self.run(name, work, given)

    def names(self, after: str = "", limit: int = 100) -> list[str]:
        with self._lock:
            return heapq.nsmallest(limit, (name for name in self._bandits if name > after))

    def count(self) -> int:
        return len(self._bandits)

    def log(self, name: str) -> Log:
        raise InputError("A bandit in memory keeps no log. Make it with store='bandits.db'.")

    def block_writer(self, name: str, *, is_remote: bool) -> "BlockWriter":
        from rotting._live.stores.memory_writer import MemoryWriter

        if is_remote:
            raise InputError(
                "An executor's workers cannot reach a bandit in memory. Give it a store, or leave "
                "the executor out."
            )
        return MemoryWriter(self, name)

    def prune(self, name: str, before: float) -> int:
        with self._lock:
            bandit = self._bandits[name]
            bandit.now()
            bandit.people.sweep(bandit.state.recovered_by)
        return 0

    def delete(self, name: str) -> None:
        with self._lock:
            if not self._bandits.pop(name, None):
                raise no_such_bandit(name)

    def pause(self) -> None:
        self._lock.acquire()
        super().pause()

    def resume(self) -> None:
        super().resume()
        self._lock.release()

    def _has(self, name: str) -> bool:
        return name in self._bandits

    def _add(self, name: str, state: BanditState) -> bool:
        bandit = self._new_bandit(name, state)
        with self._lock:
            return self._bandits.setdefault(name, bandit) is bandit

    @contextmanager
    def _hold(self, names: list[str]) -> Iterator[LockedBandits]:
        with self._lock:
            held = LockedBandits()
            held.update((name, self._bandits[name]) for name in names if name in self._bandits)
            yield held
