from dataclasses import replace

import pytest

from rotting._simulation.built_in import SUITE, built_in_scenarios
from rotting._simulation.lists.mailing_list import MAILING_LISTS
from rotting.policies._catalogue import catalogue


@pytest.mark.parametrize(
    ("listing", "names"), [("policies", catalogue), ("scenarios", built_in_scenarios)]
)
def test_a_listing_has_every_name(command, listing, names):
    assert [entry["name"] for entry in command(listing, "--json").json[listing]] == list(names())
    first_words = {line.split()[0] for line in command(listing).out.splitlines() if line.strip()}
    assert first_words >= set(names())


def test_a_policy_shows_its_defaults_and_needs(command):
    record = command("policies", "SWA", "--json").json
    assert record["parameters"] == {"alpha": 0.2, "sigma": None, "horizon": None}
    assert record["needs"] == ["sigma", "horizon"]
    assert "alpha=0.2 sigma* horizon*" in command("policies", "swa").out
    assert "Did you mean 'swa'?" in command("policies", "swaa").refusal


def test_the_suite_is_marked(command):
    scenarios = command("scenarios", "--json").json["scenarios"]
    assert tuple(entry["name"] for entry in scenarios if entry["in_suite"]) == SUITE


def test_senders_are_compared_on_a_mailing_list(command, monkeypatch):
    monkeypatch.setitem(MAILING_LISTS, "sms", replace(MAILING_LISTS["sms"], people=500, days=60))
    assert "sms" in command("scenarios").out
    senders = command("compare", "SMS", "--policy", "rotation", "--json").json["senders"]
    by_name = {each["sender"]: each for each in senders}
    assert by_name["rotation with may_skip"]["messages"] < 0.8 * by_name["rotation"]["messages"]
    assert "follows each person" in command("compare", "sms", "--policy", "ucb1").refusal
    assert "takes only" in command("compare", "sms", "--delay", "3").refusal
