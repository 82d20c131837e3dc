"""Users' own scenarios and audiences, as TOML.

pydantic checks a file's keys and tables. Its values are checked by the classes that take them, so
that a file and a call in Python get the same answer.
"""

import tomllib
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any, cast

from pydantic import AfterValidator, BaseModel, Field, ValidationError, create_model

from rotting._curves import Curve, curve_from_record
from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._noise import Bernoulli, Gaussian, Jackpot, Noise
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.changes import KINDS, Change
from rotting._simulation.scenario import Scenario, naming_arm

FORMAT_VERSION = 2
LARGEST_FILE = 20_000_000
_NOISE_KEYS = ("noise", "sigma", "size")
_TEXT_KEYS = ("name", "description", "noise", "shape", "kind", "arm")

Table = dict[str, Any]


def read_scenario(path: Path) -> Scenario | Audience:
    try:
        document = {"name": path.stem, "description": ""} | _with_plain_keys(_document(path))
        version = check_whole("version", document.pop("version", 1), at_least=1)
        if version > FORMAT_VERSION:
            raise InputError(f"It has format version {version}. Upgrade rotting.")
        document.update(name=str(document["name"]), description=str(document["description"]))
        return _audience(document) if document.keys() & {"people", "days"} else _scenario(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _document(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    if len(data) > LARGEST_FILE:
        raise InputError(f"It is over {LARGEST_FILE // 10**6} MB. Use Scenario.from_means instead.")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeError:
        raise InputError("It is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except ValueError as error:
        raise InputError(f"It is not valid TOML: {error}. Correct that line.") from None
    except RecursionError:
        raise InputError("Its brackets nest too deeply. A scenario needs three levels.") from None


def _with_plain_keys(table: Table) -> Table:
    plain = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise InputError(f"Two of the keys {quoted(list(table))} mean the same. Keep one.")
    for key, value in plain.items():
        if key not in _TEXT_KEYS and isinstance(value, str) and value.strip()[-1:].isdigit():
            raise InputError(f"{quoted(key)} is the text {quoted(value)}. Leave out the quotes.")
    return plain


Tables = Annotated[list[Annotated[Table, AfterValidator(_with_plain_keys)]], Field(fail_fast=True)]


class _ScenarioFile(BaseModel, extra="forbid"):
    """A field's description is what the user is told when it is missing or of the wrong form."""

    name: str
    description: str
    horizon: Any = Field(description="It has no horizon. Put horizon = 10000, say, at the top.")
    noise: Any = None
    sigma: Any = None
    size: Any = None
    arms: Tables = Field(min_length=1, description="It lists no arms. Start each with [[arms]].")
    curves: Tables = Field([], description="It lists no curves. Start each with [[curves]].")
    changes: Tables = Field([], description="It lists no changes. Start each with [[changes]].")


@cache
def _arguments_of(kind: type, called: str) -> type[BaseModel]:
    """The model of a table that holds a dataclass's arguments."""
    keys: dict[str, Any] = {
        each.name: (Any, Field(description=f"{called} needs {each.name}. Add it."))
        if each.default is MISSING and each.default_factory is MISSING
        else (Any, None)
        for each in fields(kind)
    }
    return create_model(kind.__name__, __config__={"extra": "forbid"}, **keys)


def _checked(model: type[BaseModel], table: Table, key_is: str) -> Table:
    """The table, if it fits the model. A misspelt key is named before the key that it lacks."""
    try:
        checked = model.model_validate(table)
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: each["type"] == "extra_forbidden")
        key, known = str(fault["loc"][0]), model.model_fields
        if key not in known:
            raise unknown(key_is, key, known) from None
        raise InputError(fault.get("ctx", {}).get("error", known[key].description)) from None
    return {key: getattr(checked, key) for key in table}


def _scenario(document: Table) -> Scenario:
    document = _checked(_ScenarioFile, document, "key")
    arms: dict[str, Curve] = {}
    noises: list[Noise] = []
    for position, record in enumerate(document["arms"]):
        name = str(record.pop("name", position))
        if name in arms:
            raise InputError(f"Two arms are named {quoted(name)}. Rename one.")
        own = {key: record.pop(key) for key in _NOISE_KEYS if key in record}
        noises.append(naming_arm(name, _noise, own) if own else _noise(document))
        arms[name] = naming_arm(name, curve_from_record, record)
    return Scenario(
        arms,
        horizon=document["horizon"],
        noise=noises,
        changes=[_change(*each) for each in enumerate(document.get("changes", []), 1)],
        curves=[curve_from_record(record) for record in document.get("curves", [])] or None,
        name=document["name"],
        description=document["description"],
    )


def _audience(document: Table) -> Audience:
    settings = _checked(_arguments_of(Audience, "An audience"), document, "key of an audience")
    for key in ("context", "features"):
        if isinstance(described := settings.get(key), dict):
            settings[key] = {
                name: _with_plain_keys(field) if isinstance(field, dict) else field
                for name, field in described.items()
            }
    return Audience(**settings)


def _noise(table: Table) -> Noise:
    kind = str(table.get("noise", "jackpot" if "size" in table else "gaussian")).strip().lower()
    parameters = {"gaussian": "sigma", "bernoulli": None, "jackpot": "size"}
    if kind not in parameters:
        raise unknown("noise", kind, parameters)
    for key in ("sigma", "size"):
        if key in table and key != parameters[kind]:
            raise InputError(f"{kind.capitalize()} noise has no {key}. Remove that line.")
    if kind == "bernoulli":
        return Bernoulli()
    if kind == "jackpot":
        if "size" not in table:
            raise InputError("Jackpot noise needs the size of a win. Add size = 20, say.")
        return Jackpot(table["size"])
    if "sigma" not in table:
        raise InputError('It has no noise. Add sigma = 0.5, say, or noise = "bernoulli".')
    return Gaussian(table["sigma"])


def _change(position: int, record: Table) -> Change:
    try:
        if "kind" not in record:
            raise InputError(f"It has no kind. Add kind = one of {', '.join(KINDS)}.")
        if (kind := str(record.pop("kind")).strip().lower()) not in KINDS:
            raise unknown("kind", kind, KINDS)
        model = _arguments_of(cast(type, KINDS[kind]), f"A {kind}")
        return KINDS[kind](**_checked(model, record, f"{kind} parameter"))
    except InputError as error:
        raise InputError(f"Change {position}: {error}") from None
