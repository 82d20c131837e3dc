"""What the default policies had learned in format 2 is kept. Old arrays are made from new ones."""

import numpy as np
import pytest
from numpy.lib.recfunctions import drop_fields

import rotting
from rotting._live.stores.sql.old_memories import convert_memory
from rotting._simulation.run import ScenarioRun
from rotting.policies import Fatigue, WearUcb
from rotting.policies._learner import FIRST_ROOM, Learner

CLICKS = rotting.Scenario(
    [rotting.Constant(0.2), rotting.Constant(0.4)], horizon=2000, noise=rotting.Bernoulli()
)


def trained(policy):
    learner = Learner(policy, 2, key=0)
    ScenarioRun(CLICKS, 0, 0, np.array([2000])).train(learner)
    return learner, {f"policy.{name}": array.copy() for name, array in learner.memory().items()}


def means_after_conversion(policy, version, arrays):
    facts = {"memory_version": version, "room": FIRST_ROOM}
    convert_memory(facts, arrays, days=3)
    assert facts["memory_version"] == policy._memory_version
    learner = Learner(policy, 2, 0, facts["room"])
    memory = {name.removeprefix("policy."): array for name, array in arrays.items()}
    layouts = [{n: (a.dtype, a.shape) for n, a in m.items()} for m in (memory, learner.memory())]
    assert layouts[0] == layouts[1]
    learner.restore(memory)
    return means(learner)


def means(learner):
    return [learner.policy._estimate(learner.state, learner.tally, arm).mean for arm in range(2)]


def test_wear_ucb_keeps_its_estimates():
    learner, arrays = trained(WearUcb())
    added = ["later", "later_lowest", "later_highest", "most_rewards"]
    arrays["policy.state.pool"] = drop_fields(arrays["policy.state.pool"], added, usemask=False)
    assert means_after_conversion(WearUcb(), 2, arrays) == means(learner)


def test_fatigue_keeps_its_gains_and_each_arms_mean_cost():
    learner, new = trained(Fatigue())
    kept = ("posterior", "cells", "watch", "tally")
    old = {n: a for n, a in new.items() if any(k in n for k in kept) and ".costs." not in n}
    cost = 0.3 * learner.tally.received[1]
    old["policy.state.model.progress"] = new["policy.state.model.progress"][:3]
    old["policy.state.model.sizes.figures"] = np.r_[new["policy.state.model.sizes"][:6], 3 * cost]
    old["policy.state.model.sizes.negative_sum"] = np.array([0, -cost])
    assert means_after_conversion(Fatigue(), 1, old) == pytest.approx([0.2, 0.1], abs=0.09)
