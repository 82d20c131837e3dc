"""How far an account's own record says that its plan can be trusted."""

from typing import NamedTuple

from scipy.special import bdtrc

from rotting._curves import Floats
from rotting._planning.model.panel import WEEK
from rotting._planning.results import Replay, ResultsScore, Score, Trust
from rotting._words import counted

FIRST_ORIGIN = 14
LEAST_IMPRESSIONS = 1_000
LEAST_WEEKS, LEAST_CASES = 4, 20
LEAST_COVERAGE = 0.65
CLEAR_EDGE = 0.95  # The error of the forecasts, over that of the better rule.
BY_LUCK = 0.1  # The most chance that a coin would have been right as often as the advice.
WORTH_SAYING = 0.2  # The weight on a simple rule.
# The worst first.
_OPENINGS: dict[Trust, str] = {
    "too_early": "Too early to say how far to trust this plan.",
    "use_with_care": "Use this plan with care.",
    "rely": "You can rely on this plan.",
}


class Evidence(NamedTuple):
    """One account's record. `weeks` and `cases` are of its results, where those are scored."""

    weeks: int
    cases: int
    clicks: Score | None
    results: ResultsScore | None
    replay: Replay | None


def verdict(accounts: dict[str, Evidence], weights: Floats) -> tuple[Trust, str]:
    """One platform's record says nothing of another's, so the worst of them decides."""
    if not any(each.results or each.clicks for each in accounts.values()):
        return "too_early", (
            f"Too early to test the forecasts: that takes {FIRST_ORIGIN + WEEK} days, and an ad "
            f"with {LEAST_IMPRESSIONS:,} impressions before the last week."
        )
    found = [
        _weigh(evidence, name if len(accounts) > 1 else "this account")
        for name, evidence in accounts.items()
    ]
    trust = min((each for each, _ in found), key=list(_OPENINGS).index)
    sentences = [_OPENINGS[trust], *(text for _, text in found)]
    if 1 - weights[0] > WORTH_SAYING:
        span = "last week's" if weights[1] > weights[2] else "the last 28 days'"
        sentences.append(f"It leans on {span} figure, which has a good record here.")
    return trust, " ".join(sentences)


def _weigh(evidence: Evidence, name: str) -> tuple[Trust, str]:
    weeks, cases, clicks, results, replay = evidence
    # The actions rest on results where there are any.
    if not (score := results or clicks):
        return "too_early", f"No past week of {name} could be tested."
    best, rule = score.last_week, "last week's rate"
    if results:
        best, rule = min(
            (results.last_week, "last week's figure"),
            (results.last_28_days, "the last 28 days' figure"),
        )
    has_edge = score.model < CLEAR_EDGE * best and score.coverage >= LEAST_COVERAGE
    is_proven = replay and bdtrc(replay.weeks_right - 1, replay.weeks, 0.5) <= BY_LUCK
    trust: Trust = "rely" if has_edge and is_proven else "use_with_care"
    advice = "None of its past advice could be checked."
    if replay:
        advice = (
            "What it would have kept or raised then beat what it would have cut in "
            f"{replay.weeks_right} of {counted(replay.weeks, 'week')}."
        )
    return "too_early" if weeks < LEAST_WEEKS or cases < LEAST_CASES else trust, (
        f"Over {counted(weeks, 'past week')} of {name}, its forecasts"
        f"{' of results' if results else ''} {_compared(score.model, best)} repeating {rule}, and "
        f"its likely ranges held {score.coverage:.0%} of the outcomes (80% is right). {advice}"
    )


def _compared(error: float, of_rule: float) -> str:
    if abs(error - of_rule) <= 0.005 * of_rule or of_rule <= 0:
        return "did as well as" if error <= 1.005 * of_rule else "did worse than"
    if error < of_rule:
        return f"had {1 - error / of_rule:.0%} less error than"
    more = f"{error / of_rule - 1:.0%} more" if error < 2 * of_rule else "over twice the"
    return f"did worse, with {more} error, than"
