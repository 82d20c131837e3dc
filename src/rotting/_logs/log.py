"""From files or frames to one log, in the order of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from rotting._curves import Floats, Ints
from rotting._errors import InputError, quoted
from rotting._logs.columns import KNOWN_NAMES, NEEDED, LogLayout
from rotting._logs.contexts import Field, encode_fields, fields_of, read_fields
from rotting._logs.own_export import has_hashed_persons, without_open_windows
from rotting._tables import (
    Note,
    Table,
    as_text,
    check_date_order,
    open_tables,
    plain,
    read_numbers,
    read_times,
    whole_lines,
)
from rotting._words import counted

MOST_BYTES = 4_000_000_000
MOST_ROWS = 30_000_000
NOBODY = -1
_LAST_PLACE = 200
_NO_NAME = r"(?i)^(?:null|none|nan|n/a|<na>|\\N|undefined|\(not set\))$"


@dataclass(frozen=True, eq=False)
class Log:
    """By row, in the order of time. Times are in Unix seconds, and places count from 0."""

    time: Floats
    person: Ints  # A position in `persons`, or NOBODY.
    arm: Ints  # A position in `arms`.
    reward: Floats
    place: Ints
    persons: list[str]
    arms: list[str]
    fields: list[Field]
    columns: dict[str, str]  # The source's own name for each role.
    notes: list[Note]
    has_hashed_persons: bool  # The keyed hashes that `Bandit.export` writes, in any of the files.

    def __len__(self) -> int:
        return len(self.time)

    def contexts(self, start: int, end: int) -> Floats:
        return encode_fields(self.fields, start, min(end, len(self)))


def read_log(
    source: Any,
    *,
    time: str | None = None,
    person: str | None = None,
    arm: str | None = None,
    reward: str | None = None,
    context: str | Sequence[str] | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Log:
    """Read a path, a file object or a frame, or a list of them. The keywords name columns.

    Without `context`, it is the column "context", or else those of the others that can be one.
    """
    given = {"time": time, "person": person, "arm": arm, "reward": reward}
    named = {role: name for role, name in given.items() if name is not None}
    context = [context] if isinstance(context, str) else context
    for name in [*named.values(), *(context if isinstance(context, list | tuple) else [context])]:
        if name is not None and not isinstance(name, str):
            raise InputError(f"A column is named by its header, not by {quoted(name)}.")
    check_date_order(date_order)
    layout = LogLayout(named, context)
    tables = open_tables(
        source, layout, encoding=encoding, most_bytes=MOST_BYTES, most_rows=MOST_ROWS
    )
    parts = [_read_table(table, layout, date_order) for table in tables]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    rows = parts[0] if len(parts) == 1 else _joined(parts, notes)
    if rows.is_empty():
        raise InputError(f"{tables[0].source} has no rows under its header. Export it again.")
    # Where times tie, one person's rows keep the file's order: it may be the true one.
    rows = rows.sort("time", "person", "place", maintain_order=True)
    (persons, person_codes), (arms, arm_codes) = _numbered(rows["person"]), _numbered(rows["arm"])
    first_place = min(1.0, rows.select(pl.col("place").min().fill_null(0)).item())
    return Log(
        time=rows["time"].dt.epoch("us").to_numpy() / 1e6,
        person=person_codes,
        arm=arm_codes,
        reward=rows["reward"].to_numpy(writable=True),
        place=(rows["place"] - first_place).fill_null(0).cast(pl.Int64).to_numpy(writable=True),
        persons=persons,
        arms=arms,
        fields=fields_of(rows),
        columns={role: tables[0].headers[role] for role in NEEDED},
        notes=notes,
        has_hashed_persons=any(has_hashed_persons(part["person"]) for part in parts),
    )


def _read_table(table: Table, layout: LogLayout, order: str | None) -> pl.DataFrame:
    rows = whole_lines(table, table.cells)
    rows = rows.with_columns(
        as_text(rows[role])
        for role in (*NEEDED, "place")
        if role in ("person", "arm") or rows.schema.get(role) == pl.String
    )
    rows = rows.with_columns(pl.when(~pl.col("person").str.contains(_NO_NAME)).then("person"))
    rows = _without_asides(table, rows)
    times = read_times(table, rows, "time", order)
    table.refuse(
        rows.filter(times.is_null()), "time", "is not a time. Write it as in 2026-03-31 14:05."
    )
    rows = without_open_windows(table, rows.with_columns(times))
    table.refuse(
        rows.filter(pl.col("arm").is_null()), "arm", "names no arm. Fill it in, or drop the row."
    )
    table.refuse(
        rows.filter(pl.col("person").str.contains(r"^\d[.,]\d+[eE]\+\d\d$")),
        "person",
        "is an id that a spreadsheet has rounded. Export the log again, with the ids as text.",
    )
    rows = read_numbers(table, rows, ["reward"]).with_columns(pl.col("reward").fill_null(0.0))
    if "place" in rows.columns:
        rows = read_numbers(table, rows, ["place"], counts=["place"], optional=["place"])
    if "place" in rows.columns and (rows["place"] > _LAST_PLACE).any():
        table.note(f"Did not take {quoted(table.headers['place'])} for a place in a slate.")
        rows = rows.drop("place")
    for role in ("person", "arm", "reward"):
        if role not in layout.named:
            _note_rivals(table, role)
    return rows.select(
        "time",
        "person",
        "arm",
        "reward",
        "place" if "place" in rows.columns else pl.lit(None, pl.Float64).alias("place"),
        *read_fields(table, rows, guessed=layout.context is None),
    )


def _without_asides(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Without empty rows, repeated headers, and notes or totals that name no person and no arm."""
    is_header = (pl.col("arm") == table.headers["arm"]) & (
        pl.col("time").cast(pl.String) == table.headers["time"]
    )
    if rows["time"].dtype == pl.String:
        rows = rows.filter(~is_header.fill_null(False))
    is_aside = pl.col("person").is_null() & pl.col("arm").is_null()
    asides = rows.filter(is_aside & (pl.col("time").is_not_null() | pl.col("reward").is_not_null()))
    if asides.height:
        what = counted(asides.height, "row")
        table.note(f"Left out {what} with no person and no arm ({table.places(asides)}).")
    return rows.filter(~is_aside)


def _note_rivals(table: Table, role: str) -> None:
    taken = table.headers[role]
    rivals = [
        quoted(name.strip())
        for at, name in enumerate(table.header)
        if plain(name) in KNOWN_NAMES[role] and at not in table.positions.values()
    ]
    if rivals and plain(taken) != role:
        cause = f"Took {quoted(taken)} as the {role}, and not {' or '.join(rivals)}."
        table.notes.append(Note(cause, True, f"Name another with --{role}-column."))


def _joined(parts: list[pl.DataFrame], notes: list[Note]) -> pl.DataFrame:
    """Files may overlap. A showing that is in two counts once, with its later, larger reward."""
    showing = ["time", "person", "arm", "place"]
    # A date and an arm are too little to know a showing by, if it names no person.
    is_vague = pl.col("person").is_null() & (pl.col("time") == pl.col("time").dt.truncate("1d"))
    repeat = pl.int_range(pl.len()).over(showing)
    rows = pl.concat(
        [
            part.with_columns(repeat=repeat, file=is_vague * number)
            for number, part in enumerate(parts)
        ],
        how="diagonal",
    )
    largest = pl.col("reward").sort_by(pl.col("reward").abs()).last()
    once = rows.with_columns(largest.over(*showing, "repeat", "file")).unique(
        [*showing, "repeat", "file"], keep="first", maintain_order=True
    )
    if twice := rows.height - once.height:
        notes.append(Note(f"Left out {counted(twice, 'row')} that another file has too."))
    return once


def _numbered(names: pl.Series) -> tuple[list[str], Ints]:
    distinct = names.unique().drop_nulls().sort()
    codes = names.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(NOBODY)
    return distinct.to_list(), codes.to_numpy(writable=True)
