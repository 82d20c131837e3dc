"""What the two default policies had learned in format 2, in the arrays that they keep now.

A pruned bandit has no log to learn from again.
"""

from typing import Any

import numpy as np

from rotting._kernels.tally import RECEIVED
from rotting._live.log.packing import Named
from rotting.policies import Fatigue
from rotting.policies._fatigue import rewards
from rotting.policies._fatigue.model import IN_CATALOGUE, PROGRESS, RETURNS
from rotting.policies._fatigue.terms import LEVEL, MARKET, term_of
from rotting.policies._learner import FIRST_ROOM, Learner
from rotting.policies._wear_ucb.records import POOL

_STATE = "policy.state"


def convert_memory(facts: dict[str, Any], arrays: Named, days: float) -> None:
    """In place. `days` is how long the bandit has had traffic."""
    if facts["memory_version"] == 2 and f"{_STATE}.pool" in arrays:
        _convert_wear_ucb(arrays)
        facts["memory_version"] = 3
    elif facts["memory_version"] == 1 and f"{_STATE}.model.sizes.figures" in arrays:
        facts["room"] = _convert_fatigue(arrays, days)
        facts["memory_version"] = 2


def _convert_wear_ucb(arrays: Named) -> None:
    old, pool = arrays[f"{_STATE}.pool"], np.zeros(1, POOL)
    for name in old.dtype.names or ():
        pool[name] = old[name]
    pool["later"] = arrays["policy.tally.totals"][RECEIVED]
    for end in ("lowest", "highest"):
        pool[f"later_{end}"] = old["origin"] + old[end]
    pool["most_rewards"] = arrays[f"{_STATE}.arms"]["age"].max(initial=1.0)
    arrays[f"{_STATE}.pool"] = pool


def _convert_fatigue(arrays: Named, days: float) -> int:
    """Returns the room. The regression goes on choosing, while its `wear-ucb` starts to learn."""
    received = arrays["policy.tally.received"]
    *sizes, cost_squares = arrays.pop(f"{_STATE}.model.sizes.figures")
    costs = -arrays.pop(f"{_STATE}.model.sizes.negative_sum")
    arrays[f"{_STATE}.model.sizes"] = np.r_[sizes, sizes[rewards.POSITIVES], 0.0]
    arrays[f"{_STATE}.model.progress"] = np.r_[
        arrays[f"{_STATE}.model.progress"],
        days,
        arrays[f"{_STATE}.model.cells.field_key"].any(),
        np.zeros(PROGRESS - IN_CATALOGUE),
    ]

    learner = Learner(Fatigue(), len(received), 0, FIRST_ROOM * (2 if costs.any() else 1))
    state: Any = learner.state
    state.model.usual_ramps[:] = arrays[f"{_STATE}.model.progress"][RETURNS]  # As at high doses.
    state.contest["lead"] = state.contest["help"] = state.model.constants.most_lead
    if costs.any():  # They were kept as a mean for each arm, which now is its level.
        unit, posterior = cost_squares / costs.sum(), state.costs.posterior
        counts, levels = costs / unit, [term_of(arm, LEVEL) for arm in range(len(costs))]
        rate = counts.sum() / received.sum()
        state.origin[rewards.HAS_COSTS] = 1.0
        state.costs.sizes[[rewards.UNIT, rewards.POSITIVES]] = unit, counts.sum()
        posterior.joint_mean[MARKET] = np.log(rate)
        posterior.mean[levels] = np.log((rate + counts) / (1 + received) / rate)
        posterior.variance[levels] = 1 / (1 + counts)
    for name, array in learner.memory().items():
        if (old := arrays.get(f"policy.{name}")) is not None:  # Some tables have grown.
            array[tuple(map(slice, old.shape))] = old
        arrays[f"policy.{name}"] = array
    return learner.room
