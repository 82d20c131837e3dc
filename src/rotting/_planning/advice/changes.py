"""Which ads to pause and which to replace, and when others will need a successor."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from rotting._curves import Floats, Ints
from rotting._planning.advice.brief import CLEARLY_BETTER, Situation
from rotting._planning.model.kalman import WEAR
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.posterior import Belief
from rotting._planning.model.returns import Returns

SOONEST, LATEST = 3, 4 * WEEK  # Days ahead. A new ad takes some days to make.
_DAYS = np.arange(SOONEST, LATEST + 1)
# How many times more a new ad must bring than a declining one, and than any other.
WORTH_REPLACING, HOPELESS = 1.1, 3.0
# How many times more the rest of an ad set must bring, and by how many standard errors.
WORTH_PAUSING, SURE = 1.25, 1.64
NEW_AD_DOUBT = 0.4
MOST_PAUSES = 100  # In one ad set and one week.
# A successor is wanted at this chance of being needed, or for this share of the spend anyway.
LIKELY_NEEDED, LARGE_SHARE, SMALL_SHARE = 1 / 3, 0.1, 0.02


@dataclass(frozen=True)
class AdChange:
    arm: int
    alternative: float  # The efficiency of the new ad, or of the ads that take over.
    extra: float  # Units a week, once the change is made.
    days: int | None = None  # Until the ad should be replaced. None for a pause.


@dataclass(frozen=True, eq=False)
class AdChanges:
    situation: Situation
    active: Flags  # The running ads that the stop-loss leaves.

    @cached_property
    def by_arm(self) -> dict[int, AdChange]:
        replacements = self._replacements()
        return replacements | self._pauses(replacements)

    def successors(self) -> dict[int, int]:
        """For each ad that may need a new one in its place, within how many days."""
        findings, returns = self.situation.outlook.findings, self.situation.returns
        behind = np.log(self._new / (WORTH_REPLACING * self._ahead))
        is_likely = ndtr(behind / returns.doubt) > LIKELY_NEEDED
        share = divide(returns.cost, self.situation.yardstick(returns.cost))
        wanted = (is_likely.any(axis=0) & (share > SMALL_SHARE)) | (share > LARGE_SHARE)
        days = np.where(is_likely.any(axis=0), _DAYS[is_likely.argmax(axis=0)], LATEST)
        days = np.maximum(days, WEEK + SOONEST)  # No plan before next week's can call for these.
        arms = np.flatnonzero(wanted & findings.wearing & self.active).tolist()
        due = {arm: int(days[arm]) for arm in arms} | {
            arm: change.days for arm, change in self.by_arm.items()
        }
        return {arm: days for arm, days in due.items() if days is not None}

    @cached_property
    def _new(self) -> Floats:
        """What a new ad in each ad's place should bring for its cost, over its first four weeks."""
        outlook, returns = self.situation.outlook, self.situation.returns
        posterior, findings, sets = outlook.posterior, outlook.findings, outlook.ads.sets
        now = outlook.coming
        worn = posterior.state[:, WEAR] * posterior.shape(outlook.panel.shown + findings.pace / 2)
        fresh = returns.efficiency * Belief(now.mean + worn, now.variance).rate / now.rate
        for group in returns.groups:
            # The mean of its ad set's ads, with the account's mean counting as three more.
            known = group.arms & findings.judged & self._is_ad
            if known.any():
                capped = np.minimum(fresh, np.quantile(fresh[known], 0.8)) * known
                near = (sets.total(capped) + 3 * capped[known].mean()) / (sets.total(known) + 3)
                fresh = np.where(group.arms & self._is_ad, near[sets.of], fresh)
        ages = np.outer(np.arange(0.5, LATEST) / WEEK, findings.pace)
        kept = np.exp(-posterior.wear.typical * posterior.shape(ages)).mean(axis=0)
        return np.asarray(fresh * kept)

    @cached_property
    def _is_ad(self) -> Flags:
        return np.array([level == "ad" for level in self.situation.ads.labels["level"]])

    @cached_property
    def _ahead(self) -> Floats:
        """[day, arm]: efficiency as wear goes on."""
        posterior, pace = self.situation.outlook.posterior, self.situation.outlook.findings.pace
        shown = posterior.panel.shown
        worn = posterior.shape(shown + np.outer(_DAYS / WEEK, pace))
        worn -= posterior.shape(shown + pace / 2)
        return np.asarray(
            self.situation.returns.efficiency * np.exp(-posterior.state[:, WEAR] * worn)
        )

    @cached_property
    def _changeable(self) -> Flags:
        outlook = self.situation.outlook
        stays = outlook.part_of_week == 1
        return np.asarray(self.active & outlook.findings.judged & stays & ~self.situation.protected)

    def _replacements(self) -> dict[int, AdChange]:
        """An ad is due once it is clearly behind a new one: sooner if it declines, or wears."""
        findings, returns, new = self.situation.outlook.findings, self.situation.returns, self._new
        margin = np.where(findings.declining, WORTH_REPLACING, HOPELESS)
        for group in self.situation.groups:
            meets_target = returns.efficiency * (self.situation.target_of(group) or 0) >= 1
            # A new ad would not make the orders larger.
            by_value = group.goal == "revenue" != self.situation.brief.goal
            margin[group.arms & (meets_target | by_value) & ~findings.declining] = np.inf
        margin *= np.exp(np.where(findings.wearing, 0, returns.doubt))
        due = (self._ahead * margin < new) & self._changeable
        extra = np.maximum(new - self._ahead, 0).mean(axis=0) * returns.cost
        return {
            arm: AdChange(arm, float(new[arm]), float(extra[arm]), int(_DAYS[due[:, arm].argmax()]))
            for arm in np.flatnonzero(due.any(axis=0)).tolist()
        }

    def _pauses(self, replacements: dict[int, AdChange]) -> dict[int, AdChange]:
        returns, ad_sets = self.situation.returns, defaultdict(list)
        for arm in np.argsort(returns.efficiency, kind="stable").tolist():
            if self.active[arm] and self._is_ad[arm]:
                ad_sets[self.situation.ads.sets.of[arm]].append(arm)
        return {
            change.arm: change
            for arms in ad_sets.values()
            if len(set(returns.group[arms])) == 1 and not self.situation.untracked[arms].any()
            for change in _pauses_among(
                np.array(arms), self._pausable(np.array(arms)), returns, replacements
            )
        }

    def _pausable(self, arms: Ints) -> Ints:
        """Places among an ad set's ads, the dearest first. Its best judged ad always stays."""
        places = np.flatnonzero(self.situation.outlook.findings.judged[arms])[:-1]
        revenue, cost = (each[arms] for each in self.situation.sales)
        of_the_rest = divide(revenue.sum() - revenue, cost.sum() - cost)
        may_go = self._changeable[arms] & (divide(revenue, cost) <= CLEARLY_BETTER * of_the_rest)
        return places[may_go[places]][:MOST_PAUSES]


def _pauses_among(
    arms: Ints, places: Ints, returns: Returns, replacements: dict[int, AdChange]
) -> Iterator[AdChange]:
    """An ad is paused if the rest of its ad set would surely bring much more with its money.

    `arms` are that ad set's running ads, the dearest first.
    """
    multiple, cost, doubts = np.ones(len(arms)), returns.cost[arms], returns.doubt[arms]
    for at in places:
        arm = int(arms[at])
        after = without(arms == arm, multiple, cost)
        added = returns.units(after, arms) - returns.units(multiple, arms)
        lost, added[at] = -added[at], 0
        if after.max() > MULTIPLES[-1] or added.sum() <= WORTH_PAUSING * lost:
            continue
        doubt = np.hypot(doubts[at], np.linalg.norm(added * doubts) / added.sum())
        alternative = float(added.sum() / (cost[at] * multiple[at]))
        new_is_better = arm in replacements and replacements[arm].alternative > alternative
        if np.log(added.sum() / lost) > SURE * doubt and not new_is_better:
            yield AdChange(arm, alternative, (alternative - returns.efficiency[arm]) * cost[at])
            multiple = after


def without(paused: Flags, multiple: Floats, cost: Floats) -> Floats:
    """An ad set's multiples of their pace, once the others have taken over a paused ad's spend."""
    left = np.where(paused, 0, multiple)
    return divide(left * (multiple @ cost), left @ cost)
