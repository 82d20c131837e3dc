"""Simulated logs whose senders personalise, with the truth about each."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.audience_logs import FIRST_DAY, LoggedRun
from rotting._kernels.compiling import compiled
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.tally import NO_ARM
from rotting._simulation.audiences.world import true_chance

WEEK = 7.0


class Sender(NamedTuple):
    """It shows the arm with the highest index. Left at 0, all arms are equally likely."""

    knows: float = 0.0  # The weight of the log of the true taste, known from outside the log,
    learns: float = 0.0  # of the log of the person's rate of reward from the arm so far,
    stays: float = 0.0  # and of a reward for the arm's last showing to them.
    samples: float = 0.0  # 1 is Thompson sampling for each person.
    rotates: float = 0.0  # 1 takes the arm that the person has not seen for longest.
    cap: float = math.inf  # Showings of one arm in a week.
    best: float = 0.0  # 1 knows every true mean but for tastes.


def _play(world, sender, rate, kept, wanted, room, chosen, rewards, chances, fresh):
    """`wanted` has arms to show unless the cap forbids. `fresh` is as if nobody tired."""
    shown, won, last, latest, previous, pulls, mix, eligible, nobody, alike = room
    for visit in range(len(chosen)):
        person, day, highest = world.visits.person[visit], world.visits.day[visit], -math.inf
        world.mark_eligible(visit, eligible)
        for arm in range(len(pulls) if kept[visit] else 0):
            recent, earlier = 0, latest[person, arm]
            while recent < sender.cap < math.inf and earlier >= 0:
                if world.visits.day[earlier] <= day - WEEK:
                    break
                recent, earlier = recent + 1, previous[earlier]
            bits = random_bits(random_bits(~world.key, visit), arm)
            index = -math.log(-math.log(uniform(bits))) + mix[arm]
            taste = world.arms.taste[person, arm] if len(world.arms.taste) else 1.0
            record = (1 + won[person, arm]) / (1 + rate * shown[person, arm])
            index += sender.knows * math.log(taste) + sender.learns * math.log(record)
            index += sender.stays * last[person, arm] - 1e3 * sender.rotates * latest[person, arm]
            spread = normal(random_bits(bits, 0)) / math.sqrt(1 + won[person, arm])
            index += 1e3 * sender.samples * (math.log(record) + spread)
            if sender.best:
                mean = true_chance(alike, visit, arm, pulls[arm] + 1) * world.arms.sale[arm]
                index += 1e6 * mean
            index += 1e9 * (arm == wanted[visit])
            if eligible[arm] and recent < sender.cap and index > highest:
                chosen[visit], highest = arm, index
        arm = chosen[visit]
        if arm != NO_ARM:
            pulls[arm] += 1
            chances[visit] = true_chance(world, visit, arm, pulls[arm]) * world.arms.sale[arm]
            fresh[visit] = true_chance(nobody, visit, arm, pulls[arm]) * world.arms.sale[arm]
            rewards[visit] = world.draw_reward(visit, arm, pulls[arm])
            last[person, arm] = rewards[visit] > 0
            shown[person, arm] += 1
            won[person, arm] += last[person, arm]
            previous[visit], latest[person, arm] = latest[person, arm], visit


class SentRun(LoggedRun):
    def send(self, sender, kept=None, wanted=None):
        """A row for every visit, with `chance` and `fresh`. Where nothing is sent, `arm` is −1."""
        count, pairs = len(self.visits.day), (self.audience.people, self.arms)
        kept = np.ones(count, bool) if kept is None else kept
        mix = np.zeros(self.arms)
        if wanted is None:
            wanted = np.full(count, NO_ARM)
        else:
            mix = np.log(np.bincount(wanted[kept], minlength=self.arms) + 1e-9)
        world = self.new_world()
        room = (
            *np.zeros((3, *pairs)),
            np.full(pairs, -1),
            np.full(count, -1),
            np.zeros(self.arms, np.int64),
            mix,
            np.ones(self.arms, np.int8),
            self.new_world(),
            world._replace(arms=world.arms._replace(taste=world.arms.taste[:0])),
        )
        chosen, (rewards, chances, fresh) = np.full(count, NO_ARM), np.zeros((3, count))
        sender = Sender._make(map(float, sender))
        compiled(_play)(
            world, sender, self.audience.rate, kept, wanted, room, chosen, rewards, chances, fresh
        )
        columns = {"time": FIRST_DAY + 86_400 * self.visits.day, "person": self.visits.person}
        return pl.DataFrame(
            columns | {"arm": chosen, "reward": rewards, "chance": chances, "fresh": fresh}
        )


def as_log(sent):
    return sent.filter(pl.col("arm") != NO_ARM).select("time", "person", "arm", "reward")


def true_loss(sent):
    """Over the repeats, against the same showings to people who never tire."""
    repeats = sent.filter(pl.col("arm") != NO_ARM, ~pl.struct("person", "arm").is_first_distinct())
    return 1 - repeats["chance"].sum() / repeats["fresh"].sum() if len(repeats) else 0.0
