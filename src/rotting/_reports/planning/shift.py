"""A move of the cost or ROAS over the weeks, as a small SVG: each week's parts are stacked on the
figure of the week before the move."""

from dataclasses import dataclass
from typing import Self

from rotting._planning.formats import money
from rotting._planning.results import Cause, Shift
from rotting._reports.planning import text
from rotting._reports.planning.chart import round_ticks
from rotting._reports.planning.plots import count_tick

WIDTH, HEIGHT = 340, 190
LEFT, RIGHT, TOP, BOTTOM = 46, 336, 10, 168
MOST_WEEKS, MOST_LABELS = 8, 4
COLOURS: dict[Cause, int] = {
    "price": 4,
    "click_rate": 0,
    "conversion_rate": 1,
    "order_value": 3,
    "mix": 2,
    "late_results": 5,
}


@dataclass(frozen=True)
class Drawing:
    """What the template `shift.html` needs, in the SVG's own coordinates."""

    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    base: float
    bar_width: float
    bars: list[tuple[float, float, float, int]]  # The left, the top, the height and the colour.
    dots: list[tuple[float, float]]

    @classmethod
    def of(cls, shift: Shift) -> Self:
        weeks, spans = shift.weeks[-MOST_WEEKS:], []
        for at, week in enumerate(weeks):
            ends = {True: shift.before, False: shift.before}  # Of the parts that add, and the rest.
            for cause, part in week.parts.items():
                start, ends[part > 0] = ends[part > 0], ends[part > 0] + part
                spans.append((at, min(start, start + part), max(start, start + part), cause))
        low = min(0, *(span[1] for span in spans))
        high, step = 1.05 * max(span[2] for span in spans), (RIGHT - LEFT) / len(weeks)

        def x(at: int) -> float:
            return round(LEFT + step * (at + 0.5), 1)

        def y(value: float) -> float:
            return round(BOTTOM - (BOTTOM - TOP) * (value - low) / (high - low), 1)

        width, every = round(min(0.6 * step, 36), 1), -(-len(weeks) // MOST_LABELS)
        return cls(
            x_ticks=[
                (x(at), text.short_day(weeks[at].first_day))
                for at in range(len(weeks) - 1, -1, -every)
            ],
            y_ticks=[(y(at), count_tick(at)) for at in round_ticks(high)],
            base=y(shift.before),
            bar_width=width,
            bars=[
                (x(at) - width / 2, y(top), round(y(bottom) - y(top), 1), COLOURS[cause])
                for at, bottom, top, cause in spans
            ],
            dots=[(x(at), y(week.value)) for at, week in enumerate(weeks)],
        )


def signed(shift: Shift, amount: float) -> str:
    figure = text.ratio(abs(amount)) if shift.measure == "roas" else money(abs(amount))
    return ("+" if amount >= 0 else "−") + figure
