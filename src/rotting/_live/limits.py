"""The stated limits, and the checks of names and lists against them."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from rotting._errors import InputError, quoted

MOST_ARMS = 10_000
LARGEST_BATCH = 10_000
LONGEST_NAME = 200
LARGEST_REWARD = 1e9
LONGEST_WAIT = 30 * 86_400
# In seconds. An idempotency key is remembered for at least this long.
KEY_LIFE = 2 * 86_400
# A bandit in memory holds at most so many decisions. The windows of older ones end early.
MOST_HELD = 8_000_000
MOST_REWARDS_OF_A_DECISION = 100
MOST_CAPS = 10
LARGEST_CAP = 1000
LONGEST_CAP_DAYS = 366

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

Item = TypeVar("Item")


def is_name(name: object) -> bool:
    return (
        isinstance(name, str)
        and len(name) <= LONGEST_NAME
        and bool(name.strip())
        and (name.isprintable() or not _UNPRINTABLE.search(name))
    )


def check_name(what: str, name: object) -> str:
    if is_name(name):
        return str.__str__(name)  # Of a string enum, its value.
    raise InputError(
        f"{what} must be text of 1 to {LONGEST_NAME} characters, without control characters, "
        f"not {quoted(name)}."
    )


def check_list(what: str, items: Iterable[Item], most: int) -> list[Item]:
    if isinstance(items, str | bytes) or not isinstance(items, Iterable):
        raise InputError(f"{what} must be a list, not {quoted(items)}.")
    listed = list(islice(items, most + 1))
    if len(listed) > most:
        raise InputError(f"{what} has more than {most:,} items, which is the limit. Give fewer.")
    return listed


def check_arms(arms: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for arm in check_list("arms", arms, MOST_ARMS):
        if (name := check_name("An arm's name", arm)) in names:
            raise InputError(f"The arm {quoted(name)} is listed twice. List each arm once.")
        names[name] = None
    # A set's order differs from one process to the next, and the choices would with it.
    return sorted(names) if isinstance(arms, set | frozenset) else list(names)


def of_item(position: int, error: InputError) -> InputError:
    return type(error)(f"Item {position} of the batch: {error}")
