"""One run of an audience as arrays, and what a showing earns in it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.means import Means, mean_at
from rotting._simulation.audiences.shapes import wear_at


class Visits(NamedTuple):
    """By visit, in the order of time."""

    person: Ints
    day: Floats
    factor: Floats  # What the person and the market multiply every arm's mean by.
    keen: NDArray[np.bool_]  # Whether the person is in the keener half.
    value: Ints  # [visit, field]: a row of `Arms.fit`.
    weight: Floats  # What that row is multiplied by: a number's value, or 1.
    context: Floats  # [visit, field], as policies are shown it.


class Arms(NamedTuple):
    means: Means
    fit: Floats  # [value, arm]: the log of a context's factor.
    taste: Floats  # [person, arm]: a factor. It has no rows where people have no tastes.
    wear: Floats  # [arm]: a table by dose.
    fading: Floats  # [arm, part]: the rate a day at which each part of a dose fades,
    parts: Floats  # and each part's weight.
    last_day: Floats  # When it is replaced. Arms are numbered from the oldest.
    sale: Floats  # The mean size of a reward.
    best_time: Floats  # As a share of the day.
    weekday: Floats  # [weekday, arm]: a factor.
    tires: NDArray[np.bool_]  # Whether anyone tires of it.


class Features(NamedTuple):
    """The values of all the arms' fields, numbered in one series. A number is one value."""

    value: Ints  # [arm, slot]: the values that the arm has,
    weight: Floats  # and how much: 1, or a number's standard score, or 0 in an empty slot.
    liking: Floats  # [person, value]: the log of a factor. It is appeal and taste together.
    wear: Floats  # [value]: as in `Arms`.
    fading: Floats


class Offer(NamedTuple):
    """Which arms a visit may be shown."""

    oldest: Ints  # [visit]: the first arm on offer.
    arms: int  # How many are on offer, from that one on.
    keen_arms: int  # How many of those only keen people may be shown.
    candidates: int  # How many are drawn for a visit, or 0 for all.
    key: int


class AudienceWorld(NamedTuple):
    """The people and arms of one run, as one policy has worn them."""

    visits: Visits
    arms: Arms
    features: Features
    offer: Offer
    tires: NDArray[np.bool_]  # [person]
    places: Floats
    hour_swing: float
    sale_spread: float
    key: int
    doses: Floats  # [person, arm]: the day of the last showing, and then the parts of the dose.
    feature_doses: Floats  # [person, value]: the same.
    slate: Ints  # The arms shown so far in this visit.
    earned: Floats

    def mark_eligible(self, decision: int, eligible: NDArray[np.int8]) -> None:
        visit, place = divmod(decision, len(self.places))
        _mark_offer(self.offer, visit, self.visits.keen[visit], eligible)
        for earlier in range(place):
            eligible[self.slate[earlier]] = 0

    def draw_reward(self, decision: int, arm: int, pull: int) -> float:
        """Show the arm. A decision's luck is the same whichever arm is shown."""
        visit, place = divmod(decision, len(self.places))
        chance = true_chance(self, decision, arm, pull)
        self.earned[arm] += chance * self.arms.sale[arm]
        self.slate[place] = arm
        person, day, features = self.visits.person[visit], self.visits.day[visit], self.features
        _add_showing(self.doses[person, arm], self.arms.fading[arm], day)
        for slot in range(features.value.shape[1]):
            if features.weight[arm, slot]:
                value = features.value[arm, slot]
                _add_showing(self.feature_doses[person, value], features.fading[value], day)
        luck = random_bits(self.key, decision)
        if uniform(luck) >= chance:
            return 0.0
        size = self.sale_spread * (normal(random_bits(luck, 0)) - 0.5 * self.sale_spread)
        reward: float = self.arms.sale[arm] * math.exp(size)
        return reward


@large_kernel
def true_chance(world: AudienceWorld, decision: int, arm: int, pull: int) -> float:
    """The chance of a reward, if this decision is the arm's `pull`-th pull."""
    visits, arms, features = world.visits, world.arms, world.features
    visit, place = divmod(decision, len(world.places))
    person, day = visits.person[visit], visits.day[visit]
    chance: float = mean_at(arms.means.shapes, arms.means.listed, arm, pull)[0]
    chance *= visits.factor[visit] * world.places[place] * _left_by_wear(world, person, day, arm)
    chance *= arms.weekday[int(day) % 7, arm]
    if world.hour_swing:
        chance *= 1.0 + world.hour_swing * math.cos(2.0 * math.pi * (day - arms.best_time[arm]))
    if len(arms.taste):
        chance *= arms.taste[person, arm]
    fit = 0.0
    for field in range(visits.value.shape[1]):
        fit += visits.weight[visit, field] * arms.fit[visits.value[visit, field], arm]
    for slot in range(features.value.shape[1]):
        fit += features.weight[arm, slot] * features.liking[person, features.value[arm, slot]]
    return min(1.0, chance * math.exp(fit))


@kernel
def _left_by_wear(world: AudienceWorld, person: int, day: float, arm: int) -> float:
    arms, features = world.arms, world.features
    if not (world.tires[person] and arms.tires[arm]):
        return 1.0
    dose = _dose(world.doses[person, arm], arms.fading[arm], arms.parts, day)
    left = wear_at(arms.wear[arm], dose)
    for slot in range(features.value.shape[1]):
        if features.weight[arm, slot]:
            value = features.value[arm, slot]
            doses, fading = world.feature_doses[person, value], features.fading[value]
            left *= wear_at(features.wear[value], _dose(doses, fading, arms.parts, day))
    return left


@kernel
def _dose(doses: Floats, fading: Floats, parts: Floats, day: float) -> float:
    dose = 0.0
    for part in range(len(parts) if doses[1] > 0.0 else 0):
        dose += parts[part] * doses[1 + part] * math.exp((doses[0] - day) * fading[part])
    return max(0.0, dose)


@kernel
def _add_showing(doses: Floats, fading: Floats, day: float) -> None:
    for part in range(len(fading)):
        doses[1 + part] = 1.0 + doses[1 + part] * math.exp((doses[0] - day) * fading[part])
    doses[0] = day


@large_kernel
def _mark_offer(offer: Offer, visit: int, keen: bool, eligible: NDArray[np.int8]) -> None:
    for arm in range(len(eligible)):
        eligible[arm] = 0
    oldest, closed = offer.oldest[visit], 0 if keen else offer.keen_arms
    if not offer.candidates:
        for arm in range(oldest, oldest + offer.arms):
            eligible[arm] = not closed or arm % offer.arms >= closed
    wanted, bits = offer.candidates, random_bits(offer.key, visit)
    while wanted:
        bits = random_bits(bits, 0)
        arm = oldest + int(uniform(bits) * offer.arms)
        if arm % offer.arms >= closed and not eligible[arm]:
            eligible[arm] = 1
            wanted -= 1
