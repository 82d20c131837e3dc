"""The options of every command that reads exports."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rotting._planning.reading import Reading

ExportsArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="EXPORT...",
        help="Daily reports or event logs, as CSV, TSV, xlsx or Parquet. Several are joined.",
    ),
]
DateOrderOption = Annotated[
    str | None,
    typer.Option(metavar="dmy|mdy", help="Whether 01/02 has the day or the month first."),
]
RewardEventOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The event that is the reward, or revenue.")
]
EncodingOption = Annotated[
    str | None,
    typer.Option(metavar="E", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
]


def _column(of: str) -> Any:
    return typer.Option(metavar="C", help=f"The export's column of {of}.")


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    date_order: DateOrderOption = None
    encoding: EncodingOption = None
    day_column: Annotated[str | None, _column("days")] = None
    ad_column: Annotated[str | None, _column("ads' names")] = None
    impressions_column: Annotated[str | None, _column("impressions")] = None
    success_column: Annotated[str | None, _column("clicks, or other successes")] = None
    spend_column: Annotated[str | None, _column("money spent")] = None
    results_column: Annotated[str | None, _column("purchases, leads or other results")] = None
    revenue_column: Annotated[str | None, _column("revenue")] = None

    def read(self, exports: Sequence[Path]) -> "Reading":
        from rotting._planning.reading import read_with_notes

        return read_with_notes(exports, **asdict(self))


def with_export_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a flag for each field above. It gets them as the keyword `export_options`."""
    own = dict(inspect.signature(command).parameters)
    del own["export_options"]
    shared = inspect.signature(ExportOptions).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ExportOptions(**{name: arguments.pop(name) for name in shared})
        command(**arguments, export_options=options)

    run.__signature__ = inspect.Signature([*own.values(), *shared.values()])  # type: ignore[attr-defined]
    return run
