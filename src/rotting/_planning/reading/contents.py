"""What a column's cells say of it, where its name says nothing. These are proposals to confirm."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rotting._errors import quoted
from rotting._planning.reading.columns import BY_DAY, OPTIONS, WHAT, is_among, role_of
from rotting._planning.reading.names import PERIODS
from rotting._tables import ChoiceError, no_column
from rotting._tables.days import is_day
from rotting._tables.headers import which_column
from rotting._tables.notes import flag

_WHOLE = re.compile(r"\d{1,3}(?:[.,' \u00a0]?\d{3}){0,2}")
_AMOUNT = re.compile(r"\D{0,4}(\d[\d.,' \u00a0]*)[^\d%]{0,4}")
# A spreadsheet's serial number, or a day and a word, which may be a month in any language.
_MAYBE_DAY = re.compile(r"4[3-9]\d{3}|[0-3]?\d\W+[^\W\d]{3,}\W*(?:\d{4}\D{0,4})?")
_MOST = 0.9  # Of a column's cells. The rest may be totals.
# Bounds on spend for an impression, in any currency, and on clicks for one.
_LEAST_PRICE, _MOST_CLICKS = 1e-4, 0.6


@dataclass(frozen=True)
class _Column:
    name: str
    cells: list[str]
    """Those that are not empty."""

    def _mostly(self, fitting: Sequence[object]) -> bool:
        return sum(map(bool, fitting)) > _MOST * len(self.cells) - 1 and any(fitting)

    @cached_property
    def holds_days(self) -> bool:
        return self._mostly([is_day(cell) for cell in self.cells])

    @property
    def may_hold_days(self) -> bool:
        return self._mostly([_MAYBE_DAY.fullmatch(cell) for cell in self.cells])

    @cached_property
    def holds_counts(self) -> bool:
        return self._mostly([_WHOLE.fullmatch(cell) for cell in self.cells]) and self.variety > 1

    @cached_property
    def holds_figures(self) -> bool:
        return self._mostly([_AMOUNT.fullmatch(cell) and cell[-1] != "%" for cell in self.cells])

    @property
    def variety(self) -> int:
        return len(set(self.cells))

    @cached_property
    def total(self) -> int:
        """Of the whole parts."""
        wholes = (_WHOLE.search(cell) for cell in self.cells)
        return sum(int(re.sub(r"\D", "", each[0])) for each in wholes if each)


def likely_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]], found: Mapping[str, int]
) -> dict[str, list[str]]:
    """For each role, the columns of unknown name that could fill it, the likeliest first."""
    columns = [
        _Column(name.strip(), [c for row in rows if row[at:] and (c := row[at].strip(" -"))])
        for at, name in enumerate(header)
    ]
    free = [
        each
        for at, each in enumerate(columns)
        if each.name and each.cells and at not in found.values() and not role_of(each.name)[0]
    ]
    dated = [each for each in free if not is_among(each.name, PERIODS)]
    days = [each for each in dated if each.holds_days]
    if not days and "day" not in found:
        days = [each for each in dated if each.may_hold_days]
    free = sorted(
        (each for each in free if not each.holds_days and each not in days),
        key=lambda each: -each.total,
    )
    names = [each for each in free if any(re.search(r"^[^\W\d][^%]*$", c) for c in each.cells)]
    counts = [each for each in free if each.holds_counts and each.total]
    shown = [columns[found["impressions"]]] if "impressions" in found else counts
    most = shown[0].total if shown else 0
    amounts = [each for each in free if each.holds_figures and not each.holds_counts]
    likely = {
        "day": sorted(days, key=lambda each: -each.variety),
        "ad": sorted(names, key=lambda each: -each.variety),
        "impressions": counts,
        "successes": [each for each in counts if each.total < _MOST_CLICKS * most],
        "spend": [e for e in amounts if e not in names and e.total > _LEAST_PRICE * most],
    }
    return {role: [each.name for each in fitting] for role, fitting in likely.items()}


def propose_columns(
    source: str,
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    found: Mapping[str, int],
    missing: Sequence[str],
) -> ChoiceError:
    """The refusal of a table that lacks these roles. It asks about the first."""
    likely, role = likely_columns(header, rows, found), missing[0]
    what, option = WHAT.get(role, role), OPTIONS[role]
    if not likely[role]:
        return no_column(option, what, header, source, BY_DAY * (role == "day"))
    wanted = [*missing, *["spend"] * ("spend" not in found)]
    options = [
        f"{flag(OPTIONS[each])} {quoted(likely[each][0])}" for each in wanted if likely[each]
    ]
    return ChoiceError(
        f"{source}: no column has a name that is known for {what}. By its cells, it may be "
        f"{quoted(likely[role][0])}.",
        f"If these fit, give {' '.join(options)}.",
        which_column(option, [*likely[role], *header]),
    )
