"""`fatigue` written plainly, for clicks, and contexts and features of text: terms by name, one
dense covariance, and doses and tastes summed from the list of showings."""

import itertools
import math
from collections import Counter, namedtuple
from dataclasses import replace

import numpy as np
from scipy.stats import norm

from rotting.policies._fatigue.constants import Constants

HALF_LIVES, KNOTS = (0.5, 2, 8, 32), (1, 3, 9, 30)
RAMPS = [(half_life, knot) for half_life in HALF_LIVES for knot in KNOTS]
QUICK_HALF_LIVES, TASTE_PRIORS, TRAIT_KNOTS = (20 / 86_400, 6 / 1440, 45 / 1440), (2, 12), (1.5, 8)
SLATE_KNOTS = (0.3, 12)
K = Constants()

# The last three are what the choice expected of it.
Showing = namedtuple("Showing", "person day arm reward scale usual wear")


def ramp(dose, knot):
    return min(1, dose / knot)


def worn(pulls):
    return math.log(1 + pulls / 2000)


def novelty(age, days):
    return max(0, 1 - age / (3 * days)) ** 3


def group_of(cell):
    return cell[0], "for all" if cell[2] is None else "by arm"


def to_come(half_life, dose):
    return dose / (1 + half_life / K.foresight)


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
    def __init__(self, features):
        self.features, arms = features, len(features)
        self.breadths, self.returns, self.usual_ramps = {}, 0, np.zeros(len(RAMPS))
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
        return self.mean[self.names.index(name)] if name in self.names else 0

    def widen(self, name, variance):
        self.covariance[self.names.index(name), self.names.index(name)] += variance

    def vector(self, row):
        return np.array([row.get(name, 0.0) for name in self.names])

    def past(self, visit, arms=None):
        theirs = (each for each in self.showings if each.person == visit.person)
        return [each for each in theirs if arms is None or each.arm in arms]

    def dose(self, visit, half_life, arms=None, weight=lambda showing: 1):
        return sum(
            weight(each) * 0.5 ** ((visit.day - each.day) / half_life)
            for each in self.past(visit, arms)
        )

    def doses(self, visit, arm):
        return {each: self.dose(visit, each, {arm}) for each in HALF_LIVES}

    def sums(self, visit, arms, power=0):
        """The surprise and the exposure, weighted by this power of the wear, at the last visit."""
        then = replace(visit, day=self.past(visit)[-1].day)
        return (
            self.dose(then, 90, arms, lambda s: s.scale * (s.reward - s.usual) * s.wear**power),
            self.dose(then, 90, arms, lambda s: s.scale * s.usual * s.wear**power),
        )

    def with_trait(self, field, value):
        return frozenset(arm for arm, its in enumerate(self.features) if its[field] == value)

    def personal_row(self, visit, field, arms, others):
        """For an arm or a trait. `others` are all the sets of arms of its kind."""
        if not (past := self.past(visit, arms)):
            return {}, 0
        surprises, exposures = np.transpose([self.sums(visit, each) for each in others])
        weights = 4 / (4 + exposures)
        keenness = weights @ surprises / (weights @ exposures + 3)
        left = 0.5 ** ((visit.day - self.past(visit)[-1].day) / 90)
        surprise, exposure = left * np.array(self.sums(visit, arms))
        surprise, exposure = (
            surprise - keenness * exposure,
            exposure * np.clip(1 + keenness, 0.3, 3),
        )
        rest, dose, row = visit.day - past[-1].day, self.dose(visit, 0.5, arms), {}
        for half_life in QUICK_HALF_LIVES:
            if rest <= min(0.25, 12 * half_life):
                row[field, half_life, None] = 0.5 ** (rest / half_life) * dose / (dose + 2)
        for prior in TASTE_PRIORS:
            ratio = max(-1, surprise / (prior + exposure))
            row[field, prior, "taste"] = ratio / (1 + ratio / 2)
        variance = max(0, sum(self.value((field, each, "taste")) / each for each in TASTE_PRIORS))
        return row, math.sqrt(variance / (1 + variance * exposure)) - math.sqrt(variance)

    def hardiness(self, visit):
        (surprise, exposure), (worn_surprise, worn), (_, squares) = (
            self.sums(visit, None, power) for power in range(3)
        )
        usual = worn / (exposure + 3)
        return (worn_surprise - usual * surprise) / (squares - usual * worn + 4)

    def personal_rows(self, visit, arm):
        """The regressors, the bonus, and the charge for the arm's traits."""
        row, bonus = self.personal_row(visit, "own", {arm}, [{each} for each in range(self.arms)])
        if row:
            shared = self.own_row(visit, arm)["strength", arm]
            row["own", "hardiness", None] = shared * self.hardiness(visit)
        ((field, value),), charge = self.features[arm].items(), 0
        arms, others = (
            self.with_trait(field, value),
            {self.with_trait(field, its[field]) for its in self.features},
        )
        trait_row, more = self.personal_row(visit, ("trait", field), arms, others)
        trait_row.pop((("trait", field), QUICK_HALF_LIVES[0], None), None)
        rests = {each.arm: visit.day - each.day for each in self.past(visit, arms)}.values()
        ages = [rest / QUICK_HALF_LIVES[0] for rest in rests]
        in_slate = sum(0.5**age for age in ages if age <= 12)
        for knot in SLATE_KNOTS:
            trait_row[("trait", field), knot, "slate"] = (1 + knot) * in_slate / (in_slate + knot)
        for half_life, knot in itertools.product(HALF_LIVES, TRAIT_KNOTS):
            dose, name = (
                self.dose(visit, half_life, arms),
                (("trait", field), (half_life, knot), None),
            )
            trait_row[name] = dose / (dose + knot)
            step = (dose + 1) / (dose + 1 + knot) - trait_row[name]
            charge -= self.value(name) * step * to_come(half_life, dose)
        return row | trait_row, bonus + more, charge

    def age(self, visit):
        return visit.day - next((each.day for each in self.past(visit)), visit.day)

    def moment(self, visit):
        angle = 2 * math.pi * visit.day
        predictors = {
            ("hour", "sin"): math.sin(angle),
            ("hour", "cos"): math.cos(angle),
            ("part", int(visit.day % 1 * 8)): 1,
            ("weekday", int(visit.day) % 7): 1,
            ("newness", 0): novelty(self.age(visit), 4),
        }
        return {key: value for key, value in predictors.items() if value}

    def visit_row(self, visit):
        clicks = self.dose(visit, 32, weight=lambda showing: showing.reward > 0)
        usual = self.share * self.dose(visit, 32)
        row = {"market": 1, "person": 1, "record": math.log((3 + clicks) / (3 + usual))}
        row |= {("total", each): math.log1p(self.dose(visit, each)) for each in HALF_LIVES}
        return row | {
            ("novelty", days, None): novelty(self.age(visit), days) for days in (1.5, 4, 16)
        }

    def matters(self, field):
        return self.prior.get((field, "by arm"), 0) > 1.2 * K.moment_breadth * K.context_spread**2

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
            total -= weight * step * to_come(half_life, dose)
        spared = total and self.value(("own", "hardiness", None)) * self.hardiness(visit)
        return total * (1 + spared)

    def chances(self, visit):
        rows, scores, unseen, self.expected = {}, {}, Counter(), {}
        predictors = dict.fromkeys(visit.context.items(), 1) | self.moment(visit)
        shared = self.visit_row(visit) | {(*key, None): value for key, value in predictors.items()}
        shared.pop("record")
        for arm in visit.eligible:
            ((feature, trait),) = self.features[arm].items()
            row, cells = self.own_row(visit, arm), [((feature, trait, None), 1, 1)]
            for (field, key), value in predictors.items():
                # A value that is rare so far is explored less.
                weight = min(1, self.uses[field, key, None] / (0.05 * self.uses[field] or 1))
                weight *= field in visit.context or self.matters(field)
                if weight:
                    cells.append(((field, key, arm), value, weight))
                if field in visit.context or self.matters((feature, field)):
                    cells.append((((feature, field), (trait, key), "pair"), value, weight))
            for name, value, weight in cells:
                row[name] = value
                if name not in self.names:
                    unseen[arm] += weight * value**2 * self.prior.get(group_of(name), 0)
                elif not self.joint[at := self.names.index(name)]:
                    unseen[arm] -= (1 - weight) * value**2 * self.covariance[at, at]
            rows[arm], wear = self.vector(row), row.get(("strength", arm), 0)
            personal, bonus, charge = self.personal_rows(visit, arm)
            scores[arm] = rows[arm] @ self.mean + wear + self.vector(personal) @ self.mean
            taste = {n: v for n, v in personal.items() if "taste" in n or "hardiness" in n}
            usual = scores[arm] + (self.vector(shared) - self.vector(taste)) @ self.mean
            scale = 1 / max(0.1, 1 - self.share) if self.share else 0
            self.expected[arm] = scale, math.exp(usual), wear
            charge = np.clip(K.charge * (charge + self.charge(visit, arm)), -0.8, 0.8)
            scores[arm] += math.log(1 - charge) + K.taste_bonus * bonus
        leader, odds = max(scores, key=scores.get), np.zeros(self.arms)
        for arm in visit.eligible:
            gap = rows[arm] - rows[leader]
            spread = math.sqrt(gap @ self.covariance @ gap + unseen[arm] + unseen[leader] + 1e-30)
            better = norm.cdf((scores[arm] - scores[leader]) / (K.exploration * spread))
            odds[arm] = better / (1 - better)
        even = np.isin(np.arange(self.arms), visit.eligible) / len(visit.eligible)
        return 0.995 * odds / odds.sum() + 0.005 * even

    def use_field(self, field, breadth):
        self.uses[field] += 1
        self.breadths[field] = breadth

    def cell(self, name, share):
        """`share` is that of its field's uses after which it joins the covariance."""
        field = name[0]
        for whose in ("for all", "by arm"):
            self.prior.setdefault((field, whose), self.breadths[field] * K.context_spread**2)
        if name not in self.names and "slate" in name:
            self.add(name, K.slate_spread**2)
        elif name not in self.names:
            self.add(name, group=group_of(name))
        self.uses[name] += 1
        if self.uses[name] >= 4 + self.uses[field] * share:
            self.joint[self.names.index(name)] = True
        return name

    def cells(self, visit, arm):
        ((feature, trait),) = self.features[arm].items()
        predictors, row = dict.fromkeys(visit.context.items(), 1) | self.moment(visit), {}
        if len(visit.eligible) < self.arms:
            self.use_field("offer", 1)
            row[self.cell(("offer", visit.eligible, None), 0.01)] = 1
        self.use_field(feature, K.feature_breadth)
        row[self.cell((feature, trait, None), 0.01)] = 1
        for field, _ in predictors:
            self.use_field(field, 1 if field in visit.context else K.moment_breadth)
        for (field, key), value in predictors.items():
            is_given = field in visit.context
            for_all = 0.01 if is_given or field == "hour" else math.inf
            row[self.cell((field, key, None), for_all)] = value
            row[self.cell((field, key, arm), 0.001 if is_given else math.inf)] = value
            self.use_field((feature, field), K.pair_breadth if is_given else K.moment_breadth)
            pair = (feature, field), (trait, key), "pair"
            row[self.cell(pair, 0.01 if is_given else math.inf)] = value
        self.breadths |= dict.fromkeys(["own", ("trait", feature)], K.personal_breadth)
        self.breadths["novelty"] = 1
        novel = {name: value for name, value in self.visit_row(visit).items() if "novelty" in name}
        for name, value in (self.personal_rows(visit, arm)[0] | novel).items():
            if value:
                row[self.cell(name, 0)] = value
        return row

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
        row |= {(half_life, knot): ramp(doses[half_life], knot) for half_life, knot in RAMPS}
        row |= self.cells(visit, arm) | self.visit_row(visit)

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
        if doses[32]:
            self.returns += count
            self.usual_ramps += [count * row[each] for each in RAMPS]
        self.showings.append(Showing(visit.person, visit.day, arm, reward, *self.expected[arm]))
        self.pulls[arm] += 1
        if number in (64, 128, 256, 512, 1024):
            self.refit()

    def refit(self):
        ramps = self.vector(dict(zip(RAMPS, self.usual_ramps / self.returns, strict=True)))
        plausible = abs(ramps @ self.mean) + math.sqrt(ramps @ self.covariance @ ramps)
        wear_doubt = np.clip((plausible / K.notable_wear) ** 2, K.least_doubt, 1)
        doubt = 1 / (1 + sum(each.reward for each in self.showings) / K.field_patience)
        added = {}
        for group, old in self.prior.items():
            members = [at for at, each in enumerate(self.groups) if each == group]
            values = self.groups.count((group[0], "for all"))
            if group in self.usual:
                usual = self.usual[group] * (wear_doubt if group[0] == "wear" else 1)
            else:
                usual = doubt * self.breadths[group[0]] * K.context_spread**2 / (1 + values / 10)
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
