"""From a file or a frame to tables: finds the header, and keeps only the columns that are used."""

import csv
import io
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, Protocol

import charset_normalizer
import polars as pl

from rotting._errors import InputError, import_extra, quoted
from rotting._tables import folders, unpacking
from rotting._tables.isolation import Step, Unpacker
from rotting._tables.json_rows import STARTS_AS_JSON, JsonRows
from rotting._tables.notes import ChoiceError, Question
from rotting._tables.table import Table
from rotting._tables.unpacking import FORMS, SAMPLE_COLUMNS, SAMPLE_ROWS, SMALLER, check_size
from rotting._words import counted

MAX_BYTES = 500_000_000
MAX_ROWS = 10_000_000
_HEADER_WITHIN = 100
_LONGEST_LINE = 1_000_000
_BATCH = 2_000
_WHICH_ENCODING = Question(
    "encoding",
    ("utf-8", "utf-16", "utf-16-le", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030", "cp949"),
)
FirstRows = Callable[[], Sequence[Sequence[str]]]


class Layout(Protocol):
    """What a caller knows about the tables that it reads."""

    def known(self, row: Sequence[str], /) -> int:
        """How many of these cells name columns that it uses."""

    def find(self, source: str, header: Sequence[str], below: FirstRows, /) -> dict[str, int]:
        """The position of each column to keep, by its role. Refuses a header that lacks one,
        and may then propose columns from the rows `below` it."""

    def optional(self, role: str, /) -> bool:
        """Whether lists and the like become text in this column, rather than a refusal."""


def open_tables(
    sources: Any,
    layout: Layout,
    *,
    encoding: str | None = None,
    most_bytes: int | None = None,
    most_rows: int | None = None,
) -> list[Table]:
    """The tables of a file, a folder of parts, a file object or a frame, or of a list of these."""
    with Unpacker(most_bytes or MAX_BYTES) as unpacker:
        return [
            table
            for source in listed_sources(sources)
            for table in open_one(source, layout, encoding, most_rows or MAX_ROWS, unpacker)
        ]


def listed_sources(sources: Any) -> list[Any]:
    is_one = isinstance(sources, str | bytes | dict | pl.LazyFrame) or any(
        hasattr(sources, name) for name in ("columns", "read")
    )
    each = [sources] if is_one or not isinstance(sources, Iterable) else list(sources)
    if not each:
        raise InputError("There is nothing to read. Give at least one file.")
    return each


def open_one(
    source: Any, layout: Layout, encoding: str | None, most_rows: int, unpacker: Unpacker
) -> list[Table]:
    limit = unpacker.limit
    is_path = isinstance(source, str | os.PathLike)
    if not is_path and (not callable(getattr(source, "read", None))):
        return [_from_columns(to_polars(source).lazy(), "the frame", layout, most_rows, unpacker)]
    name = str(source if is_path else getattr(source, "name", None) or "the file")
    name = name if name.isprintable() else quoted(name, 200)
    try:
        if is_path and (folder := Path(source).expanduser()).is_dir():
            return _from_folder(folder, name, layout, encoding, most_rows, unpacker)
        data = _bytes_at(Path(source).expanduser(), name, limit) if is_path else _all(source, limit)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"Cannot read {name}: {cause}. {FORMS}") from error
    if isinstance(data, str):
        data, encoding = data.encode(errors="replace"), "utf-8"
    check_size(name, len(data), limit)
    if data.startswith(b"\x1f\x8b"):
        data = unpacker.gunzip(data, name)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")):
            raise InputError(f"{name} holds a workbook or a Parquet file. Unpack it first.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _from_workbook(data, name, layout, unpacker)
    if data.startswith(b"PAR1"):
        return [_from_columns(data, name, layout, most_rows, unpacker)]
    if data.startswith((b"\x1f\x8b", b"%PDF", b"\x89PNG", b"\xff\xd8\xff")):
        raise InputError(f"{name} is an archive, a PDF or a picture. {FORMS}")
    if data.startswith(b"Obj\x01"):
        raise InputError(f"{name} is an Avro file. Save it as Parquet, CSV or JSON Lines.")
    _check_rows(name, max(data.count(b"\n"), data.count(b"\r")) - _HEADER_WITHIN, most_rows)
    return [from_text(data, name, layout, encoding, most_rows)]


def _from_folder(
    folder: Path,
    name: str,
    layout: Layout,
    encoding: str | None,
    most_rows: int,
    unpacker: Unpacker,
) -> list[Table]:
    """The limits are on all its parts together."""
    sizes = {path: path.stat().st_size for path in folders.parts_in(folder, name)}
    check_size(name, sum(sizes.values()), unpacker.limit)
    parts, rows = [], 0
    for path in filter(sizes.get, sizes):
        partition = folders.Partition(layout, path.relative_to(folder).parent)
        for table in open_one(path, partition, encoding, most_rows, unpacker):
            parts.append(partition.completed(table))
            _check_rows(name, rows := rows + table.cells.height, most_rows)
    if not parts:
        raise InputError(f"{name} is empty. Export it again.")
    return folders.joined(parts, name)


def _bytes_at(path: Path, name: str, limit: int) -> Any:
    check_size(name, path.stat().st_size, limit)
    with path.open("rb") as file:
        return file.read() if path.is_file() else _all(file, limit)


def _all(file: Any, limit: int) -> Any:
    """A stream has no size until it is read, so this stops just past the limit."""
    parts = [file.read(2**20)]
    size = len(parts[0])
    while parts[-1] and size <= limit:
        parts.append(file.read(2**20))
        size += len(parts[-1])
    return parts[0][:0].join(parts)


def _check_rows(name: str, rows: int, limit: int) -> None:
    if rows > limit:
        raise InputError(f"{name} is over the limit of {limit:,} rows. {SMALLER}")


def _likeness(row: Sequence[str], layout: Layout) -> tuple[int, int]:
    """How much a row looks like the header. Where no names are known, the fullest row is it."""
    known = layout.known(row)
    return (known, 0) if known > 1 else (0, sum(1 for cell in row if cell.strip()))


def _positions(
    name: str, header: Sequence[str], layout: Layout, below: FirstRows
) -> dict[str, int]:
    if not any(cell.strip() for cell in header):
        raise InputError(f"{name} is empty. Export it again.")
    return layout.find(name, header, below) | {"lead": 0}


def from_text(
    data: bytes, name: str, layout: Layout, encoding: str | None, most_rows: int
) -> Table:
    if encoding is None:
        likely = ["utf_8", "utf_16", "cp1252"]
        # No threshold: short names full of accents look like noise to the library.
        fitting = charset_normalizer.from_bytes(data, cp_isolation=likely, threshold=math.inf)
        if not fitting:
            cause = f"{name} is not text in a usual encoding."
            raise ChoiceError(cause, "Name it with --encoding.", _WHICH_ENCODING)
        encoding = min((each.encoding for each in fitting), key=likely.index).replace("_", "-")
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    except LookupError as error:
        raise InputError(
            f"Unknown encoding {quoted(encoding)}. Try utf-8, utf-16, cp1251 or shift_jis."
        ) from error
    try:
        is_json = STARTS_AS_JSON.match(stream.read(1000).lstrip("\ufeff"))
        stream.seek(0)
        if is_json:
            return _from_json(JsonRows(stream, name, most_rows), name, layout, most_rows)
        table = _split(stream, name, layout, ends_whole=data.rstrip(b"\0").endswith((b"\n", b"\r")))
    except UnicodeError as error:
        raise ChoiceError(
            f"{name} is not {encoding} text.", "Name its encoding with --encoding.", _WHICH_ENCODING
        ) from error
    table.form = encoding
    return table


def _split(stream: io.TextIOBase, name: str, layout: Layout, ends_whole: bool) -> Table:
    top = stream.read(csv.field_size_limit()).lstrip("\ufeff")
    if top.count("\0") > len(top) / 3:
        raise UnicodeError
    candidates = []
    for separator in ",;\t|":
        rows = csv.reader(io.StringIO(top, newline=""), delimiter=separator, skipinitialspace=True)
        candidates += [
            (row, separator, rows.line_num) for row in itertools.islice(rows, _HEADER_WITHIN)
        ]
    header, separator, above = max(
        candidates, key=lambda each: _likeness(each[0], layout), default=([], ",", 0)
    )
    split = [(row, line) for row, each, line in candidates if each == separator]
    found = _positions(name, header, layout, lambda: [row for row, line in split if line > above])
    titles = [" ".join(row) for row, line in split if line < above]

    stream.seek(0)
    lines = itertools.islice(iter(partial(stream.readline, _LONGEST_LINE), ""), above, None)
    # The standard reader, since polars takes the quote in 5" banner for the start of a field.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    pick, width = itemgetter(*found.values()), len(header)
    schema = dict.fromkeys(found, pl.String)
    numbers, short = [above], []
    sampled = [str(at) for at in range(min(width, SAMPLE_COLUMNS))]
    first_rows: list[list[str]] = []

    def records() -> Iterator[tuple[str, ...]]:
        for row in reader:
            numbers.append(above + reader.line_num)
            if len(row) < width:
                short.append(numbers[-1])
                row += [""] * (width - len(row))
            elif len(row) > width and any(cell.strip() for cell in row[width:]):
                raise InputError(
                    f"{name}, line {numbers[-1]}: {len(row)} cells under a header of {width}. "
                    f"Put quotes around names and numbers that hold {quoted(separator)}."
                )
            if len(first_rows) < SAMPLE_ROWS:
                first_rows.append(row[: len(sampled)])
            yield pick(row)

    parts, picked = [pl.DataFrame(schema=schema)], records()
    try:
        while batch := list(itertools.islice(picked, _BATCH)):
            parts.append(pl.DataFrame(list(zip(*batch, strict=True)), schema, orient="col"))
    except csv.Error as error:
        raise InputError(
            f"{name}, line {numbers[-1] + 1}: a quote is out of place or never closed ({error}). "
            "Mend that line, or export the report again."
        ) from error
    cells = pl.concat(parts).with_columns(line=pl.Series(numbers[1:], dtype=pl.Int64))
    is_short = pl.col("line").is_in(short)
    is_cut = is_short & (pl.col("line") == numbers[-1]) & pl.lit(not ends_whole)
    cells = cells.with_columns(short=is_short, cut=is_cut)
    sample = pl.DataFrame(first_rows, dict.fromkeys(sampled, pl.String), orient="row")
    sample = sample.with_columns(cells["line"].head(sample.height))
    return Table(
        name, cells, header, found, sample, separator=separator, titles=titles, header_line=above
    )


def _from_json(rows: JsonRows, name: str, layout: Layout, most_rows: int) -> Table:
    _check_rows(name, rows.count, most_rows)
    header = rows.header
    first = [rows.column(field, SAMPLE_ROWS).alias(str(at)) for at, field in enumerate(header)]
    sample = pl.DataFrame(first)
    below = sample.head(_HEADER_WITHIN).cast(pl.String).fill_null("")
    found = _positions(name, header, layout, below.rows)
    del found["lead"]
    cells = pl.DataFrame({role: rows.column(header[at], most_rows) for role, at in found.items()})
    table = typed_table(name, cells, header, found)
    table.sample = sample[:, :SAMPLE_COLUMNS].with_columns(table.cells["line"].head(SAMPLE_ROWS))
    table.form = "JSON"
    if rows.cut_at:
        table.note(f"Left out line {rows.cut_at}, where the file breaks off.", doubtful=True)
    return table


def _from_workbook(data: bytes, name: str, layout: Layout, unpacker: Unpacker) -> list[Table]:
    tables, refusals, skipped = [], [], []
    names, *sheets = unpacker.run(unpacking.sheets, data, name, limit=unpacker.limit)
    for title, cells in zip(names["title"], sheets, strict=True):
        source = name if len(sheets) == 1 else f"{name}, sheet {quoted(title)}"
        top = [[cell or "" for cell in row] for row in cells.head(_HEADER_WITHIN).rows()]
        header = max(top, key=lambda row: _likeness(row, layout), default=[])
        above = top.index(header) if top else 0
        try:
            found = _positions(source, header, layout, top[above + 1 :].copy)
        except InputError as error:
            refusals.append((_likeness(header, layout), error))
            skipped.append(title)
            continue
        sample = unpacking.sample_of(cells.lazy()).slice(above + 1)
        cells = cells.select(pl.nth(at).alias(role) for role, at in found.items())
        cells = cells.with_columns(line=pl.int_range(1, pl.len() + 1))
        cells = cells.slice(above + 1)
        lines = [" ".join(row) for row in top[:above]]
        tables.append(Table(source, cells, header, found, sample, "workbook", titles=lines))
    if not tables:
        empty = ((0, 0), InputError(f"{name} is empty. Export it again."))
        raise max(refusals, key=itemgetter(0), default=empty)[1]
    if skipped:
        titles = ", ".join(map(quoted, skipped[:5]))
        tables[0].note(
            f"Left out {counted(len(skipped), 'sheet')} with no table to read: {titles}."
        )
    return tables


def _from_columns(
    source: unpacking.Columnar, name: str, layout: Layout, most_rows: int, unpacker: Unpacker
) -> Table:
    def run(step: Step, **options: Any) -> list[pl.DataFrame]:
        if isinstance(source, bytes):
            return unpacker.run(step, source, name, **options)
        return step(source, name, **options)

    return from_steps(run, name, layout, most_rows, "Parquet" if isinstance(source, bytes) else "")


def from_steps(run: Step, name: str, layout: Layout, most_rows: int, form: str) -> Table:
    """`run` takes one of the steps of `unpacking` and its options."""
    names, height = run(unpacking.outline)
    header = names["name"].to_list()
    found = _positions(
        name, header, layout, lambda: run(unpacking.first_rows, count=_HEADER_WITHIN)[0].rows()
    )
    _check_rows(name, height.item(), most_rows)
    del found["lead"]
    optional = [role for role in found if layout.optional(role)]
    cells, sample = run(unpacking.columns, positions=found, optional=optional)
    return replace(typed_table(name, cells, header, found), sample=sample, form=form)


def typed_table(name: str, cells: pl.DataFrame, header: list[str], found: dict[str, int]) -> Table:
    unpacking.check_simple(name, cells, header, found)
    cells = cells.with_columns(line=pl.int_range(1, pl.len() + 1))
    return Table(name, cells, header, found, sample=cells.select("line").clear())


def to_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise InputError(f"Cannot read a {type(frame).__name__}. Give a pandas or polars frame.")
    import_extra("pyarrow", extra="pandas", feature="Reading a pandas frame")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The frame has two columns named {quoted(twice)}. Drop or rename one.")
    # Arrow refuses a column of mixed objects, and gives a period as a bare number.
    as_text = [name for name, kind in frame.dtypes.items() if kind.kind == "O"]
    return pl.DataFrame(frame.astype(dict.fromkeys(as_text, "string")).rename(columns=str))
