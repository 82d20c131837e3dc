"""The stated limits, and the checks of names and lists against them."""

import re
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, TypeVar

from rotting._errors import InputError, quoted
from rotting._kernels.people.context import Context, check_context
from rotting._live.warning import warn_caller

MOST_ARMS = 200_000  # Active or paused.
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
# Names, or a dict of names and their features.
ArmsGiven = Iterable[str] | Mapping[str, Mapping[str, Any] | None]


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


def with_features(arms: object) -> Mapping[str, Any] | None:
    """The arms, if they come with features. Any other dict, such as of scores, only names them."""
    if isinstance(arms, dict | Mapping) and any(
        each is None or isinstance(each, dict | Mapping) for each in arms.values()
    ):
        return arms
    return None


def check_arms(arms: ArmsGiven) -> dict[str, Context]:
    """Each name with its features, which may be empty."""
    checked, described = dict[str, Context](), with_features(arms)
    if not described and isinstance(arms, Mapping) and str in map(type, arms.values()):
        warn_caller(
            "Only the arms' names are taken from this dict. To give an arm features, make its "
            "value a dict such as {'category': 'shoes'}."
        )
    for arm in check_list("arms", arms, MOST_ARMS):
        if (name := check_name("An arm's name", arm)) in checked:
            raise InputError(f"The arm {quoted(name)} is listed twice. List each arm once.")
        checked[name] = check_features(name, described[arm]) if described else {}
    # A set's order differs from one process to the next, and the choices would with it.
    return dict(sorted(checked.items())) if isinstance(arms, set | frozenset) else checked


def check_names(arms: Iterable[str]) -> list[str]:
    """Of arms, each once."""
    listed = check_list("arms", arms, MOST_ARMS)
    return list(dict.fromkeys(check_name("An arm's name", arm) for arm in listed))


def check_features(arm: str, features: object) -> Context:
    try:
        return {} if features is None else check_context(features, "features")
    except InputError as error:
        raise InputError(f"The arm {quoted(arm)}: {error}") from None


def of_item(position: int, error: InputError) -> InputError:
    return type(error)(f"Item {position} of the batch: {error}")
