"""What a bandit does, the same in memory, on SQLite and on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rotting import ConflictError, InputError, NotFoundError
from rotting._live import open_store
from rotting._live.calls import arms, choosing, rewarding
from rotting._live.calls.requests import Request
from tests.live.driving import DAY, Clock, arms_of, by_arm, untidy_traffic


@pytest.fixture
def bandit(open_bandit, store):
    return open_bandit(store=store)


def test_a_pull_and_a_reward_count_at_once_in_any_order(bandit):
    first, _, _, fourth = bandit.choose_many(4)
    assert (first.arm, first.probability, fourth.arm) == ("a", 1, "a")
    assert by_arm(bandit, "pulls") == {"a": 2, "b": 1, "c": 1}
    assert bandit.reward(fourth.id, 0.25) == "accepted"
    assert by_arm(bandit, "reward_sum") == {"a": 0.25, "b": 0, "c": 0}
    assert by_arm(bandit, "pending") == {"a": 1, "b": 1, "c": 1}


def test_a_reward_counts_once_and_another_is_a_conflict(bandit):
    decision = bandit.choose()
    assert [bandit.reward(decision.id, 1) for _ in range(2)] == ["accepted", "duplicate"]
    with pytest.raises(ConflictError, match=r"already has the reward 1\.0"):
        bandit.reward(decision.id, 0)
    assert by_arm(bandit, "reward_sum")["a"] == 1


@pytest.mark.parametrize(("policy", "wait"), [("round-robin", 7 * DAY), ("thompson", 600)])
def test_after_the_window_a_reward_has_expired(open_bandit, store, clock, policy, wait):
    bandit = open_bandit(policy=policy, store=store)
    on_time, late, answered = bandit.choose_many(3)
    bandit.reward(answered.id, 1)
    clock.now += wait - 1
    assert bandit.reward(on_time.id, 1) == "accepted"
    clock.now += 1
    assert bandit.reward(late.id, 1) == bandit.reward(answered.id, 2) == "expired"
    assert bandit.cancel(late.id) == "expired"
    status = bandit.status()
    assert (status.decisions, status.pending, status.timed_out, status.too_late) == (3, 0, 1, 1)
    assert by_arm(bandit, "reward_sum") == {"a": 1, "b": 0, "c": 1}


def test_a_cancelled_decision_is_no_pull(bandit):
    unseen, seen = bandit.choose_many(2)
    assert [bandit.cancel(unseen.id) for _ in range(2)] == ["accepted", "duplicate"]
    assert bandit.reward(unseen.id, 1) == "expired"
    bandit.reward(seen.id, 1)
    with pytest.raises(ConflictError, match="was shown"):
        bandit.cancel(seen.id)
    assert by_arm(bandit, "pulls") == by_arm(bandit, "reward_sum") == {"a": 0, "b": 1, "c": 0}


def test_a_refused_batch_changes_nothing(bandit):
    first, second = bandit.choose_many(2)
    before = bandit.status()
    for item, error in [
        ((second.id, float("nan")), InputError),
        (("nothing", 1), NotFoundError),
        ((first.id, 0), ConflictError),
        (second.id, InputError),
    ]:
        with pytest.raises(error, match="Item 2 of the batch"):
            bandit.reward_many([(first.id, 1), item])
        assert bandit.status() == before
    assert bandit.reward_many([(first.id, 1), (first.id, 1)]) == ["accepted", "duplicate"]


def test_only_arms_that_are_eligible_and_active_are_chosen(bandit):
    assert arms_of(bandit.choose_many(4, eligible=["c", "b"])) == ["b", "c", "b", "c"]
    bandit.pause_arm("b")
    assert arms_of(bandit.choose_many(2, eligible=["b", "c"])) == ["c", "c"]
    with pytest.raises(ConflictError, match="Every eligible arm"):
        bandit.choose(eligible=["b"])
    bandit.add_arm("d")
    bandit.retire_arm("c")
    assert set(arms_of(bandit.choose_many(6))) == {"a", "d"}
    bandit.resume_arm("b")
    assert bandit.choose().arm == "b"
    with pytest.raises(ConflictError, match="is retired"):
        bandit.resume_arm("c")


def test_a_key_repeats_its_decisions_for_two_days(bandit, clock):
    one, many = bandit.choose(key="one"), bandit.choose_many(2, eligible=["b", "c"], key="many")
    assert bandit.choose_many(2, eligible=["c", "b"], key="many") == many
    assert bandit.choose(key="one") == one
    with pytest.raises(ConflictError, match="different request"):
        bandit.choose(eligible=["a"], key="one")
    assert bandit.status().decisions == 3
    clock.now += 2 * DAY - 1
    assert bandit.choose(key="one") == one
    clock.now += 1
    assert bandit.choose(key="one").id != one.id


def test_threads_lose_nothing(bandit):
    def play(_):
        decisions = [bandit.choose() for _ in range(15)]
        assert {bandit.reward(decision.id, 1) for decision in decisions} == {"accepted"}
        return {decision.id for decision in decisions}

    with ThreadPoolExecutor(8) as pool:
        assert len(set().union(*pool.map(play, range(8)))) == 120
    assert by_arm(bandit, "pulls") == by_arm(bandit, "reward_sum")
    assert sum(by_arm(bandit, "pulls").values()) == 120


def test_the_store_changes_no_choice(open_bandit, store):
    def play(store):
        clock = Clock()
        bandit = open_bandit(
            policy="thompson", seed=4, wait=20, min_share=0.1, store=store, clock=clock
        )
        return [step(bandit) for step in untidy_traffic(clock, seed=1, turns=45)], bandit.status()

    assert play(store) == play(None)


def test_opening_again_adds_arms_and_undoes_nothing(store):
    bandits = open_store(store)
    bandits.open("home", ["a", "b"], policy="round-robin", seed=1, wait=5)
    with bandits.transaction(["home"]) as locked:
        choosing.choose(locked["home"], Request())
        arms.set_arms(locked["home"], ["b"], "retired")
    bandits.open("home", ["c", "b"], seed=2, min_share=0.1)
    with pytest.raises(ConflictError, match="runs round-robin, not thompson"):
        bandits.open("home", ["d"], policy="thompson", wait=6)
    with bandits.transaction(["home"]) as locked:
        status = locked["home"].status()
        assert locked["home"].state.origin.seed == 1
    assert (status.policy, status.wait, status.min_share) == ("round-robin", 5, 0.1)
    assert [(arm.name, arm.state, arm.pulls) for arm in status.arms] == [
        ("a", "active", 1),
        ("b", "retired", 0),
        ("c", "active", 0),
    ]


def test_bandits_are_kept_apart_and_listed_in_order(store):
    bandits, names = open_store(store), ["B", "a", "a b", "a'; --", "é", "😀"]
    for name in reversed(names):
        bandits.open(name, ["x"], policy="round-robin")
    assert (bandits.count(), bandits.names(), bandits.names("a", 2)) == (6, names, names[2:4])
    with bandits.transaction([*names, "absent"]) as locked:
        ours, theirs = (
            choosing.choose(locked["a"], Request())[0],
            choosing.choose(locked["B"], Request())[0],
        )
        with pytest.raises(NotFoundError, match="made no decision"):
            rewarding.reward(locked["a"], (theirs.id, 1, None))
        assert rewarding.reward(locked["a"], (ours.id, 1, None)) == "accepted"
        with pytest.raises(NotFoundError, match="no bandit 'absent'"):
            locked["absent"]
