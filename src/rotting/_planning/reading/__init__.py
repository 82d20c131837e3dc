"""From ad platforms' exports to one row for each arm and day.

`columns` says what the headers mean, by the table in `names`. `layout` gives each role its column,
with proposals from their `contents`. `platforms` sorts the tables, and `choice` picks among rival
columns. `rows` types the cells, with `totals`, `repeats`, `money` and `delivery`, and `unused` asks
about what was passed over. `history` joins the files, with `arms` telling the ads apart and `kinds`
what they buy.
"""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading import unused
from rotting._planning.reading.choice import choose_columns, meaning
from rotting._planning.reading.columns import OPTIONS, SUMS, is_among
from rotting._planning.reading.history import Account, check_history, combine, finish, side_by_side
from rotting._planning.reading.layout import ExportLayout
from rotting._planning.reading.money import by_currency
from rotting._planning.reading.names import ANY_RESULTS, CLICKS
from rotting._planning.reading.platforms import by_platform
from rotting._planning.reading.rows import level_of, read_rows
from rotting._tables import (
    ChoiceError,
    Note,
    Table,
    check_date_order,
    not_found,
    open_tables,
    plain,
    warn,
)
from rotting._tables.headers import which_column
from rotting._words import counted

__all__ = ["LEAST_RESULTS", "Reading", "Source", "check_history", "read_export", "read_with_notes"]

LEAST_RESULTS = 20  # Of one kind, for ads to be judged by them.


@dataclass(frozen=True, kw_only=True)
class Source:
    """What was read as what, in one file, sheet or frame."""

    name: str
    form: str
    platform: str | None
    rows: int
    header: tuple[str, ...]
    columns: dict[str, str]
    """The header that was used, by the option that would name another."""


@dataclass(frozen=True)
class Reading:
    history: pl.DataFrame
    remarks: tuple[Note, ...]
    sources: tuple[Source, ...]
    labels: pl.DataFrame
    """By each arm's `id`: the `platform`, and the names and ids by which that knows it."""

    @property
    def success_name(self) -> str:
        return str(self.history["success_name"][0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was read, as what, and what was left out and why."""
        return tuple(note.text for note in self.remarks)

    @property
    def doubts(self) -> tuple[str, ...]:
        """The notes on figures that were lost or may be wrong."""
        return tuple(note.text for note in self.remarks if note.doubtful)

    def for_goal(self, goal: str | None) -> "Reading":
        """A plan for clicks loses nothing by results that were not found."""
        if goal != "clicks":
            return self
        remarks = tuple(note for note in self.remarks if not note.asks_for("results_column"))
        return replace(self, remarks=remarks)


def read_export(
    source: Any,
    *,
    date_order: str | None = None,
    encoding: str | None = None,
    day_column: str | None = None,
    ad_column: str | None = None,
    impressions_column: str | None = None,
    success_column: str | None = None,
    spend_column: str | None = None,
    results_column: str | None = None,
    revenue_column: str | None = None,
) -> pl.DataFrame:
    """Read daily reports or event logs into a frame with one row for each arm and day.

    Args:
        source: A CSV, TSV, Excel or Parquet file, as a path or a file object, a pandas or polars
            frame, or a list of these. Where two cover the same arm and day, the one that ends
            later wins.
        date_order: "dmy" or "mdy", for files in which no date shows what 01/02/2026 means.
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        day_column, ad_column, impressions_column, success_column, spend_column, results_column,
            revenue_column: The header of a column that is not recognised, or that should be used
            in place of the usual one.

    Returns:
        `day`, `arm`, `impressions`, `successes`, `id`, `name`, `level` and `success_name` (such
        as "clicks"), and where the source has them `campaign`, `ad_set`, `spend`, `currency`,
        `results`, `result_kind`, `reach`, `frequency`, `revenue`, `daily_budget`, `budget_level`,
        `budget_period`, `shared_budget`, `attribution`, `switched_off`, `ends`, `results_differ`,
        `other_objective`, `exported_from` and, for several platforms, `ad_platform`. Without
        clicks, `successes` is null.

    Raises:
        InputError: A cell or header cannot be read, or can be read in two ways.

    Warns:
        UserWarning: Figures were left out or are in doubt. Totals are left out without one.

    >>> import rotting
    >>> import io
    >>> export = io.StringIO("Day,Ad,Impr.,Clicks,Orders\\n2 Mar 2026,Sale,900,20,3")
    >>> rotting.read_export(export).select("arm", "impressions", "successes", "results").rows()
    [('Sale', 900, 20, 3.0)]
    """
    reading = read_with_notes(
        source,
        date_order=date_order,
        encoding=encoding,
        day_column=day_column,
        ad_column=ad_column,
        impressions_column=impressions_column,
        success_column=success_column,
        spend_column=spend_column,
        results_column=results_column,
        revenue_column=revenue_column,
    )
    warn(reading.remarks, stacklevel=2)
    return reading.history


def read_with_notes(
    source: Any,
    *,
    date_order: str | None = None,
    encoding: str | None = None,
    **columns: str | None,
) -> Reading:
    """As `read_export`, with the notes in place of warnings."""
    check_date_order(date_order)
    roles = {option: role for role, option in OPTIONS.items()}
    named = {roles[option]: str(name) for option, name in columns.items() if name is not None}
    tables = open_tables(source, ExportLayout(named), encoding=encoding)
    _check_named(tables, named)
    notes: list[Note] = []
    sources, histories = [], {}
    platforms = by_platform(tables)
    is_alone = sum(map(len, platforms.values())) == 1
    for platform, own in platforms.items():
        own = choose_columns(own)
        level = _common_level(own)
        exports = [read_rows(table, date_order, named, platform) for table in own]
        exports = _with_kinds(own, exports)
        _doubt_the_goal(own, exports, named)
        for table, rows in zip(own, exports, strict=True):
            if "impressions" in table.headers:
                unused.note_unread(table)
            sources.append(_source(table, rows, platform))
            notes.append(Note(_summary(sources[-1])))
            where = "" if is_alone else f"{table.source}: "
            notes += [
                replace(note, cause=where + note.cause) for note in dict.fromkeys(table.notes)
            ]
        results = own[0].headers.get("results", "")
        about = {"success_name": pl.lit(_success_name(own[0].headers.get("successes", "clicks")))}
        if is_among(results, ANY_RESULTS) or (
            platform == "TikTok" and meaning(results) == "results"
        ):
            about["results_differ"] = pl.lit(True)  # Each campaign counts what it was set to buy.
        elif meaning(results) == "purchases":
            about["results_differ"] = pl.lit(False)
        for currency, parts in by_currency(exports).items():
            rows = combine(parts, level, results.lower(), notes)
            histories[Account(platform, currency)] = rows.with_columns(**about)
    rows = side_by_side(histories, notes)
    labels = rows.unique("id").select(
        "id",
        pl.col("^given_.*$").name.map(lambda name: name.removeprefix("given_")),
        platform=pl.coalesce("^exported_from$", pl.lit(None, pl.String)),
    )
    return Reading(finish(rows, notes), tuple(dict.fromkeys(notes)), tuple(sources), labels)


def _check_named(tables: list[Table], named: dict[str, str]) -> None:
    """An option may be meant for one file of several, but not for none."""
    used = {plain(header) for table in tables for header in table.headers.values()}
    for role, name in named.items():
        if plain(name) not in used:
            raise not_found(OPTIONS[role], name, tables[0].header, tables[0].source)


def _common_level(tables: list[Table]) -> str:
    by_level = {level_of(table): table.source for table in tables}
    if len(by_level) > 1:
        listed = " and ".join(
            f"{source} has a row for each {level.replace('_', ' ')}"
            for level, source in by_level.items()
        )
        shared = [name for name in tables[0].header if all(name in each.header for each in tables)]
        raise ChoiceError(
            f"{listed}, so impressions could be counted twice.",
            "Plan them apart, or name a column that all have with --ad-column.",
            which_column("ad_column", shared),
        )
    return next(iter(by_level))


def _with_kinds(tables: list[Table], exports: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Purchases in one file and leads in another are two kinds of result."""
    kinds = [meaning(table.headers.get("results", "")) for table in tables]
    if not {"purchases", "leads"} <= set(kinds):
        return exports
    return [
        rows
        if "result_kind" in rows.columns
        else rows.with_columns(result_kind=pl.lit(kind, pl.String))
        for rows, kind in zip(exports, kinds, strict=True)
    ]


def _doubt_the_goal(
    tables: list[Table], exports: list[pl.DataFrame], named: dict[str, str]
) -> None:
    found = sum(float(rows["results"].sum()) for rows in exports if "results" in rows.columns)
    if "results" in named or "successes" in named:
        return
    for table, rows in zip(tables, exports, strict=True):
        has_some = "results" in rows.columns
        clicks = table.headers.get("successes", "")
        is_report = "impressions" in table.headers and is_among(clicks, CLICKS)
        by_revenue = not found and "revenue" in rows.columns and rows["revenue"].sum() > 0
        if is_report and not by_revenue and (found < LEAST_RESULTS or not has_some):
            unused.note_results(table, found if has_some else None)


def _source(table: Table, rows: pl.DataFrame, platform: str | None) -> Source:
    level = level_of(table)
    headers = table.headers | {"ad": table.headers.get(level) or table.headers[f"{level}_id"]}
    read = ["day", "ad", *(role for role in SUMS if role in rows.columns and role in headers)]
    return Source(
        name=table.source,
        form=table.form,
        platform=platform,
        rows=rows.height,
        header=tuple(name.strip() for name in table.header),
        columns={OPTIONS[role]: headers[role] for role in read},
    )


def _summary(source: Source) -> str:
    used = ", ".join(map(quoted, source.columns.values()))
    form = f" ({source.form})" if source.form else ""
    each = "" if "impressions_column" in source.columns else ", each one impression"
    return f"Read {counted(source.rows, 'row')} of {source.name}{form}{each}, using {used}."


def _success_name(header: str) -> str:
    if is_among(header, f"{CLICKS}, click, clicked, is click"):
        return "clicks"
    name = " ".join(header.lower().replace("_", " ").replace(".", " ").split())
    usual = {
        "reward": "rewards",
        "success": "successes",
        "opened": "opens",
        "converted": "conversions",
    }
    return usual.get(name, name.removeprefix("metrics ")) or "successes"
