"""A call's context: its limits, and the numbers that kernels take in its place."""

import hashlib
import math
import numbers
import re
import struct
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache

import numpy as np

from rotting._curves import Floats
from rotting._errors import InputError, quoted

Context = dict[str, str | float | bool]

MOST_FIELDS = 32
LONGEST_TEXT = 200
LARGEST_NUMBER = 1e18

# A row for each field. Keys are whole numbers from 1 to 2**52, which a float holds exactly.
# A FIELD of 0 ends the rows early, and a VALUE of 0 marks a number.
FIELD, VALUE, NUMBER = range(3)

_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")  # No database takes these.
_pack_row = struct.Struct("=3d").pack


def check_context(context: object) -> Context:
    """The fields that have a value, as plain text, numbers and booleans. None and NaN are none."""
    if not isinstance(context, dict | Mapping):
        raise InputError(
            f"context must be a dict such as {{'device': 'phone'}}, not {quoted(context)}."
        )
    if len(context) > MOST_FIELDS:
        raise InputError(
            f"The context has {len(context):,} fields, and the limit is {MOST_FIELDS}. "
            "Keep those that may bear on which arm is best."
        )
    checked: Context = {}
    for field, value in context.items():
        if not isinstance(field, str) or not field or not _is_text(field):
            raise InputError(
                f"A context field's name must be text of 1 to {LONGEST_TEXT} characters, "
                f"not {quoted(field)}."
            )
        if (plain := _plain(field, value)) is not None:
            checked[str.__str__(field)] = plain
    return checked


def _is_text(text: str) -> bool:
    return len(text) <= LONGEST_TEXT and (text.isprintable() or not _UNPRINTABLE.search(text))


def _plain(field: str, value: object) -> str | float | bool | None:
    if isinstance(value, str):
        if _is_text(value):
            return str.__str__(value)  # Of a string enum, its value.
        wanted = f"Give text of at most {LONGEST_TEXT} characters, without NUL or lone surrogates."
    elif value is None:
        return None
    elif isinstance(value, bool | np.bool_):
        return bool(value)
    elif isinstance(value, int | float | numbers.Real | Decimal):
        number = int(value) if isinstance(value, int | np.integer) else float(value)
        if abs(number) <= LARGEST_NUMBER:
            return number
        if isinstance(number, float) and math.isnan(number):
            return None
        wanted = f"Give a number within ±{LARGEST_NUMBER:g}, or give an id as text."
    else:
        wanted = "Give text, a number or a boolean, and give each part of nested data a field."
    raise InputError(f"The context field {quoted(field)} is {quoted(value)}. {wanted}")


def _key(text: str) -> int:
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return (int.from_bytes(digest, "little") >> 12) + 1


@lru_cache(maxsize=4096, typed=True)
def context_row(field: str, value: str | float | bool) -> bytes:
    """A boolean is the text "true" or "false"."""
    if isinstance(value, bool):
        value = str(value).lower()
    if isinstance(value, str):
        return _pack_row(_key(field), _key(f"{field}\0{value}"), 0.0)
    return _pack_row(_key(field), 0.0, value)


def encode_context(context: Context) -> Floats:
    """A checked context as rows, in the order of the fields' names."""
    rows = bytearray().join([context_row(*item) for item in sorted(context.items())])
    return np.frombuffer(rows).reshape(-1, 3)
