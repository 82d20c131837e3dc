"""A search over parameters as tables, plots and JSON."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable, to_fragment
from rotting._reports.figures import figure, margin_note, with_95
from rotting._reports.page import colour
from rotting._reports.simulation import comparison
from rotting._reports.simulation.plots import regret_axis, short
from rotting._simulation import SimulationResult
from rotting._simulation.tuning import TuningResult, overall_scores, value_text
from rotting._words import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 25
_MOST_TICKS = 8


def title(result: TuningResult) -> str:
    count = len(result.searches)
    where = result.search.scenario.name if count == 1 else counted(count, "scenario")
    return f"Tuning {result.best.partition(':')[0]} on {where}"


def notebook_tables(result: TuningResult) -> str:
    return to_fragment([block for block in blocks(result) if not isinstance(block, Plot)])


def blocks(result: TuningResult) -> list[Block]:
    if len(result.searches) > 1:
        return _blocks_of_several(result)
    search = result.search
    ranked = search._ranked()
    caption = (
        f"Mean regret in the search{with_95('intervals', search.runs)}. The star is the winner."
    )
    if len(result.parameters) > 1:
        caption += " The other parameters are the winner's."
    shown = f" The best {_MOST_ROWS} are shown." if len(ranked) > _MOST_ROWS else ""
    return [
        *comparison.introduction(search),
        Heading("The search"),
        Paragraph(f"{counted(len(ranked), 'setting')}, all on the same runs.{shown}"),
        comparison.ranking(search, most=_MOST_ROWS),
        Paragraph(comparison.legend(search)),
        *(
            Plot(partial(draw_sweep, result, key), caption, height=2.8)
            for key in result.parameters
            if len(_sweep(result, key)) > 1
        ),
        Heading(f"The winner, {result.best}, on fresh runs"),
        Paragraph(
            f"A search flatters its winner, so quote this figure. It is from "
            f"{counted(result.fresh.runs, 'new run')}, with seed {result.fresh.seed}."
            + (" The other row is the policy as given." if len(result.fresh.regret) > 1 else "")
        ),
        comparison.ranking(result.fresh),
        *_edges(result),
    ]


def _blocks_of_several(result: TuningResult) -> list[Block]:
    scores, fresh = overall_scores(result.searches), result.fresh
    positive = all(each.mean() > 0 for search in result.searches for each in search.regret.values())
    score = "Geometric mean of regret" if positive else "Mean rank"
    shown = f" The best {_MOST_ROWS} are shown." if len(scores) > _MOST_ROWS else ""
    rows = [[str(rank), label, figure(scores[label])] for rank, label in enumerate(scores, 1)]
    return [
        Heading("The search"),
        Paragraph(
            f"{counted(len(scores), 'setting')}, all on the same "
            f"{counted(fresh.runs, 'simulated run')} of each scenario, with seed "
            f"{result.search.seed}.{shown}"
        ),
        TextTable(["#", "Policy", score], rows[:_MOST_ROWS], text_columns=2),
        Heading(f"The winner, {result.best}, on fresh runs"),
        Paragraph(
            "A search flatters its winner, so quote these mean regrets. They are from new runs, "
            f"with seed {fresh.seed}.{margin_note(fresh.runs)}"
        ),
        TextTable(
            ["Scenario", *fresh.regret],
            [
                [each.scenario.name, *(comparison.mean_text(each, label) for label in each.regret)]
                for each in result.fresh_runs
            ],
        ),
        *_edges(result),
    ]


def _sweep(result: TuningResult, key: str) -> list[str]:
    """The candidates that differ from the winner in this parameter at most, in its order."""
    best = result.parameters
    labels = [
        label
        for label, values in result.settings.items()
        if all(values[other] == best[other] for other in best if other != key)
    ]
    if _is_numeric(result, key):
        labels.sort(key=lambda label: result.settings[label][key])
    return labels


def _is_numeric(result: TuningResult, key: str) -> bool:
    return all(isinstance(values[key], int | float) for values in result.settings.values())


def _edges(result: TuningResult) -> Iterator[Block]:
    for key in result.parameters:
        sweep = _sweep(result, key)
        if len(sweep) > 2 and _is_numeric(result, key) and result.best in (sweep[0], sweep[-1]):
            end = "smallest" if result.best == sweep[0] else "largest"
            yield Paragraph(f"Its {key} is the {end} in the grid: a better one may lie beyond.")


def draw_sweep(result: TuningResult, key: str, ax: "Axes") -> None:
    """Regret against one parameter, whose values are spaced evenly whatever their scale."""
    sweep = _sweep(result, key)
    means = np.array([result.search.regret[label].mean() for label in sweep])
    low, high = np.transpose([result.search.interval(label) for label in sweep])
    places = np.arange(len(sweep))
    ax.plot(places, means, "o-", color=colour(0), markersize=3.5)
    ax.fill_between(places, low, high, color=colour(0), alpha=0.18, lw=0)
    winner = sweep.index(result.best)
    ax.plot(winner, means[winner], "*", color=colour(1), markersize=13, mec="white", mew=0.5)
    ticks = places[:: -(-len(sweep) // _MOST_TICKS)]
    ax.set_xticks(ticks, [short(value_text(result.settings[sweep[at]][key]), 10) for at in ticks])
    ax.set_xlabel(short(key))
    regret_axis(ax, means.tolist(), float(np.fmax(means, high).max()))


def record(result: TuningResult) -> dict[str, Any]:
    each = [_record(result, *pair) for pair in zip(result.searches, result.fresh_runs, strict=True)]
    return each[0] | {"scores": overall_scores(result.searches), "scenarios": each}


def _record(
    result: TuningResult, search: SimulationResult, fresh: SimulationResult
) -> dict[str, Any]:
    return comparison.setting_record(search) | {
        "best": result.best,
        "parameters": result.parameters,
        "search": [
            comparison.regret_record(search, label) | {"parameters": result.settings[label]}
            for label in search._ranked()
        ],
        "fresh_seed": fresh.seed,
        "fresh": [comparison.regret_record(fresh, label) for label in fresh.regret],
    }
