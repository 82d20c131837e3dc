"""Whose files are held, for how long, and how many."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hmac import compare_digest

from rotting._app.workspace import Workspace
from rotting._errors import InputError
from rotting._tables.sources import MAX_BYTES

IDLE_MINUTES = 30
MOST_WORKSPACES = 32
MOST_BYTES_HELD = 4 * MAX_BYTES
MOST_BYTES_ARRIVING = 3 * MAX_BYTES
MOST_FOR_ONE_BROWSER = 4
_FULL = "The app holds as many files as it can. Try again in a few minutes."


class Workspaces:
    """Those in use, the least recently used first. Only the event loop's thread comes here."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Workspace, asyncio.TimerHandle]] = {}
        self._arriving = 0

    @contextmanager
    def expecting(self, size: int) -> Iterator[None]:
        """Count an upload from before its first byte, so that many at once are bounded too."""
        if self._arriving + size > MOST_BYTES_ARRIVING:
            raise InputError(_FULL)
        self._arriving += size
        try:
            yield
        finally:
            self._arriving -= size

    def add(self, workspace: Workspace) -> None:
        """A browser's own oldest files make room. Another user's never do."""
        held = [each for each, _ in self._open.values()]
        own = [each for each in held if each.owner == workspace.owner]
        staying = [workspace, *(each for each in held if each not in own)]
        if not _fit_together(staying):
            raise InputError(_FULL)
        while len(own) >= MOST_FOR_ONE_BROWSER or not _fit_together(staying + own):
            self.remove(own.pop(0))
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


def _fit_together(workspaces: Sequence[Workspace]) -> bool:
    size = sum(each.size for each in workspaces)
    return len(workspaces) <= MOST_WORKSPACES and size <= MOST_BYTES_HELD
