"""Who may ask: the token, and the checks that keep web pages from driving the service."""

import base64
import hmac
import re
from collections.abc import Callable, Container

from starlette.types import ASGIApp, Receive, Scope, Send

from rotting._server.problems import ProblemResponse

HEALTH, READINESS = "/healthz", "/readyz"
# Another site may link to these. Opening them changes nothing.
_FRONT_PAGES = ("/", "/docs")
# Names that no stranger's DNS can point here.
_LOCAL_HOST = re.compile(
    rb"((.+\.)?localhost\.?|127(\.\d{1,3}){3}|\[::1\]|0\.0\.0\.0)(:\d+)?", re.IGNORECASE
)
_PORT = re.compile(rb":\d+$")

Headers = dict[bytes, bytes]


class Guard:
    """Refuses a request before its body is read, with `refuse(status, detail[, headers])`.

    `decision_token` serves only for the requests that pass `is_about_decisions`.
    """

    def __init__(
        self,
        app: ASGIApp,
        *,
        token: str | None,
        decision_token: str | None = None,
        is_about_decisions: Callable[[Scope], bool] = lambda _: False,
        unguarded: Container[str] = (HEALTH, READINESS),
        refuse: Callable[..., ASGIApp] = ProblemResponse,
    ) -> None:
        self._app, self._unguarded, self._refuse = app, unguarded, refuse
        self._token = None if token is None else token.encode()
        self._decision_token = None if decision_token is None else decision_token.encode()
        self._is_about_decisions = is_about_decisions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(scope) or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> ASGIApp | None:
        if scope["path"] in self._unguarded:
            return None
        headers: Headers = dict(scope["headers"])
        if self._token is None:
            if not _LOCAL_HOST.fullmatch(headers.get(b"host", b"localhost")):
                return self._refuse(
                    403,
                    "Without a token the service answers only to localhost and 127.0.0.1. "
                    "To reach it by another name, start it with ROTTING_TOKEN set.",
                )
        else:
            scheme, offered = _credentials(headers)
            if self._decision_token and hmac.compare_digest(offered, self._decision_token):
                if not self._is_about_decisions(scope):
                    return _not_permitted(scope, headers, scheme)
            elif not hmac.compare_digest(offered, self._token):
                return self._refuse(
                    401,
                    "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN', "
                    "or in a browser give the token as the password.",
                    _challenge(scope, headers),
                )
            # A browser adds Basic credentials by itself, whoever asks, but never a bearer token.
            if scheme == b"bearer":
                return None
        if _from_another_site(scope, headers):
            return self._refuse(
                403, "Requests from web pages are refused. Call the service from your own server."
            )
        return None


def _not_permitted(scope: Scope, headers: Headers, scheme: bytes) -> ASGIApp:
    detail = (
        "This token may only POST decisions, scores, rewards, cancellations and opt-outs. "
        "Check the path, or use the service's ROTTING_TOKEN."
    )
    if scheme == b"basic":  # Only after a 401 does a browser ask for another password.
        return ProblemResponse(401, detail, _challenge(scope, headers))
    return ProblemResponse(403, detail, problem_type="not-permitted")


def _credentials(headers: Headers) -> tuple[bytes, bytes]:
    """The scheme and the token. Basic's password is the token, under any user name."""
    scheme, _, value = headers.get(b"authorization", b"").partition(b" ")
    scheme = scheme.lower()
    if scheme == b"basic":
        try:
            return scheme, base64.b64decode(value).partition(b":")[2]
        except ValueError:
            return scheme, b""
    return scheme, value.strip() if scheme == b"bearer" else b""


def _challenge(scope: Scope, headers: Headers) -> dict[str, str]:
    # Basic makes a browser ask for a password.
    is_page = scope["path"] in _FRONT_PAGES or b"text/html" in headers.get(b"accept", b"")
    return {"WWW-Authenticate": f'{"Basic" if is_page else "Bearer"} realm="rotting"'}


def _from_another_site(scope: Scope, headers: Headers) -> bool:
    """Browsers name the origin of every request that can write. Other clients name none."""
    site = headers.get(b"sec-fetch-site")
    # The browser's own word holds behind any proxy, whatever that makes of the Host header.
    if site == b"same-origin":
        return False
    origin = headers.get(b"origin")
    if origin is not None and not _is_own(origin, headers):
        return True
    if site in (None, b"none"):
        return False
    follows_link = scope["method"] == "GET" and headers.get(b"sec-fetch-dest") == b"document"
    return not (follows_link and scope["path"] in _FRONT_PAGES)


def _is_own(origin: bytes, headers: Headers) -> bool:
    """nginx's usual `Host $host` drops the port, so a Host that has none matches any port."""
    own = origin.partition(b"://")[2]
    return headers.get(b"host") in (own, _PORT.sub(b"", own))
