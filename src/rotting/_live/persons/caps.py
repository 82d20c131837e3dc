"""Frequency caps: how often one person may be shown something."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._kernels.people.record import DAY
from rotting._live.limits import LARGEST_CAP, LONGEST_CAP_DAYS, MOST_CAPS, check_list

CappedShowing = tuple[float, int]  # Its time, and the arm's first number, which outlasts a reset.


@dataclass(frozen=True)
class Cap:
    """At most `count` decisions for one person in any `days` days.

    A call without a person is not capped. A new or longer cap knows only of the showings that an
    earlier cap still counted.

    Args:
        count: From 1 to 1,000.
        days: The length of the sliding window, up to 366. An hour is 1 / 24.
        per: "arm" counts each arm by itself, and "person" counts all arms together.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"], policy="rotation", caps=[rotting.Cap(1, days=7)])
    >>> [decision is None for decision in bandit.choose_each([{"person": "u81"}] * 3)]
    [False, False, True]
    """

    count: int
    _: KW_ONLY
    days: float
    per: Literal["arm", "person"] = "arm"

    def __post_init__(self) -> None:
        count = check_whole("A cap's count", self.count, at_least=1, at_most=LARGEST_CAP)
        days = check_number("A cap's days", self.days, above=0, at_most=LONGEST_CAP_DAYS)
        if self.per not in ("arm", "person"):
            raise unknown("value of per", str(self.per), ["arm", "person"])
        object.__setattr__(self, "count", count)
        object.__setattr__(self, "days", days)


def check_caps(caps: Iterable[Cap]) -> tuple[Cap, ...]:
    for cap in (listed := check_list("caps", caps, MOST_CAPS)):
        if not isinstance(cap, Cap):
            raise InputError(f"{quoted(cap)} is not a cap. Give, say, [rotting.Cap(3, days=7)].")
    return tuple(listed)


class Allowance:
    """How many more showings the caps allow a person now."""

    def __init__(self, caps: Iterable[Cap], showings: list[CappedShowing], now: float) -> None:
        self.in_all = self.of_unseen_arm = math.inf
        self.of_arm: dict[int, float] = {}
        for cap in caps:
            since = now - cap.days * DAY
            arms = [arm for time, arm in showings if time > since]
            if cap.per == "person":
                self.in_all = min(self.in_all, max(0, cap.count - len(arms)))
                continue
            self.of_unseen_arm = min(self.of_unseen_arm, cap.count)
            left: dict[int, int] = {}
            for arm in arms:
                left[arm] = left.get(arm, cap.count) - 1
            for arm, count in left.items():
                self.of_arm[arm] = min(self.of_arm.get(arm, count), count)

    def left(self, arm: int) -> float:
        return max(0, min(self.of_arm.get(arm, math.inf), self.of_unseen_arm))

    def spend(self, arm: int) -> float:
        """Returns what is left."""
        self.of_arm[arm] = left = self.left(arm) - 1
        return left
