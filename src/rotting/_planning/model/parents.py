"""What ads have in common: an ad set, a budget, a creative."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.model.panel import WEEK, Flags
from rotting._planning.results import BudgetForm, Level

Labels = dict[str, list[Any]]

LEAST_SWING = 0.05  # Of a campaign's day, that its ad sets trade among them.
STEADY = 0.4  # The change in their sum, over what it would be if each had its own budget.
LEAST_CHANGES = 8  # From one day to the next.
NEAR_BUDGET = 0.15
# What a platform adds to the name of an ad that is duplicated.
_COPY = re.compile(
    r"(?i)(?:\s*[-–—_]\s*(?:copy|kopie|copia|cópia|copie|コピー|사본|副本|複本)(?: ?\d+)?)+$"
)


@dataclass(frozen=True, eq=False)
class Parents:
    """Ad sets, campaigns or creatives. One that the export does not name has the name None."""

    of: Ints  # For each arm.
    names: list[str | None]
    levels: list[Level]

    def total(self, values: Any) -> Floats:
        return np.bincount(self.of, values, len(self.names)).astype(float)

    @property
    def named(self) -> Flags:
        return np.array([name is not None for name in self.names])

    @property
    def first_arms(self) -> Ints:
        return np.unique(self.of, return_index=True)[1]


@dataclass(frozen=True, eq=False)
class Holders(Parents):
    forms: list[BudgetForm]
    inferred: Flags  # Only the spend shows that its ad sets or campaigns have one budget.
    unshared: Parents  # The same, but with the campaigns of a shared budget apart.


class _Place(NamedTuple):
    account: tuple[str | None, str | None]  # The platform and the currency.
    campaign: str | None  # Of an ad set.
    level: Level
    name: str | None


def ad_sets(names: list[str], labels: Labels) -> Parents:
    return _parents(_places(names, labels, [False] * len(names)))


def creatives(labels: Labels) -> Parents:
    """Ads of one name are one creative, but for the mark of a copy."""
    names = [_COPY.sub("", name[:500]) or name for name in labels["name"]]
    keys = [
        (account, name.casefold() if level == "ad" else arm)
        for arm, (account, name, level) in enumerate(
            zip(_accounts(labels), names, labels["level"], strict=True)
        )
    ]
    of = _numbered(keys)
    first = np.unique(of, return_index=True)[1]
    return Parents(of, [names[arm] for arm in first], [labels["level"][arm] for arm in first])


def budget_holders(
    names: list[str], labels: Labels, arm: Ints, day: Ints, figures: dict[str, Floats]
) -> Holders:
    """Where the export says that a budget is, or else where its spend shows it to be."""
    ago = day.max() - day
    lately = (ago > 0) & (ago <= 4 * WEEK)  # The last day may be unfinished.

    def by_day(of: Ints, figure: str, combine: np.ufunc = np.add) -> Floats:
        table = np.zeros((of.max() + 1, 4 * WEEK))
        if figure in figures:
            combine.at(table, (of[arm[lately]], ago[lately] - 1), figures[figure][lately])
        return table

    sets = ad_sets(names, labels).of
    campaigns = _parents(_places(names, labels, [True] * len(names)))
    said = {
        level: campaigns.total([each == level for each in labels["budget_level"]]) > 0
        for level in ("campaign", "ad_set")
    }
    spend, trading = by_day(sets, "spend"), np.zeros_like(campaigns.named)
    for at in np.flatnonzero(campaigns.named & ~said["campaign"] & ~said["ad_set"]):
        trading[at] = _trade_one_budget(spend[np.unique(sets[campaigns.of == at])])
    places = _places(names, labels, (said["campaign"] | trading)[campaigns.of].tolist())

    unshared = _parents(places)
    shared = _named_shared_budgets(places, labels["shared_budget"])
    pools = _unnamed_shared_budgets(
        [places[each] for each in unshared.first_arms],
        by_day(unshared.of, "spend")[:, :WEEK],
        by_day(unshared.of, "daily_budget", np.maximum)[:, 0],
    )
    inferred = trading[campaigns.of]
    for ad, place in enumerate(places):
        if shared[ad]:
            places[ad] = _Place(place.account, "shared", "campaign", shared[ad])
        elif pool := pools.get(int(unshared.of[ad])):
            places[ad], inferred[ad] = _Place(place.account, pool, "campaign", None), True
    holders = _parents(places)

    def form(first: int) -> BudgetForm:
        if shared[first]:
            return "shared"
        if places[first].level == "campaign" and labels["budget_level"][first] == "ad_set":
            return "ad_sets"
        return "lifetime" if labels["budget_period"][first] == "lifetime" else "daily"

    forms = [form(first) for first in holders.first_arms.tolist()]
    return Holders(
        holders.of, holders.names, holders.levels, forms, holders.total(inferred) > 0, unshared
    )


def _trade_one_budget(spend: Floats) -> bool:
    """Whether these ad sets' spend, [ad set, day], swings while its sum holds steady."""
    together = (spend > 0).sum(axis=0) > 1
    changes = np.diff(spend, axis=1)[:, together[1:] & together[:-1]]
    if changes.shape[1] < LEAST_CHANGES:
        return False
    apart = np.median(np.linalg.norm(changes, axis=0))
    swings = apart > LEAST_SWING * np.median(spend.sum(axis=0)[together])
    return bool(swings and np.abs(changes.sum(axis=0)).mean() < STEADY * apart)


def _named_shared_budgets(places: list[_Place], budgets: list[str | None]) -> list[str | None]:
    """An API names every budget, also one that a single campaign has."""
    users = Counter((place.account, name) for place, name in set(zip(places, budgets, strict=True)))
    return [
        name if users[place.account, name] > 1 else None
        for place, name in zip(places, budgets, strict=True)
    ]


def _unnamed_shared_budgets(places: list[_Place], spend: Floats, budgets: Floats) -> dict[int, str]:
    """Campaigns that show the same budget, and day after day spend it between them."""
    alike = defaultdict(list)
    for at, place in enumerate(places):
        if place.level == "campaign" and budgets[at] and spend[at].any():
            alike[place.account, budgets[at]].append(at)
    return {
        at: f"shared {budget}"
        for (_, budget), each in alike.items()
        if (np.abs(spend[each].sum(axis=0) / budget - 1) < NEAR_BUDGET).sum() >= WEEK - 1
        and spend[each].mean(axis=1).max() < (1 - NEAR_BUDGET) * budget
        for at in each
    }


def _accounts(labels: Labels) -> list[tuple[str | None, str | None]]:
    return list(zip(labels["ad_platform"], labels["currency"], strict=True))


def _places(names: list[str], labels: Labels, by_campaign: list[bool]) -> list[_Place]:
    def place(arm: int, account: tuple[str | None, str | None]) -> _Place:
        campaign, ad_set, level = (labels[name][arm] for name in ("campaign", "ad_set", "level"))
        if level == "campaign":
            return _Place(account, None, "campaign", names[arm])
        ad_set = names[arm] if level == "ad_set" else ad_set
        if by_campaign[arm] or not ad_set:
            return _Place(account, None, "campaign", campaign)
        return _Place(account, campaign, "ad_set", ad_set)

    return [place(arm, account) for arm, account in enumerate(_accounts(labels))]


def _numbered(keys: Sequence[Hashable]) -> Ints:
    numbers = {each: number for number, each in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[each] for each in keys])


def _parents(places: list[_Place]) -> Parents:
    """An ad set goes by its own name, and by its campaign's too where another has that name."""
    distinct = list(dict.fromkeys(places))
    uses = Counter(place.name for place in distinct)
    shown = [
        f"{name} ({within})"
        if name and uses[name] > 1 and (within := campaign or account[0] or account[1])
        else name
        for account, campaign, _, name in distinct
    ]
    return Parents(_numbered(places), shown, [place.level for place in distinct])
