import itertools
import math
from decimal import Decimal

import pytest

from rotting import Audience, Gaussian, PowerLaw, Scenario, Table, simulate, theory
from rotting._simulation.built_in import built_in_scenarios
from rotting._simulation.restless import SECOND_SUITE
from rotting._studies.theorems.bounds.problem import pose

QUICK = "--runs", 2, "--workers", 1


def power_laws(table, *curves):
    return "".join(f'[[{table}]]\nshape = "power-law"\n{curve}\n' for curve in curves)


EASY = "theta = 0.2", "theta = 0.4"


@pytest.fixture
def bounds(command, tmp_path):
    def run(arms, curves=(), *options, sigma=0.1, horizon=2000):
        path = tmp_path / "problem.toml"
        tables = power_laws("arms", *arms) + power_laws("curves", *curves)
        path.write_text(f"horizon = {horizon}\nsigma = {sigma}\n{tables}")
        return command("bounds", path, *QUICK, *options)

    return run


def by_policy(outcome):
    return {row["policy"]: row for row in outcome.json["policies"]}


def failing(row):
    return [each["name"] for each in row["assumptions"] if each["status"] == "fails"]


def test_example_4_1_gets_its_astronomical_values_as_numbers(command):
    outcome = command("bounds", "power-law", *QUICK, "--json")
    family, rows = outcome.json["family"], by_policy(outcome)
    assert family["by_differences"]["bound"] == 69_170_176
    assert family["by_sums"]["interval"][1] < family["by_sums"]["bound"] == 68_155
    assert family["balance"] == family["saturation_pulls"] ** 4
    assert family["cto_horizon"] == pytest.approx(2.3355e34, rel=1e-4)
    assert failing(rows["cto"]) == ["No constants"]
    assert rows["d-cto"]["status"] == "vacuous"
    assert "round-robin here" in rows["d-cto"]["conclusion"]
    assert outcome.err == ""


@pytest.mark.parametrize("name", [*SECOND_SUITE, "feed"])
def test_problems_outside_the_theorems_are_refused(command, name):
    assert "rotting compare" in command("bounds", name).refusal


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, scenario in built_in_scenarios().items()
        if not (scenario.curves or name in SECOND_SUITE or isinstance(scenario, Audience))
    ],
)
def test_scenarios_without_a_family_keep_the_bounds_that_need_none(command, name):
    rows = by_policy(command("bounds", name, *QUICK, "--horizon", 3000, "--json"))
    assert failing(rows["greedy"]) == ["No noise"]
    assert failing(rows["cto"]) == failing(rows["d-cto"]) == ["Known curves"]
    for point in rows["swa"]["by_horizon"] + rows["wswa"]["by_horizon"]:
        assert point["mean_regret"] <= min(point["bound"], point["worst_regret"])


def test_a_bound_that_an_even_split_beats_is_weak(command):
    outcome = command("bounds", "drop-large", *QUICK, "--json")
    swa = by_policy(outcome)["swa"]
    assert outcome.json["round_robin_regret"] < swa["bound"] < swa["by_horizon"][-1]["worst_regret"]
    assert swa["status"] == "weak"


def test_negative_means_widen_the_largest_mean(command):
    outcome = command("bounds", "drop-large", *QUICK, "--json")
    swa = by_policy(outcome)["swa"]
    assert swa["bound"] == pytest.approx(theory.swa_bound(2, 10_000, 1, 0.2, max_mean=4))
    measured = simulate("drop-large", "swa", runs=2, horizon=3333, workers=1).regret["swa"]
    assert swa["by_horizon"][-2]["mean_regret"] == pytest.approx(measured.mean())


def test_clicks_get_a_sigma_that_the_theorems_hold_for(command):
    assert command("bounds", "ads", *QUICK, "--horizon", 100, "--json").json["sigma"] == 0.5


def test_the_worst_regret_is_the_worst_of_all_splits():
    arms = [Table([3, 1, -2]), PowerLaw(0.5, offset=-1), PowerLaw(2, scale=4, plateau=2)]
    splits = [split for split in itertools.product(range(8), repeat=3) if sum(split) == 7]
    totals = [sum(arm.means(n).sum() for arm, n in zip(arms, s, strict=True)) for s in splits]
    problem = pose(Scenario(arms, horizon=7, noise=Gaussian(1)), runs=1, seed=0)
    assert problem.worst_regret[-1] == pytest.approx(max(totals) - min(totals))


def test_cto_has_a_bound_from_its_horizon_on(bounds, tmp_path):
    rows = by_policy(bounds(EASY, EASY, "--json", "--report", tmp_path / "page.html"))
    curves = [PowerLaw(0.2), PowerLaw(0.4)]
    assert rows["cto"]["applies_from"] == theory.cto_horizon(curves, 0.1, curves)
    assert [point["bound"] for point in rows["cto"]["by_horizon"][-3:]] == [None, 1, 1]
    assert (rows["cto"]["status"], rows["cto"]["mean_regret"]) == ("informative", 0)
    assert failing(rows["d-cto"]) == ["One best arm"]
    assert (tmp_path / "page.html").read_text().count("<figure") == 3


def test_the_terminal_says_plainly_what_is_vacuous_or_too_early(bounds):
    text = " ".join(bounds(EASY, EASY, horizon=100).out.split())
    assert "The horizon, 100, is below the bound on T*" in text
    assert "That is vacuous: no policy can lose more than" in text


def test_d_cto_gets_the_bound_of_its_arms_constants(bounds):
    arms, family = ["theta = 2\noffset = 0.03", "theta = 2"], ["theta = 0.3", "theta = 2"]
    curves = [PowerLaw(0.3), PowerLaw(2)]
    expected = theory.d_cto_bound(curves, 0.1, [curves[1]] * 2, [0.03, 0], 2000)
    assert by_policy(bounds(arms, family, "--json"))["d-cto"]["bound"] == pytest.approx(expected)


def test_a_bound_beyond_floats_is_text_in_json_and_off_the_scale_in_the_plot(bounds, tmp_path):
    arms, family = ["theta = 0.01", "theta = 2\noffset = 0.0001"], ["theta = 0.01", "theta = 2"]
    outcome = bounds(arms, family, "--json", "--report", tmp_path / "page.html")
    assert math.floor(Decimal(by_policy(outcome)["d-cto"]["bound"]).log10()) == 400
    assert "off the scale" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("arms", "family", "cto", "d_cto"),
    [
        (["theta = 0.3"], EASY, ["Known curves"], ["Known curves"]),
        (["theta = 0.3"], ["theta = 0.3"] * 2, ["4.2"], ["4.3"]),
        (["theta = 0.6"], ["theta = 0.6", "theta = 0.7"], ["4.2"], ["4.3"]),
    ],
)
def test_the_assumption_that_fails_is_named(bounds, arms, family, cto, d_cto):
    rows = by_policy(bounds(arms, family, "--json"))
    assert (failing(rows["cto"]), failing(rows["d-cto"])) == (cto, d_cto)
    assert rows["cto"]["bound"] is rows["d-cto"]["bound"] is None


def test_a_count_out_of_reach_is_undecided_and_says_why(bounds):
    family = ["theta = 0.499999999", "theta = 0.6"]
    outcome = bounds([family[0], f"{family[1]}\noffset = 1"], family, "--json", sigma=1)
    assert by_policy(outcome)["d-cto"]["status"] == "undecided"
    assert "too long to write out" in outcome.json["family"]["undecided"][0]


def test_json_tells_an_infinite_count_from_an_undecided_one(bounds):
    twins = ["theta = 0.3"] * 2
    family = bounds(twins, twins, "--json").json["family"]
    assert family["by_sums"]["bound"] == family["cto_horizon"] == "Infinity"
    assert family["undecided"] == []


def test_without_noise_greedy_has_a_bound(bounds):
    greedy = by_policy(bounds(EASY, (), "--json", sigma=0))["greedy"]
    assert (greedy["status"], greedy["bound"]) == ("informative", 2)


def test_the_smallest_problem_has_a_report(bounds, tmp_path):
    outcome = bounds(["theta = 1\nscale = 0"], (), "--report", tmp_path / "page.html", horizon=2)
    assert outcome.code == 0
    assert "vacuous" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("option", ["--runs", "--horizon", "--seed", "--workers"])
def test_a_bad_option_is_named(command, option):
    assert option[2:] in command("bounds", "steady", option, -1).refusal
