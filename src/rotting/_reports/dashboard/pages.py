"""The list of bandits, and each bandit's page."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rotting._reports.dashboard.plots import arm_colour, reward_plots, share_plot
from rotting._reports.dashboard.summary import Facts, Standing, Summary, pulls_for_a_mean, summarise
from rotting._reports.figures import NONE, figure, total
from rotting._reports.page import COLOURS, render
from rotting._words import counted
from rotting.policies import Fatigue, WearUcb
from rotting.policies._catalogue import catalogue

PLOTS_ON_A_PAGE = 12
_ARMS_ON_A_PAGE = 1000
# The share that earns a layer of its own, whatever the arm's past.
_NOTABLE_SHARE = 0.05
_LARGEST_GAIN = 100
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60}


@dataclass(frozen=True, kw_only=True)
class Listing:
    """One page of the bandits whose names match `search`."""

    bandits: Sequence[Facts]
    failures: Sequence[str]
    stored: int
    matching: int
    search: str
    is_near_miss: bool  # No name holds the search, so these are the nearest.
    after: str
    next_after: str | None
    sort: str = ""  # A key of `SORTS`, after a minus sign if descending. Without it, by name.
    is_sortable: bool = True  # False where too many match for all to be read.


def _known_lift(facts: Facts) -> float | None:
    return facts.lift.net_reward.value if facts.lift and not facts.lift.too_early else None


def _first_name(*groups: Sequence[Standing | None]) -> str | None:
    return next((each.arm.name.casefold() for group in groups for each in group if each), None)


SORTS: dict[str, Callable[[Facts, Summary], Any]] = {
    "bandit": lambda facts, _: facts.status.name,
    "winning": lambda _, now: _first_name([now.winner]),
    "wearing": lambda _, now: _first_name(now.wearing, now.probably_wearing, now.tiring),
    "lift": lambda facts, _: _known_lift(facts),
    "decisions": lambda facts, _: facts.status.decisions,
    "arms": lambda facts, _: len(facts.status.arms),
    "policy": lambda facts, _: facts.status.policy,
}


def in_order(bandits: Sequence[Facts], sort: str) -> list[Facts]:
    """Those with no value come last in either direction."""
    keyed = [(SORTS[sort.removeprefix("-")](facts, summarise(facts)), facts) for facts in bandits]
    known = [pair for pair in keyed if pair[0] is not None]
    known.sort(key=lambda pair: pair[0], reverse=sort.startswith("-"))
    return [facts for _, facts in known] + [facts for key, facts in keyed if key is None]


def listing(found: Listing, *, url: str, has_token: bool) -> str:
    token = '-H "Authorization: Bearer $ROTTING_TOKEN" ' if has_token else ""
    target = shlex.quote(f"{url}v1/bandits/home")
    return _page(
        "list",
        found=found,
        bandits=[(facts, summarise(facts)) for facts in found.bandits],
        first_request=f"""curl -X PUT {target} {token}-d '{{"arms": ["a", "b", "c"]}}'""",
    )


def one_bandit(facts: Facts, *, arm: str = "") -> str:
    """`arm` gets a plot, whether or not it is among the most notable."""
    summary, policy = summarise(facts), catalogue()[facts.status.policy.partition(":")[0]]
    plotted = _worth_a_plot(summary, arm)
    plots = reward_plots(plotted, facts.history, pulls_for_a_mean(facts.status))
    return _page(
        "bandit",
        facts=facts,
        summary=summary,
        listed=summary.standings[:_ARMS_ON_A_PAGE],
        learns_fatigue=policy is Fatigue,
        keeps_estimates=policy in (Fatigue, WearUcb),
        learns_early=policy._learns_early,
        shares=share_plot(facts.history, _worth_a_layer(summary)),
        plots={each.place: (each, plot) for each, plot in zip(plotted, plots, strict=True)},
    )


def failure(message: str) -> str:
    return _page("failure", message=message)


def _worth_a_plot(summary: Summary, asked_for: str) -> list[Standing]:
    def rank(each: Standing) -> tuple[bool, ...]:
        return (
            each.arm.name != asked_for,
            each is not summary.winner,
            each.share < _NOTABLE_SHARE,
            not each.is_wearing,
            not each.is_probably_wearing,
        )

    return sorted(summary.standings, key=rank)[:PLOTS_ON_A_PAGE]


def _worth_a_layer(summary: Summary) -> list[Standing]:
    """Those with the traffic now, and then those that had it."""

    def rank(each: Standing) -> tuple[float, int]:
        return -each.share if each.share >= _NOTABLE_SHARE else 0, -each.arm.pulls

    chosen = sorted(summary.standings, key=rank)[: len(COLOURS)]
    return sorted(chosen, key=lambda each: each.place)


def _duration(seconds: float) -> str:
    for unit, length in _UNITS.items():
        if seconds % length == 0:
            return counted(seconds / length, unit)
    return "1 second" if seconds == 1 else f"{seconds:,.10g} seconds"


def _days(days: float) -> str:
    return f"{days:.3f}" if days < 0.1 else f"{days:.1f}" if days < 10 else f"{days:.0f}"


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _gain(share: float) -> str:
    """A large gain has no use for tenths, and an interval's end may be infinite."""
    if share > _LARGEST_GAIN:
        return f"over {_LARGEST_GAIN:+,.0%}"
    return f"{share:+.1%}" if abs(share) < 1 else f"{max(share, -_LARGEST_GAIN):+,.0%}"


def _page(name: str, **values: object) -> str:
    return render(
        f"dashboard/{name}.html",
        NONE=NONE,
        arm_colour=arm_colour,
        counted=counted,
        days=_days,
        duration=_duration,
        figure=figure,
        gain=_gain,
        percent=_percent,
        signed=lambda number: "+" * (number >= 0) + figure(number),
        total=total,
        **values,
    )
