"""A call's context, checked and encoded once for all the calls that bring the same."""

import json
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

from rotting._kernels.people.context import MOST_FIELDS, check_context, context_row


class Context(dict[str, Any]):
    """Checked fields. Calls share one, so it is never changed."""

    def __init__(self, fields: Mapping[str, Any]) -> None:
        super().__init__(fields)
        # As the kernels take it.
        self.rows = b"".join([context_row(*field) for field in sorted(fields.items())])

    @cached_property
    def json(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    @cached_property
    def spelling(self) -> str:
        """One text for equal contexts. 1 and 1.0 are one value, as JSON may not tell them apart."""
        return ascii(sorted((f, float(v) if type(v) is int else v) for f, v in self.items()))


def checked_context(context: Any) -> Context:
    if type(context) is dict and len(context) <= MOST_FIELDS:
        try:
            return _checked(*context, *context.values())
        except TypeError:  # A value has no hash, and the check will say which.
            pass
    return Context(check_context(context))


@lru_cache(maxsize=1024, typed=True)
def _checked(*names_and_values: Any) -> Context:
    half = len(names_and_values) // 2
    pairs = zip(names_and_values[:half], names_and_values[half:], strict=True)
    return Context(check_context(dict(pairs)))


def context_rows(context: Mapping[str, Any] | None) -> bytes:
    """Of an event's context, which is a plain dict once it has been stored."""
    if not context:
        return b""
    return (context if type(context) is Context else checked_context(context)).rows
