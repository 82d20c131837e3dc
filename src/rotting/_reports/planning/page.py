"""A plan as one page: the actions, the week's review, how far to trust it, and then every ad."""

from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from rotting._errors import InputError, quoted
from rotting._planning import formats
from rotting._planning.reading import Reading
from rotting._planning.results import ArmPlan, Plan
from rotting._reports.page import render
from rotting._reports.planning import backtest, chart, review, shift, text

# These bound the size of a saved page. Every running ad is listed, and the CSV has every ad.
MOST_CARDS = 12
MOST_CHARTS = 1_000
MOST_STOPPED = 2_000
MOST_CREATIVES = 100


def title(plan: Plan) -> str:
    return f"Plan for {text.week(plan)}"


def to_page(plan: Plan, reading: Reading, *, flags: bool = True, simulated: bool = False) -> str:
    """Without `flags`, the notes on reading name no option of the command."""
    notes = [(note.text if flags else note.cause, note.doubtful) for note in reading.remarks]
    return render(
        "planning/plan.html",
        title=title(plan),
        body=_body(plan, reading, [note for note, doubtful in notes if doubtful], None, ""),
        notes=[note for note, _ in notes],
        simulated=simulated,
    )


def to_fragment(
    plan: Plan, reading: Reading, *, details_url: str | None = None, controls: str = ""
) -> Markup:
    """The page without its title and the notes on reading.

    With `details_url`, each ad's row holds that and the ad's id, in place of its `ad_details`.
    `controls` go under the actions, so that a phone shows those first.
    """
    return _body(plan, reading, [], details_url, controls)


def ad_details(plan: Plan, ad_id: str, successes: str = "clicks") -> Markup:
    """One ad's reason, chart and figures."""
    for ad in plan.arms:
        if ad.id == ad_id:
            return _details(plan, ad, successes, charted=True)
    raise InputError(f"The plan has no ad {quoted(ad_id)}. Choose one from its list.")


def _details(plan: Plan, ad: ArmPlan, successes: str, *, charted: bool) -> Markup:
    has_chart = ad.name in plan.charts
    return Markup(
        render(
            "planning/ad.html",
            ad=ad,
            text=text,
            formats=formats,
            frame=chart,
            drawing=chart.Drawing.of(plan.charts[ad.name]) if charted and has_chart else None,
            is_left_out=has_chart and not charted,
            rate_name=text.rate_name(successes),
            cost_name=text.cost_name([ad], successes, ad.currency),
            actions=[each.text for each in plan.actions if ad.id in each.arm_ids],
        )
    )


def _body(
    plan: Plan, reading: Reading, doubts: list[str], details_url: str | None, controls: str
) -> Markup:
    ads, successes = text.by_urgency(plan), reading.success_name
    running = [ad for ad in ads if ad.advice != "not_running"]
    listed = ads if details_url else ads[: len(running) + MOST_STOPPED]
    # Half the charts go to the largest ads, however many others are urgent.
    order = dict.fromkeys(
        ad.id for ad in (*plan.arms[: MOST_CHARTS // 2], *listed) if ad.name in plan.charts
    )
    charted = set(list(order)[:MOST_CHARTS])

    def details(ad: ArmPlan) -> Markup:
        return _details(plan, ad, successes, charted=ad.id in charted)

    touched = {
        each for action in plan.actions if action.kind != "budget" for each in action.arm_ids
    }
    watched = [ad for ad in running if ad.advice in ("pause", "replace") or ad.wearing]
    watched.sort(key=lambda ad: ad.id not in touched)
    values: dict[str, Any] = {
        "plan": plan,
        "doubts": doubts,
        "controls": controls,
        "shift_chart": shift,
        "creatives": text.new_first(plan)[:MOST_CREATIVES],
        "text": text,
        "formats": formats,
        "noun": formats.NOUNS[plan.level],
        "rate_name": text.rate_name(successes),
        "cost_name": text.cost_name(running, successes, plan.currency),
        "successes": successes,
        "weeks": review.tables(plan, successes),
        "check": backtest.section(plan.backtest),
        "cards": [(ad, _details(plan, ad, successes, charted=True)) for ad in watched[:MOST_CARDS]],
        "watched": len(watched),
        "listed": listed,
        "running": len(running),
        "charts": (len(charted), len(order)),
        "anchors": {ad.id: f"ad-{number}" for number, ad in enumerate(listed, start=1)},
        "details": details,
        "source": details_url and (lambda ad: details_url + quote(ad.id, safe="")),
    }
    return Markup(render("planning/body.html", **values))
