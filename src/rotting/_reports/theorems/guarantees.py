"""The paper's claims beside what the experiments saw."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, figure
from rotting._reports.page import colour
from rotting._reports.simulation.plots import log_ticks
from rotting._studies.theorems.guarantees import Guarantees
from rotting._studies.theorems.guarantees.bench import FALSE_ALARM, Experiment, Growth, Observation
from rotting._words import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TITLE = "The guarantees of Rotting Bandits (Levine, Crammer and Mannor 2017), tried out"


def blocks(result: Guarantees) -> list[Block]:
    experiments = result.experiments.values()
    failed = [experiment.source for experiment in experiments if not experiment.passed]
    outcome = f"Failed: {', '.join(failed)}." if failed else f"All {len(experiments)} claims pass."
    return [
        Paragraph(
            f"{outcome} {counted(result.runs, 'simulated run')} each, seed {result.seed}. A figure "
            "passes if it meets the claim, give or take the allowance. For a share of runs, that "
            f"is what luck exceeds at most once in {1 / FALSE_ALARM:,.0f} times."
        ),
        *(block for experiment in experiments for block in _experiment(experiment)),
    ]


def _experiment(experiment: Experiment) -> Iterator[Block]:
    yield Heading(f"{experiment.source}: {'passes' if experiment.passed else 'FAILS'}")
    yield Paragraph(f"Claim: {experiment.claim}")
    yield Paragraph(f"Experiment: {experiment.method}")
    yield TextTable(
        ["Quantity", "Claimed", "Observed", "Allowance", "Result"],
        [
            [
                row.quantity,
                _claimed(row),
                _number(row.observed),
                f"{row.allowance:.2g}" if row.allowance else NONE,
                "pass" if row.passed else "FAIL",
            ]
            for row in experiment.observations
        ],
    )
    if experiment.growth:
        caption = "Mean regret and its bound. Each horizon is simulated on its own."
        yield Plot(partial(_draw, experiment.growth), caption, height=2.8)


def _number(number: float) -> str:
    return f"{number:,.0f}" if float(number).is_integer() else figure(number)


def _claimed(row: Observation) -> str:
    most = _number(row.at_most)
    if row.at_least == -math.inf:
        return f"≤ {most}" if row.at_most else most
    return most if row.at_least == row.at_most else f"{row.at_least:g} to {most}"


def _draw(growth: Growth, ax: "Axes") -> None:
    ax.plot(growth.horizons, growth.bounds, "s-", color=colour(1), markersize=4, label="Bound")
    ax.plot(growth.horizons, growth.regret, "o-", color=colour(0), markersize=4, label="Measured")
    ax.set(xscale="log", yscale="log", xlabel="Horizon (log scale)", ylabel="Regret (log scale)")
    ax.set_xticks(growth.horizons, [f"{horizon:,}" for horizon in growth.horizons])
    ax.minorticks_off()
    log_ticks(ax.yaxis)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def record(result: Guarantees) -> dict[str, Any]:
    experiments = [
        {
            "name": name,
            "source": experiment.source,
            "claim": experiment.claim,
            "method": experiment.method,
            "passed": experiment.passed,
            "observations": [
                asdict(row) | {"passed": row.passed} for row in experiment.observations
            ],
        }
        for name, experiment in result.experiments.items()
    ]
    return {
        "runs": result.runs,
        "seed": result.seed,
        "passed": result.passed,
        "experiments": experiments,
    }
