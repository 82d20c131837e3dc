"""One user's files, and the plans or the findings made from them. They are held in memory."""

import logging
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from rotting._app.choices import LOG_OPTIONS, READ_OPTIONS, Choices
from rotting._app.memory import Remembered, recall
from rotting._app.uploads import Upload
from rotting._errors import InputError
from rotting._logs import Log, read_log
from rotting._logs.analysis.findings import Findings, analyse
from rotting._planning import Model, Plan, fit
from rotting._planning.reading import Reading, read_with_notes

_PLANS_KEPT = 3
Advance = Callable[[str, float | None], None]


@dataclass
class Job:
    """The work for one set of choices, filled in as far as it gets."""

    choices: Choices
    is_recalled: bool = False
    stage: str = "Waiting for the work before this"
    fraction: float | None = None
    reading: Reading | None = None
    model: Model | None = None
    plan: Plan | None = None
    log: Log | None = None
    findings: Findings | None = None
    refusal: InputError | None = None
    finished: Future[None] = field(default_factory=Future)


class Workspace:
    """Works on a thread of its own, so that no user waits in line behind another."""

    path, options, working_on = "plans", READ_OPTIONS, "your plan"

    def __init__(
        self, uploads: Sequence[Upload], *, owner: str, remembered: Sequence[Remembered]
    ) -> None:
        self.id = secrets.token_urlsafe(16)
        self.uploads = uploads
        self.owner = owner
        self.size = sum(len(upload.content) for upload in uploads)
        self.outdated_key = ""  # The line of the browser's memory that this upload replaces.
        self._remembered = remembered
        self._worker = ThreadPoolExecutor(1)
        self._is_closed = False
        self._jobs: dict[Choices | None, Job] = {}
        self._options: tuple[tuple[str, str], ...] = ()
        self._reading: Reading | None = None
        self._model: Model | None = None

    def job(self, choices: Choices | None) -> Job:
        """Start the work, unless it is under way or done. None asks for last time's choices."""
        if (first := self._jobs.get(None)) and first.choices == choices:
            choices = None
        if (job := self._jobs.pop(choices, None)) is None:
            job = Job(choices or Choices())
            job.finished = self._worker.submit(self._work, job, recalls=choices is None)
        self._jobs[choices] = job  # The most recently used comes last.
        if len(self._jobs) > _PLANS_KEPT:
            self._jobs.pop(next(iter(self._jobs))).finished.cancel()
        return job

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: Job, *, recalls: bool) -> None:
        def advance(stage: str, fraction: float | None) -> None:
            if self._is_closed:
                raise InputError("The files were removed. Add them again.")
            job.stage, job.fraction = stage, fraction

        try:
            advance("Reading the files", None)
            self._fill(job, advance, recalls=recalls)
        except InputError as refusal:
            job.refusal = refusal.with_traceback(None)
        except Exception:
            logging.exception("The work on an upload failed.")
            job.refusal = InputError(
                "rotting met a fault of its own. The window where it was started has the details."
            )

    def _fill(self, job: Job, advance: Advance, *, recalls: bool) -> None:
        if recalls:
            self.outdated_key, job.choices = recall(self._remembered, self._read)
            job.is_recalled = job.choices != Choices()
        job.reading = self._read(job.choices).for_goal(job.choices.goal)
        advance("Following each ad through its days", None)
        job.model = self._model = self._model or fit(job.reading.history)
        if job.is_recalled:  # A campaign may have ended since.
            known = [name for name in job.choices.campaigns if name in job.model.campaigns]
            job.choices = replace(job.choices, campaigns=tuple(known))
        advance("Making the plan", None)
        job.plan = job.model.plan(
            **job.choices.plan_arguments(),
            progress=lambda done, total: advance("Checking against past weeks", done / total),
        )

    def _read(self, choices: Choices) -> Reading:
        if self._reading is None or choices.read_options != self._options:
            files = [upload.open() for upload in self.uploads]
            self._reading = read_with_notes(files, **dict(choices.read_options))
            self._options, self._model = choices.read_options, None
        return self._reading


class LogWorkspace(Workspace):
    """For a log of showings, as `rotting fatigue` reads."""

    path, options, working_on = "logs", LOG_OPTIONS, "your log"

    def _fill(self, job: Job, advance: Advance, *, recalls: bool) -> None:
        options = {name.removesuffix("_column"): value for name, value in job.choices.read_options}
        job.log = read_log([upload.open() for upload in self.uploads], **options)
        advance("Following each person", None)
        job.findings = analyse(
            job.log, lambda done, total: advance("Following each person", done / total)
        )
