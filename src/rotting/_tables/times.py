"""Instants, for logs in which nearly every row has a time of its own."""

import re
from datetime import timedelta

import polars as pl

from rotting._tables.days import CLOCK, YEARS, read_days
from rotting._tables.table import Table, as_text

_UTC = pl.Datetime("us", "UTC")
_ISO = ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f")
_PARTS = (
    r"(?i)(?:T|\s)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?<half>[ap])\.? ?m\b\.?)?\s*[(\[]?(?-i:(?<zone>[A-Z]{1,5}\b|utc|gmt|z\b))?\s*"
    r"(?:(?<sign>[+-])(?<hours>\d\d?)(?::?(?<minutes>\d\d))?)?"
)
_PLACE = r"[(\[]?\b([A-Z][A-Za-z]+(?:/[A-Z][\w+-]+)+)[)\]]?"
# Hours east of UTC. CST, IST and BST have other meanings too.
_HOURS = {
    name: hours
    for hours, names in {
        -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT CST", -5: "CDT EST COT",
        -4: "EDT AST", -3.5: "NST", -3: "ADT BRT ART", -2.5: "NDT", 0: "Z UT UTC GMT WET",
        1: "BST WEST CET MEZ WAT", 2: "CEST MESZ EET SAST CAT", 3: "EEST MSK EAT TRT", 4: "GST",
        5: "PKT", 5.5: "IST", 7: "ICT WIB", 8: "SGT HKT AWST MYT PHT", 9: "JST KST", 9.5: "ACST",
        10: "AEST", 10.5: "ACDT", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
_AMBIGUOUS = {"CST": "US Central", "IST": "India", "AST": "Atlantic"}
_REGIONS = {
    "PT": "America/Los_Angeles",
    "MT": "America/Denver",
    "CT": "America/Chicago",
    "ET": "America/New_York",
}


def read_times(table: Table, rows: pl.DataFrame, role: str, order: str | None) -> pl.Series:
    """A column of `rows` in UTC, null where a cell holds no time.

    A time without an offset or a zone is in the header's zone, as in "Sent (PST)", or else in UTC.
    """
    values = rows[role]
    if zone := _zone_of(table.headers[role]):
        text = as_text(values)
        is_bare = text.str.contains(r"(?i):\d\d(?:[.,]\d+)?\s*(?:[ap]m)?$")
        values = text.zip_with(~is_bare.fill_null(False), text + f" {zone}")
    if values.dtype.is_temporal():
        times = values.cast(_UTC)
    else:
        text = as_text(values)
        times = pl.repeat(None, text.len(), dtype=_UTC, eager=True)
        # Each way is tried only on what the quicker ones before it left.
        for form in _ISO:
            left = text.set(times.is_not_null(), None)
            times = times.fill_null(left.str.to_datetime(form, strict=False).cast(_UTC))
        times = times.fill_null(from_number(text.set(times.is_not_null(), None)))
        left = text.set(times.is_not_null(), None)
        if left.null_count() < left.len():
            times = times.fill_null(_spelled(table, rows.with_columns(left), role, order))
    is_likely = times.dt.year().is_between(YEARS[0], YEARS[-1]).fill_null(False)
    return times.set(~is_likely, None).alias(role)


def _zone_of(header: str) -> str | None:
    named = re.search(r"\(([\w/+-]+)\)$", header)
    zone = named[1] if named else ""
    return zone if _HOURS.get(zone) or zone in _REGIONS or re.fullmatch(_PLACE, zone) else None


def from_number(text: pl.Series) -> pl.Series:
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
    text = rows[role].str.replace(_PLACE, "")
    parts = text.str.extract_groups(_PARTS).struct.unnest()
    dates = rows.with_columns(text.str.replace(CLOCK, " ").str.strip_chars())
    # An offset outranks a zone's name.
    named = pl.coalesce(rows[role].str.extract(_PLACE), pl.col("zone").str.to_uppercase())
    zones = parts.select(pl.when(pl.col("sign").is_null()).then(named)).to_series()

    def number(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    of_twelve = number("hour") % 12 + 12 * (half == "p")
    hour = pl.when(half.is_null()).then(number("hour")).otherwise(of_twelve)
    offset = (60 * number("hours") + number("minutes")) * (1 - 2 * pl.col("sign").eq_missing("-"))
    seconds = 60 * (60 * hour + number("minute") - offset) + number("second")
    is_clock = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
    since_midnight = pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
    times = (
        parts.with_columns(day=read_days(table, dates, role, order))
        .select(pl.when(is_clock).then(pl.col("day").cast(_UTC) + since_midnight))
        .to_series()
    )
    for zone in zones.filter(times.is_not_null()).unique(maintain_order=True).drop_nulls():
        at = (zones == zone).arg_true()
        if (in_utc := _from_zone(times.gather(at), zone)) is None:
            problem = "has an unknown time zone. Write an offset, as in 14:05 +01:00."
            raise table.error(rows[at], role, problem)
        if zone in _AMBIGUOUS:
            table.note(f"Took {zone} for {_AMBIGUOUS[zone]} Standard Time.", doubtful=True)
        times = times.scatter(at, in_utc)
    return times


def _from_zone(clocks: pl.Series, zone: str) -> pl.Series | None:
    if zone in _HOURS:
        return clocks - timedelta(hours=_HOURS[zone])

    def placed(clocks: pl.Series) -> pl.Series:
        local = _REGIONS.get(zone, zone)
        return clocks.dt.replace_time_zone(local, ambiguous="earliest", non_existent="null")

    try:
        # An hour that the change to summer time skips is read as the next.
        local = placed(clocks).fill_null(placed(clocks + timedelta(hours=1)))
    except pl.exceptions.ComputeError:
        return None
    return local.dt.convert_time_zone("UTC")
