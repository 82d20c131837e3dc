"""A plan's warnings."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.budgets import LARGEST_MOVE, WORTH_MOVING
from rotting._planning.advice.proposal import Proposal
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import first_few, spoken
from rotting._planning.model.outlook import MULTIPLES
from rotting._planning.model.panel import Flags
from rotting._planning.results import Backtest

FEW_CASES = 10


def cautions(proposal: Proposal, scale: float, reached: float, backtest: Backtest) -> Iterator[str]:
    """`scale` is the size asked for and `reached` that of the actions, over last week's."""
    situation = proposal.situation
    outlook, ads, panel = situation.outlook, situation.ads, situation.outlook.panel
    for group, day in situation.uncounted.items():
        where = f" on {group.kind.platform}" if group.kind.platform else ""
        yield (
            f"No {group.kind.name} at all have been counted{where} since "
            f"{spoken(panel.date(day))}. Check the tracking: the plan cuts nothing there for now."
        )
    if panel.last_day_done < 1:
        yield (
            f"The last day, {spoken(panel.date(panel.days - 1))}, looks unfinished. "
            "It counts in the totals, but not in last week."
        )
    if not panel.successes.any():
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
    yield from _on_the_size(proposal, scale, reached)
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
    lesser = [group for group in groups if group.goal == "clicks" != brief.goal]
    which = "The" if len(lesser) == len(groups) else "Some"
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
            f"The export does not say what its results are, and those of {first_few(apart)} look "
            "like another kind, so no money is moved between them and the rest."
        )
    if len({group.kind.platform for group in groups}) > 1:
        yield "Each platform counts results in its own way, so no money is moved between them."
    for group in groups:
        lag = situation.outlook.lags.of_arm(int(group.arms.argmax()))
        if group.goal != "clicks" and lag.is_seen and group not in situation.uncounted:
            where = f" on {group.kind.platform}" if group.kind.platform else ""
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
        if (target := situation.target_of(group)) and cost > (
            1 + WORTH_MOVING
        ) * target * units > 0:
            arm, where = int(group.arms.argmax()), group.kind.platform
            yield (
                f"Next week's {words.measure(arm)}{f' on {where}' if where else ''} should be "
                f"about {words.figure(arm, units / cost)}, which still misses your target."
            )


def _on_the_size(proposal: Proposal, scale: float, reached: float) -> Iterator[str]:
    situation = proposal.situation
    if not 1 / MULTIPLES[-1] <= scale <= MULTIPLES[-1]:
        yield (
            f"The plan is {scale:.2g} times the size of last week. The data cannot say how the "
            f"{Wording(situation).nouns} do at that volume."
        )
    if not situation.outlook.has_spend:
        return
    if scale != 1 and abs(reached - scale) > 0.02:
        rest = "Platforms start learning afresh after a larger move."
        if reached > scale:
            rest = f"To spend no more than that, then lower all by {1 - scale / reached:.0%}."
        yield (
            f"The actions change spend by {reached - 1:+.0%}, not by the {scale - 1:+.0%} asked "
            f"for: they move only a few budgets, and for this by at most {LARGEST_MOVE:.0%}. {rest}"
        )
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
    if held_back := names(is_good & ~situation.has_room & ~situation.settling & (units > 0)):
        yield (
            f"A higher budget would add nothing to {first_few(held_back)}: the results are good, "
            "but the present budget is not being spent. Higher bids or a wider audience might."
        )
