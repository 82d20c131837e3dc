"""Logs as senders export them. All are made up, with each sender's own names for its fields."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from rotting import Bandit, InputError
from rotting._logs import read_log

SAMPLES = Path(__file__).parent / "samples"
START = 1_770_000_000
# The hour, person, arm, what happened, and the send that it happened to.
STORY = [
    (0, "u1", "sale", "send", "m1"),
    (0, "u2", "sale", "send", "m2"),
    (1, "u1", "sale", "open", "m1"),
    (24, "u1", "sale", "send", "m3"),
    (24, "u2", "gifts", "send", "m4"),
    (25, "u2", "gifts", "open", "m4"),
    (26, "u2", "gifts", "click", "m4"),
    (27, "u2", "gifts", "click", "m4"),
    (28, "u1", "sale", "click", "m1"),
    (29, "u1", "sale", "leave", "m3"),
]


def lines(records):
    return io.StringIO("".join(json.dumps(record) + "\n" for record in records))


def csv(text):
    return io.StringIO(text.replace("; ", "\n") + "\n")


def told(names, record):
    named = dict(zip(["send", "open", "click", "leave"], names.split(","), strict=True))
    return [
        record(START + 3600 * hour, person, arm, named[what], send)
        for hour, person, arm, what, send in STORY
    ]


def iso(time):
    return str(np.datetime64(time, "s"))


SENDERS = {
    "Braze": told(
        ",".join(f"users.messages.email.{e}" for e in ["Send", "Open", "Click", "Unsubscribe"]),
        lambda time, person, arm, event, send: {
            "event_type": event,
            "id": f"e{time}{person}",
            "user_id": f"braze-{person}",
            "external_user_id": person,
            "time": time,
            "timezone": "Europe/Berlin",
            "dispatch_id": {"m2": "m1"}.get(send, send),  # One dispatch goes to many people.
            "campaign_id": "c7" if arm == "sale" else None,
            "campaign_name": arm if arm == "sale" else None,
            "canvas_step_name": None if arm == "sale" else arm,
        },
    ),
    "Iterable": told(
        "emailSend,emailOpen,emailClick,emailUnSubscribe",
        lambda time, person, arm, event, send: {
            "email": person,
            "eventName": event,
            "dataFields": {
                "createdAt": iso(time).replace("T", " ") + " +00:00",
                "campaignId": len(arm),
                "templateId": len(arm),
                "templateName": arm,
                "messageId": send,
                "isBot": False,
            },
        },
    ),
    "Customer.io": told(
        "sent,opened,clicked,unsubscribed",
        lambda time, person, arm, event, send: {
            "event_id": f"e{time}{person}",
            "object_type": "email",
            "metric": event,
            "timestamp": time,
            "data": {"customer_id": person, "delivery_id": send, "campaign_id": arm},
        },
    ),
    "SendGrid": told(
        "processed,open,click,group_unsubscribe",
        lambda time, person, arm, event, send: {
            "email": person,
            "timestamp": time,
            "event": event,
            "category": ["news", "weekly"],
            "sg_event_id": f"e{time}{person}",
            "sg_message_id": f"{send}.filter{len(event)}",
            "marketing_campaign_name": arm,
        },
    ),
    "Segment": told(
        "Email Delivered,Email Opened,Email Link Clicked,Unsubscribed",
        lambda time, person, arm, event, send: {
            "type": "track",
            "messageId": f"e{time}{person}",
            "userId": person,
            "event": event,
            "timestamp": iso(time) + "Z",
            "properties": {"email_id": send, "campaign_id": "7", "campaign_name": arm},
            "context": {"ip": "192.0.2.1", "traits": {"email": f"{person}@example.com"}},
        },
    ),
    "Klaviyo": told(
        "Received Email,Opened Email,Clicked Email,Unsubscribed",
        lambda time, person, arm, event, send: {
            "type": "event",
            "metric": {"name": event},
            "profile": {"id": person},
            "timestamp": time,
            "event_properties": {"Campaign Name": arm, "$message": send},
        },
    ),
}


def rows_of(log):
    hours = ((log.time - START) / 3600).tolist()
    names = [log.persons[each] for each in log.person], [log.arms[each] for each in log.arm]
    return list(zip(hours, *names, log.reward.tolist(), log.unsubscribed.tolist(), strict=True))


@pytest.mark.parametrize("sender", SENDERS)
def test_a_senders_events_are_folded_by_the_sends_id(sender):
    records = SENDERS[sender]
    flat = pl.json_normalize(records, infer_schema_length=None).drop("category", strict=False)
    again_and_shuffled = [*records[::-1], *records[:3]]
    as_list = io.StringIO(json.dumps(records, indent=2))
    for source in (lines(records), lines(again_and_shuffled), as_list, csv(flat.write_csv()), flat):
        log = read_log(source)
        assert rows_of(log) == [
            (0, "u1", "sale", 1, False),
            (0, "u2", "sale", 0, False),
            (24, "u1", "sale", 0, True),
            (24, "u2", "gifts", 1, False),
        ]
        assert "click" in log.reward_events.lower()
        assert {field.name for field in log.fields} <= {"timezone", "category"}


@pytest.mark.parametrize(
    "name",
    [
        "events.csv",
        "events-nested.jsonl",
        "clicked-is-a-time.csv.gz",
        "postgres-with-ids.csv",
        "named-zone.csv",
    ],
)
def test_one_log_in_several_forms(name):
    plain, log = read_log(SAMPLES / "plain.csv"), read_log(SAMPLES / name)
    assert (len(plain), plain.reward.sum()) == (48, 13)
    assert [row[:4] for row in rows_of(log)] == [row[:4] for row in rows_of(plain)]
    assert log.unsubscribed.sum() == name.startswith("events")


def test_a_bandit_learns_from_events_once():
    bandit = Bandit(["sale", "gifts", "new in"], policy="rotation")
    with pytest.warns(UserWarning, match="Took 'Clicked Email' as the reward"):
        assert bandit.learn_from(SAMPLES / "events.csv").learned == 48
    assert bandit.learn_from(SAMPLES / "plain.csv").repeated == 48


SHOP = (
    "time,user,campaign,event,revenue; 2026-03-01 09:00,u1,sale,Sent Email,; "
    "2026-03-01 09:00,u2,sale,Sent Email,; 2026-03-01 09:01,u1,sale,Received Email,; "
    "2026-03-01 09:00,u3,sale,Sent Email,; 2026-03-01 09:01,u3,sale,Bounced Email,; "
    "2026-03-01 10:00,u2,sale,Opened Email,; 2026-03-01 10:00,u1,sale,Clicked Email,; "
    "2026-03-01 10:05,u1,,Started Checkout,30; 2026-03-01 10:10,u1,,Placed Order,30; "
    "2026-03-02 10:10,u1,,Placed Order,12.5; 2026-04-01 10:00,u2,,Placed Order,99; "
    "2026-04-02 10:00,u2,,Marked Email as Spam,; 2026-04-02 10:00,u9,,Unsubscribed,"
)


@pytest.mark.parametrize(
    ("options", "rewards"),
    [
        ({}, [1, 0]),
        ({"reward_event": "opened email"}, [0, 1]),
        ({"reward_event": "open"}, [0, 1]),
        ({"reward_event": "Placed Order"}, [1, 0]),
        ({"reward_event": "revenue"}, [42.5, 0]),
        ({"reward": "revenue"}, [42.5, 0]),
        ({"reward": "revenue", "reward_event": "Started Checkout"}, [30, 0]),
    ],
)
def test_the_reward_may_be_another_event_or_revenue(options, rewards):
    log = read_log(csv(SHOP), **options)
    assert (log.persons, log.reward.tolist()) == (["u1", "u2"], rewards)
    assert (log.unsubscribed.tolist(), log.others_unsubscribed) == ([False, True], ["u9"])


def test_without_ids_a_click_goes_to_the_latest_send_of_its_arm():
    records = [
        {**record, "properties": {"campaign_name": record["properties"]["campaign_name"]}}
        for record in SENDERS["Segment"]
    ]
    assert read_log(lines(records)).reward.tolist() == [0, 0, 1, 1]


def test_an_orders_own_properties_are_not_taken_for_the_sends():
    properties = {"variant": "XL", "time": "soon", "total": 30}
    order = {"userId": "u2", "event": "Order Completed", "timestamp": iso(START + 60)}
    source = lines([*SENDERS["Segment"], order | {"properties": properties}])
    log = read_log(source, reward_event="revenue")
    assert (log.arms, log.reward.tolist()) == (["gifts", "sale"], [0, 30, 0, 0])


def test_files_of_showings_may_be_named_like_events(tmp_path):
    for day, name in enumerate(["impressions", "clicks", "opens"], 1):
        text = f"day,user,ad_id,campaign_name,clicked,bounced\n{day},u1,a7,sale,0,1\n"
        (tmp_path / f"{name}.csv").write_text(text)
    log = read_log(tmp_path)
    assert (len(log), log.arms) == (3, ["a7"])


def test_a_bots_click_earns_nothing():
    records = json.loads(json.dumps(SENDERS["Iterable"]))
    records[8]["dataFields"]["isBot"] = True
    assert read_log(lines(records)).reward.tolist() == [0, 0, 0, 1]


def test_each_kind_of_event_may_have_its_own_file_or_folder(tmp_path):
    events, expected = pl.DataFrame(SENDERS["Braze"]), rows_of(read_log(lines(SENDERS["Braze"])))
    events.write_parquet(tmp_path / "parts", partition_by="event_type")
    (tmp_path / "parts" / "_SUCCESS").touch()
    assert rows_of(read_log(tmp_path / "parts")) == expected
    for (name,), rows in events.group_by("event_type"):
        (folder := tmp_path / "currents" / f"event_type={name}").mkdir(parents=True)
        (folder / "0.jsonl.gz").write_bytes(
            gzip.compress(rows.drop("event_type").write_ndjson().encode())
        )
        rows.drop("event_type").write_csv(tmp_path / f"{name}.csv")
    assert rows_of(read_log(tmp_path / "currents")) == expected
    assert rows_of(read_log(sorted(tmp_path.glob("*.csv")))) == expected


def test_onesignals_file_for_each_message(tmp_path):
    header = (
        "external_user_id,subscription_id,device_type,sent,delivered,clicked,failed,unsubscribed"
    )
    at = "2026-02-02 02:40:00"
    rows = [f"u1,s1,iOS,{at},{at},{at},,", f"u2,s2,iOS,{at},,,{at},", f"u3,s3,iOS,{at},{at},,,{at}"]
    (tmp_path / "sale.csv").write_text("\n".join([header, *rows, ""]))
    expected = [(0, "u1", "sale", 1, False), (0, "u3", "sale", 0, True)]
    assert rows_of(read_log(tmp_path / "sale.csv")) == expected


def test_a_column_of_who_unsubscribed_marks_their_last_showing():
    text = "day,user,ad,clicked,unsubscribed; 1,u1,a,t,t; 2,u1,a,f,t; 2,u2,a,f,f; 3,u2,a,f,f"
    log = read_log(csv(text))
    assert log.unsubscribed.tolist() == [False, True, False, False]
    assert (np.diff(log.time).tolist(), log.has_dates) == ([86_400, 0, 86_400], False)


def test_showings_with_their_own_rewards_keep_an_event_as_context():
    text = "day,user,ad,clicked,event; 1,u1,a,1,app_open; 2,u1,a,0,order_sent; 3,u1,a,1,order"
    log = read_log(csv(text))
    assert (log.reward.tolist(), [field.name for field in log.fields]) == ([1, 0, 1], ["event"])


CLICK_TIMES = "time,user,ad,clicked; " + "; ".join(
    f"{START},u{at},a,{cell}" for at, cell in enumerate([START + 9, START + 9, "{}", ""])
)


@pytest.mark.parametrize("cell", ['"1,770,000,060"', "1770000060000", "2026-02-02 03:00 CET"])
def test_a_click_may_be_its_time_however_that_is_written(cell):
    assert read_log(csv(CLICK_TIMES.format(cell))).reward.tolist() == [1, 1, 1, 0]


ONLY_IDS = "day,user,message_id,clicked; " + "; ".join(f"1,u,m{n},{n % 2}" for n in range(12))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ((SAMPLES / "clicks-only.csv").read_text(), {}, "only the showings that were clicked"),
        (SHOP.replace("Sent Email", "Mailed").replace("Received", "Got"), {}, "--send-event"),
        (SHOP, {"reward_event": "Replied"}, "no event 'Replied'. Its events are"),
        (SHOP.replace("u1,sale,Clicked", "U1,sale,Clicked"), {}, "follow no send to that person"),
        ("day,user,ad,event; 1,u1,a,sent; 2,u1,a,replied", {}, "--reward-event"),
        ("day,user,ad,clicked; 1,u1,a,0", {"reward_event": "click"}, "--event-column"),
        ("day,user,ad,type; 1,u1,a,promo", {}, "--reward-column"),
        (CLICK_TIMES.format("soon"), {}, "line 4: 'soon' under 'clicked' is not the time"),
        (ONLY_IDS, {}, "each row has its own 'message_id'.*--arm-column"),
    ],
)
def test_a_refusal_names_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        read_log(csv(text), **options)


def test_a_send_with_an_unusual_name_can_be_named():
    log = read_log(csv(SHOP.replace("Sent Email", "Mailed")), send_event="mailed")
    assert log.reward.tolist() == [1, 0]
