"""Long work, several users, and how long files are kept. The app runs in this process."""

import gc
import socket
import threading
import time
import weakref

import pytest
import uvicorn
from playwright.sync_api import expect

from rotting._app import running, workspace
from rotting._app import workspaces as keeping
from tests.app.conftest import browser_at
from tests.browser import check_readable

EXAMPLE = {"example": "1"}


@pytest.fixture
def workspaces():
    return keeping.Workspaces()


@pytest.fixture
def app(workspaces):
    application = running.application(workspaces, None)
    server = uvicorn.Server(uvicorn.Config(application, lifespan="off", log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
    workspaces.close()


def test_long_work_shows_its_progress_and_holds_up_no_other_user(app, client, page, monkeypatch):
    fit, calls, released = workspace.fit, [], threading.Event()

    def first_fit_waits(history):
        calls.append(history)
        if len(calls) == 1:
            released.wait(300)
        return fit(history)

    monkeypatch.setattr(workspace, "fit", first_fit_waits)
    page.goto(app)
    page.get_by_role("button", name="Try the simulated example").click()
    page.get_by_text("Following each ad").wait_for()
    check_readable(page)

    plan = client.post("/", data=EXAMPLE).url
    assert "Barista video" in client.get(f"{plan}/csv").text
    assert client.get(f"{plan}/csv?plan_by=budget&amount=900").status_code == 200
    assert len(calls) == 2  # Another budget needs no other fit.
    expect(page.get_by_role("progressbar")).to_be_visible()
    released.set()
    page.get_by_role("link", name="Download the report").wait_for()


def test_files_leave_memory_once_they_are_idle(client, workspaces, monkeypatch):
    plan = client.post("/", data=EXAMPLE).url
    client.get(f"{plan}/csv").raise_for_status()
    (upload,) = [weakref.ref(each.uploads[0]) for each, _ in workspaces._open.values()]
    monkeypatch.setattr(keeping, "IDLE_MINUTES", 0)
    client.post(f"{plan}/keep")
    for _ in range(100):
        gc.collect()
        if upload() is None:
            break
        time.sleep(0.1)
    assert upload() is None
    assert client.get(plan).status_code == 404


def test_only_a_users_own_files_make_room(app, client, monkeypatch):
    monkeypatch.setattr(keeping, "MOST_WORKSPACES", 1)
    files = {"exports": ("empty.csv", b"")}
    first, second = (client.post("/", files=files).url for _ in range(2))
    with browser_at(app) as other:
        assert "Try again in a few minutes" in other.post("/", files=files).text
    assert [client.get(plan).status_code for plan in (first, second)] == [404, 200]


def test_an_upload_that_finds_no_room_costs_nothing(client, monkeypatch):
    plan = client.post("/", files={"exports": ("empty.csv", b"")}).url
    for limit in ("MOST_BYTES_HELD", "MOST_BYTES_ARRIVING"):
        with monkeypatch.context() as patch:
            patch.setattr(keeping, limit, 5)
            refused = client.post("/", files={"exports": ("a.csv", b"Day,Ad")})
        assert "Try again in a few minutes" in refused.text
    assert client.get(plan).status_code == 200


def test_figures_that_were_lost_are_told_above_the_plan(client):
    with_spend = b"Day,Ad,Impressions,Clicks,Spend\n2026-03-02,Sale,900,20,5"
    without = b"Day,Ad,Impressions,Clicks\n2026-03-03,Sale,900,20"
    files = [("exports", ("a.csv", with_spend)), ("exports", ("b.csv", without))]
    plan = client.post("/", files=files).url
    client.get(f"{plan}/csv").raise_for_status()
    assert 'role="note"><p>Ignored spend, which only some' in client.get(plan).text
