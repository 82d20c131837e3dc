"""What a built-in policy is: frozen, checked parameters that can start a state.

The rule itself is the state's methods: see `rotting._kernels.steps.State`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, ClassVar, NamedTuple

from rotting._curves import LATEST_PULL, as_curves
from rotting._errors import InputError, check_number, check_whole, quoted
from rotting._kernels.people.visit import Visit
from rotting._kernels.steps import State
from rotting._kernels.tally import Tally
from rotting._noise import LARGEST_SIGMA


def _parameter(default: object, check: Callable[[str, Any], object], **marks: bool) -> Any:
    return field(default=default, metadata={"check": check, **marks})


def number(default: float, **limits: Any) -> Any:
    """A real parameter. The limits are those of `check_number`."""
    if "below" not in limits:
        limits.setdefault("at_most", 1e12)
    return _parameter(default, partial(check_number, **limits))


def whole(default: int | None, *, at_least: int = 1) -> Any:
    return _parameter(default, partial(check_whole, at_least=at_least, at_most=LATEST_PULL))


def _check_switch(name: str, value: object) -> bool:
    meanings = {"true": True, "false": False, "1": True, "0": False}
    if (text := str(value).lower().removesuffix(".0")) not in meanings:
        raise InputError(f"{name} must be true or false, not {quoted(value)}.")
    return meanings[text]


def switch() -> Any:
    return _parameter(False, _check_switch)


# A scenario supplies the next three where they are left out.
def sigma_parameter(*, required: bool = True) -> Any:
    check = partial(check_number, at_least=0, at_most=LARGEST_SIGMA)
    return _parameter(None, check, supplied=True, required=required)


def horizon_parameter() -> Any:
    check = partial(check_whole, at_least=1, at_most=LATEST_PULL)
    return _parameter(None, check, supplied=True, required=True)


def curves_parameter() -> Any:
    return _parameter(None, lambda _, curves: as_curves(curves), supplied=True, required=True)


class ArmEstimate(NamedTuple):
    """What a policy believes about an arm's next pull."""

    mean: float
    low: float  # The ends of a 95% interval.
    high: float
    chance_of_wear: float


class Interval(NamedTuple):
    """An estimate, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


class PersonalWear(NamedTuple):
    """What a policy believes about how one person tires of an arm."""

    loss: dict[int, Interval]  # The share that the next showing loses, after so many in a row.
    recovery_days: Interval | None  # Until half the loss from three is gone. None unless `tiring`.
    tiring: bool  # The evidence leaves little doubt that people tire of it.


@dataclass(frozen=True, kw_only=True)
class Policy(ABC):
    """Base of the built-in policies. `str(policy)` is its string form.

    >>> import rotting
    >>> isinstance(rotting.policies.Fatigue(), rotting.policies.Policy)
    True
    """

    name: ClassVar[str]
    # The choice is a random draw, and not fixed by the state.
    _randomised: ClassVar[bool] = False
    _simulation_only: ClassVar[bool] = False
    # It is shown the person, the context and the time, and leaves each arm's chance in the visit.
    _reads_visits: ClassVar[bool] = False
    # It may learn a decision before its window closes, and have a late reward made good. The
    # published policies may not: their guarantees are for final rewards, in order.
    _learns_early: ClassVar[bool] = False
    _reads_features: ClassVar[bool] = False
    # An arm can be made as new by `_release` and by blanking its part of each array.
    _frees_arms: ClassVar[bool] = False
    # Raised whenever the state's writable arrays change in layout or meaning, as they are stored.
    _memory_version: ClassVar[int] = 1

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value = getattr(self, parameter.name)
            if value is not None or parameter.default is not None:
                checked = parameter.metadata["check"](f"{self.name}'s {parameter.name}", value)
                object.__setattr__(self, parameter.name, checked)

    def __str__(self) -> str:
        changed = [
            f"{parameter.name}={len(value) if isinstance(value, tuple) else value}"
            + (" given" if isinstance(value, tuple) else "")
            for parameter in fields(self)
            if (value := getattr(self, parameter.name)) != parameter.default
        ]
        return f"{self.name}:{','.join(changed)}" if changed else self.name

    @abstractmethod
    def _start(self, arms: int, room: int) -> State:
        """A state that has seen nothing. What grows with the pulls gets `room` places, 64 or more.

        Every required parameter is set by now.
        """

    def _estimate(self, state: Any, tally: Tally, arm: int) -> ArmEstimate | None:
        """None while the arm's rewards are too few."""
        raise InputError(f"{self.name} keeps no estimate of an arm. Use wear-ucb, which does.")

    def _earning(self, state: Any, arm: int) -> float | None:
        """The arm's mean from the people who get it now, if the policy suits arms to people."""
        return None

    def _personal_wear(self, state: Any, arm: int) -> PersonalWear | None:
        """None unless the policy learns it, and has had rewards from people who came back."""
        return None

    def _expected(self, state: Any, visit: Visit, arms: list[int]) -> list[float]:
        """The mean reward of each of these candidates, once `select` has been shown the visit."""
        raise InputError(
            f"{self.name} keeps no estimate of an arm. Use fatigue or wear-ucb, which do."
        )

    def _feature_wear(self, state: Any, feature: str) -> PersonalWear | None:
        """As `_personal_wear`, from other arms with the same value of this feature."""
        return None

    def _release(self, state: Any, arms: list[int]) -> None:  # noqa: B027
        """These arms are about to be blanked: take them out of what all arms share."""

    def _forget(self, state: Any) -> None:  # noqa: B027
        """A person is forgotten: drop whatever in the state could be one person's own."""

    def _warning(self, arms: int, horizon: int) -> str | None:
        """Why the policy is a poor fit for a problem of this size, if it is."""
        return None


def given(value: float | None) -> float:
    """A required parameter, which is set before any state is started."""
    assert value is not None
    return value
