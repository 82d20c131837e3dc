import math
from collections.abc import Sequence
from dataclasses import dataclass

from rotting._curves import CurveLike
from rotting._errors import InputError
from rotting._kernels.means import FOREVER
from rotting.policies._d_cto_sim import DifferencesState, start_differences
from rotting.policies._family import tabulate
from rotting.policies._policy import (
    Policy,
    curves_parameter,
    given,
    number,
    sigma_parameter,
    whole,
)
from rotting.theory import UndecidedError, detection_pulls


@dataclass(frozen=True, kw_only=True)
class DCto(Policy):
    """Explores until each arm's curve is known, then takes an upper bound on curve plus constant.

    The paper's D-CTO_UCB. Each arm gets `explore` pulls, by default as many as make all the curves
    right with probability 1 − `delta`. Regret then grows like ln T (Levine, Crammer and Mannor
    2017, Theorem 4.2). For similar curves that exploring outlasts any real horizon.

    >>> import rotting
    >>> policy = rotting.policies.DCto(delta=0.1)
    >>> result = rotting.simulate("paper-av", policy, runs=2, horizon=1000)
    """

    name = "d-cto"
    delta: float = number(0.05, above=0, below=1)
    explore: int | None = whole(None)
    sigma: float | None = sigma_parameter()
    curves: Sequence[CurveLike] | None = curves_parameter()

    def _exploring_pulls(self, arms: int) -> float:
        try:
            return self.explore or detection_pulls(
                self.curves or (), given(self.sigma), self.delta / arms, differences=True
            )
        except UndecidedError as error:
            raise InputError(
                "d-cto cannot work out how long to explore for curves given as functions. "
                "Set explore to the pulls that each arm should get."
            ) from error

    def _start(self, arms: int, room: int) -> DifferencesState:
        pulls = int(min(self._exploring_pulls(arms), FOREVER))
        family = tabulate(self.curves, room)
        return start_differences(arms, family, given(self.sigma), explore=pulls, last_fit=pulls)

    def _warning(self, arms: int, horizon: int) -> str | None:
        pulls = self._exploring_pulls(arms)
        if pulls * arms < horizon:
            return None
        if pulls == math.inf:
            cost = "without end"
        else:
            cost = f"for {pulls:,} pulls" if pulls < 10**12 else "for over 10¹² pulls"
        return (
            f"d-cto would explore each of {arms} arms {cost}, which outlasts the horizon of "
            f"{horizon:,}: it is a round-robin here. Set explore, or use d-cto-sim."
        )
