"""Changes to a bandit's arms, settings and persons."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from rotting._errors import InputError, quoted, unknown
from rotting._live.calls.requests import check_person
from rotting._live.errors import ConflictError
from rotting._live.limits import MOST_ARMS, check_arms
from rotting._live.locked import LockedBandit
from rotting._live.log.events import (
    ArmReset,
    ArmsAdded,
    ArmSet,
    Configured,
    Forgotten,
    PolicyChanged,
)
from rotting._live.persons.people import Person
from rotting._live.results import ArmState
from rotting._live.state.counts import MADE
from rotting._live.state.ledger import CACHED_DECISIONS
from rotting.policies._catalogue import DEFAULT_FOR_VISITS, as_policy, policy_to_record
from rotting.policies._policy import Policy


def reopen(
    bandit: LockedBandit, arms: list[str], policy: Policy | None, changes: dict[str, Any]
) -> None:
    """Never removes or resumes an arm, so that old and new code can run together."""
    state = bandit.state
    if policy is not None and not state.origin.runs(policy):
        raise ConflictError(
            f"The bandit {quoted(bandit.name)} runs {state.origin.policy}, not {policy}. "
            "Leave the policy out, and call change_policy if you mean to change it."
        )
    settings = replace(state.settings, **changes)
    _add(bandit, arms)
    if settings != state.settings:
        bandit.record(Configured(bandit.now(), settings.to_record(), state.ledger.arrays.decided))
    if policy is not None:
        change_policy(bandit, policy)  # The default is now named, and so stays.


def change_policy(bandit: LockedBandit, policy: Policy) -> None:
    state = bandit.state
    if state.origin.runs(policy) and not state.origin.is_default:
        return
    now = bandit.now()
    bandit.record(PolicyChanged(now, policy_to_record(policy), str(policy)))
    bandit.needs_snapshot = True
    records, state.rebuilt_doses, doses = state.rebuilt_doses, {}, state.ledger.arrays.doses
    bandit.people.load(records)
    for hashed, record in records.items():
        if not (person := bandit.people.get(hashed, state.recovered_by)).record:
            doses.load(record)
            person.record, recovered = doses.dump()
            person.until = max(person.until, recovered)
            bandit.people.put(hashed, person, state.recovered_by)


def use_visits(bandit: LockedBandit) -> None:
    """Due when a person or a context is given, so that the default policy learns from them."""
    if bandit.state.origin.is_default:
        change_policy(bandit, as_policy(DEFAULT_FOR_VISITS))


def add_arms(bandit: LockedBandit, arms: Iterable[str]) -> None:
    bandit.now()
    names = check_arms(arms)
    for name in names:
        if name in bandit.state.numbers:
            _refuse_retired(bandit, bandit.state.numbers[name])
    _add(bandit, names)


def set_arm(bandit: LockedBandit, arm: str, state: ArmState) -> None:
    if state not in get_args(ArmState):
        raise unknown("state", str(state), get_args(ArmState))
    now, number = bandit.now(), bandit.number_of(arm)
    if bandit.state.states[number] != state:
        _refuse_retired(bandit, number)
        bandit.record(ArmSet(now, number, state))


def reset_arm(bandit: LockedBandit, arm: str) -> None:
    now, number = bandit.now(), bandit.number_of(arm)
    _refuse_retired(bandit, number)
    # One that has had no pull is as new already, so a call that is repeated uses up no number.
    arrays = bandit.state.ledger.arrays
    if arrays.learner.tally.pulls[number] or arrays.counts.by_arm[MADE, number]:
        _refuse_too_many(bandit, 1)
        bandit.record(ArmReset(now, number))


def forget(bandit: LockedBandit, person: str | int) -> None:
    hashed = bandit.person_hash.of(check_person(person))
    now, ledger, recent = bandit.now(), bandit.state.ledger, bandit.state.ledger.arrays.recent
    decided, recovered_by = ledger.arrays.decided, bandit.state.recovered_by
    has_opted_out = bandit.people.get(hashed, recovered_by).opted_out
    # Another process may still hold some that this one has dropped.
    held_from = min(recent.first, decided - CACHED_DECISIONS)
    decisions = {each for each in bandit.people.forget(hashed) if each >= held_from}
    for head in ledger.archive.heads_for(hashed, hashed) if ledger.sends else ():
        block = ledger.archive.block(head)
        if anonymous := block.without_person(hashed):
            ledger.archive.put_block(anonymous)
            theirs = head.first + np.flatnonzero(block.rows["person"] == hashed)
            decisions.update(theirs[theirs >= held_from].tolist())
    if has_opted_out:
        bandit.people.put(hashed, Person(0.0, b"", [], False, opted_out=True), recovered_by)
    if recent.has_visits:
        persons = recent.held("person", recent.first, decided)
        decisions.update((recent.first + np.flatnonzero(persons == hashed)).tolist())
    ledger.archive.drop_keys(lambda keyed: keyed.person == hashed)
    bandit.record(Forgotten(now, sorted(decisions)))
    bandit.needs_snapshot = True  # The policy has learned from what is no longer in the log.


def _add(bandit: LockedBandit, arms: list[str]) -> None:
    if new := [arm for arm in arms if arm not in bandit.state.numbers]:
        _refuse_too_many(bandit, len(new))
        bandit.record(ArmsAdded(bandit.now(), new))


def _refuse_too_many(bandit: LockedBandit, more: int) -> None:
    if len(bandit.state.names) + more > MOST_ARMS:
        raise InputError(
            f"A bandit holds at most {MOST_ARMS:,} arms, retired ones and resets included. "
            "Start a bandit of another name."
        )


def _refuse_retired(bandit: LockedBandit, number: int) -> None:
    if bandit.state.states[number] == "retired":
        raise ConflictError(
            f"The arm {quoted(bandit.state.names[number])} is retired for good. "
            "Add it by another name."
        )
