"""Users' own policies, and river's, in the simulator's loop."""

import copy
import inspect
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, cast, runtime_checkable

import numpy as np

from rotting._errors import InputError, quoted
from rotting._kernels.tally import DECIDED, Tally


@dataclass(frozen=True, kw_only=True)
class RunSetup:
    """What a policy is told at the start of a run.

    >>> import rotting
    >>> class AtRandom:
    ...     def start(self, setup): self.setup = setup
    ...     def select(self): return self.setup.rng.integers(self.setup.arms)
    ...     def update(self, arm, reward): ...
    >>> result = rotting.simulate("paper-np", AtRandom(), runs=1, horizon=10)
    """

    arms: int
    horizon: int
    sigma: float
    rng: np.random.Generator  # Draw only from this, so that a seed repeats the result.


@dataclass(frozen=True, kw_only=True, slots=True)
class Visit:
    """Who is looking, as a user's own policy is shown it. Outside an audience it is nobody.

    >>> import rotting
    >>> class LastEligible:
    ...     def start(self, setup): ...
    ...     def select(self, visit): return visit.eligible[-1]
    ...     def update(self, arm, reward, visit): ...
    >>> result = rotting.simulate("loyal", LastEligible(), runs=1, horizon=100)
    >>> result.pulls["LastEligible"].tolist()
    [[0, 0, 0, 0, 100]]
    """

    person: int | None
    context: Mapping[str, str | float]
    day: float  # Since the run began.
    place: int  # In a slate, from 0.
    eligible: tuple[int, ...]  # The arms that may be chosen.


@runtime_checkable
class CustomPolicy(Protocol):
    """A policy in plain Python. Each run gets a deep copy of the object, and arms count from 0.

    To see who is looking, write `select(visit)` and `update(arm, reward, visit)`: see `Visit`.

    >>> import rotting
    >>> class First:
    ...     def start(self, setup): ...
    ...     def select(self): return 0
    ...     def update(self, arm, reward): ...
    >>> rotting.simulate("paper-np", First(), runs=1, horizon=10).pulls["First"].tolist()
    [[10, 0]]
    """

    def start(self, setup: RunSetup, /) -> None: ...

    def select(self) -> int: ...

    def update(self, arm: int, reward: float, /) -> None: ...


@runtime_checkable
class RiverLike(Protocol):
    """The part of `river.bandit.base.Policy` that is used here."""

    def pull(self, arm_ids: list[Any], /) -> Any: ...

    def update(self, arm_id: Any, reward: float, /) -> Any: ...

    def clone(self) -> Any: ...


class FromRiver:
    def __init__(self, policy: RiverLike) -> None:
        self.policy: Any = policy

    def start(self, setup: RunSetup) -> None:
        seeded = "seed" in inspect.signature(type(self.policy)).parameters
        self.policy = self.policy.clone({"seed": int(setup.rng.integers(2**32))} if seeded else {})

    def select(self, visit: Visit) -> int:
        arm: int = self.policy.pull(list(visit.eligible))
        return arm

    def update(self, arm: int, reward: float, visit: Visit) -> None:
        self.policy.update(arm, reward)


def as_custom(policy: object) -> CustomPolicy:
    if isinstance(policy, type):
        raise InputError(f"{policy.__name__} is a class. Give an object: {policy.__name__}().")
    if isinstance(policy, CustomPolicy):
        return policy
    if isinstance(policy, RiverLike):
        return cast(CustomPolicy, FromRiver(policy))
    missing = [name for name in ("start", "select", "update") if not hasattr(policy, name)]
    raise InputError(
        f"{quoted(policy)} is not a policy: it has no {' or '.join(missing)}. Give a name such as "
        "'wear-ucb', or an object with start(setup), select() and update(arm, reward)."
    )


def custom_label(policy: object) -> str:
    name = getattr(policy, "name", None)
    return name if isinstance(name, str) else type(policy).__name__


class CustomState:
    """A custom policy in the shape of a built-in one's state, for the loop to run uncompiled."""

    def __init__(self, policy: CustomPolicy, setup: RunSetup) -> None:
        self.policy: Any = copy.deepcopy(policy)
        self.policy.start(setup)
        self.asked_for, self.answer = -1, 0
        parameters = inspect.signature(self.policy.select).parameters.values()
        self.sees_visits = any(
            each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
            for each in parameters
        )
        all_arms = tuple(range(setup.arms))
        self.nobody = Visit(person=None, context={}, day=0.0, place=0, eligible=all_arms)

    def select(self, tally: Tally, visit: object) -> int:
        # The loop may ask twice for one decision, but the user's policy is asked once.
        if self.asked_for != tally.totals[DECIDED]:
            self.asked_for = tally.totals[DECIDED]
            self.answer = self.ask(self.nobody, self.asked_for)
        return self.answer

    def update(self, tally: Tally, arm: int, reward: float, visit: object) -> None:
        self.tell(self.nobody, arm, reward)

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False

    def ask(self, visit: Visit, decision: int) -> int:
        answer = self.policy.select(visit) if self.sees_visits else self.policy.select()
        arms = len(self.nobody.eligible)
        if not isinstance(answer, int | np.integer) or not 0 <= answer < arms:
            remedy = f"Return an arm: an int from 0 to {arms - 1}."
        elif len(visit.eligible) < arms and answer not in visit.eligible:
            remedy = "That arm is not on offer. Write select(visit), and keep to visit.eligible."
        else:
            return operator.index(answer)
        raise InputError(
            f"{custom_label(self.policy)}.select() gave {quoted(answer)} in round "
            f"{decision + 1:,}. {remedy}"
        )

    def tell(self, visit: Visit, arm: int, reward: float) -> None:
        if self.sees_visits:
            self.policy.update(int(arm), float(reward), visit)
        else:
            self.policy.update(int(arm), float(reward))
