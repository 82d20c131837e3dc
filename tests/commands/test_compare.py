import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import rotting
from rotting._cli.compare import POLICIES_FOR_KNOWN_CURVES, USUAL_POLICIES

EXPORT = Path(__file__).parents[1] / "planning" / "reading" / "exports" / "plain.csv"
SMALL = ("--runs", 6, "--horizon", 2000, "--workers", 1)
THREE = ("--policy", "round-robin", "--policy", "wswa:alpha=0.2", "--policy", "ucb1")
ODD_NAMES = r"""
name = "<script>alert(1)</script> [bold]x[/bold] \u001b[2J"
horizon = 300
sigma = 0.1

[[arms]]
name = "$5 <b>off</b> $\\frac"
shape = "constant"
level = 0.5

[[arms]]
name = "_夏のセール"
shape = "linear"
start = 1
pulls = 200
"""


def test_json_holds_what_simulate_finds_best_first(command):
    record = command("compare", "paper-av", *THREE, *SMALL, "--seed", 3, "--json").json
    result = rotting.simulate("paper-av", THREE[1::2], runs=6, horizon=2000, seed=3, workers=1)
    assert (record["scenario"]["horizon"], record["runs"], record["seed"]) == (2000, 6, 3)
    means = [entry["mean_regret"] for entry in record["policies"]]
    assert means == sorted(regret.mean() for regret in result.regret.values())
    for entry in record["policies"]:
        policy = entry["policy"]
        assert entry["regret"] == result.regret[policy].tolist()
        assert entry["interval"] == list(result.interval(policy))
        assert entry["percentile_99"] == np.percentile(entry["regret"], 99)
        assert sum(entry["mean_pulls"]) == pytest.approx(2000)
        assert entry["wins"] == {
            other: result.wins(policy, other) for other in result.regret if other != policy
        }


def test_the_table_ranks_the_policies_within_eighty_columns(command):
    outcome = command("compare", "paper-np", *THREE, *SMALL)
    assert (outcome.code, outcome.err) == (0, "")
    # An even split gives 1,000 of the 2,000 pulls to the arm that is 0.5 worse, in every run.
    assert re.search(r"3 +round-robin +500 ± 0 +500", outcome.out)
    assert max(map(len, outcome.out.splitlines())) <= 80


def test_known_curves_add_the_policies_that_use_them(command):
    def played(scenario):
        record = command("compare", scenario, "--runs", 1, "--horizon", 50, "--json").json
        return {entry["policy"] for entry in record["policies"]}

    assert played("steady") == set(USUAL_POLICIES)
    assert played("paper-av") == {*USUAL_POLICIES, *POLICIES_FOR_KNOWN_CURVES}


def test_late_rewards_reach_the_simulator(command):
    late = ("--policy", "ucb1", "--delay", 50, "--zero-delay", 200)
    (entry,) = command("compare", "ads", *late, *SMALL, "--json").json["policies"]
    result = rotting.simulate(
        "ads", "ucb1", runs=6, horizon=2000, delay=50, zero_delay=200, workers=1
    )
    assert entry["regret"] == result.regret["ucb1"].tolist()


def test_one_run_of_one_round_has_no_interval_and_still_a_report(command, tmp_path):
    tiny = ("compare", "paper-np", *THREE, "--runs", 1, "--horizon", 1)
    assert command(*tiny, "--json").json["policies"][0]["interval"] == [None, None]
    outcome = command(*tiny, "--report", tmp_path / "r.html")
    assert (outcome.code, outcome.err) == (0, f"Wrote {tmp_path / 'r.html'}\n")
    assert "nan" not in outcome.out


def test_the_report_is_whole_and_users_names_stay_text(command, tmp_path, missing_program):
    from playwright.sync_api import sync_playwright

    (tmp_path / "odd.toml").write_text(ODD_NAMES, encoding="utf-8")
    report = tmp_path / "report.html"
    outcome = command("compare", tmp_path / "odd.toml", *THREE, "--runs", 4, "--report", report)
    assert "[bold]x[/bold]" in outcome.out
    assert "\x1b" not in outcome.out
    chromium = shutil.which("chromium") or missing_program("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 375, "height": 700})
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(report.as_uri())
        assert requested == [report.as_uri()]
        assert "<script>alert(1)</script>" in page.inner_text("h1")
        assert page.locator("main script, b").count() == 0
        regret, curves, pulls = page.locator("svg:visible").all_text_contents()
        assert "wswa:alpha=0.2" in regret
        assert r"$5 <b>off</b> $\frac" in curves
        assert "_夏のセール" in curves
        assert "oracle" in pulls
        assert page.locator("table").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_an_export_becomes_a_scenario_that_says_it_is_simulated(command):
    outcome = command("compare", EXPORT, *THREE, *SMALL, "--json")
    scenario = outcome.json["scenario"]
    curves, _ = rotting.fit(rotting.read_export(EXPORT))._wear_scenario()
    assert (scenario["noise"], scenario["arms"]) == ("bernoulli", list(curves))
    assert "simulation from curves fitted" in scenario["description"]
    assert "Read " in outcome.err
    assert "simulation from curves fitted" in command("compare", EXPORT, *THREE, *SMALL).out


def test_an_export_takes_the_options_for_reading_it(command):
    refusal = command("compare", EXPORT, "--success-column", "Purchases").refusal
    assert "Purchases" in refusal


def test_a_report_never_replaces_the_scenario(command, tmp_path):
    path = tmp_path / "odd.toml"
    path.write_text(ODD_NAMES, encoding="utf-8")
    assert "also an input" in command("compare", path, "--report", path).refusal
    assert path.read_text(encoding="utf-8") == ODD_NAMES


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["paper-avv"], "Did you mean 'paper-av'?"),
        (["paper-av", "--policy", "wswaa"], "Did you mean 'wswa'?"),
        (["paper-av", "--policy", "wswa:alhpa=1"], "Did you mean 'alpha'?"),
        (["paper-av", "--policy", "wswa:alpha=-1"], "alpha must be"),
        (["steady", "--policy", "cto"], "cto needs curves"),
        (["paper-av", "--policy", "ucb1", "--runs", "0"], "runs must be"),
        (["paper-av", "--runs", "many"], "--runs"),
        (["paper-av", "--horizon", "0"], "horizon must be"),
        (["paper-av", "--policy", "ucb1", "--seed", "-1"], "seed must be"),
        (["paper-av", "--policy", "ucb1", "--workers", "0"], "workers must be"),
        (["paper-av", "--date-order", "dmy"], "not an export"),
        (["paper-av", "--report", "no-such-folder/r.html"], "does not exist"),
        (["missing.toml"], "missing.toml"),
        (["missing.csv"], "missing.csv"),
        ([], "SCENARIO"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, message):
    assert message in command("compare", *arguments).refusal


def test_progress_goes_to_a_terminal_on_stderr_and_leaves_json_alone(command, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    outcome = command("compare", "paper-np", *THREE, *SMALL, "--json")
    assert outcome.json["runs"] == 6
    assert "100%" in outcome.err
