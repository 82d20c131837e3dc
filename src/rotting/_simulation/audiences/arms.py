"""Drawing the arms of one run: what suits them, how they wear, and when they are on offer."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rotting._curves import Floats
from rotting._kernels.means import Means
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.shapes import RECOVERY_SHAPES, draw_wear
from rotting._simulation.audiences.world import Arms

# The mean sale, and its spread by arm.
_SALE, _ARM_SALE_SPREAD = 40.0, 0.2


def draw_arms(audience: Audience, means: Means, generator: Generator) -> Arms:
    """The order of the draws is fixed, so that a seed keeps its arms. New ones go last."""
    count = len(audience.arm_names)
    fits = [
        generator.normal(0, field["spread"], (max(1, field["values"]), count))
        for field in audience.context.values()
    ]
    wear, fading = draw_wear(
        audience.wear, audience.strength, audience.half_life, audience.recovery, count, generator
    )
    sales = _SALE * generator.lognormal(0, _ARM_SALE_SPREAD, count)
    with_tastes = audience.people if audience.taste_spread else 0
    at_a_time, first_day = audience._arms_at_a_time(), _first_days(audience)
    return Arms(
        means=means,
        taste=generator.lognormal(0, audience.taste_spread, (with_tastes, count)),
        fit=np.concatenate([np.zeros((0, count)), *fits]),
        wear=wear,
        fading=fading,
        parts=np.array([weight for weight, _ in RECOVERY_SHAPES[audience.recovery]]),
        # An arm takes the place of the one that came `at_a_time` before it.
        last_day=np.r_[first_day[at_a_time:], np.full(at_a_time, np.inf)],
        sale=sales if audience.sale_spread else np.ones(count),
        best_time=generator.random(count),
        weekday=generator.lognormal(0, audience.weekday_spread, (7, count)),
        tires=draw_tiring(count, audience.tireless_arms, generator),
    )


def draw_tiring(count: int, tireless_share: float, generator: Generator) -> NDArray[np.bool_]:
    return generator.permutation(count) >= round(tireless_share * count)


def _first_days(audience: Audience) -> Floats:
    at_a_time = audience._arms_at_a_time()
    newer: Floats = np.arange(len(audience.arm_names), dtype=float) - at_a_time
    if audience.lifetime is not None:
        return (newer + 1) * (audience.lifetime / at_a_time)
    return 7.0 * (newer // max(1, audience.weekly_arms) + 1)
