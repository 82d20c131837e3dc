"""`rotting plan`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotting._cli.export_options import ExportOptions, ExportsArgument, with_export_options
from rotting._cli.export_output import CsvOption, check_outputs, deliver, write_changes
from rotting._cli.output import JsonOption, ReportOption, progress_bar
from rotting._errors import InputError

ImpressionsOption = Annotated[
    int | None,
    typer.Option(
        metavar="N", help="Impressions to plan for the week. By default, as many as last week."
    ),
]
BudgetOption = Annotated[
    float | None,
    typer.Option(metavar="X", help="The most to spend in the week, in the export's currency."),
]
GoalOption = Annotated[
    str | None,
    typer.Option(
        metavar="clicks|results|revenue",
        help="What to get more of. By default, results if the export has enough.",
    ),
]
TargetCostOption = Annotated[
    float | None,
    typer.Option(metavar="X", help="The most that a result may cost. Spend may then fall or rise."),
]
TargetRoasOption = Annotated[
    float | None,
    typer.Option(metavar="X", help="The least revenue for each unit of spend, such as 3."),
]
CampaignOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Plan only this campaign. Repeat it for several."),
]
ChangesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.csv", help="Write the actions for Google Ads Editor or Meta's bulk import."
    ),
]


@with_export_options
def plan(
    exports: ExportsArgument,
    impressions: ImpressionsOption = None,
    budget: BudgetOption = None,
    goal: GoalOption = None,
    target_cost: TargetCostOption = None,
    target_roas: TargetRoasOption = None,
    campaign: CampaignOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
    csv: CsvOption = None,
    changes: ChangesOption = None,
    *,
    export_options: ExportOptions,
) -> None:
    """Say which ads are wearing out, and what to change next week."""
    from rotting._planning import fit
    from rotting._reports.planning import plan as views

    if impressions is not None and budget is not None:
        raise InputError("Give --impressions or --budget, not both.")
    if target_cost is not None and target_roas is not None:
        raise InputError("Give --target-cost or --target-roas, not both.")
    check_outputs(exports, report=report, csv=csv, changes=changes)
    named_goal: Any = goal and goal.lower()
    reading = export_options.read(exports).for_goal(named_goal)
    with progress_bar("Testing past weeks") as progress:
        result = fit(reading.history).plan(
            impressions=impressions,
            budget=budget,
            goal=named_goal,
            target_cost=target_cost,
            target_roas=target_roas,
            campaigns=campaign,
            progress=progress,
        )
    if changes is not None:
        write_changes(result, reading, changes, exports)
    deliver(views, result, reading, as_json=as_json, report=report, csv=csv)
