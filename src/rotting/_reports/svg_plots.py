"""Matplotlib's plots as SVG that follows a page's colours, and is laid out anew for a phone."""

import io
import re
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Draw = Callable[["Axes"], object]

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then some more.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#882255",
    "#999933", "#332288",
)  # fmt: skip
COLOURS_ON_DARK = (
    "#2f8fdc", "#f0752a", "#1fbf92", "#e6a3c8", "#f0b429", "#9bdcff", "#aaaaaa", "#cc4f86",
    "#b5b545", "#8f7ff0",
)  # fmt: skip

_STYLE = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 10,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    # Text stays text: the browser draws it, in any script.
    "svg.fonttype": "none",
}
# On a screen of 390 pixels, this many inches make the smallest type over 9 pixels high.
_PHONE_WIDTH = 3.7
_LETTERS_IN_A_LINE = 36
_INCHES_FOR_A_LINE = 0.19
# The page's name for a grey, by the lightest that it stands for.
_GREYS = {0x30: "ink", 0xA0: "faint", 0xDD: "muted", 0xFE: "line", 0xFF: "paper"}
# Matplotlib's settings belong to the whole process.
_one_plot_at_a_time = threading.RLock()


def svg(draw: Draw, *, width: float = 7.0, height: float = 3.6) -> Markup:
    """The plot that `draw` puts on fresh axes, as an element to inline. Sizes are in inches."""
    with _drawn(draw, width, height) as figure:
        return _element(figure)


def responsive_svg(draw: Draw, *, height: float = 3.6) -> Markup:
    """A plot as wide as the page, and the same plot for a phone. The page shows one of them."""
    with _drawn(draw, _PHONE_WIDTH, height) as figure:
        _fit_to_phone(figure)
        narrow = _element(figure)
    both = Markup('<div class="off-phone">{}</div><div class="on-phone">{}</div>')
    return both.format(svg(draw, height=height), narrow)


def is_for_phone(ax: "Axes") -> bool:
    """For a `draw` that would rather have fewer panels in a row, or shorter labels."""
    return bool(ax.figure.figure.get_figwidth() <= _PHONE_WIDTH)


@contextmanager
def _drawn(draw: Draw, width: float, height: float) -> Iterator["Figure"]:
    import matplotlib
    from matplotlib.figure import Figure

    # Ids differ by width, since a hidden plot's clipping paths do not serve the one on show.
    style: Any = _STYLE | {"svg.hashsalt": f"rotting {width}"}
    with _one_plot_at_a_time, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure.add_subplot())
        yield figure


def _fit_to_phone(figure: "Figure") -> None:
    _move_legends_below(figure)
    for ax in figure.axes:
        for label in (ax.title, ax.xaxis.label, ax.yaxis.label):
            label.set_text(textwrap.fill(label.get_text(), _LETTERS_IN_A_LINE))
    figure.draw_without_rendering()
    for ax in figure.axes:
        labels = [label for label in ax.get_xticklabels() if label.get_text()]
        boxes = [label.get_window_extent().padded(2) for label in labels]
        if any(left.overlaps(right) for left, right in pairwise(boxes)):
            ax.tick_params(axis="x", labelrotation=45, labelrotation_mode="xtick")


def _move_legends_below(figure: "Figure") -> None:
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        if legend := ax.get_legend():
            labels = [text.get_text() for text in legend.get_texts()]
            entries |= dict(zip(labels, legend.legend_handles, strict=True))
            legend.remove()
    if entries:
        columns = 2 if max(map(len, entries)) <= _LETTERS_IN_A_LINE // 2 else 1
        labels = [textwrap.fill(label, _LETTERS_IN_A_LINE + 6) for label in entries]
        figure.legend(
            entries.values(), labels, loc="outside lower center", ncols=columns, fontsize="small"
        )
        lines = -(-sum(label.count("\n") + 1 for label in labels) // columns)
        figure.set_figheight(figure.get_figheight() + _INCHES_FOR_A_LINE * (lines - 1))


def _element(figure: "Figure") -> Markup:
    text = io.StringIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(text, format="svg", metadata=metadata)
    document = text.getvalue()
    element = re.sub(r"<\w[^>]*>", _with_page_colours, document[document.index("<svg") :])
    # Matplotlib names no fill where it is black.
    return Markup(element.replace("<svg", '<svg style="fill: var(--ink, #000)"', 1))


def _with_page_colours(tag: re.Match[str]) -> str:
    return re.sub(r"(?<=: )#[0-9a-f]{6}\b", lambda found: page_colour(found[0]), tag[0])


def page_colour(colour: str) -> str:
    """CSS for one of `COLOURS`, or a grey, that turns with the page in dark mode."""
    if colour in COLOURS:
        return f"var(--c{COLOURS.index(colour)}, {colour})"
    red, green, blue = bytes.fromhex(colour[1:])
    if red == green == blue:
        name = next(name for lightest, name in _GREYS.items() if red <= lightest)
        return f"var(--{name}, {colour})"
    return colour
