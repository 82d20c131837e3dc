"""A table of people to send to: who they are, and what may serve as their context."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from rotting._errors import InputError, quoted, unknown
from rotting._logs import consent
from rotting._logs.columns import FIELD
from rotting._logs.contexts import TEXT, Field, fields_of, read_fields
from rotting._logs.identifying import why_not_context
from rotting._logs.persons import person_columns, read_persons
from rotting._tables import Table, as_text, no_column, not_found, plain, position_of, whole_lines
from rotting._tables.pieces import pieces_of
from rotting._tables.sources import FirstRows
from rotting._words import counted

MOST_PEOPLE = 1_000_000_000
_MOST_COLUMNS = 200
_PLAINLY_UNSUBSCRIBED = re.compile("(is)?(unsub(scribed?)?|opt(ed)?out)(at)?")


class Chunk(NamedTuple):
    given: pl.Series  # Each person as the table has them,
    person: pl.Series  # and as text.
    has_left: pl.Series  # The table says that they must get no message.
    fields: list[Field]


@dataclass(frozen=True)
class _Layout:
    person: str | None
    context: Sequence[str] | None
    channel: str | None

    def known(self, row: Sequence[str], /) -> int:
        """Only one column is needed, and a header counts as found from two."""
        named = self.person is not None and position_of(self.person, row) is not None
        return 2 * bool(named or person_columns(row))

    def optional(self, role: str, /) -> bool:
        return role != "person"

    def find(self, source: str, header: Sequence[str], below: FirstRows, /) -> dict[str, int]:
        if self.person is not None:
            if (person := position_of(self.person, header)) is None:
                raise not_found("person_column", self.person, header, source)
        elif (person := next(iter(person_columns(header, below)), None)) is None:
            raise no_column("person_column", "each person's id", header, source)
        found = {"person": person}
        # "subscribed" may also tell who pays. Then it is named as context, and is only that.
        named = {position_of(name, header) for name in self.context or ()} - {person}
        found |= {
            role: at
            for role, at in consent.consent_columns(header).items()
            if at != person and not (at in named and role.startswith(consent.CONSENT))
            if self.channel is None or consent.channel_of(header[at]) in (None, self.channel)
        }
        taken = {at for role, at in found.items() if not role.startswith(consent.STATUS)} - named
        free = ["" if at in taken else name.strip() for at, name in enumerate(header)]
        chosen = [at for at, name in enumerate(free) if name][:_MOST_COLUMNS]
        if self.context is not None:
            chosen = []
            for name in self.context:
                if (at := position_of(name, free)) is None:
                    raise not_found("context_column", name, free, source)
                chosen.append(at)
        for at in chosen:
            is_json = plain(free[at]) == "context" and any(
                cell.lstrip().startswith("{") for row in below() for cell in row[at : at + 1]
            )
            found["context" if is_json else FIELD + free[at]] = at
        return found


class AudienceTable:
    """Its chunks can be gone through once. What it has to say is known after the last."""

    def __init__(
        self,
        source: Any,
        person: str | None,
        context: str | Sequence[str] | None,
        channel: str | None,
        encoding: str | None,
    ) -> None:
        channel = None if channel is None else plain(str(channel))
        if channel is not None and channel not in consent.CHANNELS:
            raise unknown("channel", channel, consent.CHANNELS)
        context = [context] if isinstance(context, str) else context
        columns = context if isinstance(context, list | tuple) else [context or ""]
        for name in [person or "", *columns]:
            if not isinstance(name, str):
                raise InputError(f"A column is named by its header, not by {quoted(name)}.")
        self.source, self._encoding = source, encoding
        self._layout = _Layout(person, context, channel)
        self.notes: list[str] = []
        # With the reason. Earlier chunks may still have such a field.
        self.left_out: dict[str, str] = {}
        self._texts: set[str] = (
            set()
        )  # Fields that stay text, even where some rows have only digits.
        self._most_rows = 0

    def __iter__(self) -> Iterator[Chunk]:
        people, nameless, marked = 0, 0, Counter[str]()
        for table in pieces_of(self.source, self._layout, self._encoding):
            rows, others = _people(table)
            people, nameless = people + rows.height, nameless + others
            if people > MOST_PEOPLE:
                raise InputError(
                    f"{table.source} is over the limit of {MOST_PEOPLE:,} people. Send in parts."
                )
            consent.check_one_channel(table, rows, by_role := consent.ruled_out(table, rows))
            marked.update({table.headers[role]: int(its.sum()) for role, its in by_role.items()})
            has_left = consent.in_any(rows, by_role.values())
            yield Chunk(rows["given"], rows["person"], has_left, self._fields(table, rows))
            self.notes += [note.text for note in table.notes if note.doubtful]
        if left_out := [f"{quoted(name)} ({why})" for name, why in self.left_out.items()]:
            self.notes.append(f"Not taken as context: {', '.join(left_out)}.")
        for name, count in (+marked).items():
            if not _PLAINLY_UNSUBSCRIBED.fullmatch(plain(name)):  # The others are guesses.
                self.notes.append(f"{quoted(name)} allows no message in {counted(count, 'row')}.")
        if nameless:
            self.notes.append(f"Left out {counted(nameless, 'row')} with no person.")

    def _fields(self, table: Table, rows: pl.DataFrame) -> list[Field]:
        is_typical, self._most_rows = (
            rows.height >= self._most_rows,
            max(self._most_rows, rows.height),
        )

        def is_kept(name: str, cells: pl.Series) -> bool:
            if self._layout.context is None and name not in self.left_out:  # noqa: SIM102
                if why := why_not_context(name, cells, is_typical=is_typical):
                    self.left_out[name] = why
            return name not in self.left_out

        roles = {role.removeprefix(FIELD): role for role in rows.columns if role.startswith(FIELD)}
        rows = rows.drop(role for name, role in roles.items() if not is_kept(name, rows[role]))
        columns = []
        for column in read_fields(table, rows, guessed=False):
            name = column.name.partition(" ")[2]
            if column.dtype == pl.String:
                self._texts.add(name)
            elif name in self._texts and name in roles:
                column = as_text(rows[roles[name]]).alias(TEXT + name)
            if name in roles or is_kept(name, column):  # Else it is from a column of JSON.
                columns.append(column)
        return fields_of(pl.DataFrame([rows["line"], *columns]))


def _people(table: Table) -> tuple[pl.DataFrame, int]:
    """With the count of rows that are not empty, and yet name nobody."""
    rows, is_text = whole_lines(table, table.cells), table.form not in ("", "Parquet")
    if is_text:
        rows = rows.filter(as_text(rows["person"]).ne_missing(table.headers["person"]))
    persons = read_persons(table, rows)
    rows = rows.with_columns(persons, given=persons if is_text else rows["person"])
    nameless = rows.filter(pl.col("person").is_null()).select(pl.selectors.starts_with(FIELD))
    has_cells = pl.any_horizontal(pl.lit(False), pl.all().cast(pl.String).str.strip_chars() != "")
    return rows.drop_nulls("person"), nameless.filter(has_cells).height if nameless.width else 0
