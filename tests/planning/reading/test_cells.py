from datetime import date, datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting._planning.reading import read_export


def dated(*days):
    return "Day;Ad;Impressions;Clicks\n" + "".join(f"{day};A;100;1\n" for day in days)


def priced(*cells):
    rows = [f"2026-03-{10 + at};A;{cell}\n" for at, cell in enumerate(cells)]
    return "Day;Ad;Impressions;Clicks;Cost\n" + "".join(rows)


def test_spellings_of_a_day():
    spellings = """2026-03-14|2026/3/14|20260314|14/03/2026|14.3.26|14-Mar-26|46095|46095,5
        |March 14th, 2026|Sat, Mar 14, 2026|14. März 2026|14 Mrz 2026|14 de marzo de 2026
        |sáb., 14 de mar. de 2026|14 de março de 2026|2026年3月14日|2026-03-14 00:00:00
        |14/03/2026 11:59 PM|2026-03-14T23:30:00.5-05:00|2026-03-14 08:00:00 UTC|1773489600
        |1773489600000|Sat Mar 14 09:00:00 CET 2026|2026. 3. 14."""
    days = spellings.split("|")
    for some in (days[:18] + days[19:], days[18:19]):
        frame = pl.DataFrame({"day": some, "ad": "A", "impressions": 1, "clicks": 0})
        assert read_export(frame).select("day", "impressions").rows() == [
            (date(2026, 3, 14), len(some))
        ]


def test_a_spanish_tuesday_is_not_march(read):
    assert read(dated("mar, 7 abr 2026")).history["day"][0] == date(2026, 4, 7)


@pytest.mark.parametrize(
    ("days", "order", "first"),
    [
        (["03/04/2026", "13/04/2026"], None, date(2026, 4, 3)),
        (["03/04/2026", "03/14/2026"], None, date(2026, 3, 4)),
        (["03/04/2026"], "dmy", date(2026, 4, 3)),
        (["03/04/2026"], "mdy", date(2026, 3, 4)),
        (["03.04.2026"], None, date(2026, 4, 3)),
        (["04/04/2026"], None, date(2026, 4, 4)),
    ],
)
def test_day_or_month_first(read, days, order, first):
    assert read(dated(*days), date_order=order).history["day"][0] == first


@pytest.mark.parametrize(
    ("days", "order", "problem"),
    [
        (["13/04/2026", "04/14/2026"], None, "month first, but line 2 has the day first"),
        (["13/04/2026"], "mdy", "does not fit --date-order mdy"),
        (["2026-03-01"], "ymd", "must be dmy or mdy"),
        (["2026-03-01", "2026-02-30"], None, "line 3: '2026-02-30' under 'Day' is not a day"),
        (["14-Mar"], None, "is not a day"),
        (["March 2026"], None, "is not a day"),
        (["2026-03-02 - 2026-03-08"], None, "covers several days"),
        (["Mar 2 - 8, 2026"], None, "covers several days"),
        (["26-03-01", "26-03-02", "26-03-03"], None, "year first"),
        (["2026-11-03", "2026-12-03", "13/03/2026"], None, "swapped day and month"),
        (["2026-03-04", "2026-03-09", "2026-03-16", "2026-03-23"], None, "whole week"),
        (["2026-01-01", "2026-02-01", "2026-03-01"], None, "whole month"),
        (["2026-03-01", "2062-03-02"], None, "mistyped year"),
    ],
)
def test_days_in_doubt(refusal, days, order, problem):
    assert problem in refusal(dated(*days), date_order=order)


def test_a_weekly_newsletter_is_confirmed_by_naming_the_column(read):
    text = dated("2026-03-02", "2026-03-09", "2026-03-16", "2026-03-23")
    assert read(text, day_column="Day").history.height == 4


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234;5;$1,234.50"], (1234, 5, 1234.5, "$")),
        (["1.234;5;1.234,50 €"], (1234, 5, 1234.5, "EUR")),
        (["1\u202f234;5;R$ 1 234,5"], (1234, 5, 1234.5, "BRL")),
        (["1'234;5;CHF 1'234.50"], (1234, 5, 1234.5, "CHF")),
        (["12,34,567;5.0;1.5e1"], (1234567, 5, 15.0, None)),
        (["1.234;5;1.500"], (1234, 5, 1500.0, None)),
        (["1,234;5;1.500"], (1234, 5, 1.5, None)),
        (["5.000;5;1,25"], (5000, 5, 1.25, None)),
        (["12.000;0.000;1.250", "1200.000;0.000;0.125"], (12, 0, 1.25, None)),
        (["１２;--; $-  ", "1;1;$1"], (12, 0, 0.0, "$")),
        (["0;3;"], (0, 3, 0.0, None)),
    ],
)
def test_spellings_of_a_number(read, cells, expected):
    row = read(priced(*cells)).history.row(0, named=True)
    assert (row["impressions"], row["successes"], row["spend"], row.get("currency")) == expected


@given(
    st.lists(st.tuples(st.integers(0, 10**8), st.integers(0, 10**8)), min_size=1, max_size=4),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_figures_in_any_locale(figures, marks):
    local = str.maketrans(",.", marks)
    rows = [
        (
            "2026-03-02",
            str(at),
            f"{shown:,}".translate(local),
            0,
            f"{cents / 100:,.2f}".translate(local),
        )
        for at, (shown, cents) in enumerate(figures)
    ]
    frame = pl.DataFrame(rows, ["day", "ad", "impressions", "clicks", "cost"], orient="row")
    read = read_export(frame).select("impressions", "spend").rows()
    assert read == [(shown, cents / 100) for shown, cents in figures]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [
        ("100;1;1.234", "'1.234' under 'Cost' could have a decimal mark"),
        ("1.2K;1;1", "'1.2K' under 'Impressions' is not a number"),
        ("100;2%;1", "is not a number"),
        ("100;1;about 5", "is not a number"),
        ("100;1;inf", "is not a number"),
        ("100;TBD;1", "is not a number"),
        ("5.07;1;1", "is not a whole number"),
        ("100;-1;1", "is below zero"),
        ("1e30;1;1", "is too large"),
    ],
)
def test_numbers_in_doubt(refusal, cell, problem):
    message = refusal(priced(cell))
    assert "line 2" in message
    assert problem in message


def test_unknown_figures_are_zero_with_a_warning(save):
    with pytest.warns(UserWarning, match=r"'n/a' under 'Cost' as 0 \(line 2\)"):
        assert read_export(save(priced("100;1;n/a", "100;1;2")))["spend"].to_list() == [0, 2]


def test_fractional_conversions_as_successes_keep_their_total(read):
    text = "Day,Ad,Impr.,Clicks,Conversions\n" + "".join(
        f"2026-03-1{n},A,9,1,0.4\n" for n in range(5)
    )
    assert read(text, success_column="Conversions").history["successes"].sum() == 2


def test_an_event_log(read):
    reading = read(
        "id,timestamp,arm,probability,reward\n"
        "1,2026-03-28T23:30:00+01:00,a,1,1.0\n"
        "2,2026-03-28T23:31:00+01:00,a,1,\n"
        "3,2026-03-30T00:30:00+02:00,Total,1,0.0\n"
    )
    assert reading.history.select("day", "arm", "impressions", "successes").rows() == [
        (date(2026, 3, 30), "Total", 1, 0),
        (date(2026, 3, 28), "a", 2, 1),
    ]
    assert "1 row with nothing under 'reward' as shown without success (line 3)" in reading.notes[2]
    assert "own zone (+01:00 and +02:00)" in reading.notes[1]


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_the_log_of_a_live_bandit(tmp_path, name):
    bandit = rotting.Bandit(["=1+1", "b"], policy="round-robin", store=tmp_path / "bandits.db")
    for reward in (1, 0, 1, 1, 0):
        bandit.reward(bandit.choose().id, reward)
    bandit.export(tmp_path / name)
    totals = read_export(tmp_path / name).group_by("arm").agg(pl.sum("impressions", "successes"))
    assert sorted(totals.rows()) == [("=1+1", 3, 2), ("b", 2, 1)]


def test_a_log_from_several_time_zones_goes_by_utc(read):
    log = "timestamp,ad,click\n2026-03-01 20:00-08:00,a,true\n2026-03-02T04:00:00Z,a,False\n"
    assert read(log).history.select("day", "impressions", "successes").rows() == [
        (date(2026, 3, 2), 2, 1)
    ]


def test_a_frame_keeps_its_time_zone():
    late = datetime(2026, 3, 1, 23, tzinfo=ZoneInfo("America/New_York"))
    log = pl.DataFrame({"timestamp": [late], "item_id": [7], "click": [True]})
    assert read_export(log).select("day", "arm", "successes").row(0) == (date(2026, 3, 1), "7", 1)


def test_daily_clicks_are_not_taken_for_a_log(refusal):
    assert "--impressions-column" in refusal("Day,Ad,Clicks\n2026-03-02,A,1\n")
    assert "--impressions-column" in refusal("timestamp,Ad,Views,Clicks\n2026-03-02,A,90,7\n")


@pytest.mark.parametrize(("written", "name"), [("' =a", "=a"), ("''=c", "'=c"), ("'tis", "'tis")])
def test_only_the_apostrophe_that_guards_a_formula_is_taken_off(read, written, name):
    history = read(f"Day,Ad,Impressions,Clicks\n2026-03-02,{written},100,2\n").history
    assert history["arm"].to_list() == [name]
