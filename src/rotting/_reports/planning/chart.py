"""An ad's chart as a small SVG. A page may hold a thousand, which Matplotlib would draw slowly."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rotting._planning.results import ArmChart, Band
from rotting._reports.planning.plots import ceiling, count_tick, percent_tick

WIDTH, HEIGHT = 340, 170
LEFT, RIGHT, TOP, BOTTOM = 42, 326, 10, 148
MOST_POINTS = 60


@dataclass(frozen=True)
class Drawing:
    """What the template `ad.html` needs, in the SVG's own coordinates."""

    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    bands: list[tuple[str, str, str]]  # A class, the outline of the range, and the line.
    dots: list[tuple[int, int, float]]
    above: list[int]  # Where a dot is over the top.
    days_each: int

    @classmethod
    def of(cls, chart: ArmChart) -> Self:
        days_each = -(-len(chart.days) // MOST_POINTS)
        starts = np.arange(0, len(chart.days), days_each)
        shown = np.add.reduceat(chart.daily_impressions, starts)
        rates = (
            np.add.reduceat(np.multiply(chart.daily_rate, chart.daily_impressions), starts) / shown
        )
        bands = {"fitted": chart.fitted} | ({"forecast": chart.forecast} if chart.forecast else {})
        top = ceiling(max(max(band.high) for band in bands.values()), rates, shown)
        end = max(band.impressions[-1] for band in bands.values())

        def x(impressions: Any) -> Any:
            return np.rint(LEFT + (RIGHT - LEFT) * np.asarray(impressions) / end).astype(int)

        def y(rate: Any) -> Any:
            return (BOTTOM - (BOTTOM - TOP) * np.asarray(rate) / top).round(1)

        def points(band: Band, values: tuple[float, ...]) -> list[str]:
            kept = np.unique(np.linspace(0, len(values) - 1, MOST_POINTS // 2).round().astype(int))
            return list(map("{},{:g}".format, x(band.impressions)[kept], y(values)[kept]))

        across, fits = x(np.cumsum(shown)), rates <= top
        radii = np.sqrt(2 + 10 * shown / shown.max()).round(1)
        return cls(
            x_ticks=[(x(at), count_tick(at)) for at in round_ticks(end)],
            y_ticks=[(y(at), percent_tick(at)) for at in round_ticks(top)],
            bands=[
                (
                    name,
                    " ".join(points(band, band.high) + points(band, band.low)[::-1]),
                    " ".join(points(band, band.rate)),
                )
                for name, band in bands.items()
            ],
            dots=list(
                zip(across[fits], y(rates[fits]).round().astype(int), radii[fits], strict=True)
            ),
            above=across[~fits].tolist(),
            days_each=days_each,
        )


def round_ticks(end: float) -> list[float]:
    """From 0, in three to five round steps."""
    power = 10 ** np.floor(np.log10(end / 5))
    step = next(each * power for each in (1, 2, 5, 10) if end / (each * power) < 5)
    return [float(at * step) for at in range(int(end / step) + 1)]
