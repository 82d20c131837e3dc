"""Policies played against known curves, to measure their regret."""

from rotting._simulation.audiences.audience import Audience
from rotting._simulation.checker import check_policy
from rotting._simulation.custom import CustomPolicy, RunSetup, Visit
from rotting._simulation.result import SimulationResult
from rotting._simulation.scenario import Scenario
from rotting._simulation.simulator import simulate

__all__ = [
    "Audience",
    "CustomPolicy",
    "RunSetup",
    "Scenario",
    "SimulationResult",
    "Visit",
    "check_policy",
    "simulate",
]
