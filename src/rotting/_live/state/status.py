"""What a bandit tells of itself."""

import copy
import heapq
from dataclasses import replace
from typing import Any

import numpy as np

from rotting._errors import InputError, quoted
from rotting._live.errors import ConflictError
from rotting._live.results import (
    ArmStatus,
    Estimate,
    History,
    Interval,
    Lift,
    PersonalWear,
    Status,
    Stretch,
)
from rotting._live.state import holdout
from rotting._live.state.counts import CANCELLED, LEARNED, MADE, TIMED_OUT
from rotting._live.state.paces import paces
from rotting._live.state.state import BanditState
from rotting.policies import _policy

_SURE_OF_WEAR = 0.95
# Personal wear takes milliseconds to sum up, so only the most pulled arms have it.
_MOST_WITH_WEAR = 256


def status(name: str, state: BanditState) -> Status:
    counts = state.ledger.arrays.counts
    accepted, cancelled, timed_out, made, _ = counts.by_arm
    pulls = made - cancelled
    pending = pulls - accepted - timed_out
    numbers, learner = state.catalogue.in_order(), state.ledger.arrays.learner
    try:
        estimates = {arm: estimate(state, arm) for arm in numbers.values()}
    except InputError:  # The policy keeps none.
        estimates = {}
    most_pulled = heapq.nlargest(_MOST_WITH_WEAR, numbers.values(), key=pulls.__getitem__)
    wear = {arm: _plain(learner.policy._personal_wear(learner.state, arm)) for arm in most_pulled}
    states: list[Any] = state.catalogue.states
    arms = [
        ArmStatus(
            *(arm_name, states[arm], int(pulls[arm]), int(pending[arm])),
            *(float(counts.reward_sum[arm]), estimates.get(arm), wear.get(arm)),
            features=copy.deepcopy(state.catalogue.features[arm]) or None,
        )
        for arm_name, arm in numbers.items()
    ]
    features = state.catalogue.feature_names()
    by_feature = {
        each: _plain(learner.policy._feature_wear(learner.state, each)) for each in features
    }
    return Status(
        name=name,
        policy=str(state.origin.policy),
        **vars(replace(state.settings, wait=state.ledger.windows[-1].terms.wait)),
        decisions=state.ledger.arrays.decided,
        pending=int(pending.sum()),
        timed_out=int(counts.in_all[TIMED_OUT]),
        cancelled=int(counts.in_all[CANCELLED]),
        held_out=state.held_out,
        ended_early=state.ledger.ended_early,
        too_late=state.too_late,
        skipped=state.skipped,
        opted_out=state.opted_out,
        paces=paces(state.ledger.arrays.pacing),
        arms=tuple(arms),
        tire_of={name: its for name, its in by_feature.items() if its} or None,
    )


def estimate(state: BanditState, arm: int) -> Estimate | None:
    learner = state.ledger.arrays.learner
    if (belief := learner.policy._estimate(learner.state, learner.tally, arm)) is None:
        return None
    mean, low, high, chance = map(float, belief)
    return Estimate(mean, low, high, chance, wearing=chance >= _SURE_OF_WEAR)


def _plain(wear: _policy.PersonalWear | None) -> PersonalWear | None:
    def plain(interval: Any) -> Interval:
        return Interval(*map(float, interval))

    if wear is None:
        return None
    loss = {showings: plain(interval) for showings, interval in wear.loss.items()}
    recovery = plain(wear.recovery_days) if wear.recovery_days else None
    return PersonalWear(loss, recovery, bool(wear.tiring))


def history(state: BanditState) -> History:
    counts, catalogue, learner = (
        state.ledger.arrays.counts,
        state.catalogue,
        state.ledger.arrays.learner,
    )
    used = ((state.ledger.arrays.decided - 1) >> int(counts.decision_shift[0])) + 1
    numbers = catalogue.in_order()
    decisions = dict.fromkeys(numbers, 0 * counts.bin_time[:used])
    latest, before_reset = dict.fromkeys(numbers, 0), dict[str, int]()
    for arm in np.flatnonzero(counts.by_arm[MADE]).tolist():
        if (name := catalogue.names[arm]) in numbers:
            decisions[name] = decisions[name] + counts.decision_bins[arm, :used]
            latest[name] += int(counts.latest[arm].clip(0).sum())  # Format 1 did not count them.
            if arm != numbers[name]:
                before_reset[name] = before_reset.get(name, 0) + int(
                    counts.decision_bins[arm].sum()
                )
    earning = {name: learner.policy._earning(learner.state, arm) for name, arm in numbers.items()}
    return History(
        counts.bin_time[:used].tolist(),
        {name: bins.astype(int).tolist() for name, bins in decisions.items()},
        {name: _stretches(state, arm) for name, arm in numbers.items()},
        latest,
        {name: mean for name, mean in earning.items() if mean is not None},
        before_reset,
    )


def _stretches(state: BanditState, arm: int) -> list[Stretch]:
    counts = state.ledger.arrays.counts
    learned, width = int(counts.by_arm[LEARNED, arm]), 1 << int(counts.reward_shift[arm])
    stretches = []
    for before, total in zip(range(0, learned, width), counts.reward_bins[arm], strict=False):
        last = min(before + width, learned)
        stretches.append(Stretch(before + 1, last, float(total) / (last - before)))
    return stretches


def lift(state: BanditState) -> Lift | None:
    if len(state.ledger.compared):
        return holdout.lift(state.ledger.compared, state.settings.send_cost)
    return holdout.lift(holdout.new_sums(), 0.0) if state.settings.holdout else None


def required_lift(name: str, found: Lift | None) -> Lift:
    if found is None:
        raise ConflictError(
            f"The bandit {quoted(name)} has no holdout to compare with. Open it with holdout=0.05, "
            "and give each choice its person."
        )
    return found


def totals(state: BanditState) -> dict[str, int]:
    """For the service's metrics."""
    by_row = state.ledger.arrays.counts.in_all.tolist()
    return {
        "decisions": state.ledger.arrays.decided,
        "cancellations": by_row[CANCELLED],
        "timed_out": by_row[TIMED_OUT],
        "held_out": state.held_out,
        "skipped": state.skipped,
        "ended_early": state.ledger.ended_early,
    }
