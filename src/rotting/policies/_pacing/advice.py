"""What a message is worth on one occasion, beside waiting.

A person is *worth* what they would bring, less costs, at their best steady pace until they leave.
At that pace, one more message takes a *price* from later ones, in lower response and more opt-outs.
A message is sent if its reward is above its cost, its risk to the person's worth, and that price.
"""

import math

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.people.record import DAY, TIMESCALES, fading
from rotting._kernels.people.visit import SEEN_TIME, SEEN_TOTALS, Visit, candidates
from rotting._kernels.tally import KEY, Tally, is_eligible
from rotting.policies._pacing.history import (
    EXPECTED,
    GAP,
    LAST_DAY,
    QUALITY,
    QUALITY_VARIANCE,
    note_occasion,
    note_quality,
    show_history,
)
from rotting.policies._pacing.model import (
    AGE,
    DELAY,
    LOSSES,
    MESSAGES,
    REWARDS,
    UNIT,
    Pacing,
)
from rotting.policies._pacing.rate import FACTOR, LEVEL, Rate, risk_of
from rotting.policies._pacing.terms import (
    CONTEXT,
    DOSES,
    GAP_RATIO,
    GAPS,
    KEENNESS,
    Row,
    fill_row,
    weighed,
)

# Nothing is skipped or handicapped before so many rewards have come, and so many days and mean
# delays of a reward have passed. Until then, a slow reward looks like none.
_FEWEST_REWARDS = 30
_FEWEST_DAYS, _FEWEST_DELAYS = 2.0, 5.0
_DAYS_OF_A_TRIAL = 28.0
_MOST_PICKY = 0.7
_CLEARLY_SAFER = 0.7  # As a share of the usual arm's opt-outs.


@large_kernel
def advise(
    pacing: Pacing,
    tally: Tally,
    visit: Visit,
    history: Floats,
    person: int,
    occasion: int,
    cost: float,
    may_skip: bool,
) -> float:
    """The gain from sending now, in rewards: above 0 means send. It sets the arms' handicaps.

    The visit has been recalled. The occasion is added to the history. The draws depend only on
    the key, and on the numbers that stand for the person and the occasion.
    """
    constants, figures, row = pacing.constants, pacing.figures, pacing.row
    response, leaving = pacing.response, pacing.leaving
    note_occasion(history, visit.seen[SEEN_TIME])
    show_history(history, visit.seen)
    fill_row(row, pacing.cells, visit.seen, visit.context, False)
    note_quality(history, weighed(row, response.weights, CONTEXT, row.length[0]))
    for arm in candidates(visit):
        visit.handicaps[arm] = 0.0
    is_young = figures[AGE] < _FEWEST_DAYS * DAY + _FEWEST_DELAYS * figures[DELAY]
    if is_young or figures[REWARDS] < _FEWEST_REWARDS:
        return math.inf
    cost += figures[LOSSES] / max(1.0, figures[MESSAGES])
    doubt = 1.0 + constants.benefit_of_doubt / (1.0 + history[EXPECTED])
    level = figures[UNIT] * doubt * response.figures[LEVEL]
    # With no dose, on an occasion that is usual for this person:
    quality = history[QUALITY] + 0.5 * history[QUALITY_VARIANCE]
    reward = level * math.exp(weighed(row, response.weights, KEENNESS, CONTEXT) + quality)
    hazard = leaving.figures[LEVEL] * math.exp(
        weighed(row, leaving.weights, KEENNESS, row.length[0])
    )
    gap, worth, price = _best_pace(pacing, history, reward, hazard, cost, may_skip)
    # While a harmful arm is the usual one, people look worth so little that it seems to pay.
    safest, appeal, harm = _safest_arm(leaving, tally, visit), 1.0, 1.0
    safe_appeal, safe_harm = response.arms[safest, FACTOR], leaving.arms[safest, FACTOR]
    if not _CLEARLY_SAFER <= safe_harm <= 1.0:
        safe = _best_pace(pacing, history, reward * safe_appeal, hazard * safe_harm, cost, may_skip)
        if safe[1] > worth or safe_harm > 1.0:
            gap, worth, price = safe
            appeal, harm = safe_appeal, safe_harm
    reward_now = level * risk_of(response, row)
    risk_now = worth * leaving.figures[LEVEL] * risk_of(leaving, row)
    for arm in candidates(visit):
        # An arm must earn its extra risk on top of what the safest would earn.
        extra = risk_now * max(0.0, leaving.arms[arm, FACTOR] - safe_harm)
        visit.handicaps[arm] = math.log1p(extra / max(reward_now * safe_appeal, 1e-300))

    key = random_bits(tally.totals[KEY], person)
    trial = math.floor(history[LAST_DAY] / _DAYS_OF_A_TRIAL + uniform(key))
    price *= math.exp(constants.pace_spread * normal(random_bits(key, trial)))
    ahead = constants.look_ahead * min(history[GAP], gap)
    gain = appeal * reward_now * _after_rest(response, row, visit, ahead) - cost - price
    gain -= harm * risk_now * _after_rest(leaving, row, visit, ahead)
    luck = uniform(random_bits(key, occasion))
    is_reversed = luck < (constants.reversed_sends if gain > 0.0 else constants.reversed_skips)
    return float(-gain if is_reversed and may_skip else gain)


@kernel
def _best_pace(
    pacing: Pacing, history: Floats, reward: float, hazard: float, cost: float, may_skip: bool
) -> tuple[float, float, float]:
    """The gap between messages, the person's worth and the price, at the best steady pace."""
    response, leaving = pacing.response, pacing.leaving
    first = int(0.5 + math.log(max(history[GAP], GAPS[0]) / GAPS[0]) / math.log(GAP_RATIO))
    first = min(first, len(GAPS) - 1)
    # A slower pace can wait for better occasions. Their mean goes about with this power of the gap.
    pickiness = GAP_RATIO ** min(_MOST_PICKY, math.sqrt(history[QUALITY_VARIANCE]))
    best, worth, price = GAPS[-1], 0.0, 0.0
    for gap in range(first, len(GAPS) if may_skip else first + 1):
        # A message's net reward, over the chance that the person is gone before the next.
        gone = GAPS[gap] / pacing.constants.stay + hazard * leaving.steady[gap]
        value = (reward * response.steady[gap] - cost) / gone
        if value > worth:
            best, worth = GAPS[gap], value
            price = reward * response.steady_slope[gap] - worth * hazard * leaving.steady_slope[gap]
        reward *= pickiness
    return best, worth, price


@kernel
def _safest_arm(leaving: Rate, tally: Tally, visit: Visit) -> int:
    safest, least = 0, math.inf
    for arm in candidates(visit):
        if is_eligible(tally, arm) and leaving.arms[arm, FACTOR] < least:
            safest, least = arm, leaving.arms[arm, FACTOR]
    return safest


@kernel
def _after_rest(rate: Rate, row: Row, visit: Visit, days: float) -> float:
    """The factor by which the rate changes if the person rests so long."""
    change = 0.0
    for timescale in range(TIMESCALES):
        rested = math.log1p(visit.seen[SEEN_TOTALS + timescale] * fading(days, timescale))
        change += rate.weights[DOSES + timescale] * (rested - row.value[DOSES + timescale])
    return math.exp(change)
