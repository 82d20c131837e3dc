"""From a log to what it shows: whether people tire, how they recover, and what there is to gain."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from rotting._curves import Floats, Ints
from rotting._kernels.people.record import TIMESCALES
from rotting._logs.analysis.recovery import draw_shared_wear
from rotting._logs.analysis.regression import USUAL_STEPS, Fit, expected_rewards, fit, log_means
from rotting._logs.analysis.replay import Gains, estimate_gains
from rotting._logs.analysis.showings import Showings, arrange
from rotting._logs.analysis.terms import MOST_ARMS, Terms
from rotting._logs.log import Log
from rotting.policies._fatigue.regressors import wear_regressors
from rotting.policies._fatigue.summary import after_rest, loss_interval, recovery_days
from rotting.policies._fatigue.terms import ARM_AUDIENCE, AUDIENCE, RAMPS, WEAR_TERMS
from rotting.policies._policy import Interval

# Showings are grouped by the count of the person's earlier ones of the arm, from these up.
BANDS = (0, 1, 2, 3, 5, 10, 20, 50)
RESTS = (0.0, 0.5, 1.0, 2.0, 4.0, 7.0, 10.0, 14.0, 21.0, 28.0, 42.0)
FEWEST_REWARDS, _FEWEST_IN_A_BAND = 30, 10
# Every group is tested, so a loss counts only at this many standard deviations.
_SURE = 2.75
# Less than this is not worth the name, and may be the model's own error.
_LEAST_LOSS = 0.01
# People are said not to tire only where a loss of more than this is ruled out.
LOSS_RULED_OUT = 0.1
_FALSE_ALARMS = 0.005
_ROWS_AT_ONCE, _ROWS_REPLAYED = 200_000, 60_000
_WEIGHT = len(WEAR_TERMS)

Verdict = Literal["tire", "do_not_tire", "unclear", "too_few"]


class Band(NamedTuple):
    least: int  # Earlier showings of the arm to the person.
    most: int | None
    showings: int
    plain_loss: float | None  # From the plain mean reward, against that of first showings.
    loss: Interval  # For the same person, against their not having seen the arm.


class ArmFindings(NamedTuple):
    name: str
    showings: int
    mean_reward: float
    loss: Interval | None  # Over its repeats.
    wears_with_pulls: bool


@dataclass(frozen=True)
class Findings:
    verdict: Verdict
    repeats: int  # Showings of an arm that the person had seen,
    rewarded_repeats: int  # and those with a reward.
    loss: Interval | None = None  # Over all repeats.
    recovery_days: Interval | None = None
    bands: Sequence[Band] = ()
    recovery: Mapping[float, Interval] = field(default_factory=dict)  # The loss by days of rest.
    arms: Sequence[ArmFindings] = ()
    gains: Gains | None = None


def analyse(log: Log, progress: Callable[[int, int], None] = lambda done, total: None) -> Findings:
    everyone, terms = arrange(log)
    counts, parts = np.zeros((3, len(BANDS))), []
    for part in everyone.parts(_ROWS_AT_ONCE):
        band = _band(part.doses()[1])
        counts += [np.bincount(band, by, len(BANDS)) for by in (None, part.reward, part.reward > 0)]
        # Only someone with a reward, and with two showings to compare, says anything of wear.
        telling = (part.by_person(part.reward) > 0) & (np.diff(part.starts) > 1)
        parts += [part.only(telling)] if telling.any() else []
    repeats, _, rewarded = map(int, counts[:, 1:].sum(axis=1))
    if rewarded < FEWEST_REWARDS:
        return Findings("too_few", repeats, rewarded)

    done, total = itertools.count(1), (USUAL_STEPS + 2) * len(parts)

    def advance() -> None:
        progress(min(next(done), total), total)

    fitted, terms = fit(parts, terms, advance)
    sums = _sum_wear(parts, terms, fitted, advance)
    seen = [band for band in range(1, len(BANDS)) if counts[2, band] >= _FEWEST_IN_A_BAND]
    surely_lost = {band: _loss(terms, fitted, sums.wear[[band]], _SURE).low for band in seen}
    loss, rates = _loss(terms, fitted, sums.wear[1:]), counts[1] / np.maximum(counts[0], 1)
    tire = (
        max([_loss(terms, fitted, sums.wear[1:], _SURE).low, *surely_lost.values()]) > _LEAST_LOSS
    )
    arms, gains = _arms(log, terms, fitted, sums), estimate_gains(_sample(parts), terms, fitted)
    if any(arm.wears_with_pulls for arm in arms):
        # The best arm would wear far sooner with all the traffic, and the log cannot say how much.
        gains = gains._replace(best=None)
    found = Findings(
        "tire" if tire else "do_not_tire" if loss.high < LOSS_RULED_OUT else "unclear",
        repeats,
        rewarded,
        loss,
        bands=[
            Band(
                least=BANDS[band],
                most=BANDS[band + 1] - 1 if band + 1 < len(BANDS) else None,
                showings=int(counts[0, band]),
                plain_loss=float(1 - rates[band] / rates[0]) if rates[0] else None,
                loss=_loss(terms, fitted, sums.wear[[band]]),
            )
            for band in seen
        ],
        arms=arms,
        gains=gains,
    )
    if not tire or not seen:
        return found
    # Recovery is told from just after a showing, in the band that most surely lost most.
    worst = max(seen, key=surely_lost.__getitem__)
    doses = 1.0 + sums.doses[worst] / sums.wear[worst, :, _WEIGHT].sum()
    draws = draw_shared_wear(fitted, terms)
    rests = np.array([rest for rest in RESTS if rest <= np.ptp(everyone.day)])
    rows = wear_regressors(after_rest(doses, rests), terms.ramp_weights)[:, :RAMPS]
    losses = np.percentile(-np.expm1(draws @ rows.T), [50, 2.5, 97.5], axis=0).T
    return replace(
        found,
        recovery_days=recovery_days(draws, doses),
        recovery=dict(zip(rests.tolist(), map(Interval._make, losses.tolist()), strict=True)),
    )


def _band(earlier: Ints) -> Ints:
    return np.searchsorted(BANDS, earlier, "right") - 1


class _Sums(NamedTuple):
    """Over showings, each weighted by its expected reward."""

    wear: Floats  # [band, arm's column]: of the wear's regressors, and then of the weights.
    doses: Floats  # [band]


def _sum_wear(
    parts: Sequence[Showings], terms: Terms, fitted: Fit, advance: Callable[[], None]
) -> _Sums:
    arms = terms.pulls.shape[1]
    wear, dose_sums = (
        np.zeros((len(BANDS) * arms, _WEIGHT + 1)),
        np.zeros((len(BANDS), TIMESCALES)),
    )
    for part in parts:
        (doses, earlier), rows = part.doses(), np.arange(len(part.day))
        weight = expected_rewards(part, np.exp(log_means(*part.regressors(terms), fitted.mean)))
        band = _band(earlier)
        cells = (band * arms + terms.column[part.arm], rows)
        by_cell = sparse.coo_array((weight, cells), shape=(len(wear), len(rows)))
        wear += by_cell @ np.column_stack(
            [wear_regressors(doses, terms.ramp_weights), np.ones(len(rows))]
        )
        dose_sums += np.transpose(
            [np.bincount(band, weight * each, len(BANDS)) for each in doses.T]
        )
        advance()
    return _Sums(wear.reshape(len(BANDS), arms, -1), dose_sums)


def _loss(terms: Terms, fitted: Fit, sums: Floats, deviations: float = 1.96) -> Interval:
    """Over the showings that these sums, by band and arm, were taken of."""
    by_arm, row = sums.sum(axis=0), np.zeros(len(fitted.mean))
    np.add.at(row, terms.place[:, WEAR_TERMS], by_arm[:, :_WEIGHT])
    return loss_interval(*fitted, row / by_arm[:, _WEIGHT].sum(), deviations)


def _arms(log: Log, terms: Terms, fitted: Fit, sums: _Sums) -> list[ArmFindings]:
    """Those with terms of their own, the most shown first."""
    showings, rewards = np.bincount(log.arm), np.bincount(log.arm, log.reward)
    listed = np.argsort(terms.column, kind="stable")[:MOST_ARMS]
    slopes, sure = terms.place[: len(listed), ARM_AUDIENCE], -ndtri(_FALSE_ALARMS / len(listed))
    arms = []
    for column, arm in enumerate(listed):
        # Under an even split, what all arms lose looks like a falling market. One that falls
        # faster than the others still shows.
        alone, against_others = np.zeros((2, len(fitted.mean)))
        alone[terms.place[column, [AUDIENCE, ARM_AUDIENCE]]] = 1.0
        against_others[slopes] = (np.arange(len(listed)) == column) - 1 / len(listed)
        own = sums.wear[1:] * (np.arange(sums.wear.shape[1]) == column)[:, None]
        arms.append(
            ArmFindings(
                name=log.arms[arm],
                showings=int(showings[arm]),
                mean_reward=float(rewards[arm] / showings[arm]),
                loss=_loss(terms, fitted, own) if own.any() else None,
                wears_with_pulls=any(
                    loss_interval(*fitted, row, sure).low > _LEAST_LOSS
                    for row in (alone, against_others)
                ),
            )
        )
    return arms


def _sample(parts: Sequence[Showings]) -> Showings:
    """People at random from all the parts, as names may follow the order of joining."""
    share = _ROWS_REPLAYED / sum(len(part.day) for part in parts)
    generator, kept = np.random.default_rng(0), []
    for part in parts:
        draws = generator.random(len(part.starts) - 1)
        kept.append(part.only(draws <= max(share, draws.min())))
    return Showings.joined(kept)
