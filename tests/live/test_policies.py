"""Every policy of the catalogue as a live bandit."""

import pytest

import rotting
from rotting._live.stores.sql import writing
from rotting.policies._catalogue import DEFAULT_POLICY
from tests.live.driving import Clock, shares, sql, untidy_traffic
from tests.policies.test_every_policy import LEARNERS, complete


@pytest.mark.parametrize("name", LEARNERS)
def test_goes_on_exactly_from_a_snapshot_or_from_the_log(
    name, open_bandit, tmp_path, monkeypatch, request
):
    if name != DEFAULT_POLICY:
        request.getfixturevalue("interpreted")
    monkeypatch.setattr(writing, "SNAPSHOT_EVENTS", 100)
    monkeypatch.setattr(writing, "_SNAPSHOT_BYTES_AN_EVENT", 10**9)

    def play(store):
        clock, choices = Clock(), []
        options = {"policy": complete(name), "seed": 1, "wait": 20, "store": store, "clock": clock}
        bandit = open_bandit(**options)
        # Unless compiled, the estimate of a probability takes long.
        turns = 12 if name == "thompson" else 90
        for turn, step in enumerate(untidy_traffic(clock, seed=3, turns=turns)):
            if store and turn % 10 == 9:
                if turn == 69:
                    sql(store, "DELETE FROM rotting_states")
                bandit.close()
            choices += step(bandit)
        return choices, bandit.status()

    assert play(str(tmp_path / "bandits.db")) == play(None)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_first_burst_is_spread(name, open_bandit, interpreted):
    policy = complete(name)
    # One that knows persons draws each decision, so only a larger burst is about even.
    count, leeway = (150, 0.12) if policy._reads_visits else (12, 1e-9)
    decisions = open_bandit(policy=policy).choose_many(count)
    assert shares(decisions) == pytest.approx(dict.fromkeys("abc", 1 / 3), abs=leeway)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_new_arm_is_tried_without_taking_a_whole_burst(name, open_bandit, interpreted):
    bandit = open_bandit(["a", "b"], policy=complete(name), seed=0)
    for turn in range(20):
        bandit.reward(bandit.choose().id, turn % 3 / 2)
    bandit.add_arm("new")
    assert 0 < shares(bandit.choose_many(12))["new"] <= 0.5


def test_a_policy_says_what_it_cannot_do(open_bandit):
    with pytest.raises(rotting.InputError, match="round-robin keeps no estimate"):
        open_bandit().estimate("a")
    assert [arm.estimate for arm in open_bandit().status().arms] == [None] * 3
    for policy, message in [
        ("oracle", "only in a simulation"),
        ("raw-ucb", "needs sigma"),
        ("cto", "needs curves"),
    ]:
        with pytest.raises(rotting.InputError, match=message):
            open_bandit(policy=policy)
