import os
import re
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from tests.browser import page  # noqa: F401
from tests.server.process import PATIENCE


@contextmanager
def running_app(*arguments, **variables):
    """`rotting app` on a free port, without the packages of the extras. Yields its address."""
    code = """
import sys
for name in "fastapi_swagger pandas prometheus_client psycopg pyarrow uvloop websockets".split():
    sys.modules[name] = None
from rotting._cli import main
main()
"""
    environment = {k: v for k, v in os.environ.items() if not k.startswith("ROTTING_")}
    command = [sys.executable, "-c", code, "app", "--port", "0", *arguments]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=environment | variables
    ) as process:
        try:
            greeting = process.stderr.readline()
            found = re.search(r"http://\S+", greeting)
            assert found, greeting + process.stderr.read()
            yield found[0]
        finally:
            process.terminate()
            output = process.communicate(timeout=PATIENCE)[1]
    assert (process.returncode, "Traceback" in output) == (0, False), output


@pytest.fixture(scope="module")
def app():
    with running_app("--no-browser") as url:
        yield url


def browser_at(url, **options):
    """A client that keeps cookies and follows redirects, and runs no script."""
    return httpx.Client(
        base_url=url, follow_redirects=True, timeout=PATIENCE, trust_env=False, **options
    )


@pytest.fixture
def client(app):
    with browser_at(app) as client:
        yield client
