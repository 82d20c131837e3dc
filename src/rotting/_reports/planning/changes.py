"""A plan's actions as the file that a platform's bulk editor imports.

Both editors create what they cannot find, and leave alone what a blank cell stands for. So a row
is written only where the export has what identifies it.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from rotting._planning.formats import listed
from rotting._planning.reading import Reading
from rotting._planning.results import Action, Level, Plan
from rotting._reports.planning.data import spreadsheet
from rotting._words import FORMULA

_LEVELS: tuple[Level, ...] = ("campaign", "ad_set", "ad")


class _Editor(NamedTuple):
    name: str
    keys: dict[Level, tuple[str, str, str]]
    """For each level: the export's label that identifies it, its column, and its prefix."""
    names: dict[Level, str]
    """Columns that only help a person to read the file."""
    status: dict[Level, str]
    budget: dict[Level, str]
    paused: str


_EDITORS = {
    # It finds an ad by all of its text, which no report has, so ads are paused by hand.
    "Google": _Editor(
        "Google Ads Editor",
        keys={"campaign": ("campaign", "Campaign", ""), "ad_set": ("ad_set", "Ad group", "")},
        names={},
        status={"campaign": "Campaign status", "ad_set": "Ad group status"},
        budget={"campaign": "Campaign daily budget"},
        paused="Paused",
    ),
    "Meta": _Editor(
        "Meta's bulk import",
        keys={
            "campaign": ("campaign_id", "Campaign ID", "cg:"),
            "ad_set": ("ad_set_id", "Ad Set ID", "c:"),
            "ad": ("ad_id", "Ad ID", "a:"),
        },
        names={"campaign": "Campaign Name", "ad_set": "Ad Set Name", "ad": "Ad Name"},
        status={"campaign": "Campaign Status", "ad_set": "Ad Set Run Status", "ad": "Ad Status"},
        budget={"campaign": "Campaign Daily Budget", "ad_set": "Ad Set Daily Budget"},
        paused="PAUSED",
    ),
}
NO_EDITOR = (
    "A file of changes can be written for Google Ads and Meta, and the export's columns show "
    "neither. Make the changes by hand."
)


@dataclass(frozen=True)
class Sheet:
    platform: str
    editor: str
    csv: str
    written: tuple[Action, ...]
    lacking: tuple[str, ...]
    """Columns that the export must have first. The sheet is of no use without them."""

    @property
    def refusal(self) -> str:
        return (
            f"A file for {self.editor} needs {listed(self.lacking)}, or the import would "
            "create what it should change. Add that to the export's columns, and use the file as "
            "it is downloaded, since a spreadsheet rounds long ids."
        )


def sheets(plan: Plan, reading: Reading) -> list[Sheet]:
    """One for each platform of the plan that has an editor."""
    labels = {row["id"]: row for row in reading.labels.to_dicts()}
    platforms = {labels[ad.id]["platform"] for ad in plan.arms}
    return [_sheet(name, _single(plan), labels) for name in _EDITORS if name in platforms]


def by_hand(plan: Plan, found: list[Sheet]) -> list[str]:
    """The instructions that are in none of these sheets."""
    written = [action for sheet in found for action in sheet.written]
    return [action.text for action in _single(plan) if action not in written]


def _single(plan: Plan) -> list[Action]:
    return [part for action in plan.actions for part in action.parts or (action,)]


def _sheet(platform: str, actions: list[Action], labels: dict[str, dict[str, str]]) -> Sheet:
    editor, rows, written, lacking = _EDITORS[platform], [], [], []
    for action in actions:
        own, change = labels[action.arm_ids[0]], _change(editor, action)
        if own["platform"] != platform or not change:
            continue
        row = {}
        for level in _LEVELS[: _LEVELS.index(action.level) + 1]:
            label, column, prefix = editor.keys[level]
            lacking += [f'"{column}"'] * (not own[label])
            row[column] = prefix + (own[label] or "").removeprefix(prefix)
            if level in editor.names and not re.match(FORMULA, own[level] or ""):
                row[editor.names[level]] = own[level]
        # The apostrophe that keeps a formula from running would make it another name.
        if not any(re.match(FORMULA, cell or "") for cell in row.values()):
            rows.append(row | change)
            written.append(action)
    keys = {level: column for level, (_, column, _) in editor.keys.items()}
    columns = keys, editor.names, editor.status, editor.budget
    order = [each[level] for level in _LEVELS for each in columns if level in each]
    header = [name for name in order if any(name in row for row in rows) or not rows]
    text = spreadsheet(header, ([row.get(name) for name in header] for row in rows))
    return Sheet(platform, editor.name, text, tuple(written), tuple(dict.fromkeys(lacking)))


def _change(editor: _Editor, action: Action) -> dict[str, str]:
    """Empty for what a row cannot do: a new ad, or a budget that is not its own or not daily."""
    if action.kind == "pause" and action.level in editor.status:
        return {editor.status[action.level]: editor.paused}
    if action.budget_form == "daily" and action.level in editor.budget:
        return {editor.budget[action.level]: f"{action.daily_budget:.2f}".removesuffix(".00")}
    return {}
