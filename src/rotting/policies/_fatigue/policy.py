from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from rotting._curves import Floats
from rotting._kernels.people.visit import (
    Anonymous,
    Visit,
    new_anonymous,
    personal_state,
)
from rotting._kernels.tally import Tally
from rotting.policies._fatigue.choosing import Scores, new_scores, weigh_arms
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.learning import Model, learn_reward, new_model
from rotting.policies._fatigue.summary import arm_estimate, personal_wear
from rotting.policies._policy import ArmEstimate, PersonalWear, Policy


@personal_state
class FatigueState(NamedTuple):
    model: Model
    scores: Scores
    anonymous: Anonymous

    def weigh(self, tally: Tally, visit: Visit, context: Floats) -> None:
        weigh_arms(self.model, self.scores, tally, visit, context)

    def observe(self, tally: Tally, arm: int, reward: float, seen: Floats, context: Floats) -> None:
        learn_reward(self.model, tally, arm, reward, seen, context)


@dataclass(frozen=True, kw_only=True)
class Fatigue(Policy):
    """Learns how people tire of each arm and recover, and which arm suits which context.

    One Bayesian regression tells personal wear from audience wear, the market and the person's own
    keenness. An arm is drawn about as often as it may be the best for this visit, after a charge
    for what the showing takes from the person's later ones. It is made for clicks and revenue.
    Where calls name no person and no context, `wear-ucb` is faster.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"], policy="fatigue")
    >>> decision = bandit.choose(person="u81", context={"device": "phone"})
    >>> answer = bandit.reward(decision.id, 1)
    """

    name = "fatigue"
    _personal = _randomised = True
    _constants: ClassVar[Constants] = Constants()

    def _start(self, arms: int, room: int) -> Any:
        return FatigueState(new_model(self._constants, arms), new_scores(arms), new_anonymous(arms))

    def _estimate(self, state: FatigueState, tally: Tally, arm: int) -> ArmEstimate | None:
        if tally.received[arm] == 0:
            return None
        return arm_estimate(state.model, arm, int(tally.pulls[arm]), int(tally.received[arm]))

    def _personal_wear(self, state: FatigueState, arm: int) -> PersonalWear | None:
        return personal_wear(state.model, arm)
