"""How a showing, its cancellation and its reward change a person's row."""

import math

import numpy as np

from rotting._kernels.people.record import DAY, days_since
from rotting._kernels.people.visit import SEEN_BASE, SEEN_PERSON
from rotting._live.limits import LONGEST_CAP_DAYS
from rotting._live.persons.people import People, Person
from rotting._live.state.state import BanditState


def count_for_caps(state: BanditState, person: Person) -> None:
    """Keep the showings that a cap may still count, and the person for as long as it does."""
    reach = state.settings.cap_reach
    since = state.ledger.passed - reach if reach else math.inf
    person.showings = [showing for showing in person.showings if showing[0] > since]
    if person.showings:
        person.until = max(person.until, max(person.showings)[0] + reach)


def redate(state: BanditState, people: People, first: int, now: float) -> None:
    """The decisions from this one on had a wrong clock. Their showings count from now instead."""
    ledger = state.ledger
    for _, slot, count in ledger.runs(first, ledger.arrays.decided):
        recent = ledger.arrays.recent
        hashes = recent.person[slot : slot + count].tolist() if recent.has_visits else []
        people.load(hashes)
        for hashed, time in zip(hashes, recent.time[slot : slot + count], strict=False):
            if (
                hashed
                and (person := people.get(hashed, state.recovered_by)).until > state.recovered_by
            ):
                person.showings = [(now if at == time else at, arm) for at, arm in person.showings]
                # Doses that stand as of a time far ahead have faded away, and would take no more.
                if person.record and days_since(np.frombuffer(person.record, np.float32), now) < -1:
                    person.record = b""
                person.until = min(person.until, now + LONGEST_CAP_DAYS * DAY)
                count_for_caps(state, person)
                people.put(hashed, person, state.recovered_by)


def take_back(state: BanditState, people: People, decision: int) -> None:
    slot, arrays = state.ledger.slot_of(decision), state.ledger.arrays
    recent = arrays.recent
    if slot is None or not recent.has_visits or not (hashed := recent.person[slot]):
        return
    person, arm, time = people.get(hashed, state.recovered_by), recent.arm[slot], recent.time[slot]
    if person.record and recent.seen[slot, SEEN_PERSON]:
        arrays.doses.load(person.record)
        arrays.doses.take_back(slot, arm, time)
        person.record, _ = arrays.doses.dump()
    if (showing := (time, state.catalogue.cap_keys[arm])) in person.showings:
        person.showings.remove(showing)
    if person.until > state.recovered_by:
        people.put(hashed, person, state.recovered_by)


def note_reward(
    state: BanditState, people: People, decision: int, slot: int, reward: float
) -> None:
    """Before the reward is applied. The doses count only a decision's first above 0."""
    arrays, recent = state.ledger.arrays, state.ledger.arrays.recent
    if not ((hashed := recent.person[slot]) and state.keeps_doses):
        return
    earlier = recent.answers[slot] and state.ledger.parts_of(decision)
    amount = reward if earlier else reward - recent.seen[slot, SEEN_BASE]
    if (person := people.get(hashed, state.recovered_by)).record:
        counted = 0.0 if earlier and max(earlier.values()) > 0 else reward
        arrays.doses.load(person.record)
        arrays.doses.reward(slot, recent.arm[slot], recent.time[slot], counted, amount)
        person.record, _ = arrays.doses.dump()
        if reward > 0 and arrays.pacer and person.history and decision >= state.ledger.paced_from:
            arrays.pacer.load(person.history)
            arrays.pacer.add_won(reward - (not earlier) * state.settings.default_reward)
            person.history = arrays.pacer.dump()
        people.put(hashed, person, state.recovered_by)
