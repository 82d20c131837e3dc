"""`rotting backtest`."""

from rotting._cli.export_options import ExportOptions, ExportsArgument, with_export_options
from rotting._cli.export_output import CsvOption, check_outputs, deliver
from rotting._cli.output import JsonOption, ReportOption, progress_bar


@with_export_options
def backtest(
    exports: ExportsArgument,
    as_json: JsonOption = False,
    report: ReportOption = None,
    csv: CsvOption = None,
    *,
    export_options: ExportOptions,
) -> None:
    """Check the planner's forecasts against an account's own past."""
    from rotting._planning import fit
    from rotting._reports.planning import backtest as views

    check_outputs(exports, report=report, csv=csv)
    reading = export_options.read(exports)
    with progress_bar("Forecasting past weeks") as progress:
        result = fit(reading.history).backtest(progress=progress)
    deliver(views, result, reading, as_json=as_json, report=report, csv=csv)
