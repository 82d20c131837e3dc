"""A clock that is far ahead or behind for a few calls loses nothing."""

import random
from dataclasses import replace
from datetime import UTC, datetime
from itertools import cycle

import polars as pl
import pytest

from rotting import Cap
from tests.live.driving import DAY, NOON, Clock, count, sql

HOUR = 3600
KEEP_DAYS, CAP_DAYS, PEOPLE = 12, 2, 6


def play(open_bandit, store, seed):
    """Two processes, of which the second is now and then wrong. Returns what they were told."""
    draws, true, other = random.Random(seed), Clock(), Clock()
    options = {"policy": "rotation", "store": store, "keep_days": KEEP_DAYS, "wait": DAY}
    options["caps"] = [Cap(2, days=CAP_DAYS, per="person")]
    # In memory there is one bandit, whose clock is that of whoever calls.
    bandits = [open_bandit(clock=other if not store or n else true, **options) for n in (0, 1)]
    shown, rewarded, answers, error, wrong_calls = [], [], [], 0, 0

    def call(process, person):
        other.now = true.now + error * process
        bandit = bandits[process if store else 0]
        (decision,) = bandit.choose_each([{"person": person}])
        answers.append(decision and decision.arm)
        if decision:
            earlier = [at for at, who, _ in shown if who == person]
            if other.now == true.now:
                assert sum(true.now - at < CAP_DAYS * DAY for at in earlier) < 2
            shown.append((true.now, person, int(decision.id.split("-")[1])))
            if draws.random() < 0.5:
                assert bandit.reward(decision.id, 1) == "accepted"
                rewarded.append(shown[-1])
        bandit.status()
        return decision

    def logged(kind):
        return {
            n for (n,) in sql(store, f"SELECT decision FROM rotting_events WHERE kind = '{kind}'")
        }

    for turn in range(160):
        true.now += draws.uniform(0, 8 * HOUR)
        if turn == 80 and seed % 2:
            true.now += 300 * DAY
        if not wrong_calls and turn < 150 and draws.random() < 0.1:
            error, wrong_calls = draws.choice([-365, -35, 35, 365]) * DAY, draws.randint(1, 3)
        call(process := draws.randrange(2), draws.randrange(PEOPLE))
        if wrong_calls and not (wrong_calls := wrong_calls - process):
            error = 0
            call(0, draws.randrange(PEOPLE))
        for kind, told in (
            [("decide", shown), ("reward", rewarded)] if store and turn % 4 == 0 else ()
        ):
            assert {n for at, _, n in told if true.now - at < KEEP_DAYS * DAY} <= logged(kind)

    error = 0
    call(0, "anyone")
    true.now += CAP_DAYS * DAY + 1
    assert all(call(1, person) for person in range(PEOPLE))
    for _ in range(15):
        true.now += 2 * HOUR
        call(0, f"new at {true.now}")
    if store:
        old = {n for at, _, n in shown if true.now - at > (KEEP_DAYS + 3) * DAY}
        assert old
        assert not old & logged("decide")
    return answers, replace(bandits[0].status(), name="")


@pytest.mark.parametrize("seed", range(4))
def test_a_wrong_clock_loses_nothing_and_passes_no_cap(open_bandit, database, seed):
    assert play(open_bandit, database, seed) == play(open_bandit, None, seed)


def test_one_call_a_year_ahead_clears_no_cap_key_or_window(open_bandit, store, clock):
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=7, per="person")])
    items = [{"person": n, "key": f"monday {n}"} for n in range(40)]
    sent = bandit.choose_each(items)
    clock.now += 365 * DAY
    bandit.choose_each({"person": f"early {n}"} for n in range(100))
    clock.now = NOON + HOUR
    assert bandit.choose_each(items) == sent
    assert bandit.reward(sent[0].id, 1) == "accepted"
    assert bandit.choose_each([{"person": 0}, {"person": "early 0"}]) == [None, None]
    for _ in range(7):
        clock.now += DAY
        bandit.choose()
    assert all(bandit.choose_each([{"person": 0}, {"person": "early 0"}]))


def test_a_bandit_that_was_idle_for_a_year_goes_on_by_itself(open_bandit, database, clock):
    caps = [Cap(1, days=7, per="person")]
    bandit = open_bandit(policy="rotation", store=database, keep_days=30, caps=caps)
    bandit.choose_each({"person": n, "key": str(n)} for n in range(20))
    clock.now += 365 * DAY
    assert bandit.choose(person=0, key="0").id.split("-")[1] == "20"
    for _ in range(12):
        clock.now += HOUR
        bandit.choose()
    assert count(database, "people") == 1
    assert sql(database, "SELECT min(decision) FROM rotting_events WHERE kind = 'decide'") == [
        (20,)
    ]


@pytest.mark.parametrize(
    ("pauses", "late"), [([2], 2), ([7], 7), ([31, 28, 31, 30], 31), ([2, 5], 7)], ids=str
)
def test_a_job_that_runs_seldom_deletes_at_most_one_round_late(
    open_bandit, database, clock, pauses, late
):
    bandit = open_bandit(policy="rotation", store=database, keep_days=30, wait=HOUR)
    for send, pause in zip(range(40), cycle(pauses)):
        clock.now += pause * DAY
        bandit.choose(key=str(send))
        ((oldest,),) = sql(database, "SELECT min(time) FROM rotting_events WHERE kind = 'decide'")
        assert clock.now - oldest <= (30 + late) * DAY + 26 * HOUR


@pytest.mark.parametrize("errors", [(35, 365), (365, 400), (365, 730)], ids=str)
def test_two_wrong_clocks_in_a_row_are_not_taken_for_such_a_job(
    open_bandit, database, clock, errors
):
    bandit = open_bandit(policy="rotation", store=database, keep_days=30, wait=HOUR)
    for days in (-21, -14, -7, 0, *errors):
        clock.now = NOON + (21 + days) * DAY
        bandit.choose()
    assert sql(database, "SELECT count(*) FROM rotting_events WHERE kind = 'decide'") == [(6,)]


def test_a_bandit_that_was_made_by_a_clock_far_ahead_recovers(open_bandit, store, clock):
    clock.now += 365 * DAY
    bandit = open_bandit(policy="rotation", store=store, caps=[Cap(1, days=1, per="person")])
    clock.now = NOON
    for hour in range(30):
        assert bandit.choose_each([{"person": hour}]) != [None]
        clock.now += HOUR
    assert bandit.choose_each([{"person": 0}, {"person": 29}]).index(None) == 1


def test_an_export_has_an_arm_that_a_clock_slightly_ahead_added(
    open_bandit, database, clock, tmp_path
):
    bandit = open_bandit(store=database)
    open_bandit(["d"], store=database, clock=Clock(NOON + 5))
    bandit.choose(eligible=["d"])
    bandit.export(tmp_path / "log.csv", until=datetime.fromtimestamp(NOON + 1, UTC))
    assert pl.read_csv(tmp_path / "log.csv")["arm"].to_list() == ["d"]
