"""The few stops, changes and budget moves that together add most."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.budgets import WORTH_DOING, Budgets
from rotting._planning.advice.changes import Change, Changes
from rotting._planning.advice.stops import Stop, stops
from rotting._planning.advice.week import Move, Step, Week
from rotting._planning.model.panel import Flags

MOST_ACTIONS = 5


@dataclass(frozen=True, eq=False)
class Adviser:
    """All of a plan's decisions that do not depend on its size."""

    situation: Situation

    @cached_property
    def stops(self) -> list[Stop]:
        return stops(self.situation)

    @cached_property
    def stop_of(self) -> dict[int, Stop]:
        return {arm: stop for stop in self.stops for arm in stop.arms.tolist()}

    @cached_property
    def changes(self) -> Changes:
        active = self.situation.running.copy()
        active[list(self.stop_of)] = False
        return Changes(self.situation, active)

    @cached_property
    def paused(self) -> Flags:
        paused = self.situation.running & ~self.changes.active
        paused[[arm for arm, each in self.changes.by_arm.items() if each.days is None]] = True
        return paused

    def worth(self, step: Step) -> float:
        """In money a week."""
        returns = self.situation.returns
        if isinstance(step, Stop):
            return float(returns.cost[step.arms].sum())
        if isinstance(step, Change):
            return float(step.extra * returns.unit_cost[step.arm])
        return step.worth

    def choose(self, scale: float = 1.0) -> Week:
        """The best week within the limit on actions, whose spend is near `scale` times the last."""
        situation = self.situation
        changes = [each for each in self.changes.by_arm.values() if self.worth(each) > self._least]
        changes.sort(key=lambda change: -self.worth(change))
        # What loses money comes first, and the rest compete for the places that are left.
        week = self._without_waste
        places = MOST_ACTIONS - len(week.stops) - len(week.moves)
        weeks = [
            self._with_moves(replace(week, changes=tuple(changes[:count])), places - count, scale)
            for count in range(min(places, len(changes)) + 1)
        ]

        def value(week: Week) -> float:
            missed = abs(week.cost.sum() - scale * situation.returns.cost.sum()) * (scale != 1)
            return float(sum(map(self.worth, week.steps)) - missed)

        return max(weeks, key=value)

    @cached_property
    def _least(self) -> float:
        return WORTH_DOING * self.situation.yardstick(self.situation.returns.cost)

    @cached_property
    def _without_waste(self) -> Week:
        situation = self.situation
        losses: list[Step] = [stop for stop in self.stops if self.worth(stop) > self._least]
        if situation.outlook.has_spend:
            # A budget is not waste if pausing its worst ads would mend it.
            pauses = [each for each in self.changes.by_arm.values() if each.days is None]
            mended = Week(situation, tuple(self.stops), tuple(pauses))
            losses += [
                move for group in situation.groups for move in Budgets(mended, group).waste()
            ]
        losses = sorted(losses, key=lambda step: -self.worth(step))[:MOST_ACTIONS]
        return Week(
            situation,
            stops=tuple(step for step in losses if isinstance(step, Stop)),
            moves=tuple(step for step in losses if isinstance(step, Move)),
        )

    def _with_moves(self, week: Week, places: int, scale: float) -> Week:
        situation = self.situation
        for group in situation.groups if situation.outlook.has_spend else ():
            wanted = float(np.sum((scale * situation.returns.cost - week.cost)[group.arms]))
            moves = Budgets(week, group).best(wanted, places, is_asked=scale != 1)
            week, places = replace(week, moves=(*week.moves, *moves)), places - len(moves)
        return week
