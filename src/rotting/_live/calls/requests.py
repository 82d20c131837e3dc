"""A request for decisions, as it comes and once it is checked."""

import numbers
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._live.agent import Agent
from rotting._live.limits import LARGEST_BATCH, MOST_ARMS, check_list, check_name, is_name
from rotting._live.log.ids import request_checksum
from rotting._live.persons.contexts import Context, checked_context
from rotting._live.state.holdout import BUCKETS

_ITEM_FIELDS = {"eligible", "key", "person", "context"}


class Request(NamedTuple):
    decisions: int = 1
    eligible: Iterable[str] | None = None
    key: str | None = None
    person: str | int | None = None
    context: Mapping[str, Any] | None = None
    slate: bool = False  # The decisions are the places of one page, and so on different arms.


class Checked(NamedTuple):
    """Arms are numbers here, and the key and the person are hashes."""

    decisions: int
    eligible: list[int] | None
    key: int | None
    checksum: int
    person: int | None
    context: Context | None
    slate: bool
    bucket: int | None  # None unless the person is compared with the holdout, or is in it.
    held_out: bool


def request_of(item: object) -> Request:
    """An item of `choose_each`."""
    if isinstance(item, Request):
        return item
    if not isinstance(item, dict | Mapping):
        raise InputError(f"Give a dict such as {{'person': 'u81'}}, not {quoted(item)}.")
    if not item.keys() <= _ITEM_FIELDS:
        stray = next(field for field in item if field not in _ITEM_FIELDS)
        raise unknown("field", str(stray), sorted(_ITEM_FIELDS))
    return Request(
        1, item.get("eligible"), item.get("key"), item.get("person"), item.get("context")
    )


def check_person(person: object) -> str:
    """The number 81 is the same person as "81"."""
    if type(person) is str and is_name(person):
        return person
    if not isinstance(person, bool):
        is_whole = isinstance(person, numbers.Integral) and abs(int(person)) < 10**100
        person = str(int(person)) if is_whole else person  # type: ignore[call-overload]
    return check_name("A person's id, unless it is a whole number,", person)


def check(agent: Agent, request: Request) -> Checked:
    count, eligible, key, person, context, slate = request
    if type(count) is not int or count < 1:
        count = check_whole("size" if slate else "count", count, at_least=1)
    if count > LARGEST_BATCH:
        raise InputError(f"A batch holds at most {LARGEST_BATCH:,} decisions. Ask for fewer.")
    arms = None if eligible is None else _eligible_arms(agent, eligible)
    fields = None if context is None else checked_context(context) or None
    person_hash = key_hash = bucket = None
    checksum, held_out = 0, False
    if person is not None:
        person_hash = agent.person_hash.of(person := check_person(person))
        if share := agent.state.settings.holdout:
            draw, bucket = divmod(agent.holdout_hash.of(person) % 2**64, BUCKETS)
            held_out = draw * BUCKETS < share * 2**64
            bucket = bucket if share < 1 else None
    if key is not None:
        key_hash = agent.key_hash.of(check_name("A key", key))
        # By first numbers, so that a retry is known for one after an arm's reset.
        named = arms and sorted(agent.state.first_numbers[arm] for arm in arms)
        checksum = request_checksum(
            count, named, person_hash, fields.spelling if fields else "", slate
        )
    if not agent.state.is_personal and (person is not None or fields):
        _say_once_that_it_is_not_learned(agent)
    checked = count, arms, key_hash, checksum, person_hash, fields, slate, bucket, held_out
    return tuple.__new__(Checked, checked)  # In half the time that the class takes.


def _eligible_arms(agent: Agent, eligible: Iterable[str]) -> list[int]:
    arms = check_list("eligible", eligible, MOST_ARMS)
    if not arms:
        raise InputError("eligible is empty. List at least one arm, or leave it out.")
    return sorted({agent.number_of(arm, InputError) for arm in arms})


def _say_once_that_it_is_not_learned(agent: Agent) -> None:
    if (notice := f"impersonal {agent.name}") in agent.notices:
        return
    agent.notices.add(notice)
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("rotting._live"):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"The bandit {quoted(agent.name)} runs {agent.state.origin.policy.name}, which does not "
        "learn from person or context: they serve only caps, the holdout and the log. To learn "
        "how each person tires and recovers, make a bandit with policy='fatigue'.",
        stacklevel=level,
    )
