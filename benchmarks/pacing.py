"""`may_skip` on simulated mailing lists, over the best rule tuned afterwards on the same run.

Usage: python -m benchmarks.pacing lists [RUNS]          the built-in lists
       python -m benchmarks.pacing family [LISTS] [SEED] random ones
       python -m benchmarks.pacing constants [LISTS]     each constant halved and doubled
       python -m benchmarks.pacing clickbait [RUNS]      a year beside a random split
       python -m benchmarks.pacing lift                  how often its intervals cover the truth

The constants were set on the built-in lists with seed 100, and on the family of seed 1000. The
family of seed 0 was seen before the last change.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import product
from statistics import geometric_mean

import numpy as np

from rotting._live.state import holdout
from rotting._simulation.lists.mailing_list import MAILING_LISTS, MailingList
from rotting._simulation.lists.paced import PacedSender
from rotting._simulation.lists.rules import Rule, RuleSender, best_rule
from rotting._simulation.lists.run import ListRun
from rotting.policies import Fatigue
from rotting.policies._pacing.constants import Constants

TUNING_SEED = 1000
CAREFREE = MailingList(name="carefree", rate=0.05, people=2000, days=200)


def random_list(seed, number):
    """People who differ from what the model assumes in each way that the simulator has."""
    draws = np.random.default_rng([seed, number])

    def between(low, high):
        return float(np.exp(draws.uniform(np.log(low), np.log(high))))

    def sometimes(value, otherwise=0):
        return value if draws.random() < 0.4 else otherwise

    rate = between(0.02, 0.15)
    return MailingList(
        name=f"random {number}",
        people=int(draws.integers(2000, 5000)),
        rate=rate,
        tiring=between(0.03, 0.4),
        opt_outs=between(0.0003, 0.003),
        annoyance=between(0.05, 1),
        power=draws.uniform(1, 2),
        half_life=between(1.5, 7),
        stay=between(100, 400),
        keenness_spread=draws.uniform(0.4, 1.2),
        loyalty=sometimes(draws.uniform(0.2, 0.8)),
        occasion_spread=sometimes(draws.uniform(0.2, 0.7)),
        novelty=sometimes(draws.uniform(0.5, 2)),
        swing=sometimes(draws.uniform(0.1, 0.3)),
        delay=sometimes(int(draws.integers(1, 4))),
        send_cost=sometimes(rate * draws.uniform(0.05, 0.45)),
    )


def paced(run, constants=Constants()):  # noqa: B008
    return run.play(PacedSender(Fatigue(), run, 0, may_skip=True, constants=constants))


def measure(runs):
    ratios = []
    for run in runs:
        (rule, best), ours = best_rule(run), paced(run)
        ratios.append(ours.reward / best.reward)
        print(
            f"{run.mailing_list.name:10} {ratios[-1]:.3f} of the best rule ({rule}). "
            f"It skips {ours.skipped[30:].mean():.0%}.",
            flush=True,
        )
    print(
        f"At worst {min(ratios):.3f} (target: 0.97), and {geometric_mean(ratios):.3f} as a "
        "geometric mean (target: 1.02)"
    )


def lists(runs=3):
    measure(ListRun(each, 0, run) for each in MAILING_LISTS.values() for run in range(runs))
    skipped = paced(ListRun(CAREFREE, 0, 0)).skipped[30:].mean()
    print(f"Where nobody tires or leaves, it skips {skipped:.1%} (target: at most 3%)")


def family(count=16, seed=1):
    measure(ListRun(random_list(seed, number), seed, number) for number in range(count))


def constants(count=8):
    runs = [ListRun(random_list(TUNING_SEED, n), TUNING_SEED, n) for n in range(count)]
    usual = [paced(run).reward for run in runs]
    for name, value in Constants()._asdict().items():
        for factor in (0.5, 2):
            other = Constants(**{name: factor * value})
            ratios = [paced(run, other).reward / at for run, at in zip(runs, usual, strict=True)]
            print(f"{name} × {factor}: {geometric_mean(ratios):.3f}", flush=True)


class RandomSplit(RuleSender):
    def choose(self, occasions):
        return np.random.default_rng(occasions.day).integers(self._arms, size=len(occasions.person))


def clickbait(runs=3):
    for number in range(runs):
        run = ListRun(replace(MAILING_LISTS["clickbait"], days=365), 0, number)
        senders = {
            "a random split": RandomSplit(Rule(), run),
            "fatigue": PacedSender(Fatigue(), run, 0, may_skip=False),
            "fatigue with may_skip": PacedSender(Fatigue(), run, 0, may_skip=True),
        }
        for name, sender in senders.items():
            outcome = run.play(sender)
            print(f"{name:22} {outcome.reward:7,.0f} rewards, {outcome.subscribers:,} subscribers")


class Counted:
    """A sender, with each person's totals in the columns of the lift's sums."""

    def __init__(self, sender, run):
        self.sender, self.totals = sender, np.zeros((run.people, holdout.new_sums().shape[1]))
        run.play(self)

    def choose(self, occasions):
        arms = self.sender.choose(occasions)
        self.totals[occasions.person, holdout.PERSONS] = 1
        self.totals[occasions.person, holdout.DECISIONS] += arms >= 0
        return arms

    def respond(self, day, sent_on, persons):
        self.sender.respond(day, sent_on, persons)
        self.totals[persons, holdout.REWARD] += 1

    def opt_out(self, day, persons):
        self.sender.opt_out(day, persons)
        self.totals[persons, holdout.OPT_OUTS] += 1


def lift(splits=300, share=0.05):
    """Each list is played whole by both senders. Its people are then split many times."""
    draws = np.random.default_rng(0)
    for mailing_list, days in product(MAILING_LISTS.values(), (14, 120)):
        run, cost = ListRun(replace(mailing_list, days=days), 0, 0), mailing_list.send_cost
        ours = Counted(PacedSender(Fatigue(), run, 0, may_skip=True), run).totals
        daily = Counted(RuleSender(Rule(), run), run).totals
        true = ours.sum(0) / ours[:, holdout.PERSONS].sum()
        true -= daily.sum(0) / daily[:, holdout.PERSONS].sum()
        truths = {
            "net_reward": true[holdout.REWARD] - cost * true[holdout.DECISIONS],
            "messages": true[holdout.DECISIONS],
            "opt_outs": true[holdout.OPT_OUTS],
        }
        covered = Counter()
        for _ in range(splits):
            is_held, sums = draws.random(run.people) < share, holdout.new_sums()
            totals = np.where(is_held[:, None], daily / share, ours / (1 - share))
            totals[:, holdout.UNWEIGHTED] = np.where(is_held, daily.T, ours.T)[holdout.DECISIONS]
            buckets = draws.integers(holdout.BUCKETS, size=run.people)
            np.add.at(sums, holdout.row_of(buckets, is_held), totals)
            found = holdout.lift(sums, cost)
            for name, truth in truths.items():
                covered[name] += getattr(found, name).low <= truth <= getattr(found, name).high
        shares = ", ".join(f"{name} {count / splits:.1%}" for name, count in covered.items())
        print(f"{mailing_list.name:10} {days:3} days: {shares} (target: 95%)", flush=True)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (lists, family, constants, clickbait, lift)}
    tasks[sys.argv[1]](*map(int, sys.argv[2:]))
