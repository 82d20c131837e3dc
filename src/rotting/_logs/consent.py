"""The columns of a table that say who must get no message."""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_

import polars as pl

from rotting._errors import InputError, quoted
from rotting._logs.cells import as_words, read_flags
from rotting._tables import Table, plain

# A role is one of these, and the column's position. In the first two, yes means no message.
OPT_OUT, BLOCKED, CONSENT, STATUS = "opt-out ", "blocked ", "consent ", "status "

_CHANNELS = {"email": "e?mail", "SMS": "sms|text|whatsapp", "push": "push", "calls": "phone|call"}
# Words that may stand on either side of a column's main word. "consent_source" is no consent.
_AROUND = (
    f"(?:{'|'.join(_CHANNELS.values())}|is|has|was|of|to|from|for|all|global(?:ly)?|hard|gdpr|user"
    "|marketing|newsletter|notification|communication|promotion|given|flag|s)*"
)
_WHEN = "(?:at|on|date|time|timestamp)?"
_OPT_OUT = (
    "unsub(?:scribed?)?|opt(?:ed)?out|complain(?:ed|t)|spam(?:complaint|report|reported)?|dnc"
    "|donot(?:contact|send|market|(?=e?mail|sms|text|call))|consent(?:withdrawn|revoked)"
    "|abgemeldet|desabonne|desinscrit"
)
_BLOCKED = (
    "suppress(?:ed|ion)|bl[ao]ck(?:ed|list(?:ed)?)|bounced?|deleted|notsubscribed|no(?=marketing)"
)
_CONSENT = (
    "subscribed?|opt(?:ed)?in|consent(?:ed)?|einwilligung|(?:contact|market|e?mail)able"
    "|(?:accepts?|allow|can)(?:contact|(?=marketing|e?mail|sms|push))"
    "|(?:e?mail|sms|push|marketing)(?:enabled|permission)"
)
# The first that fits a header's letters counts.
_ROLES = {
    OPT_OUT: re.compile(f"{_AROUND}(?:{_OPT_OUT}){_AROUND}{_WHEN}"),
    BLOCKED: re.compile(f"{_AROUND}(?:{_BLOCKED}){_AROUND}{_WHEN}"),
    CONSENT: re.compile(f"{_AROUND}(?:{_CONSENT}){_AROUND}(?:status|state)?"),
    STATUS: re.compile(f"{_AROUND}(?:subscri(?:ption|ber)|contact|member)?(?:status|state)"),
}
# "Inactive" and "cancelled" are not among them: such people are sent to, to win them back.
_NO_MESSAGE = (
    "^(unsub(scribed)?|opt(ed)?out|cleaned|hard|(hard)?bounced?|suppressed|complained|spam"
    "|bl[ao]cklisted|(never|non|not)subscribed|transactional|donot(contact|e?mail))$"
)
_CONSENTS = "^(subscribed|opt(ed)?in|granted|given|active|confirmed|accepted|allowed|soft)$"
_DOES_NOT = (
    f"{_NO_MESSAGE}|^(denied|revoked|withdrawn|declined|pending|unconfirmed|unknown|invalid)$"
)


def consent_columns(header: Sequence[str], kinds: Collection[str] = _ROLES) -> dict[str, int]:
    """By role. A nested field goes by the end of its path."""
    found = {}
    for at, name in enumerate(header):
        letters = plain(name.rpartition(".")[2])
        kind = next((kind for kind, form in _ROLES.items() if form.fullmatch(letters)), "")
        if kind in kinds:
            found[f"{kind}{at}"] = at
    return found


def ruled_out(table: Table, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """For each such column, by its header: the rows for which it allows no message."""
    roles = (role for role in rows.columns if role.startswith(tuple(_ROLES)))
    return {table.headers[role]: _ruled_out_by(table, rows, role) for role in roles}


def _ruled_out_by(table: Table, rows: pl.DataFrame, role: str) -> pl.Series:
    if role.startswith((OPT_OUT, BLOCKED)):
        return read_flags(table, rows, role, yes=_NO_MESSAGE, no=_CONSENTS)
    if role.startswith(CONSENT):  # An empty cell is no consent.
        return ~read_flags(table, rows, role, yes=_CONSENTS, no=_DOES_NOT)
    words = as_words(rows[role])
    is_of_consent = "subscribed" in words  # Then "pending" has not confirmed yet.
    return words.str.contains(_DOES_NOT if is_of_consent else _NO_MESSAGE).fill_null(False)


def in_any(rows: pl.DataFrame, by_header: dict[str, pl.Series]) -> pl.Series:
    return reduce(or_, by_header.values(), pl.repeat(False, rows.height, eager=True))


def check_one_channel(table: Table, rows: pl.DataFrame, by_header: dict[str, pl.Series]) -> None:
    """A bandit does not know how its messages are sent, so channels must not disagree."""
    channels = (
        {name: each for name, each in by_header.items() if re.search(form, plain(name))}
        for form in _CHANNELS.values()
    )
    first, *others = [each for each in channels if each] or [{}]
    for other in others:
        if not in_any(rows, first).equals(in_any(rows, other)):
            raise InputError(
                f"{table.source}: {quoted(min(first))} and {quoted(min(other))} disagree on who "
                "may get a message. Drop the columns of the channels that this send does not use."
            )
