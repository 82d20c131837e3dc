"""What is particular to the file that `Bandit.export` writes."""

import polars as pl

from rotting._errors import InputError
from rotting._tables import Table, as_text
from rotting._words import counted

_KEYED_HASH = r"^p[0-9a-f]{16}$"


def has_hashed_persons(persons: pl.Series) -> bool:
    distinct = persons.unique().drop_nulls()
    return not distinct.is_empty() and bool(distinct.str.contains(_KEYED_HASH).all())


def without_open_windows(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows before the first decision that still waits for its reward.

    The rewarded ones after it go too: without their pending neighbours, all would seem to earn.
    """
    if "status" not in rows.columns:
        return rows
    status = as_text(rows["status"])
    is_ours = status.drop_nulls().is_in(["rewarded", "timed_out", "pending"]).all()
    if not is_ours or not (is_pending := (status == "pending").fill_null(False)).any():
        return rows
    closed = rows.filter(pl.col("time") < rows["time"].filter(is_pending).min())
    if closed.is_empty():
        raise InputError(
            f"{table.source}: even the first decisions are pending, so their rewards are not "
            "known. Export again once the attribution window (wait) has passed."
        )
    table.note(
        f"Left out the last {counted(rows.height - closed.height, 'decision')}, from the first "
        "that is pending: their rewards may still come.",
        doubtful=True,
    )
    return closed
