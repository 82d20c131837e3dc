"""Opening a bandit again, and forgetting a person."""

from dataclasses import replace
from typing import Any

import numpy as np

from rotting._errors import quoted
from rotting._kernels.people.context import Context
from rotting._live.calls.arms import include_arms
from rotting._live.calls.policy import change_policy
from rotting._live.calls.requests import check_person
from rotting._live.errors import ConflictError
from rotting._live.locked import LockedBandit
from rotting._live.log.events import (
    Configured,
    Forgotten,
)
from rotting._live.persons.people import Person
from rotting._live.state.ledger import CACHED_DECISIONS
from rotting.policies._policy import Policy


def reopen(
    bandit: LockedBandit, arms: dict[str, Context], policy: Policy | None, changes: dict[str, Any]
) -> None:
    """Never removes or resumes an arm, so that old and new code can run together."""
    state = bandit.state
    if policy is not None and not state.origin.runs(policy):
        raise ConflictError(
            f"The bandit {quoted(bandit.name)} runs {state.origin.policy}, not {policy}. "
            "Leave the policy out, and call change_policy if you mean to change it."
        )
    settings = replace(state.settings, **changes)
    if policy is not None:
        change_policy(bandit, policy)  # The default is now named, and so stays.
    include_arms(bandit, arms)
    if settings != state.settings:
        bandit.record(Configured(bandit.now(), settings.to_record(), state.ledger.arrays.decided))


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
