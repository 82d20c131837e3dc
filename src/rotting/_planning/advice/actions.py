"""The few changes and budget moves that together add most, and what they should add."""

import math
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.changes import NEW_AD_DOUBT, Change, without
from rotting._planning.advice.returns import Returns
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings
from rotting._planning.model.panel import WEEK, Flags, divide

MOST_ACTIONS = 5
LARGEST_MOVE = 0.2  # Platforms start learning afresh after a larger one.
SMALLEST_MOVE = 0.03
SMALLEST_BUDGET = 0.5  # A day. A move of a smaller one is lost in rounding.
WORTH_MOVING = 0.1  # The lead, or lag, in log efficiency that a budget needs over the others.
WORTH_DOING = 0.002  # The part of the week's cost that a change must save to lead the plan.


class Move(NamedTuple):
    holder: int
    share: float  # Of its budget, to add or take away.
    efficiency: float
    others: float  # The efficiency of the other budgets of its group.
    worth: float


@dataclass(frozen=True, eq=False)
class Week:
    """The coming week with some changes made."""

    ads: Ads
    findings: Findings
    returns: Returns
    budgets: Floats  # What each ad set or campaign spent last week.
    changes: tuple[Change, ...] = ()
    moves: tuple[Move, ...] = ()

    def multiples(self) -> Floats:
        multiple = np.ones(len(self.ads.names))
        for change in self.changes:
            if change.days is None:
                same = np.flatnonzero(self.ads.holder == self.ads.holder[change.arm])
                multiple[same] = without(
                    same == change.arm, multiple[same], self.returns.cost[same]
                )
        for move in self.moves:
            multiple[self.ads.holder == move.holder] *= 1 + move.share
        return multiple

    def units(self, scale: float = 1.0) -> tuple[Floats, Floats]:
        """In each ad's place, the units from that ad and from a new one that replaces it."""
        multiple = scale * self.multiples()
        old, new = self.returns.units(multiple), np.zeros_like(multiple)
        for change in self.changes:
            if change.days is not None and change.days < WEEK:
                arm, part = change.arm, 1 - change.days / WEEK
                old[arm] *= 1 - part
                new[arm] = part * change.alternative * self.returns.cost[arm] * multiple[arm]
        return old, new

    def gain(self, arms: Flags) -> tuple[float, float]:
        """The units that the changes add among these ads, and the standard deviation of that."""
        old, new = self.units()
        multiple = self.multiples()
        # The effect of volume is mostly the account's, so its errors add up.
        crowded = (old + new) * np.log(multiple + (multiple == 0)) * self.returns.volume_doubt
        old -= self.returns.units()
        errors = np.hypot(old * self.returns.doubt, new * NEW_AD_DOUBT)
        return float((old + new)[arms].sum()), math.hypot(*errors[arms], crowded[arms].sum())


def worth(change: Change, returns: Returns) -> float:
    """A change's units at its group's cost for one, so that kinds of result can share a list."""
    return float(change.extra * returns.unit_cost[change.arm])


def choose(unchanged: Week, changes: list[Change], scale: float) -> Week:
    """The best week within the limit on actions, whose spend is nearest `scale` times the last."""
    returns = unchanged.returns
    total = returns.cost.sum()
    worths = {change: worth(change, returns) for change in changes}
    ranked = sorted(changes, key=lambda change: -worths[change])
    ranked = [change for change in ranked[:MOST_ACTIONS] if worths[change] > WORTH_DOING * total]
    groups = sorted(returns.groups, key=lambda group: -returns.cost[group.arms].sum())
    weeks = []
    for count in range(len(ranked) + 1):
        week = replace(unchanged, changes=tuple(ranked[:count]))
        moves: list[Move] = []
        for group in groups if returns.has_spend else ():
            moves += _moves(week, group.arms, scale, MOST_ACTIONS - count - len(moves))
        week = replace(week, moves=tuple(moves))
        missed = abs(week.multiples() @ returns.cost - scale * total)
        value = sum(worths[change] for change in week.changes) + sum(move.worth for move in moves)
        weeks.append((value - missed, week))
    return max(weeks, key=lambda each: each[0])[1]


def _moves(week: Week, arms: Flags, scale: float, most: int) -> list[Move]:
    """At most `most` budgets to move among these ads', from the dear to the cheap."""
    ads, returns = week.ads, week.returns
    cost = ads.by_holder(returns.cost)
    inside = np.isclose(ads.by_holder(returns.cost * arms), cost) & (cost > 0)
    inside &= week.budgets >= WEEK * SMALLEST_BUDGET
    inside &= [name is not None for name in ads.holder_names]
    if not inside.any():
        return []
    wanted = (scale - 1) * cost[inside].sum()
    old, new = week.units()
    units = ads.by_holder(old + new)
    efficiency = divide(units, cost, 1.0)
    errors = ads.by_holder((old * returns.doubt) ** 2 + (new * NEW_AD_DOUBT) ** 2)
    rest = units[inside].sum() - units
    others = np.where(inside, divide(rest, cost[inside].sum() - cost, efficiency), efficiency)
    lead = np.log(efficiency / others)
    rest_errors = np.maximum(errors[inside].sum() - errors, 0)
    doubt = np.sqrt(divide(errors, units**2) + divide(rest_errors, rest**2))
    judged = ads.by_holder(returns.cost * week.findings.judged) > cost / 2
    clear = judged & (np.abs(lead) > np.maximum(WORTH_MOVING, doubt))

    # What a full move up or down is worth, beyond the same money at the group's own return.
    up, down = (
        ads.by_holder(np.add(*week.units(1 + step))) - units
        for step in (LARGEST_MOVE, -LARGEST_MOVE)
    )
    usual = (up - down)[inside].sum() / (2 * cost[inside].sum())
    unit_cost = cost[inside].sum() / units[inside].sum()
    up, down = (up - usual * cost) * unit_cost, (down + usual * cost) * unit_cost
    raisable = np.flatnonzero(inside & ((clear & (lead > 0)) | (wanted > 0)))
    cuttable = np.flatnonzero(inside & ((clear & (lead < 0)) | (wanted < 0)))
    raisable = raisable[np.argsort(-(up + (wanted > 0) * abs(scale - 1) * cost)[raisable])]
    cuttable = cuttable[np.argsort(-(down + (wanted < 0) * abs(scale - 1) * cost)[cuttable])]

    best: tuple[float, list[Move]] = (-abs(wanted), [])
    for raises, cuts in product(range(most + 1), repeat=2):
        raised, cut = raisable[:raises], cuttable[:cuts]
        if raises + cuts > most or np.intersect1d(raised, cut).size:
            continue
        room_up, room_down = LARGEST_MOVE * cost[raised].sum(), LARGEST_MOVE * cost[cut].sum()
        net = float(np.clip(wanted, -room_down, room_up))
        added = min(room_up, room_down + net)
        parts = [(each, added / room_up, up[each]) for each in raised]
        parts += [(each, (net - added) / room_down, down[each]) for each in cut]
        moves = [
            Move(int(at), part * LARGEST_MOVE, efficiency[at], others[at], abs(part) * full)
            for at, part, full in parts
        ]
        # Each further action must earn its place.
        value = sum(move.worth - WORTH_DOING * cost.sum() / 2 for move in moves) - abs(wanted - net)
        if value > best[0] and all(abs(move.share) >= SMALLEST_MOVE for move in moves):
            best = value, moves
    return best[1]
