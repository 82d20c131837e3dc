"""Instants, for logs in which nearly every row has a time of its own."""

import polars as pl

from rotting._tables.days import CLOCK, YEARS, read_days
from rotting._tables.table import Table, as_text

_UTC = pl.Datetime("us", "UTC")
_ISO = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f")
_PARTS = (
    r"(?i)(?:T|\s)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?<half>[ap])\.? ?m\b\.?)?\s*(?:[a-z]{1,5})?\s*"
    r"(?:(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?)?"
)


def read_times(table: Table, rows: pl.DataFrame, role: str, order: str | None) -> pl.Series:
    """A column of `rows` in UTC, null where a cell holds no time. No offset means UTC."""
    values = rows[role]
    if values.dtype.is_temporal():
        times = values.cast(_UTC)
    else:
        text = as_text(values)
        times = pl.repeat(None, text.len(), dtype=_UTC, eager=True)
        # Each way is tried only on what the quicker ones before it left.
        for form in _ISO:
            left = text.set(times.is_not_null(), None)
            times = times.fill_null(left.str.to_datetime(form, strict=False).cast(_UTC))
        times = times.fill_null(_from_number(text.set(times.is_not_null(), None)))
        left = text.set(times.is_not_null(), None)
        if left.null_count() < left.len():
            times = times.fill_null(_spelled(table, rows.with_columns(left), role, order))
    is_likely = times.dt.year().is_between(YEARS[0], YEARS[-1]).fill_null(False)
    return times.set(~is_likely, None).alias(role)


def _from_number(text: pl.Series) -> pl.Series:
    """Unix times in seconds to nanoseconds, and a spreadsheet's days since 1899."""
    number = pl.col("text").str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    seconds = pl.coalesce(
        *(
            pl.when((number / unit).is_between(1e9, 5e9)).then(number / unit)
            for unit in (1, 1e3, 1e6, 1e9)
        ),
        pl.when(number.is_between(1e4, 1e5)).then(((number - 25_569) * 86_400).round(3)),
    )
    return (
        text.to_frame("text").select((seconds * 1e6).round().cast(pl.Int64).cast(_UTC)).to_series()
    )


def _spelled(table: Table, rows: pl.DataFrame, role: str, order: str | None) -> pl.Series:
    dates = rows.with_columns(pl.col(role).str.replace(CLOCK, " ").str.strip_chars())
    parts = rows[role].str.extract_groups(_PARTS).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    of_twelve = number("hour") % 12 + 12 * (half == "p")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(of_twelve)
    offset = (60 * number("hours") + number("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = 60 * (60 * hour + number("minute") - offset) + number("second")
    is_clock = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
    since_midnight = pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
    return (
        parts.with_columns(day=read_days(table, dates, role, order))
        .select(pl.when(is_clock).then(pl.col("day").cast(_UTC) + since_midnight))
        .to_series()
    )
