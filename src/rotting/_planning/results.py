"""What planning returns: plain frozen values, ready to print, draw or turn into JSON.

Rates are successes for each impression. Every interval is an 80% interval. Sentences are
plain text, and may hold the names that users gave their ads.
"""

from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Advice = Literal["keep", "pause", "replace", "too_early", "not_running"]
Goal = Literal["clicks", "results", "revenue"]
Trust = Literal["rely", "use_with_care", "too_early"]
Level = Literal["ad", "ad_set", "campaign"]
BudgetForm = Literal["daily", "lifetime", "shared", "ad_sets"]
Cause = Literal["price", "click_rate", "conversion_rate", "order_value", "mix", "late_results"]
Standing = Literal["winner", "loser", "average", "too_early"]


@dataclass(frozen=True)
class Estimate:
    """An expected value and its 80% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class ArmPlan:
    """One ad: what it did, what to do with it, and why. An estimate is None when data is short."""

    id: str
    name: str
    campaign: str | None
    ad_set: str | None
    advice: Advice
    reason: str
    declining: bool
    """Its rate has fallen, whatever the cause."""
    wearing: bool
    """There is evidence that its own impressions are the cause."""
    replace_by: date | None
    impressions: int
    """This and the next three are totals over the whole history."""
    successes: float | None
    spend: float | None
    results: float | None
    result_kind: str | None
    rate_fresh: Estimate | None
    """Its rate on its first day in the history."""
    rate_now: Estimate | None
    rate_next: Estimate | None
    """Its rate over the coming week, at last week's volume."""
    cost_per_result: Estimate | None
    """What one `unit` should cost next week. None without spend."""
    unit: str
    """What the ad is judged by, in the plural: "clicks", "results" or the kind of result."""
    last_week_share: float
    share: float
    """Its part of all impressions in the best split, for those who can split them freely."""
    planned_impressions: int
    planned_spend: float | None
    """The same as `next_week_spend`."""
    level: Level = "ad"
    platform: str | None = None
    """Only where several are planned together."""
    revenue: float | None = None
    """Over the whole history."""
    roas: Estimate | None = None
    """The revenue that each unit of spend should bring next week."""
    last_week_spend: float | None = None
    next_week_spend: float | None = None
    """If the advice is taken."""
    budget_change: float | None = None
    """By how much the actions change the spend of its ad set or campaign: -0.2 is a fifth less."""
    currency: str | None = None
    creative: str | None = None
    """Its name without its ad set's, or the mark of a copy."""
    misses_target: bool = False
    untracked: bool = False
    """A tracking alert covers it, so it is kept without being judged."""


@dataclass(frozen=True, kw_only=True)
class Action:
    """One change that an ad platform allows."""

    kind: Literal["pause", "replace", "budget"]
    level: Level
    target: str
    """The name of the ad, ad set or campaign."""
    arm_ids: tuple[str, ...]
    """The running ads that it touches."""
    text: str
    """The instruction, as one sentence that names the target."""
    reason: str
    by: date | None = None
    daily_budget_now: float | None = None
    """The export's budget, or else last week's mean daily spend."""
    daily_budget: float | None = None
    daily_spend_now: float | None = None
    """Last week's mean."""
    budget_form: BudgetForm | None = None
    """With "ad_sets", the sum over a campaign's ad sets, where the export has no row for each."""
    parts: tuple["Action", ...] = ()
    """The single pauses, where one action lists several."""


@dataclass(frozen=True, kw_only=True)
class Gain:
    """What the actions should add to the coming week, for one kind of result."""

    unit: str
    baseline: float
    """The number expected with no change."""
    extra: Estimate
    text: str


@dataclass(frozen=True, kw_only=True)
class Score:
    """Summed binomial deviance of the model and of two simple rules. Lower is better."""

    model: float
    last_week: float
    lifetime: float
    ratio: float | None
    """The model's deviance over the last-week rule's. None if that is zero."""
    coverage: float
    """The share of outcomes inside their 80% interval."""


@dataclass(frozen=True, kw_only=True)
class ResultsScore:
    """Summed Poisson deviance of the forecasts of results for the money, and of two rules."""

    cases: int
    model: float
    last_week: float
    last_28_days: float
    coverage: float


@dataclass(frozen=True, kw_only=True)
class Replay:
    """Past weeks in which the plan would have paused, cut or raised something that then ran."""

    weeks: int
    weeks_right: int
    """In how many of them what it favoured then brought more for the money than what it did not."""


@dataclass(frozen=True, kw_only=True)
class BacktestCase:
    """One ad's week, forecast from the days before `origin`. Intervals are for the rate seen."""

    origin: date
    name: str
    impressions: int
    rate: float
    known_volume: Estimate
    assumed_volume: Estimate
    last_week: float
    lifetime: float


@dataclass(frozen=True, kw_only=True)
class Backtest:
    """How the model did on the account's own past. Scores are None when there are no cases.

    `Model.backtest` makes one. `verdict` says in words what `trust` is: "rely", "use_with_care"
    or "too_early". The scores of click rates are `known_volume` and `assumed_volume`.

    >>> import polars as pl, rotting
    >>> day = {"day": "2026-03-02", "arm": "Sale", "impressions": 900, "successes": 20}
    >>> rotting.fit(pl.DataFrame(day)).backtest().trust
    'too_early'
    """

    verdict: str
    origins: int
    known_volume: Score | None
    """The model is told how many impressions each ad then got."""
    assumed_volume: Score | None
    """It does not know them. This is the score to show a marketer."""
    cases: tuple[BacktestCase, ...] = field(repr=False)
    trust: Trust = "too_early"
    results: ResultsScore | None = None
    replay: Replay | None = None

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw forecasts against outcomes, on these Matplotlib axes or the current ones."""
        from rotting._reports.planning.plots import plot_backtest

        return plot_backtest(self, ax)

    def _repr_html_(self) -> str:
        from rotting._reports.planning.backtest import notebook_table

        return notebook_table(self)


@dataclass(frozen=True)
class Band:
    """A rate and its 80% band against an ad's impressions so far."""

    impressions: tuple[float, ...]
    rate: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class ArmChart:
    """An ad's days, the fit through them and the forecast beyond them."""

    name: str
    days: tuple[date, ...]
    """The days with impressions. The next two fields and `fitted` have one item for each."""
    daily_impressions: tuple[float, ...]
    daily_rate: tuple[float, ...]
    fitted: Band
    forecast: Band | None
    """The next two weeks at last week's volume. None if the ad is not running."""


@dataclass(frozen=True, kw_only=True)
class WeekFigures:
    """What some ads did in seven days. A figure that the export cannot give is None."""

    first_day: date
    last_day: date
    impressions: int
    successes: int | None
    spend: float | None
    results: float | None
    cost_per_result: float | None
    revenue: float | None
    roas: float | None
    frequency: float | None
    """How often one person saw one ad in one day. People do not add up over days or ads."""


@dataclass(frozen=True, kw_only=True)
class WeekOnWeek:
    """The last two weeks of the ads that buy one kind of result on one platform."""

    unit: str
    platform: str | None
    last_week: WeekFigures
    week_before: WeekFigures | None
    still_to_come: float
    """The share of last week's results that seems yet to be reported. 0 if no lag is seen."""
    attribution: str | None = None
    """Only where the same results are counted in several ways."""
    currency: str | None = None


@dataclass(frozen=True, kw_only=True)
class NewAds:
    """How many new ads to have ready in the week from `first_day`, and for which ads' places."""

    first_day: date
    count: int
    replacing: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class FollowUp:
    """One piece of last week's advice, and what the export shows of it."""

    advice: str
    followed: bool
    text: str


@dataclass(frozen=True, kw_only=True)
class ShiftWeek:
    """A week's cost per result or ROAS, and the parts of its difference from the week before the
    move. The parts add up to that difference."""

    first_day: date
    value: float
    parts: dict[Cause, float]


@dataclass(frozen=True, kw_only=True)
class Shift:
    """A move of the cost per result, or of ROAS, that is beyond noise."""

    measure: Literal["cost", "roas"]
    unit: str
    platform: str | None
    currency: str | None
    since: date
    """The first day of the week that `before` is for."""
    before: float
    now: float
    parts: dict[Cause, float]
    """They add up to `now` less `before`."""
    cause: Cause
    """The largest part."""
    wear: float | None
    """How much of the click rate's part is wear. None unless that rate fell."""
    ads: tuple[str, ...]
    """The few behind most of the move. None are named if all ads share it."""
    headline: str
    text: str
    weeks: tuple[ShiftWeek, ...]


@dataclass(frozen=True, kw_only=True)
class Creative:
    """The ads of one name, or with one tag in their names, over the last four weeks."""

    name: str
    unit: str
    platform: str | None
    currency: str | None
    arm_ids: tuple[str, ...]
    is_new: bool
    spend: float | None
    results: float
    """Of its `unit`."""
    cost_per_result: float | None
    roas: float | None
    lead: Estimate | None
    """What it brought for the money, over what the other ads of its ad sets did: 1 is as much."""
    verdict: Standing
    spend_needed: float | None
    """For a verdict, where it is too early. Impressions if the export has no spend."""
    text: str


@dataclass(frozen=True, kw_only=True)
class Review:
    """Last week beside the one before, and the new ads to prepare."""

    weeks: tuple[WeekOnWeek, ...]
    changes: tuple[str, ...]
    """What differs from the plan of a week ago, and why."""
    new_ads: tuple[NewAds, ...]
    """For each of the next four weeks."""
    new_ads_text: str
    follow_ups: tuple[FollowUp, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to change for the week after `last_day`. `Model.plan` makes one.

    >>> import polars as pl, rotting
    >>> day = {"day": "2026-03-02", "arm": "Sale", "impressions": 900, "successes": 20}
    >>> plan = rotting.fit(pl.DataFrame(day)).plan()
    >>> plan.judged_by, plan.actions, plan.arms[0].advice
    ('clicks', (), 'too_early')
    """

    goal: str
    """The first line: what the plan tries to get more of, and for what."""
    summary: str
    """What happened, then the state of the account. It says so if there is nothing to change."""
    last_day: date
    last_day_partial: bool
    level: Level
    currency: str | None
    """None if it is not known, or if there are several."""
    impressions: int
    """Planned for the week, over all ads."""
    budget: float | None
    """The same as `next_week_spend`."""
    actions: tuple[Action, ...]
    """The most valuable first. At most five for each currency, unless a budget takes more cuts."""
    gains: tuple[Gain, ...]
    """One for each kind of result that the actions change."""
    arms: tuple[ArmPlan, ...]
    """Running ads first, the largest first."""
    warnings: tuple[str, ...]
    backtest: Backtest
    """For a large account, of the latest weeks only."""
    charts: dict[str, ArmChart] = field(repr=False)
    """By the ad's name, for each ad that had impressions."""
    judged_by: Goal = "clicks"
    """The goal in force. Kinds of result with too little data go by a lesser one."""
    target_cost: float | None = None
    target_roas: float | None = None
    campaigns: tuple[str, ...] | None = None
    """None for the whole account."""
    review: Review | None = None
    next_week_spend: float | None = None
    """If the actions are taken. None without spend, or with several currencies."""
    shifts: tuple[Shift, ...] = ()
    creatives: tuple[Creative, ...] = ()
    """Those that are running, the largest first."""
    tags: tuple[Creative, ...] = ()

    def plot(self, ax: "Axes | None" = None, *, name: str | None = None) -> "Axes":
        """Draw the largest ads' rates, or the named ad's, on these axes or the current ones."""
        from rotting._reports.planning.plots import plot_plan

        return plot_plan(self, ax, name)

    def _repr_html_(self) -> str:
        from rotting._reports.planning.plan import notebook_table

        return notebook_table(self)
