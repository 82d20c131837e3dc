"""A table of what came of decisions: a row for each reward, or a sender's log of events."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from rotting._errors import InputError
from rotting._logs.cells import named, read_amounts, refuse_rounded_ids
from rotting._logs.columns import KNOWN_NAMES, first_of
from rotting._logs.events import FAILED, OPT_OUT, OTHER, RESPONSES, event_of_file, kinds_of
from rotting._logs.folding import REVENUE, is_robot, rewarding_events
from rotting._logs.log import MOST_BYTES, MOST_ROWS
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
_DECISION_ID = re.compile(r"\s*[0-9a-f]{12}-[\d.]+-\d+\s*")
_MOST_NAMES = 1_000
_NAMES = {
    "id": ["decisionid", "decision", "id"],
    "key": ["key", "rewardkey"],
    "time": ["rewardtime", *KNOWN_NAMES["time"]],
    "event": KNOWN_NAMES["event"][:7],
} | {role: KNOWN_NAMES[role] for role in ("person", "robot", "reward", "amount")}


class _Layout:
    def known(self, row: Sequence[str], /) -> int:
        return sum(first_of(names, row) is not None for names in _NAMES.values())

    def optional(self, role: str, /) -> bool:
        return True

    def find(self, source: str, header: Sequence[str], below: FirstRows, /) -> dict[str, int]:
        found = {
            role: at
            for role, names in _NAMES.items()
            if (at := first_of(names, header)) is not None
        }
        ours = (
            at for row in below() for at, cell in enumerate(row) if _DECISION_ID.fullmatch(cell)
        )
        if (at := next(ours, None)) is not None:
            found["id"] = at
        elif {"person", "time"} <= found.keys():  # Its ids are the sender's own.
            found.pop("id", None)
        elif "id" not in found:
            raise InputError(
                f"{source} tells no decision: found {listed(header)}. Give each row the decision's "
                "'id', or else a 'person' and a 'time'."
            )
        if not (found.keys() & {"reward", "event"} or event_of_file(source)):
            raise InputError(
                f"{source} has no column 'reward' or 'event': found {listed(header)}. Add one."
            )
        return found


def read_responses(
    source: Any,
    notes: list[Note],
    *,
    reward_event: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> pl.DataFrame:
    """Each row's `place` in its source, `kind`, `id`, `person`, `time`, `reward` and `key`.

    `is_event` marks a reward that may come several times for one decision.
    """
    check_date_order(date_order)
    tables = open_tables(
        source, _Layout(), encoding=encoding, most_bytes=MOST_BYTES, most_rows=MOST_ROWS
    )
    by_amount = plain(reward_event or "") == REVENUE
    rows = pl.concat(_rows(table, date_order, by_amount, len(tables) > 1) for table in tables)
    notes += [note for table in tables for note in table.notes]
    events = rows.filter("is_event")
    kinds = kinds_of(events["name"].drop_nulls().unique(maintain_order=True).head(_MOST_NAMES))
    events = events.with_columns(
        kind=pl.col("name").replace_strict(kinds, default=OTHER, return_dtype=pl.String)
    )
    events = events.filter(~(pl.col("robot") & pl.col("kind").is_in(RESPONSES)))
    others = events.filter(pl.col("kind").is_in([FAILED, OPT_OUT]))
    rewards = events.clear()
    if events.height and (
        reward_event or set(kinds.values()) & set(RESPONSES) or others.is_empty()
    ):
        rewards, taken = rewarding_events(events, kinds, reward_event, by_amount, tables[0].source)
        rewards = rewards.with_columns(kind=pl.lit(REWARD), reward="amount" if by_amount else 1.0)
        has_rivals = not reward_event and len(set(kinds.values()) & set(RESPONSES)) > 1
        notes.append(
            Note(
                f"Took {taken} as the reward.",
                has_rivals,
                "--reward-event takes another." * has_rivals,
            )
        )
    plain_rows = rows.filter(~pl.col("is_event"), pl.col("reward").is_not_null())
    kept = [plain_rows.with_columns(kind=pl.lit(REWARD)), rewards, others]
    return pl.concat(kept).drop("name", "robot", "amount")


def _rows(
    table: Table, date_order: str | None, by_amount: bool, names_source: bool
) -> pl.DataFrame:
    rows = whole_lines(table, table.cells)
    if "person" not in rows.columns:
        rows = rows.with_columns(person=pl.lit(None, pl.String))

    def text(role: str) -> pl.Series:
        cells = (
            rows[role]
            if role in rows.columns
            else pl.repeat(None, rows.height, dtype=pl.String, eager=True)
        )
        return named(as_text(cells)).alias(role)

    who = "id" if "id" in table.positions else "person"
    rows = rows.with_columns(text("id"), text("person")).filter(
        pl.col(who).ne_missing(table.headers[who])
    )
    # Those who were sent nothing have no id, and so are no fault unless they have a reward.
    has_earned = ~text("reward").str.contains(r"(?i)^(0|0[.,]0*|false)$").fill_null(True)
    rows = rows.filter(
        rows[who].is_not_null()
        | has_earned
        | ("event" in rows.columns and text("person").is_not_null())
    )
    refuse_rounded_ids(table, rows)
    # An amount beside an event is that event's, and no reward by itself.
    has_rewards = "reward" in rows.columns and not (
        "event" in rows.columns and plain(table.headers["reward"]) != "reward"
    )
    nothing = pl.lit(None, pl.Float64)
    has_time = "time" in rows.columns
    times = (
        read_times(table, rows, "time", date_order)
        if has_time
        else pl.lit(None, pl.Datetime("us", "UTC"))
    )
    rows = rows.with_columns(time=times)
    return rows.select(
        "id",
        "person",
        place=pl.lit(f"{table.source}, " * names_source + table.place(0)[:-1])
        + pl.col("line").cast(pl.String),
        time=pl.col("time").dt.epoch("us") / 1e6,
        key=text("key"),
        is_event=not has_rewards,
        name=text("event")
        if "event" in rows.columns
        else pl.lit(event_of_file(table.source), pl.String),
        robot=is_robot(text("robot")),
        reward=pl.when(text("reward").is_not_null()).then(read_amounts(table, rows, "reward"))
        if has_rewards
        else nothing,
        amount=read_amounts(table, rows, "amount")
        if by_amount and "amount" in rows.columns
        else 0.0,
    )
