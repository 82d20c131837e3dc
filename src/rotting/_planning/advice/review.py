"""The weekly review. Nothing is stored: last week's plan is made again from the days before it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rotting._planning.advice.actions import Adviser
from rotting._planning.advice.brief import Situation
from rotting._planning.advice.changes import LATEST, AdChange
from rotting._planning.advice.follow_up import follow_up
from rotting._planning.advice.proposal import Proposal, Step
from rotting._planning.advice.stops import Stop
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import capital, first_few, listed, spoken
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.results import NewAds, Review, WeekFigures, WeekOnWeek

NOTABLE = 0.05  # A change in cost or spend that is worth a mention.
_FOR_SIZE = "It is for the size of week that you asked for."


def review(adviser: Adviser, proposal: Proposal, before: Proposal | None) -> Review:
    new_ads, now = _new_ads(adviser), adviser.situation
    follow_ups = (
        [
            follow_up(now, before.situation, each.step, what, each.arms)
            for what, each in _advised(before).items()
        ]
        if before
        else []
    )
    return Review(
        weeks=tuple(_weeks(adviser.situation)),
        changes=tuple(_changes(proposal, before)) if before else (),
        new_ads=new_ads,
        new_ads_text=_new_ads_text(adviser.situation, new_ads),
        follow_ups=tuple(filter(None, follow_ups)),
    )


def _weeks(situation: Situation) -> Iterator[WeekOnWeek]:
    end, kinds = situation.outlook.panel.whole_days, situation.outlook.kinds
    for kind in sorted(kinds, key=lambda kind: -situation.returns.cost[kind.arms].sum()):
        last, before = (
            _figures(situation, kind.arms & situation.chosen, day) for day in (end, end - WEEK)
        )
        # Part of a week would be no fair comparison.
        whole = before if end >= 2 * WEEK else None
        if last.impressions or (whole and whole.impressions):
            by_clicks = last.results is None and situation.ads.has_clicks[kind.arms].any()
            unit = situation.ads.success_name if by_clicks else kind.name
            lag = situation.outlook.lags.of_arm(int(kind.arms.argmax()))
            is_counted = not situation.untracked[kind.arms].any()
            yield WeekOnWeek(
                unit=unit,
                platform=kind.platform,
                last_week=last,
                week_before=whole,
                still_to_come=round(lag.missing * 20) / 20 if lag.is_seen and is_counted else 0.0,
                attribution=kind.attribution,
                currency=situation.currency,
            )


def _figures(situation: Situation, arms: Flags, end: int) -> WeekFigures:
    ads, panel = situation.ads, situation.outlook.panel
    own = arms[ads.arm]
    rows = np.flatnonzero(own & ads.between(end - WEEK, end))

    def total(figure: str) -> float | None:
        values = ads.figures.get(figure)
        return (
            None
            if values is None or not values.any(where=own)
            else round(float(values[rows].sum()), 6)
        )

    def ratio(above: float | None, below: float | None) -> float | None:
        return above / below if above is not None and below else None

    spend, results, revenue = total("spend"), total("results"), total("revenue")
    counted = rows[ads.figures["reach"][rows] > 0] if "reach" in ads.figures else rows[:0]
    return WeekFigures(
        first_day=panel.date(max(end - WEEK, 0)),
        last_day=panel.date(end - 1),
        impressions=int(total("impressions") or 0),
        successes=int(total("successes") or 0) if ads.has_clicks[arms].any() else None,
        spend=spend,
        results=results,
        cost_per_result=ratio(spend, total("successes") if results is None else results),
        revenue=revenue,
        roas=ratio(revenue, spend),
        frequency=ratio(float(ads.figures["impressions"][counted].sum()), total("reach")),
    )


class _Advised(NamedTuple):
    step: Step
    what: str  # Such as 'pause "Sale"'.
    arms: Flags
    why: str = ""  # Where its figures are not the cause.


def _advised(proposal: Proposal) -> dict[str, _Advised]:
    ads, words, found = proposal.situation.ads, Wording(proposal.situation), []
    every = np.arange(len(ads.names))
    for step in proposal.steps:
        if isinstance(step, Stop):
            name = words.placed(step.name, step.level, step.arms[0])
            why = "It has now spent too much without a result." if step.spent else _FOR_SIZE
            found.append(_Advised(step, f"pause {name}", np.isin(every, step.arms), why))
        elif isinstance(step, AdChange):
            name = words.placed(ads.names[step.arm], ads.labels["level"][step.arm], step.arm)
            found.append(
                _Advised(step, f"{'replace' if step.days else 'pause'} {name}", every == step.arm)
            )
        elif ads.holders.named[step.holder]:
            verb, name = "raise" if step.share > 0 else "lower", str(ads.holders.names[step.holder])
            why = _FOR_SIZE * (step.why in ("size", "even"))
            arms = ads.holders.of == step.holder
            found.append(_Advised(step, f'{verb} the budget of "{name}"', arms, why))
    return {each.what: each for each in found}


def _changes(proposal: Proposal, earlier: Proposal) -> Iterator[str]:
    now, before = proposal.situation, earlier.situation
    advised, was_advised = _advised(proposal), _advised(earlier)
    for what, each in advised.items():
        if what not in was_advised:
            yield f"New: {what}. {each.why or _why(now, before, each.arms)}"
    for what, each in was_advised.items():
        if what not in advised:
            yield f"No longer advised: {what}. {_why(now, before, each.arms)}"
    if same := [what for what in advised if what in was_advised]:
        yield f"Still advised: {listed(same)}."
    worn = np.flatnonzero(
        now.running & now.outlook.findings.wearing & ~before.outlook.findings.wearing
    )
    if worn.size:
        worn = worn[np.argsort(-now.returns.cost[worn])]
        yield f"Newly showing wear: {first_few([now.ads.names[arm] for arm in worn])}."
    if not advised and not was_advised:
        yield "Last week's plan had nothing to change either."


def _why(now: Situation, before: Situation, arms: Flags) -> str:
    cost, earlier_cost = (float(each.returns.cost[arms].sum()) for each in (now, before))
    if not cost or not earlier_cost:
        return "It was not running a week ago." if cost else "It has stopped running."
    arm, words, earlier_words = int(arms.argmax()), Wording(now), Wording(before)
    if now.settling[now.ads.holders.of[arm]]:
        return "Its budget has just been changed."
    if now.untracked[arms].any():
        return "Its results may not be counted."
    if words.group(arm).goal != earlier_words.group(arm).goal:
        return f"It is now judged by {words.group(arm).unit}."
    efficiency = float(now.returns.units()[arms].sum()) / cost
    earlier = float(before.returns.units()[arms].sum()) / earlier_cost
    parts = []
    if abs(efficiency / earlier - 1) > NOTABLE:
        figures = f"from {words.figure(arm, earlier)} to {words.figure(arm, efficiency)}"
        parts.append(f"its expected {words.measure(arm)} went {figures}")
    if abs(cost / earlier_cost - 1) > 2 * NOTABLE:
        size = "spend" if now.outlook.has_spend else "delivery"
        parts.append(
            f"its {size} {'rose' if cost > earlier_cost else 'fell'} by "
            f"{abs(cost / earlier_cost - 1):.0%}"
        )
    return f"{capital(listed(parts)) or 'Its own figures are much as they were a week ago'}."


def _new_ads(adviser: Adviser) -> tuple[NewAds, ...]:
    situation, due = adviser.situation, adviser.changes.successors()
    panel, largest_first = (
        situation.outlook.panel,
        sorted(due, key=lambda arm: -situation.returns.cost[arm]),
    )
    weeks = []
    for start in range(0, LATEST, WEEK):
        names = [
            situation.ads.names[arm] for arm in largest_first if start < due[arm] <= start + WEEK
        ]
        weeks.append(
            NewAds(
                first_day=panel.date(panel.days + start), count=len(names), replacing=tuple(names)
            )
        )
    return tuple(weeks)


def _new_ads_text(situation: Situation, weeks: tuple[NewAds, ...]) -> str:
    findings, nouns = situation.outlook.findings, Wording(situation).nouns
    pace, wearing = findings.pace * situation.running, findings.wearing & situation.running
    counts = [
        f"{each.count} in the week from {spoken(each.first_day)}" for each in weeks if each.count
    ]
    text = (
        f"Have new ads ready: {listed(counts)}."
        if counts
        else "So far, nothing calls for a new ad in the next four weeks."
    )
    if (share := divide(pace[wearing].sum(), pace.sum())) >= 0.005:
        text += f" Wearing {nouns} carry {share:.0%} of the impressions."
    return text
