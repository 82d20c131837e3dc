"""How far an account's own record says that its plan can be trusted."""

from rotting._curves import Floats
from rotting._planning.model.panel import WEEK
from rotting._planning.results import Replay, ResultsScore, Score, Trust
from rotting._words import counted

FIRST_ORIGIN = 14
LEAST_IMPRESSIONS = 1_000
LEAST_WEEKS, LEAST_CASES = 4, 20
LEAST_COVERAGE = 0.65
LEAST_RIGHT, LEAST_REPLAYS = 0.6, 4
WORTH_SAYING = 0.2  # The weight on a simple rule.
_OPENINGS: dict[Trust, str] = {
    "rely": "You can rely on this plan.",
    "use_with_care": "Use this plan with care.",
    "too_early": "Too early to say how far to trust this plan.",
}


def verdict(
    weeks: int,
    cases: int,
    clicks: Score | None,
    results: ResultsScore | None,
    replay: Replay | None,
    weights: Floats,
) -> tuple[Trust, str]:
    if clicks is None:
        return "too_early", (
            f"Too early to test the forecasts: that takes {FIRST_ORIGIN + WEEK} days, and an ad "
            f"with {LEAST_IMPRESSIONS:,} impressions before the last week."
        )
    # The actions rest on results where there are any.
    score, rule, best = results or clicks, "last week's rate", clicks.last_week
    if results:
        best, rule = min(
            (results.last_week, "last week's figure"),
            (results.last_28_days, "the last 28 days' figure"),
        )
    misleads = (
        replay and replay.weeks >= LEAST_REPLAYS and replay.weeks_right < LEAST_RIGHT * replay.weeks
    )
    trust: Trust = "rely"
    if weeks < LEAST_WEEKS or cases < LEAST_CASES:
        trust = "too_early"
    elif score.model > best or score.coverage < LEAST_COVERAGE or misleads:
        trust = "use_with_care"

    sentences = [
        _OPENINGS[trust],
        f"Over {counted(weeks, 'past week')} of this account, its forecasts"
        f"{' of results' if results else ''} {_compared(score.model, best)} repeating {rule}, and "
        f"its likely ranges held {score.coverage:.0%} of the outcomes (80% is right).",
    ]
    if replay:
        sentences.append(
            "What it would have raised then beat what it would have cut in "
            f"{replay.weeks_right} of {counted(replay.weeks, 'week')}."
        )
    if 1 - weights[0] > WORTH_SAYING:
        span = "last week's" if weights[1] > weights[2] else "the last 28 days'"
        sentences.append(f"It leans on {span} figure, which has a good record here.")
    return trust, " ".join(sentences)


def _compared(error: float, of_rule: float) -> str:
    if abs(error - of_rule) <= 0.005 * of_rule or of_rule <= 0:
        return "did as well as" if error <= 1.005 * of_rule else "did worse than"
    if error < of_rule:
        return f"had {1 - error / of_rule:.0%} less error than"
    more = f"{error / of_rule - 1:.0%} more" if error < 2 * of_rule else "over twice the"
    return f"did worse, with {more} error, than"
