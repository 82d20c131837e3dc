"""Serving an application over HTTP/1.1, with uvicorn."""

import gc
import logging
import signal
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from rotting._server.problems import ProblemResponse

# Browsers send the cookies of every program on localhost, so this is above the usual 8 KiB.
LARGEST_HEAD = 64 * 1024
_TOO_LARGE = ProblemResponse(
    431, f"The URL and headers are over {LARGEST_HEAD:,} bytes. Send less there."
)
_BACKLOG = 2048
_SECONDS_TO_FINISH = 10
# Above a load balancer's usual 60 s, or it would send on connections that are being closed.
_IDLE_SECONDS = 75


def answer_requests(
    app: ASGIApp,
    listener: socket.socket,
    *,
    on_listening: Callable[[], object],
    on_stopping: Callable[[], object] = lambda: None,
) -> None:
    """Serve until SIGTERM or Ctrl-C, finish what has begun, and raise `KeyboardInterrupt`."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    # uvicorn raises the signal again once it has stopped, which would skip the caller's closing.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    config = uvicorn.Config(
        _BoundedHead(_HeadAsGet(app)),
        # httptools is faster, but bounds no header, and loses the body of a request that offers an
        # upgrade to HTTP/2, as Java's client does unasked.
        http="h11",
        h11_max_incomplete_event_size=4 * LARGEST_HEAD,
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",  # Or each such offer would be a warning.
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=_BACKLOG,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            on_stopping()
            await super().shutdown(sockets)

    gc.freeze()  # Or each full collection would walk numba's objects, and stall requests.
    listener.listen(_BACKLOG)
    on_listening()
    Server(config).run([listener])


class _BoundedHead:
    """The parser bounds only headers that have not yet ended, and its refusal names no cause."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = len(scope["raw_path"]) + len(scope["query_string"])
        size += sum(len(name) + len(value) + len(": \r\n") for name, value in scope["headers"])
        answer = self._app if size <= LARGEST_HEAD else _TOO_LARGE
        await answer(scope, receive, send)


class _HeadAsGet:
    """Answers HEAD wherever GET is answered. uvicorn still sees HEAD, and sends no body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope["method"] == "HEAD"
        await self._app({**scope, "method": "GET"} if is_head else scope, receive, send)
