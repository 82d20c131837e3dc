"""A plan as one page: the actions, each ad, and then how far to trust the forecasts."""

from typing import TYPE_CHECKING

from markupsafe import Markup

from rotting._planning.reading import Reading
from rotting._planning.results import ArmChart, Plan
from rotting._reports.page import render, svg
from rotting._reports.planning import backtest, plots, text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# These bound the page's size and the time to draw it. The CSV has every ad.
MOST_CHARTS = 60
MOST_ROWS = 500


def to_page(plan: Plan, reading: Reading) -> str:
    ads = text.by_urgency(plan)
    carded, listed = ads[:MOST_CHARTS], ads[MOST_CHARTS : MOST_CHARTS + MOST_ROWS]
    return render(
        "planning/plan.html",
        plan=plan,
        reading=reading,
        text=text,
        noun=text.LEVELS[plan.level],
        rate_name=text.rate_name(reading.success_name),
        running=[ad for ad in carded if ad.advice != "not_running"],
        stopped=[ad for ad in carded if ad.advice == "not_running"],
        listed=listed,
        unlisted=len(ads) - len(carded) - len(listed),
        anchors={ad.id: f"ad-{number}" for number, ad in enumerate(carded, start=1)},
        chart=_chart,
        colours=plots,
        check=backtest.section(plan.backtest),
    )


def _chart(chart: ArmChart) -> Markup:
    def draw(ax: "Axes") -> None:
        # Fixed margins line the charts up, and save laying each one out.
        ax.figure.figure.set_layout_engine(None)
        ax.set_position((0.12, 0.13, 0.83, 0.83))
        plots.draw_ad(chart, ax)
        ax.grid(False, axis="x")

    return svg(draw, width=4.0, height=1.9)
