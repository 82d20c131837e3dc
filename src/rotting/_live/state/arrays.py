"""A bandit's arrays, and how they grow and shrink. Arms and decisions are numbers here."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.buffer import NO_DECISION, Buffer
from rotting._kernels.draws import keys
from rotting._kernels.people.context import MOST_FIELDS
from rotting._kernels.people.visit import SEEN, new_visit
from rotting._kernels.tally import DECIDED, KEY
from rotting._live.state import steps
from rotting._live.state.counts import new_counts
from rotting._live.state.doses import Doses
from rotting._live.state.pinned import Pinned
from rotting._live.state.recent import FIELD_BYTES, PRIVATE, SHORTEST_RING, Recent
from rotting.policies._learner import Learner, memory_of
from rotting.policies._policy import Policy

Named = dict[str, NDArray[Any]]


class Arrays:
    """The policy's memory, the counts, and the `recent` decisions, from `first` to `decided`.

    The compiled steps reach them by address, so `lay_out` is due whenever one is replaced.
    """

    _doses: Doses | None
    _decide: Callable[..., tuple[int, float, int, bool]]
    _select: Callable[..., tuple[int, float]]

    def __init__(self, policy: Policy, arms: int, seed: int) -> None:
        self.learner = Learner(policy, arms, int(keys(seed, 0, 1)[0]))
        self.recent = Recent(0, policy._reads_visits, 0)
        self.counts = new_counts(arms)
        self.queues = np.full((2, arms), NO_DECISION)  # Each arm's oldest and newest.
        self.first = 0
        self.taught = 0  # How many more pulls the policy knows of than there were decisions.
        self.lay_out(arms)

    @property
    def decided(self) -> int:
        number: int = self.totals[DECIDED]
        return number

    @property
    def doses(self) -> Doses:
        if self._doses is None:
            self._doses = Doses(self._visit, self.learner.tally)
        return self._doses

    def select(self, min_share: float) -> tuple[int, float]:
        """An eligible arm and its chance."""
        return self._decide(self._at, 0, 0.0, min_share, self._trials, self.taught)[:2]

    def decide(self, count: int, time: float, min_share: float) -> tuple[int, float]:
        """`select` and `record`, so many times. Returns the last arm and its chance."""
        if self.totals[DECIDED] + count - self.first > self.recent.mask + 1:
            self.reshape(count)
        while count:
            arm, chance, made, is_full = self._decide(
                self._at, count, time, min_share, self._trials, self.taught
            )
            count -= made
            if is_full:
                self._make_room()
        return arm, chance

    def select_seen(self, min_share: float, context: bytes) -> tuple[int, float]:
        """The same of a personal policy, for the visit of `doses` and a context's rows."""
        self._context[: len(context)] = context
        return self._select(self._at, min_share, len(context) // FIELD_BYTES)

    def reshape(self, spare: int, *, has_persons: bool = False, fields: int = 0) -> None:
        """Give the rings room for `spare` more decisions, and keep all that they have."""
        old = self.recent
        has_persons, fields = has_persons or old.has_persons, max(fields, old.fields)
        self.recent = old.reshaped(self.first, self.decided, spare, has_persons, fields)
        self.lay_out(self.learner.arms)

    def record(self, arm: int, chance: float, time: float) -> None:
        if self._record(self._at, arm, chance, time):
            self._make_room()

    def resolve(self, first: int, end: int, outcome: int, reward: float) -> None:
        while (first := self._resolve(self._at, first, end, outcome, reward)) < end:
            self._make_room()

    def drop_before(self, end: int) -> None:
        self.first = end
        if self.recent.mask >= 16 * SHORTEST_RING and self.recent.mask >= 16 * (self.decided - end):
            self.reshape(self.decided - end)

    def teach(self, showings: NDArray[np.void]) -> None:
        """Let the policy learn from an array of `showing_type`."""
        columns = [showings[name].copy() for name in ("arm", "reward", "time", "seen", "context")]
        if not ((columns[0] >= 0) & (columns[0] < self.learner.arms)).all():
            raise ValueError("A history has an arm that the bandit lacks.")
        if self.learner.policy._reads_visits:
            self._pinned.entry(steps.teach_seen, *columns)(self._at, *columns)
            return
        done, teach = 0, self._pinned.entry(steps.teach, 0, *columns[:2])
        while done < len(showings):
            done = teach(self._at, done, *columns[:2])
            self.lay_out(self.learner.arms)

    def stored(self) -> Named:
        """All that a snapshot keeps."""
        named = {f"policy.{name}": array for name, array in self.learner.memory().items()}
        named |= dict(memory_of(self.counts, "counts")) | {"queues": self.queues}
        for name in self.recent.rings.keys() - PRIVATE:
            named[f"recent.{name}"] = self.recent.held(name, self.first, self.decided)
        return named

    def restore(self, named: Named, first: int, room: int, same_version: bool) -> bool:
        """Take over what `stored` gave. False if the policy's memory is of no use, and is blank."""
        policy, arms, key = self.learner.policy, self.learner.arms, self.totals[KEY]
        decided = first + len(named["recent.arm"])
        learner = Learner(policy, arms, key, room) if same_version else self.learner
        memory = {n.removeprefix("policy."): a for n, a in named.items() if n.startswith("policy.")}
        usable = same_version and _layout(learner.memory()) == _layout(memory)
        if usable:
            learner.restore(memory)
            self.learner = learner
        for name in ("pulls", "received", "latest"):
            getattr(self.learner.tally, name)[:] = memory[f"tally.{name}"]
        self.learner.tally.totals[DECIDED] = decided
        self.first, self.queues = first, named["queues"]
        self.recent = Recent(decided - first, "recent.row" in named or policy._reads_visits, 0)
        for name in self.recent.rings.keys() - PRIVATE:
            self.recent.fill(name, first, named[f"recent.{name}"])
        for name, array in memory_of(self.counts, "counts"):
            array[:] = named[name]
        self.lay_out(arms)
        return usable

    def lay_out(self, arms: int) -> None:
        """Grow to so many arms, and make the steps ready. It may be repeated at any time."""
        learner, rings = self.learner, self.recent.rings
        if arms > learner.arms:
            learner.add_arms(arms - learner.arms)
        if arms > len(self.counts.reward_sum):
            counts = new_counts(arms)
            for new, old in zip(counts, self.counts, strict=True):
                new[tuple(map(slice, old.shape))] = old
            self.counts = counts
        if more := arms - self.queues.shape[1]:
            self.queues = np.pad(self.queues, ((0, 0), (0, more)), constant_values=NO_DECISION)
        buffer = Buffer(*(rings[name] for name in Buffer._fields[:4]), *self.queues)
        personal, context = learner.policy._reads_visits, np.zeros((MOST_FIELDS, 3))
        self._visit = new_visit(arms)
        self._doses = None
        operands = steps.Operands(
            *(learner.state, learner.tally, buffer, self.counts),
            *(rings["time"], rings["probability"], rings["seen"], rings["context"]),
            *(self._visit, context, np.zeros(SEEN)),
        )
        self._pinned = pinned = Pinned(operands)
        self._at, self._context = pinned.at, context.data.cast("B")
        self.totals: Any = learner.tally.totals.data
        if personal:
            self._select = pinned.entry(steps.select_seen, 0.0, 0)
        else:
            self._trials = min(256, max(16, 25_600 // arms)) if learner.policy._randomised else 1
            self._decide = pinned.entry(steps.decide, 0, 0.0, 0.0, 0, 0)
        self._record = pinned.entry(steps.record, 0, 0.0, 0.0)
        self._resolve = pinned.entry(
            steps.resolve_seen if personal else steps.resolve, 0, 0, 0, 0.0
        )
        if pinned.entry(steps.refresh)(self._at):
            self._make_room()
        kept = [*learner.memory().values(), *self.counts]
        self.size = sum(array.nbytes for array in [*kept, *rings.values()])

    def _make_room(self) -> None:
        self.learner.make_room()
        self.lay_out(self.learner.arms)


def _layout(memory: Named) -> dict[str, Any]:
    return {name: (array.dtype, array.shape) for name, array in memory.items()}
