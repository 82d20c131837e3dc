"""The history: one row for each arm and day, from exports or from a user's own frame."""

from typing import Any

import polars as pl

from rotting._errors import InputError, quoted
from rotting._planning.reading.arms import identify
from rotting._planning.reading.columns import LEVELS, PEOPLE, SUMS
from rotting._planning.reading.rows import read_figures, tidy
from rotting._tables import Note, plain, read_days, warn
from rotting._tables.sources import to_polars, typed_table
from rotting._words import counted

MAX_DAYS = 3_660
_REQUIRED = ("day", "arm", "impressions", "successes")
_OF_BUDGETS = ("budget_level", "budget_period")
_PER_ARM = (
    *("id", "name", "campaign", "ad_set", "level", "result_kind", "success_name", "ad_platform"),
    *_OF_BUDGETS,
)
_ORDER = (
    *_REQUIRED,
    *("id", "name", "campaign", "ad_set", "level"),
    *("spend", "currency", "results", "result_kind", "reach", "frequency", "success_name"),
    *("revenue", "daily_budget", *_OF_BUDGETS, "ad_platform"),
)


def combine(exports: list[pl.DataFrame], level: str, notes: list[Note]) -> pl.DataFrame:
    """One platform's rows. For an arm and day that several hold, the one that ends later wins."""
    rows = pl.concat(
        [each.with_columns(file=pl.lit(at, pl.UInt32)) for at, each in enumerate(exports)],
        how="diagonal",
    )
    ends = rows.group_by("file", "section").agg(pl.col("day").max()).sort("day", "file", "section")
    ranks = ends.drop("day").with_row_index("export")
    rows = rows.join(ranks, on=["file", "section"], maintain_order="left")
    rows, arms = identify(rows, level, notes)
    if ranks.height > 1:
        rows = _without_overlap(rows, notes)
    for role in SUMS[2:]:
        if role in rows.columns and rows[role].has_nulls():
            notes.append(Note(f"Ignored {role}, which only some of the files have.", doubtful=True))
            rows = rows.drop(role)
    rows, currency = _in_one_currency(rows, notes)
    if currency:
        arms = arms.with_columns(currency=pl.lit(currency))
    if "results" in rows.columns and "result_kind" in rows.columns:
        rows, arms = _one_kind_each(_kinds_spelled_alike(rows), arms, notes)
    known = [name for name in _OF_BUDGETS if name in rows and rows[name].is_not_null().any()]
    latest = rows.sort("day").group_by("id").agg(pl.col(known).drop_nulls().last())
    return _by_day(rows, "id").join(arms, on="id").join(latest, on="id")


def side_by_side(platforms: dict[str | None, pl.DataFrame], notes: list[Note]) -> pl.DataFrame:
    """The history of all platforms. A name that two of them use is followed by the platform's."""
    if len(platforms) == 1:
        return _finish(next(iter(platforms.values())), notes)
    rows = pl.concat(
        [each.with_columns(ad_platform=pl.lit(name)) for name, each in platforms.items()],
        how="diagonal",
    )
    for name in ("arm", "id", "campaign"):
        if name in rows.columns:
            is_shared = pl.col("ad_platform").n_unique().over(name) > 1
            qualified = pl.when(is_shared).then(pl.format("{} ({})", name, "ad_platform"))
            rows = rows.with_columns(pl.coalesce(qualified, name).alias(name))
    if "spend" in rows.columns and rows["spend"].has_nulls():
        notes.append(Note("Ignored spend, which only some of the files have.", doubtful=True))
        rows = rows.drop("spend")
    rows, currency = _in_one_currency(rows, notes)
    rows = rows.drop("currency", strict=False)
    ends = dict(rows.group_by("ad_platform").agg(pl.max("day")).sort("day", "ad_platform").rows())
    (early, first), *_, (late, last) = ends.items()
    if (last - first).days > 1:
        text = (
            f"The export of {early} ends on {first} and that of {late} on {last}, so the ads of "
            f"{early} look stopped. Export all up to the same day."
        )
        notes.append(Note(text, doubtful=True))
    return _finish(rows.with_columns(currency=pl.lit(currency)) if currency else rows, notes)


def _without_overlap(rows: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    key = ["id", "day"]
    figures = [role for role in SUMS if role in rows.columns and not rows[role].has_nulls()]
    sums = rows.group_by(*key, "export").agg(pl.col(figures).sum().round(2))
    twice = (
        sums.group_by(key)
        .agg(copies=pl.len(), differs=pl.any_horizontal(pl.col(figures).n_unique() > 1))
        .filter(pl.col("copies") > 1)
    )
    if twice.height:
        differing = int(twice["differs"].sum())
        text = (
            f"The exports overlap on {counted(twice.height, 'ad-day')} and disagree on "
            f"{differing:,}. Each was counted once, from the export that ends later."
        )
        notes.append(Note(text, doubtful=differing > 0))
    return rows.filter(pl.col("export") == pl.col("export").max().over(key))


def _in_one_currency(rows: pl.DataFrame, notes: list[Note]) -> tuple[pl.DataFrame, str | None]:
    if "spend" not in rows.columns or "currency" not in rows.columns:
        return rows, None
    found = {code for text in rows["currency"].unique().drop_nulls() for code in text.split("\n")}
    if len(found) == 2 and any(len(code) == 3 and code.endswith("D") for code in found):
        found.discard("$")
    if len(found) > 1:
        listed = ", ".join(map(quoted, sorted(found)[:5]))
        text = f"Ignored spend, which is in several currencies ({listed}). Plan each on its own."
        notes.append(Note(text, doubtful=True))
        return rows.drop("spend", "revenue", "daily_budget", strict=False), None
    return rows, min(found, default=None)


def _kinds_spelled_alike(rows: pl.DataFrame) -> pl.DataFrame:
    """Kinds of result that differ only in case or punctuation get their commonest spelling."""
    if "result_kind" not in rows.columns:
        return rows
    counts = rows["result_kind"].drop_nulls().value_counts().sort("count", "result_kind")
    usual = {plain(kind): kind for kind in counts["result_kind"]}
    spellings = {kind: usual[plain(kind)] for kind in counts["result_kind"]}
    return rows.with_columns(pl.col("result_kind").replace(spellings))


def _one_kind_each(
    rows: pl.DataFrame, arms: pl.DataFrame, notes: list[Note]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """An arm's kind of result is its latest. Platforms leave it blank on days without results."""
    kind = pl.col("result_kind")
    kinds = (
        rows.filter(kind.str.contains(r"\w"))
        .group_by("id")
        .agg(kind.sort_by(pl.col("results") > 0, "day", kind).last())
    )
    if kinds.is_empty():
        return rows, arms
    arms = arms.join(kinds, on="id", how="left")
    if parents := [each for each in LEVELS[:2] if each in arms.columns]:
        siblings = pl.when(kind.drop_nulls().n_unique() == 1).then(kind.max()).over(parents)
        arms = arms.with_columns(kind.fill_null(siblings))
    rows = rows.join(kinds.rename({"result_kind": "latest"}), on="id", how="left")
    is_other = (kind.str.contains(r"\w") & (kind != pl.col("latest"))).fill_null(False)
    if changed := rows.filter(is_other, pl.col("results") > 0)["id"].n_unique():
        text = f"Counted only the latest kind of result for {counted(changed, 'ad')} with several."
        notes.append(Note(text, doubtful=True))
    return rows.with_columns(pl.col("results") * ~is_other), arms


def _by_day(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    sums = [role for role in SUMS if role in rows.columns]
    # People reached do not add up: one person can be in two rows.
    people = [role for role in PEOPLE if role in rows.columns]
    days = rows.group_by(key, "day").agg(
        pl.col(sums).sum(), pl.col(people).first(), pl.col("^daily_budget$").max(), rows=pl.len()
    )
    return days.with_columns(
        pl.when(pl.col("rows") == 1).then(role).alias(role) for role in people
    ).drop("rows")


def _finish(history: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    history = history.sort("arm", "day")
    first, last = history.select(first=pl.col("day").min(), last=pl.col("day").max()).row(0)
    if (last - first).days >= MAX_DAYS:
        raise InputError(
            f"The days run from {first} to {last}, over the limit of {MAX_DAYS:,} days. "
            "Mend a mistyped year, or export fewer days."
        )
    days = history["day"].unique().sort()
    if (gaps := days.diff().dt.total_days() > 300).any():
        after = gaps.arg_true()[0]
        text = f"No row is dated between {days[after - 1]} and {days[after]}. Is a year mistyped?"
        notes.append(Note(text, doubtful=True))
    if (history["successes"] % 1 != 0).any():
        notes.append(Note("Rounded fractional successes, keeping each ad's running total."))
        running = pl.col("successes").cum_sum().round()
        history = history.with_columns((running - running.shift(fill_value=0)).over("arm"))
    for role in SUMS[2:]:
        if role in history.columns and (below := int((history[role] < 0).sum())):
            text = f"Read {role} below zero as 0 on {counted(below, 'ad-day')}."
            notes.append(Note(text, doubtful=True))
            history = history.with_columns(pl.col(role).clip(0))
    if "reach" in history.columns:
        each = pl.when(pl.col("reach") > 0).then(pl.col("impressions") / pl.col("reach"))
        given = pl.col("frequency") if "frequency" in history.columns else pl.lit(None)
        history = history.with_columns(frequency=pl.coalesce(given, each))
    history = history.cast({"impressions": pl.Int64, "successes": pl.Int64})
    return history.select(name for name in _ORDER if name in history.columns)


def check_history(frame: Any) -> pl.DataFrame:
    """Any frame with day, arm, impressions and successes, in the form that `read_export` gives."""
    given = to_polars(frame)
    if lacking := [name for name in _REQUIRED if name not in given.columns]:
        raise InputError(
            f"The frame has no column {quoted(lacking[0])}: it needs {', '.join(_REQUIRED)}. "
            "Rename its columns, or pass it through rotting.read_export."
        )
    if given.is_empty():
        raise InputError("The frame has no rows. Give at least one day of one arm.")
    given = given.select(name for name in _ORDER if name in given.columns)
    # A user's frame may use these names for something else, and a plan can do without them.
    given = given.drop(
        name for name in _ORDER[-5:] if name in given and given[name].dtype.is_nested()
    )
    positions = {name: at for at, name in enumerate(given.columns)}
    table = typed_table("the frame", given, given.columns, positions)
    # An arm's name is the caller's key, so text stays exactly as given.
    exact = [given["arm"]] if given["arm"].dtype == pl.String else []
    rows = tidy(table.cells).with_columns(exact)
    table.refuse(rows.filter(pl.col("arm").is_null()), "arm", "is empty. Name every row's arm.")
    rows = rows.with_columns(day=read_days(table, rows, "day", None))
    table.refuse(rows.filter(pl.col("day").is_null()), "day", "is not a day. Give dates.")
    rows = read_figures(table, rows, SUMS[:4])
    if "daily_budget" in rows.columns:
        amount = pl.col("daily_budget").cast(pl.Float64, strict=False)
        rows = rows.with_columns(pl.when(amount.is_between(1e-9, 1e12)).then(amount))
    problem = "is not a whole number. Give counts."
    table.refuse(rows.filter(pl.col("impressions") % 1 != 0), "impressions", problem)
    notes = table.notes
    for role in _REQUIRED[2:]:
        if empty := rows[role].null_count():
            notes.append(Note(f"Read {counted(empty, 'missing value')} of {role} as 0.", True))
    rows, currency = _in_one_currency(_kinds_spelled_alike(rows), notes)
    labels = [name for name in _PER_ARM if name in rows.columns]
    arms = rows.sort("day").group_by("arm").agg(pl.col(labels).drop_nulls().last())
    # A frame of the user's own may use these three names for something else.
    if "id" not in labels or not rows["id"].n_unique() == arms["id"].n_unique() == arms.height:
        arms = arms.with_columns(id="arm")
    arms = arms.with_columns(id=pl.coalesce("id", "arm"), name=pl.coalesce("^name$", "arm"))
    if "level" not in labels or not arms["level"].is_in(LEVELS).fill_null(False).all():
        arms = arms.with_columns(level=pl.lit("ad"))
    if currency:
        arms = arms.with_columns(currency=pl.lit(currency))
    history = _finish(_by_day(rows, "arm").join(arms, on="arm"), notes)
    warn(notes, stacklevel=3)
    return history
