"""The loop that plays one policy through one run.

It takes a *world*, which gives rewards; a *view*, which shows the policy each visit; and a
*delivery*, which brings it the rewards. Each mix of their types is compiled by itself, so the
simple case pays nothing for people or for delays. A user's own policy runs it uncompiled.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Ints
from rotting._kernels.compiling import compiled, kernel_method
from rotting._kernels.people.visit import new_visit
from rotting._kernels.steps import State, refresh_all
from rotting._kernels.tally import DECIDED, Tally
from rotting._simulation.audiences.world import AudienceWorld
from rotting._simulation.custom import CustomState, CustomView
from rotting._simulation.delivery import AT_ONCE, Delivery
from rotting._simulation.trace import Trace, keep_trace, new_trace
from rotting._simulation.views import EmptyView, View
from rotting._simulation.world import ScenarioWorld
from rotting.policies._learner import Learner

World = ScenarioWorld | AudienceWorld

kernel_method(ScenarioWorld.mark_eligible)
kernel_method(ScenarioWorld.draw_reward)

# Compiled code cannot be interrupted, so it is called for about this many seconds at a time.
_STRETCH_SECONDS = 0.1
# A round in Python takes about this many times as long as a compiled one.
_PYTHON_SLOWDOWN = 100


def play(
    state: State,
    tally: Tally,
    world: World,
    view: View,
    delivery: Delivery,
    trace: Trace,
    until: int,
) -> bool:
    """Play on to round `until`. False: the state needs room, and the call can then be repeated."""
    refresh_all(state, tally)
    while tally.totals[DECIDED] < until:
        if not delivery.deliver_due(state, tally, view):
            return False
        decision = tally.totals[DECIDED]
        world.mark_eligible(decision, tally.eligible)
        visit = view.visit_to_choose(tally, decision)
        # Knowing that it is not negative, the compiler drops a test from each use of the arm.
        arm = max(0, delivery.choose_arm(state, tally, view, visit))
        view.note_choice(tally, decision, arm)
        reward = world.draw_reward(decision, arm, tally.pulls[arm] + 1)
        delivery.record_pull(state, tally, view, arm, reward)
        keep_trace(trace, tally, world.earned)
        if state.needs_room(tally, arm):
            return False
    return True


def play_out(
    player: Learner | tuple[State | CustomState, Tally],
    world: World,
    rounds: Ints,
    delivery: Delivery = AT_ONCE,
    view: View | CustomView | None = None,
    stop: threading.Event | None = None,
) -> Trace:
    """Play to the last of `rounds`, and trace how things stood at each of them.

    A state that never needs room can come with its tally in the place of a learner.
    """

    def state_and_tally() -> tuple[Any, Tally]:
        return (player.state, player.tally) if isinstance(player, Learner) else player

    arms, state = len(world.earned), state_and_tally()[0]
    trace, view = new_trace(rounds, arms), view or EmptyView(new_visit(arms))
    in_python = isinstance(state, CustomState)
    parts: list[Any] = [CompiledWorld(world) if in_python else world, view, delivery]
    loop: Any = play if in_python else _compiled_play(*map(type, (state, *parts)))

    def advance(played: int, until: int) -> int:
        state, tally = state_and_tally()
        if not loop(state, tally, *parts, trace, until):
            assert isinstance(player, Learner)
            player.make_room()
        return int(tally.totals[DECIDED])

    in_stretches(advance, int(rounds[-1]), arms * _PYTHON_SLOWDOWN if in_python else arms, stop)
    return trace


@cache
def _compiled_play(state: type, *parts: type) -> Callable[..., bool]:
    """Each mix gets its own name, and so its own files on disk, which no other can race for."""
    name = "_".join(kind.__name__ for kind in (state, *parts))
    return compiled(play, type(name, (), {"__module__": state.__module__}))


def in_stretches(
    advance: Callable[[int, int], int], horizon: int, cost: int, stop: threading.Event | None
) -> None:
    """Call `advance(played, until)`, which returns the round it reached, up to the horizon.

    `cost` is a guess at the work in a round, in arms looked at. It sets the first stretch.
    """
    played, stretch = 0, max(64, 400_000 // cost)
    while played < horizon:
        if stop is not None and stop.is_set():
            raise CancelledError
        started, until = time.perf_counter(), min(horizon, played + stretch)
        played = advance(played, until)
        if time.perf_counter() - started > _STRETCH_SECONDS:
            stretch = max(16, stretch // 2)
        elif played == until:
            stretch += stretch // 2


class CompiledWorld:
    """A world for Python code to step through, with the very rewards that the loop draws."""

    def __init__(self, world: World) -> None:
        self.earned = world.earned
        self.draw_reward = partial(compiled(_draw_reward, type(world)), world)
        self.mark_eligible = world.mark_eligible
        if isinstance(world, AudienceWorld):  # A scenario marks nothing, which is free in Python.
            self.mark_eligible = partial(compiled(_mark_eligible), world)


def _mark_eligible(world: AudienceWorld, decision: int, eligible: NDArray[np.int8]) -> None:
    world.mark_eligible(decision, eligible)


def _draw_reward(world: World, decision: int, arm: int, pull: int) -> float:
    return world.draw_reward(decision, arm, pull)
