"""The leaderboard. Tables and plot are made from its JSON record, so a saved run can be redrawn."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, figure, with_95, with_margin
from rotting._reports.page import colour
from rotting._reports.simulation.comparison import regret_record
from rotting._reports.simulation.plots import log_ticks
from rotting._studies.leaderboards.leaderboard import REFERENCE, RIVER_BURN_IN, Leaderboard
from rotting._words import counted
from rotting.policies._catalogue import DEFAULT_POLICY

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Every general policy on the suite"
_SCENARIOS_IN_A_TABLE = 4

LeaderboardJson = dict[str, Any]


def record(leaderboard: Leaderboard) -> LeaderboardJson:
    return {
        "runs": leaderboard.reference[0].runs,
        "seed": leaderboard.reference[0].seed,
        "reference": REFERENCE,
        "left_out": leaderboard.left_out,
        "policies": [
            {
                "policy": standing.policy,
                "runs": standing.results[0].runs,
                "ratio": standing.ratio,
                "interval": standing.interval,
                "scenarios": {
                    result.scenario.name: regret_record(result, standing.policy) | {"ratio": ratio}
                    for result, ratio in zip(standing.results, standing.ratios, strict=True)
                },
            }
            for standing in leaderboard.standings
        ],
    }


def blocks(leaderboard: Leaderboard) -> list[Block]:
    board = record(leaderboard)
    return [
        Paragraph(method(board)),
        ranking(board),
        Paragraph(leaderboard.left_out or _river_note(board)),
        plot(board),
        Heading(f"Mean regret{with_95('intervals', board['runs'])}"),
        *by_scenario(board, mean_cell),
        Heading("99th percentile of regret"),
        *by_scenario(board, percentile_cell),
    ]


def method(board: LeaderboardJson) -> str:
    return (
        f"{counted(board['runs'], 'simulated run')} of each scenario, seed {board['seed']}. "
        f"Each policy has its default parameters, and all of ours but {DEFAULT_POLICY} and fatigue "
        "are told σ and the horizon if they use them. The ratio is a policy's mean regret over "
        f"{board['reference']}'s on the same runs, as a geometric mean over the scenarios: less is "
        "better. 'Worst' is the largest ratio in one scenario."
    )


def _river_note(board: LeaderboardJson) -> str:
    fewer = any(entry["runs"] < board["runs"] for entry in board["policies"])
    return ("river's policies are slow Python, so they play fewer runs. " if fewer else "") + (
        "river's UCB has delta=1. Its "
        "Thompson sampling has a Beta distribution for 0/1 rewards, and otherwise a Gaussian, "
        f"with burn_in={RIVER_BURN_IN}, from which it draws a reward and not a mean."
    )


def ranking(board: LeaderboardJson) -> TextTable:
    rows = []
    for rank, entry in enumerate(board["policies"], 1):
        name, worst = max(entry["scenarios"].items(), key=lambda item: item[1]["ratio"])
        is_reference = entry["policy"] == board["reference"]
        interval = " to ".join(map(figure, entry["interval"]))
        rows.append(
            [
                str(rank),
                entry["policy"],
                figure(entry["ratio"]),
                NONE if is_reference or entry["runs"] < 2 else interval,
                *([NONE, NONE] if is_reference else [figure(worst["ratio"]), name]),
                f"{entry['runs']:,}",
            ]
        )
    header = ["#", "Policy", "Ratio", "95% interval", "Worst", "Where", "Runs"]
    return TextTable(header, rows, text_columns=2)


def mean_cell(cell: LeaderboardJson) -> str:
    low, high = cell["interval"]
    return with_margin(cell["mean_regret"], (high - low) / 2)


def percentile_cell(cell: LeaderboardJson) -> str:
    return figure(cell["percentile_99"])


def by_scenario(
    board: LeaderboardJson,
    text: Callable[[LeaderboardJson], str],
    width: int = _SCENARIOS_IN_A_TABLE,
) -> Iterator[TextTable]:
    """Policies against scenarios, in as many tables as keep each to `width` scenarios."""
    entries = board["policies"]
    scenarios = list(entries[0]["scenarios"])
    for first in range(0, len(scenarios), width):
        names = scenarios[first : first + width]
        rows = [
            [entry["policy"], *(text(entry["scenarios"][name]) for name in names)]
            for entry in entries
        ]
        yield TextTable(["Policy", *names], rows)


def plot(board: LeaderboardJson) -> Plot:
    caption = f"Large dots are geometric means{with_95('intervals', board['runs'])}."
    return Plot(partial(_draw, board), caption, height=1.2 + 0.23 * len(board["policies"]))


def _draw(board: LeaderboardJson, ax: "Axes") -> None:
    entries = board["policies"]
    for place, entry in enumerate(entries):
        shade = colour(1 if entry["policy"] == DEFAULT_POLICY else 0)
        ratios = [cell["ratio"] for cell in entry["scenarios"].values()]
        (each,) = ax.plot(ratios, np.full(len(ratios), place), "|", color="#999999", markersize=7)
        ax.plot(entry["interval"], [place, place], color=shade, lw=2, scalex=False)
        (mean,) = ax.plot(entry["ratio"], place, "o", color=shade, markersize=7)
    ax.set_xscale("log", nonpositive="mask")
    ratios = [cell["ratio"] for entry in entries for cell in entry["scenarios"].values()]
    drawn = [ratio for ratio in ratios if 0 < ratio < np.inf]
    ax.set(xlim=(min(drawn) / 1.3, max(drawn) * 1.3), ylim=(len(entries) - 0.4, -0.6))
    ax.set_xlabel(f"Regret over {board['reference']}'s, in simulation (log scale; less is better)")
    log_ticks(ax.xaxis)
    ax.axvline(1, color="#555555", lw=0.8, zorder=1)
    ax.set_yticks(range(len(entries)), [entry["policy"] for entry in entries])
    figures = ax.secondary_yaxis("right")
    figures.set_yticks(range(len(entries)), [figure(entry["ratio"]) for entry in entries])
    for axes in (ax, figures):
        axes.tick_params(axis="y", length=0)
        axes.spines[["left", "right"]].set_visible(False)
        for label, entry in zip(axes.get_yticklabels(), entries, strict=True):
            label.set_fontweight("bold" if entry["policy"] == DEFAULT_POLICY else "normal")
    ax.legend(
        [mean, each],
        [f"Geometric mean of {counted(len(entries[0]['scenarios']), 'scenario')}", "One scenario"],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
    )
