"""One run of an audience as arrays: who comes when, and what a showing earns."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.draws import normal, random_bits, uniform
from rotting._kernels.means import Means, mean_at
from rotting._kernels.people.context import NUMBER, encode_context
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.shapes import RECOVERY_SHAPES, check_wear, wear_at, wear_table

# The correlation of the logs of a person's rate of reward and their rate of visits.
_KEEN_COME_MORE = 0.5
# As multiples of the daily swing: the weekend's fall, and the spread of a day's step of the walk.
_WEEKEND_FALL, _WALK = 2 / 3, 0.1
# The mean sale, and its spread by arm.
_SALE, _ARM_SALE_SPREAD = 40.0, 0.2
_DAYS_OF_NOVELTY = 7.0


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
    first_day: Floats
    last_day: Floats
    only_keen: NDArray[np.bool_]
    sale: Floats  # The mean size of a reward.


class AudienceWorld(NamedTuple):
    """The people and arms of one run, as one policy has worn them."""

    visits: Visits
    arms: Arms
    places: Floats
    sale_spread: float
    key: int
    doses: Floats  # [person, arm]: the day of the last showing, and then the parts of the dose.
    slate: Ints  # The arms shown so far in this visit.
    earned: Floats

    def mark_eligible(self, decision: int, eligible: NDArray[np.int8]) -> None:
        visit, place = divmod(decision, len(self.places))
        day, keen, arms = self.visits.day[visit], self.visits.keen[visit], self.arms
        for arm in range(len(eligible)):
            is_open = arms.first_day[arm] <= day < arms.last_day[arm]
            eligible[arm] = is_open and (keen or not arms.only_keen[arm])
        for earlier in range(place):
            eligible[self.slate[earlier]] = 0

    def draw_reward(self, decision: int, arm: int, pull: int) -> float:
        """Show the arm. A decision's luck is the same whichever arm is shown."""
        visit, place = divmod(decision, len(self.places))
        chance = true_chance(self, decision, arm, pull)
        self.earned[arm] += chance * self.arms.sale[arm]
        self.slate[place] = arm
        doses, day = self.doses[self.visits.person[visit], arm], self.visits.day[visit]
        for part in range(len(self.arms.parts)):
            left = math.exp((doses[0] - day) * self.arms.fading[arm, part])
            doses[1 + part] = 1.0 + doses[1 + part] * left
        doses[0] = day
        luck = random_bits(self.key, decision)
        if uniform(luck) >= chance:
            return 0.0
        size = self.sale_spread * (normal(random_bits(luck, 0)) - 0.5 * self.sale_spread)
        reward: float = self.arms.sale[arm] * math.exp(size)
        return reward


@large_kernel
def true_chance(world: AudienceWorld, decision: int, arm: int, pull: int) -> float:
    """The chance of a reward, if this decision is the arm's `pull`-th pull."""
    visits, arms = world.visits, world.arms
    visit, place = divmod(decision, len(world.places))
    chance: float = mean_at(arms.means.shapes, arms.means.listed, arm, pull)[0]
    chance *= (
        visits.factor[visit]
        * world.places[place]
        * wear_at(arms.wear[arm], _dose(world, visit, arm))
    )
    if len(arms.taste):
        chance *= arms.taste[visits.person[visit], arm]
    fit = 0.0
    for field in range(visits.value.shape[1]):
        fit += visits.weight[visit, field] * arms.fit[visits.value[visit, field], arm]
    return min(1.0, chance * math.exp(fit))


@kernel
def _dose(world: AudienceWorld, visit: int, arm: int) -> float:
    doses, dose = world.doses[world.visits.person[visit], arm], 0.0
    for part in range(len(world.arms.parts) if doses[1] > 0.0 else 0):
        left = math.exp((doses[0] - world.visits.day[visit]) * world.arms.fading[arm, part])
        dose += world.arms.parts[part] * doses[1 + part] * left
    return max(0.0, dose)


def new_world(audience: Audience, visits: Visits, arms: Arms, key: int) -> AudienceWorld:
    count = len(arms.sale)
    return AudienceWorld(
        visits=visits,
        arms=arms,
        places=np.array(audience.places),
        sale_spread=audience.sale_spread,
        key=key,
        doses=np.zeros((audience.people, count, 1 + len(arms.parts))),
        slate=np.zeros(len(audience.places), np.int64),
        earned=np.zeros(count),
    )


def draw_arms(audience: Audience, means: Means, generator: Generator) -> Arms:
    count, wear = len(audience.arm_names), check_wear(audience.wear)
    fits = [
        generator.normal(0, field["spread"], (max(1, field["values"]), count))
        for field in audience.context.values()
    ]
    strengths = np.interp(generator.random(count), (0, 1), audience.strength)
    half_lives = np.exp(np.interp(generator.random(count), (0, 1), np.log(audience.half_life)))
    parts, rates = np.array(RECOVERY_SHAPES[audience.recovery]).T.copy()
    # An arm takes the place of the one that came `arms` before it.
    weeks = np.maximum(0, (np.arange(count) - audience.arms) // max(1, audience.weekly_arms) + 1)
    sales = _SALE * generator.lognormal(0, _ARM_SALE_SPREAD, count)
    with_tastes = audience.people if audience.taste_spread else 0
    return Arms(
        means=means,
        taste=generator.lognormal(0, audience.taste_spread, (with_tastes, count)),
        fit=np.concatenate([np.zeros((0, count)), *fits]),
        wear=np.array([wear_table(wear, strength) for strength in strengths]),
        fading=rates / half_lives[:, None],
        parts=parts,
        first_day=7.0 * weeks,
        last_day=np.r_[7.0 * weeks[audience.arms :], np.full(audience.arms, np.inf)],
        only_keen=np.arange(count) % audience.arms < audience.keen_arms,
        sale=sales if audience.sale_spread else np.ones(count),
    )


def draw_visits(audience: Audience, generator: Generator) -> Visits:
    count, people = -(-audience.horizon // len(audience.places)), audience.people
    keenness, habit = generator.standard_normal((2, people))
    habit = _KEEN_COME_MORE * keenness + math.sqrt(1 - _KEEN_COME_MORE**2) * habit
    rates = np.exp(audience.visit_spread * habit)
    if audience.stay is not None:
        person, day, tenure = _passing_visits(audience, count, rates, generator)
    elif audience.visits is None:  # Each at their own hour.
        tenure, person = np.divmod(np.arange(count), people)
        day = tenure + (person + 0.5) / people
    else:
        person = np.repeat(np.arange(people), generator.multinomial(count, rates / rates.sum()))
        generator.shuffle(person)
        day = tenure = np.sort(generator.uniform(0, audience._days_played(), count))
    factor = np.exp(audience.person_spread * keenness)[person]
    factor *= 1 + (audience.novelty - 1) * np.maximum(0, 1 - tenure / _DAYS_OF_NOVELTY) ** 2
    factor *= _market(day, audience.swing, generator)
    return Visits(
        person, day, factor, keenness[person] > 0, *_contexts(audience, person, generator)
    )


def _passing_visits(
    audience: Audience, count: int, rates: Floats, generator: Generator
) -> tuple[Ints, Floats, Floats]:
    """Of people who join and leave: who comes, when, and how many days after they joined."""
    people, cycle, end = audience.people, audience._days_of_joining(), audience._days_played()
    # A cycle to spare, since chance may leave daily visits a little short by the last day.
    cycles = np.arange(-1, math.ceil(end / cycle) + 1)
    joined = (cycle * (cycles[:, None] + generator.permutation(people) / people)).ravel()
    stays = np.tile(generator.permutation(audience._stays()), len(cycles))
    if audience.visits is None:
        spell = np.repeat(np.arange(len(joined)), stays.astype(np.int64))
        day = joined[spell] + np.arange(len(spell)) - (stays.cumsum() - stays)[spell]
    else:
        first, last = joined.clip(0, end), (joined + stays).clip(0, end)
        if not (last > first).any():  # So few people that nobody is there.
            last[people] = first[people] + end
        weights = np.tile(rates, len(cycles)) * (last - first)
        spell = generator.choice(len(joined), count, p=weights / weights.sum())
        day = generator.uniform(first[spell], last[spell])
    order = np.argsort(day, kind="stable")[np.count_nonzero(day < 0) :][:count]
    return spell[order] % people, day[order], day[order] - joined[spell[order]]


def _market(day: Floats, swing: float, generator: Generator) -> Floats:
    steps = generator.normal(0, _WALK * swing, math.ceil(day[-1]) + 1)
    walk = np.interp(day, np.arange(len(steps)), np.cumsum(steps))
    weekend = 1 - _WEEKEND_FALL * swing * (day % 7 >= 5)
    return np.asarray((1 + swing * np.sin(2 * np.pi * day)) * weekend * np.exp(walk))


def value_name(value: int) -> str:
    return f"v{value}"


def _contexts(
    audience: Audience, person: Ints, generator: Generator
) -> tuple[Ints, Floats, Floats]:
    shape = (len(person), len(audience.context))
    value, weight, context = np.zeros(shape, np.int64), np.ones(shape), np.zeros((*shape, 3))
    first = 0
    for at, (name, field) in enumerate(audience.context.items()):
        by_person = field["per"] == "person"
        owner, owners = (person, audience.people) if by_person else (slice(None), len(person))
        if field["values"]:
            drawn = generator.integers(field["values"], size=owners)[owner]
            rows = [encode_context({name: value_name(each)}) for each in range(field["values"])]
            value[:, at], context[:, at] = first + drawn, np.concatenate(rows)[drawn]
        else:
            value[:, at], weight[:, at] = first, generator.standard_normal(owners)[owner]
            context[:, at] = encode_context({name: 0.0})
            context[:, at, NUMBER] = weight[:, at]
        first += max(1, field["values"])
    return value, weight, context
