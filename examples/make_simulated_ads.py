"""Write simulated-ads.csv: eight weeks of an invented coffee shop, as Meta would export them.

Run from the project's root: python -m examples.make_simulated_ads
"""

from pathlib import Path

import polars as pl

from benchmarks.accounts import Account, Kind

# Name, ad set, first day, daily spend, click rate when fresh, purchases for a click, and the
# impressions over which wear halves the click rate.
ADS = [
    ("Barista video", "Broad", 0, 110, 0.026, 0.060, 330_000),
    ("Customer reviews", "Broad", 0, 70, 0.019, 0.065, None),
    ("Latte art reel", "Broad", 14, 45, 0.030, 0.015, None),
    ("Spring blend", "Broad", 52, 25, 0.022, 0.060, None),
    ("Farm story", "Lookalikes", 0, 55, 0.016, 0.045, None),
    ("Brew guide", "Lookalikes", 7, 45, 0.018, 0.040, None),
    ("Winter sale", "Lookalikes", 0, 40, 0.021, 0.055, None),
    ("Free delivery", "Past visitors", 0, 45, 0.027, 0.085, None),
    ("10% off first bag", "Past visitors", 21, 60, 0.036, 0.085, 170_000),
]
SALE, SALE_ENDS = 6, 24

BUDGETS = {"Broad": 250, "Lookalikes": 100, "Past visitors": 105}

kind = Kind(
    ads=len(ADS),
    days=56,
    drift=0.015,
    noise=0.06,
    weekend=0.08,
    crowding=0.1,
    cpm_spread=0.05,
    order_value=32,
    order_spread=0.5,
    value_spread=0.1,
)
account = Account(kind, seed=0)
names, ad_sets, *figures, halving = zip(*ADS, strict=True)
account.names[:] = names
account.start[:], account.daily_spend[:], account.fresh[:], account.conversion[:] = figures
account.wears[:] = [each is not None for each in halving]
account.halving[:] = [each or 1 for each in halving]
account.run(SALE_ENDS)
account.daily_spend[SALE] = 0
account.run(kind.days - SALE_ENDS)

account.history().select(
    pl.col("day").alias("Day"),
    pl.lit("Simulated coffee shop").alias("Campaign name"),
    pl.col("arm").replace_strict(names, ad_sets).alias("Ad set name"),
    pl.col("arm").alias("Ad name"),
    pl.col("impressions").alias("Impressions"),
    pl.col("successes").alias("Link clicks"),
    pl.when(pl.col("results") > 0).then(pl.lit("Purchases")).alias("Result type"),
    pl.col("results").cast(pl.Int64).replace(0, None).alias("Results"),
    pl.col("spend").alias("Amount spent (USD)"),
    pl.col("revenue").replace(0, None).alias("Purchases conversion value"),
    pl.col("arm").replace_strict(names, [BUDGETS[each] for each in ad_sets]).alias("Ad set budget"),
    pl.lit("Daily").alias("Ad set budget type"),
    pl.lit(1).alias("Campaign ID"),
    pl.col("arm")
    .replace_strict(names, [11 + list(BUDGETS).index(each) for each in ad_sets])
    .alias("Ad set ID"),
    pl.col("arm").replace_strict(names, list(range(101, 101 + len(names)))).alias("Ad ID"),
).sort("Day", descending=True, maintain_order=True).write_csv(
    Path(__file__).with_name("simulated-ads.csv"), include_bom=True, float_precision=2
)
