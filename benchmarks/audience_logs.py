"""Logs of simulated audiences, as a team's own system would have written them."""

import numpy as np
import polars as pl

from rotting._kernels.buffer import new_buffer
from rotting._simulation.audiences.fields import value_name
from rotting._simulation.audiences.run import AudienceRun
from rotting._simulation.batch import Player
from rotting._simulation.simulator import as_scenario
from rotting.policies._catalogue import as_policy

FIRST_DAY = 1_767_571_200  # A Monday, in Unix seconds.
THOMPSON = "recency:penalty=0"


class LoggedRun(AudienceRun):
    """Its buffer of late rewards is long enough to keep every decision."""

    def __init__(self, audience, seed):
        audience = as_scenario(audience)
        super().__init__(audience, seed, 0, np.array([audience.horizon]))

    def new_delivery(self, lateness):
        self.buffer = new_buffer(self.arms, self.audience.horizon)
        return super().new_delivery(lateness)._replace(buffer=self.buffer)

    def play(self, policy):
        return Player(policy).play(self)

    def log(self, policy):
        """The policy's log, and the sum of its true means."""
        earned, rounds = self.play(as_policy(policy)).earned[-1], self.audience.horizon
        visit, place = np.divmod(np.arange(rounds), len(self.audience.places))
        columns = {
            "time": FIRST_DAY + 86_400 * self.visits.day[visit],
            "person": self.visits.person[visit],
            "arm": np.array(self.audience.arm_names)[self.buffer.arm[:rounds]],
            "reward": self.buffer.reward[:rounds],
            "place": place,
        }
        first = 0
        for at, (name, field) in enumerate(self.audience.context.items()):
            columns[name] = self.visits.weight[visit, at]
            if field["values"]:
                names = pl.Series(map(value_name, range(field["values"])))
                columns[name] = names.gather(self.visits.value[visit, at] - first)
            first += max(1, field["values"])
        return pl.DataFrame(columns), earned
