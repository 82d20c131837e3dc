"""What the policy expects of each arm for one visit, without a decision."""

from rotting._live.calls.choosing import open_arms
from rotting._live.calls.requests import Request
from rotting._live.locked import LockedBandit


def scores(bandit: LockedBandit, request: Request) -> dict[str, float]:
    """Like a choice, it adds the arms that are new, and has the policy learn what is due."""
    now, state = bandit.now(), bandit.state
    request.identify(bandit)
    if not state.origin.is_default:  # A policy that keeps no estimates refuses, before any change.
        learner = state.ledger.arrays.learner
        learner.policy._expected(learner.state, learner.visit, [])
    request.stock(bandit)
    if due := state.schedule.due(state.ledger, now):
        bandit.record(due)
    if not (arms := open_arms(state, request)):
        return {}
    arrays = state.ledger.arrays
    if has_doses := bool(request.person and state.reads_visits):
        assert request.person
        arrays.doses.load(bandit.people.get(request.person, state.recovered_by).record)
    state.offer(request.eligible)
    state.forecast(now, request.context, has_doses)
    state.offer()
    learner, names = arrays.learner, state.catalogue.names
    means = learner.policy._expected(learner.state, learner.visit, arms)
    return {
        names[arm]: mean for mean, arm in sorted(zip(means, arms, strict=True), key=_best_first)
    }


def _best_first(scored: tuple[float, int]) -> float:
    return -scored[0]
