"""Which platform each table is from. A warehouse or a sheet may hold several, named in a column."""

import re
from collections import defaultdict
from dataclasses import replace

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading import totals
from rotting._planning.reading.columns import LABELS, breakdowns, is_among, platform_of
from rotting._planning.reading.names import PLATFORM_COLUMNS, PLATFORM_NAMES, UNKNOWN_PLATFORM
from rotting._tables import Table, as_text, plain

MOST_PLATFORMS = 30  # A column with more names than this holds something else.


def by_platform(tables: list[Table]) -> dict[str | None, list[Table]]:
    """A file that shows no platform goes with the others, unless they are from several."""
    parts = [part for table in _without_pivot_sheets(tables) for part in _split(table)]
    known = {platform for platform, _ in parts if platform}
    otherwise = "Other" if len(known) > 1 else min(known, default=None)
    grouped = defaultdict(list)
    for platform, table in parts:
        grouped[platform or otherwise].append(table)
    return grouped


def _without_pivot_sheets(tables: list[Table]) -> list[Table]:
    """Meta's Ads Reporting saves its rows twice, under these English names in every language."""
    pivot, raw = quoted("Formatted Report"), quoted("Raw Data Report")
    sources = {table.source for table in tables}
    return [
        table
        for table in tables
        if not (table.source.endswith(pivot) and table.source.removesuffix(pivot) + raw in sources)
    ]


def _split(table: Table) -> list[tuple[str | None, Table]]:
    """An event log's "source" is where a visitor came from, so only a report is split."""
    for role in breakdowns(table) if "impressions" in table.headers else ():
        if not is_among(table.headers[role], PLATFORM_COLUMNS):
            continue
        cells = as_text(table.cells[role])
        named = _named(cells, table.headers[role])
        platforms = set(named.values())
        known = platforms & PLATFORM_NAMES.keys()
        if len(platforms) == len(known) == 1:
            return [(known.pop(), table)]
        if len(known) > 1 and len(platforms) <= MOST_PLATFORMS:
            return _parts(table, cells.replace_strict(named, default=None, return_dtype=pl.String))
    return [(platform_of(table.header), table)]


def _named(cells: pl.Series, header: str) -> dict[str, str]:
    """The platform of each text that names one. One that is not known goes by its own name."""
    texts = cells.unique().drop_nulls().sort().head(10 * MOST_PLATFORMS).to_frame("text")
    named = {}
    for text in texts.filter(~totals.is_all(texts, "text"))["text"]:
        if plain(text) and not is_among(text, f"{UNKNOWN_PLATFORM}, {plain(header)}"):
            named[text] = _known(text) or text
    return named


def _known(text: str) -> str | None:
    """ "GoogleAds" and "google / cpc" are Google. Its Analytics counts the same visits again."""
    spellings = [plain(text).removesuffix("ads"), re.split(r"[\W_]", text)[0]]
    for platform, names in PLATFORM_NAMES.items() if "analytics" not in plain(text) else ():
        if any(is_among(each, names) for each in spellings):
            return platform
    return None


def _parts(table: Table, platforms: pl.Series) -> list[tuple[str | None, Table]]:
    """Rows that name no platform, such as totals, go with the largest."""
    platforms = platforms.fill_null(platforms.drop_nulls().mode().min())
    parts: list[tuple[str | None, Table]] = []
    unshown = []
    for platform in platforms.unique(maintain_order=True):
        cells = table.cells.filter(platforms == platform)
        if not _has_any(cells["impressions"], "[1-9]"):
            unshown.append(platform)
            continue
        # One platform's rows may be by ad, and another's by campaign.
        labels = [role for role in LABELS if role in cells.columns]
        empty = [role for role in labels if not _has_any(cells[role], r"\w")]
        empty = empty if empty != labels else []
        lines = cells["line"].cast(table.sample.schema["line"]).implode()
        part = replace(
            table,
            source=f"{table.source}, {platform}",
            cells=cells.drop(empty),
            positions={role: at for role, at in table.positions.items() if role not in empty},
            sample=table.sample.filter(pl.col("line").is_in(lines)),
            notes=list(table.notes),
        )
        parts.append((platform, part))
    if not parts:
        return [(None, table)]
    for platform in unshown:
        text = f"Left out the rows of {quoted(platform)}, which have no impressions."
        parts[0][1].note(text, doubtful=True)
    return parts


def _has_any(cells: pl.Series, pattern: str) -> bool:
    return bool(as_text(cells.unique()).str.contains(pattern).any())
