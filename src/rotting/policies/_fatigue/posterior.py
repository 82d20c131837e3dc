"""An online Bayesian regression on the log of a mean count, with very many terms.

The terms in most use have a full covariance, which is what tells an arm's wear from a falling
market. The others keep a variance each. So a step costs the same however many terms there are.

The update is that of a dynamic Poisson regression (West, Harrison and Migon 1985). A count of 0
moves the means and leaves the covariance, so the usual reward is cheap.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel
from rotting._kernels.steps import workspace

JOINT_TERMS = 160
ALONE = -1
# Terms of this group keep the prior that they began with.
FIXED_GROUP = 0
# A group's prior counts for as much as so many terms that are known exactly.
_PRIOR_WEIGHT = 2.0
# A prior variance is replaced only once it is off by this factor, as that costs a pass.
_WORTH_REPLACING = 1.25
# A refit changes a prior variance by at most this factor, and to at most this size. Taking back
# a prior is exact only for terms that never drifted, and the error would feed on itself.
_LARGEST_STEP, _WIDEST_PRIOR = 2.0, 1.0
_MEMBERS, _LEAST_USED = range(2)


class Posterior(NamedTuple):
    # By term. While a term has a slot, its mean and variance are in the joint arrays.
    mean: Floats
    variance: Floats
    uses: NDArray[np.float32]
    slot: NDArray[np.int16]
    group: NDArray[np.int16]
    # By slot. The first `pinned` terms hold theirs for good.
    pinned: int
    member: Ints
    joint_mean: Floats
    covariance: Floats
    counts: Ints
    prior: Floats  # By group: the variance of its terms about 0.


@workspace
class Row(NamedTuple):
    """Working space: the regressors of one observation."""

    terms: Ints
    values: Floats
    gain: Floats  # By slot.
    squares: Floats  # By group, as are the next two.
    known: Floats
    usual: Floats


def new_posterior(variance: Floats, group: Ints, pinned: int, prior: Floats) -> Posterior:
    """The first terms start in slots, as many as are pinned."""
    terms = len(variance)
    slot, member = np.full(terms, ALONE, np.int16), np.zeros(JOINT_TERMS, np.int64)
    slot[:pinned] = member[:pinned] = range(pinned)
    covariance = np.zeros((JOINT_TERMS, JOINT_TERMS))
    covariance[:pinned, :pinned] = np.diag(variance[:pinned])
    return Posterior(
        mean=np.zeros(terms),
        variance=variance,
        uses=np.zeros(terms, np.float32),
        slot=slot,
        group=group.astype(np.int16),
        pinned=pinned,
        member=member,
        joint_mean=np.zeros(JOINT_TERMS),
        covariance=covariance,
        counts=np.array([pinned, pinned], np.int64),
        prior=prior,
    )


def new_row(longest: int, groups: int) -> Row:
    by_group = (np.zeros(groups) for _ in range(3))
    return Row(np.zeros(longest, np.int64), np.zeros(longest), np.zeros(JOINT_TERMS), *by_group)


@kernel
def mean_of(posterior: Posterior, term: int) -> float:
    slot = posterior.slot[term]
    mean: float = posterior.mean[term] if slot == ALONE else posterior.joint_mean[slot]
    return mean


@kernel
def variance_of(posterior: Posterior, term: int) -> float:
    slot = posterior.slot[term]
    variance: float = (
        posterior.variance[term] if slot == ALONE else posterior.covariance[slot, slot]
    )
    return variance


@kernel
def add_variance(posterior: Posterior, term: int, variance: float) -> None:
    slot = posterior.slot[term]
    if slot == ALONE:
        posterior.variance[term] += variance
    else:
        posterior.covariance[slot, slot] += variance


@large_kernel
def learn_count(
    posterior: Posterior, row: Row, length: int, count: float, exposure: float
) -> float:
    """Learn a count whose mean is the exposure times e^(the row's sum). Returns that mean."""
    members, gain = posterior.counts[_MEMBERS], row.gain
    for slot in range(members):
        gain[slot] = 0.0
    total = variance = 0.0
    for at in range(length):
        term, value = row.terms[at], row.values[at]
        total += value * mean_of(posterior, term)
        if posterior.slot[term] == ALONE:
            variance += value * value * posterior.variance[term]
        elif value != 0.0:
            _add_multiple(gain, posterior.covariance[posterior.slot[term]], value, members)
    for at in range(length):
        if posterior.slot[row.terms[at]] != ALONE:
            variance += row.values[at] * gain[posterior.slot[row.terms[at]]]
    expected = exposure * math.exp(min(total, 50.0))
    step = math.log((1.0 + variance * count) / (1.0 + variance * expected)) / variance
    weight = count / (1.0 + variance * count)
    for at in range(length):
        term = row.terms[at]
        if posterior.slot[term] == ALONE:
            own_gain = posterior.variance[term] * row.values[at]
            posterior.mean[term] += step * own_gain
            posterior.variance[term] -= weight * own_gain * own_gain
    _move_joint(posterior, gain, step, weight)
    return expected


@kernel
def _add_multiple(target: Floats, source: Floats, factor: float, length: int) -> None:
    for at in range(length):
        target[at] += factor * source[at]


@large_kernel
def _move_joint(posterior: Posterior, gain: Floats, step: float, weight: float) -> None:
    members = posterior.counts[_MEMBERS]
    _add_multiple(posterior.joint_mean, gain, step, members)
    for slot in range(members if weight != 0.0 else 0):
        line, own = posterior.covariance[slot], gain[slot]
        for other in range(members):
            line[other] -= weight * (own * gain[other])  # Bracketed, to stay exactly symmetric.


@kernel
def use(posterior: Posterior, term: int, uses_to_join: float) -> None:
    """Count a use. A term gets a free slot, or that of one with under half its uses."""
    posterior.uses[term] += 1.0
    if posterior.slot[term] == ALONE and posterior.uses[term] >= uses_to_join:
        rival = posterior.member[posterior.counts[_LEAST_USED]]
        is_full = posterior.counts[_MEMBERS] == JOINT_TERMS
        if not is_full or posterior.uses[term] > 2.0 * posterior.uses[rival]:
            _join(posterior, term)


@large_kernel
def _join(posterior: Posterior, term: int) -> None:
    slot = posterior.counts[_MEMBERS]
    if slot < JOINT_TERMS:
        posterior.counts[_MEMBERS] += 1
    else:
        slot = posterior.counts[_LEAST_USED]
        leaving = posterior.member[slot]
        posterior.mean[leaving] = posterior.joint_mean[slot]
        posterior.variance[leaving] = posterior.covariance[slot, slot]
        posterior.slot[leaving] = ALONE
    for other in range(JOINT_TERMS):
        posterior.covariance[slot, other] = posterior.covariance[other, slot] = 0.0
    posterior.covariance[slot, slot] = posterior.variance[term]
    posterior.joint_mean[slot] = posterior.mean[term]
    posterior.member[slot], posterior.slot[term] = term, slot
    _find_least_used(posterior)


def leave_covariance(posterior: Posterior, terms: list[int]) -> None:
    """Take out these terms, which are about to be blanked. The others keep their order."""
    members = posterior.member[: posterior.counts[_MEMBERS]]
    kept = np.flatnonzero(~np.isin(members, terms))
    count, covariance = len(kept), posterior.covariance[np.ix_(kept, kept)]
    posterior.member[:count], posterior.joint_mean[:count] = (
        members[kept],
        posterior.joint_mean[kept],
    )
    posterior.covariance[:] = np.pad(covariance, (0, JOINT_TERMS - count))
    posterior.slot[posterior.member[:count]], posterior.counts[:] = (
        range(count),
        (count, posterior.pinned),
    )
    _find_least_used(posterior)


@large_kernel
def _find_least_used(posterior: Posterior) -> None:
    least = math.inf
    for slot in range(posterior.pinned, posterior.counts[_MEMBERS]):
        if posterior.uses[posterior.member[slot]] < least:
            least, posterior.counts[_LEAST_USED] = posterior.uses[posterior.member[slot]], slot


@large_kernel
def refit_priors(posterior: Posterior, row: Row, uses_kept: float, forgotten: float) -> None:
    """Move each group's prior variance towards what its terms show (MacKay's empirical Bayes).

    `row.usual` is what to expect of each group. Uses fade, and so does a share of what is known.
    """
    for group in range(len(posterior.prior)):
        row.squares[group], row.known[group] = _PRIOR_WEIGHT * row.usual[group], _PRIOR_WEIGHT
    for term in range(len(posterior.mean)):
        group = posterior.group[term]
        if group != FIXED_GROUP:
            square, prior = mean_of(posterior, term) ** 2, posterior.prior[group]
            row.squares[group] += square
            # Only a term of which much is known can have moved far.
            moved = min(1.0, square / (9.0 * prior))
            row.known[group] += max(moved, 1.0 - variance_of(posterior, term) / prior)
    # From here `known` is the precision that the new prior adds.
    for group in range(len(posterior.prior)):
        old, new = posterior.prior[group], row.squares[group] / row.known[group]
        new = max(old / _LARGEST_STEP, min(new, old * _LARGEST_STEP, _WIDEST_PRIOR))
        new = old if 1 / _WORTH_REPLACING < new / old < _WORTH_REPLACING else new
        posterior.prior[group], row.known[group] = new, 1.0 / new - 1.0 / old
    for term in range(len(posterior.mean)):
        posterior.uses[term] *= uses_kept
        group = posterior.group[term]
        if group != FIXED_GROUP and row.known[group] != 0.0:
            _add_precision(posterior, row.gain, term, row.known[group])
        regain_variance(posterior, term, forgotten)
    _find_least_used(posterior)


@kernel
def forget_covariances(posterior: Posterior) -> None:
    """They hold most of what is known, since the terms are seen only in sums."""
    for slot in range(JOINT_TERMS):
        for other in range(JOINT_TERMS):
            posterior.covariance[slot, other] *= slot == other


@kernel
def regain_variance(posterior: Posterior, term: int, share: float) -> None:
    """Forget this share of what is known of a term whose prior is learned."""
    if posterior.group[term] != FIXED_GROUP:
        known = posterior.prior[posterior.group[term]] - variance_of(posterior, term)
        add_variance(posterior, term, share * max(0.0, known))


@kernel
def _add_precision(posterior: Posterior, gain: Floats, term: int, precision: float) -> None:
    """As if the term had been seen to be 0. A precision under 0 takes such a sight back."""
    # Drift may have taken away already what is to be taken back. So a variance never grows past its
    # prior's, or terms that are seen only in sums would drive each other's to infinity.
    variance, prior = variance_of(posterior, term), posterior.prior[posterior.group[term]]
    shrink = 1.0 / max(0.25, min(1.0, variance / prior), 1.0 + precision * variance)
    slot = posterior.slot[term]
    if slot == ALONE:
        posterior.mean[term] *= shrink
        posterior.variance[term] *= shrink
    else:
        for other in range(JOINT_TERMS):
            gain[other] = posterior.covariance[slot, other]
        weight = (1.0 - shrink) / gain[slot]
        _move_joint(posterior, gain, -weight * posterior.joint_mean[slot], weight)
