"""Senders compared on one mailing list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from rotting._errors import InputError, check_whole
from rotting._kernels.draws import keys
from rotting._simulation.lists.mailing_list import MailingList
from rotting._simulation.lists.paced import PacedSender
from rotting._simulation.lists.rules import Rule, RuleSender, best_rule
from rotting._simulation.lists.run import ListRun, Outcome
from rotting.policies._catalogue import as_policy

_MOST_RUNS = 1000


@dataclass(frozen=True)
class ListComparison:
    mailing_list: MailingList
    seed: int
    outcomes: dict[str, list[Outcome]]  # By sender, and then by run.


def compare_senders(
    mailing_list: MailingList,
    named: Mapping[str, object],
    *,
    runs: int,
    seed: int,
    progress: Callable[[int, int], None],
) -> ListComparison:
    """Each policy with and without `may_skip`, and fixed rules. One is tuned on the first run."""
    runs, seed = (
        check_whole("runs", runs, at_least=1, at_most=_MOST_RUNS),
        check_whole("seed", seed),
    )
    policies = {name: as_policy(spec) for name, spec in named.items() if isinstance(spec, str)}
    for name in named:
        if name not in policies or not policies[name]._reads_visits:
            raise InputError(
                f"{name} is not a built-in policy that follows each person, which a mailing list "
                "needs. Use fatigue, recency or rotation."
            )
    outcomes: dict[str, list[Outcome]] = {}
    rules = {Rule(): "", Rule(gap=2): ""}
    for number in range(runs):
        run, key = ListRun(mailing_list, seed, number), int(keys(seed, number, 1)[0])
        if number == 0:
            rules[best_rule(run)[0]] = " (the best rule)"
        for name, policy in policies.items():
            for may_skip in (True, False):
                outcome = run.play(PacedSender(policy, run, key, may_skip=may_skip))
                outcomes.setdefault(name + " with may_skip" * may_skip, []).append(outcome)
        for rule, note in rules.items():
            outcomes.setdefault(f"{rule}{note}", []).append(run.play(RuleSender(rule, run)))
        progress(number + 1, runs)
    return ListComparison(mailing_list, seed, outcomes)
