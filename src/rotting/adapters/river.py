"""Our policies as river bandit policies."""

import secrets
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from rotting._curves import LARGEST_MEAN
from rotting._errors import InputError, check_number, check_whole, import_extra
from rotting._kernels.compiling import compiled
from rotting._kernels.draws import keys
from rotting._kernels.people.visit import SEEN_PULLS, Visit
from rotting._kernels.steps import State, count_pull, learn, refresh_all
from rotting._kernels.tally import KEY, Tally
from rotting.policies._catalogue import DEFAULT_POLICY, as_policy, supplied
from rotting.policies._learner import Learner
from rotting.policies._policy import Policy

if TYPE_CHECKING:
    from river.bandit import base as _base
else:
    _base = import_extra("river.bandit.base", extra="river", feature="RiverPolicy")

__all__ = ["RiverPolicy"]


def _select(state: State, tally: Tally, visit: Visit, refresh: bool) -> int:
    if refresh:
        refresh_all(state, tally)
    return state.select(tally, visit)


def _record(state: State, tally: Tally, visit: Visit, arm: int, reward: float) -> bool:
    visit.seen[SEEN_PULLS] = tally.pulls[arm]
    count_pull(tally, arm)
    learn(state, tally, arm, reward, visit)
    return state.needs_room(tally, arm)


class RiverPolicy(_base.Policy):
    """Any policy that runs live, for `river.bandit.evaluate` and `evaluate_offline`.

    river may drop a pull without saying so. Therefore `pull` records nothing, and `update`
    records both the pull and its reward. An arm joins when it is first named.

    >>> from rotting.adapters.river import RiverPolicy
    >>> policy = RiverPolicy("round-robin")
    >>> policy.update(policy.pull(["banner", "video"]), 1.0)
    >>> policy.pull(["banner", "video"])
    'video'
    """

    def __init__(self, policy: str | Policy = DEFAULT_POLICY, seed: int | None = None) -> None:
        super().__init__()
        self.policy = policy
        self.seed = seed
        entropy = secrets.randbits(64) if seed is None else check_whole("seed", seed)
        # Started with one arm now, so that a policy that cannot run is refused now.
        self._learner = Learner(supplied(as_policy(policy)), 1, int(keys(entropy, 0, 1)[0]))
        self._positions: dict[Hashable, int] = {}
        self._is_fresh = False

    def _pull(self, arm_ids: Iterable[Any]) -> Any:
        offered = list(arm_ids)
        if not offered:
            raise InputError("There is no arm to pull. Offer at least one.")
        positions = self._join(offered)
        tally = self._learner.tally
        tally.eligible[:] = 0
        tally.eligible[positions] = 1
        if self._learner.policy._randomised:
            tally.totals[KEY] += 1  # Or it would draw the same until the next update.
        return offered[positions.index(self._choice())]

    def update(self, arm_id: Any, reward: float) -> None:
        reward = check_number("reward", float(reward), at_least=-LARGEST_MEAN, at_most=LARGEST_MEAN)
        (arm,) = self._join([arm_id])
        if not self._is_fresh:
            self._choice()
        state = self._learner.state
        if compiled(_record, type(state))(
            state, self._learner.tally, self._learner.visit, arm, reward
        ):
            self._learner.make_room()
            self._is_fresh = False
        super().update(arm_id, reward)  # type: ignore[no-untyped-call]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _is_fresh=False)

    def _choice(self) -> int:
        state = self._learner.state
        arm = compiled(_select, type(state))(
            state, self._learner.tally, self._learner.visit, not self._is_fresh
        )
        self._is_fresh = True
        return arm

    def _join(self, arm_ids: list[Any]) -> list[int]:
        known = len(self._positions)
        positions = [self._positions.setdefault(arm, len(self._positions)) for arm in arm_ids]
        if len(self._positions) > known:
            if known:
                self._learner.add_arms(len(self._positions) - known)
            else:
                key = int(self._learner.tally.totals[KEY])
                self._learner = Learner(self._learner.policy, len(self._positions), key)
            self._is_fresh = False
        return positions
