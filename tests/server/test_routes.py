import io
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import polars as pl
import pytest

import rotting
from tests.live.driving import connect
from tests.server.answers import metrics, refusal


def test_the_names_that_programs_rely_on(client):
    path = "/v1/bandits/home page é"
    made = client.put(path, json={"arms": ["a/b", "c"]}).json()
    decision = client.post(f"{path}/decisions", json={"eligible": ["c"]}).json()
    assert decision == {"id": decision["id"], "arm": "c", "probability": 1}
    receipt = client.post(f"{path}/rewards", json={"id": decision["id"], "reward": 2})
    assert receipt.json() == {"status": "accepted"}
    unused = {"state": "active", "pulls": 0, "pending": 0, "reward_sum": 0, "estimate": None}
    assert made == {
        "name": "home page é",
        "policy": "wear-ucb",
        "wait": 7 * 86_400,
        "default_reward": 0,
        "min_share": 0,
        "max_reward": 1e9,
        "decisions": 0,
        "pending": 0,
        "timed_out": 0,
        "cancelled": 0,
        "arms": [{"name": "a/b", **unused}, {"name": "c", **unused}],
    }
    arm = client.get(path).json()["arms"][1]
    assert (arm["name"], arm["pulls"], arm["reward_sum"]) == ("c", 1, 2)
    for reward in range(100):
        chosen = client.post(f"{path}/decisions").json()["id"]
        client.post(f"{path}/rewards", json={"id": chosen, "reward": reward % 7})
    estimate = client.get(path).json()["arms"][1]["estimate"]
    assert estimate.keys() == {"mean", "low", "high", "chance_of_wear", "wearing"}


def test_rewards_that_come_twice_or_late(client, path):
    def answer(route, **body):
        return client.post(f"{path}/{route}", json=body)

    before = metrics(client)
    first, unseen = (d["id"] for d in answer("decisions/batch", count=2).json()["decisions"])
    twice = [{"id": first, "reward": 1}] * 2
    assert answer("rewards/batch", rewards=twice).json() == {"statuses": ["accepted", "duplicate"]}
    assert "already has the reward" in refusal(answer("rewards", id=first, reward=0), 409)
    assert answer("cancellations", id=unseen).json() == {"status": "accepted"}
    client.put(path, json={"arms": ["a"], "wait": 0.001})
    late = answer("decisions").json()["id"]
    time.sleep(0.002)
    assert answer("rewards", id=late, reward=1).json() == {"status": "expired"}
    arms = client.get(path).json()["arms"]
    assert [(arm["pulls"], arm["reward_sum"]) for arm in arms] == [(1, 1), (0, 0), (1, 0)]

    after, name = metrics(client), path.rpartition("/")[2]
    assert before["rotting_rewards_total", name, "refused"] == 0
    expected = {
        ("rotting_decisions_total", name): 3,
        ("rotting_cancellations_total", name): 1,
        ("rotting_timed_out_total", name): 1,
        ("rotting_rewards_total", name, "accepted"): 1,
        ("rotting_rewards_total", name, "duplicate"): 1,
        ("rotting_rewards_total", name, "expired"): 1,
        ("rotting_request_seconds_count", "409", "reward"): 1,
    }
    assert {key: after[key] - before.get(key, 0) for key in expected} == expected


def test_opening_again_adds_arms_and_refuses_another_policy(client, path):
    client.post(f"{path}/decisions")
    other = client.put(path, json={"arms": ["e"], "policy": "thompson"})
    assert "runs round-robin" in refusal(other, 409)
    arms = client.put(path, json={"arms": ["d", "b"]}).json()["arms"]
    assert {arm["name"]: arm["pulls"] for arm in arms} == {"a": 1, "b": 0, "c": 0, "d": 0}


def test_arms_are_paused_resumed_and_retired(client, path):
    def change(name, state):
        return client.patch(f"{path}/arms", json={"name": name, "state": state})

    for name, state in [("a", "retired"), ("b", "paused"), ("c", "paused")]:
        arms = change(name, state).json()["arms"]
    assert [arm["state"] for arm in arms] == ["retired", "paused", "paused"]
    assert "Resume one" in refusal(client.post(f"{path}/decisions"), 409)
    assert "is retired" in refusal(change("a", "active"), 409)
    change("c", "active")
    assert client.post(f"{path}/decisions").json()["arm"] == "c"


def test_retries_with_one_key_make_one_decision(client, path):
    def retry(body):
        return client.post(f"{path}/decisions", json=body, headers={"Idempotency-Key": "visit 1"})

    with ThreadPoolExecutor(8) as pool:
        assert len({answer.json()["id"] for answer in pool.map(retry, [{}] * 8)}) == 1
    assert "different request" in refusal(retry({"eligible": ["a"]}), 409)
    assert client.get(path).json()["decisions"] == 1


def test_requests_that_wait_share_a_commit_but_not_a_refusal(server, client, path):
    before = metrics(client)
    with closing(connect(server.store)) as other_writer, ThreadPoolExecutor(20) as pool:
        other_writer.execute("BEGIN IMMEDIATE")
        bodies = [{}, {"eligible": ["nobody"]}] * 10
        waiting = [pool.submit(client.post, f"{path}/decisions", json=body) for body in bodies]
        time.sleep(1)
        assert client.get("/healthz").json() == {"status": "ok"}
        assert not any(request.done() for request in waiting)
        other_writer.execute("ROLLBACK")
    assert [request.result().status_code for request in waiting] == [200, 422] * 10
    commits = ("rotting_group_size_count",)
    assert metrics(client)[commits] - before[commits] < 10
    assert client.get(path).json()["decisions"] == 10


def test_the_library_shares_the_services_store(server, client, path):
    with rotting.Bandit([], store=server.store, name=path.rpartition("/")[2]) as bandit:
        assert bandit.reward(client.post(f"{path}/decisions").json()["id"], 3) == "accepted"
    assert client.get(path).json()["arms"][0]["reward_sum"] == 3


@pytest.mark.parametrize(
    ("query", "read"), [("", pl.read_csv), ("?format=parquet", pl.read_parquet)]
)
def test_the_log_downloads(client, path, query, read):
    decisions = client.post(f"{path}/decisions/batch", json={"count": 5}).json()["decisions"]
    table = read(io.BytesIO(client.get(f"{path}/log{query}").content))
    assert table.select("id", "arm", "probability").to_dicts() == decisions


def test_bandits_are_listed_a_page_at_a_time(client):
    names = [f"listed {number}" for number in range(3)]
    for name in names:
        client.put(f"/v1/bandits/{name}", json={"arms": ["a"]})
    first = client.get("/v1/bandits", params={"after": "listed", "limit": 2}).json()
    assert first == {"names": names[:2], "next": names[1]}
    rest = client.get("/v1/bandits", params={"after": first["next"], "limit": 1000}).json()
    assert (rest["names"][0], rest["next"]) == (names[2], None)


def test_the_largest_batches_pass(client, path):
    decisions = client.post(f"{path}/decisions/batch", json={"count": 10_000}).json()["decisions"]
    rewards = [{"id": decision["id"], "reward": -1 / 3e5} for decision in decisions]
    answer = client.post(f"{path}/rewards/batch", json={"rewards": rewards})
    assert answer.json()["statuses"] == ["accepted"] * 10_000


MANY_ARMS = ",".join(['"a"'] * 200_001)
REFUSALS = [
    ("PUT", "", '{"arms": ["a"], "polcy": "x"}', 422, "Did you mean 'policy'"),
    ("PUT", "", '{"arms": ["d"], "policy": "wear-ubc"}', 422, "Did you mean 'wear-ucb'"),
    ("PUT", "", '{"arms": ["d", "d"]}', 422, "listed twice"),
    ("PUT", "", '{"arms": ["d\\u0000"]}', 422, "control characters"),
    ("PUT", "", '{"arms": ["\\ud800"]}', 400, "Invalid JSON"),
    ("PUT", "", f'{{"arms": ["{"d" * 201}"]}}', 422, "200 characters"),
    ("PUT", "", f'{{"arms": [{MANY_ARMS}]}}', 422, "200000 items"),
    ("PUT", "", '{"arms": ["d"], "default_reward": 2, "max_reward": 1}', 422, "max_reward"),
    ("PUT", "x" * 200, '{"arms": ["d"]}', 422, "200 characters"),
    ("GET", "%00", "", 404, "no bandit"),
    ("GET", "-absent/log", "", 404, "no bandit"),
    ("GET", "/log?format=xlsx", "", 422, "'csv' or 'parquet'"),
    ("GET", "/nothing", "", 404, "no route"),
    ("POST", "", "", 405, "no route"),
    ("POST", "-absent/decisions", "{}", 404, "no bandit"),
    ("POST", "/decisions", '{"eligible": []}', 422, "eligible is empty"),
    ("POST", "/decisions", '{"eligible": ["z"]}', 422, "Unknown arm 'z'"),
    ("POST", "/decisions", "[]", 422, "JSON object"),
    ("POST", "/decisions", "{", 400, "Invalid JSON"),
    ("POST", "/decisions", '{"eligible":' + "[" * 100_000, 400, "Invalid JSON"),
    ("POST", "/decisions", " " * 2**20 + "{}", 413, "1,048,576 bytes"),
    ("POST", "/decisions/batch", '{"count": 10001}', 422, "10000"),
    ("POST", "/rewards", '{"id": "nothing", "reward": 1}', 404, "made no decision"),
    ("POST", "/rewards", '{"id": "ID"}', 422, "'reward': Field required"),
    ("POST", "/rewards", '{"id": "ID", "reward": "1"}', 422, "valid number"),
    ("POST", "/rewards", '{"id": "ID", "reward": NaN}', 422, "finite"),
    ("POST", "/rewards", '{"id": "ID", "reward": 1e999}', 422, "finite"),
    ("POST", "/rewards", '{"id": "ID", "reward": 1e10}', 422, "1000000000"),
    (
        "POST",
        "/rewards/batch",
        '{"rewards": [{"id": "ID", "reward": 1}, {"id": "nothing", "reward": 1}]}',
        404,
        "Item 2",
    ),
    ("PATCH", "/arms", '{"name": "z", "state": "paused"}', 404, "Unknown arm"),
    ("PATCH", "/arms", '{"name": "a", "state": "gone"}', 422, "'retired'"),
]


@pytest.mark.parametrize(
    ("method", "route", "body", "status", "cause"), REFUSALS, ids=lambda value: str(value)[:40]
)
def test_a_refusal_gives_its_cause_and_changes_nothing(
    client, path, method, route, body, status, cause
):
    body = body.replace("ID", client.post(f"{path}/decisions").json()["id"])
    before = client.get(path).json()
    assert cause in refusal(client.request(method, path + route, content=body), status)
    assert client.get(path).json() == before


def test_what_curl_sends_is_read_but_a_form_is_not(client, path):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post(f"{path}/decisions", content="{}", headers=headers).status_code == 200
    assert "Send JSON" in refusal(client.post(f"{path}/decisions", data={"a": "b"}), 415)
