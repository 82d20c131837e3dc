"""A plan's short version for a terminal or a notebook, beside its other views."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from rotting._planning import formats
from rotting._planning.reading import Reading
from rotting._planning.results import Plan
from rotting._reports import document
from rotting._reports.document import Block, Heading, Paragraph, TextTable
from rotting._reports.figures import NONE
from rotting._reports.page import printable
from rotting._reports.planning import review, text
from rotting._reports.planning.data import plan_csv as to_csv
from rotting._reports.planning.data import plan_record as record
from rotting._reports.planning.page import ad_details, title, to_fragment, to_page
from rotting._words import counted

__all__ = [
    "ad_details",
    "notebook_table",
    "record",
    "title",
    "to_csv",
    "to_fragment",
    "to_page",
    "to_terminal",
]

MOST_ROWS, MOST_CHANGES = 20, 3


def to_terminal(plan: Plan, reading: Reading) -> Iterator[RenderableType]:
    yield _line(plan.goal, "bold")
    yield _line(plan.summary)
    yield from (_line(shift.text) for shift in plan.shifts)
    yield _line(plan.backtest.verdict)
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
    if plan.review and plan.review.weeks:
        yield ""
        yield from map(_line, _review(plan, reading.success_name))
    _, *ads = document.to_terminal("", _ads(plan, reading.success_name))
    yield from ads
    yield ""
    yield from (_line(note, "dim") for note in reading.notes if note not in reading.doubts)
    yield _line("For reasons, charts, creatives and every ad, add --report FILE.html.", "dim")


def notebook_table(plan: Plan) -> str:
    sentences = [plan.goal, plan.summary, *(shift.text for shift in plan.shifts)]
    sentences += [plan.backtest.verdict, *plan.warnings]
    blocks: list[Block] = [Paragraph(sentence) for sentence in sentences]
    if plan.actions:
        actions = [(action.text, action.reason) for action in plan.actions]
        blocks.append(TextTable(["What to change", "Why"], actions, text_columns=2))
    blocks += [Paragraph(gain.text) for gain in plan.gains]
    successes = "clicks" if any(ad.unit == "clicks" for ad in plan.arms) else "successes"
    blocks += map(Paragraph, _review(plan, successes))
    return document.to_fragment(blocks + _ads(plan, successes))


def _line(sentence: str, style: str = "") -> Text:
    return Text(printable(sentence), style)


def _review(plan: Plan, successes: str) -> Iterator[str]:
    if plan.review is None:
        return
    yield from review.sentences(plan, successes)
    if follow_ups := plan.review.follow_ups:
        followed = [each.text for each in follow_ups if each.followed]
        count = f"{len(followed) or 'none'} of {counted(len(follow_ups), 'action')}"
        yield _first_few(f"Of last week's advice, the export shows {count} taken.", followed)
    if changes := plan.review.changes:
        yield _first_few("Since last week's plan:", changes)
    if plan.impressions:
        yield plan.review.new_ads_text
    if new := [each for each in plan.creatives if each.is_new]:
        new.sort(key=lambda each: each.verdict not in ("winner", "loser"))
        verdicts = [f'"{each.name}"{each.text.removeprefix("It")}' for each in new]
        yield _first_few("New creatives:", verdicts)


def _first_few(opening: str, sentences: Sequence[str]) -> str:
    more = len(sentences) - MOST_CHANGES
    return " ".join(
        [opening, *sentences[:MOST_CHANGES], *[f"The report has {more} more."] * (more > 0)]
    )


def _ads(plan: Plan, successes: str) -> list[Block]:
    """The most urgent ads, in a table for each kind of result: costs compare only within one."""
    noun = formats.NOUNS[plan.level]
    running = [ad for ad in text.by_urgency(plan) if ad.advice != "not_running"]
    kinds = defaultdict(list)
    for ad in running[:MOST_ROWS]:
        kinds[ad.unit, ad.platform, ad.currency].append(ad)
    blocks: list[Block] = []
    for (unit, platform, currency), ads in kinds.items():
        columns = {
            formats.NOUNS[ads[0].level].capitalize(): [ad.name for ad in ads],
            "Advice": [text.short_advice(ad) for ad in ads],
        }
        if any(ad.successes is not None for ad in ads):
            columns["Trend"] = [text.trend(ad) for ad in ads]
            columns["Rate"] = [text.rate_of(ad.rate_now) for ad in ads]
        if any(ad.cost_per_result for ad in ads):
            columns[f"Per {text.one(unit, successes)}"] = [
                text.cost_of(ad.cost_per_result) for ad in ads
            ]
        if any(ad.roas for ad in ads):
            columns["ROAS"] = [text.ratio(ad.roas.value) if ad.roas else NONE for ad in ads]
        elif ads[0].next_week_spend is not None:
            columns["Spend"] = [text.whole(ad.next_week_spend or 0) for ad in ads]
        else:
            columns["Share"] = [text.share(ad.share) for ad in ads]
        judged_by = "revenue" if plan.judged_by == "revenue" and "ROAS" in columns else unit
        heading = (
            f"{next(iter(columns))}s{f' on {platform}' if platform else ''} judged by {judged_by}"
        )
        blocks += [
            Heading(heading + f", in {currency}" * bool(currency and not plan.currency)),
            TextTable(
                list(columns), list(zip(*columns.values(), strict=True)), 2 + ("Trend" in columns)
            ),
        ]
    shown = {name for block in blocks if isinstance(block, TextTable) for name in block.header}
    money = f", in {plan.currency}" if plan.currency else ""
    legend = [
        *[f"Rate is the {text.rate_name(successes)} now."] * ("Rate" in shown),
        *[f"Costs are next week's{money}."] * any(name.startswith("Per ") for name in shown),
        *["Spend is next week's, with the changes made."] * ("Spend" in shown),
        *["Share is of next week's impressions, if you could split them freely."]
        * ("Share" in shown),
    ]
    hidden = {
        f"more running {noun}": len(running) - MOST_ROWS,
        f"stopped {noun}": len(plan.arms) - len(running),
    }
    if left_out := [counted(count, what) for what, count in hidden.items() if count > 0]:
        legend.append(f"Not shown: {' and '.join(left_out)}.")
    return [*blocks, Paragraph(" ".join(legend))]
