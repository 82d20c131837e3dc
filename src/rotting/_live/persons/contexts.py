"""A call's context, checked and encoded once for all the calls that bring the same."""

import json
import struct
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from rotting._errors import InputError
from rotting._kernels.people.context import (
    LARGEST_NUMBER,
    MOST_FIELDS,
    check_context,
    context_row,
    encode_context,
    values_of,
)
from rotting._kernels.people.visit import Visit

_as_bytes = struct.Struct("=d").pack


class Context(dict[str, Any]):
    """Checked fields. Calls share one, so it is never changed."""

    rows: bytes  # As the kernels take it.

    @cached_property
    def json(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @cached_property
    def spelling(self) -> str:
        """One text for equal contexts. 1 and 1.0 are one value, as JSON may not tell them apart."""
        plain: dict[type, Any] = {int: float, list: values_of}
        return ascii(
            sorted((f, plain[type(v)](v) if type(v) in plain else v) for f, v in self.items())
        )


def checked_context(context: Any) -> Context:
    if type(context) is dict and len(context) <= MOST_FIELDS:
        try:
            if float in map(type, context.values()):  # It may never come again.
                return _encoded(context)
            return _shared(*context, *context.values())
        except (InputError, TypeError):  # The check will make it plain, or say what is wrong.
            pass
    checked = Context(check_context(context))
    checked.rows = encode_context(checked).tobytes()
    return checked


@lru_cache(maxsize=1024, typed=True)
def _shared(*names_and_values: Any) -> Context:
    half = len(names_and_values) // 2
    return _encoded(dict(zip(names_and_values[:half], names_and_values[half:], strict=True)))


def _encoded(fields: dict[str, Any]) -> Context:
    """Raises unless the check would leave every field as it is."""
    context, rows = Context(fields), b""
    for name, value in sorted(fields.items()):
        if type(value) in (float, int) and -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
            rows += _row(name, 0)[:-8] + _as_bytes(value)
        else:
            rows += _row(name, value)
    context.rows = rows
    return context


@lru_cache(maxsize=1024, typed=True)
def _row(name: Any, value: Any) -> bytes:
    if type(name) is str and type(value) in (str, bool, int) and check_context({name: value}):
        return context_row(name, value)
    raise TypeError


def context_rows(context: Mapping[str, Any] | None) -> bytes:
    """Of an event's context, which is a plain dict once it has been stored."""
    if not context:
        return b""
    return (context if type(context) is Context else checked_context(context)).rows


def put_context(visit: Visit, rows: bytes) -> None:
    room = visit.context.data.cast("B")
    rows = (rows + bytes(8))[: len(room)]  # A field of 0 ends them.
    room[: len(rows)] = rows
