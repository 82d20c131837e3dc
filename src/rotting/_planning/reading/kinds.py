"""What kind of result each ad buys, and how it is counted."""

import polars as pl

from rotting._planning.formats import first_few
from rotting._planning.reading.columns import LEVELS, OTHER_RESULTS
from rotting._tables import Note, plain
from rotting._words import counted

_LEAST_OF_ANOTHER, _MANY_TIMES = 5, 10


def kinds_spelled_alike(rows: pl.DataFrame) -> pl.DataFrame:
    """Kinds of result that differ only in case or punctuation get their commonest spelling."""
    if "result_kind" not in rows.columns:
        return rows
    counts = rows["result_kind"].drop_nulls().value_counts().sort("count", "result_kind")
    usual = {plain(kind): kind for kind in counts["result_kind"]}
    spellings = {kind: usual[plain(kind)] for kind in counts["result_kind"]}
    return rows.with_columns(pl.col("result_kind").replace(spellings))


def one_kind_each(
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


def kind_for_each_ad_set(
    rows: pl.DataFrame, arms: pl.DataFrame, usual: str, notes: list[Note]
) -> pl.DataFrame:
    """An ad set that has leads where the others have the `usual` results is judged by its leads.

    Where the others have leads too, they are a step on the way, and nothing changes.
    """
    owners = [each for each in LEVELS[:2] if each in arms.columns] or ["arm"]
    for kind in (each for each in OTHER_RESULTS if each in rows.columns):
        sums = rows.group_by("id").agg(pl.sum("results", kind)).join(arms, on="id")
        other, own = (pl.sum(each).over(owners) for each in (kind, "results"))
        sums = sums.with_columns(buys=(other >= _LEAST_OF_ANOTHER) & (other >= _MANY_TIMES * own))
        buyers, rest = sums.filter("buys"), sums.filter(~pl.col("buys"))
        if buyers.is_empty() or rest[kind].sum() >= rest["results"].sum():
            continue
        buys = pl.col("id").is_in(buyers["id"].implode())
        rows = rows.with_columns(
            results=pl.when(buys).then(pl.col(kind).fill_null(0)).otherwise("results"),
            result_kind=pl.when(buys)
            .then(pl.lit(kind))
            .otherwise(pl.coalesce("^result_kind$", pl.lit(usual))),
        )
        names = first_few(buyers[owners[-1]].drop_nulls().unique().sort().to_list())
        notes.append(Note(f"Counted {kind} for {names}, and {usual} for the rest."))
    return rows
