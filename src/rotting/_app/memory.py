"""What a browser keeps for next week's file: a line of KEY?QUERY for each account, newest first.

The key holds digests of the columns and of the largest ads. Answers about the columns serve any
file that has them. A goal or a budget serves only its own account, which is known by its ads.
"""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

import polars as pl

from rotting._app.choices import Choices
from rotting._errors import InputError
from rotting._planning.reading import Reading

MOST_REMEMBERED = 50
_ADS_IN_A_KEY = 8


class Remembered(NamedTuple):
    columns: str
    ads: list[str]
    choices: Choices

    @classmethod
    def from_line(cls, line: str) -> Self:
        key, _, query = line.partition("?")
        columns, *ads = key.split(".")
        return cls(columns, ads, Choices.from_query(query))


def key_of(reading: Reading) -> str:
    """The ads are the largest of the last day, since those are likeliest to be there next week."""
    latest = reading.history.filter(pl.col("day") == pl.col("day").max())
    largest = latest.sort("impressions", "id", descending=True)["id"].head(_ADS_IN_A_KEY)
    return ".".join([_columns(reading), *map(_digest, largest)])


def recall(remembered: Sequence[Remembered], read: Callable[[Choices], Reading]) -> Choices:
    """The choices that are safe to use unasked for the files that `read` reads."""
    found = None
    for answers in dict.fromkeys(each.choices.reading for each in remembered):
        with suppress(InputError):
            reading = read(Choices(reading=answers))
            columns, ads = _columns(reading), set(map(_digest, reading.history["id"].unique()))
            for place, each in enumerate(remembered):
                if (each.columns, each.choices.reading) == (columns, answers):
                    is_another = 2 * len(ads.intersection(each.ads)) <= len(each.ads)
                    choices = Choices(reading=answers) if is_another else each.choices
                    if found is None or (is_another, place) < found[0]:
                        found = (is_another, place), choices
    return found[1] if found else Choices()


def _columns(reading: Reading) -> str:
    return _digest(sorted({source.header for source in reading.sources}))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
