"""The routes under /v1. They hold no rules: each hands its request to `rotting._live`."""

from fastapi import APIRouter

from rotting._server.routes import bandits, decisions, retention
from rotting._server.routes.answering import committer_of

__all__ = ["committer_of", "router"]

router = APIRouter()
router.routes += [*decisions.router.routes, *bandits.router.routes, *retention.router.routes]
