"""What the policy expects of each arm for one visit, without a decision."""

from rotting._live.calls.choosing import open_arms
from rotting._live.calls.requests import Request
from rotting._live.locked import LockedBandit


def scores(bandit: LockedBandit, request: Request) -> dict[str, float]:
    """It changes nothing but the arms that the request describes."""
    request.identify(bandit)
    request.stock(bandit)
    state, now = bandit.state, max(bandit.clock(), bandit.state.timeline.latest)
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
