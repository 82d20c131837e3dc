"""Rewards that are not clicks: refunds, wild first rewards, costs, and rewards far from 0.

Usage: python -m benchmarks.reward_family [RUNS]

Visitors are simulated, and are of two kinds, which the context tells. A run counts as kept if each
kind got its best arm in most of the last quarter of its visits.
"""

import sys
from typing import NamedTuple

import numpy as np

from benchmarks.wear_families import log_uniform
from rotting._kernels.compiling import compiled
from rotting._kernels.people.context import encode_context
from rotting._kernels.people.visit import SEEN_PULLS, SEEN_TIME, set_context
from rotting._kernels.steps import count_pull, learn, refresh_all
from rotting._kernels.tally import DECIDED
from rotting.policies import Fatigue
from rotting.policies._learner import Learner

VISITS = 20_000
CLICKS = np.array([[0.05, 0.1, 0.2]] * 2)


class Case(NamedTuple):
    """The tables are by kind of visitor and arm."""

    clicks: np.ndarray = CLICKS
    complaints: np.ndarray | float = 0.0
    cost: float = 5.0  # Of a complaint, in clicks.
    noise: float = 0.0
    scale: float = 1.0
    offset: float = 0.0
    first: tuple[int, float] | None = None  # An arm, and its first reward.


CRITICS = Case(np.array([[0.05, 0.1, 0.2], [0.05, 0.1, 0.05]]), np.array([[0, 0, 0], [0, 0, 0.2]]))
CASES = {
    "a first refund of 1,000": Case(first=(2, -1000.0)),
    "a first reward of 1e9": Case(first=(0, 1e9)),
    "a first reward of 1e-20": Case(first=(0, 1e-20)),
    "fans and critics": CRITICS,
    "1,000 added": Case(offset=1000.0),
}


def random_case(number: int) -> Case:
    """Any mix of those, at any scale. Each kind's best arm leads by 0.05 clicks or more."""
    generator = np.random.default_rng([22, number])
    arms, cost = generator.integers(2, 7), log_uniform(generator, 1, 20)
    while True:
        clicks = generator.uniform(0.02, 0.4, (2, arms))
        complaints = generator.uniform(0, 0.6 / cost, (2, arms)) * (
            generator.random((2, arms)) < 0.3
        )
        means = np.sort(clicks - cost * complaints)
        if (means[:, -1] - means[:, -2]).min() >= 0.05:
            break
    noise, offset, wild = generator.choice([-1, 0, 1], 3, p=[0.25, 0.5, 0.25])
    scale = log_uniform(generator, 1e-4, 1e4)
    return Case(
        clicks,
        complaints,
        cost,
        noise=abs(noise) * log_uniform(generator, 0.01, 0.5),
        scale=scale,
        offset=offset * scale * log_uniform(generator, 0.1, 1e5),
        first=(generator.integers(arms), wild * log_uniform(generator, 1e-20, 1e12))
        if wild
        else None,
    )


def _play(state, tally, visit, contexts, rewards, first, shown):
    refresh_all(state, tally)
    for now in range(tally.totals[DECIDED], len(shown)):
        set_context(visit, contexts[now % 2])
        visit.seen[SEEN_TIME] = 60.0 * now
        arm = shown[now] = state.select(tally, visit)
        is_first = tally.pulls[arm] == 0 and not np.isnan(first[arm])
        visit.seen[SEEN_PULLS] = tally.pulls[arm]
        count_pull(tally, arm)
        learn(state, tally, arm, first[arm] if is_first else rewards[now, arm], visit)
        if state.needs_room(tally, arm):
            return False
    return True


def best_share(case: Case, seed: int, policy: Fatigue | None = None) -> float:
    """The best arm's share of the last quarter, for the kind of visitor that got it less."""
    generator, arms = np.random.default_rng(seed), case.clicks.shape[1]
    clicked, complained = generator.random((2, VISITS // 2, 2, arms))
    rewards = (clicked < case.clicks) - case.cost * (complained < case.complaints)
    rewards += case.noise * generator.standard_normal(rewards.shape)
    rewards = (case.offset + case.scale * rewards).reshape(VISITS, arms)
    first, shown = np.full(arms, np.nan), np.zeros(VISITS, np.int64)
    if case.first:
        first[case.first[0]] = case.first[1]
    contexts = np.array([encode_context({"kind": kind}) for kind in ("fan", "critic")])
    learner = Learner(policy or Fatigue(), arms, seed)
    play = compiled(_play, type(learner.state))
    while not play(learner.state, learner.tally, learner.visit, contexts, rewards, first, shown):
        learner.make_room()
    best = (case.clicks - case.cost * case.complaints).argmax(axis=1)
    return (shown[-VISITS // 4 :].reshape(-1, 2) == best).mean(axis=0).min()


def main(runs: int = 100) -> None:
    families = {name: [case] * runs for name, case in CASES.items()}
    families["random cases"] = [random_case(number) for number in range(runs)]
    for name, cases in families.items():
        shares = np.array([best_share(case, seed) for seed, case in enumerate(cases)])
        kept = f"kept in {(shares > 0.5).sum()} of {runs}"
        print(f"{name}: {kept}, median share {np.median(shares):.2f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
