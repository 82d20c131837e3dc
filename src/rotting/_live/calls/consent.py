"""Opting out of all messages, and in again."""

from collections.abc import Iterable

import numpy as np

from rotting._errors import InputError
from rotting._kernels.people.visit import SEEN
from rotting._live.calls.requests import Request, check_person
from rotting._live.limits import of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.archive import Archive
from rotting._live.log.events import OptedIn, OptedOut, showing_type
from rotting._live.persons.people import IN_A_BLOCK
from rotting._live.state.recent import NOT_COMPARED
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
        last = bandit.people.get(request.person, state.recovered_by).last_decision
        cause = last if blames_last else None
        _opt_out(bandit, request.person, request.bucket, request.holdout, cause, now)


def opt_out_after(bandit: LockedBandit, decision: int) -> None:
    """The person of this decision, which is still kept, and which led to it."""
    now, ledger = bandit.now(), bandit.state.ledger
    hashed, slot = ledger.person_of(decision), ledger.slot_of(decision)
    assert hashed
    group, cause = (
        ledger.arrays.recent.group[slot],
        decision if decision >= ledger.paced_from else None,
    )
    _opt_out(
        bandit, hashed, None if group == NOT_COMPARED else group // 2, bool(group % 2), cause, now
    )


def name_of_opt_out(bandit: LockedBandit, who: str | None, time: float) -> int:
    """By which one that a file tells of is known when it comes again."""
    return bandit.key_hash.of(ascii((who, round(time * 1000))))


def _opt_out(
    bandit: LockedBandit,
    hashed: int,
    bucket: int | None,
    held_out: bool,
    cause: int | None,
    now: float,
) -> None:
    state = bandit.state
    if not (person := bandit.people.get(hashed, state.recovered_by)).opted_out:
        showing, fields = _showing(state, cause, hashed)
        bandit.record(
            OptedOut(now, hashed, showing, fields, bucket if person.compared else None, held_out)
        )
        person.opted_out = True
        bandit.people.put(hashed, person, state.recovered_by)


def opt_in(bandit: LockedBandit, person_id: str | int) -> None:
    hashed, now = bandit.person_hash.of(check_person(person_id)), bandit.now()
    if (person := bandit.people.get(hashed, bandit.state.recovered_by)).opted_out:
        bandit.record(OptedIn(now, hashed))
        person.opted_out, person.last_decision = False, None
        bandit.people.put(hashed, person, bandit.state.recovered_by)


def _showing(state: BanditState, last: int | None, hashed: int) -> tuple[bytes | None, int]:
    """As a history's row, with its count of fields."""
    ledger = state.ledger
    if last == IN_A_BLOCK:
        last = _last_in_a_block(ledger.archive, hashed)
    if last is None or (slot := ledger.slot_of(last)) is None or ledger.person_of(last) != hashed:
        return None, 0
    recent = ledger.arrays.recent
    if last < state.catalogue.freed_at.get(recent.arm[slot], (0,))[0]:
        return None, 0
    showing = np.zeros(1, showing_type(recent.fields))
    for name in ("arm", "time", "context"):
        showing[name] = recent.named[name][slot]
    showing["seen"] = recent.columns.seen[slot, :SEEN]
    return showing.tobytes(), recent.fields


def _last_in_a_block(archive: Archive, hashed: int) -> int | None:
    for head in reversed(archive.heads_for(hashed, hashed)):
        for index in np.flatnonzero(archive.rows_of(head, 0, head.decisions)["person"] == hashed):
            return head.first + int(index)
    return None
