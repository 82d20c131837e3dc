"""A worker's task: some parts of a send, a block at a time. It is safe to run twice."""

from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._live.errors import StoreError
from rotting._live.log.blocks import (
    HOLDOUT,
    LARGEST_BLOCK,
    OPTED_OUT,
    Block,
    BlockName,
    Legend,
    hash_range,
)
from rotting._live.log.ids import id_checksum
from rotting._live.persons.columns import PersonColumns
from rotting._live.persons.spans import Flags
from rotting._live.sends.model import Model, Send, SendTerms, thawed
from rotting._live.sends.outcome import Audience, outcome_of
from rotting._live.sends.writer import BlockWriter, Changes

_MOST_ATTEMPTS = 30

Answers = NDArray[np.void]
ANSWER = np.dtype(
    [
        ("row", "<i8"),
        ("hash", "<i8"),
        ("reason", "i1"),
        ("arm", "<i4"),
        ("probability", "<f8"),
        *((name, "<u4") for name in ("part", "turn", "index", "checksum")),
    ]
)


@dataclass(frozen=True)
class Task:
    writer: BlockWriter
    send: Send
    terms: SendTerms
    parts: range
    audience: Audience  # Each person once, in the order of their hashes.
    legend: Legend


@dataclass(frozen=True)
class Weighed:
    worth: Floats  # Of each person's message. NaN for those who would get none, or have had theirs.
    is_held_out: Flags
    sent: Ints  # So far in these parts: by the policy, and to the holdout.


def decide(task: Task) -> Answers:
    model, answers = _model(task), np.zeros(len(task.audience), ANSWER)
    answers["row"], answers["hash"] = task.audience["row"], task.audience["person"]
    with closing(task.writer):
        for part, places in _parts(task):
            _decide_part(task, model, part, places, answers)
    answers["reason"][task.audience["has_left"]] = OPTED_OUT
    return answers


def weigh(task: Task) -> Weighed:
    """It writes nothing."""
    model, count = _model(task), len(task.audience)
    weighed = Weighed(np.full(count, np.nan), np.zeros(count, bool), np.zeros(2, np.int64))
    with closing(task.writer):
        for part, places in _parts(task):
            _weigh_part(task, model, part, places, weighed)
    return weighed


def _weigh_part(task: Task, model: Model, part: int, places: Ints, weighed: Weighed) -> None:
    for block in task.writer.blocks(task.send.number, part):
        places = _answer_from(block, task.audience, places, np.zeros(len(task.audience), ANSWER))
        weighed.sent[:] += np.bincount(block.rows["reason"], minlength=2)
    for first in range(0, len(places), LARGEST_BLOCK):
        audience = task.audience[some := places[first : first + LARGEST_BLOCK]]
        people = PersonColumns.of(
            task.writer.people(audience["person"]).rows, task.terms.recovered_by
        )
        outcome, reasons = outcome_of(
            audience, people, task.send, model, task.terms, only_weighs=True
        )
        weighed.worth[some[outcome.are_asked]] = outcome.batch.worth
        weighed.is_held_out[some] = reasons == HOLDOUT


def _model(task: Task) -> Model:
    model = thawed(task.send.model)
    if model is None:
        raise StoreError("A worker has another release of rotting. Install the same on all.")
    return model


def _parts(task: Task) -> list[tuple[int, Ints]]:
    """Each part's places in the audience, in the order of the user's table."""
    persons, found = task.audience["person"].copy(), []
    for part in task.parts:
        low, high = hash_range(part, task.send.parts)
        first, end = persons.searchsorted(low), persons.searchsorted(high, "right")
        found.append((part, first + np.argsort(task.audience["row"][first:end])))
    return found


def _decide_part(task: Task, model: Model, part: int, places: Ints, answers: Answers) -> None:
    writer, send, terms, failures = task.writer, task.send, task.terms, 0
    left, turn, is_stale = places, 0, True
    while len(left):
        if is_stale:  # An earlier run, or another that is under way, may have decided for some.
            for earlier in writer.blocks(send.number, part):
                left = _answer_from(earlier, task.audience, left, answers)
                turn = max(turn, earlier.head.name.turn + 1)
            if not len(left):
                break
        audience = task.audience[some := left[:LARGEST_BLOCK]]
        found = writer.people(audience["person"])
        outcome, reasons = outcome_of(
            audience,
            PersonColumns.of(found.rows, terms.recovered_by, model.arms.traits.shape[1]),
            send,
            model,
            terms,
        )
        asked, people = np.flatnonzero(outcome.are_asked), outcome.people
        block = None
        if len(asked):
            rows = people.as_rows() if terms.keeps_people else None
            changes = Changes(outcome.audience["person"], found.versions[asked], people.until, rows)
            block_of = partial(
                outcome.block, BlockName(send.number, part, turn), legend=task.legend
            )
            block = writer.commit(changes, hash_range(part, send.parts), block_of, failures)
        # Those who seem capped may be so by another run of this very send.
        if (is_stale := block is None) and (len(asked) or _has_news(task, part, turn)):
            if (failures := failures + 1) == _MOST_ATTEMPTS:
                raise StoreError("Other calls keep changing these people. Run the send again.")
            continue
        answers["reason"][some] = reasons
        undecided = _answer_from(block, task.audience, some[asked], answers) if block else some[:0]
        left = np.concatenate([undecided, left[LARGEST_BLOCK:]])
        turn, failures = turn + bool(block), failures + bool(len(undecided))


def _has_news(task: Task, part: int, turn: int) -> bool:
    return any(each.head.name.turn >= turn for each in task.writer.blocks(task.send.number, part))


def _answer_from(block: Block, audience: Audience, places: Ints, answers: Answers) -> Ints:
    """Fill in the answers of those whom the block has, and return the places of the others."""
    for table in (block.rows, block.passed_over):
        _, ours, theirs = np.intersect1d(
            audience["person"][places], table["person"], return_indices=True
        )
        found = places[ours]
        answers["reason"][found] = table["reason"][theirs]
        if table is block.rows:
            arms, codes = np.unique(table["arm"][theirs], return_inverse=True)
            checksums = np.array([id_checksum(arm, block.head.time) for arm in arms.tolist()])
            answers["arm"][found], answers["checksum"][found] = arms[codes], checksums[codes]
            answers["probability"][found], answers["index"][found] = (
                table["probability"][theirs],
                theirs,
            )
            answers["part"][found], answers["turn"][found] = block.head.name[1:]
        places = np.delete(places, ours)
    return places
