"""What all commands share: the terminal, JSON, progress and files."""

import codecs
import io
import json
import logging
import math
import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotting._errors import InputError

if TYPE_CHECKING:
    from rich.console import RenderableType

JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else.")]
ReportOption = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained page too.")
]
_IN_ASCII = str.maketrans(
    {"−": "-", "–": "-", "—": "-", "×": "x", "·": "*", "÷": "/", "⁄": "/", "±": "+/-", "’": "'"}
    | {"≤": "<=", "≥": ">=", "≠": "!=", "√": "sqrt", "⌊": "floor(", "⌋": ")", "›": ">", "⋆": "*"}
    | {"€": "EUR", "£": "GBP", "₹": "INR", "₩": "KRW", "⁻": "^-", "²": "^2", "³": "^3"}
)


def _in_ascii(character: str) -> str:
    if (name := unicodedata.name(character, "")).startswith("GREEK SMALL LETTER"):
        return name.split()[3].lower()
    parts = unicodedata.normalize("NFKD", character.translate(_IN_ASCII)).translate(_IN_ASCII)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return bare if bare.isascii() else character.encode("ascii", "backslashreplace").decode()


def spell_what_cannot_be_encoded() -> None:
    """A pipe on Windows takes a code page that has no minus sign, and may lack a name's letters.

    UTF-8 would not do, since the program that reads the pipe expects that code page.
    """

    def spell(error: Any) -> tuple[str, int]:
        return "".join(map(_in_ascii, error.object[error.start : error.end])), error.end

    codecs.register_error("rotting.spell", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="rotting.spell")


def show(*parts: "RenderableType") -> None:
    """Print to the terminal. Strings stay text: Rich's markup and emoji codes are off."""
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    for part in parts:
        console.print(part)


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def show_json(record: Any) -> None:
    """Print strict JSON: arrays become lists, dates text, and what is not finite null."""
    print(json.dumps(_plain(record), indent=2, default=str))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function of (done, total) that moves a bar on stderr, if that is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


class _FirstRecord(logging.Handler):
    """Prints one record, to the stderr of that moment: a progress bar stands in for it."""

    def emit(self, record: logging.LogRecord) -> None:
        self.setLevel(logging.CRITICAL)
        print(record.getMessage(), file=sys.stderr)


@contextmanager
def saying_when_compiling() -> Iterator[None]:
    """Explain the wait, once, if stderr is a terminal."""
    log, handler = logging.getLogger("rotting.compiling"), _FirstRecord()
    if sys.stderr.isatty():
        log.setLevel(logging.INFO)
        log.propagate = False
        log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def check_writable(path: Path | None, *, inputs: list[Path] | None = None) -> None:
    """Refuse an output path before the work is done, and never let it replace an input."""
    if path is None:
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs or []):
        raise InputError(f"{path} is also an input, and would be lost. Give another file name.")


def write_file(path: Path, text: str, *, encoding: str = "utf-8") -> None:
    try:
        path.write_text(text, encoding=encoding, newline="")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another path.") from error
    print(f"Wrote {path}", file=sys.stderr)
