"""The routes that read the log, and those that remove what is stored."""

import asyncio
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from rotting._live.calls import consent
from rotting._live.log.moments import check_moment, check_period
from rotting._live.log.outcomes import Log, Period
from rotting._server import schemas
from rotting._server.routes.answering import (
    BANDIT,
    DONE,
    BanditName,
    as_json,
    committer_of,
    new_router,
)

_LOG_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}

router = new_router()


@router.get(
    f"{BANDIT}/log",
    response_class=StreamingResponse,
    responses={200: {"content": {kind: {} for kind in _LOG_TYPES.values()}}},
)
async def download_log(
    request: Request,
    name: BanditName,
    format: Literal["csv", "parquet"] = "csv",
    since: Annotated[str | None, Query(description="From this ISO date or time on.")] = None,
    until: Annotated[str | None, Query(description="Before this ISO date or time.")] = None,
    skips: Annotated[bool, Query(description="Add a row for each skip.")] = False,
) -> Response:
    """Every decision that was not cancelled, in a form that `rotting plan` reads."""
    period = check_period(since, until)
    log = await committer_of(request).alone(lambda store: store.log(name))
    parts = _exported(log, period, f"decisions.{format}", skips)
    # The first part comes once the file is whole, so a failure still gets its status.
    first = await asyncio.to_thread(next, parts)
    return StreamingResponse(
        chain([first], parts),
        headers={"Content-Disposition": f'attachment; filename="decisions.{format}"'},
        media_type=_LOG_TYPES[format],
    )


def _exported(log: Log, period: Period, file_name: str, skips: bool) -> Iterator[bytes]:
    from rotting._live.log.export import export  # Loads polars, which few services need.

    with TemporaryDirectory() as folder:
        path = Path(folder, file_name)
        export(log, period, path, skips=skips)
        with path.open("rb") as file:
            yield from iter(partial(file.read, 1 << 20), b"")


@router.post(f"{BANDIT}/erasures", response_model=schemas.Done)
async def forget(request: Request, name: BanditName, body: schemas.OnePerson) -> Response:
    """Remove a person's doses and caps, and take them and their contexts out of the log."""
    await committer_of(request).alone(lambda store: store.forget(name, body.person))
    return as_json(DONE)


@router.post(f"{BANDIT}/opt-ins", response_model=schemas.Done)
async def opt_in(request: Request, name: BanditName, body: schemas.OnePerson) -> Response:
    """Remove a person's opt-out."""
    await committer_of(request).together(name, lambda bandit: consent.opt_in(bandit, body.person))
    return as_json(DONE)


@router.post(f"{BANDIT}/prunings", response_model=schemas.Pruned)
async def prune(request: Request, name: BanditName, body: schemas.Pruning) -> Response:
    """Drop the log before a date or time, and the persons who have wholly recovered."""
    before = check_moment("before", body.before)
    removed = await committer_of(request).alone(lambda store: store.prune(name, before))
    return as_json({"decisions": removed})


@router.delete(BANDIT, response_model=schemas.Done)
async def delete_bandit(request: Request, name: BanditName) -> Response:
    """Remove the bandit, its log and its persons for good."""
    await committer_of(request).alone(lambda store: store.delete(name))
    return as_json(DONE)
