"""A send from its table to its answers. The driver is the one process that holds the bandit."""

import math
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from rotting._errors import InputError, check_whole, quoted
from rotting._live.calls.policy import use_visits
from rotting._live.errors import ConflictError
from rotting._live.limits import KEY_LIFE, check_name
from rotting._live.locked import LockedBandit
from rotting._live.log.blocks import HOLDOUT, REASONS, hash_range
from rotting._live.log.events import SendBegun
from rotting._live.log.table_files import check_target, write_parts
from rotting._live.sends import worker
from rotting._live.sends.model import Send, SendTerms, frozen, thawed
from rotting._live.sends.quota import Quota
from rotting._live.sends.spill import Spill
from rotting._live.stores.store import Store
from rotting._logs.audience import AudienceTable
from rotting._spreading import check_executor, in_order, usable_cores
from rotting._words import counted

# A part is one block. A worker locks its people, so a small send has smaller ones.
_LARGEST_PART, _SMALLEST_PART, _FEWEST_PARTS = 8000, 1000, 128
_PARTS_IN_A_TASK = 4
_TASKS_OUT_TO_AN_EXECUTOR = 32
_SECONDS_BETWEEN_TERMS = 5.0
# A process that opens the bandit applies the blocks since the latest snapshot.
_PEOPLE_BETWEEN_SNAPSHOTS = 2_000_000

Progress = Callable[[int, int], object]


def choose_table(
    store: Store,
    name: str,
    table: AudienceTable,
    *,
    key: str,
    most: int | None,
    out: str | os.PathLike[str] | None,
    executor: Executor | None,
    workers: int | None,
    progress: Progress | None,
    warn: Callable[[str], object],
) -> pl.DataFrame | None:
    """The whole table is read and checked before the first decision."""
    key, target = check_name("A key", key), None if out is None else check_target(out)
    sources = table.source if isinstance(table.source, list | tuple) else [table.source]
    paths = (
        Path(each).expanduser().resolve() for each in sources if isinstance(each, str | os.PathLike)
    )
    if target and any(map(target.resolve().is_relative_to, paths)):
        raise InputError(f"{target} is the audience, or in its folder. Give out another path.")
    most = None if most is None else check_whole("most", most)
    if workers is None:
        workers = usable_cores() if executor is None else _TASKS_OUT_TO_AN_EXECUTOR // 2
    workers = check_whole("workers", workers, at_least=1, at_most=4096)
    check_executor(executor)
    writer = store.block_writer(name, is_remote=executor is not None)
    hashes = store.call(name, lambda bandit: (bandit.person_hash, bandit.holdout_hash))
    with tempfile.TemporaryDirectory(prefix="rotting-") as folder, tempfile.TemporaryFile() as ids:
        spill = Spill(Path(folder), ids)
        for chunk in table:
            spill.add(chunk, *hashes)
        spill.leave_out(table.left_out)
        for note in dict.fromkeys(table.notes):
            warn(note)
        while store.call(name, _learn_what_is_due):
            pass
        send = store.call(name, lambda bandit: _begin(bandit, key, spill.rows, most))
        firsts = range(0, send.parts, _PARTS_IN_A_TASK)
        spill.split([hash_range(first, send.parts)[0] for first in firsts])
        terms, quota, passes = _Terms(store, name), None, 1 + (most is not None)

        def tasks() -> Iterator[worker.Task]:
            for number, first in enumerate(firsts):
                audience, parts = (
                    spill.audience(number),
                    range(first, send.parts)[:_PARTS_IN_A_TASK],
                )
                if quota:
                    audience["is_allowed"] = quota.allowed(number)
                yield worker.Task(
                    writer, send, terms.now(len(audience)), parts, audience, spill.legend
                )

        def run(work: Callable[[worker.Task], Any], before: int) -> Iterator[Any]:
            for done, result in enumerate(in_order(work, tasks(), executor, workers), 1):
                yield result
                if progress:
                    progress(before * len(firsts) + done, passes * len(firsts))

        if most is not None:
            weighing = Quota(Path(folder), most, terms.now(0).settings.holdout)
            for weighed in run(worker.weigh, 0):
                weighing.add(weighed)
            weighing.settle()
            quota = weighing
        people = 0
        for answers in run(worker.decide, passes - 1):
            spill.keep(answers)
            people += len(answers)
        if people < spill.rows:
            warn(f"Left out {counted(spill.rows - people, 'row')} of repeated people.")
        store.catch_up(name)
        token, arms = store.call(name, _finish)
        with closing(writer):  # Some may have opted out since their block, or since an earlier run.
            opted_out = writer.opt_outs()
        frames = (
            _for_users(each, f"{token}-{send.number}", arms) for each in spill.answers(opted_out)
        )
        if target is None:
            return pl.concat(frames)
        write_parts(frames, target)
        return None


class _Terms:
    """The bandit's, at most a few seconds old. Reading them applies the workers' blocks."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self._asked_at, self._unsaved = -math.inf, 0

    def now(self, people: int) -> SendTerms:
        self._unsaved += people
        if time.monotonic() - self._asked_at > _SECONDS_BETWEEN_TERMS:
            self._store.catch_up(self._name)
            self._terms = self._store.call(self._name, self._read)
            self._asked_at = time.monotonic()
        return self._terms

    def _read(self, bandit: LockedBandit) -> SendTerms:
        if self._unsaved > _PEOPLE_BETWEEN_SNAPSHOTS:
            bandit.needs_snapshot, self._unsaved = True, 0
        return SendTerms.of(bandit)


def _learn_what_is_due(bandit: LockedBandit) -> bool:
    """Some of it, so that other calls get their turn. False once there is no more."""
    now, state = bandit.now(), bandit.state
    if due := state.schedule.due(state.ledger, now, in_full=True):
        bandit.record(due)
    return due is not None


def _begin(bandit: LockedBandit, key: str, people: int, most: int | None) -> Send:
    """The send that has this key, or else a new one."""
    now, state = bandit.now(), bandit.state
    named = f"\0send {key}"  # No call's key can be this text.
    begun = state.ledger.archive.send_of(hashed := bandit.key_hash.of(named))
    if not (begun and -KEY_LIFE < now - begun.time < KEY_LIFE):
        if not state.catalogue.offered:
            raise ConflictError(
                f"Every arm of {quoted(bandit.name)} is paused or retired. Resume one, or add one."
            )
        use_visits(bandit)
        size = max(_SMALLEST_PART, min(_LARGEST_PART, people // _FEWEST_PARTS))
        begun = SendBegun(
            now, hashed, frozen(state, now), state.ledger.sends, max(1, -(-people // size)), most
        )
        bandit.record(begun)
    if begun.most != most:
        raise ConflictError(
            f"The send {quoted(key)} began with most={begun.most}. Give the same to finish it, or "
            "another key for a new send."
        )
    is_usable = (first := thawed(begun.model)) and first.arms_version == state.catalogue.version
    model = begun.model if is_usable else frozen(state, now)
    return Send(begun.send, begun.parts, bandit.holdout_hash.of(named), model)


def _finish(bandit: LockedBandit) -> tuple[str, list[str]]:
    bandit.needs_snapshot = True
    return bandit.state.origin.token, list(bandit.state.catalogue.names)


def _for_users(answers: pl.DataFrame, prefix: str, arms: list[str]) -> pl.DataFrame:
    def named(column: str, names: Iterable[str]) -> pl.Series:
        return pl.Series(list(names), dtype=pl.String).gather(answers[column].clip(0))

    is_sent = pl.col("reason") <= HOLDOUT
    id = pl.format("{}.{}.{}.{}-{}", pl.lit(prefix), "part", "turn", "index", "checksum")
    return answers.select(
        "person",
        arm=pl.when(is_sent).then(named("arm", arms)),
        id=pl.when(is_sent).then(id),
        probability=pl.when(is_sent).then("probability"),
        reason=named("reason", REASONS),
    )
