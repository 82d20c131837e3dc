"""From a log to what it shows: whether people tire, how they recover, and what there is to gain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from rotting._curves import Ints
from rotting._logs.analysis import placebo
from rotting._logs.analysis.arms import ArmFindings, arm_findings
from rotting._logs.analysis.causes import Draws, draw_causes
from rotting._logs.analysis.gains import Gains, estimate_gains
from rotting._logs.analysis.losses import BANDS, Loss, Rewarded, rewarded
from rotting._logs.analysis.model import Model, fit_log
from rotting._logs.analysis.pace import Paces, find_paces
from rotting._logs.analysis.people import sums_by
from rotting._logs.analysis.placebo import Placebo
from rotting._logs.analysis.sender import Sender
from rotting._logs.analysis.showings import ROWS_AT_ONCE, Showings, arrange
from rotting._logs.log import NOBODY, Log
from rotting.policies._fatigue.regressors import wear_regressors
from rotting.policies._fatigue.summary import after_rest, recovery_days
from rotting.policies._fatigue.terms import RAMPS
from rotting.policies._policy import Interval

RESTS = (0.0, 0.5, 1.0, 2.0, 4.0, 7.0, 10.0, 14.0, 21.0, 28.0, 42.0)
FEWEST_REWARDS, _FEWEST_IN_A_BAND = 30, 10
# A cause is said to be absent only where a loss of more than this is ruled out.
LOSS_RULED_OUT = 0.1
# Nothing that people do makes repeats earn surely so much more, or so much less.
_ABSURD_RISE, _ABSURD_LOSS = 0.25, 0.95
_SHORT_REST, _LEAST_IN_A_BAND = 3.0, 0.05
_LEAST_UNSCHEDULED = 0.02  # The share of the variance of doses that the day must leave open.
# Unless this share of people join a week or more after the start, drifting looks like the market.
_FEWEST_JOINING = 0.05

Verdict = Literal["tire", "do_not_tire", "unclear", "too_few"]
Doubt = Literal["placebo", "absurd", "schedule"]


class Cause(NamedTuple):
    finding: Literal["yes", "no", "unclear"] = "unclear"
    loss: Interval | None = None  # None where the log has no way to show it.


class Causes(NamedTuple):
    one_arm: Cause = Cause()
    all_messages: Cause = Cause()
    drifting_away: Cause = Cause()  # From a person's first day to their `Findings.drift_days`.


class Band(NamedTuple):
    least: int  # Earlier showings of the arm to the person.
    most: int | None
    showings: int
    plain_loss: float | None  # From the plain mean reward, against that of first showings.
    loss: Interval  # For the same person on the same day, against their having seen nothing.


@dataclass(frozen=True)
class Findings:
    verdict: Verdict
    repeats: int  # Showings of an arm that the person had seen,
    rewarded_repeats: int  # and those with a reward.
    doubt: Doubt | None = None  # Why the log cannot tell. No estimate is given then.
    loss: Interval | None = None  # Over all repeats, or without them over all later showings.
    is_of_one_arm: bool = (
        False  # That loss is from this cause alone, not from both kinds of tiring.
    )
    causes: Causes = field(default_factory=Causes)
    fall: Cause = field(default_factory=Cause)  # From drifting and tiring of all messages together.
    drift_days: float | None = None
    recovery_days: Interval | None = None
    bands: Sequence[Band] = ()
    recovery: Mapping[float, Interval] = field(default_factory=dict)  # The loss by days of rest.
    arms: Sequence[ArmFindings] = ()
    gains: Gains | None = None
    paces: Paces | None = None
    sender: Sender | None = None
    placebo: Placebo | None = None


def analyse(log: Log, progress: Callable[[int, int], None] = lambda done, total: None) -> Findings:
    if (log.person == NOBODY).all():
        return Findings("too_few", 0, 0)
    everyone, terms = arrange(log)
    paid, counts = rewarded(everyone)
    repeats, later = paid.where(paid.band > 0), paid.where(paid.all_doses[:, -1] > 0)
    found = Findings("too_few", int(counts[1:].sum()), len(repeats.reward))
    if len(later.reward) < FEWEST_REWARDS:
        return found

    done, total = 0, len(everyone) + 6 * min(len(everyone), placebo.ROWS)

    def advance(rows: int) -> None:
        nonlocal done
        progress(done := min(done + rows, total), total)

    model = fit_log(everyone, terms, advance)
    draws, has_repeats = draw_causes(model), found.rewarded_repeats >= FEWEST_REWARDS
    found = replace(found, verdict="unclear", sender=model.assumed.sender)
    found = _with_verdict(found, draws, repeats if has_repeats else None, later)
    if model.assumed.sender.follows_rewards and found.causes.one_arm.finding == "no":
        found = _with_hidden_wear(found, model, draws, repeats)
    if has_repeats and found.verdict != "do_not_tire" and _follows_a_schedule(everyone):
        found = replace(found, doubt="schedule")
    elif has_repeats and found.loss:
        checked = placebo.run_placebo(everyone, terms, found.loss.value, advance)
        found = replace(found, placebo=checked)
    if doubt := found.doubt or _doubt(found):
        return replace(found, verdict="unclear", doubt=doubt, loss=None, causes=Causes())
    if len(log.arms) == 1:  # Tiring of it is tiring of all.
        found = replace(found, causes=Causes())
    found = _with_drift(found, draws, everyone, paid)
    found = replace(
        found, arms=arm_findings(log, model, repeats), paces=find_paces(log, everyone, draws)
    )
    if not has_repeats:
        return found
    gains = estimate_gains(model, draws)
    if any(arm.wears_with_pulls for arm in found.arms):
        # The best arm would wear far sooner with all the traffic, and the log cannot say how much.
        gains = gains._replace(best=None)
    found = replace(found, gains=gains, bands=_bands(found, draws, paid, counts))
    if found.causes.one_arm.finding != "yes":
        return found
    return _with_recovery(found, draws, repeats, float(np.ptp(everyone.day)))


def _cause(loss: Loss, *parts: Loss) -> Cause:
    if any(each.is_sure for each in (loss, *parts)):
        return Cause("yes", loss.interval)
    return Cause("no" if loss.interval.high < LOSS_RULED_OUT else "unclear", loss.interval)


def _by_band(paid: Rewarded) -> dict[int, Rewarded]:
    groups = {band: paid.where(paid.band == band) for band in range(1, len(BANDS))}
    return {band: each for band, each in groups.items() if len(each.reward) >= _FEWEST_IN_A_BAND}


def _with_verdict(
    found: Findings, draws: Draws, repeats: Rewarded | None, later: Rewarded
) -> Findings:
    # Few logs show the same person with no dose at all. What a short rest mends is surer.
    worn, rested = (each.of_all_arms(draws) for each in (later, later.rested(_SHORT_REST)))
    all_messages = _cause(Loss(worn), Loss(worn - rested))
    one_arm, both = Cause(), all_messages
    if repeats is not None:
        # Where a reward first rises, only the later repeats lose.
        bands = [Loss(each.of_one_arm(draws)) for each in _by_band(repeats).values()]
        deep = [loss for loss in bands if loss.least > _LEAST_IN_A_BAND]
        one_arm = _cause(Loss(repeats.of_one_arm(draws)), *deep)
        worn, rested = (each.of_both(draws) for each in (repeats, repeats.rested(_SHORT_REST)))
        both = _cause(Loss(worn), Loss(worn - rested))
    findings = {both.finding, one_arm.finding, all_messages.finding}
    # Tiring of all messages is seldom ruled out by itself. It is if rewards do not fall at all.
    fall = Loss(later.of_all_arms(draws) + later.of_drifting(draws)).interval
    is_steady = fall.value < LOSS_RULED_OUT and fall.high < 2 * LOSS_RULED_OUT
    is_absent = (both.finding == "no" or is_steady) and (repeats is None or one_arm.finding == "no")
    is_sum_clearer = one_arm.finding == "unclear" and both.finding != "unclear"
    is_of_one_arm = repeats is not None and all_messages.finding != "yes" and not is_sum_clearer
    return replace(
        found,
        verdict="tire" if "yes" in findings else "do_not_tire" if is_absent else "unclear",
        loss=one_arm.loss if is_of_one_arm else both.loss,
        is_of_one_arm=is_of_one_arm,
        causes=Causes(one_arm, all_messages),
    )


def _with_hidden_wear(found: Findings, model: Model, draws: Draws, repeats: Rewarded) -> Findings:
    """A sender that also knows tastes from elsewhere can cancel slow wear. The smaller models then
    prefer neither to both, so the whole regression must rule wear out too."""
    (mean, covariance), at = model.posterior(), model.terms.ramps
    ramps = np.random.default_rng(0).multivariate_normal(mean[at], covariance[np.ix_(at, at)], 2000)
    most = Loss(repeats.of_one_arm(draws._replace(ramps=ramps))).interval.high
    if most < 2 * LOSS_RULED_OUT or not (loss := found.causes.one_arm.loss):
        return found
    one_arm = Cause("unclear", loss._replace(high=most))
    return replace(
        found,
        verdict="tire" if found.verdict == "tire" else "unclear",
        loss=one_arm.loss if found.is_of_one_arm else found.loss,
        causes=found.causes._replace(one_arm=one_arm),
    )


def _follows_a_schedule(everyone: Showings) -> bool:
    """Whether the day since joining gives the dose, as under a daily rotation. Any wear could then
    as well be a drift."""
    sample = everyone.sample(ROWS_AT_ONCE)
    dose = np.log1p(sample.history().doses[:, -2].astype(float))
    day = np.unique(sample.tenure.round(), return_inverse=True)[1]
    by_day = sums_by(day, dose) / np.bincount(day)
    return bool(np.var(dose - by_day[day]) < _LEAST_UNSCHEDULED * np.var(dose))


def _doubt(found: Findings) -> Doubt | None:
    if found.placebo and not found.placebo.passed:
        return "placebo"
    # More showings of all arms may well go with more rewards: people come when they are keen.
    loss = found.causes.one_arm.loss
    if (loss and loss.high < -_ABSURD_RISE) or (found.loss and found.loss.low > _ABSURD_LOSS):
        return "absurd"
    return None


def _with_drift(found: Findings, draws: Draws, everyone: Showings, paid: Rewarded) -> Findings:
    """Up to the later half of the rewarded showings."""
    joined, late = everyone.day[everyone.starts[:-1]], paid.tenure >= np.median(paid.tenure)
    days = float(np.median(paid.tenure[late]))
    if np.mean(joined >= joined.min() + 7) < _FEWEST_JOINING or days < 1:
        return found
    drift, of_all = paid.where(late).of_drifting(draws), paid.where(late).of_all_arms(draws)
    causes = found.causes._replace(drifting_away=_cause(Loss(drift)))
    return replace(found, causes=causes, fall=_cause(Loss(drift + of_all)), drift_days=days)


def _bands(found: Findings, draws: Draws, paid: Rewarded, counts: Ints) -> list[Band]:
    rates = np.bincount(paid.band, paid.reward, len(BANDS)) / np.maximum(counts, 1)
    with_all = not found.is_of_one_arm
    return [
        Band(
            least=BANDS[band],
            most=BANDS[band + 1] - 1 if band + 1 < len(BANDS) else None,
            showings=int(counts[band]),
            plain_loss=float(1 - rates[band] / rates[0]) if rates[0] else None,
            loss=Loss(each.of_one_arm(draws) + with_all * each.of_all_arms(draws)).interval,
        )
        for band, each in _by_band(paid).items()
    ]


def _with_recovery(found: Findings, draws: Draws, repeats: Rewarded, days: float) -> Findings:
    """Told from just after a showing, in the band that most surely lost most."""
    groups = [repeats, *_by_band(repeats).values()]
    worst = max(groups, key=lambda each: Loss(each.of_one_arm(draws)).least)
    doses, rests = 1.0 + worst.mean(worst.doses), [rest for rest in RESTS if rest <= days]
    rows = wear_regressors(after_rest(doses, np.array(rests)), np.zeros(RAMPS))[:, :RAMPS]
    recovery = {
        rest: Loss(draws.ramps @ row).interval for rest, row in zip(rests, rows, strict=True)
    }
    return replace(found, recovery_days=recovery_days(draws.ramps, doses), recovery=recovery)
