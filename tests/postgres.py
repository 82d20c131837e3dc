"""A real PostgreSQL server and PgBouncer of the tests' own, on free ports of this machine."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

PGBOUNCER = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def _programs():
    """The folder that holds initdb: on the path, or where Debian puts it."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    """`with Postgres() as server:` runs it, and then removes it. Given a primary, as a standby."""

    def __init__(self, primary=None):
        self._primary = primary

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="rotting-postgres-"))
        self._running = False
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = _free_port()
        self.url = f"postgresql://rotting@127.0.0.1:{self.port}/postgres"
        try:
            if self._primary:
                self._run("pg_basebackup", "-D", "data", "-d", self._primary.url, "-R", "-c",
                          "fast", "--no-sync")  # fmt: skip
            else:
                self._run("initdb", "-D", "data", "-U", "rotting", "-A", "trust", "-E", "UTF8",
                          "--no-locale", "--no-sync")  # fmt: skip
            self.start()
        except BaseException:
            shutil.rmtree(self._folder)
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def emptied(self):
        """The URL of its database, with nothing in it."""
        with psycopg.connect(self.url) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self.url

    def start(self):
        if not self._running:
            # Only processes die in the tests, so the disk need not be waited for.
            options = f"-h 127.0.0.1 -p {self.port} -k '' -c shared_buffers=16MB -c fsync=off"
            self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-w", "-o", options)
            self._running = True

    def stop(self):
        """Stop as in a crash, without a checkpoint."""
        if self._running:
            self._run("pg_ctl", "stop", "-D", "data", "-w", "-m", "immediate")
            self._running = False

    def restart(self):
        self.stop()
        self.start()

    def promote(self):
        self._run("pg_ctl", "promote", "-D", "data", "-w")

    @contextmanager
    def pooled(self, sessions):
        """The URL of PgBouncer in transaction mode, with so many sessions for all its clients."""
        port = _free_port()
        (settings := self._folder / f"{port}.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.port} user=rotting\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {sessions}\n"
            "server_round_robin = 1\n"
        )
        with subprocess.Popen([PGBOUNCER, "-q", settings], user=self._user) as process:
            try:
                while not _listens(port):
                    assert process.poll() is None
                    time.sleep(0.02)
                yield f"postgresql://rotting@127.0.0.1:{port}/postgres"
            finally:
                process.kill()

    def _run(self, program, *arguments):
        done = subprocess.run(
            [_programs() / program, *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres(missing_program):
    if _programs() is None:
        missing_program("PostgreSQL")
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The address of an empty store, of each kind."""
    return new_store(request, tmp_path)


def new_store(request, folder):
    if request.param == "postgresql":
        return request.getfixturevalue("postgres").emptied()
    return str(folder / "bandits.db") if request.param == "sqlite" else None
