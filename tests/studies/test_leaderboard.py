import json
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import rotting
from benchmarks import draw_leaderboard
from rotting._reports.document import to_page
from rotting._reports.leaderboards import leaderboard as view
from rotting._simulation.built_in import built_in_scenarios
from rotting._studies.leaderboards.leaderboard import run_leaderboard, standing
from rotting.policies._catalogue import catalogue

SHORT = [built_in_scenarios()[name]._with_horizon(400) for name in ("linear", "ads")]
RIVERS = {"river UCB", "river Thompson"}


@pytest.fixture(scope="module")
def board():
    return run_leaderboard(runs=30, workers=1, scenarios=SHORT)


def test_every_general_policy_is_ranked_with_rivers(board):
    record = view.record(board)
    runs = {entry["policy"]: entry["runs"] for entry in record["policies"]}
    general = set(catalogue()) - {"oracle", "cto", "d-cto", "d-cto-sim"}
    general -= {"recency", "rotation"}  # They are judged on audiences.
    assert runs == dict.fromkeys(general, 30) | dict.fromkeys(RIVERS, 3)
    ratios = [entry["ratio"] for entry in record["policies"]]
    assert ratios == sorted(ratios)


@pytest.mark.parametrize("policy", ["ucb1", "raw-ucb", "river UCB"])
def test_the_ratio_is_a_geometric_mean_over_the_runs_that_both_played(board, policy):
    (entry,) = (entry for entry in view.record(board)["policies"] if entry["policy"] == policy)
    first, second = (
        entry["scenarios"][scenario.name]["mean_regret"]
        / rotting.simulate(scenario, "raw-ucb", runs=entry["runs"]).regret["raw-ucb"].mean()
        for scenario in SHORT
    )
    assert entry["ratio"] == pytest.approx((first * second) ** 0.5)


def test_the_interval_covers_a_known_ratio_nineteen_times_in_twenty():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(1000):
        luck = generator.gamma(4, size=60)  # Shared by all the scenarios of a run.
        results = [
            SimpleNamespace(
                runs=60,
                regret={"raw-ucb": generator.gamma(4, size=60), "other": ratio * luck},
            )
            for ratio in (0.5, 2, 8)
        ]
        low, high = standing("other", results, results).interval
        covered.append(low < 2 < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.02)


def test_without_river_the_rest_is_ranked_and_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "river.bandit", None)
    board = run_leaderboard(runs=1, workers=1, scenarios=SHORT[:1])
    assert not RIVERS & {entry.policy for entry in board.standings}
    page = to_page(view.TITLE, view.blocks(board))
    assert ".[river]" in page
    assert ">nan" not in page


def test_the_docs_picture_and_tables_are_redrawn_from_json(board, tmp_path):
    page = tmp_path / "reproductions.md"
    page.write_text(f"before\n{draw_leaderboard.START}\nstale\n{draw_leaderboard.END}\nafter\n")
    draw_leaderboard.draw(json.loads(json.dumps(view.record(board))), tmp_path)
    lines = page.read_text(encoding="utf-8").splitlines()
    assert (lines[0], lines[-1]) == ("before", "after")
    assert "stale" not in lines
    assert any(line.startswith(f"| 1 | {board.standings[0].policy} |") for line in lines)
    labels = set(ElementTree.parse(tmp_path / "leaderboard.svg").getroot().itertext())
    assert labels >= {entry.policy for entry in board.standings}
