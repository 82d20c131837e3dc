"""A change of a bandit's policy, and warnings that one is due."""

from rotting._errors import quoted
from rotting._live.locked import LockedBandit
from rotting._live.log.events import PolicyChanged
from rotting._live.warning import warn_caller
from rotting.policies._catalogue import DEFAULT_FOR_VISITS, as_policy, policy_to_record
from rotting.policies._policy import Policy


def change_policy(bandit: LockedBandit, policy: Policy) -> None:
    state = bandit.state
    if state.origin.runs(policy) and not state.origin.is_default:
        return
    now = bandit.now()
    bandit.record(PolicyChanged(now, policy_to_record(policy), str(policy)))
    bandit.needs_snapshot = True
    records, state.rebuilt_doses, doses = state.rebuilt_doses, {}, state.ledger.arrays.doses
    bandit.people.load(records)
    for hashed, record in records.items():
        if not (person := bandit.people.get(hashed, state.recovered_by)).record:
            doses.load(record)
            person.record, recovered = doses.dump()
            person.until = max(person.until, recovered)
            bandit.people.put(hashed, person, state.recovered_by)


def use_visits(bandit: LockedBandit) -> None:
    """Due when a person, a context or features are given, so that the default policy uses them."""
    if bandit.state.origin.is_default:
        change_policy(bandit, as_policy(DEFAULT_FOR_VISITS))


def warn_that_visits_are_not_learned(bandit: LockedBandit) -> None:
    _warn_once(
        bandit,
        "visits",
        "person or context: they serve only caps, the holdout and the log. To learn how each "
        "person tires and recovers",
    )


def warn_if_features_are_not_learned(bandit: LockedBandit) -> None:
    if not bandit.state.origin.policy._reads_features:
        _warn_once(bandit, "features", "the arms' features, though they are kept. To use them")


def _warn_once(bandit: LockedBandit, topic: str, text: str) -> None:
    if not bandit.is_first_notice(topic):
        return
    warn_caller(
        f"The bandit {quoted(bandit.name)} runs {bandit.state.origin.policy.name}, which does not "
        f"learn from {text}, call change_policy('fatigue')."
    )
