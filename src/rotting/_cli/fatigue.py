"""`rotting fatigue`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from rotting._cli.export_options import DateOrderOption, EncodingOption, RewardEventOption
from rotting._cli.options import deliver
from rotting._cli.output import JsonOption, ReportOption, check_writable, progress_bar


def _column(of: str) -> Any:
    return typer.Option(metavar="C", help=f"The log's column of {of}.")


def fatigue(
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG...",
            help="A row for each showing or event: CSV, xlsx, Parquet, JSON Lines, or a folder.",
        ),
    ],
    as_json: JsonOption = False,
    report: ReportOption = None,
    time_column: Annotated[str | None, _column("times")] = None,
    person_column: Annotated[str | None, _column("people's ids")] = None,
    arm_column: Annotated[str | None, _column("what was shown")] = None,
    reward_column: Annotated[str | None, _column("clicks or revenue")] = None,
    context_column: Annotated[list[str] | None, _column("one context field. Repeat it")] = None,
    event_column: Annotated[str | None, _column("events' names")] = None,
    send_event: Annotated[
        str | None, typer.Option(metavar="NAME", help="The event that is a showing.")
    ] = None,
    reward_event: RewardEventOption = None,
    date_order: DateOrderOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Learn from a log whether people tire, how they recover, and what there is to gain."""
    from rotting._logs import read_log
    from rotting._logs.analysis.findings import analyse
    from rotting._reports.logs import fatigue as view

    check_writable(report, inputs=logs)
    with progress_bar("Reading"):
        log = read_log(
            logs,
            time=time_column,
            person=person_column,
            arm=arm_column,
            reward=reward_column,
            context=context_column,
            event=event_column,
            send_event=send_event,
            reward_event=reward_event,
            date_order=date_order,
            encoding=encoding,
        )
    with progress_bar("Following each person") as progress:
        findings = analyse(log, progress)
    deliver(
        view.title(findings),
        view.blocks(log, findings),
        lambda: view.record(log, findings),
        as_json=as_json,
        report=report,
    )
