"""From an ad platform's export to a plan.

`reading` makes the history, and `model` fits it to an outlook on the next week. `advice` turns that
into a plan, and `record` tests both on the account's past. `fitted` is the model that users hold,
and `results` are the values that it returns.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rotting._planning.reading import read_export
from rotting._planning.results import Backtest, Plan

if TYPE_CHECKING:
    from rotting._planning.fitted import Model, fit
else:

    def __getattr__(name: str) -> Any:
        """Reading a file, or refusing one, does not wait for numba and SciPy to load."""
        if name not in ("Model", "fit"):
            raise AttributeError(name)
        return getattr(import_module("rotting._planning.fitted"), name)


__all__ = ["Backtest", "Model", "Plan", "fit", "read_export"]
