"""Checks on every policy in the catalogue. A new one is found without an edit here."""

import copy
import json
from dataclasses import fields

import numpy as np
import pytest

import rotting
from rotting._simulation.loop import play_out
from rotting._simulation.world import new_world
from rotting.policies._catalogue import (
    as_policy,
    catalogue,
    is_general,
    policy_from_record,
    policy_to_record,
    supplied,
)
from rotting.policies._learner import Learner
from tests.policies.tapes import pack_tape, random_tape

CURVES = [rotting.PowerLaw(0.05), rotting.PowerLaw(0.05, scale=40)]
LEARNERS = [name for name, kind in catalogue().items() if not kind._simulation_only]
GENERAL = [name for name, kind in catalogue().items() if is_general(kind)]


def complete(name):
    return supplied(as_policy(name), sigma=0.3, horizon=600, curves=CURVES)


@pytest.mark.parametrize("name", catalogue())
def test_is_exported_and_described(name):
    kind = catalogue()[name]
    assert getattr(rotting.policies, kind.__name__) is kind
    assert len(kind.__doc__.strip().split("\n\n")) >= 2


@pytest.mark.parametrize("name", catalogue())
def test_survives_its_string_and_stored_forms(name):
    policy = as_policy(name)
    assert str(policy) == name
    record = json.loads(json.dumps(policy_to_record(complete(name))))
    assert policy_from_record(record) == complete(name)
    assert record["parameters"].keys() == {parameter.name for parameter in fields(policy)}


@pytest.mark.parametrize("name", catalogue())
@pytest.mark.parametrize("value", ["-1", "nan", "inf", "many", ""])
def test_refuses_a_parameter_out_of_range(name, value):
    for key in [parameter.name for parameter in fields(catalogue()[name])] or ["alpha"]:
        with pytest.raises(rotting.InputError, match=key):
            as_policy(f"{name}:{key}={value}")


@pytest.mark.parametrize("name", GENERAL)
def test_passes_the_public_check(name):
    assert rotting.check_policy(name) is None


@pytest.mark.parametrize("name", LEARNERS)
def test_neither_room_nor_a_copy_changes_a_choice(name):
    tape = pack_tape(random_tape(3, 4, 600))

    def pulls(room, copied_at):
        learner = Learner(complete(name), 4, key=9, room=room)
        world = new_world(tape, rotting.Gaussian(0), np.zeros(4, np.int64))
        if copied_at:
            play_out(learner, world, np.array([copied_at]))
            learner = copy.deepcopy(learner)
        return play_out(learner, world, np.arange(301, 601)).pulls

    assert np.array_equal(pulls(64, copied_at=300), pulls(4096, copied_at=None))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wsaw", "Did you mean 'wswa'"),
        ("wswa:alfa=1", "Did you mean 'alpha'"),
        ("wswa:alpha=0,2", "a point for decimals"),
        ("wswa:alpha=1,alpha=2", "twice"),
        ("ducb:gamma=1.5", "at most 1"),
        ("sw-ucb:window=2.5", "whole number"),
    ],
)
def test_a_wrong_string_gets_cause_and_remedy(text, message):
    with pytest.raises(rotting.InputError, match=message):
        as_policy(text)


def test_case_and_spaces_do_not_matter():
    assert as_policy(" SW_UCB : Window = 1e3 ,") == rotting.policies.SwUcb(window=1000)


def test_a_missing_parameter_is_named():
    with pytest.raises(rotting.InputError, match="swa needs sigma and horizon"):
        supplied(as_policy("swa"))
