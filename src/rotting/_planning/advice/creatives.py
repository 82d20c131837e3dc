"""A verdict on each creative, over all the ad sets that it runs in, and on each tag in names."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.advice.brief import Situation
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import roughly
from rotting._planning.model.leads import WINDOW, leads
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.posterior import Z80
from rotting._planning.model.returns import Group
from rotting._planning.results import Creative, Estimate, Standing
from rotting._words import counted

SURE = 1.96  # Standard errors, for a winner or a loser,
OF_SEVERAL = 1.64  # and for an average of several ads, which would be wrong about them all.
AVERAGE = np.log(1.5)  # A creative is average once its likely range is within this of no lead.
SPREAD = 0.2  # Of the log leads to expect.
MOST_TAGS = 20
_NO_TAG = {"ad", "ads", "the", "and", "for", "of", "to", "in", "on", "with", "copy"}


def creatives(situation: Situation) -> Iterator[Creative]:
    parents = situation.ads.creatives
    for group, arms in _comparable(situation):
        members: dict[int, list[int]] = defaultdict(list)
        for arm in np.flatnonzero(arms).tolist():
            members[parents.of[arm]].append(arm)
        named = {str(parents.names[at]): own for at, own in members.items()}
        yield from _verdicts(situation, group, arms, named)


def tags(situation: Situation) -> Iterator[Creative]:
    """A tag is a word that several creatives have in their names, though not all."""
    parents = situation.ads.creatives
    for group, arms in _comparable(situation):
        members, spelled = defaultdict(list), dict[str, str]()
        for arm in np.flatnonzero(arms).tolist():
            words = re.findall(r"[^\W_]+", str(parents.names[parents.of[arm]])[:200])
            for word in {each.casefold(): each for each in words}.values():
                if word[1:] and not word.isdigit() and word.casefold() not in _NO_TAG:
                    members[spelled.setdefault(word.casefold(), word)].append(arm)
        shared = {
            tag: own
            for tag, own in members.items()
            if len(set(parents.of[own])) > 1 and len(own) < arms.sum()
        }
        yield from _verdicts(situation, group, arms, shared)[:MOST_TAGS]


def _comparable(situation: Situation) -> Iterator[tuple[Group, Flags]]:
    """Each kind's ads that ran in the last four weeks, with their results counted."""
    ads = situation.ads
    ran = ads.total("impressions", _lately(situation)) > 0
    is_ad = np.array([level == "ad" for level in ads.labels["level"]])
    for group in situation.groups:
        arms = group.arms & situation.chosen & ~situation.untracked & ran & is_ad
        if len(set(ads.creatives.of[arms])) > 1:
            yield group, arms


def _lately(situation: Situation) -> Flags:
    return situation.ads.day >= situation.outlook.panel.days - WINDOW


def _verdicts(
    situation: Situation, group: Group, arms: Flags, named: dict[str, list[int]]
) -> list[Creative]:
    outlook, ads, lately = situation.outlook, situation.ads, _lately(situation)
    named = {name: own for name, own in named.items() if situation.running[own].any()}
    if not named:
        return []
    members = [np.array(own) for own in named.values()]
    by_clicks = group.goal == "clicks"
    counts = ads.figures["successes"] if by_clicks else ads.outcomes
    reported = np.ones(len(counts)) if by_clicks else outlook.reported
    found = leads(outlook, arms, counts, reported, members)
    cost, revenue = outlook.by_arm(outlook.cost * lately), ads.total("revenue", lately)
    unit_cost = float(divide(cost @ arms, outlook.by_arm(counts * lately) @ arms))
    first_day = outlook.panel.at_first_row(outlook.panel.day)
    unit = group.unit if by_clicks else group.kind.name

    def verdict(at: int, name: str, own: Ints) -> Creative:
        worth, unsure = (
            _order_value(situation, arms, own, cost) if group.goal == "revenue" else (0, 0)
        )
        lead, rest = found.log_lead[at] + worth, found.other_variance[at] + unsure
        error, seen, spend = np.sqrt(found.own_variance[at] + rest), found.seen[at], cost[own].sum()
        margin = OF_SEVERAL if len(own) > 1 else Z80
        standing: Standing = "average" if abs(lead) + margin * error < AVERAGE else "too_early"
        if abs(lead) > SURE * error and found.expected[at]:
            standing = "winner" if lead > 0 else "loser"
        age = outlook.panel.days - first_day[own].min()
        needed, standing = None, standing if age >= WEEK else "too_early"
        if standing == "too_early" and unit_cost:
            # Enough to bear out the lead that it shows, or else to show that it has none.
            likely = abs(lead) * SPREAD**2 / (SPREAD**2 + error**2)
            wanted = max(abs(lead) / SURE, (AVERAGE - likely) / margin) ** 2
            more = 1 / max(wanted - rest, wanted / 2) - 1 / found.own_variance[at]
            needed = float(
                roughly(max(max(more, 1) * unit_cost, spend * (WEEK / age - 1))).replace(",", "")
            )
        estimate = Estimate(*np.exp(lead + Z80 * error * np.array([0, -1, 1])).tolist())
        has_spend = outlook.has_spend and spend > 0
        return Creative(
            name=name,
            unit=unit,
            platform=group.kind.platform,
            currency=situation.currency,
            arm_ids=tuple(ads.labels["id"][arm] for arm in own),
            is_new=bool(first_day[own].min() >= max(outlook.panel.days - WINDOW, 1)),
            spend=round(float(spend), 2) if outlook.has_spend else None,
            results=round(float(seen), 6),
            cost_per_result=float(spend / seen) if has_spend and seen else None,
            roas=float(revenue[own].sum() / spend) if has_spend and revenue[arms].any() else None,
            lead=None if standing == "too_early" else estimate,
            verdict=standing,
            spend_needed=needed,
            text=_text(situation, standing, estimate.value, needed),
        )

    order = np.argsort([-cost[own].sum() for own in members], kind="stable").tolist()
    names = list(named)
    return [verdict(at, names[at], members[at]) for at in order]


def _order_value(situation: Situation, arms: Flags, own: Ints, cost: Floats) -> tuple[float, float]:
    """The log of these ads' order value over the others', and its variance."""
    value, variance = situation.outlook.order_value
    others = arms.copy()
    others[own] = False
    mine, theirs = (divide(value[at] @ cost[at], cost[at].sum(), 1.0) for at in (own, others))
    unsure = divide(variance[own] @ cost[own] ** 2, cost[own].sum() ** 2)
    return float(np.log(divide(mine, theirs, 1.0) or 1)), float(unsure)


def _text(situation: Situation, standing: Standing, lead: float, needed: float | None) -> str:
    if standing == "average":
        return "It is about average."
    if standing != "too_early":
        return (
            f"It is a {standing}, and brings about {abs(lead - 1):.0%} "
            f"{'more' if lead > 1 else 'less'} for the money than the others."
        )
    if needed is None:
        return "It cannot be judged yet."
    if situation.outlook.has_spend:
        return f"It needs about {Wording(situation).budget(needed)} more spend."
    return f"It needs about {counted(needed, 'more impression')}."
