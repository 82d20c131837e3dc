"""Spreading batches of runs over threads, or over any executor."""

import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from rotting._curves import Table
from rotting._simulation.batch import Batch, Job, play_batch
from rotting._spreading import check_executor, submitted, usable_cores

_STEPS_IN_A_BATCH = 1_000_000
_MOST_RUNS_IN_A_BATCH = 256
# These bound what is held, here and by a scheduler, while an early batch is still awaited.
_MOST_BATCHES_OUT = 1024
_MOST_BYTES_OUT = 256_000_000

Progress = Callable[[int, int], object]


def part_of(progress: Progress | None, before: int, parts: int, size: int = 1) -> Progress | None:
    """The progress of `size` out of several equal parts, told as the progress of them all."""
    if progress is None:
        return None
    return lambda done, total: progress(before * total + size * done, parts * total)


def _split(runs: int, horizon: int) -> Iterator[range]:
    """The split ignores workers and policies, so that sums over runs round the same way."""
    size = max(1, min(_STEPS_IN_A_BATCH // horizon, _MOST_RUNS_IN_A_BATCH, runs // 16))
    return (range(first, min(first + size, runs)) for first in range(0, runs, size))


def batches(
    job: Job, runs: int, workers: int, executor: Executor | None
) -> Generator[Batch, None, None]:
    """Play all the runs, and yield their batches in order as they come."""
    if executor is not None:
        check_executor(executor)
        yield from _from_executor(executor, job, runs, _most_sent(job), None)
    elif workers == 1:
        yield from (play_batch(job, numbers) for numbers in _split(runs, job.scenario.horizon))
    else:
        stop = threading.Event()
        with ThreadPoolExecutor(workers, thread_name_prefix="rotting") as threads:
            try:
                yield from _from_executor(threads, job, runs, _MOST_BATCHES_OUT, stop)
            finally:
                stop.set()


def _most_sent(job: Job) -> int:
    """Each task to another process carries its own copy of the scenario's tables of means."""
    tables = [curve for curve in job.scenario.draw() if isinstance(curve, Table)]
    size = 1 + sum(table.values.nbytes for table in tables)
    return max(usable_cores(), min(_MOST_BATCHES_OUT, _MOST_BYTES_OUT // size))


def _from_executor(
    executor: Executor, job: Job, runs: int, most_out: int, stop: threading.Event | None
) -> Iterator[Batch]:
    play = partial(play_batch, job, stop=stop)
    return submitted(play, _split(runs, job.scenario.horizon), executor, most_out)
