import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel
from rotting._kernels.people.visit import (
    COST,
    FORECASTS,
    GAIN,
    GIVEN,
    SEEN_BASE,
    SEEN_SCALE,
    UNWANTED,
    USUAL_COST,
    Visit,
    candidates,
    draw_arm,
    has_features,
)
from rotting._kernels.tally import DECIDED, NO_ARM, Tally, pending
from rotting.policies._fatigue.choosing import share_with, weigh_arms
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
from rotting.policies._fatigue.estimates import arm_estimate
from rotting.policies._fatigue.forgetting import forget_numbers
from rotting.policies._fatigue.jumps import doubt_level, new_changes, note_change, sudden_change
from rotting.policies._fatigue.learning import learn_amount
from rotting.policies._fatigue.model import (
    CONTEXTS,
    IN_CATALOGUE,
    RETURNS,
    Model,
    new_model,
    offers_vary,
)
from rotting.policies._fatigue.posterior import leave_covariance
from rotting.policies._fatigue.rewards import (
    BASE,
    HAS_COSTS,
    POSITIVES,
    UNIT,
    count_scale,
    moments,
    move_base,
    new_origin,
    trusted_unit,
    usual_square,
)
from rotting.policies._fatigue.scoring import Scores, new_scores, score_arms
from rotting.policies._fatigue.summary import feature_wear, people_tire, personal_wear
from rotting.policies._fatigue.terms import ROW, SHARED, term_of
from rotting.policies._learner import FIRST_ROOM, emptied
from rotting.policies._policy import ArmEstimate, PersonalWear, Policy
from rotting.policies._wear_ucb.policy import WearUcb, WearUcbState, expected_reward
from rotting.policies._wear_ucb.records import Structs

_NOTABLE_HANDICAP = 0.02
# Among more arms, the `wear-ucb` is left out: its time and memory go with all of them.
_MOST_FOLLOWED = 1024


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
        pick, share = NO_ARM, 1.0
        if _is_followed(self):
            pick, now = self.plain.select(tally, visit), tally.totals[DECIDED]
            share = regression_share(
                self.contest[0], constants, visit, now, pending(tally, pick), offers_vary(gains)
            )
            if self.plain.arms[pick]["seen"] == 0.0 and pending(tally, pick) > 0:
                share = 1.0  # Or a new arm would have all the traffic until its first reward came.
            elif visit.handicaps[pick] > _NOTABLE_HANDICAP:
                share = 1.0  # Only the regression weighs an arm's opt-outs.
            elif self.changes[pick]["is_down"] > 0.0:
                share = min(share, 1.0 - constants.second_looks)
        has_costs = len(costs.sizes) > 0 and costs.sizes[POSITIVES] > 0.0
        if share > 0.0 or visit.marks[FORECASTS] != UNWANTED:
            unit, of_costs = gains.sizes[UNIT], (0.0, 0.0)
            if has_costs:
                unit = trusted_unit(costs.sizes, gains.sizes)
                score_arms(costs, self.cost_scores, tally, visit, unit, COST)
                of_costs, unit = moments(costs.sizes, unit), trusted_unit(gains.sizes, costs.sizes)
            else:
                for arm in candidates(visit):
                    visit.forecasts[arm, COST] = visit.forecasts[arm, USUAL_COST] = -math.inf
            score_arms(gains, self.scores, tally, visit, unit, GAIN)
            visit.seen[SEEN_BASE] = self.origin[BASE]
            visit.seen[SEEN_SCALE] = count_scale(moments(gains.sizes, unit), of_costs)
            visit.marks[FORECASTS] = GIVEN if visit.marks[FORECASTS] != UNWANTED else UNWANTED
        if share > 0.0:
            weigh_arms(
                gains.posterior,
                self.scores,
                costs.posterior,
                self.cost_scores,
                has_costs,
                constants.cost_exploration if has_costs else constants.exploration,
                tally,
                visit,
            )
            if share <= constants.trial_share:
                limit_trials(self.plain.arms, constants, pick, visit)
        share_with(pick, share, tally, visit)
        return draw_arm(visit, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        has_moved = move_base(self.origin, reward)
        gain = reward - self.origin[BASE]
        forecast, effect = learn_amount(self.model, tally, arm, gain, visit, has_moved)
        has_costs = self.origin[HAS_COSTS] > 0.0 and len(self.costs.sizes) > 0
        if has_costs:
            cost, extra = learn_amount(self.costs, tally, arm, -gain, visit, has_moved)
            forecast, effect = forecast - cost, effect - extra
        if gain < 0.0:
            self.origin[HAS_COSTS] = 1.0
        if not _is_followed(self):
            return

        constants, own, pool = self.model.constants, self.plain.arms[arm], self.plain.pool[0]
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

    def refresh(self, tally: Tally, arm: int) -> None:
        if _is_followed(self):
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
    _reads_visits = _randomised = _frees_arms = _reads_features = True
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
            plain=WearUcb()._start(arms if arms <= _MOST_FOLLOWED else 1, room),
            contest=np.zeros(1, CONTEST),
            changes=new_changes(arms),
        )

    def _is_personal(self, state: FatigueState) -> bool:
        """Whether the regression chooses, for all that it has been told so far."""
        is_told = state.model.progress[RETURNS] > 0.0 or state.model.progress[CONTEXTS] > 0.0
        leads = regression_leads(
            state.contest[0], self._constants, bool(is_told or offers_vary(state.model))
        )
        return leads or not _is_followed(state) or bool(state.model.progress[IN_CATALOGUE])

    def _estimate(self, state: FatigueState, tally: Tally, arm: int) -> ArmEstimate | None:
        if tally.received[arm] == 0:
            return None
        is_swamped = state.contest[0]["is_swamped"] or not _is_followed(state)
        is_swamped = is_swamped or state.model.progress[IN_CATALOGUE]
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

    def _expected(self, state: FatigueState, visit: Visit, arms: list[int]) -> list[float]:
        if not (has_features(visit) or self._is_personal(state)) and state.plain.pool[0]["arms"]:
            return WearUcb()._expected(state.plain, visit, arms)
        gain, cost = np.exp(visit.forecasts[arms][:, [GAIN, COST]].T)
        return list(map(float, state.origin[BASE] + gain - cost))

    def _earning(self, state: FatigueState, arm: int) -> float | None:
        if not _is_followed(state):
            return None
        own, is_swamped = state.plain.arms[arm], state.contest[0]["is_swamped"]
        if is_swamped or own["variance"] == 0.0 or not self._is_personal(state):
            return None
        return float(expected_reward(own, state.plain.pool[0], 0.0))

    def _release(self, state: FatigueState, arms: list[int]) -> None:
        for model in (state.model, state.costs):
            if len(model.sizes):
                leave_covariance(
                    model.posterior, [term_of(arm, at) for arm in arms for at in range(SHARED, ROW)]
                )
        if _is_followed(state):
            WearUcb()._release(state.plain, arms)

    def _forget(self, state: FatigueState) -> None:
        for model in (state.model, state.costs):
            if len(model.sizes):
                forget_numbers(model.cells.scale)

    def _personal_wear(self, state: FatigueState, arm: int) -> PersonalWear | None:
        return personal_wear(state.model, state.costs, state.origin[BASE], arm)

    def _feature_wear(self, state: FatigueState, feature: str) -> PersonalWear | None:
        return feature_wear(state.model, state.costs, state.origin[BASE], feature)


@kernel
def _is_followed(state: FatigueState) -> bool:
    """Whether its `wear-ucb` is in use."""
    return len(state.plain.arms) == len(state.changes)
