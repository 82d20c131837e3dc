import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import pytest

import rotting
from rotting._kernels.disk_cache import DiskCache

COUNT_COMPILATIONS = """
import rotting
from numba.core.event import install_recorder
with install_recorder("numba:compile") as compilations:
    result = rotting.simulate("paper-np", "greedy", runs=2, horizon=50, workers=2)
print(len(compilations.buffer), result.pulls["greedy"].tolist())
"""
# Permissions would not stop root.
READ_ONLY = """
import errno, os, sys
def refuse_writing(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        raise OSError(errno.EROFS, "Read-only file system")
sys.dont_write_bytecode = True
sys.addaudithook(refuse_writing)
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package that has compiled nothing."""
    source, ignored = Path(rotting.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, tmp_path / "rotting", ignore=ignored)


def run(code, package=None, **variables):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    folder = package and package.parent
    return subprocess.check_output(
        [sys.executable, "-c", code], cwd=folder, env=environment | variables, text=True
    )


def simulate_in(package, before="", **variables):
    count, pulls = run(before + COUNT_COMPILATIONS, package, **variables).split(" ", 1)
    return int(count), pulls


def test_compiles_once_and_again_only_when_a_kernel_changes(package):
    count, pulls = simulate_in(package)
    assert count > 0
    assert simulate_in(package) == (0, pulls)
    ranking = package / "_kernels" / "ranking.py"
    ranking.write_text(
        ranking.read_text("utf-8").replace("rival_index >", "rival_index <"), "utf-8"
    )
    assert simulate_in(package)[1] != pulls


def test_works_where_no_cache_can_be_written(package):
    # Files in the folders' places stop root too, which permissions would not.
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    nowhere = str(package / "__pycache__")
    assert simulate_in(package, HOME=nowhere, XDG_CACHE_HOME=nowhere)[0] > 0


def test_reads_a_cache_that_it_cannot_write(package):
    pulls = simulate_in(package)[1]
    assert simulate_in(package, before=READ_ONLY) == (0, pulls)


def _double(number):
    return 2 * number


@pytest.mark.parametrize("kind", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[: len(whole) // 2],
        lambda whole: whole[:99] + bytes(len(whole) - 198) + whole[-99:],
        lambda whole: whole.replace(b"double", b"dou8le", 1),
    ],
    ids=["empty", "cut", "zeros", "one byte"],
)
def test_a_damaged_file_is_a_miss_and_is_written_again(kind, damage, tmp_path, monkeypatch):
    def compilations():
        dispatcher = numba.njit(_double)
        dispatcher._cache = DiskCache(_double)
        assert dispatcher(21) == 42
        return len(dispatcher.stats.cache_misses)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compilations() == 1
    (file,) = tmp_path.rglob(f"*.{kind}")
    file.write_bytes(damage(file.read_bytes()))
    assert [compilations(), compilations()] == [1, 0]


def test_a_terminal_is_told_once_of_compiling(package):
    code = """
import sys, rotting._cli
sys.stderr = sys.stdout
sys.stderr.isatty = lambda: True
rotting._cli.main("compare paper-np --policy greedy --runs 2 --horizon 50 --json".split())
"""
    assert [run(code, package).count("Compiling for") for _ in range(2)] == [1, 0]


def test_help_and_import_leave_numba_alone():
    code = """
import sys, contextlib, rotting._cli as cli
for command in [[], *([name] for name in cli.COMMANDS)]:
    with contextlib.suppress(SystemExit):
        cli.main([*command, "--help"])
print(sorted({"numba", "polars", "scipy", "matplotlib"} & set(sys.modules)))
"""
    assert run(code).splitlines()[-1] == "[]"
