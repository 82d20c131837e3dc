"""`rotting compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rotting._cli.export_options import ExportOptions, with_export_options
from rotting._cli.options import (
    ComparedRunsOption,
    DelayOption,
    HorizonOption,
    ScenarioArgument,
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
from rotting._cli.own_policy import named_policies
from rotting._errors import InputError

if TYPE_CHECKING:
    from rotting._simulation.lists.mailing_list import MailingList

# Ours, the two papers', and what most teams run today.
USUAL_POLICIES = ("wear-ucb", "raw-ucb", "wswa", "ucb1", "thompson", "round-robin")
POLICIES_FOR_PEOPLE = ("fatigue", "recency", "rotation", "wear-ucb", "thompson")
POLICIES_FOR_KNOWN_CURVES = ("cto", "d-cto-sim")

PoliciesOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SPEC",
        help="A name, name:key=value,key=value, or file.py:Class for your own. Repeat it for each "
        "policy. By default "
        f"{', '.join(USUAL_POLICIES)}, and {' and '.join(POLICIES_FOR_KNOWN_CURVES)} where the "
        f"scenario lists its curves. In an audience, {', '.join(POLICIES_FOR_PEOPLE)}.",
    ),
]


@with_export_options
def compare(
    scenario: ScenarioArgument,
    policy: PoliciesOption = None,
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
    """Rank policies by their regret in a simulation."""
    from rotting._reports.simulation import comparison
    from rotting._simulation import Audience, simulate
    from rotting._simulation.lists.mailing_list import MAILING_LISTS

    check_writable(report, inputs=[Path(scenario)])
    if mailing_list := MAILING_LISTS.get(scenario.strip().lower()):
        if horizon or delay or zero_delay or scheduler or export_options != ExportOptions():
            raise InputError(
                "A mailing list takes only --policy, --runs, --seed, --json and --report."
            )
        _compare_senders(mailing_list, policy, runs, seed, as_json, report)
        return
    problem = load_scenario(scenario, horizon, export_options)
    usual: tuple[str, ...] = USUAL_POLICIES + (POLICIES_FOR_KNOWN_CURVES if problem.curves else ())
    usual = POLICIES_FOR_PEOPLE if isinstance(problem, Audience) else usual
    with cluster(scheduler) as executor, progress_bar("Simulating") as progress:
        result = simulate(
            problem,
            named_policies(policy) if policy else usual,
            runs=runs_to_compare(runs, [problem]),
            seed=seed,
            delay=delay,
            zero_delay=zero_delay,
            workers=workers,
            executor=executor,
            progress=progress,
        )
    oracle = simulate(problem, "oracle", runs=1, seed=seed, workers=1) if report else None
    deliver(
        comparison.title(result),
        comparison.blocks(result, oracle),
        lambda: comparison.record(result),
        as_json=as_json,
        report=report,
    )


def _compare_senders(
    mailing_list: "MailingList",
    specs: list[str] | None,
    runs: int | None,
    seed: int,
    as_json: bool,
    report: Path | None,
) -> None:
    from rotting._reports.simulation import lists
    from rotting._simulation.lists.comparison import compare_senders

    policies, runs = named_policies(specs or ["fatigue"]), 3 if runs is None else runs
    with progress_bar("Simulating") as progress:
        result = compare_senders(mailing_list, policies, runs=runs, seed=seed, progress=progress)
    title, blocks = lists.title(result), lists.blocks(result)
    deliver(title, blocks, lambda: lists.record(result), as_json=as_json, report=report)
