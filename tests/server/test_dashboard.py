"""The dashboard, in a browser. All traffic here is simulated."""

import html
import math
import os
import random
import re
import subprocess
from collections import Counter
from dataclasses import replace

import polars as pl
import pytest

import rotting
from rotting._live import History
from rotting._reports import dashboard
from rotting._reports.figures import figure
from tests.browser import DESKTOP, PHONE, check_readable, column, page, tab_to  # noqa: F401
from tests.live.driving import Clock, sql
from tests.postgres import database, new_store  # noqa: F401
from tests.server.process import Server

MARKUP = "<img src=x onerror=alert(1)>"
NAME = f"shown & told? {MARKUP}"
ARMS = ["worn", "steady", MARKUP, "long" * 50]


def play(bandit, mean, batches):
    draws, pulls = random.Random(0), Counter()
    for _ in range(batches):
        rewards = []
        for decision in bandit.choose_many(50):
            pulls[decision.arm] += 1
            rewards.append((decision.id, draws.gauss(mean(decision.arm, pulls[decision.arm]), 0.2)))
        bandit.reward_many(rewards)


def one_wears(arm, pulls):
    return {"worn": math.exp(-pulls / 600), "steady": 0.5}.get(arm, 0.2)


def visit(page, server, name):
    page.goto(f"{server.url}/?bandit={name}")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_server(request, tmp_path):
    if request.param == "sqlite":
        yield request.getfixturevalue("server")
    else:
        with Server(new_store(request, tmp_path)) as server:
            yield server


def test_leads_with_what_wins_and_what_wears(either_server, page):
    with rotting.Bandit(
        ARMS, name=NAME, store=either_server.store, seed=0, min_share=0.1
    ) as bandit:
        play(bandit, one_wears, batches=100)
        bandit.pause_arm(MARKUP)
        status = bandit.status()
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        page.goto(either_server.url)
        tab_to(page, page.get_by_role("searchbox"))
        with page.expect_navigation():
            page.keyboard.type("& TOLD\n")
        assert page.locator("tbody td").all_inner_texts()[:2] == ["steady", "worn"]
        tab_to(page, page.get_by_role("link", name=NAME))
        with page.expect_navigation():
            page.keyboard.press("Enter")
        assert page.title() == f"{NAME} · rotting"
        assert page.locator(".headlines strong").all_inner_texts() == ["steady", "worn"]

        table = page.get_by_role("table")
        tab_to(page, table.get_by_role("button", name="Sum of rewards"))
        page.keyboard.press("Enter")
        sums = sorted((arm.reward_sum for arm in status.arms), reverse=True)
        assert column(table, 9) == [f"{each:,.2f}" for each in sums]
        page.get_by_label("State").select_option("paused")
        assert column(table, 1) == [MARKUP]

    # The worn arm has the top left of the plot of shares, and has lost it by the right.
    covers = "(layer, [x, y]) => layer.isPointInFill(new DOMPoint(x, y))"
    worn = page.locator(".shares polygon").first
    assert [worn.evaluate(covers, [x, 40]) for x in (5, 95)] == [True, False]
    for card in page.locator("article").all():
        band, line = (card.locator(part).bounding_box() for part in (".band", ".estimate"))
        assert band["y"] <= line["y"] + line["height"] / 2 <= band["y"] + band["height"]
    dots = page.locator("#arm-0 circle")
    assert dots.first.bounding_box()["y"] + 30 < dots.last.bounding_box()["y"]
    assert page.locator("img").count() == 0
    check_readable(page)


def test_shows_the_lift_and_how_people_tire(server, page):
    draws, seen, clock = random.Random(0), Counter(), [1e9]
    settings = {"policy": "fatigue", "holdout": 0.3, "seed": 0, "clock": lambda: clock[0]}
    with rotting.Bandit(["loud", "calm", "dull"], name="push", store=server.store, **settings) as b:
        visit(page, server, "push")
        assert "The holdout has had no decision" in page.inner_text("#lift")
        assert "give each request its person" in page.inner_text("main")
        for _ in range(12):
            rewards = []
            for person, made in enumerate(b.choose_each({"person": n} for n in range(1000))):
                rates = {"loud": 0.7 / (1 + seen[person, "loud"]), "calm": 0.3, "dull": 0.02}
                rewards.append((made.id, int(draws.random() < rates[made.arm])))
                seen[person, made.arm] += 1
            b.reward_many(rewards)
            clock[0] += 86_400
        lift, wear = b.lift(), b.status().arms[0].fatigue
    visit(page, server, "push")
    assert page.inner_text("#lift strong.good") == f"+{figure(lift.net_reward.value)} a person"
    assert f"{lift.low:+.1%} to {lift.high:+.1%}" in page.inner_text("#lift")
    assert "loud" in page.inner_text("#wearing")
    assert page.inner_text("#winning strong") == "calm"
    assert "people tire" in page.inner_text("#arm-0")
    cells = page.locator(".people tr", has_text="loud").locator("td").all_inner_texts()
    shown = [float(cell.split()[0].rstrip("%")) for cell in cells]
    assert shown[:3] == [round(100 * loss.value) for loss in wear.loss.values()]
    assert shown[3] == pytest.approx(wear.recovery_days.value, abs=0.5)
    check_readable(page)
    page.goto(f"{server.url}/?search=push")
    assert f"+{figure(lift.net_reward.value)}" in page.inner_text("tbody")


def test_shows_the_paces_and_the_opt_outs(server, page):
    draws, clock = random.Random(0), [1e9]
    settings = {"may_skip": True, "send_cost": 0.3, "holdout": 0.2, "clock": lambda: clock[0]}
    with rotting.Bandit(["a", "b"], name="mail", seed=0, store=server.store, **settings) as bandit:
        for _ in range(12):
            made = bandit.choose_each({"person": n} for n in range(500))
            sent = [(person, each) for person, each in enumerate(made) if each]
            bandit.reward_many((each.id, 1) for n, each in sent if draws.random() < n / 800)
            bandit.opt_out_many(person for person, _ in sent if draws.random() < 0.01)
            clock[0] += 86_400
        status = bandit.status()
    visit(page, server, "mail")
    share = status.skipped / (status.skipped + status.decisions)
    assert f"{share:.0%} of all occasions were skipped" in page.inner_text("main")
    assert f"{status.opted_out} people have opted out" in page.inner_text("main")
    cells = page.locator("#paces tr", has_text="2 to 4").locator("td").all_inner_texts()
    (pace,) = (each for each in status.paces if each.fewest == 2)
    shown = [
        f"{pace.share:.0%}",
        f"{pace.skipped:.0%}",
        figure(pace.reward),
        figure(1000 * pace.opt_outs),
    ]
    assert [cell.strip() for cell in cells] == shown
    assert "after the cost of sending" in page.inner_text("#lift")
    check_readable(page)


def test_a_new_arm_with_the_traffic_is_not_lost_among_old_ones(server, page):
    arms = [f"arm {number}" for number in range(200)]
    with rotting.Bandit(arms, name="crowd", policy="round-robin", store=server.store) as bandit:
        for _ in range(8):
            made = bandit.choose_many(10_000)
            bandit.reward_many([(d.id, 0.9 if d.arm == "arm 137" else 0.1) for d in made])
        bandit.add_arm("new")
        bandit.choose_many(1100, eligible=["new"])
        colours = "swatches => swatches.map((each) => getComputedStyle(each).backgroundColor)"
        swatch = page.get_by_role("row").filter(has_text=re.compile(r"arm [5-7]\s")).locator("i")
        visit(page, server, "crowd")
        before = swatch.evaluate_all(colours)
        bandit.retire_arm("arm 0")
    visit(page, server, "crowd")
    assert swatch.evaluate_all(colours) == before
    assert len(set(before)) == 3
    assert page.inner_text("#winning strong") == "arm 137"
    assert [column(page.get_by_role("table"), n)[0] for n in (1, 3)] == ["new", "100%"]
    assert "new" in page.locator(".legend bdi").all_inner_texts()
    assert (page.locator("tbody tr").count(), page.locator("article").count()) == (201, 12)

    page.get_by_role("searchbox").fill("arm 188")
    page.get_by_role("link", name="arm 188").click()
    assert page.inner_text("article:target h3") == "arm 188"


def test_with_clicks_only_it_names_the_wait(server, client):
    with rotting.Bandit(
        ["a", "b"], name="clicks", policy="thompson", store=server.store, wait=7200
    ) as bandit:
        bandit.reward_many([(decision.id, 1) for decision in bandit.choose_many(1000)[9::10]])
    assert (
        "900 decisions are still inside the window (<code>wait</code>) of 2 hours"
        in client.get("/?bandit=clicks").text
    )


def test_it_names_the_wait_of_a_new_arm_and_a_winner_that_costs_nothing(server, client):
    with rotting.Bandit(["dear", "free"], name="costs", policy="thompson", store=server.store) as b:
        b.reward_many([(made.id, -(made.arm == "dear")) for made in b.choose_many(1000)])
        b.add_arm("new")
        b.choose_many(10, eligible=["new"])
    text = client.get("/?bandit=costs").text
    assert '<strong class="good"><bdi>free</bdi>' in text
    assert "most pulls of <bdi>new</bdi>." in text


def test_it_counts_rewards_that_came_too_late_and_blames_no_long_window(server, client):
    with rotting.Bandit(["a", "b"], name="late", store=server.store, wait=1e-6) as bandit:
        bandit.reward_many([(decision.id, 1) for decision in bandit.choose_many(3)])
    with rotting.Bandit([], name="late", store=server.store, wait=7 * 86_400) as bandit:
        bandit.choose_many(100)
    text = client.get("/?bandit=late").text
    assert ("3 rewards came after the window" in text, 'id="wait"' in text) == (True, False)
    assert client.get("/v1/bandits/late").json()["too_late"] == 3


def test_the_list_is_searched_and_paged_and_a_near_miss_leads_on(server, client, page):
    for number in range(21):
        client.put(f"/v1/bandits/paged {number:02}", json={"arms": ["a"], "policy": "round-robin"})
    page.goto(f"{server.url}/?search=paged")
    assert page.locator("tbody tr").count() == 20
    check_readable(page)
    page.get_by_role("link", name="Next page").click()
    page.wait_for_url("**after=*")
    assert column(page.get_by_role("table"), 1) == ["paged 20"]

    assert page.goto(f"{server.url}/?bandit=pagde 07").status == 404
    assert "The nearest" in page.get_by_role("status").inner_text()
    assert "paged 07" in column(page.get_by_role("table"), 1)


def test_a_list_of_several_pages_is_sorted_as_a_whole(server, client, page):
    for number in range(22):
        name = f"sorted {number:02}"
        with rotting.Bandit(["a"], name=name, policy="round-robin", store=server.store) as bandit:
            bandit.choose_many(1 + number)
    page.goto(f"{server.url}/?search=sorted")
    table = page.get_by_role("table")
    with page.expect_navigation():
        table.get_by_role("button", name="Decisions").click()
    assert column(table, 1) == [f"sorted {number:02}" for number in range(21, 1, -1)]
    with page.expect_navigation():
        page.get_by_role("link", name="Next page").click()
    assert column(table, 1) == ["sorted 01", "sorted 00"]
    with page.expect_navigation():
        table.get_by_role("button", name="Decisions").click()
    assert column(table, 1)[:2] == ["sorted 00", "sorted 01"]
    assert client.get("/?sort=nonsense").status_code == 200


def test_wear_is_too_early_then_none_then_named_and_a_reset_is_explained(server, page):
    def headline():
        visit(page, server, "verdicts")
        return page.inner_text("#wearing strong")

    def falls(arm, pulls):
        return {"a": 0.1}.get(arm, 0.5)

    with rotting.Bandit(["a", "b"], name="verdicts", store=server.store, seed=0) as bandit:
        play(bandit, lambda arm, _: {"a": 1}.get(arm, 0.5), batches=1)
        assert headline() == "Too early to tell"
        play(bandit, lambda arm, _: {"a": 1}.get(arm, 0.5), batches=20)
        assert headline() == "None"
        play(bandit, falls, batches=20)
        assert headline() == "a"
        pulls = bandit.status().arms[0].pulls
        bandit.reset_arm("a")
    assert headline() == "None"
    assert f"a was reset, and so began again as new. The {pulls:,} pulls" in page.inner_text(
        "#reset"
    )


def test_a_likely_fall_is_called_probable():
    bandit = rotting.Bandit(["a", "b"], seed=0)
    play(bandit, lambda arm, _: 0.5, batches=10)
    status = bandit.status()
    first = replace(status.arms[0], estimate=replace(status.arms[0].estimate, chance_of_wear=0.8))
    status = replace(status, arms=(first, status.arms[1]))
    text = dashboard.one_bandit(dashboard.Facts(status, History([], {}, {}), None))
    assert '<strong class="warn">Probably <bdi>a</bdi>' in text


def test_the_empty_pages_request_can_be_pasted(tmp_path):
    with Server(tmp_path / "bandits.db", token="sesame") as server, server.client() as client:
        request = html.unescape(re.search("<pre>(.*)</pre>", client.get("/").text)[1])
        variables = {"ROTTING_TOKEN": "sesame", "PATH": os.environ["PATH"]}
        subprocess.run(request, shell=True, env=variables, check=True, capture_output=True)
        assert client.get("/v1/bandits").json()["names"] == ["home"]
        assert "No arm has been shown" in client.get("/?bandit=home").text


def test_a_bandit_that_cannot_be_loaded_leaves_the_others_on_show(server, client):
    for name in ("upgraded 1", "upgraded 2"):
        rotting.Bandit(["a"], name=name, policy="round-robin", store=server.store).close()
    first = "(SELECT id FROM rotting_bandits WHERE name = 'upgraded 1')"
    newer = "replace(detail, 'round-robin', 'newer')"
    sql(server.store, f"UPDATE rotting_events SET detail = {newer} WHERE bandit = {first}")
    overview = client.get("/", params={"search": "upgraded"}).text
    assert "Cannot load the bandit &#39;upgraded 1&#39;" in overview
    assert "<bdi>upgraded 2</bdi>" in overview
    alone = client.get("/", params={"bandit": "upgraded 1"})
    assert (alone.status_code, alone.headers["content-type"][:9]) == (503, "text/html")


def test_says_which_feature_people_tire_of(server, page):
    clock, draws = Clock(), random.Random(0)
    arms = {f"i{n}": {MARKUP: f"v{n % 3}", "colour": f"c{n % 5}"} for n in range(1200)}
    with rotting.Bandit(arms, name="feed", store=server.store, seed=0, clock=clock) as bandit:
        rows = []
        for row in range(6000):
            arm = draws.choice(list(arms))
            repeats = sum(
                arms[each[2]][MARKUP] == arms[arm][MARKUP] for each in rows[row - row % 3 :]
            )
            rows.append(
                (clock.now - 6000 + row // 3, row // 3, arm, draws.random() < 0.4 * 0.3**repeats)
            )
        bandit.learn_from(pl.DataFrame(rows, ["time", "person", "arm", "reward"], orient="row"))
    visit(page, server, "feed")
    assert page.locator("#wearing strong").inner_text() == f"More of the same {MARKUP}"
    assert page.locator("#features tbody th").all_inner_texts() == [MARKUP, "colour"]
    assert "no clear tiring" in page.locator("#features tbody tr").last.inner_text()
    assert page.get_by_role("heading", name="The 1,000 arms most shown").is_visible()
