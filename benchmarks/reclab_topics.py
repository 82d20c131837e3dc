"""Mean ratings on RecLab's dynamic topics, a simulator that this project did not write.

Its people have a taste for each of 19 topics, which grows as they are shown the topic, and they are
bored by one that filled three of their last five showings. The settings are RecLab's own, but
with 200 people and no ratings to start from. A fifth of the people come on each of 300 days. In the
form `topics`, the topics are the arms. In the form `items`, the arms are 1,700 items with the
feature `topic`, and each visit has 50 random candidates.

Install: pip install reclab
Usage: python -m benchmarks.reclab_topics [topics | items] [--runs N] [--seed N]
"""

import argparse

import numpy as np
import reclab

import rotting

PEOPLE, DAYS, CANDIDATES = 200, 300, 50
FORMS = ("topics", "items")
FIRST_DAY, DAY = 1_767_225_600, 86_400


class AtRandom:
    def __init__(self, topic_of, form, seed):
        self.topic_of, self.generator = topic_of, np.random.default_rng([seed, 1])

    def choose(self, day, person, items):
        return self.generator.choice(items)

    def learn(self, person, item, rating):
        pass


class ThompsonByPerson(AtRandom):
    """A normal posterior for each person and topic. The prior is worth one middling rating."""

    def __init__(self, topic_of, form, seed):
        super().__init__(topic_of, form, seed)
        self.count = np.ones((PEOPLE, topic_of.max() + 1))
        self.total = 3 * self.count

    def choose(self, day, person, items):
        count = self.count[person]
        draws = self.generator.normal(self.total[person] / count, count**-0.5)
        return items[draws[self.topic_of[items]].argmax()]

    def learn(self, person, item, rating):
        self.count[person, self.topic_of[item]] += 1
        self.total[person, self.topic_of[item]] += rating


class Fatigue:
    def __init__(self, topic_of, form, seed):
        self.day, self.decisions, self.by_topic = 0, {}, form == "topics"
        if self.by_topic:
            arms = [f"i{item}" for item in one_of_each(topic_of)]
        else:
            arms = {f"i{item}": {"topic": f"t{topic}"} for item, topic in enumerate(topic_of)}
        self.bandit = rotting.Bandit(
            arms, policy="fatigue", seed=seed, clock=lambda: FIRST_DAY + DAY * self.day
        )

    def choose(self, day, person, items):
        self.day, eligible = day, None if self.by_topic else [f"i{item}" for item in items]
        decision = self.bandit.choose(person=person, eligible=eligible)
        self.decisions[person] = decision.id
        return int(decision.arm[1:])

    def learn(self, person, item, rating):
        self.bandit.reward(self.decisions.pop(person), rating)


def one_of_each(topic_of):
    """Items of one topic are rated alike, so the first can stand for the topic."""
    return np.unique(topic_of, return_index=True)[1]


def mean_rating(kind, form, seed):
    world = reclab.make("topics-dynamic-v1", num_users=PEOPLE, num_init_ratings=0)
    world.seed(seed)
    world.reset()
    topic_of = world._item_topics  # RecLab hides it from its own recommenders.
    chooser, generator = kind(topic_of, form, seed), np.random.default_rng([seed, 0])
    topics, ratings = one_of_each(topic_of), []

    def offer():
        return topics if form == "topics" else generator.choice(len(topic_of), CANDIDATES, False)

    for day in range(DAYS):
        shown = [[chooser.choose(day, int(person), offer())] for person in world.online_users]
        for (person, item), (rating, _) in world.step(np.array(shown))[2].items():
            chooser.learn(int(person), item, float(rating))
            ratings.append(rating)
    return np.mean(ratings)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("form", nargs="?", choices=FORMS)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    seeds = range(given.seed, given.seed + given.runs)
    for form in [given.form] if given.form else FORMS:
        at_random, thompson, ours = (
            np.mean([mean_rating(kind, form, seed) for seed in seeds])
            for kind in (AtRandom, ThompsonByPerson, Fatigue)
        )
        print(
            f"{form}: at random {at_random:.2f}, Thompson sampling by person {thompson:.2f}, "
            f"fatigue {ours:.2f}, which is {(ours - at_random) / (thompson - at_random):.2f} of "
            "Thompson's gain",
            flush=True,
        )


if __name__ == "__main__":
    main()
