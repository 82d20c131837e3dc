"""Processes die, disks fill and databases restart. KILLS=50 runs the long form."""

import os
import resource
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest

import rotting
from tests.live.driving import connect, sql
from tests.server.answers import metrics, refusal
from tests.server.process import PATIENCE, Server
from tests.server.traffic import PRUNED, Traffic

KILLS = int(os.environ.get("KILLS", "2"))
BANDITS = {"home": "wear-ucb", "mail": "rotation"}


def open_bandits(server):
    with server.client() as client:
        for name, policy in (BANDITS | {PRUNED: "rotation"}).items():
            body = {"arms": ["a", "b", "c"], "policy": policy, "min_share": 0.1, "holdout": 0.2}
            body["wait"] = 0.01 if name == PRUNED else 86_400
            client.put(f"/v1/bandits/{name}", json=body).raise_for_status()


def kill_under_load(servers, traffic):
    for kill in range(KILLS):
        victim = servers[kill % len(servers)]
        traffic.wait_for(victim, answers=150 + 37 * kill % 100)
        victim.stop(signal.SIGKILL)
        with traffic.slowed():
            victim.start()
    traffic.wait_for(victim, answers=20)
    assert traffic.retries, "No kill met a request."


def test_sigkill_on_sqlite(tmp_path):
    with Server(tmp_path / "bandits.db") as server:
        open_bandits(server)
        with Traffic([server], BANDITS, clients=12) as traffic:
            kill_under_load([server], traffic)
        traffic.check_nothing_is_lost_or_doubled()


def test_sigkill_and_a_crash_of_postgresql_with_two_servers(postgres):
    address = postgres.emptied()
    with Server(address) as one, Server(address) as other:
        open_bandits(one)
        with Traffic([one, other], BANDITS, clients=12) as traffic:
            kill_under_load([one, other], traffic)
            postgres.stop()
            try:
                with one.client() as client:
                    answer = client.get("/v1/bandits/home")
                    assert f"Cannot use the store {address}" in refusal(answer, 503)
                    assert client.get("/healthz").status_code == 200
                    assert "127.0.0.1" not in refusal(client.get("/readyz"), 503)
            finally:
                postgres.start()
            for server in (one, other):
                traffic.wait_for(server, answers=50)
                with server.client() as client:
                    assert client.get("/readyz").json() == {"status": "ok"}
        traffic.check_nothing_is_lost_or_doubled()
        assert "Traceback" not in one.output + other.output


def test_a_locked_bandit_holds_up_neither_the_others_nor_sigterm(postgres):
    address = postgres.emptied()
    with Server(address) as server, server.client() as client, ThreadPoolExecutor(1) as pool:
        open_bandits(server)
        with connect(address) as other:
            other.execute("BEGIN")
            other.execute("SELECT * FROM rotting_bandits WHERE name = 'home' FOR UPDATE")
            waiting = pool.submit(client.post, "/v1/bandits/home/decisions")
            while not sql(address, "SELECT * FROM pg_locks WHERE NOT granted"):
                time.sleep(0.01)
            assert client.post("/v1/bandits/mail/decisions").status_code == 200
            assert not waiting.done()
            assert server.stop() == 0
        # It was answered, and not cut off when the time to finish ran out.
        assert "Another process holds it" in refusal(waiting.result(), 503)
        assert "Traceback" not in server.output


def test_a_store_that_takes_no_write_is_not_ready(server, client):
    with closing(connect(server.store)) as frozen_process:
        frozen_process.execute("BEGIN IMMEDIATE")
        refusal(client.get("/readyz"), 503)
    assert client.get("/readyz").status_code == 200


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_full_disk_gives_503_until_there_is_room(server, client, path):
    """The process's files may not grow, which to SQLite is a write that fails."""
    first = client.post(f"{path}/decisions").json()["id"]
    errors = metrics(client)["rotting_store_errors_total",]
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (2**16, usual[1]))
    try:
        answer = client.post(f"{path}/decisions/batch", json={"count": 5000})
        assert "disk has room" in refusal(answer, 503)
        assert answer.headers["Retry-After"] == "1"
        assert client.get(path).json()["decisions"] == 1
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert metrics(client)["rotting_store_errors_total",] == errors + 1
    assert "ERROR Cannot use the store" in server.output
    receipt = client.post(f"{path}/rewards", json={"id": first, "reward": 1})
    assert receipt.json() == {"status": "accepted"}
    assert client.post(f"{path}/decisions").json()["arm"] == "b"


def test_starts_with_no_configuration_and_finishes_its_requests_on_sigterm(tmp_path):
    with ExitStack() as stack:
        server = stack.enter_context(Server(folder=tmp_path))
        address = ("127.0.0.1", server.port)
        client = stack.enter_context(server.client())
        assert "There are no bandits yet" in client.get("/").text
        open_bandits(server)
        begun = stack.enter_context(socket.create_connection(address, PATIENCE))
        begun.sendall(
            b"POST /v1/bandits/home/decisions HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n"
        )
        answer = stack.enter_context(begun.makefile("rb"))
        assert answer.readline().startswith(b"HTTP/1.1 100")
        server.process.terminate()
        with suppress(ConnectionError):
            while True:
                socket.create_connection(address).close()
                time.sleep(0.02)
        begun.sendall(b"{}")
        assert b"HTTP/1.1 200" in answer.read()
        assert server.process.wait(PATIENCE) == 0
        assert "Traceback" not in server.output
    assert [file.name for file in tmp_path.iterdir()] == ["bandits.db"]
    with rotting.Bandit([], store=tmp_path / "bandits.db", name="home") as bandit:
        assert bandit.status().decisions == 1
