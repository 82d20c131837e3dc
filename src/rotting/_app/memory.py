"""What a browser keeps for next week's file: a line of KEY?QUERY for each account, newest first.

The key holds digests of the columns and of the largest ads. Answers about the columns serve any
file that has them. A goal or a budget serves only its own account, which is known by its ads.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, Self

import polars as pl

from rotting._app.choices import COLUMNS, Choices
from rotting._errors import InputError
from rotting._planning.reading import Reading

MOST_REMEMBERED = 50
_ADS_IN_A_KEY = 8


class Remembered(NamedTuple):
    key: str
    choices: Choices

    @classmethod
    def from_line(cls, line: str) -> Self:
        key, _, query = line.partition("?")
        return cls(key, Choices.from_query(query))


def key_of(reading: Reading) -> str:
    """The ads are the largest of the last day, since those are likeliest to be there next week."""
    latest = reading.history.filter(pl.col("day") == pl.col("day").max())
    largest = latest.sort("impressions", "id", descending=True)["id"].head(_ADS_IN_A_KEY)
    return ".".join([_columns(reading), *map(_digest, largest)])


def recall(remembered: Sequence[Remembered], read: Callable[[Choices], Reading]) -> Remembered:
    """The line of the account that `read` reads, or else one with no key that is safe to use."""

    @cache
    def digests(answers: Choices) -> tuple[str | None, set[str]]:
        try:
            reading = read(answers)
        except InputError:
            return None, set()
        return _columns(reading), set(map(_digest, reading.history["id"].unique()))

    with_these_columns = []
    for line in remembered:
        its_columns, *its_ads = line.key.split(".")
        columns, ads = digests(Choices(line.choices.read_options))
        if its_columns == columns:
            if 2 * len(ads.intersection(its_ads)) > len(its_ads):
                return line
            with_these_columns.append(line.choices.read_options)
    # Another account may write its dates the other way round.
    options = with_these_columns[0] if with_these_columns else ()
    return Remembered("", Choices(tuple(pair for pair in options if pair[0] in COLUMNS)))


def _columns(reading: Reading) -> str:
    return _digest(sorted({source.header for source in reading.sources}))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
