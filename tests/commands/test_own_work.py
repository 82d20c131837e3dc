"""A researcher's own policy, several scenarios, an export, and results as CSV."""

import csv
from pathlib import Path

import numpy as np
import pytest

import rotting

SMALL = ("--runs", 2, "--horizon", 200, "--workers", 1)
STUBBORN = """
class Stubborn:
    def __init__(self, arm=0):
        self.arm = [0, 1][arm]  # Fails for a float.
    def start(self, setup): ...
    def select(self): return self.arm
    def update(self, arm, reward): ...
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # So that the path is put back afterwards.
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(STUBBORN)
    Path("broken.py").write_text("1 / 0")


def test_compare_takes_a_class_from_a_file(command, mine):
    policies = ("--policy", "mine.py:Stubborn", "--policy", "mine.py:Stubborn:arm=1")
    record = command("compare", "paper-np", *policies, *SMALL, "--json").json
    regrets = {row["policy"]: row["mean_regret"] for row in record["policies"]}
    assert regrets == {"mine.py:Stubborn": 100, "mine.py:Stubborn:arm=1": 0}


def test_tune_takes_a_class_and_several_scenarios(command, mine):
    search = ("tune", "paper-np", "drop-large", "--policy", "mine.py:Stubborn", "--grid", "arm=0,1")
    record = command(*search, *SMALL, "--json").json
    assert record["scores"] == {"Stubborn:arm=1": 1, "Stubborn:arm=0": 2}
    assert [each["scenario"]["name"] for each in record["scenarios"]] == ["paper-np", "drop-large"]
    assert "Mean rank" in command(*search, *SMALL).out


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mine.py", "names no class"),
        ("yours.py:Stubborn", "There is no file"),
        ("mine.py:Stuborn", "Did you mean 'Stubborn'"),
        ("mine.py:Stubborn:leg=1", "Cannot make"),
        ("mine.py:Stubborn:arm", "Cannot read"),
        ("broken.py:Stubborn", "ZeroDivisionError"),
    ],
)
def test_a_wrong_policy_file_gets_one_line(command, mine, spec, message):
    assert message in command("compare", "paper-np", "--policy", spec).refusal


def test_with_several_scenarios_the_least_geometric_mean_wins():
    grid, options = {"alpha": [0.01, 0.5, 8]}, {"runs": 6, "horizon": 3000, "workers": 1}
    result = rotting.tune(["steady", "linear"], "ucb1", grid, **options)
    alone = [rotting.tune(name, "ucb1", grid, **options).search for name in ("steady", "linear")]
    products = {
        key: np.prod([each.regret[key].mean() for each in alone]) for key in result.settings
    }
    assert result.best == min(products, key=products.get)
    assert [(each.scenario.name, each.seed) for each in result.fresh_runs] == [
        ("steady", 1),
        ("linear", 1),
    ]


def test_results_go_to_csv(tmp_path):
    result = rotting.simulate("paper-np", {"=a, b": "ucb1", "c": "wswa"}, runs=3, horizon=200)
    result.to_csv(tmp_path / "runs.csv")
    rows = list(csv.DictReader((tmp_path / "runs.csv").read_text().splitlines()))
    assert [row["policy"] for row in rows] == ["'=a, b"] * 3 + ["c"] * 3
    assert [float(row["regret"]) for row in rows[3:]] == result.regret["c"].tolist()
    assert [int(row["pulls 1"]) for row in rows[3:]] == result.pulls["c"][:, 1].tolist()
    with pytest.raises(rotting.InputError, match="Cannot write"):
        result.to_csv(tmp_path / "missing" / "runs.csv")


class ForClicks:
    def start(self, setup): ...

    def select(self):
        return 0

    def update(self, arm, reward):
        assert reward in (0, 1)


def test_a_policy_for_clicks_only_can_be_checked():
    rotting.check_policy(ForClicks(), clicks_only=True)
    with pytest.raises(rotting.InputError, match="give clicks_only=True"):
        rotting.check_policy(ForClicks())


def test_an_export_becomes_the_scenario_that_compare_plays(command):
    export = Path(__file__).parents[1] / "planning" / "reading" / "exports" / "plain.csv"
    scenario = rotting.Scenario.from_model(rotting.fit(rotting.read_export(export)))
    record = command("compare", export, "--policy", "round-robin", *SMALL, "--json").json
    regret = rotting.simulate(scenario, "round-robin", runs=2, horizon=200).regret["round-robin"]
    assert record["policies"][0]["mean_regret"] == regret.mean() > 0
    with pytest.raises(rotting.InputError, match="is not a model"):
        rotting.Scenario.from_model(export)


@pytest.mark.parametrize("runs", [1, 2])
def test_a_page_speaks_of_intervals_only_where_it_has_them(command, tmp_path, runs):
    page = tmp_path / "page.html"
    size = ["--policy", "ucb1", "--runs", runs, "--horizon", 100, "--report", page]
    for arguments in (["compare", "waves"], ["tune", "waves", "steady", "--grid", "alpha=1,2"]):
        assert command(*arguments, *size).code == 0
        text = page.read_text("utf-8")
        assert ("95% " in text) == (runs > 1)
        assert "best possible play" not in text
