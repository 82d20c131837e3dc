"""Late rewards reach the policy in the order of each arm's pulls, as in the simulator."""

from itertools import takewhile

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rotting
from rotting._kernels.draws import keys
from rotting._live import LockedBandit
from tests.live.driving import Clock, arms_of
from tests.policies.tapes import choices_on_tape, click_tape, random_tape
from tests.policies.test_every_policy import LEARNERS, complete
from tests.policies.test_traces import CASES

ACTIONS = st.tuples(st.sampled_from(["choose", "reward", "cancel", "wait"]), st.integers(0, 100))


@given(st.lists(ACTIONS, min_size=20, max_size=60))
def test_the_policy_is_given_what_a_plain_list_says(actions):
    clock, wait, default = Clock(0), 100, -1.0
    bandit = rotting.Bandit(
        list("abcdef"), policy="thompson", wait=wait, default_reward=default, clock=clock
    )
    made, outcomes = [], {}
    for action, number in [("choose", 0), *actions]:
        decision, _ = made[number % len(made)] if made else (None, None)
        if action == "choose":
            made += [(each, clock.now) for each in bandit.choose_many(1 + number % 6)]
        elif action == "wait":
            clock.now += number // 2
            outcomes = {d: default for d, at in made if clock.now - at >= wait} | outcomes
        elif decision not in outcomes:
            outcomes[decision] = float(number) if action == "reward" else None
            if action == "reward":
                assert bandit.reward(decision.id, number) == "accepted"
            else:
                assert bandit.cancel(decision.id) == "accepted"
        # Up to 64 pulls of an arm, the history has each reward by itself.
        for arm, stretches in bandit._store.call("default", LockedBandit.history).rewards.items():
            ready = takewhile(outcomes.__contains__, (d for d, _ in made if d.arm == arm))
            expected = [outcomes[d] for d in ready if outcomes[d] is not None]
            assert [stretch.mean for stretch in stretches] == expected


def choices_live(open_bandit, clock, policy, tape, rounds, *, delay=0, wait=None):
    """One decision a second. With `wait`, a reward of 0 is never sent."""
    arms = [str(arm) for arm in range(len(tape))]
    bandit = open_bandit(arms, policy=policy, wait=wait and wait + 0.5)
    rewards, made = [iter(row) for row in tape], []
    for _ in range(rounds):
        decision = bandit.choose()
        made.append((decision, next(rewards[int(decision.arm)])))
        if len(made) > delay and (wait is None or made[-1 - delay][1]):
            bandit.reward(made[-1 - delay][0].id, made[-1 - delay][1])
        clock.now += 1
    return [int(arm) for arm in arms_of(decision for decision, _ in made)]


@pytest.mark.parametrize(
    ("case", "policy"),
    [
        pytest.param(case, policy, id=f"{len(case['rewards'])} arms, {policy}")
        for case in CASES
        for policy in case["choices"]
    ],
)
def test_makes_the_choices_of_the_authors_implementation(
    open_bandit, clock, interpreted, case, policy
):
    recorded = [int(digit) for digit in case["choices"][policy]]
    policy = f"{policy},sigma={case['sigma']}"
    assert choices_live(open_bandit, clock, policy, case["rewards"], len(recorded)) == recorded


@pytest.mark.parametrize("name", sorted(set(LEARNERS) - {"thompson", "wear-ucb"}))
def test_with_nothing_pending_a_rule_is_the_simulators(open_bandit, clock, interpreted, name):
    tape = random_tape(4, 3, 300)
    live = choices_live(open_bandit, clock, complete(name), tape, 300)
    assert live == choices_on_tape(complete(name), tape, 300, key=int(keys(0, 0, 1)[0]))


@pytest.mark.parametrize(
    ("policy", "tape", "lateness"),
    [
        ("wear-ucb", random_tape(1, 4, 900), {"delay": 30}),
        ("raw-ucb:sigma=1", click_tape(2, 4, 900), {"delay": 2, "wait": 100}),
    ],
    ids=["late rewards", "clicks at once and zeros at the time-out"],
)
def test_makes_the_simulators_choices(open_bandit, clock, policy, tape, lateness):
    live = choices_live(open_bandit, clock, policy, tape, 900, **lateness)
    assert live == choices_on_tape(policy, tape, 900, **lateness)
