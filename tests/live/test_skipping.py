"""A live bandit that may skip, and that learns from opt-outs."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import rotting
from rotting._live.calls.history import Showing
from rotting._live.state import ledger
from rotting._simulation.lists.mailing_list import MAILING_LISTS, MailingList
from rotting._simulation.lists.paced import PacedSender
from rotting._simulation.lists.rules import Rule, RuleSender
from rotting._simulation.lists.run import ListRun
from tests.live.driving import DAY, NOON, Clock, shares

COSTLY = MailingList(
    people=150, days=12, arms=3, rate=0.3, tiring=0.5, opt_outs=0.01, send_cost=0.15
)


class LiveSender:
    """Each day's calls go to the next of the bandits, which share a store."""

    def __init__(self, clock, *bandits):
        self.clock, self.bandits, self.ids, self.made = clock, bandits, {}, []

    def choose(self, occasions):
        day, persons, quality = occasions
        self.clock.now, bandit = NOON + day * DAY, self.bandits[day % len(self.bandits)]
        self.items = [
            {"person": person, "key": f"{day} {person}", "context": {"quality": each}}
            for person, each in zip(persons.tolist(), quality.tolist(), strict=True)
        ]
        self.latest = bandit.choose_each(self.items)
        self.made += [each and (each.arm, each.probability) for each in self.latest]
        self.ids |= {
            (day, p): each.id for p, each in zip(persons, self.latest, strict=True) if each
        }
        self.clock.now += 3600
        return np.array([int(each.arm) if each else -1 for each in self.latest])

    def respond(self, day, sent_on, persons):
        self.bandits[0].reward_many((self.ids[sent_on, person], 1) for person in persons)

    def opt_out(self, day, persons):
        self.bandits[-1].opt_out_many(persons.tolist())


def played(open_bandit, mailing_list, processes=1, **options):
    clock, arms = Clock(), list(map(str, range(mailing_list.arms)))
    options = {
        "policy": "rotation",
        "may_skip": True,
        "send_cost": mailing_list.send_cost,
    } | options
    bandits = [open_bandit(arms, clock=clock, **options) for _ in range(processes)]
    sender = LiveSender(clock, *bandits)
    return bandits[0], sender, ListRun(mailing_list, 0, 0).play(sender)


def test_a_skip_is_counted_and_logged_and_is_the_same_for_its_key(open_bandit, store, tmp_path):
    bandit, sender, outcome = played(open_bandit, replace(COSTLY, opt_outs=0), store=store)
    bandit.close()
    status, skips = bandit.status(), sender.made.count(None)
    assert 0.2 < skips / len(sender.made) < 0.9
    assert (status.skipped, sum(arm.pulls for arm in status.arms)) == (skips, outcome.messages)
    assert sum(pace.share for pace in status.paces) == pytest.approx(1)
    sender.clock.now += 1.5 * DAY  # By now most have rested, and would be sent to.
    assert bandit.choose_each(sender.items) == sender.latest
    with pytest.raises(rotting.SkippedError, match="send this person nothing") as refusal:
        bandit.choose(**sender.items[sender.latest.index(None)])
    assert (refusal.value.opted_out, bandit.status().skipped) == (False, skips)
    if store:
        path = tmp_path / "log.csv"
        assert bandit.export(path) == outcome.messages
        bandit.export(path, skips=True)
        assert (pl.read_csv(path)["status"] == "skipped").sum() == skips


def test_processes_that_take_turns_skip_as_one_in_memory(open_bandit, database, monkeypatch):
    monkeypatch.setattr(ledger, "CACHED_DECISIONS", 256)
    late = replace(COSTLY, occasion_spread=0.4, days=16, delay=1, people=100)
    alone, in_memory, _ = played(open_bandit, late, holdout=0.2)
    shared, stored, _ = played(open_bandit, late, processes=2, holdout=0.2, store=database)
    assert [bool(each) for each in stored.made] == [bool(each) for each in in_memory.made]
    shared.close()
    assert shared.status() == alone.status()
    assert shared.status().skipped > 100


def test_caps_hold_and_the_holdout_is_never_skipped(open_bandit):
    caps = [rotting.Cap(1, days=1.5, per="person")]
    bandit, _, outcome = played(
        open_bandit, replace(COSTLY, opt_outs=0, stay=1e9), holdout=1, caps=caps
    )
    assert (bandit.status().skipped, outcome.messages) == (0, 150 * 6)


def test_it_earns_as_the_simulator_does_and_more_than_sending_daily(open_bandit):
    sms = replace(MAILING_LISTS["sms"], people=1000, days=50, rate=0.2, send_cost=0.1)
    run, (bandit, _, live) = ListRun(sms, 0, 0), played(open_bandit, sms, holdout=0.0)
    simulated = run.play(PacedSender(rotting.policies.Rotation(), run, 0, may_skip=True))
    assert live.reward == pytest.approx(simulated.reward, rel=0.1)
    assert live.reward > 1.5 * run.play(RuleSender(Rule(), run)).reward
    slowest, *_, fastest = (pace for pace in bandit.status().paces if pace.reward)
    assert fastest.reward > slowest.reward  # The keen get the most.


def test_the_lift_counts_messages_and_opt_outs_for_each_person(open_bandit):
    touchy = replace(COSTLY, people=3000, days=20, stay=1e9, annoyance=1)
    bandit, _, outcome = played(open_bandit, touchy, holdout=0.3)
    lift = bandit.lift()
    assert lift.messages.high < 0 < lift.net_reward.low
    assert lift.opt_outs.high < 0
    for found, total in [(lift.messages, outcome.messages), (lift.opt_outs, outcome.opt_outs)]:
        assert 0.7 * found.policy + 0.3 * found.holdout == pytest.approx(total / 3000, rel=0.05)
    assert str(lift).startswith(f"{lift.net_reward} net reward a person")


BAIT = replace(MAILING_LISTS["clickbait"], people=1500, days=25, arms=3)


def test_clickbait_loses_even_where_nothing_may_be_skipped(open_bandit):
    bandit, sender, _ = played(open_bandit, BAIT, policy=None, may_skip=None)
    assert bandit.status().skipped == 0
    assert shares(list(filter(None, sender.latest))).get("0", 0) < 0.1


def test_a_history_teaches_what_drives_people_away(open_bandit):
    draws, rows, present = np.random.default_rng(0), [], set(range(1500))
    for day in range(-12, 0):
        for person in sorted(present):
            is_bait = (arm := "abc"[draws.integers(3)]) == "a"
            clicks, leaves = draws.random(2) < ((0.2, 0.05) if is_bait else (0.1, 0.003))
            rows.append(
                Showing(NOON + day * DAY, str(person), arm, float(clicks), opted_out=leaves)
            )
            present -= {person} if leaves else set()
    chosen = []
    for history in (rows, [row._replace(opted_out=False) for row in rows]):
        (bandit := open_bandit(policy=None))._store.learn("default", history)
        chosen.append(shares(bandit.choose_each({"person": person} for person in present)))
    assert chosen[0].get("a", 0) < 0.1 < 0.6 < chosen[1]["a"]
