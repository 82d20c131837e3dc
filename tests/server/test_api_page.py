"""The page at /docs."""

import json

from playwright.sync_api import expect

from tests.browser import PHONE, page, tab_to  # noqa: F401
from tests.server.process import Server


def execute(page, operation):
    route = page.locator(f"#operations-default-{operation}")
    tab_to(page, route.get_by_role("button").first)
    page.keyboard.press("Enter")
    expect(route.get_by_role("button", name="Execute")).to_be_visible()
    tab_to(page, route.get_by_role("button", name="Execute"))
    with page.expect_response("**/v1/**") as answer:
        page.keyboard.press("Enter")
    return answer.value.json()


def test_the_examples_work_as_they_stand_with_a_token_and_no_network(page, tmp_path):
    with Server(tmp_path / "bandits.db", token="sesame") as server:
        credentials = {"username": "anyone", "password": "sesame"}
        page = page.context.browser.new_page(http_credentials=credentials, viewport=PHONE)
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{server.url}/docs")
        arms = [arm["name"] for arm in execute(page, "open_bandit")["arms"]]
        assert execute(page, "choose")["arm"] in arms
        assert all(url.startswith(server.url) for url in requested)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_every_body_has_an_example_that_is_accepted(client):
    base = "/v1/bandits/trial"
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            if "requestBody" in operation:
                body = json.dumps(
                    operation["requestBody"]["content"]["application/json"]["example"]
                )
                client.put(base, json={"arms": ["sale", "delivery", "gifts"]})
                decision = client.post(f"{base}/decisions", json={}).json()
                body = body.replace("a decision's id", decision["id"])
                answer = client.request(method, path.format(name="trial"), content=body)
                assert answer.status_code == 200, (path, answer.text)
