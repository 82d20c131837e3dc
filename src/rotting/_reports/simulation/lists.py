"""Senders on a simulated mailing list."""

from collections.abc import Iterable
from dataclasses import asdict
from statistics import fmean
from typing import Any

from rotting._reports.document import Block, Paragraph, TextTable
from rotting._simulation.lists.comparison import ListComparison
from rotting._simulation.lists.mailing_list import MailingList
from rotting._words import counted


def title(result: ListComparison) -> str:
    return f"{result.mailing_list.name}: a simulated mailing list"


def record(result: ListComparison) -> dict[str, Any]:
    senders = [
        {
            "sender": name,
            "reward": fmean(each.reward for each in outcomes),
            "messages": fmean(each.messages for each in outcomes),
            "opt_outs": fmean(each.opt_outs for each in outcomes),
            "subscribers": fmean(each.subscribers for each in outcomes),
        }
        for name, outcomes in result.outcomes.items()
    ]
    return {
        "list": asdict(result.mailing_list),
        "seed": result.seed,
        "runs": len(next(iter(result.outcomes.values()))),
        "senders": sorted(senders, key=lambda each: each["reward"], reverse=True),
    }


def blocks(result: ListComparison) -> list[Block]:
    given, facts = result.mailing_list, record(result)
    figures = ("reward", "messages", "opt_outs", "subscribers")
    rows = [
        [each["sender"], *(f"{each[name]:,.0f}" for name in figures)] for each in facts["senders"]
    ]
    return [
        Paragraph(
            f"{given.description}. It starts with {given.people:,} subscribers, and runs for "
            f"{given.days} days. Figures are means of {counted(facts['runs'], 'run')}."
        ),
        TextTable(["Sender", "Net reward", "Messages", "Opt-outs", "Subscribers left"], rows),
        Paragraph(
            "Net reward is the expected responses, less the cost of sending. Rules rotate the "
            "arms, and the best one was picked after the first run."
        ),
    ]


def listing(lists: Iterable[MailingList]) -> list[Block]:
    rows = [[each.name, each.description] for each in lists]
    return [TextTable(["Mailing list", "People"], rows, text_columns=2)]
