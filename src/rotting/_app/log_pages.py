"""The app's pages for a log of showings: its questions, and its report."""

from markupsafe import Markup

from rotting._app.choices import LOG_COLUMNS
from rotting._app.pages import DATE_ORDERS, app_page, asked
from rotting._app.workspace import Job, Workspace
from rotting._logs import Log
from rotting._logs.analysis.findings import Findings
from rotting._reports.document import to_fragment, to_page
from rotting._reports.logs import fatigue as views
from rotting._tables import ChoiceError


def outcome(workspace: Workspace, job: Job) -> str:
    log, findings = job.log, job.findings
    if not (log and findings):
        questions = [each for each in asked(job, None) if each.answers]
        refusal = job.refusal.cause if isinstance(job.refusal, ChoiceError) else str(job.refusal)
        message = "" if questions else refusal
        return app_page(
            "unread", workspace=workspace, job=job, questions=questions, message=message
        )
    lists = {option: (f"{label} column", log.header) for option, label in LOG_COLUMNS.items()}
    if log.reward_events:
        del lists["reward_column"]
    for question in (note.question for note in log.notes if note.question):
        if question.option == "reward_event":
            lists = {"reward_event": ("What counts as success", list(question.choices))} | lists
    return app_page(
        "log",
        workspace=workspace,
        job=job,
        title=views.title(findings),
        opening=Markup(to_fragment(views.opening(log, findings, flags=False))),
        details=Markup(to_fragment(views.details(log, findings, flags=False), for_page=True)),
        lists=lists,
        date_orders=DATE_ORDERS,
    )


def to_file(log: Log, findings: Findings) -> str:
    return to_page(views.title(findings), views.blocks(log, findings, flags=False))
