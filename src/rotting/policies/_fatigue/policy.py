from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from rotting._kernels.people.visit import Visit, draw_arm
from rotting._kernels.tally import Tally
from rotting.policies._fatigue.choosing import Scores, new_scores, weigh_arms
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.forgetting import forget_numbers
from rotting.policies._fatigue.learning import Model, learn_reward, new_model
from rotting.policies._fatigue.summary import arm_estimate, personal_wear
from rotting.policies._policy import ArmEstimate, PersonalWear, Policy


class FatigueState(NamedTuple):
    model: Model
    scores: Scores

    def select(self, tally: Tally, visit: Visit) -> int:
        weigh_arms(self.model, self.scores, tally, visit)
        return draw_arm(visit, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        learn_reward(self.model, tally, arm, reward, visit)

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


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
    _learns_early = True
    _reads_visits = _randomised = True
    _constants: ClassVar[Constants] = Constants()

    def _start(self, arms: int, room: int) -> FatigueState:
        return FatigueState(new_model(self._constants, arms), new_scores(arms))

    def _estimate(self, state: FatigueState, tally: Tally, arm: int) -> ArmEstimate | None:
        if tally.received[arm] == 0:
            return None
        return arm_estimate(state.model, arm, int(tally.pulls[arm]), int(tally.received[arm]))

    def _forget(self, state: FatigueState) -> None:
        forget_numbers(state.model.cells.scale)

    def _personal_wear(self, state: FatigueState, arm: int) -> PersonalWear | None:
        return personal_wear(state.model, arm)
