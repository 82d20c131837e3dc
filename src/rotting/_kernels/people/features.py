"""What a policy is told of the arms: their features, as the numbers that kernels take.

A *trait* is a value that arms can share, and so that a person can like or tire of: a text, a tag
or a whole number. "shoes" is a trait of the feature "category".
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.people.context import (
    Context,
    Value,
    as_tag,
    context_row,
    key_of,
    values_of,
)

MOST_TRAITS = 8
# An arm's *tag* is its number, plus this much for each earlier arm that had the number.
NUMBERS = 1 << 20
# Keys in a person's record are taken modulo this, which single precision holds exactly.
KEYS = 1 << 24


class Arms(NamedTuple):
    """By arm. Without features, the first two have no width."""

    features: Floats  # Rows as a context's.
    traits: Ints  # [arm, trait]: its key, which is below 0, and its feature's. 0 ends them early.
    tags: Ints

    def grown(self, arms: int = 0, features: int = 0, traits: int = 0) -> Self:
        """With room for at least so many of each."""
        count, wide, long = len(self.tags), self.features.shape[1], self.traits.shape[1]
        if arms <= count and features <= wide and traits <= long:
            return self
        rows = (0, max(0, arms - count))
        return type(self)(
            np.pad(self.features, (rows, (0, max(0, features - wide)), (0, 0))),
            np.pad(self.traits, (rows, (0, max(0, traits - long)), (0, 0))),
            np.r_[self.tags, np.arange(count, arms)],
        )

    def described(self, arm: int, features: Context) -> Self:
        """With this arm's checked features. It is changed in place if it is wide enough."""
        # Single texts come first, since only so many traits are followed.
        fields = sorted(features, key=lambda name: (_rank(features[name]), name))
        values = [_encoded(name, each) for name in fields for each in values_of(features[name])]
        traits = [trait for _, trait in values if trait][:MOST_TRAITS]
        arms = self.grown(0, len(values), len(traits))
        arms.features[arm], arms.traits[arm] = 0.0, 0
        rows = np.frombuffer(b"".join(row for row, _ in values))
        arms.features[arm, : len(values)] = rows.reshape(-1, 3)
        arms.traits[arm, : len(traits)] = np.reshape(traits, (-1, 2))
        return arms


def new_arms(count: int, features: Sequence[Context] = ()) -> Arms:
    arms = Arms(np.zeros((count, 0, 3)), np.zeros((count, 0, 2), np.int64), np.arange(count))
    for arm, its in enumerate(features):
        arms = arms.described(arm, its) if its else arms
    return arms


def feature_key(name: str) -> int:
    """As a trait has it."""
    return key_of(name) % (KEYS - 1) + 1


def _rank(value: Value | list[Value]) -> int:
    return 0 if isinstance(value, str) else 2 if isinstance(value, list) else 1


@lru_cache(maxsize=4096, typed=True)
def _encoded(name: str, value: Value) -> tuple[bytes, tuple[int, int] | None]:
    row = context_row(f"\0{name}", value)  # No context has a field of that name.
    if isinstance(value, float) and not value.is_integer():
        return row, None
    return row, (-feature_key(f"{name}\0{as_tag(value)}"), feature_key(name))
