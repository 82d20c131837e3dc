"""Our figures beside Figure 1 and Table 1 of the 2017 paper."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import margin_note, p_text, with_95
from rotting._reports.page import colour
from rotting._reports.simulation.comparison import mean_text, regret_record, setting
from rotting._reports.simulation.plots import draw_regret
from rotting._studies.papers.levine2017 import PAPER_RUNS, Experiment

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "Rotting Bandits (Levine, Crammer and Mannor 2017), simulated again"


def blocks(experiments: Sequence[Experiment]) -> list[Block]:
    return [
        Paragraph(
            "The paper's regret is read off its Figure 1, and its wins and paired t-tests are "
            f"from its Table 1. Its {PAPER_RUNS} runs drew other arms and rewards than ours, so "
            "its figures are uncertain too. A win is a run with less regret."
            + margin_note(experiments[0].result.runs)
        ),
        *(block for experiment in experiments for block in _experiment(experiment)),
        Paragraph(
            "With gamma=0.999999, ducb is nearly ucb1. Here both meet the very same rewards, so "
            "with enough runs the paired test can see a small gap that the paper's did not."
        ),
    ]


def _name(policy: str) -> str:
    return policy.partition(":")[0]


def _experiment(experiment: Experiment) -> Iterator[Block]:
    result = experiment.result
    yield Heading(f"{result.scenario.name}: {result.scenario.description}")
    yield Paragraph(setting(result))
    yield TextTable(
        ["Policy", "Mean regret", "Paper", "Difference"],
        [
            [
                row.policy,
                mean_text(result, row.policy),
                f"{row.regret:,}",
                f"{result.regret[row.policy].mean() / row.regret - 1:+.1%}",
            ]
            for row in experiment.published
        ],
    )
    yield Plot(
        partial(_draw, experiment),
        f"Our mean regret so far{with_95('bands', result.runs)}. Diamonds mark the paper's final "
        "regret.",
    )
    yield TextTable(
        ["Policy", "Against", "Wins", "Paper", "p", "Paper's p"],
        [
            [
                _name(pair.policy),
                _name(pair.other),
                f"{result.wins(pair.policy, pair.other) / result.runs:.0%}",
                f"{pair.published_wins / PAPER_RUNS:.0%}",
                p_text(result.p_value(pair.policy, pair.other)),
                p_text(pair.published_p_value or 0),
            ]
            for pair in experiment.pairs
        ],
        text_columns=2,
    )


def _draw(experiment: Experiment, ax: "Axes") -> None:
    result = experiment.result
    draw_regret(result, ax, may_be_log=False)
    for place, row in enumerate(experiment.published):
        shade = colour(place)
        ax.plot(result.scenario.horizon, row.regret, "D", color=shade, mec="white", clip_on=False)
    ax.set_ylim(top=max(ax.get_ylim()[1], *(1.05 * row.regret for row in experiment.published)))


def record(experiments: Sequence[Experiment]) -> dict[str, Any]:
    first = experiments[0].result
    return {"runs": first.runs, "seed": first.seed, "scenarios": list(map(_record, experiments))}


def _record(experiment: Experiment) -> dict[str, Any]:
    result = experiment.result
    return {
        "name": result.scenario.name,
        "policies": [
            regret_record(result, row.policy) | {"published_regret": row.regret}
            for row in experiment.published
        ],
        "pairs": [
            pair._asdict()
            | {
                "wins": result.wins(pair.policy, pair.other),
                "p_value": result.p_value(pair.policy, pair.other),
            }
            for pair in experiment.pairs
        ],
    }
