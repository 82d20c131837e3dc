"""The error that users see, and the checks that raise it."""

import difflib
import importlib
import math
import numbers
from collections.abc import Iterable
from itertools import islice
from types import ModuleType


class RottingError(Exception):
    """Base of every error that this package raises on purpose. The message is one line.

    >>> import rotting
    >>> issubclass(rotting.InputError, rotting.RottingError)
    True
    """


class InputError(RottingError, ValueError):
    """Something given cannot be used. The message has the cause and the remedy.

    >>> import rotting
    >>> try:
    ...     rotting.Gaussian(-1)
    ... except rotting.InputError as error:
    ...     print(error)
    sigma must be a finite number at least 0 and at most 1e+15, not -1.
    """


class MissingExtraError(RottingError, ImportError):
    """A feature needs an extra that is not installed."""


_MOST_COMPARED = 1000  # A catalogue's every name would take seconds.


def quoted(value: object, limit: int = 60) -> str:
    """A user's value for a message: on one line, without control characters, and short."""
    text = repr(value)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    choices = list(islice(known, _MOST_COMPARED))
    nearest = difflib.get_close_matches(name[:100].lower(), choices, n=1)
    if nearest:
        remedy = f"Did you mean {quoted(nearest[0])}?"
    elif choices:
        remedy = f"Choose from {', '.join(choices[:30])}{', …' if len(choices) > 30 else '.'}"
    else:
        remedy = "There are none: leave it out."
    return InputError(f"Unknown {kind} {quoted(name)}. {remedy}")


def check_number(
    name: str,
    value: object,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
) -> float:
    """Return `value` as a float if it is a finite number in the range."""
    try:
        is_number = isinstance(value, float | int | numbers.Real) and not isinstance(value, bool)
        number = float(value) if is_number else math.nan  # type: ignore[arg-type]
    except OverflowError:
        number = math.nan
    if (
        math.isfinite(number)
        and (above is None or number > above)
        and (at_least is None or number >= at_least)
        and (below is None or number < below)
        and (at_most is None or number <= at_most)
    ):
        return number
    limits = {"above": above, "at least": at_least, "below": below, "at most": at_most}
    wanted = " and ".join(f"{word} {end:g}" for word, end in limits.items() if end is not None)
    raise InputError(f"{name} must be a finite number {wanted}".strip() + f", not {quoted(value)}.")


def check_whole(name: str, value: object, *, at_least: int = 0, at_most: int | None = None) -> int:
    """Return `value` as an int if it is a whole number in the range. 1e4 counts as one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int | numbers.Integral) and not isinstance(value, bool):
        whole = int(value)
        if whole >= at_least and (at_most is None or whole <= at_most):
            return whole
    wanted = f"{at_least:,} or more" if at_most is None else f"from {at_least:,} to {at_most:,}"
    raise InputError(f"{name} must be a whole number, {wanted}, not {quoted(value)}.")


def import_extra(module: str, *, extra: str, feature: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{feature} needs the extra '{extra}'. "
            f'In a clone of rotting, run: pip install ".[{extra}]"'
        ) from error
