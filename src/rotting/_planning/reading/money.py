"""The currency, revenue where an export gives only a ratio, and whose budget a row spends."""

from collections import defaultdict

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading import names
from rotting._planning.reading.columns import BUDGETS, LABELS, is_among, split_currency
from rotting._tables import Table, plain
from rotting._tables.numbers import CURRENCY_SIGN

_CODES = {
    "€": "EUR",
    "£": "GBP",
    "₹": "INR",
    "₩": "KRW",
    "원": "KRW",
    "円": "JPY",
    "R$": "BRL",
    "US$": "USD",
    "A$": "AUD",
    "CA$": "CAD",
}
_SENTENCE = r"\p{L}{5}"  # "Using campaign budget", where an amount would be.
_CENTS = 100
_FAR_UNDER = 0.03  # Of its budget. No budget's best day spends so little, unless it is in cents.


def with_currency(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Each row's currency, from the header, a column or the amount's own sign."""
    codes = pl.repeat(
        split_currency(table.headers["spend"])[1], rows.height, dtype=pl.String, eager=True
    )
    if "currency" in rows.columns and codes.has_nulls():
        spellings = {
            code: plain(code).upper() or code for code in rows["currency"].unique() if code
        }
        codes = rows["currency"].replace(spellings)
        codes = codes.set(~codes.str.contains(r"[\w\p{Sc}]").fill_null(True), None)
    if codes.is_null().all() and rows["spend"].dtype == pl.String:
        amounts = rows["spend"].set(~rows["spend"].str.contains(r"\d").fill_null(True), None)
        codes = amounts.str.extract(f"({CURRENCY_SIGN})")
    return rows.with_columns(currency=codes.replace(_CODES))


def by_currency(exports: list[pl.DataFrame]) -> dict[str | None, list[pl.DataFrame]]:
    """One platform's rows, apart for each currency.

    Rows that name none take that of rows with the same campaign, or ad. Else it stays unknown,
    since another file may be of another account.
    """
    parts: dict[str | None, list[pl.DataFrame]] = defaultdict(list)
    for rows in exports:
        if "currency" not in rows.columns:
            parts[None].append(rows)
            continue
        if rows["currency"].drop_nulls().n_unique() == 1:
            rows = rows.with_columns(pl.col("currency").fill_null(pl.max("currency")))
        for (code,), part in rows.partition_by("currency", as_dict=True).items():
            parts[code].append(part)
    dollars = [code for code in parts if code and len(code) == 3 and code.endswith("D")]
    if len(dollars) == 1:
        parts[dollars[0]] += parts.pop("$", [])
    unknown = parts.pop(None, [])
    known = list(parts)
    for rows in unknown:
        same = [code for code in known if any(_overlap(rows, each) for each in parts[code])]
        if "spend" not in rows.columns or not rows["spend"].sum():
            same = (same or known)[:1]
        parts[same[0] if len(same) == 1 else None].append(rows)
    return parts


def _overlap(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    shared = [role for role in LABELS if role in one.columns and role in other.columns]
    return bool(shared) and not set(one[shared[0]].unique()).isdisjoint(other[shared[0]].unique())


def with_revenue(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    if "revenue" in rows.columns and rows["revenue"].sum() > 0:
        return rows
    # ROAS first: the results may be of another kind than those that the mean is over.
    for ratio, base in (("roas", "spend"), ("mean_value", "results")):
        if {ratio, base} <= set(rows.columns) and rows[ratio].sum() > 0:
            factors = " times ".join(quoted(table.headers[role]) for role in (ratio, base))
            table.note(f"Revenue is {factors}.")
            return rows.with_columns(revenue=pl.col(ratio) * pl.col(base))
    return rows


def with_budget_level(table: Table, rows: pl.DataFrame, platform: str | None) -> pl.DataFrame:
    """Adds `budget_level` where it is known. The budgets' cells must still be as written."""
    level = pl.lit(None, pl.String)
    has_groups = any(
        is_among(table.headers.get(role, ""), f"{names.AD_GROUPS}, {names.AD_GROUP_IDS}")
        for role in ("ad_set", "ad_set_id")
    )
    has_campaigns = bool({"campaign", "campaign_id"} & table.headers.keys())
    if platform in names.BUDGET_ON_CAMPAIGN or (not platform and has_groups and has_campaigns):
        level = pl.lit("campaign")
    for own, other in (("campaign", "ad_set"), ("ad_set", "campaign")):
        if f"{own}_budget" in rows.columns:
            cell = pl.col(f"{own}_budget").cast(pl.String)
            level = (
                pl.when(cell.str.contains("[1-9]"))
                .then(pl.lit(own))
                .when(cell.str.contains(_SENTENCE))
                .then(pl.lit(other))
                .otherwise(level)
            )
    return rows.with_columns(budget_level=level)


def with_daily_budget(rows: pl.DataFrame, level: str, is_coarser: bool) -> pl.DataFrame:
    """`is_coarser` says that the file has finer rows than the plan, whose budgets these may be."""
    amounts, periods = [], []
    for role in BUDGETS:
        is_finer = level == "campaign" and (
            role == "ad_set_budget" or (role == "budget" and is_coarser)
        )
        if role in rows.columns and not is_finer:
            is_given = pl.col(role) > 0
            kind = pl.col(f"{role}_type") if f"{role}_type" in rows.columns else pl.lit("")
            is_daily = ~kind.str.contains(names.NOT_DAILY).fill_null(False)
            amounts.append(pl.when(is_given & is_daily).then(role))
            period = pl.when(is_daily).then(pl.lit("daily")).otherwise(pl.lit("lifetime"))
            periods.append(pl.when(is_given).then(period))
    if not amounts:
        return rows
    return rows.with_columns(daily_budget=pl.coalesce(amounts), budget_period=pl.coalesce(periods))


def budgets_in_whole_units(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """Meta's API gives `daily_budget` in cents, though a warehouse may have divided it since."""
    is_from_api = any("_" in table.headers.get(role, "") for role in BUDGETS)
    if not is_from_api or not {"daily_budget", "spend"} <= set(rows.columns):
        return rows
    given = rows.filter(pl.col("daily_budget") > 0, pl.col("spend") > 0)
    parents = [role for role in LABELS[:4] if role in rows.columns]
    used = given.group_by("day", *parents).agg(used=pl.sum("spend") / pl.max("daily_budget"))
    if (
        given.is_empty()
        or (given["daily_budget"] % 1 > 0).any()
        or (used["used"] > _FAR_UNDER).any()
    ):
        return rows
    table.note("Read the budgets as cents, as Meta's API gives them: 10000 is 100.00.")
    return rows.with_columns(pl.col("daily_budget") / _CENTS)
