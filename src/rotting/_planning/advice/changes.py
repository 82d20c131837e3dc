"""Which ads to pause and which to replace."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.advice.returns import MULTIPLES, Returns
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings
from rotting._planning.model.kalman import WEAR
from rotting._planning.model.panel import WEEK, Flags
from rotting._planning.model.posterior import Belief, Posterior

SOONEST, LATEST = 3, 4 * WEEK  # Days ahead. A new ad takes some days to make.
# How many times more a new ad must bring than a declining one, and than any other.
WORTH_REPLACING, HOPELESS = 1.1, 3.0
# How many times more the rest of an ad set must bring, and by how many standard errors.
WORTH_PAUSING, SURE = 1.25, 1.64
NEW_AD_DOUBT = 0.4
MOST_PAUSES = 100  # In one ad set and one week.


@dataclass(frozen=True)
class Change:
    arm: int
    alternative: float  # The efficiency of the new ad, or of the ads that take over.
    extra: float  # Units a week, once the change is made.
    days: int | None = None  # Until the ad should be replaced. None for a pause.


def changes(ads: Ads, posterior: Posterior, findings: Findings, returns: Returns) -> list[Change]:
    new = _new_efficiency(ads, posterior, findings, returns)
    replacements = _replacements(posterior, findings, returns, new)
    pauses = _pauses(ads, findings, returns, replacements) if ads.level == "ad" else {}
    return list((replacements | pauses).values())


def _new_efficiency(ads: Ads, posterior: Posterior, findings: Findings, returns: Returns) -> Floats:
    """What a new ad in each ad's place should bring for its cost, over its first four weeks."""
    now = posterior.over(findings.pace, WEEK)
    worn = posterior.state[:, WEAR] * posterior.shape(posterior.panel.shown + findings.pace / 2)
    unworn = Belief(now.mean + worn, now.variance).rate
    fresh = returns.efficiency * unworn / now.rate
    if ads.level == "ad":
        for group in returns.groups:
            # The mean of its ad set's ads, with the account's mean counting as three more.
            known = group.arms & findings.judged
            if known.any():
                capped = np.minimum(fresh, np.quantile(fresh[known], 0.8)) * known
                usual = capped[known].mean()
                near = (ads.by_holder(capped) + 3 * usual) / (ads.by_holder(known) + 3)
                fresh = np.where(group.arms, near[ads.holder], fresh)
    ages = np.outer(np.arange(0.5, LATEST) / WEEK, findings.pace)
    return np.asarray(fresh * np.exp(-posterior.wear.typical * posterior.shape(ages)).mean(axis=0))


def _replacements(
    posterior: Posterior, findings: Findings, returns: Returns, new: Floats
) -> dict[int, Change]:
    """An ad is due once it is clearly behind a new one: sooner if it declines, or wears."""
    days = np.arange(SOONEST, LATEST + 1)
    shown = posterior.panel.shown
    worn = posterior.shape(shown + np.outer(days / WEEK, findings.pace))
    worn -= posterior.shape(shown + findings.pace / 2)
    ahead = returns.efficiency * np.exp(-posterior.state[:, WEAR] * worn)
    margin = np.where(findings.declining, WORTH_REPLACING, HOPELESS)
    margin *= np.exp(np.where(findings.wearing, 0, returns.doubt))
    due = (ahead * margin < new) & findings.judged & findings.running
    extra = np.maximum(new - ahead, 0).mean(axis=0) * returns.cost
    return {
        arm: Change(arm, float(new[arm]), float(extra[arm]), int(days[due[:, arm].argmax()]))
        for arm in np.flatnonzero(due.any(axis=0)).tolist()
    }


def _pauses(
    ads: Ads, findings: Findings, returns: Returns, replacements: dict[int, Change]
) -> dict[int, Change]:
    ad_sets = defaultdict(list)
    for arm in np.argsort(returns.efficiency, kind="stable").tolist():
        if findings.running[arm]:
            ad_sets[ads.holder[arm]].append(arm)
    return {
        change.arm: change
        for arms in ad_sets.values()
        if len(set(returns.group[arms])) == 1
        for change in _pauses_among(np.array(arms), findings.judged[arms], returns, replacements)
    }


def _pauses_among(
    arms: Ints, judged: Flags, returns: Returns, replacements: dict[int, Change]
) -> Iterator[Change]:
    """An ad is paused if the rest of its ad set would surely bring much more with its money.

    `arms` are that ad set's running ads, the dearest first.
    """
    multiple, cost, doubts = np.ones(len(arms)), returns.cost[arms], returns.doubt[arms]
    for at in np.flatnonzero(judged)[:-1][:MOST_PAUSES]:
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
            yield Change(arm, alternative, (alternative - returns.efficiency[arm]) * cost[at])
            multiple = after


def without(paused: Flags, multiple: Floats, cost: Floats) -> Floats:
    """An ad set's multiples of their pace, once the others have taken over a paused ad's spend."""
    left = np.where(paused, 0, multiple)
    return np.asarray(left * (multiple @ cost) / (left @ cost))
