"""Random audiences, for judging `fatigue` on people that it was not made for."""

import numpy as np

import rotting

SEVEN = ("daily-push", "feed", "loyal", "turnover", "no-fatigue", "strangers", "shop")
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
