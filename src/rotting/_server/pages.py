"""The routes for operators: health, metrics and the dashboard."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from rotting._live import History, Ledger, Status, StoreError
from rotting._reports import dashboard
from rotting._reports.page import page_headers
from rotting._server import metrics, schemas
from rotting._server.guard import HEALTH
from rotting._server.routes import committer_of

BANDITS_ON_A_PAGE = 10

router = APIRouter()


@router.get(HEALTH, response_model=schemas.Health, operation_id="health")
async def health() -> Response:
    """The process answers. The store is not asked: a restart would not mend it."""
    return Response(b'{"status":"ok"}', media_type="application/json")


@router.get("/metrics", response_class=PlainTextResponse, operation_id="metrics")
async def show_metrics(request: Request) -> Response:
    """This process's metrics, for Prometheus."""
    return Response(metrics.text(request.app.state.store), media_type="text/plain; version=0.0.4")


@router.get("/", include_in_schema=False)
async def show_dashboard(request: Request, bandit: str = "", after: str = "") -> Response:
    committer = committer_of(request)
    if bandit:
        story = await committer.together(bandit, _story)
        page = await asyncio.to_thread(dashboard.one_bandit, *story)
    else:
        names, total = await committer.alone(
            lambda store: (store.names(after, BANDITS_ON_A_PAGE + 1), store.count())
        )
        shown = names[:BANDITS_ON_A_PAGE]
        # One at a time, so that decisions are made in between.
        stories, failures = [], []
        for name in shown:
            try:
                stories.append(await committer.together(name, _story))
            except StoreError as error:
                failures.append(str(error))
        next_after = shown[-1] if shown != names else None
        page = await asyncio.to_thread(
            dashboard.overview, stories, failures, total=total, after=after, next_after=next_after
        )
    return HTMLResponse(page, headers=page_headers())


def _story(ledger: Ledger) -> tuple[Status, History]:
    return ledger.status(), ledger.history()
