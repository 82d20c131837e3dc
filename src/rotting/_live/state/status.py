"""What a bandit tells of itself."""

from dataclasses import replace
from typing import Any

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

_SURE_OF_WEAR = 0.95


def status(name: str, state: BanditState) -> Status:
    counts = state.ledger.arrays.counts
    accepted, cancelled, timed_out, made, _ = counts.by_arm
    pulls = made - cancelled
    pending = pulls - accepted - timed_out
    try:
        estimates = {arm: estimate(state, arm) for arm in state.numbers.values()}
    except InputError:  # The policy keeps none.
        estimates = {}
    arms = [
        ArmStatus(
            *(arm_name, state.states[arm], int(pulls[arm]), int(pending[arm])),
            *(float(counts.reward_sum[arm]), estimates.get(arm), _personal_wear(state, arm)),
        )
        for arm_name, arm in state.numbers.items()
    ]
    return Status(
        name=name,
        policy=str(state.origin.policy),
        **vars(replace(state.settings, wait=state.ledger.windows[-1].terms.wait)),
        decisions=int(made.sum()),
        pending=int(pending.sum()),
        timed_out=int(timed_out.sum()),
        cancelled=int(cancelled.sum()),
        held_out=state.held_out,
        ended_early=state.ledger.ended_early,
        too_late=state.too_late,
        skipped=state.skipped,
        opted_out=state.opted_out,
        paces=paces(state.ledger.arrays.pacing),
        arms=tuple(arms),
    )


def estimate(state: BanditState, arm: int) -> Estimate | None:
    learner = state.ledger.arrays.learner
    if (belief := learner.policy._estimate(learner.state, learner.tally, arm)) is None:
        return None
    mean, low, high, chance = map(float, belief)
    return Estimate(mean, low, high, chance, wearing=chance >= _SURE_OF_WEAR)


def _personal_wear(state: BanditState, arm: int) -> PersonalWear | None:
    def plain(interval: Any) -> Interval:
        return Interval(*map(float, interval))

    learner = state.ledger.arrays.learner
    if (wear := learner.policy._personal_wear(learner.state, arm)) is None:
        return None
    loss = {showings: plain(interval) for showings, interval in wear.loss.items()}
    recovery = plain(wear.recovery_days) if wear.recovery_days else None
    return PersonalWear(loss, recovery, bool(wear.tiring))


def history(state: BanditState) -> History:
    counts = state.ledger.arrays.counts
    used = ((state.ledger.arrays.decided - 1) >> int(counts.decision_shift[0])) + 1
    decisions = dict.fromkeys(state.numbers, 0 * counts.bin_time[:used])
    latest = dict.fromkeys(state.numbers, 0)
    for name, bins, blocks in zip(state.names, counts.decision_bins, counts.latest, strict=True):
        decisions[name] = decisions[name] + bins[:used]
        latest[name] += int(blocks.clip(0).sum())  # Format 1 did not count them.
    before_reset: dict[str, int] = {}
    for arm, name in enumerate(state.names):
        if arm != state.numbers[name]:
            before_reset[name] = before_reset.get(name, 0) + int(counts.decision_bins[arm].sum())
    learner = state.ledger.arrays.learner
    earning = {
        name: learner.policy._earning(learner.state, arm) for name, arm in state.numbers.items()
    }
    return History(
        counts.bin_time[:used].tolist(),
        {name: bins.astype(int).tolist() for name, bins in decisions.items()},
        {name: _stretches(state, arm) for name, arm in state.numbers.items()},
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
    by_row = state.ledger.arrays.counts.by_arm.sum(1).tolist()
    return {
        "decisions": by_row[MADE],
        "cancellations": by_row[CANCELLED],
        "timed_out": by_row[TIMED_OUT],
        "held_out": state.held_out,
        "skipped": state.skipped,
        "ended_early": state.ledger.ended_early,
    }
