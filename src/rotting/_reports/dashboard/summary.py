"""How a bandit's arms stand now, which their lifetime totals would hide."""

from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rotting._live import ArmStatus, History, Lift, Status

# A share or a mean of fewer decisions is mostly noise.
_FEWEST_FOR_A_SHARE = 200
_FEWEST_FOR_A_MEAN = 20
_FEWEST_CLICKS_FOR_A_MEAN = 10
# To show a fall by half, an arm needs the pulls of about so many such means.
_MEANS_FOR_A_FALL = 6
_PROBABLE_WEAR = 0.75


class Facts(NamedTuple):
    """What is read from one bandit, in one transaction."""

    status: Status
    history: History
    lift: Lift | None  # None without a holdout.


@dataclass(frozen=True)
class Standing:
    arm: ArmStatus
    place: int  # In the order of creation, which never changes.
    share: float  # Of the latest decisions.
    reward: float | None  # What the policy says it earns, or else the mean of the latest rewards.

    @property
    def is_wearing(self) -> bool:
        return self.arm.state != "retired" and bool(self.arm.estimate and self.arm.estimate.wearing)

    @property
    def is_probably_wearing(self) -> bool:
        chance = self.arm.estimate.chance_of_wear if self.arm.estimate else 0.0
        return self.arm.state != "retired" and chance >= _PROBABLE_WEAR and not self.is_wearing

    @property
    def is_waiting(self) -> bool:
        """Most of its decisions have yet to teach."""
        return self.arm.state == "active" and self.arm.pending > self.arm.pulls / 2

    @property
    def is_tiring(self) -> bool:
        return self.arm.state != "retired" and bool(self.arm.fatigue and self.arm.fatigue.tiring)


@dataclass(frozen=True)
class Summary:
    standings: list[Standing]  # The largest share first.
    latest_decisions: int
    has_estimates: bool
    winner: Standing | None
    rivals: int  # Active arms that may yet be as good as the winner.
    is_personal: bool  # The policy suits the arm to the visit, so each arm meets other people.
    is_early: bool  # No arm has had the pulls to show wear.
    tiring_features: list[str]

    @property
    def wearing(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_wearing]

    @property
    def probably_wearing(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_probably_wearing]

    @property
    def waiting(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_waiting]

    @property
    def tiring(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.is_tiring]


def summarise(facts: Facts) -> Summary:
    arms, history = facts.status.arms, facts.history
    latest = _latest_decisions(history)
    total = sum(latest.values())
    has_estimates = any(arm.estimate for arm in arms)
    fewest = pulls_for_a_mean(facts.status)

    def reward(arm: ArmStatus) -> float | None:
        if history.earning:
            return history.earning.get(arm.name)
        if has_estimates:
            return arm.estimate.mean if arm.estimate else None
        return _latest_mean(arm, history, fewest)

    standings = [
        Standing(arm, place, latest.get(arm.name, 0) / max(total, 1), reward(arm))
        for place, arm in enumerate(arms)
    ]
    standings.sort(key=lambda each: (-each.share, each.arm.state == "retired", -each.arm.pulls))
    active = [each for each in standings if each.arm.state == "active"]
    known = [each for each in active if each.reward is not None]
    winner, rivals = None, 0
    if any(each.reward for each in known) and history.earning:
        winner = _earns_most_in_all(known)
    elif any(each.reward for each in known):
        winner = max(known, key=_at_least)
        rivals = sum(
            each.arm.estimate is None or each.arm.estimate.high >= _at_least(winner)
            for each in active
            if each is not winner
        )
    learned = [stretches[-1].last_pull for stretches in history.rewards.values() if stretches]
    has_paid = any(arm.reward_sum for arm in arms)
    is_early = not has_paid or max(learned, default=0) < _MEANS_FOR_A_FALL * fewest
    tiring = [name for name, wear in (facts.status.tire_of or {}).items() if wear.tiring]
    return Summary(
        standings, total, has_estimates, winner, rivals, bool(history.earning), is_early, tiring
    )


def _earns_most_in_all(known: list[Standing]) -> Standing:
    """An arm may pay well for a pull only because it is kept for the few whom it suits."""
    floor = min(0.0, *(each.reward or 0.0 for each in known))
    return max(known, key=lambda each: each.share * ((each.reward or 0.0) - floor))


def _at_least(standing: Standing) -> float:
    """By its band's low end, so that an arm does not win by being hardly tried."""
    return standing.arm.estimate.low if standing.arm.estimate else standing.reward or 0.0


def _latest_decisions(history: History) -> dict[str, int]:
    if sum(history.latest.values()) >= _FEWEST_FOR_A_SHARE or not history.times:
        return history.latest
    # After a migration, or many cancellations: as few of the last stretches as give a share.
    backwards = np.sum(list(history.decisions.values()), axis=0)[::-1].cumsum()
    stretches = int(np.searchsorted(backwards, _FEWEST_FOR_A_SHARE)) + 1
    return {arm: sum(counts[-stretches:]) for arm, counts in history.decisions.items()}


def pulls_for_a_mean(status: Status) -> int:
    """Rare clicks take many pulls to show a rate."""
    clicks, pulls = sum(a.reward_sum for a in status.arms), sum(a.pulls for a in status.arms)
    if clicks > 0 and all(arm.reward_sum.is_integer() for arm in status.arms):
        return max(_FEWEST_FOR_A_MEAN, int(_FEWEST_CLICKS_FOR_A_MEAN * pulls / clicks))
    return _FEWEST_FOR_A_MEAN


def _latest_mean(arm: ArmStatus, history: History, fewest: int) -> float | None:
    """Of the last quarter of the arm's rewards, or of more where those are too few."""
    stretches = history.rewards.get(arm.name, [])[::-1]
    sizes = [stretch.last_pull - stretch.first_pull + 1 for stretch in stretches]
    sums = accumulate(size * stretch.mean for size, stretch in zip(sizes, stretches, strict=True))
    enough = max(fewest, sum(sizes) / 4)
    pooled = zip(sums, accumulate(sizes), strict=True)
    return next((total / pulls for total, pulls in pooled if pulls >= enough), None)
