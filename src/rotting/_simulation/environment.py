"""What `simulate` takes: a `Scenario`, whose arms wear for everyone, or an `Audience` of people."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

from rotting._curves import Curve
from rotting._errors import check_whole
from rotting._noise import Noise
from rotting._simulation.changes import Change

LONGEST_HORIZON = 10**10


def check_horizon(horizon: object) -> int:
    return check_whole("horizon", horizon, at_least=1, at_most=LONGEST_HORIZON)


class Environment(ABC):
    name: str
    description: str
    horizon: int
    arm_names: tuple[str, ...]
    noise: Noise | tuple[Noise, ...]
    curves: tuple[Curve, ...] | None = None  # The family that policies such as `cto` are told of.
    changes: tuple[Change, ...] = ()

    @abstractmethod
    def draw(self, *, seed: int = 0, run: int = 0) -> tuple[Curve, ...]:
        """The arms' curves in one run of a simulation with this seed."""

    @property
    @abstractmethod
    def _runs_draw_arms(self) -> bool:
        """Whether each run has arms of its own."""

    @abstractmethod
    def _sigma(self, arms: Sequence[Curve]) -> float:
        """What policies are told: the largest deviation of any pull of these arms."""

    @abstractmethod
    def _with_horizon(self, horizon: int | None) -> Self: ...

    @abstractmethod
    def _portable(self) -> Self:
        """A copy that can be sent to another process."""
