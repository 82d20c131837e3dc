"""Servers such as gunicorn fork after the bandit is made. A fork waits for calls under way."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Protocol

from rotting._live.state.pinned import COMPILER


class Pausable(Protocol):
    def pause(self) -> None:
        """Wait for other threads' calls, hold back new ones, and let go of any connection."""

    def resume(self) -> None: ...


_stores: weakref.WeakSet[Pausable] = weakref.WeakSet()
_forking = threading.RLock()
_undo: list[Callable[[], None]] = []


def pause_at_fork(store: Pausable) -> None:
    with _forking:
        _stores.add(store)


def _before_fork() -> None:
    _forking.acquire()
    _undo.append(_forking.release)
    for store in list(_stores):
        store.pause()
        _undo.append(store.resume)
    COMPILER.acquire()  # Last, because a call may compile.
    _undo.append(COMPILER.release)


def _after_fork() -> None:
    for undo in [_undo.pop() for _ in range(len(_undo))]:
        undo()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
