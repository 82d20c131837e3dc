"""Drawing the visits of one run: who comes when, and in what context."""

import math

import numpy as np
from numpy.random import Generator

from rotting._curves import Floats, Ints
from rotting._kernels.people.context import NUMBER, encode_context
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.fields import value_name
from rotting._simulation.audiences.world import Visits

# The correlation of the logs of a person's rate of reward and their rate of visits.
_KEEN_COME_MORE = 0.5
# As multiples of the daily swing: the weekend's fall, and the spread of a day's step of the walk.
_WEEKEND_FALL, _WALK = 2 / 3, 0.1
_DAYS_OF_NOVELTY = 7.0
_MINUTES_A_DAY = 1_440


def draw_visits(audience: Audience, generator: Generator) -> Visits:
    count, people = -(-audience.horizon // len(audience.places)), audience.people
    keenness, habit = generator.standard_normal((2, people))
    habit = _KEEN_COME_MORE * keenness + math.sqrt(1 - _KEEN_COME_MORE**2) * habit
    rates = np.exp(audience.visit_spread * habit)
    draw = _sittings if audience.sitting > 1 else _arrivals
    person, day, tenure = draw(audience, count, rates, generator)
    factor = np.exp(audience.person_spread * keenness)[person]
    factor *= 1 + (audience.novelty - 1) * np.maximum(0, 1 - tenure / _DAYS_OF_NOVELTY) ** 2
    factor *= _market(day, audience.swing, generator)
    return Visits(
        person, day, factor, keenness[person] > 0, *_contexts(audience, person, generator)
    )


def _arrivals(
    audience: Audience, count: int, rates: Floats, generator: Generator
) -> tuple[Ints, Floats, Floats]:
    """Who comes, when, and how many days after they joined."""
    if audience.stay is not None:
        return _passing_visits(audience, count, rates, generator)
    people = audience.people
    if audience.visits is None:  # Each at their own hour.
        tenure, person = np.divmod(np.arange(count), people)
        return person, tenure + (person + 0.5) / people, tenure.astype(float)
    person = np.repeat(np.arange(people), generator.multinomial(count, rates / rates.sum()))
    generator.shuffle(person)
    day = np.sort(generator.uniform(0, audience._days_played(), count))
    return person, day, day


def _sittings(
    audience: Audience, count: int, rates: Floats, generator: Generator
) -> tuple[Ints, Floats, Floats]:
    """Arrivals, each of which begins a row of visits."""
    lengths = 1 + generator.poisson(audience.sitting - 1, count)
    starts = lengths.cumsum() - lengths
    sitting = starts.searchsorted(np.arange(count), side="right") - 1
    later = (np.arange(count) - starts[sitting]) * audience.sitting_gap / _MINUTES_A_DAY
    arrivals = _arrivals(audience, int(sitting[-1]) + 1, rates, generator)
    person, day, tenure = (each[sitting] for each in arrivals)
    order = np.argsort(day + later, kind="stable")
    return person[order], (day + later)[order], (tenure + later)[order]


def _passing_visits(
    audience: Audience, count: int, rates: Floats, generator: Generator
) -> tuple[Ints, Floats, Floats]:
    """The arrivals of people who join and leave."""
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
