"""Every general policy, at its defaults, where noise is uneven and means change with time."""

from functools import partial

from rotting._simulation.restless import SECOND_SUITE
from rotting._studies.leaderboards.leaderboard import run_leaderboard

run_second_suite = partial(run_leaderboard, scenarios=SECOND_SUITE)
