"""A log's cells as times, names, rewards and flags."""

from datetime import UTC, datetime

import polars as pl

from rotting._errors import InputError, quoted
from rotting._tables import Table, as_text, plain, read_numbers, read_times, whole_lines
from rotting._tables.times import from_number
from rotting._words import counted

# Days that are only numbered count from here: long ago, so that nobody's doses or caps feel them.
DAY_ZERO = datetime(1980, 1, 7, tzinfo=UTC)
_LAST_DAY, _LAST_DAY_UNNAMED = 9_999, 1_000
_NO_NAME = r"(?i)^(?:null|none|nan|nat|n/a|<na>|\\N|undefined|\(not set\))$"
_LIKE_A_TIME = r"\d:\d\d|^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b|\d [A-Za-z]{3,9},? \d{4}|\d, \d{4}$"
YES = "^(yes|y|true|t|x|on|ja|j|wahr|oui|vrai|si|sim|verdadero|vero|waar)$"
_NO = "^(0+|no|n|false|f|off|na|nein|falsch|non|faux|nao|falso|nee|onwaar)$"
_TICKS = {"✓": "yes", "✔": "yes"}
# A dash, an empty list, a link, or what a database writes for "never".
_SAYS_NOTHING = r"^([-–—.]+|\[\]|\{\})$|://|^(0000|0001|1900|1970)-0[01]-0[01]|^9999-"
_SHORTEST_TIME = 5
_LONGEST_WAIT = 400  # In days, for a number to be the time of a response.


def tidy_rows(table: Table, order: str | None) -> pl.DataFrame:
    """The table's rows with their times, and with persons and arms as text."""
    rows = whole_lines(table, table.cells)
    if "arm" not in rows.columns:
        rows = rows.with_columns(arm=pl.lit(None, pl.String))
    rows = rows.with_columns(
        as_text(rows[role])
        for role in ("time", "person", "arm", "reward", "place", "event")
        if role in ("person", "arm") or rows.schema.get(role) == pl.String
    )
    rows = _without_asides(table, rows.with_columns(named(rows["person"])))
    times = _numbered_days(table, rows["time"])
    times = read_times(table, rows, "time", order) if times is None else times
    table.refuse(
        rows.filter(times.is_null()), "time", "is not a time. Write it as in 2026-03-31 14:05."
    )
    refuse_rounded_ids(table, rows)
    return rows.with_columns(times)


def refuse_rounded_ids(table: Table, rows: pl.DataFrame) -> None:
    table.refuse(
        rows.filter(pl.col("person").str.contains(r"^\d[.,]\d+[eE]\+\d\d$")),
        "person",
        "is an id that a spreadsheet has rounded. Export it again, with the ids as text.",
    )


def named(text: pl.Series) -> pl.Series:
    """Null where a cell says that it is empty."""
    return text.set(text.str.contains(_NO_NAME).fill_null(False), None)


def _without_asides(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Without empty rows, repeated headers, and notes or totals that name no person and no arm."""
    if rows["time"].dtype == pl.String:
        same = (pl.col(role) == table.headers[role] for role in ("time", "person"))
        rows = rows.filter(~pl.all_horizontal(same).fill_null(False))
    names = pl.selectors.by_name("person", "arm", "send", require_all=False)
    is_aside = pl.all_horizontal(names.cast(pl.String).fill_null("") == "")
    values = pl.selectors.by_name("time", "reward", require_all=False)
    asides = rows.filter(is_aside & pl.any_horizontal(values.is_not_null()))
    if asides.height:
        what = counted(asides.height, "row")
        table.note(f"Left out {what} with no person and no arm ({table.places(asides)}).")
    return rows.filter(~is_aside)


def _numbered_days(table: Table, cells: pl.Series) -> pl.Series | None:
    if cells.dtype.is_temporal() or cells.head(1).cast(pl.Float64, strict=False).null_count():
        return None
    days, says_so = cells.cast(pl.Float64, strict=False), "day" in plain(table.headers["time"])
    fits = days.is_between(0, _LAST_DAY if says_so else _LAST_DAY_UNNAMED)
    if cells.is_empty() or not (fits & (says_so | (days % 1 == 0))).all():
        return None
    table.note(
        f"Took {quoted(table.headers['time'])} for days that are numbered. The log has no dates.",
        doubtful=not says_so,
    )
    since = (days * 86_400e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    return pl.select(time=pl.lit(DAY_ZERO) + since).to_series()


def read_amounts(table: Table, rows: pl.DataFrame, role: str) -> pl.Series:
    """A number, true or false, or the time of a response, which counts as 1. Empty is 0."""
    cells = rows[role]
    if cells.dtype.is_temporal():
        return cells.is_not_null().cast(pl.Float64)
    if cells.dtype == pl.String:
        cells = as_text(cells)
    if (is_time := _are_times(table, rows.with_columns(cells), role)) is not None:
        table.note(f"Read a time under {quoted(table.headers[role])} as yes, and none as no.")
        return is_time.cast(pl.Float64).alias(role)
    return read_numbers(table, rows.with_columns(cells), [role])[role].fill_null(0.0)


def _are_times(table: Table, rows: pl.DataFrame, role: str) -> pl.Series | None:
    """Which cells hold a time, if most do that hold anything."""
    if rows[role].dtype == pl.Boolean:
        return None
    text = named(as_text(rows[role]))
    given = ~text.is_in(["0", "0.0", "-", "false", "FALSE", "f"]).fill_null(True)
    text, rows = text.filter(given), rows.filter(given)
    if not (text.str.len_bytes() >= _SHORTEST_TIME).any():
        return None
    # A spreadsheet may have grouped the digits of a Unix time.
    digits = text.str.normalize("NFKC")
    is_grouped = digits.str.contains(r"^\d{1,3}(?:\D\d{3}){3,}$")
    digits = digits.zip_with(~is_grouped, digits.str.replace_all(r"\D", ""))
    waited = (from_number(digits) - rows["time"]).dt.total_days().abs()
    is_time = digits.str.contains(_LIKE_A_TIME) | (waited <= _LONGEST_WAIT).fill_null(False)
    if 2 * is_time.sum() <= len(is_time):
        return None
    problem = "is not the time of a response, as the others are. Mend it, or leave it empty."
    table.refuse(rows.filter(~is_time), role, problem)
    return given


def as_words(cells: pl.Series) -> pl.Series:
    """Each cell's letters and digits, in lower case and without accents, or else null."""
    text = named(as_text(cells))
    distinct = text.unique().drop_nulls()
    words = distinct.set(distinct.str.contains(_SAYS_NOTHING), None).replace(_TICKS)
    words = words.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[^\p{L}\d]", "")
    return text.replace(distinct, words)


def read_flags(
    table: Table, rows: pl.DataFrame, role: str, yes: str = YES, no: str = _NO
) -> pl.Series:
    """Yes, a time or a number other than 0 is true. `yes` and `no` match further words."""
    words = as_words(rows[role])
    is_yes = words.str.contains(f"{YES}|{yes}|[1-9]").fill_null(False)
    is_no = words.str.contains(f"{_NO}|{no}").fill_null(True)
    problem = "is neither yes nor no. Write one of those, or drop the column."
    table.refuse(rows.filter(~is_yes & ~is_no), role, problem)
    return (is_yes & ~is_no).alias(role)


def read_failures(table: Table, rows: pl.DataFrame) -> pl.Series:
    """All false without such a column. Unlike opt-outs, one that is unclear can be done without."""
    if "failed" in rows.columns:
        try:
            return read_flags(table, rows, "failed")
        except InputError as error:
            table.note(f"Ignored a column that cannot be read. {error}", doubtful=True)
    return pl.repeat(False, rows.height, eager=True).alias("failed")
