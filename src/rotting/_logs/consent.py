"""The columns of a table that say who must get no message."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_

import polars as pl

from rotting._errors import InputError, quoted
from rotting._logs.cells import YES, as_words, read_flags
from rotting._tables import Table, plain

# A role is one of these, and the column's position. In the first two, yes means no message.
OPT_OUT, BLOCKED, CONSENT, STATUS = "opt-out ", "blocked ", "consent ", "status "

CHANNELS = {"email": "mail", "sms": "sms|text|whatsapp", "push": "push"}
_OF_CALLS = re.compile("call|phone")
# Words that may stand on either side of a column's main word. "consent_source" is no consent.
_AROUND = (
    f"(?:{'|'.join(CHANNELS.values())}|email|is|has|was|of|to|from|for|all|global(?:ly)?|hard|gdpr"
    "|user|person|customer|contact|list|marketing|newsletter|notification|communication|promotion"
    "|information|subscription|given|flag|status|state|hs|s|c)*"
)
_WHEN = "(?:at|on|date|time|timestamp|ts|utc)*"
_OPT_OUT = "unsub(?:scribed?)?|opt(?:ed)?out|abgemeldet|desabonne|desinscrit"
_OTHER_OPT_OUT = (
    "complain(?:ed|t)|spam(?:complaint|report|reported)?|dnc|consent(?:withdrawn|revoked)"
    "|donot(?:contact|send|market|(?=e?mail|sms|text))"
)
_BLOCKED = (
    "suppress(?:ed|ion)|bl[ao]ck(?:ed|list(?:ed)?)|bounced?|clean(?:ed|(?=time))|deleted"
    "|notsubscribed|no(?=marketing)"
)
_CONSENT = (
    "subscribed?|opt(?:ed)?in|consent(?:ed)?|einwilligung|(?:contact|market|e?mail)able"
    "|(?:accepts?|allow|can)(?:contact|(?=marketing|e?mail|sms|push))"
    "|(?:e?mail|sms|push|marketing)(?:enabled|permission)"
)
# The first that fits a header's letters counts.
_ROLES = {
    OPT_OUT: re.compile(f"{_WHEN}{_AROUND}(?:{_OPT_OUT}|{_OTHER_OPT_OUT}){_AROUND}{_WHEN}"),
    BLOCKED: re.compile(f"{_WHEN}{_AROUND}(?:{_BLOCKED}){_AROUND}{_WHEN}"),
    CONSENT: re.compile(f"{_AROUND}(?:{_CONSENT}){_AROUND}"),
    STATUS: re.compile(f".*(?:{_OPT_OUT}|consent|subscri|optin|status|state).*"),
}
# Cells. "Inactive" and "cancelled" are not among them: such people are sent to, to win them back.
_NO_MESSAGE = (
    "^(user|email|globally|hard)?(unsub|opt(ed)?out|cleaned|bounce|suppress|complain|spam|deleted"
    "|redacted|bl[ao]ck(ed|list)|(never|non|not)subscribed|donot(contact|e?mail))"
    "|^(hard|transactional)$"
)
_CONSENTS = "^(subscribed|opt(ed)?in|granted|given|active|confirmed|accepted|allowed|soft)$"
_DOES_NOT = (
    f"{_NO_MESSAGE}|^(denied|revoked|withdrawn|declined|pending|unconfirmed|unknown|invalid)$"
)


def consent_columns(header: Sequence[str], kinds: Collection[str] = _ROLES) -> dict[str, int]:
    """By role. A nested field goes by the end of its path, and calls are no messages."""
    found = {}
    for at, name in enumerate(header):
        letters = plain(name.rpartition(".")[2])
        kind = next((kind for kind, form in _ROLES.items() if form.fullmatch(letters)), "")
        if kind in kinds and not _OF_CALLS.search(letters):
            found[f"{kind}{at}"] = at
    return found


def channel_of(name: str) -> str | None:
    return next((each for each, form in CHANNELS.items() if re.search(form, plain(name))), None)


def ruled_out(table: Table, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """For each such role, the rows for which it allows no message."""
    roles = (role for role in rows.columns if role.startswith(tuple(_ROLES)))
    found = {role: _ruled_out_by(table, rows, role) for role in roles}
    # A status with no such word may be about anything.
    return {role: its for role, its in found.items() if its.any() or not role.startswith(STATUS)}


def _ruled_out_by(table: Table, rows: pl.DataFrame, role: str) -> pl.Series:
    if role.startswith((OPT_OUT, BLOCKED)):
        return read_flags(table, rows, role, yes=_NO_MESSAGE, no=_CONSENTS)
    if role.startswith(CONSENT):  # An empty cell is no consent.
        return ~read_flags(table, rows, role, yes=_CONSENTS, no=_DOES_NOT)
    words = as_words(rows[role])
    form = _DOES_NOT if "subscribed" in words else _NO_MESSAGE  # Then "pending" has not confirmed.
    if re.search(_OPT_OUT, plain(table.headers[role])):
        form += f"|{YES}|^1$"
    return words.str.contains(form).fill_null(False)


def in_any(rows: pl.DataFrame, flags: Iterable[pl.Series]) -> pl.Series:
    return reduce(or_, flags, pl.repeat(False, rows.height, eager=True))


def have_opted_out(table: Table, rows: pl.DataFrame) -> pl.Series:
    return in_any(rows, ruled_out(table, rows).values()).alias("unsubscribed")


def check_one_channel(table: Table, rows: pl.DataFrame, by_role: dict[str, pl.Series]) -> None:
    """A bandit does not know how its messages are sent, so channels must not disagree."""
    by_channel: dict[str, list[str]] = {}
    for role in by_role:
        if channel := channel_of(table.headers[role]):
            by_channel.setdefault(channel, []).append(role)
    verdicts = [
        (quoted(table.headers[roles[0]]), in_any(rows, (by_role[role] for role in roles)))
        for roles in by_channel.values()
    ]
    for name, verdict in verdicts[1:]:
        first_name, first = verdicts[0]
        if not verdict.equals(first):
            raise InputError(
                f"{table.source}: {first_name} and {name} disagree on who may get a message. "
                f"Name this send's with --channel: {' or '.join(by_channel)}."
            )
