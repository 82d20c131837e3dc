import csv
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import rotting
from benchmarks.accounts import simulate_account

EXPORTS = Path(__file__).parents[1] / "planning" / "reading" / "exports"
PLAIN = EXPORTS / "plain.csv"
ODD_NAMES = ["<script>alert(1)</script>", "[bold]x[/]", "$\\x$", "=1+1", "春のセール", ":smile:"]


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def export(folder, names=(), **kind):
    account = simulate_account(**kind)
    account_names = dict(zip(account.names, names, strict=False))
    account.history().with_columns(pl.col("arm").replace(account_names)).write_csv(folder / "a.csv")
    return folder / "a.csv"


@pytest.mark.parametrize("name", ["meta.csv", "google-for-excel.csv", "tiktok.xlsx"])
def test_json_has_every_ad(command, name):
    plan = command("plan", EXPORTS / name, "--json").json
    assert {ad["name"]: (ad["impressions"], ad["successes"]) for ad in plan["arms"]} == {
        "Spring sale, video": (104841, 1746),
        'Café "fresh" banner': (98082, 2131),
        "Free delivery": (82756, 1650),
    }
    assert {"id", "declining", "wearing", "advice", "reason"} <= plan["arms"][0].keys()
    assert sum(ad["share"] for ad in plan["arms"]) == pytest.approx(1)
    assert plan["last_day"] == "2026-03-29"
    assert plan["notes"][0].startswith("Read 75 rows")


def test_the_terminal_leads_with_the_goal_and_is_short(command, tmp_path):
    path = export(tmp_path, ["A very long name " * 5], ads=55, ad_sets=8, days=20, latest_start=3)
    plan, out = command("plan", path, "--json").json, command("plan", path).out
    lines, words = out.splitlines(), " ".join(out.split())
    assert max(map(len, lines)) <= 80
    assert len(lines) < 80
    assert words.startswith(plan["goal"])
    assert plan["actions"]
    assert all(action["text"] in words for action in plan["actions"])
    assert "35 more running ads" in words
    assert "…" not in out


def test_names_stay_text(command, tmp_path):
    path, page, table = export(tmp_path, ODD_NAMES, ads=6), tmp_path / "p.html", tmp_path / "p.csv"
    out = command("plan", path, "--report", page, "--csv", table).out
    assert all(name in out for name in ODD_NAMES)
    assert "<script>alert" not in page.read_text(encoding="utf-8")
    assert {row["name"] for row in rows_of(table)} == {*ODD_NAMES, "'=1+1"} - {"=1+1"}
    assert command("backtest", path, "--csv", table).code == 0
    assert {row["name"] for row in rows_of(table)} == {*ODD_NAMES, "'=1+1"} - {"=1+1"}


def test_the_spreadsheet_agrees_with_json(command, tmp_path):
    plan = command("plan", export(tmp_path), "--json", "--csv", tmp_path / "plan.csv").json
    rows = {row["id"]: row for row in rows_of(tmp_path / "plan.csv")}
    assert len(rows) == len(plan["arms"])
    for ad in plan["arms"]:
        row = rows[ad["id"]]
        assert (row["advice"], row["reason"]) == (ad["advice"], ad["reason"])
        assert float(row["rate_now_low"]) == pytest.approx(ad["rate_now"]["low"], abs=1e-6)
    assert plan["actions"]
    for action in plan["actions"]:
        assert all(action["text"] in rows[each]["action"] for each in action["arm_ids"])


def test_the_size_of_the_week(command):
    assert command("plan", PLAIN, "--impressions", 50_000, "--json").json["impressions"] == 50_000
    assert command("plan", PLAIN, "--budget", 400, "--json").json["budget"] == pytest.approx(400)


def test_one_day_is_too_early_and_options_reach_the_reader(command, tmp_path):
    path = tmp_path / "ads.csv"
    path.write_text("When;What;Seen;Taps;Paid\n02/03/2026;Скидка;90;2;1\n", encoding="cp1251")
    options = ["--day-column=When", "--ad-column=What", "--impressions-column=Seen"]
    options += ["--success-column=Taps", "--spend-column=Paid", "--date-order=dmy"]
    options += ["--encoding=cp1251", "--report", tmp_path / "page.html"]
    plan = command("plan", path, *options, "--json").json
    (ad,) = plan["arms"]
    assert (plan["last_day"], ad["name"], ad["advice"]) == ("2026-03-02", "Скидка", "too_early")
    assert "too early" in command("plan", path, *options).out
    assert "Too early" in command("backtest", path, *options).out


def test_doubts_are_shown_however_the_plan_is(command, tmp_path):
    path = tmp_path / "ads.csv"
    path.write_bytes(PLAIN.read_bytes() + b",Free delivery,10,1,1\n")
    doubt = "Left out 1 row with no day (line 77)."
    assert doubt in command("plan", path, "--report", tmp_path / "plan.html").out
    assert doubt in (tmp_path / "plan.html").read_text(encoding="utf-8")
    assert doubt in command("plan", path, "--json").err


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([EXPORTS / "refuse-no-days.csv"], "breakdown by day"),
        ([PLAIN, "--impressions", 5, "--budget", 5], "not both"),
        ([PLAIN, "--impressions", -5], "impressions"),
        ([PLAIN, "--budget", "nan"], "budget"),
        ([PLAIN, "--csv", PLAIN], "also an input"),
        ([PLAIN, "--csv", "out", "--report", "out"], "its own file"),
    ],
)
def test_refusals(command, arguments, problem):
    assert problem in command("plan", *arguments).refusal


def test_backtest(command, tmp_path):
    result = command("backtest", PLAIN, "--json", "--csv", tmp_path / "cases.csv").json
    cases = rows_of(tmp_path / "cases.csv")
    assert result["cases"] == len(cases)
    inside = [
        float(case["known_volume_low"]) <= float(case["rate"]) <= float(case["known_volume_high"])
        for case in cases
    ]
    assert result["known_volume"]["coverage"] == pytest.approx(sum(inside) / len(inside))
    lines = command("backtest", PLAIN).out.splitlines()
    for way, label in [("assumed_volume", "volume assumed"), ("known_volume", "volume known")]:
        assert f" {result[way]['ratio']:.2f} " in next(line for line in lines if label in line)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_live_bandits_log_gives_a_plan(command, tmp_path, suffix):
    with rotting.Bandit(["=a", "b"], policy="round-robin", store=tmp_path / "live.db") as bandit:
        for number in range(40):
            bandit.reward(bandit.choose().id, float(number % 4 == 0))
        bandit.export(tmp_path / f"log.{suffix}")
    ads = command("plan", tmp_path / f"log.{suffix}", "--json").json["arms"]
    assert [(ad["name"], ad["impressions"], ad["successes"], ad["advice"]) for ad in ads] == [
        ("=a", 20, 10, "too_early"),
        ("b", 20, 0, "too_early"),
    ]


def test_prints_to_a_terminal_that_has_only_ascii():
    arguments = [sys.executable, "-m", "rotting", "plan", PLAIN]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Goal:")


def test_goals_targets_and_campaigns(command):
    amazon, unknown = (EXPORTS / "goals" / f"{name}.csv" for name in ("amazon", "unknown-names"))
    plan = command("plan", amazon, "--target-roas", 3, "--json").json
    assert (plan["judged_by"], plan["target_roas"]) == ("revenue", 3)
    name = plan["arms"][0]["campaign"]
    plan = command("plan", amazon, "--target-cost", 9, "--campaign", name, "--json").json
    assert (plan["target_cost"], plan["campaigns"]) == (9, [name])
    for options, is_asked in [([], True), (["--goal", "clicks"], False)]:
        warnings = command("plan", unknown, *options, "--json").json["warnings"]
        assert any("--results-column" in each for each in warnings) == is_asked
