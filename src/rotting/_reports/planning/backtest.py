"""A backtest in the terminal, as a page, as JSON and for a spreadsheet."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from rich.console import RenderableType

from rotting._planning.reading import Reading
from rotting._planning.results import Backtest
from rotting._reports import document
from rotting._reports.document import Block, Paragraph, TextTable
from rotting._reports.figures import NONE
from rotting._reports.page import render, svg
from rotting._reports.planning.data import backtest_csv as to_csv
from rotting._reports.planning.data import backtest_record as record
from rotting._reports.planning.plots import plot_backtest
from rotting._reports.planning.text import day
from rotting._words import counted

__all__ = ["notebook_table", "record", "section", "to_csv", "to_page", "to_terminal"]

TITLE = "How good were the forecasts?"
_LEGEND = (
    "The error is the deviance, and lower is better. The ratio is to last week's. The likely range "
    "is meant to hold 80% of outcomes. With the volume known, the model was told how many "
    "impressions each ad then got, which no marketer knows."
)
_TRUST = {
    "rely": ("Rely on it", "good"),
    "use_with_care": ("Use with care", "warn"),
    "too_early": ("Too early to trust", ""),
}


def to_terminal(backtest: Backtest, reading: Reading) -> Iterator[RenderableType]:
    notes = [Paragraph(text) for text in ("", *reading.notes)]
    return document.to_terminal(TITLE, [*_blocks(backtest), *notes])


def notebook_table(backtest: Backtest) -> str:
    return document.to_fragment(_blocks(backtest))


def to_page(backtest: Backtest, reading: Reading) -> str:
    return render(
        "planning/backtest.html",
        title=TITLE,
        check=section(backtest),
        scores=[("TextTable", rows) for rows in _scores(backtest)],
        plot=backtest.cases and svg(partial(plot_backtest, backtest), width=4.0, height=3.2),
        legend=_LEGEND,
        reading=reading,
    )


def section(backtest: Backtest) -> dict[str, Any]:
    """What the template `backtest_section.html` shows, in a plan's page and in this one."""
    label, tone = _TRUST[backtest.trust]
    errors = {}
    if results := backtest.results:
        errors["Error in forecasts of results"] = {
            "This model": results.model,
            "Last week": results.last_week,
            "Last 28 days": results.last_28_days,
        }
    if score := backtest.assumed_volume:
        errors["Error in forecasts of the rate"] = {
            "This model": score.model,
            "Last week": score.last_week,
            "Whole life": score.lifetime,
        }

    def bars(each: dict[str, float]) -> list[tuple[str, str, float]]:
        longest = max(each.values()) or 1
        return [
            (name, _ratio(error, each["Last week"]), 100 * error / longest)
            for name, error in each.items()
        ]

    return {
        "verdict": backtest.verdict,
        "label": label,
        "tone": tone,
        "method": _method(backtest) if backtest.origins else None,
        "errors": [(heading, bars(each)) for heading, each in errors.items()],
    }


def _blocks(backtest: Backtest) -> list[Block]:
    if not backtest.origins:
        return [Paragraph(backtest.verdict)]
    method = Paragraph(f"{_method(backtest)} {_LEGEND}")
    return [Paragraph(backtest.verdict), *_scores(backtest), method]


def _method(backtest: Backtest) -> str:
    first = min((case.origin for case in backtest.cases), default=None)
    cases = len(backtest.cases) or (backtest.results.cases if backtest.results else 0)
    return (
        f"Each week{f' from {day(first)}' if first else ''}, every ad was forecast from the days "
        f"before it: {counted(cases, 'forecast')} in {counted(backtest.origins, 'week')}."
    )


def _scores(backtest: Backtest) -> list[TextTable]:
    def table(name: str, last_week: float, *rows: tuple[str, float, float | None]) -> TextTable:
        cells = [
            (
                label,
                f"{error:,.1f}",
                _ratio(error, last_week),
                NONE if held is None else f"{held:.0%}",
            )
            for label, error, held in rows
        ]
        return TextTable([name, "Error", "Ratio", "In likely range"], cells)

    tables = []
    if results := backtest.results:
        tables.append(
            table(
                "Results for the money",
                results.last_week,
                ("Model", results.model, results.coverage),
                ("Last week's figure", results.last_week, None),
                ("The last 28 days'", results.last_28_days, None),
            )
        )
    if (assumed := backtest.assumed_volume) and (known := backtest.known_volume):
        tables.append(
            table(
                "Rate",
                assumed.last_week,
                ("Model, volume assumed", assumed.model, assumed.coverage),
                ("Model, volume known", known.model, known.coverage),
                ("Last week's rate", assumed.last_week, None),
                ("Lifetime rate", assumed.lifetime, None),
            )
        )
    return tables


def _ratio(error: float, of_last_week: float) -> str:
    return f"{error / of_last_week:.2f}" if of_last_week > 0 else NONE
