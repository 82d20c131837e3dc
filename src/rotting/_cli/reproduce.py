"""`rotting reproduce`.

A study `some-name` is the function `run_some_name` in `_studies/FOLDER/some_name.py`, with `TITLE`,
`blocks` and `record` in `_reports/FOLDER/some_name.py`.
"""

import importlib
from typing import Annotated, Any

import typer

from rotting._cli.options import (
    OptionalRunsOption,
    SchedulerOption,
    SeedOption,
    WorkersOption,
    cluster,
    deliver,
)
from rotting._cli.output import JsonOption, ReportOption, check_writable, progress_bar
from rotting._errors import InputError, unknown

STUDIES = {
    "levine2017": "Figure 1 and Table 1 of Levine, Crammer and Mannor (2017)",
    "grid-search": "That paper's search for parameters, and what it picked",
    "guarantees": "That paper's guarantees, checked against simulated runs",
    "seznec2019": "The experiments of Seznec and others (2019)",
    "leaderboard": "Every general policy on the ten scenarios of the suite",
    "second-suite": "The same where noise is uneven and means change with time",
}
_FOLDERS = {
    "papers": ("levine2017", "grid-search", "seznec2019"),
    "theorems": ("guarantees",),
    "leaderboards": ("leaderboard", "second-suite"),
}


def _module(package: str, study: str) -> Any:
    (folder,) = (folder for folder, studies in _FOLDERS.items() if study in studies)
    return importlib.import_module(f"rotting.{package}.{folder}.{study.replace('-', '_')}")


def runner(study: str) -> Any:
    return getattr(_module("_studies", study), f"run_{study.replace('-', '_')}")


def reproduce(
    study: Annotated[
        str | None, typer.Argument(metavar="[STUDY]", help="Leave it out to list the studies.")
    ] = None,
    runs: OptionalRunsOption = None,
    seed: SeedOption = 0,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
    report: ReportOption = None,
) -> None:
    """Redo a published study, or rank all the policies."""
    if study is None:
        if report is not None:
            raise InputError(f"--report needs a study. Name one of {', '.join(STUDIES)}.")
        _list_studies(as_json)
        return
    name = study.strip().lower().replace("_", "-")
    if name not in STUDIES:
        raise unknown("study", study, STUDIES)
    check_writable(report)
    run = runner(name)
    options: dict[str, Any] = {} if runs is None else {"runs": runs}
    with cluster(scheduler) as executor, progress_bar("Simulating") as progress:
        result = run(seed=seed, workers=workers, executor=executor, progress=progress, **options)
    view = _module("_reports", name)
    deliver(
        view.TITLE, view.blocks(result), lambda: view.record(result), as_json=as_json, report=report
    )
    if not getattr(result, "passed", True):
        raise typer.Exit(1)


def _list_studies(as_json: bool) -> None:
    from rotting._reports.document import Paragraph, TextTable

    deliver(
        "Studies",
        [
            TextTable(["Name", "What it redoes"], list(STUDIES.items()), text_columns=2),
            Paragraph("Run one with: rotting reproduce NAME"),
        ],
        lambda: {"studies": [{"name": name, "summary": text} for name, text in STUDIES.items()]},
        as_json=as_json,
    )
