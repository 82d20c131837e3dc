"""A log in the app, as a CRM manager uses it. The people are simulated."""

import polars as pl
from playwright.sync_api import expect

from benchmarks.senders import Sender, SentRun, as_log
from rotting import Audience
from tests.app.test_browser import MARKUP, download, press, settle
from tests.browser import PHONE, check_readable

LONG = "spring_sale_2026_reactivation_segment_b_variant_with_free_shipping_final_v2"


def events():
    people = {"people": 1500, "days": 28, "visits": 25_000, "rate": 0.15}
    audience = Audience(3, wear="power", strength=0.6, half_life=3, **people)
    sends = as_log(SentRun(audience, 0).send(Sender(stays=2))).select(
        "time",
        "reward",
        who="person",
        campaign=pl.col("arm").replace_strict([0, 1, 2], [LONG, MARKUP, "Tips"]),
        event=pl.lit("Went out"),
    )
    clicks = sends.filter(reward=1).with_columns(pl.col("time") + 1, event=pl.lit("Clicked Email"))
    opens = sends.sample(fraction=0.3, seed=0).with_columns(event=pl.lit("Opened Email"))
    return pl.concat([sends, clicks, opens]).drop("reward")


def test_from_a_dropped_log_to_the_commands_report(app, page, command, tmp_path):
    events().write_csv(log := tmp_path / "events.csv")
    page.set_viewport_size(PHONE)
    page.goto(app)
    press(page, page.get_by_role("link", name="whether your people tire"))
    with page.expect_navigation():
        page.get_by_label("Drop your log").set_input_files(log)
    settle(page)
    for question, answer in [("who saw it", "who"), ("a message going out", "Went out")]:
        assert "--" not in page.inner_text("main")
        page.get_by_label(question).select_option(answer)
        press(page, page.get_by_role("button", name="Continue"))

    found = command("fatigue", log, "--person-column=who", "--send-event=Went out", "--json").json
    expect(page.locator("h1")).to_have_text("People tire of what they are shown")
    expect(page.get_by_text(found["next_step"]["text"])).to_be_in_viewport(ratio=1)
    assert found["next_step"]["gain"]["low"] > 0
    assert "--" not in page.inner_text("main")
    assert MARKUP in page.inner_text("main")
    assert page.get_by_text(LONG).bounding_box()["width"] < PHONE["width"] / 2
    check_readable(page)
    assert found["next_step"]["text"] in download(page, "Download the report").decode()

    page.get_by_text("Change what is read").click()
    page.get_by_label("What counts as success").select_option("Opened Email")
    press(page, page.get_by_role("button", name="Read again"))
    expect(page.locator("h1")).not_to_contain_text("People tire")


def test_a_log_that_cannot_be_read_leads_back_to_the_page_for_logs(client):
    clicks = "time,person,arm,clicked\n" + "2026-03-02,u1,sale,1\n" * 20
    address = client.post("/logs", files={"exports": ("clicks.csv", clicks)}).url
    assert client.get(f"{address}/report").status_code == 422
    page = client.get(address).text
    assert "only the showings that were clicked" in page
    assert "Drop your log" in page
    assert client.get(str(address).replace("/logs/", "/plans/")).status_code == 404
    assert client.post(f"{address}/remove").url.path == "/logs"
    assert client.get(address).status_code == 404
