"""A table of people to send to: who they are, and what may serve as their context."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from rotting._errors import InputError, quoted
from rotting._kernels.people.context import LONGEST_TEXT
from rotting._logs.cells import named, refuse_rounded_ids
from rotting._logs.columns import FIELD, KNOWN_NAMES, first_of
from rotting._logs.contexts import AMOUNT, TEXT, Field, fields_of, read_fields
from rotting._tables import Table, as_text, no_column, not_found, plain, position_of, whole_lines
from rotting._tables.pieces import pieces_of
from rotting._words import counted

MOST_PEOPLE = 1_000_000_000
_MOST_COLUMNS = 200
# Headers of what identifies a person, whatever the cells hold.
_PERSONAL = re.compile(
    r"^((first|last|full|given|family|middle|nick|user|sur|display|contact|customer|vor|nach|f|l)?name"
    r"|nom|prenom|nombre|apellidos?|nome|cognome|id|uid|uuid|guid|key|ip|tel|dob|ssn|iban|mail|mobile"
    r"|lat|lon|lng|latitude|longitude|unnamed0|index)$"
    r"|(e?mail|ip|postal|home|billing|shipping|^)add?ress|^e?mail(hash)?$|street|strasse|telefon"
    r"|phone(number|no)?$|birth(day|date)|dateofbirth|token$|passport|idfa|gaid"
)
_LIKE_AN_ID = re.compile(r"(?i:(^|[^a-z])(id|name|number|no|code|e?mail))$|[a-z](Id|ID|Name)$")
_ADDRESS_OR_PHONE = r"\S@\S+\.\w|^\+?\(?\d[\d ().-]{8,}\d$"
# With fewer rows, that values differ says nothing.
_ENOUGH_ROWS = 10
# A column that is named like an id is a category if its values are shared by so many, on average.
_PEOPLE_IN_A_CATEGORY = 20


class Chunk(NamedTuple):
    given: pl.Series  # Each person as the table has them,
    person: pl.Series  # and as text.
    fields: list[Field]


@dataclass(frozen=True)
class _Layout:
    person: str | None
    context: Sequence[str] | None

    def known(self, row: Sequence[str], /) -> int:
        """Only one column is needed, and a header counts as found from two."""
        return 2 * (self._position(row) is not None)

    def optional(self, role: str, /) -> bool:
        return role != "person"

    def find(self, source: str, header: Sequence[str], _: object, /) -> dict[str, int]:
        if (person := self._position(header)) is None:
            if self.person is not None:
                raise not_found("person_column", self.person, header, source)
            raise no_column("person_column", "each person's id", header, source)
        free = ["" if at == person else name.strip() for at, name in enumerate(header)]
        chosen = [at for at, name in enumerate(free) if name][:_MOST_COLUMNS]
        if self.context is not None:
            chosen = []
            for name in self.context:
                if (at := position_of(name, free)) is None:
                    raise not_found("context_column", name, free, source)
                chosen.append(at)
        roles = {
            "context" if plain(free[at]) == "context" else FIELD + free[at]: at for at in chosen
        }
        return {"person": person} | roles

    def _position(self, header: Sequence[str]) -> int | None:
        if self.person is not None:
            return position_of(self.person, header)
        # An e-mail address is the person's id only where there is no other.
        names = KNOWN_NAMES["person"]
        return first_of([*names[: names.index("email")], "id", *names], header)


def read_audience(
    source: Any,
    notes: list[str],
    *,
    person: str | None = None,
    context: str | Sequence[str] | None = None,
    encoding: str | None = None,
) -> Iterator[Chunk]:
    """At least one chunk. The first rows that have a column decide whether it is context."""
    context = [context] if isinstance(context, str) else context
    for name in [
        person or "",
        *(context if isinstance(context, list | tuple) else [context or ""]),
    ]:
        if not isinstance(name, str):
            raise InputError(f"A column is named by its header, not by {quoted(name)}.")
    kinds: dict[str, str] = {}  # Of each column: TEXT, AMOUNT, or why it is left out.
    people = nameless = 0
    for table in pieces_of(source, _Layout(person, context), encoding):
        rows, others = _people(table)
        people, nameless = people + rows.height, nameless + others
        if people > MOST_PEOPLE:
            raise InputError(
                f"{table.source} is over the limit of {MOST_PEOPLE:,} people. Send in parts."
            )
        fields = _fields(table, rows, kinds, guessed=context is None)
        notes += [note.text for note in table.notes if note.doubtful]
        yield Chunk(rows["given"], rows["person"], fields)
    if left_out := [
        f"{quoted(name)} ({why})" for name, why in kinds.items() if why not in (TEXT, AMOUNT)
    ]:
        notes.append(f"Not taken as context: {', '.join(left_out)}.")
    if nameless:
        notes.append(f"Left out {counted(nameless, 'row')} with no person.")


def _people(table: Table) -> tuple[pl.DataFrame, int]:
    """With the count of rows that are not empty, and yet name nobody."""
    rows = whole_lines(table, table.cells)
    text, is_text_file = named(as_text(rows["person"])), table.form not in ("", "Parquet")
    rows = rows.with_columns(given=text if is_text_file else rows["person"], person=text)
    if is_text_file:
        rows = rows.filter((pl.col("person") != table.headers["person"]).fill_null(True))
    refuse_rounded_ids(table, rows)
    too_long = rows.filter(pl.col("person").str.len_chars() > LONGEST_TEXT)
    table.refuse(too_long, "person", f"is over {LONGEST_TEXT} characters long. Give a shorter id.")
    nameless = rows.filter(pl.col("person").is_null()).select(pl.selectors.starts_with(FIELD))
    has_cells = pl.any_horizontal(pl.lit(False), pl.all().cast(pl.String).str.strip_chars() != "")
    return rows.drop_nulls("person"), nameless.filter(has_cells).height if nameless.width else 0


def _fields(
    table: Table, rows: pl.DataFrame, kinds: dict[str, str], *, guessed: bool
) -> list[Field]:
    roles = {role.removeprefix(FIELD): role for role in rows.columns if role.startswith(FIELD)}
    for name, role in roles.items():
        if guessed and name not in kinds and (why := _why_not(name, rows[role])):
            kinds[name] = why
        if kinds.get(name, AMOUNT) not in (TEXT, AMOUNT):
            rows = rows.drop(role)
    columns = []
    for column in read_fields(table, rows, guessed=False):
        kind, name = (TEXT if column.dtype == pl.String else AMOUNT), column.name.partition(" ")[2]
        if (
            kinds.setdefault(name, kind) == TEXT != kind and name in roles
        ):  # These rows have only digits.
            column = as_text(rows[roles[name]]).alias(TEXT + name)
        columns.append(column)
    return fields_of(pl.DataFrame([rows["line"], *columns]))


def _why_not(name: str, cells: pl.Series) -> str:
    text = as_text(cells).drop_nulls()
    distinct = text.unique()
    is_flag = distinct.str.contains(r"(?i)^(true|false|t|f|yes|no|0|1)$").all()
    is_fraction = distinct.str.contains(r"^-?\d*[.,]\d+([eE][-+]?\d+)?$").any()
    if distinct.is_empty() or is_flag:
        return ""
    if _PERSONAL.search(plain(name)) or plain(name) in KNOWN_NAMES["person"]:
        return "it identifies people"
    if cells.dtype.is_temporal() or distinct.str.contains(r"^\d{4}-\d\d-\d\d").all():
        return "it is a date"
    if not is_fraction and distinct.str.contains(_ADDRESS_OR_PHONE).any():
        return "it identifies people"
    if distinct.str.len_chars().max() > LONGEST_TEXT or distinct.str.contains(r"^[\[{]").all():  # type: ignore[operator]
        return "it is long or nested"
    if _LIKE_AN_ID.search(name) and len(distinct) * _PEOPLE_IN_A_CATEGORY > len(text):
        return "it may identify people"
    # Counts and amounts differ too in a short table, but they seldom have five digits.
    is_amount = is_fraction or distinct.str.contains(r"^-?\d{1,4}$").all()
    if len(text) >= _ENOUGH_ROWS and len(distinct) > len(text) / 2 and not is_amount:
        return "nearly every row has its own value"
    return ""
