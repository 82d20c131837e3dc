import pytest

BASELINES = ("ucb1", "ducb", "sw-ucb")


def name(policy):
    return policy.partition(":")[0]


def test_the_papers_figure_and_table_are_reproduced(command, tmp_path):
    report = tmp_path / "r.html"
    record = command("reproduce", "levine2017", "--workers", 1, "--json", "--report", report).json
    assert record["runs"] == 100
    assert [len(scenario["pairs"]) for scenario in record["scenarios"]] == [6, 10, 10]
    for scenario in record["scenarios"]:
        for entry in scenario["policies"]:
            if entry["policy"] == "cto":
                assert entry["mean_regret"] < 26
                continue
            tolerance = 0.2
            if name(entry["policy"]) in BASELINES:
                tolerance = 0.03 if scenario["name"] == "paper-np" else 0.12
            assert entry["mean_regret"] == pytest.approx(entry["published_regret"], rel=tolerance)
        for pair in scenario["pairs"]:
            if name(pair["policy"]) in ("wswa", "cto"):
                assert pair["wins"] >= (95 if pair["policy"] == "cto" else 90)
    page = report.read_text(encoding="utf-8")
    assert page.count("<figure") == 3
    assert "2,042" in page
