"""A long table a piece at a time, so that memory does not grow with it."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from rotting._tables import folders, sources, unpacking
from rotting._tables.isolation import Step, Unpacker
from rotting._tables.sources import Layout
from rotting._tables.table import Table

ROWS_IN_A_PIECE = 250_000
BYTES_IN_A_PIECE = 8_000_000
# Of a file that can only be read whole: a workbook, a gzip file, UTF-16, or a JSON array.
_MOST_BYTES, _MOST_ROWS = 4_000_000_000, 30_000_000
_READ_WHOLE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"[", b"\xef\xbb\xbf[")
_LINES_IN_A_CELL = 1000


def pieces_of(source: Any, layout: Layout, encoding: str | None) -> Iterator[Table]:
    """The sources are those of `open_tables`. Lines are numbered through each file."""
    with Unpacker(_MOST_BYTES) as unpacker:
        for each in sources.listed_sources(source):
            yield from _pieces(each, layout, encoding, unpacker)


def _pieces(
    source: Any, layout: Layout, encoding: str | None, unpacker: Unpacker
) -> Iterator[Table]:
    unpacker.renew()
    whole = partial(
        sources.open_one, layout=layout, encoding=encoding, most_rows=_MOST_ROWS, unpacker=unpacker
    )
    if not isinstance(source, str | os.PathLike):
        if callable(getattr(source, "read", None)):
            yield from whole(source)
            return
        frame = sources.to_polars(source)
        for start in range(0, max(1, frame.height), ROWS_IN_A_PIECE):
            yield _moved(whole(frame.slice(start, ROWS_IN_A_PIECE))[0], start)
    elif (path := Path(source).expanduser()).is_dir():
        for part in folders.parts_in(path, str(source)):
            partition = folders.Partition(layout, part.relative_to(path).parent)
            if part.stat().st_size:
                yield from map(partition.completed, _pieces(part, partition, encoding, unpacker))
    elif not (os.access(path, os.R_OK) and path.is_file()):
        yield from whole(source)
    else:
        with path.open("rb") as file:
            top = file.read(1000)
            if top.startswith(b"PAR1"):
                yield from _of_parquet(path, str(source), layout, unpacker)
            elif top.startswith(_READ_WHOLE) or b"\0" in top or b"\n" not in top:
                yield from whole(source)
            else:
                file.seek(0)
                yield from _of_text(file, str(source), layout, encoding)


def _moved(table: Table, lines: int) -> Table:
    return replace(table, cells=table.cells.with_columns(pl.col("line") + lines))


def _of_parquet(path: Path, name: str, layout: Layout, unpacker: Unpacker) -> Iterator[Table]:
    start, height = 0, ROWS_IN_A_PIECE

    def run(step: Step, **options: Any) -> list[pl.DataFrame]:
        unpacker.renew()
        span = {"path": str(path), "start": start, "height": ROWS_IN_A_PIECE}
        return unpacker.run(unpacking.on_rows, b"", name, then=step.__name__, **span, **options)

    while height == ROWS_IN_A_PIECE:
        table = sources.from_steps(run, name, layout, ROWS_IN_A_PIECE, "Parquet")
        yield _moved(table, start)
        start += (height := table.cells.height)


def _of_text(file: BinaryIO, name: str, layout: Layout, encoding: str | None) -> Iterator[Table]:
    """Each piece is read below the lines that the file has above its first row."""
    top, lines = None, 0
    while text := _whole_rows(file):
        table = sources.from_text((top or b"") + text, name, layout, encoding, _MOST_ROWS)
        yield _moved(table, lines - (top or b"").count(b"\n"))
        if top is None:
            above = table.header_line if table.separator else 0
            top = b"".join(line + b"\n" for line in text.split(b"\n", above)[:above])
        lines += text.count(b"\n")


def _whole_rows(file: BinaryIO) -> bytes:
    lines = [file.read(BYTES_IN_A_PIECE), file.readline(BYTES_IN_A_PIECE)]
    quotes = sum(line.count(b'"') for line in lines)
    while quotes % 2 and len(lines) < _LINES_IN_A_CELL:  # A quoted cell goes on.
        lines.append(file.readline(BYTES_IN_A_PIECE // _LINES_IN_A_CELL))
        quotes += lines[-1].count(b'"')
    return b"".join(lines)
