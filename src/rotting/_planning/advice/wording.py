"""The plan's sentences."""

import math
from dataclasses import dataclass
from datetime import date

from rotting._planning.advice.actions import Move
from rotting._planning.advice.changes import Change
from rotting._planning.advice.returns import Returns
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings
from rotting._planning.model.panel import WEEK, Panel
from rotting._planning.results import Estimate, Level
from rotting._words import counted

NOUNS: dict[Level, str] = {"ad": "ad", "ad_set": "ad set", "campaign": "campaign"}


def singular(plural: str) -> str:
    return plural.removesuffix("es" if plural.endswith("sses") else "s")


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def roughly(number: float, *, sign: str = "") -> str:
    """Two significant figures, and at most one decimal."""
    digits = min(1, 1 - math.floor(math.log10(abs(number) or 1)))
    return f"{round(number, digits) + 0.0:{sign},.{max(digits, 0)}f}"


def percent(rate: float) -> str:
    return f"{rate:.{max(0, 1 - math.floor(math.log10(100 * rate or 1)))}%}"


def spoken(day: date) -> str:
    return f"{day.day} {day:%B}"


def gain_text(unit: str, baseline: float, extra: Estimate, spend_change: float) -> str:
    spend = ""
    if abs(spend_change) >= 0.005:
        spend = f", for {abs(spend_change):.0%} {'more' if spend_change > 0 else 'less'} spend"
    return (
        f"About {roughly(abs(extra.value))} {'more' if extra.value >= 0 else 'fewer'} {unit} next "
        f"week than the {roughly(baseline)} expected with no change{spend} (80% range "
        f"{roughly(extra.low, sign='+')} to {roughly(extra.high, sign='+')}). "
        "This is a forecast from observational data, not the result of an experiment."
    )


@dataclass(frozen=True, eq=False)
class Wording:
    ads: Ads
    panel: Panel
    findings: Findings
    returns: Returns

    @property
    def noun(self) -> str:
        return NOUNS[self.ads.level]

    @property
    def nouns(self) -> str:
        return self.noun + "s"

    def money(self, amount: float) -> str:
        decimals = 0 if amount >= 1000 else max(2, 1 - math.floor(math.log10(amount or 1)))
        figure, currency = f"{amount:,.{decimals}f}", self.ads.currency or ""
        return f"{figure} {currency}" if currency.isalpha() else currency + figure

    def goal(self, impressions: int, budget: float | None, by_impressions: bool) -> str:
        running = [
            group for group in self.returns.groups if self.findings.running[group.arms].any()
        ]
        kinds = ("results" if group.apart else group.unit for group in running)
        units = list(dict.fromkeys(kinds)) or [self.ads.success_name]
        wanted = listed(units) if len(units) <= 3 else f"results of {len(units)} kinds"
        if not running:
            return f"Goal: the most {wanted}."
        if by_impressions or budget is None:
            return f"Goal: the most {wanted} from {impressions:,} impressions next week."
        return f"Goal: the most {wanted} for a spend of {self.money(budget)} next week."

    def summary(self, actions: int, left_over: int) -> str:
        running = self.findings.running
        if not running.any():
            return f"No {self.nouns} are running at the end of the export, so there is no plan."
        if not (running & self.findings.judged).any():
            return (
                f"Too early to tell: no running {self.noun} has both a week of history "
                f"and enough {self.ads.success_name} to be judged. Export again in a week."
            )
        wearing = int((running & self.findings.wearing).sum())
        declining = (running & self.findings.declining).sum() - wearing
        young = (running & ~self.findings.judged).sum()
        states = [f"{wearing or 'none'} show{'s' * (wearing <= 1)} evidence of wear"]
        if declining:
            states.append(f"{declining} declined for an unknown cause")
        if young:
            states.append(f"{young} cannot be judged yet")
        text = f"Of {counted(running.sum(), 'running ' + self.noun)}, {listed(states)}."
        if left_over:
            text += f" The advice for each has {counted(left_over, 'smaller change')}."
        if actions or left_over:
            return text
        if wearing:
            text += f" A new ad is unlikely to beat {'them' if wearing > 1 else 'it'} yet."
        return f"{text} No change is clearly worth making this week."

    def date(self, change: Change) -> date | None:
        return None if change.days is None else self.panel.date(self.panel.days - 1 + change.days)

    def instruction(self, change: Change) -> str:
        name = self.ads.names[change.arm]
        holder = self.ads.holder_names[self.ads.holder[change.arm]]
        if self.ads.level != "ad":
            name = f'the ads of "{name}"'
        else:
            is_named = not holder or holder == name or f"{holder})" in name
            name = f'"{name}"' if is_named else f'"{name}" in "{holder}"'
        by = self.date(change)
        return f"Replace {name} by about {spoken(by)}." if by else f"Pause {name}."

    def budget_instruction(self, name: str, now: float, new: float) -> str:
        return (
            f'{"Raise" if new > now else "Lower"} the daily budget of "{name}" by '
            f"{abs(new / now - 1):.0%}, from {self.money(now)} to {self.money(new)}."
        )

    def budget_reason(self, move: Move, arm: int, after_changes: bool) -> str:
        standing = self._standing(arm, move.efficiency)
        if after_changes:
            standing = f"With the changes to its ads, {standing[0].lower()}{standing[1:]}"
        if move.others != move.efficiency:
            others = NOUNS[self.ads.holder_level]
            standing += f", against {self._figure(move.others)} in the other {others}s"
        if (move.efficiency - move.others) * move.share > 0:
            return f"{standing}."
        return f"This brings the week's spend nearer what you asked for. {standing}."

    def reason(self, arm: int, change: Change | None) -> str:
        findings = self.findings
        if not findings.running[arm]:
            rows = self.panel.starts[arm : arm + 2]
            if rows[0] == rows[1]:
                return "It has had no impressions."
            last_day = self.panel.date(self.panel.day[rows[1] - 1])
            return f"No impressions since {spoken(last_day)} {last_day.year}."
        if not findings.judged[arm]:
            return self._too_early(arm)
        if not self.panel.successes[slice(*self.panel.starts[arm : arm + 2])].any():
            shown = counted(self.panel.shown[arm], "impression")
            return f"It has had no {self.ads.success_name} from {shown}."
        standing = self._standing(arm, self.returns.efficiency[arm])
        if change is None:
            if findings.wearing[arm]:
                standing += ", and a new ad is unlikely to do clearly better within four weeks"
            return f"{self._trend(arm)} {standing}."
        alternative = self._figure(change.alternative)
        if change.days is not None:
            later = " and getting worse" if change.days > WEEK and findings.declining[arm] else ""
            return (
                f"{self._trend(arm)} {standing}{later}, against about {alternative} for a new ad."
            )
        holder = self.ads.holder_names[self.ads.holder[arm]]
        others = f"the rest of its {NOUNS[self.ads.holder_level]}" if holder else "the other ads"
        trend = f" {self._trend(arm)}" if findings.declining[arm] else ""
        return f"{standing}, against {alternative} if {others} took over.{trend}"

    def _too_early(self, arm: int) -> str:
        rows = slice(*self.panel.starts[arm : arm + 2])
        days = counted(self.panel.days - self.panel.day[rows][0], "day")
        plural = self.ads.success_name
        successes = counted(self.panel.successes[rows].sum(), singular(plural), plural)
        shown = counted(self.panel.shown[arm], "impression")
        return f"Too early to tell, with {successes} from {shown} in {days}."

    def _trend(self, arm: int) -> str:
        findings = self.findings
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

    def _standing(self, arm: int, efficiency: float) -> str:
        group = self.returns.groups[self.returns.group[arm]]
        if not self.returns.has_spend:
            return f"It brings {self._figure(efficiency)} {group.unit} per 1,000 impressions"
        unit = "result" if group.by_results else singular(group.unit)
        return f"Its cost per {unit} is {self._figure(efficiency)}"

    def _figure(self, efficiency: float) -> str:
        return self.money(1 / efficiency) if self.returns.has_spend else f"{1000 * efficiency:.3g}"
