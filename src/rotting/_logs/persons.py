"""The column of persons' ids in an audience or a table of outcomes."""

from collections.abc import Sequence

import polars as pl

from rotting._kernels.people.context import LONGEST_TEXT
from rotting._logs.cells import named, refuse_rounded_ids
from rotting._logs.columns import KNOWN_NAMES, first_of
from rotting._tables import Table, as_text
from rotting._tables.sources import FirstRows

_FLAGS = {"", "true", "false", "t", "f", "yes", "no", "y", "n"}
# An e-mail address is the person's id only where there is no other.
_AT = KNOWN_NAMES["person"].index("email")
_NAMES = [*KNOWN_NAMES["person"][:_AT], "id", *KNOWN_NAMES["person"][_AT:]]
_MOST_CANDIDATES = 4
_NOBODY = "(?i)^(grand )?totals?:?$|^```"  # What may stand under a table's last row.
_GROUPED = r"^\d{1,3}([,. '’]\d{3})+$"


def person_columns(header: Sequence[str], below: FirstRows = list) -> list[int]:
    """Those that may hold the ids, the likeliest first. "subscriber" may also be a yes or no."""
    free, found, rows = list(header), list[int](), None
    while len(found) < _MOST_CANDIDATES and (at := first_of(_NAMES, free)) is not None:
        rows, free[at] = below() if rows is None else rows, ""
        cells = [row[at].strip().lower() for row in rows if at < len(row)]
        is_flag = set(cells) <= _FLAGS or (set(cells) <= {"0", "1"} and len(cells) > 2)
        if not (is_flag and any(cells)):
            found.append(at)
    return found


def read_persons(table: Table, rows: pl.DataFrame, role: str = "person") -> pl.Series:
    """As a single call would name them: typed text stays as it is, and a file's is tidied."""
    cells, tidy = rows[role], named(as_text(rows[role]))
    if table.form in ("", "Parquet") and cells.dtype == pl.String:
        tidy = cells.set(tidy.is_null(), None)
    elif tidy.str.contains(r"^\d+(\.0+)?$").all():  # As pandas saves whole numbers beside a gap.
        tidy = tidy.str.replace(r"\.0$", "")
    if table.form not in ("", "Parquet"):
        tidy = tidy.set(tidy.str.contains(_NOBODY).fill_null(False), None)
    checked = rows.with_columns(person=tidy)
    if role == "person":
        refuse_rounded_ids(table, checked)
        too_long = checked.filter(pl.col("person").str.len_chars() > LONGEST_TEXT)
        table.refuse(too_long, role, f"is over {LONGEST_TEXT} characters long. Give a shorter id.")
        if tidy.str.contains(rf"{_GROUPED}|^\d{{1,3}}$").all():
            grouped = checked.filter(pl.col("person").str.contains(_GROUPED))
            table.refuse(
                grouped, role, "is an id that a spreadsheet has grouped. Export ids as text."
            )
    return tidy.alias(role)
