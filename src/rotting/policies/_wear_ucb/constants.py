"""The constants that shape wear-ucb's choices. None has a unit, so the scale of rewards is free.

t counts all rewards and K the arms, and u is the unit of the noise. `benchmarks/wear_ucb_fit.py`
fits those in `FITTED` and shows what each part earns. They lie between its result and the safer
values that it started from. The others are set for the reason given.
"""

from typing import NamedTuple

import numpy as np

from rotting.policies._wear_ucb.records import Structs, struct_type


class Constants(NamedTuple):
    # Noise.
    pooled_pairs: float = 18.0  # The weight of the other arms' noise in an arm's own.
    noise_caution: float = 4.0  # With so few rises it is doubled, as too little writes arms off.
    tails: float = 8.0  # Rewards after which a block's mean is half way to Gaussian.
    skew: float = 2.0  # Deviations of its mean by which an arm of rare rewards may be louder.
    # Blocks. Shorter ones follow a change sooner, and cost time.
    block: float = 0.15  # The most that one holds, as a share of the arm's rewards.
    reach: float = 0.4  # And of the pulls that would use up the bonus.
    alarm: float = 8.0  # A run of low rewards closes one at so many standard errors, squared.
    slack: float = 0.4  # In u: a run that is less low than this is left to the block's end.
    review: float = 4.0  # All arms are renewed after this many times √(tK) rewards.
    # The prior on curves, beside what the other arms have shown.
    wearing_arms: float = 1.5  # It is worth so many arms that wear,
    steady_arms: float = 0.3  # and so many that do not.
    start_floor: float = 0.2  # In u²: arms that seem equal may differ by this much.
    # Changes with pulls, for each e-fold of an arm's age.
    drop_rate: float = 0.02  # How often the level drops,
    drop: float = 2.5  # and by how many u at least.
    bend_rate: float = 0.022  # How often wear speeds up, and how often it stops.
    easing: float = 0.4  # How fast a slope flattens by itself.
    # Rises with time, for each √(tK) rewards: so a resting arm is looked at about √t times.
    jump_rate: float = 0.0005  # How often an arm becomes a rival of the best,
    jump_floor: float = 0.1  # In u²: the least variance of its new level.
    recovery_rate: float = 0.004  # How often an arm that dropped comes back to its start,
    fault: float = 6.0  # and how much more often if it pays nothing, as a broken link does.
    shared_rise: float = 1.0  # The odds that an arm that fell is back, once another has risen.
    # The bonus.
    horizon: float = 0.16  # The pulls that a find could still win, as a share of those so far.
    width: float = 1.05  # A bound's squared width for each e-fold of those. UCB1 has 8.
    look_cost: float = 4.5  # What the one pull costs that settles a large doubt.
    student: float = 1.0  # Scales the odds at which an arm of unknown noise is tried again.
    pending: float = 6.0  # What a pending pull counts for, as bad news cannot yet end its look.
    # Forced pulls.
    blank_pulls: float = 5.0  # An arm that has never paid gets √(this·t/K): 270 by t/K = 15,000.
    longest_rest: float = 35.0  # In √(tK). At most √(K/t)/35 of all pulls go to this.
    # The market.
    market_evidence: float = 6.0  # The log odds that it takes. Steady arms seldom get there.
    market_gain: float = 2.0  # How many times in a period its filter forgets.

    def packed(self) -> Structs:
        """As one read-only struct, which compiled code takes faster than so many numbers."""
        packed = np.array([tuple(self)], struct_type(*self._fields))
        packed.flags.writeable = False
        return packed


# The others are set for speed or for safety, which mean regret would trade away.
FITTED = (
    "pooled_pairs", "reach", "slack", "wearing_arms", "steady_arms", "start_floor", "drop_rate",
    "drop", "bend_rate", "easing", "jump_rate", "jump_floor", "horizon", "width", "look_cost",
)  # fmt: skip
