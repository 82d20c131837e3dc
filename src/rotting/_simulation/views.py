"""What a built-in policy is shown of each visit: nothing, or the person and the context.

The loop calls a view at four moments of a decision, in the order of the methods here.
"""

from typing import NamedTuple

from rotting._curves import Floats
from rotting._kernels.compiling import kernel_method
from rotting._kernels.people.recalling import note_seen, recall
from rotting._kernels.people.record import DAY, DoseRecord
from rotting._kernels.people.taste import note_reward, note_showing
from rotting._kernels.people.visit import SEEN_PULLS, Visit, list_eligible, restore, set_context
from rotting._kernels.tally import Tally
from rotting._simulation.audiences.world import Visits


class EmptyView(NamedTuple):
    """For a scenario, which has no people, and for a policy that would not read them."""

    visit: Visit

    def shows_people(self) -> bool:
        return False

    def visit_to_choose(self, tally: Tally, decision: int) -> Visit:
        return self.visit

    def note_choice(self, tally: Tally, decision: int, arm: int) -> None:
        pass

    def note_reward(self, decision: int, arm: int, reward: float) -> None:
        """A reward has come, though the policy may have to wait for the arm's earlier ones."""

    def visit_to_learn(self, tally: Tally, decision: int, arm: int) -> Visit:
        self.visit.seen[SEEN_PULLS] = tally.received[arm]
        return self.visit


class PersonalView(NamedTuple):
    """It keeps what a live bandit keeps: each person's doses, and what each choice saw."""

    visit: Visit
    visits: Visits
    places: int  # The decisions in one visit.
    records: DoseRecord  # A row for each person.
    seen: Floats  # A ring, with a row for each decision whose reward is not yet learned.

    def shows_people(self) -> bool:
        return True

    def visit_to_choose(self, tally: Tally, decision: int) -> Visit:
        at, place = divmod(decision, self.places)
        record = self.records[self.visits.person[at]]
        recall(self.visit, record, self.visits.day[at] * DAY, place, True)
        set_context(self.visit, self.visits.context[at])
        list_eligible(self.visit, tally)
        return self.visit

    def note_choice(self, tally: Tally, decision: int, arm: int) -> None:
        at, seen = decision // self.places, self.seen[decision % len(self.seen)]
        note_seen(self.visit, tally, arm, seen)
        note_showing(self.records[self.visits.person[at]], arm, self.visits.day[at] * DAY, seen)

    def note_reward(self, decision: int, arm: int, reward: float) -> None:
        at, seen = decision // self.places, self.seen[decision % len(self.seen)]
        record = self.records[self.visits.person[at]]
        note_reward(record, arm, self.visits.day[at] * DAY, seen, reward)

    def visit_to_learn(self, tally: Tally, decision: int, arm: int) -> Visit:
        context = self.visits.context[decision // self.places]
        restore(self.visit, self.seen[decision % len(self.seen)], context)
        return self.visit


View = EmptyView | PersonalView

for _method in (
    EmptyView.shows_people,
    EmptyView.visit_to_choose,
    EmptyView.note_choice,
    EmptyView.note_reward,
    EmptyView.visit_to_learn,
):
    kernel_method(_method)
