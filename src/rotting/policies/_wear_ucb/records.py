"""What `wear-ucb` remembers. Every mean is counted from the first reward of all, the origin."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Structs = NDArray[Any]  # A structured array.
# A row of a structured array. Writing to a field writes to the array.
Struct = Any


def struct_type(*names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.float64) for name in names])


# What all arms share.
POOL = struct_type(
    "origin",
    "real_valued",  # Whether a reward other than 0 and 1 has come.
    "lowest",  # The lowest reward so far.
    "highest",  # The highest reward so far.
    # The count and the range of the rewards that were not an arm's first, as they were given.
    "later",
    "later_lowest",
    "later_highest",
    "reviewed_at",  # When all arms were last reviewed together.
    # As of that review:
    "arms",  # The count of arms that have had a reward.
    "best",  # The highest level among the arms in use.
    "most_rewards",  # The most that one of those has had.
    "variance",  # Of the noise. It is 0 until a reward has been above the one before.
    "kurtosis",  # The noise's kurtosis, over a Gaussian's.
    "unit",  # The scale of the priors on wear.
    "start",  # The prior on a fresh arm's mean. It is flat while its variance is 0.
    "start_variance",
    "review_at",  # When the next review is due.
    "new_rise",  # Whether an arm has been seen to rise since the last review.
    # The market's filter.
    "market",
    "market_gain",  # 0 while there is no sign of a market.
    "market_decay",
    "innovations",  # The sum of all its errors.
    "bin_width",  # The time that one bin of the arms' history covers.
)

ARM = struct_type(
    "seen",  # Whether it has had a reward.
    "first",  # Its first reward.
    "last",  # Its latest reward.
    # Pairs of successive rewards, and the rises among them.
    "pairs",
    "rises",
    "squares",  # The sum of the rises' squares.
    "fourths",  # The sum of the rises' fourth powers.
    "falls",  # The sum of the falls' squares.
    # The arm's part in the market's level, as of a time and of a sum of the market's errors.
    "share",
    "share_at",
    "innovations_at",
    # Rewards are learned in blocks. For the open block: the count of its rewards, their weight
    # beside the market, and their errors against the forecast. Then the same for its last run of
    # low rewards.
    "count",
    "weight",
    "errors",
    "low_count",
    "low_weight",
    "low_errors",
    # The closed blocks.
    "age",  # The count of their rewards.
    "total_weight",
    "mean",
    "middle",  # The mean age of the pulls in the latest block.
    "closed_at",  # When the latest block closed.
    # What follows from them.
    "variance",  # Of the next reward: 0 until the arm has a posterior.
    "level",
    "slope",
    "level_variance",
    "missed_rise",  # Whether some arm has been seen to rise since.
    "plain_bonus",
    "bonus",
    "reach",  # The pulls that would halve the square of the bonus.
    "start",
    "start_variance",
    "worn",  # The chance of notable wear, if the arm has kept to a curve.
)

# One shape of wear against one arm.
FIT = struct_type(
    "mean",  # The shape's mean over the arm's pulls.
    "squares",  # The centred sum of its squares.
    "products",  # The centred sum of its products with the rewards.
    "latest",  # Its value in the latest block.
    "next",  # Its value at the next pull.
    "score",  # The log likelihood of an amplitude a is score·a − information·a²/2.
    "information",
)

# A Gaussian belief about the next mean and its change with each pull.
COMPONENT = struct_type(
    "weight",
    "level",
    "slope",
    "level_variance",
    "covariance",
    "slope_variance",
    "dropped",  # The chance that the latest change of level was a drop.
    "risen",  # The chance of a rise that the other arms have not been told of.
    "misfit",  # The negative log likelihood of the latest block.
)

# An arm's rewards in a stretch of time.
SUMS = struct_type("count", "sum", "squares")
