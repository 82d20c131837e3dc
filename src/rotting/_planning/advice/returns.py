"""What each ad should bring next week for its money.

Clicks show how an ad is changing. Where the history has results, each ad's results for a click
turn that into what is being bought. Without spend, an impression is the unit of cost.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import gammaln, softmax

from rotting._curves import Floats, Ints
from rotting._planning.model.ads import Ads
from rotting._planning.model.findings import Findings
from rotting._planning.model.kalman import CROWDING
from rotting._planning.model.panel import WEEK, Flags, Panel, divide
from rotting._planning.model.posterior import Posterior

LEAST_RESULTS = 20  # Of one kind, for ads to be judged by them.
RESULTS_HALF_LIFE = 28  # Days.
RESULTS_DRIFT = 0.08  # How far the log of results for a click may have moved unseen.
TOO_MANY_FOR_FREE = 100  # Impressions. The spend on fewer may round to 0.
# The volumes, as multiples of an ad's own, that its past can speak for.
MULTIPLES = np.linspace(0, 3, 61)


@dataclass(frozen=True, eq=False)
class Group:
    """Ads that buy the same thing, and so may be compared."""

    arms: Flags
    unit: str
    by_results: bool
    apart: str | None = None  # The ad set or campaign whose results seem to be of their own kind.


@dataclass(frozen=True, eq=False, kw_only=True)
class Returns:
    groups: list[Group]
    group: Ints  # The rest is for each arm.
    has_spend: bool
    price: Floats  # Of an impression,
    unpriced: Flags  # which is the account's where the arm shows no spend.
    cost: Floats  # Of a week at its present pace.
    per_success: Floats  # Units for each success.
    efficiency: Floats  # Units for each unit of cost, next week at its present pace.
    doubt: Floats  # The standard deviation of the log of next week's units.
    volume_doubt: Floats  # And of their change with the log of its volume.
    table: Floats  # [multiple, arm]: units next week.

    @classmethod
    def of(cls, ads: Ads, posterior: Posterior, findings: Findings) -> Self:
        panel = posterior.panel
        price, unpriced = _price(ads, panel)
        has_spend = bool(price.any())
        price = price if has_spend else np.ones(panel.arms)
        groups = _groups(ads)
        group = np.argmax([each.arms for each in groups], axis=0)

        coming = posterior.over(findings.pace, WEEK)
        rate = coming.rate
        per_success, doubt = np.ones(panel.arms), np.zeros(panel.arms)
        fading = 0.5 ** (np.arange(panel.days)[::-1] / RESULTS_HALF_LIFE)
        # Fitted clicks rather than counted ones, as a result can come without a click.
        successes = panel.total(findings.path.rate * panel.impressions * fading[panel.day])
        for each in groups:
            at = each.arms & (successes > 0)
            if each.by_results and at.any():
                results = ads.total("results", fading[ads.day])
                per_success[at], doubt[at] = _pool(results[at], successes[at], (rate / price)[at])

        volumes = np.outer(MULTIPLES, findings.pace)
        table = volumes * posterior.over(volumes, WEEK).rate * per_success
        return cls(
            groups=groups,
            group=group,
            has_spend=has_spend,
            price=price,
            unpriced=unpriced & has_spend,
            cost=findings.pace * price,
            per_success=per_success,
            efficiency=rate * per_success / price,
            doubt=np.sqrt(doubt**2 + coming.variance),
            volume_doubt=np.sqrt(posterior.covariance[:, CROWDING, CROWDING]),
            table=table,
        )

    def units(self, multiple: Any = 1.0, arms: Ints | None = None) -> Floats:
        """Each ad's, or these ads', units next week, at that multiple of its pace."""
        arms = np.arange(len(self.cost)) if arms is None else arms
        place = np.broadcast_to(multiple / MULTIPLES[1], arms.shape)
        below = np.minimum(place.astype(int), len(MULTIPLES) - 2)
        low, high = self.table[below, arms], self.table[below + 1, arms]
        return np.asarray(low + (place - below) * (high - low))

    @cached_property
    def unit_cost(self) -> Floats:
        """For each ad, what a unit costs in its whole group."""
        cost, units = (np.bincount(self.group, each) for each in (self.cost, self.units()))
        return divide(cost, units)[self.group]


def _price(ads: Ads, panel: Panel) -> tuple[Floats, Flags]:
    """An impression's cost in the ad's last week, and whether it was shown much at no cost."""
    if "spend" not in ads.figures:
        return np.zeros(len(ads.names)), np.zeros(len(ads.names), dtype=bool)
    end = np.minimum(panel.at_last_row(panel.day) + WEEK, panel.whole_days)
    end = np.maximum(end, panel.at_first_row(panel.day) + 1)[ads.arm]
    weights = (ads.day >= end - WEEK) & (ads.day < end)
    spend, shown = ads.total("spend", weights), ads.total("impressions", weights)
    usual = divide(spend.sum(), shown[spend > 0].sum())
    # A few impressions' spend is mostly rounding, so ten at the usual price are added.
    price = np.where(spend > 0, (spend + 10 * usual) / (shown + 10), usual)
    return price, (spend == 0) & (shown >= TOO_MANY_FOR_FREE)


def _groups(ads: Ads) -> list[Group]:
    if "results" not in ads.figures:
        return [Group(np.ones(len(ads.names), dtype=bool), ads.success_name, by_results=False)]
    results = ads.total("results")
    kinds = np.array([kind or "results" for kind in ads.labels["result_kind"]], dtype=object)
    apart = {} if any(ads.labels["result_kind"]) else _of_another_kind(ads, results)
    for kind, holder in apart.items():
        kinds[ads.holder == holder] = kind
    groups = []
    for kind in dict.fromkeys(kinds):
        enough = bool(results[kinds == kind].sum() >= LEAST_RESULTS)
        name = ads.holder_names[apart[kind]] if kind in apart else None
        groups.append(Group(kinds == kind, kind if enough else ads.success_name, enough, name))
    return groups


def _of_another_kind(ads: Ads, results: Floats) -> dict[str, int]:
    """An export may not say what its results are. Where most clicks give one, as with visits or
    views, they are not what is counted where few do, as with leads or sales."""
    results, successes = ads.by_holder(results), ads.by_holder(ads.total("successes"))
    per_success = divide(results + 1, successes, np.inf)
    plentiful = (per_success > 0.5) & (results >= LEAST_RESULTS)
    if (plentiful.any() and (per_success < 0.25).any()) or (per_success[plentiful] > 2).any():
        names = {at: ads.holder_names[at] for at in np.flatnonzero(plentiful).tolist()}
        return {f"results of {name}": at for at, name in names.items() if name}
    return {}


def _pool(results: Floats, successes: Floats, successes_per_cost: Floats) -> tuple[Floats, Floats]:
    """Each ad's results for a success, and the deviation of its log, by a gamma-Poisson model.

    The account shows how much ads differ (`shape`), and whether cheap clicks are worth less
    (`discount`: at 1, an ad's cost per click says nothing about its cost per result).
    """
    grid = np.meshgrid(np.geomspace(1, 50, 9), np.linspace(0, 1, 5))
    shape, discount = (each.reshape(-1, 1) for each in grid)
    worth = successes_per_cost**-discount
    exposure = successes * worth
    usual = (results.sum() + 0.5) / exposure.sum(axis=1, keepdims=True)
    for _ in range(5):  # The ads' mean, in which a large ad counts little more than once.
        weights = 1 / (shape + usual * exposure)
        usual = (weights @ results + 0.1 * weights.min(axis=1)) / (weights * exposure).sum(axis=1)
        usual = usual[:, None]
    expected = usual * exposure
    log_likelihood = (
        gammaln(shape + results)
        - gammaln(shape)
        - shape * np.log1p(expected / shape)
        + results * np.log(expected / (shape + expected))
    )
    chances = softmax(log_likelihood.sum(axis=1) - np.log(shape[:, 0] / 8) ** 2 / 2)
    means = usual * worth * (shape + results) / (shape + expected)
    mean = chances @ means
    relative_variance = chances @ (means**2 * (1 + 1 / (shape + results))) / mean**2 - 1
    return mean, np.sqrt(np.log1p(relative_variance) + RESULTS_DRIFT**2)
