"""What each ad should bring next week for its money.

Clicks show how an ad is changing. Where the history has results, each ad's results for a click
turn that into what is being bought. Without spend, an impression is the unit of cost.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.model.kinds import Kind
from rotting._planning.model.outlook import MULTIPLES, Outlook
from rotting._planning.model.panel import Flags, divide
from rotting._planning.model.regressors import QUIET
from rotting._planning.reading import LEAST_RESULTS
from rotting._planning.results import Goal

VALUES_DIFFER = 0.2  # The spread of ads' log order values, past which a cost per result misleads.


@dataclass(frozen=True, eq=False)
class Group:
    """Ads of one kind, and what they are judged by."""

    kind: Kind
    goal: Goal
    unit: str

    @property
    def arms(self) -> Flags:
        return self.kind.arms


@dataclass(frozen=True, eq=False, kw_only=True)
class Returns:
    groups: list[Group]
    group: Ints  # The rest is for each arm.
    cost: Floats  # Of a week at its present pace.
    efficiency: Floats  # Units for each unit of cost, next week at its present pace.
    doubt: Floats  # The standard deviation of the log of next week's units.
    volume_doubt: Floats  # And of their change with the log of its volume.
    table: Floats  # [multiple, arm]: units next week.

    @classmethod
    def of(
        cls, outlook: Outlook, goal: Goal, *, insist: bool = False, by_value: bool = False
    ) -> Self:
        """Kinds with few results are judged by clicks, unless the user insists.

        With `by_value`, those whose orders differ much in value are judged by revenue.
        """
        ads = outlook.ads
        per_cost = outlook.rate / outlook.price
        efficiency, variance = per_cost.copy(), outlook.coming.variance.copy()
        saturation = np.zeros(len(ads.names))
        counts = outlook.by_arm(ads.outcomes)
        revenue, groups = ads.total("revenue"), []
        # Results that are counted in two ways are no fewer for that.
        in_all: Counter[tuple[str, str | None]] = Counter()
        for kind in outlook.kinds:
            in_all[kind.name, kind.platform] += counts[kind.arms].sum()
        for kind in outlook.kinds:
            at = kind.arms
            is_short = in_all[kind.name, kind.platform] < (1 if insist else LEAST_RESULTS)
            if (goal == "clicks" or is_short) and ads.has_clicks[at].any():
                name = ads.labels["success_name"][at.argmax()] or ads.success_name
                groups.append(Group(kind, "clicks", name))
                continue
            efficiency[at], variance[at] = outlook.yields.mean[at], outlook.yields.variance[at]
            saturation[at] = outlook.yields.saturation[at]
            if revenue[at].any() and (
                goal == "revenue" or (by_value and _values_differ(outlook, at))
            ):
                value, value_variance = outlook.order_value
                efficiency[at] *= value[at]
                variance[at] += value_variance[at]
                groups.append(Group(kind, "revenue", "revenue"))
            else:
                groups.append(Group(kind, "results", kind.name))
        per_click = efficiency * outlook.price / outlook.coming.rate
        per_click = per_click * ((MULTIPLES[:, None] + QUIET) / (1 + QUIET)) ** -saturation
        return cls(
            groups=groups,
            group=np.argmax([each.arms for each in groups], axis=0),
            cost=outlook.week_cost,
            efficiency=efficiency,
            doubt=np.sqrt(variance),
            volume_doubt=outlook.volume_doubt,
            table=outlook.clicks_by_volume * per_click * ~outlook.unbilled,
        )

    def only(self, arms: Flags) -> Self:
        return replace(self, cost=self.cost * arms, table=self.table * arms)

    def units(self, multiple: Any = 1.0, arms: Ints | None = None) -> Floats:
        """Each ad's, or these ads', units next week, at that multiple of its pace."""
        arms = np.arange(len(self.cost)) if arms is None else arms
        place = np.broadcast_to(multiple / MULTIPLES[1], arms.shape)
        below = np.minimum(place.astype(int), len(MULTIPLES) - 2)
        low, high = self.table[below, arms], self.table[below + 1, arms]
        return np.asarray(low + (place - below) * (high - low))

    @cached_property
    def unit_cost(self) -> Floats:
        """For each ad, what a unit costs in its whole group."""
        cost, units = (np.bincount(self.group, each) for each in (self.cost, self.units()))
        return divide(cost, units)[self.group]


def _values_differ(outlook: Outlook, arms: Flags) -> bool:
    value, weights = outlook.order_value[0], outlook.week_cost
    arms = arms & (value > 0) & (weights > 0)
    if not arms.any():
        return False
    return bool(np.cov(np.log(value[arms]), aweights=weights[arms], ddof=0) > VALUES_DIFFER**2)
