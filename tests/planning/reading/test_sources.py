import warnings
import zipfile
from datetime import date
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from rotting import InputError
from rotting._planning.reading import read_export, read_with_notes
from rotting._tables import sources
from rotting._tables.sources import MAX_BYTES

EXPORTS = Path(__file__).parent / "exports"
PLAIN = (EXPORTS / "plain.csv").read_text(encoding="utf-8")
CORE = ["day", "arm", "impressions", "successes", "spend"]
HEADER = ["Day", "Ad", "Impressions", "Clicks"]
HEAD = "Day,Ad,Impressions,Clicks\n"


@pytest.fixture(scope="module")
def clean():
    return read_export(EXPORTS / "plain.csv").select(CORE)


@pytest.mark.parametrize(
    "name",
    [
        "google-for-excel.csv",
        "google.csv",
        "linkedin.csv",
        "meta-german-excel.csv",
        "meta.csv",
        "tiktok.xlsx",
    ],
)
def test_every_platform_gives_the_same_campaign(name, clean):
    with warnings.catch_warnings(action="error"):
        history = read_export(str(EXPORTS / name))
    assert history.select(CORE).equals(clean)
    assert history.group_by("arm").agg(pl.sum("impressions", "successes")).sort("arm").rows() == [
        ('Café "fresh" banner', 98082, 2131),
        ("Free delivery", 82756, 1650),
        ("Spring sale, video", 104841, 1746),
    ]
    assert (history["day"].min(), history["day"].max()) == (date(2026, 3, 2), date(2026, 3, 29))


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("refuse-no-days.csv", "breakdown by day"),
        ("refuse-day-or-month.csv", "line 2: '01/02/2026'.*--date-order"),
        ("refuse-no-impressions.csv", "'Day', 'Ad name', 'Link clicks'.*--impressions-column"),
        ("absent.csv", "No such file"),
    ],
)
def test_refusals_give_the_remedy(name, remedy):
    with pytest.raises(InputError, match=remedy):
        read_export(EXPORTS / name)


@pytest.mark.parametrize(
    "text",
    [
        PLAIN.replace("\n", "\r"),
        "sep=,\n" + PLAIN,
        '\ufeff"Report, 1/3/2026 - 31/3/2026\nfor "Shop"\n\nCampaign,Spring\n'.replace('"', "")
        + PLAIN,
        PLAIN.replace("\n", ",\n") + ",,,,,\n  \n",
        PLAIN.replace(',"', ', "').replace("spend", " SPEND (€) "),
        PLAIN.replace("spend\n", "spend\n(date),,count,count,USD\n") + "Source: the platform\n",
        PLAIN.replace("Caf\u00e9", "Cafe\u0301", 5).replace("Free d", "Free\u00a0d", 5),
    ],
    ids=["returns", "sep", "title", "padding", "spaces", "remarks", "unicode"],
)
def test_layout_does_not_matter(text, read, clean):
    assert read(text).history.select(CORE).equals(clean)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Größe", "é", "€5 – “Año” ½", "Promoção"])
def test_usual_encodings(save, encoding, name):
    path = save(f"{HEAD}2026-03-02,{name},100,2\n", encoding)
    assert read_export(path)["arm"].to_list() == [name]


@pytest.mark.parametrize(
    "name",
    [
        "春のセール",
        "Скидка",
        "مرحبا",
        "🔥👨\u200d🎨",
        "<script>",
        "=1+1",
        "NA",
        "007",
        '5" tall',
        "™®",
    ],
)
def test_names_stay_as_written(read, name):
    assert read(f"{HEAD}2026-03-02,{name},100,2\n").history["arm"].to_list() == [name]


def test_other_encodings_are_named(save):
    path = save(f"{HEAD}2026-03-02,Скидка,100,2\n", "cp1251")
    assert read_export(path, encoding="cp1251")["arm"].to_list() == ["Скидка"]
    for encoding, problem in [("utf-8", "not utf-8"), ("klingon", "Unknown"), ("hex", "Unknown")]:
        with pytest.raises(InputError, match=problem):
            read_export(path, encoding=encoding)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "is empty"),
        (HEAD, "no rows of figures"),
        (HEAD + "2026-03-02,Sale, 20,100,2\n", "line 2: 5 cells under a header of 4"),
        (HEAD + '2026-03-02,"A\nB",9,1\n2026-03-03,"A,9,1\n2026-03-04,A,9,1\n', "line 4: a quote"),
        ("Day,Ad,Impressions,Clicks,Clicks\n2026-03-02,A,100,2,3\n", "second column"),
        ("Week,Ad,Impressions,Clicks\n2026-03-02,A,100,2\n", "breakdown by day"),
        ("Day,Ad,Impressions,Clicks %\n2026-03-02,A,100,2\n", "--success-column"),
        ("Wann;Was;Wie oft\n1;2;3\n", "found 'Wann', 'Was', 'Wie oft'"),
        ("PK\x03\x04 and no more", "damaged"),
        ("\0".join(HEAD), "--encoding"),
        ("PAR1 and no more", "damaged"),
    ],
)
def test_broken_files(refusal, text, problem):
    assert problem in refusal(text)


def test_a_download_that_breaks_off(save):
    path = save(HEAD + "2026-03-02,A,1000,20\n2026-03-03,A,10")
    with pytest.warns(UserWarning, match="line 3, where the file breaks off"):
        assert read_export(path)["impressions"].to_list() == [1000]


def test_options_name_columns(read, refusal):
    text = "When,What,Views,Clicks,Taps,Paid\n2026-03-02,A,100,9,2,1.5\n"
    options = {"day_column": "when", "ad_column": "What", "impressions_column": "Views"}
    reading = read(text, **options, success_column="Taps", spend_column="Paid")
    assert reading.history.select(CORE).rows() == [(date(2026, 3, 2), "A", 100, 2, 1.5)]
    assert reading.success_name == "taps"
    assert "Did you mean 'Taps'?" in refusal(text, **options, success_column="Tapz")


def test_link_clicks_are_preferred(read):
    text = (
        "DAY,ad_name,Clicks (all),Impressions,link_clicks,cost_micros\n2026-03-02,A,9,99,2,1500000"
    )
    assert read(text).history.select("successes", "spend").row(0) == (2, 1.5)


@pytest.mark.parametrize(
    "header",
    [
        "Día,Nombre del anuncio,Impresiones,Clics en el enlace,Importe gastado (MXN)",
        "Dia,Nome do anúncio,Impressões,Cliques no link,Valor usado (BRL)",
        "Tag,Name der Anzeige,Impressionen,Link-Klicks,Ausgegebener Betrag",
        "Date,Ad name,Impressions,Pin clicks,Spend in account currency",
        "date,variant,sends,opens,spend_usd",
    ],
)
def test_other_headers(read, clean, header):
    text = header + PLAIN[PLAIN.index("\n") :]
    assert read(text).history.select(CORE).equals(clean)


def test_a_workbook_of_several_sheets(read):
    reading = read(
        {
            "Notes": [["Made on Monday"]],
            "Empty": [],
            "March": [[], [None, *HEADER, "Cost"], [None, date(2026, 3, 2), 14, 1200, 3, 1.234]],
            "April": [[*HEADER, "Cost"], ["2026-04-02", "14", "1,300", 4, 2]],
        }
    )
    assert reading.history.select(CORE).rows() == [
        (date(2026, 3, 2), "14", 1200, 3, 1.234),
        (date(2026, 4, 2), "14", 1300, 4, 2.0),
    ]
    assert "2 sheets with no table to read: 'Notes', 'Empty'" in reading.notes[1]


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!"])
def test_an_error_in_a_workbook_is_not_zero(tmp_path, error):
    with xlsxwriter.Workbook(tmp_path / "ads.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, HEADER)
        sheet.write_row(3, 1, ["2026-03-02", "A", 100, 1])
        sheet.write_row(4, 1, ["2026-03-03", "A", 100])
        sheet.write_formula(4, 4, "=1/0", None, error)
    with pytest.raises(InputError, match=r"row 5: .* under 'Clicks' is not a number"):
        read_export(tmp_path / "ads.xlsx")


def test_frames_and_parquet(tmp_path, clean):
    typed = pl.read_csv(EXPORTS / "plain.csv", try_parse_dates=True)
    typed.with_columns(pl.col("ad").cast(pl.Categorical)).write_parquet(tmp_path / "ads.parquet")
    indexed = pd.read_csv(EXPORTS / "plain.csv", parse_dates=["day"]).set_index(["day", "ad"])
    objects = pd.read_csv(EXPORTS / "meta.csv").astype(object)
    for source in (typed, typed.lazy(), tmp_path / "ads.parquet", indexed, objects):
        assert read_export(source).select(CORE).equals(clean)
    with pytest.raises(InputError, match="Cannot read a dict"):
        read_export({"day": []})


def test_notes_say_what_was_read_and_left_out():
    read, left_out = read_with_notes(EXPORTS / "google-for-excel.csv").notes
    assert read.startswith("Read 75 rows of ")
    assert "(utf-16), using 'Day', 'Campaign', 'Impr.', 'Clicks', 'Cost'" in read
    assert left_out == "Left out 2 total rows (lines 79, 80)."


def test_a_file_past_the_limit(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 500 MB"):
        read_export(tmp_path / "huge.csv")


def test_a_workbook_that_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "small.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 2 * 10**6)
    with pytest.raises(InputError, match="unpacks to over the limit"):
        read_export(tmp_path / "small.xlsx")


def test_a_stray_cell_in_the_far_corner(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "ads.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="stray cells"):
        read_export(tmp_path / "ads.xlsx")
