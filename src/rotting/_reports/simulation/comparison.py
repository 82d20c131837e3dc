"""A simulation as tables, plots and JSON."""

import math
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._noise import Gaussian, prize
from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable, to_fragment
from rotting._reports.figures import NONE, figure, margin_note, p_text, with_95, with_margin
from rotting._reports.simulation.audience_plots import carriers_of_wear, draw_shares, draw_wear
from rotting._reports.simulation.plots import (
    MOST_LINES,
    PANELS_IN_A_ROW,
    draw_curves,
    draw_pulls,
    draw_regret,
)
from rotting._simulation.audiences.audience import Audience
from rotting._words import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rotting._simulation import SimulationResult
    from rotting._simulation.environment import Environment

_MOST_WINS_IN_A_TERMINAL = 8


def plot_regret(result: "SimulationResult", ax: "Axes | None" = None) -> "Axes":
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    draw_regret(result, ax, legend_beside=False)
    return ax


def notebook_table(result: "SimulationResult") -> str:
    return to_fragment([Paragraph(f"{result.scenario.name}: {setting(result)}"), ranking(result)])


def title(result: "SimulationResult") -> str:
    return f"Regret on {result.scenario.name}"


def blocks(result: "SimulationResult", oracle: "SimulationResult | None" = None) -> list[Block]:
    """`oracle` holds the oracle's play of the first run, to draw beside the policies'."""
    return [
        *introduction(result),
        ranking(result),
        Paragraph(legend(result)),
        *_shares(result),
        regret_plot(result),
        *_first_run(result, oracle),
        *_wins(result),
    ]


def noise_text(scenario: "Environment") -> str:
    noise = scenario.noise
    if isinstance(scenario, Audience) and scenario.sale_spread:
        return "0/sale"
    if isinstance(noise, tuple):
        return "mixed"
    return f"σ {noise.sigma:.3g}" if isinstance(noise, Gaussian) else f"0/{prize(noise):g}"


def setting(result: "SimulationResult") -> str:
    scenario = result.scenario
    noise = "noise of {}" if isinstance(scenario.noise, Gaussian) else "{} rewards"
    text = (
        f"{counted(len(scenario.arm_names), 'arm')}, {counted(scenario.horizon, 'round')}, "
        f"{noise.format(noise_text(scenario))}. "
        f"{counted(result.runs, 'simulated run')}, seed {result.seed}."
    )
    if isinstance(scenario, Audience):
        days = f"{scenario._days_played():,.3g}"
        text += f" {counted(scenario.people, 'simulated person', 'simulated people')}, {days} days."
    if scenario.changes:
        text += " Means change with time."
    if result.delay:
        text += f" Rewards come {counted(result.delay, 'decision')} late."
    if result.zero_delay > result.delay:
        text += f" A reward of 0 comes {counted(result.zero_delay, 'decision')} late."
    return text


def introduction(result: "SimulationResult") -> Iterator[Block]:
    if result.scenario.description:
        yield Paragraph(result.scenario.description.removesuffix(".") + ".")
    yield Paragraph(setting(result))


def mean_text(result: "SimulationResult", policy: str) -> str:
    """Mean final regret, with half the width of its 95% interval."""
    low, high = result.interval(policy)
    return with_margin(float(result.regret[policy].mean()), (high - low) / 2)


def ranking(result: "SimulationResult", *, most: int | None = None) -> TextTable:
    ranked = result._ranked()
    rows = [
        [
            str(rank + 1),
            policy,
            mean_text(result, policy),
            figure(float(np.percentile(result.regret[policy], 99))),
            "" if following is None else f"{result.wins(policy, following):,}",
            "" if following is None else p_text(result.p_value(policy, following)),
        ]
        for rank, (policy, following) in enumerate(zip(ranked, [*ranked[1:], None], strict=True))
    ]
    header = ["#", "Policy", "Mean regret", "99th pct", "Beat next", "p"]
    if result._is_of_an_audience:
        header[3:4] = ["Share", "Worst run"]
        for row, policy in zip(rows, ranked, strict=True):
            shares = (
                result.share_of_gain(policy),
                min(result._shares_by_run(policy), default=math.nan),
            )
            row[3:4] = [NONE if math.isnan(share) else f"{share:.2f}" for share in shares]
    columns = len(header) if len(ranked) > 1 else len(header) - 2
    return TextTable(header[:columns], [row[:columns] for row in rows[:most]], text_columns=2)


def legend(result: "SimulationResult") -> str:
    text = "Regret is the reward lost against the best possible play: less is better."
    if result.scenario.changes:  # If arms wear too, saving one for a better hour can beat that.
        text = "Regret is the reward lost against the best mean in each round: less is better."
    if result._is_of_an_audience:
        text = (
            "Regret is the reward lost against the best true mean at each visit, and is below 0 "
            "where sparing people pays. 'Share' is of the gain that those choices make over an "
            "even random split."
        )
    text += margin_note(result.runs)
    if len(result.regret) > 1:
        text += (
            " 'Beat next' counts the runs with less regret than the policy below, and p is from a "
            "paired t-test of the two."
        )
    return text


def regret_plot(result: "SimulationResult") -> Plot:
    bands = with_95("bands", result.runs)
    caption = f"Mean regret so far{bands}. It can fall, as a policy catches up."
    if len(result.regret) > MOST_LINES:
        caption += f" Only the best {MOST_LINES} policies are drawn."
    return Plot(
        partial(draw_regret, result), caption, height=3.6 if len(result.regret) < 15 else 4.6
    )


def _shares(result: "SimulationResult") -> Iterator[Block]:
    if result._is_of_an_audience and (result._gain > 0).any():
        caption = "Each policy's share of the gain. A dot is one run."
        height = 1.2 + 0.35 * min(len(result.regret), MOST_LINES)
        yield Plot(partial(draw_shares, result), caption, height=height)


def _first_run(result: "SimulationResult", oracle: "SimulationResult | None") -> list[Block]:
    pulls = {} if oracle is None else dict(oracle._first_pulls)
    pulls |= {policy: result._first_pulls[policy] for policy in result._ranked()[:MOST_LINES]}
    drawn = " Each run draws its own." if result.scenario._runs_draw_arms else ""
    caption = f"The arms of the first run.{drawn} Equal curves hide one another."
    arms = [Plot(partial(draw_curves, result, pulls), caption, height=3.2)]
    if isinstance(result.scenario, Audience) and carriers_of_wear(result.scenario):
        caption = (
            "What is left of the mean reward, by the person's dose. A band runs from the least "
            "wear to the most."
        )
        arms.insert(0, Plot(partial(draw_wear, result.scenario), caption, height=2.6))
    return [
        *arms,
        Plot(
            partial(draw_pulls, result, pulls),
            "Each arm's share of the pulls through the first run.",
            height=1.4 + 1.3 * math.ceil(len(pulls) / PANELS_IN_A_ROW),
        ),
    ]


def _wins(result: "SimulationResult") -> list[Block]:
    ranked = result._ranked()[:MOST_LINES]
    if len(ranked) < 3:
        return []
    numbers = [str(rank + 1) for rank in range(len(ranked))]
    rows = [
        [number, policy]
        + [NONE if other == policy else str(result.wins(policy, other)) for other in ranked]
        for number, policy in zip(numbers, ranked, strict=True)
    ]
    meaning = f"Runs, of {result.runs:,}, in which the row had less regret than the column"
    if len(ranked) > _MOST_WINS_IN_A_TERMINAL:
        return [TextTable(["#", meaning, *numbers], rows, text_columns=2, page_only=True)]
    return [
        Heading("Wins"),
        Paragraph(f"{meaning}."),
        TextTable(["#", "Policy", *numbers], rows, text_columns=2),
    ]


def scenario_record(scenario: "Environment") -> dict[str, Any]:
    noise = scenario.noise
    return {
        "name": scenario.name,
        "description": scenario.description,
        "arms": scenario.arm_names,
        "horizon": scenario.horizon,
        "noise": "mixed" if isinstance(noise, tuple) else type(noise).__name__.lower(),
        "sigma": noise.sigma if isinstance(noise, Gaussian) else None,
        "people": scenario.people if isinstance(scenario, Audience) else None,
    }


def regret_record(result: "SimulationResult", policy: str) -> dict[str, Any]:
    return {
        "policy": policy,
        "mean_regret": result.regret[policy].mean(),
        "interval": result.interval(policy),
        "percentile_99": np.percentile(result.regret[policy], 99),
        "share_of_gain": result.share_of_gain(policy) if result._is_of_an_audience else None,
    }


def setting_record(result: "SimulationResult") -> dict[str, Any]:
    return {
        "scenario": scenario_record(result.scenario),
        "runs": result.runs,
        "seed": result.seed,
        "delay": result.delay,
        "zero_delay": result.zero_delay,
    }


def record(result: "SimulationResult") -> dict[str, Any]:
    return setting_record(result) | {
        "policies": [_policy_record(result, policy) for policy in result._ranked()],
        "rounds": result.rounds,
    }


def _policy_record(result: "SimulationResult", policy: str) -> dict[str, Any]:
    others = [other for other in result.regret if other != policy]
    return regret_record(result, policy) | {
        "wins": {other: result.wins(policy, other) for other in others},
        "p_values": {other: result.p_value(policy, other) for other in others},
        "mean_pulls": result.pulls[policy].mean(axis=0),
        "regret": result.regret[policy],
        "regret_over_time": result.regret_over_time[policy],
    }
