import rotting
from rotting._reports.document import TextTable, to_page
from rotting._reports.papers import grid_search
from rotting._studies.papers.grid_search import run_grid_search


def test_our_picks_stand_beside_the_papers():
    searches = run_grid_search(runs=2, workers=1)
    assert [len(search.tuning.settings) for search in searches] == [6, 20, 5] * 3
    # On paper-np the best discount is far ahead of the next, so two runs find it.
    assert searches[0].tuning.best == searches[0].published == "ducb:gamma=0.999"

    window = grid_search.record(searches)["searches"][4]
    assert window["published"] == "sw-ucb:window=8000"
    fresh = {entry["policy"]: entry["mean_regret"] for entry in window["fresh"]}
    again = rotting.simulate("paper-av", [window["best"], window["published"]], runs=2, seed=1)
    assert fresh == {policy: regret.mean() for policy, regret in again.regret.items()}

    blocks = grid_search.blocks(searches)
    tables = [block for block in blocks if isinstance(block, TextTable)]
    assert [table.rows[1][4] for table in tables] == ["4000", "8000", "16000"]
    assert to_page(grid_search.TITLE, blocks).count("<figure") == 3
