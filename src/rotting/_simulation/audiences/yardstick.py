"""The two ends of an audience's gain, in the shape of a policy's state."""

import math
from typing import NamedTuple

from rotting._kernels.draws import random_bits, uniform
from rotting._kernels.people.visit import Visit
from rotting._kernels.tally import DECIDED, KEY, NO_ARM, Tally, is_eligible
from rotting._simulation.audiences.world import AudienceWorld, true_chance


class Yardstick(NamedTuple):
    """Takes the best true mean in each round if it knows the means, and else any arm at random."""

    world: AudienceWorld  # The one that it is played in.
    knows_means: bool

    def select(self, tally: Tally, visit: Visit) -> int:
        leader, highest, decision = NO_ARM, -math.inf, tally.totals[DECIDED]
        key = random_bits(tally.totals[KEY], decision)
        for arm in range(len(tally.pulls)):
            if is_eligible(tally, arm):
                index = uniform(random_bits(key, arm))
                if self.knows_means:
                    chance = true_chance(self.world, decision, arm, tally.pulls[arm] + 1)
                    index = chance * self.world.arms.sale[arm]
                if index > highest:
                    leader, highest = arm, index
        return leader

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        pass

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False
