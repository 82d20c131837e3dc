"""From files or frames to one log, in the order of time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._errors import InputError, quoted
from rotting._logs.cells import read_amounts, read_failures, tidy_rows
from rotting._logs.columns import FIELD, KNOWN_NAMES, NEEDED, LogLayout, is_export
from rotting._logs.consent import have_opted_out
from rotting._logs.contexts import Field, encode_fields, fields_of, read_fields
from rotting._logs.folding import Choices, are_events, fold
from rotting._logs.own_export import has_hashed_persons, without_open_windows
from rotting._tables import (
    ChoiceError,
    Note,
    Question,
    Table,
    check_date_order,
    open_tables,
    plain,
    read_numbers,
)
from rotting._tables.days import YEARS
from rotting._tables.headers import which_column
from rotting._words import counted

MOST_BYTES = 4_000_000_000
MOST_ROWS = 30_000_000
NOBODY = -1
_LAST_PLACE = 200
# So many rows must all have a reward, or an arm of their own, before that is taken for a mistake.
_ENOUGH_ROWS = 10
# Rewards that may well be above 0 at every showing, as ratings are.
_ANY_SCORE = ("reward", "outcome", "response", "value", "label")
_OF_EVENTS = r"(?i:^(?!context\.).*\.|(?:^|[_ .-])(?:id|ip|url|type)$|agent|sg_)|[a-z]Id$"


@dataclass(frozen=True, eq=False)
class Log:
    """By row, in the order of time. Times are in Unix seconds, and places count from 0."""

    time: Floats
    person: Ints  # A position in `persons`, or NOBODY.
    arm: Ints  # A position in `arms`.
    reward: Floats
    place: Ints
    unsubscribed: NDArray[np.bool_]  # The person opted out after this showing, or reported spam.
    persons: list[str]
    others_unsubscribed: list[str]  # Persons who did so after no showing that the log has.
    arms: list[str]
    fields: list[Field]
    columns: dict[str, str]  # The source's own name for each role.
    header: list[str]  # The names of all its columns.
    reward_events: str | None  # In a log of events, those that were taken for the reward.
    notes: list[Note]
    has_hashed_persons: bool  # The keyed hashes that `Bandit.export` writes, in any of the files.

    def __len__(self) -> int:
        return len(self.time)

    @property
    def has_dates(self) -> bool:
        """Otherwise its days are numbered, and count from `DAY_ZERO`."""
        return bool(self.time[0] > datetime(YEARS[0], 1, 1, tzinfo=UTC).timestamp())

    @property
    def field_names(self) -> list[str]:
        """A list has a field for each item, and all have its name."""
        return list(dict.fromkeys(field.name for field in self.fields))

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
    event: str | None = None,
    send_event: str | None = None,
    reward_event: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Log:
    """Read a path, a file object or a frame, or a list of them. The keywords name columns.

    Without `context`, it is the column "context", or else those of the others that can be one.
    In a log with a row for each event, `send_event` and `reward_event` name events.
    """
    given = {"time": time, "person": person, "arm": arm, "reward": reward, "event": event}
    named = {role: name for role, name in given.items() if name is not None}
    context = [context] if isinstance(context, str) else context
    for name in [*named.values(), *(context if isinstance(context, list | tuple) else [context])]:
        if name is not None and not isinstance(name, str):
            raise InputError(f"A column is named by its header, not by {quoted(name)}.")
    for name in (choices := Choices(send_event, reward_event)):
        if name is not None and not isinstance(name, str):
            raise InputError(f"An event is named by its text, not by {quoted(name)}.")
    check_date_order(date_order)
    layout = LogLayout(named, context)
    tables = open_tables(
        source, layout, encoding=encoding, most_bytes=MOST_BYTES, most_rows=MOST_ROWS
    )
    read = [(table, tidy_rows(table, date_order)) for table in tables]
    if not any(rows.height for _, rows in read):
        raise InputError(f"{tables[0].source} has no rows under its header. Export it again.")
    if folded := are_events(read, layout, choices) and fold(read, layout, choices):
        read = [each for each in zip(tables, folded.sends, strict=True) if each[1].height]
        read = [(table, _without_event_fields(table, rows, layout)) for table, rows in read]
    else:
        read = [(table, _showings(table, rows, layout)) for table, rows in read]
    first, parts = read[0][0], [_with_place_and_context(*each, layout) for each in read]
    notes = [*(folded.notes if folded else ()), *(note for each in tables for note in each.notes)]
    rows = pl.concat(parts, how="diagonal") if folded or len(parts) == 1 else _joined(parts, notes)
    if rows.is_empty():
        raise InputError(f"{first.source} has only sends that failed. Export it again.")
    _check_not_only_rewards(first, rows["reward"], is_score=not folded)
    # Where times tie, one person's rows keep the file's order: it may be the true one.
    rows = rows.sort("time", "person", "place", maintain_order=True)
    (persons, person_codes), (arms, arm_codes) = _numbered(rows["person"]), _numbered(rows["arm"])
    first_place = min(1.0, rows.select(pl.col("place").min().fill_null(0)).item())
    roles = ("time", "person", "arm", "event") if folded else NEEDED
    return Log(
        time=rows["time"].dt.epoch("us").to_numpy() / 1e6,
        person=person_codes,
        arm=arm_codes,
        reward=rows["reward"].to_numpy(writable=True),
        place=(rows["place"] - first_place).fill_null(0).cast(pl.Int64).to_numpy(writable=True),
        unsubscribed=_last_of_each_run(rows["unsubscribed"], person_codes),
        persons=persons,
        others_unsubscribed=folded.others_unsubscribed if folded else [],
        arms=arms,
        fields=fields_of(rows),
        columns={role: first.headers[role] for role in roles if role in first.headers},
        header=list(dict.fromkeys(filter(str.strip, (name for t in tables for name in t.header)))),
        reward_events=folded.reward if folded else None,
        notes=list(dict.fromkeys(notes)),
        has_hashed_persons=any(has_hashed_persons(part["person"]) for part in parts),
    )


def _showings(table: Table, rows: pl.DataFrame, layout: LogLayout) -> pl.DataFrame:
    """Rows that are showings already, with their rewards."""
    if "arm" not in table.positions and is_export(table.header):
        rows = rows.with_columns(arm=pl.lit(PurePath(table.source).name.split(".")[0]))
        table.note("Took each file's name as its arm.")
    elif "arm" not in table.positions:
        raise layout.lacks("arm", table.header, table.source)
    if "reward" not in table.positions:
        raise layout.lacks("reward", table.header, table.source)
    rows = without_open_windows(table, rows)
    table.refuse(
        rows.filter(pl.col("arm").is_null()), "arm", "names no arm. Fill it in, or drop the row."
    )
    if not re.search("sen[dt]|deliver", plain(table.headers["time"])):
        rows = rows.drop("failed", strict=False)  # On a website, a visit that bounced was shown.
    flags = have_opted_out(table, rows), read_failures(table, rows)
    rows = rows.with_columns(read_amounts(table, rows, "reward"), *flags)
    if (failed := rows.filter("failed", reward=0)).height:
        table.note(f"Left out {counted(failed.height, 'send')} that failed.")
        rows = rows.filter(~pl.col("failed") | (pl.col("reward") != 0))
    if "reward" not in layout.named:
        _note_rivals(table, "reward")
    return rows


def _without_event_fields(table: Table, rows: pl.DataFrame, layout: LogLayout) -> pl.DataFrame:
    """A sender's events have dozens of fields of their own. Unless named, those are no context."""
    if layout.context is not None:
        return rows
    used = {at for role, at in table.positions.items() if not role.startswith(FIELD)}
    unfit = [
        role
        for role, at in table.positions.items()
        if role.startswith(FIELD) and (at in used or re.search(_OF_EVENTS, table.header[at]))
    ]
    return rows.drop(unfit)


def _with_place_and_context(table: Table, rows: pl.DataFrame, layout: LogLayout) -> pl.DataFrame:
    if "place" in rows.columns:
        rows = read_numbers(table, rows, ["place"], counts=["place"], optional=["place"])
    if "place" in rows.columns and (rows["place"] > _LAST_PLACE).any():
        table.note(f"Did not take {quoted(table.headers['place'])} for a place in a slate.")
        rows = rows.drop("place")
    for role in ("person", "arm"):
        if role in table.headers and role not in layout.named:
            _note_rivals(table, role)
    is_an_id = plain(table.headers.get("arm", "")) == "messageid" and "arm" not in layout.named
    if is_an_id and rows["arm"].n_unique() == rows.height >= _ENOUGH_ROWS:
        raise ChoiceError(
            f"{table.source}: each row has its own {quoted(table.headers['arm'])}, so that is not "
            "what was shown.",
            "Name the column of campaigns or templates with --arm-column.",
            which_column("arm_column", table.header),
        )
    return rows.select(
        "time",
        "person",
        "arm",
        "reward",
        "unsubscribed",
        "place" if "place" in rows.columns else pl.lit(None, pl.Float64).alias("place"),
        *read_fields(table, rows, guessed=layout.context is None),
    )


def _check_not_only_rewards(table: Table, rewards: pl.Series, *, is_score: bool) -> None:
    if len(rewards) < _ENOUGH_ROWS or not (rewards > 0).all():
        return
    name = plain(table.headers.get("reward", ""))
    is_score &= name in _ANY_SCORE or name not in KNOWN_NAMES["reward"]
    if not is_score or (rewards == 1).all():
        raise InputError(
            f"{table.source}: every row has a reward, so it seems to hold only the showings that "
            "were clicked or earned. No rate can be told from those. Export the others too."
        )


def _last_of_each_run(flags: pl.Series, person: Ints) -> NDArray[np.bool_]:
    """A column of who has unsubscribed may say so in every row of the person."""
    if not flags.any():
        return flags.to_numpy(writable=True)
    rows = pl.DataFrame({"flag": flags, "person": person})
    follows = pl.col("flag").shift(-1, fill_value=False).over("person")
    is_last = pl.col("flag") & (~follows | (pl.col("person") == NOBODY))
    return rows.select(is_last).to_series().to_numpy(writable=True)


def _note_rivals(table: Table, role: str) -> None:
    taken = table.headers[role]
    names = [
        name.strip()
        for at, name in enumerate(table.header)
        if plain(name) in KNOWN_NAMES[role] and at not in table.positions.values()
        if plain(name) != "messageid"
    ]
    if names and plain(taken) != role:
        cause = f"Took {quoted(taken)} as the {role}, and not {' or '.join(map(quoted, names))}."
        question = Question(f"{role}_column", (taken, *names))
        table.notes.append(Note(cause, True, f"Name another with --{role}-column.", question))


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
    same = [*showing, "repeat", "file"]
    rows = rows.with_columns(largest.over(same), pl.col("unsubscribed").any().over(same))
    once = rows.unique(same, keep="first", maintain_order=True)
    if twice := rows.height - once.height:
        notes.append(Note(f"Left out {counted(twice, 'row')} that another file has too."))
    return once


def _numbered(names: pl.Series) -> tuple[list[str], Ints]:
    distinct = names.unique().drop_nulls().sort()
    codes = names.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(NOBODY)
    return distinct.to_list(), codes.to_numpy(writable=True)
