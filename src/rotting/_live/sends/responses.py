"""Giving a bandit a table of outcomes, a batch at a time."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from rotting._curves import Ints
from rotting._errors import InputError
from rotting._kernels.people.record import DAY
from rotting._live.calls import consent, rewarding
from rotting._live.errors import ConflictError
from rotting._live.limits import LARGEST_BATCH
from rotting._live.locked import LockedBandit
from rotting._live.log.ids import decision_id
from rotting._live.results import Refusal, RowsRewarded
from rotting._live.sends.hashing import hash_column
from rotting._live.state.timeline import SKEW
from rotting._live.stores.store import Store
from rotting._logs.events import FAILED, OPT_OUT
from rotting._logs.responses import REWARD

_KIND = pl.col("kind")


def reward_table(
    store: Store, name: str, rows: pl.DataFrame, progress: Callable[[int, int], object] | None
) -> RowsRewarded:
    """`rows` are as `read_responses` gives them."""
    rows = rows.with_row_index("order")
    opt_outs, rows = rows.filter(kind=OPT_OUT), rows.filter(_KIND != OPT_OUT)
    unnamed = rows.filter(
        pl.col("id").is_null(), pl.col("person").is_not_null(), pl.col("time").is_not_null()
    )
    rows = pl.concat([rows.join(unnamed, "order", "anti"), *_with_ids(store, name, unnamed)])
    adds_up = store.call(name, lambda bandit: bandit.state.settings.sum_rewards)
    rows = pl.concat([_in_order(_once_each(rows, adds_up)), opt_outs])
    counts, refused = Counter[str](), []
    for first in range(0, rows.height, LARGEST_BATCH):
        some = rows.slice(first, LARGEST_BATCH)
        for order, place, answer in zip(
            some["order"], some["place"], store.run(name, _apply, some), strict=True
        ):
            if isinstance(answer, InputError):
                refused.append((order, Refusal(place, str(answer))))
            else:
                counts[answer] += 1
        if progress:
            progress(first + some.height, rows.height)
    return RowsRewarded(**counts, refused=tuple(each for _, each in sorted(refused)))


def _with_ids(store: Store, name: str, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Each goes to the person's latest decision before it. A bare date is the end of its day."""
    hashes = hash_column(store.call(name, lambda bandit: bandit.person_hash), rows["person"])
    slack = DAY - 1 if (rows["time"] % DAY == 0).all() else SKEW
    rows = rows.with_columns(hash=hashes, by=pl.col("time") + slack).sort("hash")
    return [
        store.run(name, _matched, some).drop("hash", "by")
        for some in rows.iter_slices(LARGEST_BATCH)
    ]


def _matched(bandit: LockedBandit, rows: pl.DataFrame) -> pl.DataFrame:
    decisions = _open_decisions(bandit, rows["hash"].unique().to_numpy())
    found = rows.sort("by").join_asof(
        decisions.sort("by", "number"), on="by", by="hash", check_sortedness=False
    )
    state, numbers = bandit.state, found["number"].drop_nulls().unique().to_list()
    state.ledger.load(numbers)
    ids = {}
    for number in numbers:
        if (slot := state.ledger.slot_of(number)) is not None:
            ids[number] = decision_id(
                state.origin.token, number, state.ledger.arrays.recent.checksum[slot]
            )
    ids_by_row = found["number"].replace_strict(ids, default=None, return_dtype=pl.String)
    return found.with_columns(id=ids_by_row).drop("number")


def _open_decisions(bandit: LockedBandit, persons: Ints) -> pl.DataFrame:
    ledger, recent = bandit.state.ledger, bandit.state.ledger.arrays.recent
    first, end = max(ledger.windows.first_open, recent.first), ledger.arrays.decided
    found = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]
    if recent.has_visits:
        held = np.flatnonzero(np.isin(hashes := recent.held("person", first, end), persons))
        found.append((hashes[held], recent.held("time", first, end)[held], first + held))
    if ledger.windows.first_open < recent.first:
        for event in ledger.archive.decisions_of(persons.tolist()):
            found.append(
                (np.array([event.person]), np.array([event.time]), np.array([event.decision]))
            )
        for head in ledger.archive.heads_for(int(persons.min()), int(persons.max())):
            if head.end > ledger.windows.first_open:
                hashes = ledger.archive.rows_of(head, 0, head.decisions)["person"]
                held = np.flatnonzero(np.isin(hashes, persons))
                found.append((hashes[held], np.full(len(held), head.time), head.first + held))
    return pl.DataFrame(
        list(map(np.concatenate, zip(*found, strict=True))), ["hash", "by", "number"]
    )


def _once_each(rows: pl.DataFrame, adds_up: bool) -> pl.DataFrame:
    """A decision's clicks count as one, and its orders add up. An event may have come twice."""
    is_repeatable = pl.col("is_event") & pl.col("id").is_not_null()
    events = rows.filter(is_repeatable).unique(
        ["id", "kind", "time", "reward"], keep="first", maintain_order=True
    )
    is_amount = not (events.filter(kind=REWARD)["reward"] == 1).all()
    if adds_up and is_amount:
        events = events.with_columns(
            key=pl.format("{} at {}", "reward", pl.col("time").fill_null(0))
        )
    else:
        events = (
            events.with_columns(pl.col("reward").sum().over("id", "kind")) if is_amount else events
        )
        events = events.unique(["id", "kind"], keep="first", maintain_order=True).with_columns(
            key=pl.lit(None, pl.String)
        )
    return pl.concat([rows.filter(~is_repeatable), events])


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """A block's decisions together, and a reward before a bounce, which it disproves."""
    block = pl.col("id").str.extract(r"-(\d+\.\d+\.\d+)\.")
    return rows.sort(_KIND == FAILED, block, "order")


def _apply(bandit: LockedBandit, rows: pl.DataFrame) -> list[str | InputError]:
    if OPT_OUT in rows["kind"]:
        bandit.state.prepare_for_opt_outs()
    rewarding.load(bandit, rows["id"].drop_nulls().to_list())
    answers: list[str | InputError] = []
    for kind, id, person, time, reward, key in rows.select(
        "kind", "id", "person", "time", "reward", "key"
    ).iter_rows():
        try:
            if kind == OPT_OUT:
                answers.append(_opt_out(bandit, id, person, time))
            elif id is None:
                raise InputError(
                    "It has no id, and follows no decision for this person whose window is open."
                )
            elif kind == REWARD:
                answers.append(rewarding.reward(bandit, (id, reward, key), time))
            else:
                answers.append(_cancel(bandit, id))
        except InputError as error:
            answers.append(error.with_traceback(None))
    return answers


def _cancel(bandit: LockedBandit, id: str) -> str:
    try:
        answer = rewarding.cancel(bandit, id)
    except ConflictError:  # It has a reward, so it arrived after all.
        return "duplicate"
    return "cancelled" if answer == "accepted" else answer


def _opt_out(bandit: LockedBandit, id: str | None, person: str | None, time: float | None) -> str:
    """Each counts once, so that a table that is given again does not undo an `opt_in`."""
    if person is not None and id is None:
        leave = partial(consent.opt_out, bandit, consent.checked_persons([person]))
    else:
        number, slot, _ = rewarding.find(bandit, id or "", bandit.now())
        if slot is None or not bandit.state.ledger.person_of(number):
            if person is None:
                raise InputError(
                    "Its decision has no person, or is no longer kept. Give the row a 'person'."
                )
            return _opt_out(bandit, None, person, time)
        leave = partial(consent.opt_out_after, bandit, number)
    archive, name = (
        bandit.state.ledger.archive,
        consent.name_of_opt_out(bandit, id or person, time or 0.0),
    )
    if archive.known_showings([name]):
        return "duplicate"
    leave()
    archive.add_showings([name])
    return "opted_out"
