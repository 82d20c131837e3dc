"""The default policy, which follows what it is given, and `change_policy`."""

import itertools
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import rotting
from rotting import Cap
from rotting._live.state import arrays
from tests.live.driving import DAY, NOON, Clock, killed_at, shares, sql, traffic_of_people

pytestmark = [
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
    pytest.mark.filterwarnings("ignore:.*does not learn from person"),
]


def click(bandit, made, draws):
    """Arm "c" is clicked most."""
    chances = {"a": 0.1, "b": 0.1, "c": 0.4}
    bandit.reward_many((d.id, 1) for d in made if draws.random() < chances[d.arm])


def teach(bandit, clock, turns=20):
    draws = random.Random(0)
    for _ in range(turns):
        click(bandit, bandit.choose_many(100), draws)
        clock.now += 3600


@pytest.mark.parametrize(
    "tell",
    [
        lambda bandit: bandit.choose(person="ada", eligible=iter("ab")),
        lambda bandit: bandit.choose_each([{}, {"context": {"device": "phone"}}]),
        lambda bandit: bandit.learn_from(
            pl.DataFrame({"time": [NOON], "person": ["ada"], "arm": ["a"], "reward": [0]})
        ),
    ],
    ids=["a person", "a context", "a history"],
)
def test_the_default_becomes_fatigue_for_good_and_keeps_what_it_learned(
    open_bandit, store, clock, tell
):
    bandit = open_bandit(policy=None, store=store)
    teach(bandit, clock)
    waiting = bandit.choose(context={})
    with pytest.raises(rotting.InputError):
        bandit.choose(person="ada", eligible=["no such arm"])
    assert bandit.status().policy == "wear-ucb"
    tell(bandit)
    bandit.close()
    assert (bandit.status().policy, bandit.reward(waiting.id, 1)) == ("fatigue", "accepted")
    assert shares(bandit.choose_many(100))["c"] > 0.9


def test_a_named_policy_never_switches(open_bandit, database):
    named = open_bandit(policy="wear-ucb", store=database, name="from the start")
    open_bandit(policy=None, store=database)
    for bandit in (named, open_bandit(policy="wear-ucb", store=database)):
        bandit.choose(person="ada")
        assert bandit.status().policy == "wear-ucb"


def test_all_but_the_policy_stays(open_bandit, store, clock):
    options = {"store": store, "caps": [Cap(1, days=7, per="person")], "holdout": 0.2}
    bandit = open_bandit(**options)
    teach(bandit, clock)
    items = [{"person": n, "key": f"monday {n}"} for n in range(300)]
    sent, before, lift = bandit.choose_each(items), bandit.status(), bandit.lift()
    for policy in ("thompson", "fatigue"):
        bandit.change_policy(policy)
        assert bandit.choose_each(items) == sent
        assert set(bandit.choose_each({"person": n} for n in range(300))) == {None}
        status = bandit.status()
        assert (status.policy, status.caps, status.held_out) == (
            policy,
            before.caps,
            before.held_out,
        )
        assert (status.pending, str(bandit.lift())) == (before.pending, str(lift))
    # Unanswered for a day, the send would show that every arm has stopped paying.
    assert bandit.reward(sent[0].id, 1) == "accepted"
    click(bandit, sent[1:], random.Random(1))
    clock.now += DAY
    assert shares(bandit.choose_many(100))["c"] > 0.9
    if store:
        with pytest.raises(rotting.ConflictError, match="change_policy"):
            open_bandit(**options)


def test_fatigue_learns_from_the_log_how_people_tired_under_another_policy(
    open_bandit, store, clock
):
    bandit, draws, seen = open_bandit(["a", "b"], store=store), random.Random(0), {}
    for day in range(8):
        people = draws.sample(range(100 * day, 100 * day + 700), 600)
        made, clicked = bandit.choose_each({"person": person} for person in people), []
        for person, decision in zip(people, made, strict=True):
            seen[person, decision.arm] = earlier = seen.get((person, decision.arm), -1) + 1
            clicked += [(decision.id, 1)] * (draws.random() < 0.5 / (1 + earlier))
        bandit.reward_many(clicked)
        clock.now += DAY
    bandit.change_policy("rotation")
    last = zip(people[:50], made[:50], strict=True)
    assert all(bandit.choose(person=person).arm != decision.arm for person, decision in last)
    bandit.change_policy("fatigue")
    assert all(arm.fatigue.tiring for arm in bandit.status().arms)


def test_processes_and_a_replay_follow_a_change(open_bandit, database):
    def played(store, holders):
        clock, choices = Clock(), []
        bandits = [open_bandit(store=store, clock=clock, wait=DAY) for _ in range(holders)]
        for turn, step in enumerate(traffic_of_people(clock, seed=4, turns=6)):
            if turn in (2, 4):
                bandits[0].change_policy("fatigue" if turn == 2 else "thompson")
            if store and turn == 5:
                sql(store, "DELETE FROM rotting_states")
                bandits[1].close()
            choices += step(bandits[turn % holders])
        return choices, bandits[0].status()

    assert played(database, 2) == played(None, 1)


def test_a_change_that_is_killed_is_all_or_nothing(open_bandit, database, clock):
    bandit = open_bandit(store=database)
    teach(bandit, clock, 2)
    waiting, before = bandit.choose(person="ada"), bandit.status()
    open_bandit(policy="fatigue")  # Compiled once, and not in each fork.
    for statement in itertools.count():
        if not killed_at(statement, lambda: bandit.change_policy("fatigue")):
            break
        bandit.close()
        assert bandit.status() == before
    assert statement > 6
    assert (bandit.status().policy, bandit.reward(waiting.id, 1)) == ("fatigue", "accepted")


def test_a_policy_that_cannot_run_changes_nothing(open_bandit):
    bandit = open_bandit()
    for policy, message in [("fatige", "Did you mean"), ("raw-ucb", "sigma"), ("oracle", "only")]:
        with pytest.raises(rotting.InputError, match=message):
            bandit.change_policy(policy)
    assert bandit.status().policy == "round-robin"


@pytest.mark.parametrize("by_another_process", [False, True])
def test_nothing_is_locked_while_a_policy_compiles(
    open_bandit, database, monkeypatch, by_another_process
):
    bandit, other = (open_bandit(policy=None, store=database) for _ in range(2))
    compiling, finished = threading.Event(), threading.Event()
    if by_another_process:
        other.choose(person="bo")
    is_compiled, compile_steps = arrays.is_compiled, arrays.compile_steps

    def is_compiled_yet(step, operands):
        return (finished.is_set() or not operands.reads_visits) and is_compiled(step, operands)

    def compile_slowly(policy, **options):
        compiling.set()
        assert finished.wait(60)
        compile_steps(policy, **options)

    monkeypatch.setattr(arrays, "is_compiled", is_compiled_yet)
    monkeypatch.setattr(arrays, "compile_steps", compile_slowly)
    with ThreadPoolExecutor(1) as pool:
        switching = pool.submit(bandit.choose, person="ada")
        assert compiling.wait(60)
        assert bandit._store.count() == 1
        assert other.choose().arm
        finished.set()
    assert bandit.reward(switching.result().id, 1) == "accepted"


def test_a_change_does_not_bring_back_a_person_whom_another_process_forgot(
    open_bandit, database, clock
):
    bandit = open_bandit(store=database, wait=60)
    bandit.choose(person="ada")
    clock.now += 120
    bandit.forget("anyone")  # This leaves a snapshot, which has no need of her decision.
    open_bandit(store=database).forget("ada")
    bandit.change_policy("rotation")
    assert sql(database, "SELECT * FROM rotting_people") == []


def test_decisions_that_a_published_policy_inherits_do_not_hold_it_up(open_bandit, clock):
    bandit = open_bandit()
    teach(bandit, clock, 1)
    bandit.change_policy("thompson")
    teach(bandit, clock, 3)
    assert shares(bandit.choose_many(100))["c"] > 0.9
