"""The app's pages: the start, and a job as far as it has come."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from rotting._app import memory, uploads
from rotting._app.choices import COLUMNS, PLAN_BY
from rotting._app.workspace import Job, Workspace
from rotting._app.workspaces import IDLE_MINUTES
from rotting._reports.page import render
from rotting._reports.planning import changes
from rotting._reports.planning import plan as views
from rotting._tables import ChoiceError, Note, Question
from rotting._tables.sources import MAX_BYTES

_GOALS = {"clicks": "Clicks", "results": "Results", "revenue": "Revenue"}
_UNITS = {
    "budget": "{money} a week",
    "target_cost": "{money} a result",
    "target_roas": "revenue ÷ spend",
    "impressions": "impressions a week",
}
DATE_ORDERS = {"dmy": "Day first: 01/02 is 1 February", "mdy": "Month first: 01/02 is 2 January"}
_ENCODINGS = {
    "utf-8": "Any language (UTF-8)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1252": "Western European",
    "shift_jis": "Japanese",
}
_ASKED = {
    "date_order": "How are the dates written?",
    "encoding": "What script is the file in?",
    "day_column": "Which column has the day?",
    "ad_column": "Which column has the ads' names?",
    "time_column": "Which column has the time of each showing?",
    "person_column": "Which column says who saw it?",
    "arm_column": "Which column names the message or ad?",
    "reward_column": "Which column has the clicks or sales?",
    "event_column": "Which column names the event?",
    "send_event": "Which event is a message going out?",
    "reward_event": "Which event counts as success?",
} | {option: f"Which column has the {COLUMNS[option].lower()}?" for option in list(COLUMNS)[2:]}


@dataclass(frozen=True)
class _Asking:
    cause: str
    option: str
    label: str
    answers: dict[str, str]
    must_be_answered: bool


def start(message: str = "", *, for_log: bool = False) -> str:
    return app_page("start_log" if for_log else "start", message=message)


def no_access(*, asks_for_password: bool) -> str:
    return app_page("no_access", asks_for_password=asks_for_password)


def progress(workspace: Workspace, job: Job) -> str:
    return app_page("progress", workspace=workspace, job=job)


def outcome(workspace: Workspace, job: Job) -> str:
    questions = list(asked(job, job.reading.remarks if job.reading else None))
    values = {"workspace": workspace, "job": job, "questions": questions}
    refusal = "" if isinstance(job.refusal, ChoiceError) else str(job.refusal or "")
    if job.reading is None:
        return app_page("unread", **values, message=refusal)
    details_url = f"{workspace.id}/ad?id="
    history, causes = job.reading.history, {question.cause for question in questions}
    has_spend = "spend" in history.columns and history["spend"].sum() > 0
    goals = job.model.goals if job.model else ()
    possible = {
        "budget": has_spend,
        "target_cost": has_spend,
        "target_roas": has_spend and "revenue" in goals,
        "impressions": not has_spend,
    }
    plan, money = job.plan, (job.plan and job.plan.currency) or "money"
    sheets = changes.sheets(plan, job.reading) if plan else []
    controls = Markup(
        app_page(
            "controls",
            **values,
            sheets=sheets,
            by_hand=plan and changes.by_hand(plan, sheets),
            goals={goal: _GOALS[goal] for goal in goals},
            plan_by={name: label for name, label in PLAN_BY.items() if possible[name]},
            units={name: f"({unit.format(money=money)})" for name, unit in _UNITS.items()},
            columns=COLUMNS,
            headers=list(
                dict.fromkeys(h for s in job.reading.sources for h in s.header if h.strip())
            ),
            date_orders=DATE_ORDERS,
        )
    )
    return app_page(
        "plan",
        **values,
        message=refusal,
        title=views.title(plan) if plan else "No plan yet",
        report=plan
        and views.to_fragment(plan, job.reading, details_url=details_url, controls=controls),
        controls=controls,
        memory_key=memory.key_of(job.reading),
        most_remembered=memory.MOST_REMEMBERED,
        doubts=[n.cause for n in job.reading.remarks if n.doubtful and n.cause not in causes],
    )


def asked(job: Job, notes: Sequence[Note] | None) -> Iterator[_Asking]:
    """The open questions. There are no `notes` until the files have been read."""
    questions: dict[str, tuple[str, Question]] = {}
    for note in notes or ():
        if note.question and note.question.option not in dict(job.choices.read_options):
            questions.setdefault(note.question.option, (note.cause, note.question))
    if isinstance(job.refusal, ChoiceError):
        questions[job.refusal.question.option] = job.refusal.cause, job.refusal.question
    for option, (cause, question) in questions.items():
        names = {"date_order": DATE_ORDERS, "encoding": _ENCODINGS}.get(option, {})
        answers = {choice: names.get(choice, choice) for choice in question.choices}
        yield _Asking(cause, option, _ASKED[option], answers, notes is None)


def app_page(name: str, **values: object) -> str:
    return render(
        f"app/{name}.html", uploads=uploads, most_bytes=MAX_BYTES, minutes=IDLE_MINUTES, **values
    )
