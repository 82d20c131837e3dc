"""The routes under /v1. They hold no rules: each hands its request to `rotting._live`."""

from fastapi import APIRouter
from starlette.routing import Match
from starlette.types import Scope

from rotting._server.routes import bandits, decisions, retention
from rotting._server.routes.answering import committer_of

__all__ = ["committer_of", "is_about_decisions", "router"]

router = APIRouter()
router.routes += [*decisions.router.routes, *bandits.router.routes, *retention.router.routes]


def is_about_decisions(scope: Scope) -> bool:
    return any(route.matches(scope)[0] == Match.FULL for route in decisions.router.routes)
