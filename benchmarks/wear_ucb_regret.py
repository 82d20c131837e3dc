"""The regret of wear-ucb, which is not told σ, over that of the policies that are.

Usage: python benchmarks/wear_ucb_regret.py [judging | tuning | delay | intervals | suite]...
Without a part it runs the judging family and the delays.
"""

import sys

import numpy as np

import rotting
from rotting._kernels.draws import keys
from rotting._kernels.means import pack_means
from rotting._simulation.built_in import SUITE
from rotting._simulation.loop import new_world
from rotting._simulation.run import play_out
from rotting._studies.families.wear import judging_problem, tuning_problem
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
    ours, raw, plus, arms, clicks = np.array(rows).T
    print(f"{name} family, {PROBLEMS} problems of {RUNS} runs: geometric means of the ratio to")
    print(f"{'':16}{'problems':>9}{'raw-ucb':>9}{'raw-ucb-plus':>14}")
    groups = {
        "all": arms > 0,
        "2 to 4 arms": arms < 5,
        "5 to 20 arms": (arms >= 5) & (arms <= 20),
        "over 20 arms": arms > 20,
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
        print(f"  Over all, {against(geometric_mean(ratios), target)}", flush=True)


def kind_of(problem):
    return len(problem.arm_names), isinstance(problem.noise, rotting.Bernoulli)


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
    print(f"  Geometric mean {against(geometric_mean(ratios), 0.65)}")


PARTS = {
    "judging": lambda: family("The judging", judging_problem, target=0.8),
    "tuning": lambda: family("The tuning", tuning_problem),
    "delay": delay,
    "intervals": intervals,
    "suite": suite,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or ["judging", "delay"]:
        PARTS[part]()
