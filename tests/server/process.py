"""`rotting serve` in a process of its own, on a free port of the loopback address."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time

import httpx

# The first use of a policy waits for the compiler.
PATIENCE = 180
_ADDRESS = re.compile(r"http://127\.0\.0\.1:(\d+)\D")


class Server:
    def __init__(self, store=None, *, token=None, decision_token=None, folder=None):
        self.store = store and str(store)
        self.folder = folder
        self.token, self.decision_token = token, decision_token
        self.port = None  # While it is down, clients have no port to try.
        self.process = None
        self._output = tempfile.NamedTemporaryFile(prefix="rotting-serve-")  # noqa: SIM115

    def start(self):
        """Start, or start again after a stop, and wait until it answers."""
        self._launch()
        return self._wait_until_ready()

    def _launch(self):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("ROTTING_")}
        if self.token:
            environment["ROTTING_TOKEN"] = self.token
        if self.decision_token:
            environment["ROTTING_DECISION_TOKEN"] = self.decision_token
        store = ["--store", self.store] if self.store else []
        self._earlier_output = len(self.output)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "rotting", "serve", "--port", "0", *store],
            cwd=self.folder,
            stdout=self._output,
            stderr=self._output,
            env=environment | {"OMP_NUM_THREADS": "1"},
        )

    def _wait_until_ready(self):
        deadline = time.monotonic() + PATIENCE
        while not (found := _ADDRESS.search(self.output, self._earlier_output)):
            assert self.process.poll() is None, self.output
            assert time.monotonic() < deadline, self.output
            time.sleep(0.02)
        self.port = int(found[1])
        with self.client() as client:
            client.get("/healthz").raise_for_status()
        return self

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        with open(self._output.name, errors="replace") as file:  # noqa: PTH123
            return file.read()

    def client(self, *, with_token=True):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token and with_token else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False, verify=False
        )

    def stop(self, how=signal.SIGTERM):
        """Send the signal and return the exit code."""
        self.port = None
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
        self._output.close()
