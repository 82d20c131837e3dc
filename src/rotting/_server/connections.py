"""HTTP/1.1 as clients really speak it: uvicorn's fast protocol, where that falls short."""

import gc
import logging
import signal
import socket
from collections.abc import Callable
from typing import Any

import httptools
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from rotting._server.problems import ProblemResponse

# Browsers send the cookies of every program on localhost, so this is above the usual 8 KiB.
LARGEST_HEAD = 64 * 1024
# Closing on a client that still sends resets the connection, and it would never read why.
_SECONDS_TO_READ_A_REFUSAL = 2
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
        _HeadAsGet(app),
        http=_Connection,
        ws="none",
        lifespan="off",
        log_config=None,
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


class _Connection(HttpToolsProtocol):
    """Bounds a request's headers, and declines an upgrade without losing the body.

    The parser takes what follows `Upgrade` for another protocol. Java's client and `curl --http2`
    offer one unasked, so such a request is parsed again without the offer.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._bytes_outside_a_body = self._packet_size = 0
        self._is_refused = False

    def data_received(self, data: bytes) -> None:
        if self._is_refused:
            return
        self._unset_keepalive_if_required()
        self._packet_size = len(data)
        self._bytes_outside_a_body += len(data)
        while data and not self._is_refused:
            data = self._parse(data)
        if self._bytes_outside_a_body > LARGEST_HEAD:
            self._refuse_as_too_large()

    def _parse(self, data: bytes) -> bytes:
        """Returns what has to be parsed again."""
        try:
            self.parser.feed_data(data)
        except httptools.HttpParserUpgrade as upgrade:
            if self.parser.get_method() != b"CONNECT":
                head = self._head_without_upgrade()
                self.parser = httptools.HttpRequestParser(self)
                return head + data[upgrade.args[0] :]
            self._refuse(400, "This is not a proxy. Send the request itself, not CONNECT.")
        except httptools.HttpParserError:
            self._refuse(400, "The request is not HTTP/1.1. Use http://, and do not force HTTP/2.")
        return b""

    def _head_without_upgrade(self) -> bytes:
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        return b"\r\n".join([*lines, b"", b""])

    def on_headers_complete(self) -> None:
        if self._goes_on():
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_outside_a_body = 0
        if not self._is_refused:
            super().on_body(body)

    def on_message_complete(self) -> None:
        if self._goes_on():
            super().on_message_complete()

    def _goes_on(self) -> bool:
        """Asked at the end of the headers, and again after the body, since more can follow it."""
        may_be_large = self._bytes_outside_a_body + self._packet_size > LARGEST_HEAD
        self._bytes_outside_a_body = 0
        if may_be_large and len(self._head_without_upgrade()) > LARGEST_HEAD:
            self._refuse_as_too_large()
        return not (self._is_refused or self.parser.should_upgrade())

    def _refuse_as_too_large(self) -> None:
        self._refuse(431, f"The URL and headers are over {LARGEST_HEAD:,} bytes. Send less there.")

    def _refuse(self, status: int, detail: str) -> None:
        if self._is_refused:
            return
        self._is_refused = True
        if self.cycle and not self.cycle.response_complete:
            if not self.cycle.more_body:  # An earlier request is whole, and is owed its answer.
                self.cycle.keep_alive = False
                return
            self.cycle.disconnected = True
            self.cycle.message_event.set()
        answer = ProblemResponse(status, detail, {"Connection": "close"})
        headers = b"".join(b"%s: %s\r\n" % header for header in answer.raw_headers)
        self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + answer.body)
        self.transport.write_eof()
        self.loop.call_later(_SECONDS_TO_READ_A_REFUSAL, self.transport.close)


class _HeadAsGet:
    """Answers HEAD wherever GET is answered. uvicorn still sees HEAD, and sends no body."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_head = scope["method"] == "HEAD"
        await self._app({**scope, "method": "GET"} if is_head else scope, receive, send)
