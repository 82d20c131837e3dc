"""What a bandit takes, and how it refuses the rest."""

import enum
import itertools
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import rotting
from tests.live.driving import by_arm


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arms": []}, "at least one arm"),
        ({"arms": "abc"}, "must be a list"),
        ({"arms": 3}, "must be a list"),
        ({"arms": ["a", "a"]}, "listed twice"),
        ({"arms": [1, 2]}, "must be text"),
        ({"arms": [" "]}, "must be text"),
        ({"arms": ["a\nb"]}, "control characters"),
        ({"arms": ["a" * 201]}, "1 to 200 characters"),
        ({"arms": map(str, itertools.count())}, "more than 200,000"),
        ({"name": ""}, "bandit's name"),
        ({"policy": "wear-ubc"}, "Did you mean 'wear-ucb'"),
        ({"seed": -1}, "seed must be"),
        ({"wait": 0}, "wait must be"),
        ({"min_share": 5}, "min_share must be"),
        ({"default_reward": 2, "max_reward": 1}, "beyond the max_reward"),
        ({"clock": datetime.now}, "such as time.time"),
        ({"store": ""}, "names no file"),
        ({"store": 3}, "is not a store"),
        ({"store": "mysql://localhost/bandits"}, "cannot be in 'mysql'"),
    ],
)
def test_a_bandit_that_cannot_be_made(open_bandit, options, message):
    with pytest.raises(rotting.InputError, match=message):
        open_bandit(**options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda bandit: bandit.choose(eligible=[]), "eligible is empty"),
        (lambda bandit: bandit.choose(eligible="blue"), "must be a list"),
        (lambda bandit: bandit.choose(eligible=["red", "bleu"]), "Did you mean 'blue'"),
        (lambda bandit: bandit.choose(key=7), "A key must be text"),
        (lambda bandit: bandit.choose_many(0), "1 or more"),
        (lambda bandit: bandit.choose_many(10_001), "at most 10,000"),
        (lambda bandit: bandit.reward("red", 1), "made no decision"),
        (lambda bandit: bandit.reward(None, 1), "made no decision"),
        (lambda bandit: bandit.reward_many(itertools.repeat(("", 1))), "more than 10,000"),
        (lambda bandit: bandit.pause_arm("green"), "Unknown arm"),
        (lambda bandit: bandit.estimate(["red"]), "must be text"),
        (lambda bandit: bandit.export("log.csv"), "keeps no log"),
    ],
)
def test_a_refused_call_changes_nothing(open_bandit, call, message):
    bandit = open_bandit(["red", "blue"])
    before = bandit.status()
    with pytest.raises(rotting.InputError, match=message):
        call(bandit)
    assert bandit.status() == before


def test_an_id_has_one_spelling(open_bandit):
    bandit = open_bandit()
    token, _, check = bandit.choose().id.split("-")
    numbers = ("00", "-0", "1", "0 ", "9" * 5000)
    for id in ("0", f"{token}-0", f"{token}-0-1", *(f"{token}-{n}-{check}" for n in numbers)):
        with pytest.raises(rotting.NotFoundError):
            bandit.reward(id, 1)


def test_any_kind_of_number_is_a_reward(open_bandit):
    bandit = open_bandit(["a"])
    for reward in (True, np.True_, np.int8(1), np.float32(1), Decimal(1), Fraction(1)):
        assert bandit.reward(bandit.choose().id, reward) == "accepted"
    assert by_arm(bandit, "reward_sum") == {"a": 6}


def test_any_collection_of_text_names_arms(open_bandit):
    colours = enum.StrEnum("Colours", ["blue", "red"])
    for arms in (colours, np.array(["blue", "red"]), {"red", "blue"}, {"blue": 1, "red": 2}):
        assert [repr(name) for name in by_arm(open_bandit(arms), "name")] == ["'blue'", "'red'"]


def test_the_most_arms_are_held_and_one_more_is_refused(open_bandit):
    bandit = open_bandit(map(str, range(200_000)), policy="fatigue")
    with pytest.raises(rotting.InputError, match="at most 200,000 arms"):
        bandit.add_arm("one more")
    bandit.retire_arm("0")
    bandit.add_arm("one more")
    assert bandit.choose(eligible=["0", "one more"]).arm == "one more"


def test_a_clock_that_was_wrong_holds_up_no_later_decision(open_bandit, clock):
    bandit = open_bandit(wait=600)
    clock.now += 10**8
    bandit.choose()
    clock.now -= 10**8
    bandit.choose()
    clock.now += 600
    assert bandit.status().pending == 0
