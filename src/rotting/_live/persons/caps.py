"""Frequency caps: how often one person may be shown something."""

import difflib
import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, time, timedelta
from functools import cache, lru_cache
from typing import Literal
from zoneinfo import ZoneInfo, available_timezones

from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._kernels.people.record import DAY
from rotting._live.limits import LARGEST_CAP, LONGEST_CAP_DAYS, MOST_CAPS, check_list

CappedShowing = tuple[float, int]  # Its time, and the arm's key for caps.


@dataclass(frozen=True)
class Cap:
    """At most `count` decisions for one person in `days` days.

    A call without a person is not capped. A new or longer cap knows only of the showings that an
    earlier cap still counted.

    Args:
        count: From 1 to 1,000.
        days: The length of the rolling window, up to 366. An hour is 1 / 24.
        per: "arm" counts each arm by itself, and "person" counts all arms together.
        calendar: A time zone, such as "Europe/Berlin". The window is then whole days of that zone,
            of which today is the last. Use it for a job that runs at about the same time each day.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"], policy="rotation", caps=[rotting.Cap(1, days=7)])
    >>> [decision is None for decision in bandit.choose_each([{"person": "u81"}] * 3)]
    [False, False, True]
    """

    count: int
    _: KW_ONLY
    days: float
    per: Literal["arm", "person"] = "arm"
    calendar: str | None = None

    def __post_init__(self) -> None:
        count = check_whole("A cap's count", self.count, at_least=1, at_most=LARGEST_CAP)
        days = check_number("A cap's days", self.days, above=0, at_most=LONGEST_CAP_DAYS)
        if self.per not in ("arm", "person"):
            raise unknown("value of per", str(self.per), ["arm", "person"])
        object.__setattr__(self, "count", count)
        object.__setattr__(self, "days", days)
        if self.calendar is not None:
            object.__setattr__(self, "calendar", _check_zone(self.calendar))
            if not days.is_integer():
                raise InputError(
                    f"A cap by calendar counts whole days, not {days:g}. Give a whole number, or "
                    "leave calendar out for a rolling window."
                )

    @property
    def _reach(self) -> float:
        """The most seconds for which it counts a showing. A calendar day can have 26 hours."""
        return self.days * DAY + (2 * 3600 if self.calendar else 0)

    def _counts_after(self, now: float) -> float:
        if self.calendar is None:
            return now - self.days * DAY
        return _before_midnight(self.calendar, self.days, now)


@lru_cache(maxsize=MOST_CAPS)  # A batch asks with one time for all its persons.
def _before_midnight(zone: str, days: float, now: float) -> float:
    first = datetime.fromtimestamp(now, ZoneInfo(zone)).date() - timedelta(days - 1)
    return math.nextafter(datetime.combine(first, time(), ZoneInfo(zone)).timestamp(), -math.inf)


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime"})}


def _check_zone(zone: object) -> str:
    """A name, or a `ZoneInfo`, in any letter case."""
    if found := _zones().get(name := str(zone).strip().lower().replace(" ", "_")):
        return found
    meant = [each for lower, each in _zones().items() if lower.endswith(f"/{name}")]
    meant += [_zones()[lower] for lower in difflib.get_close_matches(name[:100], _zones(), n=1)]
    remedy = f"Did you mean {meant[0]!r}?" if meant else "Give a name such as 'Europe/Berlin'."
    raise InputError(f"A cap's calendar is {quoted(zone)}, which is no time zone. {remedy}")


def check_caps(caps: Iterable[Cap]) -> tuple[Cap, ...]:
    for cap in (listed := check_list("caps", caps, MOST_CAPS)):
        if not isinstance(cap, Cap):
            raise InputError(f"{quoted(cap)} is not a cap. Give, say, [rotting.Cap(3, days=7)].")
    return tuple(listed)


class Allowance:
    """How many more showings the caps allow a person now."""

    def __init__(self, caps: Iterable[Cap], showings: list[CappedShowing], now: float) -> None:
        self._showings = showings
        self.in_all = self.of_unseen_arm = math.inf
        self.of_arm: dict[int, float] = {}
        for cap in caps:
            since = cap._counts_after(now)
            arms = [arm for shown_at, arm in showings if shown_at > since]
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

    def spend(self, arm: int, now: float) -> float:
        """Add a showing to the person's, and return how many more this arm may have."""
        self._showings.append((now, arm))
        self.of_arm[arm] = left = self.left(arm) - 1
        return left
