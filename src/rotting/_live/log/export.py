"""A bandit's decisions as a table, in memory that does not grow with the log."""

import json
import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

import polars as pl

from rotting._live.log.arms import NumberState, change_arms
from rotting._live.log.events import (
    LASTING,
    ArmReset,
    ArmsAdded,
    ArmSet,
    Cancelled,
    Configured,
    Created,
    Decided,
    Event,
    Requested,
    Rewarded,
    Skipped,
)
from rotting._live.log.ids import decision_id, hash_as_text, id_checksum
from rotting._live.log.outcomes import Log, Period, with_outcomes
from rotting._live.log.table_files import check_target, write_parts

_ROWS_AT_ONCE = 50_000
_LISTED_BYTES_AT_ONCE = 20_000_000
# A slate's lower places do not list more arms than this: they had the row above's, less its arm.
_MOST_LISTED_AGAIN = 50
_COLUMNS = {
    "id": pl.String,
    "timestamp": pl.Float64,
    "arm": pl.String,
    "probability": pl.Float64,
    "eligible": pl.String,
    "reward": pl.Float64,
    "status": pl.String,
    "person": pl.String,
    "context": pl.String,
    "available": pl.String,
    "min_share": pl.Float64,
    "place": pl.Int64,
    "holdout": pl.Boolean,
    "reward_time": pl.Float64,
}
_AVAILABLE = list(_COLUMNS).index("available")
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def decision_rows(log: Log, period: Period, *, skips: bool = False) -> Iterator[tuple[Any, ...]]:
    """A row for each decision that was not cancelled."""
    token, settings = "", dict[str, Any]()
    names: list[str] = []
    states: list[NumberState] = []
    requested_at = left = 0  # The latest request's position, and its decisions still to come.

    @lru_cache(1)
    def offered(eligible: tuple[int, ...] | None) -> list[int]:
        arms = range(len(names)) if eligible is None else eligible
        return [arm for arm in arms if states[arm] == "active"]

    @lru_cache(256)
    def listed(eligible: tuple[int, ...] | None, without: frozenset[int]) -> str:
        return _as_json([names[arm] for arm in offered(eligible) if arm not in without])

    without, follows_a_row = set[int](), False
    eligible: tuple[int, ...] | None = None
    others: list[type[Event]] = [Requested, *LASTING, *[Skipped] * skips]
    for position, event, outcomes in with_outcomes(log, others, period):
        match event:
            case Decided():
                left = left - 1 if requested_at >= log.pruned else -1
                limited = eligible if left >= 0 else None
                without = without if event.place else set()
                without.update(event.without or ())
                count = max(1, len(offered(limited)) - len(without))
                is_implied = event.place and follows_a_row and count > _MOST_LISTED_AGAIN
                available = None if is_implied else listed(limited, frozenset(without))
                without.add(event.arm)
                if follows_a_row := not any(isinstance(each, Cancelled) for each in outcomes):
                    reward, fate, reward_time = _fate(log, event, outcomes, settings)
                    yield (
                        decision_id(
                            token, event.label or event.decision, id_checksum(event.arm, event.time)
                        ),
                        event.time,
                        names[event.arm],
                        event.probability,
                        limited and available,
                        reward,
                        fate,
                        None if event.person is None else hash_as_text(event.person),
                        _as_json(event.context) if event.context else None,
                        available,
                        0.0 if event.holdout else min(settings["min_share"], 1 / count),
                        None if event.place is None else event.place + 1,
                        event.holdout,
                        reward_time,
                    )
                continue
            case Skipped():
                person = None if event.person is None else hash_as_text(event.person)
                skip = {"timestamp": event.time, "status": "skipped", "person": person}
                yield tuple(map(skip.get, _COLUMNS))
                continue
            case Requested():
                requested_at, left = position, event.count
                eligible = tuple(event.eligible) if event.eligible else None
                continue
            case Created():
                token, settings = event.origin["token"], event.settings
                names, states = list(event.arms), ["active"] * len(event.arms)
            case Configured():
                settings = event.settings
            case ArmsAdded() | ArmSet() | ArmReset():
                change_arms(names, states, event)
        offered.cache_clear()
        listed.cache_clear()


def _fate(
    log: Log, event: Decided, outcomes: list[Event], settings: dict[str, Any]
) -> tuple[float | None, str, float | None]:
    """The reward, the status, and the time of the latest reward."""
    if rewards := [each for each in outcomes if isinstance(each, Rewarded)]:
        return (
            sum(each.reward for each in rewards),
            "rewarded",
            rewards[-1].happened or rewards[-1].time,
        )
    if log.is_open(event):
        return None, "pending", None
    return settings["default_reward"], "timed_out", None


def _some(rows: Iterator[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    some, room = [], _LISTED_BYTES_AT_ONCE
    for row in rows:
        some.append(row)
        if (room := room - len(row[_AVAILABLE] or "")) < 0 or len(some) == _ROWS_AT_ONCE:
            break
    return some


def export(log: Log, period: Period, path: str | os.PathLike[str], *, skips: bool = False) -> int:
    target, rows = check_target(path), decision_rows(log, period, skips=skips)
    microseconds = (pl.col("timestamp", "reward_time") * 1e6).round().cast(pl.Int64)
    frames = (
        pl.DataFrame(some, _COLUMNS, orient="row").with_columns(
            microseconds.cast(pl.Datetime("us", "UTC"))
        )
        for some in chain([_some(rows)], iter(lambda: _some(rows), []))
    )
    return write_parts(frames, target)
