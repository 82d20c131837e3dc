"""Which column of a log holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rotting._errors import InputError, quoted
from rotting._tables import no_column, not_found, plain, position_of

# The likeliest name comes first. Case, spaces and punctuation do not count.
_NAMES = {
    "time": """time timestamp datetime eventtime eventtimestamp ts sentat senttime sendtime shownat
        impressiontime deliveredat servedat occurredat createdat date day eventdate senddate""",
    "person": """person personid user userid uid customer customerid visitor visitorid recipient
        recipientid subscriber subscriberid member memberid contact contactid profileid distinctid
        userpseudoid anonymousid externalid clientid deviceid email emailaddress""",
    "arm": """arm armid armname variant variantid variantname creative creativeid creativename ad
        adid adname template templateid templatename message messagename notification banner
        bannerid offer offerid item itemid treatment messageid campaign campaignid campaignname
        option action""",
    "reward": """reward clicked click clicks isclick isclicked converted conversion conversions
        purchased purchase purchases revenue sale sales opened open opens outcome response success
        amount value label""",
    "place": "place position slot rank",
    "status": "status",
    "context": "context",
}
KNOWN_NAMES = {role: names.split() for role, names in _NAMES.items()}
NEEDED = {
    "time": "the time of a showing",
    "person": "who saw it",
    "arm": "what was shown",
    "reward": "the reward",
}
# Columns that describe the log or count the showings. As context they would hide the wear.
_NOT_CONTEXT = frozenset(
    """id key decision decisionid eventid probability propensity eligible available status minshare
    holdout rewardtime index unnamed0 frequency exposures impressions showings timesseen
    dose""".split()  # noqa: SIM905
).union(*KNOWN_NAMES.values())
_MOST_GUESSED = 100
FIELD = "field "


@dataclass(frozen=True)
class LogLayout:
    """A context field's role is `FIELD` and then its name."""

    named: Mapping[str, str]
    context: Sequence[str] | None

    def known(self, row: Sequence[str], /) -> int:
        return sum(self._position(role, row) is not None for role in NEEDED)

    def optional(self, role: str, /) -> bool:
        return role in ("context", "status") or role.startswith(FIELD)

    def find(self, source: str, header: Sequence[str], _: object, /) -> dict[str, int]:
        found: dict[str, int] = {}
        for role in sorted(NEEDED, key=lambda role: role not in self.named):
            free = ["" if at in found.values() else name for at, name in enumerate(header)]
            if (at := self._position(role, free)) is not None:
                found[role] = at
            elif role in self.named:
                raise not_found(f"{role}_column", self.named[role], free, source)
            else:
                raise no_column(f"{role}_column", NEEDED[role], header, source)
            if [plain(name) for name in header].count(plain(header[at])) > 1 and plain(header[at]):
                raise InputError(
                    f"{source} has two columns named {quoted(header[at].strip())}. "
                    "Drop or rename one."
                )
        free = ["" if at in found.values() else name.strip() for at, name in enumerate(header)]
        found |= self._fields(source, free)
        for role in ("place", "status"):
            if (at := self._position(role, free)) is not None and at not in found.values():
                found[role] = at
        return found

    def _position(self, role: str, header: Sequence[str]) -> int | None:
        if role in self.named:
            return position_of(self.named[role], header)
        names = [plain(name) for name in header]
        return next((names.index(name) for name in KNOWN_NAMES[role] if name in names), None)

    def _fields(self, source: str, free: Sequence[str]) -> dict[str, int]:
        chosen = []
        for name in self.context or ():
            if (at := position_of(name, free)) is None:
                raise not_found("context_column", name, free, source)
            chosen.append(at)
        if self.context is None:
            chosen = [at for at, name in enumerate(free) if _is_marked(name)] or [
                at for at, name in enumerate(free) if name and plain(name) not in _NOT_CONTEXT
            ][:_MOST_GUESSED]
        return {
            "context" if plain(free[at]) == "context" else FIELD + _unmarked(free[at]): at
            for at in chosen
        }


def _is_marked(name: str) -> bool:
    return plain(name) == "context" or _unmarked(name) != name


def _unmarked(name: str) -> str:
    """Flattened JSON names its columns "context.device"."""
    return name[8:] if name[:8].lower() == "context." and name[8:] else name
