"""`fatigue` written plainly, for clicks and a context of text: terms by name, one dense covariance,
and doses summed from the list of showings."""

import math
from collections import Counter

import numpy as np
from scipy.stats import norm

from rotting.policies._fatigue.constants import Constants

HALF_LIVES, KNOTS = (0.5, 2, 8, 32), (1, 3, 9, 30)
RAMPS = [(half_life, knot) for half_life in HALF_LIVES for knot in KNOTS]
K = Constants()


def ramp(dose, knot):
    return min(1, dose / knot)


def worn(pulls):
    return math.log(1 + pulls / 2000)


class Watch:
    def __init__(self, threshold):
        self.threshold, self.seen, self.expected = threshold, 0, 0

    def jump(self, count, expected):
        kept = 1 / (1 + (count + expected) / 80)
        self.seen, self.expected = kept * self.seen + count, kept * self.expected + expected
        ratio = (self.seen + 1e-9) / (self.expected + 1e-9)
        if 2 * (self.seen * math.log(ratio) - self.seen + self.expected) < self.threshold:
            return 0
        self.seen = self.expected = 0
        return min(1, math.log(ratio) ** 2)


class NaiveFatigue:
    def __init__(self, arms):
        self.arms, self.names, self.groups, self.joint = arms, [], [], []
        self.mean, self.covariance = np.zeros(0), np.zeros((0, 0))
        self.usual = {("wear", half_life): K.wear_spread**2 for half_life in HALF_LIVES} | {
            "slope": K.arm_audience_spread**2,
            "departure": K.arm_wear_spread**2,
            "strength": K.strength_spread**2,
        }
        self.prior = dict(self.usual)
        self.add("market", 1.5**2, mean=math.log(0.05))
        self.add("audience", K.audience_spread**2)
        self.add("person", 0.5**2)
        self.add("record", 0.5**2)
        for half_life in HALF_LIVES:
            self.add(("total", half_life), 0.2**2)
        for each in RAMPS:
            self.add(each, group=("wear", each[0]), mean=-K.usual_wear / len(RAMPS))
        self.joint = [True] * len(self.names)
        for arm in range(arms):
            self.add(("level", arm), K.arm_spread**2)
            self.add(("slope", arm), group="slope")
            self.add(("strength", arm), group="strength")
            for half_life in HALF_LIVES[1:]:
                self.add(("departure", arm, half_life), group="departure")
        self.showings, self.uses, self.pulls = [], Counter(), Counter()
        self.watches = {"market": Watch(6)} | {("level", arm): Watch(12) for arm in range(arms)}
        self.share = self.latest = self.days = 0

    def add(self, name, variance=None, group=None, mean=0):
        self.names.append(name)
        self.groups.append(group)
        self.joint.append(False)
        self.mean, self.covariance = np.append(self.mean, mean), np.pad(self.covariance, (0, 1))
        self.covariance[-1, -1] = variance or self.prior[group]

    def value(self, name):
        return self.mean[self.names.index(name)]

    def widen(self, name, variance):
        self.covariance[self.names.index(name), self.names.index(name)] += variance

    def vector(self, row):
        return np.array([row.get(name, 0.0) for name in self.names])

    def dose(self, visit, half_life, counts=lambda arm, reward: True):
        return sum(
            0.5 ** ((visit.day - day) / half_life)
            for person, day, arm, reward in self.showings
            if person == visit.person and counts(arm, reward)
        )

    def doses(self, visit, arm):
        return {each: self.dose(visit, each, lambda shown, _: shown == arm) for each in HALF_LIVES}

    def own_row(self, visit, arm):
        doses, audience = self.doses(visit, arm), worn(self.pulls[arm])
        row = {"audience": audience, ("level", arm): 1, ("slope", arm): audience}
        if doses[32]:
            row |= {("departure", arm, each): ramp(doses[each], 3) for each in HALF_LIVES[1:]}
            row["strength", arm] = sum(self.value((h, k)) * ramp(doses[h], k) for h, k in RAMPS)
        return row

    def charge(self, visit, arm):
        total = 0
        for half_life, knot in RAMPS:
            weight = (1 + self.value(("strength", arm))) * self.value((half_life, knot))
            if knot == 3 and half_life > 0.5:
                weight += self.value(("departure", arm, half_life))
            dose = self.doses(visit, arm)[half_life]
            step = ramp(dose + 1, knot) - ramp(dose, knot)
            total -= weight * step * dose / (1 + half_life / K.foresight)
        return np.clip(K.charge * total, -0.8, 0.8)

    def chances(self, visit):
        rows, scores, unseen = {}, {}, Counter()
        for arm in visit.eligible:
            row = self.own_row(visit, arm)
            for field, value in visit.context.items():
                row[field, value, arm] = 1
                # A value that is rare so far is explored less.
                weight = min(1, self.uses[field, value, None] / (0.05 * self.uses[field] or 1))
                if (name := (field, value, arm)) not in self.names:
                    unseen[arm] += weight * self.prior.get((field, "by arm"), 0)
                elif not self.joint[at := self.names.index(name)]:
                    unseen[arm] -= (1 - weight) * self.covariance[at, at]
            rows[arm] = self.vector(row)
            scores[arm] = rows[arm] @ self.mean + row.get(("strength", arm), 0)
            scores[arm] += math.log(1 - self.charge(visit, arm))
        leader, odds = max(scores, key=scores.get), np.zeros(self.arms)
        for arm in visit.eligible:
            gap = rows[arm] - rows[leader]
            spread = math.sqrt(gap @ self.covariance @ gap + unseen[arm] + unseen[leader] + 1e-30)
            better = norm.cdf((scores[arm] - scores[leader]) / (K.exploration * spread))
            odds[arm] = better / (1 - better)
        even = np.isin(np.arange(self.arms), visit.eligible) / len(visit.eligible)
        return 0.995 * odds / odds.sum() + 0.005 * even

    def cell(self, field, value, arm):
        name, group = (field, value, arm), (field, "for all" if arm is None else "by arm")
        self.prior.setdefault(group, K.context_spread**2)
        if name not in self.names:
            self.add(name, group=group)
        self.uses[name] += 1
        if self.uses[name] >= 4 + self.uses[field] * (0.01 if arm is None else 0.001):
            self.joint[self.names.index(name)] = True
        return name

    def learn(self, visit, arm, reward):
        number = len(self.showings) + 1
        if number > 1:
            self.widen("market", K.market_drift**2 * (visit.day - self.latest))
            self.days += visit.day - self.latest
        self.latest, pulls = visit.day, self.pulls[arm]
        self.widen(("level", arm), K.drift_by_pulls**2 * (worn(pulls + 1) - worn(pulls)))

        row, doses = self.own_row(visit, arm), self.doses(visit, arm)
        for name in row:
            self.joint[self.names.index(name)] = True
        clicks = self.dose(visit, 32, lambda _, reward: reward > 0)
        usual = self.share * self.dose(visit, 32)
        row |= {"market": 1, "person": 1, "record": math.log((3 + clicks) / (3 + usual))}
        row |= {("total", each): math.log1p(self.dose(visit, each)) for each in HALF_LIVES}
        row |= {(half_life, knot): ramp(doses[half_life], knot) for half_life, knot in RAMPS}
        if len(visit.eligible) < self.arms:
            self.uses["offer"] += 1
            row[self.cell("offer", visit.eligible, None)] = 1
        for field, value in visit.context.items():
            self.uses[field] += 1
            row |= {self.cell(field, value, whose): 1 for whose in (None, arm)}

        self.share += max(1 / number, max(self.share, 1e-3) / 200) * (reward - self.share)
        dispersion = max(0.05, 5 / (5 + number), 1 - self.share)
        count, x = reward / dispersion, self.vector(row)
        gain, expected = self.covariance @ x, math.exp(x @ self.mean) / dispersion
        variance = x @ gain
        self.mean += gain * math.log((1 + variance * count) / (1 + variance * expected)) / variance
        self.covariance -= np.outer(gain, gain) * count / (1 + variance * count)
        self.covariance *= np.outer(self.joint, self.joint) | np.eye(len(x), dtype=bool)

        for name in ("market", ("level", arm)):
            self.widen(name, self.watches[name].jump(count, expected))
        self.widen("market", 2e-5 * count)
        self.showings.append((visit.person, visit.day, arm, reward))
        self.pulls[arm] += 1
        if number in (64, 128, 256, 512, 1024):
            self.refit()

    def refit(self):
        added = {}
        for group, old in self.prior.items():
            members = [at for at, each in enumerate(self.groups) if each == group]
            values = self.groups.count((group[0], "for all"))
            usual = self.usual.get(group, K.context_spread**2 / (1 + values / 10))
            squares, variances = self.mean[members] ** 2, self.covariance.diagonal()[members]
            known = np.maximum(np.minimum(1, squares / (9 * old)), 1 - variances / old)
            new = np.clip((2 * usual + squares.sum()) / (2 + known.sum()), old / 2, min(1, 2 * old))
            self.prior[group] = old if 0.8 < new / old < 1.25 else new
            added[group] = 1 / self.prior[group] - 1 / old
        for at, group in enumerate(self.groups):
            if group is not None:  # As if the term had been seen to be 0, with that precision.
                gain = self.covariance[at].copy()
                weight = added[group] / (1 + added[group] * gain[at])
                self.mean -= weight * gain * self.mean[at]
                self.covariance -= weight * np.outer(gain, gain)
                regained = max(0, self.prior[group] - self.covariance[at, at])
                self.covariance[at, at] += self.days / 2000 * regained
        for arm in range(self.arms):
            self.widen(("level", arm), K.drift_by_day**2 * self.days)
        self.uses, self.days = Counter({key: 0.99 * uses for key, uses in self.uses.items()}), 0
