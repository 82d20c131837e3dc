"""A table of people on disk, so that a send's memory does not grow with it.

Each chunk of the table is sorted by the persons' hashes, and a task takes a run of every chunk.
"""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from rotting._curves import Ints
from rotting._kernels.people.context import FIELD, VALUE, context_row
from rotting._live.log.blocks import OPTED_OUT, Legend
from rotting._live.log.ids import KeyedHash
from rotting._live.persons.spans import Flags
from rotting._live.sends.hashing import hash_column
from rotting._live.sends.outcome import Audience, audience_type
from rotting._live.sends.worker import ANSWER, Answers
from rotting._logs.audience import Chunk
from rotting._logs.contexts import encode_fields
from rotting._tables import as_text


class Spill:
    def __init__(self, folder: Path, ids: IO[bytes]) -> None:
        """`ids` is a file with no name, so that even a kill leaves no person's id behind."""
        self._folder, self._ids, self.legend = folder, ids, Legend()
        self._id_bytes: list[int] = []
        self._id_types: set[pl.DataType] = set()
        self._left_out: list[float] = []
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
        audience["has_left"] = chunk.has_left.to_numpy()
        audience["luck"] = hash_column(luck_hash, chunk.person)
        audience[np.argsort(audience["person"], kind="stable")].tofile(self._path("people", number))
        self._id_bytes.append(
            self._ids.write(chunk.given.to_frame("person").write_ipc(None).getbuffer())
        )
        self._id_types.add(chunk.given.dtype)
        for name, text, _ in chunk.fields:
            self.legend[int(_key_of(name))] = name
            for value in text.unique().drop_nulls():
                self.legend[int(np.frombuffer(context_row(name, value))[VALUE])] = value
        self._starts.append(self.rows + count)
        self._fields.append(context.shape[1])

    def leave_out(self, fields: Iterable[str]) -> None:
        self._left_out = list(map(_key_of, fields))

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
            for name in ("row", "person", "luck", "is_allowed", "has_left"):
                place[name] = run[name]
            place["context"][:, :fields] = run["context"]
        gone = audience["person"][audience["has_left"]]
        audience = audience[np.unique(audience["person"], return_index=True)[1]]
        audience["has_left"] = np.isin(audience["person"], gone)
        context = audience["context"]
        if (is_out := np.isin(context[..., FIELD], self._left_out)).any():
            context[is_out] = 0.0
            context[:] = np.take_along_axis(context, np.argsort(is_out, 1, "stable")[..., None], 1)
        return audience

    def keep(self, answers: Answers) -> None:
        answers = answers[np.argsort(answers["row"])]
        ends = answers["row"].searchsorted(self._starts[1:-1])
        for chunk, its in enumerate(np.split(answers, ends)):
            with self._path("answers", chunk).open("ab") as file:
                its.tofile(file)

    def answers(self, opted_out: Callable[[Ints], Flags]) -> Iterator[pl.DataFrame]:
        """Each chunk's, in the table's order, beside the `person` as the user gave it."""
        self._ids.seek(0)
        for chunk, start in enumerate(self._starts[:-1]):
            found = np.fromfile(self._path("answers", chunk), ANSWER)
            found = found[np.argsort(found["row"])]
            found["reason"][opted_out(found["hash"])] = OPTED_OUT
            given = pl.read_ipc(self._ids.read(self._id_bytes[chunk]))[found["row"] - start]
            if len(self._id_types) > 1:
                are_whole = all(each.is_integer() for each in self._id_types)
                given = given.with_columns(
                    given["person"].cast(pl.Int64) if are_whole else as_text(given["person"])
                )
            yield given.with_columns(pl.Series(name, found[name]) for name in ANSWER.names or ())

    def _path(self, kind: str, chunk: int) -> Path:
        return self._folder / f"{kind} {chunk}"


def _key_of(field: str) -> float:
    return float(np.frombuffer(context_row(field, 0.0))[FIELD])
