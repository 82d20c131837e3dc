"""A live bandit with no settings, on simulated audiences whose rewards come late.

Usage: python -m benchmarks.late_rewards [RUNS] [FIRST SEED] [CASE]...

The rival is the same policy, made to learn each decision only at the end of its window, with the
`wait` that did best on these very runs. Only rewards above 0 are reported. Each arm has its own
median delay, drawn evenly on a log scale, and delays are log-normal about it.
"""

import heapq
import sys
from dataclasses import dataclass, replace

import numpy as np

import rotting
from rotting.policies import Fatigue, WearUcb

MINUTE, HOUR, DAY = 60, 3600, 86_400
START = 1_767_571_200
DELAY_SPREAD = 1.0


@dataclass(frozen=True, kw_only=True)
class PatientFatigue(Fatigue):
    _learns_early = False


@dataclass(frozen=True, kw_only=True)
class PatientWearUcb(WearUcb):
    _learns_early = False


class Live:
    """A `Bandit` as a custom policy, which holds each reward back until its time."""

    def __init__(self, medians, names_people, **settings):
        self.medians, self.names_people, self.settings = medians, names_people, settings

    def start(self, setup):
        self.now, self.coming, self.draws = START, [], setup.rng
        self.delays = np.exp(self.draws.uniform(*np.log(self.medians), setup.arms))
        arms = list(map(str, range(setup.arms)))
        self.bandit = rotting.Bandit(arms, seed=0, clock=lambda: self.now, **self.settings)

    def select(self, visit):
        now = START + DAY * visit.day
        while self.coming and self.coming[0][0] <= now:
            self.now, id, reward = heapq.heappop(self.coming)
            self.bandit.reward(id, reward)
        self.now = now
        who = {"person": visit.person, "context": visit.context} if self.names_people else {}
        is_limited = len(visit.eligible) < len(self.delays)
        eligible = list(map(str, visit.eligible)) if is_limited else None
        self.decision = self.bandit.choose(eligible=eligible, **who)
        return int(self.decision.arm)

    def update(self, arm, reward, visit):
        if reward:
            delay = self.delays[arm] * self.draws.lognormal(0, DELAY_SPREAD)
            heapq.heappush(self.coming, (self.now + delay, self.decision.id, reward))


PUSH = rotting.Audience(
    6, people=2000, days=30, rate=0.08, arm_spread=0.3, wear="hyperbolic", strength=0.2
)
FEED = rotting.Audience(
    8,
    people=5000,
    days=28,
    visits=60_000,
    rate=0.06,
    wear="power",
    strength=0.4,
    half_life=10,
    context={"device": {"values": 3, "spread": 0.3, "per": "person"}},
)
SHOP = replace(PUSH, visits=60_000, people=4000, sale_spread=0.8, half_life=(2, 10))
BANNER = rotting.Audience(
    6, people=50_000, days=28, visits=100_000, rate=0.06, arm_spread=0.4, audience_wear=True
)
SECONDS, SLOW = (2, 20), (5 * MINUTE, DAY)
SHORT_WAITS, LONG_WAITS = (60, 600), (6 * HOUR, DAY, 3 * DAY, 7 * DAY)
# The audience, the range of the arms' median delays, whether calls name people, and the waits.
CASES = {
    "push": (PUSH, SLOW, True, LONG_WAITS),
    "feed": (FEED, SLOW, True, LONG_WAITS),
    "shop": (SHOP, (HOUR, 2 * DAY), True, LONG_WAITS),
    "banner": (BANNER, SLOW, False, LONG_WAITS),
    "quick-feed": (FEED, SECONDS, True, SHORT_WAITS),
    "quick-banner": (BANNER, SECONDS, False, SHORT_WAITS),
    "hour-of-banner": (replace(BANNER, days=1 / 24), SECONDS, False, (20, *SHORT_WAITS)),
}


def measure(name, runs, seed):
    audience, medians, names_people, waits = CASES[name]
    patient = PatientFatigue() if names_people else PatientWearUcb()
    rivals = {wait: Live(medians, names_people, policy=patient, wait=wait) for wait in waits}
    policies = {"defaults": Live(medians, names_people)} | rivals
    result = rotting.simulate(audience, policies, runs=runs, seed=seed, workers=1)
    ours = result.share_of_gain("defaults")
    best, wait = max((result.share_of_gain(str(wait)), wait) for wait in waits)
    target = "at least 0.9 of it" if waits == LONG_WAITS else "at most 0.02 under it"
    print(
        f"{name:15} {ours:.3f} of the gain, and {best:.3f} with wait={wait}: "
        f"{ours / best:.2f} of it, or {ours - best:+.3f} (target: {target})",
        flush=True,
    )


if __name__ == "__main__":
    runs, seed = (int(each) for each in [*sys.argv[1:3], *["8", "0"][len(sys.argv) - 1 :]])
    for case in sys.argv[3:] or CASES:
        measure(case, runs, seed)
