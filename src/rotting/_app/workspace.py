"""One user's files, and the plans made from them. They are held in memory."""

import asyncio
import io
import logging
import secrets
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from hmac import compare_digest

from rotting._app.choices import Choices
from rotting._app.memory import Remembered, recall
from rotting._errors import InputError
from rotting._planning import Model, Plan, fit
from rotting._planning.reading import Reading, read_with_notes
from rotting._tables.sources import MAX_BYTES

IDLE_MINUTES = 30
MOST_WORKSPACES = 32
MOST_BYTES_HELD = 4 * MAX_BYTES
MOST_FOR_ONE_BROWSER = 4
_PLANS_KEPT = 3


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes = field(repr=False)
    is_simulated: bool = False

    def open(self) -> io.BytesIO:
        file = io.BytesIO(self.content)
        file.name = self.name
        return file


@dataclass
class Job:
    """The work for one set of choices, filled in as far as it gets."""

    choices: Choices
    is_recalled: bool = False
    stage: str = "Waiting for the plan before this one"
    fraction: float | None = None
    reading: Reading | None = None
    model: Model | None = None
    plan: Plan | None = None
    refusal: InputError | None = None
    finished: Future[None] = field(default_factory=Future)


class Workspace:
    """Works on a thread of its own, so that no user waits in line behind another."""

    def __init__(
        self, uploads: Sequence[Upload], *, owner: str, remembered: Sequence[Remembered]
    ) -> None:
        self.id = secrets.token_urlsafe(16)
        self.uploads = uploads
        self.owner = owner
        self.size = sum(len(upload.content) for upload in uploads)
        self._remembered = remembered
        self._worker = ThreadPoolExecutor(1)
        self._is_closed = False
        self._jobs: dict[Choices | None, Job] = {}
        self._options: tuple[tuple[str, str], ...] = ()
        self._reading: Reading | None = None
        self._model: Model | None = None

    def job(self, choices: Choices | None) -> Job:
        """Start the work, unless it is under way or done. None asks for last time's choices."""
        if choices and (first := self._jobs.get(None)) and first.choices == choices:
            return first
        if choices not in self._jobs:
            job = self._jobs[choices] = Job(choices or Choices())
            job.finished = self._worker.submit(self._work, job, recalls=choices is None)
            if len(self._jobs) > _PLANS_KEPT:
                self._jobs.pop(next(iter(self._jobs))).finished.cancel()
        return self._jobs[choices]

    def close(self) -> None:
        self._is_closed = True
        self._worker.shutdown(wait=False, cancel_futures=True)

    def _work(self, job: Job, *, recalls: bool) -> None:
        def advance(stage: str, fraction: float | None = None) -> None:
            if self._is_closed:
                raise InputError("The files were removed. Add them again.")
            job.stage, job.fraction = stage, fraction

        try:
            advance("Reading the files")
            if recalls:
                job.choices = recall(self._remembered, self._read)
                job.is_recalled = job.choices != Choices()
            job.reading = self._read(job.choices).for_goal(job.choices.goal)
            advance("Following each ad through its days")
            job.model = self._model = self._model or fit(job.reading.history)
            if job.is_recalled:  # A campaign may have ended since.
                known = [name for name in job.choices.campaigns if name in job.model.campaigns]
                job.choices = replace(job.choices, campaigns=tuple(known))
            advance("Making the plan")
            job.plan = job.model.plan(
                **job.choices.plan_arguments(),
                progress=lambda done, total: advance("Checking against past weeks", done / total),
            )
        except InputError as refusal:
            job.refusal = refusal.with_traceback(None)
        except Exception:
            logging.exception("A plan failed.")
            job.refusal = InputError(
                "rotting met a fault of its own. The window where it was started has the details."
            )

    def _read(self, choices: Choices) -> Reading:
        if self._reading is None or choices.reading != self._options:
            files = [upload.open() for upload in self.uploads]
            self._reading = read_with_notes(files, **dict(choices.reading))
            self._options, self._model = choices.reading, None
        return self._reading


class Workspaces:
    """Those in use, the least recently used first. Only the event loop's thread comes here."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Workspace, asyncio.TimerHandle]] = {}

    def add(self, workspace: Workspace) -> None:
        """A browser's own oldest files make room. Another user's never do."""
        own = [each for each, _ in self._open.values() if each.owner == workspace.owner]
        while own and (len(own) >= MOST_FOR_ONE_BROWSER or not self._has_room(workspace)):
            self.remove(own.pop(0))
        if not self._has_room(workspace):
            raise InputError("The app holds as many files as it can. Try again in a few minutes.")
        self._keep(workspace)

    def find(self, workspace_id: str, *, owner: str) -> Workspace | None:
        """It takes the browser's cookie as well as the address, which may have been passed on."""
        workspace, expiry = self._open.get(workspace_id, (None, None))
        if not (workspace and expiry and compare_digest(workspace.owner.encode(), owner.encode())):
            return None
        self._open.pop(workspace_id)
        expiry.cancel()
        self._keep(workspace)
        return workspace

    def remove(self, workspace: Workspace) -> None:
        self._open.pop(workspace.id)[1].cancel()
        workspace.close()

    def close(self) -> None:
        for workspace, _ in list(self._open.values()):
            self.remove(workspace)

    def _keep(self, workspace: Workspace) -> None:
        expiry = asyncio.get_running_loop().call_later(60 * IDLE_MINUTES, self.remove, workspace)
        self._open[workspace.id] = workspace, expiry

    def _has_room(self, workspace: Workspace) -> bool:
        held = sum(each.size for each, _ in self._open.values())
        return len(self._open) < MOST_WORKSPACES and held + workspace.size <= MOST_BYTES_HELD
