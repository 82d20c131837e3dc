"""The holdout and the lift. benchmarks/live_lift.py measures the interval at length."""

import math

import numpy as np
import polars as pl
import pytest

import rotting
from rotting._live.state import holdout
from tests.live.driving import DAY, arms_of

pytestmark = pytest.mark.filterwarnings("ignore:.*does not learn from person")


def held_out(bandit, people):
    before, found = bandit.status().held_out, set()
    for person in people:
        bandit.choose(person=person)
        if bandit.status().held_out > before + len(found):
            found.add(person)
    return found


def test_the_holdout_is_a_fixed_share_that_gets_rotation(open_bandit, clock):
    bandit = open_bandit(policy="thompson", holdout=0.2, min_share=0.1)
    few = held_out(bandit, range(1000))
    assert len(few) == pytest.approx(200, abs=40)
    assert held_out(bandit, range(1000)) == few
    assert few < held_out(open_bandit(holdout=0.4), range(1000))
    assert len(few & held_out(open_bandit(holdout=0.2, seed=1), range(1000))) < 70
    clock.now += 60
    for person in few:
        assert sorted(arms_of(bandit.choose_many(3, person=person))) == ["a", "b", "c"]


def test_the_lift_is_what_the_log_shows(open_bandit, database, clock, tmp_path):
    bandit = open_bandit(policy="thompson", store=database, holdout=0.25, default_reward=0.5)
    draws = np.random.default_rng(0)
    assert bandit.lift().too_early
    for _ in range(4):
        made = bandit.choose_each([{"person": person} for person in range(500)] + [{}])
        bandit.cancel_many(decision.id for decision in made[:30])
        bandit.reward_many(
            (d.id, 1 + 2 * (d.arm == "a")) for d in made[30:] if draws.random() < 0.5
        )
        clock.now += DAY
    bandit.export(tmp_path / "log.parquet")
    log = pl.read_parquet(tmp_path / "log.parquet").drop_nulls("person")
    treated, held = (log.filter(holdout=flag)["reward"] for flag in (False, True))
    bandit.prune(before="2100-01-01")
    bandit.close()
    lift = bandit.lift()
    assert (lift.decisions, lift.held_out, lift.too_early) == (len(log), len(held), False)
    assert lift.value == pytest.approx(treated.mean() / held.mean() - 1)
    # Those whose decisions were all cancelled are in their group, but not in the log.
    persons = len(held_out(open_bandit(holdout=0.25), range(500)))
    each = treated.sum() / (500 - persons), held.sum() / persons
    assert lift.per_person.value == pytest.approx(each[0] / each[1] - 1)
    assert 0 < lift.low < lift.value < lift.high
    assert lift.difference.value == pytest.approx(treated.mean() - held.mean())
    assert (lift.net_reward.policy, lift.net_reward.holdout) == pytest.approx(each)


def test_a_holdout_that_loses_money_gives_a_difference(open_bandit):
    bandit = open_bandit(holdout=0.25, send_cost=0.5)
    made = bandit.choose_each({"person": person} for person in range(500))
    held = held_out(open_bandit(holdout=0.25), range(500))
    bandit.reward_many((each.id, -1 if n in held else 2) for n, each in enumerate(made))
    lift = bandit.lift()
    assert (lift.too_early, math.isnan(lift.value)) == (False, True)
    assert (lift.difference.value, lift.net_reward.holdout) == pytest.approx((3, -1.5))
    assert str(lift).startswith("+3 (+3 to +3) net reward a person")


def test_a_share_that_changes_with_the_season_makes_no_lift(open_bandit, tmp_path):
    for share, reward in [(0.5, 1), (0.1, 10)]:
        bandit = open_bandit(store=tmp_path / "bandits.db", holdout=share)
        made = bandit.choose_each([{"person": person} for person in range(5000)])
        bandit.reward_many((decision.id, reward) for decision in made)
    assert bandit.lift().low < 0 < bandit.lift().high < 0.2


def test_without_a_holdout_there_is_no_lift(open_bandit):
    with pytest.raises(rotting.InputError, match=r"holdout=0\.05"):
        open_bandit().lift()


@pytest.mark.parametrize("revenue", [False, True], ids=["clicks", "revenue"])
def test_with_no_difference_daily_looks_rarely_find_one(revenue):
    """Persons differ widely and come back, which an interval by decisions would not allow for."""
    draws, people, alarms, informed = np.random.default_rng(0), 2000, 0, 0
    for _ in range(100):
        held = draws.random(people) < 0.2
        rows = 2 * draws.integers(holdout.BUCKETS, size=people) + held
        weights, keenness = np.where(held, 1 / 0.2, 1 / 0.8), draws.lognormal(-3, 1, people)
        sums, alarmed = holdout.new_sums(), False
        sums[:, holdout.PERSONS] = np.bincount(rows, weights, len(sums))
        for _ in range(60):
            rewards = (draws.random(people) < keenness) * draws.lognormal(0, 0.8 * revenue, people)
            for column, amounts in [(holdout.REWARD, rewards), (holdout.DECISIONS, 1)]:
                sums[:, column] += np.bincount(rows, amounts * weights, len(sums))
            sums[:, holdout.UNWEIGHTED] += np.bincount(rows, minlength=len(sums))
            lift = holdout.lift(sums, 0)
            alarmed |= not lift.low <= 0 <= lift.high
        alarms += alarmed
        informed += math.isfinite(lift.high) and lift.high - lift.low < 0.8
    assert alarms <= 5
    assert informed > 90


def test_rare_orders_among_clicks_raise_few_false_alarms():
    """For weeks the holdout has many clicks and no order, and so looks steadier than it is."""
    draws, people, alarms = np.random.default_rng(0), 1000, 0
    for _ in range(60):
        sums, alarmed = holdout.new_sums(), False
        for _ in range(60):
            held = draws.random(people) < 0.05
            rows = holdout.row_of(draws.integers(holdout.BUCKETS, size=people), held)
            weights = np.where(held, 1 / 0.05, 1 / 0.95)
            rewards = (draws.random(people) < 0.05) + 100 * (draws.random(people) < 0.001)
            amounts = np.c_[rewards * weights, weights, weights, np.ones(people), np.zeros(people)]
            np.add.at(sums, rows, amounts)
            lift = holdout.lift(sums, 0)
            alarmed |= not lift.low <= 0 <= lift.high
        alarms += alarmed
    assert alarms <= 3
