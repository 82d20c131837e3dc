"""Who may use the app, and what it refuses."""

import http.client
import sys
import time

import pytest

from tests.app.conftest import browser_at, running_app

EXAMPLE = {"example": "1"}


def test_another_address_needs_a_token(command, monkeypatch):
    monkeypatch.delenv("ROTTING_TOKEN", raising=False)
    assert "needs a token" in command("app", "--host", "0.0.0.0").refusal


def test_it_opens_the_browser_which_is_asked_for_the_token(tmp_path):
    opened = tmp_path / "opened"
    note_address = f"{sys.executable} -c \"open('{opened}', 'w').write('%s')\""
    with (
        running_app(BROWSER=note_address, ROTTING_TOKEN="sesame") as url,
        browser_at(url) as client,
    ):
        for path in ("/", "/plans/any", "/healthz"):
            refused = client.get(path, headers={"Accept": "text/html"})
            assert (refused.status_code, refused.headers["WWW-Authenticate"][:5]) == (401, "Basic")
            assert "The app needs its password" in refused.text
        assert client.post("/", data=EXAMPLE).status_code == 401
        assert client.get("/", auth=("anyone", "sesame")).status_code == 200
        for _ in range(600):
            if opened.exists() and opened.read_text():
                break
            time.sleep(0.1)
        assert opened.read_text() == url


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://other.test"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "other.test"}],
    ids=str,
)
def test_another_site_cannot_drive_it(client, headers):
    plan = client.post("/", data=EXAMPLE).url
    assert client.post("/", data=EXAMPLE, headers=headers).status_code == 403
    assert "cannot be opened this way" in client.get(f"{plan}/csv", headers=headers).text
    assert client.post(f"{plan}/remove", headers=headers).status_code == 403


def test_an_address_alone_does_not_reach_a_users_files(app, client):
    plan = client.post("/", data=EXAMPLE).url
    with browser_at(app) as other:
        for _ in ("with no cookie", "with a cookie of their own"):
            for part in ("", "/csv", "/report", "/ad?id=1", "/progress"):
                assert other.get(f"{plan}{part}").status_code == 404
            assert other.post(f"{plan}/remove").status_code == 404
            other.post("/", data=EXAMPLE)
    assert client.get(f"{plan}/csv").status_code == 200
    client.post(f"{plan}/remove")
    assert "Add them again" in client.get(plan).text


def test_an_upload_past_a_limit_is_refused(app, client):
    connection = http.client.HTTPConnection(app.removeprefix("http://"))
    connection.request("POST", "/", headers={"Content-Length": "600000000"})  # And no body yet.
    assert connection.getresponse().status == 413
    connection.close()
    assert client.post("/", files=[("exports", ("a.csv", b"a"))] * 101).status_code == 413
    assert "No file came" in client.post("/", data={"other": "field"}).text


@pytest.mark.parametrize(
    "query",
    [
        "goal=fame",
        "plan_by=budget&amount=lots",
        "plan_by=budget&amount=nan",
        "plan_by=target_cost&amount=-1",
        "plan_by=impressions&amount=0.5",
        "campaign=absent",
        "date_order=ydm",
        "encoding=none",
        "day_column=absent",
    ],
)
def test_an_address_that_was_edited_gets_a_message(client, query):
    plan = client.post("/", data=EXAMPLE).url
    assert client.get(f"{plan}/csv?{query}").status_code == 422
    shown = client.get(f"{plan}?{query}").text.partition("<main>")[2].partition("</main>")[0]
    assert 'role="alert">' in shown or "Choose…" in shown
    assert "fault of its own" not in shown
    assert " --" not in shown
