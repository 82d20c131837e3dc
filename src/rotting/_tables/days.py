"""Days, however they are spelled. Each distinct spelling is parsed once."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, timedelta

import polars as pl

from rotting._errors import InputError, quoted
from rotting._tables.headers import plain
from rotting._tables.notes import Question
from rotting._tables.table import Table

_MONTHS = {
    name[:length]: number
    for number, names in enumerate(
        (
            "january januar janner enero janeiro janvier gennaio januari",
            "february februar febrero fevereiro fevrier febbraio februari",
            "march marz maerz mrz marzo marco mars maart mrt",
            "april abril avril aprile",
            "may mai mayo maio maggio mei",
            "june juni junio junho juin giugno",
            "july juli julio julho juillet luglio",
            "august agosto aout augustus",
            "september septiembre setiembre setembro septembre settembre",
            "october oktober octubre outubro octobre ottobre",
            "november noviembre novembro novembre",
            "december dezember diciembre dezembro decembre dicembre",
        ),
        start=1,
    )
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
CLOCK = (
    r"(?i)(?:T|,?\s+)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.? ?m\.?)?"
    r"\s*(?:[a-z]{1,5})?\s*(?:[+-]\d\d?(?::?\d\d)?)?\s*(?:[\[(][\w/ ]+[\])])?"  # The zone.
)
_WHICH_ORDER = Question("date_order", ("dmy", "mdy"))
_SERIAL_ZERO = date(1899, 12, 30)
YEARS = range(1995, 2100)
_MOST_SPELLINGS = 100_000
_LEAST_DAILY = 4  # Days in a row, for that to be no chance.
RANGE = r"\d{4}.*\d{4}|\d\s+(?:-|to)\s+\w|–|[a-z]\.? \d\d?-\d\d?,|^\d\d?\.?-\d\d?\.? \D"
_BETWEEN_DAYS = r"\s(?:-|to)\s|[–~～〜:：]"


def check_date_order(order: str | None) -> None:
    if order not in (None, *_WHICH_ORDER.choices):
        raise InputError(f"The date order must be dmy or mdy, not {quoted(order)}.")


def _date(year: int, month: int, day: int) -> date | None:
    year += 2000 if year < 100 else 0
    try:
        return date(year, month, day) if year in YEARS else None
    except (ValueError, OverflowError):
        return None


def _readings(text: str) -> tuple[date | None, date | None]:
    """The day if the day comes first, and if the month does. Most spellings have one reading."""
    text = unicodedata.normalize("NFKC", text[:80])
    digits = re.findall(r"[0-9]+", text)
    numbers = [int(part) for part in digits]
    words = [plain(word) for word in re.findall(r"[^\W\d]+", text)]
    # The last such word, since "mar" is also a Tuesday.
    month = next((_MONTHS[word] for word in reversed(words) if word in _MONTHS), None)
    day = None
    if re.fullmatch(r"[0-9]{5}([.,]\d+)?", text):
        day = _SERIAL_ZERO + timedelta(numbers[0])
        day = day if day.year in YEARS else None
    elif re.fullmatch(r"\d{8}", text) and numbers:
        day = _date(numbers[0] // 10_000, numbers[0] // 100 % 100, numbers[0] % 100)
    elif month and len(numbers) == 2:
        day_of_month, year = reversed(numbers) if len(digits[0]) == 4 else numbers
        day = _date(year, month, day_of_month)
    elif len(numbers) == 3 and len(digits[0]) == 4:
        day = _date(*numbers)
    elif len(numbers) == 3 and len(digits[2]) in (2, 4) and not (month and re.search(RANGE, text)):
        first, second, year = numbers
        return _date(year, second, first), _date(year, first, second)
    return day, day


def is_day(text: str) -> bool:
    """Whether a cell is written as a date. A bare serial number could be any count."""
    return any(_readings(re.sub(CLOCK, " ", text))) and not re.fullmatch(r"\d{5}([.,]\d+)?", text)


def days_in_titles(titles: Sequence[str]) -> list[date]:
    """The days that lines such as "1 June 2026 - 25 June 2026" name beyond doubt, in order."""
    parts = (part for title in titles for part in re.split(_BETWEEN_DAYS, re.sub(CLOCK, "", title)))
    readings = (set(filter(None, _readings(part))) for part in parts)
    return [each.pop() for each in readings if len(each) == 1]


def _without_clock(table: Table, text: pl.Series) -> pl.Series:
    """The date part of timestamps: as written, unless the zones differ by more than summer time."""
    offset = text.str.extract(r":\d\d(?:[.,]\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)$")
    zones = offset.drop_nulls().unique()
    hours = [0 if zone in ("Z", "UTC") else int(zone[:3]) for zone in zones]
    if hours and max(hours) - min(hours) > 1:
        iso = text.str.replace(r"^(\S{10}) ", "${1}T").str.replace(r" ?(Z|UTC)$", "+00:00")
        iso = iso.str.replace(r"(T\d\d:\d\d) ?([+-])", "${1}:00${2}").str.replace(" ", "")
        instants = iso.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False, time_zone="UTC")
        text = instants.dt.date().cast(pl.String).fill_null(text)
        table.note("The times are in several time zones, so days are counted in UTC.")
    elif any(hours):
        listed = " and ".join(zones.sort().head(2))
        table.note(f"Days are counted in the times' own zone ({listed}), not in UTC.")
    if text.str.contains(r"^\d{9}").any():
        number = text.str.extract(r"^(\d{10})(?:\d{3}){0,3}(?:\.\d+)?$").cast(pl.Int64)
        text = pl.from_epoch(number, "s").dt.date().cast(pl.String).fill_null(text)
        table.note("The times are Unix times, so days are counted in UTC.")
    return text.str.replace(CLOCK, " ").str.strip_chars()


def read_days(table: Table, rows: pl.DataFrame, role: str, order: str | None) -> pl.Series:
    """The days in a column of `rows`, null where a cell holds none."""
    values = rows[role]
    if values.dtype.is_temporal():
        days = values.dt.date()
        return days.set(~days.dt.year().is_between(YEARS[0], YEARS[-1]).fill_null(False), None)
    distinct = values.unique(maintain_order=True).drop_nulls()
    parts = _without_clock(table, distinct)
    spellings = parts.unique(maintain_order=True).head(_MOST_SPELLINGS)
    readings = {text: _readings(text) for text in spellings}

    def first_row(spelling: str) -> pl.DataFrame:
        return rows.filter(pl.col(role) == distinct.filter(parts == spelling)[0])

    day_first = [text for text, (dmy, mdy) in readings.items() if dmy and not mdy]
    month_first = [text for text, (dmy, mdy) in readings.items() if mdy and not dmy]
    either = [text for text, (dmy, mdy) in readings.items() if dmy and mdy and dmy != mdy]
    if order is None and day_first and month_first:
        other = table.place(first_row(day_first[0])["line"][0])
        problem = f"has the month first, but {other} has the day first. Write all days one way."
        raise table.error(first_row(month_first[0]), role, problem)
    if order and (against := month_first if order == "dmy" else day_first):
        problem = f"cannot have the {'day' if order == 'dmy' else 'month'} first."
        remedy = f"It does not fit --date-order {order}: change that option, or leave it out."
        raise table.ask(first_row(against[0]), role, problem, remedy, _WHICH_ORDER)
    order = order or ("dmy" if day_first else "mdy" if month_first else None)
    if order is None and either:
        order = _customary_order(table.headers[role], either) or _order_that_fits(
            list(readings.values()), days_in_titles(table.titles)[:2]
        )
        if order is None:
            problem = "could have the day or the month first, and no other row settles it."
            remedy = "Give --date-order dmy or --date-order mdy."
            raise table.ask(first_row(either[0]), role, problem, remedy, _WHICH_ORDER)
    chosen = {text: both[order == "mdy"] for text, both in readings.items()}
    if fault := _half_converted(chosen, day_first + month_first, either):
        raise table.error(first_row((day_first + month_first + either)[0]), role, fault)
    if either:
        table.note(f"Dates have the {'day' if order == 'dmy' else 'month'} first.")
    days = pl.Series([chosen.get(text) for text in spellings], dtype=pl.Date)
    days = parts.replace_strict(spellings, days, default=None, return_dtype=pl.Date)
    return values.replace_strict(distinct, days, default=None, return_dtype=pl.Date).cast(pl.Date)


def _customary_order(header: str, spellings: list[str]) -> str | None:
    if all(re.search(r"\d\. ?\d+\. ?\d", text) for text in spellings):
        return "dmy"
    return "mdy" if plain(header).endswith("dateinutc") else None


def _order_that_fits(
    readings: list[tuple[date | None, date | None]], span: list[date]
) -> str | None:
    """The only order that keeps within the titles' span of days, or that makes the days daily."""
    orders = {
        order: sorted({day for day in days if day})
        for order, days in zip(_WHICH_ORDER.choices, zip(*readings, strict=True), strict=True)
    }
    fits = []
    if len(span) == 2:
        fits = [
            order for order, days in orders.items() if span[0] <= days[0] <= days[-1] <= span[1]
        ]
    # The first of each month, read the other way, is the first days of January.
    is_monthly = any(all(day.day == 1 for day in days) for days in orders.values())
    if len(fits) != 1 and not is_monthly:
        fits = [
            order
            for order, days in orders.items()
            if len(days) >= _LEAST_DAILY and (days[-1] - days[0]).days < 1.5 * len(days)
        ]
    return fits[0] if len(fits) == 1 else None


def _half_converted(days: dict[str, date | None], sure: list[str], either: list[str]) -> str | None:
    """What is wrong with dates that each look right, but cannot all be."""
    numeric = [re.findall(r"\d+", text) for text in sure + either]
    if numeric and all(len(parts[-1]) == 2 for parts in numeric):
        first, middle, last = ({parts[at] for parts in numeric} for at in (0, 1, -1))
        if len(last) > max(len(first), len(middle), 2):
            return "may have the year first. Write years with four digits."
    # A spreadsheet in another locale swaps the dates that it can, and leaves the others as text.
    texts = set(sure)
    left = [day for text, day in days.items() if day and text in texts]
    converted = [day for text, day in days.items() if day and text not in texts]
    if left and converted and not either and all(day.day <= 12 for day in converted):
        as_read = left + converted
        swapped = left + [date(day.year, day.day, day.month) for day in converted]
        if max(swapped) - min(swapped) < max(as_read) - min(as_read):
            return (
                "stayed text, while a spreadsheet seems to have swapped day and month in other "
                "rows. Use the file as it was downloaded."
            )
    return None
