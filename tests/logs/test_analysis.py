import numpy as np
import polars as pl
import pytest
from scipy import optimize, special

from benchmarks.audience_logs import THOMPSON, LoggedRun
from benchmarks.senders import Sender, SentRun, as_log, true_loss
from rotting import Audience, Cap
from rotting._kernels.people.record import HALF_LIVES
from rotting._kernels.tally import NO_ARM
from rotting._live.persons.caps import Allowance
from rotting._logs import read_log
from rotting._logs.analysis.design import Assumed, design
from rotting._logs.analysis.findings import analyse
from rotting._logs.analysis.people import Spreads
from rotting._logs.analysis.regression import weigh
from rotting._logs.analysis.replay import chooser, replay
from rotting._logs.analysis.sender import first_guess
from rotting._logs.analysis.showings import arrange
from rotting._logs.analysis.terms import MOST_ARMS

PEOPLE = {"people": 1500, "days": 28, "visits": 40_000, "rate": 0.1, "person_spread": 0.8}
TIRING = Audience(4, wear="power", strength=0.3, half_life=4, **PEOPLE)


@pytest.fixture(scope="module")
def tiring():
    return LoggedRun(TIRING, 0).log(THOMPSON)[0]


def test_doses_are_sums_of_the_persons_fading_showings(tiring):
    showings, _ = arrange(read_log(tiring.filter(pl.col("person") < 10)))
    doses, all_doses, earlier, _ = showings.history()
    for row, start in enumerate(showings.by_row(showings.starts[:-1])):
        same = [each for each in range(start, row) if showings.arm[each] == showings.arm[row]]
        ages = showings.day[row] - showings.day[same]
        all_ages = showings.day[row] - showings.day[start:row]
        for found, of in [(doses[row], ages), (all_doses[row], all_ages)]:
            assert found == pytest.approx([(0.5 ** (of / each)).sum() for each in HALF_LIVES], 1e-4)
        assert earlier[row] == len(same)


def test_the_evidence_is_that_of_the_likelihood_with_people_integrated_out(tiring):
    part, terms = arrange(read_log(tiring.filter(pl.col("person") < 10)))
    at, spreads = np.random.default_rng(0).normal(0, 0.05, len(terms.precision)), Spreads(0.7, 3)
    at[terms.first_period : terms.cells[0][0]] -= 2
    made = design(part, terms, Assumed(first_guess(part, terms), spreads, at, uses_records=True))
    logs, won = np.linspace(-5, 5, 201)[:, None], np.bincount(made.history.pair, part.reward)

    def likelihood(values):
        log_means = made.log_means(values)
        usual = np.bincount(made.history.pair, np.exp(log_means))
        by_pair = won * logs - (3 + won) * np.log(3 + np.exp(logs) * usual)
        by_person = by_pair @ np.eye(len(part.lengths))[made.owner] - (logs / 0.7) ** 2 / 2
        return part.reward @ log_means + special.logsumexp(by_person, axis=0).sum()

    score, information = weigh([made], spreads, at)
    slope = optimize.approx_fprime(at, likelihood, 1e-6)
    assert score - information @ at == pytest.approx(slope, abs=0.02)
    for step in np.random.default_rng(1).normal(0, 1e-3, (5, len(at))):
        bend = 2 * likelihood(at) - likelihood(at + step) - likelihood(at - step)
        assert step @ information @ step == pytest.approx(bend, rel=0.1)


def test_a_replayed_cap_allows_what_a_live_one_does(tiring):
    part, terms = arrange(read_log(tiring.filter(pl.col("person") < 20)))
    known = chooser(part, terms, np.zeros(len(terms.precision)), np.zeros(len(terms.ramps)))
    chosen, logged = replay(part, terms, known, 2), terms.column[part.arm]
    assert NO_ARM in chosen
    for row, start in enumerate(part.by_row(part.starts[:-1])):
        earlier = [(86_400 * part.day[each], chosen[each]) for each in range(start, row)]
        allowance = Allowance([Cap(2, days=7)], earlier, 86_400 * part.day[row])
        allowed = [arm for arm in range(4) if allowance.left(arm)]
        offered = [arm for arm in allowed if terms.shown[part.period[row], arm]]
        assert chosen[row] in ([logged[row]] if logged[row] in allowed else offered or [NO_ARM])


def sent(sender, arms=4, **settings):
    settings = {"people": 2000, "days": 42, "visits": 40_000, "rate": 0.12} | settings
    return SentRun(Audience(arms, **settings), 0).send(sender)


@pytest.mark.parametrize("sender", [Sender(), Sender(rotates=1)], ids=["random", "rotation"])
def test_newcomers_who_lose_interest_have_not_tired(sender):
    found = analyse(read_log(as_log(sent(sender, visits=None, days=90, stay=30, novelty=3))))
    assert found.verdict == "unclear"
    if sender.rotates:
        assert (found.doubt, found.loss) == ("schedule", None)
    else:
        assert (found.causes.one_arm.finding, found.fall.finding) == ("no", "yes")


@pytest.mark.parametrize("sender", [Sender(knows=3), Sender(learns=3)], ids=["knows", "learns"])
@pytest.mark.parametrize("wear", ["none", "power"])
def test_a_sender_that_goes_by_tastes_neither_hides_wear_nor_makes_it(sender, wear):
    showings = sent(sender, taste_spread=0.6, wear=wear, strength=0.5, half_life=4)
    found = analyse(read_log(as_log(showings)))
    assert (found.verdict == "tire") == (wear != "none")
    assert found.causes.one_arm.loss.value == pytest.approx(true_loss(showings), abs=0.1)
    assert (found.sender.personalises, found.sender.follows_rewards) == (True, bool(sender.learns))


def test_nothing_is_gained_among_many_arms_that_are_alike():
    gains = analyse(read_log(as_log(sent(Sender(), 31, arm_spread=0)))).gains
    assert gains.best.low < 0 < gains.best.high
    assert abs(gains.best.value) < 0.1


def test_an_effect_that_survives_shuffling_gives_no_verdict(tiring, monkeypatch):
    monkeypatch.setattr("rotting._logs.analysis.placebo._shuffled", lambda part: part)
    monkeypatch.setattr("rotting._logs.analysis.placebo._LEAST_CHANGED", 0)
    found = analyse(read_log(tiring))
    assert (found.verdict, found.doubt, found.loss, found.gains) == (
        "unclear",
        "placebo",
        None,
        None,
    )


def test_an_absurd_estimate_gives_no_verdict():
    found = analyse(read_log(as_log(sent(Sender(), rate=0.03, wear=[(0.5, 4)]))))
    assert (found.verdict, found.doubt) == ("unclear", "absurd")


def test_tiring_of_all_messages_and_opt_outs_lead_to_a_weekly_cap(command, tmp_path):
    """The simulator's one arm is given four names at random, so the dose is of all of them."""
    log = as_log(sent(Sender(), 1, visits=80_000, wear="exponential", strength=0.3, half_life=2))
    generator = np.random.default_rng(0)
    weekly = pl.col("time").rank().over("person") - pl.col("time").search_sorted(
        pl.col("time") - 6.75 * 86_400
    ).over("person")
    log = log.with_columns(
        arm=generator.integers(4, size=len(log)),
        unsubscribed=pl.Series(generator.random(len(log))) < 0.001 * weekly,
    )
    is_there = pl.col("unsubscribed").cum_sum().shift(fill_value=0).over("person") == 0
    log.filter(is_there).write_csv(tmp_path / "log.csv")
    found = command("fatigue", tmp_path / "log.csv", "--json").json
    findings = [found["causes"][cause]["finding"] for cause in ("one_arm", "all_messages")]
    assert (found["verdict"], findings) == ("tire", ["no", "yes"])
    for pace in found["by_messages_a_week"][:5]:
        assert pace["opt_outs"]["low"] < 0.0015 * pace["most"]
        assert pace["opt_outs"]["high"] > 0.0007 * pace["least"]
    assert found["by_messages_a_week"][4]["loss"]["low"] > 0.1
    assert found["next_step"]["rule"] == "weekly_cap"
    assert found["weekly_caps"]["1"]["high"] < 0 < found["next_step"]["gain"]["low"]


@pytest.mark.parametrize("policy", ["rotation", THOMPSON])
@pytest.mark.parametrize("seed", range(2))
def test_wear_is_found_where_there_is_some_and_only_there(policy, seed):
    def found(audience):
        return analyse(read_log(LoggedRun(audience, seed).log(policy)[0]))

    steady, tired = found(Audience(4, **PEOPLE)), found(TIRING)
    assert (steady.verdict != "tire", tired.verdict) == (True, "tire")
    assert not any(arm.wears_with_pulls for arm in steady.arms)
    # Keen people make a plain average rise with the showings.
    assert np.mean([band.plain_loss for band in steady.bands[3:]]) < -0.2


def test_the_gains_are_near_what_the_rules_truly_earn():
    run = LoggedRun(Audience(4, wear="hyperbolic", strength=0.5, half_life=4, **PEOPLE), 1)
    log, earned = run.log(THOMPSON)
    gains = analyse(read_log(log)).gains
    assert gains.best.value == pytest.approx(run.best().earned[-1] / earned - 1, abs=0.06)
    assert gains.rotation.value == pytest.approx(run.log("rotation")[1] / earned - 1, abs=0.06)
    assert gains.caps[1].high < 0


def test_a_stray_date_does_not_turn_a_falling_market_into_wear():
    log = LoggedRun(Audience(4, **PEOPLE), 0).log("rotation")[0]
    kept = np.random.default_rng(0).random(len(log)) < np.linspace(1, 0.3, len(log))
    log = log.with_columns(pl.col("reward") * kept)
    log[0, "time"] = 1e9 + 1
    assert analyse(read_log(log)).verdict != "tire"


def test_the_unit_of_the_reward_changes_nothing(tiring):
    in_cents = tiring.with_columns(pl.col("reward") * 1999)
    assert analyse(read_log(in_cents)).loss == pytest.approx(analyse(read_log(tiring)).loss)


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        (pl.lit(0).alias("reward"), "too_few"),
        (pl.lit(None).alias("person"), "too_few"),
        (pl.int_range(pl.len()).alias("person"), "too_few"),
        (pl.lit(5).alias("reward"), "do_not_tire"),
        (pl.lit("only").alias("arm"), "tire"),
        (pl.col("arm") + (pl.col("person") % MOST_ARMS).cast(pl.String), "tire"),
        (pl.from_epoch(pl.col("time").cast(pl.Int64)).dt.date(), "tire"),
        (
            pl.when(pl.int_range(pl.len()) == 9000).then(1e6).otherwise("reward").alias("reward"),
            "tire",
        ),
    ],
    ids=["no clicks", "nobody", "strangers", "one rating", "one arm", "many arms", "days", "wild"],
)
def test_an_odd_log_gets_an_honest_answer(command, tmp_path, tiring, change, verdict):
    tiring.with_columns(change).write_csv(tmp_path / "log.csv")
    assert command("fatigue", tmp_path / "log.csv", "--json").json["verdict"] == verdict


def test_the_command_reports_with_plots_and_keeps_names_as_text(command, tmp_path, tiring):
    named = tiring.with_columns(arm="<script>" + pl.col("arm")).rename({"person": "who"})
    named.write_parquet(log := tmp_path / "log.parquet")
    assert "--person-column" in command("fatigue", log).refusal
    assert "also an input" in command("fatigue", log, "--report", log).refusal
    done = command("fatigue", log, "--person-column", "who", "--report", tmp_path / "page.html")
    assert done.out.startswith("People tire")
    assert "Next step: " in done.out[:400]
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<figure") == 4
    assert "&lt;script&gt;0" in page
