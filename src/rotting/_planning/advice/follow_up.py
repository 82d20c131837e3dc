"""Which of last week's advice the export shows was followed, and what came of it."""

import numpy as np

from rotting._planning.advice.brief import Situation
from rotting._planning.advice.changes import AdChange
from rotting._planning.advice.proposal import BudgetMove, Step
from rotting._planning.advice.wording import Wording
from rotting._planning.formats import capital
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.results import FollowUp

LAST_DAYS = 4  # By then a change that was made early in the week shows.
SURE = 1.64  # Standard errors.


def follow_up(
    now: Situation, before: Situation, step: Step, advice: str, arms: Flags
) -> FollowUp | None:
    """None for a replacement that is not due yet."""
    ads, words = now.ads, Wording(now)
    holder = ads.holders.of == ads.holders.of[arms.argmax()]
    if isinstance(step, BudgetMove):
        followed, shown = _budget(now, before, step)
    else:
        followed = not now.running[arms].any()
        shown = "it has stopped" if followed else "it is still running"
        if isinstance(step, AdChange) and step.days:
            if not followed and step.days > WEEK:
                return None
            is_new = (ads.sets.of == ads.sets.of[step.arm]) & now.running & ~before.running
            shown += f", and {'a' if is_new.any() else 'no'} new ad runs in its place" * followed
    text = f"{capital(advice)}: {'followed' if followed else 'not followed'}, as {shown}."
    if followed and not now.running[holder].any():
        saved = f"{words.money(before.returns.cost[arms].sum())} a week"
        text += f" That saves about {saved}." * now.outlook.has_spend
    elif not now.untracked[holder].any():
        # What a pause does shows in the ads that take over its money.
        whose = "Its budget's" if followed and not isinstance(step, BudgetMove) else "Its"
        text += _outcome(now, holder if followed else arms, whose)
    return FollowUp(advice=advice, followed=followed, text=text)


def _budget(now: Situation, before: Situation, move: BudgetMove) -> tuple[bool, str]:
    """A move is followed if at least half of it was made."""
    at, words, end = move.holder, Wording(now), now.outlook.panel.whole_days
    what, was, has = "budget", before.daily_budgets[at], now.daily_budgets[at]
    # Many exports give today's budget for every day. Then only the spend shows a change.
    if np.isclose(was, has) or not was or not has:
        spend = now.ads.holders.total(now.ads.total("spend", now.ads.between(end - LAST_DAYS, end)))
        what, was = "spend", before.daily_spend[at]
        has = spend[at] / now.outlook.panel.days_among_last(LAST_DAYS)
    followed = (divide(has, was, 1.0) - 1) / move.share >= 0.5
    return bool(followed), f"its daily {what} went from {words.budget(was)} to {words.budget(has)}"


def _outcome(now: Situation, arms: Flags, whose: str) -> str:
    ads, outlook, words = now.ads, now.outlook, Wording(now)
    arm, end = int(arms.argmax()), outlook.panel.whole_days
    goal = words.group(arm).goal
    counts = ads.figures["successes"] if goal == "clicks" else ads.outcomes
    units = ads.figures["revenue"] if goal == "revenue" else counts
    weeks = [arms[ads.arm] & ads.between(end - WEEK * (n + 1), end - WEEK * n) for n in (1, 0)]
    count, earned, cost = (
        np.array([each[rows].sum() for rows in weeks]) for each in (counts, units, outlook.cost)
    )
    if not cost.all() or not earned[0]:
        return ""
    if not earned[1]:
        return f" It has since spent {words.money(cost[1])} for nothing." * outlook.has_spend
    was, has = earned / cost
    is_clear = count.all() and abs(np.log(has / was)) > SURE * np.sqrt((1 / count).sum() + 0.01)
    is_late = goal != "clicks" and outlook.lags.of_arm(arm).is_seen
    caveat = " so far" if is_late else "" if is_clear else ", which may be chance"
    figures = f"from {words.figure(arm, was)} to {words.figure(arm, has)}"
    return f" {whose} {words.measure(arm)} went {figures}{caveat}."
