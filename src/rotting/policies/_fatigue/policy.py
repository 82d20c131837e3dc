from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.people.visit import Visit, draw_arm
from rotting._kernels.tally import DECIDED, Tally, pending
from rotting.policies._fatigue.choosing import (
    Scores,
    new_scores,
    score_arms,
    share_with,
    weigh_arms,
)
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.contest import (
    CONTEST,
    check_noise,
    limit_trials,
    regression_leads,
    regression_share,
    score_forecasts,
    start_afresh,
)
from rotting.policies._fatigue.forgetting import forget_numbers
from rotting.policies._fatigue.jumps import doubt_level, new_changes, note_change, sudden_change
from rotting.policies._fatigue.learning import RETURNS, Model, learn_amount, new_model
from rotting.policies._fatigue.rewards import (
    BASE,
    HAS_COSTS,
    POSITIVES,
    UNIT,
    move_base,
    new_origin,
    trusted_unit,
    usual_square,
)
from rotting.policies._fatigue.summary import arm_estimate, people_tire, personal_wear
from rotting.policies._learner import FIRST_ROOM, emptied
from rotting.policies._policy import ArmEstimate, PersonalWear, Policy
from rotting.policies._wear_ucb.policy import WearUcb, WearUcbState, expected_reward
from rotting.policies._wear_ucb.records import Structs

_NOTABLE_HANDICAP = 0.02


class FatigueState(NamedTuple):
    model: Model  # Of the gains.
    scores: Scores
    costs: Model  # Most bandits have none, so its arrays are empty until the first asks for room.
    cost_scores: Scores
    origin: Floats
    plain: WearUcbState  # It learns every reward too, and ignores the visit.
    contest: Structs
    changes: Structs

    def select(self, tally: Tally, visit: Visit) -> int:
        gains, costs, constants = self.model, self.costs, self.model.constants
        pick, now = self.plain.select(tally, visit), tally.totals[DECIDED]
        share = regression_share(self.contest[0], constants, visit, now, pending(tally, pick))
        if self.plain.arms[pick]["seen"] == 0.0 and pending(tally, pick) > 0:
            share = 1.0  # Or a new arm would have all the traffic until its first reward came.
        elif visit.handicaps[pick] > _NOTABLE_HANDICAP:
            share = 1.0  # Only the regression weighs an arm's opt-outs.
        elif self.changes[pick]["is_down"] > 0.0:
            share = min(share, 1.0 - constants.second_looks)
        if share > 0.0:
            has_costs, unit = len(costs.sizes) > 0 and costs.sizes[POSITIVES] > 0.0, 0.0
            if has_costs:
                unit = trusted_unit(costs.sizes, gains.sizes)
                score_arms(costs, self.cost_scores, tally, visit, unit, 0.0)
                unit = trusted_unit(gains.sizes, costs.sizes)
            score_arms(gains, self.scores, tally, visit, unit, 1.0)
            weigh_arms(
                gains.posterior,
                self.scores,
                costs.posterior,
                self.cost_scores,
                has_costs,
                constants.cost_exploration if has_costs else constants.exploration,
                tally,
                visit.chances,
            )
            if share <= constants.trial_share:
                limit_trials(self.plain.arms, constants, pick, visit.chances)
        share_with(pick, share, tally, visit.chances)
        return draw_arm(visit, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        constants, own, pool = self.model.constants, self.plain.arms[arm], self.plain.pool[0]
        has_moved = move_base(self.origin, reward)
        gain = reward - self.origin[BASE]
        forecast, effect = learn_amount(self.model, tally, arm, gain, visit, has_moved)
        has_costs = self.origin[HAS_COSTS] > 0.0 and len(self.costs.sizes) > 0
        if has_costs:
            cost, extra = learn_amount(self.costs, tally, arm, -gain, visit, has_moved)
            forecast, effect = forecast - cost, effect - extra
        if gain < 0.0:
            self.origin[HAS_COSTS] = 1.0

        if has_moved:
            start_afresh(self.contest[0])
        elif own["variance"] > 0.0:
            error, plain_error = gain - forecast, reward - expected_reward(own, pool, 0.0)
            score_forecasts(self.contest[0], constants, error, effect, plain_error, own["variance"])
        self.plain.update(tally, arm, reward, visit)
        of_costs = usual_square(self.costs.sizes) if has_costs else 0.0
        check_noise(self.contest[0], pool["variance"], usual_square(self.model.sizes) + of_costs)
        step = sudden_change(self.changes[arm], own, constants, self.origin[BASE] - pool["origin"])
        if step != 0.0:
            note_change(self.changes[arm], self.model.posterior, arm, step)
            doubt = constants.change_doubt * min(1.0, step * step)
            doubt_level(self.model.posterior, arm, doubt)
            if has_costs:
                doubt_level(self.costs.posterior, arm, doubt)

    def expected_reward(self, tally: Tally, visit: Visit, arm: int) -> float:
        """Of an eligible arm, less its charge for later showings."""
        gains, costs, cost = self.model, self.costs, 0.0
        unit = gains.sizes[UNIT]
        if len(costs.sizes) > 0 and costs.sizes[POSITIVES] > 0.0:
            unit = trusted_unit(costs.sizes, gains.sizes)
            score_arms(costs, self.cost_scores, tally, visit, unit, 0.0)
            cost, unit = self.cost_scores.worth[arm], trusted_unit(gains.sizes, costs.sizes)
        score_arms(gains, self.scores, tally, visit, unit, 1.0)
        reward: float = self.origin[BASE] + self.scores.worth[arm] - cost
        return reward

    def refresh(self, tally: Tally, arm: int) -> None:
        self.plain.refresh(tally, arm)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        is_short: bool = self.origin[HAS_COSTS] > 0.0 and len(self.costs.sizes) == 0
        return is_short


@dataclass(frozen=True, kw_only=True)
class Fatigue(Policy):
    """Learns how people tire of each arm and recover, and which arm suits which context.

    A Bayesian regression tells personal wear from audience wear, the market and the person's own
    keenness. An arm is drawn about as often as it may be the best for this visit, after a charge
    for what the showing takes from the person's later ones. Rewards may have any size and sign.
    Where the person and the context do not help to forecast them, it chooses as `wear-ucb` does.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"], policy="fatigue")
    >>> decision = bandit.choose(person="u81", context={"device": "phone"})
    >>> answer = bandit.reward(decision.id, 1)
    """

    name = "fatigue"
    _learns_early = True
    _reads_visits = _randomised = True
    _memory_version = 2
    _constants: ClassVar[Constants] = Constants()

    def _start(self, arms: int, room: int) -> FatigueState:
        given = self._constants
        of_costs = given._replace(
            usual_wear=0.0,  # Nothing says whether they rise or fall with the dose.
            arm_spread=given.cost_spread * given.arm_spread,
            context_spread=given.cost_spread * given.context_spread,
        )
        costs = new_model(of_costs, arms)
        return FatigueState(
            model=new_model(given, arms),
            scores=new_scores(arms),
            costs=costs if room > FIRST_ROOM else emptied(costs),
            cost_scores=new_scores(arms if room > FIRST_ROOM else 0),
            origin=new_origin(),
            plain=WearUcb()._start(arms, room),
            contest=np.zeros(1, CONTEST),
            changes=new_changes(arms),
        )

    def _is_personal(self, state: FatigueState) -> bool:
        """Whether the regression chooses, for all that it has been told so far."""
        is_told = state.model.progress[RETURNS] > 0.0 or state.model.cells.field_key.any()
        return regression_leads(state.contest[0], self._constants, bool(is_told))

    def _estimate(self, state: FatigueState, tally: Tally, arm: int) -> ArmEstimate | None:
        if tally.received[arm] == 0:
            return None
        is_swamped = state.contest[0]["is_swamped"]
        plain = None if is_swamped else WearUcb()._estimate(state.plain, tally, arm)
        if plain and not self._is_personal(state):
            return plain
        base, change = state.origin[BASE], state.changes[arm]
        own = arm_estimate(state.model, state.costs, base, change, arm, tally.pulls[arm])
        # To `wear-ucb`, people who tire look like an arm that wears.
        if (
            plain
            and plain.chance_of_wear > own.chance_of_wear
            and not people_tire(state.model, state.costs, base, arm)
        ):
            return own._replace(chance_of_wear=plain.chance_of_wear)
        return own

    def _earning(self, state: FatigueState, arm: int) -> float | None:
        own, is_swamped = state.plain.arms[arm], state.contest[0]["is_swamped"]
        if is_swamped or own["variance"] == 0.0 or not self._is_personal(state):
            return None
        return float(expected_reward(own, state.plain.pool[0], 0.0))

    def _forget(self, state: FatigueState) -> None:
        for model in (state.model, state.costs):
            if len(model.sizes):
                forget_numbers(model.cells.scale)

    def _personal_wear(self, state: FatigueState, arm: int) -> PersonalWear | None:
        return personal_wear(state.model, state.costs, state.origin[BASE], arm)
