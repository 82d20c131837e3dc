"""A table of what came of decisions: a row for each reward, or a sender's log of events."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from rotting._errors import InputError
from rotting._logs import consent
from rotting._logs.cells import named, read_amounts, read_failures
from rotting._logs.columns import KNOWN_NAMES, first_of
from rotting._logs.events import FAILED, OPT_OUT, OTHER, RESPONSES, event_of_file, kinds_of
from rotting._logs.folding import REVENUE, is_robot, rewarding_events
from rotting._logs.log import MOST_BYTES, MOST_ROWS
from rotting._logs.persons import person_columns, read_persons
from rotting._tables import (
    Note,
    Table,
    as_text,
    check_date_order,
    open_tables,
    plain,
    read_times,
    whole_lines,
)
from rotting._tables.headers import listed
from rotting._tables.sources import FirstRows

REWARD = "reward"  # The kind of a row, beside FAILED and OPT_OUT.
# The columns that may hold the person's id, the likeliest first.
PERSONS = ("person", "person 2", "person 3", "person 4")

_KIND = pl.col("kind")
_DECISION_ID = re.compile(r"\s*[0-9a-f]{12}-[\d.]+-\d+\s*")
_MOST_NAMES = 1_000
_NAMES = {
    "id": ["decisionid", "decision", "id"],
    "key": ["key", "rewardkey"],
    "time": ["rewardtime", *KNOWN_NAMES["time"]],
    "event": KNOWN_NAMES["event"][:7],
} | {role: KNOWN_NAMES[role] for role in ("robot", "reward", "amount", "failed")}
_FLAGS = {"unsubscribed": OPT_OUT, "failed": FAILED}
# A failure that names no decision is a message's only if its name says so: a payment may fail too.
_OF_A_MESSAGE = r"(?i)bounce|deliver|drop|mail|sms|push|message|whatsapp|notification|^failed$"
_NO_REWARD = r"(?i)^(0|0[.,]0*|false)$"
_LIKE_A_REWARD = r"(?i)\d|^(true|false|yes|no|[tfyn]|-)$"


class Responses(NamedTuple):
    # Each has its `place` in its source, `kind`, `id`, `PERSONS`, `time`, `reward` and `key`, and
    # `is_event` if it may come several times for one decision.
    rows: pl.DataFrame
    taken: str | None  # The kind of event that was taken for the reward, if nobody named one.
    notes: list[Note]


class _Layout:
    def known(self, row: Sequence[str], /) -> int:
        named = sum(first_of(names, row) is not None for names in _NAMES.values())
        return (
            named
            + bool(person_columns(row))
            + bool(consent.consent_columns(row, [consent.OPT_OUT]))
        )

    def optional(self, role: str, /) -> bool:
        return True

    def find(self, source: str, header: Sequence[str], below: FirstRows, /) -> dict[str, int]:
        found = {
            role: at
            for role, names in _NAMES.items()
            if (at := first_of(names, header)) is not None
        }
        opt_outs, rows = consent.consent_columns(header, [consent.OPT_OUT]), below()
        found |= opt_outs
        ours = next(
            (at for row in rows for at, cell in enumerate(row) if _DECISION_ID.fullmatch(cell)),
            None,
        )
        persons = [at for at in person_columns(header, lambda: rows) if at != ours]
        may_leave = opt_outs or "event" in found or event_of_file(source)
        if ours is not None:
            found["id"] = ours
        elif persons and ("time" in found or may_leave):  # Its ids are the sender's own.
            found.pop("id", None)
        elif "id" not in found:
            raise InputError(
                f"{source} tells no decision: found {listed(header)}. Give each row the decision's "
                "'id', or else a 'person' and a 'time'."
            )
        if not (may_leave or found.keys() & {"reward", "failed"}):
            raise InputError(
                f"{source} has no column 'reward' or 'event': found {listed(header)}. Add one."
            )
        return found | dict(
            zip(PERSONS, (at for at in persons if at != found.get("id")), strict=False)
        )


def read_responses(
    source: Any,
    usual: str | None,
    reward_event: str | None,
    date_order: str | None,
    encoding: str | None,
) -> Responses:
    """`usual` is the kind of event that earlier tables were rewarded by."""
    check_date_order(date_order)
    tables = open_tables(
        source, _Layout(), encoding=encoding, most_bytes=MOST_BYTES, most_rows=MOST_ROWS
    )
    by_amount = plain(reward_event or "") == REVENUE
    rows = pl.concat(_rows(table, date_order, by_amount, len(tables) > 1) for table in tables)
    notes = [note for table in tables for note in table.notes]
    kinds = kinds_of(rows["name"].drop_nulls().unique(maintain_order=True).head(_MOST_NAMES))
    rows = rows.with_columns(
        kind=pl.col("name").replace_strict(kinds, default=OTHER, return_dtype=pl.String)
    )
    rows = rows.filter(~(pl.col("robot") & _KIND.is_in(RESPONSES)))
    is_bounce = (_KIND == FAILED) & (
        pl.col("id").is_not_null() | pl.col("name").str.contains(_OF_A_MESSAGE)
    )
    found = [
        rows.filter(pl.col("reward").is_not_null(), ~_KIND.is_in(_FLAGS.values())).with_columns(
            kind=pl.lit(REWARD)
        ),
        rows.filter(is_bounce | (_KIND == OPT_OUT)),
        *(rows.filter(flag).with_columns(kind=pl.lit(kind)) for flag, kind in _FLAGS.items()),
    ]
    events, taken = rows.filter("is_event"), None
    if reward_event and events.height:
        rewards, _ = rewarding_events(events, kinds, reward_event, by_amount, tables[0].source)
        found.append(
            rewards.with_columns(kind=pl.lit(REWARD), reward="amount" if by_amount else 1.0)
        )
    elif present := [kind for kind in RESPONSES if kind in events["kind"]]:
        taken = usual or present[0]
        found.append(events.filter(kind=taken).with_columns(kind=pl.lit(REWARD), reward=1.0))
        if present != [taken]:
            cause = f"Took each {taken} as the reward{', as before' * bool(usual)}."
            notes.append(
                Note(cause, not usual or usual not in present, "--reward-event takes another.")
            )
    return Responses(pl.concat(found).drop("name", "robot", "amount", *_FLAGS), taken, notes)


def _rows(
    table: Table, date_order: str | None, by_amount: bool, names_source: bool
) -> pl.DataFrame:
    rows, absent = whole_lines(table, table.cells), pl.lit(None, pl.String)

    def text(role: str) -> pl.Series:
        cells = rows[role] if role in rows.columns else rows.with_columns(absent.alias(role))[role]
        return named(as_text(cells))

    who = "id" if "id" in table.positions else "person"
    rows = rows.filter(text(who).ne_missing(table.headers[who]))
    rows = rows.with_columns(
        text("id"),
        *(
            read_persons(table, rows, role) if role in rows.columns else text(role)
            for role in PERSONS
        ),
    )
    # Those who were sent nothing have no id, and are no fault unless they have a reward.
    rows = rows.with_columns(has_earned=~text("reward").str.contains(_NO_REWARD).fill_null(True))
    rows = rows.filter(
        pl.col("has_earned") | pl.any_horizontal(pl.col("id", *PERSONS).is_not_null())
    )
    has_time = "time" in rows.columns
    rows = rows.with_columns(
        time=read_times(table, rows, "time", date_order)
        if has_time
        else pl.lit(None, pl.Datetime("us", "UTC"))
    )
    # An amount beside an event is that event's, and no reward by itself.
    is_amount = "event" in rows.columns and plain(table.headers.get("reward", "")) != "reward"
    reward = pl.lit(None, pl.Float64)
    if has_rewards := "reward" in rows.columns and not is_amount:
        is_given = text("reward").is_not_null() & (rows[who].is_not_null() | rows["has_earned"])
        is_bad = ~text("reward").str.contains(_LIKE_A_REWARD).fill_null(True)
        readable = rows.with_columns(pl.when(~is_bad).then("reward").alias("reward"))
        reward = (
            pl.when(is_bad)
            .then(math.nan)
            .when(is_given)
            .then(read_amounts(table, readable, "reward"))
        )
    of_file = None if has_rewards else event_of_file(table.source)
    return rows.select(
        "id",
        *PERSONS,
        read_failures(table, rows),
        consent.have_opted_out(table, rows),
        place=pl.lit(f"{table.source}, " * names_source + table.place(0)[:-1])
        + pl.col("line").cast(pl.String),
        time=pl.col("time").dt.epoch("us") / 1e6,
        key=text("key"),
        is_event=not has_rewards,
        name=text("event") if "event" in rows.columns else pl.lit(of_file, pl.String),
        robot=is_robot(text("robot")),
        reward=reward,
        amount=read_amounts(table, rows, "amount")
        if by_amount and "amount" in rows.columns
        else 0.0,
    )
