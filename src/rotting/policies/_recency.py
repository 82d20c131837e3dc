import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel
from rotting._kernels.draws import normal, random_bits
from rotting._kernels.people.context import FIELD, VALUE
from rotting._kernels.people.record import NEVER
from rotting._kernels.people.visit import SEEN_OFFER, Visit, draw_arm, offer_key
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, RECEIVED, Tally, is_eligible
from rotting.policies._policy import Policy, number, switch, whole

# The first so many contexts get a sampler each. Later ones use the sampler of all rewards.
MOST_CONTEXTS = 64
# An arm's chance is the share of so many draws that it wins.
_DRAWS = 8
_ALL = 0


class RecencyState(NamedTuple):
    penalty: float
    half_life: float
    skipped: int
    by_context: int
    keys: Ints  # Of each sampler's context; 0 while it is free.
    rewards: Floats  # [arm, sampler]: their count,
    total: Floats  # and their sum.
    moments: Floats  # The sum of all rewards, and of their squares.

    def select(self, tally: Tally, visit: Visit) -> int:
        sampler = _ALL
        if self.by_context:
            sampler = _sampler(self.keys, offer_key(tally), visit.context, False)
        received = max(1, tally.totals[RECEIVED])
        mean = self.moments[0] / received
        variance = max(0.0, self.moments[1] / received - mean * mean) or 1.0
        too_recent = _longest_rest_skipped(tally, visit, self.skipped)
        key = random_bits(~tally.totals[KEY], tally.totals[DECIDED])
        for arm in range(len(visit.chances)):
            visit.chances[arm] = 0.0
        for draw in range(_DRAWS):
            leader, highest = NO_ARM, -math.inf
            for arm in range(len(visit.chances)):
                if is_eligible(tally, arm) and visit.rest[arm] > too_recent:
                    count = 1.0 + self.rewards[arm, sampler]
                    index = (mean + self.total[arm, sampler]) / count
                    index += math.sqrt(variance / count) * normal(
                        random_bits(key, arm * _DRAWS + draw)
                    )
                    if self.penalty > 0.0 and visit.rest[arm] < NEVER:
                        index -= (
                            abs(mean) * self.penalty * 2.0 ** (-visit.rest[arm] / self.half_life)
                        )
                    if leader == NO_ARM or index > highest:
                        leader, highest = arm, index
            visit.chances[leader] += 1.0 / _DRAWS
        return draw_arm(visit, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.moments[0] += reward
        self.moments[1] += reward * reward
        own = _ALL
        if self.by_context:
            own = _sampler(self.keys, int(visit.seen[SEEN_OFFER]), visit.context, True)
        for sampler in range(_ALL, own + 1, max(1, own)):
            self.rewards[arm, sampler] += 1.0
            self.total[arm, sampler] += reward

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@kernel
def _sampler(keys: Ints, offer: int, context: Floats, may_claim: bool) -> int:
    key = ~offer  # Never 0, which marks a free sampler.
    for at in range(len(context)):
        if context[at, FIELD] == 0.0:
            break
        key ^= int(context[at, VALUE])
    for sampler in range(_ALL + 1, len(keys)):
        if may_claim and keys[sampler] == 0:
            keys[sampler] = key
        if keys[sampler] == key:
            return sampler
    return _ALL


@kernel
def _longest_rest_skipped(tally: Tally, visit: Visit, skip: int) -> float:
    """The rest of the person's `skip`-th latest eligible arm, but so that an arm is left."""
    skipped = latest = -1.0
    for _ in range(skip + 1):
        following = math.inf
        for arm in range(len(visit.rest)):
            if is_eligible(tally, arm) and latest < visit.rest[arm] < following:
                following = visit.rest[arm]
        if following == math.inf:
            break
        skipped, latest = latest, following
    return skipped


@dataclass(frozen=True, kw_only=True)
class Recency(Policy):
    """Thompson sampling, less a penalty for an arm that this person saw lately.

    The penalty is `penalty`·2^(−days since seen / `half_life`) of the mean reward, after Yancey
    and Settles (KDD 2020). The person's last `skip` arms are left out. With `by_context`, each
    combination of the eligible arms and the context's text and booleans has a sampler of its own.
    It does not learn how people tire, so it needs tuning for each audience, where `fatigue` does
    not.

    >>> import rotting
    >>> policy = rotting.policies.Recency(penalty=0.3, skip=1)
    >>> result = rotting.simulate("loyal", policy, runs=1, horizon=1000)
    """

    name = "recency"
    _learns_early = True
    _reads_visits = _randomised = _frees_arms = True
    penalty: float = number(0.5, at_least=0)
    half_life: float = number(7.0, above=0)
    skip: int = whole(0, at_least=0)
    by_context: bool = switch()

    def _start(self, arms: int, room: int) -> RecencyState:
        samplers = 1 + MOST_CONTEXTS * self.by_context
        return RecencyState(
            penalty=self.penalty,
            half_life=self.half_life,
            skipped=self.skip,
            by_context=int(self.by_context),
            keys=np.zeros(samplers, np.int64),
            rewards=np.zeros((arms, samplers)),
            total=np.zeros((arms, samplers)),
            moments=np.zeros(2),
        )
