"""How a showing, its cancellation and its reward change a person's row."""

from rotting._kernels.people.visit import SEEN_PERSON, SEEN_REST
from rotting._live.persons.people import People, Person
from rotting._live.state.state import BanditState


def count_for_caps(state: BanditState, person: Person, now: float) -> None:
    """Keep the showings that a cap may still count, and the person for as long as it does."""
    reach = max((cap._reach for cap in state.settings.caps), default=0.0)
    person.showings = [each for each in person.showings if reach and each[0] > now - reach]
    if person.showings:
        person.until = max(person.until, max(person.showings)[0] + reach)


def take_back(state: BanditState, people: People, decision: int, now: float) -> None:
    slot, arrays = state.ledger.slot_of(decision), state.ledger.arrays
    recent = arrays.recent
    if slot is None or not recent.has_visits or not (hashed := recent.person[slot]):
        return
    person, arm, time = people.get(hashed, now), recent.arm[slot], recent.time[slot]
    if person.record and recent.seen[slot, SEEN_PERSON]:
        arrays.doses.load(person.record)
        arrays.doses.take_back(arm, time, recent.seen[slot, SEEN_REST])
        person.record, _ = arrays.doses.dump()
    if (showing := (time, state.first_numbers[arm])) in person.showings:
        person.showings.remove(showing)
    if person.until > now:
        people.put(hashed, person, now)


def note_reward(
    state: BanditState, people: People, decision: int, slot: int, reward: float, now: float
) -> None:
    """For a reward above 0, before it is applied. Only a decision's first such reward counts."""
    recent, doses = state.ledger.arrays.recent, state.ledger.arrays.doses
    earlier = recent.answers[slot] and state.ledger.parts_of(decision)
    if not state.reads_visits or (earlier and max(earlier.values()) > 0):
        return
    if (hashed := recent.person[slot]) and (person := people.get(hashed, now)).record:
        doses.load(person.record)
        doses.reward(recent.time[slot], reward)
        person.record, _ = doses.dump()
        people.put(hashed, person, now)
