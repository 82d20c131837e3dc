"""Two simple rules, and how far to lean on them where their record is better than the model's."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self

import numpy as np
from scipy.special import rel_entr, softmax

from rotting._curves import Floats
from rotting._planning.model.panel import WEEK, Panel

SPANS = (WEEK, 4 * WEEK)  # The rules repeat the figure of this many last days.
LIFETIME_WEIGHT = 500  # Impressions at the lifetime rate that steady a rule's click rate.
HEAD_START = 16  # The log odds for the model alone against a rule alone, before any record.
MOST_CASES = 100  # A few large cases make most of the error, so more say little more.
_MIXES = np.array(
    [
        (1 - week - month, week, month)
        for week, month in product((0, 0.15, 0.3, 0.5, 0.75, 1), repeat=2)
        if week + month <= 1
    ]
)


def lifetime_rate(panel: Panel) -> Floats:
    return (panel.total(panel.successes) + 0.5) / (panel.shown + 1)


def recent_rates(panel: Panel) -> list[Floats]:
    def rate(days: int) -> Floats:
        rows = panel.day >= panel.days - days
        successes = panel.total(panel.successes * rows) + LIFETIME_WEIGHT * lifetime_rate(panel)
        return successes / (panel.total(panel.impressions * rows) + LIFETIME_WEIGHT)

    return [rate(days) for days in SPANS]


def binomial_deviance(shown: Any, seen: Any, rates: Any) -> Floats:
    expected = np.minimum(rates, 1 - 1e-12)
    return np.asarray(2 * shown * (rel_entr(seen, expected) + rel_entr(1 - seen, 1 - expected)))


def poisson_deviance(seen: Any, expected: Any) -> Floats:
    return np.asarray(2 * (rel_entr(seen, expected) - seen + expected))


@dataclass(frozen=True, eq=False)
class Leaning:
    """The record of each mix of the model and the rules. Forecasts are [model or rule, arm]."""

    deviance: Floats = field(default_factory=lambda: np.zeros(len(_MIXES)))
    cases: int = 0

    @staticmethod
    def mixes(forecasts: Floats) -> Floats:
        return np.asarray(_MIXES @ forecasts)

    def after(self, deviances: Floats) -> Self:
        """With one more week's deviances, [mix, case]."""
        return type(self)(self.deviance + deviances.sum(axis=1), self.cases + deviances.shape[1])

    @property
    def weights(self) -> Floats:
        # Errors may be of any size, so only their ratios count. Chance alone makes 1 for each case.
        misfit = min(self.cases, MOST_CASES) / 2 * np.log(self.deviance + self.cases + 1)
        return np.asarray(softmax(-HEAD_START * (1 - _MIXES[:, 0]) - misfit) @ _MIXES)
