"""A plan and a backtest as JSON and CSV."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, replace
from typing import Any

from rotting._planning.results import ArmPlan, Backtest, Plan
from rotting._reports.planning import text
from rotting._words import FORMULA

_ESTIMATES = ("rate_fresh", "rate_now", "rate_next", "cost_per_result")
_CSV_FIRST = ("name", "campaign", "ad_set", "advice", "reason", "replace_by")
_CSV_LAST = (
    *("declining", "wearing", "last_week_share", "share", "planned_impressions", "planned_spend"),
    *("impressions", "successes", "spend", "results", "unit", "id"),
    *("level", "platform", "revenue", "last_week_spend", "next_week_spend", "budget_change"),
)
_CSV_END = ("currency", "creative")


def plan_record(plan: Plan) -> dict[str, Any]:
    fields = asdict(replace(plan, charts={}, backtest=replace(plan.backtest, cases=())))
    del fields["charts"]
    return fields | {"backtest": backtest_record(plan.backtest)}


def plan_csv(plan: Plan) -> str:
    actions = defaultdict(list)
    for action in plan.actions:
        for each in action.arm_ids:
            actions[each].append(action.text)

    def row(ad: ArmPlan) -> list[object]:
        estimates = [getattr(ad, name) for name in _ESTIMATES]
        return [
            *(getattr(ad, name) for name in _CSV_FIRST),
            " ".join(actions[ad.id]),
            *(part for each in estimates for part in (astuple(each) if each else [None] * 3)),
            *(getattr(ad, name) for name in _CSV_LAST),
            *(astuple(ad.roas) if ad.roas else [None] * 3),
            *(getattr(ad, name) for name in _CSV_END),
        ]

    estimates = [name + end for name in _ESTIMATES for end in ("", "_low", "_high")]
    header = [*_CSV_FIRST, "action", *estimates, *_CSV_LAST, "roas", "roas_low", "roas_high"]
    return spreadsheet([*header, *_CSV_END], map(row, text.by_urgency(plan)))


def backtest_record(backtest: Backtest) -> dict[str, Any]:
    return asdict(replace(backtest, cases=())) | {"cases": len(backtest.cases)}


def backtest_csv(backtest: Backtest) -> str:
    forecasts = [
        f"{way}{end}" for way in ("assumed_volume", "known_volume") for end in ("", "_low", "_high")
    ]
    header = ["origin", "name", "impressions", "rate", *forecasts, "last_week", "lifetime"]
    rows = (
        (
            *(case.origin, case.name, case.impressions, case.rate),
            *astuple(case.assumed_volume),
            *astuple(case.known_volume),
            *(case.last_week, case.lifetime),
        )
        for case in backtest.cases
    )
    return spreadsheet(header, rows)


def spreadsheet(header: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> object:
        if isinstance(value, str) and re.match(FORMULA, value):
            return f"'{value}"
        return round(value, 6) if isinstance(value, float) else value

    written = io.StringIO()
    csv.writer(written).writerows([header, *(map(cell, row) for row in rows)])
    return written.getvalue()
