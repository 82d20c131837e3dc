import json
from datetime import timedelta

import polars as pl
import pytest

import rotting
from rotting._planning.formats import money
from rotting._reports.planning.plan import record, to_csv


def plan_of(*ads, **brief):
    plan = rotting.fit(pl.concat(ads, how="diagonal_relaxed")).plan(**brief)
    check(plan, brief.get("budget"))
    return plan


def advice(plan):
    return {ad.name: ad.advice for ad in plan.arms}


def moves(plan):
    """The change in each budget that an action moves."""
    return {
        action.target: round(action.daily_budget / action.daily_budget_now - 1, 2)
        for action in plan.actions
        if action.kind == "budget"
    }


def check(plan, budget=None):
    """What holds for every plan."""
    json.dumps(record(plan), allow_nan=False, default=str)
    assert "nan" not in to_csv(plan).replace(",", " ").split()
    assert budget or len(plan.actions) <= 5 * len({ad.currency for ad in plan.arms})
    check_total(plan, budget)
    assert all(ad.reason.endswith(".") for ad in plan.arms)
    running = [ad for ad in plan.arms if ad.advice != "not_running"]
    assert sum(ad.share for ad in running) == pytest.approx(1 if plan.impressions else 0)
    assert sum(ad.planned_impressions for ad in running) == plan.impressions
    for ad in plan.arms:
        assert ad.declining or not ad.wearing
        assert (ad.advice == "replace") == (ad.replace_by is not None)
        for rate in filter(None, (ad.rate_fresh, ad.rate_now, ad.rate_next)):
            assert 0 <= rate.low <= rate.high <= 1
            assert 0 <= rate.value <= 1
    by_id = {ad.id: ad for ad in plan.arms}
    for action in plan.actions:
        ads = [by_id[each] for each in action.arm_ids]
        if action.kind == "budget":
            assert 0 < action.daily_budget / action.daily_budget_now <= 1.2
            deepest = -1 if budget else -0.5
            assert all(deepest <= ad.budget_change <= 0.2 and ad.budget_change for ad in ads)
        else:
            assert {ad.advice for ad in ads} == {action.kind}
    week_end = plan.last_day + timedelta(7)
    is_counted = not any("Check the tracking" in warning for warning in plan.warnings)
    adds = any(not each.by or each.by < week_end for each in plan.actions)
    assert bool(plan.gains) == adds or not is_counted
    assert all("observational data" in gain.text for gain in plan.gains)


def check_total(plan, budget):
    """The headline, the table and the CSV have one total, which is within the budget."""
    assert all(ad.planned_spend == ad.next_week_spend for ad in plan.arms)
    assert not any(ad.planned_impressions for ad in plan.arms if ad.advice == "pause")
    assert plan.budget == plan.next_week_spend
    if plan.budget is not None:
        assert sum(ad.planned_spend for ad in plan.arms) == pytest.approx(plan.budget)
        assert "for a spend" not in plan.goal or f"of {money(plan.budget)} " in plan.goal
        assert plan.budget <= (budget or plan.budget)
