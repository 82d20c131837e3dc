"""`--policy file.py:Class`: a policy of the user's own, on the command line."""

import re
import runpy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rotting._errors import InputError, quoted, unknown

_SPEC = re.compile(r"(?P<file>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<settings>.*))?)?", re.IGNORECASE)


def number_or_text(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def own_policy_maker(spec: str) -> Callable[..., Any] | None:
    """What makes the policy `file.py:Class:key=value,…` from further keywords. None for a name."""
    if (parts := _SPEC.fullmatch(spec.strip())) is None:
        return None
    path, name = Path(parts["file"]), (parts["name"] or "").strip()
    if not name.isidentifier():
        raise InputError(f"{quoted(spec)} names no class. Write {path.name}:MyPolicy.")
    if not path.is_file():
        raise InputError(f"There is no file {quoted(str(path))}. Check the path.")
    settings = {}
    for setting in filter(str.strip, (parts["settings"] or "").split(",")):
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not equals or key in settings:
            raise InputError(
                f"Cannot read {quoted(setting)} in the policy {quoted(spec)}. "
                "Write file.py:Class:key=value,key=value, with each key once."
            )
        settings[key] = number_or_text(value)
    makers = {key: value for key, value in _names_in(path).items() if callable(value)}
    if name not in makers:
        raise unknown(f"class in {path.name}:", name, makers)
    maker = partial(makers[name], **settings)
    vars(maker)["name"] = name
    return maker


def _names_in(path: Path) -> dict[str, Any]:
    sys.path.append(str(path.resolve().parent))  # So that it can import the files beside it.
    try:
        return runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path} raised {quoted(error, 200)}. Run it to see where.") from error


def named_policies(specs: list[str]) -> dict[str, Any]:
    """The policies by label, with those of the user's own made."""
    policies: dict[str, Any] = {}
    for spec in specs:
        maker = own_policy_maker(spec)
        try:
            policies[spec] = spec if maker is None else maker()
        except (TypeError, ValueError) as error:
            raise InputError(f"Cannot make {quoted(spec)}: {error}. Check its keys.") from error
    return policies
