import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import rotting
from rotting._simulation.built_in import built_in_scenarios
from rotting.adapters.gymnasium import RottingEnv


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", built_in_scenarios())
def test_every_scenario_passes_gymnasiums_checker(name):
    env = gymnasium.make("rotting/Rotting-v0", scenario=name).unwrapped
    check_env(env)
    assert env.action_space.n == len(built_in_scenarios()[name].arm_names)


def test_episodes_are_the_simulators_runs():
    env = gymnasium.make("rotting/Rotting-v0", scenario="paper-anv", horizon=300)
    expected = rotting.simulate("paper-anv", "greedy", horizon=300, runs=2, seed=5)
    for run, seed in enumerate([5, None]):
        env.reset(seed=seed)
        last, truncated = [float("inf")] * 10, False
        while not truncated:
            arm = last.index(max(last))
            pulls, last[arm], _, truncated, info = env.step(arm)
        assert pulls.tolist() == expected.pulls["greedy"][run].tolist()
        assert info["regret"] == pytest.approx(expected.regret["greedy"][run])


def test_a_step_outside_the_arms_or_the_episode_is_refused():
    env = rotting.adapters.gymnasium.RottingEnv("paper-np", horizon=1)
    env.reset(seed=0)
    with pytest.raises(rotting.InputError, match="from 0 to 1"):
        env.step(2)
    env.step(0)
    with pytest.raises(rotting.InputError, match="reset"):
        env.step(0)


class FirstOnOffer:
    def start(self, setup): ...

    def select(self, visit):
        return visit.eligible[0]

    def update(self, arm, reward, visit): ...


def test_an_audience_is_played_with_its_people():
    audience = rotting.Audience(3, people=20, days=10, wear="power", keen_arms=1, places=(1, 0.5))
    env, over = RottingEnv(audience), False
    _, info = env.reset(seed=4)
    while not over:
        _, _, _, over, info = env.step(np.argmax(info.get("action_mask", [1])))
    result = rotting.simulate(audience, FirstOnOffer(), runs=1, seed=4)
    assert info["regret"] == pytest.approx(result.regret["FirstOnOffer"][0])


def test_an_arm_that_is_not_on_offer_is_not_pulled():
    env = RottingEnv(rotting.Audience(2, people=5, days=1, places=(1, 1)))
    env.reset(seed=0)
    assert env.step(0)[-1]["action_mask"].tolist() == [0, 1]
    pulls, reward, *_ = env.step(0)
    assert (pulls.tolist(), reward) == ([1, 0], 0.0)
