"""Users' own scenarios, as TOML."""

import tomllib
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from rotting._curves import Curve, curve_from_record
from rotting._errors import InputError, check_whole, quoted, unknown
from rotting._noise import Bernoulli, Gaussian, Jackpot, Noise
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.changes import KINDS, Change
from rotting._simulation.scenario import Scenario, naming_arm

FORMAT_VERSION = 2
LARGEST_FILE = 20_000_000
_NOISE_KEYS = ("noise", "sigma", "size")
_KEYS = ("version", "name", "description", "horizon", *_NOISE_KEYS, "arms", "curves", "changes")
_TEXT_KEYS = ("name", "description", "noise", "shape", "kind", "arm")


def read_scenario(path: Path) -> Scenario | Audience:
    try:
        return _scenario(_document(path), default_name=path.stem)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _document(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    if len(data) > LARGEST_FILE:
        raise InputError(f"It is over {LARGEST_FILE // 10**6} MB. Use Scenario.from_means instead.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError("It is not text. Save it as UTF-8.")
    try:
        return tomllib.loads(str(text))
    except ValueError as error:
        raise InputError(f"It is not valid TOML: {error}. Correct that line.") from None
    except RecursionError:
        raise InputError("Its brackets nest too deeply. A scenario needs three levels.") from None


def _with_plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    plain = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(plain) < len(table):
        raise InputError(f"Two of the keys {quoted(list(table))} mean the same. Keep one.")
    for key, value in plain.items():
        if key not in _TEXT_KEYS and isinstance(value, str) and value.strip()[-1:].isdigit():
            raise InputError(f"{quoted(key)} is the text {quoted(value)}. Leave out the quotes.")
    return plain


def _scenario(document: dict[str, Any], default_name: str) -> Scenario | Audience:
    document = _with_plain_keys(document)
    if check_whole("version", document.get("version", 1), at_least=1) > FORMAT_VERSION:
        raise InputError(f"It has format version {document['version']}. Upgrade rotting.")
    if document.keys() & {"people", "days"}:
        return _audience(document, default_name)
    for key in document:
        if key not in _KEYS:
            raise unknown("key", key, _KEYS)
    if "horizon" not in document:
        raise InputError("It has no horizon. Put a line such as horizon = 10000 at the top.")
    arms: dict[str, Curve] = {}
    noises: list[Noise] = []
    for position, record in enumerate(_tables(document, "arms")):
        name = str(record.pop("name", position))
        if name in arms:
            raise InputError(f"Two arms are named {quoted(name)}. Rename one.")
        own = {key: record.pop(key) for key in _NOISE_KEYS if key in record}
        noises.append(naming_arm(name, _noise, own) if own else _noise(document))
        arms[name] = naming_arm(name, curve_from_record, record)
    changes = _tables(document, "changes") if "changes" in document else []
    family = _tables(document, "curves") if "curves" in document else []
    return Scenario(
        arms,
        horizon=document["horizon"],
        noise=noises,
        changes=[_change(position, record) for position, record in enumerate(changes, 1)],
        curves=[curve_from_record(record) for record in family] or None,
        name=str(document.get("name", default_name)),
        description=str(document.get("description", "")),
    )


def _audience(document: dict[str, Any], default_name: str) -> Audience:
    settings: dict[str, Any] = {"name": default_name, "description": "", **document}
    settings.pop("version", None)
    if isinstance(context := settings.get("context"), dict):
        settings["context"] = {
            name: _with_plain_keys(field) if isinstance(field, dict) else field
            for name, field in context.items()
        }
    known = [each.name for each in fields(Audience)]
    for key in settings:
        if key not in known:
            raise unknown("key of an audience", key, known)
    for key in ("arms", "people", "days"):
        if key not in settings:
            raise InputError(f"An audience needs {key}. Put a line such as {key} = 30 at the top.")
    settings.update(name=str(settings["name"]), description=str(settings["description"]))
    return Audience(**settings)


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    tables = document.get(key)
    if not tables or not isinstance(tables, list) or not all(type(t) is dict for t in tables):
        raise InputError(f"It lists no {key}. Start each with a line [[{key}]].")
    return [_with_plain_keys(table) for table in tables]


def _noise(table: dict[str, Any]) -> Noise:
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


def _change(position: int, record: dict[str, Any]) -> Change:
    try:
        if "kind" not in record:
            raise InputError(f"It has no kind. Add kind = one of {', '.join(KINDS)}.")
        if (kind := str(record.pop("kind")).strip().lower()) not in KINDS:
            raise unknown("kind", kind, KINDS)
        defaults = {each.name: each.default for each in fields(KINDS[kind])}
        for key in record:
            if key not in defaults:
                raise unknown(f"{kind} parameter", key, defaults)
        for key, default in defaults.items():
            if default is MISSING and key not in record:
                raise InputError(f"A {kind} needs {key}. Add it.")
        return KINDS[kind](**record)
    except InputError as error:
        raise InputError(f"Change {position}: {error}") from None
