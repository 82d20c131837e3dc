"""Keep a week within the budget that the user gave, however many cuts that takes."""

from dataclasses import replace

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.advice.amounts import rounded_down, rounded_up
from rotting._planning.advice.budgets import (
    LARGEST_MOVE,
    SMALLEST_MOVE,
    WASTE_CUT,
    Budgets,
    with_amount,
)
from rotting._planning.advice.proposal import BudgetMove, Proposal
from rotting._planning.advice.stops import Stop
from rotting._planning.model.panel import Flags, divide

CENT = 0.004
WORTH_A_STEP = 0.05  # Of what must be saved. Smaller budgets are cut only if that is not enough.


def within(proposal: Proposal, limit: float) -> Proposal:
    """Raises give way first, and then waste. Then the worst budgets lose a fifth, then half, and
    then all lose alike. What is still too much at the platform's least budgets is paused.

    Budgets whose results are not counted cannot be ranked, so those lose alike from the start.
    """
    proposal = _with_smaller_raises(proposal, limit)
    if proposal.cost.sum() <= limit + CENT:
        return proposal
    situation, cuts = proposal.situation, _Cuts(proposal, limit)
    untracked = situation.ads.holders.total(proposal.cost * situation.untracked) > 0
    even = untracked | situation.has_wide_alert
    cuts.scale(even | ~situation.ads.holders.named)
    ranked = ~even & situation.ads.holders.named
    cuts.worst_first(ranked & np.any([each.is_waste for each in cuts.budgets], axis=0), WASTE_CUT)
    for depth in (LARGEST_MOVE, WASTE_CUT):
        cuts.worst_first(ranked & (depth * cuts.cost >= WORTH_A_STEP * cuts.excess), depth)
    cuts.worst_first(ranked, WASTE_CUT)
    cuts.scale(cuts.full > 0)
    cuts.worst_first(cuts.full > 0, 1.0)
    cuts.pause_the_worst()
    return cuts.proposal(even)


def spread_freely(proposal: Proposal, total: float) -> Proposal:
    """For an export that names no budget: every ad grows or shrinks alike, by no action."""
    situation = proposal.situation
    share = float(divide(total, proposal.cost.sum(), 1.0)) - 1
    moves = [
        BudgetMove(at, share, 1.0, 1.0, 0.0, "size")
        for at in np.flatnonzero(situation.ads.holders.total(proposal.cost)).tolist()
    ]
    return replace(proposal, moves=tuple(moves))


def _with_smaller_raises(proposal: Proposal, limit: float) -> Proposal:
    holders = proposal.situation.ads.holders
    for move in sorted(proposal.moves, key=lambda move: move.worth):
        if move.share > 0 and (excess := proposal.cost.sum() - limit) > CENT:
            kept = 1 - excess / holders.total(proposal.cost)[move.holder]
            share = (1 + move.share) * kept - 1
            smaller = with_amount(proposal.situation, move._replace(share=share))
            others = [each for each in proposal.moves if each.holder != move.holder]
            is_worth_it = min(share, smaller.share) >= SMALLEST_MOVE
            proposal = replace(proposal, moves=(*others, *[smaller] * bool(is_worth_it)))
    return proposal


class _Cuts:
    """Each holder's daily amount, as it is lowered step by step. The proposal has no raises."""

    def __init__(self, proposal: Proposal, limit: float) -> None:
        self.given, self.limit, self.situation = proposal, limit, proposal.situation
        holders = self.situation.ads.holders
        unmoved = replace(proposal, moves=())
        self.full = holders.total(unmoved.cost)
        self.start = self.situation.binding
        self.least = self.situation.least_budgets * holders.named
        self.amounts = self.start.copy()
        for move in proposal.moves:
            self.amounts[move.holder] = move.amount
        self.budgets = [Budgets(unmoved, group) for group in self.situation.groups]

    @property
    def cost(self) -> Floats:
        return self.full * divide(self.amounts, self.start)

    @property
    def excess(self) -> float:
        return max(float(self.cost.sum()) - self.limit - CENT, 0)

    def scale(self, which: Flags) -> None:
        """These lose the part of their spend that the whole week must lose."""
        kept = 1 - self.excess / self.cost.sum()
        for at in np.flatnonzero(which & (self.full > 0)) if self.excess else ():
            self._lower(at, kept * self.amounts[at])

    def worst_first(self, which: Flags, depth: float) -> None:
        for at in self._order(which):
            if not (excess := self.excess):
                return
            enough = self.amounts[at] * (1 - excess / self.cost[at])
            furthest = rounded_up((1 - depth) * self.start[at])
            self._lower(at, max(min(enough, (1 - SMALLEST_MOVE) * self.start[at]), furthest))

    def pause_the_worst(self) -> None:
        for at in self._order(self.situation.ads.holders.named):
            if self.excess:
                self.amounts[at] = 0

    def proposal(self, even: Flags) -> Proposal:
        holders, running = self.situation.ads.holders, self.situation.running
        moves, stops = {move.holder: move for move in self.given.moves}, list(self.given.stops)
        for at in np.flatnonzero((self.amounts < self.start) & (self.full > 0)).tolist():
            amount = float(self.amounts[at])
            if not amount and holders.named[at]:
                arms = np.flatnonzero((holders.of == at) & running & ~self.given.paused)
                stops.append(Stop(arms, holders.levels[at], str(holders.names[at])))
                moves.pop(at, None)
            elif at not in moves or moves[at].amount != amount:
                budgets = next((each for each in self.budgets if each.inside[at]), self.budgets[0])
                move = budgets.move(at, round(float(divide(amount, self.start[at])) - 1, 6), 0.0)
                moves[at] = move._replace(why="even" if even[at] else "size", amount=amount)
        stays = self.amounts[holders.of] > 0
        changes = tuple(each for each in self.given.changes if stays[each.arm] or not each.days)
        return Proposal(self.situation, tuple(stops), changes, tuple(moves.values()))

    def _lower(self, at: np.integer, amount: float) -> None:
        if self.situation.ads.holders.names[at] is None:
            self.amounts[at] = min(self.amounts[at], max(amount, 0))
            return
        self.amounts[at] = min(self.amounts[at], max(rounded_down(amount), self.least[at]))

    def _order(self, which: Flags) -> Ints:
        """The worst against others of their kind first, and protected ones last."""
        lead = np.zeros(len(self.full))
        for budgets in self.budgets:
            lead[budgets.inside] = (budgets.standing[1] + 10 * budgets.protected)[budgets.inside]
        order = np.argsort(lead, kind="stable")
        return order[(which & (self.cost > 0))[order]]
