"""What a log shows of wear, as sentences, tables and JSON."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from rotting._errors import quoted
from rotting._logs.analysis.findings import FEWEST_REWARDS, Findings
from rotting._logs.analysis.replay import CAP_DAYS, Gains
from rotting._logs.analysis.terms import MOST_CONTEXT_FIELDS
from rotting._logs.log import NOBODY, Log
from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, figure
from rotting._reports.logs.plots import band_name, draw_bands, draw_gains, draw_recovery
from rotting._words import counted
from rotting.policies._policy import Interval

_TITLES = {
    "tire": "People tire of what they are shown",
    "do_not_tire": "People do not seem to tire",
    "unclear": "This log does not settle whether people tire",
    "too_few": "This log has too few repeats to tell whether people tire",
}
_ARMS_IN_A_TERMINAL = 12


def title(findings: Findings) -> str:
    return _TITLES[findings.verdict]


def blocks(log: Log, findings: Findings) -> list[Block]:
    return [
        Paragraph(" ".join(_summary(log, findings))),
        *_wear(findings),
        *_recovery(findings),
        *(_gains(findings.gains) if findings.gains else ()),
        *_arms(log, findings),
        Heading("What was read"),
        *map(Paragraph, _what_was_read(log)),
        Heading("What a log cannot show"),
        *map(Paragraph, cautions(log, findings)),
    ]


def _percent(share: float, sign: str = "") -> str:
    return f"{round(100 * share):{sign}d}%".replace("-", "−").replace("+0%", "0%")


def _span(interval: Interval, sign: str = "") -> str:
    return f"{_percent(interval.low, sign)} to {_percent(interval.high, sign)}"


def _as_change(loss: Interval) -> Interval:
    return Interval(-loss.value, -loss.high, -loss.low)


def _with_span(change: Interval) -> str:
    return f"{_percent(change.value, '+')} ({_span(change, '+')})"


def _days(log: Log) -> float:
    return float(log.time[-1] - log.time[0]) / 86_400


def _summary(log: Log, findings: Findings) -> Iterator[str]:
    if findings.loss is None:
        yield f"Of {counted(findings.repeats, 'showing')} of an arm that the person had seen,"
        yield f"{findings.rewarded_repeats:,} had a reward. It takes {FEWEST_REWARDS} to begin,"
        yield "and some hundreds to be sure. Give a longer log, with the showings that earned"
        yield "nothing too."
        return
    yield f"{_percent(findings.repeats / len(log))} of the showings were repeats of an arm that"
    yield "the person had seen. Against a first showing to the same person, a repeat earned"
    yield f"{_with_span(_as_change(findings.loss))}. Brackets give 95% intervals."
    if findings.verdict == "tire" and findings.loss.low <= 0:
        yield "The loss comes only after many showings."
    if findings.verdict == "unclear":
        yield "No wear was found, but a longer log is needed to rule it out."
    if worn := sum(arm.wears_with_pulls for arm in findings.arms):
        yield f"{counted(worn, 'arm')} fell with its showings to anyone, new people included."


def _wear(findings: Findings) -> Iterator[Block]:
    if not findings.bands:
        return
    yield Heading("By earlier showings")
    yield TextTable(
        ["Seen before", "Showings", "Same person", "Plain average"],
        [
            [
                band_name(band),
                f"{band.showings:,}",
                _with_span(_as_change(band.loss)),
                NONE if band.plain_loss is None else _percent(-band.plain_loss, "+"),
            ]
            for band in findings.bands
        ],
    )
    yield Paragraph(
        "Each figure is the change in reward from a first showing. A plain average compares "
        "different people, and those who see most are often the keenest, so go by 'Same person'."
    )
    caption = "The change in reward from a first showing, with 95% intervals."
    yield Plot(partial(draw_bands, findings.bands), caption, height=3)


def _recovery(findings: Findings) -> Iterator[Block]:
    if (days := findings.recovery_days) is None:
        return
    yield Heading("Recovery")
    longest = max(findings.recovery)
    if days.value > longest:
        text = f"Recovery is slow: most of the loss is likely to outlast a rest of {longest:g} days"
        text += f", and half of it lasts at least {days.low:.2g}."
    else:
        high = f"{days.high:.2g}" if days.high <= longest else f"over {longest:g}"
        text = f"Half of the loss is gone after about {days.value:.2g} days without the arm"
        text += f" ({days.low:.2g} to {high})."
    yield Paragraph(text)
    caption = "The reward of someone who has tired of an arm, as they rest, with a 95% band."
    yield Plot(partial(draw_recovery, findings.recovery), caption, height=2.8)


def _rules(gains: Gains) -> dict[str, Interval]:
    rules = {"Choosing for each person": gains.best} if gains.best else {}
    return (
        rules
        | {"Rotation": gains.rotation}
        | {f"A cap of {cap}": gain for cap, gain in gains.caps.items()}
    )


def _gains(gains: Gains) -> Iterator[Block]:
    yield Heading("What another rule might have earned")
    cap = max(gains.caps, key=lambda cap: gains.caps[cap].low)
    advice = "No cap would clearly have paid."
    if round(100 * gains.caps[cap].low) > 0:
        advice = f"A cap of {cap} is the surest to have paid."
    yield Paragraph(
        f"These replay the log's visits in the fitted model. {advice} A cap is on one arm for one "
        f"person in {CAP_DAYS:g} days: another arm takes its place, or nothing if none is left."
    )
    yield Paragraph(
        "Choosing for each person takes the model as known from the first day. The policy fatigue "
        "has to learn it, and in simulation earns a little less."
        if gains.best
        else "What choosing for each person would earn is not estimated. An arm here falls with "
        "its showings to anyone, and the log cannot say how fast it would with more of them."
    )
    rules = _rules(gains)
    yield TextTable(["Rule", "Reward"], [[name, _with_span(gain)] for name, gain in rules.items()])
    caption = "The change in total reward from that of the log, with 95% intervals."
    yield Plot(partial(draw_gains, rules), caption, height=3)


def _arms(log: Log, findings: Findings) -> Iterator[Block]:
    if not findings.arms:
        return
    rows = [
        [
            arm.name,
            f"{arm.showings:,}",
            figure(arm.mean_reward),
            NONE if arm.loss is None else _with_span(_as_change(arm.loss)),
            "yes" if arm.wears_with_pulls else "no",
        ]
        for arm in findings.arms
    ]
    yield Heading("Arms")
    if len(rows) < len(log.arms):
        yield Paragraph(f"The {len(rows)} most shown of {len(log.arms):,}.")
    if long := len(rows) > _ARMS_IN_A_TERMINAL:
        yield Paragraph("The table of arms is in the page of --report, and in --json.")
    header = ["Arm", "Showings", "Mean reward", "A repeat", "Falls for all"]
    yield TextTable(header, rows, page_only=long)


def _what_was_read(log: Log) -> Iterator[str]:
    first, last = (f"{_moment(time):%Y-%m-%d}" for time in log.time[[0, -1]])
    columns = ", ".join(f"{quoted(name)} as the {role}" for role, name in log.columns.items())
    context = ", ".join(quoted(field.name) for field in log.fields) or "none"
    yield (
        f"{counted(len(log), 'showing')} of {counted(len(log.arms), 'arm')} to "
        f"{counted(len(log.persons), 'person', 'people')}, from {first} to {last}. "
        f"Read {columns}. Context: {context}."
    )
    yield from (note.text for note in log.notes)


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


def cautions(log: Log, findings: Findings) -> Iterator[str]:
    yield (
        "It is not an experiment. If what people were shown, or whether they came back, depended "
        "on their earlier clicks, the figures may be off. A holdout measures the real gain."
    )
    yield (
        "Showings before the log began are unknown, so some first showings were repeats, and "
        f"recovery that takes longer than its {_days(log):,.0f} days is unseen. Nor does it show "
        "people who left for good."
    )
    if findings.gains:
        yield "The replays take an arm to be open to everyone on the days when anyone saw it."
    if len(log.fields) > MOST_CONTEXT_FIELDS:
        yield f"Only the {MOST_CONTEXT_FIELDS} context fields that say most of the arm were used."
    if log.reward.min() > 0:
        yield "Every row has a reward. If showings that earned nothing are missing, add them."
    if log.reward.min() < 0:
        yield "Rewards under 0 were taken as 0."
    if nobody := int((log.person == NOBODY).sum()):
        yield f"No person is named in {counted(nobody, 'row')}, and those say nothing of people."


def record(log: Log, findings: Findings) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        value = value._asdict() if hasattr(value, "_asdict") else value
        return {key: plain(each) for key, each in value.items()} if type(value) is dict else value

    return {
        "verdict": findings.verdict,
        "people_tire": findings.verdict == "tire",
        "arms_wear_with_pulls": any(arm.wears_with_pulls for arm in findings.arms),
        "showings": len(log),
        "people": len(log.persons),
        "first": _moment(log.time[0]).isoformat(),
        "last": _moment(log.time[-1]).isoformat(),
        "repeats": findings.repeats,
        "loss": plain(findings.loss),
        "by_earlier_showings": list(map(plain, findings.bands)),
        "recovery_days": plain(findings.recovery_days),
        "recovery": [{"days": days, "loss": plain(to)} for days, to in findings.recovery.items()],
        "gains": plain(findings.gains),
        "arms": list(map(plain, findings.arms)),
        "columns": log.columns | {"context": [field.name for field in log.fields]},
        "notes": [note.text for note in log.notes],
        "cautions": list(cautions(log, findings)),
    }
