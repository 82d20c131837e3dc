"""Audiences and outcomes as senders really keep them, with no options. The people are simulated."""

import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting._live.log.ids import KeyedHash
from rotting._live.sends.hashing import hash_column
from tests.live.driving import DAY, NOON
from tests.live.test_format import load_sample

pytestmark = pytest.mark.filterwarnings("ignore:.*allows no message")


@pytest.fixture
def bandit(open_bandit):
    return open_bandit(policy="rotation")


@pytest.fixture
def csv(tmp_path):
    def write(text):
        (path := tmp_path / "table.csv").write_text(text, "utf-8")
        return path

    return write


def mailed(bandit, audience, key="k", **options):
    return bandit.choose_table(audience, key=key, **options).drop_nulls("arm")["person"].to_list()


@pytest.mark.parametrize(
    ("header", "may", "may_not"),
    [
        ("unsubscribed", "", "x"),
        ("unsubscribed", "nein", "Ja"),
        ("unsubscribed", "subscribed", "unsubscribed"),
        ("unsubscribed_at", "NULL", "2026-01-02 10:00"),
        ("HasOptedOutOfEmail", "FALSE", "TRUE"),
        ("unsubscribed", "0", "-1"),
        ("unsubscribed_at_utc", "0000-00-00 00:00:00", "1767348000000"),
        ("Opted out of email: Marketing Information", "", "Yes"),
        ("Email Suppressions", "[]", "USER_SUPPRESSED"),
        ("weekly_digest_opt_out", "false", "true"),
        ("list_status", "active", "Unsubscribed (admin)"),
        ("unsubscribed,unsubscribed", "no,no", "yes,no"),
        ("unsubscribed,DoNotCall,unsubscribe", "0,1,https://x.com/unsub/1", "1,0,"),
        ("email_opt_in,sms_status", "yes,delivered", "no,delivered"),
        ("do_not_email", "-", "1"),
        ("bounced", "soft", "hard"),
        ("subscribed", "yes", ""),
        ("Accepts Email Marketing", "yes", "no"),
        ("Email Marketing Consent", "SUBSCRIBED", "NEVER_SUBSCRIBED"),
        ("consent", "granted", "revoked"),
        ("status", "inactive", "Cleaned"),
        ("status", "pending", "opted out"),
        ("status", "subscribed", "pending"),
    ],
)
def test_those_whom_a_column_rules_out_get_no_message(bandit, csv, header, may, may_not):
    assert mailed(bandit, csv(f"person,{header}\na,{may}\nb,{may_not}\n")) == ["a"]


@pytest.mark.parametrize("header", ["consent_source", "unsubscribe_reason", "OPTIN_TIME", "state"])
def test_other_columns_rule_out_nobody(bandit, csv, header):
    assert mailed(bandit, csv(f"person,{header}\na,no\nb,\n")) == ["a", "b"]


def test_a_row_of_totals_is_nobody(bandit, csv):
    with pytest.warns(UserWarning, match="1 row with no person"):
        assert mailed(bandit, csv("person,orders\na,1\nb,2\nTotal,3\n")) == ["a", "b"]


def test_every_such_column_counts_and_a_guess_is_told(bandit):
    audience = pl.DataFrame(
        {"person": [*"abcd"], "unsubscribed": [1, 0, 0, 0], "opted_out": [0, 1, 0, 0]}
    ).with_columns(subscribed=pl.col("person") != "c")
    with pytest.warns(UserWarning, match="'subscribed' allows no message in 1 row"):
        assert mailed(bandit, audience) == ["d"]
    assert mailed(bandit, audience, "2", context_columns=["subscribed"]) == ["c", "d"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("person,unsubscribed\na,yes\nb,maybe\n", "line 3: 'maybe'.*neither yes nor no"),
        ("person,email_opt_in,sms_opt_in\na,yes,no\n", "'email_opt_in' and 'sms_opt_in' disagree"),
    ],
)
def test_where_consent_is_unclear_nobody_is_decided(bandit, csv, text, cause):
    with pytest.raises(rotting.InputError, match=cause):
        mailed(bandit, csv(text))
    assert bandit.status().decisions == 0


def test_only_the_named_channels_consent_counts(bandit, csv):
    audience = csv("person,email_opt_in,sms_opt_in,deleted\na,yes,no,0\nb,no,yes,0\nc,yes,yes,1\n")
    assert mailed(bandit, audience, "1", channel="E-mail") == ["a"]
    assert mailed(bandit, audience, "2", channel="sms") == ["b"]
    with pytest.raises(rotting.InputError, match="channel"):
        mailed(bandit, audience, "3", channel="fax")


def test_a_history_opts_out_by_every_column(bandit, csv):
    rows = "2026-01-05,a,a,0,1,0\n2026-01-05,b,a,0,0,1\n2026-01-05,c,a,1,0,0\n"
    bandit.learn_from(csv(f"time,person,arm,reward,complained,email_opt_out\n{rows}"))
    assert mailed(bandit, pl.DataFrame({"person": [*"abc"]})) == ["c"]


def test_a_bounce_that_is_loaded_a_week_later_still_cancels(bandit, clock):
    sends = bandit.choose_table(pl.DataFrame({"person": range(3)}), key="k")
    clock.now += 9 * DAY
    assert bandit.reward_table(sends.select("id", bounced=1, time=NOON + 60)).cancelled == 3


def test_outcomes_opt_out_by_every_column_or_are_refused_whole(bandit, csv):
    people = pl.DataFrame({"person": [*"abc"]})
    a, b, c = bandit.choose_table(people, key="1")["id"]
    text = f"id,clicked,unsubscribed,complained\n{a},0,x,\n{b},0,,oui\n{c},1,,"
    with pytest.raises(rotting.InputError, match="neither yes nor no"):
        bandit.reward_table(csv(f"{text}perhaps\n"))
    assert bandit.reward_table(csv(f"{text}\n")).opted_out == 2
    assert mailed(bandit, people, "2") == ["c"]


def test_names_that_repeat_under_any_header_never_reach_the_store(open_bandit, tmp_path):
    bandit, draws = open_bandit(policy="rotation", store=tmp_path / "b.db"), random.Random(0)
    forms = {"imię": "Zelda{}", "where": "{} Elm Street", "country": "Land{}"}
    columns = {
        header: [form.format(draws.randrange(5 if header == "where" else 90)) for _ in range(900)]
        for header, form in forms.items()
    }
    with pytest.warns(UserWarning, match="Not taken as context: 'imię'.*'where'"):
        bandit.choose_table(pl.DataFrame({"person": range(900)} | columns), key="k")
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("b.db*"))
    assert [word in stored for word in (b"Zelda", b"Elm", b"Land")] == [False, False, True]


@pytest.mark.filterwarnings("ignore:Left out 1 row")
def test_an_address_is_one_person_in_any_letter_case(bandit, csv):
    audience = pl.DataFrame({"person": ["Ann@x.com", "bo@x.com", "BO@X.com", "cy", "Cy"]})
    assert mailed(bandit, audience) == ["Ann@x.com", "bo@x.com", "cy", "Cy"]
    bandit.reward_table(csv("email,event\nann@x.com,unsubscribe\ncy,unsubscribe\n"))
    bandit.opt_out("Bo@x.com")
    assert mailed(bandit, audience, "2") == ["Cy"]
    assert bandit.choose_each([{"person": "ANN@X.COM"}]) == [None]


@given(st.lists(st.emails() | st.text("aZÜΣİ@. \n", min_size=1) | st.just("ÜΣ@İ.ΣΣ")))
def test_a_column_lowers_the_addresses_that_single_calls_do(texts):
    keyed = KeyedHash("secret", "person", lowers_addresses=True)
    assert hash_column(keyed, pl.Series(texts, dtype=str)).tolist() == list(map(keyed.of, texts))


@pytest.mark.parametrize(("format", "name", "is_one"), [(2, "whole", False), (3, "feed", True)])
def test_a_stored_bandit_keeps_its_way_with_letter_case(
    open_bandit, tmp_path, format, name, is_one
):
    load_sample(store := str(tmp_path / "bandits.db"), format=format)
    bandit = open_bandit([], name=name, policy=None, store=store)
    bandit.opt_out("Ada@Example.com")
    assert (bandit.choose_each([{"person": "ada@example.com"}]) == [None]) == is_one


@pytest.mark.parametrize("by", [["id"], ["id", "time"], ["person", "time"]], ids=str)
def test_a_weekly_sender_learns_from_clicks_that_it_loads_a_week_later(
    open_bandit, store, clock, by
):
    bandit, draws = open_bandit(["sale", "tips"], policy=None, store=store), random.Random(0)
    for week in range(4):
        sends = bandit.choose_table(pl.DataFrame({"person": range(1000)}), key=str(week))
        clicks = sends.filter([draws.random() < (0.15, 0.04)[a == "sale"] for a in sends["arm"]])
        clicks = clicks.with_columns(time=int(clock.now + 3600)).select(by, clicked=1)
        clock.now += 7 * DAY + 600
        assert bandit.reward_table(clicks).accepted == clicks.height
        assert week == 0 or (sends["arm"] == "tips").mean() > 0.8


def test_outcomes_that_mostly_come_too_late_are_told_with_the_remedy(bandit, clock):
    sends = bandit.choose_table(pl.DataFrame({"person": range(3)}), key="k")
    clock.now += 8 * DAY
    late = sends.select("id", reward=1, time=pl.Series([None, NOON + 7.5 * DAY, NOON + DAY]))
    with pytest.warns(UserWarning, match="2 outcomes came after the attribution window.*wait"):
        assert bandit.reward_table(late).accepted == 1
