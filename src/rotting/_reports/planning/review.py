"""Last week beside the week before, as a table or a sentence."""

from collections.abc import Callable, Iterator

from rotting._planning import formats
from rotting._planning.results import Plan, WeekFigures, WeekOnWeek
from rotting._reports.document import TextTable
from rotting._reports.figures import NONE
from rotting._reports.planning import text

MOST_KINDS = 6


def tables(plan: Plan, successes: str) -> list[tuple[str, TextTable]]:
    """One for each kind of result, under a heading where there are several."""
    found = []
    for heading, weeks in _headed(plan):
        spans = [text.span(week) for week in (weeks.last_week, weeks.week_before) if week]
        header = ["", *spans, *["Change"] * (len(spans) - 1)]
        rows = [row[: len(header)] for row in _rows(weeks, successes)]
        found.append((heading, TextTable(header, rows)))
    return found


def sentences(plan: Plan, successes: str) -> Iterator[str]:
    for heading, weeks in _headed(plan):
        figures = [
            f"{name if name.isupper() else name[0].lower() + name[1:]} {last}"
            + (f" ({before})" if weeks.week_before else "")
            for name, last, before, _ in _rows(weeks, successes)
            if name != "Impressions"
        ]
        beside = " (and the week before)" * bool(weeks.week_before)
        yield f"{heading + ', last' if heading else 'Last'} week{beside}: {', '.join(figures)}."


def _headed(plan: Plan) -> list[tuple[str, WeekOnWeek]]:
    weeks = plan.review.weeks[:MOST_KINDS] if plan.review else ()

    def heading(each: WeekOnWeek) -> str:
        name = ": ".join(filter(None, (each.platform, formats.capital(each.unit))))
        apart = filter(None, (each.attribution, not plan.currency and each.currency))
        return "".join([name, *(f" ({part})" for part in apart)])

    return [(heading(each) * (len(weeks) > 1), each) for each in weeks]


def _rows(weeks: WeekOnWeek, successes: str) -> list[tuple[str, str, str, str]]:
    currency = f" in {weeks.currency}" if weeks.currency else ""
    kinds: list[tuple[str, str, Callable[[float], str]]] = [
        (f"Spend{currency}", "spend", formats.money),
        ("Results", "results", text.count),
        (f"Cost per {text.one(weeks.unit, successes)}", "cost_per_result", formats.money),
        ("Revenue", "revenue", formats.money),
        ("ROAS", "roas", "{:.2f}".format),
        ("Impressions", "impressions", text.count),
        (formats.capital(successes), "successes", text.count),
        ("Daily frequency", "frequency", "{:.2f}".format),
    ]

    def value(week: WeekFigures | None, field: str) -> float | None:
        return getattr(week, field) if week else None

    rows = []
    for name, field, written in kinds:
        last, before = value(weeks.last_week, field), value(weeks.week_before, field)
        if last is not None or before is not None:
            change = text.change(last / before - 1) if before and last is not None else NONE
            one, other = (NONE if each is None else written(each) for each in (last, before))
            if weeks.still_to_come and field in ("results", "cost_per_result", "revenue", "roas"):
                one, change = f"{one} so far", NONE
            rows.append((name, one, other, change))
    return rows
