"""Clients that retry until they are answered, and remember all that was acknowledged."""

import http.client
import itertools
import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.server.process import PATIENCE

PRUNED = "pruned"


class Told:
    """What one bandit's clients were told."""

    def __init__(self):
        self.answers = {}  # By idempotency key: the route, the body and the answer.
        self.decisions = []
        self.rewards = {}
        self.cancelled = set()

    def totals(self):
        """Each arm's pulls and sum of rewards."""
        pulls, sums = Counter(), Counter()
        for decision in self.decisions:
            pulls[decision["arm"]] += decision["id"] not in self.cancelled
            sums[decision["arm"]] += self.rewards.get(decision["id"], 0)
        return {arm: (pulls[arm], sums[arm]) for arm in pulls}


class Traffic:
    def __init__(self, servers, bandits, *, clients):
        self.servers = servers
        self.told = {name: Told() for name in bandits}
        self.answered = Counter()  # By the server's process id.
        self.retries = []
        self.pruned = 0
        self._clients = clients
        self._done = threading.Event()
        self._abandoned = False
        self._rest = 0

    def __enter__(self):
        self._pool = ThreadPoolExecutor(self._clients)
        self._running = [self._pool.submit(self._play, seed) for seed in range(self._clients)]
        return self

    def __exit__(self, failure, *_):
        self._abandoned = failure is not None
        self._done.set()
        self._pool.shutdown()
        if failure is None:
            for client in self._running:
                client.result()

    def wait_for(self, server, *, answers):
        """Return once the server's present process has answered so many more requests."""
        goal = self.answered[server.process.pid] + answers
        deadline = time.monotonic() + PATIENCE
        while self.answered[server.process.pid] < goal:
            assert time.monotonic() < deadline, server.output
            for client in self._running:
                if client.done():
                    client.result()
            time.sleep(0.001)

    @contextmanager
    def slowed(self):
        """Leave the processor to a server that is starting."""
        self._rest = 0.2
        yield
        self._rest = 0

    def _play(self, seed):
        draws = random.Random(seed)
        for turn in itertools.count():
            if self._done.is_set():
                return
            time.sleep(self._rest)
            name = draws.choice(list(self.told))
            told, path, key = self.told[name], f"/v1/bandits/{name}", f"{seed}-{turn}"
            batch = draws.random() < 0.25
            route, body = ("decisions/batch", {"count": 5}) if batch else ("decisions", {})
            if draws.random() < 0.5:
                body |= {"person": draws.randrange(1000), "context": {"turn": turn % 3}}
            if draws.random() < 0.1:  # Only the bandit with a short wait has anything to prune.
                self._post(draws, f"/v1/bandits/{PRUNED}/decisions", {"person": seed})
                self._post(draws, f"/v1/bandits/{PRUNED}/prunings", {"before": "2100-01-01"})
                self.pruned += 1
            answer = self._post(draws, f"{path}/{route}", body, {"Idempotency-Key": key})
            decisions = answer["decisions"] if batch else [answer]
            told.answers[key] = (route, body, answer)
            told.decisions += decisions
            # In 1,024ths, so that the sums are exact in any order.
            rewards = [{"id": d["id"], "reward": draws.randint(1, 1024) / 1024} for d in decisions]
            if batch:
                self._post(draws, f"{path}/rewards/batch", {"rewards": rewards})
            elif draws.random() < 0.9:
                self._post(draws, f"{path}/rewards", rewards[0])
            else:
                self._post(draws, f"{path}/cancellations", {"id": answer["id"]})
                told.cancelled.add(answer["id"])
                continue
            told.rewards.update((reward["id"], reward["reward"]) for reward in rewards)

    def _post(self, draws, path, body, headers=None):
        while not self._abandoned:
            server = draws.choice(self.servers)
            if (port := server.port) is None:
                time.sleep(0.02)
                continue
            process = server.process.pid
            connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
            try:
                connection.request("POST", path, json.dumps(body), headers or {})
                response = connection.getresponse()
                answer = json.loads(response.read())
            except (ConnectionError, http.client.HTTPException) as error:
                self.retries.append(type(error).__name__)
            else:
                if response.status == 200:
                    self.answered[process] += 1
                    return answer
                assert response.status == 503, answer
                self.retries.append(answer["detail"])
            finally:
                connection.close()
            time.sleep(0.02)
        raise InterruptedError

    def check_nothing_is_lost_or_doubled(self):
        for server, (name, told) in itertools.product(self.servers, self.told.items()):
            path = f"/v1/bandits/{name}"
            ids = [decision["id"] for decision in told.decisions]
            assert len(set(ids)) == len(ids) > 0
            with server.client() as client:
                for key, (route, body, answer) in list(told.answers.items())[::20]:
                    headers = {"Idempotency-Key": key}
                    again = client.post(f"{path}/{route}", json=body, headers=headers)
                    assert again.json() == answer
                rewards = [{"id": i, "reward": reward} for i, reward in told.rewards.items()]
                for start in range(0, len(rewards), 1000):
                    body = {"rewards": rewards[start : start + 1000]}
                    again = client.post(f"{path}/rewards/batch", json=body)
                    assert set(again.json()["statuses"]) == {"duplicate"}
                arms = client.get(path).json()["arms"]
            assert {a["name"]: (a["pulls"], a["reward_sum"]) for a in arms} == told.totals()
        with self.servers[0].client() as client:
            # These have no key, so a retry may have made one more.
            assert client.get(f"/v1/bandits/{PRUNED}").json()["decisions"] >= self.pruned > 0
            assert len(client.get(f"/v1/bandits/{PRUNED}/log").text.splitlines()) < self.pruned
        decisions = sum(len(told.decisions) for told in self.told.values())
        print(f"{decisions:,} decisions checked, after {len(self.retries):,} retries")
