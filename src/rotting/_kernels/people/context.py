"""A call's context: its limits, and the numbers that kernels take in its place."""

import hashlib
import math
import numbers
import re
import struct
from collections.abc import Mapping, Set
from decimal import Decimal
from functools import lru_cache
from itertools import islice

import numpy as np

from rotting._curves import Floats
from rotting._errors import InputError, quoted

Value = str | float | bool
Context = dict[str, Value | list[Value]]

MOST_FIELDS = 32
LONGEST_TEXT = 200
LARGEST_NUMBER = 1e18

# A row for each field, or for each item of a list. Keys are whole numbers from 1 to 2**52, which a
# float holds exactly. A FIELD of 0 ends the rows early, and a VALUE of 0 marks a number.
FIELD, VALUE, NUMBER = range(3)

_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")  # No database takes these.
_pack_row = struct.Struct("=3d").pack


def check_context(context: object, what: str = "context") -> Context:
    """The fields that have a value, as plain text, numbers, booleans and lists of those.

    None, NaN and an empty list are no value. An arm's features are checked in the same way.
    """
    if not isinstance(context, dict | Mapping):
        example = {"device": "phone"} if what == "context" else {"category": "shoes"}
        raise InputError(f"{what} must be a dict such as {example}, not {quoted(context)}.")
    checked: Context = {}
    count = 0
    for field, value in islice(context.items(), MOST_FIELDS + 1):
        if not isinstance(field, str) or not field or not _is_text(field):
            raise InputError(
                f"In the {what}, a field's name must be text of 1 to {LONGEST_TEXT} characters, "
                f"not {quoted(field)}."
            )
        plain: Value | list[Value] | None
        if isinstance(value, list | tuple | Set) or getattr(value, "ndim", 0) == 1:
            items = [_plain(what, field, each) for each in islice(value, MOST_FIELDS + 1)]
            count += len(items)
            if any(isinstance(each, float) and not each.is_integer() for each in items):
                raise InputError(
                    f"The field {quoted(field)} of the {what} is a list with fractions, but a "
                    "list's items are tags. Give each number a field of its own."
                )
            plain = [each for each in items if each is not None]
            plain = (sorted(plain, key=str) if isinstance(value, Set) else plain) or None
        else:
            count, plain = count + 1, _plain(what, field, value)
        if plain is not None:
            checked[str.__str__(field)] = plain
    if max(len(context), count) > MOST_FIELDS:
        raise InputError(
            f"There are too many fields in the {what}: the limit is {MOST_FIELDS}, and each item "
            "of a list counts as one. Keep those that may bear on which arm is best."
        )
    return checked


def values_of(value: Value | list[Value]) -> list[Value]:
    """A list's items are tags, so each is text, and neither order nor repeats count."""
    return [*sorted({as_tag(each) for each in value})] if isinstance(value, list) else [value]


def as_tag(value: Value) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_text(text: str) -> bool:
    return len(text) <= LONGEST_TEXT and (text.isprintable() or not _UNPRINTABLE.search(text))


def _plain(what: str, field: str, value: object) -> Value | None:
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
        wanted = "Give text, a number, a boolean or a list, and each part of nested data a field."
    raise InputError(f"The field {quoted(field)} of the {what} is {quoted(value)}. {wanted}")


def key_of(text: str) -> int:
    digest = hashlib.blake2b(text.encode(), digest_size=8).digest()
    return (int.from_bytes(digest, "little") >> 12) + 1


@lru_cache(maxsize=4096, typed=True)
def context_row(field: str, value: Value) -> bytes:
    """A boolean is the text "true" or "false"."""
    if isinstance(value, bool):
        value = str(value).lower()
    if isinstance(value, str):
        return _pack_row(key_of(field), key_of(f"{field}\0{value}"), 0.0)
    return _pack_row(key_of(field), 0.0, value)


def encode_context(context: Context) -> Floats:
    """A checked context as rows, in the order of the fields' names."""
    rows = [
        context_row(field, each) for field in sorted(context) for each in values_of(context[field])
    ]
    return np.frombuffer(bytearray().join(rows)).reshape(-1, 3)
