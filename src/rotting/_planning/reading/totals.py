"""Rows that sum other rows. A name alone never condemns a dated row: ads are called anything."""

import polars as pl

from rotting._planning.reading.columns import LABELS
from rotting._tables import Table
from rotting._words import counted

_TOTAL = (
    r"(?:(?:grand |sub-? ?)?total(?:s|es|e)?(?: gen?[eé]?ral)?|totais|total général|totaal|sum"
    r"|summe|suma|soma|(?:ins)?gesamt(?:summe|ergebnis)?|zwischensumme|overall|all|alle|todos"
    r"|合計|総計|총계|합계|전체|总计|總計)"
)
_ALONE = rf"(?i)^{_TOTAL}\s*(?::.*|of \d.*|\(.*\))?$"
_WITHIN = rf"(?i)^{_TOTAL}\b|\b{_TOTAL}$|\bergebnis$|^(?:average|results from \d)"
# These are totals even where they do not add up: an account's covers campaigns filtered out.
_GOOGLE = (
    rf"(?i)^{_TOTAL}\s?: (?:account|campaigns?|ads|ad groups?|search|display|video|shopping"
    r"|performance max|demand gen|(?:all|filtered|removed) .*|konto|kampagnen|anzeigen|cuenta"
    r"|campañas|anuncios|conta|campanhas|anúncios|compte|campagnes)$"
)


def matches(rows: pl.DataFrame, roles: list[str], pattern: str) -> pl.Expr:
    """Whether any of these cells fits the pattern, which is tried once for each distinct text."""
    hits = [pl.lit(False)]
    for role in roles:
        if rows.schema.get(role) == pl.String:
            distinct = rows[role].unique()
            fitting = distinct.filter(distinct.str.contains(pattern))
            hits.append(pl.col(role).is_in(fitting.implode()).fill_null(False))
    return pl.any_horizontal(hits)


def is_all(rows: pl.DataFrame, role: str) -> pl.Expr:
    """Whether a cell says "All" or "Total", and nothing else."""
    return matches(rows, [role], _ALONE)


def says_total(rows: pl.DataFrame) -> pl.Expr:
    """For rows without a day, where a word is evidence enough."""
    return matches(rows, ["day", "lead", *LABELS], _WITHIN)


def dated_totals(rows: pl.DataFrame, own: list[str]) -> pl.Series:
    """Which dated rows are totals. `own` are the columns that hold an arm's name and id."""
    nameless = pl.all_horizontal(pl.col(own).is_null())
    certain = matches(rows, ["lead", *LABELS], _GOOGLE) | (
        nameless & matches(rows, ["lead", *LABELS], _WITHIN)
    )
    marked = rows.with_columns(certain=certain, suspect=nameless | matches(rows, own, _ALONE))
    if not marked["suspect"].any():
        return marked["certain"]
    size = pl.col("impressions").fill_null(0)
    others = size * ~(pl.col("suspect") | pl.col("certain"))
    parents = [role for role in LABELS if role in rows.columns and role not in own]
    groups = [["day", *parents[:depth]] for depth in range(len(parents) + 1)]
    sums = [others.sum(), *(others.sum().over(group) for group in groups)]
    marked = marked.with_columns(adds_up=pl.any_horizontal(size == total for total in sums))
    # An ad named "Total" may match the others on a day or two, but not on most.
    mostly = (size * pl.col("adds_up")).sum().over(own) > size.sum().over(own) / 2
    is_total = pl.when(nameless).then("adds_up").otherwise(mostly)
    return marked.select(pl.col("certain") | (pl.col("suspect") & is_total)).to_series()


def breakdown_totals(rows: pl.DataFrame, key: list[str], breakdowns: list[str]) -> pl.Series:
    """Pivot tables put an "All" row above the parts of each ad's day, and of each of those."""
    sums = [is_all(rows, role) & (~is_all(rows, role)).any().over(key) for role in breakdowns]
    if sums and (named := rows.select(pl.any_horizontal(sums)).to_series()).any():
        return named
    # Under a breakdown of unknown name, only the figures show them.
    size = pl.col("impressions")
    marked = rows.select(
        parts=pl.len().over(key),
        shown=size.sum().over(key) > 0,
        doubled=(size.sum() == 2 * size.max()).over(key),
        largest=(pl.int_range(pl.len()) == size.arg_max()).over(key),
    )
    split = marked.filter("shown", "largest", pl.col("parts") > 1)
    uneven = rows.select((size.filter(size > 0).n_unique() > 1).over(key).any()).item()
    is_pivot = split.height > 2 and split["doubled"].all() and uneven
    return marked["largest"] & (marked["parts"] > 1) & is_pivot


def note_totals(table: Table, totals: pl.DataFrame, impressions: float) -> None:
    """Say which totals were left out, and whether the rows that were read reach them."""
    if totals.is_empty():
        return
    table.note(
        f"Left out {counted(totals.height, 'total row')} ({table.places(totals.sort('line'))})."
    )
    if "impressions" in totals.columns:
        digits = totals["impressions"].cast(pl.String).str.replace(r"[.,]\d\d?$", "")
        stated = digits.str.replace_all(r"\D", "").cast(pl.Float64, strict=False).drop_nulls()
        if stated.len() and impressions not in stated and (most := max(stated)) > impressions:
            table.note(
                f"A total row has {most:,.0f} impressions, but the rows read add up to "
                f"{impressions:,.0f}: the report may be filtered or cut short.",
                doubtful=True,
            )
