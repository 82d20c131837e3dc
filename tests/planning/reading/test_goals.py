import io
import json
import pickle
import warnings
from pathlib import Path

import polars as pl
import pytest

from rotting import InputError
from rotting._planning.reading import check_history, read_export, read_with_notes
from rotting._tables import ChoiceError, Question

GOALS = Path(__file__).parent / "exports" / "goals"
HEAD = "Day,Ad,Impressions,Clicks,Spend"


def export(header, *cells, head=HEAD):
    rows = [f"2026-03-{10 + at},A,1000,50,20,{cell}\n" for at, cell in enumerate(cells)]
    return f"{head},{header}\n" + "".join(rows)


@pytest.mark.parametrize(
    ("name", "revenue", "budget_level"),
    [
        ("amazon", True, "campaign"),
        ("google-api", True, "campaign"),
        ("google-dutch", False, "campaign"),
        ("linkedin-leads", False, None),
        ("meta-ads-column", True, None),
        ("meta-spanish", True, None),
        ("pinterest", False, None),
        ("warehouse", True, None),
    ],
)
def test_every_platform_gives_the_same_results(name, revenue, budget_level):
    with warnings.catch_warnings(action="error"):
        history = read_export(GOALS / f"{name}.csv")
    assert history["arm"].n_unique() == 4
    assert history.select(pl.sum("impressions", "successes", "results")).row(0) == (
        275504,
        4904,
        242,
    )
    first = history.row(0, named=True)
    assert (history["revenue"].sum() if "revenue" in first else None) == (7260 if revenue else None)
    assert (first.get("budget_level"), first["success_name"]) == (budget_level, "clicks")
    assert check_history(history).equals(history)


def test_unknown_names_are_asked_about():
    path = GOALS / "unknown-names.csv"
    ad, results = (note for note in read_with_notes(path).remarks if note.doubtful)
    assert ad.question == Question("ad_column", ("motif",))
    assert results.question == Question("results_column", ("kettles_sold",))
    assert ("'motif'" in ad.cause, "--" in ad.cause, "--ad-column" in ad.text) == (
        True,
        False,
        True,
    )
    answered = read_with_notes(path, ad_column="motif", results_column="kettles_sold")
    assert not answered.doubts
    assert (answered.history["arm"].n_unique(), answered.history["results"].sum()) == (4, 242)
    assert answered.sources[0].columns["ad_column"] == "motif"


def test_a_count_with_por_in_its_name_is_not_taken_for_a_ratio(read):
    (doubt,) = read(export("Conversas por mensagem,Vistas por sessão", "3,1.5", "0,2")).doubts
    assert "buying: 'Conversas por mensagem'. " in doubt


def test_revenue_alone_is_no_fall_back_to_clicks(read):
    assert not read(export("Revenue,Sessions", "30,7", "0,2")).doubts


def test_rates_ids_and_breakdowns_raise_no_doubt(read):
    text = "Day,Ad,Age,Impressions,Clicks,CTR,Avg. CPC,Account ID\n"
    text += "2026-03-02,A,18-24,100,1,1,2,71\n2026-03-02,A,25-34,100,2,2,3,72\n"
    reading = read(text.replace("72", "71"))
    assert not reading.doubts
    assert "differ in 'Age'" in reading.notes[1]


@pytest.mark.parametrize(
    ("results", "revenue"),
    [
        ("Käufe", "Conversion-Wert für Käufe"),
        ("Compras", "Valor de conversão da compra"),
        ("Achats", "Valeur de conversion des achats"),
        ("Acquisti", "Valore di conversione degli acquisti"),
        ("Aankopen", "Conversiewaarde"),
        ("14 Day Total Orders (#)", "14 Day Total Sales (₹)"),
        ("purchases7d", "sales7d"),
        ("ConversionsQualified", "Revenue"),
        ("metrics_conversions", "metrics_conversions_value"),
        ("complete_payment", "total_complete_payment_rate"),
        ("Sum of Orders", "revenue_usd"),
    ],
)
def test_names_of_results_and_revenue(read, results, revenue):
    history = read(export(f"{revenue},{results}", "90.5,3")).history
    assert history.select("results", "revenue").row(0) == (3, 90.5)


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Purchase ROAS (return on ad spend)", "4.5"), ("Return on ad spend", "450%"), ("AOV", "30")],
)
def test_revenue_from_a_ratio(read, header, cell):
    history = read(export(f"Purchases,{header}", f"3,{cell}", ",")).history
    assert history["revenue"].to_list() == [90, 0]


def test_the_lists_of_metas_api(read):
    def actions(value):
        return [
            {"action_type": "link_click", "value": "50"},
            {"action_type": "purchase", "value": value},
        ]

    frame = pl.read_csv(io.StringIO(export("x", "1", "1"))).drop("x")
    nested = frame.with_columns(
        pl.Series("actions", [actions("3"), None]),
        pl.Series("action_values", [actions("90.5"), None]),
    )
    text = frame.with_columns(
        pl.Series(name, [json.dumps(nested[name].to_list()[0]), None])
        for name in nested.columns[-2:]
    )
    for history in (read_export(nested), read(text.write_csv()).history):
        assert history.select("results", "revenue").rows() == [(3, 90.5), (0, 0)]


def test_an_empty_column_loses_to_a_filled_one_unless_it_is_named(read):
    text = export("Link clicks,Conversions,Leads", "0,0.00,30", ",--,4")
    assert read(text).history.select(pl.sum("successes", "results")).row(0) == (100, 34)
    assert read(text, results_column="Conversions").history["results"].sum() == 0


def test_too_few_results_point_to_a_fuller_column(read):
    (doubt,) = read(export("Conversions,Leads", "1,30", "0,4")).doubts
    assert "'Conversions' has only 1 result" in doubt
    assert "'Leads'. Name one with --results-column" in doubt


def test_a_column_that_is_not_needed_does_not_refuse_the_file(read, refusal):
    text = export("Results,Revenue,Budget", "3,9,n/a", "see notes,about 5,ask Finance")
    reading = read(text)
    assert not {"results", "revenue"} & set(reading.history.columns)
    assert "line 3: 'see notes' under 'Results'" in reading.doubts[0]
    assert "is not a number" in refusal(text, results_column="Results")


def test_the_kinds_belong_to_the_column_of_results(read):
    text = export("Results,Result type,Purchases", "40,Link clicks,2")
    assert read(text).history["result_kind"][0] == "Link clicks"
    assert "result_kind" not in read(text, results_column="Purchases").history.columns


def test_link_clicks_and_all_clicks_are_not_one_series(read, refusal):
    link = "Day,Ad,Impressions,Link clicks\n2026-03-02,A,100,2\n"
    every = "Day,Ad,Impressions,Clicks (all)\n2026-03-03,A,100,5\n"
    both = "Day,Ad,Impressions,Link clicks,Clicks (all)\n2026-03-02,A,100,2,4\n"
    assert "not the same thing" in refusal(link, every)
    assert read(both, every).history["successes"].to_list() == [4, 5]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Ad set budget,Ad set budget type", "50,Daily", ("ad_set", 50, "daily")),
        ("Ad set budget,Ad set budget type", "900,Lifetime", ("ad_set", None, "lifetime")),
        ("Ad set budget,Campaign budget", "Using campaign budget,80", ("campaign", 80, "daily")),
        ("Presupuesto de la campaña", "Con el presupuesto del conjunto", ("ad_set", None, None)),
        ("campaign_budget.amount_micros", "50000000", ("campaign", 50, "daily")),
    ],
)
def test_where_the_budget_is(read, header, cells, expected):
    row = read(export(header, cells)).history.row(0, named=True)
    assert (row["budget_level"], row["daily_budget"], row.get("budget_period")) == expected


def test_platforms_stay_apart(read):
    meta = "Day,Campaign,Ad,Impressions,Link clicks,Amount spent (USD),Purchases\n"
    google = "Day,Campaign,Impr.,Clicks,Cost,Currency code\n2026-03-02,Sale,70,7,3,USD\n"
    history = read(meta + "2026-03-02,Sale,Sale,100,2,5,1\n", google).history
    assert history.select("arm", "campaign", "level", "spend", "results", "currency").rows() == [
        ("Sale (Google)", "Sale (Google)", "campaign", 3, None, "USD"),
        ("Sale (Meta)", "Sale (Meta)", "ad", 5, 1, "USD"),
    ]
    assert "Google look stopped" in read(meta + "2026-03-09,S,S,100,2,5,1\n", google).doubts[-1]


def test_file_objects():
    path = GOALS / "amazon.csv"
    with path.open("rb") as binary, path.open(encoding="utf-8") as text:
        for source in (binary, text, [io.BytesIO(path.read_bytes())]):
            assert read_export(source).equals(read_export(path))
    with pytest.raises(InputError, match=r"Cannot read .*amazon\.csv: .*closed file"):
        read_export(binary)


def test_a_refusal_carries_its_choices(read):
    with pytest.raises(ChoiceError) as refused:
        read("Day,Ad,Views,Clicks\n2026-03-02,A,100,2\n")
    error = pickle.loads(pickle.dumps(refused.value))  # As from a worker process.
    assert error.question == Question("impressions_column", ("Day", "Ad", "Views", "Clicks"))
    assert "--" not in error.cause
    assert "--impressions-column" in str(error)
