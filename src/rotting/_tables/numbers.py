"""Counts and amounts, with any separators and currency signs."""

from collections.abc import Container, Sequence

import polars as pl

from rotting._errors import InputError
from rotting._tables.headers import plain
from rotting._tables.notes import Note
from rotting._tables.table import Table
from rotting._words import counted

NOTHING = r"^[-–—]*$"
_UNKNOWN = r"(?i)^(#?n/?a|nan|null|none|<na>|\\N)$"
CURRENCY_SIGN = r"(?:[A-Z]{0,3}\p{Sc}|[A-Z]{3}|kr\.?|zł|Kč|Fr\.|Ft|lei|Rs\.?|Rp|RM|円|元|원)"
_WORDS = dict.fromkeys(["true", "t", "yes", "y", "wahr"], "1")
_WORDS |= dict.fromkeys(["false", "f", "no", "n", "falsch"], "0")
_LARGEST = 1e12


def _as_number(text: pl.Expr, decimal: str, group: str) -> pl.Expr:
    # Groups of two are India's lakhs and crores.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}(?:[{decimal}]\d*)?"
    bare = rf"\d*(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?"
    digits = text.str.replace_all(group, "", literal=True).str.replace(decimal, ".", literal=True)
    fits = text.str.contains(rf"^[+-]?(?:{grouped}|{bare})$")
    return pl.when(fits).then(digits.cast(pl.Float64, strict=False))


def _readings(values: pl.Series) -> pl.DataFrame:
    """Each distinct cell as a number with a decimal `point`, and with a decimal `comma`."""
    text = pl.col("text")
    bare = (
        text.str.replace(r"^\[([^,]*)\]$", "$1")  # Pinterest writes a list of one.
        .str.replace(rf"^([-(]?)\s*{CURRENCY_SIGN}\s*|\s*{CURRENCY_SIGN}$", "$1")
        .str.replace(r"^\((.*)\)$|^−(.*)|^([\d.,]+)-$", "-$1$2$3")
        .str.replace_all(r"[ '’](\d{3})", "$1")
        .str.strip_prefix("'")
    )
    return (
        values.unique()
        .drop_nulls()
        .to_frame("cell")
        .with_columns(text=pl.col("cell").str.normalize("NFKC"))
        .with_columns(unknown=text.str.contains(_UNKNOWN))
        .with_columns(text=text.str.to_lowercase().replace_strict(_WORDS, default=bare))
        .with_columns(
            point=_as_number(text, ".", ","),
            comma=_as_number(text, ",", "."),
            blank=pl.col("unknown") | (text.str.contains(NOTHING) & ~_is_word(pl.col("cell"))),
        )
    )


def _is_word(cell: pl.Expr) -> pl.Expr:
    return cell.str.contains(r"^[A-Z]{3}$")


def _marks(readings: pl.DataFrame, *, whole: bool) -> set[str]:
    """The decimal marks that some cell of a column needs."""
    for fits in [pl.Expr.is_not_null] + [lambda number: (number % 1 == 0).fill_null(False)] * whole:
        point, comma = fits(pl.col("point")), fits(pl.col("comma"))
        needed = readings.select(point=(point & ~comma).any(), comma=(comma & ~point).any())
        if marks := {mark for mark in needed.columns if needed[mark][0]}:
            return marks
    return set()


def read_numbers(
    table: Table,
    rows: pl.DataFrame,
    roles: Sequence[str],
    *,
    counts: Container[str] = (),
    optional: Container[str] = (),
    lenient: Container[str] = (),
) -> pl.DataFrame:
    """`rows` with these columns as floats, null where a cell is empty.

    `counts` are whole, which may settle the decimal mark, and never negative. An `optional` column
    that cannot be read is dropped with a doubt. In a `lenient` one, words are as good as empty.
    """
    readings = {role: _readings(rows[role]) for role in roles if rows[role].dtype == pl.String}
    marks = {role: _marks(found, whole=role in counts) for role, found in readings.items()}
    in_file = set().union(*marks.values())

    def read(role: str) -> pl.Series:
        if role in readings:
            if role not in lenient:
                _check_words(table, rows, role, readings[role])
            own = marks[role] or in_file
            numbers = _settle(table, rows, role, readings[role], own, whole=role in counts)
        else:
            numbers = rows[role].cast(pl.String if rows[role].dtype.is_temporal() else pl.Float64)
            table.refuse(rows.filter(numbers.dtype == pl.String), role, "is not a number.")
            numbers = numbers.fill_nan(None)
        if in_millionths(table.headers[role]):
            numbers = numbers / 1e6
        table.refuse(rows.filter(numbers.abs() > _LARGEST), role, "is too large. Mend that cell.")
        if role in counts:
            table.refuse(rows.filter(numbers < 0), role, "is below zero. Mend that cell.")
        return numbers.alias(role)

    for role in roles:
        try:
            rows = rows.with_columns(read(role))
        except InputError as error:
            if role not in optional:
                raise
            table.notes.append(Note(f"Ignored a column that cannot be read. {error}", True))
            rows = rows.drop(role)
    return rows


def in_millionths(header: str) -> bool:
    """As APIs give money."""
    return plain(header).endswith(("micros", "micro", "microdollar"))


def _rows_where(
    rows: pl.DataFrame, role: str, readings: pl.DataFrame, condition: pl.Expr
) -> pl.DataFrame:
    return rows.filter(pl.col(role).is_in(readings.filter(condition)["cell"].implode()))


def _check_words(table: Table, rows: pl.DataFrame, role: str, readings: pl.DataFrame) -> None:
    is_unread = pl.col("point").is_null() & pl.col("comma").is_null() & ~pl.col("blank")
    problem = "is not a number. Mend that cell, or leave it empty for 0."
    table.refuse(_rows_where(rows, role, readings, is_unread), role, problem)
    if (unknown := _rows_where(rows, role, readings, pl.col("unknown"))).height:
        table.note(
            f"Read {counted(unknown.height, 'cell')} such as "
            f"{table.cell(unknown['line'][0], role)} under '{table.headers[role]}' as 0 "
            f"({table.places(unknown)}).",
            doubtful=True,
        )


def _settle(
    table: Table,
    rows: pl.DataFrame,
    role: str,
    readings: pl.DataFrame,
    marks: set[str],
    whole: bool,
) -> pl.Series:
    point, comma = pl.col("point"), pl.col("comma")
    if len(marks) == 1:
        chosen = pl.col(*marks)
    elif whole:
        chosen = pl.max_horizontal(point, comma)
    else:
        # A workbook's numbers arrive with a point, and a comma file's commas mark thousands.
        is_sure = pl.lit(table.form == "workbook") | (
            pl.lit(table.separator == ",") & (point > comma)
        )
        problem = (
            "could have a decimal mark or a thousands separator. "
            "Save that column with two decimals, or without separators."
        )
        is_unsure = (point != comma) & ~(is_sure & (not marks))
        table.refuse(_rows_where(rows, role, readings, is_unsure), role, problem)
        chosen = point
    numbers = readings.select(pl.coalesce(chosen, point, comma)).to_series()
    found = rows[role].replace_strict(readings["cell"], numbers, default=None)
    return found.cast(pl.Float64)
