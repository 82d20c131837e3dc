"""The steps that take cells out of workbooks, Parquet files and frames.

A file's steps run in a child process: see `isolation`.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import fastexcel
import polars as pl

from rotting._errors import InputError, quoted

FORMS = "Give a CSV, TSV, xlsx, Parquet or JSON Lines file."
SMALLER = "Export fewer days or columns, or leave out breakdowns."
SAMPLE_ROWS, SAMPLE_COLUMNS = 20_000, 200

Columnar = bytes | pl.LazyFrame
"""A Parquet file, or a frame."""


def check_size(name: str, size: int, limit: int, verb: str = "is") -> None:
    if size > limit:
        raise InputError(f"{name} {verb} over the limit of {limit // 10**6:,} MB. {SMALLER}")


def is_simple(kind: pl.DataType) -> bool:
    return not kind.is_nested() and kind not in (pl.Object, pl.Binary, pl.Duration, pl.Time)


def sample_of(frame: pl.LazyFrame) -> pl.DataFrame:
    kinds = frame.collect_schema().dtypes()[:SAMPLE_COLUMNS]
    kept = [pl.nth(at).alias(str(at)) for at, kind in enumerate(kinds) if is_simple(kind)]
    return frame.head(SAMPLE_ROWS).select(kept).with_row_index("line", 1).collect()


def sheets(data: bytes, name: str, *, limit: int) -> list[pl.DataFrame]:
    """A column of the sheets' titles, and then each sheet as text."""
    try:
        book = fastexcel.read_excel(
            _checked_xlsx(data, name, limit) if data.startswith(b"PK") else data
        )
        return [pl.DataFrame({"title": book.sheet_names})] + [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        ]
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
    ) as error:
        raise InputError(
            f"{name} is damaged, locked by a password or not a workbook. Export it again."
        ) from error


def _checked_xlsx(data: bytes, name: str, limit: int) -> bytes:
    """The workbook with its error cells as text, since fastexcel would show them as empty."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(name, sum(part.file_size for part in archive.infolist()), limit, "unpacks to")
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is an archive, but not an xlsx workbook. {FORMS}")
        # Reading to the stated size fails the checksum of a part that is larger than it claims.
        parts = {
            part.filename: archive.open(part).read(part.file_size + 1)
            for part in archive.infolist()
        }
    if not any(b' t="e"' in xml for xml in parts.values()):
        return data
    mended = io.BytesIO()
    with zipfile.ZipFile(mended, "w") as archive:
        for path, xml in parts.items():
            archive.writestr(path, re.sub(rb' t="e"(?=[^<>]{0,99}>)', b' t="str"', xml))
    return mended.getvalue()


@contextmanager
def _scanned(source: Columnar, name: str) -> Iterator[pl.LazyFrame]:
    if isinstance(source, pl.LazyFrame):
        yield source
        return
    try:
        yield pl.scan_parquet(io.BytesIO(source))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Export it again.") from error


def outline(source: Columnar, name: str) -> list[pl.DataFrame]:
    """A column of the columns' names, and the number of rows."""
    with _scanned(source, name) as frame:
        names = pl.DataFrame({"name": frame.collect_schema().names()})
        return [names, frame.select(pl.len()).collect()]


def first_rows(source: Columnar, name: str, *, count: int) -> list[pl.DataFrame]:
    """As text."""
    with _scanned(source, name) as frame:
        return [
            pl.DataFrame([_spelled(each).fill_null("") for each in frame.head(count).collect()])
        ]


def columns(
    source: Columnar, name: str, *, positions: dict[str, int], optional: list[str]
) -> list[pl.DataFrame]:
    """The column of each role, and a sample of all. Lists and the like become text in an optional
    role, and are refused in another."""
    with _scanned(source, name) as frame:
        cells = frame.select(pl.nth(at).alias(role) for role, at in positions.items()).collect()
        cells = cells.with_columns(
            _spelled(cells[role]) for role in optional if not is_simple(cells[role].dtype)
        )
        check_simple(name, cells, frame.collect_schema().names(), positions)
        return [cells, sample_of(frame)]


def on_rows(
    _: bytes, name: str, *, path: str, start: int, height: int, then: str, **options: Any
) -> list[pl.DataFrame]:
    """The step of that name, on some rows of a Parquet file."""
    steps: list[Callable[..., list[pl.DataFrame]]] = [outline, first_rows, columns]
    rows = pl.scan_parquet(path, glob=False, hive_partitioning=False).slice(start, height)
    return next(step for step in steps if step.__name__ == then)(rows, name, **options)


def check_simple(
    name: str, cells: pl.DataFrame, header: list[str], positions: dict[str, int]
) -> None:
    for role, kind in cells.schema.items():
        if not is_simple(kind):
            raise InputError(
                f"{name}: {quoted(header[positions[role]])} holds {kind.base_type()} values. "
                "Make them numbers, dates or text."
            )


def _spelled(values: pl.Series) -> pl.Series:
    texts = [None if cell is None else str(cell) for cell in values.to_list()]
    return pl.Series(values.name, texts, pl.String)
