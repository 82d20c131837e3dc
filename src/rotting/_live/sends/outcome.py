"""What becomes of some people now: `choosing`, for columns."""

import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import compiled
from rotting._kernels.people.record import DAY
from rotting._kernels.people.visit import new_visit, seen_length
from rotting._kernels.tally import KEY, NO_ARM
from rotting._live.log import blocks
from rotting._live.log.blocks import (
    CAPPED,
    HOLDOUT,
    OPTED_OUT,
    POLICY,
    Block,
    BlockName,
    Head,
    Legend,
)
from rotting._live.persons.columns import SHOWING, PersonColumns
from rotting._live.persons.people import IN_A_BLOCK
from rotting._live.persons.spans import Flags
from rotting._live.sends.choices import Batch, Chooser, choose_for
from rotting._live.sends.model import Model, Send, SendTerms
from rotting._live.state import holdout
from rotting._live.state.deciding import trials_for
from rotting._live.state.recent import NOT_COMPARED
from rotting.policies._pacing.model import new_pacing

Audience = NDArray[np.void]


def audience_type(fields: int) -> np.dtype[np.void]:
    """A row of the user's table. `luck` is the hash from which the person's draws come."""
    hashes = [("row", "<i8"), ("person", "<i8"), ("luck", "<i8")]
    return np.dtype(
        [*hashes, ("is_allowed", "?"), ("has_left", "?"), ("context", "<f8", (fields, 3))],
        align=True,
    )


@dataclass
class Outcome:
    """Of those of an audience who `are_asked`: the others are capped, or have opted out."""

    are_asked: Flags
    audience: Audience
    people: PersonColumns
    batch: Batch
    group: Ints
    is_new: Flags
    time: float

    def block(self, name: BlockName, kept: Flags, legend: Legend) -> Block:
        """Of the people who are `kept`, whose decisions are yet to be numbered."""
        batch, fields = self.batch, self.audience["context"].shape[1]
        is_sent = kept & (batch.reason <= HOLDOUT)
        columns = batch._asdict() | {"person": self.audience["person"]}
        columns |= {"newcomer": self.is_new, "group": self.group}
        tables = []
        for chosen, kind in (
            (is_sent, blocks.row_type(fields, batch.seen.shape[1])),
            (kept & ~is_sent, blocks.PASSED_OVER),
        ):
            tables.append(table := np.zeros(np.count_nonzero(chosen), kind))
            for column in kind.names or ():
                table[column] = columns[column][chosen]
        owners = np.repeat(np.arange(len(kept)), np.diff(batch.spent_ends, prepend=0))
        without = np.c_[(np.cumsum(is_sent) - 1)[owners], batch.spent][is_sent[owners]]
        rows, passed_over = tables
        head = Head(name, 0, len(rows), self.time, fields, batch.seen.shape[1])
        return Block(
            head, rows, passed_over, without.astype(np.int32), blocks.legend_of(rows, legend)
        )


def outcome_of(
    audience: Audience,
    people: PersonColumns,
    send: Send,
    model: Model,
    terms: SendTerms,
    *,
    only_weighs: bool = False,
) -> tuple[Outcome, NDArray[np.int8]]:
    """With each person's reason. `people` are those of the audience, as their rows are now."""
    arms, people.opted_out = model.learner.arms, people.opted_out | audience["has_left"]
    active = terms.active[:arms] * (terms.tags[:arms] == model.arms.tags)
    is_capped, spent = _capped(people, terms, active)
    are_asked = ~(is_capped | people.opted_out)
    audience, people, count = (
        audience[are_asked],
        people.only(are_asked),
        np.count_nonzero(are_asked),
    )
    spent = spent[are_asked[spent[:, 0]]]
    is_held, bucket = holdout.groups_of(audience["luck"].view(np.uint64), terms.settings.holdout)
    is_compared = 0 < terms.settings.holdout < 1
    batch = Batch(
        luck=audience["luck"].copy(),
        context=audience["context"].copy(),
        is_allowed=audience["is_allowed"].copy(),
        spent_ends=np.cumsum(np.bincount(spent[:, 0], minlength=len(are_asked))[are_asked]),
        spent=spent[:, 1].copy(),
        records=people.records,
        histories=people.pacing["history"].copy(),
        reason=np.where(is_held, HOLDOUT, POLICY).astype(np.int8),
        arm=np.full(count, NO_ARM),
        probability=np.zeros(count),
        seen=np.zeros((count, seen_length(model.arms)), np.float32),
        pace=np.zeros(count, np.int64),
        recovered_at=np.zeros(count),
        worth=np.full(count, np.nan),
    )
    _choose(batch, send, model, terms, active, only_weighs)
    group = np.where(is_compared, 2 * bucket.astype(np.int64) + is_held, NOT_COMPARED)
    outcome = Outcome(
        are_asked, audience, people, batch, group, is_compared & ~people.compared, terms.now
    )
    _update(people, batch, terms, is_paced=bool(model.pacing), is_compared=is_compared)
    reasons = np.where(is_capped, CAPPED, OPTED_OUT).astype(np.int8)
    reasons[are_asked] = batch.reason
    return outcome, reasons


def _capped(
    people: PersonColumns, terms: SendTerms, active: NDArray[np.int8]
) -> tuple[Flags, Ints]:
    """As `Allowance`: who may have nothing, and the pairs of a person and an arm that is spent."""
    count, arms = len(people.until), len(active)
    is_capped, spent = np.zeros(count, bool), [np.zeros(0, np.int64)]
    offered = np.flatnonzero(active)
    offered = np.r_[offered[terms.cap_keys[offered].argsort()], NO_ARM]
    keys = np.r_[terms.cap_keys[offered[:-1]], 2**32]
    nearest = keys.searchsorted(people.showings["arm"])
    shown_arms = np.where(keys[nearest] == people.showings["arm"], offered[nearest], NO_ARM)
    for cap in terms.settings.caps:
        is_counted = people.showings["time"] > cap._counts_after(terms.now - terms.behind_by)
        owners, shown = people.owners[is_counted], shown_arms[is_counted]
        if cap.per == "person":
            is_capped |= np.bincount(owners, minlength=count) >= cap.count
        else:
            pairs, counts = np.unique((owners * arms + shown)[shown != NO_ARM], return_counts=True)
            spent.append(pairs[counts >= cap.count])
    owners, spent_arms = np.divmod(np.unique(np.concatenate(spent)), arms)
    is_capped |= np.bincount(owners, minlength=count) >= np.count_nonzero(active)
    return is_capped & ~people.opted_out, np.c_[owners, spent_arms]


def _choose(
    batch: Batch,
    send: Send,
    model: Model,
    terms: SendTerms,
    active: NDArray[np.int8],
    only_weighs: bool,
) -> None:
    learner, settings, done = copy.copy(model.learner), terms.settings, 0
    learner.visit = new_visit(learner.arms, model.arms)
    pacing, key = model.pacing or new_pacing(learner.arms), int(learner.tally.totals[KEY])
    while done < len(batch.luck):
        if done:
            learner.make_room()
        chooser = Chooser(
            state=learner.state,
            tally=learner.tally,
            visit=learner.visit,
            reads_visits=int(learner.policy._reads_visits),
            trials=trials_for(learner),
            taught=model.taught,
            pacing=pacing,
            is_paced=bool(model.pacing),
            may_skip=settings.may_skip,
            cost=settings.net_cost,
            min_share=settings.min_share,
            active=active,
            time=float(terms.now),
            key=key,
            send_key=send.key,
            only_weighs=only_weighs,
        )
        done = compiled(choose_for, type(learner.state))((chooser,), batch, done)


def _update(
    people: PersonColumns, batch: Batch, terms: SendTerms, *, is_paced: bool, is_compared: bool
) -> None:
    sent, reach = np.flatnonzero(batch.reason <= HOLDOUT), terms.settings.cap_reach
    until: Floats = np.maximum(people.until, batch.recovered_at)
    if is_paced:
        people.is_paced[:], people.pacing["history"] = True, batch.histories
        people.pacing["last_decision"][sent] = IN_A_BLOCK
    if is_paced or is_compared:
        people.compared |= is_compared
        until = np.maximum(until, terms.now + holdout.REMEMBERED_DAYS * DAY)
    is_kept = (people.showings["time"] > terms.passed - reach) & (reach > 0)
    new = np.zeros(len(sent) if reach else 0, SHOWING)
    new["time"], new["arm"] = terms.now, terms.cap_keys[batch.arm[sent[: len(new)]]]
    people.showings = np.concatenate([people.showings[is_kept], new])
    people.owners = np.concatenate([people.owners[is_kept], sent[: len(new)]])
    np.maximum.at(until, people.owners, people.showings["time"] + reach)
    people.until = until
