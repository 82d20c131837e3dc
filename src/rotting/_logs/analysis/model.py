"""Fitting a log: the regression in rounds, each of which learns what the next assumes."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from rotting._curves import Floats
from rotting._logs.analysis.design import Assumed, Design, design
from rotting._logs.analysis.people import Spreads, best_spreads
from rotting._logs.analysis.regression import Evidence, Fit, fit
from rotting._logs.analysis.sender import Sender, first_guess
from rotting._logs.analysis.showings import ROWS_AT_ONCE, Showings
from rotting._logs.analysis.terms import ARM_NEXT, GAP_NEXT, TENURES, Terms

# A long log starts from the fit of a sample with this many rows, or else this many rewards.
_SAMPLE_ROWS, _SAMPLE_REWARDS = 120_000, 2_000
# It does little harm to assume wrongly that rewards steer the showings, so the bar is low.
_STEERS, _LEAST_STEER = 2.4, 0.03
_SETTLED = 14.0  # Days after which a person is no longer new.
# The last step of a fit may add this much to the log of the posterior: its error is far smaller.
_ROUGH, _CLOSE = 200.0, 15.0
# For each sample's worth of a long log. One step then takes it from the sample's fit to its own.
_FROM_A_SAMPLE = 1_000.0


class Model(NamedTuple):
    terms: Terms
    assumed: Assumed
    mean: Floats
    halves: list[Showings]
    evidence: list[Evidence]  # Of each half of the people.

    def posterior(self) -> Fit:
        return Evidence.joined(self.evidence).posterior(self.terms.precision)


def fit_log(everyone: Showings, terms: Terms, advance: Callable[[int], None]) -> Model:
    """`advance` is told of the rows that have been gone through."""
    rewarded = np.count_nonzero(everyone.reward) / len(everyone)
    sample = everyone.sample(max(_SAMPLE_ROWS, round(_SAMPLE_REWARDS / rewarded)))
    mean = np.zeros(len(terms.precision))
    mean[terms.first_period : terms.cells[0][0]] = np.log(everyone.reward.mean())
    few = sample.sample(_SAMPLE_ROWS)
    assumed = Assumed(first_guess(few, terms), Spreads(), mean, _usual_gap(few))
    start = _with_spreads(
        _refit(Model(terms, assumed, mean, [], []), sample, advance, _ROUGH), sample
    )
    # The sender is taken to ignore rewards, until a fit shows that it does not.
    sender = assumed.sender._replace(follows_rewards=False)
    while True:
        model = _refit(_assuming(start, sender=sender), sample, advance, _ROUGH)
        if _sender(model) == sender:
            model = _assuming(_with_spreads(model, sample), uses_records=True)
            model = _refit(model, sample, advance, _CLOSE)
        if _sender(model) == sender and sample is not everyone:
            model = _refit(model, everyone, advance, _FROM_A_SAMPLE * len(everyone) / len(sample))
        if _sender(model) == sender:
            return model
        sender = _sender(model)


def _usual_gap(part: Showings) -> float:
    spans, has_gaps = part.tenure[part.starts[1:] - 1], part.lengths > 1
    gaps = spans[has_gaps] / (part.lengths[has_gaps] - 1)
    return max(1 / 24, float(np.median(gaps))) if has_gaps.any() else 1.0


def _assuming(model: Model, **changes: Any) -> Model:
    return model._replace(assumed=model.assumed._replace(**changes))


def _refit(
    model: Model, showings: Showings, advance: Callable[[int], None], close_enough: float
) -> Model:
    halves, assumed = showings.halves(), model.assumed._replace(earlier_fit=model.mean)
    if model.evidence:
        assumed = assumed._replace(novelty=_novelty(model))

    def designs(half: Showings) -> Iterator[Design]:
        for part in half.parts(ROWS_AT_ONCE):
            yield design(part, model.terms, assumed)
            advance(len(part))

    kept = [list(designs(half)) for half in halves] if len(showings) < 3 * _SAMPLE_ROWS else None
    mean, evidence = fit(
        lambda: kept or map(designs, halves),
        model.terms.precision,
        assumed.spreads,
        model.mean,
        close_enough,
    )
    return Model(model.terms, assumed, mean, halves, evidence)


def _novelty(model: Model) -> Floats:
    """The tenures' line above where it settles, as far as chance would not explain that."""
    (mean, covariance), line = model.posterior(), model.terms.tenures
    first, settled = line[0], line[np.searchsorted(TENURES, _SETTLED)]
    variance = (
        covariance[first, first] + covariance[settled, settled] - 2 * covariance[first, settled]
    )
    fall = (mean[first] - mean[settled]) ** 2
    sure = 1 - 4 * variance / max(fall, 4 * variance)
    return np.asarray(sure * (mean[np.minimum(line, settled)] - mean[settled]))


def _sender(model: Model) -> Sender:
    """Later showings cannot change a reward. If they seem to, the reward changed them."""
    (mean, covariance), known = model.posterior(), model.assumed.sender
    is_sure = np.abs(mean) > np.maximum(_LEAST_STEER, _STEERS * np.sqrt(covariance.diagonal()))
    follows = known.follows_rewards or bool(is_sure[ARM_NEXT])
    # A fit that is wrong about the arms says little of the pace.
    paces = known.paces_by_rewards or (follows == known.follows_rewards and bool(is_sure[GAP_NEXT]))
    return known._replace(follows_rewards=follows, paces_by_rewards=paces)


def _with_spreads(model: Model, showings: Showings) -> Model:
    made = design(showings.sample(_SAMPLE_ROWS // 2), model.terms, model.assumed)
    part, usual, first = made.part, made.usual(model.mean), model.assumed.spreads
    return _assuming(
        model, spreads=best_spreads(part.starts, made.history.pair, part.reward, usual, first)
    )
