"""Plots of what a log shows of wear."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from rotting._curves import Floats
from rotting._logs.analysis.findings import Band
from rotting._logs.analysis.pace import Pace
from rotting._reports.logs.wording import counts
from rotting._reports.page import colour
from rotting.policies._policy import Interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis


def _signed_percent(axis: "Axis") -> None:
    axis.set_major_formatter(
        lambda share, _: f"{100 * share:+.3g}%".replace("-", "−") if abs(share) > 1e-9 else "0"
    )


def draw_bands(bands: Sequence[Band], ax: "Axes") -> None:
    places = np.arange(len(bands) + 1)
    value, high, low = -np.transpose([(0, 0, 0), *(band.loss for band in bands)])
    plain = -np.array([0, *(band.plain_loss for band in bands)], float)
    ax.axhline(0, color="#888888", linewidth=0.8)
    ax.plot(places, value, "o-", color=colour(0), markersize=4, label="Same person")
    ax.fill_between(places, low, high, color=colour(0), alpha=0.18, lw=0)
    ax.plot(places, plain, "s--", color=colour(1), markersize=3.5, label="Plain average")
    ax.set_xticks(places, ["0", *(counts(band.least, band.most) for band in bands)])
    ax.set(xlabel="Earlier showings of the arm to the person", ylabel="Reward")
    _signed_percent(ax.yaxis)
    ax.legend(fontsize="small")


def draw_recovery(losses: Mapping[float, Interval], ax: "Axes") -> None:
    value, high, low = -np.transpose(list(losses.values()))
    ax.axhline(0, color="#888888", linewidth=0.8)
    ax.plot(list(losses), value, color=colour(0))
    ax.fill_between(list(losses), low, high, color=colour(0), alpha=0.18, lw=0)
    ax.set(xlabel="Days without the arm", ylabel="Reward")
    ax.margins(x=0)
    _signed_percent(ax.yaxis)


def draw_opt_outs(paces: Sequence[Pace], ax: "Axes") -> None:
    value, low, high = np.transpose([pace.opt_outs for pace in paces if pace.opt_outs])
    _draw_by_pace(paces, value, low, high, ax)
    ax.set(ylabel="Opt-outs for each message", ylim=(0, None))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")


def draw_response(paces: Sequence[Pace], ax: "Axes") -> None:
    value, high, low = -np.transpose([pace.loss for pace in paces])
    _draw_by_pace(paces, value, low, high, ax)
    ax.set(ylabel="Reward for each message")
    _signed_percent(ax.yaxis)


def _draw_by_pace(
    paces: Sequence[Pace], value: Floats, low: Floats, high: Floats, ax: "Axes"
) -> None:
    places = np.arange(len(paces))
    ax.plot(places, value, "o-", color=colour(0), markersize=4)
    ax.fill_between(places, low, high, color=colour(0), alpha=0.18, lw=0)
    ax.set_xticks(places, [counts(pace.least, pace.most) for pace in paces])
    ax.set(xlabel="Messages a week")


def draw_gains(gains: Mapping[str, Interval], ax: "Axes") -> None:
    value, low, high = np.transpose(list(gains.values()))
    rows = np.arange(len(gains))
    ax.barh(rows, value, height=0.6, color=[colour(int(each < 0)) for each in value], alpha=0.6)
    ax.hlines(rows, low, high, color="#888888")
    ax.set_yticks(rows, [name.replace(" for each", "\nfor each") for name in gains])
    ax.set(xlabel="Total reward", ylim=(len(gains) - 0.5, -0.5))
    ax.grid(visible=False, axis="y")
    _signed_percent(ax.xaxis)
