"""The stored bandits that a process holds in memory: those that it used last."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from rotting._live.agent import Agent

CACHE_BYTES = 256 * 2**20


@dataclass
class Loaded:
    agent: Agent
    row: Row[Any]  # As it was last read.
    applied: int  # How many of the log's events it has.
    unsaved: bool = False  # The stored snapshot and the log would not give this state at once.
    size: int = 0


class Cache:
    def __init__(self, most: int) -> None:
        self._most, self._size = most, 0
        self._held: OrderedDict[str, Loaded] = OrderedDict()
        self._lock = threading.RLock()  # Only taken with a connection, so never at a fork.

    def __len__(self) -> int:
        return len(self._held)

    def take(self, name: str) -> Loaded | None:
        with self._lock:
            if loaded := self._held.pop(name, None):
                self._size -= loaded.size
        return loaded

    def keep(self, bandits: list[Loaded]) -> None:
        with self._lock:
            for loaded in bandits:
                self.take(loaded.agent.name)
                loaded.size = loaded.agent.state.arrays.size
                self._held[loaded.agent.name] = loaded
                self._size += loaded.size
            # The largest may be over the limit by itself, and is the dearest to load again.
            while len(self) > self._most or (
                self._size > CACHE_BYTES
                and self._size - max(each.size for each in self._held.values()) > CACHE_BYTES
            ):
                self.take(next(iter(self._held)))

    def clear(self) -> None:
        with self._lock:
            self._held.clear()
            self._size = 0
