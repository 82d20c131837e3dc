"""The history: one row for each arm and day, from exports or from a user's own frame."""

from itertools import compress
from typing import Any, NamedTuple

import polars as pl

from rotting._errors import InputError, quoted
from rotting._planning.formats import listed
from rotting._planning.reading.arms import identify
from rotting._planning.reading.columns import LEVELS, PEOPLE, SUMS, WHAT
from rotting._planning.reading.delivery import note_missing_days
from rotting._planning.reading.kinds import kind_for_each_ad_set, kinds_spelled_alike, one_kind_each
from rotting._planning.reading.rows import read_figures, tidy
from rotting._tables import Note, read_days, warn
from rotting._tables.sources import to_polars, typed_table
from rotting._words import counted

MAX_DAYS = 3_660
_REQUIRED = ("day", "arm", "impressions", "successes")
_OF_BUDGETS = ("budget_level", "budget_period")
# An arm has the latest of these.
_SETTINGS = (*_OF_BUDGETS, "shared_budget", "attribution", "other_objective")
_ABOUT_RESULTS = ("result_kind", "success_name", "results_differ")
_PER_ARM = (
    *("id", "name", "campaign", "ad_set", "level", "currency", "ad_platform", "exported_from"),
    *(*_ABOUT_RESULTS, *_SETTINGS, "switched_off", "ends"),
)
# A user's frame may use these names for something else, and a plan can do without them.
_EXTRAS = (
    *("revenue", "daily_budget", *_SETTINGS, "ad_platform", "exported_from", "results_differ"),
    *("switched_off", "ends"),
)
_ORDER = (
    *_REQUIRED,
    *("id", "name", "campaign", "ad_set", "level"),
    *("spend", "currency", "results", "result_kind", "reach", "frequency", "success_name"),
    *_EXTRAS,
)


class Account(NamedTuple):
    """What is planned apart. Either part may be unknown."""

    platform: str | None
    currency: str | None


def combine(
    exports: list[pl.DataFrame], level: str, results_name: str, notes: list[Note]
) -> pl.DataFrame:
    """One account's rows. For an arm and day that several hold, the one that ends later wins."""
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
    for role in SUMS[1:]:
        if role in rows.columns and rows[role].has_nulls():
            what = WHAT.get(role, role)
            notes.append(Note(f"Ignored {what}, which only some of the files have.", doubtful=True))
            rows = rows.drop(role)
    if "results" in rows.columns:
        rows = kind_for_each_ad_set(rows, arms, results_name, notes)
        if "result_kind" in rows.columns:
            rows, arms = one_kind_each(kinds_spelled_alike(rows), arms, notes)
    known = [name for name in _SETTINGS if name in rows and rows[name].is_not_null().any()]
    on_last_day = pl.col("day") == pl.max("day")
    settings = (
        rows.sort("day")
        .group_by("id")
        .agg(
            pl.col(known).drop_nulls().last(),
            # Where rows are added up, their sum runs while any of them does.
            pl.col("^switched_off$").filter(on_last_day).fill_null(False).all(),
            pl.col("^ends$").filter(on_last_day).sort(nulls_last=True).last(),
        )
    )
    history = _by_day(rows, "id").join(arms, on="id").join(settings, on="id")
    note_missing_days(history, notes)
    return history


def side_by_side(accounts: dict[Account, pl.DataFrame], notes: list[Note]) -> pl.DataFrame:
    """The rows of all accounts. A name that two of them use is followed by the account's."""
    differs = [len(set(each)) > 1 for each in zip(*accounts, strict=True)]

    def labelled(account: Account) -> pl.DataFrame:
        labels = {"exported_from": account.platform, "currency": account.currency}
        labels["ad_platform"] = account.platform if differs[0] else None
        labels["account"] = ", ".join(filter(None, compress(account, differs))) or "the rest"
        return accounts[account].with_columns(
            pl.lit(text).alias(name) for name, text in labels.items() if text
        )

    rows = pl.concat(map(labelled, accounts), how="diagonal")
    if len(accounts) == 1:
        return rows
    for name in ("arm", "id", "campaign"):
        if name in rows.columns:
            is_shared = pl.col("account").n_unique().over(name) > 1
            qualified = pl.when(is_shared).then(pl.format("{} ({})", name, "account"))
            rows = rows.with_columns(pl.coalesce(qualified, name).alias(name))
    if "spend" in rows.columns and rows["spend"].has_nulls():
        notes.append(Note("Ignored spend, which only some of the files have.", doubtful=True))
        rows = rows.drop("spend", "currency", strict=False)
    if differs[1] and "spend" in rows.columns:
        codes = listed(
            list(dict.fromkeys(each.currency or "one that is not named" for each in accounts))
        )
        notes.append(Note(f"The spend is in several currencies: {codes}."))
    ends = dict(rows.group_by("account").agg(pl.max("day")).sort("day", "account").rows())
    (early, first), *_, (late, last) = ends.items()
    if (last - first).days > 1:
        text = (
            f"The export of {early} ends on {first} and that of {late} on {last}, so the ads of "
            f"{early} look stopped. Export all up to the same day."
        )
        notes.append(Note(text, doubtful=True))
    return rows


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


def _by_day(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    sums = [role for role in SUMS if role in rows.columns]
    # People reached do not add up: one person can be in two rows.
    people = [role for role in PEOPLE if role in rows.columns]
    days = rows.group_by(key, "day").agg(
        *(pl.when(pl.col(role).count() > 0).then(pl.sum(role)).alias(role) for role in sums),
        pl.col(people).first(),
        pl.col("^daily_budget$").max(),
        rows=pl.len(),
    )
    return days.with_columns(
        pl.when(pl.col("rows") == 1).then(role).alias(role) for role in people
    ).drop("rows")


def finish(history: pl.DataFrame, notes: list[Note]) -> pl.DataFrame:
    """Sorted, checked and with only its own columns. Without clicks, `successes` is null."""
    history = history.sort("arm", "day").with_columns(
        successes=pl.coalesce("^successes$", pl.lit(None, pl.Float64))
    )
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
    if "successes" not in given.columns and {"results", "revenue"} & set(given.columns):
        given = given.with_columns(successes=pl.lit(None, pl.Float64))
    if lacking := [name for name in _REQUIRED if name not in given.columns]:
        raise InputError(
            f"The frame has no column {quoted(lacking[0])}: it needs {', '.join(_REQUIRED)}. "
            "Rename its columns, or pass it through rotting.read_export."
        )
    if given.is_empty():
        raise InputError("The frame has no rows. Give at least one day of one arm.")
    given = given.select(name for name in _ORDER if name in given.columns)
    given = given.drop(name for name in _EXTRAS if name in given and given[name].dtype.is_nested())
    typed = {"results_differ": pl.Boolean, "switched_off": pl.Boolean, "ends": pl.Date}
    flags = given.select(
        pl.col(name).cast(kind)
        for name, kind in typed.items()
        if name in given and given.schema[name] in (kind, pl.Datetime)[: 1 + (kind == pl.Date)]
    )
    given = given.drop(*typed, strict=False)
    positions = {name: at for at, name in enumerate(given.columns)}
    table = typed_table("the frame", given, given.columns, positions)
    # An arm's name is the caller's key, so text stays exactly as given.
    exact = [given["arm"]] if given["arm"].dtype == pl.String else []
    rows = tidy(table.cells).with_columns(*exact, *flags)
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
    has_outcomes = bool({"results", "revenue"} & set(rows.columns))
    lacks_clicks = pl.col("successes").is_null().all().over("arm") & has_outcomes
    for role in _REQUIRED[2:]:
        if empty := rows.filter(~lacks_clicks | (role != "successes"))[role].null_count():
            notes.append(Note(f"Read {counted(empty, 'missing value')} of {role} as 0.", True))
    rows = rows.with_columns(
        successes=pl.when(~lacks_clicks).then(pl.col("successes").fill_null(0))
    )
    if "currency" in rows.columns:
        first = pl.col("currency").drop_nulls().first().over("arm")
        problem = "is not that arm's only currency. Give it another name for each."
        table.refuse(rows.filter(pl.col("currency") != first), "currency", problem)
    rows = kinds_spelled_alike(rows)
    labels = [name for name in _PER_ARM if name in rows.columns]
    arms = rows.sort("day").group_by("arm").agg(pl.col(labels).drop_nulls().last())
    # A frame of the user's own may use these three names for something else.
    if "id" not in labels or not rows["id"].n_unique() == arms["id"].n_unique() == arms.height:
        arms = arms.with_columns(id="arm")
    arms = arms.with_columns(id=pl.coalesce("id", "arm"), name=pl.coalesce("^name$", "arm"))
    if "level" not in labels or not arms["level"].is_in(LEVELS).fill_null(False).all():
        arms = arms.with_columns(level=pl.lit("ad"))
    history = finish(_by_day(rows, "arm").join(arms, on="arm"), notes)
    warn(notes, stacklevel=3)
    return history
