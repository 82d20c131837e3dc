"""`rotting plan`."""

from typing import Annotated

import typer

from rotting._cli.export_options import ExportOptions, ExportsArgument, with_export_options
from rotting._cli.export_output import CsvOption, check_outputs, deliver
from rotting._cli.output import JsonOption, ReportOption
from rotting._errors import InputError

ImpressionsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Impressions to plan for the week. By default, as many as last week."
    ),
]
BudgetOption = Annotated[
    float | None,
    typer.Option(metavar="X", help="Money to plan for the whole week, in the export's currency."),
]


@with_export_options
def plan(
    exports: ExportsArgument,
    impressions: ImpressionsOption = None,
    budget: BudgetOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    csv: CsvOption = None,
    *,
    export_options: ExportOptions,
) -> None:
    """Say which ads are wearing out, and what to change next week."""
    from rotting._planning import fit
    from rotting._reports.planning import plan as views

    if impressions is not None and budget is not None:
        raise InputError("Give --impressions or --budget, not both.")
    check_outputs(report, csv, exports)
    reading = export_options.read(exports)
    model = fit(reading.history)
    result = model.plan(impressions=impressions, budget=budget)
    deliver(views, result, reading, as_json=as_json, report=report, csv=csv)
