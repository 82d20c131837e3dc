"""What an export says of days and delivery beyond its figures: status, end dates, span and gaps."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._errors import InputError
from rotting._planning.formats import first_few, spoken
from rotting._planning.reading.columns import BY_DAY, LABELS, STATUSES, is_among, role_of
from rotting._planning.reading.names import SWITCHED_OFF
from rotting._tables import Note, Table, read_days
from rotting._tables.days import days_in_titles

_LATELY, _LONGEST_GAP = 28, 3  # Days.
_MOST_ABSENT = 0.2  # Of the days. With more, the ads simply do not run every day.


def with_delivery(table: Table, rows: pl.DataFrame, date_order: str | None) -> pl.DataFrame:
    """Adds `switched_off` and `ends`, where the export has a status or an end date."""
    off = []
    for role in STATUSES:
        if role in rows.columns:
            words = [each for each in rows[role].unique() if each and is_among(each, SWITCHED_OFF)]
            off.append(pl.col(role).is_in(words).fill_null(False))
    if off:
        rows = rows.with_columns(switched_off=pl.any_horizontal(off))
    if "ends" not in rows.columns:
        return rows
    try:
        ends = read_days(replace(table, notes=[]), rows, "ends", date_order)
    except InputError as error:
        table.note(f"Ignored the end dates. {error}")
        return rows.drop("ends")
    # Some reports repeat their own last day, or each row's, under this name.
    is_of_the_report = (
        ends.eq_missing(rows["day"]).all() or ends.eq_missing(rows["day"].max()).all()
    )
    return rows.drop("ends") if is_of_the_report else rows.with_columns(ends=ends)


def check_span(table: Table, rows: pl.DataFrame) -> None:
    """Compare the rows with the span of days that the title lines give."""
    span = days_in_titles(table.titles)[:2]
    first, last = rows.select(first=pl.min("day"), last=pl.max("day")).row(0)
    if len(span) < 2 or not span[0] <= last <= span[1]:
        return
    labels = [role for role in LABELS if role in rows.columns]
    days = (span[1] - span[0]).days + 1
    is_once = rows.n_unique([*labels, "day"]) == rows.n_unique(labels)
    if days > 1 and is_once and role_of(table.headers["day"])[0] == "start":
        raise InputError(
            f"{table.source}: the title lines say that the report covers {days} days, from "
            f"{span[0]} to {span[1]}, and each ad has one row for all of them. {BY_DAY}"
        )
    if (span[1] - last).days > 1:
        table.note(
            f"The report runs to {span[1]}, but its rows only from {first} to {last}. The plan is "
            "for the week after the last row: check that these ads still run.",
            doubtful=True,
        )


def missing_days(present: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the last four weeks' days are lost, as against days on which the ads never run."""
    day = np.arange(len(present))
    lately = day >= len(present) - _LATELY
    absent = ~present & lately
    for weekday in range(7):
        same = lately & (day % 7 == weekday)
        if absent[same].sum() > max(1, same.sum() / 2):
            absent[same] = False
    if len(present) < 7 or absent.sum() > _MOST_ABSENT * lately.sum():
        return np.zeros_like(present)
    run = np.cumsum(present)
    return np.asarray(absent & (np.bincount(run, ~present)[run] <= _LONGEST_GAP))


def note_missing_days(history: pl.DataFrame, notes: list[Note]) -> None:
    first = history.select(pl.min("day")).item()
    numbers = (history["day"].unique() - first).dt.total_days().to_numpy()
    if lost := np.flatnonzero(missing_days(np.bincount(numbers) > 0)).tolist():
        days = first_few([spoken(first + timedelta(each)) for each in lost])
        text = (
            f"{days} {'is' if len(lost) == 1 else 'are'} absent from the export. "
            "The plan goes by the other days."
        )
        notes.append(Note(text, doubtful=True))
