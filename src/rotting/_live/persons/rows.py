"""How a showing, its cancellation and its reward change a person's row."""

from rotting._kernels.people.record import DAY
from rotting._kernels.people.visit import SEEN_PERSON, SEEN_REST
from rotting._live.persons.caps import CappedShowing
from rotting._live.persons.lookup import Lookup, packed, unpacked
from rotting._live.state.state import BanditState


def counted(
    state: BanditState, showings: list[CappedShowing], now: float
) -> tuple[list[CappedShowing], float]:
    """The showings that a cap may still count, and the time at which the last stops counting."""
    if not showings or not state.settings.caps:
        return [], now
    window = max(cap.days for cap in state.settings.caps) * DAY
    return [showing for showing in showings if showing[0] > now - window], max(showings)[0] + window


def take_back(state: BanditState, lookup: Lookup, decision: int, now: float) -> None:
    recent = state.arrays.recent
    slot = decision & recent.mask
    if not recent.has_persons or not (person := recent.person[slot]):
        return
    lookup.load([person])
    until, record, showings, compared = unpacked(lookup.person(person), now)
    arm, time = recent.arm[slot], recent.time[slot]
    if record and recent.seen[slot, SEEN_PERSON]:
        doses = state.arrays.doses
        doses.load(record)
        doses.take_back(arm, time, recent.seen[slot, SEEN_REST])
        record, _ = doses.dump()
    if (showing := (time, state.first_numbers[arm])) in showings:
        showings.remove(showing)
    if until > now:
        lookup.put_person(person, packed(until, record, showings, compared), now)


def note_reward(
    state: BanditState, lookup: Lookup, decision: int, reward: float, now: float
) -> None:
    """Due once for a decision, with its first reward above 0."""
    recent = state.arrays.recent
    slot = decision & recent.mask
    if person := recent.person[slot]:
        lookup.load([person])
        until, record, showings, compared = unpacked(lookup.person(person), now)
        if record:
            doses = state.arrays.doses
            doses.load(record)
            doses.reward(recent.time[slot], reward)
            lookup.put_person(person, packed(until, doses.dump()[0], showings, compared), now)
