"""A researcher's report as a list of blocks, shown in a terminal or as a page."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich import box
from rich.console import RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from rotting._reports.page import printable, render
from rotting._reports.svg_plots import responsive_svg, svg

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    stands_out: bool = False


@dataclass(frozen=True)
class TextTable:
    """A table. Its first `text_columns` columns are set to the left, and the rest as numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    page_only: bool = False
    has_long_names: bool = False  # Users' names, which may have no space to break at.


@dataclass(frozen=True)
class Plot:
    """Drawn on the page only."""

    draw: Callable[["Axes"], object]
    caption: str
    height: float = 3.6


Block = Heading | Paragraph | TextTable | Plot


def to_terminal(title: str, blocks: Sequence[Block]) -> Iterator[RenderableType]:
    yield Text(printable(title), style="bold")
    for block in blocks:
        if isinstance(block, Heading):
            yield Text(f"\n{printable(block.text)}", style="bold")
        elif isinstance(block, Paragraph):
            yield Text(printable(block.text))
        elif isinstance(block, TextTable) and not block.page_only:
            table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
            for position, name in enumerate(block.header):
                is_text = position < block.text_columns
                table.add_column(
                    Text(printable(name)), justify="left" if is_text else "right", overflow="fold"
                )
            for row in block.rows:
                table.add_row(*(Text(printable(cell)) for cell in row))
            yield table


def to_page(title: str, blocks: Sequence[Block]) -> str:
    return render("document.html", title=title, blocks=_by_kind(blocks), svg=responsive_svg)


def to_fragment(blocks: Sequence[Block], *, for_page: bool = False) -> str:
    """The blocks without a page around them, for a notebook or one of the app's pages."""
    return render("blocks.html", blocks=_by_kind(blocks), svg=responsive_svg if for_page else svg)


def _by_kind(blocks: Sequence[Block]) -> list[tuple[str, Block]]:
    return [(type(block).__name__, block) for block in blocks]
