"""The plans of several currencies as one. No amounts are added across them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rotting._planning.results import Plan, Review


def joined(plans: list[Plan]) -> Plan:
    running = [plan for plan in plans if plan.impressions] or plans[:1]
    if not plans[1:]:
        return plans[0]
    names = {id(plan): plan.currency or "the unnamed currency" for plan in plans}

    def every(field: str, of: Iterable[object] = plans) -> tuple[Any, ...]:
        return tuple(item for each in of for item in getattr(each, field))

    def said_of(plan: Plan, text: str) -> str:
        return f"In {names[id(plan)]}: {text}" if running[1:] else text

    impressions = sum(plan.impressions for plan in plans)
    parts = {id(plan): plan.impressions / (impressions or 1) for plan in plans}
    arms = [
        replace(
            arm,
            share=arm.share * parts[id(plan)],
            last_week_share=arm.last_week_share * parts[id(plan)],
        )
        for plan in plans
        for arm in plan.arms
    ]
    reviews = [plan.review for plan in running if plan.review]
    review = Review(
        weeks=every("weeks", reviews),
        changes=tuple(dict.fromkeys(every("changes", reviews))),
        follow_ups=every("follow_ups", reviews),
        new_ads=tuple(
            replace(
                weeks[0], count=sum(w.count for w in weeks), replacing=every("replacing", weeks)
            )
            for weeks in zip(*(each.new_ads for each in reviews), strict=True)
        ),
        new_ads_text=" ".join(dict.fromkeys(each.new_ads_text for each in reviews)),
    )
    first, apart = running[0], "Each currency is planned apart, and no money is moved between them."
    return replace(
        first,
        goal=" ".join(dict.fromkeys(plan.goal for plan in running)).replace(". Goal:", ", and"),
        summary=" ".join(said_of(plan, plan.summary) for plan in running),
        currency=None if running[1:] else first.currency,
        impressions=impressions,
        budget=None if running[1:] else first.budget,
        next_week_spend=None if running[1:] else first.next_week_spend,
        actions=every("actions"),
        gains=tuple(
            replace(gain, text=said_of(plan, gain.text)) for plan in plans for gain in plan.gains
        ),
        arms=tuple(sorted(arms, key=lambda arm: arm.advice == "not_running")),
        warnings=(*dict.fromkeys(every("warnings", running)), *[apart] * bool(running[1:])),
        charts={name: chart for plan in plans for name, chart in plan.charts.items()},
        review=review,
        shifts=every("shifts"),
        creatives=every("creatives"),
        tags=every("tags"),
    )
