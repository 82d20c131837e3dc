"""Several rows for one ad and day: a breakdown, its totals, or a second paste."""

import polars as pl

from rotting._planning.reading import totals, unused
from rotting._planning.reading.columns import LABELS, NEEDED, breakdowns, role_of
from rotting._tables import Table
from rotting._words import counted

_NO_CHANCE = 200  # Impressions. Smaller figures repeat by chance.


def without_repeats(
    table: Table, rows: pl.DataFrame, summed: list[pl.DataFrame], noun: str, ad_is_named: bool
) -> pl.DataFrame:
    """The rows to add up. Totals among them go to `summed`."""
    key = ["day", *(role for role in LABELS if role in rows.columns)]
    if rows.n_unique([*key, "section"]) == rows.height:
        return rows
    # Under a breakdown, a repeated header may be a page break in the middle of an ad's day.
    rows = _without_pastes(table, rows.with_columns(section=pl.lit(0, pl.UInt32)), key)
    is_total = totals.breakdown_totals(rows, key, breakdowns(table))
    summed.append(rows.filter(is_total))
    rows = rows.filter(~is_total)
    if rows.n_unique(key) < rows.height:
        if ad_is_named:
            table.note(f"Added up the rows that share {noun} and a day.")
        else:
            unused.note_added_rows(table, rows, key, noun)
    return rows


def _without_pastes(table: Table, rows: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """Of rows with the same delivery, the last stays: it may have results that came late."""
    parts = {
        f"part {at}": cells
        for at, (name, cells) in enumerate(unused.unused_cells(table).items())
        if not role_of(name)[0] and cells.str.contains(r"\p{L}|\d[-+]").any()
    }
    breakdown = table.sample.select(pl.col("line").cast(pl.Int64)).with_columns(**parts)
    known = [*key, *breakdowns(table)]
    marked = rows.join(breakdown.with_columns(seen=True), "line", "left", maintain_order="left")
    # Only the first rows of unused columns are at hand. If those tell rows apart, later ones might.
    seen = marked.filter("seen")
    is_split = seen.height > 0 and seen.n_unique([*known, *parts]) > seen.n_unique(known)
    unseen = pl.when(pl.col("seen").is_null()).then("line")
    figures = [role for role in NEEDED if role in rows.columns]
    same = pl.struct(*known, *figures, *([pl.struct(*parts, unseen)] if is_split else []))
    copies = marked.filter(~same.is_first_distinct(), pl.col("impressions") > _NO_CHANCE)
    if copies.height == 1:
        table.note(
            f"Counted 1 row with the same ad, day and figures as an earlier one "
            f"({table.places(copies)}). Delete any that were pasted twice.",
            doubtful=True,
        )
    if copies.height <= 1:
        return rows
    is_pasted = ~same.is_last_distinct() & pl.col("day").is_in(copies["day"].implode())
    kept = marked.filter(~is_pasted).drop(*parts, "seen")
    table.note(
        f"{counted(rows.height - kept.height, 'row')} seem to be pasted twice "
        f"({table.places(copies)}), and were counted once.",
        doubtful=True,
    )
    return kept
