"""What a capable team might use in the place of `fatigue`: Thompson sampling, and Vowpal Wabbit."""

import math
import time
from typing import NamedTuple

import numpy as np
import vowpalwabbit

from rotting._kernels.compiling import compiled, kernel
from rotting._kernels.draws import gamma, random_bits, uniform

ARM, NONE = "arm", -1
PARTS_OF_A_DAY = 4


class Penalty(NamedTuple):
    """A showing costs `size` of the mean, fading with the days since the person's last one."""

    size: float = 0.0
    half_life: float = 1.0
    of: str = ARM  # Or a feature, which passes it on to all arms that have the same value.

    def __str__(self):
        return f"penalty {self.size:g} for {self.half_life:g} days on the {self.of}"


class Thompson(NamedTuple):
    """A gamma posterior for the rate of reward in each cell: a segment by a group of arms.

    A segment's prior is the group's rate among everyone, times how keen the segment is. Everyone's
    prior is the rate of all arms. Showings are weighted by the rate of their place in the slate.
    """

    segment: str = "everyone"  # Or "context", "hour" or "person".
    group: str = ARM  # Or a feature. An arm with several tags takes the mean of their draws.
    prior: float = 4.0  # Its strength, in rewards.
    exploration: float = 1.0  # A draw's distance from the posterior mean is multiplied by it.
    arm_penalty: Penalty = Penalty()
    feature_penalty: Penalty = Penalty()

    def __str__(self):
        cells = self.group if self.segment == "everyone" else f"{self.segment} and {self.group}"
        penalties = [str(each) for each in (self.arm_penalty, self.feature_penalty) if each.size]
        settings = [f"prior {self.prior:g}", f"exploration {self.exploration:g}", *penalties]
        return f"Thompson by {cells}, {', '.join(settings)}"

    def earned(self, run):
        """The true reward of a whole run."""
        segments, groups = _segments(run, self.segment), _groups(run, self.group)
        shape = segments.max() + 2, groups.max() + 2
        posterior = _Posterior(
            segments,
            groups,
            *np.zeros((2, *shape)),
            *np.ones((2, len(run.audience.places))),
            np.zeros((shape[1], 2)),
            float(self.prior),
            float(self.exploration),
        )
        penalties = tuple(_recency(run, each) for each in (self.arm_penalty, self.feature_penalty))
        world, pulls = run.new_world(), np.zeros(run.arms, np.int64)
        room = pulls, np.zeros(run.arms, np.int8)
        compiled(_play)(world, posterior, penalties, *room, run.policy_key, run.audience.horizon)
        return world.earned.sum()


def _segments(run, segment):
    """For each visit, a number. A context's numbers are split at 0, which is their mean."""
    visits = run.visits
    if segment == "context":
        rows = np.c_[2 * visits.value + (visits.weight > 0), visits.keen * run.audience.keen_arms]
        return np.unique(rows, axis=0, return_inverse=True)[1].ravel()
    if segment == "hour":
        return (visits.day % 1 * PARTS_OF_A_DAY).astype(np.int64)
    return visits.person if segment == "person" else np.full(len(visits.day), NONE)


def _groups(run, group):
    """For each arm, a row with the numbers of its groups, filled up with NONE."""
    if group == ARM:
        return np.arange(run.arms)[:, None].copy()
    lists, numbers = [_texts(features[group]) for features in run.features], {}
    groups = np.full((run.arms, max(map(len, lists))), NONE)
    for row, texts in zip(groups, lists, strict=True):
        row[: len(texts)] = [numbers.setdefault(text, len(numbers)) for text in texts]
    return groups


def _texts(value):
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


class _Posterior(NamedTuple):
    segments: np.ndarray
    groups: np.ndarray
    won: np.ndarray  # [segment, group]. The last row is for everyone, and the last column for all.
    shown: np.ndarray
    won_by_place: np.ndarray
    shown_by_place: np.ndarray
    drawn: np.ndarray  # [group]: the latest decision that drew for it, from 1, and its draw.
    prior: float
    exploration: float


class _Recency(NamedTuple):
    groups: np.ndarray
    last_day: np.ndarray  # [person, group]
    size: float
    half_life: float


def _recency(run, penalty):
    groups = _groups(run, penalty.of)
    last_day = np.full((run.audience.people if penalty.size else 0, groups.max() + 1), -np.inf)
    return _Recency(groups, last_day, float(penalty.size), float(penalty.half_life))


def _play(world, posterior, penalties, pulls, eligible, key, horizon):
    for decision in range(horizon):
        visit, place = divmod(decision, len(world.places))
        person, day = world.visits.person[visit], world.visits.day[visit]
        segment, bits = posterior.segments[visit], random_bits(key, decision)
        world.mark_eligible(decision, eligible)
        leader, highest, oldest = NONE, -math.inf, world.offer.oldest[visit]
        for arm in range(oldest, oldest + world.offer.arms):
            if eligible[arm]:
                index = _index(posterior, segment, arm, decision, bits)
                index *= 1 + 1e-9 * uniform(random_bits(~bits, arm))  # Ties fall at random.
                for penalty in penalties:
                    index *= _left(penalty, person, day, arm)
                if index > highest:
                    leader, highest = arm, index
        pulls[leader] += 1
        reward = world.draw_reward(decision, leader, pulls[leader])
        _learn(posterior, segment, leader, place, reward > 0)
        for penalty in penalties:
            for group in penalty.groups[leader]:
                if penalty.size and group != NONE:
                    penalty.last_day[person, group] = day


@kernel
def _index(posterior, segment, arm, decision, bits):
    total, count = 0.0, 0
    for group in posterior.groups[arm]:
        if group != NONE:
            if posterior.drawn[group, 0] <= decision:
                posterior.drawn[group, 0] = decision + 1
                posterior.drawn[group, 1] = _draw(posterior, segment, group, bits)
            total, count = total + posterior.drawn[group, 1], count + 1
    return total / count


@kernel
def _draw(posterior, segment, group, bits):
    won, shown, prior = posterior.won, posterior.shown, posterior.prior
    expected = (1 + won[-1, -1]) / (1 + shown[-1, -1])
    if segment != NONE:
        keenness = _rate(won[segment, -1], shown[segment, -1], expected, 4.0) / expected
        expected = keenness * _rate(won[-1, group], shown[-1, group], expected, prior)
    shape = prior + won[segment, group]
    luck = gamma(random_bits(bits, group), shape) / shape
    mean = _rate(won[segment, group], shown[segment, group], expected, prior)
    return mean * (1 + posterior.exploration * (luck - 1))


@kernel
def _rate(won, shown, expected, prior):
    return (prior + won) / (prior / expected + shown)


@kernel
def _left(penalty, person, day, arm):
    left = 1.0
    for group in penalty.groups[arm]:
        if penalty.size and group != NONE:
            rest = day - penalty.last_day[person, group]
            left *= 1 - penalty.size * 2.0 ** (-rest / penalty.half_life)
    return left


@kernel
def _learn(posterior, segment, arm, place, won):
    posterior.won_by_place[place] += won
    posterior.shown_by_place[place] += 1
    weight = posterior.won_by_place[place] / posterior.shown_by_place[place]
    weight /= posterior.won_by_place[0] / posterior.shown_by_place[0]
    _count(posterior, segment, -1, won, weight)
    for group in posterior.groups[arm]:
        if group != NONE:
            _count(posterior, segment, group, won, weight)


@kernel
def _count(posterior, segment, group, won, weight):
    posterior.won[-1, group] += won
    posterior.shown[-1, group] += weight
    if segment != NONE:
        posterior.won[segment, group] += won
        posterior.shown[segment, group] += weight


def tuned_thompson(run):
    """What each setting that was tried earned. One choice is varied at a time, in two passes."""
    audience = run.audience
    texts = [name for name, field in audience.features.items() if field["values"]]
    segments = ["everyone", "person", "hour"]
    segments += ["context"] if audience.context or audience.keen_arms else []
    half_lives = (0.02, 2, 10) if audience.sitting > 1 else (0.5, 2, 10)
    penalties = [Penalty(size, days) for size in (0.2, 0.5, 0.9) for days in half_lives]
    choices = [
        [{"segment": each, "group": group} for each in segments for group in (ARM, *texts)],
        [{"feature_penalty": each._replace(of=text)} for text in texts for each in penalties],
        [{"arm_penalty": each} for each in penalties],
        [{"prior": each, "exploration": share} for each in (1, 4, 16) for share in (0.3, 1)],
        [{"feature_penalty": Penalty()}, {"arm_penalty": Penalty()}],
    ]
    earned = {Thompson(): Thompson().earned(run)}
    for changes in 2 * choices:
        best = max(earned, key=earned.get)
        for setting in (best._replace(**change) for change in changes):
            if setting not in earned:
                earned[setting] = setting.earned(run)
    return earned


class VowpalWabbit:
    """Context × arm and features, and the person's binned doses of the arm and of its features.

    It is told what matters in the audience. With tastes, it crosses the person's id with the arm or
    the features. With hours or weekdays, those join the context. Elsewhere they would be noise.
    It learns from the shown arm without weighting by its probability, which earns far more here.
    """

    seconds = 0.0  # In `predict` and `learn`, over the latest run.
    OPTIONS = "--cb_explore_adf --epsilon 0.05 --learning_rate 0.05 -b 22 -q ca -q cf --quiet"

    def __init__(self, audience):
        self.audience = audience

    def start(self, setup):
        audience = self.audience
        tastes = " -q pa" if audience.taste_spread else ""
        tastes += " -q pf" if any(f["taste_spread"] for f in audience.features.values()) else ""
        self.model = vowpalwabbit.Workspace(self.OPTIONS + (tastes or " --ignore p"))
        self.values = [
            [(name, text) for name, value in features.items() for text in _texts(value)]
            for features in setup.features
        ]
        self.arms = [
            f"|a arm{arm} |f {_words(self.values[arm])} {_words(numbers)} |h"
            for arm, numbers in enumerate(_standard_scores(setup.features))
        ]
        self.half_lives = (0.02, 4) if audience.sitting > 1 else (1, 8)
        self.rng, self.histories, self.waiting = setup.rng, {}, {}
        VowpalWabbit.seconds = 0.0

    def timed(self, call, lines):
        started = time.thread_time()
        result = call(lines)
        VowpalWabbit.seconds += time.thread_time() - started
        return result

    def doses(self, visit, thing):
        """Of an arm or a feature's value, at each half-life."""
        day, doses = self.histories.get((visit.person, thing), (0.0, (0.0, 0.0)))
        pairs = zip(doses, self.half_lives, strict=True)
        return [dose * 0.5 ** ((visit.day - day) / half_life) for dose, half_life in pairs]

    def binned_doses(self, visit, thing, name):
        if (visit.person, thing) not in self.histories:
            return ""
        short, long = (int(4 * dose).bit_length() for dose in self.doses(visit, thing))
        return f" {name}_short={short} {name}_long={long}"

    def select(self, visit):
        context = list(visit.context.items())
        context += [("place", str(visit.place))] if visit.place else []
        context += [("hour", str(int(visit.day % 1 * 6)))] if self.audience.hour_swing else []
        context += [("weekday", str(int(visit.day % 7)))] if self.audience.weekday_spread else []
        lines = [f"shared |c {_words(context)} |p person{visit.person}"]
        values = {value for arm in visit.eligible for value in self.values[arm]}
        binned = {value: self.binned_doses(visit, value, value[0]) for value in values}
        for arm in visit.eligible:
            of_features = "".join([binned[value] for value in self.values[arm]])
            lines.append(self.arms[arm] + self.binned_doses(visit, arm, ARM) + of_features)
        edges = np.cumsum(self.timed(self.model.predict, lines))
        chosen = int(edges.searchsorted(self.rng.random() * edges[-1]))
        arm, self.waiting[id(visit)] = visit.eligible[chosen], (lines[0], lines[1 + chosen])
        for thing in (arm, *self.values[arm]):
            doses = [dose + 1 for dose in self.doses(visit, thing)]
            self.histories[visit.person, thing] = visit.day, doses
        return arm

    def update(self, arm, reward, visit):
        shared, shown = self.waiting.pop(id(visit))
        self.timed(self.model.learn, [shared, f"0:{-reward}:1 {shown}"])


def _words(pairs):
    return " ".join(
        f"{name.replace(' ', '_')}{'=' if isinstance(value, str) else ':'}{value}"
        for name, value in pairs
    )


def _standard_scores(features):
    """For each arm, the names of its numbers with the standard scores of their logs."""
    names = [name for name, value in features[0].items() if isinstance(value, float)]
    logs = np.log([[each[name] for name in names] for each in features])
    scores = ((logs - logs.mean(axis=0)) / logs.std(axis=0)).round(3)
    return [zip(names, row, strict=True) for row in scores.tolist()]
