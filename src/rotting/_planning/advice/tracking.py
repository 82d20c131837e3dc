"""Results that are missing in a way that points to the tracking, and not to the ads."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rotting._curves import Floats, Ints
from rotting._planning.model.kinds import Kind
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, divide
from rotting._planning.model.parents import Parents

MISSING_RESULTS = 7  # Due with none at all counted: likelier a fault in tracking than in the ads.
BY_CHANCE = 3  # Results that may be due and not come.
MANY_PLACES = 1 / 3  # Of those that could show a stop.
CLICKS_FOR_SOME = 100


@dataclass(frozen=True, eq=False)
class Alert:
    kind: Kind
    arms: Flags
    last_day: int | None  # With a result. None if there never was one.
    places: tuple[str, ...] = ()  # Where they stopped, if not everywhere.


def alerts(outlook: Outlook, kind: Kind) -> Iterator[Alert]:
    ads, days = outlook.ads, outlook.panel.days
    last = int(ads.day.max(where=kind.arms[ads.arm] & (ads.outcomes > 0), initial=-1))
    if last < 0:
        was_due = ads.total("exposure") @ (kind.arms & ads.expects_results) >= CLICKS_FOR_SOME
        if was_due and outlook.has_spend:
            yield Alert(kind, kind.arms, None)
    elif last < days - 2 and _due_since(outlook, last) @ kind.arms >= MISSING_RESULTS:
        yield Alert(kind, kind.arms, last)
    else:
        left = kind.arms & outlook.findings.running
        for places in (ads.sets, ads.each):
            if alert := _in_several_places(outlook, kind, places, left):
                left = left & ~alert.arms
                yield alert


def _due_since(outlook: Outlook, day: int) -> Floats:
    """Each ad at its own rate: those that sold may simply have been paused."""
    ads, cost = outlook.ads, outlook.cost * outlook.reported
    before = ads.between(day + 1 - 4 * WEEK, day + 1)
    sold, paid = (outlook.by_arm(each * before) for each in (ads.outcomes, cost))
    return outlook.by_arm(cost * (ads.day > day)) * divide(sold, paid)


def _in_several_places(outlook: Outlook, kind: Kind, places: Parents, arms: Flags) -> Alert | None:
    ads, cost = outlook.ads, outlook.cost * outlook.reported
    rows = np.flatnonzero(arms[ads.arm] & (ads.day >= outlook.panel.days - 8 * WEEK))
    place, day, cost, sold = places.of[ads.arm[rows]], ads.day[rows], cost[rows], ads.outcomes[rows]

    def total(values: Floats) -> Floats:
        return np.bincount(place, values, len(places.names)).astype(float)

    last: Ints = np.full(len(places.names), -1)
    np.maximum.at(last, place[sold > 0], day[sold > 0])
    before = (day <= last[place]) & (day > last[place] - 4 * WEEK)
    # The span ends on a result, which would flatter the rate.
    rate = divide(np.maximum(total(sold * before) - 1, 0), total(cost * before))
    dry = rate * total(cost * (day > last[place]))
    for stop in np.unique(last[(dry >= BY_CHANCE) & (last < outlook.panel.days - 2)])[::-1]:
        due = rate * total(cost * (day > stop))
        stopped = (last <= stop) & (due >= BY_CHANCE) & (dry - due <= BY_CHANCE)
        # Among many places, some will have a short dry spell at the same time.
        if stopped.sum() < MANY_PLACES * (due >= BY_CHANCE).sum():
            stopped &= due >= MISSING_RESULTS
        if stopped.sum() > 1 and due[stopped].sum() >= MISSING_RESULTS + BY_CHANCE:
            names = tuple(str(places.names[at]) for at in np.flatnonzero(stopped))
            return Alert(kind, arms & stopped[places.of], int(last[stopped].max()), names)
    return None
