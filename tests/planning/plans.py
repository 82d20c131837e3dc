import json
from datetime import timedelta

import polars as pl
import pytest

import rotting
from rotting._reports.planning.plan import record, to_csv


def plan_of(*ads, **brief):
    plan = rotting.fit(pl.concat(ads, how="diagonal_relaxed")).plan(**brief)
    check(plan)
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


def check(plan):
    """What holds for every plan."""
    json.dumps(record(plan), allow_nan=False, default=str)
    assert "nan" not in to_csv(plan).replace(",", " ").split()
    assert len(plan.actions) <= 5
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
            assert all(0 < abs(ad.budget_change) <= 0.2 or ad.budget_change == -0.5 for ad in ads)
        else:
            assert {ad.advice for ad in ads} == {action.kind}
    week_end = plan.last_day + timedelta(7)
    assert bool(plan.gains) == any(not each.by or each.by < week_end for each in plan.actions)
    assert all("observational data" in gain.text for gain in plan.gains)
