"""Our figures beside those of Seznec and others (2019)."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, margin_note, with_95
from rotting._reports.page import colour
from rotting._reports.simulation.comparison import mean_text, regret_record, setting
from rotting._reports.simulation.plots import draw_regret, log_ticks
from rotting._studies.papers.seznec2019 import LATER_POLICY, POLICIES, Experiment, Experiments

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "FEWA's experiments (Seznec and others 2019), simulated again"


def blocks(experiments: Experiments) -> list[Block]:
    drops, ten_drops = experiments.drops, experiments.ten_drops
    runs = ten_drops.result.runs
    bands = with_95("bands", runs)
    return [
        Paragraph(
            "The paper is 'Rotting bandits are no harder than stochastic ones', by Seznec, "
            "Locatelli, Carpentier, Lazaric and Valko. Their regret is read off the plots on "
            f"their poster, and so is approximate. {LATER_POLICY} came a year later, and is here "
            f"for comparison.{margin_note(runs)}"
        ),
        Heading("One arm stays at 0; the other drops from L/2 to −L/2"),
        Paragraph(f"For each of {len(drops)} sizes L: {setting(drops[min(drops)].result)}"),
        _beside_the_authors([each for each in drops.values() if each.published]),
        Plot(
            partial(_draw_drops, drops),
            f"Our mean final regret{bands}. Diamonds mark the authors'.",
        ),
        Heading(f"{ten_drops.result.scenario.name}: {ten_drops.result.scenario.description}"),
        Paragraph(setting(ten_drops.result)),
        _beside_the_authors([ten_drops]),
        Plot(
            partial(_draw_ten_drops, ten_drops),
            f"Our mean regret so far{bands}. Diamonds mark the authors' final regret.",
        ),
        Paragraph(
            "As in the authors' code, wswa here keeps its rewards when its horizon doubles. That "
            "of the 2017 paper, which is the default, starts afresh."
        ),
    ]


def _beside_the_authors(experiments: Sequence[Experiment]) -> TextTable:
    return TextTable(
        ["Problem", "Policy", "Mean regret", "Authors", "Difference"],
        [_row(experiment, policy) for experiment in experiments for policy in POLICIES],
        text_columns=2,
    )


def _row(experiment: Experiment, policy: str) -> list[str]:
    result, theirs = experiment.result, experiment.published.get(policy)
    ours = [result.scenario.name, policy, mean_text(result, policy)]
    if theirs is None:
        return [*ours, NONE, NONE]
    return [*ours, f"{theirs:,}", f"{result.regret[policy].mean() / theirs - 1:+.1%}"]


def _mark_published(experiment: Experiment, position: float, ax: "Axes") -> None:
    for policy, regret in experiment.published.items():
        shade = colour(POLICIES.index(policy))
        ax.plot(position, regret, "D", color=shade, mec="white", clip_on=False, zorder=3)


def _draw_drops(drops: Mapping[float, Experiment], ax: "Axes") -> None:
    sizes, results = list(drops), [experiment.result for experiment in drops.values()]
    for place, policy in enumerate(POLICIES):
        means = [result.regret[policy].mean() for result in results]
        low, high = np.transpose([result.interval(policy) for result in results])
        ax.plot(sizes, means, color=colour(place), label=policy)
        ax.fill_between(sizes, low, high, color=colour(place), alpha=0.18, lw=0)
    for size, experiment in drops.items():
        _mark_published(experiment, size, ax)
    ax.set(xscale="log", xlim=(min(sizes), max(sizes)), ylim=(0, None))
    ax.set(xlabel="Size of the drop, L (log scale)", ylabel="Final regret")
    log_ticks(ax.xaxis)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def _draw_ten_drops(experiment: Experiment, ax: "Axes") -> None:
    draw_regret(experiment.result, ax, may_be_log=False)
    _mark_published(experiment, experiment.result.scenario.horizon, ax)


def record(experiments: Experiments) -> dict[str, Any]:
    last = experiments.ten_drops
    return {
        "runs": last.result.runs,
        "seed": last.result.seed,
        "drops": [{"size": size} | _record(each) for size, each in experiments.drops.items()],
        "ten_drops": _record(last),
    }


def _record(experiment: Experiment) -> dict[str, Any]:
    return {
        "policies": [
            regret_record(experiment.result, policy)
            | {"published_regret": experiment.published.get(policy)}
            for policy in POLICIES
        ]
    }
