"""A request for decisions. It is checked before any lock is taken, and then told its bandit."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._kernels.people.context import Context
from rotting._live.calls.arms import include_arms, long_retired
from rotting._live.limits import (
    LARGEST_BATCH,
    MOST_ARMS,
    ArmsGiven,
    check_features,
    check_list,
    check_name,
    is_name,
    of_item,
    with_features,
)
from rotting._live.locked import LockedBandit
from rotting._live.log.ids import request_checksum
from rotting._live.persons.contexts import checked_context
from rotting._live.state.holdout import groups_of

_ITEM_FIELDS = {"eligible", "key", "person", "context"}


class Request:
    """With `slate`, the decisions are the places of one page, and so are on different arms."""

    __slots__ = (
        "arm_names", "bucket", "checksum", "context", "count", "described", "eligible",
        "has_terms", "holdout", "key", "key_text", "news", "person", "person_id", "slate",
    )  # fmt: skip

    def __init__(
        self,
        count: int = 1,
        eligible: ArmsGiven | None = None,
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
        self.described = None if eligible is None else with_features(eligible)
        self.context = None if context is None else checked_context(context) or None
        self.person_id = None if person is None else check_person(person)
        self.key_text = None if key is None else check_name("A key", key)
        self.has_terms = bool(
            slate or eligible is not None or key or self.person_id or self.context
        )
        # As `identify` and `stock` find them. The key and the person are hashes here.
        self.news: dict[str, Context] = {}
        self.eligible: list[int] | None = None
        self.key: int | None = None
        self.person: int | None = None
        self.bucket: int | None = None  # None unless the person is compared with the holdout.
        self.checksum, self.holdout = 0, False

    def identify(self, bandit: LockedBandit) -> None:
        """Find what its names mean to this bandit. It changes nothing, and `stock` comes next."""
        if self.arm_names is not None:
            self.news = _news(bandit, self.arm_names, self.described)
        if self.person_id is not None:
            self.person = bandit.person_hash.of(self.person_id)
            if share := bandit.state.settings.holdout:
                luck = bandit.holdout_hash.of(self.person_id) % 2**64
                self.holdout, bucket = groups_of(luck, share)
                self.bucket = bucket if share < 1 else None
        if self.key_text is not None:
            self.key = bandit.key_hash.of(self.key_text)
            self.checksum = self._checksum(
                self.arm_names and sorted(set(map(str.__str__, self.arm_names)))
            )

    def stock(self, bandit: LockedBandit) -> None:
        """Add the arms that are new, and find those of `eligible` that are active."""
        if self.news:
            include_arms(bandit, self.news)
        if self.arm_names is not None:
            catalogue = bandit.state.catalogue
            arms, states = set(map(catalogue.numbers.get, self.arm_names)), catalogue.states
            self.eligible = sorted(
                [arm for arm in arms if arm is not None and states[arm] == "active"]
            )

    def had_checksum(self, checksum: int, bandit: LockedBandit) -> bool:
        """Store format 2 took the arms by their numbers, which are now used again."""
        if checksum == self.checksum:
            return True
        numbers, keys = bandit.state.catalogue.numbers, bandit.state.catalogue.cap_keys
        arms = {keys[numbers[name]] if name in numbers else -1 for name in self.arm_names or ()}
        return bool(arms) and checksum == self._checksum(sorted(arms))

    def _checksum(self, arms: list[str] | list[int] | None) -> int:
        context = self.context.spelling if self.context else ""
        return request_checksum(self.count, arms, self.person, context, self.slate)


def _news(
    bandit: LockedBandit, names: list[str], described: Mapping[str, Any] | None
) -> dict[str, Context]:
    """The arms that may be new, or whose features have changed. A bare name must be known."""
    numbers, features = bandit.state.catalogue.numbers, bandit.state.catalogue.features
    if described is None:
        if set(map(type, names)) != {str} or not all(map(numbers.__contains__, names)):
            names = [check_name("An arm's name", name) for name in names]
            gone = long_retired(bandit, (name for name in names if name not in numbers))
            for name in names:
                if name not in gone:
                    bandit.number_of(name, InputError)
        return {}
    news = {}
    for name, its in described.items():
        try:
            if name in numbers and (its is None or its == features[numbers[name]]):
                continue
        except ValueError:  # An array among them.
            pass
        news[check_name("An arm's name", name)] = check_features(name, its)
    return news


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
