"""Random audiences, for judging `fatigue` on people that it was not made for."""

import numpy as np

import rotting

SEVEN = ("daily-push", "feed", "loyal", "turnover", "no-fatigue", "strangers", "shop")
NEW = ("favourites", "themes", "store", "sittings", "hours", "uneven", "newcomers")
# Constants were chosen with the first family in view. The second is for judging alone.
FITTING_SEED, JUDGING_SEED = 1, 2


def between(generator, low, high):
    return float(np.exp(generator.uniform(np.log(low), np.log(high))))


def random_wear(generator):
    """The built-in shapes, and three that no built-in audience has."""
    floor, middle = generator.uniform(0.2, 0.7), between(generator, 1.5, 6)
    shapes = {
        "none": ("none", 1),
        "power": ("power", (0.2, 0.7)),
        "exponential": ("exponential", (0.1, 0.4)),
        "hyperbolic": ("hyperbolic", (0.15, 0.8)),
        "line": ([(2 * middle, floor)], (0.7, 1.3)),
        "cliff": (lambda dose: floor + (1 - floor) / (1 + (dose / middle) ** 4), (0.7, 1.3)),
        "hump": ([(middle / 2, generator.uniform(1.1, 1.3)), (2 * middle, floor)], (0.7, 1.3)),
    }
    name = list(shapes)[generator.integers(len(shapes))]
    return name, *shapes[name]


def random_audience(seed, number):
    generator = np.random.default_rng([seed, number])
    shape, wear, strength = random_wear(generator)
    recovery = str(generator.choice(["exponential", "long-tailed", "delayed"]))
    half_life, arms = between(generator, 1, 30), int(generator.integers(4, 13))
    days, visits = int(generator.integers(28, 61)), round(between(generator, 200_000, 400_000))
    # In some, people hardly tire of certain arms.
    strength = (0, np.max(strength)) if number % 4 == 3 else strength
    daily = generator.random() < 0.2
    context = {}
    for field in range(generator.integers(3)):
        context[f"field {field}"] = {
            "values": int(generator.choice([0, 2, 3, 5])),
            "spread": generator.uniform(0, 0.25),
            "per": str(generator.choice(["visit", "person"])),
        }
    return rotting.Audience(
        arms,
        people=visits // days if daily else round(visits / between(generator, 8, 60)),
        days=days,
        visits=None if daily else visits,
        rate=between(generator, 0.02, 0.1),
        wear=wear,
        strength=strength,
        half_life=(half_life / 1.5, half_life * 1.5),
        recovery=recovery,
        context=context,
        arm_spread=generator.uniform(0.1, 0.3),
        person_spread=generator.uniform(0.3, 0.7),
        swing=generator.uniform(0.1, 0.4),
        audience_wear=bool(generator.random() < 0.25),
        keen_arms=int(generator.random() < 0.2) * (arms // 3),
        weekly_arms=int(generator.random() < 0.2),
        sale_spread=0.8 * (generator.random() < 0.2),
        name=f"{number}: {shape}, {recovery}",
    )


def family(seed, count):
    return [random_audience(seed, number) for number in range(count)]


# What each audience of a mixed family has. The seed draws every size and shape.
MIXES = (
    ("tastes", "hours"),
    ("category", "slates"),
    ("category", "catalogue", "tastes", "brand"),
    ("tags", "tastes"),
    ("category", "sittings", "tastes"),
    ("tags", "catalogue", "slates", "tireless"),
    ("category", "brand", "hours", "tireless"),
    ("tastes", "sittings", "tireless", "slates"),
)


def random_feature(generator, values, mix, *, wears):
    field = {
        "values": int(values),
        "spread": generator.uniform(0.05, 0.35),
        "context_spread": generator.uniform(0, 0.3),
        "taste_spread": generator.uniform(0.25, 0.7) if "tastes" in mix else 0,
    }
    if not wears:
        return field
    _, wear, strength = random_wear(generator)
    half_life = between(generator, *((0.005, 0.05) if "sittings" in mix else (0.5, 10)))
    half_lives = (half_life / 1.5, half_life * 1.5)
    return field | {"wear": wear, "strength": strength, "half_life": half_lives}


def random_features(generator, mix, arms):
    features = {}
    if "category" in mix:
        values = generator.integers(3, min(16, arms // 3) + 1)
        features["category"] = random_feature(generator, values, mix, wears=True)
    if "tags" in mix:
        tags = random_feature(generator, generator.integers(8, 21), mix, wears=True)
        # An arm has several, whose effects multiply.
        halved = {key: np.divide(tags[key], 2).tolist() for key in ("strength", "taste_spread")}
        features["tags"] = tags | halved | {"tags": int(generator.integers(2, 5))}
    if "brand" in mix:  # It carries no wear and nobody has a taste for it.
        values = generator.integers(4, min(60, arms // 2) + 1)
        features["brand"] = random_feature(generator, values, (), wears=False)
    if features and generator.random() < 0.6:
        features["price"] = random_feature(generator, 0, (), wears=False)
        features["price"]["taste_spread"] = generator.uniform(0, 0.25) * ("tastes" in mix)
    return features


def mixed_audience(seed, number):
    """With tastes, features and the other ways to differ, in mixes that no built-in one has."""
    generator, mix = np.random.default_rng([seed, number, 1]), MIXES[number % len(MIXES)]
    has_features = "category" in mix or "tags" in mix
    arms = int(generator.integers(12, 31) if has_features else generator.integers(5, 13))
    places = int(generator.integers(2, 5)) if "slates" in mix else 1
    rounds, more = between(generator, 100_000, 160_000), {}
    if "catalogue" in mix:
        arms = round(between(generator, 500, 3_000))
        more |= {"lifetime": between(generator, 5, 20), "candidates": generator.integers(15, 36)}
    if "sittings" in mix:
        more |= {"sitting": generator.uniform(3, 15), "sitting_gap": between(generator, 0.3, 3)}
    if "hours" in mix:
        more["hour_swing"] = generator.uniform(0.15, 0.5)
        more["weekday_spread"] = generator.uniform(0.05, 0.25)
    if "tireless" in mix:
        more["tireless_arms"], more["tireless_people"] = generator.uniform(0.1, 0.5, 2)
    if "tastes" in mix:
        more["taste_spread"] = generator.uniform(*((0, 0.3) if has_features else (0.3, 0.8)))
    quick = "sittings" in mix and not has_features
    half_life = between(generator, *((0.005, 0.1) if quick else (1, 30)))
    _, wear, strength = random_wear(generator)
    context = {
        f"field {field}": {
            "values": int(generator.choice([0, 2, 3, 5])),
            "spread": generator.uniform(0, 0.1 if has_features else 0.25),
            "per": str(generator.choice(["visit", "person"])),
        }
        for field in range(generator.integers(3))
    }
    return rotting.Audience(
        arms,
        people=round(rounds / between(generator, 25, 120)),
        days=int(generator.integers(28, 61)),
        visits=round(rounds / places),
        rate=between(generator, 0.04, 0.15),
        wear=wear,
        strength=strength,
        half_life=(half_life / 1.5, half_life * 1.5),
        recovery=str(generator.choice(["exponential", "long-tailed", "delayed"])),
        context=context,
        features=random_features(generator, mix, arms),
        arm_spread=generator.uniform(0.1, 0.3),
        person_spread=generator.uniform(0.3, 0.7),
        swing=generator.uniform(0.1, 0.4),
        places=(generator.uniform(0.6, 0.9) ** np.arange(places)).tolist(),
        name=f"{number}: {', '.join(mix)}",
        **more,
    )


def mixed_family(seed):
    return [mixed_audience(seed, number) for number in range(len(MIXES))]
