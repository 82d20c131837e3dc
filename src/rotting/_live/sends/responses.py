"""Giving a bandit a table of outcomes, a batch at a time."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl

from rotting._curves import Ints
from rotting._errors import InputError, quoted
from rotting._kernels.people.record import DAY
from rotting._live.calls import consent, rewarding
from rotting._live.errors import ConflictError, NotFoundError
from rotting._live.limits import LARGEST_BATCH
from rotting._live.locked import LockedBandit
from rotting._live.log.ids import decision_id
from rotting._live.results import Refusal, RowsRewarded
from rotting._live.sends.hashing import hash_column
from rotting._live.state.timeline import SKEW
from rotting._live.stores.store import Store
from rotting._logs.events import FAILED, OPT_OUT, RESPONSES
from rotting._logs.responses import PERSONS, REWARD, Responses
from rotting._tables import Note
from rotting._words import counted

_KIND = pl.col("kind")
_SAMPLE = 1000


def usual_event(bandit: LockedBandit) -> str | None:
    """The kind that was first taken for the reward. Each file must not choose by what it has."""
    marks = {_mark_of(bandit, kind): kind for kind in RESPONSES}
    return next(map(marks.get, bandit.state.ledger.archive.known_hashes(list(marks))), None)


def reward_table(
    store: Store, name: str, read: Responses, progress: Callable[[int, int], object] | None
) -> RowsRewarded:
    """It adds to the notes."""
    rows = _with_person(store, name, read).with_row_index("order")
    is_unnamed = (
        pl.col("id").is_null() & pl.col("person").is_not_null() & pl.col("time").is_not_null()
    )
    rows = rows.with_columns(is_matched=is_unnamed)
    rows = pl.concat([rows.filter(~is_unnamed), *_with_ids(store, name, rows.filter(is_unnamed))])
    adds_up = store.call(name, partial(_settle_on, read.taken))
    opt_outs, rows = rows.filter(kind=OPT_OUT), rows.filter(_KIND != OPT_OUT)
    rows = pl.concat([_in_order(_once_each(rows, adds_up)), opt_outs])
    counts, refused, lost_before = Counter[str](), [], store.call(name, _too_late)
    for first in range(0, rows.height, LARGEST_BATCH):
        some = rows.slice(first, LARGEST_BATCH)
        answers = store.run(name, _apply, some)
        for order, place, answer in zip(some["order"], some["place"], answers, strict=True):
            if isinstance(answer, InputError):
                refused.append((order, Refusal(place, str(answer))))
            else:
                counts[answer] += 1
        if progress:
            progress(first + some.height, rows.height)
    lost = min(counts["expired"], store.call(name, _too_late) - lost_before)
    if lost > counts["accepted"]:
        cause = f"{counted(lost, 'outcome')} came after the attribution window."
        remedy = "Load outcomes sooner and with their 'time', or give the bandit a longer wait."
        read.notes.append(Note(f"{cause} {remedy}", True))
    return RowsRewarded(**counts, refused=tuple(each for _, each in sorted(refused)))


def _too_late(bandit: LockedBandit) -> int:
    return bandit.state.too_late


def _mark_of(bandit: LockedBandit, *facts: object) -> int:
    return bandit.key_hash.of(ascii(("response", *facts)))


def _settle_on(taken: str | None, bandit: LockedBandit) -> bool:
    """Returns whether rewards add up."""
    if taken and not usual_event(bandit):
        bandit.state.ledger.archive.add_hashes([_mark_of(bandit, taken)])
    return bandit.state.settings.sum_rewards


def _with_person(store: Store, name: str, read: Responses) -> pl.DataFrame:
    """Of several columns of ids, the one with the most whom the bandit knows."""

    def known(bandit: LockedBandit, column: str) -> int:
        ids = read.rows[column].drop_nulls().unique(maintain_order=True).head(_SAMPLE)
        bandit.people.load(hashes := hash_column(bandit.person_hash, ids).tolist())
        return sum(bandit.people.row(each) is not None for each in hashes)

    counts = {column: store.run(name, known, column) for column in PERSONS}
    best = max(counts, key=counts.__getitem__)
    rows = read.rows.with_columns(person=best).drop(PERSONS[1:])
    strangers = rows.filter(pl.col("id").is_null(), kind=OPT_OUT)["person"].drop_nulls()
    if (
        len(strangers)
        and not counts[best]
        and store.call(name, lambda bandit: bandit.state.keeps_people)
    ):
        cause = f"The bandit knows none of those who opted out, such as {quoted(strangers[0])}."
        read.notes.append(Note(cause, True, "Check that these are the ids that its sends have."))
    return rows


def _with_ids(store: Store, name: str, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Each goes to the person's latest decision before it. A bare date is the end of its day."""
    hashes = hash_column(store.call(name, lambda bandit: bandit.person_hash), rows["person"])
    are_dates = (rows["time"] % DAY == 0).all()
    rows = rows.with_columns(hash=hashes, by=pl.col("time") + are_dates * (DAY - 1)).sort("hash")
    return [
        store.run(name, _matched, some).drop("hash", "by")
        for some in rows.iter_slices(LARGEST_BATCH)
    ]


def _matched(bandit: LockedBandit, rows: pl.DataFrame) -> pl.DataFrame:
    decisions = _open_decisions(bandit, rows["hash"].unique().to_numpy()).sort("by", "number")
    join = partial(rows.sort("by").join_asof, decisions, on="by", by="hash", check_sortedness=False)
    # With none before it, the sender's clock may be a little behind.
    found = join().with_columns(
        pl.col("number").fill_null(join(strategy="forward", tolerance=SKEW)["number"])
    )
    ledger, token = bandit.state.ledger, bandit.state.origin.token
    ledger.load(numbers := found["number"].drop_nulls().unique().to_list())
    ids = {}
    for number in numbers:
        if (slot := ledger.slot_of(number)) is not None:
            ids[number] = decision_id(token, number, ledger.arrays.recent.checksum[slot])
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
    columns = ("kind", "id", "person", "time", "reward", "key", "is_matched")
    marks = [_mark_of_row(bandit, *row) for row in rows.select(columns).iter_rows()]
    archive, answers = bandit.state.ledger.archive, list[str | InputError]()
    # Or with the default window of a week, a weekly job would lose all that it loads minutes late.
    grace, now = DAY if bandit.state.settings.wait is None else 0.0, bandit.now()
    known, done = archive.known_hashes(list(filter(None, marks))), set[int]()
    for (kind, id, person, time, reward, key, _), mark in zip(
        rows.select(columns).iter_rows(), marks, strict=True
    ):
        ago = grace if time is None else max(0.0, now - time)
        try:
            if mark in known or mark in done:
                answers.append("duplicate")
                continue
            if kind == OPT_OUT:
                answers.append(_opt_out(bandit, id, person))
            elif id is None and time is None:
                raise InputError("It has no id, and no time that can be read. Give it either.")
            elif id is None:
                raise InputError(
                    "It has no id, and follows no decision for this person whose window is open."
                )
            elif kind == REWARD and math.isnan(reward):
                raise InputError("Its reward is not a number. Mend it, or leave it empty.")
            elif kind == REWARD:
                answers.append(rewarding.reward(bandit, (id, reward, key), time, ago))
            else:
                answers.append(_cancel(bandit, id, ago))
            done |= {mark} if mark else set()
        except InputError as error:
            answers.append(error.with_traceback(None))
    if done:
        archive.add_hashes(list(done))
    return answers


def _mark_of_row(
    bandit: LockedBandit,
    kind: str,
    id: str | None,
    person: str | None,
    time: float | None,
    reward: float | None,
    key: str | None,
    is_matched: bool,
) -> int | None:
    """By which it is known when it comes again, where its decision would not show that.

    By then an opt-out may have been undone, and a row without an id may fit a later decision.
    """
    if kind == OPT_OUT:
        who = person if is_matched else id
        return consent.name_of_opt_out(bandit, who, time or 0.0) if who else None
    return _mark_of(bandit, kind, person, time, reward, key) if is_matched else None


def _cancel(bandit: LockedBandit, id: str, ago: float) -> str:
    try:
        answer = rewarding.cancel(bandit, id, ago)
    except ConflictError:  # It has a reward, so it arrived after all.
        return "duplicate"
    return "cancelled" if answer == "accepted" else answer


def _opt_out(bandit: LockedBandit, id: str | None, person: str | None) -> str:
    """By its decision if that is ours and still kept, or else by its person."""
    with suppress(NotFoundError):
        number, slot, _ = rewarding.find(bandit, id or "", bandit.now())
        if slot is not None and bandit.state.ledger.person_of(number):
            consent.opt_out_after(bandit, number)
            return "opted_out"
    if person is None:
        raise InputError("It names no decision that is kept with its person. Give it a 'person'.")
    consent.opt_out(bandit, consent.checked_persons([person]), blames_last=False)
    return "opted_out"
