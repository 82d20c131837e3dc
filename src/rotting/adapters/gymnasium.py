"""Any scenario as a Gymnasium environment. Importing this registers `rotting/Rotting-v0`."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._curves import Ints
from rotting._errors import InputError, check_whole, import_extra
from rotting._simulation.batch import new_run
from rotting._simulation.loop import CompiledWorld
from rotting._simulation.simulator import ScenarioLike, as_scenario
from rotting._simulation.trace import Trace

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = import_extra("gymnasium", extra="gymnasium", feature="rotting/Rotting-v0")

__all__ = ["RottingEnv"]


class RottingEnv(gymnasium.Env[Ints, int]):
    """An action pulls an arm, and the observation is each arm's pulls so far.

    An episode is truncated at the horizon, and its last `info` has the `regret`. After
    `reset(seed=s)` the episodes have the arms and rewards of runs 0, 1, … of `simulate(seed=s)`.

    An audience's people are not observed. Where only some arms are on offer, `info` has an
    `action_mask` for the next step, and any other arm is not pulled and earns 0.

    >>> from rotting.adapters.gymnasium import RottingEnv
    >>> env = RottingEnv("paper-np", horizon=100)
    >>> pulls, info = env.reset(seed=0)
    >>> env.step(1)[0].tolist()
    [0, 1]
    """

    def __init__(
        self,
        scenario: ScenarioLike = "paper-av",
        *,
        horizon: int | None = None,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise InputError("This environment draws nothing. Leave render_mode out.")
        self.scenario = as_scenario(scenario)._with_horizon(horizon)
        arms = len(self.scenario.arm_names)
        self.action_space = gymnasium.spaces.Discrete(arms)  # type: ignore[assignment]
        self.observation_space = gymnasium.spaces.Box(0, self.scenario.horizon, (arms,), np.int64)
        self._seed: int | None = None
        self._episode = self._rounds_left = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Ints, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._seed is None:
            self._seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._episode = 0
        horizon = self.scenario.horizon
        self._run = new_run(self.scenario, self._seed, self._episode, np.array([horizon], np.int64))
        self._world = CompiledWorld(self._run.new_world())
        self._pulls = np.zeros(self._run.arms, np.int64)
        self._on_offer = np.ones(self._run.arms, np.int8)
        self._episode += 1
        self._rounds_left = horizon
        return self._pulls.copy(), self._next_offer()

    def step(self, action: int) -> tuple[Ints, float, bool, bool, dict[str, Any]]:
        if not self._rounds_left:
            raise InputError("The episode is over, or has not begun. Call reset().")
        action = action.item() if isinstance(action, np.ndarray) and action.size == 1 else action
        arm = check_whole("action", action, at_most=self._run.arms - 1)
        reward = 0.0
        if self._on_offer[arm]:
            self._pulls[arm] += 1
            decision = self.scenario.horizon - self._rounds_left
            reward = self._world.draw_reward(decision, arm, self._pulls[arm])
        self._rounds_left -= 1
        info = self._next_offer() if self._rounds_left else {"regret": self._regret()}
        return self._pulls.copy(), reward, False, not self._rounds_left, info

    def _next_offer(self) -> dict[str, Any]:
        self._world.mark_eligible(self.scenario.horizon - self._rounds_left, self._on_offer)
        return {} if self._on_offer.all() else {"action_mask": self._on_offer.copy()}

    def _regret(self) -> float:
        earned = np.array([self._world.earned.sum()])
        trace = Trace(self._run.rounds, np.ones(1, np.int64), earned, self._pulls[None])
        return float(self._run.regret(trace, self._run.best())[-1])


gymnasium.register("rotting/Rotting-v0", entry_point=f"{__name__}:RottingEnv")
