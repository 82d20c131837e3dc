"""What a log shows of wear, as sentences, tables and JSON."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from rotting._errors import quoted
from rotting._logs.analysis.findings import Cause, Findings
from rotting._logs.analysis.gains import Gains
from rotting._logs.analysis.pace import WEEKS_AHEAD, Pace, Paces
from rotting._logs.analysis.replay import CAP_DAYS
from rotting._logs.analysis.terms import MOST_CONTEXT_FIELDS
from rotting._logs.cells import DAY_ZERO
from rotting._logs.log import NOBODY, Log
from rotting._reports.document import Block, Heading, Paragraph, Plot, TextTable
from rotting._reports.figures import NONE, figure
from rotting._reports.logs import plots
from rotting._reports.logs.verdict import next_step, summary, title
from rotting._reports.logs.wording import as_change, counts, more_or_less, percent, with_span
from rotting._words import counted
from rotting.policies._policy import Interval

__all__ = ["blocks", "details", "opening", "record", "title"]

_FINDINGS = {"yes": "Yes", "no": "No", "unclear": "Cannot\u00a0tell"}
_ARMS_IN_A_TERMINAL = 12


def blocks(log: Log, findings: Findings, *, flags: bool = True) -> list[Block]:
    """Without `flags` they name no option of the command."""
    return [*opening(log, findings, flags=flags), *details(log, findings, flags=flags)]


def opening(log: Log, findings: Findings, *, flags: bool) -> list[Block]:
    doubts = [note.text if flags else note.cause for note in log.notes if note.doubtful]
    return [
        Paragraph(" ".join(summary(findings))),
        Paragraph(f"Next step: {next_step(findings).text}", stands_out=True),
        *map(Paragraph, doubts),
    ]


def details(log: Log, findings: Findings, *, flags: bool) -> list[Block]:
    return [
        *_causes(findings),
        *(_gains(findings.gains) if findings.gains else ()),
        *(_paces(findings.paces) if findings.paces and findings.paces.paces else ()),
        *_wear(findings),
        *_recovery(findings),
        *_arms(log, findings, flags),
        Heading("What was read"),
        *map(Paragraph, _what_was_read(log, flags)),
        Heading("How far to trust this"),
        *map(Paragraph, [*_checks(findings), *cautions(log, findings)]),
    ]


def _causes(findings: Findings) -> Iterator[Block]:
    if findings.loss is None:
        return
    names = ["Tiring of one message", "Tiring of all messages", "Drifting away"]
    yield Heading("Three reasons for a fall")
    yield TextTable(
        ["Reason", "Found", "Reward"],
        [
            [name, _FINDINGS[cause.finding], _told(cause)]
            for name, cause in zip(names, findings.causes, strict=True)
        ],
        text_columns=2,
    )
    until = f", here from their first day to day {findings.drift_days or 0:,.0f}"
    yield Paragraph(
        "An arm is one thing that you show: a message, an ad or an offer. A person's dose of it is "
        "how often they have seen it, with older showings counting less. Tiring is a fall with the "
        "dose of one arm, or of all together, and rest mends it. Drifting away is a fall with the "
        f"time since a person was first seen{until if findings.drift_days else ''}."
    )
    if findings.verdict == "tire" and "yes" not in (each.finding for each in findings.causes[:2]):
        yield Paragraph(
            "People do tire, but here those who got more of one arm got more of all. So the log "
            "cannot tell which they tire of."
        )


def _told(cause: Cause) -> str:
    """Where the log cannot tell, a figure would only be taken for the answer."""
    return with_span(as_change(cause.loss)) if cause.loss and cause.finding != "unclear" else NONE


def _paces(found: Paces) -> Iterator[Block]:
    paces, has_opt_outs = found.paces, found.paces[0].opt_outs is not None
    yield Heading("By messages a week")
    rows = [
        [
            counts(pace.least, pace.most),
            with_span(as_change(pace.loss)) if pace is not paces[0] else NONE,
            *[_opt_outs(pace)] * has_opt_outs,
            figure(pace.mean_reward),
            f"{pace.showings:,}",
        ]
        for pace in paces
    ]
    header = ["A week", "Same person", *["Opt-outs"] * has_opt_outs, "Mean reward", "Showings"]
    yield TextTable(header, rows)
    yield Paragraph(
        "Each figure is for one message, after a person's first week. 'Same person' is the change "
        "in reward from the first row. The other columns compare different people."
    )
    if len(paces) > 1:
        caption = "The same person's reward, against the slowest pace, with a 95% band."
        yield Plot(partial(plots.draw_response, paces), caption, height=2.6)
    if len(paces) > 1 and has_opt_outs:
        caption = "The share of messages after which the person opted out, with a 95% band."
        yield Plot(partial(plots.draw_opt_outs, paces), caption, height=2.6)
    yield Paragraph(" ".join(_weekly_cap(found, has_opt_outs)))
    if found.caps:
        rows = [[f"{cap} a week", with_span(gain)] for cap, gain in found.caps.items()]
        yield TextTable(["At most", f"Reward in {WEEKS_AHEAD} weeks"], rows)


def _opt_outs(pace: Pace) -> str:
    return "{:.2%} ({:.2%} to {:.2%})".format(*pace.opt_outs) if pace.opt_outs else NONE


def _weekly_cap(found: Paces, has_opt_outs: bool) -> Iterator[str]:
    if not found.caps:
        yield "Nearly everyone had the same pace, so the log cannot tell what another would do."
        return
    if cap := found.best_cap:
        yield f"The best cap on all messages is {cap} a week."
        yield f"It might earn {more_or_less(found.caps[cap])}."
    else:
        yield "No cap on all messages would clearly have paid."
    if has_opt_outs:
        yield f"That counts what people who opt out would have brought in {WEEKS_AHEAD} weeks."
        yield "If those who get more messages were more or less likely to leave anyway, it is off."
    else:
        yield "The log has no unsubscribes, so it cannot show what more messages cost in people."
    yield "Test a cap on some of your people first."


def _wear(findings: Findings) -> Iterator[Block]:
    if not findings.bands:
        return
    yield Heading("By earlier showings")
    yield TextTable(
        ["Seen before", "Showings", "Same person", "Plain average"],
        [
            [
                counts(band.least, band.most),
                f"{band.showings:,}",
                with_span(as_change(band.loss)),
                NONE if band.plain_loss is None else percent(-band.plain_loss, "+"),
            ]
            for band in findings.bands
        ],
    )
    yield Paragraph(
        "Each figure is the change in reward from a first showing. A plain average compares "
        "different people, and those who see most are often the keenest, so go by 'Same person'."
    )
    caption = "The change in reward from a first showing, with 95% intervals."
    yield Plot(partial(plots.draw_bands, findings.bands), caption, height=3)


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
    yield Plot(partial(plots.draw_recovery, findings.recovery), caption, height=2.8)


def _rules(gains: Gains) -> dict[str, Interval]:
    rules = {"Choosing for each person": gains.best} if gains.best else {}
    # A cap that nobody reached changes nothing.
    caps = {f"A cap of {cap}": gain for cap, gain in gains.caps.items() if gain.value != 0}
    return rules | {"Rotation": gains.rotation} | caps


def _gains(gains: Gains) -> Iterator[Block]:
    yield Heading("What another rule might have earned")
    rules = _rules(gains)
    yield TextTable(["Rule", "Reward"], [[name, with_span(gain)] for name, gain in rules.items()])
    yield Paragraph(
        "Each rule replays the log's visits, and is scored on people that it was not fitted on. "
        "Rotation shows each person the arm that they have not seen for longest. A cap is on one "
        f"arm for one person in {CAP_DAYS:g} days: another takes its place, or nothing if none is "
        "left."
    )
    yield Paragraph(
        "Choosing for each person goes by the arms, the context and the person's doses, as learned "
        "from half of this log. It leaves out each person's own tastes."
        if gains.best
        else "What choosing for each person would earn is not estimated. An arm here falls with "
        "its showings to anyone, and the log cannot say how fast it would with more of them."
    )
    caption = "The change in total reward from that of the log, with 95% intervals."
    yield Plot(partial(plots.draw_gains, rules), caption, height=3)


def _arms(log: Log, findings: Findings, flags: bool) -> Iterator[Block]:
    if not findings.arms:
        return
    rows = [
        [
            arm.name,
            NONE if arm.loss is None else with_span(as_change(arm.loss)),
            "yes" if arm.wears_with_pulls else "no",
            figure(arm.mean_reward),
            f"{arm.showings:,}",
        ]
        for arm in findings.arms
    ]
    yield Heading("Arms")
    if len(rows) < len(log.arms):
        yield Paragraph(f"The {len(rows)} most shown of {len(log.arms):,}.")
    if long := flags and len(rows) > _ARMS_IN_A_TERMINAL:
        yield Paragraph("The page of --report has the table of arms, and so has --json.")
    header = ["Arm", "A repeat", "Falls for all", "Mean reward", "Showings"]
    yield TextTable(header, rows, page_only=long, has_long_names=True)
    yield Paragraph("An arm falls for all if it earns less and less from new people too.")


def _what_was_read(log: Log, flags: bool) -> Iterator[str]:
    first, last = (
        f"{moment:%Y-%m-%d}" if log.has_dates else f"day {(moment - DAY_ZERO).days:,}"
        for moment in map(_moment, log.time[[0, -1]])
    )
    columns = ", ".join(f"{quoted(name)} as the {role}" for role, name in log.columns.items())
    context = ", ".join(map(quoted, log.field_names)) or "none"
    yield (
        f"{counted(len(log), 'showing')} of {counted(len(log.arms), 'arm')} to "
        f"{counted(len(log.persons), 'person', 'people')}, from {first} to {last}. "
        f"Read {columns}. Context: {context}."
    )
    yield from (note.text if flags else note.cause for note in log.notes if not note.doubtful)


def _moment(time: float) -> datetime:
    return datetime.fromtimestamp(time, UTC)


def _checks(findings: Findings) -> Iterator[str]:
    if findings.sender is None:
        return
    yield (
        "The analysis allows for how keen each person is, their taste for each arm, the time since "
        "they were first seen, and the day."
    )
    if findings.sender.personalises:
        why = "their earlier rewards" if findings.sender.follows_rewards else "who they are"
        yield f"Your sender seems to give people arms by {why}. That is allowed for too."
    if placebo := findings.placebo:
        yield (
            f"As a placebo, it was run again with the arms' names shuffled. A repeat then earned "
            f"{more_or_less(as_change(placebo.loss))}, and choosing for each person "
            f"{more_or_less(placebo.gain)}. "
            + ("That is a pass." if placebo.passed else "That is a fail.")
        )
    elif findings.gains:
        yield "No placebo could be run: on most days one arm had nearly all the showings."


def cautions(log: Log, findings: Findings) -> Iterator[str]:
    yield (
        "A log is not an experiment. If what people were shown went by a change in them that the "
        "log does not have, the figures may be off. A holdout measures the real gain."
    )
    days = (log.time[-1] - log.time[0]) / 86_400
    yield (
        "Showings before the log began are unknown, so some first showings were repeats, and "
        f"recovery that takes longer than its {days:,.0f} days is unseen."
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

    sender, paces = findings.sender, findings.paces or Paces([], {})
    first, last = (_moment(at).isoformat() if log.has_dates else None for at in log.time[[0, -1]])
    return {
        "verdict": findings.verdict,
        "people_tire": findings.verdict == "tire",
        "arms_wear_with_pulls": any(arm.wears_with_pulls for arm in findings.arms),
        "showings": len(log),
        "people": len(log.persons),
        "first": first,
        "last": last,
        "repeats": findings.repeats,
        "doubt": findings.doubt,
        "next_step": plain(next_step(findings)),
        "causes": plain(findings.causes),
        "fall": plain(findings.fall),
        "drift_days": findings.drift_days,
        "placebo": plain(findings.placebo),
        "sender": sender
        and {
            "personalises": sender.personalises,
            "follows_rewards": sender.follows_rewards,
            "paces_by_rewards": sender.paces_by_rewards,
        },
        "by_messages_a_week": list(map(plain, paces.paces)),
        "weekly_caps": plain(paces.caps),
        "best_weekly_cap": paces.best_cap,
        "unsubscribes": int(log.unsubscribed.sum()),
        "reward_events": log.reward_events,
        "loss": plain(findings.loss),
        "by_earlier_showings": list(map(plain, findings.bands)),
        "recovery_days": plain(findings.recovery_days),
        "recovery": [{"days": days, "loss": plain(to)} for days, to in findings.recovery.items()],
        "gains": plain(findings.gains),
        "arms": list(map(plain, findings.arms)),
        "columns": log.columns | {"context": log.field_names},
        "notes": [note.text for note in log.notes],
        "cautions": list(cautions(log, findings)),
    }
