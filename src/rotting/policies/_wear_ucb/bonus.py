"""How far above its forecast an arm's mean may still be, for the purpose of pulling it."""

import math

from rotting._kernels.compiling import kernel, large_kernel
from rotting.policies._wear_ucb.changes import BLEND, KEPT, RECOVERY
from rotting.policies._wear_ucb.records import Struct, Structs


@large_kernel
def set_bonus(mixture: Structs, own: Struct, pool: Struct, constants: Struct, now: float) -> None:
    """The plain bonus is from the blend's variance. The full one also has the mixture's tails.

    A component's bound is the wider the more pulls a find could still win, and the fewer it would
    take to make it. It is the narrower the less likely the component is.
    """
    # Arms that wear take turns. One that does not could win as many pulls as the leader has had.
    arms, most = pool["arms"], pool["most_rewards"]
    steady = 1.0 if own["level"] > own["mean"] else 1.0 - own["worn"]
    horizon = constants["horizon"] * now / arms * (most * arms / now) ** (steady * steady)
    # One that comes back could win as many as it had, or after an outage as many as any had.
    regained = max(horizon, constants["horizon"] * (most if own["missed_rise"] else own["age"]))
    noise, variance = own["variance"], own["level_variance"]
    # From 2, so that it is never greedy: pulls that wore an arm in vain cannot be taken back.
    bonus = math.sqrt(constants["width"] * math.log(2.0 + horizon * variance / noise) * variance)
    own["plain_bonus"], heaviest = bonus, 0.0
    for each in mixture[:KEPT]:
        heaviest = max(heaviest, each["weight"])
    for place in range(RECOVERY + 1):
        each = mixture[place]
        gap = each["level"] - own["level"]
        find = variance + each["level_variance"] + gap * gap  # Its size, squared.
        lasting = regained if place == RECOVERY else horizon
        cost = noise / find + constants["look_cost"] * find / noise
        room = math.log1p(lasting / cost) + 2.0 * math.log(min(1.0, each["weight"] / heaviest))
        if room > 0.0 and place != BLEND:
            bonus = max(bonus, gap + math.sqrt(constants["width"] * room * each["level_variance"]))
    odds = constants["student"] * now / (arms * arms * arms)
    own["bonus"] = max(bonus, _unknown_noise_bonus(own, odds))
    own["reach"] = constants["reach"] * noise / (own["bonus"] * own["bonus"])


@kernel
def _unknown_noise_bonus(own: Struct, odds: float) -> float:
    """Student's bound less Gauss's, as a few rewards cannot show that an arm is quiet.

    Its falls may be noise too, with a chance that halves with each reward.
    """
    variance = own["variance"] + (own["squares"] + own["falls"]) * 0.5 ** (own["age"] - 1.0)
    gauss = 2.0 * math.log1p(odds) / own["age"]
    return math.sqrt(variance * max(0.0, math.expm1(gauss) - gauss))


@kernel
def bonus_after(own: Struct, pulls: float) -> float:
    """What is left of the bonus after more pulls, whether or not their rewards have come."""
    worth = own["variance"] / own["level_variance"]
    plain: float = own["plain_bonus"] * math.sqrt(worth / (worth + pulls))
    full: float = own["bonus"] * math.sqrt(own["reach"] / (own["reach"] + pulls))
    # The market's level holds a share of the arm's error, and all arms have that alike.
    unshared: float = 1.0 - own["share"]
    return unshared * max(plain, full)
