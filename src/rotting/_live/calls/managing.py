"""Changes to a bandit's arms, settings and persons."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from rotting._errors import InputError, quoted, unknown
from rotting._live.agent import Agent
from rotting._live.calls.requests import check_person
from rotting._live.errors import ConflictError
from rotting._live.limits import MOST_ARMS, check_arms
from rotting._live.log.events import ArmReset, ArmsAdded, ArmSet, Configured, Forgotten
from rotting._live.results import ArmState
from rotting._live.state.counts import MADE
from rotting.policies._policy import Policy


def reopen(agent: Agent, arms: list[str], policy: Policy | None, changes: dict[str, Any]) -> None:
    """Never removes or resumes an arm, so that old and new code can run together."""
    state = agent.state
    if policy is not None and not state.origin.runs(policy):
        raise ConflictError(
            f"The bandit {quoted(agent.name)} runs {state.origin.policy}, not {policy}. "
            "Leave the policy out, or give the new policy a bandit of another name."
        )
    settings = replace(state.settings, **changes)
    _add(agent, arms)
    if settings != state.settings:
        agent.record(Configured(agent.now(), settings.to_record()))


def add_arms(agent: Agent, arms: Iterable[str]) -> None:
    agent.now()
    names = check_arms(arms)
    for name in names:
        if name in agent.state.numbers:
            _refuse_retired(agent, agent.state.numbers[name])
    _add(agent, names)


def set_arm(agent: Agent, arm: str, state: ArmState) -> None:
    if state not in get_args(ArmState):
        raise unknown("state", str(state), get_args(ArmState))
    now, number = agent.now(), agent.number_of(arm)
    if agent.state.states[number] != state:
        _refuse_retired(agent, number)
        agent.record(ArmSet(now, number, state))


def reset_arm(agent: Agent, arm: str) -> None:
    now, number = agent.now(), agent.number_of(arm)
    _refuse_retired(agent, number)
    # One that has had no pull is as new already, so a call that is repeated uses up no number.
    arrays = agent.state.arrays
    if arrays.learner.tally.pulls[number] or arrays.counts.by_arm[MADE, number]:
        _refuse_too_many(agent, 1)
        agent.record(ArmReset(now, number))


def forget(agent: Agent, person: str | int) -> None:
    hashed = agent.person_hash.of(check_person(person))
    now, arrays, decisions = agent.now(), agent.state.arrays, []
    if arrays.recent.has_persons:
        persons = arrays.recent.held("person", arrays.first, arrays.decided)
        decisions = (arrays.first + np.flatnonzero(persons == hashed)).tolist()
    agent.lookup.forget(hashed, decisions)
    agent.record(Forgotten(now, decisions))


def _add(agent: Agent, arms: list[str]) -> None:
    if new := [arm for arm in arms if arm not in agent.state.numbers]:
        _refuse_too_many(agent, len(new))
        agent.record(ArmsAdded(agent.now(), new))


def _refuse_too_many(agent: Agent, more: int) -> None:
    if len(agent.state.names) + more > MOST_ARMS:
        raise InputError(
            f"A bandit holds at most {MOST_ARMS:,} arms, retired ones and resets included. "
            "Start a bandit of another name."
        )


def _refuse_retired(agent: Agent, number: int) -> None:
    if agent.state.states[number] == "retired":
        raise ConflictError(
            f"The arm {quoted(agent.state.names[number])} is retired for good. "
            "Add it by another name."
        )
