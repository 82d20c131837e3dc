"""A problem to simulate: arms, noise and a horizon."""

import bisect
import copy
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, Self, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from rotting._curves import (
    Curve,
    CurveLike,
    Floats,
    FunctionCurve,
    Ints,
    Table,
    as_curve,
    as_curves,
)
from rotting._errors import InputError, check_whole, quoted
from rotting._kernels.compiling import compiled
from rotting._kernels.means import Changes, mean_in_round
from rotting._noise import Bernoulli, Gaussian, Jackpot, Noise, prize
from rotting._simulation.changes import Change, Shift, as_changes, pack_changes
from rotting._simulation.environment import Environment, check_horizon

MOST_ARMS = 100_000
# Where means change with time, the σ that policies are told is the largest at so many rounds.
_SIGMA_ROUNDS = 500

Made = TypeVar("Made")
Arms = Sequence[CurveLike] | Mapping[str, CurveLike]
DrawArms = Callable[[np.random.Generator], Arms]


@runtime_checkable
class FittedModel(Protocol):
    """What is used here of `rotting.Model`, which this package must not import."""

    def _wear_scenario(self) -> tuple[dict[str, Curve], int]: ...


class Scenario(Environment):
    """Arms that wear out, the noise on their rewards, and the number of rounds.

    `arms` is a list of curves, a dict of them by name, or a function that draws either from
    a NumPy generator, afresh for each run. A curve may be a function of the pull number.
    `curves` is the family that policies such as `cto` are told the arms come from.

    `noise` is one for all arms, or a list with one for each. `changes` lists what time does to the
    means, whether or not their arms are pulled: each is a `Shift`, a `Swing` or a `Drift`.

    >>> import rotting
    >>> rotting.Scenario(
    ...     {"old": rotting.Constant(0.03), "new": rotting.Exponential(start=0.06, half_life=900)},
    ...     horizon=10_000,
    ...     noise=rotting.Bernoulli(),
    ...     changes=[rotting.Swing(period=2_000, size=0.3)],
    ... )
    <Scenario 'custom': 2 arms, horizon 10,000, Bernoulli()>
    """

    def __init__(
        self,
        arms: Arms | DrawArms,
        *,
        horizon: int,
        noise: Noise | Sequence[Noise],
        curves: Sequence[CurveLike] | None = None,
        changes: Sequence[Change] = (),
        name: str = "custom",
        description: str = "",
    ) -> None:
        self.name = name
        self.description = description
        self.horizon = check_horizon(horizon)
        self.curves = None if curves is None else as_curves(curves)
        self._draw_arms = arms if callable(arms) else None
        first = arms(np.random.default_rng(0)) if callable(arms) else arms
        self._given = _listed(first)
        names = first if isinstance(first, Mapping) else range(len(first))
        self.arm_names = tuple(map(str, names))
        self.noise = _checked_noise(noise, len(self.arm_names))
        self.changes = as_changes(changes)
        self._changes = pack_changes(self.changes, self.arm_names, _limits(self._noises()))
        self._fixed_arms = self._checked(self._given)

    @classmethod
    def from_means(
        cls,
        means: ArrayLike,
        *,
        noise: Noise | Sequence[Noise],
        curves: Sequence[CurveLike] | None = None,
        name: str = "custom",
    ) -> Self:
        """`means[arm, n]` is the mean of that arm's pull n + 1. The horizon is a row's length."""
        try:
            table = np.asarray(means, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            table = np.empty(0)
        if table.ndim != 2 or table.size == 0:
            raise InputError("means must be numbers in rows of equal length, one row for each arm.")
        arms = [naming_arm(str(arm), Table, row) for arm, row in enumerate(table)]
        return cls(arms, horizon=table.shape[1], noise=noise, curves=curves, name=name)

    @classmethod
    def from_model(cls, model: FittedModel, *, name: str = "export") -> Self:
        """A week of an export's running ads, as clicks from the curves that `rotting.fit` found.

        It is what `rotting compare ads.csv` simulates.

        >>> import polars, rotting
        >>> days = polars.date_range(polars.date(2024, 1, 1), polars.date(2024, 1, 28), eager=True)
        >>> rows = {"day": days, "arm": "sale", "impressions": 900, "successes": range(60, 32, -1)}
        >>> rotting.Scenario.from_model(rotting.fit(polars.DataFrame(rows))).arm_names
        ('sale',)
        """
        if not isinstance(model, FittedModel):
            raise InputError(f"{quoted(model)} is not a model. Give what rotting.fit returns.")
        curves, horizon = model._wear_scenario()
        return cls(
            curves,
            horizon=horizon,
            noise=Bernoulli(),
            name=name,
            description="A simulation from curves fitted to this export, not a record of what "
            "happened. An arm is a running ad, and its first pull is that ad's next impression",
        )

    def draw(self, *, seed: int = 0, run: int = 0) -> tuple[Curve, ...]:
        """The arms' curves in one run of a simulation with this seed."""
        if self._draw_arms is None:
            return self._fixed_arms
        seed, run = check_whole("seed", seed), check_whole("run", run)
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(run, 1)))
        arms = _listed(self._draw_arms(generator))
        if len(arms) != len(self.arm_names):
            raise InputError(
                f"Run {run} drew {len(arms)} arms, not {len(self.arm_names)}. "
                "Draw the same number each time."
            )
        return self._checked(arms)

    def __repr__(self) -> str:
        return (
            f"<Scenario {self.name!r}: {len(self.arm_names)} arms, "
            f"horizon {self.horizon:,}, {self.noise}>"
        )

    @property
    def _runs_draw_arms(self) -> bool:
        return self._draw_arms is not None

    def _portable(self) -> Self:
        """Without the functions that its tables came from, which a process cannot be sent."""
        other = copy.copy(self)
        other._given = self._fixed_arms
        return other

    def _with_horizon(self, horizon: int | None) -> Self:
        if horizon is None or horizon == self.horizon:
            return self
        other = copy.copy(self)
        other.horizon = check_horizon(horizon)
        other._fixed_arms = other._checked(self._given)
        return other

    def _noises(self) -> tuple[Noise, ...]:
        return self.noise if isinstance(self.noise, tuple) else (self.noise,) * len(self.arm_names)

    def _sigma(self, arms: Sequence[Curve]) -> float:
        if isinstance(self.noise, Gaussian):
            return self.noise.sigma
        return max(map(self._sigma_of, range(len(arms)), arms, self._noises()))

    def _sigma_of(self, arm: int, curve: Curve, noise: Noise) -> float:
        if isinstance(noise, Gaussian):
            return noise.sigma
        size = prize(noise)
        means = _nearest(size / 2, curve, self.horizon)
        if self.changes:
            starts = [change.first for change in self.changes if isinstance(change, Shift)]
            even = np.linspace(1, self.horizon, _SIGMA_ROUNDS)
            rounds = np.append(even, np.minimum(starts, self.horizon)).astype(np.int64)
            worn = np.array([curve.mean(1), *means, curve.mean(self.horizon)])
            return math.sqrt(compiled(_largest_variance)(self._changes, arm, worn, rounds, size))
        return math.sqrt(max(0.0, *(mean * (size - mean) for mean in means)))

    def _checked(self, arms: Sequence[CurveLike]) -> tuple[Curve, ...]:
        return tuple(
            naming_arm(name, self._checked_arm, arm, noise)
            for name, arm, noise in zip(self.arm_names, arms, self._noises(), strict=True)
        )

    def _checked_arm(self, arm: CurveLike, noise: Noise) -> Curve:
        curve = as_curve(arm)
        if isinstance(curve, FunctionCurve):
            curve = Table(curve.means(self.horizon))
        if isinstance(noise, Jackpot) and (mean := curve.mean(self.horizon)) < 0:
            raise InputError(
                f"The mean of pull {self.horizon:,} is {mean:g}. Jackpot rewards need means of 0 "
                "or more: raise it, or use Gaussian noise."
            )
        if isinstance(noise, Bernoulli):
            for pull in (1, self.horizon):
                if not 0 <= (mean := curve.mean(pull)) <= 1:
                    raise InputError(
                        f"The mean of pull {pull:,} is {mean:g}. Bernoulli rewards need means "
                        "from 0 to 1: write 2% as 0.02, or use Gaussian noise."
                    )
        return curve


def _checked_noise(noise: Noise | Sequence[Noise], arms: int) -> Noise | tuple[Noise, ...]:
    listed = tuple(noise) if isinstance(noise, list | tuple) else (noise,)
    if not all(isinstance(each, Noise) for each in listed):
        raise InputError(
            "noise must be rotting.Gaussian(sigma=...), rotting.Bernoulli() or "
            f"rotting.Jackpot(size=...), or a list of them, not {quoted(noise)}."
        )
    if isinstance(noise, Noise):
        return noise
    if len(listed) != arms:
        raise InputError(f"noise lists {len(listed)} for {arms} arms. Give one for each arm.")
    return listed[0] if len(set(listed)) == 1 else listed


def _limits(noises: Sequence[Noise]) -> Floats:
    limits = {Gaussian: (-math.inf, math.inf), Bernoulli: (0.0, 1.0), Jackpot: (0.0, math.inf)}
    return np.array([limits[type(noise)] for noise in noises])


def _largest_variance(changes: Changes, arm: int, worn: Floats, rounds: Ints, size: float) -> float:
    largest = 0.0
    for now in rounds:
        for level in worn:
            mean = mean_in_round(changes, arm, level, now)
            largest = max(largest, mean * (size - mean))
    return largest


def _listed(arms: Arms) -> tuple[CurveLike, ...]:
    if not isinstance(arms, Sequence | Mapping) or not 1 <= len(arms) <= MOST_ARMS:
        raise InputError(f"A scenario needs a list of 1 to {MOST_ARMS:,} arms' curves.")
    return tuple(arms.values() if isinstance(arms, Mapping) else arms)


def naming_arm(name: str, make: Callable[..., Made], *arguments: object) -> Made:
    """Make an arm's curve or noise, and say whose it is if it is refused."""
    try:
        return make(*arguments)
    except InputError as error:
        raise InputError(f"Arm {name if name.isdigit() else quoted(name)}: {error}") from None


def _nearest(level: float, curve: Curve, horizon: int) -> list[float]:
    if (first := curve.mean(1)) <= level:
        return [first]
    above = bisect.bisect(range(1, horizon + 1), -level, key=lambda pull: -curve.mean(pull))
    return [curve.mean(above), curve.mean(min(above + 1, horizon))]
