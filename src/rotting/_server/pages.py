"""The routes for operators: health, readiness, metrics and the dashboard."""

import asyncio
import difflib
from contextlib import suppress

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse

from rotting._live import LockedBandit, NotFoundError, StoreError, limits
from rotting._live.state import status as reads
from rotting._reports import dashboard
from rotting._reports.page import page_headers
from rotting._server import metrics, schemas
from rotting._server.committer import Committer
from rotting._server.guard import HEALTH, READINESS
from rotting._server.problems import PROBLEMS
from rotting._server.routes import committer_of

BANDITS_ON_A_PAGE = 20
# Comparing a search with more names would hold up decisions.
_MOST_FOR_A_NEAR_MISS = 10_000
# To sort by anything but the name, each bandit must be read.
_MOST_TO_SORT = 500

router = APIRouter()


@router.get(HEALTH, response_model=schemas.Health, operation_id="health")
async def health() -> Response:
    """The process answers. The store is not asked: a restart would not mend it."""
    return Response(b'{"status":"ok"}', media_type="application/json")


@router.get(
    READINESS, response_model=schemas.Health, operation_id="ready", responses={503: PROBLEMS["503"]}
)
async def ready(request: Request) -> Response:
    """The store answers and takes writes, so a load balancer may send requests here."""
    if not await committer_of(request).is_ready():
        # This route needs no token, so it does not name the store.
        raise StoreError("The store is away, read-only or slow. The service's log has any error.")
    return await health()


@router.get("/metrics", response_class=PlainTextResponse, operation_id="metrics")
async def show_metrics(request: Request) -> Response:
    """This process's metrics, for Prometheus."""
    return Response(metrics.text(request.app.state.store), media_type="text/plain; version=0.0.4")


@router.get("/", include_in_schema=False)
async def show_dashboard(
    request: Request,
    bandit: str = "",
    arm: str = "",
    search: str = "",
    after: str = "",
    sort: str = "",
) -> Response:
    committer, status = committer_of(request), 200
    try:
        if bandit:
            with suppress(NotFoundError):
                facts = await committer.together(bandit, _facts)
                return _html(await asyncio.to_thread(dashboard.one_bandit, facts, arm=arm))
            search, status = bandit, 404
        found = await _find(committer, search.strip()[: limits.LONGEST_NAME], after, sort)
    except StoreError as error:
        return _html(dashboard.failure(str(error)), 503)
    access = {"url": str(request.base_url), "has_token": request.app.state.has_token}
    return _html(await asyncio.to_thread(dashboard.listing, found, **access), status)


def _html(page: str, status: int = 200) -> Response:
    return HTMLResponse(page, status, page_headers())


def _facts(bandit: LockedBandit) -> dashboard.Facts:
    state = bandit.as_of_now()
    return dashboard.Facts(
        reads.status(bandit.name, state), reads.history(state), reads.lift(state)
    )


async def _find(committer: Committer, search: str, after: str, sort: str) -> dashboard.Listing:
    stored = await committer.alone(lambda store: store.names(limit=store.count()))
    matching = [name for name in stored if search.casefold() in name.casefold()]
    is_near_miss = not matching
    if is_near_miss and len(stored) <= _MOST_FOR_A_NEAR_MISS:
        matching = await asyncio.to_thread(difflib.get_close_matches, search, stored)
    following = sorted(name for name in matching if name > after)
    is_sortable = len(matching) <= _MOST_TO_SORT
    sort = sort if is_sortable and sort.removeprefix("-") in dashboard.SORTS else ""
    shown = following[:BANDITS_ON_A_PAGE]
    # One at a time, so that decisions are made in between.
    bandits, failures = [], []
    for name in sorted(matching) if sort else shown:
        try:
            bandits.append(await committer.together(name, _facts))
        except NotFoundError:  # Deleted a moment ago.
            continue
        except StoreError as error:
            failures.append(str(error))
    if sort:
        bandits = await asyncio.to_thread(dashboard.in_order, bandits, sort)
        names = [facts.status.name for facts in bandits]
        first = names.index(after) + 1 if after in names else 0
        bandits, following = bandits[first:][:BANDITS_ON_A_PAGE], names[first:]
        shown = following[:BANDITS_ON_A_PAGE]
    return dashboard.Listing(
        bandits=bandits,
        failures=failures,
        stored=len(stored),
        matching=len(matching),
        search=search,
        is_near_miss=is_near_miss,
        after=after,
        next_after=shown[-1] if shown != following else None,
        sort=sort,
        is_sortable=is_sortable,
    )
