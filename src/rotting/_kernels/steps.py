"""The steps of a bandit, for any policy. The simulator and the live bandit both take these."""

from typing import Protocol, TypeVar

from rotting._kernels.compiling import kernel, kernel_method
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import DECIDED, RECEIVED, Tally, is_eligible, pending


class State(Protocol):
    """A policy's memory and rule: a NamedTuple of arrays whose methods are compiled.

    The methods never allocate. Writable arrays are the memory, and are stored. Numbers and
    read-only arrays are constants, and come afresh from the policy's parameters.

    Drivers fill the visit only for a policy that says that it `_reads_visits`.
    """

    def select(self, tally: Tally, visit: Visit) -> int:
        """The eligible arm to pull. Changes nothing that bears on a later choice, because a
        stored bandit is rebuilt from its pulls and rewards alone."""
        ...

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        """Learn the arm's next reward, in the order of its pulls. The tally has counted it."""
        ...

    def refresh(self, tally: Tally, arm: int) -> None:
        """Work out the arm's index from the memory and its pending pulls. Follows each pull,
        reward and cancellation, but may be repeated, or skipped when another is about to come."""
        ...

    def needs_room(self, tally: Tally, arm: int) -> bool:
        """Whether one more pull or reward might not fit. The state is then started again with
        twice the room, and the memory is copied into the leading corner of each array."""
        ...


for _method in (State.select, State.update, State.refresh, State.needs_room):
    kernel_method(_method)

_HELD_BACK = -1

Kind = TypeVar("Kind", bound=type)
WORKSPACES: set[type] = set()


def workspace(kind: Kind) -> Kind:
    """Mark a part of a state whose arrays are only worked in, and so are not stored."""
    WORKSPACES.add(kind)
    return kind


@kernel
def refresh_all(state: State, tally: Tally) -> None:
    """Due before a state is used, whenever it is new, has grown or was restored."""
    for arm in range(len(tally.pulls)):
        state.refresh(tally, arm)


@kernel
def choose(state: State, tally: Tally, visit: Visit, reads_visits: bool) -> int:
    """The policy's choice, with pulls pending. At least one arm must be eligible.

    An arm that has had no reward yet looks best to an index policy. It is held to an even share of
    the pending pulls, or a new arm would take all the traffic until its first reward came. A policy
    that reads visits draws by chances, which spread a burst already.
    """
    some_held_back = False
    while True:
        arm = state.select(tally, visit)
        unproven = not reads_visits and tally.received[arm] == 0 and tally.pulls[arm] > 0
        if some_held_back or not unproven or not _hold_back_unproven(tally):
            break
        some_held_back = True
    if some_held_back:
        for other in range(len(tally.pulls)):
            tally.eligible[other] = abs(tally.eligible[other])
    return arm


@kernel
def _hold_back_unproven(tally: Tally) -> bool:
    arms = all_pending = 0
    for arm in range(len(tally.pulls)):
        if is_eligible(tally, arm):
            arms += 1
            all_pending += pending(tally, arm)
    found = False
    for arm in range(len(tally.pulls)):
        unproven = is_eligible(tally, arm) and tally.received[arm] == 0
        if unproven and pending(tally, arm) * arms > all_pending:
            tally.eligible[arm] = _HELD_BACK
            found = True
    return found


@kernel
def count_pull(tally: Tally, arm: int) -> None:
    tally.totals[DECIDED] += 1
    tally.pulls[arm] += 1
    tally.latest[arm] = tally.totals[DECIDED]


@kernel
def learn(state: State, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
    tally.totals[RECEIVED] += 1
    tally.received[arm] += 1
    state.update(tally, arm, reward, visit)
    state.refresh(tally, arm)
