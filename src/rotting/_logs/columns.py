"""Which column of a log holds what."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from rotting._errors import InputError, quoted
from rotting._logs.consent import OPT_OUT, consent_columns
from rotting._logs.events import event_of_file
from rotting._tables import ChoiceError, no_column, not_found, plain, position_of

# The likeliest name comes first. Case, spaces and punctuation do not count.
_NAMES = {
    "time": """time timestamp datetime eventtime eventtimestamp ts sentat senttime sendtime shownat
        impressiontime deliveredat servedat occurredat createdat date day eventdate senddate
        sentdate receivedat daynumber dayindex studyday dayinstudy sent delivered""",
    "person": """person personid user userid uid customer customerid visitor visitorid recipient
        recipientid subscriber subscriberid member memberid contact contactid profileid distinctid
        userpseudoid anonymousid externalid externaluserid clientid deviceid email emailaddress
        onesignalid subscriptionid playerid profiledataid""",
    "arm": """arm armid armname variant variantid variantname creative creativeid creativename ad
        adid adname template templateid templatename message messagename notification banner
        bannerid offer offerid item itemid treatment campaign campaignid campaignname option action
        marketingcampaignname singlesendname sgtemplatename canvasstepname canvasname flowname
        actionid newsletterid broadcastid messagevariationname subject emailsubject messageid""",
    "reward": """reward clicked click clicks isclick isclicked converted conversion conversions
        purchased purchase purchases revenue sale sales opened open opens outcome response success
        amount value label clickedat clicktime convertedat purchasedat openedat""",
    "place": "place position slot rank",
    "status": "status",
    "context": "context",
    "failed": "failed failedat bounced bouncedat",
    "event": "event eventname eventtype metric metricname activity activitytype type action",
    "send": "emailid deliveryid sgmessageid dispatchid messageid sendid notificationid message",
    "amount": "revenue ordervalue total value amount price",
    "robot": "isbot botclick sgmachineopen machineopen machine issuspectedbotclick prefetched",
}
KNOWN_NAMES = {role: names.split() for role, names in _NAMES.items()}
# Senders' events name a person and an arm in several ways. These are the ones that a team knows.
_FIRST_IN_EVENTS = {
    role: names.split()
    for role, names in {
        "person": "person personid externaluserid externalid",
        "arm": """arm armname armid variant variantname variantid creative creativename creativeid
            template templatename templateid messagename campaign campaignname campaignid
            marketingcampaignname singlesendname sgtemplatename canvasstepname canvasname flowname
            actionid newsletterid broadcastid""",
    }.items()
}
_SURELY_EVENTS = frozenset(KNOWN_NAMES["event"][:5])
NEEDED = {
    "time": "the time of a showing",
    "person": "who saw it",
    "arm": "what was shown",
    "reward": "the reward",
}
# Columns that describe the log or count the showings. As context they would hide the wear.
_NOT_CONTEXT = frozenset(
    """id key decision decisionid eventid probability propensity eligible available status minshare
    holdout rewardtime index unnamed0 frequency exposures impressions showings timesseen dose
    failuremessage""".split()  # noqa: SIM905
).union(*(KNOWN_NAMES[role] for role in (*NEEDED, "place", "context", "failed")))
# What a tracking library puts in `context` beside the visit's own: it may identify the person.
_TRACKING = re.compile(r"(?i)context\.(?:ip$|user_?agent|library\.|traits\.|.*[._]id$)")
_MOST_GUESSED, _MOST_SPARE_ARMS = 100, 8
FIELD = "field "
# Where an event has no arm, as a step of a journey has no campaign, these are tried in turn.
SPARE_ARM = "spare arm "


@dataclass(frozen=True)
class LogLayout:
    """A context field's role is `FIELD` and then its name."""

    named: Mapping[str, str]
    context: Sequence[str] | None

    def known(self, row: Sequence[str], /) -> int:
        return sum(self._position(role, row) is not None for role in NEEDED)

    def optional(self, role: str, /) -> bool:
        return role not in (*NEEDED, "place")

    def find(self, source: str, header: Sequence[str], _: object, /) -> dict[str, int]:
        found: dict[str, int] = {}

        def free() -> list[str]:
            return ["" if at in found.values() else name.strip() for at, name in enumerate(header)]

        event = self._position("event", header)
        if "event" in self.named and event is None:
            raise not_found("event_column", self.named["event"], header, source)
        is_events = "event" in self.named or (
            not has_own_rewards(header)
            and (event_of_file(source) if event is None else _leaf(header[event]) in _SURELY_EVENTS)
        )
        for role in sorted(NEEDED, key=lambda role: role not in self.named):
            first = _FIRST_IN_EVENTS.get(role, []) if is_events else []
            if (at := self._position(role, free(), first)) is None:
                # Whether events make up for an arm or a reward shows only once all are read.
                may_lack = role == "reward" or (role == "arm" and (is_events or is_export(header)))
                if not may_lack or (role in self.named and not is_events):
                    raise self.lacks(role, free() if role in self.named else header, source)
                continue
            found[role] = at
            if [plain(name) for name in header].count(plain(header[at])) > 1 and plain(header[at]):
                raise InputError(
                    f"{source} has two columns named {quoted(header[at].strip())}. "
                    "Drop or rename one."
                )
        found |= self._fields(source, free())
        found |= consent_columns(free(), [OPT_OUT])
        for role in ("place", "status", "failed"):
            if (at := self._position(role, free())) is not None:
                found[role] = at
        if event is not None or is_events:  # These may be context too, if the rows are no events.
            roles = ("event", "send", "amount", "robot")
            found |= {r: at for r in roles if (at := self._position(r, header)) is not None}
            for number in range(_MOST_SPARE_ARMS * ("arm" not in self.named)):
                taken = [at for role, at in found.items() if not role.startswith(FIELD)]
                others = ["" if at in taken else name for at, name in enumerate(header)]
                if (at := first_of(_FIRST_IN_EVENTS["arm"], others)) is not None:
                    found[f"{SPARE_ARM}{number}"] = at
        return found

    def lacks(self, role: str, header: Sequence[str], source: str) -> ChoiceError:
        if role in self.named:
            return not_found(f"{role}_column", self.named[role], header, source)
        return no_column(f"{role}_column", NEEDED[role], header, source)

    def _position(self, role: str, header: Sequence[str], first: Sequence[str] = ()) -> int | None:
        if role not in self.named:
            # An event's properties may have times and people of their own.
            names, outer = [*first, *KNOWN_NAMES[role]], ["" if "." in n else n for n in header]
            at = first_of(names, outer) if role in ("time", "person") else None
            return first_of(names, header) if at is None else at
        at = position_of(self.named[role], header)
        return first_of([plain(self.named[role]) or "?"], header) if at is None else at

    def _fields(self, source: str, free: Sequence[str]) -> dict[str, int]:
        chosen = []
        for name in self.context or ():
            if (at := position_of(name, free)) is None:
                raise not_found("context_column", name, free, source)
            chosen.append(at)
        if self.context is None:
            marked = [at for at, name in enumerate(free) if _is_marked(name)]
            chosen = [at for at in marked if not _TRACKING.match(free[at])]
            opt_outs = consent_columns(free, [OPT_OUT]).values()
            others = [
                at
                for at, name in enumerate(free)
                if name and plain(name) not in _NOT_CONTEXT and at not in opt_outs
            ]
            chosen = chosen if marked else others[:_MOST_GUESSED]
        return {
            "context" if plain(free[at]) == "context" else FIELD + _unmarked(free[at]): at
            for at in chosen
        }


def has_own_rewards(header: Sequence[str]) -> bool:
    """Whether a column is named like "clicked". An amount does not count: events have those too."""
    rewards = set(KNOWN_NAMES["reward"]) - set(KNOWN_NAMES["amount"])
    return not rewards.isdisjoint(map(plain, header))


def is_export(header: Sequence[str]) -> bool:
    """Whether it is OneSignal's export of one message, which only the file's name tells apart."""
    return {"sent", "subscriptionid"} <= set(map(plain, header))


def first_of(names: Sequence[str], header: Sequence[str]) -> int | None:
    """By the order of the names. Of columns that share one, the least nested is taken."""
    by_name: dict[str, int] = {}
    for at in sorted(range(len(header)), key=lambda at: header[at].count(".")):
        for name in _spellings(header[at]):
            by_name.setdefault(name, at)
    return next((by_name[name] for name in names if name in by_name), None)


@lru_cache(maxsize=4096)
def _spellings(header: str) -> tuple[str, ...]:
    """A nested field also goes by the ends of its path, and "Sent (PST)" goes by "sent"."""
    path = [] if _is_marked(header) else header.split(".")[1:][-3:]
    ends = ["".join(path[at:]) for at in range(len(path))]
    return tuple(map(plain, [header, re.sub(r"\([A-Z][\w/+-]+\)\s*$", "", header), *ends]))


def _leaf(header: str) -> str:
    return next((name for name in _spellings(header) if name in KNOWN_NAMES["event"]), "")


def _is_marked(name: str) -> bool:
    return plain(name) == "context" or _unmarked(name) != name


def _unmarked(name: str) -> str:
    """Flattened JSON names its columns "context.device"."""
    return name[8:] if name[:8].lower() == "context." and name[8:] else name
