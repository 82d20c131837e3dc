"""What all the routes share."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request, Response
from pydantic_core import to_json

from rotting._live import limits
from rotting._server.bodies import BodyRoute
from rotting._server.committer import Committer
from rotting._server.problems import PROBLEMS

BANDIT = "/v1/bandits/{name}"
DONE = {"status": "done"}
BanditName = Annotated[str, Path(min_length=1, max_length=limits.LONGEST_NAME, examples=["home"])]


def new_router() -> APIRouter:
    return APIRouter(
        route_class=BodyRoute,
        responses=PROBLEMS,
        generate_unique_id_function=lambda route: route.name,
    )


def committer_of(request: Request) -> Committer:
    committer: Committer = request.app.state.committer
    return committer


def as_json(content: Any) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type="application/json")
