"""Each ad's line in a plan."""

import numpy as np

from rotting._curves import Floats
from rotting._planning.advice.actions import Adviser
from rotting._planning.advice.proposal import Proposal
from rotting._planning.advice.split import whole_numbers
from rotting._planning.advice.targets import against_target
from rotting._planning.advice.wording import Wording
from rotting._planning.model.panel import divide
from rotting._planning.model.posterior import Z80
from rotting._planning.results import Advice, ArmPlan, Estimate


def arm_plans(
    adviser: Adviser, proposal: Proposal, planned: Floats, best: Floats
) -> tuple[ArmPlan, ...]:
    """Running ads first, the largest first. `planned` and the `best` split are in impressions."""
    situation, words = adviser.situation, Wording(adviser.situation)
    outlook, ads, labels = situation.outlook, situation.ads, situation.ads.labels
    findings, has_spend = outlook.findings, outlook.has_spend
    figures = {"impressions", "successes", "spend", "results", "revenue"} & ads.figures.keys()
    totals = {figure: ads.total(figure).round(6).tolist() for figure in figures}
    absent = [None] * len(ads.names)
    last_week = ads.total("impressions", situation.last_week) * situation.chosen
    last_spend = ads.total("spend", situation.last_week).round(2).tolist() if has_spend else absent
    cents = whole_numbers(100 * planned * outlook.price * ~outlook.unbilled)
    next_spend = [each / 100 for each in cents] if has_spend else absent
    last_share, share = divide(last_week, last_week.sum()), divide(best, best.sum())
    moves = {move.holder: move.share for move in proposal.moves if ads.holders.names[move.holder]}
    counts, paused = whole_numbers(planned), adviser.all_pauses.paused | proposal.paused
    stops = {arm: stop for stop in proposal.stops for arm in stop.arms.tolist()} | adviser.stop_of
    on_target = against_target(adviser, proposal)
    fresh, now, coming = (
        each.estimates() for each in (findings.fresh, findings.now, outlook.next_week)
    )

    # Whatever the goal, an ad shows its cost for a result or a click, and its ROAS if it has one.
    by_clicks = situation.brief.goal == "clicks" or not ads.has_results
    costing = situation.returns_for("clicks" if by_clicks else "results")
    earning = situation.returns_for("revenue") if "revenue" in figures else costing
    costs, roas = (
        _estimates(1 / costing.efficiency, costing.doubt),
        _estimates(earning.efficiency, earning.doubt),
    )

    def advice(arm: int) -> Advice:
        if not findings.running[arm]:
            return "not_running"
        if paused[arm] or arm in adviser.changes.by_arm:
            return "pause" if paused[arm] else "replace"
        return "keep" if findings.judged[arm] else "too_early"

    def arm_plan(arm: int) -> ArmPlan:
        change, stop = adviser.changes.by_arm.get(arm), stops.get(arm)
        has_rate, running = findings.has_rate[arm], findings.running[arm]
        is_priced = findings.judged[arm] and running and has_spend and not situation.untracked[arm]
        misses, remark = on_target.get(arm, (False, "")) if advice(arm) == "keep" else (False, "")
        reason = words.stop_reason(stop, arm) if stop else words.reason(arm, change)
        return ArmPlan(
            id=labels["id"][arm],
            name=ads.names[arm],
            campaign=labels["campaign"][arm],
            ad_set=labels["ad_set"][arm],
            advice=advice(arm),
            reason=f"{reason} {remark}".strip(),
            declining=bool(findings.declining[arm]),
            wearing=bool(findings.wearing[arm]),
            replace_by=words.date(change) if change and not paused[arm] else None,
            impressions=int(totals["impressions"][arm]),
            successes=int(totals["successes"][arm]) if ads.has_clicks[arm] else None,
            spend=totals.get("spend", absent)[arm],
            results=totals.get("results", absent)[arm],
            result_kind=labels["result_kind"][arm],
            rate_fresh=fresh[arm] if has_rate else None,
            rate_now=now[arm] if has_rate else None,
            rate_next=coming[arm] if has_rate and running else None,
            cost_per_result=costs[arm] if is_priced else None,
            unit=costing.groups[costing.group[arm]].unit,
            last_week_share=float(last_share[arm]),
            share=float(share[arm]),
            planned_impressions=counts[arm],
            planned_spend=next_spend[arm],
            level=labels["level"][arm],
            platform=labels["ad_platform"][arm],
            revenue=totals.get("revenue", absent)[arm],
            roas=roas[arm]
            if is_priced and earning.groups[earning.group[arm]].goal == "revenue"
            else None,
            last_week_spend=last_spend[arm],
            next_week_spend=next_spend[arm],
            budget_change=moves.get(ads.holders.of[arm]) if running else None,
            currency=situation.currency,
            creative=ads.creatives.names[ads.creatives.of[arm]]
            if labels["level"][arm] == "ad"
            else None,
            misses_target=misses,
            untracked=bool(running and situation.untracked[arm]),
        )

    order = np.lexsort((-outlook.panel.shown, -findings.pace))
    return tuple(map(arm_plan, order[situation.chosen[order]].tolist()))


def _estimates(values: Floats, doubt: Floats) -> list[Estimate]:
    margin = np.exp(Z80 * doubt)
    return list(map(Estimate, *np.array([values, values / margin, values * margin]).tolist()))
