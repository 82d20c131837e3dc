"""What it costs to name people who do not tire: `fatigue` beside `wear-ucb`, on scenarios.

Usage: python -m benchmarks.named_people [suites | many] [RUNS]

The visitors are simulated, a minute apart, and have no bearing on the rewards.
"""

import sys

import numpy as np

from benchmarks import fault_family as faults
from rotting._kernels.people.context import encode_context
from rotting._kernels.people.record import new_records
from rotting._kernels.people.visit import SEEN, new_visit
from rotting._simulation.audiences.world import Visits
from rotting._simulation.built_in import SUITE, built_in_scenarios
from rotting._simulation.restless import SECOND_SUITE
from rotting._simulation.run import ScenarioRun
from rotting._simulation.views import PersonalView
from rotting.policies import Fatigue, WearUcb
from rotting.policies._learner import Learner

CROWD = 3_000


class NewPeople(ScenarioRun):
    """Every call names a new person."""

    def people(self, generator, count):
        return np.arange(count)

    def contexts(self, generator, count):
        return np.zeros((count, 0, 3))

    def new_view(self, delivery):
        generator, count = np.random.default_rng(self.policy_key % 2**64), self.environment.horizon
        people, unread = self.people(generator, count), np.zeros((0, 0))
        visits = Visits(
            person=people,
            day=np.arange(count) / 1440,
            factor=np.zeros(0),
            keen=np.zeros(0, np.bool_),
            value=unread.astype(np.int64),
            weight=unread,
            context=self.contexts(generator, count),
        )
        records = new_records(people.max() + 1, self.arms)
        return PersonalView(new_visit(self.arms), visits, 1, records, np.zeros((2, SEEN)))


class Crowd(NewPeople):
    """The same people come back, and each call has a context that tells nothing."""

    def people(self, generator, count):
        return generator.integers(CROWD, size=count)

    def contexts(self, generator, count):
        devices = np.array([encode_context({"device": name}) for name in ("phone", "desktop")])
        return devices[generator.integers(2, size=count)]


VISITORS = {"new people": NewPeople, "a crowd": Crowd}


def mean_regret(scenario, policy, kind, runs, seed=0):
    regrets = []
    for number in range(runs):
        run = kind(scenario, seed, number, np.array([scenario.horizon]))
        trace = run.train(Learner(policy, run.arms, run.policy_key))
        regrets.append(run.regret(trace, run.best())[-1])
    return np.mean(regrets)


def suites(runs=40):
    for title, names in (("The suite", SUITE), ("The second suite", SECOND_SUITE)):
        scenarios = [built_in_scenarios()[name] for name in names]
        plain = [mean_regret(each, WearUcb(), ScenarioRun, runs) for each in scenarios]
        for visitors, kind in VISITORS.items():
            ratios = np.divide(
                [mean_regret(each, Fatigue(), kind, runs) for each in scenarios], plain
            )
            mean = np.exp(np.log(ratios).mean())
            print(
                f"{title}, {visitors}: {mean:.2f} times wear-ucb's regret,",
                f"at worst {ratios.max():.2f} on {names[ratios.argmax()]}",
                flush=True,
            )


def many(runs=100, seed=1):
    for case in faults.many_arm_cases():
        for visitors, kind in VISITORS.items():
            kept = faults.kept_the_best(case, Fatigue(), runs=runs, seed=seed, kind=kind)
            print(f"{case.scenario.name}, {visitors}: kept in {kept.mean():.0%}", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case [("suites" | "many") as part, *runs]:
            {"suites": suites, "many": many}[part](*map(int, runs))
        case _:
            sys.exit(__doc__)
