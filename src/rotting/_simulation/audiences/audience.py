"""An audience: who comes and when, and how they tire."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from rotting._curves import Constant, Curve, Exponential, Floats
from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._kernels.people.context import check_context
from rotting._noise import Bernoulli
from rotting._simulation.audiences.shapes import RECOVERY_SHAPES, Wear, check_shape, check_wear
from rotting._simulation.environment import Environment, check_horizon
from rotting._simulation.scenario import Scenario

# Each keeps a run under about 2 GB.
MOST_PEOPLE_BY_ARMS = 30_000_000
MOST_ROUNDS_BY_FIELDS = 40_000_000
MOST_VALUES_BY_ARMS = 10_000_000
_MOST_ARMS = 10_000

Range = float | Sequence[float]
_FIELD = {"values": 0, "spread": 0.2, "per": "visit"}


@dataclass(eq=False, repr=False)
class Audience(Environment):
    """Simulated people, who tire of an arm as they see it and recover while they do not.

    The chance of a reward is `rate` times a factor for each of: the arm, the arm in this context,
    the person, their taste for the arm, their days since joining, the market, the place, their dose
    of the arm, and the arm's pulls. A *dose* is the person's showings, each fading with time. A
    *spread* is the deviation of a factor's log. Each run draws its own people and arms, and a pair
    is a range from which each arm draws.

    Args:
        arms: How many are on offer at a time.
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
        arm_spread: Of the arms.
        person_spread: Of the people. The keen also come more often.
        taste_spread: Of each person's taste for each arm.
        visit_spread: Of how often people come.
        stay: With it, people join on any day, some before the first, and leave after so many days.
            From a pair each person draws their own, most of them a short one.
        novelty: The factor on the day of joining. It falls to 1 in a week.
        swing: The market's rise and fall in a day. Weekends and a slow walk go with it.
        audience_wear: Whether arms also wear by their pulls in all, as in the scenario "ads".
        keen_arms: How many arms only the keener half of the people may be shown.
        weekly_arms: How many of the oldest arms are replaced each week.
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
    context: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    arm_spread: float = 0.2
    person_spread: float = 0.5
    taste_spread: float = 0.0
    visit_spread: float = 1.0
    stay: Range | None = None
    novelty: float = 1.0
    swing: float = 0.3
    audience_wear: bool = False
    keen_arms: int = 0
    weekly_arms: int = 0
    sale_spread: float = 0.0
    places: Sequence[float] = (1.0,)
    name: str = "custom"
    description: str = ""

    def __post_init__(self) -> None:
        self.arms = check_whole("arms", self.arms, at_least=1, at_most=_MOST_ARMS)
        self.people = check_whole("people", self.people, at_least=1, at_most=MOST_PEOPLE_BY_ARMS)
        self.days = check_number("days", self.days, above=0, at_most=10_000)
        if self.visits is not None:
            self.visits = check_whole("visits", self.visits, at_least=1)
        self.rate = check_number("rate", self.rate, above=0, below=1)
        self.wear = check_wear(self.wear)
        self.strength = _checked_range("strength", self.strength, at_least=0, at_most=100)
        self.half_life = _checked_range("half_life", self.half_life, at_least=1e-6, at_most=1e9)
        self.recovery = check_shape("recovery", self.recovery, list(RECOVERY_SHAPES))
        self.context = _checked_fields(self.context)
        for name in ("arm_spread", "person_spread", "taste_spread", "visit_spread", "sale_spread"):
            setattr(self, name, _checked_spread(name, getattr(self, name)))
        if self.stay is not None:
            self.stay = _checked_range("stay", self.stay, at_least=1, at_most=10_000)
        self.novelty = check_number("novelty", self.novelty, above=0, at_most=100)
        self.swing = check_number("swing", self.swing, at_least=0, at_most=1)
        if not isinstance(self.audience_wear, bool):
            raise InputError(
                f"audience_wear must be true or false, not {quoted(self.audience_wear)}."
            )
        if not isinstance(self.places, list | tuple) or not 1 <= len(self.places) <= self.arms:
            raise InputError(
                f"places is {quoted(self.places)}. List what each is worth, such as [1, 0.6], "
                "and no more places than arms."
            )
        self.places = tuple(
            check_number("A place", each, above=0, at_most=10) for each in self.places
        )
        spare = self.arms - len(self.places)
        self.keen_arms = check_whole("keen_arms", self.keen_arms, at_most=spare)
        self.weekly_arms = check_whole("weekly_arms", self.weekly_arms, at_most=self.arms)
        all_arms = self.arms + self.weekly_arms * (math.ceil(self.days / 7) - 1)
        values = sum(max(1, each["values"]) for each in self.context.values())
        _check_size("Arms in all", all_arms, _MOST_ARMS)
        _check_size("People × arms", self.people * all_arms, MOST_PEOPLE_BY_ARMS)
        _check_size("Context values × arms", values * all_arms, MOST_VALUES_BY_ARMS)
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


def _checked_spread(name: str, spread: object) -> float:
    return check_number(name, spread, at_least=0, at_most=5)


def _checked_range(name: str, given: Range, **limits: float) -> tuple[float, float]:
    ends = given if isinstance(given, list | tuple) and len(given) == 2 else (given, given)
    low, high = sorted(check_number(name, end, **limits) for end in ends)
    return low, high


def _checked_fields(context: object) -> dict[str, dict[str, Any]]:
    if not isinstance(context, Mapping) or not all(
        isinstance(f, Mapping) for f in context.values()
    ):
        raise InputError(
            f"context is {quoted(context)}. Describe each field, as in "
            "{'device': {'values': 3, 'spread': 0.2}}."
        )
    check_context(dict.fromkeys(context))
    checked = {}
    for name, given in sorted(context.items()):
        for key in given.keys() - _FIELD.keys():
            raise unknown(f"key of the field {quoted(name)}", str(key), _FIELD)
        settings = {**_FIELD, **given}
        checked[name] = {
            "values": check_whole(f"The values of {quoted(name)}", settings["values"]),
            "spread": _checked_spread(f"The spread of {quoted(name)}", settings["spread"]),
            "per": check_shape("per", settings["per"], ["visit", "person"]),
        }
    return checked
