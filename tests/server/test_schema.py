"""Requests that Schemathesis generates from the OpenAPI schema. EXAMPLES=500 runs more."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi import checks

from tests.live.driving import sql

BANDIT = "/v1/bandits/{name}"
OPERATIONS = {
    "GET /healthz",
    "GET /readyz",
    "GET /metrics",
    "GET /v1/bandits",
    f"GET {BANDIT}",
    f"PUT {BANDIT}",
    f"PATCH {BANDIT}/arms",
    f"PATCH {BANDIT}/arms/batch",
    f"POST {BANDIT}/arms",
    f"POST {BANDIT}/scores",
    f"POST {BANDIT}/cancellations",
    f"POST {BANDIT}/decisions",
    f"POST {BANDIT}/decisions/batch",
    f"GET {BANDIT}/log",
    f"GET {BANDIT}/lift",
    f"DELETE {BANDIT}",
    f"PUT {BANDIT}/policy",
    *(f"POST {BANDIT}/{route}" for route in ("erasures", "history", "prunings", "resets")),
    *(f"POST {BANDIT}/{route}" for route in ("opt-outs", "opt-outs/batch", "opt-ins")),
    f"POST {BANDIT}/cancellations/batch",
    f"POST {BANDIT}/decisions/each",
    f"POST {BANDIT}/decisions/slate",
    f"POST {BANDIT}/rewards/each",
    f"POST {BANDIT}/rewards",
    f"POST {BANDIT}/rewards/batch",
}
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def schema(server):
    with server.client() as client:
        return schemathesis.openapi.from_dict(client.get("/openapi.json").json())


def test_the_schema_is_valid_and_has_every_route(schema):
    schema.validate()
    assert {operation.ok().label for operation in schema.get_all_operations()} == OPERATIONS


def with_real_ids(body, new_id):
    """A generated id would never get past the look-up."""
    if isinstance(body, list):
        return [with_real_ids(item, new_id) for item in body]
    if isinstance(body, dict):
        return {k: new_id() if k == "id" else with_real_ids(v, new_id) for k, v in body.items()}
    return body


@pytest.mark.parametrize(
    "label", sorted(OPERATIONS - {"GET /healthz", "GET /readyz", "GET /metrics"})
)
def test_no_request_breaks_it_and_a_refused_one_changes_nothing(
    server, client, path, schema, label
):
    method, template = label.split()
    operation = schema[template][method]
    cases = st.one_of(
        operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
    )
    statuses = set()

    def stored():
        # Time passes, whatever is asked.
        return sql(server.store, "SELECT count(*) FROM rotting_events WHERE kind != 'expire'")

    @settings(
        max_examples=int(os.environ.get("EXAMPLES", "30")), suppress_health_check=list(HealthCheck)
    )
    @given(cases, st.integers(0, 3))
    def send(case, realism):
        if realism and "{name}" in template:
            case.path_parameters["name"] = path.rpartition("/")[2]
        if realism > 1:
            new_decision = f"{path}/decisions"
            case.body = with_real_ids(case.body, lambda: client.post(new_decision).json()["id"])
        before = stored()
        response = case.call(server.url, allow_redirects=False, proxies={"http": ""})
        case.validate_response(response, checks=CHECKS)
        statuses.add(response.status_code)
        assert response.status_code == 200 or stored() == before

    send()
    assert statuses - {200}
