"""Bandits that last as long as the process. They keep no log, so that memory stays flat."""

import heapq
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rotting._errors import InputError
from rotting._live.agent import Agent, Clock
from rotting._live.log.outcomes import Log
from rotting._live.persons.lookup import Lookup
from rotting._live.state.state import BanditState
from rotting._live.stores.forking import pause_at_fork
from rotting._live.stores.store import Agents, Store, no_such_bandit


class MemoryStore(Store):
    address = "memory"

    def __init__(self, clock: Clock) -> None:
        super().__init__(clock)
        # With nothing to write, the lock is all that a call needs of a transaction.
        self.lock = threading.RLock()
        self.agents = Agents()
        pause_at_fork(self)

    @property
    def loaded(self) -> int:
        return len(self.agents)

    def names(self, after: str = "", limit: int = 100) -> list[str]:
        with self.lock:
            return heapq.nsmallest(limit, (name for name in self.agents if name > after))

    def count(self) -> int:
        return len(self.agents)

    def log(self, name: str) -> Log:
        raise InputError("A bandit in memory keeps no log. Make it with store='bandits.db'.")

    def prune(self, name: str, before: float) -> int:
        with self.lock:
            agent = self.agents[name]
            agent.lookup.sweep(agent.now())
        return 0

    def delete(self, name: str) -> None:
        with self.lock:
            if not self.agents.pop(name, None):
                raise no_such_bandit(name)

    def pause(self) -> None:
        self.lock.acquire()
        super().pause()

    def resume(self) -> None:
        super().resume()
        self.lock.release()

    def _has(self, name: str) -> bool:
        return name in self.agents

    def _add(self, name: str, state: BanditState) -> bool:
        agent = Agent(name, state, self._clock, Lookup(), self._notices)
        with self.lock:
            return self.agents.setdefault(name, agent) is agent

    @contextmanager
    def _hold(self, names: list[str]) -> Iterator[Agents]:
        with self.lock:
            held = Agents()
            held.update((name, self.agents[name]) for name in names if name in self.agents)
            yield held
