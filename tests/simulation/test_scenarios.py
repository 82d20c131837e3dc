import math
from pathlib import Path

import numpy as np
import pytest

from rotting import (
    Bernoulli,
    Constant,
    Exponential,
    Gaussian,
    InputError,
    Linear,
    PowerLaw,
    Scenario,
    Step,
    Table,
    simulate,
)
from rotting._simulation.built_in import SUITE, built_in_scenarios
from rotting._simulation.simulator import as_scenario

SAMPLE = Path(__file__).parent / "samples" / "scenario-v1.toml"
TEXT = SAMPLE.read_text("utf-8")
ARMS = (
    Constant(0.3),
    Step(start=1, floor=0.1, pulls=40),
    Linear(start=0.8, pulls=200),
    Exponential(start=0.9, floor=0.2, half_life=30),
    PowerLaw(0.3, scale=0.5, offset=0.1, plateau=10),
    Table([0.9, 0.5, 0.25]),
)


def test_the_suite_has_the_published_sizes():
    scenarios = [built_in_scenarios()[name] for name in SUITE]
    assert [len(each.arm_names) for each in scenarios] == [2, 10, 10, 2, 2, 2, 10, 10, 10, 8]
    assert [each.horizon // 1000 for each in scenarios] == [30, 30, 30, 10, 10, 10, 25, 20, 20, 200]


def test_random_arms_depend_on_seed_and_run_alone():
    draw = as_scenario("paper-anv").draw
    assert draw(seed=1, run=2) == draw(seed=1, run=2)
    assert len({draw(seed=1, run=2), draw(seed=1, run=3), draw(seed=2, run=2)}) == 3


def test_a_rise_is_refused_with_its_arm_and_pull():
    with pytest.raises(InputError, match="Arm 1: The mean rises at pull 3"):
        Scenario.from_means([[1, 1, 1], [1, 0.5, 0.6]], noise=Gaussian(1))
    with pytest.raises(InputError, match="Arm 'wave': The mean rises at pull 4"):
        Scenario({"wave": math.cos}, horizon=10, noise=Gaussian(1))


@pytest.mark.parametrize("means", [[], [1, 2], [[1], [1, 0]], "text", [[[1]]]])
def test_means_must_be_a_table(means):
    with pytest.raises(InputError, match="one row for each arm"):
        Scenario.from_means(means, noise=Gaussian(1))


def test_bernoulli_means_must_be_chances():
    with pytest.raises(InputError, match=r"write 2% as 0\.02"):
        Scenario([Constant(2)], horizon=5, noise=Bernoulli())


@pytest.mark.parametrize("start", [0.2, 0.6, 0.99])
def test_bernoulli_sigma_is_the_largest_deviation(start):
    scenario = Scenario([Exponential(start=start, half_life=30)], horizon=20, noise=Bernoulli())
    means = scenario.draw()[0].means(20)
    assert scenario._sigma(scenario.draw()) == pytest.approx(np.sqrt(means * (1 - means)).max())


@pytest.mark.parametrize(
    "data",
    [
        SAMPLE.read_bytes(),
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("half_life", "Half-Life").replace("power-law", "Power Law").encode(),
    ],
    ids=["frozen", "marked", "windows", "spelling"],
)
def test_reads_the_frozen_sample_however_it_was_saved(data, tmp_path):
    (tmp_path / "mine.TOML").write_bytes(data)
    scenario = as_scenario(tmp_path / "mine.TOML")
    assert scenario.draw() == ARMS
    assert scenario.arm_names == ("steady", "cliff", "slope", "café", "long tail", "5")
    assert (scenario.name, scenario.horizon, scenario.noise) == ("every shape", 500, Gaussian(0.25))
    assert scenario.curves == (PowerLaw(0.3),)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 3", "Upgrade rotting"),
        ("horizon", "horizn", "Did you mean 'horizon'"),
        ("horizon = 500", "", "no horizon"),
        ("sigma = 0.25", "", "no noise"),
        ("sigma = 0.25", "sigma = 0,25", "not valid TOML.*line 7"),
        ("sigma = 0.25", "sigma = " + "[" * 5000, "nest too deeply"),
        ("sigma = 0.25", 'sigma = "0.25"', "Leave out the quotes"),
        ('"step"', '"stepp"', "Arm 'cliff'.*Did you mean 'step'"),
        ("floor = 0.1", "floor = 2", "Arm 'cliff': The mean rises at pull 41"),
        ("half_life = 30", "", "needs half_life"),
        ('"slope"', '"cliff"', "Two arms are named"),
        ("level = 0.3", 'level = "0.3"', "'level' is the text '0.3'. Leave out the quotes"),
        ("[[curves]]", "[curves]", r"Start each with \[\[curves"),
        ("[[arms]]", "[[curves]]", "It lists no arms"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_gets_cause_and_remedy(old, new, message, tmp_path):
    (tmp_path / "mine.toml").write_text(TEXT.replace(old, new), "utf-8")
    with pytest.raises(InputError, match=rf"mine\.toml: .*{message}"):
        as_scenario(tmp_path / "mine.toml")


@pytest.mark.parametrize("encoding", ["utf-16", "cp1250"])
def test_another_encoding_is_not_guessed(encoding, tmp_path):
    (tmp_path / "mine.toml").write_text(TEXT.replace("café", "čaj"), encoding)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        as_scenario(tmp_path / "mine.toml")


def test_an_unknown_name_or_path():
    with pytest.raises(InputError, match="Did you mean 'paper-av'"):
        as_scenario("paperav")
    with pytest.raises(InputError, match="No such file"):
        as_scenario("absent.toml")


def test_arms_can_be_drawn_by_name():
    def arms(generator):
        return {"a": Constant(generator.random())}

    scenario = Scenario(arms, horizon=5, noise=Bernoulli())
    assert scenario.arm_names == ("a",)
    assert scenario.draw(run=0) != scenario.draw(run=1)
    with pytest.raises(InputError, match="seed must be"):
        scenario.draw(seed=-1)


def test_a_built_in_scenario_cannot_be_changed_for_others():
    simulate("drop-small", "ucb1", runs=1).scenario.horizon = 7
    assert simulate("drop-small", "ucb1", runs=1).scenario.horizon > 7
