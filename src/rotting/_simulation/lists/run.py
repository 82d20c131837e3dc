"""One run of a mailing list, a day at a time. Every sender meets the same people and luck."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.tally import NO_ARM
from rotting._simulation.lists.mailing_list import MailingList

_DAYS_OF_NOVELTY = 7.0


class Occasions(NamedTuple):
    """One day's, for each subscriber."""

    day: int
    person: Ints
    quality: Floats


class Sender(Protocol):
    def choose(self, occasions: Occasions) -> Ints:
        """An arm for each, or NO_ARM."""

    def respond(self, day: int, sent_on: int, persons: Ints) -> None:
        """On `day`, these people respond to their message of that earlier day or the same."""

    def opt_out(self, day: int, persons: Ints) -> None:
        """These people leave, after today's message."""


@dataclass(frozen=True)
class Outcome:
    reward: float  # The expected responses, less the cost of sending.
    messages: int
    skipped: Floats  # The share of each day's occasions.
    opt_outs: int
    subscribers: int  # At the end.


class ListRun:
    def __init__(self, mailing_list: MailingList, seed: int, run: int) -> None:
        self.mailing_list = given = mailing_list
        draws = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, 3)))
        newcomers = round(given.people * given.days / given.stay)
        self.people = given.people + newcomers
        self._joins = np.r_[
            np.zeros(given.people), np.sort(draws.uniform(0, given.days, newcomers))
        ]
        self._goes = self._joins + draws.exponential(given.stay, self.people)
        spread = given.keenness_spread
        self._keenness = draws.lognormal(-(spread**2) / 2, spread, self.people)
        self._appeal, self._offence = (
            draws.lognormal(0, given.arm_spread, given.arms),
            np.ones(given.arms),
        )
        self._appeal[0] *= given.clickbait[0]
        self._offence[0] = given.clickbait[1]
        self._market = draws.lognormal(0, given.swing, given.days)
        shape = (given.days, self.people)
        self._luck: NDArray[np.float32] = draws.random((2, *shape), np.float32)
        self._occasion = draws.standard_normal(shape, np.float32) if given.occasion_spread else None

    def play(self, sender: Sender) -> Outcome:
        given, doses, has_left = (
            self.mailing_list,
            np.zeros(self.people),
            np.zeros(self.people, bool),
        )
        reward, messages, skipped = 0.0, 0, np.zeros(given.days)
        coming: defaultdict[int, list[tuple[int, Ints]]] = defaultdict(list)
        for day in range(given.days):
            present = np.flatnonzero((self._joins <= day) & (day < self._goes) & ~has_left)
            quality = self._quality(day, present)
            arms = sender.choose(Occasions(day, present, quality))
            is_sent = arms != NO_ARM
            sent, arms, dose = present[is_sent], arms[is_sent], doses[present[is_sent]]
            skipped[day], messages = 1 - len(sent) / max(1, len(present)), messages + len(sent)

            chance = self._response(day, sent, dose) * self._appeal[arms] * quality[is_sent]
            chance = np.minimum(1.0, chance)
            reward += chance.sum() - given.send_cost * len(sent)
            # Under the chance, the luck is again uniform, and so gives the delay too.
            luck = self._luck[0, day, sent] / chance
            for delay in range(given.delay + 1):
                coming[day + delay].append((day, sent[np.floor(luck * (given.delay + 1)) == delay]))
            for sent_on, persons in coming.pop(day):
                sender.respond(day, sent_on, persons)

            hazard = (
                given.opt_outs * (1 + given.annoyance * dose**given.power) * self._offence[arms]
            )
            leaving = sent[
                self._luck[1, day, sent] < hazard * self._keenness[sent] ** -given.loyalty
            ]
            sender.opt_out(day, leaving)
            has_left[leaving] = True
            doses[sent] += 1
            doses *= 0.5 ** (1 / given.half_life)
        subscribers = np.count_nonzero((given.days <= self._goes) & ~has_left)
        return Outcome(float(reward), messages, skipped, int(has_left.sum()), int(subscribers))

    def _quality(self, day: int, persons: Ints) -> Floats:
        if self._occasion is None:
            return np.ones(len(persons))
        spread = self.mailing_list.occasion_spread
        quality: Floats = np.exp(
            spread * self._occasion[day, persons].astype(float) - spread**2 / 2
        )
        return quality

    def _response(self, day: int, persons: Ints, dose: Floats) -> Floats:
        given = self.mailing_list
        novelty = 1 + given.novelty * 0.5 ** ((day - self._joins[persons]) / _DAYS_OF_NOVELTY)
        fresh = given.rate * self._market[day] * self._keenness[persons] * novelty
        return np.asarray(fresh / (1 + given.tiring * dose))
