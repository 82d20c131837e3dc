"""Which rows are the same arm, and what each arm is called."""

from collections import defaultdict
from typing import Any

import polars as pl

from rotting._errors import InputError, quoted
from rotting._planning.reading.columns import LABELS, LEVELS
from rotting._tables import Note

MAX_ARMS = 50_000
Labels = dict[str, Any]


def identify(
    rows: pl.DataFrame, level: str, notes: list[Note]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`rows` with an arm's `id` in place of the labels, and a frame with a row for each arm.

    That keeps the labels as the export has them too, as `given_campaign` and so on.
    """
    roles = [role for role in LABELS if role in rows.columns]
    own_id = f"{level}_id"
    distinct = rows.group_by(roles).agg(pl.col("day").max()).sort("day", *roles).drop("day")
    if distinct.height > MAX_ARMS:
        raise InputError(
            f"There are over {MAX_ARMS:,} different ads, the limit. "
            "Export fewer campaigns, or plan by ad set or campaign."
        )
    # An id under two names is a renamed ad, unless both ran on one day of one export.
    shared: set[str] = set()
    if own_id in roles and distinct[own_id].drop_nulls().is_duplicated().any():
        ads = rows.select("export", "day", *roles).drop_nulls(own_id).unique()
        shared = set(ads.filter(pl.len().over("export", "day", own_id) > 1)[own_id])

    def id_of(labels: Labels) -> str:
        if own_id in labels and labels[own_id] not in shared:
            return str(labels[own_id])
        parts = [labels.get(f"{each}_id") or labels.get(each) for each in LEVELS]
        parts += [labels.get(level)] * (own_id in labels)
        return " / ".join(part.replace(" / ", " // ") for part in parts if part)

    given = [{role: text for role, text in row.items() if text} for row in distinct.to_dicts()]
    completed = _completed(given, level, several_exports=rows["export"].n_unique() > 1)
    ids = [id_of(labels) for labels in completed]
    latest: dict[str, Labels] = defaultdict(dict)
    for each, labels in zip(ids, completed, strict=True):
        latest[each] |= labels
    arms = _named(latest, level)
    _note_lookalikes(distinct, notes)
    known = distinct.with_columns(id=pl.Series(ids, dtype=pl.String))
    return rows.join(known, on=roles, nulls_equal=True, maintain_order="left").drop(roles), arms


def _completed(given: list[Labels], level: str, several_exports: bool) -> list[Labels]:
    """Labels with their gaps filled from the one ad that fits: exports differ in their columns."""
    shapes = {tuple(labels) for labels in given}
    fuller = defaultdict(list)
    for labels in given:
        for shape in shapes:
            if set(shape) < labels.keys():
                fuller[shape, tuple(labels[role] for role in shape)].append(labels)
    completed = []
    for labels in given:
        fits = fuller.get((tuple(labels), tuple(labels.values())), [labels])
        fullest = max(fits, key=len)
        if all(each.items() <= fullest.items() for each in fits):
            labels = fullest
        elif several_exports and f"{level}_id" not in labels:
            raise InputError(
                f"Several ads are named {quoted(labels[level])}, and some rows lack the columns "
                "that tell them apart. Export every file with the same columns."
            )
        completed.append(labels)
    return completed


def _named(arms: dict[str, Labels], level: str) -> pl.DataFrame:
    def names_at(each: str) -> list[str | None]:
        return [labels.get(each) or labels.get(f"{each}_id") for labels in arms.values()]

    parents = {each: names_at(each) for each in LEVELS[: LEVELS.index(level) + 1]}
    names = [name or "" for name in parents[level]]
    parents.pop("ad", None)
    above = [parents[each] for each in reversed(LEVELS[: LEVELS.index(level)])]
    both = [", ".join(filter(None, reversed(path))) for path in zip(*above, strict=True)]
    shown = _told_apart(names, [*above, *[both] * bool(above), list(arms)])
    frame = pl.DataFrame(
        {"id": list(arms), "arm": shown, "name": names} | parents,
        schema=dict.fromkeys(["id", "arm", "name", *parents], pl.String),
    ).with_columns(level=pl.lit(level))
    # Budgets are set for each ad set or campaign, so two of one name must stay two.
    for depth, each in enumerate(parents):
        ids = pl.Series([labels.get(f"{each}_id") for labels in arms.values()], dtype=pl.String)
        clash = pl.col("own_id").drop_nulls().n_unique().over(LEVELS[: depth + 1]) > 1
        qualified = pl.when(clash).then(pl.format("{} ({})", each, "own_id"))
        frame = frame.with_columns(own_id=ids).with_columns(
            pl.coalesce(qualified, each).alias(each)
        )
    unknown = [each for each in parents if frame[each].null_count() == frame.height]
    given = {
        f"given_{role}": pl.Series([labels.get(role) for labels in arms.values()], dtype=pl.String)
        for role in LABELS
    }
    return frame.drop("own_id", *unknown).with_columns(**given)


def _told_apart(names: list[str], qualifiers: list[list[Any]]) -> list[str]:
    """Each name, followed where it is shared by the first qualifier that tells its ads apart."""
    sharing = defaultdict(list)
    for position, name in enumerate(names):
        sharing[name].append(position)
    shown, taken = list(names), set(names)
    for name, positions in sharing.items():
        if len(positions) == 1:
            continue
        for qualifier in qualifiers:
            tried = [f"{name} ({qualifier[at]})" if qualifier[at] else name for at in positions]
            if len(set(tried)) == len(tried) and taken.isdisjoint(tried):
                break
        for position, text in zip(positions, tried, strict=True):
            while text in taken:
                text += "*"
            shown[position] = text
            taken.add(text)
    return shown


def _note_lookalikes(labels: pl.DataFrame, notes: list[Note]) -> None:
    for level in LEVELS:
        if level not in labels.columns or f"{level}_id" in labels.columns:
            continue
        names = labels[level].drop_nulls().unique().sort()
        simple = names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s|\.$", "")
        if (alike := simple.filter(simple.is_duplicated())).len():
            first, second = map(quoted, names.filter(simple == alike[0]).head(2))
            text = f"Read {first} and {second} as different {level.replace('_', ' ')}s."
            notes.append(Note(f"{text} If they are one, spell them alike.", doubtful=True))
