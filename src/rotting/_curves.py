"""Wear curves: an arm's mean reward against its own pulls, counted from 1.

The formulas are plain functions that take a number or an array, so that the curve objects here
and the compiled simulator share them.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rotting._errors import InputError, check_number, check_whole, quoted, unknown

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

LARGEST_MEAN = 1e15
LATEST_PULL = 10**15
# Means computed in floating point may wobble upwards by this share without being a rise.
ROUNDING = 1e-12


def linear_mean(pull: Any, start: float, floor: float, pulls: float) -> Any:
    return floor + (start - floor) * np.maximum(0.0, 1.0 - (pull - 1.0) / pulls)


def exponential_mean(pull: Any, start: float, floor: float, half_life: float) -> Any:
    return floor + (start - floor) * np.exp2((1.0 - pull) / half_life)


def power_law_mean(pull: Any, theta: float, scale: float, offset: float, plateau: float) -> Any:
    """A plateau of 0 stands for none."""
    age = np.floor(pull / plateau) + 1.0 if plateau else pull
    return offset + scale * np.power(age, -theta)


class Curve:
    """The mean reward of each pull of an arm. It never rises.

    >>> import rotting
    >>> curve = rotting.Linear(start=1, pulls=4)
    >>> curve.mean(2), curve.means(3).tolist()
    (0.75, [1.0, 0.75, 0.5])
    """

    # Not an ABC, whose slow `isinstance` would show in every run of a simulation.
    def _at(self, pulls: Floats) -> Floats:
        raise InputError("A curve of your own is a plain function of the pull number, not a Curve.")

    def mean(self, pull: int) -> float:
        """The mean of that pull. The first is pull 1."""
        return float(self._at(np.array([float(check_whole("pull", pull, at_least=1))]))[0])

    def means(self, pulls: int) -> Floats:
        """The means of the first `pulls` pulls."""
        return self._at(np.arange(1.0, check_whole("pulls", pulls) + 1.0))

    def _check_level(self, name: str) -> None:
        self._check(name, at_least=-LARGEST_MEAN, at_most=LARGEST_MEAN)

    def _check(self, name: str, **limits: float) -> None:
        object.__setattr__(self, name, check_number(name, getattr(self, name), **limits))

    def _check_count(self, name: str) -> None:
        count = check_whole(name, getattr(self, name), at_least=1, at_most=LATEST_PULL)
        object.__setattr__(self, name, count)


def _rise(pull: int, before: float, after: float) -> InputError:
    return InputError(
        f"The mean rises at pull {pull:,}, from {before:.10g} to {after:.10g}. Means must not rise "
        "with pulls, or the oracle would not be optimal: level or lower it."
    )


def _never_rising(means: ArrayLike) -> Floats:
    try:
        values = np.array(means, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.ndim != 1 or values.size == 0:
        raise InputError(f"means must be a list of one or more numbers, not {quoted(means)}.")
    if (broken := np.flatnonzero(~(np.abs(values) <= LARGEST_MEAN))).size:
        raise InputError(
            f"The mean of pull {broken[0] + 1:,} is {values[broken[0]]}. "
            f"Give a finite number within ±{LARGEST_MEAN:g}."
        )
    lowest = np.minimum.accumulate(values)
    if (rises := np.flatnonzero(values - lowest > ROUNDING * np.abs(lowest))).size:
        first = int(rises[0])
        raise _rise(first + 1, values[first - 1], values[first])
    lowest.flags.writeable = False
    return lowest


@dataclass(frozen=True)
class Constant(Curve):
    """No wear: every pull has the mean `level`.

    >>> import rotting
    >>> rotting.Constant(0.5).mean(1_000)
    0.5
    """

    level: float

    def __post_init__(self) -> None:
        self._check_level("level")

    def _at(self, pulls: Floats) -> Floats:
        return np.full_like(pulls, self.level)


@dataclass(frozen=True, kw_only=True)
class _Falling(Curve):
    start: float
    floor: float = 0.0

    def _check_fall(self, first_change: int) -> None:
        self._check_level("start")
        self._check_level("floor")
        if self.floor > self.start:
            raise _rise(first_change, self.start, self.mean(first_change))


@dataclass(frozen=True, kw_only=True)
class Step(_Falling):
    """`start` for the first `pulls` pulls, then `floor`.

    >>> import rotting
    >>> rotting.Step(start=1, floor=0.4, pulls=2).means(4).tolist()
    [1.0, 1.0, 0.4, 0.4]
    """

    pulls: int

    def __post_init__(self) -> None:
        self._check_count("pulls")
        self._check_fall(self.pulls + 1)

    def _at(self, pulls: Floats) -> Floats:
        return np.where(pulls <= self.pulls, self.start, self.floor)


@dataclass(frozen=True, kw_only=True)
class Linear(_Falling):
    """Falls in a straight line from `start`, and stays at `floor` after `pulls` pulls.

    >>> import rotting
    >>> rotting.Linear(start=1, pulls=4).means(6).tolist()
    [1.0, 0.75, 0.5, 0.25, 0.0, 0.0]
    """

    pulls: float

    def __post_init__(self) -> None:
        self._check("pulls", at_least=1e-9)
        self._check_fall(2)

    def _at(self, pulls: Floats) -> Floats:
        return np.asarray(linear_mean(pulls, self.start, self.floor, self.pulls))


@dataclass(frozen=True, kw_only=True)
class Exponential(_Falling):
    """Falls from `start` towards `floor`, halving the gap every `half_life` pulls.

    >>> import rotting
    >>> rotting.Exponential(start=1, floor=0.5, half_life=10).mean(11)
    0.75
    """

    half_life: float

    def __post_init__(self) -> None:
        self._check("half_life", at_least=1e-9)
        self._check_fall(2)

    def _at(self, pulls: Floats) -> Floats:
        return np.asarray(exponential_mean(pulls, self.start, self.floor, self.half_life))


@dataclass(frozen=True)
class PowerLaw(Curve):
    """offset + scale·n^−theta. With a `plateau` of p pulls, ⌊n/p⌋ + 1 stands in for n.

    >>> import rotting
    >>> rotting.PowerLaw(0.5).mean(4)
    0.5
    """

    theta: float
    _: KW_ONLY
    scale: float = 1.0
    offset: float = 0.0
    plateau: int | None = None

    def __post_init__(self) -> None:
        self._check("theta", above=0)
        self._check_level("scale")
        self._check_level("offset")
        if self.plateau is not None:
            self._check_count("plateau")
        if self.scale < 0:
            first_change = max(2, self.plateau or 0)
            raise _rise(first_change, self.mean(first_change - 1), self.mean(first_change))

    def _at(self, pulls: Floats) -> Floats:
        plateau = self.plateau or 0
        return np.asarray(power_law_mean(pulls, self.theta, self.scale, self.offset, plateau))


class Table(Curve):
    """The mean of each pull, listed. Later pulls keep the last one.

    >>> import rotting
    >>> rotting.Table([0.9, 0.5]).means(3).tolist()
    [0.9, 0.5, 0.5]
    """

    def __init__(self, values: ArrayLike) -> None:
        self._values = _never_rising(values)
        self._hash = hash((self._values + 0.0).tobytes())

    @property
    def values(self) -> Floats:
        return self._values

    def _at(self, pulls: Floats) -> Floats:
        return self._values[np.minimum(pulls, self._values.size).astype(np.int64) - 1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and np.array_equal(self._values, other._values)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"Table({np.array2string(self._values, threshold=6, separator=', ')})"


@dataclass(frozen=True)
class FunctionCurve(Curve):
    """A user's function of the pull number. It is checked as far as it is evaluated."""

    function: Callable[[int], float] = field(hash=False)  # Not every callable has a hash.

    def _at(self, pulls: Floats) -> Floats:
        return np.array(
            [check_number(f"The mean of pull {pull:,}", self.function(pull)) for pull in
             map(int, pulls)]
        )  # fmt: skip

    def means(self, pulls: int) -> Floats:
        return _never_rising(super().means(pulls)) if pulls else np.empty(0)


CurveLike = Curve | Callable[[int], float]


def as_curve(curve: CurveLike) -> Curve:
    if isinstance(curve, Curve):
        return curve
    if callable(curve) and not isinstance(curve, type):
        return FunctionCurve(curve)
    raise InputError(
        f"{quoted(curve)} is not a curve. Give one such as rotting.PowerLaw(theta=0.3), "
        "or a function of the pull number."
    )


def as_curves(curves: Sequence[CurveLike]) -> tuple[Curve, ...]:
    if not isinstance(curves, Sequence) or isinstance(curves, str) or not curves:
        raise InputError(f"curves must be a list of one or more curves, not {quoted(curves)}.")
    return tuple(as_curve(curve) for curve in curves)


SHAPES: dict[str, type[Curve]] = {
    "constant": Constant,
    "step": Step,
    "linear": Linear,
    "exponential": Exponential,
    "power-law": PowerLaw,
    "table": Table,
}


def curve_to_record(curve: Curve) -> dict[str, Any]:
    """The curve as JSON-ready values, in the form that scenario files use."""
    for shape, kind in SHAPES.items():
        if type(curve) is kind:
            if isinstance(curve, Table):
                return {"shape": shape, "values": curve.values.tolist()}
            return {"shape": shape} | vars(curve)
    raise InputError("A curve given as a function cannot be stored. Give it as a rotting.Table.")


def curve_from_record(record: dict[str, Any]) -> Curve:
    values = dict(record)
    if "shape" not in values:
        raise InputError(f"The curve has no shape. Add shape = one of {', '.join(SHAPES)}.")
    shape = "-".join(str(values.pop("shape")).lower().replace("_", " ").split())
    if shape not in SHAPES:
        raise unknown("shape", shape, SHAPES)
    kind: Any = SHAPES[shape]
    names = ["values"] if kind is Table else [each.name for each in fields(kind)]
    for key in values:
        if key not in names:
            raise unknown(f"{shape} parameter", key, names)
    # A dataclass keeps each default as a class attribute.
    for name in names:
        if name not in values and (kind is Table or not hasattr(kind, name)):
            raise InputError(f"A {shape} curve needs {name}. Add it.")
    curve: Curve = kind(**values)
    return curve
