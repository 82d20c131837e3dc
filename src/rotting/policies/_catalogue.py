"""Finding a policy by name, and its string and stored forms."""

import importlib
import pkgutil
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from rotting._curves import curve_from_record, curve_to_record
from rotting._errors import InputError, quoted, unknown
from rotting.policies._policy import Policy

DEFAULT_POLICY = "wear-ucb"
# What a live bandit with no named policy becomes, once it is told who is looking.
DEFAULT_FOR_VISITS = "fatigue"


@cache
def catalogue() -> dict[str, type[Policy]]:
    """Every policy in this folder and below, by name."""
    found = {}
    for file in pkgutil.walk_packages([str(Path(__file__).parent)], f"{__package__}."):
        for value in vars(importlib.import_module(file.name)).values():
            if isinstance(value, type) and issubclass(value, Policy) and "name" in vars(value):
                found[value.name] = value
    return dict(sorted(found.items()))


def requirements(policy: Policy | type[Policy]) -> list[str]:
    """The parameters that have to be given, by the user or by a scenario."""
    return [parameter.name for parameter in fields(policy) if parameter.metadata.get("required")]


def is_general(policy: Policy | type[Policy]) -> bool:
    """Whether it runs on any problem, knowing nothing of the curves."""
    return not policy._simulation_only and "curves" not in requirements(policy)


def make_policy(name: str, parameters: dict[str, Any]) -> Policy:
    if name not in catalogue():
        raise unknown("policy", name, catalogue())
    kind = catalogue()[name]
    known = [parameter.name for parameter in fields(kind)]
    for key in parameters:
        if key not in known:
            raise unknown(f"{name} parameter", key, known)
    return kind(**parameters)


def as_policy(policy: str | Policy) -> Policy:
    """The policy meant by `name` or `name:key=value,key=value`."""
    if isinstance(policy, Policy):
        return policy
    if not isinstance(policy, str):
        raise InputError(
            f"{quoted(policy)} is not a policy. Give a name such as 'wear-ucb', "
            "or an object such as rotting.policies.Wswa(alpha=0.2)."
        )
    name, _, settings = policy.partition(":")
    parameters: dict[str, Any] = {}
    for setting in filter(str.strip, settings.split(",")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(
                f"Cannot read {quoted(setting)} in the policy {quoted(policy)}. "
                "Write name:key=value,key=value, with a point for decimals."
            )
        if key.lower() in parameters:
            raise InputError(f"{quoted(policy)} sets {quoted(key)} twice. Keep one.")
        parameters[key.lower()] = _number_or_text(value)
    return make_policy(name.strip().lower().replace("_", "-"), parameters)


def _number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text  # The parameter's own check then says what it takes.


def supplied(policy: Policy, **offered: Any) -> Policy:
    """The policy with `sigma`, `horizon` and `curves` filled in where it leaves them out."""
    gaps = {
        parameter.name: offered[parameter.name]
        for parameter in fields(policy)
        if parameter.metadata.get("supplied")
        and getattr(policy, parameter.name) is None
        and offered.get(parameter.name) is not None
    }
    policy = replace(policy, **gaps) if gaps else policy
    if missing := [name for name in requirements(policy) if getattr(policy, name) is None]:
        if "curves" in missing:
            raise InputError(
                f"{policy.name} needs curves, the family that each arm's curve comes from. Use a "
                "scenario that lists them, such as paper-av, or give "
                f"rotting.policies.{type(policy).__name__}(curves=[...])."
            )
        example = ",".join(f"{name}={'0.5' if name == 'sigma' else '10000'}" for name in missing)
        raise InputError(
            f"{policy.name} needs {' and '.join(missing)}. Write, say, '{policy.name}:{example}', "
            f"or use {DEFAULT_POLICY}, which needs nothing."
        )
    return policy


def policy_to_record(policy: Policy) -> dict[str, Any]:
    """The name and every parameter, defaults included, as JSON-ready values."""
    parameters = {parameter.name: getattr(policy, parameter.name) for parameter in fields(policy)}
    if parameters.get("curves"):
        parameters["curves"] = [curve_to_record(curve) for curve in parameters["curves"]]
    return {"name": policy.name, "parameters": parameters}


def policy_from_record(record: dict[str, Any]) -> Policy:
    parameters = dict(record["parameters"])
    if parameters.get("curves"):
        parameters["curves"] = [curve_from_record(curve) for curve in parameters["curves"]]
    return make_policy(record["name"], parameters)
