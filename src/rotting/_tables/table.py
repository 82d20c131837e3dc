"""The cells of one file, sheet or frame, and what there is to say about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from rotting._errors import InputError, quoted
from rotting._tables.notes import ChoiceError, Note, Question
from rotting._words import FORMULA, counted


@dataclass
class Table:
    """`cells` has a column for each role found, `line`, and `lead`, the source's first column."""

    source: str
    cells: pl.DataFrame
    header: Sequence[str]
    positions: Mapping[str, int]
    sample: pl.DataFrame
    """The first rows of the columns, used or not, each named by its position, and `line`."""
    form: str = ""
    separator: str = ""
    notes: list[Note] = field(default_factory=list)
    titles: Sequence[str] = ()
    """The lines above the header."""
    header_line: int = 0
    """In a file of text, the line on which the header ends."""

    @cached_property
    def headers(self) -> dict[str, str]:
        """The source's own name for each role."""
        return {role: self.header[at].strip() for role, at in self.positions.items()}

    def place(self, line: int) -> str:
        return f"{'line' if self.separator else 'row'} {line}"

    def places(self, rows: pl.DataFrame) -> str:
        first, *others = rows["line"].head(3)
        text = ", ".join([self.place(first), *map(str, others)])
        text = text.replace(" ", "s ", 1) if others else text
        return text + (", …" if rows.height > 3 else "")

    def note(self, text: str, *, doubtful: bool = False) -> None:
        self.notes.append(Note(text, doubtful))

    def cell(self, line: int, role: str) -> str:
        value = self.cells.filter(pl.col("line") == line)[role][0]
        return quoted("" if value is None else str(value))

    def about(self, rows: pl.DataFrame, role: str) -> str:
        """The first of `rows`, with its cell as the source has it."""
        line = rows["line"][0]
        return (
            f"{self.source}, {self.place(line)}: {self.cell(line, role)} "
            f"under {quoted(self.headers[role])}"
        )

    def error(self, rows: pl.DataFrame, role: str, problem: str) -> InputError:
        return InputError(f"{self.about(rows, role)} {problem}")

    def ask(
        self, rows: pl.DataFrame, role: str, problem: str, remedy: str, question: Question
    ) -> ChoiceError:
        return ChoiceError(f"{self.about(rows, role)} {problem}", remedy, question)

    def refuse(self, rows: pl.DataFrame, role: str, problem: str) -> None:
        if rows.height:
            raise self.error(rows, role, problem)


def whole_lines(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Without a last line that breaks off. Other short lines get a note."""
    if "short" not in rows.columns:
        return rows
    if (cut := rows.filter("cut")).height:
        table.note(f"Left out {table.places(cut)}, where the file breaks off.", doubtful=True)
    rows = rows.filter(~pl.col("cut"))
    if (short := rows.filter("short")).height:
        table.note(
            f"Read the missing last cells of {counted(short.height, 'short row')} as empty "
            f"({table.places(short)}).",
            doubtful=True,
        )
    return rows


def as_text(values: pl.Series) -> pl.Series:
    """Cells as trimmed text, null where empty. A whole float is a name or id that lost its type."""
    if values.dtype.is_float():
        values = values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    values = values.cast(pl.String)
    distinct = values.unique().drop_nulls()
    tidy = (
        distinct.str.normalize("NFC")
        .str.replace_all(r"[\u200b\ufeff]", "")
        .str.replace_all(r"[\p{Cc}\u00a0\u202f\u2028\u2029]+", " ")
        .str.strip_chars()
        .str.replace(r'^="(.*)"$', "$1")
        .str.replace("^'" + FORMULA.removeprefix("^"), "$1")
        .str.strip_chars()
        .replace("", None)
    )
    return values if tidy.equals(distinct) else values.replace(distinct, tidy)
