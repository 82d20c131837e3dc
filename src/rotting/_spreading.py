"""Spreading tasks over threads, or over any executor."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import TypeVar

from rotting._errors import InputError, quoted

Task = TypeVar("Task")
Result = TypeVar("Result")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def check_executor(executor: object) -> None:
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(
            f"{quoted(executor)} is not an executor. Give a concurrent.futures.Executor, "
            "such as a Dask client's get_executor()."
        )


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: Executor | None, workers: int
) -> Iterator[Result]:
    """The results as they come, with two tasks out for each worker."""
    if executor is not None:
        yield from submitted(work, tasks, executor, 2 * workers)
    elif workers == 1:
        yield from map(work, tasks)
    else:
        with ThreadPoolExecutor(workers, thread_name_prefix="rotting") as threads:
            yield from submitted(work, tasks, threads, 2 * workers)


def submitted(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: Executor, most_out: int
) -> Iterator[Result]:
    out: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            out.append(executor.submit(work, task))
            if len(out) == most_out:
                yield out.popleft().result()
        while out:
            yield out.popleft().result()
    finally:
        for future in out:
            future.cancel()
