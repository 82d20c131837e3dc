"""The lists of policies and scenarios."""

import inspect
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from rotting._reports.document import Block, Paragraph, TextTable
from rotting._reports.simulation.comparison import noise_text, scenario_record
from rotting._simulation.built_in import SUITE
from rotting._simulation.environment import Environment
from rotting._simulation.restless import SECOND_SUITE
from rotting.policies._catalogue import DEFAULT_POLICY, is_general, requirements
from rotting.policies._policy import Policy

_NEEDED = "* must be given, unless a scenario supplies it."


def policy_record(kind: type[Policy]) -> dict[str, Any]:
    prose = (inspect.getdoc(kind) or "").partition("\n\n>>> ")[0]
    paragraphs = [" ".join(part.split()) for part in prose.split("\n\n")]
    return {
        "name": kind.name,
        "summary": paragraphs[0],
        "description": "\n\n".join(paragraphs),
        "parameters": {parameter.name: parameter.default for parameter in fields(kind)},
        "needs": requirements(kind),
        "general": is_general(kind),
    }


def _parameters(record: dict[str, Any]) -> str:
    return " ".join(
        f"{name}*"
        if name in record["needs"]
        else name
        if default is None
        else f"{name}={str(default).lower() if isinstance(default, bool) else f'{default:g}'}"
        for name, default in record["parameters"].items()
    )


def policies_blocks(records: Sequence[dict[str, Any]]) -> list[Block]:
    rows = [
        [record["name"], _parameters(record), record["summary"].replace("`", "")]
        for record in records
    ]
    return [
        TextTable(["Name", "Parameters", "Rule"], rows, text_columns=3),
        Paragraph(f"{_NEEDED} The default policy is {DEFAULT_POLICY}."),
        Paragraph("Write name or name:key=value,key=value. For more: rotting policies NAME"),
    ]


def policy_blocks(record: dict[str, Any]) -> list[Block]:
    parameters = f"Parameters: {_parameters(record) or 'none'}"
    texts = [*record["description"].split("\n\n"), parameters]
    return [
        Paragraph(text.replace("`", "")) for text in texts + ([_NEEDED] if record["needs"] else [])
    ]


def scenarios_blocks(scenarios: Sequence[Environment]) -> list[Block]:
    rows = [
        [
            scenario.name,
            scenario.description,
            f"{len(scenario.arm_names):,}",
            f"{scenario.horizon:,}",
            noise_text(scenario),
        ]
        for scenario in scenarios
    ]
    return [
        TextTable(["Name", "Means", "Arms", "Rounds", "Noise"], rows, text_columns=2),
        Paragraph("A TOML file or an ad export serves as a scenario too."),
    ]


def scenarios_record(scenarios: Sequence[Environment]) -> dict[str, Any]:
    return {
        "scenarios": [
            scenario_record(scenario)
            | {"in_suite": scenario.name in SUITE, "in_second_suite": scenario.name in SECOND_SUITE}
            for scenario in scenarios
        ]
    }
