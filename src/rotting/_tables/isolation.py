"""Unpacks files in a child process, so that one which fills memory cannot end the caller.

A file of a kilobyte can stand for gigabytes, and the native readers abort when memory runs out.
The child is ended past a cap on memory or time, and hands back only tables of a bounded size.
"""

import gzip
import importlib
import io
import json
import os
import subprocess
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NamedTuple, Self, cast

import polars as pl
import psutil

from rotting._errors import InputError, RottingError

Step = Callable[..., list[pl.DataFrame]]
"""A function at the top of its module. It takes a file's bytes, its name, and JSON as keywords."""

# Real tables unpack to a few dozen times their file's size.
_MOST_EXPANSION = 200
# What a very regular table may take beyond that. All the files of a call share it.
_SPARE_SHARE_OF_LIMIT, _SPARE_CELLS = 0.25, 500_000_000
_SECONDS_BETWEEN_LOOKS = 0.02
# Each child may take gigabytes, and the app has a thread for each user.
_CHILDREN_AT_WORK = threading.BoundedSemaphore(2)


class Allowance(NamedTuple):
    """What a file may unpack to and use, in bytes and seconds."""

    text: int
    cells: int
    memory: int
    seconds: float

    @classmethod
    def of(cls, file_size: int, limit: int, spare_text: int, spare_cells: int) -> Self:
        """`limit` is the size of the largest text file that the caller reads."""
        expanded = _MOST_EXPANSION * file_size
        cells = min(spare_cells + expanded, 4 * limit)
        text = min(spare_text + expanded, limit)
        return cls(text, cells, 500_000_000 + 3 * cells, 60 + 2 * file_size / 10**6)


class Unpacker(ExitStack):
    """One child for all the files of a call. It starts when a file needs it."""

    def __init__(self, limit: int) -> None:
        super().__init__()
        self.limit = limit
        self._child: psutil.Process | None = None
        self.renew()

    def renew(self) -> None:
        """For a caller that has let go of all that was unpacked so far."""
        self._spare_text, self._spare_cells = int(_SPARE_SHARE_OF_LIMIT * self.limit), _SPARE_CELLS

    def gunzip(self, data: bytes, name: str) -> bytes:
        """This needs no child, since it can stop at the allowance."""
        most = Allowance.of(len(data), self.limit, self._spare_text, self._spare_cells).text
        try:
            with gzip.open(io.BytesIO(data)) as file, io.BytesIO() as text:
                while text.tell() <= most and (more := file.read(2**22)):
                    text.write(more)
                if text.tell() > most:
                    raise _too_large(name)
                self._spare_text -= max(0, text.tell() - _MOST_EXPANSION * len(data))
                return text.getvalue()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file. Download it again.") from error

    def run(self, step: Step, data: bytes, name: str, **options: Any) -> list[pl.DataFrame]:
        """The frames that `step` returns in the child, or its refusal."""
        child = self._child = self._child or self._start()
        allowance = Allowance.of(len(data), self.limit, self._spare_text, self._spare_cells)
        request = [step.__module__, step.__name__, name, options, allowance]
        try:
            with _CHILDREN_AT_WORK, _capped(child, allowance):
                _send(self._requests, [json.dumps(request).encode(), data])
                answer = json.loads(_receive(self._answers))
                frames = [_frame(_receive(self._answers)) for _ in range(answer.get("frames", 0))]
        except (EOFError, OSError) as error:
            raise _too_large(name) from error
        if "refusal" in answer:
            raise InputError(answer["refusal"])
        self._spare_text -= max(0, answer["text"] - _MOST_EXPANSION * len(data))
        self._spare_cells -= max(0, answer["cells"] - _MOST_EXPANSION * len(data))
        return frames

    def _start(self) -> psutil.Process:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        self.enter_context(suppress(BrokenPipeError))
        self.enter_context(process)
        self.callback(process.kill)
        self._requests = cast(IO[bytes], process.stdin)
        self._answers = cast(IO[bytes], process.stdout)
        # The child names itself, since on Windows a virtual environment's Python is a launcher.
        for line in self._answers:
            if line.startswith(b"ready "):
                return psutil.Process(int(line.split()[1]))
        raise RottingError(
            f"Cannot start {sys.executable} to unpack the file. Give a CSV file or a frame."
        )


@contextmanager
def _capped(child: psutil.Process, allowance: Allowance) -> Iterator[None]:
    """Watched from outside, since only Linux enforces a limit that a process sets on its memory."""
    done, deadline = threading.Event(), time.monotonic() + allowance.seconds

    def watch() -> None:
        with suppress(psutil.Error):
            while not done.wait(_SECONDS_BETWEEN_LOOKS):
                if child.memory_info().rss > allowance.memory or time.monotonic() > deadline:
                    child.kill()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def serve() -> None:
    """The child's life: it answers requests until its input ends."""
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    answers.write(b"\nready %d\n" % os.getpid())
    answers.flush()
    while True:
        _send(answers, _answer(_receive(requests), _receive(requests)))


def _answer(request: bytes, data: bytes) -> Iterator[bytes | memoryview]:
    module, step, name, options, allowance = json.loads(request)
    try:
        frames = getattr(importlib.import_module(module), step)(data, name, **options)
        text, cells = _checked_sizes(name, frames, Allowance(*allowance))
    except InputError as refusal:
        yield json.dumps({"refusal": str(refusal)}).encode()
        return
    yield json.dumps({"frames": len(frames), "text": text, "cells": cells}).encode()
    for frame in frames:
        yield frame.write_ipc(None).getbuffer()


def _checked_sizes(name: str, frames: list[pl.DataFrame], allowance: Allowance) -> tuple[int, int]:
    """Text counts each time that it is repeated: polars holds it once, until it is worked on."""
    text = cells = 0
    for column in (column for frame in frames for column in frame):
        if column.dtype in (pl.String, pl.Categorical, pl.Enum):
            text += int(column.cast(pl.String).str.len_bytes().cast(pl.Int64).sum())
            cells += 16 * len(column)
        else:
            cells += 8 * len(column)
    if text > allowance.text or cells > allowance.cells:
        raise _too_large(name)
    return text, cells


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than can be read safely, or is damaged. Delete stray cells far "
        "from the table and very long texts, export fewer days or columns, or save it as CSV."
    )


def _frame(message: bytes) -> pl.DataFrame:
    return pl.read_ipc(io.BytesIO(message))


def _send(pipe: IO[bytes], messages: Iterable[bytes | memoryview]) -> None:
    for message in messages:
        pipe.write(len(message).to_bytes(8))
        pipe.write(message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    prefix = pipe.read(8)
    message = pipe.read(size := int.from_bytes(prefix))
    if len(prefix) < 8 or len(message) < size:
        raise EOFError
    return message
