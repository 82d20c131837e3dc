"""A plan's warnings."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from rotting._planning.advice.actions import MOST_ACTIONS, Adviser
from rotting._planning.advice.brief import Situation
from rotting._planning.advice.budgets import LARGEST_MOVE, SURE_WASTE, WORTH_MOVING, Budgets
from rotting._planning.advice.proposal import Proposal
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import first_few, listed, spoken
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import Flags, divide
from rotting._planning.results import Backtest

FEW_CASES = 10
NEAR_ENOUGH = 0.03  # Of a budget. Rounded amounts leave about this much.


class Size(NamedTuple):
    """What the user asked of the week."""

    scale: float  # Over last week's size.
    budget: float | None


def cautions(
    adviser: Adviser, proposal: Proposal, asked: Size, backtest: Backtest
) -> Iterator[str]:
    situation, words = proposal.situation, Wording(proposal.situation)
    outlook, ads, panel = situation.outlook, situation.ads, situation.outlook.panel
    for alert in situation.alerts:
        untracked = " If they are not meant to bring any, plan for clicks." * (
            alert.last_day is None
        )
        yield (
            f"{words.alert(alert)} Check the tracking: the plan judges nothing there for now."
            f"{untracked}"
        )
    if panel.last_day_done < 1:
        yield (
            f"The last day, {spoken(panel.date(panel.days - 1))}, looks unfinished. "
            "It counts in the totals, but not in last week."
        )
    if not panel.successes.any() and ads.has_clicks.all():
        yield (
            f"The export has no {ads.success_name} at all. Check that they are being counted, and "
            "that the right column was read."
        )
    score = backtest.assumed_volume
    if score and score.ratio and score.ratio > 1 and backtest.trust != "rely":
        few = ", though there were few to judge by" if len(backtest.cases) < FEW_CASES else ""
        yield (
            f"On this account's past weeks the model did worse than repeating last week's "
            f"rate{few}. Treat its forecasts of rates with care."
        )
    if not situation.running.any():
        return
    yield from _on_the_goal(situation)
    yield from _on_the_target(proposal)
    yield from _on_the_size(proposal, asked)
    if outlook.has_spend:
        yield from _on_the_budgets(adviser, proposal)
    if unpriced := list(compress(ads.names, outlook.unpriced & situation.running)):
        yield (
            f"Last week has impressions but no spend for {first_few(unpriced)}. The costs shown "
            "there assume the account's usual price."
        )


def _on_the_goal(situation: Situation) -> Iterator[str]:
    ads, brief, groups, nouns = (
        situation.ads,
        situation.brief,
        situation.groups,
        Wording(situation).nouns,
    )
    counted = [group for group in groups if not situation.untracked[group.arms].all()]
    lesser = [group for group in counted if group.goal == "clicks" != brief.goal]
    which = "The" if len(lesser) == len(groups) else "Some"
    if any(group.goal == "revenue" != brief.goal for group in counted):
        yield f"Orders differ much in value, so the {nouns} are judged by ROAS."
    if lesser and "results" in ads.figures:
        yield (
            f"{which} {nouns} are judged by {ads.success_name}, as they have too few results to "
            "go by."
        )
    elif lesser and situation.outlook.has_spend and ads.success_name == "clicks":
        yield (
            f"No results were read, so the {nouns} are judged by clicks, and cheap clicks often "
            "sell little. Export purchases, leads or conversions too."
        )
    if brief.goal == "revenue" and any(group.goal == "results" for group in groups):
        yield f"Some {nouns} are judged by results, as their kind of result has no revenue."
    if brief.target and (others := [each.unit for each in groups if not situation.target_of(each)]):
        yield (
            f"The target was not applied to {first_few(list(dict.fromkeys(others)))}. Plan those "
            "campaigns apart."
        )
    if len(groups) > 1 and (apart := [group.kind.apart for group in groups if group.kind.apart]):
        yield (
            f"The export does not show that all results are alike, and those of {first_few(apart)} "
            "look like another kind. No money is moved between them and the rest."
        )
    if len({group.kind.platform for group in groups}) > 1:
        yield "Each platform counts results in its own way, so no money is moved between them."
    settings = list(dict.fromkeys(f'"{g.kind.attribution}"' for g in groups if g.kind.attribution))
    if settings[1:]:
        yield (
            f"The attribution settings {listed(settings)} count results differently, so no money "
            "is moved between them."
        )
    for group in counted:
        lag = situation.outlook.lags.of_arm(int(group.arms.argmax()))
        if group.goal != "clicks" and lag.is_seen and not situation.untracked[group.arms].any():
            where = Wording(situation).where(group.kind)
            yield (
                f"The last days have few {group.kind.name}{where}, as when they are reported late. "
                f"The plan takes it that about {round(lag.missing * 20) / 20:.0%} of last week's "
                "are still to come, and does not hold that against young ads."
            )


def _on_the_target(proposal: Proposal) -> Iterator[str]:
    situation, words = proposal.situation, Wording(proposal.situation)
    for group in situation.groups:
        cost, units = (
            each[group.arms].sum() for each in (proposal.cost, np.add(*proposal.units()))
        )
        target = 0 if situation.untracked[group.arms].any() else situation.target_of(group)
        if target and cost > (1 + WORTH_MOVING) * target * units > 0:
            arm, where = int(group.arms.argmax()), group.kind.platform
            yield (
                f"Next week's {words.measure(arm)}{f' on {where}' if where else ''} should be "
                f"about {words.figure(arm, units / cost)}, which still misses your target."
            )


def _on_the_size(proposal: Proposal, asked: Size) -> Iterator[str]:
    situation, words = proposal.situation, Wording(proposal.situation)
    holders, spend = situation.ads.holders, float(proposal.cost.sum())
    scale = (
        float(divide(spend, Proposal(situation).cost.sum(), 1.0)) if asked.budget else asked.scale
    )
    if not 1 / MULTIPLES[-1] <= scale <= MULTIPLES[-1]:
        yield (
            f"The plan is {scale:.2g} times the size of last week. The data cannot say how the "
            f"{words.nouns} do at that volume."
        )
    for move in proposal.moves:
        if not holders.named[move.holder] and abs(move.share) >= 0.005:
            yield (
                f"The export names no budget for some {words.nouns}. To meet the week's budget, "
                f"{'raise' if move.share > 0 else 'lower'} their spend by {abs(move.share):.0%}."
            )
            break
    if asked.budget and spend < (1 - NEAR_ENOUGH) * asked.budget:
        yield (
            f"The plan leaves {words.money(asked.budget - spend)} of your "
            f"{words.money(asked.budget)} unspent: {listed(_why_unspent(proposal))}."
        )


def _why_unspent(proposal: Proposal) -> list[str]:
    situation, holders = proposal.situation, proposal.situation.ads.holders
    if any(not stop.spent for stop in proposal.stops):
        return ["what is paused cannot run on less than the platform's least budget"]
    if any(move.share < 0 and move.why in ("size", "even") for move in proposal.moves):
        return ["the cuts are rounded to amounts that can be typed in"]
    moved = np.isin(np.arange(len(holders.names)), [move.holder for move in proposal.moves])
    left = (holders.total(proposal.cost) > 0) & ~moved
    raises = [move for move in proposal.moves if move.share > 0]
    losses = proposal.stops or any(move.why == "waste" for move in proposal.moves)
    causes = {
        "what loses money is cut": bool(losses),
        f"a budget rises by at most {LARGEST_MOVE:.0%} a week, as platforms start learning afresh "
        "after more": bool(raises),
        "some budgets are not being spent as they are": (left & ~situation.has_room).any(),
        "what is far dearer than the rest is not raised": any(
            (left & Budgets(proposal, group).far_behind).any() for group in situation.groups
        ),
        "nothing is raised whose results are not counted": situation.untracked.any(),
        "some budgets end this week": (left & situation.ending).any(),
        "some ads have no budget in the export": (left & ~holders.named).any(),
        f"a plan makes at most {MOST_ACTIONS} changes": len(proposal.steps) >= MOST_ACTIONS
        and left.any(),
    }
    found = [text for text, holds in causes.items() if holds]
    return found or ["no further raise is large enough to be worth making"]


def _on_the_budgets(adviser: Adviser, proposal: Proposal) -> Iterator[str]:
    situation = proposal.situation
    holders = situation.ads.holders
    cost, units = (
        holders.total(each) for each in (situation.returns.cost, situation.returns.units())
    )
    is_good = holders.total(situation.returns.units() * situation.returns.unit_cost) > 1.25 * cost

    def names(which: Flags) -> list[str]:
        return [name for at in np.argsort(-cost) if which[at] and (name := holders.names[at])]

    moved = np.isin(np.arange(len(cost)), [move.holder for move in proposal.moves])
    if settling := names(situation.settling & ~moved & (holders.total(proposal.cost) > 0)):
        yield f"The budget of {first_few(settling)} has just been changed, and is left to settle."
    if held_back := names(
        is_good
        & ~situation.has_room
        & ~situation.settling
        & (units > 0)
        & (situation.daily_budgets > 0)
    ):
        yield (
            f"A higher budget would add nothing to {first_few(held_back)}: the results are good, "
            "but the present budget is not being spent. Higher bids or a wider audience might."
        )
    live = holders.total(proposal.cost) > 0
    if ending := names(situation.ending & live):
        yield f"{first_few(ending)} will end within the week, so the budget is left as it is."
    for group in situation.groups:
        if stuck := names(
            Budgets(adviser.all_pauses, group).is_waste & ~moved & live & situation.at_least_budget
        ):
            yield (
                f"{first_few(stuck)} pays far more for a result than the rest, but its budget is "
                "the least that the platform accepts. Consider pausing it."
            )
    if trading := names(holders.inferred & live):
        yield (
            f"The ad sets of {first_few(trading)} trade spend while their sum stays the same, so "
            "the budget is taken to be the campaign's."
        )
    yield from _on_shared_budgets(proposal)


def _on_shared_budgets(proposal: Proposal) -> Iterator[str]:
    situation, words = proposal.situation, Wording(proposal.situation)
    holders, campaigns = situation.ads.holders, situation.ads.holders.unshared
    cost, units = (campaigns.total(each) for each in (proposal.cost, np.add(*proposal.units())))
    owner = holders.of[campaigns.first_arms]
    for at in np.flatnonzero(np.bincount(owner, cost > 0) > 1):
        own = np.flatnonzero((owner == at) & (cost > 0))
        text = (
            f"{first_few([str(campaigns.names[each]) for each in own])} share one budget, so no "
            "money can be moved between them."
        )
        worst = own[np.argmin(units[own] / cost[own])]
        rest, arm = own[own != worst], int(campaigns.first_arms[worst])
        dear, usual = units[worst] / cost[worst], units[rest].sum() / cost[rest].sum()
        is_alike = len(set(situation.returns.group[campaigns.first_arms[own]])) == 1
        if is_alike and 0 < SURE_WASTE * dear < usual and not situation.untracked[arm]:
            text += (
                f" The {words.measure(arm)} of {campaigns.names[worst]} is "
                f"{words.figure(arm, dear)}, against {words.figure(arm, usual)} for the rest: give "
                "it a budget of its own to lower it."
            )
        yield text
