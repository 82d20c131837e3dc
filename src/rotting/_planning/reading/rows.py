"""From one table's cells to typed rows. Every row is kept, refused or named in a note."""

from collections.abc import Container

import polars as pl

from rotting._errors import InputError, quoted
from rotting._planning.reading import delivery, money, totals, unused
from rotting._planning.reading.columns import (
    BUDGETS,
    BY_DAY,
    FIGURES,
    LABELS,
    LEVELS,
    NEEDED,
    OPTIONS,
    OTHER_RESULTS,
    PEOPLE,
    SUMS,
    has_ad_sets,
    is_among,
)
from rotting._planning.reading.names import ANY_RESULTS, CLICKS, NOT_SELLING
from rotting._planning.reading.repeats import without_repeats
from rotting._tables import (
    ChoiceError,
    Question,
    Table,
    as_text,
    read_days,
    read_numbers,
    whole_lines,
)
from rotting._tables.days import RANGE
from rotting._tables.headers import which_column
from rotting._tables.notes import flag
from rotting._tables.numbers import NOTHING
from rotting._words import counted

NOUNS = {"ad": "an ad", "ad_set": "an ad set", "campaign": "a campaign"}
# Past this share of the rows, gaps are merged cells or a wrong column, and not stray rows.
_STRAY = 0.1
_ROUNDED = r"(?i)^\d(?:[.,]\d+)?e\+?\d\d$"
# An ad may be named "?". Where English has "-" for no setting, Korean has "~".
_EMPTY = dict.fromkeys(LABELS, NOTHING) | dict.fromkeys(["shared_budget", "attribution"], r"^\W*$")


def tidy(cells: pl.DataFrame) -> pl.DataFrame:
    """Text trimmed and null where empty. Typed days and figures stay as they are."""
    return cells.with_columns(
        as_text(cells[role])
        for role, kind in cells.schema.items()
        if role not in ("line", "short", "cut")
        and not (role in ("day", "end", "ends") and kind.is_temporal())
        and not (role in FIGURES and (kind.is_numeric() or kind == pl.Boolean))
    )


def level_of(table: Table) -> str:
    return next(each for each in reversed(LEVELS) if {each, f"{each}_id"} & table.headers.keys())


def read_figures(table: Table, rows: pl.DataFrame, needed: Container[str]) -> pl.DataFrame:
    roles = [role for role in FIGURES if role in rows.columns]
    if rows.schema.get("roas") == pl.String:  # Microsoft writes 3.5 as 350%.
        is_percent = rows["roas"].str.ends_with("%").fill_null(False)
        rows = rows.with_columns(pl.col("roas").str.strip_suffix("%"))
    else:
        is_percent = pl.repeat(False, rows.height, eager=True)
    rows = read_numbers(
        table,
        rows,
        roles,
        counts=("impressions", "successes", "reach"),
        optional=[role for role in roles if role not in needed],
        lenient=(*PEOPLE, "mean_value", "roas", *BUDGETS, *OTHER_RESULTS),
    )
    return rows.with_columns(pl.col("^roas$") / (1 + 99 * is_percent.cast(pl.Int64)))


def read_rows(
    table: Table, date_order: str | None, named: Container[str], platform: str | None
) -> pl.DataFrame:
    """The table's data rows. `section` counts the repeats of the header above each."""
    _check_twins(table)
    if "day" not in named:
        unused.check_start_is_the_day(table)
    rows = _without_text(table, tidy(table.cells))
    rows = rows.with_columns(
        pl.when(~totals.matches(rows, [role], empty)).then(role).alias(role)
        for role, empty in _EMPTY.items()
        if role in rows.columns
    )
    level = level_of(table)
    own = [role for role in (level, f"{level}_id") if role in rows.columns]
    rows, summed = _dated(table, rows, own, date_order)
    rows = money.with_currency(table, rows) if "spend" in rows.columns else rows
    rows = money.with_budget_level(table, rows, platform)
    needed = [*NEEDED, *(role for role in SUMS if role in named)]
    if "successes" not in rows.columns:  # Then there is nothing else to go by.
        needed.append("results" if "results" in rows.columns else "revenue")
    rows = read_figures(table, rows, needed)
    is_log = "impressions" not in rows.columns
    if is_log:
        rows = _as_impressions(table, rows)
    else:
        is_total = totals.dated_totals(rows, own)
        summed.append(rows.filter(is_total))
        rows = rows.filter(~is_total)
    rows = _leave_out(table, rows, pl.all_horizontal(pl.col(own).is_null()), own[0], "name")
    if rows.is_empty():
        raise InputError(f"{table.source} has no rows of figures. Export days on which ads ran.")
    _check_counts(table, rows)
    rows = money.with_revenue(table, rows)
    rows = rows.with_columns(pl.col(role).fill_null(0) for role in SUMS if role in rows)
    is_coarser = has_ad_sets(table.header) and rows["budget_level"].has_nulls()
    rows = money.with_daily_budget(rows, level, is_coarser)
    if not is_log:
        if "day" not in named:
            _check_daily(table, rows)
        delivery.check_span(table, rows)
        rows = without_repeats(table, rows, summed, NOUNS[level], ad_is_named="ad" in named)
        rows = delivery.with_delivery(table, rows, date_order)
    if platform == "Meta":
        rows = money.budgets_in_whole_units(table, rows)
    stated = [part.select(pl.col("^(line|impressions)$").cast(pl.String)) for part in summed]
    totals.note_totals(
        table,
        pl.concat(stated, how="diagonal").cast({"line": pl.Int64}),
        float(rows["impressions"].sum()),
    )
    rows = _without_rounded_ids(table, rows)
    if "objective" in rows.columns:
        rows = rows.with_columns(
            other_objective=pl.when(totals.matches(rows, ["objective"], NOT_SELLING)).then(
                "objective"
            )
        )
    kept = ["line", "section", "day", *LABELS, *SUMS, *PEOPLE, *OTHER_RESULTS]
    kept += ["daily_budget", "budget_level", "budget_period", "shared_budget", "attribution"]
    kept += ["other_objective"]
    kept += ["switched_off", "ends"] * (not is_log)
    # The kinds describe the column "Results", and not one of purchases beside it.
    results = table.headers.get("results", "")
    has_both = any(is_among(name, ANY_RESULTS) for name in table.header if name.strip() != results)
    kept += ["result_kind"] * (is_among(results, ANY_RESULTS) or not has_both)
    kept += ["currency"] * ("spend" in rows.columns)
    return rows.select(role for role in kept if role in rows.columns)


def _check_twins(table: Table) -> None:
    for role in OPTIONS:
        if f"{role}_twin" in table.headers:
            differing = table.cells.filter(pl.col(role).ne_missing(pl.col(f"{role}_twin")))
            problem = "differs from a second column of that name. Rename or delete one of them."
            table.refuse(differing, role, problem)


def _without_text(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Without empty rows, repeats of the header, and a last line that breaks off."""
    roles = [role for role in table.headers if role in rows.columns]
    rows = rows.filter(pl.any_horizontal(pl.col(roles).is_not_null()))
    is_header = pl.all_horizontal(
        pl.col(role).cast(pl.String).str.to_lowercase().eq_missing(table.headers[role].lower())
        for role in ("day", "successes", "impressions")
        if role in roles
    )
    rows = rows.with_columns(is_header=is_header).with_columns(
        section=pl.col("is_header").cum_sum()
    )
    if (repeats := rows.filter("is_header")).height:
        table.note(
            f"Left out {counted(repeats.height, 'repeat')} of the header ({table.places(repeats)})."
        )
    return rows.filter(~pl.col("is_header"))


def _dated(
    table: Table, rows: pl.DataFrame, own: list[str], date_order: str | None
) -> tuple[pl.DataFrame, list[pl.DataFrame]]:
    """The rows that are about one day, and the totals found among the others."""
    counts = [role for role in NEEDED if role in rows.columns]
    named = pl.any_horizontal(pl.col(own).is_not_null())
    rows = rows.with_columns(
        has_figures=pl.any_horizontal(
            pl.col(role).cast(pl.String).str.contains(r"\d|(?i)^(true|false)$").fill_null(False)
            for role in counts
        )
    )
    # A title such as "1/3/2026 - 31/3/2026" must not vote on the order of day and month.
    remarks = rows.filter(~pl.col("has_figures") & ~named)
    rows = rows.filter(pl.col("has_figures") | named)
    rows = rows.with_columns(date=read_days(table, rows, "day", date_order))
    is_span = pl.lit(False)
    if "end" in rows.columns:
        rows = rows.with_columns(last=read_days(table, rows, "end", date_order))
        is_span = (pl.col("last") != pl.col("date")).fill_null(False)
    rows = rows.with_columns(undated=pl.col("date").is_null() | is_span)

    others = rows.filter("undated")
    lines = pl.concat([remarks["line"], others.filter(~pl.col("has_figures"))["line"]]).sort()
    if lines.len():
        places = table.places(lines.to_frame())
        table.note(f"Left out {counted(lines.len(), 'row')} without figures ({places}).")
    others = others.filter("has_figures")
    # An ad that also has dated rows is an ad, whatever its name says.
    ads = rows.filter(~pl.col("undated"))[own[0]].unique().implode()
    is_ad = pl.col(own[0]).is_in(ads).fill_null(False) & ~totals.says_total(others.select("day"))
    others = others.with_columns(is_total=~named | (totals.says_total(others) & ~is_ad))
    summed = others.filter("is_total")
    if summed.height and summed.height == rows.height:
        table.refuse(summed.filter(named), "day", f"is not one day. {BY_DAY}")
    others = others.filter(~pl.col("is_total"))
    spans = others.filter(is_span | totals.matches(others, ["day"], RANGE))
    table.refuse(spans, "day", f"starts a row that covers several days. {BY_DAY}")
    unread = others.filter(pl.col("day").is_not_null() & ~totals.matches(others, ["day"], NOTHING))
    if unread.height:
        raise table.ask(
            unread,
            "day",
            "is not a day with its month and year. Write it like 2026-03-31.",
            "Or name another column with --day-column.",
            which_column("day_column", table.header),
        )
    rows = rows.filter(~pl.col("undated") | pl.col("line").is_in(others["line"].implode()))
    rows = _leave_out(table, rows, pl.col("undated"), "day", "day")
    return whole_lines(table, rows).with_columns(day="date"), [summed]


def _check_daily(table: Table, rows: pl.DataFrame) -> None:
    """Refuse rows that are dated a week or a month apart: each is then a sum over many days."""
    days = rows["day"].unique().sort()
    # The report's first period may start on any day.
    later = days.slice(1)
    weekly = later.len() > 2 and (later.diff().drop_nulls().dt.total_days() == 7).all()
    monthly = later.len() > 1 and (later.dt.day() == 1).all()
    if weekly or monthly:
        raise table.ask(
            rows,
            "day",
            f"seems to stand for a whole {'week' if weekly else 'month'}, as all dates are that "
            f"far apart. {BY_DAY}",
            "If each row is one day, confirm the column with --day-column.",
            Question("day_column", (table.headers["day"],)),
        )


def _leave_out(
    table: Table, rows: pl.DataFrame, lacking: pl.Expr, role: str, what: str
) -> pl.DataFrame:
    gaps = rows.filter(lacking)
    if gaps.height > max(2, _STRAY * rows.height) or gaps.height == rows.height > 0:
        option = OPTIONS["day" if role == "day" else "ad"]
        raise ChoiceError(
            f"{table.source}: {quoted(table.headers[role])} is empty in {gaps.height:,} of "
            f"{counted(rows.height, 'row')} ({table.places(gaps)}). Give every row its {what}, "
            "also under merged cells.",
            f"Or name another column with {flag(option)}.",
            which_column(option, table.header),
        )
    if gaps.height:
        text = f"Left out {counted(gaps.height, 'row')} with no {what} ({table.places(gaps)})."
        table.note(text, doubtful=True)
    return rows.filter(~lacking)


def _as_impressions(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    if (above := rows.filter(pl.col("successes") > 1)).height:
        raise table.ask(
            above,
            "successes",
            "is above 1, but with no column of impressions each row is one impression.",
            "Name that column with --impressions-column, or scale the rewards to between 0 and 1.",
            which_column("impressions_column", table.header),
        )
    if (empty := rows.filter(pl.col("successes").is_null())).height:
        table.note(
            f"Counted {counted(empty.height, 'row')} with nothing under "
            f"{quoted(table.headers['successes'])} as shown without success "
            f"({table.places(empty)}).",
            doubtful=True,
        )
    return rows.with_columns(impressions=pl.lit(1.0))


def _check_counts(table: Table, rows: pl.DataFrame) -> None:
    clicks = is_among(table.headers.get("successes", ""), CLICKS)
    for role in ("impressions", "successes")[: 1 + clicks]:
        problem = "is not a whole number. Mend that cell, or use the file as it was downloaded."
        table.refuse(rows.filter(pl.col(role) % 1 != 0), role, problem)
    if rows["impressions"].null_count() == rows.height:
        raise ChoiceError(
            f"{table.source}: {quoted(table.headers['impressions'])} is empty in every row.",
            "Name another column with --impressions-column.",
            which_column("impressions_column", table.header),
        )
    for role in NEEDED if "impressions" in table.headers else ():
        if role in rows.columns and (empty := rows[role].null_count()):
            text = f"Read {counted(empty, 'empty cell')} under {quoted(table.headers[role])} as 0."
            table.note(text, doubtful=empty == rows.height)


def _without_rounded_ids(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets keep 15 digits of a long id, or fewer, which can make two ads one."""
    for level in LEVELS:
        if (role := f"{level}_id") not in rows.columns:
            continue
        rows = rows.with_columns(pl.col(role).str.strip_prefix("'").str.strip_suffix(".0"))
        rounded = rows.filter(totals.matches(rows, [role], _ROUNDED))
        if rounded.is_empty() and rows[role].unique().str.contains(r"^\d{15}00+$").all():
            rounded = rows.drop_nulls(role)
        if rounded.is_empty():
            continue
        if level == level_of(table) and (level not in rows.columns or rounded[level].has_nulls()):
            problem = "is an id that a spreadsheet has rounded. Use the file as it was downloaded."
            raise table.error(rounded, role, problem)
        table.note(
            f"Ignored {quoted(table.headers[role])}, which a spreadsheet has rounded "
            f"({table.cell(rounded['line'][0], role)}), and went by name.",
            doubtful=True,
        )
        rows = rows.drop(role)
    return rows
