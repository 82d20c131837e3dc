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
    strength_spread: float = 0.5
    # Of its departure from that, for each half-life.
    arm_wear_spread: float = 0.04
    # Of an arm's fit to one value of a field that has few values.
    context_spread: float = 0.17
    # The variances of other fields of cells, as multiples of that one's. All are then learned.
    feature_breadth: float = 3.0  # What a feature's value adds to the arms that have it,
    pair_breadth: float = 1.0  # and its fit to a value of the context.
    item_breadth: float = 2.0  # What is left to a catalogue's arm.
    moment_breadth: float = 0.04  # The hour, the weekday and the person's newness.
    personal_breadth: float = 1.5  # The terms of `personal.py`.
    # Of each term for look-alikes in a slate. It is as fixed as that of the places, their rivals.
    slate_spread: float = 0.3
    # The variance to expect of wear shrinks once it is known to be less than this. That of a field
    # halves after so many rewards above 0. Neither falls under this share.
    notable_wear: float = 0.3
    field_patience: float = 2_000.0
    least_doubt: float = 0.02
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
    # The same where there are costs. They are rare and large, and would write an arm off.
    cost_exploration: float = 1.0
    # The share of the deviation of a person's taste that counts in favour of trying a thing.
    taste_bonus: float = 0.5
    # The share of its estimated cost to the person's later showings that a showing is charged.
    charge: float = 1.1
    # Days over which that cost is counted. Beyond them the arm or the person may be gone.
    foresight: float = 14.0
    # An arm has changed suddenly if `wear-ucb` has moved by so many deviations, and by this share.
    alarm: float = 4.0
    least_change: float = 0.5
    # The variance that this adds to its level, over the square of that share.
    change_doubt: float = 1.0
    # The chance of an arm that fell, whenever `wear-ucb` would look at it again.
    second_looks: float = 0.1
    # The log likelihood ratios of `contest.py`. The regression stands aside when its lead or the
    # visit's help falls to the least, and the visit must then come to be of clear help.
    least_lead: float = -12.0
    least_help: float = -6.0
    clear_help: float = 4.0
    most_lead: float = 30.0
    # While it stands aside it still makes a share of the choices: this at first, and falling as
    # 1/√t after so many.
    trial_share: float = 0.3
    trial_choices: float = 5_000.0
    # Those of an arm that is behind by its noise's deviation over the root of this are halved.
    trial_caution: float = 4.0
    # Costs, such as complaints, differ by arm and context so many times as much as gains do.
    cost_spread: float = 4.0
