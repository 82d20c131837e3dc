"""Changes to a bandit's arms. Each call checks all that it is given before it changes any."""

import heapq
from collections.abc import Iterable, Mapping
from typing import get_args

import numpy as np

from rotting._errors import InputError, quoted, unknown
from rotting._kernels.people.context import Context, Value, values_of
from rotting._kernels.people.features import NUMBERS
from rotting._live.calls.policy import use_visits, warn_if_features_are_not_learned
from rotting._live.errors import ConflictError
from rotting._live.limits import KEY_LIFE, MOST_ARMS
from rotting._live.locked import LockedBandit
from rotting._live.log.events import ArmReset, ArmsAdded, ArmsDescribed, ArmSet, ArmsFreed
from rotting._live.results import ArmState
from rotting._live.state.catalogue import SMALL_CATALOGUE
from rotting._live.state.counts import MADE

_MOST_NUMBERS = NUMBERS * 7 // 8  # The rest is for spare room.


def add_arms(bandit: LockedBandit, arms: Mapping[str, Context]) -> int:
    """A retired one comes back. Returns how many are new or have come back."""
    now, catalogue = bandit.now(), bandit.state.catalogue
    back = [arm for name in arms if (arm := catalogue.numbers.get(name)) in catalogue.retired_at]
    new = [name for name in arms if name not in catalogue.numbers]
    _prepare(bandit, arms, len(new), len(back))
    if back:
        bandit.record(ArmSet(now, back[0], "active", back[1:]))
    _add(bandit, arms, new, now)
    return len(new) + len(back)


def include_arms(bandit: LockedBandit, arms: Mapping[str, Context]) -> None:
    """Add those that the bandit has never had, and bring the others' features up to date."""
    strangers = [name for name in arms if name not in bandit.state.catalogue.numbers]
    gone = long_retired(bandit, strangers)
    new = [name for name in strangers if name not in gone]
    if new or any(arms.values()):
        now = bandit.now()
        _prepare(bandit, arms, len(new))
        _add(bandit, arms, new, now)


def long_retired(bandit: LockedBandit, names: Iterable[str]) -> set[str]:
    """Those of these names whose numbers have been freed. They are kept only as hashes."""
    if not bandit.state.catalogue.freed_at:
        return set()
    by_hash = {_hash_of(bandit, name): name for name in names}
    return {by_hash[each] for each in bandit.state.ledger.archive.known_hashes(list(by_hash))}


def set_arms(bandit: LockedBandit, names: Iterable[str], state: ArmState) -> int:
    """Returns how many were in another state."""
    if state not in get_args(ArmState):
        raise unknown("state", str(state), get_args(ArmState))
    now, catalogue = bandit.now(), bandit.state.catalogue
    arms = _numbers_of(bandit, list(names), may_be_retired=state == "retired")
    if arms := [arm for arm in arms if catalogue.states[arm] != state]:
        bandit.record(ArmSet(now, arms[0], state, arms[1:]))
    return len(arms)


def reset_arm(bandit: LockedBandit, name: str) -> None:
    now, (arm,) = bandit.now(), _numbers_of(bandit, [name], may_be_retired=False)
    # One that has had no pull is as new already, so a call that is repeated uses up no number.
    arrays = bandit.state.ledger.arrays
    if arrays.learner.tally.pulls[arm] or arrays.counts.by_arm[MADE, arm]:
        _refuse_too_many(bandit, new=1, live=0)
        bandit.record(ArmReset(now, arm, _free_numbers(bandit, 1, now)))


def _numbers_of(bandit: LockedBandit, names: list[str], *, may_be_retired: bool) -> list[int]:
    catalogue, arms = bandit.state.catalogue, []
    gone = long_retired(bandit, (name for name in names if name not in catalogue.numbers))
    for name in names:
        if name not in gone:
            arms.append(bandit.number_of(name))
        if not may_be_retired and (name in gone or arms[-1] in catalogue.retired_at):
            raise ConflictError(f"The arm {quoted(name)} is retired. Add it, to bring it back.")
    return arms


def _prepare(bandit: LockedBandit, arms: Mapping[str, Context], new: int, back: int = 0) -> None:
    _refuse_too_many(bandit, new, new + back)
    if any(arms.values()):
        use_visits(bandit)
        warn_if_features_are_not_learned(bandit)


def _add(bandit: LockedBandit, arms: Mapping[str, Context], new: list[str], now: float) -> None:
    if new:
        bandit.record(ArmsAdded(now, new, _free_numbers(bandit, len(new), now)))
    numbers, features = bandit.state.catalogue.numbers, bandit.state.catalogue.features
    changed = {
        numbers[name]: its
        for name, its in arms.items()
        if its and name in numbers and _meaning(its) != _meaning(features[numbers[name]])
    }
    if changed:
        bandit.record(ArmsDescribed(now, list(changed), list(changed.values())))


def _meaning(features: Context) -> dict[str, list[Value]]:
    return {name: values_of(value) for name, value in features.items()}


def _free_numbers(bandit: LockedBandit, count: int, now: float) -> list[int]:
    """Up to so many. Arms are freed many at a time, when the arrays would else have to grow."""
    catalogue = bandit.state.catalogue
    spare = len(catalogue.free) + len(catalogue.active) - len(catalogue.names)
    least = 0 if len(catalogue.names) + count > _MOST_NUMBERS else len(catalogue.names) // 64
    if count > spare and len(done := _done_with(bandit)) > least:
        names = [catalogue.names[arm] for arm in done if catalogue.states[arm] == "retired"]
        new = set(names) - long_retired(bandit, names)
        bandit.state.ledger.archive.add_hashes([_hash_of(bandit, name) for name in new])
        bandit.record(ArmsFreed(now, done))
    return heapq.nsmallest(count, catalogue.free)


def _done_with(bandit: LockedBandit) -> list[int]:
    """The retired arms that no reward, key or cap can still ask for."""
    state, ledger = bandit.state, bandit.state.ledger
    if len(state.catalogue.names) < SMALL_CATALOGUE or not state.origin.policy._frees_arms:
        return []
    waits = (window.terms.wait for window in ledger.windows)
    before = ledger.passed - max(KEY_LIFE, state.settings.cap_reach, *waits)
    arms = np.array([arm for arm, time in state.catalogue.retired_at.items() if time < before], int)
    done: list[int] = arms[ledger.arrays.learner.tally.latest[arms] <= ledger.needed_from].tolist()
    return done


def _hash_of(bandit: LockedBandit, name: str) -> int:
    return bandit.key_hash.of(f"\0retired {name}")  # No history's row can be this text.


def _refuse_too_many(bandit: LockedBandit, new: int, live: int) -> None:
    catalogue = bandit.state.catalogue
    if catalogue.live + live > MOST_ARMS:
        raise InputError(
            f"A bandit holds at most {MOST_ARMS:,} arms that are active or paused. Retire some."
        )
    beyond = len(catalogue.names) + new - len(catalogue.free) - _MOST_NUMBERS
    if beyond > 0 and beyond > len(_done_with(bandit)):
        raise InputError(
            f"A bandit holds at most {_MOST_NUMBERS:,} arms, with those that have retired too "
            "lately to be dropped. Add these later, or give it a shorter wait."
        )
