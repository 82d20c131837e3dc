"""What our grid search picks, beside what the 2017 paper's picked."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, margin_note, p_text
from rotting._reports.simulation import tuning
from rotting._reports.simulation.comparison import mean_text
from rotting._reports.simulation.plots import panels
from rotting._reports.svg_plots import is_for_phone
from rotting._studies.papers.grid_search import Search
from rotting._words import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "The grid search of Rotting Bandits (2017)"


def blocks(searches: Sequence[Search]) -> list[Block]:
    first = searches[0].tuning
    found: list[Block] = [
        Paragraph(
            f"Each value in the paper's grids plays {counted(first.search.runs, 'run')} with seed "
            f"{first.search.seed}. Our pick and the paper's then play as many fresh runs, with "
            f"seed {first.fresh.seed}, and that is the regret shown. p is from a paired t-test of "
            f"the two.{margin_note(first.fresh.runs)}"
        )
    ]
    for _, group in groupby(searches, lambda search: search.tuning.search.scenario.name):
        members = list(group)
        scenario = members[0].tuning.search.scenario
        found += [
            Heading(f"{scenario.name}: {scenario.description}"),
            TextTable(
                ["Policy", "Tuned", "Our pick", "Regret", "Paper's pick", "Regret", "p"],
                [_row(search) for search in members],
                text_columns=2,
            ),
            Plot(
                partial(_draw, members),
                "Mean regret in the search. The star is our pick, and the line the paper's.",
                height=2.8,
            ),
        ]
    return found


def _row(search: Search) -> list[str]:
    fresh, ours, theirs = search.tuning.fresh, search.tuning.best, search.published
    return [
        ours.partition(":")[0],
        search.parameter,
        ours.partition("=")[2],
        mean_text(fresh, ours),
        theirs.partition("=")[2],
        mean_text(fresh, theirs),
        NONE if ours == theirs else p_text(fresh.p_value(ours, theirs)),
    ]


def _draw(searches: Sequence[Search], ax: "Axes") -> None:
    columns = 1 if is_for_phone(ax) else len(searches)
    for panel, search in zip(panels(ax, len(searches), columns, 2.4), searches, strict=True):
        tuning.draw_sweep(search.tuning, search.parameter, panel)
        place = list(search.tuning.settings).index(search.published)
        panel.axvline(place, color="#555555", linestyle=":", zorder=1)
        panel.set_title(search.published.partition(":")[0], fontsize="medium")
        if columns > 1 and search is not searches[0] and panel.get_yscale() == "linear":
            panel.set_ylabel("")
        panel.tick_params(labelsize="small")
        panel.tick_params(axis="x", labelrotation=90)


def record(searches: Sequence[Search]) -> dict[str, Any]:
    return {
        "searches": [
            {"published": search.published} | tuning.record(search.tuning) for search in searches
        ]
    }
