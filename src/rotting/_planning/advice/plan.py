"""Put a plan together."""

import math
from itertools import compress

import numpy as np

from rotting._curves import Floats, Ints
from rotting._errors import InputError
from rotting._planning.advice.actions import LARGEST_MOVE, Move, Week, choose, worth
from rotting._planning.advice.changes import Change, changes
from rotting._planning.advice.charts import charts
from rotting._planning.advice.returns import MULTIPLES, Returns
from rotting._planning.advice.split import split, whole_numbers
from rotting._planning.advice.wording import Wording, gain_text, listed, spoken
from rotting._planning.backtest import FEW_CASES
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings, weekly
from rotting._planning.model.panel import WEEK, divide
from rotting._planning.model.posterior import Z80, Posterior
from rotting._planning.results import Action, Advice, ArmPlan, Backtest, Estimate, Gain, Plan


class Planner:
    """All of a plan that does not depend on its size."""

    def __init__(self, ads: Ads, posterior: Posterior) -> None:
        self.ads, self.posterior, self.panel = ads, posterior, posterior.panel
        self.findings = Findings.of(posterior)
        self.returns = Returns.of(ads, posterior, self.findings)
        self.changes = {
            change.arm: change for change in changes(ads, posterior, self.findings, self.returns)
        }
        self.words = Wording(ads, self.panel, self.findings, self.returns)
        self.last_week = (ads.day >= self.panel.whole_days - WEEK) & (
            ads.day < self.panel.whole_days
        )

    def plan(self, impressions: int | None, budget: float | None, backtest: Backtest) -> Plan:
        ads, findings, returns = self.ads, self.findings, self.returns
        if budget is not None and not returns.has_spend:
            raise InputError(
                "A budget cannot be planned without spend. Export the amount spent too, name its "
                "column with --spend-column, or plan a number of impressions."
            )
        by_spend = returns.has_spend and impressions is None
        usual = self._weekly("spend" if by_spend else "impressions", np.zeros_like(ads.holder))[0]
        price = returns.price if by_spend else np.ones_like(returns.price)
        usual = float(usual or findings.pace @ price)
        total = impressions or budget or usual
        scale = float(divide(total, usual, 1.0))

        paused = np.zeros(len(ads.names), dtype=bool)
        paused[[arm for arm, change in self.changes.items() if change.days is None]] = True
        planned = split(returns, findings, paused, price, total)
        budgets = self._weekly("spend", ads.holder) if returns.has_spend else np.zeros(0)
        week = choose(Week(ads, findings, returns, budgets), list(self.changes.values()), scale)
        actions = self._actions(week)
        arms = self._arms(planned)
        planned_impressions = sum(arm.planned_impressions for arm in arms)
        spend = round(float(planned @ returns.price), 2) if returns.has_spend else None
        return Plan(
            goal=self.words.goal(planned_impressions, spend, not by_spend),
            summary=self.words.summary(len(actions), len(self.changes) - len(week.changes)),
            last_day=self.panel.date(self.panel.days - 1),
            last_day_partial=self.panel.last_day_done < 1,
            level=ads.level,
            currency=ads.currency,
            impressions=planned_impressions,
            budget=spend,
            actions=actions,
            gains=self._gains(week),
            arms=arms,
            warnings=self._warnings(week, scale, backtest),
            backtest=backtest,
            charts=charts(ads.names, self.posterior, findings),
        )

    def _weekly(self, figure: str, owner: Ints) -> Floats:
        """A week of this figure at last week's rate, for each owner of arms."""
        totals = np.bincount(owner, self.ads.total(figure, self.last_week)).astype(float)
        first_day = np.full(len(totals), np.inf)
        np.minimum.at(first_day, owner[self.panel.arm], self.panel.day)
        return weekly(self.panel, totals, first_day)

    def _actions(self, week: Week) -> tuple[Action, ...]:
        ranked = [(worth(each, self.returns), self._change(each)) for each in week.changes]
        # Budget moves pay for each other, so they stay together.
        together = sum(move.worth for move in week.moves)
        ranked += [(together, self._move(move, week)) for move in week.moves]
        return tuple(action for _, action in sorted(ranked, key=lambda each: -each[0]))

    def _change(self, change: Change) -> Action:
        return Action(
            kind="pause" if change.days is None else "replace",
            level=self.ads.level,
            target=self.ads.names[change.arm],
            arm_ids=(self.ads.labels["id"][change.arm],),
            text=self.words.instruction(change),
            reason=self.words.reason(change.arm, change),
            by=self.words.date(change),
        )

    def _move(self, move: Move, week: Week) -> Action:
        arms = self.ads.holder == move.holder
        name = str(self.ads.holder_names[move.holder])
        now = round(float(week.budgets[move.holder]) / WEEK, 2)
        # Rounded towards the present budget, so that it never moves by more than the limit.
        new = round(now + math.trunc(100 * now * move.share * (1 - 1e-9)) / 100, 2)
        changed = any(arms[change.arm] for change in week.changes)
        return Action(
            kind="budget",
            level=self.ads.holder_level,
            target=name,
            arm_ids=tuple(compress(self.ads.labels["id"], arms & self.findings.running)),
            text=self.words.budget_instruction(name, now, new),
            reason=self.words.budget_reason(move, int(arms.argmax()), changed),
            daily_budget_now=now,
            daily_budget=new,
        )

    def _gains(self, week: Week) -> tuple[Gain, ...]:
        gains = []
        for unit in dict.fromkeys(group.unit for group in self.returns.groups):
            arms = np.any([group.arms for group in self.returns.groups if group.unit == unit], 0)
            extra, doubt = week.gain(arms)
            if doubt > 0:
                baseline, cost = float(self.returns.units()[arms].sum()), self.returns.cost * arms
                estimate = Estimate(extra, extra - Z80 * doubt, extra + Z80 * doubt)
                text = gain_text(unit, baseline, estimate, week.multiples() @ cost / cost.sum() - 1)
                gains.append(Gain(unit=unit, baseline=baseline, extra=estimate, text=text))
        return tuple(gains)

    def _arms(self, planned: Floats) -> tuple[ArmPlan, ...]:
        ads, findings, returns = self.ads, self.findings, self.returns
        totals = {figure: ads.total(figure).round(6).tolist() for figure in ads.figures}
        absent = [None] * len(ads.names)
        last_week = ads.total("impressions", self.last_week)
        last_share, share = divide(last_week, last_week.sum()), divide(planned, planned.sum())
        counts = whole_numbers(planned)
        fresh, now = findings.fresh.estimates(), findings.now.estimates()
        coming = self.posterior.next_week(findings.pace)
        cost, margin = 1 / returns.efficiency, np.exp(Z80 * returns.doubt)
        costs = list(map(Estimate, *np.array([cost, cost / margin, cost * margin]).tolist()))

        def arm_plan(arm: int) -> ArmPlan:
            change, judged = self.changes.get(arm), findings.judged[arm]
            is_current = judged and findings.running[arm]
            return ArmPlan(
                id=ads.labels["id"][arm],
                name=ads.names[arm],
                campaign=ads.labels["campaign"][arm],
                ad_set=ads.labels["ad_set"][arm],
                advice=self._advice(arm),
                reason=self.words.reason(arm, change),
                declining=bool(findings.declining[arm]),
                wearing=bool(findings.wearing[arm]),
                replace_by=self.words.date(change) if change else None,
                impressions=int(totals["impressions"][arm]),
                successes=int(totals["successes"][arm]),
                spend=totals.get("spend", absent)[arm],
                results=totals.get("results", absent)[arm],
                result_kind=ads.labels["result_kind"][arm],
                rate_fresh=fresh[arm] if judged else None,
                rate_now=now[arm] if judged else None,
                rate_next=coming[arm] if is_current else None,
                cost_per_result=costs[arm] if is_current and returns.has_spend else None,
                unit=returns.groups[returns.group[arm]].unit,
                last_week_share=float(last_share[arm]),
                share=float(share[arm]),
                planned_impressions=counts[arm],
                planned_spend=(
                    round(float(planned[arm] * returns.price[arm]), 2)
                    if returns.has_spend
                    else None
                ),
            )

        return tuple(map(arm_plan, np.lexsort((-self.panel.shown, -findings.pace)).tolist()))

    def _advice(self, arm: int) -> Advice:
        if not self.findings.running[arm]:
            return "not_running"
        if arm in self.changes:
            return "pause" if self.changes[arm].days is None else "replace"
        return "keep" if self.findings.judged[arm] else "too_early"

    def _warnings(self, week: Week, scale: float, backtest: Backtest) -> tuple[str, ...]:
        warnings, returns, words = [], self.returns, self.words
        if self.panel.last_day_done < 1:
            warnings.append(
                f"The last day, {spoken(self.panel.date(self.panel.days - 1))}, looks unfinished. "
                "It counts in the totals, but not in last week."
            )
        if not self.panel.successes.any():
            warnings.append(
                f"The export has no {self.ads.success_name} at all. Check that they are being "
                "counted, or name another column with --success-column."
            )
        score = backtest.assumed_volume
        if score and score.ratio and score.ratio > 1:
            few = ", though there were few to judge by" if len(backtest.cases) < FEW_CASES else ""
            warnings.append(
                f"On this account's past weeks the model did worse than repeating last week's "
                f"rate{few}. Treat its forecasts with care."
            )
        if not self.findings.running.any():
            return tuple(warnings)
        if not 1 / MULTIPLES[-1] <= scale <= MULTIPLES[-1]:
            warnings.append(
                f"The plan is {scale:.2g} times the size of last week. The data cannot say how the "
                f"{words.nouns} do at that volume."
            )
        reached = week.multiples() @ returns.cost / returns.cost.sum()
        if returns.has_spend and abs(reached - scale) > 0.02:
            warnings.append(
                f"The actions change spend by {reached - 1:+.0%}, not by the {scale - 1:+.0%} "
                f"asked for: they move only a few budgets, each by at most {LARGEST_MOVE:.0%}."
            )
        if unpriced := list(compress(self.ads.names, returns.unpriced & self.findings.running)):
            warnings.append(
                f"Last week has impressions but no spend for {_some(unpriced)}. The costs shown "
                "there assume the account's usual price."
            )
        running = [group for group in returns.groups if self.findings.running[group.arms].any()]
        if "results" in self.ads.figures and not all(group.by_results for group in running):
            some = "Some" if any(group.by_results for group in running) else "The"
            warnings.append(
                f"{some} {words.nouns} are judged by {self.ads.success_name}, as they have too few "
                "results to go by."
            )
        if len(running) > 1 and not any(self.ads.labels["result_kind"]):
            apart = [group.apart for group in running if group.apart]
            warnings.append(
                f"The export does not say what its results are, and those of {_some(apart)} look "
                "like another kind, so no money is moved between them and the rest."
            )
        return tuple(warnings)


def _some(names: list[str]) -> str:
    return listed(names[:3] + [f"{len(names) - 3} more"] * (len(names) > 3))
