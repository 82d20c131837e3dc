"""What happened to the cost per result or ROAS, in figures and in words."""

from collections.abc import Iterator

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import capital, cause_names, listed, singular, spoken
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
    panel, is_roas = situation.outlook.panel, weeks.goal == "revenue"
    has_clicks = situation.ads.has_clicks[weeks.arms].any()

    def value(week: int) -> float:
        return float(weeks.returns[week] ** (1 if is_roas else -1))

    def parts(week: int) -> tuple[dict[Cause, float], float]:
        """In money or ROAS: the logarithmic mean turns steps of the log into shares of the move."""
        steps, wear = weeks.steps(since, week)
        whole = sum(steps.values())
        mean = (
            (value(week) - value(since)) / whole
            if abs(whole) > 1e-9
            else value(since) * (1 if is_roas else -1)
        )
        kept = {cause: step * mean for cause, step in steps.items() if applies[cause]}
        # What is left is rounding, or the stand-in for clicks.
        rest: Cause = "click_rate" if weeks.goal == "clicks" else "conversion_rate"
        kept[rest] += sum(step * mean for cause, step in steps.items() if not applies[cause])
        return kept, float(np.clip(wear, min(steps["click_rate"], 0), 0)) * mean

    applies: dict[Cause, bool] = {
        "price": True,
        "click_rate": bool(has_clicks),
        "conversion_rate": weeks.goal != "clicks",
        "order_value": is_roas and situation.ads.has_results,
        "mix": True,
        "late_results": bool(weeks.totals.due[0] < weeks.totals.clicks[0]),
    }
    (split, wear), move = parts(0), value(0) - value(since)
    order = sorted(split, key=lambda cause: -split[cause] / move)
    cause = next(each for each in order if each != "late_results")
    has_fallen = has_clicks and split["click_rate"] * (1 if is_roas else -1) < -WORTH_NAMING * abs(
        move
    )
    ads = _behind(situation, weeks, since)
    first_days = [
        panel.date(panel.whole_days - WEEK * (at + 1)) for at in range(len(weeks.returns))
    ]

    words, unit = Wording(situation), group.unit if weeks.goal == "clicks" else group.kind.name

    def written(amount: float, sign: str = "") -> str:
        figure = f"{abs(amount):.2f}" if is_roas else words.money(abs(amount))
        return ("+" if amount >= 0 else "−") * bool(sign) + figure

    one = singular(unit) if unit.isalpha() else "result"
    measure = ("ROAS" if is_roas else f"cost per {one}") + words.where(group.kind)
    named = cause_names(has_clicks=bool(has_clicks))
    headline = (
        f"{capital(measure)} {'rose' if move > 0 else 'fell'} from {written(value(since))} to "
        f"{written(value(0))}{' so far' * applies['late_results']} in "
        f"{'a week' if since == 1 else 'two weeks'}, mostly through {named[cause]}."
    )
    made_of = listed([f"{named[each]} ({written(split[each], '+')})" for each in order])
    sentences = [
        f"The move of {written(move, '+')} since the week from {spoken(first_days[since])} is "
        f"made of {made_of}."
    ]
    if has_fallen:
        share = wear / split["click_rate"]
        sentences.append(
            f"Wear explains about {share:.0%} of the fall in the click rate."
            if share >= 0.05
            else "There is no evidence that wear is why the click rate fell."
        )
    quoted = listed([f'"{name}"' for name in ads])
    sentences.append(
        f"Most of it is in {quoted}." if ads else f"It is spread over the {words.nouns}."
    )
    if weeks.returns[0] < weeks.returns[since]:
        sentences.append(_LOOK_AT[cause])
    return Shift(
        measure="roas" if is_roas else "cost",
        unit=unit,
        platform=group.kind.platform,
        currency=situation.currency,
        since=first_days[since],
        before=value(since),
        now=value(0),
        parts={each: split[each] for each in order},
        cause=cause,
        wear=wear if has_fallen else None,
        ads=ads,
        headline=headline,
        text=" ".join(sentences),
        weeks=tuple(
            ShiftWeek(first_day=first_days[at], value=value(at), parts=parts(at)[0])
            for at in np.flatnonzero(weeks.returns)[::-1].tolist()
        ),
    )


def _behind(situation: Situation, weeks: Weeks, since: int) -> tuple[str, ...]:
    """The few ads with most of the move. Where all ads share it, those are merely the largest."""
    part, spend = weeks.behind(since)
    order = np.argsort(-part, kind="stable")[:MOST_ADS]
    order = order[part[order] > WORTH_NAMING]
    few = order[: 1 + np.searchsorted(np.cumsum(part[order]), 0.7)]
    if part[few].sum() < 0.5 or len(few) == np.count_nonzero(spend):
        return ()
    return tuple(situation.ads.names[arm] for arm in np.flatnonzero(weeks.arms)[few])
