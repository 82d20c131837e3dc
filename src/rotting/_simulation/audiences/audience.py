"""An audience: who comes and when, and how they tire."""

import copy
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from rotting._curves import Constant, Curve, Exponential, Floats
from rotting._errors import InputError, check_number, check_whole, quoted
from rotting._noise import Bernoulli
from rotting._simulation.audiences.fields import (
    Fields,
    Range,
    check_context_fields,
    check_features,
    check_half_life,
    check_range,
    check_spread,
    check_strength,
    count_values,
)
from rotting._simulation.audiences.shapes import RECOVERY_SHAPES, Wear, check_shape, check_wear
from rotting._simulation.environment import Environment, check_horizon
from rotting._simulation.scenario import Scenario

# Each keeps a run under about 2 GB.
MOST_PEOPLE_BY_ARMS = 30_000_000
MOST_ROUNDS_BY_FIELDS = 40_000_000
MOST_VALUES_BY_ARMS = 10_000_000
_MOST_ARMS = 10_000
_MOST_FEATURES_OF_AN_ARM = 64
_SPREADS = ("arm", "person", "taste", "visit", "sale", "weekday")


@dataclass(eq=False, repr=False)
class Audience(Environment):
    """Simulated people, who tire of an arm as they see it and recover while they do not.

    The chance of a reward is `rate` times a factor for each of: the arm, the arm in this context
    and at this time, the person, their taste for the arm, their days since joining, the market, the
    place, their dose of the arm, the arm's pulls, and each of its features. A *dose* is the
    person's showings, each fading with time. A *spread* is the deviation of a factor's log. Each
    run draws its own people and arms, and a pair is a range from which each arm draws.

    Args:
        arms: How many are on offer at a time. With `lifetime`, how many there are in all.
        people: How many may come.
        days: How long it runs.
        visits: Their number in all. Without it, each person comes once a day.
        rate: The chance of a reward where every factor is 1.
        wear: The factor by dose d and strength s: "none"; "power", (1 + d)^−s; "exponential",
            e^(−sd); "hyperbolic", 1/(1 + sd); or "capped", 1 − s·min(d, 1). Or [dose, factor]
            points, or a function of the dose, either of which is raised to the power s.
        strength: That s.
        half_life: The days in which a showing fades by half.
        recovery: How it fades: "exponential", "long-tailed" or "delayed".
        context: For each field, a dict of `values` (how many texts; 0 for a number), `spread`, and
            `per` ("visit" or "person").
        features: For each field of the arms, a dict of `values` (how many texts; 0 for a number);
            `tags` (above 0, an arm has a list of up to so many values); the `spread` of a value's
            appeal, its `context_spread` and its `taste_spread`; and the `wear`, `strength` and
            `half_life` by the person's dose of all arms that have the value.
        arm_spread: Of the arms.
        person_spread: Of the people. The keen also come more often.
        taste_spread: Of each person's taste for each arm.
        visit_spread: Of how often people come.
        stay: With it, people join on any day, some before the first, and leave after so many days.
            From a pair each person draws their own, most of them a short one.
        novelty: The factor on the day of joining. It falls to 1 in a week.
        swing: The market's rise and fall in a day. Weekends and a slow walk go with it.
        hour_swing: Each arm's own rise and fall in a day, around its own best time.
        weekday_spread: Of each arm's own factor for each day of the week.
        sitting: The mean number of visits that a person makes in a row.
        sitting_gap: The minutes between those visits.
        tireless_arms: The share of the arms that nobody tires of.
        tireless_people: The share of the people who never tire.
        audience_wear: Whether arms also wear by their pulls in all, as in the scenario "ads".
        keen_arms: How many arms only the keener half of the people may be shown.
        weekly_arms: How many of the oldest arms are replaced each week.
        lifetime: The days for which each arm is on offer, in a catalogue that turns over steadily.
        candidates: With it, a visit may be shown only so many of the arms, drawn at random.
        sale_spread: Above 0, a reward is a sale of log-normal size, whose mean differs by arm.
        places: What each place of a slate is worth. A visit has a round for each.

    >>> import rotting
    >>> readers = rotting.Audience(5, people=500, days=14, rate=0.1, wear="power", strength=0.4)
    >>> readers
    <Audience 'custom': 5 arms, 500 people, 14 days, 7,000 rounds>
    """

    arms: int
    _: KW_ONLY
    people: int
    days: float
    visits: int | None = None
    rate: float = 0.05
    wear: Wear = "none"
    strength: Range = 1.0
    half_life: Range = 7.0
    recovery: str = "exponential"
    context: Fields = field(default_factory=dict)
    features: Fields = field(default_factory=dict)
    arm_spread: float = 0.2
    person_spread: float = 0.5
    taste_spread: float = 0.0
    visit_spread: float = 1.0
    stay: Range | None = None
    novelty: float = 1.0
    swing: float = 0.3
    hour_swing: float = 0.0
    weekday_spread: float = 0.0
    sitting: float = 1.0
    sitting_gap: float = 1.0
    tireless_arms: float = 0.0
    tireless_people: float = 0.0
    audience_wear: bool = False
    keen_arms: int = 0
    weekly_arms: int = 0
    lifetime: float | None = None
    candidates: int | None = None
    sale_spread: float = 0.0
    places: Sequence[float] = (1.0,)
    name: str = "custom"
    description: str = ""

    def __post_init__(self) -> None:
        self._check_traffic()
        self._check_factors()
        self._check_offer()
        all_arms = self.arms + self.weekly_arms * (math.ceil(self.days / 7) - 1)
        _check_size("Arms in all", all_arms, _MOST_ARMS)
        held = sum(max(1, each["tags"]) for each in self.features.values())
        _check_size("The count of an arm's features and tags", held, _MOST_FEATURES_OF_AN_ARM)
        size = all_arms + count_values(self.features)
        arms = "(arms + feature values)" if self.features else "arms"
        _check_size(f"People × {arms}", self.people * size, MOST_PEOPLE_BY_ARMS)
        size *= count_values(self.context)
        _check_size(f"Context values × {arms}", size, MOST_VALUES_BY_ARMS)
        horizon = max(1, round(self._visits_a_day() * self.days)) * len(self.places)
        self.horizon, self.noise = self._checked_horizon(horizon), Bernoulli()
        draw = partial(_draw_arms, all_arms, self.rate, self.arm_spread, self.audience_wear)
        self._without_people = Scenario(draw, horizon=self.horizon, noise=self.noise)
        self.arm_names = self._without_people.arm_names

    def draw(self, *, seed: int = 0, run: int = 0) -> tuple[Curve, ...]:
        """In one run, each arm's chance of a reward by its pulls, where other factors are 1."""
        return self._without_people.draw(seed=seed, run=run)

    def __repr__(self) -> str:
        return (
            f"<Audience {self.name!r}: {len(self.arm_names)} arms, {self.people:,} people, "
            f"{self._days_played():,.3g} days, {self.horizon:,} rounds>"
        )

    def _check_traffic(self) -> None:
        self.people = check_whole("people", self.people, at_least=1, at_most=MOST_PEOPLE_BY_ARMS)
        self.days = check_number("days", self.days, above=0, at_most=10_000)
        if self.visits is not None:
            self.visits = check_whole("visits", self.visits, at_least=1)
        if self.stay is not None:
            self.stay = check_range("stay", self.stay, at_least=1, at_most=10_000)
        self.sitting = check_number("sitting", self.sitting, at_least=1, at_most=1_000)
        self.sitting_gap = check_number("sitting_gap", self.sitting_gap, above=0, at_most=1_440)
        if self.sitting > 1 and self.visits is None:
            raise InputError("sitting needs visits: without it, each person comes once a day.")

    def _check_factors(self) -> None:
        self.rate = check_number("rate", self.rate, above=0, below=1)
        self.wear = check_wear(self.wear)
        self.strength = check_strength("strength", self.strength)
        self.half_life = check_half_life("half_life", self.half_life)
        self.recovery = check_shape("recovery", self.recovery, list(RECOVERY_SHAPES))
        self.context = check_context_fields(self.context)
        self.features = check_features(self.features)
        for name in (f"{each}_spread" for each in _SPREADS):
            setattr(self, name, check_spread(name, getattr(self, name)))
        for name in ("swing", "hour_swing", "tireless_arms", "tireless_people"):
            setattr(self, name, check_number(name, getattr(self, name), at_least=0, at_most=1))
        self.novelty = check_number("novelty", self.novelty, above=0, at_most=100)
        if not isinstance(self.audience_wear, bool):
            raise InputError(
                f"audience_wear must be true or false, not {quoted(self.audience_wear)}."
            )

    def _check_offer(self) -> None:
        """Every visit must be able to fill its slate."""
        self.arms = check_whole("arms", self.arms, at_least=1, at_most=_MOST_ARMS)
        self.weekly_arms = check_whole("weekly_arms", self.weekly_arms, at_most=self.arms)
        if self.lifetime is not None:
            self.lifetime = check_number("lifetime", self.lifetime, above=0, at_most=10_000)
            if self.weekly_arms:
                raise InputError("lifetime and weekly_arms both replace arms. Keep one.")
        at_a_time = self._arms_at_a_time()
        if not isinstance(self.places, list | tuple) or not 1 <= len(self.places) <= at_a_time:
            raise InputError(
                f"places is {quoted(self.places)}. List what each is worth, such as [1, 0.6], "
                f"and no more places than arms on offer at a time ({at_a_time:,})."
            )
        self.places = tuple(
            check_number("A place", each, above=0, at_most=10) for each in self.places
        )
        places = len(self.places)
        self.keen_arms = check_whole("keen_arms", self.keen_arms, at_most=at_a_time - places)
        if self.candidates is not None:
            self.candidates = check_whole("candidates", self.candidates, at_least=places)
            if self.candidates > (open_to_all := at_a_time - self.keen_arms):
                raise InputError(
                    f"candidates is {self.candidates:,}, but only {open_to_all:,} arms are on "
                    "offer to everyone at a time. Give fewer candidates or more arms."
                )

    def _arms_at_a_time(self) -> int:
        if self.lifetime is None:
            return self.arms
        return max(1, round(self.arms * self.lifetime / (self.days + self.lifetime)))

    def _visits_a_day(self) -> float:
        if self.visits is not None:
            return self.visits / self.days
        if self.stay is None:
            return self.people
        return float(self._stays().sum()) / self._days_of_joining()

    def _stays(self) -> Floats:
        """Whole days for each person, spread evenly over the logs of the range."""
        ranks = (np.arange(self.people) + 0.5) / self.people
        return np.asarray(np.exp(np.interp(ranks, (0, 1), np.log(self.stay or 1))).round())

    def _days_of_joining(self) -> int:
        """Joining starts a stay before the first day, so that the traffic is even. In a longer run
        each person joins again after so many days."""
        return math.ceil(self.days + float(np.max(self.stay or 0)))

    def _days_played(self) -> float:
        """Another horizon keeps the traffic, and so changes the days."""
        return self.horizon / len(self.places) / self._visits_a_day()

    def _checked_horizon(self, horizon: int) -> int:
        horizon = check_horizon(horizon)
        size = horizon * (2 + len(self.context))
        _check_size("Rounds × (2 + context fields)", size, MOST_ROUNDS_BY_FIELDS)
        _check_size("Days", math.ceil(horizon / len(self.places) / self._visits_a_day()), 100_000)
        return horizon

    def _portable(self) -> Self:
        """Checked again: its fields may have been changed, and compiled code checks nothing."""
        return replace(self)._with_horizon(self.horizon)

    def _with_horizon(self, horizon: int | None) -> Self:
        if horizon is None or horizon == self.horizon:
            return self
        other = copy.copy(self)
        other.horizon = self._checked_horizon(horizon)
        other._without_people = self._without_people._with_horizon(horizon)
        return other

    @property
    def _runs_draw_arms(self) -> bool:
        return True

    def _sigma(self, arms: Sequence[Curve]) -> float:
        return self._without_people._sigma(arms)


def ad_wear(generator: np.random.Generator) -> tuple[float, float]:
    """The share of its first rate that an ad keeps in the end, and its half-life in pulls."""
    kept = generator.uniform(0.1, 0.6)
    return kept, math.exp(generator.uniform(math.log(3_000), math.log(60_000)))


def _draw_arms(
    count: int, rate: float, spread: float, audience_wear: bool, generator: np.random.Generator
) -> list[Curve]:
    curves: list[Curve] = []
    for start in np.minimum(1.0, rate * generator.lognormal(0, spread, count)).tolist():
        kept, half_life = ad_wear(generator)
        worn = Exponential(start=start, floor=start * kept, half_life=half_life)
        curves.append(worn if audience_wear else Constant(start))
    return curves


def _check_size(what: str, size: int, most: int) -> None:
    if size > most:
        raise InputError(f"{what} is {size:,}, and the limit is {most:,}. Use a smaller audience.")
