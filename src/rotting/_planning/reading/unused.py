"""No table of names is complete. So where the plan lacks something, unused columns are suspects."""

import re

import polars as pl

from rotting._errors import quoted
from rotting._planning.reading.columns import (
    LABELS,
    OPTIONS,
    OTHER_RESULTS,
    breakdowns,
    is_among,
    role_of,
)
from rotting._planning.reading.contents import likely_columns
from rotting._planning.reading.names import BREAKDOWNS, PERIODS
from rotting._tables import ChoiceError, Note, Question, Table, as_text
from rotting._tables.days import is_day
from rotting._tables.headers import listed, which_column
from rotting._tables.notes import flag
from rotting._words import counted

MOST_NAMED = 5
# A figure, or a list of figures from Meta's API.
_NUMBER = r"^\[\{|^\P{L}*\d\P{L}*$|^\D{0,4}[\d.,' ]+\D{0,4}$"
_COUNT = r"^\[?\d{1,3}(?:[.,' ]?\d{3}){0,2}(?:[.,]\d+)?\]?$"
_ROWS_TO_JUDGE_BY = 200
_DAYS_EACH = 3  # With fewer dates to an ad, they may be those on which ads of one name were made.
_RATIO = re.compile(
    r"(?i)%|/|(?<![a-z])(?:ctr|e?cp[acmlvp]|id|avg|average|rate|ratio|share|bid|position|score"
    r"|year|month|week|hour|index|unnamed)(?![a-z])"
)
_COST = re.compile(r"(?i)(?<![a-z])(?:cost|costo|coste|custo|coût|kosten)(?![a-z])")
# These words also mean "by", so they show a ratio only over cells with fractions.
_PER = re.compile(r"(?i)(?<![a-z])(?:per|por|pro|par)(?![a-z])")
_FRACTION = r"[.,]\d*[1-9]"


def unused_cells(table: Table) -> dict[str, pl.Series]:
    aside = ("lead", *OTHER_RESULTS, *breakdowns(table))
    used = {at for role, at in table.positions.items() if role not in aside}
    return {
        table.header[int(at)].strip(): as_text(table.sample[at])
        for at in table.sample.columns
        if at != "line" and int(at) not in used and table.header[int(at)].strip()
    }


def _share(cells: pl.Series, pattern: str) -> float:
    filled = cells.filter(cells.str.contains(r"\w"))
    return float(filled.str.contains(pattern).sum()) / max(filled.len(), 1)


def check_start_is_the_day(table: Table) -> None:
    """A "Start date" may be the campaign's, while the row's own day has an unknown name."""
    labels = [role for role in LABELS if role in table.headers]
    key = pl.struct("day", *labels).hash()
    rows = table.cells.head(table.sample.height).select(key=key)
    starts = rows["key"].n_unique()
    if role_of(table.headers["day"])[0] != "start" or rows.height < _DAYS_EACH * starts:
        return
    for name, cells in unused_cells(table).items():
        first = cells.drop_nulls().head(_ROWS_TO_JUDGE_BY)
        if (
            rows.with_columns(cells.alias("other")).n_unique() >= _DAYS_EACH * starts
            and sum(map(is_day, first)) > 0.9 * first.len()
            and not is_among(name, PERIODS)
        ):
            raise ChoiceError(
                f"{table.source}: {quoted(table.headers['day'])} stays the same while "
                f"{quoted(name)} changes, so that may be the day.",
                f"If it is, give --day-column {quoted(name)}.",
                which_column("day_column", [name, *table.header]),
            )


def note_results(table: Table, found: float | None) -> None:
    """For a table with no results, or too few: the columns that might hold them."""
    counts = {
        name: cells
        for name, cells in unused_cells(table).items()
        if role_of(name)[0] in ("", "results")
        and not (_RATIO.search(name) or _COST.search(name))
        and not (_PER.search(name) and cells.str.contains(_FRACTION).any())
        and _share(cells, _COUNT) > 0.9
        and cells.str.contains("[1-9]").any()
        and cells.n_unique() > 1
    }
    if not counts:
        return
    # Results are rare, so theirs is the column with the most zeros and gaps.
    choices = sorted(counts, key=lambda name: int(counts[name].str.contains("[1-9]").sum()))
    choices.sort(key=lambda name: role_of(name)[0] != "results")
    lack = "No column of results was recognised"
    if found is not None:
        lack = f"{listed([table.headers['results']])} has only {counted(found, 'result')}"
    cause = (
        f"{lack}, so the plan goes by clicks. Unused columns that could be what you are buying: "
        f"{listed(choices, MOST_NAMED)}."
    )
    question = Question("results_column", tuple(choices))
    table.notes.append(Note(cause, True, "Name one with --results-column.", question))


def note_unread(table: Table) -> None:
    """For a report with no spend or no clicks: the columns that might hold them."""
    lacking = {
        "spend": "No column of spend was recognised, so the plan moves no money.",
        "successes": "No column of clicks was recognised, so wear cannot be seen.",
    }
    if not (roles := [role for role in lacking if role not in table.headers]):
        return
    first = table.sample.head(_ROWS_TO_JUDGE_BY)
    columns = [
        as_text(first[at]).fill_null("").to_list() if at in first else [""] * first.height
        for at in map(str, range(len(table.header)))
    ]
    likely = likely_columns(table.header, list(zip(*columns, strict=True)), table.positions)
    for role in roles:
        if choices := [name for name in likely[role] if not _RATIO.search(name)]:
            cause = f"{lacking[role]} It could be {listed(choices, MOST_NAMED)}."
            remedy = f"If so, name it with {flag(OPTIONS[role])}."
            question = Question(OPTIONS[role], tuple(choices))
            table.notes.append(Note(cause, role == "spend", remedy, question))


def note_added_rows(table: Table, rows: pl.DataFrame, key: list[str], noun: str) -> None:
    """For rows that share the `key`: the columns that tell them apart, and might be the ad."""
    unused = unused_cells(table)
    cells = table.sample.select(pl.col("line").cast(pl.Int64))
    cells = cells.with_columns(each.alias(str(at)) for at, each in enumerate(unused.values()))
    both = rows.select("line", key=pl.struct(key)).join(cells, on="line")
    before, parts = both["key"].n_unique(), {}
    for at, name in enumerate(unused):
        after, column = both.n_unique(["key", str(at)]) if both.height else 0, both[str(at)]
        # Figures differ from row to row too. An id that is a number repeats, and parts them all.
        is_id = after == both.height and column.n_unique() <= both.height / 3
        is_name = (
            _share(column, _NUMBER) < 0.9 or _share(column, r"^\p{L}+ ?\d+$|^\d+[-+]\d*$") > 0.5
        )
        if after > before and not role_of(name)[0] and (is_id or is_name):
            parts[name] = after
    added = f"Added up the rows that share {noun} and a day"
    if not parts:
        table.note(f"{added}.")
        return
    choices = sorted(parts, key=lambda name: (is_among(name, BREAKDOWNS), -parts[name]))
    cause = f"{added}, though they differ in {listed(choices, MOST_NAMED)}."
    remedy = f"If {'that' if len(choices) == 1 else 'one'} is the ad, name it with --ad-column."
    is_doubt = not is_among(choices[0], BREAKDOWNS)
    table.notes.append(Note(cause, is_doubt, remedy, Question("ad_column", tuple(choices))))
