"""The fields of a simulated context and of simulated arms' features, as a user describes them."""

from collections.abc import Mapping, Sequence
from typing import Any

from rotting._errors import InputError, check_number, check_whole, quoted, unknown
from rotting._kernels.people.context import LONGEST_TEXT, MOST_FIELDS
from rotting._simulation.audiences.shapes import check_shape, check_wear

Range = float | Sequence[float]
Fields = Mapping[str, Mapping[str, Any]]

_MOST_FEATURE_VALUES, _MOST_TAGS = 10_000, 16
_CONTEXT_FIELD = {"values": 0, "spread": 0.2, "per": "visit"}
_FEATURE = {
    "values": 0,
    "tags": 0,
    "spread": 0.2,
    "context_spread": 0.0,
    "taste_spread": 0.0,
    "wear": None,
    "strength": 1.0,
    "half_life": 7.0,
}


def value_name(value: int) -> str:
    return f"v{value}"


def count_values(fields: Fields) -> int:
    """A number counts as one value."""
    return sum(max(1, field["values"]) for field in fields.values())


def check_spread(name: str, spread: object) -> float:
    return check_number(name, spread, at_least=0, at_most=5)


def check_range(name: str, given: Range, **limits: float) -> tuple[float, float]:
    ends = given if isinstance(given, list | tuple) and len(given) == 2 else (given, given)
    low, high = sorted(check_number(name, end, **limits) for end in ends)
    return low, high


def check_strength(name: str, strength: Range) -> tuple[float, float]:
    return check_range(name, strength, at_least=0, at_most=100)


def check_half_life(name: str, days: Range) -> tuple[float, float]:
    return check_range(name, days, at_least=1e-6, at_most=1e9)


def check_context_fields(context: object) -> Fields:
    checked = {}
    for name, given in _described("context", context, _CONTEXT_FIELD, "device").items():
        field = {**_CONTEXT_FIELD, **given}
        checked[name] = {
            "values": check_whole(f"The values of {quoted(name)}", field["values"]),
            "spread": check_spread(f"The spread of {quoted(name)}", field["spread"]),
            "per": check_shape("per", field["per"], ["visit", "person"]),
        }
    return checked


def check_features(features: object) -> Fields:
    described = _described("features", features, _FEATURE, "category")
    return {name: _checked_feature(quoted(name), given) for name, given in described.items()}


def _checked_feature(name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    implied = "hyperbolic" if given.keys() & {"strength", "half_life"} else "none"
    field = {**_FEATURE, "wear": implied, **given}
    values = check_whole(f"The values of {name}", field["values"], at_most=_MOST_FEATURE_VALUES)
    tags = check_whole(f"The tags of {name}", field["tags"], at_most=_MOST_TAGS)
    wear = check_wear(field["wear"])
    if tags > values:
        raise InputError(f"An arm has up to {tags} tags of {name}. Give at least as many values.")
    if not values and wear != "none":
        raise InputError(f"The feature {name} is a number, which carries no wear. Give it values.")
    spreads = ("spread", "context_spread", "taste_spread")
    return {
        "values": values,
        "tags": tags,
        **{key: check_spread(f"The {key} of {name}", field[key]) for key in spreads},
        "wear": wear,
        "strength": check_strength(f"The strength of {name}", field["strength"]),
        "half_life": check_half_life(f"The half_life of {name}", field["half_life"]),
    }


def _described(what: str, fields: object, keys: Mapping[str, object], example: str) -> Fields:
    """The fields in the order of their names, if each is a dict of those keys."""
    if not isinstance(fields, Mapping) or not all(isinstance(f, Mapping) for f in fields.values()):
        raise InputError(
            f"{what} is {quoted(fields)}. Describe each field, as in "
            f"{{'{example}': {{'values': 3, 'spread': 0.2}}}}."
        )
    if len(fields) > MOST_FIELDS:
        raise InputError(f"{what} has {len(fields):,} fields. Keep at most {MOST_FIELDS}.")
    for name, given in fields.items():
        if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= LONGEST_TEXT):
            raise InputError(
                f"A field's name must be text of 1 to {LONGEST_TEXT} characters, "
                f"not {quoted(name)}."
            )
        for key in given.keys() - keys.keys():
            raise unknown(f"key of the field {quoted(name)}", str(key), keys)
    return dict(sorted(fields.items()))
