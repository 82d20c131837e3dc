"""A daily notification, with a store, caps, skips, opt-outs and a holdout.

The people are simulated. Usage: python examples/daily_sender.py [DAYS]

Each day could be a run of its own, as from cron: all that is known lies in the store.
"""

import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import rotting

MESSAGES = ["streak", "new lesson", "friends", "goal", "tip"]
PEOPLE = 3000
BATCH = 1000  # At most 10,000.
DAY = 86_400
# By calendar day, so it does not matter at what minute the job starts.
CAPS = [
    rotting.Cap(1, days=1, per="person", calendar="Europe/Berlin"),
    rotting.Cap(3, days=7, calendar="Europe/Berlin"),
]


def send(bandit, day, people, deliver):
    """Safe to run again after a crash: a key gets the same decision, and counts once."""
    for first in range(0, len(people), BATCH):
        batch = people[first : first + BATCH]
        decisions = bandit.choose_each(
            {"person": person, "context": {"plan": plan}, "key": f"{day} {person}"}
            for person, plan in batch
        )
        for (person, plan), decision in zip(batch, decisions, strict=True):
            if decision is not None:  # None: capped, opted out, or better left alone today.
                deliver(person, plan, decision)


class SimulatedPeople:
    """Stands in for the phones. Each plan has a message that suits it. People tire, and leave."""

    def __init__(self):
        self.now = 1_767_600_000.0
        self.opened = []  # Decisions' ids, as they would come back with the opens.
        self.left = []  # The people who unsubscribed today.
        self._doses, self._luck = Counter(), random.Random(0)

    def deliver(self, person, plan, decision):
        fresh = 0.3 if decision.arm == {"free": "streak", "paid": "goal"}[plan] else 0.12
        if self._luck.random() < fresh / (1 + 0.5 * self._doses[person, decision.arm]):
            self.opened.append(decision.id)
        if self._luck.random() < 0.001 * (1 + self._doses[person] ** 2):
            self.left.append(person)
        self._doses.update([(person, decision.arm), person])

    def sleep(self):
        self.now, self.opened, self.left = self.now + DAY, [], []
        for seen in self._doses:
            self._doses[seen] *= 0.8


def main(store, days):
    people = [(f"u{number}", "paid" if number % 3 else "free") for number in range(PEOPLE)]
    phones = SimulatedPeople()
    for day in range(1, days + 1):
        with rotting.Bandit(
            MESSAGES,
            store=store,
            caps=CAPS,
            may_skip=True,
            send_cost=0.02,  # In opens.
            holdout=0.2,
            keep_days=90,
            seed=1,
            clock=lambda: phones.now,  # Leave this out in real use.
        ) as bandit:
            send(bandit, day, people, phones.deliver)
            bandit.reward_many((id, 1) for id in phones.opened)
            bandit.opt_out_many(phones.left)
            print(f"Day {day}: {len(phones.opened)} opened, {len(phones.left)} left.")
            print(f"  Lift: {bandit.lift()}")
        phones.sleep()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder, "bandits.db"), int(sys.argv[1]) if sys.argv[1:] else 20)
