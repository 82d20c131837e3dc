"""What a report on a log opens with: the verdict, and the best next step."""

from collections.abc import Iterator
from typing import NamedTuple

from rotting._errors import quoted
from rotting._logs.analysis.findings import FEWEST_REWARDS, Findings
from rotting._logs.analysis.pace import WEEKS_AHEAD
from rotting._reports.logs.wording import as_change, more_or_less
from rotting._words import counted
from rotting.policies._policy import Interval

# A rule is advised only if it surely gains this much, and a harder one only for so much more.
_LEAST_GAIN, _WORTH_THE_WORK = 0.01, 0.02
_EXPERIMENT = (
    "For a few weeks, pick each message at random for some of your people, and skip a random third "
    "of their sends. A log of that can tell."
)
_DOUBTS = {
    "placebo": "The same analysis found an effect when the arms' names were shuffled, where there "
    "can be none. So something else in this log looks like tiring, and no estimate is given.",
    "schedule": "Everyone met their repeats on the same days after joining, as under a daily "
    "rotation. Tiring of a message then looks just like losing interest with time.",
    "absurd": "The estimate came out too large to believe, so none is given. Check that each row "
    "is one showing, and that those which earned nothing are there.",
}


class Step(NamedTuple):
    rule: str  # "best", "rotation", "cap", "weekly_cap", "replace", "experiment" or "none"
    text: str
    gain: Interval | None = None


def title(findings: Findings) -> str:
    one_arm, all_messages, _ = (cause.finding for cause in findings.causes)
    if findings.verdict == "tire":
        is_of_all = all_messages == "yes" and one_arm != "yes"
        return f"People tire of {'getting messages' if is_of_all else 'what they are shown'}"
    if findings.verdict == "do_not_tire":
        return "People do not seem to tire"
    if findings.verdict == "too_few":
        return "This log has too few repeats to tell whether people tire"
    if one_arm == "no":
        return "Repeats do no harm, but this log cannot tell whether people tire of all messages"
    return "This log cannot tell whether people tire"


def summary(findings: Findings) -> Iterator[str]:
    if findings.doubt:
        yield _DOUBTS[findings.doubt]
    elif findings.loss is None:
        yield f"Of {counted(findings.repeats, 'showing')} of an arm that the person had seen,"
        yield f"{findings.rewarded_repeats:,} had a reward. It takes {FEWEST_REWARDS} to begin,"
        yield "and some hundreds to be sure."
    else:
        what, against = "A repeat", "the same person when rested"
        if findings.rewarded_repeats < FEWEST_REWARDS:
            what = "Hardly any message was repeated. A later message"
        elif findings.is_of_one_arm:
            against = "a first showing to the same person"
        yield f"{what} earned {more_or_less(as_change(findings.loss))}, against {against}."
        if findings.verdict == "tire" and findings.loss.low <= 0:
            yield "The loss is sure only in some of the showings."
        if findings.fall.finding == "yes" and findings.fall.loss:
            fall = more_or_less(as_change(findings.fall.loss))
            yield f"Whatever they are shown, people respond {fall} on their day"
            yield f"{findings.drift_days:,.0f} than on their first."
        yield "Brackets give 95% intervals."


def next_step(findings: Findings) -> Step:
    steps = [step for step in _rules(findings) if step.gain and step.gain.low >= _LEAST_GAIN]
    if steps:
        most = max(step.gain.value for step in steps if step.gain)
        return next(s for s in steps if s.gain and s.gain.value >= most - _WORTH_THE_WORK)
    if worn := [quoted(arm.name) for arm in findings.arms if arm.wears_with_pulls]:
        text = "it earns less and less, even from people who have not seen it"
        return Step("replace", f"Replace {worn[0]}: {text}.")
    if findings.verdict == "too_few":
        return Step("experiment", "Give a longer log, with the showings that earned nothing too.")
    if findings.verdict == "unclear" and findings.causes.one_arm.finding != "no":
        return Step("experiment", f"Run a test. {_EXPERIMENT}")
    if findings.causes.one_arm.finding == "yes":
        text = "Add new messages, so that each can rest for longer. No other way of sharing out"
        return Step("replace", f"{text} the present ones would clearly have earned more.")
    if findings.verdict == "do_not_tire":
        return Step("none", "Keep your present rule. No other would clearly have earned more.")
    return Step("experiment", f"Test sending less before you set a cap. {_EXPERIMENT}")


def _rules(findings: Findings) -> Iterator[Step]:
    """The easiest to adopt come first."""

    def step(rule: str, text: str, gain: Interval) -> Step:
        return Step(rule, f"{text} That would have earned {more_or_less(gain)}.", gain)

    if gains := findings.gains:
        cap = max(gains.caps, key=lambda cap: gains.caps[cap].low)
        times = "once" if cap == 1 else f"{cap} times"
        text = f"Show a person the same message at most {times} a week, and another after that."
        yield step("cap", text, gains.caps[cap])
        text = "Rotate, so that each person gets the message that they have not seen for longest."
        yield step("rotation", text, gains.rotation)
    if findings.paces and (most := findings.paces.best_cap):
        gain = findings.paces.caps[most]
        text = f"Send each person at most {counted(most, 'message')} a week. Over {WEEKS_AHEAD}"
        yield Step("weekly_cap", f"{text} weeks that might earn {more_or_less(gain)}.", gain)
    if gains and gains.best:
        text = "Choose for each person the message that is likely to earn most, as the policy"
        yield step("best", f"{text} fatigue does.", gains.best)
