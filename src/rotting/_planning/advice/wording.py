"""The plan's sentences."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.changes import AdChange
from rotting._planning.advice.proposal import BudgetMove
from rotting._planning.advice.stops import Stop
from rotting._planning.advice.tracking import Alert
from rotting._planning.formats import (
    NOUNS,
    first_few,
    in_currency,
    listed,
    money,
    percent,
    roughly,
    singular,
    spoken,
)
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings
from rotting._planning.model.kinds import Kind
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.model.returns import Group
from rotting._planning.results import BudgetForm, Estimate, Level
from rotting._words import counted


def gain_text(unit: str, baseline: float, extra: Estimate, spend_change: float) -> str:
    spend = ""
    if abs(spend_change) >= 0.005:
        spend = f", for {abs(spend_change):.0%} {'more' if spend_change > 0 else 'less'} spend"
    more, less = ("more in", "less in") if unit == "revenue" else ("more", "fewer")
    return (
        f"About {roughly(abs(extra.value))} {more if extra.value >= 0 else less} {unit} next "
        f"week than the {roughly(baseline)} expected with no change{spend} (likely "
        f"{roughly(extra.low, sign='+')} to {roughly(extra.high, sign='+')}). "
        "This is a forecast from observational data, not the result of an experiment."
    )


@dataclass(frozen=True, eq=False)
class Wording:
    situation: Situation

    @property
    def ads(self) -> Ads:
        return self.situation.ads

    @property
    def panel(self) -> Panel:
        return self.situation.outlook.panel

    @property
    def findings(self) -> Findings:
        return self.situation.outlook.findings

    @property
    def noun(self) -> str:
        return NOUNS[self.ads.level]

    @property
    def nouns(self) -> str:
        return self.noun + "s"

    def money(self, amount: float) -> str:
        return in_currency(money(amount), self.situation.currency)

    def budget(self, amount: float) -> str:
        return in_currency(money(amount).removesuffix(".00"), self.situation.currency)

    def where(self, kind: Kind) -> str:
        """What sets a kind apart from others of its name."""
        attribution = f' counted by "{kind.attribution}"' if kind.attribution else ""
        return attribution + (f" on {kind.platform}" if kind.platform else "")

    def alert(self, alert: Alert) -> str:
        results = alert.kind.name + self.where(alert.kind)
        if alert.last_day is None:
            own = alert.arms & self.situation.running
            names = self.ads.holders.unshared
            places = [name for at in np.unique(names.of[own]) if (name := names.names[at])]
            spent = self.money(self.ads.total("spend")[alert.arms & self.situation.chosen].sum())
            for_whom = f" for {first_few(places)}" if places else ""
            return f"No {results} at all have been counted{for_whom}, after a spend of {spent}."
        since = spoken(self.panel.date(alert.last_day))
        if alert.places:
            return f"No {results} have been counted for {first_few(alert.places)} since {since}."
        if alert.kind.apart:
            return f"No results have been counted for {alert.kind.apart} since {since}."
        return f"No {results} at all have been counted since {since}."

    def goal(self, impressions: int, budget: float | None) -> str:
        """Without a `budget`, the week is one of `impressions`."""
        brief, running = self.situation.brief, self.situation.groups

        def unit(group: Group) -> str:
            if group.goal == "results" or self.situation.untracked[group.arms].all():
                return "results" if group.kind.apart else group.kind.name
            return group.unit

        units = list(dict.fromkeys(map(unit, running))) or [self._evidence]
        wanted = listed(units) if len(units) <= 3 else f"results of {len(units)} kinds"
        if not running:
            return f"Goal: the most {wanted}."
        if brief.target and brief.goal == "revenue":
            return f"Goal: the most {wanted} at a ROAS of at least {1 / brief.target:.3g}."
        if brief.target:
            return f"Goal: the most {wanted} at a cost of at most {self.money(brief.target)} each."
        if budget is None:
            return f"Goal: the most {wanted} from {impressions:,} impressions next week."
        return f"Goal: the most {wanted} for a spend of {self.money(budget)} next week."

    def summary(self, actions: int, left_over: int, *, has_news: bool) -> str:
        running = self.situation.running
        if not running.any():
            return f"No {self.nouns} are running at the end of the export, so there is no plan."
        if not (running & self.findings.judged).any() and not actions:
            return (
                f"Too early to tell: no running {self.noun} has both a week of history "
                f"and enough {self._evidence} to be judged. Export again in a week."
            )
        wearing = int((running & self.findings.wearing).sum())
        declining = (running & self.findings.declining).sum() - wearing
        young = (running & ~self.findings.judged).sum()
        states = [f"{wearing or 'none'} show{'s' * (wearing <= 1)} evidence of wear"]
        if not self.ads.has_clicks[running].any():
            states = ["none can be checked for wear without clicks"]
        if declining:
            states.append(f"{declining} declined for an unknown cause")
        if young:
            states.append(f"{young} cannot be judged yet")
        text = f"Of {counted(running.sum(), 'running ' + self.noun)}, {listed(states)}."
        if left_over:
            text += f" The list of {self.nouns} has {counted(left_over, 'smaller change')} too."
        if actions or left_over or has_news:
            return text
        if wearing:
            text += f" A new ad is unlikely to beat {'them' if wearing > 1 else 'it'} yet."
        return f"{text} No change is clearly worth making this week."

    @property
    def _evidence(self) -> str:
        return self.ads.success_name if self.ads.has_clicks.any() else "results"

    def date(self, change: AdChange) -> date | None:
        return None if change.days is None else self.panel.date(self.panel.days - 1 + change.days)

    def placed(self, name: str, level: Level, arm: int) -> str:
        """A name in quotes, with its ad set or campaign where that helps to find it."""
        parent = self.ads.sets.names[self.ads.sets.of[arm]] if level == "ad" else None
        if not parent or parent == name or f"{parent})" in name:
            return f'"{name}"'
        return f'"{name}" in "{parent}"'

    def instruction(self, change: AdChange) -> str:
        level, by = self.ads.labels["level"][change.arm], self.date(change)
        name = self.placed(self.ads.names[change.arm], level, change.arm)
        name = name if level == "ad" else f"the ads of {name}"
        return f"Replace {name} by about {spoken(by)}." if by else f"Pause {name}."

    def stop_instruction(self, stop: Stop) -> str:
        noun = "" if stop.level == "ad" else f"the {NOUNS[stop.level]} "
        return f"Pause {noun}{self.placed(stop.name, stop.level, stop.arms[0])}."

    def stop_reason(self, stop: Stop, arm: int | None = None) -> str:
        if not stop.spent:
            return "The week's budget does not cover the least that the platform accepts for it."
        is_part = arm is not None and stop.level != self.ads.labels["level"][arm]
        usual = "your target lets one cost" if stop.by_target else "one usually costs"
        lacking = f"a result, where {usual} {self.money(stop.usual)}"
        return (
            f"{f'Its {NOUNS[stop.level]}' if is_part else 'It'} spent {self.money(stop.spent)} in "
            f"{counted(stop.days, 'day')} without "
            f"{lacking if self.ads.has_results else 'any revenue'}. "
            "Check first that it is meant to bring results, and that they are counted."
        )

    def budget_instruction(
        self, name: str, now: float, new: float, spend: float, form: BudgetForm
    ) -> str:
        verb = "Raise" if new > now else "Lower"
        amounts = f"from {self.budget(now)} to {self.budget(new)}"
        if form == "lifetime":
            return f'{verb} the lifetime budget of "{name}", to take its daily spend {amounts}.'
        what = {
            "daily": f'the daily budget of "{name}"',
            "shared": f'the shared daily budget "{name}"',
            "ad_sets": f'the daily budgets of the ad sets in "{name}"',
        }[form]
        if new < now and spend < 0.95 * now:
            return (
                f"{verb} {what} {amounts}, which is {1 - new / spend:.0%} under the "
                f"{self.money(spend)} that it spends."
            )
        in_all = " in all" * (form == "ad_sets")
        return f"{verb} {what} by {abs(new / now - 1):.0%}, {amounts}{in_all}."

    def budget_reason(self, move: BudgetMove, arm: int, after_changes: bool) -> str:
        if move.why == "even":
            return (
                "This keeps the week within your budget. The cuts are even, since results are "
                "not being counted."
            )
        reason = self._budget_reason(move, arm, after_changes)
        if move.share < 0 and 1 < move.amount == self.situation.least_budgets[move.holder]:
            return f"{reason} The platform accepts no lower budget."
        return reason

    def _budget_reason(self, move: BudgetMove, arm: int, after_changes: bool) -> str:
        standing, others = self.standing(arm, move.efficiency), self.figure(arm, move.others)
        if after_changes:
            standing = f"With the changes to its ads, {standing[0].lower()}{standing[1:]}"
        if self.situation.target_of(self.group(arm)):
            return f"{standing}, against your target of {others}."
        if move.others != move.efficiency:
            standing += (
                f", against {others} in the other {NOUNS[self.ads.holders.levels[move.holder]]}s"
            )
        if (move.efficiency - move.others) * move.share > 0:
            return f"{standing}."
        return f"This brings the week's spend nearer what you asked for. {standing}."

    def reason(self, arm: int, change: AdChange | None) -> str:
        findings = self.findings
        if not findings.running[arm]:
            rows = self.panel.starts[arm : arm + 2]
            if rows[0] == rows[1]:
                return "It has had no impressions."
            if self.ads.ends[arm] < self.panel.days:
                is_off = np.isinf(self.ads.ends[arm])
                return "The export says that it is switched off." if is_off else "It has ended."
            last_day = self.panel.date(self.panel.day[rows[1] - 1])
            return f"No impressions since {spoken(last_day)} {last_day.year}."
        if self.situation.untracked[arm]:
            return "Its results may not be counted. Check the tracking before you change it."
        clicks = self.panel.successes[slice(*self.panel.starts[arm : arm + 2])]
        if findings.has_rate[arm] and not clicks.any():
            shown = counted(self.panel.shown[arm], "impression")
            return f"It has had no {self.ads.success_name} from {shown}."
        if not findings.judged[arm]:
            return self._too_early(arm)
        standing = self.standing(arm, self.situation.returns.efficiency[arm])
        if change is None:
            if findings.wearing[arm]:
                standing += ", and a new ad would not yet do clearly better"
            return f"{self._trend(arm)} {standing}.".strip()
        alternative = self.figure(arm, change.alternative)
        if change.days is not None:
            later = " and getting worse" if change.days > WEEK and findings.declining[arm] else ""
            against = f"against about {alternative} for a new ad"
            return f"{self._trend(arm)} {standing}{later}, {against}.".strip()
        sets = self.ads.sets
        parent = sets.of[arm]
        others = (
            f"the rest of its {NOUNS[sets.levels[parent]]}"
            if sets.names[parent]
            else "the other ads"
        )
        trend = f" {self._trend(arm)}" if findings.declining[arm] else ""
        return f"{standing}, against {alternative} if {others} took over.{trend}"

    def _too_early(self, arm: int) -> str:
        rows = slice(*self.panel.starts[arm : arm + 2])
        days = counted(self.panel.days - self.panel.day[rows][0], "day")
        plural, count = self.ads.success_name, self.panel.successes[rows].sum()
        if not self.ads.has_clicks[arm]:
            plural, count = "results", self.situation.outlook.results[arm]
        successes = counted(count, singular(plural), plural)
        shown = counted(self.panel.shown[arm], "impression")
        return f"Too early to tell, with {successes} from {shown} in {days}."

    def _trend(self, arm: int) -> str:
        findings = self.findings
        if findings.evidence[arm] < 1:
            return "It is small, so it is judged together with the other ads of its name."
        if not findings.has_rate[arm]:
            return ""
        rate = f"Its {singular(self.ads.success_name)} rate"
        fresh, now = percent(findings.fresh_rate[arm]), percent(findings.rate[arm])
        if findings.wearing[arm]:
            shown = roughly(self.panel.shown[arm])
            return (
                f"{rate} fell from {fresh} to {now} over about {shown} impressions, more than the "
                "rest of the account explains: it is wearing out."
            )
        if findings.declining[arm]:
            return f"{rate} fell from {fresh} to {now}, but there is no evidence that wear is why."
        return f"{rate} is {now}, with no evidence of wear."

    def group(self, arm: int) -> Group:
        returns = self.situation.returns
        return returns.groups[int(returns.group[arm])]

    def measure(self, arm: int) -> str:
        """What `figure` gives."""
        group = self.group(arm)
        if not self.situation.outlook.has_spend:
            return f"yield of {group.unit} per 1,000 impressions"
        if group.goal == "revenue":
            return "ROAS"
        return f"cost per {'result' if group.goal == 'results' else singular(group.unit)}"

    def standing(self, arm: int, efficiency: float) -> str:
        return f"Its {self.measure(arm)} is {self.figure(arm, efficiency)}"

    def figure(self, arm: int, efficiency: float) -> str:
        if not self.situation.outlook.has_spend:
            return np.format_float_positional(1000 * efficiency, 3, fractional=False, trim="-")
        return (
            f"{efficiency:.2f}" if self.group(arm).goal == "revenue" else self.money(1 / efficiency)
        )
