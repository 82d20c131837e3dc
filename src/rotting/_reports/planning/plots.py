"""An ad's rate against its impressions, and past forecasts against what happened."""

from typing import TYPE_CHECKING

import numpy as np

from rotting._curves import Floats
from rotting._errors import InputError, unknown
from rotting._planning.results import ArmChart, Backtest, Plan
from rotting._reports.page import COLOURS, colour, plot_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIT, FORECAST, DAYS = colour(0), colour(1), "#808080"
MOST_DOTS = 400


def plot_plan(plan: Plan, ax: "Axes | None", name: str | None) -> "Axes":
    if name is not None and name not in plan.charts:
        raise unknown("ad with impressions", str(name), plan.charts)
    ax = ax or _current_axes()
    if name is None:
        _draw_largest(plan, ax)
    else:
        draw_ad(plan.charts[name], ax)
        ax.set_title(plot_text(name))
        ax.legend()
    ax.set(xlabel="Impressions so far", ylabel="Rate")
    return ax


def plot_backtest(backtest: Backtest, ax: "Axes | None" = None) -> "Axes":
    if not backtest.cases:
        raise InputError(f"There is nothing to plot. {backtest.verdict}")
    ax = ax or _current_axes()
    step = -(-len(backtest.cases) // MOST_DOTS)
    cases = backtest.cases[::step]
    forecasts = np.array([case.assumed_volume.value for case in cases])
    rates = np.array([case.rate for case in cases])
    weights = np.array([case.impressions for case in cases], dtype=float)
    inside = np.array(
        [case.assumed_volume.low <= case.rate <= case.assumed_volume.high for case in cases]
    )
    top = ceiling(forecasts.max(), rates, weights)
    for chosen, shade, label in [
        (inside, FIT, "Inside the likely range"),
        (~inside, FORECAST, "Outside it"),
    ]:
        _dots(ax, forecasts[chosen], rates[chosen], _areas(weights)[chosen], top, shade, label)
    ax.plot([0, top], [0, top], color=DAYS, lw=1, zorder=0.9)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel="Forecast", ylabel="What happened")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(percent_tick)
    ax.locator_params(nbins=5)
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, handletextpad=0)
    return ax


def draw_ad(chart: ArmChart, ax: "Axes") -> None:
    bands = [(chart.fitted, FIT, "-", "Fitted")]
    if chart.forecast:
        bands.append((chart.forecast, FORECAST, "--", "Forecast"))
    for band, shade, style, label in bands:
        ax.fill_between(band.impressions, band.low, band.high, color=shade, alpha=0.18, lw=0)
        ax.plot(band.impressions, band.rate, style, color=shade, lw=1.8, label=label)
    rates, weights = np.array(chart.daily_rate), np.array(chart.daily_impressions)
    top = ceiling(max(max(band.high) for band, *_ in bands), rates, weights)
    _dots(ax, np.array(chart.fitted.impressions), rates, _areas(weights), top, DAYS, "One day")
    _scale(ax, top)


def _dots(
    ax: "Axes", across: Floats, rates: Floats, areas: Floats, top: float, shade: str, label: str
) -> None:
    """A rate above the top is a triangle on it."""
    fits = rates <= top
    ax.scatter(
        across[fits], rates[fits], areas[fits], shade, alpha=0.55, lw=0, label=label, clip_on=False
    )
    if not fits.all():
        ax.scatter(
            across[~fits], np.full((~fits).sum(), top), 28, shade, marker="^", lw=0, clip_on=False
        )


def _draw_largest(plan: Plan, ax: "Axes") -> None:
    names = [ad.name for ad in plan.arms if ad.name in plan.charts][: len(COLOURS)]
    lines = []
    for position, name in enumerate(names):
        chart, shade = plan.charts[name], colour(position)
        lines += ax.plot(chart.fitted.impressions, chart.fitted.rate, color=shade)
        if chart.forecast:
            ax.plot(chart.forecast.impressions, chart.forecast.rate, "--", color=shade)
    ax.legend(lines, [plot_text(name) for name in names])
    _scale(ax, None)


def _scale(ax: "Axes", top: float | None) -> None:
    ax.set(xlim=(0, None), ylim=(0, top))
    ax.xaxis.set_major_formatter(count_tick)
    ax.yaxis.set_major_formatter(percent_tick)
    ax.locator_params(nbins=4, steps=[1, 2, 5, 10])


def _current_axes() -> "Axes":
    from matplotlib import pyplot

    return pyplot.gca()


def ceiling(highest_fit: float, rates: np.ndarray, weights: np.ndarray) -> float:
    """The top of a plot. One click in three impressions must not flatten everything else."""
    usual = np.quantile(rates, 0.98, weights=weights, method="inverted_cdf")
    return float(1.1 * max(highest_fit, usual, 1e-4))


def _areas(impressions: np.ndarray) -> np.ndarray:
    return np.asarray(4 + 30 * impressions / impressions.max())


def percent_tick(rate: float, _position: object = None) -> str:
    return f"{100 * rate:.3g}%"


def count_tick(count: float, _position: object = None) -> str:
    size, suffix = (1e6, "M") if count >= 1e6 else (1e3, "k") if count >= 1e3 else (1, "")
    return f"{count / size:g}{suffix}"
