"""Every error as RFC 9457 problem details."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from rotting._errors import InputError, RottingError, quoted, unknown
from rotting._live import ConflictError, NotFoundError, StoreError

MEDIA_TYPE = "application/problem+json"
_TYPE_PREFIX = "urn:rotting:problem:"
# An error may name a narrower type than its status's, in an attribute `problem_type`.
_TYPES = {
    400: "malformed-request",
    401: "wrong-token",
    403: "foreign-request",
    404: "not-found",
    405: "wrong-method",
    409: "conflict",
    413: "body-too-large",
    415: "wrong-media-type",
    422: "invalid-value",
    431: "headers-too-large",
    500: "internal-error",
    503: "unavailable",
}
_METHODS = ("DELETE", "GET", "PATCH", "POST", "PUT")


class Problem(BaseModel):
    """Why a request was refused (RFC 9457)."""

    type: str = Field(
        description="The kind of problem, for programs.", examples=[f"{_TYPE_PREFIX}conflict"]
    )
    title: str
    status: int
    detail: str = Field(description="The cause and the remedy.")


_CONTENT = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. Nothing has changed.", "content": _CONTENT},
    "503": {"description": "The store cannot be used. Try again.", "content": _CONTENT},
}


class ProblemResponse(Response):
    media_type = MEDIA_TYPE

    def __init__(
        self,
        status: int,
        detail: str,
        headers: Mapping[str, str] | None = None,
        *,
        problem_type: str | None = None,
    ) -> None:
        problem = Problem(
            type=_TYPE_PREFIX + (problem_type or _TYPES[status]),
            title=HTTPStatus(status).phrase,
            status=status,
            detail=detail,
        )
        super().__init__(problem.model_dump_json(), status, headers)


_UNION_TYPE = re.compile(r"(list|dict)\[|constrained-str$")


def first_fault(faults: Sequence[Mapping[str, Any]], *, fields: Iterable[str] = ()) -> str:
    """One of pydantic's faults as a sentence. A misspelt field explains a missing one."""
    # A union has a fault for each of its types. That which got furthest is the one that was meant.
    fault = min(
        faults,
        key=lambda each: (
            each["type"] != "extra_forbidden",
            each["loc"][:1] != faults[0]["loc"][:1],
            -len(each["loc"]),
        ),
    )
    path = [step for step in fault["loc"] if not _UNION_TYPE.match(str(step))]
    if fault["type"] == "json_invalid":
        return f"{fault['msg']}. Send one JSON object, in UTF-8."
    if not path:
        return "The body must be a JSON object."
    if fault["type"] == "extra_forbidden" and len(path) == 1:
        return str(unknown("field", path[0], fields))
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return f"{quoted(place[1:])}: {fault['msg']}."


def type_of(refusal: InputError) -> str:
    return _TYPE_PREFIX + getattr(refusal, "problem_type", _TYPES[_status_of(refusal)])


def _status_of(refusal: InputError) -> int:
    if isinstance(refusal, NotFoundError):
        return 404
    return 409 if isinstance(refusal, ConflictError) else 422


async def _answer(request: Request, error: Exception) -> Response:
    problem = partial(ProblemResponse, problem_type=getattr(error, "problem_type", None))
    match error:
        case InputError():
            return problem(_status_of(error), str(error))
        case StoreError():
            return problem(503, str(error), {"Retry-After": "1"})
        case RequestValidationError():
            return problem(422, first_fault(error.errors()))
        case HTTPException(status_code=404 | 405):
            return _no_route(request)
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return problem(400, "The body was cut off. Send the request again.")
    return ProblemResponse(500, "The service met a fault of its own. Its log has the details.")


def _no_route(request: Request) -> Response:
    asked = quoted(f"{request.method} {request.scope['path']}")
    # Starlette's own `Allow` names the methods of only the first route with this path.
    methods = [method for method in _METHODS if _has_route(request, method)]
    if not methods:
        detail = f"There is no route {asked}. See /openapi.json."
        return ProblemResponse(404, detail, problem_type="no-route")
    allowed = ", ".join(methods).replace("GET", "GET, HEAD")
    detail = f"There is no route {asked}. That path takes {allowed}. See /openapi.json."
    return ProblemResponse(405, detail, {"Allow": allowed})


def _has_route(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] == Match.FULL for route in request.app.routes)


# uvicorn logs only what reaches the last of these.
HANDLERS: dict[Any, Any] = dict.fromkeys(
    [RottingError, RequestValidationError, HTTPException, ClientDisconnect, Exception], _answer
)
