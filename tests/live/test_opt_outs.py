"""Nobody who has opted out gets a decision."""

import polars as pl
import pytest

import rotting
from rotting._live.calls.history import Showing
from tests.live.driving import DAY, NOON, count, in_processes, killed_at, sql

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*not learn")


def is_sent(bandit, person="ada"):
    return bandit.choose_each([{"person": person}]) != [None]


@pytest.mark.parametrize("policy", ["round-robin", "rotation"])
def test_an_opt_out_stops_every_call_and_outranks_a_key(open_bandit, store, policy):
    bandit = open_bandit(policy=policy, store=store)
    first = bandit.choose(person="ada", key="monday")
    for _ in range(2):
        bandit.opt_out("ada")
    bandit.close()
    calls = [bandit.choose, lambda **who: bandit.choose(key="monday", **who)]
    calls += [
        lambda **who: bandit.choose_many(2, **who),
        lambda **who: bandit.choose_slate(2, **who),
    ]
    for call in calls:
        with pytest.raises(rotting.SkippedError, match="opted out") as refusal:
            call(person="ada")
        assert refusal.value.opted_out
    again, other = bandit.choose_each([{"person": "ada", "key": "monday"}, {"person": "bo"}])
    assert (again, bool(other), bandit.status().opted_out) == (None, True, 1)
    assert bandit.reward(first.id, 1) == "accepted"
    assert not is_sent(bandit)
    for _ in range(2):
        bandit.opt_in("ada")
    assert (bandit.choose(person="ada", key="monday"), bandit.status().opted_out) == (first, 0)


def test_it_outlasts_recovery_pruning_forget_and_a_new_policy(open_bandit, store, clock):
    bandit = open_bandit(policy="rotation", store=store, keep_days=1, may_skip=True)
    bandit.choose(person="ada", context={"street": "Elm"})
    bandit.opt_out_many(["ada", 81])
    bandit.forget("ada")
    assert not is_sent(bandit)
    if store:
        assert sql(store, "SELECT count(*) FROM rotting_events WHERE person IS NOT NULL") == [(1,)]
    for _ in range(30):
        clock.now += 1000 * DAY if _ == 0 else DAY
        bandit.choose()
    bandit.prune(before="2099-01-01")
    bandit.change_policy("round-robin")
    bandit.close()
    assert [is_sent(bandit, person) for person in ("ada", "81", "bo")] == [False, False, True]
    bandit.opt_in("ada")
    bandit.forget("ada")
    assert not store or count(store, "people") == 2


def test_a_bad_id_opts_nobody_out(open_bandit):
    with pytest.raises(rotting.InputError, match="Item 2"):
        (bandit := open_bandit()).opt_out_many(["ada", None])
    assert is_sent(bandit)


def test_other_processes_know_of_it_even_after_a_kill(open_bandit, database):
    bandit = open_bandit(policy="rotation", store=database, may_skip=True)
    assert is_sent(bandit)
    statement = 0
    while killed_at(statement, lambda: bandit.opt_out("ada")):
        assert is_sent(bandit) == (bandit.status().opted_out == 0)
        statement += 1
    assert statement > 3
    in_processes(1, lambda: bandit.opt_out("bo"))  # It is killed as soon as the call returns.
    assert not is_sent(bandit)
    assert (
        in_processes(2, lambda: is_sent(open_bandit(policy=None, store=database), "bo"))
        == [False] * 2
    )


def test_a_history_opts_people_out_once(open_bandit, store):
    bandit = open_bandit(policy="rotation", store=store)
    rows = [Showing(NOON - DAY, name, arm, 0.0) for name, arm in [("ada", "a"), ("bo", "gone")]]
    bandit._store.learn("default", rows)
    rows = [row._replace(opted_out=True) for row in rows]  # A later export has the unsubscribes.
    bandit._store.learn("default", rows)
    assert not is_sent(bandit)
    assert not is_sent(bandit, "bo")
    bandit.opt_in("ada")
    bandit._store.learn("default", rows)
    assert is_sent(bandit)


def test_the_unsubscribes_of_a_file_count(open_bandit):
    log = {"time": NOON - DAY, "person": ["ada", "bo"], "arm": "a", "reward": 0}
    (bandit := open_bandit(policy="rotation")).learn_from(
        pl.DataFrame(log | {"unsubscribed": [1, 0]})
    )
    assert (is_sent(bandit), is_sent(bandit, "bo")) == (False, True)
