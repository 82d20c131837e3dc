"""Which budgets to move: from the dear to the cheap, or towards a target."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.amounts import rounded_down, rounded_up
from rotting._planning.advice.brief import CLEARLY_BETTER, Situation
from rotting._planning.advice.changes import NEW_AD_DOUBT
from rotting._planning.advice.proposal import BudgetMove, Proposal
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.posterior import Z80
from rotting._planning.model.returns import Group

LARGEST_MOVE = 0.2  # Platforms start learning afresh after a larger one.
SMALLEST_MOVE = 0.05
SMALLEST_AMOUNT = 2.0  # A day, in any currency: none has a unit that is worth much.
WORTH_MOVING = 0.1  # The lead, or lag, in log efficiency that a budget needs over the others.
WORTH_DOING = 0.005  # The part of the week's cost that an action must move, or a set must save.
# A budget is halved if it pays this many times the others' cost, and surely the second.
WASTE, SURE_WASTE, WASTE_CUT = 2.5, 1.5, 0.5


def with_amount(situation: Situation, move: BudgetMove) -> BudgetMove:
    """The move to an amount that can be typed in, within its limit. Its share is 0 if none can."""
    at, least = move.holder, situation.least_budgets[move.holder]
    if move.share > 0:
        start = situation.daily_budgets[at] or situation.daily_spend[at]
        amount = rounded_down(start * (1 + move.share))
    else:
        start, limit = situation.binding[at], WASTE_CUT if move.why == "waste" else LARGEST_MOVE
        amount = max(rounded_down(start * (1 + move.share)), rounded_up(start * (1 - limit)), least)
    share = round(float(divide(amount, start, 1.0)) - 1, 6)
    is_sound = amount >= least and share * np.sign(move.share) >= SMALLEST_MOVE / 2
    return move._replace(share=share * is_sound, amount=float(amount))


@dataclass(frozen=True, eq=False)
class Budgets:
    """Those of one group of ads, once the week's other actions are taken."""

    proposal: Proposal
    group: Group

    def total(self, values: Floats | Flags) -> Floats:
        return self.proposal.situation.ads.holders.total(values)

    @cached_property
    def cost(self) -> Floats:
        return self.total(self.proposal.cost)

    @cached_property
    def inside(self) -> Flags:
        """Those that can be compared: all of this kind, and with their results counted."""
        cost, untracked = self.proposal.cost, self.proposal.situation.untracked
        is_alike = np.isclose(self.total(cost * self.group.arms), self.cost) & (self.cost > 0)
        return is_alike & (self.total(cost * untracked) <= self.cost / 4)

    @cached_property
    def yardstick(self) -> float:
        situation = self.proposal.situation
        return situation.yardstick(self.total(situation.returns.cost))

    @cached_property
    def least(self) -> float:
        """The smallest weekly amount that is worth an action."""
        return max(WEEK * SMALLEST_AMOUNT, WORTH_DOING * self.yardstick)

    @cached_property
    def smallest_share(self) -> Floats:
        return np.maximum(
            divide(self.least, WEEK * self.proposal.situation.binding, np.inf), SMALLEST_MOVE
        )

    @cached_property
    def movable(self) -> Flags:
        situation = self.proposal.situation
        is_priced = self.total(self.proposal.cost * ~situation.outlook.unpriced) > 0
        exists = situation.ads.holders.named & ~situation.ending & is_priced
        moved = np.isin(np.arange(len(self.cost)), [move.holder for move in self.proposal.moves])
        return np.asarray(self.inside & exists & ~moved & (self.smallest_share <= WASTE_CUT))

    @cached_property
    def judged(self) -> Flags:
        judged = self.proposal.situation.outlook.findings.judged
        return self.total(self.proposal.cost * judged) > self.cost / 2

    @cached_property
    def roas(self) -> Floats:
        return self.proposal.situation.roas(self.proposal.situation.ads.holders.of)

    @cached_property
    def units(self) -> Floats:
        return self.total(np.add(*self.proposal.units()))

    @cached_property
    def efficiency(self) -> Floats:
        return divide(self.units, self.cost, 1.0)

    @cached_property
    def standing(self) -> tuple[Floats, Floats, Floats]:
        """What each is held against, its log lead over that, and the doubt of the lead."""
        situation, inside, units = self.proposal.situation, self.inside, self.units
        old, new = self.proposal.units()
        errors = self.total((old * situation.returns.doubt) ** 2 + (new * NEW_AD_DOUBT) ** 2)
        variance = divide(errors, units**2)
        if target := situation.target_of(self.group):
            others = np.full_like(units, 1 / target)
        else:
            rest, rest_cost = units[inside].sum() - units, self.cost[inside].sum() - self.cost
            others = divide(rest, rest_cost * inside * (inside.sum() > 1), self.efficiency)
            variance += divide(np.maximum(errors[inside].sum() - errors, 0), rest**2)
        return others, np.log(divide(self.efficiency, others, 1.0) + 1e-300), np.sqrt(variance)

    @cached_property
    def clear(self) -> tuple[Flags, Flags]:
        """Which are clearly ahead, and which clearly behind."""
        situation, (_, lead, doubt) = self.proposal.situation, self.standing
        clear = self.judged & (np.abs(lead) > np.maximum(WORTH_MOVING, doubt))
        # No raise rests on an ad that is yet to be made.
        is_proven = self.total(self.proposal.units()[1]) < self.units / 4
        clear &= ~situation.settling
        return clear & (lead > 0) & is_proven, clear & (lead < 0) & ~self.protected

    @property
    def far_behind(self) -> Flags:
        """These get none of a larger week."""
        return np.asarray(self.clear[1] & (self.standing[1] < -np.log(SURE_WASTE)))

    @cached_property
    def protected(self) -> Flags:
        return self.total(self.proposal.cost * self.proposal.situation.protected) > self.cost / 4

    def step(self, share: float) -> Floats:
        """The units that each would add with its spend changed by this share."""
        return self.total(np.add(*self.proposal.units(1 + share))) - self.units

    def move(self, at: int | np.integer, share: float, worth: float) -> BudgetMove:
        return BudgetMove(int(at), share, self.efficiency[at], self.standing[0][at], worth)

    def _typed(self, moves: Iterable[BudgetMove]) -> list[BudgetMove]:
        typed = (with_amount(self.proposal.situation, move) for move in moves)
        return [move for move in typed if move.share]

    @cached_property
    def is_waste(self) -> Flags:
        """Where a cut is right even if the money has nowhere to go. Clicks cannot show that."""
        _, lead, doubt = self.standing
        is_waste = (lead < -np.log(WASTE)) & (lead + Z80 * doubt < -np.log(SURE_WASTE))
        is_waste &= self.movable & ~self.protected & ~self.proposal.situation.just_lowered
        is_waste &= self.judged & (self.group.goal != "clicks")
        # Beside one small star, all else would look like waste.
        rest = self.cost[self.inside & ~is_waste].sum()
        is_waste &= rest > 0.2 * self.cost[self.inside].sum() or self._has_target
        return np.asarray(is_waste)

    def waste(self) -> list[BudgetMove]:
        saved = WASTE_CUT * self.cost + divide(self.step(-WASTE_CUT), self.standing[0])
        moves = self._typed(
            self.move(at, -WASTE_CUT, saved[at])._replace(why="waste")
            for at in np.flatnonzero(self.is_waste)
        )
        # Rounding may have left too little to matter, unless the platform allows no more.
        least = self.proposal.situation.least_budgets
        return [
            move
            for move in moves
            if -move.share >= self.smallest_share[move.holder] or move.amount == least[move.holder]
        ]

    @property
    def _has_target(self) -> bool:
        return self.proposal.situation.target_of(self.group) is not None

    def best(self, wanted: float, most: int, *, is_asked: bool) -> list[BudgetMove]:
        """At most `most` moves. Without a target they change the spend by about `wanted`, which
        the user either asked for, or which other actions have freed."""
        if not most or not self.movable.any():
            return []
        if self._has_target:
            return self._typed(self._towards_target())[:most]
        moves = self._balance(wanted, most, is_asked)
        if is_asked or not moves:
            return self._typed(move._replace(why="size") for move in moves)
        after = replace(self.proposal, moves=(*self.proposal.moves, *moves))
        extra, doubt = after.gain(self.group.arms, self.proposal)
        unit_cost = self.cost[self.inside].sum() / self.units[self.inside].sum()
        return self._typed(moves) if extra > max(Z80 * doubt, self.least / unit_cost) else []

    def _towards_target(self) -> list[BudgetMove]:
        (ahead, behind), needed = self.clear, self.standing[0]
        amount = LARGEST_MOVE * self.cost
        # A target is for the mean cost, which a raise must leave under it.
        raised = divide(self.units + self.step(LARGEST_MOVE), self.cost + amount)
        ahead = ahead & self.proposal.situation.has_room & (raised > needed)
        moves = [
            self.move(
                at, sign * LARGEST_MOVE, amount[at] * abs(self.efficiency[at] / needed[at] - 1)
            )
            for sign, chosen in ((1, ahead), (-1, behind))
            for at in np.flatnonzero(chosen & self.movable & (self.smallest_share <= LARGEST_MOVE))
        ]
        return [move._replace(why="target") for move in sorted(moves, key=lambda move: -move.worth)]

    def _balance(self, wanted: float, most: int, is_asked: bool) -> list[BudgetMove]:
        cost, inside, (ahead, behind) = self.cost, self.inside, self.clear
        # What a full move up or down is worth, beyond the same money at the group's own return.
        up, down = self.step(LARGEST_MOVE), self.step(-LARGEST_MOVE)
        usual = (up - down)[inside].sum() / (2 * cost[inside].sum())
        unit_cost = cost[inside].sum() / self.units[inside].sum()
        up, down = (up - usual * cost) * unit_cost, (down + usual * cost) * unit_cost
        large = self.movable & (self.smallest_share <= LARGEST_MOVE)
        more, less = is_asked and wanted > 0, is_asked and wanted < 0
        situation, roas = self.proposal.situation, self.roas
        # Money that other actions have freed must not go to a lower ROAS either.
        was = self.total(Proposal(situation).cost * self.group.arms)
        freed_from = roas.max(where=self.total(self.proposal.cost) < 0.99 * was, initial=0)
        may_gain = large & situation.has_room & (CLEARLY_BETTER * roas >= freed_from)
        raisable = np.flatnonzero(may_gain & (ahead | (more & ~self.far_behind)))
        may_lose = large & ((1 - LARGEST_MOVE) * situation.binding >= situation.least_budgets)
        if raisable.size and not less:
            may_lose &= roas <= CLEARLY_BETTER * roas[raisable].max()
        cuttable = np.flatnonzero(may_lose & (behind | less))
        pull = cost * abs(wanted) / cost[inside].sum()
        raisable = raisable[np.argsort(-(up + (wanted > 0) * pull)[raisable])]
        cuttable = cuttable[np.argsort(-(down + less * pull)[cuttable])]

        best: tuple[float, list[BudgetMove]] = (-abs(wanted), [])
        for raises, cuts in product(range(most + 1), repeat=2):
            raised, cut = raisable[:raises], cuttable[:cuts]
            if raises + cuts > most or np.intersect1d(raised, cut).size:
                continue
            if roas[cut].max(initial=0) > CLEARLY_BETTER * roas[raised].min(initial=np.inf):
                continue
            room_up, room_down = LARGEST_MOVE * cost[raised].sum(), LARGEST_MOVE * cost[cut].sum()
            net = float(np.clip(wanted, -room_down, room_up))
            added = min(room_up, room_down + net)
            parts = [(each, added / room_up, up[each]) for each in raised]
            # A large budget pays for a small one's raise by its smallest cut, if that is more.
            for each in cut:
                depth = (added - net) / room_down
                if depth and raises and not is_asked:
                    depth = max(depth, self.smallest_share[each] / LARGEST_MOVE)
                parts.append((each, -depth, down[each]))
            net = sum(part * LARGEST_MOVE * cost[at] for at, part, _ in parts)
            moves = [
                self.move(at, part * LARGEST_MOVE, abs(part) * full) for at, part, full in parts
            ]
            # Each further action must earn its place.
            value = sum(move.worth - self.least / 5 for move in moves) - abs(wanted - net)
            if value > best[0] and all(
                abs(move.share) >= self.smallest_share[move.holder] - 1e-9 for move in moves
            ):
                best = value, moves
        return best[1]
