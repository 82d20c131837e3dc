"""The rules that senders use today, and the best of them for a list, found afterwards."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from rotting._curves import Ints
from rotting._kernels.tally import NO_ARM
from rotting._simulation.lists.run import ListRun, Occasions, Outcome

_NEVER = 10**9
_GAPS = range(1, 11)
_IGNORED = (8, 12, 18, 27, 40)
_LONGER_GAPS = (3, 7, 14, 30, 90)
_SHARES_OF_OCCASIONS = (0.8, 0.65, 0.5, 0.4, 0.3, 0.2, 0.1)


@dataclass(frozen=True)
class Rule:
    """It rotates the arms."""

    gap: int = 1  # The fewest days between messages.
    ignored: int = _NEVER  # After so many messages without a response,
    longer_gap: int = 1  # the gap is this.
    occasions: float = 1.0  # It uses only this share of occasions, the best.

    def __str__(self) -> str:
        words = "every day" if self.gap == 1 else f"every {self.gap} days"
        if self.occasions < 1:
            words = f"the best {self.occasions:.0%} of occasions, at most {words}"
        if self.ignored < _NEVER:
            words += f", and every {self.longer_gap} after {self.ignored} ignored"
        return words


class RuleSender:
    def __init__(self, rule: Rule, run: ListRun) -> None:
        self._rule, self._arms = rule, run.mailing_list.arms
        self._sent_on = np.full(run.people, -_NEVER)
        self._ignored, self._next_arm = np.zeros(run.people, int), np.arange(run.people)
        spread, self._least_quality = run.mailing_list.occasion_spread, 0.0
        if rule.occasions < 1:
            self._least_quality = np.exp(
                NormalDist(-(spread**2) / 2, spread).inv_cdf(1 - rule.occasions)
            )

    def choose(self, occasions: Occasions) -> Ints:
        (day, persons, quality), rule = occasions, self._rule
        gap = np.where(self._ignored[persons] >= rule.ignored, rule.longer_gap, rule.gap)
        is_sent = (day - self._sent_on[persons] >= gap) & (quality >= self._least_quality)
        sent = persons[is_sent]
        self._sent_on[sent] = day
        self._ignored[sent] += 1
        self._next_arm[sent] += 1
        return np.where(is_sent, self._next_arm[persons] % self._arms, NO_ARM)

    def respond(self, day: int, sent_on: int, persons: Ints) -> None:
        self._ignored[persons] = 0

    def opt_out(self, day: int, persons: Ints) -> None:
        pass


def best_rule(run: ListRun) -> tuple[Rule, Outcome]:
    """Each part of the rule is varied in turn, until none gains."""
    outcomes: dict[Rule, Outcome] = {}
    best, before = Rule(), None
    while best != before:
        before = best
        for rule in _neighbours(best, bool(run.mailing_list.occasion_spread)):
            if rule not in outcomes:
                outcomes[rule] = run.play(RuleSender(rule, run))
        best = max(outcomes, key=lambda rule: outcomes[rule].reward)
    return best, outcomes[best]


def _neighbours(rule: Rule, has_occasions: bool) -> Iterator[Rule]:
    yield from (
        replace(rule, gap=gap)
        for gap in _GAPS
        if gap == 1 or gap < rule.longer_gap or rule.ignored == _NEVER
    )
    for ignored in _IGNORED:
        longer = (gap for gap in _LONGER_GAPS if gap > rule.gap)
        yield from (replace(rule, ignored=ignored, longer_gap=gap) for gap in longer)
    for share in _SHARES_OF_OCCASIONS if has_occasions else ():
        yield from (replace(rule, occasions=share, gap=gap) for gap in {1, 2, rule.gap})
