"""The threads that commit. Requests that come while their lane is busy share its next commit.

On PostgreSQL each bandit is a lane, so one that is locked holds up no other.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

from rotting._errors import InputError, RottingError
from rotting._live import LockedBandit, StoreError, limits
from rotting._live.stores.store import Store
from rotting._server import metrics

LONGEST_QUEUE = 10_000
_TURNS_TO_GATHER = 4
_THREADS = 32
_SECONDS_TO_BE_READY = 3

Result = TypeVar("Result")
_log = logging.getLogger("rotting")


class _Job(NamedTuple):
    name: str
    work: Callable[[LockedBandit], Any]
    size: int
    answer: asyncio.Future[Any]


class Committer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._threads = ThreadPoolExecutor(_THREADS, "store")
        self._lanes: dict[str, tuple[deque[_Job], asyncio.Task[None]]] = {}
        self._last_failure = ""
        self._check: asyncio.Task[bool] | None = None

    def together(
        self, name: str, work: Callable[[LockedBandit], Result], *, size: int = 1
    ) -> asyncio.Future[Result]:
        """The result of `work` on a bandit, once it is durable. `size` counts its items."""
        if (lane := self._store.lane(name)) not in self._lanes:
            self._lanes[lane] = deque(), asyncio.create_task(self._drain(lane))
        if len(queue := self._lanes[lane][0]) >= LONGEST_QUEUE:
            raise StoreError(f"{LONGEST_QUEUE:,} requests wait for the store. Try again shortly.")
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        queue.append(_Job(name, work, size, answer))
        return answer

    async def alone(self, work: Callable[[Store], Result]) -> Result:
        """The result of work that makes its own transactions, and may compile a policy."""
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, work, self._store
            )
        except StoreError as error:
            metrics.STORE_ERRORS.inc()
            if str(error) != self._last_failure:  # An outage is one line, not one a request.
                self._last_failure = str(error)
                _log.error("%s", error)
            raise

    async def is_ready(self) -> bool:
        """Whether the store would take a write. Anyone may ask, so those who do share one check."""
        if self._check is None or self._check.done():
            self._check = asyncio.create_task(self._begins_a_transaction())
        done, _ = await asyncio.wait([self._check], timeout=_SECONDS_TO_BE_READY)
        return any(check.result() for check in done)

    async def _begins_a_transaction(self) -> bool:
        try:
            await self.alone(lambda store: _commit(store, []))
        except StoreError:
            return False
        self._last_failure = ""
        return True

    def close(self) -> None:
        self._threads.shutdown()

    async def _drain(self, lane: str) -> None:
        while queue := self._lanes[lane][0]:
            # Requests that are already on their way would only slow this commit, so they join it.
            for _ in range(_TURNS_TO_GATHER):
                await asyncio.sleep(0)
            await self._answer(_next_group(queue))
        del self._lanes[lane]

    async def _answer(self, group: list[_Job]) -> None:
        metrics.GROUP_SIZE.observe(len(group))
        try:
            outcomes = await self.alone(lambda store: _commit(store, group))
            self._last_failure = ""
        except Exception as error:
            outcomes = [error] * len(group)
        for job, outcome in zip(group, outcomes, strict=True):
            if job.answer.cancelled():
                continue
            if isinstance(outcome, Exception):
                job.answer.set_exception(outcome)
            else:
                job.answer.set_result(outcome)


def _next_group(queue: deque[_Job]) -> list[_Job]:
    """No more work than the largest batch, so that no transaction is long."""
    group = [queue.popleft()]
    room = limits.LARGEST_BATCH - group[0].size
    while queue and (room := room - queue[0].size) >= 0:
        group.append(queue.popleft())
    return group


def _commit(store: Store, group: list[_Job]) -> list[Any]:
    """Each job's result or refusal. A request is checked first, so a refusal is alone."""
    outcomes = []
    with store.transaction({job.name for job in group}) as locked:
        for job in group:
            try:
                outcomes.append(job.work(locked[job.name]))
            except RottingError as refusal:
                if job.name in locked and not isinstance(refusal, InputError):
                    raise
                outcomes.append(refusal)
    return outcomes
