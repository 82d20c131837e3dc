"""Plots of an audience: each policy's share of the gain, and how its people tire."""

from typing import TYPE_CHECKING

import numpy as np

from rotting._reports.page import colour
from rotting._reports.simulation.plots import MOST_LINES, add_legend, short
from rotting._simulation.audiences.fields import Range
from rotting._simulation.audiences.shapes import Wear, check_wear, wear_at, wear_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rotting._simulation import Audience, SimulationResult

_MOST_DOTS = 100
_GREY = "#555555"


def draw_shares(result: "SimulationResult", ax: "Axes") -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    shown = result._ranked()[:MOST_LINES]
    for row, policy in enumerate(shown):
        own = colour([given for given in result.regret if given in shown].index(policy))
        ax.barh(row, result.share_of_gain(policy), height=0.6, color=own, alpha=0.45)
        runs = result._shares_by_run(policy)[:_MOST_DOTS]
        ax.plot(runs, np.full(len(runs), row), "o", color=own, markersize=3.5)
    ax.set_yticks(range(len(shown)), [short(policy, 24) for policy in shown])
    ax.set(
        xlabel="Share of the gain (0: even split, 1: true means known)",
        ylim=(len(shown) - 0.5, -0.5),
    )
    ax.grid(visible=False, axis="y")
    dot = Line2D([], [], marker="o", linestyle="", color=_GREY, markersize=3.5)
    add_legend(ax, [Patch(color=_GREY, alpha=0.45), dot], ["Mean of the runs", "One run"])


def carriers_of_wear(audience: "Audience") -> list[tuple[str, Wear, Range]]:
    """The arm and each feature that people tire of: a label, the shape and the strength."""
    carriers = [("The arm itself", audience.wear, audience.strength)]
    for name, field in audience.features.items():
        carriers.append((f"The same {short(name, 20)}", field["wear"], field["strength"]))
    return [each for each in carriers if each[1] != "none"][:MOST_LINES]


def draw_wear(audience: "Audience", ax: "Axes") -> None:
    doses, carriers, lines = np.linspace(0, 10, 101), carriers_of_wear(audience), []
    for position, (_, wear, strength) in enumerate(carriers):
        tables = [wear_table(check_wear(wear), each) for each in np.ravel(strength)]
        least, most = ([wear_at(table, dose) for dose in doses] for table in tables)
        lines.append(ax.plot(doses, np.transpose([least, most]), color=colour(position))[0])
        ax.fill_between(doses, least, most, color=colour(position), alpha=0.18, lw=0)
    ax.set(title="Personal wear", xlim=(0, 10), ylim=(0, None))
    ax.set(xlabel="Dose, in recent showings to one person", ylabel="Mean reward left")
    ax.yaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    add_legend(ax, lines, [label for label, _, _ in carriers])
