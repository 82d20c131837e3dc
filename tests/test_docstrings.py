"""Every public name shows its use, and what it shows is true."""

import doctest
import inspect

import pytest

import rotting
from rotting import policies, theory
from rotting.adapters import gymnasium, river

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (rotting, policies, theory, gymnasium, river)
    for name in module.__all__
}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_an_example_that_runs(name, tmp_path, monkeypatch):
    assert ">>> " in (PUBLIC[name].__doc__ or "")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    finder = doctest.DocTestFinder(recurse=not inspect.ismodule(PUBLIC[name]))
    for example in finder.find(PUBLIC[name], name, globs={}):
        runner.run(example)
    assert runner.failures == 0
