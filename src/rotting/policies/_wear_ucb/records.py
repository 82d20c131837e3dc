"""What `wear-ucb` remembers. Every mean is counted from the first reward of all, the origin."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
# A row of a structured array. Writing to a field writes to the array.
Record = Any


def record_type(*names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.float64) for name in names])


# What all arms share.
POOL = record_type(
    "origin",
    "real_valued",  # Whether a reward other than 0 and 1 has come.
    "lowest",  # The range of the rewards.
    "highest",
    "reviewed_at",
    # As of that review:
    "arms",  # those that have had a reward,
    "best",  # the highest level of those in use,
    "variance",  # the noise, which is 0 until a reward has risen,
    "kurtosis",  # its kurtosis over a Gaussian's,
    "unit",  # the scale of the priors on wear,
    "start",  # the prior on a fresh arm's mean, which is flat while its variance is 0,
    "start_variance",
    "review_at",  # The time of the next,
    "new_rise",  # and whether an arm has been seen to rise since.
    # The market's filter.
    "market",
    "market_gain",  # 0 while there is no sign of a market.
    "market_decay",
    "innovations",  # The sum of all its errors.
    "bin_width",  # Of the history.
)

ARM = record_type(
    "seen",  # Whether it has had a reward.
    "first",  # The first,
    "last",  # and the latest.
    # Pairs of successive rewards, and the rises among them.
    "pairs",
    "rises",
    "squares",  # The sums of the rises' 2nd
    "fourths",  # and 4th powers,
    "falls",  # and of the falls' squares.
    # The arm's part in the market's level, as of a time and of a sum of the market's errors.
    "share",
    "share_at",
    "innovations_at",
    # The open block: its rewards, what they weigh beside the market, and their errors against the
    # forecast. Then the same for the run of low ones at its end.
    "count",
    "weight",
    "errors",
    "low_count",
    "low_weight",
    "low_errors",
    # The closed blocks.
    "age",  # Their rewards,
    "total_weight",
    "mean",
    "middle",  # the mean age in the latest,
    "closed_at",  # and when that closed.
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
FIT = record_type(
    "mean",  # The shape's, over the arm's pulls,
    "squares",  # and its centred sums with itself
    "products",  # and with the rewards.
    "latest",  # Its value in the latest block,
    "next",  # and at the next pull.
    "score",  # The log likelihood of an amplitude a is score·a − information·a²/2.
    "information",
)

# A Gaussian belief about the next mean and its change with each pull.
COMPONENT = record_type(
    "weight",
    "level",
    "slope",
    "level_variance",
    "covariance",
    "slope_variance",
    "dropped",  # The chance that the latest change of level was a drop,
    "risen",  # and that there was a rise which the other arms have not been told of.
    "misfit",  # Less the log likelihood of the latest block.
)

# An arm's rewards in a stretch of time.
SUMS = record_type("count", "sum", "squares")
