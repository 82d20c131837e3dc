"""The stop-loss: what has spent much for nothing is paused, however young it is."""

from dataclasses import dataclass

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.advice.brief import Situation
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.parents import Parents
from rotting._planning.model.returns import Group
from rotting._planning.results import Level

WINDOW = 4 * WEEK
ENOUGH_TO_COMPARE = 5  # Results of the others, for there to be a usual cost.
# Spend without a result, in costs of one: the usual cost, the target, and either if it once sold.
USUAL_COSTS, TARGETS, AFTER_RESULTS = 4, 3, 12
OWN_COSTS = 6  # If it once sold, its own cost too: a dear ad has dry days by chance.
BY_NOW = 0.6  # The part of that many results that must be due by now, when they come late.


@dataclass(frozen=True, eq=False)
class Stop:
    arms: Ints  # The running ads that it pauses.
    level: Level
    name: str
    spent: float = 0.0  # Without a result. 0 where it is paused only to keep within a budget.
    days: int = 0  # In which it spent that.
    usual: float = 0.0  # The cost of a result that it is held to.
    by_target: bool = False


def stops(situation: Situation) -> list[Stop]:
    """Each at the highest level that has failed as a whole."""
    ads, found = situation.ads, list[Stop]()
    if not situation.outlook.has_spend or situation.brief.goal == "clicks":
        return found
    left = situation.running & ~situation.untracked
    for parents in (ads.holders.unshared, ads.sets, ads.each):
        for group in situation.groups:
            for stop in _among(situation, group, parents, left):
                found.append(stop)
                left[stop.arms] = False
    return found


def _among(situation: Situation, group: Group, parents: Parents, left: Flags) -> list[Stop]:
    ads, outlook = situation.ads, situation.outlook
    days, owner = outlook.panel.days, parents.of[ads.arm]
    rows = group.arms[ads.arm] & (ads.day >= days - WINDOW)
    spend, results = ads.figures["spend"] * rows, ads.outcomes * rows

    def total(values: Floats) -> Floats:
        return np.bincount(owner, values, len(parents.names)).astype(float)

    last_result = np.full(len(parents.names), -1)
    np.maximum.at(last_result, owner[ads.outcomes > 0], ads.day[ads.outcomes > 0])
    since = spend * (ads.day > last_result[owner])
    spent, due = total(since), total(since * outlook.reported)

    # What has no results at all would make the usual cost look higher than it is.
    selling = total(spend * outlook.reported) * (total(results) > 0)
    others = results.sum() - total(results)
    usual = divide(selling.sum() - selling, others * (others >= ENOUGH_TO_COMPARE), np.inf)
    target = situation.target_of(group) if group.goal != "clicks" else None
    value, usual_value = _order_values(situation, group, parents)
    if target:
        usual = target * (value if group.goal == "revenue" else np.ones_like(value))
    else:  # What sells dearer things may pay more for a sale.
        usual = usual * np.maximum(divide(value, usual_value), 1)
    limit = np.where(last_result >= 0, AFTER_RESULTS, TARGETS if target else USUAL_COSTS) * usual
    own = divide(total(ads.figures["spend"] - since), total(ads.outcomes))
    limit = np.maximum(limit, OWN_COSTS * own)
    failing = (spent >= limit) & (due >= BY_NOW * limit) & (usual > 0)
    spared = (left & ~group.arms) | (situation.running & situation.untracked)
    failing &= (parents.total(left & group.arms) > 0) & (parents.total(spared) == 0)
    return [
        Stop(
            arms=np.flatnonzero(left & (parents.of == at)),
            level=parents.levels[at],
            name=name,
            spent=float(spent[at]),
            days=int(days - ads.day[(owner == at) & (since > 0)].min()),
            usual=float(usual[at]),
            by_target=bool(target),
        )
        for at in np.flatnonzero(failing)
        if (name := parents.names[at])
    ]


def _order_values(situation: Situation, group: Group, parents: Parents) -> tuple[Floats, Floats]:
    """The revenue of one result, for each parent and for the group. 0 without revenue."""
    revenue = parents.total(situation.ads.total("revenue") * group.arms)
    results = parents.total(situation.outlook.by_arm(situation.ads.outcomes) * group.arms)
    usual = divide(revenue.sum(), results.sum())
    return divide(revenue, results, usual), usual
