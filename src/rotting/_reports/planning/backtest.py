"""A backtest in the terminal, as a page, as JSON and for a spreadsheet."""

from collections.abc import Iterator
from dataclasses import asdict, astuple, replace
from functools import partial
from typing import Any

from rich.console import RenderableType

from rotting._planning.reading import Reading
from rotting._planning.results import Backtest
from rotting._reports import document
from rotting._reports.document import Block, Paragraph, Rows
from rotting._reports.figures import NONE
from rotting._reports.page import render, svg
from rotting._reports.planning.plots import plot_backtest
from rotting._reports.planning.text import day, spreadsheet
from rotting._words import counted

TITLE = "How good were the forecasts?"
_LEGEND = (
    "Deviance measures the error, and lower is better. The ratio is to that of last week's rate. "
    "The likely range is meant to hold 80% of outcomes. The first row is the fair test: in the "
    "second, the model was told how many impressions each ad then got."
)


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
        scores=_scores(backtest) if backtest.cases else None,
        legend=_LEGEND,
        reading=reading,
    )


def section(backtest: Backtest) -> dict[str, Any]:
    """What the template `backtest_section.html` shows, in a plan's page and in this one."""
    score = backtest.assumed_volume
    if score is None:
        return {"verdict": backtest.verdict, "method": None}
    errors = {
        "This model": score.model,
        "Last week's rate": score.last_week,
        "Lifetime rate": score.lifetime,
    }
    longest = max(errors.values()) or 1
    return {
        "verdict": backtest.verdict,
        "method": _method(backtest),
        "bars": [
            (name, _ratio(error, score.last_week), 100 * error / longest)
            for name, error in errors.items()
        ],
        "plot": svg(partial(plot_backtest, backtest), width=4.0, height=3.2),
    }


def record(backtest: Backtest) -> dict[str, Any]:
    return asdict(replace(backtest, cases=())) | {"cases": len(backtest.cases)}


def to_csv(backtest: Backtest) -> str:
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


def _blocks(backtest: Backtest) -> list[Block]:
    if not backtest.cases:
        return [Paragraph(backtest.verdict)]
    method = Paragraph(f"{_method(backtest)} {_LEGEND}")
    return [Paragraph(backtest.verdict), _scores(backtest), method]


def _method(backtest: Backtest) -> str:
    first = min(case.origin for case in backtest.cases)
    return (
        f"Each week from {day(first)}, every ad's rate was forecast from the days before it: "
        f"{counted(len(backtest.cases), 'forecast')} in {counted(backtest.origins, 'week')}."
    )


def _scores(backtest: Backtest) -> Rows:
    assumed, known = backtest.assumed_volume, backtest.known_volume
    assert assumed is not None and known is not None  # noqa: PT018
    rows = [
        ("Model, last week's volume assumed", assumed.model, f"{assumed.coverage:.0%}"),
        ("Model, volume known", known.model, f"{known.coverage:.0%}"),
        ("Last week's rate", assumed.last_week, NONE),
        ("Lifetime rate", assumed.lifetime, NONE),
    ]
    return Rows(
        ["Forecast", "Deviance", "Ratio", "In likely range"],
        [
            (name, f"{error:,.1f}", _ratio(error, assumed.last_week), coverage)
            for name, error, coverage in rows
        ],
    )


def _ratio(error: float, of_last_week: float) -> str:
    return f"{error / of_last_week:.2f}" if of_last_week > 0 else NONE
