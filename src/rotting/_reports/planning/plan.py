"""A plan's short version for a terminal or a notebook, and the whole of it as JSON and CSV."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, astuple, replace
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from rotting._planning.reading import Reading
from rotting._planning.results import ArmPlan, Plan
from rotting._reports import document
from rotting._reports.document import Block, Heading, Paragraph, Rows
from rotting._reports.page import printable
from rotting._reports.planning import backtest, text
from rotting._reports.planning.page import to_page
from rotting._words import counted

__all__ = ["notebook_table", "record", "to_csv", "to_page", "to_terminal"]

MOST_ROWS = 20
_ESTIMATES = ("rate_fresh", "rate_now", "rate_next", "cost_per_result")
_CSV_FIRST = ("name", "campaign", "ad_set", "advice", "reason", "replace_by")
_CSV_LAST = (
    *("declining", "wearing", "last_week_share", "share", "planned_impressions", "planned_spend"),
    *("impressions", "successes", "spend", "results", "unit", "id"),
)


def to_terminal(plan: Plan, reading: Reading) -> Iterator[RenderableType]:
    yield _line(plan.goal, "bold")
    yield _line(plan.summary)
    for warning in (*reading.doubts, *plan.warnings):
        yield _line(f"Note: {warning}", "yellow")
    if plan.actions:
        yield Text(f"\nWhat to change for {text.week(plan)}", "bold")
        steps = Table.grid(padding=(0, 1))
        steps.add_column()
        steps.add_column(overflow="fold")
        for number, action in enumerate(plan.actions, start=1):
            steps.add_row(f"{number}.", _line(action.text, "bold"))
            steps.add_row("", _line(action.reason))
        yield steps
    if plan.gains:
        yield ""
        yield from (_line(gain.text) for gain in plan.gains)
    _, *ads = document.to_terminal("", _ads(plan, reading.success_name))
    yield from ads
    if plan.backtest.verdict not in plan.warnings:
        yield ""
        yield _line(plan.backtest.verdict)
    yield ""
    yield from (_line(note, "dim") for note in reading.notes if note not in reading.doubts)
    yield _line("The page from --report FILE.html has every ad's reason and chart.", "dim")


def notebook_table(plan: Plan) -> str:
    sentences = [plan.goal, plan.summary, *plan.warnings]
    blocks: list[Block] = [Paragraph(sentence) for sentence in sentences]
    if plan.actions:
        actions = [(action.text, action.reason) for action in plan.actions]
        blocks.append(Rows(["What to change", "Why"], actions, text_columns=2))
    blocks += [Paragraph(gain.text) for gain in plan.gains]
    return document.to_fragment(
        blocks
        + _ads(plan, "clicks" if any(ad.unit == "clicks" for ad in plan.arms) else "successes")
    )


def record(plan: Plan) -> dict[str, Any]:
    fields = asdict(replace(plan, charts={}, backtest=replace(plan.backtest, cases=())))
    del fields["charts"]
    return fields | {"backtest": backtest.record(plan.backtest)}


def to_csv(plan: Plan) -> str:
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
        ]

    estimates = [name + end for name in _ESTIMATES for end in ("", "_low", "_high")]
    header = [*_CSV_FIRST, "action", *estimates, *_CSV_LAST]
    return text.spreadsheet(header, map(row, text.by_urgency(plan)))


def _line(sentence: str, style: str = "") -> Text:
    return Text(printable(sentence), style)


def _ads(plan: Plan, successes: str) -> list[Block]:
    """The most urgent ads, in a table for each kind of result: costs compare only within one."""
    noun = text.LEVELS[plan.level]
    running = [ad for ad in text.by_urgency(plan) if ad.advice != "not_running"]
    by_unit = defaultdict(list)
    for ad in running[:MOST_ROWS]:
        by_unit[ad.unit].append(ad)
    blocks: list[Block] = []
    has_costs = any(ad.cost_per_result for ad in running)
    for unit, ads in by_unit.items():
        header = [noun.capitalize(), "Advice", "Trend", "Fresh", "Now", "Cost", "Share"]
        rows = [
            [
                *(ad.name, text.ADVICE[ad.advice], text.trend(ad)),
                *(text.rate_of(ad.rate_fresh), text.rate_of(ad.rate_now)),
                text.cost_of(ad.cost_per_result),
                text.share(ad.share),
            ]
            for ad in ads
        ]
        if not has_costs:
            for cells in (header, *rows):
                del cells[5]
        blocks += [Heading(f"{noun.capitalize()}s judged by {unit}"), Rows(header, rows, 3)]
    paid_for = " or ".join(dict.fromkeys(text.one(unit, successes) for unit in by_unit))
    legend = [
        f"Fresh and Now are the {text.rate_name(successes)}.",
        *[f"Cost is next week's, per {paid_for}."] * has_costs,
        "Share is of next week's impressions, if you could split them freely.",
    ] * bool(running)
    hidden = {
        f"more running {noun}": len(running) - MOST_ROWS,
        f"stopped {noun}": len(plan.arms) - len(running),
    }
    if left_out := [counted(count, what) for what, count in hidden.items() if count > 0]:
        legend.append(f"Not shown: {' and '.join(left_out)}.")
    return [*blocks, Paragraph(" ".join(legend))]
