"""The regret of wear-ucb, which is not told σ, over that of the policies that are.

Usage: python -m benchmarks.wear_ucb_regret PART...
The parts are judging, tuning, safety, many, strangers, delay, intervals and suite.
"""

import sys

import numpy as np

import rotting
from benchmarks import fault_family as faults
from benchmarks.wear_families import judging_problem, tuning_problem
from rotting._kernels.draws import keys
from rotting._kernels.means import pack_means
from rotting._simulation.built_in import SUITE
from rotting._simulation.loop import play_out
from rotting._simulation.world import new_world
from rotting.policies._learner import Learner

PROBLEMS, RUNS = 150, 20


def regrets(scenario, *rivals, **options):
    result = rotting.simulate(scenario, ["wear-ucb", *rivals], workers=1, **options)
    return np.array([regret.mean() for regret in result.regret.values()])


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


def against(figure, target):
    return f"{figure:.2f} (target {target}){'' if figure <= target else '  MISSED'}"


def family(name, problem, target=None):
    problems = map(problem, range(PROBLEMS))
    rows = [
        (*regrets(each, "raw-ucb", "raw-ucb-plus", runs=RUNS, seed=seed), *kind_of(each))
        for seed, each in enumerate(problems)
    ]
    ours, raw, plus, arms, horizons, clicks = np.array(rows).T
    print(f"{name} family, {PROBLEMS} problems of {RUNS} runs: geometric means of the ratio to")
    print(f"{'':16}{'problems':>9}{'raw-ucb':>9}{'raw-ucb-plus':>14}")
    groups = {
        "all": arms > 0,
        "2 to 7 arms": arms < 8,
        "8 or more": arms >= 8,
        "T to 5,000": horizons <= 5_000,
        "T over 5,000": horizons > 5_000,
        "Gaussian": clicks == 0,
        "0/1": clicks == 1,
    }
    for label, among in groups.items():
        to_raw, to_plus = (geometric_mean((ours / rival)[among]) for rival in (raw, plus))
        print(f"  {label:14}{among.sum():9}{to_raw:9.2f}{to_plus:14.2f}")
    ratios = ours / raw
    margin = np.exp(1.96 * np.log(ratios).std(ddof=1) / np.sqrt(PROBLEMS))
    print(f"  To raw-ucb: within {margin - 1:.0%} with 95% confidence; worst {ratios.max():.2f};")
    print(f"  above 1 on {np.mean(ratios > 1):.0%} and above 1.2 on {np.mean(ratios > 1.2):.0%}")
    print(f"  Half the better rival's or less on {np.mean(ours <= np.minimum(raw, plus) / 2):.0%}")
    if target:
        print(f"  Over all, {against(geometric_mean(ratios), target)}")
        print(f"  The worst, {against(ratios.max(), 1.5)}")
    for number in np.argsort(-ratios)[:5]:
        size = f"{arms[number]:.0f} arms, {horizons[number]:,.0f} rounds"
        print(f"  Problem {number}, {size}: {ours[number]:.3g} over {raw[number]:.3g}", flush=True)


def kind_of(problem):
    return len(problem.arm_names), problem.horizon, isinstance(problem.noise, rotting.Bernoulli)


def safety(runs=100, problems=900, seed=1):
    """Seed 0 is the tests'."""
    policy, cases = rotting.policies.WearUcb(), faults.named_cases()
    print(f"{f'{runs} runs':16}{'kept the best':>14}{'regret':>9}{'raw-ucb':>9}")
    for case in cases:
        kept = faults.kept_the_best(case, policy, runs=runs, seed=seed).sum()
        ours, raw = regrets(case.scenario, "raw-ucb", runs=runs, seed=seed)
        print(f"  {case.scenario.name:14}{kept:14}{ours:9.0f}{raw:9.0f}", flush=True)
    called = faults.called_wear(cases[-1].scenario, policy, runs=runs // 4, every=1000, seed=seed)
    print(f"The swing is called wear in {called.mean():.1%} of {called.size:,} hourly checks")
    print(f"{problems} random faults, a run each:")
    for kind in range(len(faults.KINDS)):
        rows = []
        for number in range(kind, problems, len(faults.KINDS)):
            case = faults.fault_problem(number, judging=True)
            (kept,) = faults.kept_the_best(case, policy, runs=1, seed=number)
            rows.append([kept, *regrets(case.scenario, "raw-ucb", runs=1, seed=number)])
        kept, ours, raw = np.mean(rows, axis=0)
        print(f"  {case.scenario.name:14}{kept:14.0%}{ours:9.0f}{raw:9.0f}", flush=True)


def many_arms(runs=100, seed=1):
    for case in faults.many_arm_cases():
        kept = faults.kept_the_best(case, rotting.policies.WearUcb(), runs=runs, seed=seed)
        print(f"{case.scenario.name}: kept the best in {kept.mean():.0%}", flush=True)


def strangers(runs=40):
    result = rotting.simulate("strangers", ["wear-ucb", "thompson"], runs=runs, workers=1)
    for policy in result.regret:
        print(
            f"strangers, {runs} runs: {policy} takes {result.share_of_gain(policy):.2f} of the gain"
        )


def delay(runs=100):
    cases = {
        "at once": {},
        "1,000 late": {"delay": 1000},
        "zeros 10,000 late": {"zero_delay": 10_000},
    }
    print(f"{f'ads, {runs} runs':20}{'wear-ucb':>10}{'thompson':>10}{'raw-ucb':>10}")
    rows = [regrets("ads", "thompson", "raw-ucb", runs=runs, **case) for case in cases.values()]
    for label, row in zip(cases, rows, strict=True):
        print(f"  {label:18}" + "".join(f"{regret:10.0f}" for regret in row))
    print(f"  Late over at once, {against(rows[1][0] / rows[0][0], 1.5)}")
    print(f"  Over the better rival, {against(max(r[0] / r[1:].min() for r in rows[1:]), 1)}")


def final_estimates(problem, seed):
    """For each arm after a run: whether its interval holds, its chance of wear, whether it wore."""
    curves, policy = problem.draw(seed=0, run=0), rotting.policies.WearUcb()
    learner = Learner(policy, len(curves), key=0)
    means = pack_means(curves, problem.horizon)
    world = new_world(means, problem.noise, keys(seed, 0, len(curves)))
    play_out(learner, world, np.array([problem.horizon]))
    for arm, curve in enumerate(curves):
        if estimate := policy._estimate(learner.state, learner.tally, arm):
            first, coming = curve.means(int(learner.tally.pulls[arm]) + 1)[[0, -1]]
            yield estimate.low <= coming <= estimate.high, estimate.chance_of_wear, coming < first


def intervals(problems=600):
    runs = [np.array([*final_estimates(judging_problem(n), n)], float) for n in range(problems)]
    covered, chance, wore = np.concatenate([run for run in runs if len(run)]).T
    print(f"{len(covered):,} arms at the end of one run of each of {problems} judging problems:")
    print(f"  The 95% interval holds the next mean for {covered.mean():.1%}")
    for label, among in (("had not worn", wore == 0), ("had", wore == 1)):
        sure, middle = np.mean(chance[among] >= 0.95), np.median(chance[among])
        print(f"  Of those that {label}: chance of wear ≥ 0.95 for {sure:.1%}, median {middle:.2f}")


def suite(runs=400):
    print(f"The suite, {runs} runs: over raw-ucb")
    ratios = []
    for scenario in SUITE:
        ratios.append(np.divide(*regrets(scenario, "raw-ucb", runs=runs)))
        print(f"  {scenario:14}{against(ratios[-1], 1.2)}", flush=True)
    print(f"  Geometric mean {against(geometric_mean(ratios), 0.5)}")


PARTS = {
    "judging": lambda: family("The judging", judging_problem, target=0.55),
    "tuning": lambda: family("The tuning", tuning_problem),
    "safety": safety,
    "many": many_arms,
    "strangers": strangers,
    "delay": delay,
    "intervals": intervals,
    "suite": suite,
}

if __name__ == "__main__":
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[1:]:
        PARTS[part]()
