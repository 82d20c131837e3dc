"""JSON Lines, or a JSON list of objects, as columns. A nested field is named as in "user.id"."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from rotting._errors import InputError

# After a comment or a fence too, so that the refusal names that line.
STARTS_AS_JSON = re.compile(r'\s*(?:(?:```|#|//).*\s+)?(?:\[\s*)?\{\s*"')
MOST_FIELDS, _DEEPEST = 2_000, 6
# A list is parsed whole, which takes many times its size.
_LARGEST_LIST = 200_000_000
_BATCH = 20_000


class JsonRows:
    """Each field is kept only for the rows that have it, since few rows have most fields."""

    def __init__(self, text: io.TextIOBase, name: str, most_rows: int) -> None:
        self._name = name
        self._fields: dict[str, list[pl.DataFrame]] = {}
        self._batch: defaultdict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))
        self.count = 0
        self.cut_at: int | None = None  # A last line that breaks off.
        for line, record in self._records(text):
            if not isinstance(record, dict):
                raise InputError(f"{name}, line {line}: each row must be a JSON object.")
            self._add(record, "", self.count, 1)
            self.count += 1
            if self.count % _BATCH == 0:
                self._store()
            if self.count > most_rows:
                break
        self._store()

    @property
    def header(self) -> list[str]:
        """Without the fields that are always null, which may be objects in other rows."""
        return list(self._fields)

    def column(self, field: str, rows: int) -> pl.Series:
        """Its first so many rows. Values of mixed types become text."""
        given = pl.concat(self._fields[field], how="vertical_relaxed").filter(pl.col("row") < rows)
        every = pl.int_range(min(rows, self.count), eager=True).to_frame("row")
        given = given.unique("row", keep="last")
        return every.join(given, on="row", how="left", maintain_order="left")["value"]

    def _records(self, text: io.TextIOBase) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text, 1):
            if not (line := line.lstrip("\ufeff")).strip():
                continue
            is_spread = not self.count and line.strip()[0] == "[" and line.strip()[-1] != "]"
            if len(line := line + text.read(_LARGEST_LIST * is_spread)) >= _LARGEST_LIST:
                raise InputError(
                    f"{self._name}, line {number}: a JSON value may have {_LARGEST_LIST // 10**6} "
                    "MB. Save the file as JSON Lines, with one object on each line."
                )
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                if self.count and not line.endswith("\n"):
                    self.cut_at = number
                    return
                at, cause = getattr(error, "lineno", 1), getattr(error, "msg", "too large or deep")
                raise InputError(
                    f"{self._name}, line {number + (at - 1) * is_spread} is not JSON ({cause}). "
                    "Give one object on each line, or one list of objects."
                ) from None
            for record in value if isinstance(value, list) else [value]:
                yield number, record

    def _add(self, record: dict[str, Any], prefix: str, row: int, depth: int) -> None:
        for key, value in record.items():
            if type(value) is list:
                value = value[0] if len(value) == 1 else value or None
            if type(value) is dict and depth < _DEEPEST:
                self._add(value, f"{prefix}{key}.", row, depth + 1)
            elif value is not None:
                rows, values = self._batch[prefix + key]
                rows.append(row)
                values.append(value)
        if len(self._batch) > MOST_FIELDS:
            self._store()

    def _store(self) -> None:
        if len(self._fields.keys() | self._batch.keys()) > MOST_FIELDS:
            raise InputError(
                f"{self._name} has over {MOST_FIELDS:,} different fields, which is the limit. "
                "Export fewer properties."
            )
        for field, (rows, values) in self._batch.items():
            frame = pl.DataFrame({"row": rows, "value": _typed(values)})
            self._fields.setdefault(_whole(field), []).append(frame)
        self._batch.clear()


def _typed(values: list[Any]) -> pl.Series:
    kinds = set(map(type, values))
    if kinds == {bool} or (kinds == {int} and max(map(abs, values)) < 2**63):
        return pl.Series(values)
    if kinds <= {int, float} and all(type(each) is float or abs(each) < 2**53 for each in values):
        return pl.Series(values, dtype=pl.Float64)
    texts = (each if type(each) is str else json.dumps(each) for each in values)
    return pl.Series([each if each.isascii() else _whole(each) for each in texts])


def _whole(text: str) -> str:
    """JSON can hold half of a character, as where a subject was cut inside an emoji."""
    return text.encode(errors="replace").decode()
