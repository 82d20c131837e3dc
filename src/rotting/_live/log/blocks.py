"""The decisions of a table's send, in columns. This is a stored format: see docs/stores.md.

A send splits its people into *parts* by their hash. A *block* is what one transaction decided for
some people of a part. Its rows have a fixed width, so that one can be read without the others.
"""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.people.context import FIELD, VALUE
from rotting._live.log.events import Decided, Skipped, to_json
from rotting._live.state.recent import NOT_COMPARED, without_person

LARGEST_BLOCK = 10_000

# What became of a person. A block keeps the first four.
POLICY, HOLDOUT, SKIPPED, OVER_MOST, CAPPED, OPTED_OUT = range(6)
REASONS = ("policy", "holdout", "skipped", "over_most", "capped", "opted_out")

_PERSON = [("person", "<i8"), ("reason", "i1"), ("newcomer", "?"), ("group", "<i2")]
PASSED_OVER = np.dtype([*_PERSON, ("pace", "i1")])

BlockRows = NDArray[np.void]
Legend = dict[int, str]  # The text of each key in the contexts.


def row_type(fields: int, seen_length: int) -> np.dtype[np.void]:
    choice = [("arm", "<i4"), ("probability", "<f8")]
    return np.dtype(
        [*_PERSON, *choice, ("seen", "<f4", (seen_length,)), ("context", "<f8", (fields, 3))]
    )


class BlockName(NamedTuple):
    send: int
    part: int
    turn: int  # A part has more blocks if it is large, or if some of its people were busy.


class Head(NamedTuple):
    name: BlockName
    first: int  # Its decisions are numbered from this one.
    decisions: int
    time: float
    fields: int
    seen_length: int

    @property
    def end(self) -> int:
        return self.first + self.decisions

    def decided(self, index: int, row: np.void) -> Decided:
        """As a single decision's event, but for the context and the arms ruled out."""
        values: Any = row.item()
        person, reason, newcomer, group, arm, probability, seen, _ = values
        return Decided(
            time=self.time,
            decision=self.first + index,
            arm=arm,
            probability=probability,
            person=person or None,
            seen=seen.tobytes(),
            bucket=None if group == NOT_COMPARED else group // 2,
            holdout=reason == HOLDOUT,
            newcomer=newcomer,
            label=".".join(map(str, (*self.name, index))),
        )


class Block(NamedTuple):
    head: Head
    rows: BlockRows
    passed_over: BlockRows
    without: NDArray[np.int32]  # Pairs of a row and an arm that a cap kept from it.
    legend: Legend

    @classmethod
    def of(cls, head: Head, rows: BlockRows, rest: bytes) -> "Block":
        line, _, tables = rest.partition(b"\n")
        facts = json.loads(line)
        passed_over = np.frombuffer(tables, PASSED_OVER, facts["passed_over"])
        without = np.frombuffer(tables[passed_over.nbytes :], "<i4").reshape(-1, 2)
        return cls(head, rows, passed_over, without, dict(facts["legend"]))

    def rest(self) -> bytes:
        """All but the head and the rows: a line of JSON, and then the other two tables."""
        facts = {"legend": list(self.legend.items()), "passed_over": len(self.passed_over)}
        return b"%b\n%b%b" % (
            to_json(facts).encode(),
            self.passed_over.tobytes(),
            self.without.tobytes(),
        )

    def events(self) -> Iterator[Decided | Skipped]:
        without: dict[int, list[int]] = {}
        for index, arm in self.without.tolist():
            without.setdefault(index, []).append(arm)
        for index, (row, fields) in enumerate(
            zip(self.rows, self.rows["context"].tolist(), strict=True)
        ):
            context = {
                self.legend[field]: self.legend[value] if value else number
                for field, value, number in fields
                if field
            }
            event = self.head.decided(index, row)
            yield event._replace(context=context or None, without=without.get(index))
        for person, reason, *_, pace in self.passed_over.tolist():
            if reason == SKIPPED:
                yield Skipped(self.head.time, person or None, None, self.head.end, pace)

    def without_person(self, person: int) -> "Block | None":
        """None if it does not have them."""
        rows, passed_over = self.rows.copy(), self.passed_over.copy()
        is_theirs, is_passed_over = rows["person"] == person, passed_over["person"] == person
        if not (is_theirs.any() or is_passed_over.any()):
            return None
        rows["seen"][is_theirs] = without_person(rows["seen"][is_theirs])
        rows["context"][is_theirs] = 0.0
        for table, own in ((rows, is_theirs), (passed_over, is_passed_over)):
            table["person"][own], table["newcomer"][own], table["group"][own] = (
                0,
                False,
                NOT_COMPARED,
            )
        return self._replace(
            rows=rows, passed_over=passed_over, legend=legend_of(rows, self.legend)
        )


def legend_of(rows: BlockRows, legend: Legend) -> Legend:
    """The part of the legend that these rows use."""
    used = np.unique(rows["context"][..., [FIELD, VALUE]]).astype(np.int64).tolist()
    return {key: legend[key] for key in used if key}


def hash_range(part: int, parts: int) -> tuple[int, int]:
    """The least and the greatest hash of a part's persons."""
    low, beyond = (each * 2**64 // parts - 2**63 for each in (part, part + 1))
    return low, beyond - 1
