"""The service put together, from the first line of output to a clean stop."""

import socket
import sys
import threading
from contextlib import closing, suppress
from importlib.metadata import version

from fastapi import FastAPI
from starlette.types import ASGIApp

from rotting._errors import RottingError
from rotting._live import Bandit, Store, open_store
from rotting._server import api_page, pages, routes
from rotting._server.committer import Committer
from rotting._server.connections import answer_requests
from rotting._server.guard import HEALTH, READINESS, Guard
from rotting._server.listening import url_of
from rotting._server.metrics import Timed
from rotting._server.problems import HANDLERS, Problem

_LOADED_AT_START = 20


def run(
    address: str, listener: socket.socket, *, token: str | None, decision_token: str | None
) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the requests that have begun."""
    with (
        suppress(KeyboardInterrupt),
        closing(open_store(address)) as store,
        closing(Committer(store)) as committer,
    ):
        _warm_up(store)
        access = "with a token" if token else "for this machine only"
        greeting = f"Serving {store.address} at {url_of(listener)} {access}."
        answer_requests(
            _application(store, committer, token, decision_token),
            listener,
            on_listening=lambda: print(greeting, file=sys.stderr),
            on_stopping=store.stop_waiting,
        )


def _warm_up(store: Store) -> None:
    """Load before listening, so that a service which answers at all answers at once."""
    reason = "Loading. A first start compiles the policies, and the next will be quicker."
    notice = threading.Timer(3, print, [reason], {"file": sys.stderr})
    notice.start()
    try:
        scratch = Bandit(["a"])
        scratch.reward(scratch.choose().id, 0.0)
        scratch.status()
        scratch.choose(person=0)  # From here on, it runs the other default policy.
        scratch.opt_out(0)  # And from here, pacing.
        scratch.status()
        for name in store.names(limit=_LOADED_AT_START):
            # A bandit that cannot be read says so to those who ask for it.
            with suppress(RottingError), store.transaction([name]) as locked:
                locked[name].status()
    finally:
        notice.cancel()


def _application(
    store: Store, committer: Committer, token: str | None, decision_token: str | None
) -> ASGIApp:
    app = FastAPI(
        title="rotting",
        version=version("rotting"),
        summary="Live decisions among arms that wear out with use.",
        exception_handlers=HANDLERS,
        redirect_slashes=False,
        # FastAPI's own pages load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
    )
    app.state.store, app.state.committer = store, committer
    app.state.has_token = token is not None
    app.router.routes += [*pages.router.routes, *routes.router.routes, *api_page.router.routes]
    schema = app.openapi()
    api_page.add_examples(schema)
    schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    if token:
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        for path in (HEALTH, READINESS):
            schema["paths"][path]["get"]["security"] = []
    return Timed(
        Guard(
            app,
            token=token,
            decision_token=decision_token,
            is_about_decisions=routes.is_about_decisions,
        )
    )
