"""Reading a request's query and JSON body: bounded, strict and in one pass."""

from collections.abc import Callable, Container, Coroutine
from typing import Any, get_type_hints

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from rotting._errors import InputError, quoted, unknown
from rotting._server.problems import first_fault

LARGEST_BODY = 1024 * 1024
# What curl -d and urllib send unless told otherwise. A browser's form of this type is never JSON.
_UNLABELLED = "application/x-www-form-urlencoded"


class BodyRoute(APIRoute):
    """A route whose endpoint takes `(request, name, body)` and returns a response.

    FastAPI still writes the schema from the signature, but pydantic's parser reads the body.
    Unlike the standard library's it refuses deep nesting and lone surrogates, and it is faster.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        model: type[BaseModel] | None = get_type_hints(self.endpoint).get("body")
        without_body = super().get_route_handler()
        parameters = [parameter.alias for parameter in self.dependant.query_params]

        async def handle(request: Request) -> Response:
            if request.scope["query_string"]:
                _check_query(request, parameters, fields=model.model_fields if model else ())
            if model is None:
                return await without_body(request)
            body = _parse(model, await _read(request))
            response: Response = await self.endpoint(request, request.path_params["name"], body)
            return response

        return handle


def _check_query(request: Request, parameters: list[str], *, fields: Container[str]) -> None:
    """A parameter that was ignored would give a wrong answer that looks right."""
    for name in request.query_params:
        if name in fields and name not in parameters:
            raise InputError(f"{quoted(name)} is not a query parameter. Send it in the JSON body.")
        if name not in parameters:
            raise unknown("query parameter", name, parameters)
        if len(request.query_params.getlist(name)) > 1:
            raise InputError(f"The query parameter {quoted(name)} is repeated. Give it once.")


async def _read(request: Request) -> bytes:
    content = bytearray()
    while True:
        message = await request.receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        content += message.get("body", b"")
        if len(content) > LARGEST_BODY:
            raise HTTPException(
                413, f"The body is over {LARGEST_BODY:,} bytes. Send it in smaller parts."
            )
        if not message.get("more_body"):
            break
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if kind in ("application/json", "") or (kind == _UNLABELLED and content.lstrip()[:1] == b"{"):
        return bytes(content) or b"{}"
    raise HTTPException(
        415, f"The body is of type {quoted(kind)}. Send JSON, as 'Content-Type: application/json'."
    )


def _parse(model: type[BaseModel], content: bytes) -> BaseModel:
    try:
        return model.model_validate_json(content)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
        status = 400 if faults[0]["type"] == "json_invalid" else 422
        raise HTTPException(status, first_fault(faults, fields=model.model_fields)) from None
