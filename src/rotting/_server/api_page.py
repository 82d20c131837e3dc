"""The page at /docs, where a request can be tried. Swagger UI comes from an installed package."""

from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, HTMLResponse

from rotting._reports.page import page_headers, render

_ID = "a decision's id"
_REWARD = {"id": _ID, "reward": 1}
# Bodies that work in this order, given an id. Those that Swagger UI makes up are refused.
_EXAMPLES: dict[str, dict[str, Any]] = {
    "open_bandit": {"arms": ["sale", "delivery", "gifts"], "holdout": 0.05},
    "choose": {},
    "choose_batch": {"count": 3},
    "choose_each": {"items": [{}, {"eligible": ["sale", "gifts"]}]},
    "choose_slate": {"size": 2},
    "get_scores": {},
    "reward": _REWARD,
    "reward_batch": {"rewards": [_REWARD]},
    "reward_each": {"rewards": [_REWARD]},
    "cancel": {"id": _ID},
    "cancel_batch": {"ids": [_ID]},
    "opt_out": {"person": "u81"},
    "opt_out_batch": {"persons": ["u81"]},
    "opt_in": {"person": "u81"},
    "change_policy": {"policy": "fatigue"},
    "change_arm": {"name": "gifts", "state": "paused"},
    "change_arms": {"names": ["gifts"], "state": "active"},
    "add_arms": {"arms": {"boots": {"category": "shoes", "price": 59}}},
    "reset_arm": {"name": "sale"},
    "learn_from": {"rows": [{"time": "2025-01-06T09:00", "arm": "sale", "reward": 1}]},
    "forget": {"person": "u81"},
    "prune": {"before": "2025-01-01"},
}
_SWAGGER_UI = files("fastapi_swagger") / "resources"

router = APIRouter(include_in_schema=False)


def add_examples(schema: dict[str, Any]) -> None:
    for operations in schema["paths"].values():
        for operation in operations.values():
            for parameter in operation.get("parameters", ()):
                if parameter["name"] == "name":
                    parameter["example"] = "trial"
            if (example := _EXAMPLES.get(operation["operationId"])) is not None:
                operation["requestBody"]["content"]["application/json"]["example"] = example


@router.get("/docs")
async def show_api_page() -> Response:
    headers = page_headers("api/api.js", loads_files=True)
    return HTMLResponse(render("api/api.html"), headers=headers)


@router.get("/docs/swagger-ui.js")
async def send_script() -> Response:
    return FileResponse(str(_SWAGGER_UI / "swagger-ui-bundle.js"), media_type="text/javascript")


@router.get("/docs/swagger-ui.css")
async def send_style() -> Response:
    return FileResponse(str(_SWAGGER_UI / "swagger-ui.css"), media_type="text/css")
