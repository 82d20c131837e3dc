"""Other executors give the very results of a local run. The Dask cluster here is a real one."""

import os
import pickle
import signal
import socket
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
from distributed import Client, LocalCluster

import rotting
from rotting._cli import options
from rotting._simulation import spread

STUDY = {"scenario": "paper-av", "policies": ["wswa", "ucb1"], "runs": 50, "horizon": 3000}
COMPARE = ("compare", "paper-av", "--policy", "wswa", "--runs", 20, "--horizon", 2000, "--json")


@pytest.fixture(scope="module")
def local():
    return rotting.simulate(**STUDY, workers=1)


@pytest.fixture(scope="module")
def client(local):  # After `local`, so that the workers find the kernels compiled.
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_identical(result, other):
    assert result.to_frame().equals(other.to_frame())
    for policy in other.regret:
        assert np.array_equal(result.band(policy), other.band(policy))


class Inline(Executor):
    """Plays each task at once, and records its size and how many were awaited with it."""

    def __init__(self):
        self.sizes, self.most_out, self.merged = [], 0, 0

    def submit(self, task, *arguments):
        self.sizes.append(len(pickle.dumps(arguments)))
        self.most_out = max(self.most_out, len(self.sizes) - self.merged)
        future = Future()
        future.set_result(task(*arguments))
        return future

    def progress(self, done, total):
        self.merged += 1


def test_a_task_carries_parameters_and_no_rewards():
    executor = Inline()
    rotting.simulate("ads", "ucb1", runs=2, executor=executor)
    assert 0 < max(executor.sizes) < 5000


def test_results_are_merged_while_tasks_with_large_tables_wait_to_be_sent(monkeypatch):
    means = np.ones((2, 500))
    monkeypatch.setattr(spread, "_MOST_BYTES_OUT", 3.5 * means.nbytes)
    monkeypatch.setattr(spread, "usable_cores", lambda: 1)
    scenario, executor = rotting.Scenario.from_means(means, noise=rotting.Gaussian(1)), Inline()
    rotting.simulate(scenario, "ucb1", runs=16, executor=executor, progress=executor.progress)
    assert (len(executor.sizes), executor.most_out) == (16, 3)


def test_what_is_not_an_executor_is_refused():
    with pytest.raises(rotting.InputError, match="get_executor"):
        rotting.simulate("paper-np", "ucb1", executor="a cluster")


def test_a_process_pool_gives_identical_results(local):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        assert_identical(rotting.simulate(**STUDY, executor=pool), local)


def test_a_cluster_gives_identical_results(client, local):
    assert_identical(rotting.simulate(**STUDY, executor=client.get_executor()), local)


def test_a_cluster_tunes_on_curves_that_are_functions(client):
    arms = [lambda pull: pull**-0.2, lambda pull: 0.4]
    scenario = rotting.Scenario(arms, horizon=500, noise=rotting.Bernoulli())
    search = (scenario, "ucb1", {"alpha": [1, 4]})
    here = rotting.tune(*search, runs=8, workers=1)
    there = rotting.tune(*search, runs=8, executor=client.get_executor())
    assert_identical(there.search, here.search)
    assert_identical(there.fresh, here.fresh)


def test_the_scheduler_flag_plays_on_the_cluster(client, command, monkeypatch):
    here = command(*COMPARE).json
    monkeypatch.setattr("rotting._simulation.batch.Player.play", None)  # None can be played here.
    assert command(*COMPARE, "--scheduler", client.scheduler.address).json == here


def test_a_worker_killed_half_way_changes_nothing(client, local, tmp_path):
    victim = tmp_path / "victim"

    def play_or_die(task, numbers):
        if 25 in numbers and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return task(numbers)

    class Deadly(Executor):
        def submit(self, *task):
            return client.get_executor().submit(play_or_die, *task)

    before = client.run(os.getpid).values()
    assert_identical(rotting.simulate(**STUDY, executor=Deadly()), local)
    client.wait_for_workers(2)
    assert int(victim.read_text()) in set(before) - set(client.run(os.getpid).values())


def test_a_scheduler_that_does_not_answer_gets_one_line(command, monkeypatch):
    monkeypatch.setattr(options, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert "No Dask scheduler answers" in command(*COMPARE, "--scheduler", address).refusal


def test_without_dask_the_flag_names_the_extra(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '".[dask]"' in command(*COMPARE, "--scheduler", "unused").refusal


def test_a_curve_given_as_a_function_reaches_other_processes():
    scenario = rotting.Scenario(
        [lambda n: 1 / n, lambda n: 0.1], horizon=50, noise=rotting.Bernoulli()
    )
    with ProcessPoolExecutor(1, get_context("spawn")) as processes:
        remote = rotting.simulate(scenario, "ucb1", runs=3, executor=processes)
    assert_identical(remote, rotting.simulate(scenario, "ucb1", runs=3))
