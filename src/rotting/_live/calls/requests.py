"""A request for decisions. It is checked before any lock is taken, and then told its bandit."""

import numbers
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._live.limits import LARGEST_BATCH, MOST_ARMS, check_list, check_name, is_name, of_item
from rotting._live.locked import LockedBandit
from rotting._live.log.ids import request_checksum
from rotting._live.persons.contexts import checked_context
from rotting._live.state.holdout import groups_of

_ITEM_FIELDS = {"eligible", "key", "person", "context"}


class Request:
    """With `slate`, the decisions are the places of one page, and so are on different arms."""

    __slots__ = (
        "arm_names", "bucket", "checksum", "context", "count", "eligible", "has_terms", "holdout",
        "key", "key_text", "person", "person_id", "slate",
    )  # fmt: skip

    def __init__(
        self,
        count: int = 1,
        eligible: Iterable[str] | None = None,
        key: str | None = None,
        person: str | int | None = None,
        context: Mapping[str, Any] | None = None,
        slate: bool = False,
    ) -> None:
        if type(count) is not int or count < 1:
            count = check_whole("size" if slate else "count", count, at_least=1)
        if count > LARGEST_BATCH:
            raise InputError(f"A batch holds at most {LARGEST_BATCH:,} decisions. Ask for fewer.")
        self.count, self.slate = count, slate
        self.arm_names = None if eligible is None else check_list("eligible", eligible, MOST_ARMS)
        self.context = None if context is None else checked_context(context) or None
        self.person_id = None if person is None else check_person(person)
        self.key_text = None if key is None else check_name("A key", key)
        self.has_terms = bool(
            slate or eligible is not None or key or self.person_id or self.context
        )
        # As `identify` finds them. Arms are numbers here, and the key and the person are hashes.
        self.eligible: list[int] | None = None
        self.key: int | None = None
        self.person: int | None = None
        self.bucket: int | None = None  # None unless the person is compared with the holdout.
        self.checksum, self.holdout = 0, False

    def identify(self, bandit: LockedBandit) -> None:
        """Find what its names mean to this bandit."""
        if self.arm_names is not None:
            self.eligible = sorted({bandit.number_of(arm, InputError) for arm in self.arm_names})
        if self.person_id is not None:
            self.person = bandit.person_hash.of(self.person_id)
            if share := bandit.state.settings.holdout:
                luck = bandit.holdout_hash.of(self.person_id) % 2**64
                self.holdout, bucket = groups_of(luck, share)
                self.bucket = bucket if share < 1 else None
        if self.key_text is not None:
            self.key, firsts = bandit.key_hash.of(self.key_text), bandit.state.first_numbers
            # By first numbers, so that a retry is known for one after an arm's reset.
            arms = self.eligible and sorted(firsts[arm] for arm in self.eligible)
            context = self.context.spelling if self.context else ""
            self.checksum = request_checksum(self.count, arms, self.person, context, self.slate)


# It names nothing, so it is the same to every bandit.
ANYONE = Request()


def requests_of(items: Iterable[object]) -> list[Request]:
    """The items of `choose_each`."""
    requests = []
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, dict | Mapping):
                raise InputError(f"Give a dict such as {{'person': 'u81'}}, not {quoted(item)}.")
            if not item.keys() <= _ITEM_FIELDS:
                stray = next(field for field in item if field not in _ITEM_FIELDS)
                raise unknown("field", str(stray), sorted(_ITEM_FIELDS))
            requests.append(Request(**item))
        except InputError as error:
            raise of_item(position, error) from None
    return requests


def check_person(person: object) -> str:
    """The number 81 is the same person as "81"."""
    if type(person) is str and is_name(person):
        return person
    if not isinstance(person, bool):
        is_whole = isinstance(person, int | numbers.Integral) and abs(int(person)) < 10**100
        person = str(int(person)) if is_whole else person  # type: ignore[call-overload]
    return check_name("A person's id, unless it is a whole number,", person)


def warn_that_visits_are_not_learned(bandit: LockedBandit) -> None:
    if not bandit.is_first_notice("visits"):
        return
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("rotting._live"):
        level, frame = level + 1, frame.f_back
    warnings.warn(
        f"The bandit {quoted(bandit.name)} runs {bandit.state.origin.policy.name}, which does not "
        "learn from person or context: they serve only caps, the holdout and the log. To learn "
        "how each person tires and recovers, call change_policy('fatigue').",
        stacklevel=level,
    )
