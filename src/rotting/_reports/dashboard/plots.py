"""The dashboard's plots as coordinates, in percent from the top left.

They are drawn by the process that makes the decisions, which Matplotlib would hold up for seconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from rotting._curves import Floats, Ints
from rotting._live import ArmStatus, History
from rotting._reports.dashboard.summary import Standing
from rotting._reports.page import COLOURS

_FEWEST_IN_A_STRIPE = 40
_MOST_POINTS = 32


@dataclass(frozen=True)
class Layer:
    arm: str | None  # None stands for all the other arms.
    colour: str
    outline: str
    latest_share: float


@dataclass(frozen=True)
class SharePlot:
    layers: list[Layer]
    times: list[str]  # At the left, the middle and the right.


@dataclass(frozen=True)
class RewardPlot:
    points: list[tuple[float, float]]
    estimate: tuple[float, ...]  # The heights of its high end, mean and low end, if there is one.
    bottom: float
    top: float


def arm_colour(place: int) -> str:
    """By the order of creation alone, so that an arm keeps it. Each round has another shade."""
    lap, hue = divmod(place, len(COLOURS))
    shade = (None, "paper", "ink")[lap % 3]
    return f"color-mix(in srgb, var(--c{hue}) 55%, var(--{shade}))" if shade else f"var(--c{hue})"


def _merged(sizes: Ints, *, fewest: int) -> Ints:
    """The index at which each run of neighbouring stretches starts, when they are pooled."""
    runs = max(1, min(_MOST_POINTS, int(sizes.sum()) // fewest))
    # The latest stretch is only part full, so it never stands alone.
    whole = max(1, len(sizes) - 1)
    return np.unique(np.arange(runs) * whole // runs)


def share_plot(history: History, named: Sequence[Standing]) -> SharePlot | None:
    """Stacked shares. Width goes by decisions, so that a quiet night takes little room."""
    if not history.times:
        return None
    totals = np.sum(list(history.decisions.values()), axis=0)
    if not totals.any():
        return None
    stacked: list[tuple[str | None, str, float, Ints]] = [
        (each.arm.name, arm_colour(each.place), each.share, np.array(decisions))
        for each in named
        if any(decisions := history.decisions[each.arm.name])
    ]
    if (rest := totals - sum(layer[-1] for layer in stacked)).any():
        rest_now = round(1 - sum(each.share for each in named), 9)
        stacked.append((None, "var(--muted)", abs(rest_now), rest))
    starts = _merged(totals, fewest=_FEWEST_IN_A_STRIPE)
    sizes = np.add.reduceat(totals, starts)
    edges = np.repeat(np.append(0, 100 * sizes.cumsum() / sizes.sum()), 2)[1:-1]
    layers, upper = [], np.zeros(len(edges))
    for arm, colour, latest_share, counts in stacked:
        shares = np.add.reduceat(counts, starts) / np.maximum(sizes, 1)
        lower = upper + 100 * np.repeat(shares, 2)
        outline = f"{_path(edges, upper)} {_path(edges[::-1], lower[::-1])}"
        layers.append(Layer(arm, colour, outline, latest_share))
        upper = lower
    middle = np.searchsorted(totals.cumsum(), totals.sum() / 2)
    moments = [datetime.fromtimestamp(history.times[i], UTC) for i in (0, middle, -1)]
    return SharePlot(layers, [f"{moment:%Y-%m-%d %H:%M:%S}" for moment in moments])


def _path(across: Floats, down: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across.tolist(), down.tolist(), strict=True))


def reward_plots(
    standings: Sequence[Standing], history: History, fewest: int
) -> list[RewardPlot | None]:
    """Each arm's mean rewards against its own pulls, all on one scale of reward."""
    arms = [standing.arm for standing in standings]
    series = [_mean_rewards(arm, history, fewest) for arm in arms]
    # Bands and hardly tried arms are left out of the scale: they would flatten all the rest.
    enough = min(fewest, max(arm.pulls - arm.pending for arm in arms))
    levels = [0.0]
    for arm, points in zip(arms, series, strict=True):
        if points and arm.pulls - arm.pending >= enough:
            levels += [mean for _, mean in points] + ([arm.estimate.mean] if arm.estimate else [])
    bottom, top = min(levels), max(levels)
    top += (top - bottom) / 10 or 1

    def height(reward: float) -> float:
        return round(100 * min(1, max(0, (top - reward) / (top - bottom))), 1)

    return [
        RewardPlot(
            points=[(round(100 * pull / arm.pulls, 1), height(mean)) for pull, mean in points],
            estimate=tuple(map(height, (e.high, e.mean, e.low))) if (e := arm.estimate) else (),
            bottom=bottom,
            top=top,
        )
        if points
        else None
        for arm, points in zip(arms, series, strict=True)
    ]


def _mean_rewards(arm: ArmStatus, history: History, fewest: int) -> list[tuple[float, float]]:
    """The middle pull and the mean reward of each pooled stretch."""
    stretches = history.rewards.get(arm.name)
    if not stretches:
        return []
    sizes = np.array([stretch.last_pull - stretch.first_pull + 1 for stretch in stretches])
    sums = sizes * np.array([stretch.mean for stretch in stretches])
    starts = _merged(sizes, fewest=fewest)
    pooled = np.add.reduceat(sizes, starts)
    middles, means = pooled.cumsum() - pooled / 2, np.add.reduceat(sums, starts) / pooled
    return list(zip(middles.tolist(), means.tolist(), strict=True))
