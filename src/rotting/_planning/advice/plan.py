"""Put a plan together."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import compress

import numpy as np

from rotting._errors import InputError
from rotting._planning.advice.actions import MOST_ACTIONS, Adviser
from rotting._planning.advice.arms import arm_plans
from rotting._planning.advice.brief import Brief, Situation
from rotting._planning.advice.cautions import Size, cautions
from rotting._planning.advice.changes import AdChange
from rotting._planning.advice.charts import charts
from rotting._planning.advice.creatives import creatives, tags
from rotting._planning.advice.currencies import joined
from rotting._planning.advice.news import shifts
from rotting._planning.advice.proposal import BudgetMove, Proposal, Step
from rotting._planning.advice.review import review
from rotting._planning.advice.split import split
from rotting._planning.advice.stops import Stop
from rotting._planning.advice.wording import Wording, gain_text
from rotting._planning.formats import first_few, listed
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import Flags, divide
from rotting._planning.model.posterior import Z80
from rotting._planning.results import Action, ArmChart, Backtest, Estimate, Gain, Plan


class Planner:
    """Plans from one outlook. That of a week `before` it shows what has changed."""

    def __init__(self, now: Outlook, before: Outlook | None) -> None:
        self._now, self._before = now, before
        self._latest: tuple[Brief, list[tuple[Adviser, Proposal | None]]] | None = None

    def plan(
        self,
        brief: Brief,
        impressions: int | None,
        budget: float | None,
        backtest_for: Callable[[Flags], Backtest],
    ) -> Plan:
        """Each currency is planned apart. `backtest_for` gives the record of some ads."""
        advisers = self._advisers(brief)
        if advisers[1:] and (impressions or budget or (brief.target and brief.goal != "revenue")):
            names = [each.situation.currency or "one that is not named" for each, _ in advisers]
            raise InputError(
                f"The spend is in several currencies ({first_few(names)}), and one amount cannot "
                "serve them all. Choose the campaigns of one currency, or plan each file alone."
            )
        running = np.any([each.situation.running for each, _ in advisers], axis=0)
        backtest = backtest_for(running)
        return joined([self._plan(*each, impressions, budget, backtest) for each in advisers])

    def _plan(
        self,
        adviser: Adviser,
        before: Proposal | None,
        impressions: int | None,
        budget: float | None,
        backtest: Backtest,
    ) -> Plan:
        outlook, situation = self._now, adviser.situation
        ads, panel, brief, words = outlook.ads, outlook.panel, situation.brief, Wording(situation)
        pace = outlook.findings.pace * situation.running
        # Whoever plans impressions delivers them, and has no budgets to move.
        by_spend = outlook.has_spend and impressions is None
        proposal = adviser.choose(budget, moves_budgets=by_spend)
        paused = adviser.all_pauses.paused | proposal.paused
        if by_spend:
            planned, asked = pace * adviser.week(proposal), Size(1.0, budget)
            best = split(proposal, paused, outlook.price, float(planned @ outlook.price))
        else:
            usual = situation.weekly("impressions", np.zeros_like(ads.sets.of))[0] or pace.sum()
            planned = best = split(proposal, paused, np.ones_like(pace), impressions or usual)
            asked = Size(float(divide(impressions or usual, usual, 1.0)), None)
        arms = arm_plans(adviser, proposal, planned, best)
        planned_impressions = sum(arm.planned_impressions for arm in arms)
        spend = round(sum(arm.planned_spend or 0 for arm in arms), 2) if outlook.has_spend else None
        advised = {*adviser.changes.by_arm.values(), *adviser.stops}
        actions = _actions(adviser, proposal)
        alerts = sorted(situation.alerts, key=lambda alert: -(situation.returns.cost @ alert.arms))
        news = [f"{words.alert(alerts[0])} Check the tracking."] if situation.has_wide_alert else []
        happened, verdicts = tuple(shifts(situation)), tuple(creatives(situation))
        news += [shift.headline for shift in happened]
        state = words.summary(
            len(actions), len(advised.difference(proposal.steps)), has_news=bool(news)
        )
        return Plan(
            goal=words.goal(planned_impressions, spend if by_spend else None),
            summary=" ".join([*news, state]),
            last_day=panel.date(panel.days - 1),
            last_day_partial=panel.last_day_done < 1,
            level=ads.level,
            currency=situation.currency,
            impressions=planned_impressions,
            budget=spend,
            actions=actions,
            gains=_gains(proposal) if actions else (),
            arms=arms,
            warnings=tuple(cautions(adviser, proposal, asked, backtest)),
            backtest=backtest,
            charts={arm.name: self._charts[arm.name] for arm in arms if arm.name in self._charts},
            judged_by=situation.groups[0].goal if situation.groups else "clicks",
            target_cost=brief.target if brief.goal != "revenue" else None,
            target_roas=round(1 / brief.target, 9)
            if brief.target and brief.goal == "revenue"
            else None,
            campaigns=None if brief.campaigns is None else tuple(sorted(brief.campaigns)),
            review=review(adviser, proposal, before),
            next_week_spend=spend,
            shifts=happened,
            creatives=verdicts,
            tags=tuple(tags(situation)),
        )

    def _advisers(self, brief: Brief) -> list[tuple[Adviser, Proposal | None]]:
        """For each currency in use, with the plan of a week before. Both are kept for a plan that
        differs only in size."""
        latest, now, before = self._latest, self._now, self._before
        if latest is None or latest[0] != brief:
            everything = np.ones(len(now.ads.names), dtype=bool)
            parts = list(now.ads.sharing("currency").values()) if now.has_spend else [everything]
            advisers = [
                (
                    Adviser(Situation(now, brief, arms)),
                    Adviser(Situation(before, brief, arms)).choose() if before else None,
                )
                for arms in parts
                if (arms & brief.covers(now.ads)).any()
            ]
            latest = self._latest = brief, advisers
        return latest[1]

    @cached_property
    def _charts(self) -> dict[str, ArmChart]:
        return charts(self._now)


def _actions(adviser: Adviser, proposal: Proposal) -> tuple[Action, ...]:
    words, holders = Wording(proposal.situation), proposal.situation.ads.holders
    # Moves that pay for each other stay together.
    linked = [move for move in proposal.moves if move.why in ("balance", "size", "even")]
    together = sum(move.worth for move in linked)
    steps = sorted(
        proposal.steps, key=lambda step: -(together if step in linked else adviser.worth(step))
    )

    def action(step: Step) -> Action:
        if isinstance(step, Stop):
            return _stop(words, step)
        return _change(words, step) if isinstance(step, AdChange) else _move(words, step, proposal)

    steps = [
        each for each in steps if not isinstance(each, BudgetMove) or holders.named[each.holder]
    ]
    losses = [step for step in steps if isinstance(step, Stop) and step.spent]
    too_many = len([step for step in steps if step not in linked]) - MOST_ACTIONS
    last = losses[-too_many - 1 :] if too_many > 0 and losses[1:] else []
    actions = [action(step) for step in steps if step not in last]
    return (*actions, *([_stops(words, last)] if last else []))


def _stops(words: Wording, stops: list[Stop]) -> Action:
    parts = tuple(_stop(words, stop) for stop in stops)
    names = listed([part.text.removeprefix("Pause ").removesuffix(".") for part in parts])
    return replace(
        parts[0],
        target=", ".join(part.target for part in parts),
        arm_ids=tuple(each for part in parts for each in part.arm_ids),
        text=f"Pause {names}.",
        reason=f"Together they spent {words.money(sum(stop.spent for stop in stops))} without a "
        "result. Check first that they are meant to bring results, and that these are counted.",
        parts=parts,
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
    # Waste is judged before any ad is replaced.
    changes = [each for each in proposal.changes if not each.days or move.why != "waste"]
    changed = [each.arm for each in changes] + [stop.arms[0] for stop in proposal.stops]
    first = int(arms.argmax())
    return Action(
        kind="budget",
        level=ads.holders.levels[at],
        target=name,
        arm_ids=tuple(compress(ads.labels["id"], arms)),
        text=words.budget_instruction(name, now, move.amount, spend, ads.holders.forms[at]),
        reason=words.budget_reason(move, first, bool(arms[changed].any())),
        daily_budget_now=now,
        daily_budget=move.amount,
        daily_spend_now=spend,
        budget_form=ads.holders.forms[at],
    )


def _gains(proposal: Proposal) -> tuple[Gain, ...]:
    situation, gains, unchanged = proposal.situation, [], Proposal(proposal.situation)
    for unit in dict.fromkeys(group.unit for group in situation.groups):
        arms = np.any([group.arms for group in situation.groups if group.unit == unit], 0)
        arms &= ~situation.untracked  # Nothing can be expected of what is not counted.
        extra, doubt = proposal.gain(arms, unchanged)
        if doubt > 0:
            baseline = float(unchanged.units()[0][arms].sum())
            estimate = Estimate(extra, extra - Z80 * doubt, extra + Z80 * doubt)
            spend_change = proposal.cost[arms].sum() / unchanged.cost[arms].sum() - 1
            text = gain_text(unit, baseline, estimate, spend_change)
            if any(change.days and arms[change.arm] for change in proposal.changes):
                text += " Most of what a new ad adds comes in later weeks."
            gains.append(Gain(unit=unit, baseline=baseline, extra=estimate, text=text))
    return tuple(gains)
