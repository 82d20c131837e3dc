import json
import os
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from rotting._cli import main

# Idle threads of the linear algebra spin, and made tests on several workers 2.5 times as slow.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The first example of a test may wait for the compiler.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a refused command."""
        assert (self.code, self.out) == (2, "")
        (line,) = self.err.splitlines()
        return line


@pytest.fixture
def command(capsys, monkeypatch):
    """Run `rotting` in this process, on a terminal of 80 columns."""
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def missing_program():
    """Call when PostgreSQL or Chromium is absent: skips on a laptop, and fails in CI."""

    def report(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return report
