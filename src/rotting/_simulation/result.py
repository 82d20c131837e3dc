"""What a simulation found."""

import csv
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rotting._curves import Floats, Ints
from rotting._errors import InputError, check_number, quoted, unknown
from rotting._simulation.environment import Environment

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes


def _margin(deviation: Floats, runs: int, level: float) -> Floats:
    """Half the width of Student's interval for a mean. NaN for a single run."""
    from scipy.special import stdtrit

    check_number("level", level, above=0, below=1)
    return np.asarray(stdtrit(runs - 1, (1 + level) / 2) * deviation / math.sqrt(runs))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SimulationResult:
    """Each dict is keyed by the policy's string as it was given.

    A built-in policy object goes by `str(policy)`, and any other by its `name` or its class's.

    >>> import rotting
    >>> result = rotting.simulate("paper-np", ["oracle", "round-robin"], runs=5)
    >>> result.wins("oracle", "round-robin")
    5
    """

    scenario: Environment
    runs: int
    seed: int
    delay: int
    zero_delay: int
    regret: dict[str, Floats]  # The final regret of each run.
    pulls: dict[str, Ints]  # [run, arm]
    rounds: Ints  # At most 200 rounds,
    regret_over_time: dict[str, Floats]  # and the mean regret at each.
    _deviation_over_time: dict[str, Floats]
    _first_pulls: dict[str, Ints]  # [point, arm] in run 0.
    _gain: Floats  # In each run of an audience: what the oracle earns over an even split.

    def share_of_gain(self, policy: str) -> float:
        """In an audience: 0 for an even random split, and 1 for the best true mean at each visit.

        A policy that spares people for their later visits can pass 1. NaN with nothing to gain.
        """
        if not self._is_of_an_audience:
            raise InputError(f"{quoted(self.scenario.name)} is not an audience. Use its regret.")
        gain = self._gain.sum()
        return float(1 - self.regret[self._known(policy)].sum() / gain) if gain > 0 else math.nan

    @property
    def _is_of_an_audience(self) -> bool:
        return not np.isnan(self._gain).any()

    def _shares_by_run(self, policy: str) -> Floats:
        """Of the runs that had something to gain."""
        return 1 - self.regret[policy][self._gain > 0] / self._gain[self._gain > 0]

    def interval(self, policy: str, *, level: float = 0.95) -> tuple[float, float]:
        """A confidence interval for the mean final regret."""
        low, high = self.band(policy, level=level)
        return float(low[-1]), float(high[-1])

    def band(self, policy: str, *, level: float = 0.95) -> tuple[Floats, Floats]:
        """A confidence interval for the mean regret at each of `rounds`."""
        margin = _margin(self._deviation_over_time[self._known(policy)], self.runs, level)
        return self.regret_over_time[policy] - margin, self.regret_over_time[policy] + margin

    def wins(self, policy: str, other: str) -> int:
        """The runs in which `policy` had less regret than `other`."""
        return int((self._differences(policy, other) < 0).sum())

    def p_value(self, policy: str, other: str) -> float:
        """Of the two-sided paired t-test on final regret. NaN for a single run."""
        from scipy.special import stdtr

        differences = self._differences(policy, other)
        if self.runs < 2:
            return math.nan
        error = differences.std(ddof=1) / math.sqrt(self.runs)
        if error == 0:
            return 0.0 if differences.any() else 1.0
        return float(2 * stdtr(self.runs - 1, -abs(differences.mean()) / error))

    def to_frame(self) -> "pl.DataFrame":
        """A row for each policy and run: policy, run, regret, and pulls as a list by arm."""
        import polars as pl

        return pl.concat(
            pl.DataFrame(
                {"run": np.arange(self.runs), "regret": regret, "pulls": self.pulls[policy]}
            ).select(pl.lit(policy).alias("policy"), "run", "regret", pl.col("pulls").arr.to_list())
            for policy, regret in self.regret.items()
        )

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write a row for each policy and run: policy, run, regret, and `pulls ARM` for each arm.

        >>> import pathlib, rotting, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "runs.csv")
        ...     rotting.simulate("paper-np", "oracle", runs=1).to_csv(path)
        ...     path.read_text().splitlines()
        ['policy,run,regret,pulls 0,pulls 1', 'oracle,0,0.0,22500,7500']
        """
        header = ["policy", "run", "regret", *(f"pulls {arm}" for arm in self.scenario.arm_names)]
        try:
            with Path(path).open("w", newline="", encoding="utf-8") as file:
                writer = csv.writer(file)
                writer.writerow(header)
                for policy, regret in self.regret.items():
                    # A spreadsheet would run a label that starts like a formula.
                    label = f"'{policy}" if policy.startswith(tuple("=+-@\t\r")) else policy
                    for run, pulls in enumerate(self.pulls[policy]):
                        writer.writerow([label, run, float(regret[run]), *pulls.tolist()])
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Check the path.") from None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw regret over time, with bands, on these Matplotlib axes or the current ones."""
        from rotting._reports.simulation.comparison import plot_regret

        return plot_regret(self, ax)

    def _repr_html_(self) -> str:
        from rotting._reports.simulation.comparison import notebook_table

        return notebook_table(self)

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {self.regret[name].mean():.4g}" for name in self._ranked())
        return f"<SimulationResult {self.scenario.name!r}, {self.runs} runs, mean regret: {means}>"

    def _ranked(self) -> list[str]:
        return sorted(self.regret, key=lambda policy: float(self.regret[policy].mean()))

    def _differences(self, policy: str, other: str) -> Floats:
        return self.regret[self._known(policy)] - self.regret[self._known(other)]

    def _known(self, policy: str) -> str:
        if policy not in self.regret:
            raise unknown("policy in this result", str(policy), self.regret)
        return policy
