"""The policy: rewards are gathered in blocks, and an arm's posterior is renewed when one closes."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, exploring_index, new_ranking, rank_with_tie, top
from rotting._kernels.tally import DECIDED, RECEIVED, Tally, is_eligible, pending
from rotting.policies._policy import ArmEstimate, Policy
from rotting.policies._wear_ucb.blocks import take_block, take_reward
from rotting.policies._wear_ucb.bonus import bonus_after, set_bonus
from rotting.policies._wear_ucb.changes import (
    BLEND,
    COMPONENTS,
    SMOOTH,
    blend,
    branch,
    branch_rises,
    filter_block,
    reduce_mixture,
    start_mixture,
    take_rise,
    temper,
)
from rotting.policies._wear_ucb.constants import Constants
from rotting.policies._wear_ucb.curves import CLASSES, SHAPES, fit_block, learn_start, weigh_curves
from rotting.policies._wear_ucb.estimates import (
    BINS,
    chance_not_the_market,
    chance_of_a_fall,
    keep_history,
)
from rotting.policies._wear_ucb.first_rewards import forget_wild_starts, note_later_reward
from rotting.policies._wear_ucb.forced import is_owed
from rotting.policies._wear_ucb.market import (
    OPEN,
    SCALES,
    SHORTEST_PERIOD,
    add_reward,
    close_periods,
    credit_rest,
)
from rotting.policies._wear_ucb.noise import (
    clip_outlier,
    lifelong_variance,
    next_variance,
    pool_noise,
)
from rotting.policies._wear_ucb.records import ARM, COMPONENT, FIT, POOL, SUMS, Struct, Structs

NOISELESS_PAIRS = 30.0  # With so many rewards and no rise, an arm's last is reported as its mean.
_LAST = -1e300


class WearUcbState(NamedTuple):
    constants: Structs
    pool: Structs
    arms: Structs
    fits: Structs  # [arm, shape]
    mixtures: Structs  # [arm, component]
    memberships: Floats  # [arm, class of curve]
    all_memberships: Floats
    periods: Structs  # [arm, scale, open or previous]
    market_evidence: Floats  # [scale]
    history: Floats  # [arm, bin, count or sum]
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        # Turns slip now and then, or an arm that is eligible by turns too might never get one.
        leader, decided = top(self.ranking, tally), tally.totals[DECIDED]
        turn = (decided + decided // 1009) % len(self.arms)
        owed = is_owed(self.arms[turn], self.pool[0], self.constants[0], tally, turn, leader)
        arm: int = turn if owed and is_eligible(tally, turn) else leader
        return arm

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        constants, pool, own = self.constants[0], self.pool[0], self.arms[arm]
        now = float(tally.totals[RECEIVED])
        if now >= pool["review_at"]:
            forget_wild_starts(self.pool, self.arms, self.fits, self.periods, self.history)
        if own["seen"] > 0.0:
            note_later_reward(pool, reward)
        reward = clip_outlier(own, pool, now, reward)
        add_reward(self.periods[arm, 0, OPEN], reward)
        keep_history(self.history, pool, arm, now, reward)
        closing = take_reward(own, pool, constants, now, reward)
        if tally.totals[RECEIVED] % SHORTEST_PERIOD == 0:
            close_periods(self.periods, self.market_evidence, pool, constants, int(now))
            for each in range(len(self.arms) if pool["market_decay"] > 0.0 else 0):
                credit_rest(self.arms[each], pool, now)
                self.refresh(tally, each)
        first_rise = pool["variance"] == 0.0 and own["rises"] > 0.0
        reviewing = now >= pool["review_at"] or first_rise or pool["new_rise"] > 0.0
        if not (closing or reviewing):
            return
        shared_rise = pool["new_rise"]
        if reviewing:
            _review(self.arms, pool, constants, now)

        # All the stages are called from here, and once each. Every further layer of calls would
        # have numba optimise them again, which costs each new user seconds.
        for each in range(len(self.arms)) if reviewing else range(arm, arm + 1):
            own, mixture, fits = self.arms[each], self.mixtures[each], self.fits[each]
            lifelong = lifelong_variance(own, pool, constants) if pool["variance"] > 0.0 else 0.0
            if own["variance"] > 0.0:
                credit_rest(own, pool, now)
                temper(mixture, own, next_variance(own, pool, constants, lifelong))
            while own["count"] > 0.0:
                count, weight, mean = take_block(own, constants)
                if own["variance"] > 0.0:
                    blend(mixture)
                    branch(mixture, own, pool, constants, now, count, mean)
                    filter_block(mixture, own, pool, constants, count, weight, mean)
                    reduce_mixture(mixture)
                fit_block(fits, own, count, weight, mean)
                own["closed_at"], own["missed_rise"] = now, 0.0
            if lifelong > 0.0 and own["age"] > 0.0:
                classes = self.memberships[each], self.all_memberships
                weigh_curves(fits, own, pool, constants, lifelong, classes, mixture[SMOOTH])
                if own["variance"] == 0.0:
                    start_mixture(mixture, constants, own["last"], lifelong)
                blend(mixture)
                _adopt(own, pool, constants, mixture[BLEND], lifelong)
                if take_rise(mixture):
                    pool["new_rise"] = 1.0
                own["missed_rise"] = max(own["missed_rise"], shared_rise)
                branch_rises(mixture, own, pool, constants, now)
                set_bonus(mixture, own, pool, constants, now)
            self.refresh(tally, each)

    def refresh(self, tally: Tally, arm: int) -> None:
        own, waiting = self.arms[arm], float(pending(tally, arm))
        if own["seen"] == 0.0:
            index = exploring_index(tally.pulls[arm])
        elif own["variance"] == 0.0:  # Without noise the last reward is the best guide.
            index = own["last"] if waiting < tally.received[arm] else _LAST
        else:
            pulls = own["weight"] + self.constants[0]["pending"] * waiting
            index = _forecast(own, waiting) + bonus_after(own, pulls)
        rank_with_tie(self.ranking, arm, index, float(tally.pulls[arm] * len(tally.pulls) + arm))

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


@kernel
def _adopt(own: Struct, pool: Struct, constants: Struct, whole: Struct, lifelong: float) -> None:
    """Take the blend of the components as the forecast for the next block."""
    # The market gives back its share of what is now seen to be the arm's.
    pool["market"] -= own["share"] * (whole["level"] - own["level"])
    own["level"], own["slope"] = whole["level"], whole["slope"]
    own["level_variance"] = whole["level_variance"]
    own["variance"] = next_variance(own, pool, constants, lifelong)


@kernel
def _forecast(own: Struct, waiting: float) -> float:
    """The mean of the arm's next pull, which follows the open block and the pending pulls."""
    gain = own["level_variance"] / (own["variance"] + own["level_variance"] * own["weight"])
    # A slope is not trusted for more pulls than it was learned from.
    ahead = (own["count"] + waiting) * own["age"] / (own["age"] + waiting)
    level: float = own["level"] + gain * own["errors"] + min(0.0, own["slope"]) * ahead
    return level


@kernel
def expected_reward(own: Struct, pool: Struct, waiting: float) -> float:
    """The forecast in today's market. The arm must have a posterior."""
    mean: float = pool["origin"] + pool["market"] + _forecast(own, waiting)
    return mean


@large_kernel
def _review(arms: Structs, pool: Struct, constants: Struct, now: float) -> None:
    """Renew what the arms share, before each is weighed again."""
    # While t is small, what they share changes faster than √t would follow.
    wait = min(now / 3.0, constants["review"] * math.sqrt(now * pool["arms"]))
    pool["review_at"], pool["new_rise"] = now + max(pool["arms"], wait), 0.0
    pool_noise(arms, pool, constants)
    learn_start(arms, pool, constants)
    best, most_rewards = -math.inf, 1.0
    for own in arms:
        if own["count"] > 0.0 or own["closed_at"] > pool["reviewed_at"]:  # So not a retired one.
            best = max(best, own["level"] if own["variance"] > 0.0 else own["last"])
            most_rewards = max(most_rewards, own["age"])
    pool["best"], pool["most_rewards"], pool["reviewed_at"] = best, most_rewards, now


@dataclass(frozen=True, kw_only=True)
class WearUcb(Policy):
    """An upper bound on each arm's next mean, from a Bayesian model of how arms wear.

    It needs no horizon, curves or σ. It learns each arm's noise, learns from each arm how the
    others are likely to wear, sets aside a market that moves all arms, and keeps looking at arms
    that may have improved. It has no proven bound on regret; `raw-ucb` has.

    >>> import rotting
    >>> result = rotting.simulate("paper-np", [rotting.policies.WearUcb(), "round-robin"], runs=3)
    >>> result.wins("wear-ucb", "round-robin")
    3
    """

    name = "wear-ucb"
    _learns_early = _frees_arms = True
    _memory_version = 3
    _constants: ClassVar[Constants] = Constants()

    def _start(self, arms: int, room: int) -> WearUcbState:
        return WearUcbState(
            constants=self._constants.packed(),
            pool=np.zeros(1, POOL),
            arms=np.zeros(arms, ARM),
            fits=np.zeros((arms, SHAPES), FIT),
            mixtures=np.zeros((arms, COMPONENTS), COMPONENT),
            memberships=np.zeros((arms, CLASSES)),
            all_memberships=np.zeros(CLASSES),
            periods=np.zeros((arms, SCALES, 2), SUMS),
            market_evidence=np.zeros(SCALES),
            history=np.zeros((arms, BINS, 2)),
            ranking=new_ranking(arms),
        )

    def _expected(self, state: WearUcbState, visit: Visit, arms: list[int]) -> list[float]:
        """An arm that has had no reward is taken to be a usual one."""
        pool = state.pool[0]

        def mean(own: Struct) -> float:
            if own["variance"]:
                return float(expected_reward(own, pool, 0.0))
            return float(pool["origin"] + own["last"]) if own["seen"] else math.nan

        means = np.array([mean(state.arms[arm]) for arm in arms])
        if np.isnan(means).any():
            known = [mean(state.arms[arm]) for arm in np.flatnonzero(state.arms["seen"])]
            means = np.nan_to_num(means, nan=float(np.mean(known or 0.0)))
        is_clicks = not pool["real_valued"]
        return list(map(float, means.clip(0, 1) if is_clicks else means))

    def _release(self, state: WearUcbState, arms: list[int]) -> None:
        if known := np.count_nonzero(state.arms["seen"][arms]):
            state.pool["arms"] = max(1, state.pool["arms"][0] - known)
        state.all_memberships[:] = (state.all_memberships - state.memberships[arms].sum(0)).clip(0)

    def _estimate(self, state: WearUcbState, tally: Tally, arm: int) -> ArmEstimate | None:
        pool, own = state.pool[0], state.arms[arm]
        if pool["real_valued"] and not pool["variance"] and own["pairs"] >= NOISELESS_PAIRS:
            last = float(pool["origin"] + own["last"])
            return ArmEstimate(last, last, last, float(own["last"] < own["first"]))
        if own["variance"] == 0.0:
            return None
        mean = expected_reward(own, pool, float(pending(tally, arm)))
        margin = 1.96 * math.sqrt(own["level_variance"] + pool["market_gain"] * own["variance"])
        band = np.array([mean, mean - margin, mean + margin])
        mean, low, high = (band if pool["real_valued"] else band.clip(0, 1)).tolist()
        mixture = state.mixtures[arm]
        chance = chance_of_a_fall(own, mixture, pool["unit"])
        chance *= chance_not_the_market(
            state.history, state.arms, pool, state.market_evidence, mixture, tally.received, arm
        )
        return ArmEstimate(mean, low, high, chance)
