"""Whether what `fatigue` and `rotting fatigue` say of wear is true, and a start from history.

Usage: python -m benchmarks.fatigue_findings [policy | logs | slates | history | scale]...
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import rotting
from benchmarks.audience_family import SEVEN
from benchmarks.audience_logs import FIRST_DAY, THOMPSON, LoggedRun
from rotting._logs import read_log
from rotting._logs.analysis.findings import analyse
from rotting._simulation.audiences.shapes import wear_at
from rotting._simulation.audiences.yardstick import Yardstick
from rotting._simulation.loop import play_out
from rotting._simulation.simulator import as_scenario
from rotting.policies import Fatigue, Rotation
from rotting.policies._learner import Learner

SEEDS = range(4000, 4100)
NOBODY_TIRES = ("no-fatigue", "strangers")


def learned(audience, seed):
    run = LoggedRun(audience, seed)
    learner = Learner(Fatigue(), run.arms, run.policy_key)
    run.train(learner)
    return run, [Fatigue()._personal_wear(learner.state, arm) for arm in range(run.arms)]


def true_recovery(arms, arm):
    """The days until half of the deepest loss from three showings is gone."""
    days = np.linspace(0, 200, 2001)
    doses = 3 * np.exp(-np.outer(days, arms.fading[arm])) @ arms.parts
    loss = 1 - np.array([wear_at(arms.wear[arm], dose) for dose in doses])
    return days[loss > loss.max() / 2].max()


def policy():
    regulars = replace(as_scenario("loyal"), wear="none", name="loyal without wear")
    for audience in (*map(as_scenario, NOBODY_TIRES), regulars):
        runs = [learned(audience, seed)[1] for seed in SEEDS[:14]]
        alarms = sum(any(wear and wear.tiring for wear in wears) for wears in runs)
        print(f"{audience.name}: some arm is called tiring in {alarms} of {len(runs)} runs")
    for name in SEVEN:
        covered, found = {1: [], 3: [], 10: [], "recovery": []}, []
        for seed in SEEDS[:20]:  # A run's arms share most of their error.
            run, wears = learned(name, seed)
            for arm, wear in enumerate(wears):
                found.append(wear.tiring)
                for showings, (_, low, high) in wear.loss.items():
                    truth = 1 - wear_at(run.true_arms.wear[arm], showings)
                    covered[showings].append(low <= truth <= high)
                if (days := wear.recovery_days) and name not in NOBODY_TIRES:
                    covered["recovery"].append(
                        days.low <= true_recovery(run.true_arms, arm) <= days.high
                    )
        shares = ", ".join(f"{key}: {np.mean(hits):.0%}" for key, hits in covered.items() if hits)
        print(f"{name}: tiring {np.mean(found):.0%}; covered after {shares}", flush=True)


def logs():
    for name in SEVEN:
        for rule in ("rotation", THOMPSON):
            found = []
            for seed in SEEDS[:2]:
                run = LoggedRun(name, seed)
                log, earned = run.log(rule)
                findings, truth = analyse(read_log(log)), run.best().earned[-1] / earned - 1
                days = findings.recovery_days
                rest = ", recovery {:.0f} ({:.0f} to {:.0f})".format(*days) if days else ""
                best = findings.gains and findings.gains.best
                gain = f"gain {best.value:.0%} of a true {truth:.0%}" if best else "no estimate"
                found.append(f"{findings.verdict}, {gain}{rest}")
            print(f"{name}, {rule}: {'; '.join(found)}", flush=True)


def slates():
    feed = as_scenario("feed")
    audience = replace(feed, places=(1, 0.6, 0.4))
    result = rotting.simulate(audience, "fatigue", runs=2, seed=SEEDS[0], workers=1)
    print(f"Slates of three on feed: {result.share_of_gain('fatigue'):.2f} of the gain")


class Handover:
    """Shows a history again, and then hands over to a live bandit that has learned from it."""

    history = None

    def start(self, setup):
        self.past, self.now = iter(self.history["arm"].cast(int)), self.history["time"][-1]
        arms = map(str, range(setup.arms))
        self.bandit = rotting.Bandit(arms, policy="fatigue", seed=0, clock=lambda: self.now)
        self.bandit.learn_from(self.history)

    def select(self, visit):
        self.decision = None
        if (arm := next(self.past, None)) is not None:
            return arm
        self.now = FIRST_DAY + 86_400 * visit.day
        eligible = map(str, visit.eligible)
        self.decision = self.bandit.choose(
            person=visit.person, context=visit.context, eligible=eligible
        )
        return int(self.decision.arm)

    def update(self, arm, reward, visit):
        if self.decision:
            self.bandit.reward(self.decision.id, reward)


class WithTwoEnds(LoggedRun):
    """Plays four weeks, and says what an even split and the oracle would earn in the fifth."""

    def new_world(self):
        self.world = super().new_world()
        return self.world

    def ends_after(self, policy):
        ends, rounds = [], self.rounds
        self.rounds = rounds[:1]
        for knows_means in (False, True):
            learner = Learner(policy, self.arms, self.policy_key)
            before = self.train(learner).earned[-1]
            play_out((Yardstick(self.world, knows_means), learner.tally), self.world, rounds[1:])
            ends.append(self.world.earned.sum() - before)
        self.rounds = rounds
        return ends


def history():
    """Each share is of the fifth week, among people as the first four weeks left them."""
    feed, found = as_scenario("feed"), []
    for seed in SEEDS[:2]:
        run = WithTwoEnds(feed._with_horizon(feed.horizon * 35 // 42), seed)
        Handover.history = run.log("rotation")[0].filter(run.visits.day < 28)
        run.rounds = np.array([len(Handover.history), run.audience.horizon])
        for first, whole in [(Fatigue(), Fatigue()), (Rotation(), Handover())]:
            even, best = run.ends_after(first)
            found.append((np.diff(run.play(whole).earned)[0] - even) / (best - even))
    trained, taught = np.reshape(found, (-1, 2)).mean(axis=0)
    print(f"The fifth week of feed: {taught:.2f} after learn_from, and {trained:.2f} if trained")


def scale():
    log, seconds = LoggedRun("feed", SEEDS[0]).log("rotation")[0].head(250_000), {}
    with tempfile.TemporaryDirectory() as folder:
        for copies in (1, 4, 40):
            people = (pl.col("person") + 10**6 * copy for copy in range(copies))
            pl.concat(map(log.with_columns, people)).write_csv(path := Path(folder, "log.csv"))
            started = time.process_time()
            analyse(read_log(path))
            seconds[copies] = time.process_time() - started
    print(f"A million rows: {seconds[4]:.0f} s. Ten million: {seconds[40] / seconds[4]:.1f} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (policy, logs, slates, history, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()
