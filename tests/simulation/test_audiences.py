import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import rotting
from rotting import Audience, InputError, simulate
from rotting._simulation.audiences.run import AudienceRun
from rotting._simulation.audiences.shapes import RECOVERY_SHAPES
from rotting._simulation.simulator import as_scenario

SAMPLE = Path(__file__).parent / "samples" / "audience-v2.toml"
SEVEN = ("daily-push", "feed", "loyal", "turnover", "no-fatigue", "strangers", "shop")


class Recorder:
    """Takes the eligible arms in turn. Runs get a deep copy, so what it meets goes to the class."""

    met = ()

    def start(self, setup):
        self.turn, Recorder.met, Recorder.features = 0, [], setup.features

    def select(self, visit):
        self.turn += 1
        return visit.eligible[self.turn % len(visit.eligible)]

    def update(self, arm, reward, visit):
        Recorder.met.append((visit, arm, reward))


def test_the_frozen_sample_opens_whole():
    expected = Audience(
        4,
        people=300,
        days=14,
        visits=3000,
        rate=0.1,
        wear=[(1, 1.1), (6, 0.4)],
        strength=(0.8, 1.2),
        half_life=5,
        recovery="long-tailed",
        context={"Device": {"values": 3, "spread": 0.1, "per": "person"}, "streak": {}},
        arm_spread=0.25,
        person_spread=0.4,
        visit_spread=0.8,
        swing=0.2,
        audience_wear=True,
        keen_arms=1,
        weekly_arms=1,
        sale_spread=0.5,
        places=(1, 0.6),
        name="readers",
        description="A frozen sample of the format: never edit it",
    )
    found = as_scenario(SAMPLE)
    for name in Audience.__dataclass_fields__:
        assert getattr(found, name) == getattr(expected, name), name


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("people = 300", "", "needs people"),
        ("people = 300", 'people = "300"', "Leave out the quotes"),
        ("half_life", "halflife", "half_life"),
        ("rate = 0.1", "rate = 10", "rate"),
        ("long-tailed", "slow", "long-tailed"),
        ("[[1, 1.1], [6, 0.4]]", "[1, 0.4]", "points such as"),
        ("values = 3", "value = 3", "values"),
        ("[1, 0.6]", "[1, 1, 1, 1, 1]", "no more places than arms"),
        ("people = 300", "people = 20_000_000", "People × arms"),
        ("weekly_arms = 1", "weekly_arms = 1\nlifetime = 5", "Keep one"),
        ("weekly_arms = 1", "lifetime = 1", r"on offer at a time \(1\)"),
        ("weekly_arms = 1", "candidates = 4", "only 3 arms are on offer to everyone"),
        ("weekly_arms = 1", "candidates = 1", "candidates"),
        ("weekly_arms = 1", "tireless_arms = 3", "tireless_arms"),
        ("visits = 3000", "sitting = 5", "sitting needs visits"),
        ("weekly_arms = 1", "features = ['price']", "Describe each field"),
        ("weekly_arms = 1", "features.price.Half-Life = 2", "is a number, which carries no wear"),
        ("weekly_arms = 1", "features.topics.tags = 2", "as many values"),
        ("weekly_arms = 1", "features.kind.tastespread = 2", "taste_spread"),
    ],
)
def test_a_wrong_audience_is_refused_with_the_cause(tmp_path, old, new, message):
    (tmp_path / "a.toml").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        as_scenario(tmp_path / "a.toml")


@pytest.mark.parametrize("recovery", RECOVERY_SHAPES)
def test_every_recovery_halves_a_showing_in_a_half_life(recovery):
    def left(half_lives):
        return sum(part * math.exp(-rate * half_lives) for part, rate in RECOVERY_SHAPES[recovery])

    assert (left(0), left(1)) == pytest.approx((1, 0.5), abs=0.005)
    assert np.all(np.diff([left(each) for each in np.linspace(0, 10, 50)]) < 0)


def test_the_world_earns_what_its_factors_multiply_to():
    audience = Audience(
        3,
        people=20,
        days=10,
        visits=400,
        wear="hyperbolic",
        strength=0.4,
        half_life=2,
        context={"device": {"values": 2}, "streak": {}},
        audience_wear=True,
        taste_spread=0.3,
        places=(1, 0.5),
    )
    run = AudienceRun(audience, 3, 0, np.array([audience.horizon - 2, audience.horizon]))
    earned, curves = run.play_custom(Recorder()).earned[0], audience.draw(seed=3)
    total, pulls, shown = 0.0, [0, 0, 0], []
    for number, (visit, arm, _) in enumerate(Recorder.met[: audience.horizon - 2]):
        dose = sum(
            0.5 ** ((visit.day - day) / 2) for *at, day in shown if at == [visit.person, arm]
        )
        fit = run.true_arms.fit[int(visit.context["device"][1:]), arm]
        fit += run.true_arms.fit[2, arm] * visit.context["streak"]
        pulls[arm] += 1
        factors = [curves[arm]._at(np.array([pulls[arm]]))[0], run.visits.factor[number // 2]]
        factors.append(run.true_arms.taste[visit.person, arm])
        total += math.prod(factors) * math.exp(fit) * (1, 0.5)[visit.place] / (1 + 0.4 * dose)
        shown.append((visit.person, arm, visit.day))
    assert earned == pytest.approx(total, rel=1e-4)


def test_features_times_and_tirelessness_multiply_the_chance_as_described():
    effects = {"context_spread": 0.3, "taste_spread": 0.3}
    audience = Audience(
        18,
        people=8,
        days=10,
        visits=150,
        rate=0.001,
        wear="power",
        strength=0.5,
        half_life=3,
        context={"device": {"values": 2, "spread": 0}},
        features={
            "kind": {"values": 3, "strength": 0.4, "half_life": 2, **effects},
            "price": effects,
            "tags": {"values": 4, "tags": 3, "wear": "exponential", "strength": 0.05, **effects},
        },
        hour_swing=0.4,
        weekday_spread=0.3,
        sitting=3,
        tireless_arms=1 / 3,
        tireless_people=0.25,
        places=(1, 0.5),
    )
    run = AudienceRun(audience, 3, 0, np.arange(1, audience.horizon + 1))
    chances = np.diff(run.play_custom(Recorder()).earned, prepend=0)
    arms, curves = run.true_arms, audience.draw(seed=3)
    assert (arms.tires.sum(), run.tires.sum()) == (12, 6)
    has = np.zeros((18, 8))  # Three kinds, the price and four tags, from what the policy was told.
    for row, told in zip(has, Recorder.features, strict=True):
        row[[int(told["kind"][1:]), *(4 + int(tag[1:]) for tag in told["tags"])]] = 1
        row[3] = 2 * math.log(told["price"] / 40)
    assert has[:, :3].sum(axis=0).tolist() == [6, 6, 6]
    assert set(has[:, 4:].sum(axis=1)) == {1, 2, 3}
    # What suits a context is a sum over the features.
    assert has @ np.linalg.lstsq(has, arms.fit.T)[0] == pytest.approx(arms.fit.T)
    assert arms.fit.std() > 0.2

    def dose(number, alike, half_life):
        now = Recorder.met[number][0]
        return sum(
            0.5 ** ((now.day - visit.day) / half_life)
            for visit, arm, _ in Recorder.met[:number]
            if visit.person == now.person and alike[arm]
        )

    assert len(Recorder.met) >= 298
    for number, (visit, arm, _) in enumerate(Recorder.met):
        chance = curves[arm].level * run.visits.factor[number // 2] * (1, 0.5)[visit.place]
        chance *= math.exp(has[arm] @ run.true_features.liking[visit.person])
        chance *= math.exp(arms.fit[int(visit.context["device"][1:]), arm])
        chance *= 1 + 0.4 * math.cos(2 * math.pi * (visit.day - arms.best_time[arm]))
        chance *= arms.weekday[int(visit.day % 7), arm]
        if arms.tires[arm] and run.tires[visit.person]:
            chance /= math.sqrt(1 + dose(number, np.arange(18) == arm, 3))
            chance /= 1 + 0.4 * dose(number, has[:, has[arm, :3].argmax()], 2)
            for tag in 4 + np.flatnonzero(has[arm, 4:]):
                chance *= math.exp(-0.05 * dose(number, has[:, tag], 7))
        assert chances[number] == pytest.approx(chance, rel=2e-3)


def test_arms_without_features_have_empty_ones():
    for scenario in ("steady", "loyal"):
        result = simulate(scenario, Recorder(), runs=1, horizon=2)
        assert Recorder.features == [{}] * len(result.scenario.arm_names)


def test_a_catalogue_turns_over_and_each_visit_draws_its_candidates():
    audience = Audience(60, people=50, days=20, visits=2000, lifetime=10, candidates=5)
    simulate(replace(audience, places=(1, 1)), Recorder(), runs=1)
    firsts, days = Recorder.met[::2], {}
    for (visit, shown, _), (second, _, _) in zip(firsts, Recorder.met[1::2], strict=False):
        assert len(visit.eligible) == 5
        assert set(second.eligible) == set(visit.eligible) - {shown}
        for arm in visit.eligible:
            days.setdefault(arm, []).append(visit.day)
    for arm in range(20, 40):  # Those that come and go within the run.
        assert (days[arm][0], days[arm][-1]) == pytest.approx(
            (arm / 2 - 9.5, arm / 2 + 0.5), abs=0.4
        )
        assert len(days[arm]) == pytest.approx(250, rel=0.25)


def test_a_policy_is_offered_only_the_arms_that_are_open():
    audience = as_scenario(SAMPLE)
    simulate(audience, Recorder(), runs=1)
    offers = {}
    for visit, _, _ in Recorder.met:
        if visit.place == 0:
            offers.setdefault(visit.day < 7, set()).add(visit.eligible)
    assert offers == {True: {(0, 1, 2, 3), (1, 2, 3)}, False: {(1, 2, 3, 4), (1, 2, 3)}}
    slates = zip(Recorder.met[::2], Recorder.met[1::2], strict=False)
    assert all(first[1] != second[1] for first, second in slates)


def test_every_policy_meets_the_same_luck_on_any_number_of_threads():
    policies = {"one": "rotation", "other": "rotation", "blind": "round-robin"}
    alone = simulate(SAMPLE, policies, runs=4, workers=1)
    with ThreadPoolExecutor(2) as pool:
        pooled = simulate(SAMPLE, policies, runs=4, executor=pool)
    assert alone.regret["one"].tolist() == alone.regret["other"].tolist()
    for policy in policies:
        assert alone.regret[policy].tolist() == pooled.regret[policy].tolist()


def test_an_audience_with_a_function_for_its_wear_runs_on_dask():
    distributed = pytest.importorskip("distributed")
    audience = Audience(3, people=50, days=10, wear=lambda dose: 1 / (1 + dose))
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        spread = simulate(audience, "rotation", runs=3, executor=client.get_executor())
    here = simulate(audience, "rotation", runs=3)
    assert spread.share_of_gain("rotation") == here.share_of_gain("rotation")


@pytest.mark.parametrize("name", SEVEN)
def test_the_gain_runs_from_an_even_split_to_the_oracle(name):
    class Even:
        def start(self, setup):
            self.draws = iter(setup.rng.random(setup.horizon))

        def select(self, visit):
            return visit.eligible[int(next(self.draws) * len(visit.eligible))]

        def update(self, arm, reward, visit): ...

    result = simulate(name, ["oracle", Even()], runs=1, horizon=5000)
    assert result.share_of_gain("oracle") == 1
    assert abs(result.share_of_gain("Even")) < 0.1


def test_a_scenario_without_people_has_no_share():
    with pytest.raises(InputError, match="not an audience"):
        rotting.simulate("steady", "oracle", runs=1).share_of_gain("oracle")


def test_the_commands_give_shares_and_refuse_bounds(command, tmp_path):
    page, policies = tmp_path / "page.html", ("--policy", "rotation", "--policy", "recency")
    record = command("compare", SAMPLE, *policies, "--json", "--report", page).json
    result = simulate(SAMPLE, ["rotation", "recency"], runs=10)
    assert record["runs"] == 10
    for entry in record["policies"]:
        assert entry["share_of_gain"] == result.share_of_gain(entry["policy"])
    assert "Personal wear" in page.read_text("utf-8")
    tuned = command("tune", SAMPLE, "--policy", "recency", "--grid", "skip=0,1", "--runs", 2)
    assert "Worst run" in tuned.out
    assert "is an audience" in command("bounds", "feed").refusal


def visits_of(audience):
    return AudienceRun(audience, 0, 0, np.array([audience.horizon])).visits


@pytest.mark.parametrize("stay", [None, 10])
def test_visits_come_in_sittings(stay):
    audience = Audience(3, people=900, days=20, visits=9000, sitting=6, sitting_gap=2, stay=stay)
    visits = visits_of(audience)
    assert len(visits.day) == 9000
    assert np.all(np.diff(visits.day) >= 0)
    by_person = np.argsort(visits.person, kind="stable")
    gaps = Counter((np.diff(visits.day[by_person]) * 1440).round(3))
    assert gaps[2] / 9000 == pytest.approx(5 / 6, abs=0.02)


def test_newcomers_join_on_any_day_stay_a_month_and_respond_most_at_first():
    visits = visits_of(replace(as_scenario("newcomers"), people=600, swing=0))
    spells = [np.flatnonzero(visits.person == person) for person in range(600)]
    whole = [rows for rows in spells if len(rows) and 1 < visits.day[rows[0]] < 59]
    assert len({int(visits.day[rows[0]]) for rows in whole}) == 58
    for rows in whole:
        assert np.diff(visits.day[rows]) == pytest.approx(np.ones(29))
        assert visits.factor[rows[0]] / visits.factor[rows[7:]] == pytest.approx(3)


@pytest.mark.parametrize("people", [1, 400])
@pytest.mark.parametrize("count", [None, 5000])
@pytest.mark.parametrize("longer", [1, 7])
def test_people_who_leave_early_still_fill_the_horizon(people, count, longer):
    audience = Audience(3, people=people, days=30, visits=count, stay=(1, 40))
    audience = audience._with_horizon(audience.horizon * longer)
    visits = visits_of(audience)
    assert len(visits.day) == audience.horizon
    assert np.all(np.diff(visits.day, prepend=0) >= 0)
    if people > 1:
        assert visits.day[-1] == pytest.approx(30 * longer, rel=0.15)
