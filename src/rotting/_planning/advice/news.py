"""What happened to the cost per result or ROAS, in figures and in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import cause_names, listed, singular, spoken
from rotting._planning.model.panel import WEEK
from rotting._planning.model.returns import Group
from rotting._planning.model.shifts import Weeks
from rotting._planning.results import Cause, Goal, Shift, ShiftWeek

LEAST_SHARE = 0.1  # Of the spend, for a kind of result to make the news.
MOST_ADS = 3
WORTH_NAMING = 0.1  # Of the move.
# Where to look, when a move is for the worse.
_LOOK_AT: dict[Cause, str] = {
    "price": "Look at bids, audiences and the season.",
    "click_rate": "Look at the ads themselves, and at who sees them.",
    "conversion_rate": "Look at the landing page, the offer and the tracking.",
    "order_value": "Look at prices, discounts and what is being sold.",
    "mix": "Look at which ads have been getting the money.",
}


def shifts(situation: Situation) -> Iterator[Shift]:
    outlook, cost = situation.outlook, situation.returns.cost
    for group in situation.groups if outlook.has_spend else ():
        arms = group.arms & situation.chosen & ~situation.untracked
        if cost @ arms <= LEAST_SHARE * cost.sum():
            continue
        goals: list[Goal] = [group.goal]
        if group.goal != "clicks" and situation.ads.total("revenue") @ arms > 0:
            goals += ["revenue", "results"] if situation.ads.has_results else []
        for goal in dict.fromkeys(goals):
            weeks = Weeks(outlook, arms, goal)
            if since := weeks.moved_since():
                yield _shift(situation, group, weeks, since)
                break


def _shift(situation: Situation, group: Group, weeks: Weeks, since: int) -> Shift:
    panel, causes = situation.outlook.panel, _causes(situation, weeks)
    values = {at: _value(weeks, at) for at in np.flatnonzero(weeks.returns)[::-1].tolist()}
    first_days = {at: panel.date(panel.whole_days - WEEK * (at + 1)) for at in values}
    (parts, wear), move = _parts(weeks, since, 0, causes), values[0] - values[since]
    order = sorted(parts, key=lambda cause: -parts[cause] / move)
    worse = -1 if weeks.goal == "revenue" else 1
    has_fallen = worse * parts.get("click_rate", 0) > WORTH_NAMING * abs(move)
    shift = Shift(
        measure="roas" if weeks.goal == "revenue" else "cost",
        unit=group.unit if weeks.goal == "clicks" else group.kind.name,
        platform=group.kind.platform,
        currency=situation.currency,
        since=first_days[since],
        before=values[since],
        now=values[0],
        parts={cause: parts[cause] for cause in order},
        cause=next(cause for cause in order if cause != "late_results"),
        wear=wear if has_fallen else None,
        ads=_behind(situation, weeks, since),
        headline="",
        text="",
        weeks=tuple(
            ShiftWeek(
                first_day=first_days[at], value=value, parts=_parts(weeks, since, at, causes)[0]
            )
            for at, value in values.items()
        ),
    )
    return _in_words(shift, Wording(situation), group, since)


def _value(weeks: Weeks, week: int) -> float:
    return float(weeks.returns[week] ** (1 if weeks.goal == "revenue" else -1))


def _causes(situation: Situation, weeks: Weeks) -> list[Cause]:
    """Those that the export can tell apart."""
    applies: dict[Cause, object] = {
        "price": True,
        "click_rate": situation.ads.has_clicks[weeks.arms].any(),
        "conversion_rate": weeks.goal != "clicks",
        "order_value": weeks.goal == "revenue" and situation.ads.has_results,
        "mix": True,
        "late_results": weeks.totals.due[0] < weeks.totals.clicks[0],
    }
    return [cause for cause, holds in applies.items() if holds]


def _parts(
    weeks: Weeks, since: int, week: int, causes: list[Cause]
) -> tuple[dict[Cause, float], float]:
    """In money or ROAS, with wear's share of the click rate's part."""
    (steps, wear), before = weeks.steps(since, week), _value(weeks, since)
    whole = sum(steps.values())
    # The logarithmic mean turns steps of the log into shares of the move.
    mean = before * (1 if weeks.goal == "revenue" else -1)
    if abs(whole) > 1e-9:
        mean = (_value(weeks, week) - before) / whole
    parts = {cause: steps[cause] * mean for cause in causes}
    # What is left is rounding, or the stand-in for clicks.
    rest: Cause = "click_rate" if weeks.goal == "clicks" else "conversion_rate"
    parts[rest] += sum(step * mean for cause, step in steps.items() if cause not in causes)
    return parts, float(np.clip(wear, min(steps["click_rate"], 0), 0)) * mean


def _in_words(shift: Shift, words: Wording, group: Group, weeks_ago: int) -> Shift:
    is_roas, move = shift.measure == "roas", shift.now - shift.before
    named = cause_names(has_clicks="click_rate" in shift.parts)

    def written(amount: float) -> str:
        return f"{amount:.2f}" if is_roas else words.money(amount)

    def signed(amount: float) -> str:
        return ("+" if amount >= 0 else "−") + written(abs(amount))

    one = singular(shift.unit) if shift.unit.isalpha() else "result"
    headline = (
        f"{'ROAS' if is_roas else f'Cost per {one}'}{words.where(group.kind)} "
        f"{'rose' if move > 0 else 'fell'} from {written(shift.before)} to {written(shift.now)}"
        f"{' so far' * ('late_results' in shift.parts)} in "
        f"{'a week' if weeks_ago == 1 else 'two weeks'}, mostly through {named[shift.cause]}."
    )
    made_of = listed([f"{named[cause]} ({signed(part)})" for cause, part in shift.parts.items()])
    sentences = [
        f"The move of {signed(move)} since the week from {spoken(shift.since)} is made of "
        f"{made_of}."
    ]
    if shift.wear is not None:
        share = shift.wear / shift.parts["click_rate"]
        sentences.append(
            f"Wear explains about {share:.0%} of the fall in the click rate."
            if share >= 0.05
            else "There is no evidence that wear is why the click rate fell."
        )
    ads = listed([f'"{name}"' for name in shift.ads])
    sentences.append(f"Most of it is in {ads}." if ads else f"It is spread over the {words.nouns}.")
    if (move < 0) == is_roas:
        sentences.append(_LOOK_AT[shift.cause])
    return replace(shift, headline=headline, text=" ".join(sentences))


def _behind(situation: Situation, weeks: Weeks, since: int) -> tuple[str, ...]:
    """The few ads with most of the move. Where all ads share it, those are merely the largest."""
    part, spend = weeks.behind(since)
    order = np.argsort(-part, kind="stable")[:MOST_ADS]
    order = order[part[order] > WORTH_NAMING]
    few = order[: 1 + np.searchsorted(np.cumsum(part[order]), 0.7)]
    if part[few].sum() < 0.5 or len(few) == np.count_nonzero(spend):
        return ()
    return tuple(situation.ads.names[arm] for arm in np.flatnonzero(weeks.arms)[few])
