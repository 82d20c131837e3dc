"""`rotting bounds`."""

from pathlib import Path

from rotting._cli.export_options import ExportOptions, with_export_options
from rotting._cli.options import (
    HorizonOption,
    RunsOption,
    ScenarioArgument,
    SeedOption,
    WorkersOption,
    deliver,
    load_scenario,
)
from rotting._cli.output import JsonOption, ReportOption, check_writable, progress_bar


@with_export_options
def bounds(
    scenario: ScenarioArgument,
    runs: RunsOption = 20,
    horizon: HorizonOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    *,
    export_options: ExportOptions,
) -> None:
    """Set the proved bounds on regret beside measured regret."""
    from rotting._reports.theorems import bounds as view
    from rotting._studies.theorems.bounds import find_bounds

    check_writable(report, inputs=[Path(scenario)])
    problem = load_scenario(scenario, horizon, export_options)
    with progress_bar("Working out the bounds") as progress:
        result = find_bounds(problem, runs=runs, seed=seed, workers=workers, progress=progress)
    deliver(
        view.title(result),
        view.blocks(result),
        lambda: view.record(result),
        as_json=as_json,
        report=report,
    )
