"""A policy's state and tally, and how they grow."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.people.visit import new_visit
from rotting._kernels.ranking import Ranking
from rotting._kernels.steps import WORKSPACES
from rotting._kernels.tally import KEY, new_tally
from rotting.policies._policy import Policy

FIRST_ROOM = 64

Memory = Mapping[str, NDArray[Any]]


def memory_of(part: Any, path: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays that hold what a state has learned, by name."""
    if isinstance(part, np.ndarray):
        if part.flags.writeable:
            yield path, part
    elif isinstance(part, tuple) and type(part) not in {Ranking, *WORKSPACES}:
        for name, inner in zip(part._fields, part, strict=True):  # type: ignore[attr-defined]
            yield from memory_of(inner, f"{path}.{name}")


def emptied(part: Any) -> Any:
    """A part of a state with the same types and no memory, which more room can fill in later."""
    if isinstance(part, np.ndarray):
        return np.zeros((0,) * part.ndim, part.dtype) if part.flags.writeable else part
    return type(part)(*map(emptied, part)) if isinstance(part, tuple) else part


def clear_arms(memory: Memory, for_one: Memory, for_two: Memory, arms: list[int]) -> None:
    """Give these arms the values of a new one.

    Where each array keeps an arm is found from two blank memories, for one arm and for two.
    """
    for name, array in memory.items():
        blank = for_one[name]
        for axis, (one, two) in enumerate(zip(blank.shape, for_two[name].shape, strict=True)):
            first, each = 2 * one - two, two - one
            if each and array.shape[axis] >= first + each * (max(arms) + 1):
                places = first + each * np.array(arms)[:, None] + np.arange(each)
                np.moveaxis(array, axis, 0)[places] = np.moveaxis(blank, axis, 0)[first:]


class Learner:
    """After making, growing or restoring one, call `refresh_all` on its state."""

    def __init__(self, policy: Policy, arms: int, key: int, room: int = FIRST_ROOM) -> None:
        self.policy = policy
        self.room = room
        self.state = policy._start(arms, room)
        self.tally = new_tally(arms, key)
        self.visit = new_visit(arms)

    @property
    def arms(self) -> int:
        return len(self.tally.pulls)

    def memory(self) -> dict[str, NDArray[Any]]:
        """With the policy, the number of arms and the room, all that is needed to go on."""
        return dict([*memory_of(self.state, "state"), *memory_of(self.tally, "tally")])

    def restore(self, memory: Memory) -> None:
        """Take over the memory of a learner with no more arms or room than this one."""
        for name, array in self.memory().items():
            corner = tuple(map(slice, map(min, array.shape, memory[name].shape)))
            array[corner] = memory[name][corner]

    def __reduce__(self) -> tuple[Any, ...]:
        # A plain copy would make the constants writable, and so take them for memory.
        made_from = (self.policy, self.arms, int(self.tally.totals[KEY]), self.room)
        return Learner, made_from, self.memory()

    __setstate__ = restore

    def make_room(self) -> None:
        visit = self.visit  # A request may be half-way through.
        self._grow(self.arms, 2 * self.room)
        self.visit = visit

    def add_arms(self, count: int) -> None:
        self._grow(self.arms + count, self.room)

    def clear_arms(self, arms: list[int]) -> None:
        """For a policy that `_frees_arms`."""
        self.policy._release(self.state, arms)
        one, two = (Learner(self.policy, count, 0, self.room).memory() for count in (1, 2))
        clear_arms(self.memory(), one, two, arms)

    def _grow(self, arms: int, room: int) -> None:
        larger = Learner(self.policy, arms, int(self.tally.totals[KEY]), room)
        larger.restore(self.memory())
        vars(self).update(vars(larger))
