"""What `fatigue` assumes before it has data. benchmarks/fatigue_constants.py varies each.

Spreads are standard deviations on the log of the mean reward, so 0.1 is about 10%.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    # Arms that are worth a test differ by tens of percent, not by multiples.
    arm_spread: float = 0.25
    # The fall in the log of the mean after very many showings. Those who choose this policy
    # suspect wear, and to expect it costs little where there is none.
    usual_wear: float = 0.8
    # Of each shared term of personal wear. The data then set it for each half-life.
    wear_spread: float = 0.2
    # Of the multiple of the shared wear that one arm has.
    strength_spread: float = 0.3
    # Of its departure from that, for each half-life.
    arm_wear_spread: float = 0.04
    # Of an arm's fit to one value of a field that has few values.
    context_spread: float = 0.17
    # Of the slope of audience wear on the log of the pulls: for all arms, and for one.
    audience_spread: float = 0.1
    arm_audience_spread: float = 0.04
    # How far an arm strays from that slope each time its pulls grow e-fold, and in a day.
    drift_by_pulls: float = 0.03
    drift_by_day: float = 0.005
    # How far the market moves in a day.
    market_drift: float = 0.2
    # The share of the posterior's deviation that the choice allows for. Thompson sampling has 1,
    # which explores more than pays.
    exploration: float = 0.4
    # The share of its estimated cost to the person's later showings that a showing is charged.
    charge: float = 1.1
    # Days over which that cost is counted. Beyond them the arm or the person may be gone.
    foresight: float = 14.0
