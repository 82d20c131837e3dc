"""A folder of parts, as a data warehouse writes one, is one table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

import polars as pl

from rotting._errors import InputError
from rotting._tables.table import Table

if TYPE_CHECKING:
    from rotting._tables.sources import FirstRows, Layout

MOST_PARTS = 10_000
_ENDINGS = {".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".gz"}
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def parts_in(folder: Path, name: str) -> list[Path]:
    """Without markers and checksums, whose names start with _ or a dot."""
    parts = []
    for path in folder.rglob("*"):
        is_hidden = any(each.startswith(("_", ".")) for each in path.relative_to(folder).parts)
        if path.suffix.lower() in _ENDINGS and not is_hidden and path.is_file():
            parts.append(path)
        if len(parts) > MOST_PARTS:
            raise InputError(f"{name} has over {MOST_PARTS:,} parts, the limit. Join some first.")
    if not parts:
        raise InputError(
            f"{name} is a folder with no Parquet, CSV or JSON Lines file. Give a file."
        )
    return sorted(parts)


@dataclass
class Partition:
    """A layout for one part. A folder named like "arm=sale" adds a column to the parts in it."""

    layout: "Layout"
    within: Path
    _added: dict[str, str] = field(default_factory=dict)
    _found: dict[str, int] = field(default_factory=dict)

    def known(self, row: Sequence[str], /) -> int:
        return self.layout.known(row)

    def optional(self, role: str, /) -> bool:
        return self.layout.optional(role)

    def find(self, source: str, header: Sequence[str], below: "FirstRows", /) -> dict[str, int]:
        pairs = [unquote(each).split("=", 1) for each in self.within.parts if "=" in each]
        self._added = {key: value for key, value in pairs if key not in header}
        self._found = self.layout.find(
            source,
            [*header, *self._added],
            lambda: [[*row, *self._added.values()] for row in below()],
        )
        return {role: at for role, at in self._found.items() if at < len(header)}

    def completed(self, table: Table) -> Table:
        values = [None if each == _NO_VALUE else each for each in self._added.values()]
        cells = table.cells.with_columns(
            pl.lit(values[at - len(table.header)], pl.String).alias(role)
            for role, at in self._found.items()
            if at >= len(table.header)
        )
        header, positions = [*table.header, *self._added], {**table.positions, **self._found}
        return replace(table, cells=cells, header=header, positions=positions)


def joined(parts: Sequence[Table], name: str) -> list[Table]:
    """Parquet parts with the same columns become one table, whose rows are numbered through.

    Other files stay apart, as if each had been named: they may be exports that overlap.
    """
    alike: dict[object, list[Table]] = {}
    for number, part in enumerate(parts):
        alike.setdefault(tuple(part.header) if part.form == "Parquet" else number, []).append(part)
    tables = []
    for first, *others in alike.values():
        if others:
            cells = pl.concat([part.cells for part in (first, *others)], how="diagonal_relaxed")
            cells = cells.with_columns(line=pl.int_range(1, pl.len() + 1))
            first = replace(first, source=name, cells=cells)
        tables.append(first)
    return tables
