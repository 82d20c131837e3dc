"""The stored bandits that a process holds in memory: those that it used last."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row

from rotting._live.locked import LockedBandit

CACHE_BYTES = 256 * 2**20


@dataclass
class Loaded:
    bandit: LockedBandit
    row: Row[Any]  # As it was last read.
    applied: int  # How many of the log's events it has.
    size: int = 0
    incarnation: str | None = None  # Of the database, when the bandit was last locked.


class Cache:
    def __init__(self, most: int) -> None:
        self._most, self._size = most, 0
        self._held: OrderedDict[str, Loaded] = OrderedDict()
        self._lock = threading.RLock()  # Only taken in the pool's turn, so never at a fork.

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
                self.take(loaded.bandit.name)
                loaded.size = loaded.bandit.state.ledger.arrays.size
                self._held[loaded.bandit.name] = loaded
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
