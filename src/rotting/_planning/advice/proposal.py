"""The coming week with some actions taken, and what they should add."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.brief import Situation
from rotting._planning.advice.changes import NEW_AD_DOUBT, AdChange, without
from rotting._planning.advice.stops import Stop
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import WEEK, Flags


class BudgetMove(NamedTuple):
    holder: int
    share: float  # Of its spend, to add or take away.
    efficiency: float
    others: float  # The efficiency of the other budgets of its group, or the target's.
    worth: float  # In money, so that kinds of result can share a list.
    why: Literal["balance", "waste", "target", "size", "even"] = "balance"
    amount: float = 0.0  # The new daily budget.


Step = Stop | AdChange | BudgetMove


@dataclass(frozen=True, eq=False)
class Proposal:
    situation: Situation
    stops: tuple[Stop, ...] = ()
    changes: tuple[AdChange, ...] = ()
    moves: tuple[BudgetMove, ...] = ()

    @property
    def steps(self) -> tuple[Step, ...]:
        return (*self.stops, *self.changes, *self.moves)

    @cached_property
    def multiples(self) -> Floats:
        """Of each ad's pace."""
        ads, cost = self.situation.ads, self.situation.returns.cost
        multiple = self.situation.unchanged.copy()
        paused = [stop.arms for stop in self.stops]
        paused += [np.array([change.arm]) for change in self.changes if change.days is None]
        for arms in paused:
            multiple[arms], had = 0, multiple.copy()
            # The rest of the ad set takes the money, or else the rest that shares its budget.
            for parents in (ads.sets, ads.holders):
                same = np.flatnonzero(parents.of == parents.of[arms[0]])
                if multiple[same] @ cost[same] > 0:
                    after = without(np.isin(same, arms), had[same], cost[same])
                    multiple[same] = np.minimum(after, MULTIPLES[-1])
                    break
        for move in self.moves:
            multiple[ads.holders.of == move.holder] *= 1 + move.share
        return multiple

    @cached_property
    def paused(self) -> Flags:
        return np.asarray(self.situation.running & (self.multiples == 0))

    @property
    def cost(self) -> Floats:
        return self.multiples * self.situation.returns.cost

    def units(self, scale: float = 1.0) -> tuple[Floats, Floats]:
        """In each ad's place, the units from that ad and from a new one that replaces it."""
        returns, multiple = self.situation.returns, scale * self.multiples
        old, new = returns.units(multiple), np.zeros_like(multiple)
        for change in self.changes:
            if change.days is not None and change.days < WEEK:
                arm, part = change.arm, 1 - change.days / WEEK
                old[arm] *= 1 - part
                new[arm] = part * change.alternative * returns.cost[arm] * multiple[arm]
        return old, new

    def gain(self, arms: Flags, over: "Proposal") -> tuple[float, float]:
        """The units that this week adds among these ads, and the standard deviation of that."""
        returns, (old, new) = self.situation.returns, self.units()
        ratio = np.where(self.multiples * over.multiples > 0, self.multiples, 1)
        ratio = ratio / np.where(over.multiples > 0, over.multiples, 1)
        # The effect of volume is mostly the account's, so its errors add up.
        crowded = (old + new) * np.log(ratio) * returns.volume_doubt
        old, new = np.subtract((old, new), over.units())
        errors = np.hypot(old * returns.doubt, new * NEW_AD_DOUBT)
        return float((old + new)[arms].sum()), math.hypot(*errors[arms], crowded[arms].sum())
