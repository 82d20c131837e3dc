"""Each theorem of the paper applied to a problem: what it assumes, and the bound that it gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal

from rotting import theory
from rotting._studies.theorems.bounds.family import FamilyFacts
from rotting._studies.theorems.bounds.problem import Match, Problem
from rotting.policies import Cto, DCto, Greedy, Swa, Wswa
from rotting.policies._policy import Policy
from rotting.theory import UndecidedError, Verdict
from rotting.theory._numbers import exact, precisely, to_count

NO_FAMILY = Verdict(
    "fails", "The scenario lists no family of curves. In a TOML file, add [[curves]]."
)


@dataclass(frozen=True)
class Theorem:
    name: str
    source: str
    policy: Policy | None  # None where it cannot be played.
    assumptions: dict[str, Verdict]
    # The most expected regret at each horizon. Empty unless the assumptions hold.
    bounds: list[int | float] = field(default_factory=list)
    # The horizon from which on it applies, for a theorem that has one.
    applies_from: int | float | None = None


def _verdict(holds: bool, if_so: str, if_not: str) -> Verdict:
    return Verdict("holds", if_so) if holds else Verdict("fails", if_not)


def _all_hold(assumptions: dict[str, Verdict]) -> bool:
    return all(verdict.status == "holds" for verdict in assumptions.values())


def greedy_theorem(problem: Problem) -> Theorem:
    quiet = _verdict(not problem.sigma, "Each reward is its mean.", "The rewards are noisy.")
    bounds = (
        [] if problem.sigma else [theory.greedy_bound(problem.arms, m) for m in problem.max_mean]
    )
    return Theorem("greedy", "Step 3 of Theorem 3.1", Greedy(), {"No noise": quiet}, bounds)


def window_theorems(problem: Problem) -> list[Theorem]:
    # Every scenario meets both: rising means and other noise are refused when it is made.
    assumptions = {
        "2.1": Verdict("holds", "No arm's mean rises with its pulls."),
        "Noise": Verdict("holds", f"It is sub-Gaussian with σ = {problem.sigma:.3g}."),
    }

    def applied(policy: Swa | Wswa, source: str, bound: Callable[..., float]) -> Theorem:
        # The bounds are linear in the largest mean, so its average gives theirs.
        sizes = zip(problem.horizons, problem.max_mean, strict=True)
        bounds = [bound(problem.arms, t, problem.sigma, policy.alpha, mean) for t, mean in sizes]
        return Theorem(policy.name, source, policy, assumptions, bounds)

    return [
        applied(Swa(sigma=problem.sigma), "Theorem 3.1", theory.swa_bound),
        applied(Wswa(sigma=problem.sigma), "Corollary 3.1.1", theory.wswa_bound),
    ]


def _matches(problem: Problem) -> list[Match]:
    """One for each draw, or none at all if some arm is not of the family."""
    matches = [draw.match for draw in problem.draws if draw.match]
    return matches if len(matches) == len(problem.draws) else []


def _membership(matches: list[Match]) -> Verdict:
    return _verdict(
        bool(matches),
        "Each arm is one of the listed curves, plus a constant or none.",
        "Some arm is none of the listed curves, whatever constant is added.",
    )


def cto_theorem(problem: Problem, facts: FamilyFacts | None) -> Theorem:
    name, source = "cto", "Theorem 4.1"
    if facts is None:
        return Theorem(name, source, None, {"Known curves": NO_FAMILY})
    matches = _matches(problem)
    assumptions = {"Known curves": _membership(matches)}
    if matches:
        assumptions["No constants"] = _verdict(
            not any(any(match.constants) for match in matches),
            "No arm sits above or below its curve.",
            "Some arm sits above or below its curve, which cto does not allow for.",
        )
    assumptions |= {number: facts.assumptions[number] for number in ("4.1", "4.2")}
    if not _all_hold(assumptions):
        return Theorem(name, source, Cto(), assumptions)
    try:
        # Arms that are the same in every run earn the smaller bound on T*, which knows them.
        arms = matches[0].curves if len(matches) == 1 else problem.arms
        start = theory.cto_horizon(facts.curves, problem.sigma, arms)
    except UndecidedError as reason:
        assumptions["T* in reach"] = Verdict("undecided", str(reason))
        return Theorem(name, source, Cto(), assumptions)
    sizes = zip(problem.horizons, problem.max_mean, strict=True)
    bounds = [max_mean if horizon >= start else math.inf for horizon, max_mean in sizes]
    return Theorem(name, source, Cto(), assumptions, bounds, applies_from=start)


def d_cto_theorem(problem: Problem, facts: FamilyFacts | None) -> Theorem:
    name, source = "d-cto", "Theorem 4.2"
    if facts is None:
        return Theorem(name, source, None, {"Known curves": NO_FAMILY})
    policy = None if facts.by_differences.bound is None else DCto(sigma=problem.sigma)
    matches = _matches(problem)
    assumptions = {"Known curves": _membership(matches)}
    if matches:
        assumptions["One best arm"] = _verdict(
            all(match.constants.count(max(match.constants)) == 1 for match in matches),
            "One arm has the largest constant.",
            "Several arms share the largest constant, and the bound divides by their gap.",
        )
    assumptions |= {number: facts.assumptions[number] for number in ("4.1", "4.3")}
    if not _all_hold(assumptions):
        return Theorem(name, source, policy, assumptions)
    try:
        bounds = [
            _mean([theory.d_cto_bound(facts.curves, problem.sigma, *m, horizon) for m in matches])
            for horizon in problem.horizons
        ]
    except UndecidedError as reason:
        assumptions["Bound in reach"] = Verdict("undecided", str(reason))
        return Theorem(name, source, policy, assumptions)
    return Theorem(name, source, policy, assumptions, bounds)


@precisely()
def _mean(bounds: list[int | float]) -> int | float:
    """Some may be ints too large for a float."""
    mean = sum(map(exact, bounds), Decimal(0)) / len(bounds)
    return float(mean) if math.isfinite(float(mean)) else to_count(mean)
