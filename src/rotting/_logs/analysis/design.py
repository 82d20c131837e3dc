"""The value of every term for every showing. `terms.py` says what each is for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import TIMESCALES
from rotting._logs.analysis import terms as at
from rotting._logs.analysis.people import Effects, Spreads, effects, records, sums_by
from rotting._logs.analysis.sender import Sender, log_share, shares
from rotting._logs.analysis.showings import History, Showings
from rotting._logs.analysis.terms import FIRST_ARM, OWN_TERMS, SHARED_TERMS, TENURES, Terms
from rotting.policies._fatigue.regressors import set_arm_regressors, set_wear_regressors
from rotting.policies._fatigue.terms import ROW

RECORDS = slice(at.FIRST_RECORD, FIRST_ARM)
# Most of those who are first seen within about so many days of the start were there before it.
_FIRST_DAYS = 2.0


class Assumed(NamedTuple):
    """What the regression takes as known. Each round of fitting sets it anew."""

    sender: Sender
    spreads: Spreads
    earlier_fit: Floats  # It gives the shape of wear that each arm's strength multiplies.
    usual_gap: float = 1.0  # The days between two showings, for a usual person.
    novelty: Floats = np.zeros(len(TENURES))  # By tenure: what being new adds to the log mean.
    uses_records: bool = False  # They are measured against that fit, so it must be near.


class Design(NamedTuple):
    part: Showings
    history: History
    dense: Floats  # [row, term], up to the arms' own terms.
    others: sparse.csr_array  # Every row has as many entries.

    def log_means(self, values: Floats) -> Floats:
        """By row, for a usual person."""
        return np.asarray(self.dense @ values[:FIRST_ARM] + self.others @ values[FIRST_ARM:])

    def weighted_sum(self, weights: Floats) -> Floats:
        return np.concatenate([weights @ self.dense, self.others.T @ weights])

    def usual(self, values: Floats) -> Floats:
        """The means without the terms that come from rewards."""
        values = values.copy()
        values[RECORDS] = 0.0
        return np.exp(self.log_means(values))

    @property
    def owner(self) -> Ints:
        """By pair, its person."""
        return self.part.person.compress(self.history.earlier == 0)

    def effects(self, means: Floats, spreads: Spreads) -> Effects:
        won, usual = (sums_by(self.history.pair, each) for each in (self.part.reward, means))
        return effects(won, usual, self.owner, spreads)


def design(part: Showings, terms: Terms, assumed: Assumed) -> Design:
    made = arms_design(part, terms, assumed, np.zeros((len(part), FIRST_ARM), order="F"))
    _set_people(made, terms, assumed)
    _set_sender(made, terms, assumed.sender)
    if assumed.uses_records:
        usual = made.usual(assumed.earlier_fit)
        found = records(part.starts, made.history.pair, part.reward, usual, assumed.spreads)
        made.dense[:, RECORDS] = np.log(found.T)
    return made


def arms_design(part: Showings, terms: Terms, assumed: Assumed, dense: Floats) -> Design:
    """Everything but the covariates, which stay as `dense` has them."""
    history, column, ones = part.history(), terms.column[part.arm], np.ones(len(part))
    rows = np.zeros((ROW, len(part)))
    set_arm_regressors(rows, terms.pulls[part.period, column])
    set_wear_regressors(rows, history.doses.T.astype(float), assumed.earlier_fit[terms.ramps])
    dense[:, : len(SHARED_TERMS)] = rows[SHARED_TERMS].T
    between = np.interp(part.tenure, TENURES, np.arange(len(TENURES)))
    below = np.minimum(between.astype(np.int64), len(TENURES) - 2)
    places = [terms.place[column, term] for term in OWN_TERMS]
    places += [terms.tenures[below], terms.tenures[below + 1]]
    values = [*rows[OWN_TERMS], 1 - (between - below), between - below]
    places.append(terms.first_period + part.period.astype(np.int64))
    for (first, by_arm), value in zip(terms.cells, part.factors.T.astype(np.int64), strict=True):
        places.append(first + (value * terms.pulls.shape[1] + column if by_arm else value))
    values += [ones] * (len(places) - len(values))
    others = sparse.csr_array(
        (
            np.transpose(values).ravel(),
            (np.array(places, np.int32) - FIRST_ARM).T.ravel(),
            len(places) * np.arange(len(part) + 1, dtype=np.int32),
        ),
        shape=(len(part), len(terms.precision) - FIRST_ARM),
    )
    return Design(part, history, dense, others)


def _set_people(made: Design, terms: Terms, assumed: Assumed) -> None:
    """How often they come later tells of their keenness, unless rewards set that pace."""
    part, dense, tenure = made.part, made.dense, made.part.tenure
    dense[:, at.ALL_DOSES : at.ALL_DOSES + TIMESCALES] = np.log1p(made.history.all_doses)
    dense[:, at.FIRST_VISIT] = tenure == 0
    count, days = np.arange(1, len(part) + 1) - part.by_row(part.starts[:-1]), tenure
    if not assumed.sender.paces_by_rewards:
        has_more, last = count < part.by_row(part.lengths), part.by_row(part.starts[1:] - 1)
        gap = np.log1p(np.diff(part.day, append=0) * has_more)
        dense[:, at.GAP_NEXT] = _within(part.person, gap, has_more)
        count, days = count[last], days[last]
    rate = np.log(count / (1 + days / assumed.usual_gap))
    novelty = np.interp(tenure, TENURES, assumed.novelty)
    was_there = np.exp((terms.first_day + tenure - part.day) / _FIRST_DAYS)
    dense[:, at.RATE], dense[:, at.NOVELTY_BY_RATE] = rate, novelty * rate
    dense[:, at.WAS_THERE], dense[:, at.NOVELTY_IF_THERE] = was_there, novelty * was_there


def _set_sender(made: Design, terms: Terms, sender: Sender) -> None:
    """The arms that a person gets later tell of their taste, unless rewards picked those."""
    if not sender.personalises:
        return
    part, found = made.part, shares(made.part, terms)
    if sender.follows_rewards:
        made.dense[:, at.SHARE] = log_share(found.so_far, sender)
        made.dense[:, at.SAMENESS] = np.log(found.sameness)
    else:
        in_all = found.in_all[:, part.person, terms.column[part.arm]]
        made.dense[:, at.SHARE] = log_share(in_all, sender)
        # A person's last showings have none to follow, whatever the sender does.
        has_more = part.by_row(part.starts[1:]) - np.arange(len(part)) > 2
        made.dense[:, at.ARM_NEXT] = _within(made.history.pair, found.soon, has_more)


def _within(group: Ints, values: Floats, known: NDArray[np.bool_]) -> Floats:
    """Less their group's mean, and 0 where they are not known."""
    means = np.bincount(group, values * known) / np.maximum(1, np.bincount(group, known))
    return np.asarray((values - means[group]) * known)
