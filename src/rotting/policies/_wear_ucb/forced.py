"""Pulls that an arm is owed whatever the model believes, since the model can be wrong."""

from rotting._kernels.compiling import kernel
from rotting._kernels.tally import DECIDED, RECEIVED, Tally, pending
from rotting.policies._wear_ucb.first_rewards import began_wildly
from rotting.policies._wear_ucb.noise import paid_nothing
from rotting.policies._wear_ucb.records import Struct


@kernel
def _decisions_since(tally: Tally, arm: int) -> float:
    """The arm's rest without a history's pulls, which the count of decisions may include."""
    newest = 0
    for each in range(len(tally.latest)):
        newest = max(newest, tally.latest[each])
    return float(newest - tally.latest[arm])


@kernel
def is_owed(
    own: Struct, pool: Struct, constants: Struct, tally: Tally, arm: int, leader: int
) -> bool:
    """Each limit is a square root, and is compared in squares."""
    now, arms = float(tally.totals[DECIDED]), float(len(tally.pulls))
    rest, pulls = now - tally.latest[arm], float(tally.pulls[arm])
    longest = constants["longest_rest"] * constants["longest_rest"] * now * arms
    if rest * rest > longest and _decisions_since(tally, arm) ** 2 > longest:
        return True
    # One reward shows nothing of an arm's noise. Many arms make a second one dear, so it waits.
    if pulls == 1.0 and (now > arms * arms * arms or began_wildly(own, pool)):
        return True
    # An arm that has never paid may pay seldom and much.
    if own["rises"] == 0.0 and (own["last"] <= pool["lowest"] or paid_nothing(own, pool)):
        # After one clipped reward, it has three times as long to bear that out.
        quota = constants["blank_pulls"] * (9.0 if own["squares"] > 0.0 else 1.0)
        if pulls * pulls * arms < quota * now:
            return True
    # Of a burst that is as long as all before it, each other arm gets √(burst/K).
    burst, waiting = float(pending(tally, leader)), pending(tally, arm) + 1.0
    # A history's rewards came before it too, and are no decisions.
    length = 2.0 * burst / (max(now, float(tally.totals[RECEIVED])) + 1.0)
    owed: bool = waiting * waiting * arms < length * length * burst
    return owed
