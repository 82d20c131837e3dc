"""From a file or a frame to typed columns, whatever the table is about.

`sources` finds the table with a caller's `Layout`, and `headers` helps to match its names.
`numbers`, `days` and `times` read the cells. What there is to say or to ask is in `notes`.
"""

from rotting._tables.days import check_date_order, read_days
from rotting._tables.headers import no_column, not_found, plain, position_of
from rotting._tables.notes import ChoiceError, Note, Question, warn
from rotting._tables.numbers import read_numbers
from rotting._tables.sources import Layout, open_tables
from rotting._tables.table import Table, as_text, whole_lines
from rotting._tables.times import read_times

__all__ = [
    "ChoiceError",
    "Layout",
    "Note",
    "Question",
    "Table",
    "as_text",
    "check_date_order",
    "no_column",
    "not_found",
    "open_tables",
    "plain",
    "position_of",
    "read_days",
    "read_numbers",
    "read_times",
    "warn",
    "whole_lines",
]
