"""What `plan` and `backtest` share: a result goes to the terminal, a page and a spreadsheet."""

import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeVar

import typer

from rotting._cli.output import check_writable, show, show_json, write_file
from rotting._errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from rotting._planning import Plan
    from rotting._planning.reading import Reading

CsvOption = Annotated[
    Path | None, typer.Option(metavar="FILE.csv", help="Write a table for a spreadsheet too.")
]

Result = TypeVar("Result", contravariant=True)


class Views(Protocol[Result]):
    def to_terminal(self, result: Result, reading: "Reading", /) -> "Iterable[RenderableType]": ...
    def to_page(self, result: Result, reading: "Reading", /) -> str: ...
    def to_csv(self, result: Result, /) -> str: ...
    def record(self, result: Result, /) -> dict[str, Any]: ...


def check_outputs(exports: list[Path], **outputs: Path | None) -> None:
    """`outputs` go by their options' names."""
    taken: dict[Path, str] = {}
    for option, path in outputs.items():
        check_writable(path, inputs=exports)
        if path and (first := taken.setdefault(path.resolve(), option)) != option:
            raise InputError(f"--{first} and --{option} both name {path}. Give each its own file.")


def write_changes(plan: "Plan", reading: "Reading", path: Path, exports: list[Path]) -> None:
    """With two platforms, each file has its platform's name added."""
    from rotting._reports.page import printable
    from rotting._reports.planning import changes

    if not (sheets := changes.sheets(plan, reading)):
        raise InputError(changes.NO_EDITOR)
    paths = [path.with_stem(f"{path.stem}-{each.platform.lower()}") for each in sheets]
    for sheet, own in zip(sheets, paths, strict=True):
        check_writable(own, inputs=exports)
        if sheet.lacking:
            raise InputError(sheet.refusal)
    for sheet, own in zip(sheets, paths if sheets[1:] else [path], strict=True):
        write_file(own, sheet.csv, encoding="utf-8-sig")
    for text in changes.by_hand(plan, sheets):
        print(f"To do by hand: {printable(text)}", file=sys.stderr)


def deliver(
    views: Views[Result],
    result: Result,
    reading: "Reading",
    *,
    as_json: bool,
    report: Path | None,
    csv: Path | None,
) -> None:
    # Files come first, so that they are written even if the reader of a pipe stops early.
    if report is not None:
        write_file(report, views.to_page(result, reading))
    if csv is not None:
        # Without the byte-order mark, Excel garbles accents and other scripts.
        write_file(csv, views.to_csv(result), encoding="utf-8-sig")
    if as_json:
        record = views.record(result)
        if "warnings" in record:  # A plan may be for the wrong goal, or of the wrong things.
            asked = [note.text for note in reading.remarks if note.doubtful and note.question]
            record["warnings"] = [*asked, *record["warnings"]]
        show_json(record | {"notes": reading.notes})
        for doubt in reading.doubts:
            warnings.warn(doubt, stacklevel=1)
    else:
        show(*views.to_terminal(result, reading))
