"""The app's routes. A page's address names the files, and its query holds the choices."""

import asyncio
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from rotting._app import log_pages, pages, uploads
from rotting._app.choices import Choices
from rotting._app.workspace import Job, LogWorkspace, Workspace
from rotting._app.workspaces import IDLE_MINUTES, Workspaces
from rotting._errors import InputError
from rotting._planning import Plan
from rotting._planning.reading import Reading
from rotting._reports.page import page_headers
from rotting._reports.planning import changes
from rotting._reports.planning import plan as views

_COOKIE = "rotting-app"
# Work that ends this soon is shown without a page of progress before it.
_SECONDS_BEFORE_PROGRESS = 1.5
_HEADERS = page_headers("app/app.js")

router = APIRouter()


@router.get("/")
async def start() -> Response:
    return HTMLResponse(pages.start(), headers=_HEADERS)


@router.get("/logs")
async def start_log() -> Response:
    return HTMLResponse(pages.start(for_log=True), headers=_HEADERS)


@router.post("/")
@router.post("/logs")
async def add_files(request: Request) -> Response:
    with _workspaces(request).expecting(uploads.announced_size(request)):
        files, remembered = await uploads.receive(request)
    owner = request.cookies.get(_COOKIE) or secrets.token_urlsafe(16)
    kind = LogWorkspace if _is_for_log(request) else Workspace
    workspace = kind(files, owner=owner, remembered=remembered)
    _workspaces(request).add(workspace)
    response = RedirectResponse(f"/{workspace.path}/{workspace.id}", HTTPStatus.SEE_OTHER)
    response.set_cookie(_COOKIE, owner, httponly=True)
    return response


@router.get("/plans/{workspace_id}")
@router.get("/logs/{workspace_id}")
async def show_outcome(request: Request) -> Response:
    workspace, job = _workspace(request), _job(request)
    if await _ends(job, within=_SECONDS_BEFORE_PROGRESS):
        outcome = log_pages.outcome if _is_for_log(request) else pages.outcome
        page = await asyncio.to_thread(outcome, workspace, job)
    else:
        page = pages.progress(workspace, job)
    return HTMLResponse(page, headers=_HEADERS)


@router.get("/plans/{workspace_id}/progress")
@router.get("/logs/{workspace_id}/progress")
async def show_progress(request: Request) -> Response:
    job = _job(request)
    is_done = await _ends(job, within=0.4)
    return JSONResponse(
        {"done": is_done, "stage": job.stage, "fraction": job.fraction}, headers=_HEADERS
    )


@router.post("/plans/{workspace_id}/keep")
@router.post("/logs/{workspace_id}/keep")
async def keep_files(request: Request) -> Response:
    _workspace(request)
    return Response(status_code=HTTPStatus.NO_CONTENT)


@router.post("/plans/{workspace_id}/remove")
@router.post("/logs/{workspace_id}/remove")
async def remove_files(request: Request) -> Response:
    _workspaces(request).remove(_workspace(request))
    return RedirectResponse("/logs" if _is_for_log(request) else "/", HTTPStatus.SEE_OTHER)


@router.get("/plans/{workspace_id}/ad")
async def show_ad(request: Request) -> Response:
    plan, reading = await _plan(request)
    details = views.ad_details(plan, request.query_params.get("id", ""), reading.success_name)
    return HTMLResponse(details, headers=_HEADERS)


@router.get("/plans/{workspace_id}/report")
async def download_report(request: Request) -> Response:
    plan, reading = await _plan(request)
    simulated = _workspace(request).uploads[0].is_simulated
    page = await asyncio.to_thread(views.to_page, plan, reading, flags=False, simulated=simulated)
    return _download(page.encode(), "plan.html", "text/html")


@router.get("/plans/{workspace_id}/csv")
async def download_csv(request: Request) -> Response:
    plan, _ = await _plan(request)
    text = await asyncio.to_thread(views.to_csv, plan)
    return _download(text.encode("utf-8-sig"), "plan.csv", "text/csv")


@router.get("/plans/{workspace_id}/changes")
async def download_changes(request: Request) -> Response:
    for sheet in await asyncio.to_thread(changes.sheets, *await _plan(request)):
        if sheet.platform == request.query_params.get("platform"):
            if sheet.lacking:
                raise InputError(sheet.refusal)
            name = f"changes-{sheet.platform.lower()}.csv"
            return _download(sheet.csv.encode("utf-8-sig"), name, "text/csv")
    raise InputError(changes.NO_EDITOR)


@router.get("/logs/{workspace_id}/report")
async def download_findings(request: Request) -> Response:
    await _ends(job := _job(request), within=None)
    if not (job.log and job.findings):
        raise InputError("These answers have no report. Go back, and reload the page.")
    page = await asyncio.to_thread(log_pages.to_file, job.log, job.findings)
    return _download(page.encode(), "fatigue.html", "text/html")


def _is_for_log(request: Request) -> bool:
    return request.url.path.split("/")[1] == LogWorkspace.path


def _download(content: bytes, name: str, media_type: str) -> Response:
    headers = _HEADERS | {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=media_type)


def _workspaces(request: Request) -> Workspaces:
    workspaces: Workspaces = request.app.state.workspaces
    return workspaces


def _workspace(request: Request) -> Workspace:
    owner = request.cookies.get(_COOKIE, "")
    workspace = _workspaces(request).find(request.path_params["workspace_id"], owner=owner)
    if workspace and isinstance(workspace, LogWorkspace) == _is_for_log(request):
        return workspace
    raise HTTPException(
        HTTPStatus.NOT_FOUND,
        "The files of that page are not here. They are kept for one browser, and for "
        f"{IDLE_MINUTES} minutes after their page is closed. Add them again.",
    )


def _job(request: Request) -> Job:
    workspace, query = _workspace(request), request.url.query
    return workspace.job(Choices.from_query(query, workspace.options) if query else None)


async def _ends(job: Job, *, within: float | None) -> bool:
    await asyncio.wait([asyncio.wrap_future(job.finished)], timeout=within)
    return job.finished.done() and not job.finished.cancelled()


async def _plan(request: Request) -> tuple[Plan, Reading]:
    job = _job(request)
    await _ends(job, within=None)
    if job.plan and job.reading:
        return job.plan, job.reading
    raise InputError("These choices have no plan. Go back, and reload the page.")


def refuse_access(status: int, _: str, headers: Mapping[str, str] | None = None) -> Response:
    """The guard's own words are for programs."""
    page = pages.no_access(asks_for_password=status == HTTPStatus.UNAUTHORIZED)
    return HTMLResponse(page, status, {**_HEADERS, **(headers or {})})


async def _refuse(request: Request, error: Exception) -> Response:
    """Whatever is wrong, the user gets a sentence and a page to go on from."""
    match error:
        case HTTPException() if error.detail == HTTPStatus(error.status_code).phrase:
            status, message = error.status_code, "There is no page at that address."
        case HTTPException():
            status, message = error.status_code, error.detail
        case InputError():
            status, message = HTTPStatus.UNPROCESSABLE_ENTITY, str(error)
        case _:
            status, message = HTTPStatus.BAD_REQUEST, "The upload was cut off. Try again."
    return HTMLResponse(pages.start(message, for_log=_is_for_log(request)), status, _HEADERS)


HANDLERS: dict[Any, Any] = dict.fromkeys([HTTPException, InputError, ClientDisconnect], _refuse)
