import numpy as np
import polars as pl
import pytest
from scipy import optimize

from benchmarks.audience_logs import THOMPSON, LoggedRun
from rotting import Audience
from rotting._kernels.people.record import HALF_LIVES
from rotting._logs import read_log
from rotting._logs.analysis.findings import analyse
from rotting._logs.analysis.regression import _add_part, log_means
from rotting._logs.analysis.showings import arrange
from rotting._logs.analysis.terms import MOST_ARMS

PEOPLE = {"people": 1500, "days": 28, "visits": 40_000, "rate": 0.1, "person_spread": 0.8}
TIRING = Audience(4, wear="power", strength=0.3, half_life=4, **PEOPLE)


@pytest.fixture(scope="module")
def tiring():
    return LoggedRun(TIRING, 0).log(THOMPSON)[0]


def test_doses_are_sums_of_the_persons_fading_showings(tiring):
    showings, _ = arrange(read_log(tiring.filter(pl.col("person") < 10)))
    doses, earlier = showings.doses()
    for row, start in enumerate(showings.by_row(showings.starts[:-1])):
        same = [each for each in range(start, row) if showings.arm[each] == showings.arm[row]]
        ages = showings.day[row] - showings.day[same]
        assert doses[row] == pytest.approx([(0.5 ** (ages / each)).sum() for each in HALF_LIVES])
        assert earlier[row] == len(same)


def test_score_and_information_are_the_derivatives_of_the_conditional_likelihood(tiring):
    showings, terms = arrange(read_log(tiring.filter(pl.col("person") < 10)))
    part = showings.only(showings.by_person(showings.reward) > 0)
    at, regressors = (
        np.random.default_rng(0).normal(0, 0.1, len(terms.precision)),
        part.regressors(terms),
    )

    def likelihood(values):
        means = np.exp(log_means(*regressors, values))
        return part.reward @ np.log(means / part.by_row(part.by_person(means)))

    def derivatives(values):
        score, information = np.zeros(len(at)), np.zeros((len(at), len(at)))
        _add_part(part, terms, values, score, information, np.zeros(3))
        return score, information

    score, information = derivatives(at)
    assert score == pytest.approx(optimize.approx_fprime(at, likelihood), abs=1e-4)
    curvature = optimize.approx_fprime(at, lambda values: derivatives(values)[0])
    assert information == pytest.approx(-curvature, abs=1e-4)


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
        (pl.lit(1).alias("reward"), "do_not_tire"),
        (pl.lit("only").alias("arm"), "tire"),
        (pl.col("arm") + (pl.col("person") % MOST_ARMS).cast(pl.String), "tire"),
        (pl.from_epoch(pl.col("time").cast(pl.Int64)).dt.date(), "tire"),
        (
            pl.when(pl.int_range(pl.len()) == 9000).then(1e6).otherwise("reward").alias("reward"),
            "tire",
        ),
    ],
    ids=["no clicks", "nobody", "strangers", "all clicks", "one arm", "many arms", "days", "wild"],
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
    assert "What a log cannot show" in done.out
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count("<figure") == 3
    assert "&lt;script&gt;0" in page
