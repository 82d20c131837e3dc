"""Opting out of all messages, and in again."""

from collections.abc import Iterable

import numpy as np

from rotting._errors import InputError
from rotting._live.calls.requests import Request, check_person
from rotting._live.limits import of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.events import OptedIn, OptedOut, showing_type
from rotting._live.persons.people import Person
from rotting._live.state.state import BanditState


def checked_persons(persons: Iterable[object]) -> list[str]:
    checked = []
    for position, person in enumerate(persons, 1):
        try:
            checked.append(check_person(person))
        except InputError as error:
            raise of_item(position, error) from None
    return checked


def opt_out(bandit: LockedBandit, persons: list[str], *, blames_last: bool = True) -> None:
    """With `blames_last`, pacing learns that each person's latest decision led to it."""
    now, state, requests = bandit.now(), bandit.state, [Request(person=each) for each in persons]
    for request in requests:
        request.identify(bandit)
    bandit.people.load(request.person for request in requests)
    for request in requests:
        assert request.person
        if not (person := bandit.people.get(request.person, state.recovered_by)).opted_out:
            showing, fields = (
                _last_showing(state, person, request.person) if blames_last else (None, 0)
            )
            bucket = request.bucket if person.compared else None
            bandit.record(OptedOut(now, request.person, showing, fields, bucket, request.holdout))
            person.opted_out = True
            bandit.people.put(request.person, person, state.recovered_by)


def opt_in(bandit: LockedBandit, person_id: str | int) -> None:
    hashed, now = bandit.person_hash.of(check_person(person_id)), bandit.now()
    if (person := bandit.people.get(hashed, bandit.state.recovered_by)).opted_out:
        bandit.record(OptedIn(now, hashed))
        person.opted_out, person.last_decision = False, None
        bandit.people.put(hashed, person, bandit.state.recovered_by)


def _last_showing(state: BanditState, person: Person, hashed: int) -> tuple[bytes | None, int]:
    """As a history's row, with its count of fields."""
    ledger, last = state.ledger, person.last_decision
    if last is None or (slot := ledger.slot_of(last)) is None or ledger.person_of(last) != hashed:
        return None, 0
    recent = ledger.arrays.recent
    showing = np.zeros(1, showing_type(recent.fields))
    for name in ("arm", "time", "seen", "context"):
        showing[name] = recent.named[name][slot]
    return showing.tobytes(), recent.fields
