"""Users' own policies, and river's, in the simulator's loop."""

import copy
import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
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
    features: Sequence[Mapping[str, Any]] = ()  # A dict for each arm, empty where it has none.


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
        self.arms = setup.arms
        parameters = inspect.signature(self.policy.select).parameters.values()
        self.takes_visits = any(
            each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
            for each in parameters
        )

    def select(self, tally: Tally, visit: Visit) -> int:
        answer = self.policy.select(visit) if self.takes_visits else self.policy.select()
        if not isinstance(answer, int | np.integer) or not 0 <= answer < self.arms:
            remedy = f"Return an arm: an int from 0 to {self.arms - 1}."
        elif len(visit.eligible) < self.arms and answer not in visit.eligible:
            remedy = "That arm is not on offer. Write select(visit), and keep to visit.eligible."
        else:
            return operator.index(answer)
        raise InputError(
            f"{custom_label(self.policy)}.select() gave {quoted(answer)} in round "
            f"{tally.totals[DECIDED] + 1:,}. {remedy}"
        )

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        if self.takes_visits:
            self.policy.update(int(arm), float(reward), visit)
        else:
            self.policy.update(int(arm), float(reward))

    def refresh(self, tally: Tally, arm: int) -> None:
        pass

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return False


class CustomView:
    """Shows a custom policy each visit, and the same again beside its reward. See `views`."""

    def __init__(self, describe_visit: Callable[[Tally, int], Visit]) -> None:
        self.describe_visit = describe_visit
        self.waiting: dict[int, Visit] = {}

    def shows_people(self) -> bool:
        return True

    def visit_to_choose(self, tally: Tally, decision: int) -> Visit:
        visit = self.waiting[decision] = self.describe_visit(tally, decision)
        return visit

    def note_choice(self, tally: Tally, decision: int, arm: int) -> None:
        pass

    def note_reward(self, decision: int, arm: int, reward: float) -> None:
        pass

    def visit_to_learn(self, tally: Tally, decision: int, arm: int) -> Visit:
        return self.waiting.pop(decision)
