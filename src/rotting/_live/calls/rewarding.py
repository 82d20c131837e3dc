"""What becomes of a decision: a reward, or a cancellation."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rotting._errors import InputError, check_number, quoted
from rotting._kernels.buffer import SETTLED, WAITING
from rotting._kernels.tally import DECIDED
from rotting._live.agent import Agent
from rotting._live.errors import ConflictError, NotFoundError
from rotting._live.limits import (
    MOST_REWARDS_OF_A_DECISION,
    check_name,
    of_item,
)
from rotting._live.log.events import Rewarded
from rotting._live.log.ids import decision_id
from rotting._live.persons.rows import note_reward
from rotting._live.results import Answer

_NO_KEY = 0


class _Reward(NamedTuple):
    decision: int
    value: float
    part: int | None  # None where it is the decision's one reward.


def reward(agent: Agent, id: str, value: float, key: str | None = None) -> Answer:
    now = agent.now()
    number, value, part = _check(agent, id, value, key)
    return _repeated(agent, number, value, part) or _accept(agent, number, value, part, now)


def reward_many(agent: Agent, rewards: Iterable[Any]) -> list[Answer]:
    """If one is refused, none is applied."""
    now, checked = agent.now(), []
    in_batch: dict[int, dict[Any, float]] = {}
    for position, item in enumerate(rewards, 1):
        try:
            checked.append(each := _check_item(agent, item))
            if not _repeated(agent, *each):
                earlier = in_batch.setdefault(
                    each.decision, dict(agent.state.parts.get(each.decision, ()))
                )
                _is_among(agent, earlier, *each)
                earlier[each.part] = each.value
        except InputError as error:
            raise of_item(position, error) from None
    _load_persons(agent, [each.decision for each in checked if each.value > 0])
    return [_repeated(agent, *each) or _accept(agent, *each, now) for each in checked]


def reward_each(agent: Agent, rewards: Iterable[Any]) -> list[Answer | InputError]:
    """One that is refused has its error for an answer, and the rest are applied."""
    now, checked = agent.now(), list[_Reward | InputError]()
    for item in rewards:
        try:
            checked.append(_check_item(agent, item))
        except InputError as error:
            checked.append(error)
    _load_persons(agent, [e.decision for e in checked if isinstance(e, _Reward) and e.value > 0])
    answers: list[Answer | InputError] = []
    for each in checked:
        try:
            if isinstance(each, InputError):
                raise each
            answers.append(_repeated(agent, *each) or _accept(agent, *each, now))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def cancel(agent: Agent, id: str) -> Answer:
    now, number = agent.now(), _number(agent, id)
    return _not_to_cancel(agent, number) or _cancel(agent, number, now)


def cancel_many(agent: Agent, ids: Iterable[str]) -> list[Answer]:
    """If one is refused, none is applied."""
    now, numbers = agent.now(), []
    for position, id in enumerate(ids, 1):
        try:
            numbers.append(number := _number(agent, id))
            _not_to_cancel(agent, number)
        except InputError as error:
            raise of_item(position, error) from None
    _load_persons(agent, numbers)
    return [_not_to_cancel(agent, number) or _cancel(agent, number, now) for number in numbers]


def _cancel(agent: Agent, number: int, now: float) -> Answer:
    agent.cancel(number, now)
    return "accepted"


def _not_to_cancel(agent: Agent, number: int) -> Answer | None:
    arrays = agent.state.arrays
    if number < arrays.first:
        return "expired"
    status = arrays.recent.status[number & arrays.recent.mask]
    if status == SETTLED or number in agent.state.parts:
        raise ConflictError(
            f"Decision {_id(agent, number)} has a reward, so it was shown and cannot be cancelled."
        )
    return None if status == WAITING else "duplicate"


def _check_item(agent: Agent, item: Any) -> _Reward:
    if isinstance(item, InputError):  # The service found it malformed.
        raise item
    if not isinstance(item, tuple | list) or len(item) not in (2, 3):
        raise InputError(f"Give a decision's id and its reward, not {quoted(item)}.")
    return _Reward(*_check(agent, *item))


def _check(agent: Agent, id: str, value: Any, key: Any = None) -> tuple[int, float, int | None]:
    number, state = _number(agent, id), agent.state
    limit = state.settings.max_reward
    if type(value) not in (float, int, bool) or not -limit <= value <= limit:
        if isinstance(value, bool | np.bool_) or (isinstance(value, Decimal) and value.is_finite()):
            value = float(value)
        value = check_number("A reward", value, at_least=-limit, at_most=limit)
    value = float(value)
    if state.settings.sum_rewards or number in state.parts:
        part = _NO_KEY if key is None else agent.key_hash.of(check_name("A key", key))
        return number, value, part
    if key is not None:
        raise InputError(
            f"A reward takes a key only where rewards add up. Open {quoted(agent.name)} with "
            "sum_rewards=True, or leave the key out."
        )
    return number, value, None


def _repeated(agent: Agent, number: int, value: float, part: int | None) -> Answer | None:
    """The answer to a reward that is not to be applied."""
    arrays = agent.state.arrays
    if number < arrays.first:
        return "expired"
    recent = arrays.recent
    if (status := recent.status[number & recent.mask]) == WAITING:
        if part is None or not _is_among(
            agent, agent.state.parts.get(number, {}), number, value, part
        ):
            return None
    elif status != SETTLED:
        return "expired"
    else:
        _is_among(agent, {None: recent.reward[number & recent.mask]}, number, value, None)
    return "duplicate"


def _is_among(
    agent: Agent, earlier: dict[Any, float], number: int, value: float, part: int | None
) -> bool:
    """Whether the decision has this reward already. One that it cannot have is refused."""
    if part in earlier:
        if earlier[part] != value:
            remedy = "each decision one reward" if part is None else "each reward its own key"
            raise ConflictError(
                f"Decision {_id(agent, number)} already has the reward {earlier[part]}, so it "
                f"cannot have {value}. Give {remedy}."
            )
        return True
    limit = agent.state.settings.max_reward
    if len(earlier) == MOST_REWARDS_OF_A_DECISION or abs(sum(earlier.values(), value)) > limit:
        raise InputError(
            f"The rewards of decision {_id(agent, number)} would be more than "
            f"{MOST_REWARDS_OF_A_DECISION}, or add up to more than {limit:g}. Send fewer, or less."
        )
    return False


def _accept(agent: Agent, number: int, value: float, part: int | None, now: float) -> Answer:
    state = agent.state
    if (
        state.is_personal
        and value > 0
        and max(state.parts.get(number, {}).values(), default=0) <= 0
    ):
        note_reward(state, agent.lookup, number, value, now)
    agent.record(tuple.__new__(Rewarded, (now, number, value, part)))  # In half the time.
    return "accepted"


def _load_persons(agent: Agent, numbers: list[int]) -> None:
    """In one query, where each reward would make its own."""
    recent = agent.state.arrays.recent
    if recent.has_persons and agent.state.keeps_people:
        agent.lookup.load([recent.person[number & recent.mask] or None for number in numbers])


def _id(agent: Agent, number: int) -> str:
    recent = agent.state.arrays.recent
    slot = number & recent.mask
    return decision_id(agent.state.origin.token, number, recent.arm[slot], recent.time[slot])


def _number(agent: Agent, id: str) -> int:
    arrays = agent.state.arrays
    try:
        token, digits, _ = id.split("-")
        if (number := int(digits)) < arrays.first:
            if token == agent.state.origin.token:  # It has expired, whatever the rest says.
                return number
        elif number < arrays.totals[DECIDED] and id == _id(agent, number):
            return number
    except (AttributeError, TypeError, ValueError):
        pass
    raise NotFoundError(
        f"The bandit {quoted(agent.name)} made no decision with the id {quoted(id)}. "
        "Give the id as it came with the decision."
    )
