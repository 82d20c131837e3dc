"""Put a plan together."""

import math
from functools import cached_property
from itertools import compress

import numpy as np

from rotting._planning.advice.actions import Adviser
from rotting._planning.advice.arms import arm_plans
from rotting._planning.advice.brief import Brief, Situation
from rotting._planning.advice.cautions import cautions
from rotting._planning.advice.changes import AdChange
from rotting._planning.advice.charts import charts
from rotting._planning.advice.proposal import BudgetMove, Proposal, Step
from rotting._planning.advice.review import review
from rotting._planning.advice.split import split
from rotting._planning.advice.stops import Stop
from rotting._planning.advice.wording import Wording, gain_text
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import divide
from rotting._planning.model.posterior import Z80
from rotting._planning.results import Action, ArmChart, Backtest, Estimate, Gain, Plan


class Planner:
    """Plans from one outlook. That of a week `before` it shows what has changed."""

    def __init__(self, now: Outlook, before: Outlook | None) -> None:
        self._now, self._before = now, before
        self._latest: tuple[Adviser, Proposal | None] | None = None

    def plan(
        self, brief: Brief, impressions: int | None, budget: float | None, backtest: Backtest
    ) -> Plan:
        outlook, (adviser, before) = self._now, self._advisers(brief)
        situation, ads, panel = adviser.situation, outlook.ads, outlook.panel
        by_spend = outlook.has_spend and impressions is None
        price = outlook.price if by_spend else np.ones_like(outlook.price)
        usual = situation.weekly(
            "spend" if by_spend else "impressions", np.zeros_like(ads.sets.of)
        )[0]
        usual = float(usual or (outlook.findings.pace * situation.running) @ price)
        total = impressions or budget or usual
        scale = float(divide(total, usual, 1.0))

        proposal, words = adviser.choose(scale), Wording(situation)
        reached = float(divide(proposal.cost.sum(), situation.returns.cost.sum(), 1.0))
        total = usual * reached if brief.target else total
        planned = split(situation, adviser.paused, price, total)
        arms = arm_plans(adviser, proposal, planned)
        planned_impressions = sum(arm.planned_impressions for arm in arms)
        spend = round(float(planned @ outlook.price), 2) if outlook.has_spend else None
        advised, listed = len(adviser.changes.by_arm) + len(adviser.stops), len(proposal.steps)
        left_over = advised - listed + len(proposal.moves)
        actions = _actions(adviser, proposal)
        return Plan(
            goal=words.goal(
                planned_impressions,
                spend if by_spend else None,
                at_most=reached < min(scale, 1) - 0.02,
            ),
            summary=words.summary(len(actions), left_over),
            last_day=panel.date(panel.days - 1),
            last_day_partial=panel.last_day_done < 1,
            level=ads.level,
            currency=ads.currency,
            impressions=planned_impressions,
            budget=spend,
            actions=actions,
            gains=_gains(proposal),
            arms=arms,
            warnings=tuple(cautions(proposal, scale, reached, backtest)),
            backtest=backtest,
            charts={arm.name: self._charts[arm.name] for arm in arms if arm.name in self._charts},
            judged_by=situation.groups[0].goal if situation.groups else "clicks",
            target_cost=brief.target if brief.goal != "revenue" else None,
            target_roas=round(1 / brief.target, 9)
            if brief.target and brief.goal == "revenue"
            else None,
            campaigns=None if brief.campaigns is None else tuple(sorted(brief.campaigns)),
            review=review(adviser, proposal, before),
            next_week_spend=round(float(proposal.cost.sum()), 2) if outlook.has_spend else None,
        )

    def _advisers(self, brief: Brief) -> tuple[Adviser, Proposal | None]:
        """With the plan of a week before. Both are kept for a plan that differs only in size."""
        latest = self._latest
        if latest is None or latest[0].situation.brief != brief:
            before = Adviser(Situation(self._before, brief)).choose() if self._before else None
            latest = self._latest = Adviser(Situation(self._now, brief)), before
        return latest

    @cached_property
    def _charts(self) -> dict[str, ArmChart]:
        return charts(self._now)


def _actions(adviser: Adviser, proposal: Proposal) -> tuple[Action, ...]:
    # Moves that pay for each other stay together.
    linked = [move for move in proposal.moves if move.why in ("balance", "size")]

    def worth(step: Step) -> float:
        return sum(move.worth for move in linked) if step in linked else adviser.worth(step)

    words, steps = (
        Wording(proposal.situation),
        sorted(proposal.steps, key=lambda step: -worth(step)),
    )
    return tuple(
        _stop(words, step)
        if isinstance(step, Stop)
        else _change(words, step)
        if isinstance(step, AdChange)
        else _move(words, step, proposal)
        for step in steps
    )


def _stop(words: Wording, stop: Stop) -> Action:
    return Action(
        kind="pause",
        level=stop.level,
        target=stop.name,
        arm_ids=tuple(words.ads.labels["id"][arm] for arm in stop.arms),
        text=words.stop_instruction(stop),
        reason=words.stop_reason(stop),
    )


def _change(words: Wording, change: AdChange) -> Action:
    return Action(
        kind="pause" if change.days is None else "replace",
        level=words.ads.labels["level"][change.arm],
        target=words.ads.names[change.arm],
        arm_ids=(words.ads.labels["id"][change.arm],),
        text=words.instruction(change),
        reason=words.reason(change.arm, change),
        by=words.date(change),
    )


def _move(words: Wording, move: BudgetMove, proposal: Proposal) -> Action:
    situation, ads, at = proposal.situation, words.ads, move.holder
    arms, name = (ads.holders.of == at) & situation.running, str(ads.holders.names[at])
    spend = round(float(situation.daily_spend[at]), 2)
    now = round(float(situation.daily_budgets[at]), 2) or spend
    start = now if move.share > 0 else min(now, spend)
    # Rounded towards the present budget, so that it never moves by more than the limit.
    new = round(start + math.trunc(100 * start * move.share * (1 - 1e-9)) / 100, 2)
    # Waste is judged before any ad is replaced.
    changes = [each for each in proposal.changes if not each.days or move.why != "waste"]
    changed = [each.arm for each in changes] + [stop.arms[0] for stop in proposal.stops]
    first = int(arms.argmax())
    is_daily = ads.labels["budget_period"][first] != "lifetime"
    return Action(
        kind="budget",
        level=ads.holders.levels[at],
        target=name,
        arm_ids=tuple(compress(ads.labels["id"], arms)),
        text=words.budget_instruction(name, now, new, spend, is_daily=is_daily),
        reason=words.budget_reason(move, first, bool(arms[changed].any())),
        daily_budget_now=now,
        daily_budget=new,
        daily_spend_now=spend,
    )


def _gains(proposal: Proposal) -> tuple[Gain, ...]:
    situation, gains = proposal.situation, []
    for unit in dict.fromkeys(group.unit for group in situation.groups):
        arms = np.any([group.arms for group in situation.groups if group.unit == unit], 0)
        extra, doubt = proposal.gain(arms, Proposal(situation))
        if doubt > 0:
            baseline = float(situation.returns.units()[arms].sum())
            estimate = Estimate(extra, extra - Z80 * doubt, extra + Z80 * doubt)
            spend_change = proposal.cost[arms].sum() / situation.returns.cost[arms].sum() - 1
            text = gain_text(unit, baseline, estimate, spend_change)
            if any(change.days and arms[change.arm] for change in proposal.changes):
                text += " Most of what a new ad adds comes in later weeks."
            gains.append(Gain(unit=unit, baseline=baseline, extra=estimate, text=text))
    return tuple(gains)
