"""Which of an audience's columns must not become context, which is stored as it is."""

import re

import polars as pl

from rotting._kernels.people.context import LONGEST_TEXT
from rotting._logs.cells import named
from rotting._logs.columns import KNOWN_NAMES
from rotting._tables import as_text, plain

IDENTIFIES = "it identifies people"

# Words of a header that identify a person, wherever they stand in it.
_PERSONAL = re.compile(
    r"(first|last|full|given|family|middle|nick|user|sur|fore|vor|nach|f|l)names?|nom|prenom|nombre"
    r"|apellidos?|nome|cognome|uu?id|guid|ip|tel|dob|ssn|iban|lat|lon|lng|latitude|longitude|born"
    r"|add?ress[e2]?|street|strasse|telefon\w*|birth(day|date)?|token|passport|idfa|gaid|unnamed"
    r"|addr|salutation|greeting|anrede|zip|post(al|code)|plz"
)
_PERSONAL_ALONE = ("first", "last", "login", "handle", "owner", "manager")
# And those that do as its last word, unless the one before names a kind of thing.
_PERSONAL_ENDS = re.compile(r"name|id|key|index|number|no|code|e?mail|phone|mobile|hash")
_THINGS = re.compile(
    r"plan|tier|segment|group|list|cohort|country|state|region|city|market|store|language|locale"
    r"|currency|device|os|browser|app|platform|channel|source|campaign|product|category|brand|type"
    r"|(time)?zone|industry|version"
)
_AMOUNTS = re.compile(
    r"spend|spent|revenue|value|amount|price|count|total|sum|points|score|cents|balance|ltv|clv"
    r"|seconds|minutes|days|views|orders|visits"
)
_FLAG = r"(?i)^(true|false|t|f|yes|no|0|1|0\.0|1\.0)$"
_FRACTION = r"^-?\d*[.,]\d*[1-9]\d*([eE][-+]?\d+)?$"
_DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{2,4}\b"
_ADDRESS_OR_PHONE = (
    r"(?i)\S@\S+\.\w|^\+?\(?\d[\d ().-]{8,}\d$|^\d+(\.\d{1,3}){3}$|^(\w{0,4}:){3,7}\w{1,4}$"
    r"|^\d+\w? .*\b(street|st|road|rd|avenue|ave|lane|drive)\b|^(dear|mrs?|ms|herr|frau)\b\.? "
)
# With fewer rows, that values differ says nothing.
_ENOUGH_ROWS = 10
# Names repeat too, and their header may be in any language.
_MOST_KINDS = 50


def why_not_context(name: str, cells: pl.Series, *, is_typical: bool) -> str:
    """Empty if it may be. Variety counts only where the rows are typical of the table."""
    text = named(as_text(cells)).drop_nulls()
    distinct = text.unique()
    words = [plain(word) for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\WA-Z\d_]*", name)] or [
        ""
    ]
    if distinct.is_empty() or distinct.str.contains(_FLAG).all():
        return ""
    is_of_a_thing = len(words) > 1 and _THINGS.fullmatch(words[-2])
    if (
        any(map(_PERSONAL.fullmatch, [*words, plain(name)]))
        or (_PERSONAL_ENDS.fullmatch(words[-1]) and not is_of_a_thing)
        or plain(name) in (*KNOWN_NAMES["person"], *_PERSONAL_ALONE)
    ):
        return IDENTIFIES
    if cells.dtype.is_temporal() or distinct.str.contains(_DATE).all():
        return "it is a date"
    is_number = distinct.str.contains(r"^-?[\d.,]+$").all()
    is_amount = distinct.str.contains(_FRACTION).any() or (
        is_number and any(map(_AMOUNTS.fullmatch, words))
    )
    if not (is_amount or "version" in words) and distinct.str.contains(_ADDRESS_OR_PHONE).any():
        return IDENTIFIES
    if (distinct.str.len_chars() > LONGEST_TEXT).any() or distinct.str.contains(r"^[\[{]").all():
        return "it is long or nested"
    # Counts differ too in a short table, but they seldom have five digits.
    is_amount = is_amount or distinct.str.contains(r"^-?\d{1,4}(\.0)?$").all()
    if is_typical and len(text) >= _ENOUGH_ROWS and len(distinct) > len(text) / 2 and not is_amount:
        return "nearly every row has its own value"
    if len(distinct) > _MOST_KINDS and not (is_amount or any(map(_THINGS.fullmatch, words))):
        return f"it has over {_MOST_KINDS} values, as names do"
    return ""
