"""Plots of a simulation: regret over time, the arms' curves, and who was pulled when."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._curves import Ints
from rotting._reports.page import COLOURS, colour, plot_text
from rotting._reports.svg_plots import is_for_phone

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

    from rotting._simulation import SimulationResult

MOST_LINES = 20
PANELS_IN_A_ROW = 3
# Past this ratio of the worst regret to the best, a linear axis would hide the good policies.
_WIDEST_LINEAR_RATIO = 12
_OTHERS = "#cccccc"
_REGRET = "Regret, in reward"


def short(text: str, limit: int = 34) -> str:
    """A label cut in the middle: names that are alike mostly differ at their end."""
    if len(text) > limit:
        text = f"{text[: limit // 2 - 1]}…{text[-(limit // 2) :]}"
    return plot_text(text)


def plain_ticks(axis: "Axis") -> None:
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")


def log_ticks(axis: "Axis") -> None:
    """Plain numbers on a logarithmic axis, as many as fit. Call it once the limits are set."""
    from matplotlib.ticker import LogLocator, NullLocator

    low, high = sorted(axis.get_view_interval())
    steps = (1,) if high > 500 * low else (1, 2, 5) if high > 5 * low else (1, 1.5, 2, 3, 4, 5, 7)
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_minor_locator(NullLocator())
    plain_ticks(axis)


def _rounds_axis(ax: "Axes", last: int, ticks: int = 5) -> None:
    from matplotlib.ticker import MaxNLocator

    ax.set_xlim(0, last)
    ax.xaxis.set_major_locator(MaxNLocator(ticks, integer=True, steps=[1, 2, 2.5, 5, 10]))
    plain_ticks(ax.xaxis)


def regret_axis(
    ax: "Axes", finals: Sequence[float], highest: float, *, may_be_log: bool = True
) -> None:
    """A scale on which these final regrets can be told apart, and `highest` is seen."""
    lowest, finals = min(0.0, *finals), [final for final in finals if final > 0]
    may_be_log = may_be_log and lowest == 0
    if may_be_log and len(finals) > 2 and max(finals) > _WIDEST_LINEAR_RATIO * min(finals):
        ax.set(yscale="log", ylim=(min(finals) / 5, highest * 1.3), ylabel=f"{_REGRET} (log scale)")
        log_ticks(ax.yaxis)
    else:
        ax.set(ylim=(1.3 * lowest, max(ax.get_ylim()[1], highest * 1.08)), ylabel=_REGRET)
        plain_ticks(ax.yaxis)


def draw_regret(
    result: "SimulationResult", ax: "Axes", *, legend_beside: bool = True, may_be_log: bool = True
) -> None:
    """The best policies' mean regret, with 95% bands. The legend runs in the lines' order."""
    shown = result._ranked()[:MOST_LINES]
    lines = []
    for policy in shown:
        # Colours go by the order given, so that a policy keeps its own from plot to plot.
        place = [given for given in result.regret if given in shown].index(policy)
        lines += ax.plot(
            result.rounds,
            result.regret_over_time[policy],
            color=colour(place),
            linestyle="-" if place < len(COLOURS) else "--",
            label=short(policy),
        )
        ax.fill_between(result.rounds, *result.band(policy), color=colour(place), alpha=0.18, lw=0)
    curves = [result.regret_over_time[policy] for policy in shown]
    regret_axis(
        ax,
        [curve[-1] for curve in curves],
        max(curve.max() for curve in curves),
        may_be_log=may_be_log,
    )
    ax.set_xlabel("Round")
    _rounds_axis(ax, result.scenario.horizon)
    beside: Any = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if legend_beside else {}
    ax.legend(lines, [short(policy) for policy in shown], reverse=True, fontsize="small", **beside)


def named_arms(pulls: Mapping[str, Ints]) -> list[int]:
    """The arms that get a colour of their own: the most pulled."""
    totals = sum(history[-1] for history in pulls.values())
    return sorted(np.argsort(-totals, kind="stable")[: len(COLOURS)].tolist())


def _arm_labels(result: "SimulationResult", arms: Sequence[int]) -> list[str]:
    names = [result.scenario.arm_names[arm] for arm in arms]
    others = ["other arms"] if len(arms) < len(result.scenario.arm_names) else []
    return [f"arm {name}" if name.isdigit() else short(name) for name in names] + others


def draw_curves(result: "SimulationResult", pulls: Mapping[str, Ints], ax: "Axes") -> None:
    """The first run's curves, as far as any policy pulled one arm."""
    curves = result.scenario.draw(seed=result.seed)
    last = max(int(history[-1].max()) for history in pulls.values())
    points = np.unique(np.r_[np.linspace(1, last, 400), np.geomspace(1, last, 100)].round())
    arms = named_arms(pulls)
    lines = [
        ax.plot(points, curves[arm]._at(points), color=colour(position), zorder=3)[0]
        for position, arm in enumerate(arms)
    ]
    others = [
        ax.plot(points, curves[arm]._at(points), color=_OTHERS, linewidth=0.8)[0]
        for arm in [arm for arm in range(len(curves)) if arm not in arms][:50]
    ]
    ax.set(xlabel="The arm's own pulls", ylabel="Mean reward a pull", title="The arms' curves")
    _rounds_axis(ax, last)
    add_legend(ax, lines + others[:1], _arm_labels(result, arms))


def add_legend(ax: "Axes", handles: Sequence[Any], labels: Sequence[str]) -> None:
    ax.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def panels(
    ax: "Axes", count: int, columns: int, phone_height: float, phone_margin: float = 0.6
) -> list["Axes"]:
    """Smaller axes in rows, in the place of `ax`. On a phone, a row is so many inches high."""
    figure: Any = ax.figure
    rows = math.ceil(count / columns)
    if is_for_phone(ax):
        figure.set_figheight(phone_margin + phone_height * rows)
    ax.remove()
    return [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def draw_pulls(result: "SimulationResult", pulls: Mapping[str, Ints], ax: "Axes") -> None:
    """For each policy, the arms' shares of the pulls as the first run went on."""
    from matplotlib.patches import Patch

    arms = named_arms(pulls)
    # Finer stripes than these read as noise.
    points = np.unique(np.linspace(0, len(result.rounds), 26).round().astype(int))
    edges = np.r_[0, result.rounds][points]
    columns = min(PANELS_IN_A_ROW - is_for_phone(ax), len(pulls))
    for place, (panel, policy) in enumerate(
        zip(panels(ax, len(pulls), columns, 1.3, 1.1 + 0.1 * len(arms)), pulls, strict=True)
    ):
        history = np.vstack([np.zeros(len(arms)), pulls[policy][:, arms]])[points]
        tops = np.cumsum(np.diff(history, axis=0) / np.diff(edges)[:, None], axis=1)
        panel.set_facecolor(_OTHERS)
        for position in reversed(range(len(arms))):
            panel.stairs(tops[:, position], edges, fill=True, color=colour(position), linewidth=0)
        panel.set_title(short(policy, 28), fontsize="small")
        panel.set(ylim=(0, 1))
        panel.set_yticks([0, 1], ["0", "100%"])
        if place >= len(pulls) - columns:
            panel.set_xlabel("Round", fontsize="small")
        panel.grid(visible=False)
        _rounds_axis(panel, result.scenario.horizon, ticks=3)
        panel.tick_params(
            labelsize="small",
            labelleft=place % columns == 0,
            labelbottom=place >= len(pulls) - columns,
        )
    panel.figure.suptitle("Who was pulled when")
    panel.figure.supylabel("Share of the pulls", fontsize="medium")
    labels = _arm_labels(result, arms)
    shades = [*map(colour, range(len(arms))), _OTHERS][: len(labels)]
    panel.figure.legend(
        [Patch(color=shade) for shade in shades],
        labels,
        loc="outside lower center",
        ncols=2 if is_for_phone(panel) else 3 if max(map(len, labels)) > 12 else 6,
        fontsize="small",
    )
