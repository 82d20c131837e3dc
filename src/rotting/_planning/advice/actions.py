"""The few stops, changes and budget moves that together add most."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.budgets import WORTH_DOING, Budgets
from rotting._planning.advice.changes import AdChange, AdChanges
from rotting._planning.advice.proposal import BudgetMove, Proposal, Step
from rotting._planning.advice.stops import Stop, stops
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
    def changes(self) -> AdChanges:
        active = self.situation.running.copy()
        active[list(self.stop_of)] = False
        return AdChanges(self.situation, active)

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
        if isinstance(step, AdChange):
            return float(step.extra * returns.unit_cost[step.arm])
        return step.worth

    def choose(self, scale: float = 1.0) -> Proposal:
        """The best within the limit on actions, whose spend is near `scale` times last week's."""
        situation = self.situation
        changes = [each for each in self.changes.by_arm.values() if self.worth(each) > self._least]
        changes.sort(key=lambda change: -self.worth(change))
        # What loses money comes first, and the rest compete for the places that are left.
        proposal = self._without_waste
        places = MOST_ACTIONS - len(proposal.stops) - len(proposal.moves)
        proposals = [
            self._with_moves(
                replace(proposal, changes=tuple(changes[:count])), places - count, scale
            )
            for count in range(min(places, len(changes)) + 1)
        ]

        def value(proposal: Proposal) -> float:
            missed = abs(proposal.cost.sum() - scale * situation.returns.cost.sum()) * (scale != 1)
            return float(sum(map(self.worth, proposal.steps)) - missed)

        return max(proposals, key=value)

    @cached_property
    def _least(self) -> float:
        return WORTH_DOING * self.situation.yardstick(self.situation.returns.cost)

    @cached_property
    def _without_waste(self) -> Proposal:
        situation = self.situation
        losses: list[Step] = [stop for stop in self.stops if self.worth(stop) > self._least]
        if situation.outlook.has_spend:
            # A budget is not waste if pausing its worst ads would mend it.
            pauses = [each for each in self.changes.by_arm.values() if each.days is None]
            mended = Proposal(situation, tuple(self.stops), tuple(pauses))
            losses += [
                move for group in situation.groups for move in Budgets(mended, group).waste()
            ]
        losses = sorted(losses, key=lambda step: -self.worth(step))[:MOST_ACTIONS]
        return Proposal(
            situation,
            stops=tuple(step for step in losses if isinstance(step, Stop)),
            moves=tuple(step for step in losses if isinstance(step, BudgetMove)),
        )

    def _with_moves(self, proposal: Proposal, places: int, scale: float) -> Proposal:
        situation = self.situation
        for group in situation.groups if situation.outlook.has_spend else ():
            wanted = float(np.sum((scale * situation.returns.cost - proposal.cost)[group.arms]))
            moves = Budgets(proposal, group).best(wanted, places, is_asked=scale != 1)
            proposal, places = (
                replace(proposal, moves=(*proposal.moves, *moves)),
                places - len(moves),
            )
        return proposal
