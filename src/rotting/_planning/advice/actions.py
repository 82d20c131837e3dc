"""The few stops, changes and budget moves that together add most."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.brief import Situation
from rotting._planning.advice.budgets import WORTH_DOING, Budgets
from rotting._planning.advice.ceiling import spread_freely, within
from rotting._planning.advice.changes import AdChange, AdChanges
from rotting._planning.advice.proposal import BudgetMove, Proposal, Step
from rotting._planning.advice.stops import Stop, stops
from rotting._planning.model.panel import divide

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
    def all_pauses(self) -> Proposal:
        pauses = [each for each in self.changes.by_arm.values() if each.days is None]
        return Proposal(self.situation, tuple(self.stops), tuple(pauses))

    def week(self, proposal: Proposal) -> Floats:
        """Each ad's multiple of its pace with all advice taken. The pauses that are not among the
        actions only hand their money to the other ads of their budget."""
        holders, every = self.situation.ads.holders, self.all_pauses
        multiple = divide(holders.total(proposal.cost), holders.total(every.cost))
        return np.asarray(every.multiples * multiple[holders.of] * ~proposal.paused)

    def worth(self, step: Step) -> float:
        """In money a week."""
        returns = self.situation.returns
        if isinstance(step, Stop):
            return float(returns.cost[step.arms].sum())
        if isinstance(step, AdChange):
            return float(step.extra * returns.unit_cost[step.arm])
        return step.worth

    def choose(self, budget: float | None = None, *, moves_budgets: bool = True) -> Proposal:
        """The best within the limit on actions, for last week's spend or at most this `budget`."""
        situation, holders = self.situation, self.situation.ads.holders
        usual = float(Proposal(situation).cost.sum())
        scale = float(divide(budget or usual, usual, 1.0))
        if moves_budgets and not (scale < 1 and situation.has_wide_alert):
            proposal = self._best(self._without_waste, scale)
        else:
            proposal = self._best(replace(self._without_waste, moves=()), None)
        if not budget:
            return proposal
        has_budgets = holders.total(proposal.cost)[holders.named].any()
        return within(proposal, budget) if has_budgets else spread_freely(proposal, budget)

    def _best(self, proposal: Proposal, scale: float | None) -> Proposal:
        """With the changes, and the moves towards `scale` times the usual spend, that add most."""
        situation = self.situation
        changes = [each for each in self.changes.by_arm.values() if self.worth(each) > self._least]
        changes.sort(key=lambda change: -self.worth(change))
        # What loses money comes first, and the rest compete for the places that are left.
        places = max(MOST_ACTIONS - len(proposal.steps), 0)
        proposals = [
            self._with_moves(
                replace(proposal, changes=tuple(changes[:count])), places - count, scale
            )
            for count in range(min(places, len(changes)) + 1)
        ]

        def value(proposal: Proposal) -> float:
            wanted = (scale or 1) * Proposal(situation).cost.sum()
            missed = abs(proposal.cost.sum() - wanted) * (scale not in (None, 1))
            return float(sum(map(self.worth, proposal.steps)) - missed)

        return max(proposals, key=value)

    @cached_property
    def _least(self) -> float:
        return WORTH_DOING * self.situation.yardstick(self.situation.returns.cost)

    @cached_property
    def _without_waste(self) -> Proposal:
        """A stop that lowers the week's spend is always there: the last action can list several."""
        situation, holders = self.situation, self.situation.ads.holders
        emptied = (holders.total(self.all_pauses.cost) == 0)[holders.of]
        losses: list[Step] = [
            stop for stop in self.stops if self.worth(stop) > self._least or emptied[stop.arms[0]]
        ]
        if situation.outlook.has_spend:
            # A budget is not waste if pausing its worst ads would mend it.
            budgets = (Budgets(self.all_pauses, group) for group in situation.groups)
            losses += [move for each in budgets for move in each.waste()]
        losses.sort(key=lambda step: -self.worth(step))

        def freeing(steps: list[Step]) -> list[Step]:
            return [step for step in steps if isinstance(step, Stop) and emptied[step.arms[0]]]

        first = MOST_ACTIONS - bool(freeing(losses[MOST_ACTIONS:]))
        losses = losses[:first] + freeing(losses[first:])
        return Proposal(
            situation,
            stops=tuple(step for step in losses if isinstance(step, Stop)),
            moves=tuple(step for step in losses if isinstance(step, BudgetMove)),
        )

    def _with_moves(self, proposal: Proposal, places: int, scale: float | None) -> Proposal:
        situation = self.situation
        if scale is None or not situation.outlook.has_spend:
            return proposal
        for group in situation.groups:
            usual = Proposal(situation).cost
            wanted = float(np.sum((scale * usual - proposal.cost)[group.arms]))
            moves = Budgets(proposal, group).best(wanted, places, is_asked=scale != 1)
            proposal, places = (
                replace(proposal, moves=(*proposal.moves, *moves)),
                places - len(moves),
            )
        return proposal
