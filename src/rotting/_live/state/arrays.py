"""A bandit's arrays, how they grow, and the compiled steps on them. Arms are numbers here."""

import copy
from typing import Any, Self, TypeVar

import numpy as np

from rotting._kernels.buffer import NO_DECISION, Buffer
from rotting._kernels.people.features import Arms, new_arms
from rotting._kernels.people.record import MOST_REMEMBERED, new_records
from rotting._kernels.people.visit import new_visit, seen_length
from rotting._kernels.tally import DECIDED, KEY
from rotting._live.log.packing import Named
from rotting._live.state import deciding, learning
from rotting._live.state.counts import Counts, new_counts
from rotting._live.state.delays import Delays, new_delays
from rotting._live.state.doses import Doses
from rotting._live.state.operands import Operands, Queues
from rotting._live.state.pacer import Pacer, PacerOperands, is_pacer_compiled
from rotting._live.state.pinned import Pinned, is_compiled
from rotting._live.state.recent import PRIVATE, Recent
from rotting.policies._learner import Learner, clear_arms, memory_of
from rotting.policies._pacing.history import HISTORY
from rotting.policies._pacing.model import Pacing, new_pacing, with_arms
from rotting.policies._policy import Policy

Part = TypeVar("Part", bound=tuple[Any, ...])


class NotCompiledError(Exception):
    """Compiling takes too long to hold a lock over it. Let go, `compile`, and try again."""

    def __init__(self, policy: Policy, *, paced: bool = False) -> None:
        self._policy, self._paced = policy, paced

    def compile(self) -> None:
        compile_steps(self._policy, paced=self._paced)


def compile_steps(policy: Policy, *, paced: bool = False) -> None:
    arrays = Arrays(policy, new_arms(1), key=0, may_compile=True)
    if paced:
        Pacer(arrays.pacer_operands(new_pacing(1)))


def new_queues(arms: int) -> Queues:
    return Queues(
        unlearned=np.zeros(1, np.int64),
        evicted=np.zeros(1, np.int64),
        taught_from=np.zeros(1, np.int64),
        oldest=np.full(arms, NO_DECISION, np.int64),
        newest=np.full(arms, NO_DECISION, np.int64),
        learned_before=np.zeros(arms, np.int64),
        stored_before=np.zeros(arms, np.int64),
        late_sum=np.zeros(arms),
        late_rewards=np.zeros(arms, np.int64),
        late_cancellations=np.zeros(arms, np.int64),
    )


class Arrays:
    """The policy's memory, the counts, the queues and the `recent` decisions.

    The compiled steps reach them by address, so `lay_out` is due whenever one is replaced.
    """

    def __init__(
        self, policy: Policy, encoded: Arms, key: int, *, may_compile: bool = False
    ) -> None:
        self.encoded, arms = encoded, len(encoded.tags)
        self.learner = Learner(policy, arms, key)
        self.recent = Recent(0, 0, policy._reads_visits, 0, seen_length(encoded))
        self.counts, self.delays, self.queues = new_counts(arms), new_delays(arms), new_queues(arms)
        self.taught = 0  # How many more pulls the policy knows of than there were decisions.
        self._record = new_records(1, MOST_REMEMBERED, MOST_REMEMBERED)[0]
        self._history = np.zeros(HISTORY)
        self.pacing: Pacing | None = None
        if not (may_compile or is_compiled(deciding.refresh, self._operands())):
            raise NotCompiledError(policy)
        self.lay_out()

    @property
    def decided(self) -> int:
        number: int = self.totals[DECIDED]
        return number

    def learn(
        self,
        task: int,
        slot: int,
        count: int,
        decision: int,
        value: float,
        default: float,
        now: float,
    ) -> None:
        """Do one of the tasks of `learning` for so many slots, of which the first is `decision`."""
        end = slot + count
        while (stop := self.learn_until_full(task, slot, end, decision, value, default, now)) < end:
            if task == learning.PAST_PULL:
                self.make_room()
            else:
                self.go_on(stop, now)
            slot, decision = stop + 1, decision + stop + 1 - slot

    def go_on(self, slot: int, now: float) -> None:
        """With the queue of this slot's arm, after learning stopped for lack of room."""
        self.make_room()
        self.learn(learning.NOTHING, slot, 1, 0, 0.0, 0.0, now)

    def ready_pacing(self) -> Pacing:
        """A new one, whose steps are compiled."""
        if not is_pacer_compiled(self.pacer_operands(pacing := new_pacing(self.learner.arms))):
            raise NotCompiledError(self.learner.policy, paced=True)
        return pacing

    def pacer_operands(self, pacing: Pacing) -> PacerOperands:
        learner, columns = self.learner, self.recent.columns
        return PacerOperands(
            pacing, learner.visit, learner.tally, columns, self._record, self._history
        )

    def make_room(self) -> None:
        self.learner.make_room()
        self.lay_out()

    def reshape(self, decisions: int = 0, *, has_visits: bool = False, fields: int = 0) -> None:
        """Give the ring room for so many decisions, or for more of each. It keeps all it has."""
        old = self.recent
        has_visits, fields = has_visits or old.has_visits, max(fields, old.fields)
        self.recent = old.reshaped(
            self.decided, decisions or old.length, has_visits, fields, old.seen_length
        )
        self.lay_out(refresh=False)

    def copy(self, learner: Learner | None = None) -> Self:
        """Another, perhaps with another policy. They share the recent decisions and pacing."""
        other = copy.copy(self)
        other.learner = learner or copy.copy(self.learner)
        other.counts, other.delays = copy.deepcopy((self.counts, self.delays))
        other.queues = copy.deepcopy(self.queues)
        other.lay_out()
        return other

    def stored(self, first: int) -> Named:
        """All that a snapshot keeps, with the decisions from this one on."""
        named = {f"policy.{name}": array for name, array in self.learner.memory().items()}
        for name in self.recent.named.keys() - PRIVATE:
            named[f"recent.{name}"] = self.recent.held(name, first, self.decided)
        return named | self._kept()

    def restore(self, named: Named, room: int, same_version: bool) -> bool:
        """Take over what `stored` gave. False if the policy's memory is of no use, and is blank."""
        policy, arms, key = self.learner.policy, self.learner.arms, self.totals[KEY]
        learner = Learner(policy, arms, key, room) if same_version else self.learner
        memory = {n.removeprefix("policy."): a for n, a in named.items() if n.startswith("policy.")}
        usable = same_version and _layout(learner.memory()) == _layout(memory)
        if usable:
            learner.restore(memory)
            self.learner = learner
        for name in ("totals", "pulls", "received", "latest"):
            getattr(self.learner.tally, name)[:] = memory[f"tally.{name}"]
        held, has_visits = len(named["recent.arm"]), "recent.group" in named
        first = int(self.learner.tally.totals[DECIDED]) - held
        self.recent = Recent(
            first, held, has_visits or policy._reads_visits, 0, seen_length(self.encoded)
        )
        for name in self.recent.named.keys() - PRIVATE:
            self.recent.fill(name, first, named[f"recent.{name}"])
        if "pacing.figures" in named:
            self.pacing = self.ready_pacing()
        for name, array in self._kept().items():
            array[:] = named[name]
        self.lay_out(refresh=usable)  # A blank memory does not fit the tally.
        return usable

    def clear_arms(self, arms: list[int]) -> None:
        """Make all that is kept for these arms as new."""
        self.learner.clear_arms(arms)
        one, two = (
            _kept(new_counts(count), new_delays(count), new_queues(count), new_pacing(count))
            for count in (1, 2)
        )
        clear_arms(self._kept(), one, two, arms)
        self.lay_out()

    def lay_out(self, *, refresh: bool = True) -> None:
        """Grow to the `encoded` arms, and make the steps ready. It may be repeated at any time."""
        learner, arms, old = self.learner, len(self.encoded.tags), self.recent
        if arms > learner.arms:
            learner.add_arms(arms - learner.arms)
        if arms > len(self.queues.oldest):
            self.counts = _grown(self.counts, new_counts(arms))
            self.delays = _grown(self.delays, new_delays(arms))
            self.queues = _grown(self.queues, new_queues(arms))
        if self.pacing and arms > len(self.pacing.leaving.arms):
            self.pacing = with_arms(self.pacing, arms)
        if learner.visit.arms is not self.encoded:
            learner.visit = new_visit(arms, self.encoded)
        if (length := seen_length(self.encoded)) > old.seen_length:
            decided = int(learner.tally.totals[DECIDED])
            self.recent = old.reshaped(decided, old.length, old.has_visits, old.fields, length)
        self.pacer = Pacer(self.pacer_operands(self.pacing)) if self.pacing else None
        self._pinned = pinned = Pinned(self._operands())
        self.totals: Any = learner.tally.totals.data
        self.marks: Any = learner.visit.marks.data
        self.delay_figures: Any = self.delays.figures.data
        self.doses = Doses(learner.visit, learner.tally, self._record, self.recent.columns.seen)
        self.decide = pinned.bind(deciding.decide, 0, 0.0, 0.0, 0, 0, False, False, False)
        self.record = pinned.bind(deciding.record_until, 0, 0.0)
        self.learn_until_full = pinned.bind(learning.learn, 0, 0, 0, 0, 0.0, 0.0, 0.0)
        self.count_unanswered = pinned.bind(
            learning.count_unanswered, 0, 0, 0.0, 0, self.counts.by_arm, np.zeros((0, 0))
        )
        if refresh and pinned.bind(deciding.refresh)():
            self.make_room()
        kept = [*learner.memory().values(), *self._kept().values(), *self.recent.columns]
        self.size = sum(array.nbytes for array in kept)

    def _kept(self) -> Named:
        return _kept(self.counts, self.delays, self.queues, self.pacing)

    def _operands(self) -> Operands:
        learner, columns, policy = self.learner, self.recent.columns, self.learner.policy
        ring = {name: getattr(columns, name)[: self.recent.length] for name in Buffer._fields[:4]}
        return Operands(
            state=learner.state,
            tally=learner.tally,
            visit=learner.visit,
            reads_visits=int(policy._reads_visits),
            trials=deciding.trials_for(learner),
            buffer=Buffer(**ring, oldest=self.queues.oldest, newest=self.queues.newest),
            columns=columns,
            queues=self.queues,
            counts=self.counts,
            delays=self.delays,
            record=self._record,
        )


def _kept(counts: Counts, delays: Delays, queues: Queues, pacing: Pacing | None) -> Named:
    parts = {"counts": counts, "delays": delays, "queues": queues, "pacing": pacing}
    return {path: array for name, part in parts.items() for path, array in memory_of(part, name)}


def _grown(old: Part, larger: Part) -> Part:
    for new_array, old_array in zip(larger, old, strict=True):
        new_array[tuple(map(slice, old_array.shape))] = old_array
    return larger


def _layout(memory: Named) -> dict[str, Any]:
    return {name: (array.dtype, array.shape) for name, array in memory.items()}
