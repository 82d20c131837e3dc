"""`rotting plan --changes`. All accounts here are made up."""

import pytest

from tests.commands.test_plan import rows_of

META = "Day,Campaign name,Ad set name,Ad name,Impressions,Link clicks,Amount spent (USD),Purchases"
GOOGLE = "Day,Campaign,Ad group,Ad,Impr.,Clicks,Cost,Conversions"
IDS = ",Campaign ID,Ad set ID,Ad ID"
# The campaign, the ad set, the ad and its results each day.
ADS = [("Cheap", "A", "Kettle", 16), ("Cheap", "A", "Dud", 0), ("Dear", "B", "Teapot", 4)]


def export(path, header, ads=ADS):
    rows = [
        f"2026-03-{day:02},{campaign},{ad_set},{ad},5000,100,100,{results}"
        + f",120{len(campaign)},230{ord(ad_set)},340{at}" * header.endswith(IDS)
        for day in range(2, 16)
        for at, (campaign, ad_set, ad, results) in enumerate(ads)
    ]
    path.write_text("\n".join([header, *rows]), encoding="utf-8")
    return path


def filled(path):
    return [{name: cell for name, cell in row.items() if cell} for row in rows_of(path)]


@pytest.fixture
def changes(command, tmp_path):
    def run(*files):
        paths = [export(tmp_path / f"in{at}.csv", *each) for at, each in enumerate(files)]
        return command("plan", *paths, "--changes", tmp_path / "out.csv")

    return run


def test_for_metas_bulk_import(changes, tmp_path):
    assert changes([META + IDS]).code == 0
    cheap = {
        "Campaign ID": "cg:1205",
        "Campaign Name": "Cheap",
        "Ad Set ID": "c:23065",
        "Ad Set Name": "A",
    }
    dear = {
        "Campaign ID": "cg:1204",
        "Campaign Name": "Dear",
        "Ad Set ID": "c:23066",
        "Ad Set Name": "B",
    }
    rows = filled(tmp_path / "out.csv")
    assert len(rows) == 3
    assert cheap | {"Ad ID": "a:3401", "Ad Name": "Dud", "Ad Status": "PAUSED"} in rows
    assert dear | {"Ad Set Daily Budget": "50"} in rows
    assert cheap | {"Ad Set Daily Budget": "240"} in rows


def test_for_google_ads_editor(changes, tmp_path):
    outcome = changes([GOOGLE, [*ADS, ("Cheap", "C", "Jug", 0)]])
    rows = filled(tmp_path / "out.csv")
    assert {"Campaign": "Cheap", "Ad group": "C", "Ad group status": "Paused"} in rows
    assert {"Campaign": "Dear", "Campaign daily budget": "50"} in rows
    assert 'To do by hand: Pause "Dud" in "A".' in outcome.err


def test_without_what_identifies_a_row_there_is_no_file(changes, tmp_path):
    assert 'needs "Campaign ID", "Ad Set ID" and "Ad ID"' in changes([META]).refusal
    assert "Google Ads and Meta" in changes([GOOGLE.replace("Impr.", "Impressions")]).refusal
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("header", [META + IDS, GOOGLE])
def test_no_formula_is_written_and_nothing_is_renamed(changes, tmp_path, header):
    outcome = changes([header, [*ADS[:2], ("=1+1", "B", "Teapot", 4)]])
    assert "1+1" not in (tmp_path / "out.csv").read_text("utf-8")
    assert ('by hand: Lower the daily budget of "=1+1"' in outcome.err) == (header == GOOGLE)


def test_each_platform_gets_its_own_file(changes, tmp_path):
    assert changes([META + IDS], [GOOGLE]).code == 0
    assert {"Campaign": "Dear", "Campaign daily budget": "50"} in filled(
        tmp_path / "out-google.csv"
    )
    assert all("Campaign ID" in row for row in filled(tmp_path / "out-meta.csv"))
