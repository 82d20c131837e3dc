"""Who may use the service."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.server.answers import metrics, refusal
from tests.server.process import Server


def test_another_address_needs_a_token(command, monkeypatch):
    monkeypatch.delenv("ROTTING_TOKEN", raising=False)
    assert "needs a token" in command("serve", "--host", "0.0.0.0").refusal


def test_a_service_that_cannot_start_says_why(command, server, tmp_path, monkeypatch):
    assert "Give another --port" in command("serve", "--port", server.port).refusal
    assert "Cannot use the store" in command("serve", "--port", 0, "--store", tmp_path).refusal
    monkeypatch.setenv("ROTTING_DECISION_TOKEN", "barley")
    for token in ("", "barley"):
        monkeypatch.setenv("ROTTING_TOKEN", token)
        assert "restrict nobody" in command("serve", "--port", 0).refusal
    monkeypatch.setenv("ROTTING_TOKEN", "two words")
    assert "no spaces" in command("serve").refusal


def test_a_token_guards_everything_but_health(tmp_path):
    with (
        Server(tmp_path / "bandits.db", token="sesame", decision_token="barley") as server,
        server.client() as owner,
        server.client(with_token=False) as stranger,
    ):
        owner.put("/v1/bandits/home", json={"arms": ["a"]}).raise_for_status()
        routes = [("GET", "/"), ("GET", "/openapi.json")] + [
            (method, path.format(name="home"))
            for path, methods in owner.get("/openapi.json").json()["paths"].items()
            for method in methods
            if path not in ("/healthz", "/readyz")
        ]
        for method, path in routes:
            for offered in ("", "Bearer", "Bearer sesam", "Basic sesame", "sesame"):
                answer = stranger.request(method, path, headers={"Authorization": offered})
                assert "token is missing or wrong" in refusal(answer, 401)
        assert stranger.get("/healthz").status_code == stranger.get("/readyz").status_code == 200

        # A browser asks for the token as a password, and then sends it for any page that asks.
        assert stranger.get("/").headers["WWW-Authenticate"].startswith("Basic")
        stranger.auth = ("anyone", "sesame")
        assert stranger.get("/", headers={"Host": "bandits.test"}).status_code == 200
        other_site = {"Origin": "https://other.test"}
        refusal(stranger.post("/v1/bandits/home/decisions", headers=other_site), 403)
        assert owner.get("/v1/bandits/home").json()["decisions"] == 0
        assert "sesame" not in server.output

        # The second token decides, and does nothing else.
        stranger.auth, stranger.headers["Authorization"] = None, "Bearer barley"
        for method, path in routes:
            answer = stranger.request(method, path)
            if re.search("home/(decisions|scores|rewards|cancellations|opt-outs)", path):
                assert answer.status_code in (200, 422)
            else:
                assert "may only POST decisions" in refusal(answer, 403)
        refusal(stranger.delete("/v1/bandits/decisions"), 403)
        refusal(stranger.get("/", auth=("anyone", "barley")), 401)
        assert owner.get("/v1/bandits/home").json()["decisions"] == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.test"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        # A page whose own name has been pointed at this machine.
        {"Host": "other.test", "Origin": "http://other.test"},
        {"Host": "127.0.0.1.other.test"},
    ],
    ids=str,
)
def test_what_a_web_page_would_send_is_refused(client, path, headers):
    refusal(client.post(f"{path}/decisions", json={}, headers=headers), 403)
    refusal(client.get(path, headers=headers), 403)
    assert client.get(path).json()["decisions"] == 0


OTHER_PAGE = """async url => {
    await fetch(url, {method: "POST", mode: "no-cors"});
    await fetch(url, {method: "POST", mode: "no-cors", body: new Blob(["{}"])});
    const headers = {"Content-Type": "application/json"};
    await fetch(url, {method: "POST", headers, body: "{}"}).catch(() => {});
    document.body.innerHTML = `<form method="post" action="${url}"><button>Send</button></form>`;
}"""


def test_a_page_in_a_real_browser_cannot_make_a_decision(server, client, path, page, tmp_path):
    refused = ("rotting_request_seconds_count", "403", "none")
    before = metrics(client).get(refused, 0)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other_site:
        threading.Thread(target=other_site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other_site.server_port}/")
        other_site.shutdown()
    page.evaluate(OTHER_PAGE, f"{server.url}{path}/decisions")
    with page.expect_response(f"{server.url}{path}/decisions"):
        page.get_by_role("button").click()
    assert metrics(client)[refused] - before >= 4
    assert client.get(path).json()["decisions"] == 0
