"""What becomes of a decision: a reward, or a cancellation."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from rotting._errors import InputError, check_number, quoted
from rotting._kernels.buffer import SETTLED, WAITING, WITHDRAWN
from rotting._kernels.people.visit import SEEN_BASE
from rotting._kernels.tally import DECIDED
from rotting._live.errors import ConflictError, NotFoundError
from rotting._live.limits import MOST_REWARDS_OF_A_DECISION, check_name, of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.blocks import BlockName
from rotting._live.log.events import Rewarded, TooLate, encode
from rotting._live.log.ids import decision_id, label_in, number_in
from rotting._live.persons.rows import note_reward
from rotting._live.results import Answer
from rotting._live.state.recent import REWARDED, TOO_LATE
from rotting._live.state.state import BanditState
from rotting._live.state.windows import Window

_NO_KEY = 0
_ITEMS = (tuple, list)
_PLAIN_NUMBERS = (float, int, bool)


def reward(
    bandit: LockedBandit,
    item: tuple[str, Any, str | None],
    happened: float | None = None,
    ago: float = 0.0,
) -> Answer:
    """One from so many seconds `ago`, inside its window, counts until that has been closed."""
    (id, value, key), now, state = item, bandit.now(), bandit.state
    number, slot, window = find(bandit, id, now - ago)
    recent = state.ledger.arrays.recent
    has_outcome = slot is not None and (recent.answers[slot] or recent.status[slot] != WAITING)
    value, part = _check(bandit, value, key, has_outcome and _is_adding_up(state, slot))
    if window is None or slot is None:
        if _is_lost(state, number, slot, value, part):
            bandit.record(TooLate(now, number, value))
        return "expired"
    if has_outcome and (answer := _repeated(state, id, number, slot, value, part)):
        return answer
    if recent.has_visits and (value or recent.seen[slot, SEEN_BASE]):
        note_reward(state, bandit.people, number, slot, value)
    state.applying = True
    state.ledger.take_outcome(number, slot, window, value, part, now)
    state.applying = False
    if bandit.unwritten is not None:
        bandit.unwritten.append(encode(Rewarded(now, number, value, part, happened)))
    return "accepted"


def reward_many(bandit: LockedBandit, rewards: list[Any]) -> list[Answer]:
    """If one is refused, none is applied."""
    now, state = bandit.now(), bandit.state
    load(bandit, [item[0] for item in rewards if _is_item(item)])
    checked, in_batch = [], dict[int, dict[Any, float]]()
    for position, item in enumerate(rewards, 1):
        try:
            id, value, key = given = _unpacked(item)
            checked.append(given)
            number, slot, window = find(bandit, id, now)
            value, part = _check(bandit, value, key, _is_adding_up(state, slot))
            if window and slot is not None and not _repeated(state, id, number, slot, value, part):
                earlier = in_batch.setdefault(number, dict(state.ledger.parts_of(number)))
                _is_among(state, earlier, id, value, part)
                earlier[part] = value
        except InputError as error:
            raise of_item(position, error) from None
    return [reward(bandit, given) for given in checked]


def reward_each(bandit: LockedBandit, rewards: list[Any]) -> list[Answer | InputError]:
    """One that is refused has its error for an answer, and the rest are applied."""
    load(bandit, [item[0] for item in rewards if _is_item(item)])
    answers: list[Answer | InputError] = []
    for item in rewards:
        try:
            answers.append(reward(bandit, _unpacked(item)))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def cancel(bandit: LockedBandit, id: str, ago: float = 0.0) -> Answer:
    now = bandit.now()
    if answer := _not_to_cancel(bandit, id, now - ago):
        return answer
    bandit.cancel(find(bandit, id, now)[0], now)
    return "accepted"


def cancel_many(bandit: LockedBandit, ids: list[str]) -> list[Answer]:
    """If one is refused, none is applied."""
    now = bandit.now()
    load(bandit, ids)
    for position, id in enumerate(ids, 1):
        try:
            _not_to_cancel(bandit, id, now)
        except InputError as error:
            raise of_item(position, error) from None
    return [cancel(bandit, id) for id in ids]


def _not_to_cancel(bandit: LockedBandit, id: str, now: float) -> Answer | None:
    _, slot, window = find(bandit, id, now)
    recent = bandit.state.ledger.arrays.recent
    if window is None or slot is None:
        return "expired"
    if recent.answers[slot] & REWARDED:
        raise ConflictError(f"Decision {id} has a reward, so it was shown and cannot be cancelled.")
    return "duplicate" if recent.status[slot] == WITHDRAWN else None


def _is_item(item: Any) -> bool:
    return isinstance(item, _ITEMS) and len(item) in (2, 3)


def _unpacked(item: Any) -> tuple[Any, Any, Any]:
    if isinstance(item, InputError):  # The service found it malformed.
        raise item
    if not _is_item(item):
        raise InputError(f"Give a decision's id and its reward, not {quoted(item)}.")
    return item[0], item[1], item[2] if len(item) == 3 else None


def load(bandit: LockedBandit, ids: Iterable[Any]) -> None:
    """Read the decisions and their persons in a query each, and not in one for each id."""
    state, ledger = bandit.state, bandit.state.ledger
    if not ledger.archive.has_log:
        return
    numbers = [_number_of(state, id) for id in ids]
    ledger.load(numbers := [number for number in numbers if number < ledger.arrays.decided])
    if state.keeps_people:
        bandit.people.load(map(ledger.person_of, numbers))


def _number_of(state: BanditState, id: str) -> int:
    """As `number_in`, for a block's decision too."""
    label = label_in(id, state.origin.token) if state.ledger.sends else None
    number = state.ledger.number_of(label) if label else None
    return number_in(id, state.origin.token) if number is None else number


def find(bandit: LockedBandit, id: str, now: float) -> tuple[int, int | None, Window | None]:
    """The decision's number, its slot unless it is long gone, and its window if that is open."""
    ledger, token = bandit.state.ledger, bandit.state.origin.token
    number, label = number_in(id, token), None
    if number >= ledger.arrays.totals[DECIDED] and (parts := label_in(id, token)):
        if parts[0] < ledger.sends and not ledger.archive.head_named(BlockName(*parts[:3])):
            return 0, None, None  # Its block is long gone, and so is the first decision.
        number, label = _number_of(bandit.state, id), id.split("-")[1]
    if number < ledger.arrays.totals[DECIDED]:
        if (slot := ledger.slot_of(number)) is None:
            return number, None, None
        recent = ledger.arrays.recent
        if id == decision_id(token, label or number, recent.checksum[slot]):
            return number, slot, ledger.windows.open_for(number, now - recent.time[slot])
    raise NotFoundError(
        f"The bandit {quoted(bandit.name)} made no decision with the id {quoted(id)}. "
        "Give the id as it came with the decision."
    )


def _check(
    bandit: LockedBandit, value: Any, key: Any, is_adding_up: bool
) -> tuple[float, int | None]:
    """The reward, and its part. A sum that has begun goes on, even if the setting has changed."""
    settings = bandit.state.settings
    limit = settings.max_reward
    if type(value) not in _PLAIN_NUMBERS or not -limit <= value <= limit:
        if isinstance(value, bool | np.bool_) or (isinstance(value, Decimal) and value.is_finite()):
            value = float(value)
        value = check_number("A reward", value, at_least=-limit, at_most=limit)
    if settings.sum_rewards or is_adding_up:
        return float(value), _NO_KEY if key is None else bandit.key_hash.of(
            check_name("A key", key)
        )
    if key is not None:
        raise InputError(
            f"A reward takes a key only where rewards add up. Open {quoted(bandit.name)} with "
            "sum_rewards=True, or leave the key out."
        )
    return float(value), None


def _is_adding_up(state: BanditState, slot: int | None) -> bool:
    recent = state.ledger.arrays.recent
    return slot is not None and recent.status[slot] == WAITING and recent.answers[slot] & REWARDED


def _repeated(
    state: BanditState, id: str, number: int, slot: int, value: float, part: int | None
) -> Answer | None:
    """The answer to a reward that is not to be applied, though its window is open."""
    ledger, recent = state.ledger, state.ledger.arrays.recent
    if (status := recent.status[slot]) == WITHDRAWN:
        return "expired"
    if status == SETTLED:
        _is_among(state, {None: recent.reward[slot]}, id, value, None)
        return "duplicate"
    if part is not None and _is_among(state, ledger.parts_of(number), id, value, part):
        return "duplicate"
    return None


def _is_among(
    state: BanditState, earlier: dict[Any, float], id: str, value: float, part: int | None
) -> bool:
    """Whether the decision has this reward already. One that it cannot have is refused."""
    if part in earlier:
        if earlier[part] != value:
            remedy = "each decision one reward" if part is None else "each reward its own key"
            raise ConflictError(
                f"Decision {id} already has the reward {earlier[part]}, so it cannot have {value}. "
                f"Give {remedy}."
            )
        return True
    limit = state.settings.max_reward
    if len(earlier) == MOST_REWARDS_OF_A_DECISION or abs(sum(earlier.values(), value)) > limit:
        raise InputError(
            f"The rewards of decision {id} would be more than {MOST_REWARDS_OF_A_DECISION}, or add "
            f"up to more than {limit:g}. Send fewer, or less."
        )
    return False


def _is_lost(
    state: BanditState, number: int, slot: int | None, value: float, part: int | None
) -> bool:
    """Whether a reward that has expired would have been news, and was not counted before."""
    ledger, recent = state.ledger, state.ledger.arrays.recent
    if value == ledger.windows.of(number).terms.default_reward:
        return False
    if slot is None:
        return True
    is_counted = recent.status[slot] in (SETTLED, WITHDRAWN) or recent.answers[slot] & TOO_LATE
    return not is_counted and part not in ledger.parts_of(number)
