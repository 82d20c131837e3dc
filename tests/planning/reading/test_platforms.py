"""Other languages, unknown names, and what an export says beside its figures."""

from datetime import date

import polars as pl
import pytest

from rotting._tables import ChoiceError


@pytest.mark.parametrize(
    ("platform", "currency", "header"),
    [
        (
            "Meta",
            "JPY",
            "レポート開始日,広告の名前,インプレッション,リンクのクリック,消化金額 (JPY),結果",
        ),
        ("Meta", "KRW", "일,광고 이름,노출,링크 클릭,지출 금액 (KRW),구매"),
        ("Meta", "USD", "报告开始日期,广告名称,展示次数,链接点击量,已花费金额 (USD),购物次数"),
        ("Meta", "TWD", "天數,廣告名稱,曝光次數,連結點擊次數,花費金額 (TWD),成果"),
        (None, None, "日付,広告名,インプレッション,クリック数,消化額,CV数"),
        (None, None, '일별,소재,노출수,클릭수,"총비용(VAT포함,원)",구매완료 전환수'),
        ("Google", None, "日,キャンペーン,表示回数,クリック数,費用,コンバージョン"),
        ("TikTok", None, "日別,広告名,インプレッション,クリック（誘導先）,コスト,コンバージョン"),
        (
            "TikTok",
            None,
            "Por día,Nombre del anuncio,Impresiones,Clics (destino),Coste,Conversiones",
        ),
        ("LinkedIn", None, "Startdatum (in UTC),Kampagne,Impressionen,Klicks,Gesamtausgaben,Leads"),
        (
            "LinkedIn",
            None,
            "Data de início (em UTC),Campanha,Impressões,Cliques,Total investido,Leads",
        ),
    ],
)
def test_headers(read, platform, currency, header):
    reading = read(f"{header}\n2026/03/02,A,900,20,45,3\n")
    row = reading.history.row(0, named=True)
    assert [row[name] for name in ("impressions", "successes", "spend", "results")] == [
        900,
        20,
        45,
        3,
    ]
    assert (row.get("exported_from"), row.get("currency")) == (platform, currency)


UNKNOWN = "Päivä,Mainos,Näytöt,Klikit,Kulut\n" + "".join(
    f"2026-03-0{day},{ad},{900 + day},{20 + day},{day}5.50\n" for day in (2, 3, 4) for ad in "AB"
)


def test_unknown_columns_are_proposed_from_their_cells(read):
    with pytest.raises(ChoiceError) as refused:
        read(UNKNOWN)
    assert refused.value.question.choices[0] == "Päivä"
    assert str(refused.value).endswith(
        "--day-column 'Päivä' --ad-column 'Mainos' --impressions-column 'Näytöt' "
        "--success-column 'Klikit' --spend-column 'Kulut'."
    )
    assert "by day" not in str(refused.value)


def test_spend_of_an_unknown_name_is_not_dropped_without_a_word(read):
    known = UNKNOWN.replace("Päivä,Mainos,Näytöt,Klikit", "Day,Ad,Impressions,Clicks")
    assert "It could be 'Kulut'. If so, name it with --spend-column" in " ".join(read(known).doubts)


def daily(days, title=""):
    return f"{title}Day,Ad,Impressions,Clicks\n" + "".join(f"{day},A,900,20\n" for day in days)


def test_the_title_settles_the_order_of_dates(read):
    text = daily(["03/01/2026", "03/02/2026"], "Ads\n1 March 2026 - 2 March 2026\n")
    assert read(text).history["day"].max() == date(2026, 3, 2)


def test_the_firsts_of_months_are_not_taken_for_january(refusal):
    assert "--date-order" in refusal(daily(f"0{month}/01/2026" for month in range(1, 8)))


def test_rows_that_end_before_the_report_does(read):
    text = daily(["2026-03-02", "2026-03-03"], '"March 1, 2026 - March 20, 2026"\n')
    assert "runs to 2026-03-20" in read(text).doubts[0]


def test_weekends_off_are_not_missing_days(read):
    days = [day for n in range(2, 28) if (day := date(2026, 3, n)).weekday() < 5]
    assert not read(daily(days)).doubts
    assert read(daily(days[:-2] + days[-1:])).doubts[0].startswith("26 March is absent")


def test_status_and_end_dates(read):
    text = "Day,Ad,Impressions,Clicks,Ad delivery,Campaign status,Ends\n"
    text += "2026-03-02,A,9,1,active,Enabled,Ongoing\n2026-03-02,B,9,1,inactive,Enabled,Ongoing\n"
    text += "2026-03-02,C,9,1,active,Paused,2026-03-05\n"
    assert read(text).history.select("switched_off", "ends").rows() == [
        (False, None),
        (True, None),
        (True, date(2026, 3, 5)),
    ]


@pytest.mark.parametrize(
    ("cell", "expected"), [("40", ("campaign", 40)), ("Using ad set budget", ("ad_set", None))]
)
def test_metas_report_by_campaign_has_its_budget_under_another_name(read, cell, expected):
    text = f"Day,Campaign name,Impressions,Link clicks,Ad set budget\n2026-03-02,C,9,1,{cell}\n"
    assert read(text).history.select("budget_level", "daily_budget").row(0) == expected


def test_leads_that_every_ad_set_has_are_a_step_on_the_way(read):
    text = "Day,Ad set,Impressions,Clicks,Purchases,Leads\n2026-03-02,S,900,90,5,60\n"
    assert read(text + "2026-03-02,T,900,90,0,40\n").history["results"].to_list() == [5, 0]


def test_a_second_paste_may_have_late_results_and_a_breakdown_is_none(read):
    head, rows = "Day,Ad,Age,Impressions,Clicks,Orders\n", "2026-03-02,A,{},900,20,{}\n"
    rows += rows.replace("03-02", "03-03")
    first = rows.format("18-24", 1, "18-24", 1)
    assert read(head + first + first.replace(",1\n", ",2\n")).history["results"].to_list() == [2, 2]
    assert read(head + first + first.replace("18-24", "25-34")).history["impressions"][0] == 1800


def test_without_clicks_results_that_cannot_be_read_are_a_refusal(refusal):
    assert "is not a number" in refusal("Day,Ad,Impressions,Results\n2026-03-02,A,900,about 5\n")


def by_platform(reading):
    return dict(reading.history.group_by("exported_from").agg(pl.sum("impressions")).rows())


def warehouse(*sources, column="Source"):
    rows = [f"2026-03-02,{source},Sale,{100 * n},5,9\n" for n, source in enumerate(sources, 1)]
    return f"Date,{column},Campaign,Impressions,Link clicks,Spend\n" + "".join(rows)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (["Facebook Ads", "google_ads", "instagram"], {"Meta": 400, "Google": 200}),
        (["TikTok", "Bing", "Our site"], {"TikTok": 100, "Microsoft": 200, "Our site": 300}),
        (["facebook", "audience_network", "unknown"], {"Meta": 600}),
        (["facebook", "a new app"], {"Meta": 300}),
        (
            ["Google Search", "MetaAds", "Google Analytics"],
            {"Google": 100, "Meta": 200, "Google Analytics": 300},
        ),
        (["TikTok"], {"TikTok": 100}),
    ],
)
def test_a_column_may_name_each_rows_platform(read, sources, expected):
    assert by_platform(read(warehouse(*sources))) == expected


def test_files_that_differ_only_in_their_platform_do_not_overlap(read):
    reading = read(warehouse("Meta", column="platform"), warehouse("TikTok", column="platform"))
    assert by_platform(reading) == {"Meta": 100, "TikTok": 100}


def test_each_platform_in_a_file_has_its_own_level_or_no_impressions(read):
    reading = read(
        "Date,Channel,Campaign,Ad,Impressions,Clicks\n2026-03-02,Meta,Sale,Film,100,5\n"
        "2026-03-02,Google,Brand,,200,5\n2026-03-02,Email,News,,,5\n"
    )
    assert set(reading.history.select("arm", "level").rows()) == {
        ("Film", "ad"),
        ("Brand", "campaign"),
    }
    assert "Left out the rows of 'Email'" in reading.doubts[0]


def test_a_logs_source_of_visitors_is_no_platform(read):
    log = "timestamp,source,variant,click\n2026-03-02,google,A,1\n2026-03-02,facebook,A,0\n"
    assert read(log).history.select("arm", "impressions").rows() == [("A", 2)]


def test_metas_workbook_has_a_pivot_and_the_same_rows_again(read):
    header = ["Ad name", "Day", "Platform", "Placement", "Impressions", "Link clicks"]
    raw = [
        ["Film", "All", "All", "All", 700, 7],
        ["Film", "2026-03-02", "All", "All", 700, 7],
        ["Film", "2026-03-02", "facebook", "All", 300, 3],
        ["Film", "2026-03-02", "facebook", "Feed", 300, 3],
        ["Film", "2026-03-02", "instagram", "All", 400, 4],
        ["Film", "2026-03-02", "instagram", "Feed", 150, 1],
        ["Film", "2026-03-02", "instagram", "Reels", 250, 3],
    ]
    pivot = [raw[0], *(["", *row[1:]] for row in raw[1:])]
    reading = read({"Formatted Report": [header, *pivot], "Raw Data Report": [header, *raw]})
    assert reading.history["impressions"].to_list() == [700]
    assert not reading.doubts


@pytest.mark.parametrize("nothing", ["-", "~", ""])
def test_a_mark_for_no_attribution_setting_is_none(read, nothing):
    reading = read(
        "Day,Ad,Impressions,Clicks,Attribution setting\n"
        f"2026-03-02,A,900,20,7-day click\n2026-03-03,A,0,0,{nothing}\n"
    )
    assert set(reading.history["attribution"]) == {"7-day click"}


@pytest.mark.parametrize(("column", "is_pasted"), [("Device", 0), ("Shop", 0), ("Device", 1)])
def test_equal_figures_far_down_a_breakdown_are_no_paste(read, column, is_pasted):
    rows = [f"2026-03-02,Ad {ad},{part},500,5\n" for ad in range(10_050) for part in "xy"]
    reading = read(f"Day,Ad,{column},Impressions,Clicks\n" + "".join(rows + rows[-9:] * is_pasted))
    assert set(reading.history["impressions"]) == {1_000}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Gün,Start date,End date", "2026-03-0{},2026-01-05,2026-12-31"),
        ("Gün,Start date", "2026-03-0{},2026-01-05"),
        ("Gün", "4608{}"),
        ("Gün", "{} марта 2026"),
    ],
)
def test_a_daily_file_is_never_told_to_be_exported_by_day(read, refusal, header, cells):
    rows = [f"{cells.format(day)},{ad},90{day},20\n" for day in range(2, 8) for ad in "AB"]
    text = f"{header},Ad,Impressions,Clicks\n" + "".join(rows)
    assert refusal(text).endswith("--day-column 'Gün'.")
    assert "by day" not in refusal(text)
    if "марта" not in cells:
        assert read(text, day_column="Gün").history["day"].n_unique() == 6


def test_the_days_on_which_ads_were_made_are_not_taken_for_the_reports(read):
    rows = [f"2026-03-09,2026-01-0{n},Ad {n // 2},90{n},20\n" for n in range(1, 9)]
    reading = read("Reporting starts,Date created,Ad,Impressions,Clicks\n" + "".join(rows))
    assert set(reading.history["day"]) == {date(2026, 3, 9)}
