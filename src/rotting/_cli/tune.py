"""`rotting tune`."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from rotting._cli.export_options import ExportOptions, with_export_options
from rotting._cli.options import (
    ComparedRunsOption,
    DelayOption,
    HorizonOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    ZeroDelayOption,
    cluster,
    deliver,
    load_scenario,
    runs_to_compare,
)
from rotting._cli.output import JsonOption, ReportOption, check_writable, progress_bar
from rotting._cli.own_policy import number_or_text, own_policy_maker
from rotting._errors import InputError, quoted

_SWITCH = {"true": True, "false": False}


@with_export_options
def tune(
    scenarios: Annotated[
        list[str],
        typer.Argument(
            metavar="SCENARIO...",
            help="Built-in names, TOML files or exports. With several, one setting must serve all.",
        ),
    ],
    policy: Annotated[
        str,
        typer.Option(
            metavar="SPEC", help="A name or file.py:Class, with any parameters that stay fixed."
        ),
    ],
    grid: Annotated[
        list[str],
        typer.Option(metavar="KEY=V1,V2,...", help="Values to try. Repeat it for each parameter."),
    ],
    runs: ComparedRunsOption = None,
    horizon: HorizonOption = None,
    seed: SeedOption = 0,
    delay: DelayOption = 0,
    zero_delay: ZeroDelayOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    *,
    export_options: ExportOptions,
) -> None:
    """Find a policy's best parameters, and measure them on fresh runs."""
    import rotting
    from rotting._reports.simulation import tuning

    check_writable(report, inputs=list(map(Path, scenarios)))
    maker = own_policy_maker(policy)
    values = _read_grid(grid, keep_case=maker is not None)
    problems = [load_scenario(scenario, horizon, export_options) for scenario in scenarios]
    with cluster(scheduler) as executor, progress_bar("Searching") as progress:
        result = rotting.tune(
            problems,
            maker or policy,
            values,
            runs=runs_to_compare(runs, problems),
            seed=seed,
            delay=delay,
            zero_delay=zero_delay,
            workers=workers,
            executor=executor,
            progress=progress,
        )
    deliver(
        tuning.title(result),
        tuning.blocks(result),
        lambda: tuning.record(result),
        as_json=as_json,
        report=report,
    )


def _read_grid(options: list[str], *, keep_case: bool) -> dict[str, list[float]]:
    grid: dict[str, list[float]] = {}
    for option in options:
        name, _, listed = option.partition("=")
        texts = [text.strip() for text in listed.split(",") if text.strip()]
        values: list[Any] = [_SWITCH.get(text.lower(), number_or_text(text)) for text in texts]
        # A leading zero, as in 4,000, shows a comma that was meant to group digits.
        if not values or str in map(type, values) or re.search(r"\d,0\d\d", listed):
            raise InputError(
                f"Cannot read the grid {quoted(option)}. Write one --grid for each parameter, "
                "with commas only between values: alpha=0.1,0.2 or window=1000,4000."
            )
        if (key := name.strip() if keep_case else name.strip().lower()) in grid:
            raise InputError(f"--grid lists {quoted(key)} twice. Put all its values in one.")
        grid[key] = values
    return grid
