"""Decide what to show next when options wear out with use."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rotting import policies, theory
    from rotting._curves import Constant, Curve, Exponential, Linear, PowerLaw, Step, Table
    from rotting._errors import InputError, RottingError
    from rotting._live import (
        Bandit,
        Cap,
        CappedError,
        ConflictError,
        Decision,
        Lift,
        NotFoundError,
        SkippedError,
        Status,
        StoreError,
    )
    from rotting._noise import Bernoulli, Gaussian, Jackpot
    from rotting._planning import Backtest, Model, Plan, fit, read_export
    from rotting._simulation import (
        Audience,
        CustomPolicy,
        RunSetup,
        Scenario,
        SimulationResult,
        Visit,
        check_policy,
        simulate,
    )
    from rotting._simulation.changes import Drift, Shift, Swing
    from rotting._simulation.tuning import TuningResult, tune

# Loaded on first use: numba alone takes about a second to import.
_HOMES = {
    "_curves": ["Constant", "Curve", "Exponential", "Linear", "PowerLaw", "Step", "Table"],
    "_errors": ["InputError", "RottingError"],
    "_live": [
        "Bandit",
        "Cap",
        "CappedError",
        "ConflictError",
        "Decision",
        "Lift",
        "NotFoundError",
        "SkippedError",
        "Status",
        "StoreError",
    ],
    "_noise": ["Bernoulli", "Gaussian", "Jackpot"],
    "_planning": ["Backtest", "Model", "Plan", "fit", "read_export"],
    "_simulation": [
        "Audience",
        "CustomPolicy",
        "RunSetup",
        "Scenario",
        "SimulationResult",
        "Visit",
        "check_policy",
        "simulate",
    ],
    "_simulation.changes": ["Drift", "Shift", "Swing"],
    "_simulation.tuning": ["TuningResult", "tune"],
}

__all__ = [
    "Audience",
    "Backtest",
    "Bandit",
    "Bernoulli",
    "Cap",
    "CappedError",
    "ConflictError",
    "Constant",
    "Curve",
    "CustomPolicy",
    "Decision",
    "Drift",
    "Exponential",
    "Gaussian",
    "InputError",
    "Jackpot",
    "Lift",
    "Linear",
    "Model",
    "NotFoundError",
    "Plan",
    "PowerLaw",
    "RottingError",
    "RunSetup",
    "Scenario",
    "Shift",
    "SimulationResult",
    "SkippedError",
    "Status",
    "Step",
    "StoreError",
    "Swing",
    "Table",
    "TuningResult",
    "Visit",
    "check_policy",
    "fit",
    "policies",
    "read_export",
    "simulate",
    "theory",
    "tune",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("policies", "theory"):
            return importlib.import_module(f"rotting.{name}")
        for home, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"rotting.{home}"), name)
                return globals()[name]
        raise AttributeError(f"module 'rotting' has no attribute {name!r}")
