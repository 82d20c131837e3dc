import pytest

import rotting

SMALL = ("--runs", 4, "--horizon", 2000, "--workers", 1)


def test_json_holds_what_tune_finds(command):
    grids = ("--grid", "Window = 100, 1e3,", "--grid", "alpha=0.5,4")
    record = command("tune", "paper-av", "--policy", "sw-ucb", *grids, *SMALL, "--json").json
    grid = {"window": [100, 1000], "alpha": [0.5, 4]}
    result = rotting.tune("paper-av", "sw-ucb", grid, runs=4, horizon=2000, workers=1)
    assert record["best"] == result.best == record["search"][0]["policy"]
    assert record["parameters"] == result.parameters
    assert isinstance(record["parameters"]["window"], int)
    assert len(record["search"]) == 4
    assert record["fresh"][0]["mean_regret"] == result.fresh.regret[result.best].mean()
    assert (record["seed"], record["fresh_seed"]) == (0, 1)


def test_a_winner_at_the_edge_of_the_grid_is_pointed_out(command, tmp_path):
    # Until pull 7,500 the arms of paper-np are steady and far apart, so exploring only costs.
    search = ("--policy", "ucb1", "--grid", "alpha=64,4,16")
    outcome = command("tune", "paper-np", *search, *SMALL, "--report", tmp_path / "r.html")
    assert "The winner, ucb1:alpha=4, on fresh runs" in outcome.out
    assert "Its alpha is the smallest in the grid" in outcome.out
    assert (tmp_path / "r.html").read_text(encoding="utf-8").count("<figure") == 1


@pytest.mark.parametrize(
    ("grids", "message"),
    [
        (["window"], "Cannot read the grid"),
        (["window="], "Cannot read the grid"),
        (["window=10;20"], "Cannot read the grid"),
        (["window=4,500,8,000"], "commas only between values"),
        (["window=10,alpha=1"], "one --grid for each parameter"),
        (["window=10", "window=20"], "twice"),
        (["windwo=10"], "Did you mean 'window'?"),
        (["window=10,2.5"], "whole number"),
        (["alpha=1,nan"], "finite number"),
        ([], "--grid"),
    ],
)
def test_a_bad_grid_gets_one_line(command, grids, message):
    options = [f"--grid={grid}" for grid in grids]
    assert message in command("tune", "paper-np", "--policy", "sw-ucb", *options).refusal
