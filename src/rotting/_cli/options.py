"""What the researcher's commands share: the scenario, the size of a job, and where it runs."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rotting._cli.export_options import ExportOptions
from rotting._cli.output import show, show_json, write_file
from rotting._errors import InputError, RottingError, import_extra, quoted

if TYPE_CHECKING:
    from rotting._reports.document import Block
    from rotting._simulation import Scenario
    from rotting._simulation.environment import Environment

SECONDS_TO_CONNECT = 10
_NO_OPTIONS = ExportOptions()

ScenarioArgument = Annotated[
    str,
    typer.Argument(
        metavar="SCENARIO",
        help="A built-in name (see `rotting scenarios`), a TOML file or an export.",
    ),
]
_RUNS_HELP = "Times to play each policy."
RunsOption = Annotated[int, typer.Option(metavar="N", help=_RUNS_HELP)]
OptionalRunsOption = Annotated[int | None, typer.Option(metavar="N", help=_RUNS_HELP)]
ComparedRunsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help=f"{_RUNS_HELP} By default 100, 10 in an audience, and 3 in a mailing list or an "
        "audience of over 500 arms.",
    ),
]
HorizonOption = Annotated[
    int | None, typer.Option(metavar="T", help="Rounds in a run, in place of the scenario's own.")
]
SeedOption = Annotated[int, typer.Option(metavar="S", help="The same seed gives the same result.")]
DelayOption = Annotated[
    int, typer.Option(metavar="D", help="Decisions that pass before a reward comes.")
]
ZeroDelayOption = Annotated[
    int | None, typer.Option(metavar="D", help="Decisions that pass before a reward of 0 comes.")
]
WorkersOption = Annotated[
    int | None, typer.Option(metavar="W", help="Threads to use. By default, one for each core.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play the runs on this Dask cluster.")
]


def load_scenario(
    argument: str, horizon: int | None = None, export_options: ExportOptions = _NO_OPTIONS
) -> "Environment":
    """A built-in name wins over a file of that name. Any file but TOML is taken for an export."""
    from rotting._simulation.built_in import built_in_scenarios
    from rotting._simulation.simulator import as_scenario

    path = Path(argument)
    is_file = argument not in built_in_scenarios() and (bool(path.suffix) or path.is_file())
    if is_file and path.suffix.lower() != ".toml":
        return _fitted_scenario(path, export_options)._with_horizon(horizon)
    if export_options != _NO_OPTIONS:
        raise InputError(
            f"{quoted(argument)} is not an export. Leave out --date-order, --encoding and the "
            "options that name columns."
        )
    return as_scenario(argument)._with_horizon(horizon)


def runs_to_compare(runs: int | None, problems: Sequence["Environment"]) -> int:
    """A run of an audience is long, and so is less noisy. Many arms make it slow too."""
    from rotting._simulation import Audience

    arms = [len(problem.arm_names) for problem in problems if isinstance(problem, Audience)]
    usual = 100 if not arms else 3 if max(arms) > 500 else 10
    return usual if runs is None else runs


def _fitted_scenario(export: Path, options: ExportOptions) -> "Scenario":
    from rotting import Scenario, fit
    from rotting._reports.page import printable

    reading = options.read([export])
    model = fit(reading.history)
    for note in reading.notes:
        print(printable(note), file=sys.stderr)
    return Scenario.from_model(model, name=export.name)


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask cluster at `address`, or None without an address."""
    if address is None:
        yield None
        return
    distributed = import_extra("distributed", extra="dask", feature="--scheduler")
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. Start one with `dask scheduler`, "
            "and give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client:
        if not client.nthreads():
            warnings.warn("The cluster has no workers yet. Waiting for one.", stacklevel=1)
        try:
            yield client.get_executor(pure=False)
        except (CancelledError, distributed.KilledWorker, OSError, ImportError) as error:
            raise RottingError(
                f"The cluster did not finish the work: {quoted(error, 120)}. Check that it is up, "
                "and that its scheduler and workers have this version of rotting."
            ) from error


def deliver(
    title: str,
    blocks: "Sequence[Block]",
    record: Callable[[], Any],
    *,
    as_json: bool,
    report: Path | None = None,
) -> None:
    """Print a result as JSON or as tables, and write its page if that was asked for."""
    from rotting._reports.document import to_page, to_terminal

    if report is not None:  # First, in case the reader of a pipe stops early.
        write_file(report, to_page(title, blocks))
    if as_json:
        show_json(record())
    else:
        show(*to_terminal(title, blocks))
