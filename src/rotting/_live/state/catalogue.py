"""A bandit's arms: their names, states and features. Lists and arrays are by the arm's number.

In a large catalogue, the number of an arm that retired long enough ago is *freed* for a new one.
So what is kept by arm goes with the arms that are live, however many have come and gone.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from rotting._kernels.people.context import Context
from rotting._kernels.people.features import NUMBERS, Arms, new_arms
from rotting._live.log.arms import NumberState, change_arms
from rotting._live.log.events import ArmReset, ArmsAdded, ArmsDescribed, ArmSet, ArmsFreed

# Up to so many arms, none is freed, and arrays have no spare room.
SMALL_CATALOGUE = 256
_CAP_KEYS = 1 << 32


class Catalogue:
    active: NDArray[np.int8]  # As long as the arrays, which may have room to spare.

    def __init__(self, names: list[str], features: Sequence[Context] = ()) -> None:
        count = len(names)
        self.names, self.features = list(names), list(features) or [{} for _ in names]
        self.states: list[NumberState] = ["active"] * count
        self.cap_keys = list(range(count))  # What caps know an arm by. It outlasts a reset.
        self.retired_at: dict[int, float] = {}
        # For each number that has been freed, the count of decisions then, and the time.
        self.freed_at: dict[int, tuple[int, float]] = {}
        self.encoded = new_arms(count, features)
        self.version = 0  # It changes whenever a number gets a new arm.
        self._index()

    @property
    def live(self) -> int:
        return len(self.names) - len(self.free) - len(self.retired_at)

    @cached_property
    def active_arms(self) -> list[int]:
        arms: list[int] = np.flatnonzero(self.active).tolist()
        return arms

    def in_order(self) -> dict[str, int]:
        """The `numbers`, in an order that is the same in every process and outlasts a reset."""
        return dict(sorted(self.numbers.items(), key=lambda item: self.cap_keys[item[1]]))

    def feature_names(self) -> list[str]:
        return sorted(set().union(*self.features))

    def make_room(self, arms: int) -> None:
        self.encoded = self.encoded.grown(arms)
        if arms > len(self.active):
            self.active = np.pad(self.active, (0, arms - len(self.active)))

    def change(self, event: ArmsAdded | ArmSet | ArmReset) -> list[int]:
        """Returns the arms that are added, set or replaced. `make_room` for new ones first."""
        arms = change_arms(self.names, self.states, event)
        self._extend()
        for arm in arms if not isinstance(event, ArmSet) else ():
            self.numbers[self.names[arm]] = arm
            self.free.discard(arm)
            self.version += 1
        if isinstance(event, ArmReset):
            self.cap_keys[arms[0]] = self.cap_keys[event.arm]
            self._describe(arms[0], self.features[event.arm])
            arms.append(event.arm)
        for arm in arms:
            is_active = self.states[arm] == "active"
            self.offered += is_active - int(self.active[arm])
            self.active[arm] = is_active
            self.retired_at.pop(arm, None)
            if self.states[arm] in ("retired", "replaced"):
                self.retired_at[arm] = event.time
        vars(self).pop("active_arms", None)
        return arms

    def describe(self, event: ArmsDescribed) -> None:
        for arm, features in zip(event.arms, event.features, strict=True):
            self._describe(arm, features)

    def set_free(self, event: ArmsFreed, decided: int) -> None:
        for arm in event.arms:
            if self.states[arm] == "retired":
                del self.numbers[self.names[arm]]
            del self.retired_at[arm]
            self.names[arm], self.states[arm] = "", "free"
            self.free.add(arm)
            self.freed_at[arm] = decided, event.time
            self.encoded.tags[arm] += NUMBERS
            self.cap_keys[arm] = int(self.encoded.tags[arm]) % _CAP_KEYS
            self._describe(arm, {})

    def mend(self, now: float) -> None:
        """Work out again what follows from the names and states, after an interrupt."""
        self._extend()
        self._index()
        self.retired_at = {
            arm: self.retired_at.get(arm, now)
            for arm, state in enumerate(self.states)
            if state in ("retired", "replaced")
        }
        vars(self).pop("active_arms", None)

    def to_record(self) -> dict[str, Any]:
        return {
            "arms": self.names,
            "states": self.states,
            "features": self.features,
            "cap_keys": self.cap_keys,
            "tags": self.encoded.tags.tolist(),
            "retired_at": list(self.retired_at.items()),
            "freed_at": list(self.freed_at.items()),
            "widths": [self.encoded.features.shape[1], self.encoded.traits.shape[1]],
            "arms_version": self.version,
        }

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        own = cls(record["arms"], record["features"])
        own.states, own.cap_keys = record["states"], record["cap_keys"]
        own.retired_at, own.version = dict(record["retired_at"]), record["arms_version"]
        own.freed_at = {arm: tuple(when) for arm, when in record["freed_at"]}
        encoded = own.encoded.grown(len(record["tags"]), *record["widths"])
        own.encoded = Arms(encoded.features, encoded.traits, np.array(record["tags"], np.int64))
        own._index()
        return own

    def _extend(self) -> None:
        self.features += [{} for _ in self.names[len(self.features) :]]
        self.cap_keys += range(len(self.cap_keys), len(self.names))

    def _describe(self, arm: int, features: Context) -> None:
        self.features[arm], self.encoded = features, self.encoded.described(arm, features)

    def _index(self) -> None:
        states = list(enumerate(self.states))
        self.numbers = {
            self.names[arm]: arm for arm, state in states if state not in ("replaced", "free")
        }
        self.free = {arm for arm, state in states if state == "free"}
        self.active = np.zeros(len(self.encoded.tags), np.int8)
        self.active[: len(states)] = [state == "active" for state in self.states]
        self.offered = int(self.active.sum())  # How many are active.
