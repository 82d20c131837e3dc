from datetime import date

import pandas as pd
import polars as pl
import pytest

from rotting import InputError
from rotting._planning.reading import check_history, read_export

HEAD = "Day,Ad,Impressions,Clicks\n"
TWO_ADS = HEAD + "2026-03-02,A,100,1\n2026-03-02,B,300,2\n2026-03-03,A,150,1\n"


def shown(reading):
    return dict(reading.history.group_by("arm").agg(pl.sum("impressions")).rows())


@pytest.mark.parametrize(
    "total",
    [
        "Total,,550,4",
        ",Grand Total,550,4",
        ",A Total,250,2",
        "All,A,250,2",
        "Gesamt: Konto, --,550,4",
        "2026-03-02,,400,3",
        "2026-03-02,Total,400,3\n2026-03-03,Total,150,1",
        "2026-03-03,TOTAL,550,4",
        "2026-03-02,Total: Account,550,9",
    ],
)
def test_totals_are_left_out(read, total):
    reading = read(TWO_ADS + total + "\n")
    assert shown(reading) == {"A": 250, "B": 300}
    assert "total row" in reading.notes[1]
    assert not any(note.doubtful for note in reading.remarks)


@pytest.mark.parametrize(
    "name", ["Total comfort", "Colgate Total", "Total: recall", "Total", "All"]
)
def test_an_ad_may_be_named_total(read, name):
    text = TWO_ADS + f"2026-03-02,{name},777,3\n2026-03-03,{name},150,1\n"
    assert shown(read(text))[name] == 927


def test_a_total_that_the_rows_do_not_reach(save):
    with pytest.warns(UserWarning, match="has 9,000 impressions, but the rows read add up to 550"):
        read_export(save(TWO_ADS + 'Total,,"9,000",4\n'))


@pytest.mark.parametrize(("row", "gap"), [(",A,7,1", "day"), ("2026-03-02,,7,1", "name")])
def test_a_stray_row_warns_and_merged_cells_are_refused(save, refusal, row, gap):
    with pytest.warns(UserWarning, match=rf"Left out 1 row with no {gap} \(line 5\)"):
        assert read_export(save(f"{TWO_ADS}{row}\n"))["impressions"].sum() == 550
    assert "merged cells" in refusal(TWO_ADS + f"{row}\n" * 3)


def test_a_breakdown_adds_up_but_its_reach_does_not(read):
    text = "Day,Ad,Age,Impressions,Clicks,Reach\n2026-03-02,A,18-24,100,1,50\n"
    text += "2026-03-02,A,25-34,100,1,50\n2026-03-03,A,18-24,100,1,50\n"
    rows = read(text).history.select("impressions", "reach", "frequency").rows()
    assert rows == [(200, None, None), (100, 50, 2)]


def test_a_pivot_is_not_counted_twice(read):
    parts = [("All", 300), ("18-24", 100), ("25-34", 200)]
    rows = [f"2026-03-0{day},A,{age},{size},0\n" for day in (1, 2, 3) for age, size in parts]
    assert shown(read("Day,Ad,Age,Impressions,Clicks\n" + "".join(rows))) == {"A": 900}


def test_rows_pasted_twice_are_pointed_out(save):
    with pytest.warns(UserWarning, match=r"\(line 5\). Delete any that were pasted twice"):
        read_export(save(TWO_ADS + "2026-03-02,B,300,2\n"))


def test_the_export_that_ends_later_wins(read):
    later = HEAD + "2026-03-03,A,160,1\n2026-03-04,A,1,0\n"
    for contents in [(TWO_ADS, later), (later, TWO_ADS), (later + "Report\n\ufeff" + TWO_ADS,)]:
        reading = read(*contents)
        assert shown(reading) == {"A": 261, "B": 300}
        assert "overlap on 1 ad-day and disagree on 1" in reading.notes[-1]


NESTED = "Day,Campaign,Ad set,Ad,Impressions,Clicks\n"
WITH_IDS = "Day,Ad ID,Ad set,Ad,Impressions,Clicks\n"


def test_a_name_is_qualified_only_when_shared_and_its_id_stays(read):
    first = NESTED + "2026-03-02,C,Young,A,1,0\n2026-03-02,C,Young,B,2,0\n"
    before, after = read(first), read(first + "2026-03-03,C,Old,A,4,0\n")
    assert shown(after) == {"A (Young)": 1, "A (Old)": 4, "B": 2}
    assert set(before.history["id"]) < set(after.history["id"])
    assert after.history["name"].to_list() == ["A", "A", "B"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("02,1,S,A,1|02,2,S,A,2", {"A (1)": 1, "A (2)": 2}),
        ("02,1,S,Old name,1|03,1,S,New name,2", {"New name": 3}),
        ("02,1,S,A,1|02,1,T,A,2", {"A (S)": 1, "A (T)": 2}),
        ("02,1,S,--,1|02,2,S,,2", {"1": 1, "2": 2}),
        ("02,1,S,A,1|02,2,T,A,2|02,3,S,A (S),4", {"A (1)": 1, "A (2)": 2, "A (S)": 4}),
        ("02,1.2E+17,S,A,1|03,1.2E+17,S,B,2", {"A": 1, "B": 2}),
        ("02,120210123456789000,S,A,1|03,120210123456789000,S,B,2", {"A": 1, "B": 2}),
    ],
)
def test_ids(read, rows, expected):
    text = WITH_IDS + "".join(f"2026-03-{row},0\n" for row in rows.split("|"))
    assert shown(read(text)) == expected


@pytest.mark.parametrize("spelling", ["SPRING", "Spring.", "Ｓpring"])
def test_names_that_look_alike_get_a_warning(read, spelling):
    for row, level in [(f"{spelling},S,Spring", "campaigns"), (f"Spring,S,{spelling}", "ads")]:
        reading = read(f"{NESTED}2026-03-02,Spring,S,Spring,1,0\n2026-03-03,{row},2,0\n")
        assert len(shown(reading)) == 2
        assert f"as different {level}" in reading.doubts[0]


def test_rounded_ids_without_names(refusal):
    assert "rounded" in refusal("Day,Ad ID,Impr.,Clicks\n2026-03-02,1.2E+17,1,0\n")


def test_ad_sets_of_one_name_stay_apart(read):
    text = "Day,Ad set ID,Ad set,Ad,Impr.,Clicks\n2026-03-02,1,S,A,1,0\n2026-03-02,2,S,B,1,0\n"
    assert read(text).history["ad_set"].to_list() == ["S (1)", "S (2)"]


def test_files_with_different_columns(read, refusal):
    fuller = WITH_IDS + "2026-03-03,1,S,A,150,1\n"
    assert shown(read(TWO_ADS, fuller)) == {"A": 250, "B": 300}
    assert "same columns" in refusal(TWO_ADS, fuller + "2026-03-03,2,T,A,5,1\n")
    assert "counted twice" in refusal(TWO_ADS, TWO_ADS.replace("Ad", "Campaign"))


def test_naming_the_campaign_column_plans_by_campaign(read):
    reading = read(NESTED + "2026-03-02,C,S,A,1,0\n2026-03-02,C,T,B,2,0\n", ad_column="campaign")
    assert reading.history.select("arm", "level", "impressions").rows() == [("C", "campaign", 3)]


COSTED = "Day,Ad,Impr.,Clicks,Cost (USD)\n2026-03-02,A,9,1,5\n"


def test_spend_that_only_some_files_have_is_dropped_aloud(save):
    files = [save(COSTED), save(COSTED.replace("Cost (USD)", "Budget").replace(",A,", ",B,"))]
    with pytest.warns(UserWarning, match="only some of the files"):
        assert "spend" not in read_export(files).columns


@pytest.mark.parametrize(
    ("header", "ad", "expected"),
    [
        ("Cost (EUR)", "B", [("A", "USD"), ("B", "EUR")]),
        ("Cost (EUR)", "A", [("A (EUR)", "EUR"), ("A (USD)", "USD")]),
        ("Cost", "A", [("A", "USD")]),
        ("Cost", "B", [("A", "USD"), ("B", None)]),
    ],
)
def test_a_file_lends_its_currency_only_to_its_own_ads(read, header, ad, expected):
    history = read(COSTED, COSTED.replace("Cost (USD)", header).replace(",A,", f",{ad},")).history
    assert history.select("arm", "currency").rows() == expected


def test_spellings_of_one_currency(read):
    rows = [f"2026-03-02,{code},9,1,5,{code}\n" for code in ("USD", "usd.", "ＵＳＤ")]
    history = read("Day,Ad ID,Impr.,Clicks,Cost,Currency\n" + "".join(rows)).history
    assert history.select("spend", "currency").unique().rows() == [(5, "USD")]


def test_kinds_of_result(read):
    text = "Day,Ad set,Ad,Impr.,Clicks,Results,Result type\n2026-03-02,S,A,9,1,2,Leads\n"
    text += "2026-03-03,S,A,9,1,,\n2026-03-02,S,B,9,1,,\n2026-03-02,T,C,0,0,1,Purchases\n"
    assert read(text).history.select("results", "result_kind").rows() == [
        (2, "Leads"),
        (0, "Leads"),
        (0, "Leads"),
        (1, "Purchases"),
    ]


@pytest.mark.parametrize("spelling", ["leads", "LEADS.", "Ｌｅａｄｓ"])
def test_a_kind_of_result_spelled_another_way_is_the_same(read, spelling):
    text = "Day,Ad,Impr.,Clicks,Results,Result type\n2026-03-02,A,9,1,2,Leads\n"
    text += f"2026-03-03,A,9,1,3,{spelling}\n2026-03-02,B,9,1,4,Leads\n"
    history = read(text).history
    assert history.select("results", "result_kind").rows() == [(n, "Leads") for n in (2, 3, 4)]
    respelled = history.with_columns(result_kind=pl.Series(["Leads", "Leads", spelling]))
    assert check_history(respelled).equals(history)


OWN = {"day": ["2026-03-02"] * 2, "arm": [7, 7], "impressions": [9.0, 1.0], "successes": [1, 2]}


@pytest.mark.parametrize("kind", [pl.DataFrame, pd.DataFrame])
def test_a_users_own_frame(kind):
    history = check_history(kind(OWN | {"id": [1, 2], "level": ["high", "low"], "other": [0, 0]}))
    assert history.rows() == [(date(2026, 3, 2), "7", 10, 3, "7", "7", "ad")]
    assert check_history(history).equals(history)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"impressions": [-1, 1]}, "row 1: '-1' under 'impressions' is below zero"),
        ({"impressions": [1.5, 1.0]}, "not a whole number"),
        ({"successes": [1.0, float("inf")]}, "row 2: .* too large"),
        ({"arm": ["a", None]}, "row 2: .* is empty"),
        ({"day": [1, 2]}, "is not a day"),
        ({"arm": [[1], [2]]}, "holds List values"),
    ],
)
def test_a_bad_frame(change, problem):
    with pytest.raises(InputError, match=problem):
        check_history(pl.DataFrame(OWN | change))


def test_a_frame_without_a_column_or_rows():
    with pytest.raises(InputError, match="no column 'arm'"):
        check_history(pl.DataFrame(OWN).drop("arm"))
    with pytest.raises(InputError, match="no rows"):
        check_history(pl.DataFrame(OWN).clear())
