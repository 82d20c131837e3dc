import pytest

from rotting._reports.document import to_page
from rotting._reports.papers import seznec2019 as report
from rotting._studies.papers import seznec2019


def test_fewa_and_wswa_have_about_the_regret_that_the_poster_shows(monkeypatch):
    sizes = tuple(seznec2019._PUBLISHED_ON_DROPS)
    monkeypatch.setattr(seznec2019, "DROP_SIZES", sizes)
    experiments = seznec2019.run_seznec2019(runs=30, workers=1)
    record = report.record(experiments)
    assert tuple(drop["size"] for drop in record["drops"]) == sizes
    for experiment in [*record["drops"], record["ten_drops"]]:
        for row in experiment["policies"][:3]:
            assert row["mean_regret"] == pytest.approx(row["published_regret"], rel=0.35)
    assert to_page(report.TITLE, report.blocks(experiments)).count("<figure") == 2
