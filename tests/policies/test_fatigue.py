import itertools

import numpy as np
import pytest

import rotting
from benchmarks.audience_logs import LoggedRun
from rotting import Audience
from rotting._kernels.draws import random_bits, uniform
from rotting.policies import Fatigue
from rotting.policies._fatigue.constants import Constants
from rotting.policies._fatigue.terms import SHARED
from rotting.policies._learner import Learner
from tests.policies.naive_fatigue import NaiveFatigue


class RegressionAlone(Fatigue):
    _constants = Constants(least_lead=-np.inf, least_help=-np.inf, clear_help=-np.inf, alarm=np.inf)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.filterwarnings("ignore:overflow")  # Of the hash, run as plain Python.
def test_the_compiled_model_chooses_and_learns_as_its_naive_twin(seed):
    audience = Audience(
        3,
        people=25,
        days=20,
        visits=300,
        rate=0.3,
        wear="power",
        keen_arms=1,
        context={"device": {"values": 2}},
        features={"kind": {"values": 2, "wear": "power"}},
        taste_spread=0.5,
        sitting=3,
    )
    run = LoggedRun(audience, seed)
    twin = NaiveFatigue(run.features)
    learner = Learner(RegressionAlone(), 3, run.policy_key)
    run.train(learner)
    for number in range(300):
        visit = run.visit(number, (0, 1, 2) if run.visits.keen[number] else (1, 2))
        arm, edges = int(run.buffer.arm[number]), np.r_[0, twin.chances(visit).cumsum()]
        draw = uniform(random_bits(run.policy_key, number))
        assert edges[arm] - 0.002 < draw < edges[arm + 1] + 0.002, number
        if number < 299:  # The last reward never comes.
            twin.learn(visit, arm, run.buffer.reward[number])
    posterior = learner.state.model.posterior
    assert posterior.joint_mean[:SHARED] == pytest.approx(twin.mean[:SHARED], abs=1e-3)
    shared = np.s_[:SHARED, :SHARED]
    assert posterior.covariance[shared] == pytest.approx(twin.covariance[shared], abs=1e-4)


@pytest.mark.parametrize("audience", ["daily-push", "loyal", "no-fatigue"])
def test_it_takes_most_of_the_gain_and_more_than_the_plain_rules(audience):
    result = rotting.simulate(audience, ["fatigue", "recency", "rotation"], runs=1, seed=7)
    assert result._ranked()[0] == "fatigue" or result.share_of_gain("fatigue") > 0.95
    assert result.share_of_gain("fatigue") > 0.7


def learned(audience, seed):
    run = LoggedRun(audience, seed)
    learner = Learner(Fatigue(), run.arms, run.policy_key)
    run.train(learner)
    return run, [Fatigue()._personal_wear(learner.state, arm) for arm in range(run.arms)]


def test_it_tells_tired_people_from_keen_ones():
    people, wears = {"people": 2000, "days": 28, "visits": 60_000, "rate": 0.1}, []
    for seed in range(8):
        assert not any(wear.tiring for wear in learned(Audience(4, **people), seed)[1])
        wears += learned(Audience(4, wear="hyperbolic", strength=0.4, **people), seed)[1]
    assert all(wear.tiring for wear in wears)
    assert np.mean([wear.loss[3].low < 1 - 1 / 2.2 < wear.loss[3].high for wear in wears]) > 0.8
    assert np.mean([wear.loss[3].value for wear in wears]) == pytest.approx(1 - 1 / 2.2, abs=0.15)


class Traffic:
    """A visit a minute from a crowd that does not tire. Zeros are sent too."""

    def __init__(self, arms, policy="fatigue", **settings):
        self.time, self.generator = 1.8e9, np.random.default_rng(5)
        self.bandit = rotting.Bandit(
            arms, policy=policy, seed=1, clock=lambda: self.time, **settings
        )

    def play(self, visits, reward_of, **arguments):
        """Each arm's share of the last quarter."""
        shown = []
        for luck, person in self.generator.random((visits, 2)).tolist():
            self.time += 60
            given = {name: make() for name, make in arguments.items()}
            decision = self.bandit.choose(**{"person": int(3000 * person)} | given)
            self.bandit.reward(decision.id, reward_of(decision.arm, luck))
            shown.append(decision.arm)
        return {arm: shown[-visits // 4 :].count(arm) / (visits / 4) for arm in "abc"}


def clicks(a, b, c):
    return lambda arm, luck: float(luck < {"a": a, "b": b, "c": c}[arm])


USUAL = clicks(0.10, 0.06, 0.04)
FAULTS = {
    "a broken link": (2000, clicks(0, 0.06, 0.04)),
    "an outage": (8000, clicks(0, 0, 0)),
    "a large refund": (1, lambda arm, luck: -1e4),
    "a wild reward": (200, lambda arm, luck: 1e5 * (arm != "a" and luck < 0.5)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_best_arm_comes_back_after(fault):
    traffic = Traffic(["a", "b", "c"])
    assert traffic.play(8000, USUAL)["a"] > 0.6
    traffic.play(*FAULTS[fault])
    assert traffic.play(30_000, USUAL)["a"] > 0.6


@pytest.mark.parametrize(
    "reward_of",
    [
        lambda arm, luck: USUAL(arm, luck) * 1e-4,
        lambda arm, luck: USUAL(arm, luck) * 1e6 * (0.5 + 10 * luck),
        lambda arm, luck: USUAL(arm, luck) - 0.5,
        lambda arm, luck: -clicks(0.04, 0.10, 0.15)(arm, luck),
    ],
    ids=["tiny", "sales", "with a cost", "only losses"],
)
def test_rewards_may_have_any_unit_and_sign(reward_of):
    assert Traffic(["a", "b", "c"]).play(12_000, reward_of)["a"] > 0.6


@pytest.mark.parametrize(("arm", "first"), [("c", -1000), ("a", 1e9), ("a", 1e-20)])
def test_no_first_reward_fixes_the_scale(arm, first):
    traffic = Traffic(["a", "b", "c"], max_reward=1e9)
    traffic.play(1, lambda *_: first, eligible=lambda: [arm])
    assert traffic.play(5000, clicks(0.05, 0.1, 0.2))["c"] > 0.8


@pytest.mark.parametrize("added", [0, 1000, -3])
def test_fans_get_what_critics_complain_of(added):
    traffic, kinds = Traffic(["a", "b", "c"]), []

    def context():
        kinds.append("fan" if len(kinds) % 2 else "critic")
        return {"kind": kinds[-1]}

    def reward_of(arm, luck):
        if arm == "c" and kinds[-1] == "critic":
            return added - 5 * (luck < 0.2)
        return added + clicks(0.05, 0.1, 0.2)(arm, luck)

    traffic.play(8000, reward_of, context=context)
    for kind, best in {"fan": "c", "critic": "b"}.items():
        made = traffic.bandit.choose_many(100, context={"kind": kind})
        assert sum(decision.arm == best for decision in made) > 60


def test_costs_fade():
    traffic, usual = Traffic(["a", "b", "c"]), clicks(0.2, 0.1, 0.05)
    assert (
        traffic.play(3000, lambda arm, luck: usual(arm, luck) - 5 * (arm == "a" and luck > 0.8))[
            "a"
        ]
        < 0.2
    )
    assert traffic.play(30_000, usual)["a"] > 0.6


@pytest.mark.parametrize("scenario", ["paper-np", "drop-medium", "paper-av"])
def test_where_nobody_is_named_it_does_about_as_well_as_wear_ucb(scenario):
    regret = rotting.simulate(scenario, ["fatigue", "wear-ucb"], runs=8, workers=1).regret
    assert regret["fatigue"].mean() < 2 * regret["wear-ucb"].mean()


def test_it_soon_leaves_an_arm_that_falls_among_people_who_differ():
    traffic, keen = Traffic(["a", "b", "c"]), []

    def context():
        keen.append(len(keen) % 2)
        return {"keen": str(keen[-1])}

    def among_keen(*rates):
        return lambda arm, luck: clicks(*rates)(arm, luck / (0.3 + 0.7 * keen[-1]))

    assert traffic.play(6000, among_keen(0.8, 0.5, 0.3), context=context)["a"] > 0.8
    assert traffic.play(400, among_keen(0.1, 0.5, 0.3), context=context)["a"] < 0.2
    assert traffic.bandit.estimate("a").wearing


def rated(seconds_apart):
    """Ratings near 100, which lose 2 when a person has just seen the arm."""
    now, seen, generator = [1.8e9], set(), np.random.default_rng(0)
    bandit = rotting.Bandit(["a", "b"], policy="fatigue", seed=0, clock=lambda: now[0])
    for number in range(4000):
        now[0] += seconds_apart
        person = number // 4
        decision = bandit.choose(person=person)
        bandit.reward(decision.id, generator.normal(100 - 2 * ((person, decision.arm) in seen)))
        seen.add((person, decision.arm))
    return bandit.status().arms[0]


def test_a_loss_is_a_share_of_the_whole_reward_and_seconds_give_no_recovery_time():
    arm = rated(seconds_apart=0.005)
    assert arm.estimate.mean == pytest.approx(100, abs=0.7)
    assert (arm.fatigue.tiring, arm.fatigue.recovery_days) == (True, None)
    assert arm.fatigue.loss[1].value == pytest.approx(0.02, abs=0.01)


def test_an_id_in_every_context_does_no_harm():
    number = itertools.count()
    shares = Traffic(["a", "b", "c"]).play(
        20_000, USUAL, context=lambda: {"request": f"r{next(number)}", "serial": next(number)}
    )
    assert shares["a"] > 0.6


def test_a_number_in_the_context_tells_which_arm_suits():
    traffic, ages = Traffic(["a", "b", "c"]), []

    def context():
        ages.append(traffic.generator.uniform(20, 70))
        return {"age": ages[-1]}

    def reward_of(arm, luck):
        return clicks(0.15, 0.03, 0.03)(
            {"a": "b", "b": "a"}.get(arm, arm) if ages[-1] > 45 else arm, luck
        )

    traffic.play(10_000, reward_of, context=context)
    assert [traffic.bandit.choose(context={"age": age}).arm for age in (25, 65)] == ["a", "b"]


def test_an_arm_that_only_keen_people_may_see_gets_no_credit_for_them():
    traffic = Traffic(["a", "b", "c"])
    for _ in range(100):
        traffic.play(80, clicks(0.03, 0.02, 0), person=lambda: None, eligible=lambda: ["a", "b"])
        shares = traffic.play(80, clicks(0.3, 0.2, 0.2), person=lambda: None)
    assert shares["a"] > 0.6


def test_a_batch_is_spread_by_the_probabilities_that_it_logs():
    traffic = Traffic(["a", "b", "c"])
    traffic.play(300, clicks(0.1, 0.1, 0.1))
    batch = traffic.bandit.choose_many(4000)
    for arm in "abc":
        # Weighted by 1 / probability, each arm stands for the whole batch.
        weights = np.array([(each.arm == arm) / each.probability for each in batch])
        assert weights.any()
        assert abs(weights.mean() - 1) < 4 * weights.std() / len(batch) ** 0.5


def test_recency_skips_what_the_person_saw_last():
    time = itertools.count(1.8e9, 60)
    bandit = rotting.Bandit(list("abcd"), policy="recency:skip=2", clock=lambda: next(time))
    shown = []
    for _ in range(200):
        decision = bandit.choose(person="u")
        bandit.reward(decision.id, float(decision.arm == "a"))
        assert decision.arm not in shown[-2:]
        shown.append(decision.arm)
    assert shown[-90:].count("a") == 30


def test_recency_by_context_compares_arms_among_people_who_may_see_the_same():
    traffic = Traffic(["a", "b", "c"], policy="recency:penalty=0,by_context=true")
    for _ in range(100):
        traffic.play(80, clicks(0.03, 0.02, 0), eligible=lambda: ["a", "b"])
        shares = traffic.play(80, clicks(0.3, 0.2, 0.2))
    assert shares["a"] > 0.6
