"""A scenario's bounds as tables, plots and JSON."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rotting._noise import Gaussian
from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, figure, with_95
from rotting._reports.page import colour
from rotting._reports.simulation.comparison import introduction, mean_text, scenario_record
from rotting._reports.simulation.plots import log_ticks
from rotting._studies.theorems.bounds import Bounds, Status
from rotting._studies.theorems.bounds.family import Detection, FamilyFacts
from rotting._studies.theorems.bounds.theorems import Theorem
from rotting._words import counted
from rotting.policies import DCto
from rotting.theory._numbers import count_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATUS_TEXT: dict[Status, str] = {
    "informative": "informative",
    "weak": "weak",
    "vacuous": "vacuous",
    "horizon_too_short": "horizon below T*",
    "does_not_apply": "does not apply",
    "undecided": "undecided",
}
# A bound this many times the worst possible regret would flatten the rest of its plot.
_OFF_THE_SCALE = 10**4
# Most readers of JSON take a longer number for infinity.
_LARGEST_IN_JSON = 10**308


def title(result: Bounds) -> str:
    return f"Bounds on {result.problem.scenario.name}"


def blocks(result: Bounds) -> list[Block]:
    return [
        *introduction(result.results[-1]),
        TextTable(
            ["Policy", "Guarantee", "Here", "Bound", "Mean regret"],
            [_summary(result, theorem) for theorem in result.theorems],
            text_columns=3,
        ),
        Paragraph(" ".join(_legend(result))),
        *(block for theorem in result.theorems for block in _theorem(result, theorem)),
        *_windows(result),
        *(_family(result.family) if result.family else ()),
    ]


def _count(number: float | None) -> str:
    return "undecided" if number is None else count_text(number)


def _bound(number: float) -> str:
    if number == math.inf:
        return NONE
    return figure(number) if number < 1000 else count_text(number)


def _summary(result: Bounds, theorem: Theorem) -> list[str]:
    return [
        theorem.name,
        theorem.source,
        _STATUS_TEXT[result.status(theorem)],
        _bound(theorem.bounds[-1]) if theorem.bounds else NONE,
        mean_text(result.results[-1], theorem.name) if theorem.policy else NONE,
    ]


def _legend(result: Bounds) -> Iterator[str]:
    problem = result.problem
    yield "The bounds are on expected regret (Levine, Crammer and Mannor 2017)."
    yield f"The worst possible play loses {figure(problem.worst_regret[-1])} here,"
    yield "so a bound that large is vacuous."
    if result.results[-1].runs > 1:
        yield "± gives a 95% interval."
    if len(problem.draws) > 1:
        yield "Each run draws its own arms, and a bound is the mean of the runs' bounds."
    if not isinstance(problem.scenario.noise, Gaussian):
        yield "For 0/1 rewards the theorems need σ = 0.5, so the policies are given that."


def _theorem(result: Bounds, theorem: Theorem) -> Iterator[Block]:
    yield Heading(f"{theorem.name}: {theorem.source}")
    yield Paragraph(" ".join(_conclusion(result, theorem)))
    yield TextTable(
        ["Assumption", "Here", "Why"],
        [[name, verdict.status, verdict.reason] for name, verdict in theorem.assumptions.items()],
        text_columns=3,
    )
    if theorem.bounds and len(result.results) > 1:
        yield Plot(
            partial(_draw, result, theorem),
            f"The bound and the mean regret of {theorem.name}"
            f"{with_95('bands', result.results[-1].runs)}. Each horizon is simulated on its own.",
            height=3,
        )


def _conclusion(result: Bounds, theorem: Theorem) -> Iterator[str]:
    problem, status = result.problem, result.status(theorem)
    horizon, worst = problem.scenario.horizon, figure(problem.worst_regret[-1])
    if status == "does_not_apply":
        yield "The guarantee does not apply, because an assumption fails."
    elif status == "undecided":
        yield "Whether there is a guarantee is undecided."
    elif status == "horizon_too_short":
        yield f"The horizon, {horizon:,}, is below the bound on T*, {_count(theorem.applies_from)},"
        yield "so the theorem promises nothing yet."
    else:
        if theorem.applies_from is not None:
            yield f"T* is at most {_count(theorem.applies_from)}, so regret is 0 with probability"
            yield f"at least 1 − 1/{horizon:,}."
        if theorem.name == DCto.name:
            yield f"All curves are detected rightly with probability at least {1 - DCto.delta:.0%},"
            yield "and the bound takes that as given."
        yield f"Expected regret is at most {_bound(theorem.bounds[-1])}."
        if status == "vacuous":
            yield f"That is vacuous: no policy can lose more than {worst}."
        elif status == "weak":
            blind = figure(result.round_robin_regret)
            yield f"That is weak: even round-robin loses only {blind}."
    if theorem.name == DCto.name and result.family:
        pulls = result.family.by_differences.bound
        if pulls is not None and pulls * problem.arms >= horizon:
            cost = "never ends" if pulls == math.inf else f"takes {_count(pulls)} pulls of each arm"
            yield f"Exploring {cost}, so d-cto is a round-robin here."


def _windows(result: Bounds) -> Iterator[Block]:
    choices = {"The default, as measured": result.default_window, "Least bound": result.best_window}
    yield Heading("The window of swa")
    yield TextTable(
        ["Choice of α", "α", "Window M", "Radius q", "Bound"],
        [
            [name, figure(row.alpha), _count(row.window), figure(row.radius), _bound(row.bound)]
            for name, row in choices.items()
            if row
        ],
    )
    yield Paragraph(
        f"The bounds use μmax = {figure(result.problem.max_mean[-1])}. The α with the least bound "
        "need not have the least regret: rotting tune measures that."
    )


def _family(facts: FamilyFacts) -> Iterator[Block]:
    def detection(name: str, found: Detection) -> list[str]:
        if (estimate := found.estimate) is None:
            return [name, _count(found.bound), "undecided"]
        seen = dict.fromkeys(map(_count, (estimate.low, estimate.high)))
        return [name, _count(found.bound), " to ".join(seen)]

    yield Heading(f"The family of {counted(len(facts.curves), 'curve')}")
    yield TextTable(
        ["Pulls needed", "Proved enough", "Estimated"],
        [
            detection("m*, by sums", facts.by_sums),
            detection("m*diff, by differences", facts.by_differences),
            ["W(T), to be sure of a curve", _count(facts.saturation_pulls), ""],
            ["bal(W(T)), to level an arm", _count(facts.balance), ""],
            ["T*, for zero regret", _count(facts.cto_horizon), ""],
        ],
    )
    yield Paragraph(
        f"After m* pulls, or m*diff, an arm's curve is misdetected with probability at most "
        f"{facts.error:.3g}. The estimates are 95% intervals, by Monte Carlo with Gaussian noise. "
        "T* is for any arms of this family that have no constants."
    )
    yield from map(Paragraph, facts.undecided)


def _draw(result: Bounds, theorem: Theorem, ax: "Axes") -> None:
    horizons, worst = result.problem.horizons, result.problem.worst_regret
    regret = np.array([each.regret[theorem.name].mean() for each in result.results])
    low, high = np.array([each.interval(theorem.name) for each in result.results]).T
    ceiling = _OFF_THE_SCALE * max(worst[-1], 1)
    shown = [bound if bound < ceiling else math.nan for bound in theorem.bounds]
    label = "Bound"
    if theorem.bounds[-1] == math.inf:
        label = f"Bound: none before\nT* ≤ {_count(theorem.applies_from)}"
    elif math.isnan(shown[-1]):
        label = f"Bound: off the scale,\nat {_bound(theorem.bounds[-1])}"
    ax.plot(horizons, shown, "s-", color=colour(1), markersize=4, label=label)
    ax.plot(horizons, worst, "--", color=colour(6), linewidth=1, label="Worst possible play")
    ax.plot(horizons, regret, "o-", color=colour(0), markersize=4, label="Measured", clip_on=False)
    positive = [value for value in (*shown, *worst, *regret) if value > 0] or [1]
    bottom, top = min(positive) / 2, max(positive) * 2
    if regret.min() > 0:
        ax.set(yscale="log", ylim=(bottom, top))
        log_ticks(ax.yaxis)
    else:
        # A regret of 0 has no place on a logarithmic axis.
        ax.set_yscale("symlog", linthresh=10 ** math.floor(math.log10(2 * bottom)), linscale=0.5)
        ax.set_ylim(0, top)
        ax.yaxis.set_major_formatter("{x:,.10g}")
    ax.fill_between(horizons, low, high, color=colour(0), alpha=0.18, linewidth=0)
    ax.set(xscale="log", xlabel="Horizon (log scale)", ylabel="Regret (log scale)")
    ax.set_xticks(horizons, [f"{horizon:,}" for horizon in horizons])
    ax.minorticks_off()
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")


def record(result: Bounds) -> dict[str, Any]:
    problem, last = result.problem, result.results[-1]
    values = {
        "runs": last.runs,
        "seed": last.seed,
        "sigma": problem.sigma,
        "max_mean": problem.max_mean[-1],
        "worst_regret": problem.worst_regret[-1],
        "round_robin_regret": result.round_robin_regret,
        "policies": [_theorem_record(result, theorem) for theorem in result.theorems],
        "windows": {
            "default": asdict(result.default_window),
            "best": result.best_window and asdict(result.best_window),
        },
        "family": result.family and _family_record(result.family),
    }
    return {"scenario": scenario_record(problem.scenario), **_within_json(values)}


def _theorem_record(result: Bounds, theorem: Theorem) -> dict[str, Any]:
    worsts = result.problem.worst_regret
    bounds = theorem.bounds or [math.inf] * len(worsts)
    points = [
        {
            "horizon": each.scenario.horizon,
            "bound": None if bound == math.inf else bound,
            "mean_regret": each.regret[theorem.name].mean() if theorem.policy else None,
            "interval": each.interval(theorem.name) if theorem.policy else None,
            "worst_regret": worst,
        }
        for each, bound, worst in zip(result.results, bounds, worsts, strict=True)
    ]
    return {
        "policy": theorem.name,
        "source": theorem.source,
        "status": result.status(theorem),
        "conclusion": " ".join(_conclusion(result, theorem)),
        "assumptions": [
            {"name": name, "status": verdict.status, "reason": verdict.reason}
            for name, verdict in theorem.assumptions.items()
        ],
        "applies_from": theorem.applies_from,
        **{key: points[-1][key] for key in ("bound", "mean_regret", "interval")},
        "by_horizon": points,
    }


def _family_record(facts: FamilyFacts) -> dict[str, Any]:
    def detection(found: Detection) -> dict[str, Any]:
        estimate = found.estimate
        return {
            "bound": found.bound,
            "estimate": estimate and estimate.pulls,
            "interval": estimate and [estimate.low, estimate.high],
        }

    return {
        "error": facts.error,
        "by_sums": detection(facts.by_sums),
        "by_differences": detection(facts.by_differences),
        "saturation_pulls": facts.saturation_pulls,
        "balance": facts.balance,
        "cto_horizon": facts.cto_horizon,
        "undecided": facts.undecided,
    }


def _within_json(value: Any) -> Any:
    """The same, with text such as "2.335e400" or "Infinity" for what no JSON number holds."""
    if isinstance(value, dict):
        return {key: _within_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_within_json, value))
    if value == math.inf:
        return "Infinity"
    return count_text(value) if isinstance(value, int) and value > _LARGEST_IN_JSON else value
