"""Drawing the arms' features in one run: what policies are told, and what each value does."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rotting._curves import Floats, Ints
from rotting._simulation.audiences.audience import Audience
from rotting._simulation.audiences.fields import count_values, value_name
from rotting._simulation.audiences.shapes import draw_wear
from rotting._simulation.audiences.world import Features

# A number is told as a price might be, and acts through its log.
_MEDIAN_NUMBER, _NUMBER_SPREAD = 40.0, 0.5


class DrawnFeatures(NamedTuple):
    told: list[dict[str, Any]]  # For each arm.
    effects: Features
    fit: Floats  # [context value, arm]: what the features add to `Arms.fit`.


def draw_features(audience: Audience, generator: Generator) -> DrawnFeatures:
    arms, contexts = len(audience.arm_names), count_values(audience.context)
    told: list[dict[str, Any]] = [{} for _ in range(arms)]
    fit, first, fields = np.zeros((contexts, arms)), 0, []
    for name, field in audience.features.items():
        values = max(1, field["values"])
        value, weight, texts = _draw_values(field, arms, generator)
        for features, text in zip(told, texts, strict=True):
            features[name] = text
        suits = generator.normal(0, field["context_spread"], (contexts, values))
        for slot in range(value.shape[1]):
            fit += suits[:, value[:, slot]] * weight[:, slot]
        liking = generator.normal(0, field["spread"], values)
        liking = liking + generator.normal(0, field["taste_spread"], (audience.people, values))
        wearing = field["wear"], field["strength"], field["half_life"], audience.recovery
        wear, fading = draw_wear(*wearing, values, generator)
        fields.append(Features(first + value, weight, liking, wear, fading))
        first += values
    return DrawnFeatures(told, _joined(fields, arms), fit)


def _draw_values(
    field: Mapping[str, Any], arms: int, generator: Generator
) -> tuple[Ints, Floats, list[Any]]:
    """The arms' values and their weights, as in `Features`, and the same as policies are told."""
    if not field["values"]:
        numbers = (_MEDIAN_NUMBER * generator.lognormal(0, _NUMBER_SPREAD, arms)).round(2)
        weight = np.log(numbers / _MEDIAN_NUMBER)[:, None] / _NUMBER_SPREAD
        return np.zeros((arms, 1), np.int64), weight, numbers.tolist()
    if not field["tags"]:  # The values share the arms evenly.
        value = generator.permutation(arms) % field["values"]
        return value[:, None], np.ones((arms, 1)), list(map(value_name, value))
    tags = np.array([generator.choice(field["values"], field["tags"], False) for _ in range(arms)])
    held = np.arange(field["tags"]) <= generator.integers(field["tags"], size=(arms, 1))
    lists = [list(map(value_name, sorted(row[own]))) for row, own in zip(tags, held, strict=True)]
    return tags, held.astype(float), lists


def _joined(fields: list[Features], arms: int) -> Features:
    if not fields:
        return Features(np.zeros((arms, 0), np.int64), *np.zeros((4, 0, 0)))
    value, weight, liking, wear, fading = zip(*fields, strict=True)
    return Features(
        np.hstack(value), np.hstack(weight), np.hstack(liking), np.vstack(wear), np.vstack(fading)
    )
