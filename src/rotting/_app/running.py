"""The app put together, from opening the browser to a clean stop."""

import socket
import sys
import threading
import webbrowser
from contextlib import closing, suppress

from fastapi import FastAPI
from starlette.types import ASGIApp

from rotting._app import routes
from rotting._app.workspaces import Workspaces
from rotting._server.connections import answer_requests
from rotting._server.guard import Guard
from rotting._server.listening import url_of


def run(listener: socket.socket, *, token: str | None, opens_browser: bool) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    url = url_of(listener)

    def greet() -> None:
        access = "Give the token as the password." if token else "Only this computer can reach it."
        print(f"The app is at {url}\n{access} To stop it, press Ctrl-C.", file=sys.stderr)
        if opens_browser:  # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    with suppress(KeyboardInterrupt), closing(Workspaces()) as workspaces:
        answer_requests(application(workspaces, token), listener, on_listening=greet)


def application(workspaces: Workspaces, token: str | None) -> ASGIApp:
    app = FastAPI(openapi_url=None, exception_handlers=routes.HANDLERS, redirect_slashes=False)
    app.state.workspaces = workspaces
    app.include_router(routes.router)
    return Guard(app, token=token, unguarded=(), refuse=routes.refuse_access)
