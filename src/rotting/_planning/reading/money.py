"""The currency, revenue where an export gives only a ratio, and whose budget a row spends."""

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading import names
from rotting._planning.reading.columns import BUDGETS, is_among, split_currency
from rotting._tables import Table, plain
from rotting._tables.numbers import CURRENCY_SIGN

_CODES = {"€": "EUR", "£": "GBP", "₹": "INR", "R$": "BRL", "US$": "USD", "A$": "AUD", "CA$": "CAD"}
_SENTENCE = r"\p{L}{5}"  # "Using campaign budget", where an amount would be.


def currencies(table: Table, rows: pl.DataFrame) -> set[str]:
    """The currencies that the header, a column or the amounts' own signs name."""
    found = {split_currency(table.headers["spend"])[1]}
    if found == {None} and "currency" in rows.columns:
        found = {plain(code).upper() or None for code in rows["currency"].unique().drop_nulls()}
    if found <= {None} and rows["spend"].dtype == pl.String:
        amounts = rows["spend"].unique()
        amounts = amounts.filter(amounts.str.contains(r"\d"))
        found = set(amounts.str.extract(f"({CURRENCY_SIGN})").unique())
    return {_CODES.get(sign, sign) for sign in found if sign}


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
