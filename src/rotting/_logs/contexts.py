"""A log's context, from a column of JSON or from a column for each field."""

import ast
import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from rotting._curves import Floats
from rotting._errors import InputError, quoted
from rotting._kernels.people.context import (
    LARGEST_NUMBER,
    LONGEST_TEXT,
    MOST_FIELDS,
    NUMBER,
    VALUE,
    Context,
    Value,
    check_context,
    context_row,
    encode_context,
    values_of,
)
from rotting._logs.cells import named
from rotting._logs.columns import FIELD
from rotting._tables import Table, as_text, read_numbers

# A field becomes two columns, since JSON may give it text in one row and a number in the next.
TEXT, AMOUNT = "text ", "number "
_ITEM = "\x01"  # Between a list's name and an item's number. It sorts before any other character.
# A zero in front marks a code, such as a postcode.
_NUMBER = r"^[-+−(]?(?:[1-9.,]|0$|0[.,])[\d.,'’ ]*(?:[eE][-+]?\d+)?[-)]?$"
_LONGEST_JSON = 100_000
_MOST_NAMES = 256
# So many rows must agree before a column is taken to give the reward away, or to be an id.
_ENOUGH_ROWS = 30


class Field(NamedTuple):
    """One field, by row. A row that lacks it is null in both."""

    name: str
    text: pl.Series
    number: pl.Series


def read_fields(table: Table, rows: pl.DataFrame, *, guessed: bool) -> list[pl.Series]:
    """Where nobody named the columns, those that cannot be context are left out with a note."""
    columns = _from_json(table, rows) if "context" in rows.columns else {}
    left_out = []
    for role in (role for role in rows.columns if role.startswith(FIELD)):
        values, name = _typed(table, rows, role), role.removeprefix(FIELD)[:LONGEST_TEXT]
        is_text = values.dtype == pl.String
        unfit = rows.filter(
            values.str.len_chars() > LONGEST_TEXT if is_text else values.abs() > LARGEST_NUMBER
        )
        if guessed and (why := "too long" if unfit.height else _why_not(values, rows)):
            left_out.append(f"{quoted(name)} ({why})")
        elif values.null_count() < len(values):
            table.refuse(unfit, role, "is too long for a context. Leave that column out.")
            columns[(TEXT if is_text else AMOUNT) + name] = values
    if left_out:
        table.note(f"Not taken as context: {', '.join(left_out)}.")
    return [values.alias(name) for name, values in columns.items()]


def _typed(table: Table, rows: pl.DataFrame, role: str) -> pl.Series:
    """As a live call would give it. A file's cells are all text, so their type is worked out."""
    if rows[role].dtype.is_numeric():
        return rows[role].cast(pl.Float64).fill_nan(None)
    text = as_text(rows[role])
    distinct = text.unique().drop_nulls()
    if not table.separator and table.form != "workbook":
        return text
    if distinct.str.to_lowercase().is_in(["true", "false"]).all():
        return text.str.to_lowercase()
    if set(distinct.head(3)) in ({"t"}, {"t", "f"}):  # As PostgreSQL writes them.
        return text.replace({"t": "true", "f": "false"})
    if named(distinct).str.contains(_NUMBER).all():
        try:
            return read_numbers(table, rows.with_columns(named(text)), [role])[role]
        except InputError:
            return text
    return text


def _why_not(values: pl.Series, rows: pl.DataFrame) -> str:
    frame = pl.DataFrame({"value": values, "arm": rows["arm"], "paid": rows["reward"] > 0})
    value, paid, distinct = pl.col("value"), pl.col("paid"), values.n_unique()
    is_text = values.dtype == pl.String
    if is_text and values.null_count() < len(values) and values.str.contains(r"^[\[{]").all():
        return "it is nested"
    for kind in (value.is_null(), value if is_text else value != 0):
        groups = frame.group_by(kind).agg(is_telling=(pl.len() >= _ENOUGH_ROWS) & paid.all())
        if groups["is_telling"].any() and frame["paid"].sum() < 0.5 * frame.height:
            return "it gives the reward away"
    if frame.height >= _ENOUGH_ROWS:
        if is_text and distinct > 0.5 * frame.height:
            return "nearly every row has its own value"
        if distinct > 1 and frame.n_unique(["value", "arm"]) == frame["arm"].n_unique():
            return "it describes the arm"
    return ""


def _from_json(table: Table, rows: pl.DataFrame) -> dict[str, pl.Series]:
    cells = rows["context"].cast(pl.String).str.strip_chars().replace("", None)
    distinct = cells.unique(maintain_order=True).drop_nulls()
    found: dict[str, tuple[list[int], list[str | float]]] = {}
    for at, cell in enumerate(distinct):
        try:
            context = _parsed(cell)
        except InputError as error:
            raise table.error(
                rows.filter(cells == cell), "context", f"is refused. {error}"
            ) from None
        for name, value in _flattened(context):
            is_text = isinstance(value, str | bool)
            places, values = found.setdefault((TEXT if is_text else AMOUNT) + name, ([], []))
            places.append(at)
            values.append(str(value).lower() if isinstance(value, bool) else value)
        if len(found) > _MOST_NAMES:
            raise InputError(
                f"{table.source}: the contexts have over {_MOST_NAMES} different fields, which is "
                "the limit. Give an id as a field's value, not as its name."
            )
    position = cells.replace_strict(distinct, range(len(distinct)), default=None).cast(pl.UInt32)
    columns = {}
    for name, (places, values) in found.items():
        kind = pl.String if name.startswith(TEXT) else pl.Float64
        column = pl.repeat(None, len(distinct), dtype=kind, eager=True)
        columns[name] = column.scatter(places, pl.Series(values, dtype=kind)).gather(position)
    return columns


def _flattened(context: Context) -> Iterator[tuple[str, Value]]:
    """Each item of a list gets a column of its own."""
    for name, value in context.items():
        for at, each in enumerate(values_of(value)):
            yield f"{name}{_ITEM}{at:02}" if at else name, each


def _parsed(cell: str) -> Context:
    """JSON, or a dict as pandas saves one."""
    for parse in (json.loads, ast.literal_eval) if len(cell) <= _LONGEST_JSON else ():
        try:
            context = parse(cell)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return check_context({} if context is None else context)
    raise InputError('Give a JSON object, such as {"device": "phone"}.')


def fields_of(rows: pl.DataFrame) -> list[Field]:
    """In the order of their names, as `encode_context` has them."""
    names = {name.partition(" ")[2] for name in rows.columns if name.startswith((TEXT, AMOUNT))}

    def column(name: str, kind: type[pl.DataType]) -> pl.Series:
        absent = name not in rows.columns
        return pl.repeat(None, rows.height, dtype=kind, eager=True) if absent else rows[name]

    fields = [
        Field(
            name.partition(_ITEM)[0],
            column(TEXT + name, pl.String),
            column(AMOUNT + name, pl.Float64),
        )
        for name in sorted(names)
    ]
    if len(fields) > MOST_FIELDS:
        given = pl.DataFrame(
            [
                (f.text.is_not_null() | f.number.is_not_null()).alias(str(at))
                for at, f in enumerate(fields)
            ]
        )
        if (given.sum_horizontal() > MOST_FIELDS).any():
            raise InputError(
                f"The table has {len(fields)} columns of context, and the limit is {MOST_FIELDS}. "
                "Name those that may bear on which arm is best with --context-column."
            )
    return fields


def encode_fields(fields: list[Field], start: int, end: int) -> Floats:
    """[row, field]: each row as `encode_context` gives it, and then zeros."""
    encoded = np.zeros((end - start, min(len(fields), MOST_FIELDS), 3))
    filled = np.zeros(end - start, np.int64)
    for name, text, number in fields:
        text, number = text[start:end], number[start:end]
        distinct = text.unique().drop_nulls()
        keys = np.frombuffer(b"".join([context_row(name, each) for each in distinct]))[VALUE::3]
        key = text.replace_strict(distinct, keys, default=0.0, return_dtype=pl.Float64).to_numpy()
        given = np.flatnonzero(text.is_not_null() | number.is_not_null())
        encoded[given, filled[given]] = encode_context({name: 0.0})
        encoded[given, filled[given], VALUE] = key[given]
        encoded[given, filled[given], NUMBER] = number.fill_null(0.0).to_numpy()[given]
        filled[given] += 1
    return encoded
