"""Where several columns could fill a role, their cells decide. A platform's files choose alike."""

from dataclasses import replace

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading import names
from rotting._planning.reading.columns import CONTESTED, OTHER_RESULTS, is_among, role_of
from rotting._tables import ChoiceError, Table, as_text, plain
from rotting._tables.headers import which_column

_FIGURE = r"^\P{L}*(?:\p{L}{1,4}\P{L}*)?$"  # With at most a currency's letters.
# What to count in the lists of Meta's API: the first of these that the file has.
_ACTION_TYPES = ("purchase", "omni_purchase", "offsite_conversion.fb_pixel_purchase", "lead")
_MEANINGS = {
    "link clicks": names.LINK_CLICKS,
    "all clicks": names.ALL_CLICKS,
    "results": f"{names.ANY_RESULTS}, {names.CONVERSIONS}",
    "purchases": names.PURCHASES,
    "leads": names.LEADS,
}


def meaning(header: str) -> str | None:
    """What a column counts, in any language, where that differs among the columns of one role."""
    return next((each for each, known in _MEANINGS.items() if is_among(header, known)), None)


def choose_columns(tables: list[Table]) -> list[Table]:
    tables = [_with_actions_counted(table) for table in tables]
    for role in CONTESTED:
        offers = [_offers(table, role) for table in tables]
        shared = [key for key in offers[0] if all(key in each for each in offers)]
        pairs = list(zip(tables, offers, strict=True))
        filled = [
            key for key in shared if any(_is_filled(table, each[key]) for table, each in pairs)
        ]
        tables = [
            _take(table, role, each[filled[0]] if filled else _first_filled(table, role, each))
            for table, each in pairs
        ]
    _check_clicks(tables)
    return tables


def _offers(table: Table, role: str) -> dict[str, str]:
    """The table's columns for a role, the preferred first, by what each counts."""
    offers: dict[str, str] = {}
    for column in table.positions:
        if column.partition("~")[0] == role:
            header = table.headers[column]
            key = meaning(header) or plain(header)
            if key not in offers or (
                not _is_filled(table, offers[key]) and _is_filled(table, column)
            ):
                offers[key] = column
    return offers


def _first_filled(table: Table, role: str, offers: dict[str, str]) -> str:
    return next((column for column in offers.values() if _is_filled(table, column)), role)


def _is_filled(table: Table, column: str) -> bool:
    cells = as_text(table.cells[column].unique()).drop_nulls()
    cells = cells.filter(cells != table.headers[column])
    if column.partition("~")[0] == "ad":
        return bool(cells.str.contains(r"\w").any())
    return bool((cells.str.contains(r"[1-9]|true") & cells.str.contains(_FIGURE)).any())


def _take(table: Table, role: str, column: str) -> Table:
    if role not in table.positions:
        return table
    positions = {
        each: at for each, at in table.positions.items() if not each.startswith(f"{role}~")
    }
    others = _other_results(table, column) if role == "results" else {}
    positions |= {kind: table.positions[each] for kind, each in others.items()}
    cells = table.cells.with_columns(**others, **{role: column}).drop(f"^{role}~.*$")
    if column != role:
        positions.pop(f"{role}_twin", None)
        if not _is_filled(table, role):
            empty, taken = (quoted(table.headers[each]) for each in (role, column))
            table.note(f"Used {taken}, as {empty} holds nothing.")
    return replace(table, cells=cells, positions=positions | {role: table.positions[column]})


def _other_results(table: Table, chosen: str) -> dict[str, str]:
    """The columns of what some ad sets may buy in its place. "Results" has each one's own."""
    if is_among(table.headers[chosen], names.ANY_RESULTS):
        return {}
    offers = _offers(table, "results").items()
    return {
        kind: column
        for kind, column in offers
        if kind in OTHER_RESULTS and column != chosen and _is_filled(table, column)
    }


def _with_actions_counted(table: Table) -> Table:
    """[{"action_type": "purchase", "value": "3"}, …] as 3."""
    lists = [
        column
        for column, header in table.headers.items()
        if column.partition("~")[0] == role_of(header)[0]
        and is_among(header, f"{names.ACTIONS}, {names.ACTION_VALUES}")
        and table.cells[column].cast(pl.String).str.contains("action_type").any()
    ]

    def entry(kind: str) -> str:
        return rf"""\{{[^{{}}]*["']{kind}["'][^{{}}]*\}}"""

    def count(columns: list[str], kind: str) -> pl.Expr:
        found = pl.col(columns).str.extract(entry(kind), 0)
        return found.str.extract(r"""value["']: ?["']?([\d.]+)""").fill_null("0")

    for kind in _ACTION_TYPES if lists else ():
        if table.cells[lists[0]].str.contains(entry(kind)).any():
            table.note(f"Counted the actions of the type {quoted(kind)}.")
            leads = {"leads": count(lists[:1], "lead")} if lists[0] == "results" else {}
            return replace(
                table,
                cells=table.cells.with_columns(count(lists, kind), **leads),
                positions={**table.positions, **dict.fromkeys(leads, table.positions[lists[0]])},
            )
    return table


def _check_clicks(tables: list[Table]) -> None:
    """All clicks are about twice the link clicks, and the step would look like wear or a rise."""
    by_meaning = {meaning(table.headers.get("successes", "")): table for table in tables}
    if {"link clicks", "all clicks"} <= by_meaning.keys():
        link, every = by_meaning["link clicks"], by_meaning["all clicks"]
        raise ChoiceError(
            f"{link.source} counts {quoted(link.headers['successes'])} and {every.source} counts "
            f"{quoted(every.headers['successes'])}, which are not the same thing. "
            "Export both with the same column of clicks.",
            "If they have one in common, name it with --success-column.",
            which_column("success_column", [name for name in link.header if name in every.header]),
        )
