"""A table of people on disk, so that a send's memory does not grow with it.

Each chunk of the table is sorted by the persons' hashes, and a task takes a run of every chunk.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from rotting._curves import Ints
from rotting._kernels.people.context import FIELD, VALUE, context_row
from rotting._live.log.blocks import Legend
from rotting._live.log.ids import KeyedHash
from rotting._live.sends.hashing import hash_column
from rotting._live.sends.outcome import Audience, audience_type
from rotting._live.sends.worker import ANSWER, Answers
from rotting._logs.audience import Chunk
from rotting._logs.contexts import encode_fields


class Spill:
    def __init__(self, folder: Path) -> None:
        self._folder, self.legend = folder, Legend()
        self._starts, self._fields = [0], list[int]()  # Of each chunk.
        self._edges: list[Ints] = []  # Where each task begins in each chunk.

    @property
    def rows(self) -> int:
        return self._starts[-1]

    def add(self, chunk: Chunk, person_hash: KeyedHash, luck_hash: KeyedHash) -> None:
        number, count = len(self._fields), len(chunk.person)
        context = encode_fields(chunk.fields, 0, count)
        audience = np.zeros(count, audience_type(context.shape[1]))
        audience["row"], audience["context"] = self.rows + np.arange(count), context
        audience["person"], audience["is_allowed"] = hash_column(person_hash, chunk.person), True
        audience["luck"] = hash_column(luck_hash, chunk.person)
        audience[np.argsort(audience["person"], kind="stable")].tofile(self._path("people", number))
        chunk.given.to_frame("person").write_ipc(self._path("given", number))
        for name, text, _ in chunk.fields:
            self.legend[int(np.frombuffer(context_row(name, 0.0))[FIELD])] = name
            for value in text.unique().drop_nulls():
                self.legend[int(np.frombuffer(context_row(name, value))[VALUE])] = value
        self._starts.append(self.rows + count)
        self._fields.append(context.shape[1])

    def split(self, lows: list[int]) -> None:
        """Into tasks, which begin at these hashes."""
        for chunk, fields in enumerate(self._fields):
            persons = np.fromfile(self._path("people", chunk), audience_type(fields))["person"]
            self._edges.append(np.r_[persons.searchsorted(np.array(lows)), len(persons)])

    def audience(self, task: int) -> Audience:
        """Each person's first row, in the order of the hashes."""
        count = sum(edges[task + 1] - edges[task] for edges in self._edges)
        audience, at = np.zeros(count, audience_type(max(self._fields, default=0))), 0
        for chunk, (edges, fields) in enumerate(zip(self._edges, self._fields, strict=True)):
            kind, (first, end) = audience_type(fields), edges[task : task + 2]
            run = np.fromfile(
                self._path("people", chunk), kind, end - first, offset=first * kind.itemsize
            )
            place, at = audience[at : at + len(run)], at + len(run)
            for name in ("row", "person", "luck", "is_allowed"):
                place[name] = run[name]
            place["context"][:, :fields] = run["context"]
        return audience[np.unique(audience["person"], return_index=True)[1]]

    def keep(self, answers: Answers) -> None:
        answers = answers[np.argsort(answers["row"])]
        ends = answers["row"].searchsorted(self._starts[1:-1])
        for chunk, its in enumerate(np.split(answers, ends)):
            with self._path("answers", chunk).open("ab") as file:
                its.tofile(file)

    def answers(self) -> Iterator[pl.DataFrame]:
        """Each chunk's, in the table's order, beside the `person` as the user gave it."""
        for chunk, start in enumerate(self._starts[:-1]):
            found = np.fromfile(self._path("answers", chunk), ANSWER)
            found = found[np.argsort(found["row"])]
            given = pl.read_ipc(self._path("given", chunk).read_bytes())[found["row"] - start]
            yield given.with_columns(pl.Series(name, found[name]) for name in ANSWER.names or ())

    def _path(self, kind: str, chunk: int) -> Path:
        return self._folder / f"{kind} {chunk}"
