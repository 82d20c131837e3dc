from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.means import FOREVER
from rotting._kernels.people.visit import Visit
from rotting._kernels.ranking import Ranking, exploring_index, new_ranking, rank, top
from rotting._kernels.steps import refresh_all
from rotting._kernels.tally import RECEIVED, Tally, pending
from rotting.policies._policy import Policy, given, number, sigma_parameter, switch
from rotting.policies._swa import SwaState, start_swa
from rotting.theory import swa_window

_PHASES = 49  # Enough for 5·10¹⁴ rewards.


class WswaState(NamedTuple):
    windows: Ints  # M for the horizons 1, 2, 4, …
    phase: Ints
    swa: SwaState

    def select(self, tally: Tally, visit: Visit) -> int:
        return self.swa.select(tally, visit)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.swa.update(tally, arm, reward, visit)
        if tally.totals[RECEIVED] + 1 == 2 << self.phase[0]:
            self.phase[0] += 1
            self.swa.window[0] = self.windows[self.phase[0]]
            for each in range(len(tally.pulls)):
                self.swa.position[each] = self.swa.held[each] = 0
                self.swa.total[each] = 0.0
            refresh_all(self.swa, tally)

    def refresh(self, tally: Tally, arm: int) -> None:
        self.swa.refresh(tally, arm)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return self.swa.needs_room(tally, arm)


class KeepingWswaState(NamedTuple):
    windows: Ints
    phase: Ints
    sums: Floats  # [arm, n]: the sum of the arm's first n rewards.
    ranking: Ranking

    def select(self, tally: Tally, visit: Visit) -> int:
        return top(self.ranking, tally)

    def update(self, tally: Tally, arm: int, reward: float, visit: Visit) -> None:
        self.sums[arm, tally.received[arm]] = self.sums[arm, tally.received[arm] - 1] + reward
        if tally.totals[RECEIVED] + 1 == 2 << self.phase[0]:
            self.phase[0] += 1
            refresh_all(self, tally)

    def refresh(self, tally: Tally, arm: int) -> None:
        count, window = tally.received[arm], self.windows[self.phase[0]]
        if count == 0 or count + pending(tally, arm) < window:
            index = exploring_index(tally.pulls[arm])
        else:
            held = min(count, window)
            index = (self.sums[arm, count] - self.sums[arm, count - held]) / held
        rank(self.ranking, tally, arm, index)

    def needs_room(self, tally: Tally, arm: int) -> bool:
        return bool(tally.received[arm] + 1 == self.sums.shape[1])


@lru_cache(maxsize=64)
def _windows(arms: int, sigma: float, alpha: float) -> Ints:
    sizes = [min(swa_window(arms, 2**phase, sigma, alpha), FOREVER) for phase in range(_PHASES)]
    windows = np.array(sizes, np.int64)
    windows.flags.writeable = False
    return windows


@dataclass(frozen=True, kw_only=True)
class Wswa(Policy):
    """Runs `swa` from scratch for 1, 2, 4, … rounds, and so needs no horizon.

    Regret is Õ(K^⅓ T^⅔) (Levine, Crammer and Mannor 2017, Corollary 3.1.1). Every restart
    explores all the arms again, which is costly when some are far worse than the rest. With
    `keep_history` only the window grows when the horizon doubles, as in the experiments of Seznec
    and others (2019). The corollary does not cover that.

    >>> import rotting
    >>> result = rotting.simulate("drop-large", ["wswa:keep_history=true", "wswa"], runs=3)
    >>> result.wins("wswa:keep_history=true", "wswa")
    3
    """

    name = "wswa"
    alpha: float = number(0.2, above=0)
    sigma: float | None = sigma_parameter()
    keep_history: bool = switch()

    def _start(self, arms: int, room: int) -> WswaState | KeepingWswaState:
        windows = _windows(arms, given(self.sigma), self.alpha)
        phase = np.zeros(1, np.int64)
        if self.keep_history:
            return KeepingWswaState(windows, phase, np.zeros((arms, room)), new_ranking(arms))
        return WswaState(windows, phase, start_swa(arms, room, windows[0]))
