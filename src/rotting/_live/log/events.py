"""What happens to a bandit, and its rows in the log. This is the stored format: see docs/stores.md.

Arms and decisions are numbered from 0. A field is stored in the column of its name or in the one
that `_COLUMN_OF` gives. The rest go into `detail` as JSON, unless they have their default.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

import numpy as np

from rotting._kernels.people.visit import SEEN, SEEN_WON
from rotting._live.persons.contexts import Context
from rotting._live.results import ArmState


class Created(NamedTuple):
    time: float
    origin: dict[str, Any]
    arms: list[str]
    settings: dict[str, Any]
    features: Sequence[dict[str, Any]] = ()  # By arm, if any has some.


class Configured(NamedTuple):
    time: float
    settings: dict[str, Any]
    # The first decision with these settings. Before format 3, those that waited got them too.
    first: int | None = None


class PolicyChanged(NamedTuple):
    time: float
    policy: dict[str, Any]
    written: str


class ArmsAdded(NamedTuple):
    time: float
    names: list[str]
    reused: Sequence[int] = ()  # The free numbers of the first so many. The rest get new ones.


class ArmSet(NamedTuple):
    time: float
    arm: int
    state: ArmState
    others: Sequence[int] = ()  # Further arms that are set alike.


class ArmsDescribed(NamedTuple):
    time: float
    arms: list[int]
    features: list[dict[str, Any]]


class ArmsFreed(NamedTuple):
    """These retired arms are dropped, and their numbers may be used again."""

    time: float
    arms: list[int]


class ArmReset(NamedTuple):
    """The arm's name passes to a new arm, and this one is retired."""

    time: float
    arm: int
    reused: Sequence[int] = ()


class Requested(NamedTuple):
    """The next `count` decisions were limited to these arms, or are the places of a slate."""

    time: float
    count: int  # type: ignore[assignment]
    eligible: list[int] | None


class Decided(NamedTuple):
    time: float
    decision: int
    arm: int
    probability: float
    person: int | None = None  # A keyed hash, as `key` is.
    key: int | None = None  # Only on the first decision of a request.
    seen: bytes | None = None  # What the choice saw of the person, in single precision.
    keyed: Sequence[int] | None = None  # With a key: the request's checksum, and its decisions.
    context: dict[str, Any] | None = None
    # Arms kept out by a cap. In a slate, so are those of the places above, and their `without`.
    without: list[int] | None = None
    place: int | None = None  # In a slate, from 0.
    bucket: int | None = None  # The person's, in the comparison with the holdout.
    holdout: bool = False
    newcomer: bool = False  # It is the person's first in the comparison.
    label: str | None = None  # Only where it is read from a block: what its id has for a number.


class SendBegun(NamedTuple):
    time: float
    key: int
    model: bytes  # From which all its blocks are decided.
    send: int  # Its number.
    parts: int
    most: int | None = None


class BlockAdded(NamedTuple):
    """The block of this name has `size` decisions, up to and with `decision`."""

    time: float
    decision: int
    size: float
    send: int
    part: int
    turn: int


class Skipped(NamedTuple):
    """It was better to send this person nothing. The rest is as for `Decided`."""

    time: float
    person: int | None
    key: int | None
    next_decision: int
    pace: int  # Their row of `Pacing.paces`.
    checksum: int = 0
    bucket: int | None = None  # Only if it is the person's first in the comparison.


class OptedOut(NamedTuple):
    time: float
    person: int | None
    showings: bytes | None = None  # Their last, where it is known, as `Learned` has them.
    fields: int = 0
    bucket: int | None = None
    holdout: bool = False


class OptedIn(NamedTuple):
    time: float
    person: int | None


class Rewarded(NamedTuple):
    time: float
    decision: int
    reward: float
    part: int | None = None  # Where rewards add up, the keyed hash that tells this one apart.
    happened: float | None = None  # The time of the response, where a table gave it.


class Cancelled(NamedTuple):
    time: float
    decision: int


class TooLate(NamedTuple):
    """A reward came after the decision's window had closed. It is only counted."""

    time: float
    decision: int
    reward: float


class Timed(NamedTuple):
    """A clock has told something new. The marks are those of a `Timeline`."""

    time: float
    is_behind: float  # 1 or 0.
    marks: Sequence[Sequence[float]]
    behind: Sequence[Sequence[float]] = ()


class Due(NamedTuple):
    """The policy learns all before `decision`, with the default reward where none has come."""

    time: float
    decision: int


class Expired(NamedTuple):
    """The window has closed for those before `decision`. Any with no reward get this one."""

    time: float
    decision: int
    reward: float
    early: bool = False  # Because too many were waiting, before format 3.
    first: int | None = None  # Left out, they are all that were open.


class Forgotten(NamedTuple):
    """These recent decisions no longer have a person."""

    time: float
    decisions: list[int]


class Learned(NamedTuple):
    """Showings from before the bandit, which were no decisions of its own."""

    time: float
    showings: bytes  # An array of `showing_type(fields)`.
    fields: int
    # Before format 3, repeats were told by the span of time that a history had covered:
    source: int | None = None  # the keyed hash of its key,
    start: float = 0.0  # the times of its first and last rows,
    end: float = 0.0
    at_end: int = 0  # and how many rows had the last.
    seen_length: int = SEEN_WON
    opted_out: Sequence[int] = ()  # The rows that were followed by an opt-out.


def showing_type(fields: int, seen_length: int = SEEN) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("arm", "<i8"),
            ("reward", "<f8"),
            ("time", "<f8"),
            ("seen", "<f4", (seen_length,)),
            ("context", "<f8", (fields, 3)),
        ]
    )


Event = (
    Created
    | Configured
    | PolicyChanged
    | ArmsAdded
    | ArmSet
    | ArmsDescribed
    | ArmsFreed
    | ArmReset
    | Requested
    | Decided
    | SendBegun
    | BlockAdded
    | Skipped
    | OptedOut
    | OptedIn
    | Rewarded
    | Cancelled
    | TooLate
    | Timed
    | Due
    | Expired
    | Forgotten
    | Learned
)

KINDS: dict[type[Any], str] = {
    Created: "create",
    Configured: "configure",
    PolicyChanged: "policy",
    ArmsAdded: "add",
    ArmSet: "state",
    ArmsDescribed: "describe",
    ArmsFreed: "free",
    ArmReset: "reset",
    Requested: "request",
    Decided: "decide",
    SendBegun: "send",
    BlockAdded: "block",
    Skipped: "skip",
    OptedOut: "opt out",
    OptedIn: "opt in",
    Rewarded: "reward",
    Cancelled: "cancel",
    TooLate: "late",
    Timed: "clock",
    Due: "due",
    Expired: "expire",
    Forgotten: "forget",
    Learned: "learn",
}
# These do not grow with traffic, and an export needs them, so they are never pruned.
LASTING = (Created, Configured, PolicyChanged, ArmsAdded, ArmSet, ArmReset)
OUTCOMES = (Rewarded, Cancelled, TooLate)

COLUMNS = ("time", "decision", "arm", "value", "person", "key", "data", "kind", "detail")
_COLUMN_OF = {
    "size": "value",
    "model": "data",
    "is_behind": "value",
    "probability": "value",
    "reward": "value",
    "seen": "data",
    "showings": "data",
}

to_json: Callable[[Any], str] = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# For what most decisions have, since each call of the encoder takes as long as a choice.
_QUICK_JSON: dict[type, Callable[[Any], str]] = {
    int: str,
    bool: lambda flag: "true" if flag else "false",
    tuple: "[%d,%d]".__mod__,  # Only a `keyed` is one.
    Context: attrgetter("json"),
}


class _Layout:
    """Where the fields of one type of event go. Those with a column come first."""

    def __init__(self, event_type: Any) -> None:
        self.type, self.kind = event_type, KINDS[event_type]
        columns = [_COLUMN_OF.get(field, field) for field in event_type._fields]
        stored = [column for column in columns if column in COLUMNS]
        # An event is given a last field of None, for the columns that it does not use.
        self.to_columns = itemgetter(
            *(stored.index(c) if c in stored else -1 for c in COLUMNS[:-2])
        )
        self.columns = [COLUMNS.index(column) for column in stored]
        self.details = [
            (at, f',"{field}":', event_type._field_defaults.get(field, ...))
            for at, field in enumerate(event_type._fields)
            if at >= len(stored)
        ]
        self.defaults = tuple(default for _, _, default in self.details)


_BY_TYPE = {event_type: _Layout(event_type) for event_type in KINDS}
_BY_KIND = {layout.kind: layout for layout in _BY_TYPE.values()}


def encode(event: Event) -> tuple[Any, ...]:
    """The event's values for `COLUMNS`."""
    layout = _BY_TYPE[type(event)]
    detail = None
    if event[len(layout.columns) :] != layout.defaults:
        detail = ""
        for at, label, usual in layout.details:
            if (value := event[at]) is not usual:
                detail += label + _QUICK_JSON.get(type(value), to_json)(value)
        detail = f"{{{detail[1:]}}}"
    return (*layout.to_columns((*event, None)), layout.kind, detail)


def encode_decisions(
    first: Decided, choices: Iterable[tuple[int, float, bytes | None]]
) -> Iterator[tuple[Any, ...]]:
    """The rows of successive decisions that differ only in arm, probability and what was seen."""
    time, decision, _, _, person, key, _, kind, detail = encode(first)
    for made, (arm, probability, seen) in enumerate(choices):
        if made == 1:  # Only a request's first decision has these.
            key, detail = None, encode(first._replace(keyed=None, newcomer=False))[-1]
        yield time, decision + made, arm, probability, person, key, seen, kind, detail


def decode(row: Sequence[Any]) -> Event:
    """The event of a row that ends with `COLUMNS`."""
    layout, values = _BY_KIND[row[-2]], row[-len(COLUMNS) :]
    detail = json.loads(row[-1]) if row[-1] else {}
    event: Event = layout.type(*[values[at] for at in layout.columns], **detail)
    return event
