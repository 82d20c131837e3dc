import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Bounds, highest_bound, new_bounds, set_bound
from rotting._kernels.tally import RECEIVED, Tally, pending
from rotting.policies._policy import Policy, given, number, sigma_parameter, whole


class SwUcbState(NamedTuple):
    confidence: float  # 2ασ²
    window: int
    recent_arm: Ints  # A ring of the last `window` rounds.
    recent_reward: Floats
    position: Ints
    held: Ints  # Each arm's rewards in the ring.
    total: Floats
    last_reward: Floats
    bounds: Bounds

    def select(self, tally: Tally, visit: Visit) -> int:
        rounds = max(1, min(tally.totals[RECEIVED], self.window))
        return highest_bound(self.bounds, tally, math.sqrt(self.confidence * math.log(rounds)))

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        position = self.position[0]
        if tally.totals[RECEIVED] > self.window:
            leaving = self.recent_arm[position]
            self.held[leaving] -= 1
            remainder = self.total[leaving] - self.recent_reward[position]
            self.total[leaving] = remainder if self.held[leaving] else 0.0
            self.refresh(tally, leaving)
        self.recent_arm[position] = arm
        self.recent_reward[position] = self.last_reward[arm] = reward
        self.position[0] = position + 1 if position + 1 < self.window else 0
        self.held[arm] += 1
        self.total[arm] += reward

    def refresh(self, tally: Tally, arm: int) -> None:
        held, waiting = self.held[arm], pending(tally, arm)
        if held:
            set_bound(self.bounds, arm, self.total[arm] / held, held + waiting)
        elif waiting and tally.received[arm]:
            set_bound(self.bounds, arm, self.last_reward[arm], waiting)
        else:
            set_bound(self.bounds, arm, math.inf, 1.0)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return bool(self.position[0] == len(self.recent_arm))


@dataclass(frozen=True, kw_only=True)
class SwUcb(Policy):
    """Sliding-window UCB: `ucb1` over the last `window` rounds of all arms together.

    Made for arms that change with time (Garivier and Moulines 2011). An arm that has left the
    window goes first, though wear has left it as it was.

    >>> import rotting
    >>> policy = rotting.policies.SwUcb()
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "sw-ucb"
    window: int = whole(4000)
    alpha: float = number(4.0, at_least=0)
    sigma: float | None = sigma_parameter()

    def _start(self, arms: int, room: int) -> SwUcbState:
        return SwUcbState(
            confidence=2 * self.alpha * given(self.sigma) ** 2,
            window=self.window,
            recent_arm=np.zeros(room, np.int64),
            recent_reward=np.zeros(room),
            position=np.zeros(1, np.int64),
            held=np.zeros(arms, np.int64),
            total=np.zeros(arms),
            last_reward=np.zeros(arms),
            bounds=new_bounds(arms),
        )
