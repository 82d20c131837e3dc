"""Persons, caps, slates, the lift and retention over HTTP. tests/live has their rules."""

import io
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from tests.server.answers import metrics, refusal


@pytest.fixture
def post(client, request):
    """Post to a new bandit that rotates, with a cap of two a day for each person."""
    path = f"/v1/bandits/{request.node.name}"
    caps = [{"count": 2, "days": 1, "per": "person"}]
    body = {"arms": ["a", "b", "c"], "policy": "rotation", "caps": caps, "sum_rewards": True}
    client.put(path, json=body).raise_for_status()

    def post(route, headers=None, **body):
        return client.post(f"{path}/{route}", json=body, headers=headers)

    post.path = path
    return post


def log(client, post, **query):
    return pl.read_csv(io.BytesIO(client.get(f"{post.path}/log", params=query).content))


def test_a_person_is_capped_and_forgotten(client, post):
    first = post("decisions", person=81, context={"device": "phone", "new": True, "n": None}).json()
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: post("decisions", person="81"), range(6)))
    second, *capped = sorted(answers, key=lambda answer: answer.status_code)
    assert second.json()["arm"] != first["arm"]
    assert {answer.json()["type"] for answer in capped} == {"urn:rotting:problem:capped"}
    assert "caps" in refusal(capped[0], 409)
    assert metrics(client)["rotting_capped_total", post.path.rpartition("/")[2]] == 5
    assert log(client, post)["context"].to_list() == ['{"device": "phone", "new": true}', None]
    assert post("erasures", person=81).json() == {"status": "done"}
    assert log(client, post)["person"].null_count() == 2
    assert post("decisions", person=81).status_code == 200


def test_a_send_a_slate_and_their_outcomes(client, post):
    slate = post("decisions/slate", {"Idempotency-Key": "k"}, size=3, person="ada").json()
    assert post("decisions/slate", {"Idempotency-Key": "k"}, size=3, person="ada").json() == slate
    items = [{"person": "ada"}, {"person": "bo", "eligible": ["c"], "key": "bo 1"}]
    capped, sent = post("decisions/each", items=items).json()["decisions"]
    assert (capped, sent["arm"]) == (None, "c")
    assert post("decisions/each", items=items).json() == {"decisions": [None, sent]}
    assert "of its own" in refusal(post("decisions/each", {"Idempotency-Key": "k"}, items=[]), 422)
    ids = [decision["id"] for decision in slate["decisions"]]
    assert post("cancellations/batch", ids=ids).json() == {"statuses": ["accepted"] * 2}
    rewards = [
        {"id": sent["id"], "reward": 1, "key": "click"},
        {"id": "nothing", "reward": 1},
        {"id": sent["id"], "reward": "9"},
        7,
        {"id": sent["id"], "reward": 9, "key": "order"},
    ]
    answer = post("rewards/each", rewards=rewards).json()
    assert answer["statuses"] == ["accepted", "refused", "refused", "refused", "accepted"]
    causes = {1: "made no decision", 2: "valid number", 3: "JSON object"}
    assert [causes[each["index"]] in each["detail"] for each in answer["refused"]] == [True] * 3
    assert answer["refused"][0]["type"] == "urn:rotting:problem:not-found"
    assert post("rewards", **rewards[4]).json() == {"status": "duplicate"}
    assert log(client, post)["reward"].to_list() == [10]


def test_the_lift_and_the_settings(client, post):
    assert "no holdout" in refusal(client.get(f"{post.path}/lift"), 409)
    status = client.put(post.path, json={"holdout": 0.5, "keep_days": 30}).json()
    assert status["caps"] == [{"count": 2, "days": 1, "per": "person"}]
    assert (status["holdout"], status["keep_days"], status["sum_rewards"]) == (0.5, 30, True)
    assert "caps" not in client.put(post.path, json={"caps": []}).json()
    unknown = {"value": None, "low": None, "high": None}
    early = unknown | {"per_person": unknown, "too_early": True, "decisions": 0, "held_out": 0}
    no_difference = unknown | {"policy": None, "holdout": None}
    early |= dict.fromkeys(["difference", "net_reward", "messages", "opt_outs"], no_difference)
    assert client.get(f"{post.path}/lift").json() == early
    made = post("decisions/each", items=[{"person": n} for n in range(400)]).json()["decisions"]
    post("rewards/batch", rewards=[{"id": decision["id"], "reward": 1} for decision in made])
    lift = client.get(f"{post.path}/lift").json()
    assert (lift["value"], lift["too_early"]) == (pytest.approx(0), False)
    assert (
        metrics(client)["rotting_held_out_total", post.path.rpartition("/")[2]]
        == lift["held_out"]
        > 100
    )


def test_a_person_opts_out_and_in(client, post):
    status = client.put(post.path, json={"may_skip": True, "send_cost": 0.01}).json()
    assert (status["may_skip"], status["send_cost"]) == (True, 0.01)
    row = {"time": "2026-03-01", "person": "cy", "arm": "a", "reward": 0, "opted_out": True}
    post("history", rows=[row]).raise_for_status()
    assert post("opt-outs", person=81).json() == post("opt-outs/batch", persons=["bo"]).json()
    assert post("decisions", person="81").json()["type"] == "urn:rotting:problem:opted-out"
    items = [{"person": person} for person in (81, "bo", "cy")]
    assert post("decisions/each", items=items).json() == {"decisions": [None] * 3}
    post("opt-ins", person=81).raise_for_status()
    assert post("decisions", person=81).status_code == 200
    assert client.get(post.path).json()["opted_out"] == 2


def test_a_history_is_learned_once(post):
    rows = [
        {"time": "2026-01-02T09:00Z", "person": "ada", "arm": "b", "reward": 0},
        {"time": "2026-01-01", "person": "ada", "arm": "gone", "reward": 1, "context": {"n": 1}},
    ]
    assert post("history", rows=rows).json() == {"learned": 1, "repeated": 0, "unknown_arm": 1}
    assert post("history", rows=rows).json() == {"learned": 0, "repeated": 1, "unknown_arm": 1}
    next_part = [rows[0] | {"person": "bo", "place": 2}]
    assert post("history", rows=next_part).json()["learned"] == 1
    assert "date or a time" in refusal(post("history", rows=[rows[0] | {"time": "noon"}]), 422)


def test_a_change_of_policy_keeps_the_caps(client, post):
    cap = {"count": 1, "days": 2, "per": "person", "calendar": "Europe/Berlin"}
    assert client.put(post.path, json={"caps": [cap]}).json()["caps"] == [cap]
    (sent,) = post("decisions/each", items=[{"person": "ada"}]).json()["decisions"]
    assert (
        client.put(f"{post.path}/policy", json={"policy": "fatigue"}).json()["policy"] == "fatigue"
    )
    items = [{"person": "ada"}, {"person": "bo", "eligible": []}]
    assert post("decisions/each", items=items).json() == {"decisions": [None, None]}
    assert post("rewards", id=sent["id"], reward=1).json() == {"status": "accepted"}
    assert "Did you mean" in refusal(
        client.put(f"{post.path}/policy", json={"policy": "fatige"}), 422
    )


def test_resetting_pruning_and_deleting(client, post):
    client.put(post.path, json={"wait": 1e-6})
    post("decisions/batch", count=2, eligible=["a"])
    assert post("resets", name="a").json()["arms"][0]["pulls"] == 0
    assert len(log(client, post, since="2020-01-01", until="2100-01-01T00:00:00+01:00")) == 2
    assert len(log(client, post, until="2020-01-01")) == 0
    assert "since must be" in refusal(client.get(f"{post.path}/log?since=May"), 422)
    assert post("prunings", before="2100-01-01").json() == {"decisions": 2}
    assert len(log(client, post)) == 0
    assert client.delete(post.path).json() == {"status": "done"}
    assert "no bandit" in refusal(client.delete(post.path), 404)
    assert "no bandit" in refusal(post("decisions"), 404)


def test_a_feed_with_features_scores_and_batches_of_arms(client):
    path, hats = "/v1/bandits/shop-feed", {"category": "hats", "tags": ["wool", 7], "price": 9.5}

    def post(route, **body):
        return client.post(f"{path}/{route}", json=body)

    opened = client.put(path, json={"arms": {"a": hats, "b": None}}).json()
    assert [opened["policy"], *(arm.get("features") for arm in opened["arms"])] == [
        "fatigue",
        hats,
        None,
    ]
    retired = client.patch(f"{path}/arms/batch", json={"names": ["a", "b"], "state": "retired"})
    assert retired.json() == {"arms": 2}
    visit = {"person": "ada", "context": {"follows": ["x"]}, "eligible": {"a": hats, "c": hats}}
    assert [
        each["arm"] for each in post("decisions/slate", size=3, **visit).json()["decisions"]
    ] == ["c"]
    assert post("arms", arms=["a", "c"]).json() == {"arms": 1}
    assert list(post("scores", **visit).json()["scores"]) == ["a", "c"]  # She has just seen c.
    assert "size" in refusal(post("arms", arms={"d": {"size": {"eu": 40}}}), 422)
    assert client.get(path).json()["decisions"] == 1
