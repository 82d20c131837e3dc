"""Forecast each past week from the days before it, beside simple rules, and replay its plan."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from scipy.special import nbdtrik

from rotting._curves import Floats
from rotting._planning.model.ads import Ads
from rotting._planning.model.estimation import estimate
from rotting._planning.model.lag import Lags
from rotting._planning.model.outlook import Outlook
from rotting._planning.model.panel import WEEK, Flags, Panel
from rotting._planning.model.rules import (
    Leaning,
    binomial_deviance,
    lifetime_rate,
    poisson_deviance,
)
from rotting._planning.reading import LEAST_RESULTS
from rotting._planning.record.replay import was_right
from rotting._planning.record.verdict import FIRST_ORIGIN, LEAST_IMPRESSIONS, Evidence, verdict
from rotting._planning.results import Backtest, BacktestCase, Estimate, Replay, ResultsScore, Score

LEAST_ORIGINS = 3
ROWS_FOR_A_PLAN = 500_000

Progress = Callable[[int, int], object]


def all_origins(panel: Panel) -> range:
    return range(FIRST_ORIGIN, panel.days - WEEK + 1, WEEK)


def origins_for_a_plan(panel: Panel) -> range:
    """Each origin is a fit. A large account's latest weeks are plenty to judge the model by."""
    return all_origins(panel)[-max(LEAST_ORIGINS, ROWS_FOR_A_PLAN // len(panel.arm)) :]


@dataclass(eq=False)
class TrackRecord:
    """Grows a week at a time, so that each week leans only on the record of those before it."""

    ads: Ads
    panel: Panel
    lags: Lags
    on_clicks: Leaning = field(default_factory=Leaning)
    on_results: Leaning = field(default_factory=Leaning)
    _cases: list[BacktestCase] = field(default_factory=list)
    _case_arms: list[int] = field(default_factory=list)
    # For each case: the arm, the origin, three deviances and a hit.
    _results: list[Floats] = field(default_factory=lambda: [np.empty((6, 0))])
    _replays: list[tuple[int, bool]] = field(default_factory=list)  # With an arm of the account.

    def outlook(self, origin: int) -> Outlook | None:
        """On the days before `origin`."""
        past = self.panel.before(origin)
        if not past.arm.size:
            return None
        ads = self.ads.before(origin)
        return Outlook(ads, estimate(past), self.lags, self.on_clicks, self.on_results)

    def add_week(self, origin: int) -> None:
        panel, week = self.panel, self.panel.in_week(origin + WEEK)
        shown = panel.total(panel.impressions * week)
        before = panel.total(panel.impressions * (panel.day < origin))
        tested = (before >= LEAST_IMPRESSIONS) & (shown > 0)
        if not tested.any() or not (outlook := self.outlook(origin)):
            return
        ads, rows = self.ads, self.ads.between(origin, origin + WEEK)
        cost = ads.figures["spend" if outlook.has_spend else "impressions"] * rows
        reported = self.lags.reported(ads, if_seen=True)
        for account in ads.accounts:
            if (right := was_right(outlook, account, ads, rows, cost, reported)) is not None:
                self._replays.append((int(account.argmax()), right))
        if (at := tested & ads.has_clicks).any():
            self._score_clicks(outlook, at, shown, panel.total(panel.successes * week))
        # Where results are still to come, less is expected of the money, by model and rules alike.
        cost = np.bincount(ads.arm, cost * reported, panel.arms).astype(float)
        if "results" in ads.figures:
            self._score_results(outlook, tested & (cost > 0), cost, ads.total("results", rows))

    def _score_clicks(self, outlook: Outlook, at: Flags, shown: Floats, successes: Floats) -> None:
        known = outlook.posterior.over(shown, WEEK).estimates(seen_in=shown)
        assumed = outlook.next_week.estimates(seen_in=shown)
        forecasts, lifetime = outlook.rate_forecasts[0], lifetime_rate(outlook.panel)
        self._cases += [
            BacktestCase(
                origin=self.panel.date(outlook.panel.days),
                name=self.ads.names[arm],
                impressions=int(shown[arm]),
                rate=float(successes[arm] / shown[arm]),
                known_volume=known[arm],
                assumed_volume=assumed[arm],
                last_week=float(forecasts[1, arm]),
                lifetime=float(lifetime[arm]),
            )
            for arm in np.flatnonzero(at)
        ]
        self._case_arms += np.flatnonzero(at).tolist()
        seen, mixes = successes[at] / shown[at], Leaning.mixes(forecasts[:, at])
        self.on_clicks = self.on_clicks.after(binomial_deviance(shown[at], seen, mixes))

    def _score_results(self, outlook: Outlook, at: Flags, cost: Floats, results: Floats) -> None:
        so_far = outlook.ads.total("results")
        at = at & np.any(
            [kind.arms & (so_far[kind.arms].sum() >= LEAST_RESULTS) for kind in outlook.kinds], 0
        )
        if not at.any():
            return
        yields, cost, seen = outlook.yields, cost[at], results[at]
        expected = np.array([yields.mean, *outlook.recent_yields()])[:, at] * cost
        low, high = _range_of_counts(expected[0], (yields.variance + yields.noise)[at])
        cases = np.flatnonzero(at), np.full(len(seen), outlook.panel.days)
        self._results.append(
            np.vstack([*cases, poisson_deviance(seen, expected), (low <= seen) & (seen <= high)])
        )
        mixes = Leaning.mixes(yields.forecasts[:, at]) * cost
        self.on_results = self.on_results.after(poisson_deviance(seen, mixes))

    def backtest(self, arms: Flags | None = None, *, for_clicks: bool = False) -> Backtest:
        """The scores are of all ads. The verdict is the worst of the accounts that have `arms`,
        each by its own record: of results where there are any, unless `for_clicks`."""
        ads, everything = self.ads, np.ones(len(self.ads.names), dtype=bool)
        accounts = [each for each in ads.accounts if arms is not None and (each & arms).any()]
        evidence = {}
        for account in accounts or ads.accounts:
            name = (ads.labels[each][account.argmax()] for each in ("ad_platform", "currency"))
            own = self._evidence(account)
            if for_clicks and ads.total("results")[account].any():  # Other advice was replayed.
                own = self._evidence(account, results=False)._replace(replay=None)
            evidence[" in ".join(filter(None, name)) or "the rest"] = own
        of_all = self._evidence(everything)
        leaning = self.on_results if of_all.results and not for_clicks else self.on_clicks
        trust, text = verdict(evidence, leaning.weights)
        cases = tuple(self._cases)
        origins = {self.panel.date(day) for day in np.hstack(self._results)[1]}
        return Backtest(
            verdict=text,
            origins=len(origins | {case.origin for case in cases}),
            known_volume=_score(cases, [case.known_volume for case in cases]),
            assumed_volume=of_all.clicks,
            cases=cases,
            trust=trust,
            results=of_all.results,
            replay=of_all.replay,
        )

    def _evidence(self, arms: Flags, *, results: bool = True) -> Evidence:
        cases = tuple(compress(self._cases, arms[self._case_arms]))
        scores, score = np.hstack(self._results), None
        scores = scores[:, arms[scores[0].astype(int)] & results]
        if count := scores.shape[1]:
            model, last_week, last_28_days, inside = scores[2:].sum(axis=1).tolist()
            score = ResultsScore(
                cases=count,
                model=model,
                last_week=last_week,
                last_28_days=last_28_days,
                coverage=inside / count,
            )
        replays = [right for arm, right in self._replays if arms[arm]]
        return Evidence(
            weeks=len(set(scores[1]) or {case.origin for case in cases}),
            cases=count or len(cases),
            clicks=_score(cases, [case.assumed_volume for case in cases]),
            results=score,
            replay=Replay(weeks=len(replays), weeks_right=sum(replays)) if replays else None,
        )


def _range_of_counts(mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The middle 80% of a negative binomial whose log mean has this variance."""
    size = 1 / np.expm1(variance)
    chance = size / (size + mean + 1e-9)
    low, high = (
        np.where(chance**size > end, 0, nbdtrik(end, size, chance) + 0.5) for end in (0.1, 0.9)
    )
    return low, high


def _score(cases: tuple[BacktestCase, ...], forecasts: list[Estimate]) -> Score | None:
    if not cases:
        return None
    shown, seen = np.array([(case.impressions, case.rate) for case in cases]).T

    def deviance(rates: list[float]) -> float:
        return float(binomial_deviance(shown, seen, rates).sum())

    model = deviance([forecast.value for forecast in forecasts])
    last_week = deviance([case.last_week for case in cases])
    inside = [each.low <= rate <= each.high for each, rate in zip(forecasts, seen, strict=True)]
    return Score(
        model=model,
        last_week=last_week,
        lifetime=deviance([case.lifetime for case in cases]),
        ratio=model / last_week if last_week > 0 else None,
        coverage=float(np.mean(inside)),
    )
